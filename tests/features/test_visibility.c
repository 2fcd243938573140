/* palpa_cull_objects() clears no object that comes near another, and clears those plainly apart. */
#include <math.h>
#include <string.h>

#include "mishaps.h"
#include "support/jobs.h"

enum {
    CROWD = 40
};

static uint32_t *flags_of(const body *bodies, size_t count, double thickness, unsigned resolution)
{
    uint32_t *flags = test_memory(count, sizeof *flags);
    memset(flags, 0xff, count * sizeof *flags);
    palpa_query_def def = with_thickness(thickness);
    def.resolution = resolution;
    ASSERT_OK(test_context(), palpa_cull_objects(test_collider(), make_objects(bodies, count),
                                                 count, &def, palpa_indices(flags, count)));
    for (size_t i = 0; i < count; i++)
        if (flags[i] > 1)
            ck_abort_msg("object %zu has the flag %u", i, flags[i]);
    return flags;
}

/* A 1 for each object that may collide, and a 0 for each that is cleared. */
static const char *spell_flags(const body *bodies, size_t count, double thickness,
                               unsigned resolution)
{
    const uint32_t *flags = flags_of(bodies, count, thickness, resolution);
    char *text = test_memory(count + 1, 1);
    for (size_t i = 0; i < count; i++)
        text[i] = (char)('0' + flags[i]);
    return text;
}

static void mark(bool *near, const uint32_t objects[2])
{
    if (objects[0] != objects[1])
        near[objects[0]] = near[objects[1]] = true;
}

/* Whatever comes within the thickness crosses another at the start, or rests, or hits. Returns how
 * many do, and counts those that are cleared. */
static size_t check_flags(const body *bodies, size_t count, double thickness, unsigned resolution,
                          size_t *cleared)
{
    bool *near = test_memory(count, sizeof *near);
    const palpa_impacts impacts = impacts_of(bodies, count, thickness);
    for (size_t i = 0; i < impacts.hit_count; i++)
        mark(near, impacts.hits[i].objects);
    for (size_t i = 0; i < impacts.resting_count; i++)
        mark(near, impacts.resting[i].objects);
    palpa_intersections pairs = {0};
    ASSERT_OK(test_context(), palpa_find_intersections(test_collider(), make_objects(bodies, count),
                                                       count, NULL, &pairs));
    for (size_t i = 0; i < pairs.count; i++)
        mark(near, pairs.pairs[i].objects);
    palpa_free_intersections(&pairs);

    const uint32_t *flags = flags_of(bodies, count, thickness, resolution);
    size_t near_count = *cleared = 0;
    for (size_t i = 0; i < count; i++) {
        if (near[i] && !flags[i])
            ck_abort_msg("object %zu is cleared at resolution %u, but comes near", i, resolution);
        near_count += near[i], *cleared += !flags[i];
    }
    return near_count;
}

static body at(body b, palpa_pose pose)
{
    return posed(b, pose, pose);
}

START_TEST(two_of_three_triangles_touch)
{
    const body b = make_triangles((double[]){0, 0, 0, 1, 0, 0, 0, 1, 0}, 1);
    const body bodies[] = {b, at(b, palpa_pose_at(0, 0, 2)),
                           at(b, palpa_pose_turned(XYZ(1, 0, 0), 1))};
    ck_assert_str_eq(spell_flags(bodies, 3, 0, 4), "101");
}
END_TEST

typedef enum motion {
    STILL,
    SLIDING,
    DEFORMING,
    TURNING,
    SPINNING,
    FLOAT64,
    MOTIONS
} motion;

/* Rods, balls, rags, specks and triangles without area, over a floor. */
static void make_crowd(motion how, double unit, double far, uint64_t seed, body bodies[CROWD])
{
    body kinds[] = {
        make_box(XYZ(-0.6, -0.05, -0.05), XYZ(0.6, 0.05, 0.05)), make_ball(2),
        make_cloth(4, 0.1, 0.2, seed), scaled(make_ball(2), 1e-3),
        make_triangles((double[]){-1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0.3, 0, 0, 0.3, 0, 0, 0.3, 0}, 2)};
    for (size_t k = 0; k < 5; k++) {
        kinds[k].wide = how == FLOAT64;
        kinds[k] = scaled(how == DEFORMING || how == FLOAT64 ? moving(kinds[k], XYZ(0.3, 0.1, 0))
                                                             : kinds[k],
                          unit);
        kinds[k].end = how == DEFORMING || how == FLOAT64 ? kinds[k].end : NULL;
    }
    for (size_t i = 0; i < CROWD; i++) {
        palpa_pose from = random_pose(&seed, 2.5 * unit);
        from.position[2] = 0.4 * from.position[2] + 1.1 * unit, from.position[0] += far * unit;
        const palpa_pose step =
            random_pose(&seed, how == STILL || how == DEFORMING ? 0 : 0.3 * unit);
        const double angle = how == TURNING ? 0.3 : how == SPINNING ? 3 : 0;
        bodies[i] = posed(kinds[i % 5], from, turned(from, step.rotation, angle, step.position));
    }
    bodies[CROWD / 2] = at(scaled(make_sheet(1), 8 * unit), palpa_pose_at(far * unit, 0, 0));
}

START_TEST(nothing_that_comes_near_is_cleared)
{
    static const unsigned resolutions[] = {1, 2, 3, 4, 8, 13, 24};
    const int size = _i / MOTIONS % 4;
    const double unit = size == 1 ? 1e-8 : size == 2 ? 1e7 : 1;
    body bodies[CROWD];
    make_crowd((motion)(_i % MOTIONS), unit, size == 3 ? 1e4 : 0, (uint64_t)_i, bodies);
    size_t cleared = 0;
    const double thickness = _i % 5 < 3 ? 0 : unit * 0.05 * (_i % 5 - 2);
    ck_assert_uint_gt(check_flags(bodies, CROWD, thickness, resolutions[_i % 7], &cleared), 1);
}
END_TEST

/* Pairs that are far from each other. In each, a corner, an edge or a face is the thickness from a
 * face, give or take a few steps of float32. */
START_TEST(no_near_miss_is_cleared)
{
    uint64_t seed = 90 + (uint64_t)_i;
    const double thickness = _i % 2 ? 0.03125 : 0;
    body bodies[CROWD];
    for (size_t i = 0; i < CROWD; i += 2) {
        const double gap = thickness + 0x1p-22 * random_between(&seed, -2, 1);
        const double rise[] = {gap + (i % 3 > 0), gap + (i % 3 > 1)};
        palpa_pose pose = _i % 4 < 2 ? random_pose(&seed, 0) : palpa_pose_at(0, 0, 0);
        pose.position[i / 2 % 3] = (double)i - 20;
        bodies[i] = at(make_sheet(2), pose);
        bodies[i + 1] =
            at(make_triangles((double[]){0.1, 0.2, gap, 0.3, 0.1, rise[0], 0.2, 0.4, rise[1]}, 1),
               pose);
    }
    size_t cleared = 0;
    ck_assert_uint_gt(check_flags(bodies, CROWD, thickness, 1U << _i % 7, &cleared), 1);
}
END_TEST

/* Neither its start nor its end is near anything. */
START_TEST(what_passes_through_is_not_cleared)
{
    const body rod = make_box(XYZ(0, -0.02, -0.02), XYZ(2, 0.02, 0.02));
    const body speck = at(scaled(make_ball(2), 0.05), palpa_pose_at(1.9, 0, 0));
    const body swung[] = {
        moving(shifted(rod, XYZ(0, -5, 0)), XYZ(0, 10, 0)),
        posed(rod, palpa_pose_at(0, 0, 5), palpa_pose_at(0, 0, -5)),
        posed(rod, palpa_pose_turned(XYZ(0, 0, 1), -1.5), palpa_pose_turned(XYZ(0, 0, 1), 1.5))};
    const body bodies[] = {swung[_i], at(speck, palpa_pose_at(9, 9, 9)), speck};
    ck_assert_str_eq(spell_flags(bodies, 3, 0, 16), "101");
}
END_TEST

static body make_frame(void)
{
    body frame = joined(make_box(XYZ(-1, -1, -0.1), XYZ(-0.6, 1, 0.1)),
                        make_box(XYZ(0.6, -1, -0.1), XYZ(1, 1, 0.1)));
    frame = joined(frame, make_box(XYZ(-0.6, -1, -0.1), XYZ(0.6, -0.6, 0.1)));
    return joined(frame, make_box(XYZ(-0.6, 0.6, -0.1), XYZ(0.6, 1, 0.1)));
}

START_TEST(a_peg_in_a_hole_is_cleared)
{
    const body peg = make_box(XYZ(-0.2, -0.2, -1), XYZ(0.2, 0.2, 1));
    body bodies[] = {make_frame(), peg};
    ck_assert_str_eq(spell_flags(bodies, 2, 0, 32), "00");
    ck_assert_str_eq(spell_flags(bodies, 2, 0.05, 32), "00");
    ck_assert_str_eq(spell_flags(bodies, 2, 0.41, 32), "11");
    bodies[1] = moving(peg, XYZ(0.05, 0, 3));
    ck_assert_str_eq(spell_flags(bodies, 2, 0, 32), "00");
    bodies[1] = posed(peg, palpa_pose_at(0, 0, 0), palpa_pose_turned(XYZ(0, 0, 1), 0.5));
    ck_assert_str_eq(spell_flags(bodies, 2, 0, 32), "00");
    bodies[1] = moving(peg, XYZ(0.5, 0, 0));
    ck_assert_str_eq(spell_flags(bodies, 2, 0, 32), "11");
}
END_TEST

/* Bowls that nest, or tilted sheets, in rising order or in any. The box of each meets the next's.
 */
START_TEST(a_stack_is_cleared)
{
    body layer = make_sheet(6), bodies[6];
    for (double *p = layer.start; p < layer.start + 3 * layer.vertex_count; p += 3)
        p[2] = (float)(_i % 2 ? p[0] * p[0] + p[1] * p[1] : 0.5 * p[0] + 0.3 * p[1]);
    static const int levels[2][6] = {{0, 1, 2, 3, 4, 5}, {3, 0, 5, 1, 4, 2}};
    const int *order = levels[_i / 2];
    for (size_t i = 0; i < 6; i++)
        bodies[i] = at(layer, palpa_pose_at(0, 0, 0.15 * order[i]));
    ck_assert_str_eq(spell_flags(bodies, 6, 0.01, 16), "000000");
    ck_assert_str_eq(spell_flags(bodies, 6, 0.151, 16), "111111");
}
END_TEST

/* As in a tilted part from CAD, the box of each sliver meets those of all the other's. */
START_TEST(plates_of_slivers_are_cleared)
{
    double corners[100][9];
    for (int i = 0; i < 100; i++) {
        const double y = 0.001 * i;
        memcpy(corners[i], (double[]){0, y, 0, 5, y, 0, 0, y + 0.001, 0}, sizeof *corners);
    }
    const body plate = make_triangles((const double *)corners, 100);
    const palpa_pose pose = palpa_pose_turned(XYZ(0, -1, 1), 0.9);
    const body bodies[] = {at(plate, pose),
                           at(plate, turned(pose, XYZ(1, 0, 0), 0, XYZ(0, 0, 0.1)))};
    ck_assert_str_eq(spell_flags(bodies, 2, 0, 4), "00");
    ck_assert_str_eq(spell_flags(bodies, 2, 0.1, 4), "11");
}
END_TEST

START_TEST(objects_spread_over_a_floor_are_cleared)
{
    uint64_t seed = 2;
    const body ball = make_ball(2);
    body bodies[100];
    for (size_t i = 0; i < 100; i++) {
        const size_t cell = 37 * i % 100, row = cell / 10;
        const palpa_pose pose = random_pose(&seed, 0.05);
        const double x = 1.5 * (double)(cell % 10), y = 1.5 * (double)row;
        bodies[i] = at(ball, turned(pose, XYZ(1, 0, 0), 0, XYZ(x, y, 0)));
    }
    size_t cleared = 0;
    ck_assert_uint_eq(check_flags(bodies, 100, 0, palpa_default_query_def().resolution, &cleared),
                      0);
    ck_assert_uint_eq(cleared, 100);
}
END_TEST

START_TEST(only_objects_that_are_tested_against_each_other_count)
{
    body bodies[] = {make_mishap(CRUMPLE, 4, 1), at(make_ball(2), palpa_pose_at(5, 0, 0)),
                     at(make_ball(2), palpa_pose_at(5.3, 0, 0)), make_triangles(NULL, 0)};
    ck_assert_str_eq(spell_flags(bodies, 4, 0, 8), "0110");
    bodies[1].groups = bodies[2].ignores = 1;
    ck_assert_str_eq(spell_flags(bodies, 4, 0, 8), "0000");
    ck_assert_str_eq(spell_flags(bodies, 1, 0, 8), "0");
    ck_assert_str_eq(spell_flags(bodies, 0, 0, 8), "");
}
END_TEST

START_TEST(flags_go_to_any_integers_and_bad_calls_are_refused)
{
    const body ball = make_ball(2), bodies[] = {ball, at(ball, palpa_pose_at(3, 0, 0)), ball};
    const palpa_object *objects = make_objects(bodies, 3);
    palpa_collider *collider = test_collider();
    int64_t flags[3][2] = {{7, 7}, {7, 7}, {7, 7}};
    const palpa_array spaced = palpa_host_array(flags, PALPA_INT64, 3, sizeof *flags);
    palpa_query_def coarse = palpa_default_query_def(), negative = with_thickness(-1);
    coarse.resolution = 0;
    const palpa_status statuses[] = {
        palpa_cull_objects(NULL, objects, 3, NULL, spaced),
        palpa_cull_objects(collider, NULL, 3, NULL, spaced),
        palpa_cull_objects(collider, objects, 2, NULL, spaced),
        palpa_cull_objects(collider, objects, 3, NULL, (palpa_array){0}),
        palpa_cull_objects(collider, objects, 3, NULL, palpa_doubles((double *)flags, 3)),
        palpa_cull_objects(collider, objects, 3, &coarse, spaced),
        palpa_cull_objects(collider, objects, 3, &negative, spaced)};
    for (size_t i = 0; i < PAL_LENGTH(statuses); i++)
        ck_assert_msg(statuses[i] == PALPA_INVALID_ARGUMENT, "call %zu gave %d", i, statuses[i]);
    ck_assert_int_eq(flags[0][0], 7);
    ASSERT_OK(test_context(), palpa_cull_objects(collider, objects, 3, NULL, spaced));
    ck_assert_mem_eq(flags, ((int64_t[]){1, 7, 0, 7, 1, 7}), sizeof flags);
}
END_TEST

/* Pairs of tilted sheets, with ever wider gaps. */
START_TEST(flags_do_not_depend_on_earlier_calls)
{
    uint64_t seed = 5;
    const body sheet = make_cloth(6, 0.04, 0, seed);
    body bodies[CROWD];
    for (size_t i = 0; i < CROWD; i += 2) {
        const palpa_pose pose = palpa_pose_turned(XYZ(1, -1, 0), 0.9);
        const double gap = 0.002 * (double)i, x = 3 * (double)i;
        bodies[i] = at(sheet, turned(pose, XYZ(1, 0, 0), 0, XYZ(x, 0, 0)));
        bodies[i + 1] = at(sheet, turned(pose, XYZ(1, 0, 0), 0, XYZ(x, 0.01, gap)));
    }
    const palpa_object *objects = make_objects(bodies, CROWD);
    uint32_t flags[2][CROWD];
    size_t left[2];
    for (size_t k = 0; k < 2; k++) {
        ASSERT_OK(test_context(), palpa_cull_objects(test_collider(), objects, CROWD, NULL,
                                                     palpa_indices(flags[k], CROWD)));
        left[k] = palpa_describe_chromatic(test_collider())->stages[PALPA_VISIBILITY_STAGE].pairs;
        ASSERT_OK(test_context(), palpa_color_triangles(objects[0].mesh, (palpa_array){0}, NULL));
    }
    ck_assert(flags[0][0] && !flags[0][CROWD - 1]);
    ck_assert_mem_eq(flags[0], flags[1], sizeof *flags);
    ck_assert_uint_eq(left[0], left[1]);
}
END_TEST

typedef struct watch {
    double reached, limit;
} watch;

static bool is_within_limit(void *user, double fraction)
{
    watch *w = user;
    ck_assert(fraction >= w->reached && fraction <= 1);
    w->reached = fraction;
    return fraction < w->limit;
}

/* The drawing is the third quarter of the way. */
START_TEST(the_drawing_reports_progress_and_can_be_cancelled)
{
    body bodies[CROWD];
    make_crowd(STILL, 1, 0, 3, bodies);
    const palpa_object *objects = make_objects(bodies, CROWD);
    uint32_t flags[CROWD] = {7};
    watch w = {0, _i ? 2 : 0.51};
    palpa_query_def def = palpa_default_query_def();
    def.progress = (palpa_progress){is_within_limit, &w};
    ck_assert_int_eq(
        palpa_cull_objects(test_collider(), objects, CROWD, &def, palpa_indices(flags, CROWD)),
        _i ? PALPA_OK : PALPA_CANCELLED);
    ck_assert(_i ? w.reached > 0.99 : w.reached < 0.7 && flags[0] == 7);
    ck_assert(palpa_describe_chromatic(test_collider())->stages[PALPA_BOX_STAGE].ms > 0);
}
END_TEST

START_TEST(flags_do_not_depend_on_tuning)
{
    body bodies[CROWD];
    make_crowd(DEFORMING, 1, 0, 3, bodies);
    const char *usual = spell_flags(bodies, CROWD, 0.01, 8);
    ck_assert(strchr(usual, '0') && strchr(usual, '1'));
    for (int i = 0; i < TEST_TUNINGS; i++) {
        use_tuning(test_context(), i);
        ck_assert_str_eq(spell_flags(bodies, CROWD, 0.01, 8), usual);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_test(add_body_group(suite, "small"), two_of_three_triangles_touch);
    TCase *group = add_body_group(suite, "visibility");
    tcase_add_loop_test(group, nothing_that_comes_near_is_cleared, 0, 8 * MOTIONS);
    tcase_add_loop_test(group, no_near_miss_is_cleared, 0, 28);
    tcase_add_loop_test(group, what_passes_through_is_not_cleared, 0, 3);
    tcase_add_test(group, a_peg_in_a_hole_is_cleared);
    tcase_add_loop_test(group, a_stack_is_cleared, 0, 4);
    tcase_add_test(group, plates_of_slivers_are_cleared);
    tcase_add_test(group, objects_spread_over_a_floor_are_cleared);
    tcase_add_test(group, only_objects_that_are_tested_against_each_other_count);
    tcase_add_test(group, flags_go_to_any_integers_and_bad_calls_are_refused);
    tcase_add_test(group, flags_do_not_depend_on_earlier_calls);
    tcase_add_loop_test(group, the_drawing_reports_progress_and_can_be_cancelled, 0, 2);
    /* Last, since the context keeps the tuning. */
    tcase_add_test(add_body_group(suite, "tunings"), flags_do_not_depend_on_tuning);
}
