/* Guides, among walls whose passages have known widths. */
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/routes.h"

enum {
    MOST_VERTICES = 4096
};

/* Triangles that share no vertex. */
typedef struct soup {
    palpa_mesh mesh;
    double vertices[3 * MOST_VERTICES];
    uint32_t triangles[MOST_VERTICES];
} soup;

/* An oblong in a plane across x. */
typedef struct window {
    double y, z, half_y, half_z;
} window;

static const double behind[3] = {-0.4, 0.1, 0.05}, beyond[3] = {0.4, -0.1, 0.02};

static void add_quadrilateral(soup *s, const double corners[4][3])
{
    for (int k = 0; k < 6; k++) {
        const size_t v = s->mesh.vertex_count++;
        memcpy(s->vertices + 3 * v, corners[k < 3 ? k : (k - 1) % 4], sizeof corners[0]);
        s->triangles[v] = (uint32_t)v;
    }
    s->mesh.vertices = s->vertices, s->mesh.triangles = s->triangles;
    s->mesh.triangle_count += 2;
}

/* A square of side 1 and no thickness. The windows are in rising order of y. */
static void add_sheet(soup *s, double x, const window *windows, int count)
{
    double ys[8] = {-0.5}, zs[8] = {-0.5};
    for (int i = 0; i < 2 * count; i++) {
        const window *w = windows + i / 2;
        ys[i + 1] = w->y + (i % 2 ? w->half_y : -w->half_y);
        const double z = w->z + (i % 2 ? w->half_z : -w->half_z);
        int k = i + 1;
        for (; zs[k - 1] > z; k--)
            zs[k] = zs[k - 1];
        zs[k] = z;
    }
    ys[2 * count + 1] = zs[2 * count + 1] = 0.5;
    for (int i = 0; i <= 2 * count; i++)
        for (int k = 0; k <= 2 * count; k++)
            if (i % 2 == 0 ||
                fabs((zs[k] + zs[k + 1]) / 2 - windows[i / 2].z) > windows[i / 2].half_z)
                add_quadrilateral(s, (const double[4][3]){{x, ys[i], zs[k]},
                                                          {x, ys[i + 1], zs[k]},
                                                          {x, ys[i + 1], zs[k + 1]},
                                                          {x, ys[i], zs[k + 1]}});
}

static palpa_guide_def in_unit_box(const soup *s, double clearance)
{
    palpa_guide_def def = guide_def_for(&s->mesh, clearance);
    for (int k = 0; k < 3; k++)
        def.min[k] = -0.5, def.max[k] = 0.5;
    return def;
}

/* Where the route first passes that x. */
static void find_crossing(const palpa_path *route, double x, double point[3])
{
    const double *w = route->waypoints;
    while (w[4] < x)
        w += 4;
    for (int k = 0; k < 3; k++)
        point[k] = w[k] + (w[4 + k] - w[k]) * (x - w[0]) / (w[4] - w[0]);
}

static palpa_course course_of(palpa_course_kind kind, size_t count, size_t triangle_count)
{
    palpa_course_def def = palpa_default_course_def(kind);
    def.opening = 1, def.count = count, def.triangle_count = triangle_count;
    palpa_course course;
    ck_assert_int_eq(palpa_make_course(&def, &course, NULL), PALPA_OK);
    return course;
}

START_TEST(holes_of_a_hundredth_of_the_scene_are_found)
{
    uint64_t seed = 7 + (uint64_t)_i;
    soup s = {0};
    for (int i = -1; i <= 1; i++) {
        const double y = random_between(&seed, -0.45, 0.45), z = random_between(&seed, -0.45, 0.45);
        add_sheet(&s, 0.2 * i, &(window){y, z, 0.005, 0.005}, 1);
    }
    const double clearance = _i % 2 ? 0.0048 : 0.001;
    const palpa_guide_def def = in_unit_box(&s, clearance);
    palpa_path route = route_between(&def, behind, beyond);
    ck_assert_double_ge(check_route(&s.mesh, clearance, &route, behind, beyond, 0), 0.003);
    ck_assert_double_le(sharpest_turn(&route), 0.7);
    palpa_free_path(&route);
}
END_TEST

/* A square, a slot, and a slot from edge to edge. */
START_TEST(a_passage_is_taken_just_if_it_is_wide_enough)
{
    const double lengths[3] = {0.05, 0.2, 0.5};
    soup s = {0};
    add_sheet(&s, 0.013, &(window){0.21, 0, 0.05, lengths[_i]}, 1);
    palpa_guide_def def = in_unit_box(&s, 0.05 / 1.03);
    palpa_path route = route_between(&def, behind, beyond);
    check_route(&s.mesh, def.clearance, &route, behind, beyond, 0);
    ck_assert_double_le(sharpest_turn(&route), 0.5);
    palpa_free_path(&route);
    def.clearance = 0.05 / 0.97;
    check_no_route(&def, behind, beyond, PALPA_NO_ROUTE, "no passage");
}
END_TEST

START_TEST(a_bent_tube_is_taken_just_if_it_is_wide_enough)
{
    palpa_course c = course_of(PALPA_TUNNEL, 3, 3000);
    palpa_guide_def def = guide_def_for_course(&c, 0.48);
    palpa_path route = route_between(&def, c.start, c.goal);
    check_route(&c.mesh, def.clearance, &route, c.start, c.goal, 0);
    ck_assert_double_le(sharpest_turn(&route), 0.5);
    palpa_free_path(&route);
    def.clearance = 0.52;
    check_no_route(&def, c.start, c.goal, PALPA_NO_ROUTE, "no passage");
    palpa_free_mesh(&c.mesh);
}
END_TEST

START_TEST(closed_passages_are_left_for_the_next_widest)
{
    /* The narrowest is the most direct. The next is a slot. */
    const window windows[3] = {
        {-0.3, 0.2, 0.09, 0.09}, {0, 0, 0.025, 0.025}, {0.3, -0.1, 0.05, 0.3}};
    const int order[3] = {0, 2, 1};
    soup s = {0};
    add_sheet(&s, 0, windows, 3);
    palpa_guide_def def = in_unit_box(&s, 0.01);
    def.comfort = 0.15;
    palpa_context *context = test_context();
    palpa_guide *guide = NULL;
    palpa_path route;
    ASSERT_OK(context, palpa_create_guide(context, &def, &guide));
    for (int i = 0; i < 3; i++) {
        const window *w = windows + order[i];
        ASSERT_OK(context, palpa_find_route(guide, behind, beyond, &route));
        ck_assert_double_ge(check_route(&s.mesh, 0.01, &route, behind, beyond, 0), 0.8 * w->half_y);
        double point[3];
        find_crossing(&route, 0, point);
        ck_assert_double_eq_tol(point[1], w->y, 0.2 * w->half_y);
        find_crossing(&route, 0.6 * (_i - 1) * w->half_y, point);
        ASSERT_OK(context, palpa_close_passage(guide, point));
        palpa_free_path(&route);
    }
    ASSERT_OK(context, palpa_find_route(guide, behind, beyond, &route));
    ck_assert_int_eq(route.outcome, PALPA_NO_ROUTE);
    ASSERT_CONTAINS(route.reason, "remaining");
    palpa_destroy_guide(guide);
}
END_TEST

/* Wherever on its way through a turned course: before a lip, in a hole, or in a bend. */
START_TEST(closing_the_only_passage_leaves_no_route)
{
    palpa_course c = course_of(_i % 2 ? PALPA_TUNNEL : PALPA_SERIAL_WALLS, 2, 1500);
    const palpa_guide_def def = guide_def_for_course(&c, 0.2);
    palpa_path route = route_between(&def, c.start, c.goal), next;
    palpa_context *context = test_context();
    for (size_t i = (size_t)_i / 2; i < route.count; i += 8) {
        const double *point = route.waypoints + 4 * i;
        if (point[3] > 0.8)
            continue;
        palpa_guide *guide = NULL;
        ASSERT_OK(context, palpa_create_guide(context, &def, &guide));
        ASSERT_OK(context, palpa_close_passage(guide, point));
        ASSERT_OK(context, palpa_find_route(guide, c.start, c.goal, &next));
        ck_assert_msg(next.outcome == PALPA_NO_ROUTE, "waypoint %zu: %s", i, next.reason);
        /* What jammed there can still go back, or on. */
        int found = 0;
        for (int end = 0; end < 2; end++) {
            ASSERT_OK(context, palpa_find_route(guide, point, end ? c.goal : c.start, &next));
            found += next.outcome == PALPA_PATH_FOUND;
            palpa_free_path(&next);
        }
        ck_assert_int_eq(found, 1);
        palpa_destroy_guide(guide);
    }
    palpa_free_path(&route);
    palpa_free_mesh(&c.mesh);
}
END_TEST

START_TEST(of_comfortable_holes_the_nearer_is_taken)
{
    soup s = {0};
    add_sheet(&s, 0, (window[]){{-0.35, 0.35, 0.12, 0.12}, {0.1, -0.05, 0.04, 0.04}}, 2);
    const palpa_guide_def def = in_unit_box(&s, 0.005);
    palpa_path route = route_between(&def, behind, beyond);
    ck_assert_double_ge(check_route(&s.mesh, 0.005, &route, behind, beyond, 0), 0.8 * 0.02);
    ck_assert_double_le(route.length, 0.9);
    palpa_free_path(&route);
}
END_TEST

START_TEST(a_route_round_a_ball_is_near_the_shortest)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    palpa_mesh ball;
    ck_assert_int_eq(palpa_make_shape(&shape, &ball, NULL), PALPA_OK);
    const double from[3] = {-2, 0, 0}, to[3] = {2, 0, 0}, middle[3] = {0.1, 0, 0};
    palpa_guide_def def = guide_def_for(&ball, 0.05);
    palpa_path route = route_between(&def, from, to);
    const double radius = 0.5 + check_route(&ball, 0.05, &route, from, to, 0);
    ck_assert_double_ge(radius, 0.67);
    const double taut = 2 * (sqrt(4 - radius * radius) + radius * asin(radius / 2));
    ck_assert_double_eq_tol(route.length, taut, 0.02 * taut);
    palpa_free_path(&route);

    check_no_route(&def, middle, to, PALPA_START_BLOCKED, "inside a solid");
    check_no_route(&def, from, middle, PALPA_GOAL_BLOCKED, "inside a solid");
    check_no_route(&def, from, (double[]){0.52, 0, 0}, PALPA_GOAL_BLOCKED, "from a wall");
    def.min[0] = -1, def.max[0] = 3;
    check_no_route(&def, from, to, PALPA_START_BLOCKED, "outside the bounds");
    def.min[0] = -3; /* only the x axis is left */
    check_no_route(&def, from, to, PALPA_NO_ROUTE, "no passage");
    def.max[1] = 2; /* half a plane */
    route = route_between(&def, from, to);
    check_route(&ball, 0.05, &route, from, to, 0);
    for (size_t i = 0; i < route.count; i++)
        ck_assert(route.waypoints[4 * i + 1] >= 0 && route.waypoints[4 * i + 2] == 0);
    palpa_free_path(&route);
    palpa_free_mesh(&ball);
}
END_TEST

START_TEST(ends_may_touch_the_clearance_or_each_other)
{
    soup s = {0};
    add_sheet(&s, 0, &(window){0.2, 0.2, 0.1, 0.1}, 1);
    const double from[3] = {-0.02, 0, 0}, to[3] = {0.02, 0, 0};
    palpa_guide_def def = in_unit_box(&s, 0.02);
    palpa_path route = route_between(&def, from, to);
    check_route(&s.mesh, 0.02, &route, from, to, 0);
    ck_assert_double_le(sharpest_turn(&route), 0.6);
    palpa_free_path(&route);
    route = route_between(&def, from, from);
    check_route(&s.mesh, 0.02, &route, from, from, 0);
    ck_assert_double_eq(route.length, 0);
    palpa_free_path(&route);
    def.walls = (palpa_walls){0};
    route = route_between(&def, from, to);
    ck_assert_double_eq_tol(route.length, 0.04, 1e-12);
    ck_assert(isinf(route.waypoints[3]));
    palpa_free_path(&route);
}
END_TEST

/* Square in section, bent into a U with both mouths at x = 0. Every other side faces in. */
static void add_u_tube(soup *s)
{
    const double walls[2][4][2] = {{{0, 0.1}, {3, 0.1}, {3, -0.1}, {0, -0.1}},
                                   {{0, 0.5}, {3.4, 0.5}, {3.4, -0.5}, {0, -0.5}}};
    for (int i = 0; i < 3; i++)
        for (int k = 0; k < 2; k++) {
            const double *a = walls[k][i], *b = walls[k][i + 1], z = k ? 0.2 : -0.2;
            const double *c = walls[!k][i + 1], *d = walls[!k][i];
            add_quadrilateral(s, (const double[4][3]){{a[0], a[1], -0.2},
                                                      {b[0], b[1], -0.2},
                                                      {b[0], b[1], 0.2},
                                                      {a[0], a[1], 0.2}});
            add_quadrilateral(
                s, (const double[4][3]){
                       {a[0], a[1], z}, {b[0], b[1], z}, {c[0], c[1], z}, {d[0], d[1], z}});
        }
}

START_TEST(a_route_stays_inside_an_open_vessel)
{
    const double xs[5] = {0.5, 0.02, 0, -1e-9, -0.15};
    const double from[3] = {xs[_i], 0.3, 0}, to[3] = {xs[_i], -0.25, 0.1};
    soup s = {0};
    add_u_tube(&s);
    palpa_guide_def def = guide_def_for(&s.mesh, 0.05);
    palpa_path route = route_between(&def, from, to);
    check_route(&s.mesh, 0.05, &route, from, to, 0);
    ck_assert_double_le(route.length, 2.5);
    palpa_free_path(&route);
    def.stays_inside = true;
    route = route_between(&def, from, to);
    check_route(&s.mesh, 0.05, &route, from, to, 0);
    ck_assert_double_eq_tol(route.length, 6.9 - 2 * xs[_i], 0.3);
    ck_assert_double_le(sharpest_turn(&route), 0.6);
    palpa_free_path(&route);
    check_no_route(&def, from, (double[]){1.5, 0, 0}, PALPA_GOAL_BLOCKED, "outside the vessel");
    check_no_route(&def, (double[]){-2, 0.3, 0}, to, PALPA_START_BLOCKED, "outside the vessel");
    check_no_route(&def, from, (double[]){1.5, 0.48, 0}, PALPA_GOAL_BLOCKED, "from a wall");
}
END_TEST

START_TEST(an_end_on_a_cap_is_moved_in)
{
    palpa_shape_def shape = palpa_default_shape_def(_i ? PALPA_CAPSULE : PALPA_CYLINDER);
    shape.radius = 0.5, shape.length = 6;
    palpa_mesh tube;
    ck_assert_int_eq(palpa_make_shape(&shape, &tube, NULL), PALPA_OK);
    const double from[3] = {0, 0, -3 - 0.5 * _i}, to[3] = {0.02, 0, 3.01 + 0.5 * _i};
    palpa_guide_def def = guide_def_for(&tube, 0.1);
    def.stays_inside = true;
    palpa_path route = route_between(&def, from, to);
    check_route(&tube, 0.1, &route, from, to, 0.125);
    ck_assert_double_le(route.length, 6 + _i);
    ASSERT_CONTAINS(route.reason, "cap");
    check_no_route(&def, from, (double[]){0.5, 0, 0}, PALPA_GOAL_BLOCKED, "from a wall");
    palpa_free_path(&route);
    palpa_free_mesh(&tube);
}
END_TEST

START_TEST(unit_place_and_turn_do_not_matter)
{
    const double scales[3] = {1e-6, 1e-3, 1e4}, scale = scales[_i];
    palpa_course c = course_of(PALPA_PIPES, 3, 4000);
    palpa_guide_def def = guide_def_for(&c.mesh, 0.2);
    def.stays_inside = true;
    palpa_path near = route_between(&def, c.start, c.goal);
    const palpa_pose pose = {{3e7 * scale, -1e6 * scale, 5 * scale}, {0.1, 0.7, -0.5, 0.5}};
    double ends[6];
    memcpy(ends, c.start, sizeof c.start);
    memcpy(ends + 3, c.goal, sizeof c.goal);
    ck_assert_int_eq(palpa_place_mesh(&c.mesh, scale, pose, NULL), PALPA_OK);
    ck_assert_int_eq(palpa_place_mesh(&(palpa_mesh){ends, .vertex_count = 2}, scale, pose, NULL),
                     0);
    def.clearance *= scale;
    palpa_path far = route_between(&def, ends, ends + 3);
    ck_assert_double_ge(check_route(&c.mesh, def.clearance, &far, ends, ends + 3, 0), 0.4 * scale);
    ck_assert_double_eq_tol(far.length / scale, near.length, 0.005 * near.length);
    palpa_free_path(&near);
    palpa_free_path(&far);
    palpa_free_mesh(&c.mesh);
}
END_TEST

START_TEST(a_route_depends_on_nothing_but_its_input)
{
    palpa_course c = course_of(PALPA_DEBRIS, 60, 0);
    const palpa_guide_def def = guide_def_for_course(&c, 0.3);
    palpa_path first = route_between(&def, c.start, c.goal), second;
    palpa_context *context = test_context();
    palpa_guide *guide = NULL;
    fesetround(FE_UPWARD);
    ASSERT_OK(context, palpa_create_guide(context, &def, &guide));
    ASSERT_OK(context, palpa_find_route(guide, c.goal, c.start, &second));
    palpa_free_path(&second);
    ASSERT_OK(context, palpa_find_route(guide, c.start, c.goal, &second));
    fesetround(FE_TONEAREST);
    ck_assert_uint_eq(first.count, second.count);
    ck_assert_mem_eq(first.waypoints, second.waypoints, 4 * first.count * sizeof(double));
    palpa_free_path(&first);
    palpa_free_path(&second);
    palpa_destroy_guide(guide);
    palpa_free_mesh(&c.mesh);
}
END_TEST

static bool count_down(void *user, double fraction)
{
    double *state = user; /* reports left, and the last fraction */
    ck_assert(fraction >= state[1] && fraction <= 1);
    state[1] = fraction;
    return --state[0] > 0;
}

START_TEST(a_search_reports_and_can_be_stopped)
{
    soup s = {0};
    add_sheet(&s, 0, &(window){0.3, 0.3, 0.02, 0.02}, 1);
    palpa_guide_def def = in_unit_box(&s, 0.01);
    double state[2] = {1e9, 0};
    def.search.progress = (palpa_progress){count_down, state};
    palpa_path route = route_between(&def, behind, beyond);
    ck_assert(route.outcome == PALPA_PATH_FOUND && state[1] == 1 && state[0] < 1e9 - 3);
    palpa_free_path(&route);

    palpa_guide *guide = NULL;
    ASSERT_OK(test_context(), palpa_create_guide(test_context(), &def, &guide));
    state[0] = 3, state[1] = 0;
    ck_assert_int_eq(palpa_find_route(guide, behind, beyond, &route), PALPA_CANCELLED);
    ck_assert(state[0] == 0 && route.count == 0 && route.outcome == PALPA_NOT_PLANNED);
    palpa_destroy_guide(guide);

    def.search = (palpa_search){.time_limit = 1e-12};
    check_no_route(&def, behind, beyond, PALPA_OUT_OF_TIME, "within 1e-12 s");
}
END_TEST

static void check_refusal(palpa_status status, const char *part)
{
    ck_assert_int_eq(status, PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), part);
}

START_TEST(bad_input_is_refused)
{
    palpa_context *context = test_context();
    soup s = {0};
    add_sheet(&s, 0, NULL, 0);
    const palpa_guide_def good = in_unit_box(&s, 0.01);
    palpa_guide_def bad[7] = {good, good, good, good, good, good, good};
    const char *const causes[7] = {"clearance", "at least",   "comfort",     "in y",
                                   "vert",      "time_limit", "no triangles"};
    bad[0].clearance = 0, bad[1].clearance = 1e-15, bad[2].comfort = NAN, bad[3].min[1] = 1;
    bad[4].walls.vertices.count = 3, bad[5].search.time_limit = 0;
    bad[6].walls = (palpa_walls){0}, bad[6].stays_inside = true;
    palpa_guide *guide = NULL;
    for (int i = 0; i < 7; i++)
        check_refusal(palpa_create_guide(context, bad + i, &guide), causes[i]);
    check_refusal(palpa_create_guide(context, NULL, &guide), "palpa_default_guide_def");
    ck_assert_ptr_null(guide);
    ASSERT_OK(context, palpa_create_guide(context, &good, &guide));
    palpa_path route;
    check_refusal(palpa_find_route(guide, NULL, beyond, &route), "start is NULL");
    check_refusal(palpa_find_route(guide, behind, (double[]){0, NAN, 0}, &route), "goal");
    check_refusal(palpa_find_route(guide, behind, beyond, NULL), "route is NULL");
    check_refusal(palpa_close_passage(guide, (double[]){INFINITY, 0, 0}), "finite");
    palpa_destroy_guide(guide);
    palpa_destroy_guide(NULL);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "guide");
    tcase_add_loop_test(group, holes_of_a_hundredth_of_the_scene_are_found, 0, 4);
    tcase_add_loop_test(group, a_passage_is_taken_just_if_it_is_wide_enough, 0, 3);
    tcase_add_test(group, a_bent_tube_is_taken_just_if_it_is_wide_enough);
    tcase_add_loop_test(group, closed_passages_are_left_for_the_next_widest, 0, 3);
    tcase_add_loop_test(group, closing_the_only_passage_leaves_no_route, 0, 4);
    tcase_add_test(group, of_comfortable_holes_the_nearer_is_taken);
    tcase_add_test(group, a_route_round_a_ball_is_near_the_shortest);
    tcase_add_test(group, ends_may_touch_the_clearance_or_each_other);
    tcase_add_loop_test(group, a_route_stays_inside_an_open_vessel, 0, 5);
    tcase_add_loop_test(group, an_end_on_a_cap_is_moved_in, 0, 2);
    tcase_add_loop_test(group, unit_place_and_turn_do_not_matter, 0, 3);
    tcase_add_test(group, a_route_depends_on_nothing_but_its_input);
    tcase_add_test(group, a_search_reports_and_can_be_stopped);
    tcase_add_test(group, bad_input_is_refused);
}
