#include <locale.h>
#include <math.h>
#include <stdio.h>

#include "palpa/replay_file.h"
#include "support/scenes.h"

#define HEADER "time,x,y,z,qw,qx,qy,qz"

static palpa_error error;

/* Each ' is written as ". */
static const char *const spellings[] = {
    HEADER ",jaw\n0,0,0,0,1,0,0,0,0\n0.5,1.5,2,3,4,5,6,7,0.25\n",
    "\xef\xbb\xbf" HEADER ",jaw\r\n0,0,0,0,1,0,0,0,0\r\n\r\n.5,1.5,2,3,4,5,6,7,25e-2",
    "Trial 3, left hand\n\nTime;X;Y;Z;QW;QX;QY;QZ;Jaw\n0;0;0;0;1;0;0;0;0\n;;;;;;;;\n"
    "0,5;1,5;2;3;4;5;6;7;0,25;\n",
    "# " HEADER ",jaw\r0,0,0,0,1,0,0,0,0\r# a pause\r0.5, 1.5, 2, 3, 4, 5, 6, 7, 0.25\r",
    "jaw\tnote\tqx\tqy\tqz\tqw\tx\ty\tz\ttime\n0\t\t0\t0\t0\t1\t0\t0\t0\t0\n"
    "0.25\ta, b\t5\t6\t7\t4\t1.5\t2\t3\t0.5\n",
    "'','time','x','y','z','qw','qx','qy','qz','jaw'\n'a,b',0,0,0,0,1,0,0,0,0\n"
    "'c','0.5','1.5',2,3,4,5,6,7,0.250000000000000000000000000\n"};

START_TEST(every_spelling_gives_the_same_rows)
{
    const char *path = write_json("replay.csv", spellings[_i]);
    palpa_replay_file file;
    setlocale(LC_ALL, "de_DE.UTF-8");
    const palpa_status status = palpa_read_replay(path, &file, &error);
    setlocale(LC_ALL, "C");
    ck_assert_msg(status == PALPA_OK, "%s", error.message);
    ck_assert(file.count == 2 && file.has_jaw);
    const palpa_handle *handle = &file.rows[1].handle;
    const double *p = handle->pose.position, *r = handle->pose.rotation;
    ck_assert(file.rows[1].time == 0.5 && handle->jaw == 0.25);
    ck_assert(p[0] == 1.5 && p[1] == 2 && p[2] == 3);
    ck_assert(r[0] == 4 && r[1] == 5 && r[2] == 6 && r[3] == 7);
    palpa_free_replay_file(&file);
}
END_TEST

START_TEST(nan_is_a_lost_reading_and_the_jaw_may_be_left_out)
{
    palpa_replay_file file;
    const char *path = write_json("replay.csv", HEADER "\n0,NaN,0,0,1,0,0,0\n");
    ck_assert_int_eq(palpa_read_replay(path, &file, &error), PALPA_OK);
    ck_assert(file.count == 1 && !file.has_jaw && isnan(file.rows->handle.pose.position[0]));
    palpa_free_replay_file(&file);
}
END_TEST

static const char *const faults[][2] = {
    {"", "the file is empty"},
    {HEADER "\n\n", "no rows"},
    {"0,0,0,0,1,0,0,0\n", ":1: there is no column \"time\""},
    {"title\ntime,x,y,z (mm),qw,qx,qy,qz\n", ":2: there is no column \"z\""},
    {HEADER ",x\n", "two columns are named \"x\""},
    {HEADER ",jaw (deg)\n", "in radians"},
    {HEADER "\n0,0,0,0,1,0,0\n", ":2: the row has no qz"},
    {HEADER "\n0,5,0,0,0,1,0,0,0\n", "numbers take a decimal point"},
    {HEADER "\n0,0,1 mm,0,1,0,0,0\n", "y is \"1 mm\""},
    {HEADER "\n#N/A,0,0,0,1,0,0,0\n", "time is \"#N/A\""},
    {HEADER "\nnan,0,0,0,1,0,0,0\n", "time is \"nan\""},
    {HEADER "\n0,1e999,0,0,1,0,0,0\n", "finite"},
    {HEADER "\n0,0,0,0,0,0,0,0\n", "1, 0, 0, 0"},
    {HEADER "\n1,0,0,0,1,0,0,0\n0.5,0,0,0,1,0,0,0\n", ":3: the time is 0.5"}};

START_TEST(a_fault_is_named_with_its_line)
{
    palpa_replay_file file;
    ck_assert_int_eq(palpa_read_replay(write_json("bad.csv", faults[_i][0]), &file, &error),
                     PALPA_FILE_ERROR);
    ASSERT_CONTAINS(error.message, faults[_i][1]);
    ck_assert(!file.rows && file.count == 0);
}
END_TEST

START_TEST(forces_are_written_for_one_hand_or_several)
{
    const palpa_felt felt = {0.001, {.force = {-0.0, 2, 3.5}, .torque = {4, 5, 6}}};
    palpa_named_record hands[] = {{"a", {&felt, 1}}, {"=b,c", {&felt, 1}}};
    setlocale(LC_ALL, "de_DE.UTF-8");
    const palpa_status one = palpa_write_felt_forces(scratch_path("1.csv"), hands, 1, 1.7e9, NULL);
    const palpa_status two = palpa_write_felt_forces(scratch_path("2.csv"), hands, 2, 0, NULL);
    setlocale(LC_ALL, "C");
    ck_assert(one == PALPA_OK && two == PALPA_OK);
    ck_assert_str_eq(text_of("1.csv"), "time,fx,fy,fz,tx,ty,tz\n1700000000.001,0,2,3.5,4,5,6\n");
    ASSERT_CONTAINS(text_of("2.csv"), "time,a_fx,a_fy,a_fz,a_tx,a_ty,a_tz,\"'=b,c_fx\",");
    ASSERT_CONTAINS(text_of("2.csv"), "\n0.001,0,2,3.5,4,5,6,0,2,3.5,4,5,6\n");

    hands[1].record.count = 0;
    ck_assert_int_eq(palpa_write_felt_forces(scratch_path("3.csv"), hands, 2, 0, &error),
                     PALPA_INVALID_ARGUMENT);
    ck_assert(!scratch_has("3.csv"));
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "replay files");
    tcase_add_loop_test(group, every_spelling_gives_the_same_rows, 0,
                        sizeof spellings / sizeof *spellings);
    tcase_add_test(group, nan_is_a_lost_reading_and_the_jaw_may_be_left_out);
    tcase_add_loop_test(group, a_fault_is_named_with_its_line, 0, sizeof faults / sizeof *faults);
    tcase_add_test(group, forces_are_written_for_one_hand_or_several);
}
