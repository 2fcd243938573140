/* The examples of layered bodies and of cloth with levels, from the copies in $PALPA_EXAMPLES. Each
 * starts at its own size, and runs at a smaller one. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "palpa/scene.h"
#include "support/crossings.h"

static palpa_error error;

#define MUST(call) ck_assert_msg((call) == PALPA_OK, "%s: %s", #call, error.message)

/* With these `points` in the shapes that have them, and these `levels`; 0 leaves them alone. */
static palpa_scene *start(const char *name, int points, int levels)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.json", getenv("PALPA_EXAMPLES"), name);
    json_t *document = json_load_file(path, 0, NULL), *bodies = json_object_get(document, "bodies");
    for (size_t b = 0; b < json_array_size(bodies); b++) {
        json_t *body = json_array_get(bodies, b);
        json_t *tyre = json_object_get(body, "tyre"), *head = json_object_get(body, "head");
        if (points && (tyre || head))
            json_object_set_new(tyre ? tyre : head, "points", json_integer(points));
        if (levels && json_object_get(body, "levels"))
            json_object_set_new(body, "levels", json_integer(levels));
    }
    ck_assert_int_eq(json_dump_file(document, scratch_path("scene.json"), 0), 0);
    json_decref(document);
    palpa_scene *scene = NULL;
    MUST(palpa_read_scene(scratch_path("scene.json"), &scene, &error));
    MUST(palpa_start_scene(scene, test_context(), (palpa_progress){0}, &error));
    ck_assert_ptr_null(palpa_scene_warning(scene, 0));
    return scene;
}

static palpa_body *first_body(const palpa_scene *scene)
{
    return palpa_scene_body(scene, palpa_scene_body_name(scene, 0));
}

/* Goes on to that time or the end, and fails if the exact query finds a pair in any frame. The
 * obstacles may overlap each other. Returns the first body's state. */
static palpa_body_state run_to(palpa_scene *scene, double time)
{
    palpa_body *bodies[2] = {first_body(scene)};
    while (palpa_scene_time(scene) < time - 1e-6 &&
           palpa_scene_frame(scene) < palpa_scene_step_count(scene)) {
        MUST(palpa_step_scene(scene, &error));
        const palpa_body_state own = state_of(bodies[0]);
        for (size_t b = 1; palpa_scene_body_name(scene, b); b++) {
            bodies[1] = palpa_scene_body(scene, palpa_scene_body_name(scene, b));
            const palpa_body_state other = state_of(bodies[1]);
            bool is_apart = false;
            for (int k = 0; k < 3; k++)
                is_apart |= own.min[k] > other.max[k] + 0.01 || other.min[k] > own.max[k] + 0.01;
            ck_assert_msg(is_apart || count_crossings(bodies, 2) == 0, "%s is crossed in frame %zu",
                          palpa_scene_body_name(scene, b), palpa_scene_frame(scene));
        }
    }
    ck_assert_uint_eq(count_crossings(bodies, 1), 0);
    return state_of(bodies[0]);
}

static const struct {
    const char *name;
    size_t points, tets, bones;
} skins[] = {{"tyre", 27000, 162000, 1},
             {"head", 40002, 240000, 1},
             {"snake", 3102, 18600, 16},
             {"runner", 2755, 16518, 34}};

START_TEST(each_skin_has_the_published_size)
{
    palpa_scene *scene = start(skins[_i].name, 0, 0);
    const palpa_skin_info *skin = palpa_describe_skin(palpa_body_skin(first_body(scene)));
    ck_assert_uint_eq(skin->node_count, skins[_i].points);
    ck_assert_uint_eq(skin->layer.tet_count, skins[_i].tets);
    ck_assert_uint_eq(skin->bone_count, skins[_i].bones);
    MUST(palpa_step_scene(scene, &error));
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(each_cloth_has_the_published_size)
{
    palpa_scene *scene = start(_i ? "veil" : "curtains", _i ? 2000 : 0, 0);
    MUST(palpa_step_scene(scene, &error));
    const palpa_body_state state = state_of(first_body(scene));
    ck_assert_uint_eq((_i ? 1 : 2) * state.triangle_count, 32768);
    ck_assert_uint_lt(state.active_triangle_count, state.triangle_count / 4);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_tyre_rolls_over_its_bumps)
{
    palpa_scene *scene = start("tyre", 2000, 0);
    const palpa_body_state before = run_to(scene, 0.26);
    ASSERT_NEAR(before.center[0], 0.3 * 2 * atan2(before.pose.rotation[2], before.pose.rotation[0]),
                0.03);
    ck_assert_double_gt(run_to(scene, 0.44).center[2], before.center[2] + 0.005);
    const palpa_body_state end = run_to(scene, INFINITY);
    ck_assert_double_gt(end.center[0], 1.15);
    ck_assert_double_lt(fabs(end.center[1]), 0.02);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_rod_dents_and_drags_the_scalp)
{
    palpa_scene *scene = start("head", 2000, 0);
    const palpa_body_state from = state_of(first_body(scene)), end = run_to(scene, INFINITY);
    double *shifts = calloc(3 * end.vertex_count, sizeof *shifts);
    OK(palpa_read_skin_displacements(first_body(scene), palpa_doubles(shifts, end.vertex_count)));
    dvec least = {0, 0, 0}, most = least;
    for (size_t v = 0; v < end.vertex_count; v++) {
        least = dvec_min(least, dvec_at(shifts, v));
        most = dvec_max(most, dvec_at(shifts, v));
    }
    ck_assert_double_lt(least.z, -0.002);
    ck_assert_double_gt(most.x, 0.002);
    ck_assert_double_eq_tol(end.min[2], from.min[2], 5e-4);
    ck_assert_double_gt(palpa_scene_wrench(scene, "rod").force[2], 1);
    free(shifts);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_snake_slithers_between_its_posts)
{
    palpa_scene *scene = start("snake", 0, 0);
    const double from = state_of(first_body(scene)).center[0];
    const palpa_body_state end = run_to(scene, 1.2);
    ck_assert_double_gt(end.center[0] - from, 0.4);
    ck_assert_double_lt(fabs(end.center[1]), 0.03);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_runner_trots_ahead_on_its_legs)
{
    palpa_scene *scene = start("runner", 0, 0);
    const palpa_body_state from = state_of(first_body(scene));
    for (int tenths = 1; tenths <= 16; tenths++)
        ASSERT_NEAR(run_to(scene, 0.1 * tenths).center[2], from.center[2], 0.1);
    ck_assert_double_gt(state_of(first_body(scene)).center[0] - from.center[0], 0.8);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_curtains_open_in_folds)
{
    palpa_scene *scene = start("curtains", 0, 2);
    const palpa_body_state end = run_to(scene, INFINITY);
    ck_assert_double_lt(end.max[0], -0.2);
    ck_assert_double_gt(end.max[1] - end.min[1], 0.1);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_veil_hangs_from_the_head)
{
    palpa_scene *scene = start("veil", 2000, 2);
    const palpa_body_state end = run_to(scene, INFINITY);
    ASSERT_NEAR(end.max[2], 0.156, 0.02);
    ck_assert_double_lt(end.min[2], 0.05);
    palpa_destroy_scene(scene);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "layered");
    tcase_add_loop_test(group, each_skin_has_the_published_size, 0, sizeof skins / sizeof *skins);
    tcase_add_test(group, the_tyre_rolls_over_its_bumps);
    tcase_add_test(group, the_rod_dents_and_drags_the_scalp);
    tcase_add_test(group, the_snake_slithers_between_its_posts);
    tcase_add_test(group, the_runner_trots_ahead_on_its_legs);
    group = add_group(suite, "levels");
    tcase_add_loop_test(group, each_cloth_has_the_published_size, 0, 2);
    tcase_add_test(group, the_curtains_open_in_folds);
    tcase_add_test(group, the_veil_hangs_from_the_head);
}
