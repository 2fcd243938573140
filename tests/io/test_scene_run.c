#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <png.h>
#include <stdio.h>

#include "palpa/mesh_file.h"
#include "palpa/scene.h"
#include "support/scenes.h"

static palpa_error error;

#define MUST(call) ck_assert_msg((call) == PALPA_OK, "%s: %s", #call, error.message)

#define BASE "'min': [-1, -1, -1], 'max': [1, 1, -0.05]"

static palpa_scene *start_text(const char *text, palpa_progress progress)
{
    palpa_scene *scene;
    MUST(palpa_read_scene(write_json("scene.json", text), &scene, &error));
    MUST(palpa_start_scene(scene, test_context(), progress, &error));
    return scene;
}

static palpa_scene *start(const char *text)
{
    return start_text(text, (palpa_progress){0});
}

static void run_to(palpa_scene *scene, size_t frame)
{
    while (palpa_scene_frame(scene) < frame)
        MUST(palpa_step_scene(scene, &error));
}

static palpa_body_state state_of(const palpa_scene *scene, const char *name)
{
    palpa_body_state state = {.size = sizeof state};
    ASSERT_OK(test_context(), palpa_read_body_state(palpa_scene_body(scene, name), &state));
    return state;
}

static uint64_t hash_of(const palpa_scene *scene)
{
    uint64_t hash = 0;
    ASSERT_OK(test_context(), palpa_hash_world(palpa_scene_world(scene), &hash));
    return hash;
}

START_TEST(a_kinematic_body_is_where_its_keys_say)
{
    static const struct {
        const char *keys;
        double x[5];
    } cases[] = {
        {"'path': [{'time': 0.2, 'position': [1, 0, 0]}, {'time': 0.3, 'position': [2, 0, 0]}]",
         {1, 1, 1, 2, 2}},
        {"'position': [3, 0, 0], 'path': [{'time': 0.2, 'position': [1, 0, 0]}]", {3, 2, 1, 1, 1}},
        {"'position': [1, 0, 0], 'path': [{'time': 0.15}, {'time': 0.55, 'position': [5, 0, 0]}]",
         {1, 1, 1.5, 2.5, 3}},
        {"'position': [1, 0, 0], 'velocity': [10, 0, 0]", {1, 2, 3, 4, 4.5}}};
    char text[512];
    snprintf(text, sizeof text,
             "{'duration': 0.35, 'step': 0.1, 'bodies': [{" BLOCK
             ", 'rotation': [0, 1, 0, 0], %s}]}",
             cases[_i].keys);
    palpa_scene *scene = start(text);
    for (size_t frame = 0; frame < 5; frame++) {
        run_to(scene, frame);
        const palpa_pose pose = state_of(scene, "block").pose;
        ck_assert_double_eq_tol(pose.position[0], cases[_i].x[frame], 1e-12);
        ck_assert_double_eq(pose.rotation[1], 1);
    }
    ck_assert_double_eq(palpa_scene_time(scene), 0.35);
    ck_assert_int_eq(palpa_step_scene(scene, &error), PALPA_INVALID_ARGUMENT);
    ck_assert_ptr_null(palpa_scene_body(scene, "other"));
    palpa_destroy_scene(scene);
}
END_TEST

/* Times that were once floats lie a fraction of a nanosecond off the frames. */
START_TEST(a_key_or_an_end_just_off_a_frame_is_on_it)
{
    palpa_scene *scene = start("{'duration': 0.0200000005, 'step': 0.0001, 'bodies': [{" BLOCK ","
                               " 'path': [{'time': 0.009999999776}, {'time': 0.01500000041, "
                               "'position': [0.001, 0, 0]}]}]}");
    ck_assert_uint_eq(palpa_scene_step_count(scene), 200);
    run_to(scene, 200);
    ck_assert_double_eq(state_of(scene, "block").pose.position[0], 0.001);
    palpa_destroy_scene(scene);
}
END_TEST

/* The block is clear of the cube at both frames, and strikes it between them. */
static const char strike[] =
    "{'gravity': [0, 0, 0], 'duration': 0.2, 'step': 1e6, 'bodies': [{" CUBE "}, {" BLOCK ","
    " 'position': [0, 0, 0.065], 'path': [{'time': 0.05, 'position': [0, 0, 0.055]},"
    " {'time': 0.08, 'position': [0, 0, 0.065]}]}]}";

START_TEST(a_key_between_frames_is_reached_and_its_force_counted)
{
    palpa_scene *scene = start(strike);
    run_to(scene, 1);
    double velocities[35][3] = {{0}}, masses[35] = {0}, momentum = 0;
    palpa_body *cube = palpa_scene_body(scene, "cube");
    ASSERT_OK(test_context(), palpa_read_velocities(cube, palpa_doubles(velocities[0], 35)));
    ASSERT_OK(test_context(), palpa_read_masses(cube, palpa_doubles(masses, 35)));
    for (int v = 0; v < 35; v++)
        momentum += masses[v] * velocities[v][2];
    ck_assert_double_lt(momentum, -0.01);
    ck_assert_double_eq_tol(0.2 * palpa_scene_wrench(scene, "cube").force[2], momentum,
                            -1e-3 * momentum);
    ck_assert_double_eq_tol(0.2 * palpa_scene_wrench(scene, "block").force[2], -momentum,
                            -1e-3 * momentum);
    palpa_destroy_scene(scene);
}
END_TEST

static bool stop_at(void *limit, double fraction)
{
    return fraction < *(double *)limit;
}

START_TEST(a_cancelled_step_resumes_to_the_same_bits)
{
    double limit = 2;
    palpa_scene *scene = start_text(strike, (palpa_progress){stop_at, &limit});
    run_to(scene, 1);
    const uint64_t hash = hash_of(scene);
    const double force = palpa_scene_wrench(scene, "block").force[2];

    limit = 0.3;
    MUST(palpa_start_scene(scene, test_context(), (palpa_progress){stop_at, &limit}, &error));
    ck_assert_int_eq(palpa_step_scene(scene, &error), PALPA_CANCELLED);
    ck_assert_uint_eq(palpa_scene_frame(scene), 0);
    limit = 2;
    run_to(scene, 1);
    ck_assert_uint_eq(hash_of(scene), hash);
    ck_assert_double_eq(palpa_scene_wrench(scene, "block").force[2], force);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_callers_rounding_mode_changes_nothing)
{
    uint64_t hashes[2];
    test_context();
    for (int i = 0; i < 2; i++) {
        fesetround(i ? FE_UPWARD : FE_TONEAREST);
        palpa_scene *scene = start(
            "{'step': 0.007, 'bodies': [{'name': 'a', 'type': 'soft', 'organ': {'cells': 3}, "
            "'scale': 0.7,"
            " 'forces': [{'min': [0, 0, 0], 'max': [1, 1, 1], 'force': [0.1, 0, 0]}]}, {" BLOCK ","
            " 'position': [0, 0, 1], 'path': [{'time': 0}, {'time': 0.3, 'rotation': [1, 2, 3, "
            "4]}]}]}");
        run_to(scene, 3);
        ck_assert_int_eq(fegetround(), i ? FE_UPWARD : FE_TONEAREST);
        fesetround(FE_TONEAREST);
        hashes[i] = hash_of(scene);
        palpa_destroy_scene(scene);
    }
    ck_assert_uint_eq(hashes[0], hashes[1]);
}
END_TEST

START_TEST(pins_follow_their_offsets)
{
    palpa_scene *scene = start("{'duration': 0.3, 'step': 0.1, 'bodies': [{" CUBE ", 'pin': [{" BASE
                               ", 'path': [{'time': 0.25, 'offset': [0, 0, -0.01]}]}]}]}");
    ck_assert_uint_eq(state_of(scene, "cube").pinned_count, 9);
    for (size_t frame = 0; frame < 4; frame++) {
        run_to(scene, frame);
        ck_assert_double_eq_tol(state_of(scene, "cube").min[2], -0.05 - fmin(0.004 * frame, 0.01),
                                1e-8);
    }
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(a_force_is_the_total_on_its_box)
{
    palpa_scene *scene = start(
        "{'gravity': [0, 0, 0], 'duration': 0.5, 'step': 0.01, 'bodies': [{" CUBE
        ", 'forces': [{" BASE ", 'force': [0, 0, 0.5]}, {" BASE ", 'force': [0, 0, 0.3]}]}]}");
    run_to(scene, 50);
    /* F t^2 / 2 m, which steps of h overshoot by h / t. */
    ck_assert_double_eq_tol(state_of(scene, "cube").center[2], 0.1, 0.01 * 0.1);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_worlds_refusal_names_the_file)
{
    palpa_scene *scene;
    MUST(palpa_read_scene(
        write_json("stiff.json", "{'integrator': 'explicit', 'min_substep': 1e-4, 'bodies': [{" CUBE
                                 ", 'material': {'young': 1e9}}]}"),
        &scene, &error));
    ck_assert_int_ne(palpa_step_scene(scene, &error), PALPA_OK);
    ck_assert_int_ne(palpa_start_scene(scene, test_context(), (palpa_progress){0}, &error),
                     PALPA_OK);
    ASSERT_CONTAINS(error.message, "stiff.json: ");
    ASSERT_CONTAINS(error.message, "cube");
    ck_assert_ptr_null(palpa_scene_world(scene));
    palpa_destroy_scene(scene);
}
END_TEST

static void record(const char *text, const char *folder, size_t steps, bool pictures)
{
    palpa_scene *scene = start(text);
    palpa_recording_def def = palpa_default_recording_def();
    def.folder = scratch_path(folder);
    def.pictures = pictures;
    def.width = 64;
    def.height = 48;
    palpa_recording *recording;
    MUST(palpa_begin_recording(scene, &def, &recording, &error));
    for (size_t frame = 1; frame <= steps; frame++) {
        run_to(scene, frame);
        MUST(palpa_record_frame(recording, &error));
    }
    ck_assert_int_eq(palpa_record_frame(recording, &error), PALPA_INVALID_ARGUMENT);
    MUST(palpa_end_recording(recording, &error));
    palpa_destroy_scene(scene);
}

START_TEST(frames_are_in_world_coordinates_and_the_inputs_order)
{
    record("{'gravity': [0, 0, 0], 'bodies': [{" CUBE
           ", 'scale': 2, 'position': [5, 0, 0], 'velocity': [0, 1, 0]}]}",
           "a/b", 2, false);
    palpa_shape_def def = palpa_default_shape_def(PALPA_BOX);
    def.solid = true;
    def.cells[0] = def.cells[1] = def.cells[2] = 2;
    palpa_mesh expected, frame;
    MUST(palpa_make_shape(&def, &expected, &error));
    MUST(palpa_place_mesh(&expected, 0.2, palpa_pose_at(5, 0.02, 0), &error));
    MUST(palpa_read_mesh(scratch_path("a/b/cube_0002.vtu"), &frame, &error));
    ck_assert(frame.vertex_count == 35 && frame.tet_count == 96);
    for (size_t i = 0; i < 3 * frame.vertex_count; i++)
        ck_assert_double_eq_tol(frame.vertices[i], expected.vertices[i], 1e-6);
    palpa_free_mesh(&expected);
    palpa_free_mesh(&frame);
}
END_TEST

START_TEST(a_shorter_run_replaces_a_longer_and_spares_other_files)
{
    const char *text = "{'bodies': [{" CUBE "}, {" BLOCK ", 'position': [0, 0, 0.07]}]}";
    record(text, "again", 4, true);
    write_json("again/notes.txt", "mine");
    write_json("again/cube_0099.vtu", "mine");
    record(text, "again", 2, true);
    ck_assert(scratch_has("again/frame_0002.png") && scratch_has("again/forces.png"));
    ck_assert(!scratch_has("again/frame_0003.png") && !scratch_has("again/block_0004.vtu"));
    ck_assert(scratch_has("again/notes.txt") && scratch_has("again/cube_0099.vtu"));
    ASSERT_CONTAINS(text_of("again/scene.pvd"), "file=\"block_0002.vtu\"/>\n  </Collection>");
}
END_TEST

/* The rows of a 64 by 48 picture that show a soft body, which alone is red. */
static uint64_t red_rows(const char *name)
{
    uint8_t pixels[48][64][3] = {{{0}}};
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&image, scratch_path(name)));
    image.format = PNG_FORMAT_RGB;
    ck_assert(image.width == 64 && image.height == 48);
    ck_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    uint64_t rows = 0;
    for (int y = 0; y < 48; y++)
        for (int x = 0; x < 64; x++)
            rows |= (uint64_t)(pixels[y][x][0] > pixels[y][x][2] + 20) << y;
    return rows;
}

START_TEST(one_camera_holds_all_of_a_fall)
{
    record("{'step': 0.3, 'bodies': [{" CUBE "}]}", "fall", 1, true);
    const uint64_t start = red_rows("fall/frame_0000.png"), end = red_rows("fall/frame_0001.png");
    ck_assert(start && end > start && !(start & end));
    const int top = __builtin_ctzll(start), bottom = 63 - __builtin_clzll(end);
    ck_assert(top > 0 && bottom < 47 && bottom - top > 30);

    record("{'camera': {'position': [0, -1, 0], 'target': [0, 0, 0], 'field_of_view': 20},"
           " 'bodies': [{" CUBE "}]}",
           "aimed", 0, true);
    ck_assert_double_eq_tol(__builtin_popcountll(red_rows("aimed/frame_0000.png")),
                            48 * 0.05 / 0.95 / tan(M_PI / 18), 2);
}
END_TEST

START_TEST(a_frame_never_replaces_an_input)
{
    record("{'bodies': [{" CUBE "}]}", "own", 1, false);
    palpa_scene *scene =
        start("{'bodies': [{'name': 'cube', 'type': 'soft', 'mesh': 'own/cube_0001.vtu'}]}");
    palpa_recording_def def = palpa_default_recording_def();
    def.folder = scratch_path("own");
    palpa_recording *recording;
    ck_assert_int_eq(palpa_begin_recording(scene, &def, &recording, &error), PALPA_FILE_ERROR);
    ASSERT_CONTAINS(error.message, "another folder");
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(names_stay_text_and_numbers_keep_their_points)
{
    if (!setlocale(LC_ALL, "de_DE.UTF-8"))
        puts("SKIPPED: the decimal comma, since there is no locale de_DE.UTF-8");
    record("{'step': 0.25, 'bodies': [{'name': '../a<&>', 'type': 'static', 'tool': {}},"
           " {'name': '=SUM(\\'b\\',1)', 'type': 'static', 'tool': {}}]}",
           "names", 1, false);
    setlocale(LC_ALL, "C");
    ck_assert(scratch_has("names/%2E.%2Fa%3C&%3E_0001.vtu"));
    ASSERT_CONTAINS(text_of("names/scene.pvd"),
                    "timestep=\"0.25\" part=\"0\" name=\"../a&#60;&#38;&#62;\" "
                    "file=\"%2E.%2Fa%3C&#38;%3E_0001.vtu\"");
    ASSERT_CONTAINS(text_of("names/forces.csv"), "../a<&>_tz,\"'=SUM(\"\"b\"\",1)_fx\",");
    ASSERT_CONTAINS(text_of("names/forces.csv"), "\n0.25,0,0,0,0,0,0,0,0,0,0,0,0\n");
}
END_TEST

/* The cube of 0.1 m has its upper half three times as dense, and stands on its base. */
START_TEST(regions_cloth_and_preloads_reach_the_world_and_its_frames)
{
    palpa_scene *scene = start(
        "{'duration': 0.05, 'bodies': [{" CUBE ", 'preloaded': true, 'pin': [{" BASE "}], "
        "'material': {'model': 'neo_hookean'}, 'regions': [{'min': [-1, -1, 0], 'max': [1, 1, 1], "
        "'material': {'density': 3000}}]}, {'name': 'flag', 'type': 'cloth', 'sheet': {'size': "
        "[0.4, 0.1]}, 'position': [0, 0, 1], 'material': {'thickness': 0.001, 'density': 200}, "
        "'pin': [{'min': [-1, -1, 0], 'max': [-0.2, 1, 2]}]}]}");
    run_to(scene, 5);
    ck_assert_double_eq_tol(state_of(scene, "cube").mass, 2, 1e-9);
    ck_assert_double_eq_tol(state_of(scene, "cube").max[2], 0.05, 1e-6);
    const palpa_body_state flag = state_of(scene, "flag");
    ck_assert(flag.type == PALPA_CLOTH && flag.pinned_count == 9 && flag.min[2] < 0.99);
    ck_assert_double_eq_tol(flag.mass, 0.04 * 0.001 * 200, 1e-12);

    palpa_recording_def def = palpa_default_recording_def();
    def.folder = scratch_path("stressed");
    palpa_recording *recording;
    MUST(palpa_begin_recording(scene, &def, &recording, &error));
    MUST(palpa_end_recording(recording, &error));
    static char text[1 << 18];
    for (int i = 0; i < 2; i++) {
        FILE *frame =
            fopen(scratch_path(i ? "stressed/flag_0000.vtu" : "stressed/cube_0000.vtu"), "r");
        ck_assert_ptr_nonnull(frame);
        text[fread(text, 1, sizeof text - 1, frame)] = 0;
        fclose(frame);
        ck_assert(strstr(
            text,
            "<CellData>\n<DataArray type=\"Float64\" Name=\"stress\" NumberOfComponents=\"6\""));
        ck_assert(strstr(text, "Name=\"strain\"") && strstr(text, "Name=\"von_mises\""));
    }
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(a_rigid_body_flies_and_spins_under_its_drag)
{
    palpa_scene *scene = start(
        "{'gravity': [0, 0, 0], 'duration': 0.5, 'step': 0.1, 'bodies': [{" BRICK
        ", 'velocity': [1, 0, 0], 'spin': [0, 0, 3], 'material': {'damping': 2, 'density': 500}}, "
        "{'name': 'shell', 'type': 'rigid', 'sheet': {'size': [0.1, 0.1]}, 'mass': 0.25, "
        "'position': [0, 1, 0]}]}");
    run_to(scene, 5);
    const palpa_body_state state = state_of(scene, "brick");
    const double way = (1 - exp(-1)) / 2;
    ck_assert_double_eq_tol(state.mass, 0.5, 1e-9);
    ck_assert_double_eq(state_of(scene, "shell").mass, 0.25);
    ck_assert_double_eq_tol(state.center[0], way, 1e-4);
    ck_assert_double_eq_tol(2 * asin(state.pose.rotation[3]), 3 * way, 1e-3);
    palpa_destroy_scene(scene);
}
END_TEST

#define OVER_A_FLOOR(keys, of_floor)                                                               \
    "{'duration': 0.3, " keys "'bodies': [{" CUBE ", 'position': [0, 0, 0.051], "                  \
    "'material': {'young': 1e5, 'damping': 100}}, {" BRICK ", 'position': [0.11, 0, 0.06]}, "      \
    "{'name': 'floor', 'type': 'static', 'box': {'size': [0.4, 0.4, 0.1]}, "                       \
    "'position': [0, 0, -0.05]" of_floor "}]}"

START_TEST(an_attachment_holds_a_body_that_ignores_the_floor)
{
    palpa_scene *scene = start(OVER_A_FLOOR(
        "'ignore': [['floor', 'cube']], 'attachments': [{'body': 'brick', 'to': 'floor'}, "
        "{'body': 'cube', 'to': 'brick', 'within': 0.011, 'min': [-1, -1, 0.04]}], ",
        ""));
    run_to(scene, 30);
    palpa_body *brick = palpa_scene_body(scene, "brick");
    ck_assert_double_lt(state_of(scene, "cube").min[2], -0.001);
    ck_assert_double_eq_tol(palpa_tie_wrench(brick, (palpa_tie){0, 1}).force[2], 2 * 9.81, 0.1);
    ck_assert_double_eq_tol(palpa_tie_wrench(brick, (palpa_tie){0, 2}).force[2], -9.81, 0.1);
    palpa_destroy_scene(scene);

    MUST(palpa_read_scene(
        write_json("scene.json", OVER_A_FLOOR("'attachments': [{'body': 'brick', 'to': 'cube', "
                                              "'vertices': [0, 8]}], ",
                                              "")),
        &scene, &error));
    ck_assert_int_eq(palpa_start_scene(scene, test_context(), (palpa_progress){0}, &error),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "attachments[0]: body \"brick\"");
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(a_floor_with_a_field_resolution_bears_weight_as_a_field)
{
    palpa_scene *scene = start(OVER_A_FLOOR("", ", 'field_resolution': 32"));
    run_to(scene, 30);
    ck_assert_double_eq_tol(palpa_scene_wrench(scene, "floor").force[2], -2 * 9.81, 0.1);
    palpa_body_contacts list = {0};
    ASSERT_OK(test_context(), palpa_read_contacts(palpa_scene_world(scene), NULL, NULL, &list));
    ck_assert_uint_ge(list.count, 6);
    for (size_t i = 0; i < list.count; i++) {
        const palpa_contact *c = &list.contacts[i].where;
        ck_assert(c->kind == PALPA_POINTS && c->vertices[1][0] == PALPA_NO_VERTEX);
        ck_assert_double_eq_tol(c->points[1][2], 0, 2e-5);
    }
    palpa_free_body_contacts(&list);
    palpa_destroy_scene(scene);
}
END_TEST

/* Pins carry one end of a strip round and then down through its other end. */
START_TEST(self_contact_can_be_turned_off)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "{'gravity': [0, 0, 0], 'duration': 0.3, 'bodies': [{'name': 'strip', 'type': 'cloth', "
        "'sheet': {'size': [0.2, 0.02], 'cells': [20, 2]}, 'material': {'young': 1e4, 'damping': "
        "50}, %s"
        "'pin': [{'min': [-1, -1, -1], 'max': [-0.02, 1, 1]}, {'min': [0.1, -1, -1], "
        "'max': [1, 1, 1], 'path': [{'time': 0.1, 'offset': [-0.05, 0, 0.05]}, "
        "{'time': 0.2, 'offset': [-0.155, 0.001, 0.03]}, {'time': 0.3, 'offset': [-0.155, 0.001, "
        "-0.02]}]}]}]}",
        _i ? "'self_contact': false, " : "");
    palpa_scene *scene = start(text);
    while (palpa_scene_frame(scene) < 30 && palpa_step_scene(scene, &error) == PALPA_OK)
        continue;
    ck_assert_int_eq(palpa_scene_frame(scene) == 30, _i);
    palpa_destroy_scene(scene);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *couples = add_group(suite, "couples");
    tcase_add_test(couples, a_rigid_body_flies_and_spins_under_its_drag);
    tcase_add_test(couples, an_attachment_holds_a_body_that_ignores_the_floor);
    tcase_add_test(couples, a_floor_with_a_field_resolution_bears_weight_as_a_field);
    tcase_add_loop_test(couples, self_contact_can_be_turned_off, 0, 2);
    TCase *group = add_group(suite, "running scenes");
    tcase_add_loop_test(group, a_kinematic_body_is_where_its_keys_say, 0, 4);
    tcase_add_test(group, a_key_or_an_end_just_off_a_frame_is_on_it);
    tcase_add_test(group, a_key_between_frames_is_reached_and_its_force_counted);
    tcase_add_test(group, a_cancelled_step_resumes_to_the_same_bits);
    tcase_add_test(group, the_callers_rounding_mode_changes_nothing);
    tcase_add_test(group, pins_follow_their_offsets);
    tcase_add_test(group, a_force_is_the_total_on_its_box);
    tcase_add_test(group, regions_cloth_and_preloads_reach_the_world_and_its_frames);
    tcase_add_test(group, the_worlds_refusal_names_the_file);
    tcase_add_test(group, frames_are_in_world_coordinates_and_the_inputs_order);
    tcase_add_test(group, a_shorter_run_replaces_a_longer_and_spares_other_files);
    tcase_add_test(group, one_camera_holds_all_of_a_fall);
    tcase_add_test(group, a_frame_never_replaces_an_input);
    tcase_add_test(group, names_stay_text_and_numbers_keep_their_points);
}
