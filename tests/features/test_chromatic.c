/* PALPA_CHROMATIC changes no byte of any answer, and its report says what it did. */
#include <math.h>
#include <string.h>

#include "mishaps.h"
#include "support/cullings.h"
#include "support/jobs.h"

enum {
    CELLS = 10
};

static question ask(const body *bodies, size_t count, unsigned resolution)
{
    question q = {test_collider(), make_objects(bodies, count), count, palpa_default_query_def()};
    q.def.resolution = resolution;
    return q;
}

/* Those that cost least come up most. */
static unsigned some_resolution(int i)
{
    static const unsigned resolutions[] = {1, 2, 3, 4, 5, 7, 8, 11, 16, 6, 23};
    return resolutions[i % 11];
}

/* Makes each kind of query, and checks that each found something. */
static void compare_all(question q, double distance)
{
    ck_assert_uint_gt(compare_intersections_of(q).found, 0);
    ck_assert_uint_gt(compare_contacts_of(q, distance).found, 0);
    ck_assert_uint_gt(compare_impacts_of(q).found, 0);
}

START_TEST(a_tiny_crush_gives_the_same_answers)
{
    const body b = make_mishap(CRUSH, 2, 2);
    question q = ask(&b, 1, 2);
    ck_assert_uint_gt(compare_intersections_of(q).found, 0);
    ck_assert_uint_gt(compare_impacts_of(q).found, 0);
}
END_TEST

typedef enum twist {
    UPRIGHT, /* so that faces lie along the axes */
    TILTED,
    THICK,
    FLOAT64,
    ROUNDED,
    FAR_AWAY,
    TINY,
    VAST,
    MASKED,
    UNWELDED,
    TORN, /* twins that have parted */
    SLIDING,
    TURNING,
    TWISTS
} twist;

static body masked(body b, uint64_t *seed)
{
    uint32_t *masks = test_memory(b.vertex_count, 2 * sizeof *masks);
    for (size_t v = 0; v < b.vertex_count; v++)
        masks[2 * v] = 1 + random_bits(seed) % 3, masks[2 * v + 1] = random_bits(seed) % 2;
    b.masks = masks;
    b.excluded_count = 20 * b.triangle_count;
    uint32_t *excluded = test_memory(b.excluded_count, 2 * sizeof *excluded);
    for (size_t i = 0; i < 2 * b.excluded_count; i++)
        excluded[i] = random_bits(seed) % (uint32_t)b.triangle_count;
    b.excluded = excluded;
    return b;
}

static void tear(question *q, const body *b, uint64_t *seed)
{
    palpa_object *torn = test_memory(1, sizeof *torn);
    float *points = test_memory(6 * b->vertex_count, sizeof *points);
    for (size_t i = 0; i < 6 * b->vertex_count; i++) {
        const double x = i < 3 * b->vertex_count ? b->start[i] : b->end[i - 3 * b->vertex_count];
        points[i] = (float)(x + random_between(seed, -0.2, 0.2) / CELLS);
    }
    *torn = q->objects[0];
    torn->start = palpa_floats(points, b->vertex_count);
    torn->end = palpa_floats(points + 3 * b->vertex_count, b->vertex_count);
    ASSERT_OK(test_context(), palpa_refit_hierarchy(torn->mesh, torn->start));
    q->objects = torn;
}

START_TEST(mishaps_give_the_same_answers)
{
    const twist how = (twist)(_i / MISHAPS % TWISTS);
    uint64_t seed = 1000 + (uint64_t)_i;
    body b = make_mishap((mishap)(_i % MISHAPS), CELLS, seed);
    const double unit = how == TINY ? 1e-9 : how == VAST ? 1e7 : 1;
    b.wide = how == FLOAT64;
    if (how != UPRIGHT)
        b = scaled(placed(b, random_pose(&seed, 1)), unit);
    if (how == FLOAT64 || how == FAR_AWAY || how == ROUNDED)
        b = shifted(b, XYZ(3000.1, -20000.2, 500.3));
    if (how == MASKED)
        b = masked(b, &seed);
    if (how == UNWELDED || how == TORN)
        b = unwelded(b);
    const palpa_pose from = random_pose(&seed, 50);
    if (how == SLIDING || how == TURNING)
        b = posed(b, from, turned(from, XYZ(1, 2, 3), how == TURNING ? 1 : 0, XYZ(2, 0, 1)));
    question q = ask(&b, 1, some_resolution(_i));
    if (how == TORN)
        tear(&q, &b, &seed);
    q.def.rounded = how == ROUNDED;
    q.def.thickness = how == THICK || _i % 3 == 0 ? unit * random_between(&seed, 0.001, 0.03) : 0;
    compare_all(q, unit * random_between(&seed, 0, 0.03));
}
END_TEST

START_TEST(every_resolution_gives_the_same_answers)
{
    uint64_t seed = (uint64_t)_i;
    const body b = placed(make_mishap(_i % 2 ? PRICK : CRUSH, 6, seed), random_pose(&seed, 1));
    compare_all(ask(&b, 1, (unsigned)_i), 0.01);
}
END_TEST

/* Large enough for more than one of whatever the work is divided into. */
START_TEST(fine_mishaps_give_the_same_answers)
{
    uint64_t seed = 7;
    const body b = placed(make_mishap((mishap)_i, 60, seed), random_pose(&seed, 1));
    compare_all(ask(&b, 1, palpa_default_query_def().resolution), 0.001);
}
END_TEST

/* Some share a mesh, and one is not tested against itself. */
START_TEST(a_crowd_gives_the_same_answers)
{
    uint64_t seed = 50 + (uint64_t)_i;
    body bodies[7];
    for (size_t i = 0; i < 7; i++) {
        const palpa_pose from = random_pose(&seed, 0.8);
        const mishap kind = (mishap)(random_bits(&seed) % FLIGHT);
        bodies[i] = i < 4 ? make_mishap(kind, 4 + 2 * (uint32_t)i, seed) : bodies[i - 4];
        bodies[i] =
            posed(bodies[i], from, turned(from, XYZ(0, 1, 1), 0.1 * (_i % 2), XYZ(0.1, 0, 0)));
        bodies[i].self = i != 1;
        bodies[i].groups = 1U << i % 2, bodies[i].ignores = i == 2;
    }
    bodies[6] = masked(bodies[6], &seed);
    question q = ask(bodies, 7, some_resolution(_i));
    q.def.thickness = _i % 3 ? 0 : 0.01;
    compare_all(q, 0.01);
}
END_TEST

/* Two flat sheets whose gap is the thickness, give or take a few steps of float32 at each vertex.
 */
START_TEST(near_misses_give_the_same_answers)
{
    uint64_t seed = 300 + (uint64_t)_i;
    const double far = _i % 3 == 2 ? 100 : 1, gap = _i / 3 % 2 ? 0.02 : 0, step = far * 0x1p-23;
    body upper = shifted(make_cloth(6, 0, 0, 0), XYZ(_i % 4 ? 0.031 : 1 + gap, 0.047, 0));
    upper.wide = true;
    for (size_t v = 0; v < upper.vertex_count; v++) {
        upper.start[3 * v + 2] = (_i % 4 ? gap : 0) + step * random_between(&seed, -1, 4);
        upper.end[3 * v + 2] = (_i % 4 ? gap : 0) + step * random_between(&seed, -1, 4);
    }
    body b = joined(upper, make_sheet(6));
    b.wide = _i % 5 == 0;
    b = placed(b, _i % 3 ? random_pose(&seed, far) : palpa_pose_at(0, 0, 1));
    question q = ask(&b, 1, _i % 7 ? some_resolution(_i) : PALPA_MAX_RESOLUTION);
    q.def.thickness = gap;
    const size_t found = compare_intersections_of(q).found + compare_contacts_of(q, gap).found +
                         compare_impacts_of(q).found;
    ck_assert(found > 0 || _i % 4 == 0); /* those lie edge to edge, and may just miss */
}
END_TEST

/* A tip swings past a wall, which only the top of its arc reaches, and no chord of it. */
START_TEST(a_grazing_turn_gives_the_same_answers)
{
    uint64_t seed = 20 + (uint64_t)_i;
    const double angle = ldexp(0.02, _i % 8), before = angle * random_between(&seed, 0.2, 0.8);
    const body tip = make_triangles((double[]){1, 0, 0, 0.9, 0, 0.01, 0.9, 0, -0.01}, 1);
    const double x = 1 - 2e-6;
    const body two[] = {posed(tip, palpa_pose_turned(XYZ(0, 0, 1), -before),
                              palpa_pose_turned(XYZ(0, 0, 1), angle - before)),
                        make_triangles((double[]){x, -0.1, -0.1, x, 0.1, -0.1, x, 0, 0.1}, 1)};
    ck_assert_uint_gt(compare_impacts_of(ask(two, 2, some_resolution(_i))).found, 0);
}
END_TEST

/* In the speck's own terms, the floor is too large for float32. */
START_TEST(a_speck_through_a_floor_gives_the_same_answers)
{
    uint64_t seed = (uint64_t)_i;
    const body speck = make_triangles((double[]){0, 0, -1, 1, 0, 1, 0, 1, 2}, 1);
    const body floor = make_triangles((double[]){-1, -1, 0, 2, -1, 0, -1, 2, 0}, 1);
    const double tilt = random_between(&seed, -0.5, 0.5);
    const body small =
        scaled(placed(speck, palpa_pose_turned(XYZ(1, 2, 0), tilt)), ldexp(1, -4 * _i));
    const body two[] = {small, scaled(floor, 1e8)};
    ck_assert_uint_eq(compare_intersections_of(ask(two, 2, some_resolution(_i))).found, 1);
}
END_TEST

/* Products of two lengths overflow, but only some of them. The floor's middle is the origin. */
START_TEST(a_speck_through_a_tilted_floor_gives_the_same_answers)
{
    uint64_t seed = (uint64_t)_i;
    double corners[9];
    body bodies[41];
    for (size_t k = 0; k < 6; k++)
        corners[k] = round(random_between(&seed, -1000, 1000));
    for (size_t k = 0; k < 3; k++)
        corners[6 + k] = -corners[k] - corners[3 + k];
    const body speck = make_triangles((double[]){2, 0, -1, -1, 1, 0, -1, -1, 1}, 1);
    for (int i = 0; i < 40; i++) {
        bodies[i] = scaled(placed(speck, random_pose(&seed, 0)), ldexp(1, -40 - i / 2));
        bodies[i].groups = bodies[i].ignores = 1;
    }
    bodies[40] = make_triangles(corners, 1);
    ck_assert_uint_eq(compare_intersections_of(ask(bodies, 41, some_resolution(_i))).found, 40);
}
END_TEST

/* A vertex of high valence gives as many colours. */
START_TEST(a_crumpled_fan_gives_the_same_answers)
{
    const size_t count = _i ? 1100 : 70;
    uint64_t seed = 4;
    double *corners = test_memory(9 * count, sizeof *corners);
    for (size_t t = 0; t < count; t++)
        for (size_t k = 1; k < 3; k++) {
            const double angle = 4 * M_PI * (double)(t + k) / (double)count;
            memcpy(corners + 9 * t + 3 * k, XYZ(cos(angle), sin(angle), 0.2 * sin(1.5 * angle)),
                   3 * sizeof *corners);
        }
    const body b = joined(make_triangles(corners, count), make_confetti(30, 0.1, 0.1, seed));
    const question q = ask(&b, 1, 4);
    const agreement pairs = compare_intersections_of(q);
    ck_assert_uint_gt(pairs.found, 0);
    ck_assert_uint_ge(pairs.report.colors, count);
    if (!_i)
        compare_all(q, 0.01);
}
END_TEST

START_TEST(next_to_nothing_gives_the_same_answers)
{
    static const double corners[4][18] = {
        {0},
        {0, 0, 0, 1, 0, 0, 0, 1, 0},
        {0},
        {0, 0, 0, 1, 1, 1, 2, 2, 2, 0.5, 0.5, 0.5, 3, 3, 3, 4, 4, 4}};
    body b = moving(make_triangles(corners[_i], _i < 2 ? (size_t)_i : 2), XYZ(0, 0, _i));
    b.self = true;
    const question q = ask(&b, 1, 4);
    ck_assert_uint_eq(compare_intersections_of(q).found, _i == 3);
    ck_assert((compare_impacts_of(q).found > 0) == (_i == 3));
    ck_assert((compare_contacts_of(q, 0.1).found > 0) == (_i == 3));
}
END_TEST

static bool boxes_meet(const body *b, const uint32_t *s, const uint32_t *t, double margin)
{
    for (size_t axis = 0; axis < 3; axis++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t i = 0; i < 9; i++) {
            const double step = b->start[3 * s[i / 3] + axis] - b->start[3 * t[i % 3] + axis];
            least = fmin(least, step), most = fmax(most, step);
        }
        if (least > margin || most < -margin)
            return false;
    }
    return true;
}

static size_t count_meeting_boxes(const body *b, bool neighbours, double margin)
{
    size_t count = 0;
    for (const uint32_t *s = b->triangles; s < b->triangles + 3 * b->triangle_count; s += 3)
        for (const uint32_t *t = b->triangles; t < s; t += 3) {
            bool share = false;
            for (size_t i = 0; i < 9; i++)
                share |= s[i / 3] == t[i % 3];
            count += share == neighbours && boxes_meet(b, s, t, margin);
        }
    return count;
}

START_TEST(the_first_stage_counts_the_boxes_that_meet)
{
    uint64_t seed = 3;
    const body b = placed(make_mishap((mishap)_i, CELLS, seed), random_pose(&seed, 1));
    const palpa_chromatic_report report = compare_intersections_of(ask(&b, 1, 4)).report;
    ck_assert_uint_ge(report.stages[PALPA_BOX_STAGE].pairs, count_meeting_boxes(&b, false, 0));
    ck_assert_uint_le(report.stages[PALPA_BOX_STAGE].pairs, count_meeting_boxes(&b, false, 1e-4));
    ck_assert_uint_le(report.stages[PALPA_NEIGHBOR_STAGE].pairs, count_meeting_boxes(&b, true, 0));
}
END_TEST

static bool has_vertex(const uint32_t *triangle, uint32_t v)
{
    return triangle[0] == v || triangle[1] == v || triangle[2] == v;
}

/* Pairs of a vertex and a face, or of two edges, that share no vertex. */
static size_t count_feature_pairs(const body *b, size_t *edge_count)
{
    uint32_t(*edges)[3] = test_memory(3 * b->triangle_count, sizeof *edges);
    size_t count = *edge_count = 0;
    for (uint32_t v = 0; v < b->vertex_count; v++)
        for (uint32_t w = v; w < b->vertex_count; w++) {
            size_t faces = 0;
            for (size_t t = 0; t < b->triangle_count; t++)
                faces += has_vertex(b->triangles + 3 * t, v) && has_vertex(b->triangles + 3 * t, w);
            count += v == w ? b->triangle_count - faces : 0;
            if (v == w || !faces)
                continue;
            for (size_t e = 0; e < *edge_count; e++)
                count += !has_vertex(edges[e], v) && !has_vertex(edges[e], w);
            memcpy(edges[(*edge_count)++], (uint32_t[]){v, w, w}, sizeof *edges);
        }
    return count;
}

/* At a distance that takes in everything, nothing can be culled. */
START_TEST(each_pair_of_features_is_one_test)
{
    const body b = make_mishap((mishap)_i, 3, 5), two[] = {b, b};
    size_t edges = 0;
    const size_t within = count_feature_pairs(&b, &edges);
    const size_t between = 2 * b.vertex_count * b.triangle_count + edges * edges;
    for (size_t count = 1; count <= 2; count++) {
        const palpa_chromatic_report report = compare_contacts_of(ask(two, count, 4), 100).report;
        const palpa_stage_report *stages = report.stages;
        ck_assert_uint_eq(stages[PALPA_VISIBILITY_STAGE].tests, stages[PALPA_BOX_STAGE].tests);
        ck_assert_uint_eq(stages[PALPA_STRANGER_STAGE].tests + stages[PALPA_NEIGHBOR_STAGE].tests,
                          count * within + (count - 1) * between);
    }
}
END_TEST

/* A tilted pack of cards, whose boxes all meet, with one card stuck through the rest. */
static agreement compare_on_a_pack(void)
{
    const size_t cards = 2100;
    double *corners = test_memory(9 * cards, sizeof *corners);
    for (size_t i = 0; i < 9 * cards; i++) {
        const size_t card = i / 9;
        corners[i] = (i % 9 % 4 == 0) + 0.2 * (double)card / (double)cards;
    }
    memcpy(corners, (double[]){0, 0, 0, 1, 1, 1, 1, 1, 0.9}, 9 * sizeof *corners);
    body b = make_triangles(corners, cards);
    b.self = true;
    const agreement pairs = compare_intersections_of(ask(&b, 1, 2));
    ck_assert_uint_eq(pairs.found, cards - 1);
    ck_assert_uint_eq(pairs.report.stages[PALPA_BOX_STAGE].pairs, cards * (cards - 1) / 2);
    return pairs;
}

/* More than the 2^21 pairs that can wait for their sets. */
START_TEST(millions_of_pairs_leave_the_same_under_any_tuning)
{
    const size_t left = compare_on_a_pack().report.stages[PALPA_VISIBILITY_STAGE].pairs;
    ck_assert_uint_lt(left, 1000000);
    use_tuning(test_context(), 0);
    ck_assert_uint_eq(compare_on_a_pack().report.stages[PALPA_VISIBILITY_STAGE].pairs, left);
}
END_TEST

/* Tilted, so that the boxes of the two layers meet everywhere. */
START_TEST(depth_buffers_part_two_layers)
{
    uint64_t seed = (uint64_t)_i;
    const body upper = moving(shifted(make_sheet(16), XYZ(0.01, 0.02, 0.02)), XYZ(0.003, 0, 0.002));
    const palpa_pose tilt = palpa_pose_turned(XYZ(1, 0.6, 0.2), random_between(&seed, 0.6, 1));
    const body b = placed(joined(make_sheet(16), upper), tilt);
    const question q = ask(&b, 1, 16);
    const agreement answers[] = {compare_intersections_of(q), compare_impacts_of(q),
                                 compare_contacts_of(q, 0.002)};
    for (size_t k = 0; k < 3; k++) {
        const palpa_stage_report *stages = answers[k].report.stages;
        ck_assert_uint_eq(answers[k].found, 0);
        ck_assert_uint_gt(stages[PALPA_BOX_STAGE].pairs, 1000);
        ck_assert_uint_le(4 * stages[PALPA_VISIBILITY_STAGE].pairs, stages[PALPA_BOX_STAGE].pairs);
    }
}
END_TEST

START_TEST(a_bad_definition_is_refused)
{
    const body b = make_mishap(FOLD, 3, 1);
    question q = ask(&b, 1, _i == 0 ? 0 : _i == 1 ? PALPA_MAX_RESOLUTION + 1 : 4);
    q.def.culling = _i == 2 ? (palpa_culling)2 : PALPA_CHROMATIC;
    palpa_intersections pairs = {0};
    palpa_impacts impacts = {0};
    palpa_contacts contacts = {0};
    const palpa_status statuses[] = {
        palpa_find_intersections(q.collider, q.objects, 1, &q.def, &pairs),
        palpa_find_impacts(q.collider, q.objects, 1, &q.def, &impacts),
        palpa_find_contacts(q.collider, q.objects, 1, 0.1, &q.def, &contacts)};
    for (size_t k = 0; k < 3; k++)
        ck_assert_int_eq(statuses[k], PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), _i == 2 ? "culling" : "resolution");
}
END_TEST

static void count_stages(size_t counts[2][PALPA_STAGES][2])
{
    uint64_t seed = 8;
    const body b = placed(make_mishap(FOLD, 14, seed), random_pose(&seed, 1));
    const question q = ask(&b, 1, 6);
    ASSERT_OK(test_context(),
              palpa_prepare_collider(q.collider, q.objects, 1, PALPA_IMPACTS | PALPA_COLORS));
    const agreement answers[] = {compare_intersections_of(q), compare_impacts_of(q)};
    for (size_t k = 0; k < 2; k++)
        for (size_t i = 0; i < PALPA_STAGES; i++) {
            counts[k][i][0] = answers[k].report.stages[i].pairs;
            counts[k][i][1] = answers[k].report.stages[i].tests;
        }
}

START_TEST(the_counts_do_not_depend_on_tuning)
{
    size_t usual[2][PALPA_STAGES][2], tuned[2][PALPA_STAGES][2];
    count_stages(usual);
    for (int i = 0; i < TEST_TUNINGS; i++) {
        use_tuning(test_context(), i);
        count_stages(tuned);
        ck_assert_mem_eq(tuned, usual, sizeof usual);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_test(add_body_group(suite, "small"), a_tiny_crush_gives_the_same_answers);
    TCase *group = add_body_group(suite, "answers");
    tcase_add_loop_test(group, mishaps_give_the_same_answers, 0, MISHAPS * TWISTS);
    tcase_add_loop_test(group, every_resolution_gives_the_same_answers, 1,
                        PALPA_MAX_RESOLUTION + 1);
    tcase_add_loop_test(group, fine_mishaps_give_the_same_answers, FOLD, PRICK + 1);
    tcase_add_loop_test(group, a_crowd_gives_the_same_answers, 0, 6);
    tcase_add_loop_test(group, near_misses_give_the_same_answers, 0, 60);
    tcase_add_loop_test(group, a_grazing_turn_gives_the_same_answers, 0, 16);
    tcase_add_loop_test(group, a_speck_through_a_floor_gives_the_same_answers, 0, 36);
    tcase_add_loop_test(group, a_speck_through_a_tilted_floor_gives_the_same_answers, 0, 16);
    tcase_add_loop_test(group, a_crumpled_fan_gives_the_same_answers, 0, 2);
    tcase_add_loop_test(group, next_to_nothing_gives_the_same_answers, 0, 4);
    group = add_body_group(suite, "stages");
    tcase_add_loop_test(group, the_first_stage_counts_the_boxes_that_meet, FOLD, COLLAPSE);
    tcase_add_loop_test(group, each_pair_of_features_is_one_test, FOLD, COLLAPSE);
    tcase_add_loop_test(group, depth_buffers_part_two_layers, 1, 6);
    tcase_add_loop_test(group, a_bad_definition_is_refused, 0, 3);
    /* Last, since the context keeps the tuning. */
    group = add_body_group(suite, "tunings");
    tcase_add_test(group, millions_of_pairs_leave_the_same_under_any_tuning);
    tcase_add_test(group, the_counts_do_not_depend_on_tuning);
}
