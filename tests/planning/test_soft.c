/* Soft robots that have to squeeze or bend. Every path is proven again by support/soft_paths. */
#include <stdlib.h>

#include "planning/soft_measures.h"
#include "planning/soft_trail.h"
#include "support/faces.h"
#include "support/soft_paths.h"
#include "yards.h"

static const dvec before = {-1.5, 0.3, 0.2}, beyond = {1.5, -0.2, 0.1};

static soft_scene at_window(palpa_mesh robot, double width, double height)
{
    soft_scene scene = soft_scene_of(robot, (palpa_mesh){0}, before, beyond);
    add_wall_with_windows(&scene, 0.2, 2, &(window){0, width, height}, 1);
    return scene;
}

static palpa_mesh unit_cube(void)
{
    return box_mesh((dvec){-0.5, -0.5, -0.5}, (dvec){0.5, 0.5, 0.5}, 0.34);
}

/* Checks the path, and frees the scene. */
static palpa_soft_plan_report assert_passes(soft_scene *scene)
{
    palpa_soft_plan_report report;
    palpa_path path = plan_soft_scene(scene, &report);
    assert_soft_path_is_sound(scene, &path);
    assert_ends_at_rest(scene, &path);
    ck_assert_double_le(report.volume_change, scene->def.volume_change);
    palpa_free_path(&path);
    free_soft_scene(scene);
    return report;
}

START_TEST(a_ball_passes_serial_walls_with_holes_a_tenth_narrower)
{
    palpa_course_def walls = palpa_default_course_def(PALPA_SERIAL_WALLS);
    walls.opening = 0.9, walls.count = 2, walls.triangle_count = 600;
    soft_scene scene = soft_scene_in_course(solid_ball(0.5, 4), &walls, 0);
    const palpa_soft_plan_report report = assert_passes(&scene);
    ck_assert(report.jams == 0 && report.steps > 0 && report.peak_energy > 0);
}
END_TEST

START_TEST(a_cube_passes_a_window_a_tenth_narrower)
{
    soft_scene scene = at_window(unit_cube(), 0.9, 0.9);
    scene.def.volume_change = _i ? 0.005 : 0.05;
    assert_passes(&scene);
}
END_TEST

/* The wider window shows that only the width stops it. */
START_TEST(the_same_ball_made_rigid_has_no_path)
{
    const double width = _i ? 1.3 : 0.9;
    soft_scene scene = at_window(solid_ball(0.5, 4), width, width);
    yard y;
    start_yard(&y);
    add_yard_link(&y, PALPA_FLOATING_JOINT, solid_ball(0.5, 4));
    soft_scene twin = at_window((palpa_mesh){0}, width, width);
    add_yard_object(&y, twin.walls);
    memcpy(y.def.min, scene.def.min, sizeof y.def.min);
    memcpy(y.def.max, scene.def.max, sizeof y.def.max);
    open_yard(&y);
    y.plan.search.time_limit = INFINITY;
    const palpa_plan_outcome outcome =
        plan_in_yard(&y, (double[]){before.x, before.y, before.z, 1, 0, 0, 0},
                     (double[]){beyond.x, beyond.y, beyond.z, 1, 0, 0, 0});
    ck_assert_int_eq(outcome, _i ? PALPA_PATH_FOUND : PALPA_NO_ROUTE);
    close_yard(&y);
    assert_passes(&scene);
}
END_TEST

START_TEST(size_and_place_do_not_matter)
{
    const double scale = _i ? 300 : 1e-3;
    const palpa_pose far = palpa_pose_at(1e4 * scale, -2e4 * scale, 5e3 * scale);
    soft_scene scene = at_window(solid_ball(0.5, 3), 0.9, 0.9);
    OK(palpa_place_mesh(&scene.walls, scale, far, NULL));
    scene.def.robot.scale = scale;
    double *const points[] = {scene.def.robot.pose.position, scene.def.goal, scene.def.min,
                              scene.def.max};
    for (size_t i = 0; i < 12; i++)
        points[i / 3][i % 3] = scale * points[i / 3][i % 3] + far.position[i % 3];
    assert_passes(&scene);
}
END_TEST

/* The route of a point hugs the slot's nearer end. The second slot is upright. */
START_TEST(a_plate_is_centred_and_turned_for_a_slot)
{
    const palpa_mesh plate = box_mesh((dvec){-0.5, -0.5, -0.1}, (dvec){0.5, 0.5, 0.1}, 0.25);
    soft_scene scene =
        soft_scene_of(plate, (palpa_mesh){0}, (dvec){-2, -1.5, 0}, (dvec){2, -1.5, 0});
    add_wall_with_windows(&scene, 0.05, 2.5, _i ? &(window){1, 0.3, 1.1} : &(window){1, 1.1, 0.3},
                          1);
    const palpa_soft_plan_report report = assert_passes(&scene);
    ck_assert(report.jams == 0);
    ck_assert(_i || report.peak_energy < 1e-12);
}
END_TEST

/* The guide sees that the plate's thickness fits the near window. Its width does not. */
START_TEST(a_jam_drops_its_passage_and_another_is_taken)
{
    const window holes[] = {{-1, 0.5, 0.5}, {1.3, 1.2, 0.5}};
    const palpa_mesh plate = box_mesh((dvec){-0.5, -0.5, -0.1}, (dvec){0.5, 0.5, 0.1}, 0.25);
    soft_scene scene =
        soft_scene_of(plate, (palpa_mesh){0}, (dvec){-1.5, -1, 0}, (dvec){1.5, -1, 0});
    add_wall_with_windows(&scene, 0.05, 2, holes, _i ? 2 : 1);
    if (_i) {
        ck_assert_uint_eq(assert_passes(&scene).jams, 1);
        return;
    }
    palpa_soft_plan_report report;
    const palpa_path path = plan_soft_scene(&scene, &report);
    ck_assert(path.outcome == PALPA_NO_ROUTE && path.count == 0 && report.jams == 1);
    ASSERT_CONTAINS(path.reason, "jams on every route");
    free_soft_scene(&scene);
}
END_TEST

START_TEST(a_rod_bends_through_the_tunnel)
{
    palpa_course_def tunnel = palpa_default_course_def(PALPA_TUNNEL);
    tunnel.triangle_count = 600;
    soft_scene scene = soft_scene_in_course(solid_rod(0.035, 0.3, 8, 12), &tunnel, 0.15);
    ck_assert_double_gt(assert_passes(&scene).peak_energy, 0);
}
END_TEST

START_TEST(a_catheter_is_led_by_its_tip_to_an_outlet)
{
    palpa_course_def artery = palpa_default_course_def(PALPA_ARTERY);
    artery.count = 2, artery.triangle_count = 2000;
    soft_scene scene = soft_scene_in_course(solid_rod(0.000675, 0.9, 4, 225), &artery, 0.45);
    scene.def.goal_is_for_tip = scene.def.stays_inside = true;
    palpa_soft_plan_report report;
    palpa_path path = plan_soft_scene(&scene, &report);
    assert_soft_path_is_sound(&scene, &path);
    assert_tip_is_at_goal(&scene, &path);
    const double *last = path.waypoints + (path.count - 1) * path.width;
    ck_assert_double_le(apart(dvec_at(last, report.tip_vertex), dvec_at(scene.def.goal, 0)),
                        0.000675);
    palpa_free_path(&path);
    free_soft_scene(&scene);
}
END_TEST

/* Both ends of this move are free, and so is all but a three-hundredth of the way. */
START_TEST(the_proof_sees_a_thin_wall_between_waypoints)
{
    const double top = _i ? -0.5001 : -0.4999;
    soft_scene scene = soft_scene_of(unit_cube(), yard_box((dvec){0, -2, -2}, (dvec){1e-4, 2, top}),
                                     (dvec){0}, (dvec){0});
    const size_t count = scene.robot.vertex_count;
    double *ends = calloc(6 * count, sizeof *ends);
    for (size_t v = 0; v < count; v++) {
        const dvec at = dvec_at(scene.robot.vertices, v);
        dvec_put(ends, v, dvec_add(at, (dvec){-100, 0, 0}));
        dvec_put(ends, count + v, dvec_add(at, (dvec){200, 0, 0}));
    }
    const palpa_path path = {.waypoints = ends, .count = 2, .width = 3 * count};
    ck_assert_int_eq(soft_path_is_clear(&scene, &path), _i);
    free(ends);
    free_soft_scene(&scene);
}
END_TEST

START_TEST(the_proof_sees_a_surface_that_crosses_itself)
{
    palpa_mesh cube = unit_cube();
    ck_assert(!crosses_itself(&cube, cube.vertices, cube.vertices, 0));
    double *corner = cube.vertices + 3 * (size_t)cube.triangles[0];
    dvec_put(corner, 0, dvec_add(dvec_scale(dvec_at(corner, 0), -2), (dvec){0.01, 0.02, 0.03}));
    ck_assert(crosses_itself(&cube, cube.vertices, cube.vertices, 0));
    palpa_free_mesh(&cube);
}
END_TEST

START_TEST(the_same_seed_gives_the_same_path)
{
    soft_scene scene = at_window(solid_ball(0.5, 3), 0.9, 0.9);
    scene.def.search.seed = 7;
    palpa_soft_plan_report report;
    palpa_path first = plan_soft_scene(&scene, &report), second = plan_soft_scene(&scene, NULL);
    ck_assert(report.steps > 0 && first.count > 2 && first.count == second.count);
    ck_assert_mem_eq(first.waypoints, second.waypoints, first.count * first.width * sizeof(double));
    palpa_free_path(&first);
    palpa_free_path(&second);
    free_soft_scene(&scene);
}
END_TEST

START_TEST(a_surface_is_filled_as_a_world_fills_it)
{
    soft_scene scene =
        at_window(box_mesh((dvec){-0.5, -0.5, -0.5}, (dvec){0.5, 0.5, 0.5}, 0), 0.9, 0.9);
    scene.def.robot.tet_size = 0.3;
    palpa_path path = plan_soft_scene(&scene, NULL);
    ck_assert_msg(path.outcome == PALPA_PATH_FOUND, "%s", path.reason);

    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = NULL;
    OK(palpa_add_soft_body(world, &scene.def.robot, &body));
    const palpa_body_state state = state_of(body);
    ck_assert_uint_eq(path.width, 3 * state.vertex_count);
    palpa_free_mesh(&scene.robot);
    scene.robot = (palpa_mesh){.vertices = positions_of(body),
                               .vertex_count = state.vertex_count,
                               .tets = calloc(4 * state.tet_count, sizeof(uint32_t)),
                               .tet_count = state.tet_count};
    OK(palpa_read_tets(body, palpa_indices(scene.robot.tets, state.tet_count)));
    OK(palpa_find_boundary(&scene.robot, NULL));
    scene.def.robot.pose = palpa_pose_at(0, 0, 0);
    assert_soft_path_is_sound(&scene, &path);
    palpa_destroy_world(world);
    palpa_free_path(&path);
    free_soft_scene(&scene);
}
END_TEST

START_TEST(no_walls_and_no_travel_are_answered)
{
    soft_scene scene = soft_scene_of(unit_cube(), (palpa_mesh){0}, before, _i ? before : beyond);
    palpa_path path = plan_soft_scene(&scene, NULL);
    ck_assert(path.outcome == PALPA_PATH_FOUND && path.count == 2);
    ck_assert_double_eq_tol(path.length, _i ? 0 : apart(before, beyond), 1e-12);
    palpa_free_path(&path);
    free_soft_scene(&scene);
}
END_TEST

START_TEST(a_free_way_is_one_straight_move)
{
    soft_scene scene = at_window(unit_cube(), 3, 3);
    palpa_soft_plan_report report;
    palpa_path path = plan_soft_scene(&scene, &report);
    ck_assert(path.count == 2 && report.steps == 0 && report.peak_energy < 1e-12);
    ASSERT_NEAR(path.length, apart(before, beyond), 1e-12);
    palpa_free_path(&path);
    assert_passes(&scene);
}
END_TEST

static void assert_no_path(soft_scene *scene, palpa_plan_outcome outcome, const char *words)
{
    const palpa_path path = plan_soft_scene(scene, NULL);
    ck_assert_msg(path.outcome == outcome, "%d: %s", path.outcome, path.reason);
    ck_assert(path.count == 0 && !path.waypoints);
    ASSERT_CONTAINS(path.reason, words);
    free_soft_scene(scene);
}

START_TEST(each_lack_of_a_path_has_its_reason)
{
    soft_scene scene = at_window(solid_ball(0.5, 3), 0.9, 0.9);
    scene.def.robot.pose = palpa_pose_at(-0.3, 1, 0);
    assert_no_path(&scene, PALPA_START_BLOCKED, "touches a wall at its start");

    scene = at_window(solid_ball(0.5, 3), 0.9, 0.9);
    dvec_put(scene.def.goal, 0, (dvec){0.3, 1, 0});
    assert_no_path(&scene, PALPA_GOAL_BLOCKED, "which is 0.2 m from one");

    scene = soft_scene_of(unit_cube(), yard_box((dvec){0, 0, 0}, (dvec){0.1, 0.1, 0.1}),
                          (dvec){0, 0, 0}, beyond);
    assert_no_path(&scene, PALPA_START_BLOCKED, "at its start");

    scene = at_window(solid_ball(0.5, 3), 0.5, 0.5);
    assert_no_path(&scene, PALPA_NO_ROUTE, "no route that is wide enough");

    scene = at_window(solid_ball(0.5, 3), 0.9, 0.9);
    scene.def.squeeze = 0;
    assert_no_path(&scene, PALPA_NO_ROUTE, "no route that is wide enough");

    scene = at_window(solid_ball(0.5, 3), 0.9, 0.9);
    scene.def.search.time_limit = 1e-4;
    assert_no_path(&scene, PALPA_OUT_OF_TIME, "in 0.0001 s");
}
END_TEST

START_TEST(bounds_hold_for_a_straight_move_too)
{
    soft_scene scene = at_window(unit_cube(), 3, 3);
    scene.def.max[0] = 1;
    assert_no_path(&scene, PALPA_GOAL_BLOCKED, "bounds");
    scene = at_window(unit_cube(), 3, 3);
    scene.def.min[0] = -1;
    assert_no_path(&scene, PALPA_START_BLOCKED, "bounds");
}
END_TEST

START_TEST(a_straight_move_outside_the_vessel_is_no_path)
{
    soft_scene scene =
        soft_scene_of(unit_cube(), yard_box((dvec){-9, 5, -2}, (dvec){9, 9, 2}), before, beyond);
    scene.def.stays_inside = true;
    assert_no_path(&scene, PALPA_START_BLOCKED, "outside the vessel");
}
END_TEST

START_TEST(a_trail_stays_whole_if_the_time_for_shortening_is_up)
{
    soft_scene scene = at_window(unit_cube(), 3, 3);
    palpa_path path = plan_soft_scene(&scene, NULL); /* fills in the definition */
    pal_soft_robot robot;
    pal_soft_trail trail;
    scene.def.search.time_limit = 1e6;
    OK(pal_make_soft_robot(test_context(), &scene.def.robot, &robot));
    OK(pal_start_soft_trail(test_context(), &scene.def, &robot, &trail));
    double *shape = memcpy(path.waypoints, pal_last_shape(&trail), path.width * sizeof *shape);
    for (int k = 0; k < 4; k++) {
        bool added = false;
        pal_shift_shape(&robot, (dvec){0.1, 0, 0}, shape);
        OK(pal_try_shape(&trail, shape, &added));
    }
    trail.watch.start_ms -= _i ? 2e9 : 0;
    ck_assert_int_eq(pal_shorten_soft_trail(&trail), _i ? PAL_TIME_IS_UP : PALPA_OK);
    ck_assert_uint_eq(trail.shapes.count, _i ? 5 : 2);
    ck_assert_mem_eq(pal_last_shape(&trail), shape, path.width * sizeof *shape);
    pal_free_soft_trail(&trail);
    pal_free_soft_robot(&robot);
    palpa_free_path(&path);
    free_soft_scene(&scene);
}
END_TEST

typedef struct watcher {
    double fraction;
    int calls, last_call;
} watcher;

static bool watch(void *user, double fraction)
{
    watcher *w = user;
    ck_assert(fraction >= w->fraction && fraction <= 1);
    w->fraction = fraction;
    return ++w->calls != w->last_call;
}

START_TEST(progress_rises_to_one_and_any_report_may_cancel)
{
    soft_scene scene = at_window(solid_ball(0.5, 2), 0.9, 0.9);
    watcher w = {0};
    scene.def.search.progress = (palpa_progress){watch, &w};
    palpa_path path = plan_soft_scene(&scene, NULL);
    ck_assert(path.outcome == PALPA_PATH_FOUND && w.fraction == 1);
    palpa_free_path(&path);
    const int calls = w.calls, stops[] = {1, 2, calls / 2, calls};
    for (size_t i = 0; i < 4; i++) {
        w = (watcher){.last_call = stops[i]};
        ASSERT_REFUSED(try_soft_scene(&scene, &path, NULL), PALPA_CANCELLED, "cancelled");
        ck_assert(w.calls == stops[i] && !path.waypoints && path.outcome == PALPA_NOT_PLANNED);
    }
    free_soft_scene(&scene);
}
END_TEST

#define ASSERT_BAD(field, value, words)                                                            \
    do {                                                                                           \
        scene.def = good;                                                                          \
        scene.field = value;                                                                       \
        ASSERT_REFUSED(try_soft_scene(&scene, &path, NULL), PALPA_INVALID_ARGUMENT, words);        \
        ck_assert_ptr_null(path.waypoints);                                                        \
    } while (0)

START_TEST(bad_input_is_refused)
{
    soft_scene scene = at_window(unit_cube(), 0.9, 0.9);
    const palpa_soft_plan_def good = scene.def;
    palpa_path path;
    ASSERT_BAD(def.size, 0, "palpa_default_soft_plan_def");
    ASSERT_BAD(def.robot.size, 0, "palpa_default_soft_body_def");
    ASSERT_BAD(def.robot.young, -1, "young");
    ASSERT_BAD(def.goal[1], NAN, "goal");
    ASSERT_BAD(def.goal[1], 1e30, "check the units");
    ASSERT_BAD(def.goal_is_for_tip, true, "it has none");
    ASSERT_BAD(def.volume_change, 0, "volume_change");
    ASSERT_BAD(def.squeeze, 0.9, "squeeze");
    ASSERT_BAD(def.min[2], NAN, "bounds");
    ASSERT_BAD(def.min[2], 5, "bounds");
    ASSERT_BAD(def.search.time_limit, NAN, "time_limit");
    ASSERT_BAD(walls.triangles[0], 1000, "the walls' triangles");
    ASSERT_BAD(walls.vertices[0], NAN, "the walls' vertices");
    ASSERT_BAD(robot.vertex_count, 0, "the robot");
    ck_assert_int_eq(palpa_plan_soft_path(NULL, &good, &path, NULL), PALPA_INVALID_ARGUMENT);
    ASSERT_REFUSED(palpa_plan_soft_path(test_context(), &good, NULL, NULL), PALPA_INVALID_ARGUMENT,
                   "NULL");
    ck_assert_int_eq(palpa_plan_soft_path(test_context(), NULL, &path, NULL),
                     PALPA_INVALID_ARGUMENT);
    free_soft_scene(&scene);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *squeezing = add_group(suite, "squeezing");
    tcase_add_test(squeezing, a_ball_passes_serial_walls_with_holes_a_tenth_narrower);
    tcase_add_loop_test(squeezing, a_cube_passes_a_window_a_tenth_narrower, 0, 2);
    tcase_add_loop_test(squeezing, the_same_ball_made_rigid_has_no_path, 0, 2);
    tcase_add_loop_test(squeezing, size_and_place_do_not_matter, 0, 2);
    tcase_add_loop_test(squeezing, a_plate_is_centred_and_turned_for_a_slot, 0, 2);
    tcase_add_test(squeezing, a_surface_is_filled_as_a_world_fills_it);
    tcase_add_loop_test(squeezing, a_jam_drops_its_passage_and_another_is_taken, 0, 2);
    TCase *bending = add_group(suite, "bending");
    tcase_add_test(bending, a_rod_bends_through_the_tunnel);
    tcase_add_test(bending, a_catheter_is_led_by_its_tip_to_an_outlet);
    TCase *answers = add_group(suite, "answers");
    tcase_add_loop_test(answers, the_proof_sees_a_thin_wall_between_waypoints, 0, 2);
    tcase_add_test(answers, the_proof_sees_a_surface_that_crosses_itself);
    tcase_add_test(answers, the_same_seed_gives_the_same_path);
    tcase_add_loop_test(answers, no_walls_and_no_travel_are_answered, 0, 2);
    tcase_add_test(answers, a_free_way_is_one_straight_move);
    tcase_add_test(answers, each_lack_of_a_path_has_its_reason);
    tcase_add_test(answers, bounds_hold_for_a_straight_move_too);
    tcase_add_test(answers, a_straight_move_outside_the_vessel_is_no_path);
    tcase_add_loop_test(answers, a_trail_stays_whole_if_the_time_for_shortening_is_up, 0, 2);
    tcase_add_test(answers, progress_rises_to_one_and_any_report_may_cancel);
    tcase_add_test(answers, bad_input_is_refused);
}
