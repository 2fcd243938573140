/* Impacts whose times have closed forms. */
#include <math.h>
#include <string.h>

#include "oracle.h"

#define ASSERT_TIME(time, truth)                                                                   \
    ck_assert_msg((time) <= (truth) && (time) >= (truth)-1e-4, "%.9g for %.9g", time, truth)

static const double scales[] = {1, 0x1p-10, 0x1p10};
static const palpa_array none = {0};

static body *plate_and_bullet(double scale)
{
    body *two = test_memory(2, sizeof *two);
    two[0] = scaled(make_box(XYZ(-1, -1, 0), XYZ(1, 1, 0x1p-10)), scale);
    two[1] = scaled(moving(make_box(XYZ(0, 0, 1), XYZ(0.25, 0.25, 1.25)), XYZ(0, 0, -4)), scale);
    return two;
}

START_TEST(a_fast_box_hits_a_thin_plate)
{
    const palpa_impacts found =
        check_impacts(plate_and_bullet(scales[_i]), 2, 0, SLACK * scales[_i]);
    ASSERT_TIME(found.first_time, (1 - 0x1p-10) / 4);
    ck_assert_uint_eq(found.resting_count, 0);
    ck_assert_uint_ge(found.tests, found.hit_count);
}
END_TEST

START_TEST(the_unit_of_length_changes_no_bit)
{
    const palpa_impacts plain = impacts_of(plate_and_bullet(1), 2, 0);
    const palpa_impacts other = impacts_of(plate_and_bullet(scales[_i]), 2, 0);
    ck_assert_uint_eq(other.hit_count, plain.hit_count);
    ck_assert_mem_eq(other.hits, plain.hits, plain.hit_count * sizeof *plain.hits);
}
END_TEST

START_TEST(a_pose_moves_a_box_as_its_vertices_do)
{
    body *two = plate_and_bullet(1);
    two[1].end = NULL;
    two[1] = posed(two[1], palpa_pose_at(0, 0, 0), palpa_pose_at(0, 0, -4));
    ASSERT_TIME(check_impacts(two, 2, 0.125, SLACK).first_time, (1 - 0x1p-10 - 0.125) / 4);
}
END_TEST

typedef struct lone_pair {
    const char *name;
    palpa_features kind;
    double start[4][3], move[3]; /* of the vertex, or of the first edge */
    double thickness, time;
    uint32_t resting;
} lone_pair;

#define FACE                                                                                       \
    {0, 0, 0}, {1, 0, 0},                                                                          \
    {                                                                                              \
        0, 1, 0                                                                                    \
    }
#define RAIL                                                                                       \
    {0, 0, 0},                                                                                     \
    {                                                                                              \
        1, 0, 0                                                                                    \
    }
#define GAP 0x1p-14
#define VF PALPA_VERTEX_FACE
#define EE PALPA_EDGE_EDGE

static const lone_pair lone_pairs[] = {
    {"a small gap", VF, {{0.25, 0.25, GAP}, FACE}, {0, 0, -2 * GAP}, 0, 0.5, 0},
    {"gliding", VF, {{0.25, 0.25, GAP}, FACE}, {0.25, 0, 0}, 0, INFINITY, 0},
    {"touching at the start", VF, {{0.25, 0.25, 0}, FACE}, {0, 0, 1}, 0, 0, 0},
    {"touching at the end", VF, {{0.25, 0.25, 1}, FACE}, {0, 0, -1}, 0, 1, 0},
    {"stopping short", VF, {{0.25, 0.25, 1}, FACE}, {0, 0, GAP - 1}, 0, INFINITY, 0},
    {"in the plane", VF, {{-1, 0.25, 0}, FACE}, {4, 0, 0}, 0, 0.25, 0},
    {"through a corner", VF, {{2, 1, 1}, FACE}, {-4, -4, -4}, 0, 0.25, 0},
    {"past a side", VF, {{-GAP, 0.5, 1}, FACE}, {0, 0, -2}, 0, INFINITY, 0},
    {"a face that is a line", VF, {{0.5, 0, 1}, RAIL, {0.25, 0, 0}}, {0, 0, -4}, 0, 0.25, 0},
    {"beyond that line", VF, {{1.5, 0, 1}, RAIL, {0.25, 0, 0}}, {0, 0, -4}, 0, INFINITY, 0},
    {"a face that is a point", VF, {{1, 1, 1}}, {-2, -2, -2}, 0, 0.5, 0},
    {"crossed edges", EE, {{0.5, -1, 1}, {0.5, 1, 1}, RAIL}, {0, 0, -8}, 0, 0.125, 0},
    {"parallel edges", EE, {{0.5, 0, 1}, {2, 0, 1}, RAIL}, {0, 0, -2}, 0, 0.5, 0},
    {"parallel, passing", EE, {{0, GAP, 1}, {1, GAP, 1}, RAIL}, {0, 0, -2}, 0, INFINITY, 0},
    {"end to end", EE, {{2, 0, 0}, {3, 0, 0}, RAIL}, {-4, 0, 0}, 0, 0.25, 0},
    {"an edge that is a point", EE, {{0.5, 0, 1}, {0.5, 0, 1}, RAIL}, {0, 0, -2}, 0, 0.5, 0},
    {"a thickness", VF, {{0.25, 0.25, 1}, FACE}, {0, 0, -2}, 0.25, 0.375, 0},
    /* It is 5/16 from the side when it is 3/16 beyond and 4/16 above. */
    {"round the side", VF, {{-0.1875, 0.5, 1}, FACE}, {0, 0, -2}, 0.3125, 0.375, 0},
    {"resting", VF, {{0.25, 0.25, GAP}, FACE}, {0, 0, 0}, 0.125, INFINITY, 1},
    {"sliding", VF, {{0.25, 0.25, GAP}, FACE}, {2, 0, 0}, 0.125, INFINITY, 1},
    {"lifting", VF, {{0.25, 0.25, GAP}, FACE}, {0, 0, 1}, 0.125, INFINITY, 1},
    {"settling", VF, {{0.25, 0.25, 0.125}, FACE}, {0, 0, -0x1p-7}, 0.25, INFINITY, 1},
    {"closing", VF, {{0.25, 0.25, 0.125}, FACE}, {0, 0, -0.0625}, 0.25, 0.25, 1},
    {"passing through", VF, {{0.25, 0.25, 0.125}, FACE}, {0, 0, -0.25}, 0.25, 0.0625, 1},
    {"a sliding edge", EE, {{0, -1, GAP}, {0, 1, GAP}, RAIL}, {1, 0, 0}, 0.125, INFINITY, 1},
    {"a closing edge", EE, {{0, 0, 0.125}, {1, 0, 0.125}, RAIL}, {0, 0, -0.125}, 0.25, 0.125, 1},
};

static void check_lone_pair(const lone_pair *pair, double scale)
{
    float start[12], end[12], time = NAN;
    for (size_t i = 0; i < 12; i++) {
        const bool moves = i / 3 < (pair->kind == VF ? 1U : 2U);
        start[i] = (float)(scale * pair->start[i / 3][i % 3]);
        end[i] = start[i] + (float)(moves ? scale * pair->move[i % 3] : 0);
    }
    uint32_t resting = 7;
    const palpa_query_def def = with_thickness(scale * pair->thickness);
    ASSERT_OK(test_context(),
              palpa_time_impacts(test_collider(), pair->kind, palpa_floats(start, 4),
                                 palpa_floats(end, 4), palpa_indices((uint32_t[]){0, 1, 2, 3}, 1),
                                 &def, palpa_floats(&time, 1), palpa_indices(&resting, 1)));
    ck_assert_msg(time <= pair->time && time >= pair->time - 1e-4 && resting == pair->resting,
                  "%s: time %.9g for %g, resting %u", pair->name, time, pair->time, resting);
}

START_TEST(lone_pairs_hit_when_they_should)
{
    for (size_t k = 0; k < 3; k++)
        check_lone_pair(&lone_pairs[_i], scales[k]);
}
END_TEST

/* The same pair as the tip of a spike over a triangle, through the hierarchies. */
START_TEST(a_small_gap_does_not_stall_a_solver)
{
    const body spike =
        make_triangles((double[]){0.25, 0.25, GAP, 0.25, 0.375, 1, 0.375, 0.25, 1}, 1);
    body two[] = {make_triangles((double[]){0, 0, 0, 1, 0, 0, 0, 1, 0}, 1),
                  moving(spike, XYZ(0, 0, -2 * GAP))};
    const palpa_impacts found = impacts_of(two, 2, 0);
    ck_assert_uint_eq(found.hit_count, 1);
    const palpa_impact expected = {PALPA_VERTEX_FACE, {1, 0}, {0, 0, 1, 2}, 0, 0};
    ck_assert_int_eq(compare_impacts(found.hits, &expected), 0);
    ASSERT_TIME(found.first_time, 0.5);
    two[1] = moving(spike, XYZ(0.25, 0, 0));
    ck_assert_uint_eq(impacts_of(two, 2, 0).hit_count, 0);
}
END_TEST

START_TEST(resting_cloth_limits_the_step_only_if_it_sinks)
{
    const body cloth = shifted(make_sheet(7), XYZ(0, 0, 0x1p-8));
    body two[] = {make_sheet(5), moving(cloth, XYZ(0.3, 0.2, 0))};
    const palpa_impacts resting = check_impacts(two, 2, 0x1p-8 + 0x1p-12, SLACK);
    ck_assert_uint_gt(resting.resting_count, 100);
    for (size_t i = 0; i < resting.resting_count; i++)
        ck_assert_float_infinite(resting.resting[i].time);
    two[1] = moving(cloth, XYZ(0, 0, 0.5));
    ck_assert_uint_eq(check_impacts(two, 2, 0x1p-7, SLACK).hit_count, 0);
    two[1] = moving(cloth, XYZ(0, 0, -0x1p-8));
    ASSERT_TIME(check_impacts(two, 2, 0x1p-7, SLACK).first_time, 0.125);
}
END_TEST

/* A solver that only shortens its steps brings the gap down to rounding, and must stop there. */
START_TEST(a_pressed_tip_never_goes_through)
{
    const double size = _i ? 100 : 1;
    const double floor[] = {-size, -size, 0, size, -size, 0, 0, size, 0};
    const double tip[] = {0.1, 0.1, 0.01, 0.3, 0.1, 1, 0.1, 0.3, 1};
    body two[] = {make_triangles(floor, 1), make_triangles(tip, 1)};
    two[1].wide = true;
    double time = 1;
    for (int step = 0; step < 300 && time > 0; step++) {
        two[1].end = NULL;
        two[1] = moving(two[1], XYZ(0, 0, -0.1));
        time = impacts_of(two, 2, 1e-3).first_time;
        ck_assert_double_lt(time, 1);
        two[1].end = NULL;
        two[1] = shifted(two[1], XYZ(0, 0, -0.1 * time));
        ck_assert_double_gt(two[1].start[2], 0);
    }
    ck_assert_double_eq(time, 0);
}
END_TEST

START_TEST(what_starts_touching_may_slide_but_not_sink)
{
    const double floor[] = {-4, -4, 0, 4, -4, 0, 0, 4, 0};
    const body tip = make_triangles((double[]){0, 0, 0, 0.5, 0, 1, 0, 0.5, 1}, 1);
    body two[] = {make_triangles(floor, 1), moving(tip, XYZ(0.5, 0.25, 0))};
    const palpa_impacts sliding = impacts_of(two, 2, 1e-3);
    ck_assert(sliding.resting_count == 1 && sliding.hit_count == 0);
    two[1] = moving(tip, XYZ(0.5, 0.25, -0.5));
    const palpa_impacts sinking = impacts_of(two, 2, 1e-3);
    ck_assert(sinking.resting_count == 1 && sinking.first_time == 0);
}
END_TEST

/* Its triangles all face up, as in a fan that needs no tests, but they go round twice. The second
 * round starts above the first, and ends below it. */
START_TEST(a_fan_that_goes_round_twice_hits_itself)
{
    enum {
        SPOKES = 7
    };
    static const double degrees[SPOKES] = {0, 60, 120, 180, 240, 400, 560};
    body fan = {SPOKES + 1, SPOKES, .self = true};
    fan.start = test_memory(3 * fan.vertex_count, sizeof(double));
    fan.end = test_memory(3 * fan.vertex_count, sizeof(double));
    fan.triangles = test_memory(3 * fan.triangle_count, sizeof(uint32_t));
    for (size_t k = 0; k < SPOKES; k++) {
        const double angle = degrees[k] * M_PI / 180, height = 0.02 * (double)k;
        for (size_t end = 0; end < 2; end++) {
            double *p = (end ? fan.end : fan.start) + 3 * k;
            p[0] = (float)(cos(angle) * (k < 4 ? 1 : 0.5));
            p[1] = (float)(sin(angle) * (k < 4 ? 1 : 0.5));
            p[2] = (float)(end && k >= 4 ? -height : height);
        }
        memcpy(fan.triangles + 3 * k, (uint32_t[]){SPOKES, (uint32_t)k, (k + 1) % SPOKES},
               3 * sizeof(uint32_t));
    }
    ck_assert_uint_gt(check_impacts(&fan, 1, 0, SLACK).hit_count, 0);
    palpa_intersections crossings = {0};
    ASSERT_OK(test_context(), palpa_find_intersections(test_collider(), make_objects(&fan, 1), 1,
                                                       NULL, &crossings));
    ck_assert_uint_gt(crossings.count, 0);
    palpa_free_intersections(&crossings);
}
END_TEST

START_TEST(a_mesh_made_on_zeros_takes_its_twins_from_its_first_shape)
{
    const float zeros[18] = {0},
                crossing[] = {0, 0, 0, 2, 0, 0, 0, 2, 0, 0.5F, 0.5F, -1, 0.5F, 0.5F, 1, 3, 3, 0};
    palpa_object object = {.self = true};
    ASSERT_OK(test_context(), palpa_create_hierarchy(
                                  test_context(), palpa_floats(zeros, 6),
                                  palpa_indices((uint32_t[]){0, 1, 2, 3, 4, 5}, 2), &object.mesh));
    for (int shaped = 0; shaped < 2; shaped++) {
        bool touching = !shaped;
        ASSERT_OK(test_context(),
                  palpa_refit_hierarchy(object.mesh, palpa_floats(shaped ? crossing : zeros, 6)));
        ASSERT_OK(test_context(),
                  palpa_any_intersection(test_collider(), &object, 1, NULL, &touching));
        ck_assert_int_eq(touching, shaped);
    }
    palpa_destroy_hierarchy(object.mesh);
}
END_TEST

/* Sampling every 0.05 rad would miss it. The link's side meets the post's corner at x, y. */
START_TEST(a_turning_link_hits_a_thin_post)
{
    const body link = make_box(XYZ(0, -0.005, -0.005), XYZ(1, 0.005, 0.005));
    const body two[] = {posed(link, palpa_pose_at(0, 0, 0), palpa_pose_turned(XYZ(0, 0, 1), 1)),
                        make_box(XYZ(0.779, 0.449, -1), XYZ(0.781, 0.451, 1))};
    const double x = 0.781F, y = 0.449F, angle = atan2(y, x) - asin(0.005F / hypot(x, y));
    ck_assert_double_eq_tol(angle, 0.516212, 1e-6);
    ASSERT_TIME(impacts_of(two, 2, 0).first_time, angle);
}
END_TEST

/* The straight way between the tip's two places is inside the post, and the arc outside. */
START_TEST(a_turning_tip_follows_its_arc)
{
    const body tip = make_box(XYZ(0.95, -0.01, -0.01), XYZ(1, 0.01, 0.01));
    const double turn = 3.1;
    body two[] = {posed(tip, palpa_pose_at(0, 0, 0), palpa_pose_turned(XYZ(0, 0, 1), turn)),
                  make_box(XYZ(-0.25, -0.25, -1), XYZ(0.25, 0.25, 1))};
    ck_assert_uint_eq(impacts_of(two, 2, 0).hit_count, 0);
    two[1] = make_box(XYZ(-0.5, 0.5, -1), XYZ(0, 1.5, 1));
    ASSERT_TIME(impacts_of(two, 2, 0).first_time, (M_PI / 2 - atan((double)0.01F / 0.95F)) / turn);
}
END_TEST

/* Under the vertex, the face is 0.74 u above 1, and 0.25 u once rounded. The vertex ends 0.51 u
 * above 1, and u once rounded. */
START_TEST(rounded_input_allows_for_its_rounding)
{
    const double u = 0x1p-23, z = 1 + 0.49 * u;
    const double start[] = {0.25, 0.25, 2, 0, 0, z, 1, 0, z + u, 0, 1, z};
    const double end[] = {0.25, 0.25, 1 + 0.51 * u, 0, 0, z, 1, 0, z + u, 0, 1, z};
    float narrow[2][12], time = NAN;
    for (size_t i = 0; i < 12; i++)
        narrow[0][i] = (float)start[i], narrow[1][i] = (float)end[i];
    palpa_query_def def = palpa_default_query_def();
    def.rounded = true;
    ASSERT_OK(test_context(), palpa_time_impacts(test_collider(), VF, palpa_floats(narrow[0], 4),
                                                 palpa_floats(narrow[1], 4),
                                                 palpa_indices((uint32_t[]){0, 1, 2, 3}, 1), &def,
                                                 palpa_floats(&time, 1), none));
    ASSERT_TIME(time, 1 - 0.23 * u);
}
END_TEST

/* In float32 the two layers start at one place, where their vertices would count as one. */
START_TEST(float64_layers_a_hair_apart_are_not_welded)
{
    body layer = make_sheet(2);
    layer.wide = true;
    const body upper = moving(shifted(layer, XYZ(0, 0, 100 + 0x1p-30)), XYZ(0, 0, -0x1p-28));
    const body both = joined(shifted(layer, XYZ(0, 0, 100)), upper);
    ASSERT_TIME(check_impacts(&both, 1, 0, 1e-13).first_time, 0.25);
}
END_TEST

START_TEST(a_tiny_cloth_agrees_with_brute_force)
{
    body cloth = make_cloth(2, 0.3, 1, 1);
    cloth.self = true;
    ck_assert_uint_gt(check_impacts(&cloth, 1, 0, SLACK).hit_count, 0);
}
END_TEST

START_TEST(a_callers_pair_is_timed)
{
    check_lone_pair(&lone_pairs[0], 1);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_body_group(suite, "cases");
    tcase_add_loop_test(group, a_fast_box_hits_a_thin_plate, 0, 3);
    tcase_add_loop_test(group, the_unit_of_length_changes_no_bit, 1, 3);
    tcase_add_test(group, a_pose_moves_a_box_as_its_vertices_do);
    tcase_add_loop_test(group, lone_pairs_hit_when_they_should, 0,
                        sizeof lone_pairs / sizeof *lone_pairs);
    tcase_add_test(group, resting_cloth_limits_the_step_only_if_it_sinks);
    tcase_add_loop_test(group, a_pressed_tip_never_goes_through, 0, 2);
    tcase_add_test(group, what_starts_touching_may_slide_but_not_sink);
    tcase_add_test(group, a_fan_that_goes_round_twice_hits_itself);
    tcase_add_test(group, a_mesh_made_on_zeros_takes_its_twins_from_its_first_shape);
    tcase_add_test(group, a_turning_tip_follows_its_arc);
    tcase_add_test(group, float64_layers_a_hair_apart_are_not_welded);
    tcase_add_test(group, rounded_input_allows_for_its_rounding);

    group = add_body_group(suite, "small");
    tcase_add_test(group, a_small_gap_does_not_stall_a_solver);
    tcase_add_test(group, a_turning_link_hits_a_thin_post);
    tcase_add_test(group, a_tiny_cloth_agrees_with_brute_force);
    tcase_add_test(group, a_callers_pair_is_timed);
}
