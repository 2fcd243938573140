/* The names under which the commands refuse to write. */
#include <sys/stat.h>
#include <unistd.h>

#include "program.h"
#include "support/scenes.h"

#define FLAT "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"

static void make_links(void)
{
    ck_assert_int_eq(mkdir(scratch_path("sub"), 0777), 0);
    ck_assert_int_eq(symlink(".", scratch_path("here")), 0);
    ck_assert_int_eq(symlink("../x", scratch_path("sub/link")), 0);
    ck_assert_int_eq(symlink("flat.obj", scratch_path("soft.obj")), 0);
}

static const char *write_flat(void)
{
    if (!scratch_has("sub"))
        make_links();
    return write_json("flat.obj", FLAT);
}

static void assert_refused(outcome result, int code, const char *message)
{
    ASSERT_EXIT(result, code);
    ASSERT_CONTAINS(result.err, message);
    ck_assert_str_eq(result.out, "");
    ck_assert(!scratch_has("x"));
}

START_TEST(two_outputs_are_never_one_file)
{
    static const char *const spellings[] = {"x", "./x", "/x", "sub/../x", "here/x", "sub/link"};
    const char *flat = write_flat(), *x = scratch_path("x"), *same = scratch_path(spellings[_i]);
    assert_refused(RUN_PALPA("collide", flat, "--out", x, "--png", same), 2, "one file");
    assert_refused(RUN_PALPA("collide", flat, "--out", same, "--segments", x), 2, "one file");
    assert_refused(RUN_PALPA("ccd", flat, flat, "--thickness", "1", "--out", x, "--resting", same),
                   2, "one file");
}
END_TEST

START_TEST(one_name_in_two_folders_is_two_files)
{
    const outcome result =
        RUN_PALPA("collide", write_flat(), "--out", scratch_path("y.txt"), "--segments",
                  scratch_path("sub/y.txt"), "--png", scratch_path("y.PNG"));
    ASSERT_EXIT(result, 0);
    ck_assert_str_eq(text_of("y.txt"), "i\tj\n");
    ck_assert(scratch_has("sub/y.txt") && scratch_has("y.PNG"));
}
END_TEST

START_TEST(no_output_is_an_input)
{
    static const char *const spellings[] = {"flat.obj", "here/flat.obj", "soft.obj"};
    const char *flat = write_flat(), *same = scratch_path(spellings[_i]),
               *why = "one of the inputs";
    assert_refused(RUN_PALPA("convert", flat, same, "--scale-a", "2"), 1, why);
    assert_refused(RUN_PALPA("convert", same, flat, "--scale-a", "2"), 1, why);
    assert_refused(RUN_PALPA("closest", flat, "b.npy", "--out", same), 1, why);
    assert_refused(RUN_PALPA("inside", "a.obj", "b.obj", "--rest", flat, "--out", same), 1, why);
    ck_assert_str_eq(text_of("flat.obj"), FLAT);
}
END_TEST

/* The inputs are missing, so these are refused before anything is read. */
START_TEST(a_name_must_suit_what_is_written)
{
    static const struct {
        const char *words[6], *message;
    } cases[] = {{{"collide", "a.obj", "--png", "x.jpg"}, "end the name in .png"},
                 {{"ccd", "a.obj", "b.obj", "--png", "x.JPEG"}, "--png writes a PNG picture"},
                 {{"closest", "a.obj", "b.npy", "--out", "x.tsv"}, "end the name in .npy"},
                 {{"inside", "a.obj", "b.obj", "--out", "x.npy"}, "end the name in .tsv"},
                 {{"collide", "a.node", "--out", "a.ele"}, "end the name in .tsv"},
                 {{"collide", "a.gltf", "--segments", "a.bin"}, "end the name in .tsv"},
                 {{"collide", "a.obj", "--out", ""}, "needs the name of a file"}};
    assert_refused(run_program(cases[_i].words), 2, cases[_i].message);
}
END_TEST

START_TEST(one_output_that_cannot_be_written_stops_the_others)
{
    assert_refused(RUN_PALPA("collide", write_flat(), "--out", scratch_path("x"), "--png",
                             scratch_path("absent/x.png")),
                   1, "absent/x.png: cannot write");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "outputs");
    tcase_add_loop_test(group, two_outputs_are_never_one_file, 0, 6);
    tcase_add_test(group, one_name_in_two_folders_is_two_files);
    tcase_add_loop_test(group, no_output_is_an_input, 0, 3);
    tcase_add_loop_test(group, a_name_must_suit_what_is_written, 0, 7);
    tcase_add_test(group, one_output_that_cannot_be_written_stops_the_others);
}
