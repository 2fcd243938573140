/* Impacts of seeded scenes, against brute force. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"
#include "runtime/buffer.h"

/* Odd rounds have one. */
static double thickness_of(int round)
{
    return round % 2 ? 0.02 : 0;
}

static palpa_impacts check_busy_scene(const body *bodies, size_t count, int round, double slack)
{
    const palpa_impacts found = check_impacts(bodies, count, thickness_of(round), slack);
    ck_assert_uint_gt(found.hit_count, 10);
    return found;
}

static body tangled_cloth(int round)
{
    body cloth = make_cloth(9, 0.08, 0.12, 100 + (uint64_t)round);
    cloth.self = true;
    return cloth;
}

START_TEST(a_cloth_hits_itself)
{
    const body cloth = tangled_cloth(_i);
    const palpa_impacts found = check_busy_scene(&cloth, 1, _i, SLACK);
    ck_assert(_i % 2 ? found.resting_count > 20 : found.resting_count == 0);
}
END_TEST

START_TEST(bodies_hit_each_other_and_those_that_ask_hit_themselves)
{
    body three[] = {make_confetti(90, 0.1, 0.2, 10 + (uint64_t)_i), make_cloth(6, 0.1, 0.2, 20),
                    make_confetti(33, 0.2, 0, 30 + (uint64_t)_i)};
    three[2].end = NULL;
    three[_i / 2].self = true;
    check_busy_scene(three, 3, _i, SLACK);
}
END_TEST

/* Most neighbourhoods stay plain, and could be culled whole. A few vertices stray across their
 * neighbours, in the sheet's plane or close to it. */
START_TEST(a_smooth_cloth_folds_over_in_places)
{
    body cloth = make_cloth(12, _i < 2 ? 0 : 0.004, _i < 2 ? 0 : 0.004, (uint64_t)_i);
    cloth.self = true;
    uint64_t seed = (uint64_t)_i;
    for (size_t stray = 0; stray < 25; stray++) {
        double *p = (stray % 4 ? cloth.end : cloth.start) + random_bits(&seed) % 169 * 3;
        for (size_t k = 0; k < 2; k++)
            p[k] = (float)(p[k] + random_between(&seed, -0.15, 0.15));
    }
    check_busy_scene(&cloth, 1, _i, SLACK);
}
END_TEST

/* Most of the motion is common to all, so the swept boxes all overlap. */
START_TEST(a_flying_cloth_hits_itself)
{
    const body cloth = moving(tangled_cloth(_i), XYZ(3, -2, 1));
    check_busy_scene(&cloth, 1, _i, 4 * SLACK);
}
END_TEST

START_TEST(masks_leave_out_their_features)
{
    body cloth = tangled_cloth(_i);
    const size_t unmasked = impacts_of(&cloth, 1, thickness_of(_i)).hit_count;
    uint32_t *masks = test_memory(2 * cloth.vertex_count, sizeof *masks);
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < 2 * cloth.vertex_count; i++)
        masks[i] = (random_bits(&seed) % 4 ? 1U : 0) | (random_bits(&seed) % 3 ? 1U << 31 : 0);
    cloth.masks = masks;
    ck_assert_uint_lt(check_busy_scene(&cloth, 1, _i, SLACK).hit_count, unmasked);
}
END_TEST

START_TEST(excluded_triangles_take_their_vertices_and_edges_along)
{
    body cloth = tangled_cloth(_i);
    const size_t all = impacts_of(&cloth, 1, thickness_of(_i)).hit_count;
    cloth.excluded_count = 300;
    uint32_t *excluded = test_memory(2 * cloth.excluded_count, sizeof *excluded);
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < cloth.excluded_count; i++) {
        excluded[2 * i + i % 2] = random_bits(&seed) % cloth.triangle_count;
        excluded[2 * i + 1 - i % 2] =
            (excluded[2 * i + i % 2] + 1 + random_bits(&seed) % 24) % cloth.triangle_count;
    }
    cloth.excluded = excluded;
    ck_assert_uint_lt(check_busy_scene(&cloth, 1, _i, SLACK).hit_count, all);
}
END_TEST

/* The lowest numbers that the unwelded copy has for a vertex, u = v, or for an edge. */
static void find_first_copy(const body *b, uint32_t u, uint32_t v, uint32_t numbers[2])
{
    for (uint32_t i = 0; i < 9 * b->triangle_count; i++) {
        numbers[0] = i / 3, numbers[1] = i / 9 * 3 + i % 3;
        const uint32_t p = b->triangles[numbers[0]], q = b->triangles[numbers[1]];
        if ((p == u && q == v) || (p == v && q == u))
            return;
    }
}

START_TEST(an_unwelded_cloth_gives_each_pair_once)
{
    const body cloth = tangled_cloth(_i), soup = unwelded(cloth);
    const palpa_impacts expected = impacts_of(&cloth, 1, thickness_of(_i));
    for (palpa_impact *hit = expected.hits; hit < expected.hits + expected.hit_count; hit++) {
        uint32_t *v = hit->vertices, sides[2][2] = {0};
        const bool edges = hit->kind == PALPA_EDGE_EDGE;
        find_first_copy(&cloth, v[0], v[edges], sides[0]);
        find_first_copy(&cloth, v[2], v[3], sides[1]);
        const bool swapped = edges && sides[0][0] > sides[1][0];
        for (uint32_t k = 0; k < 4; k++)
            v[k] = edges || k == 0 ? sides[k / 2 ^ swapped][k % 2] : 3 * hit->triangle + k - 1;
    }
    qsort(expected.hits, expected.hit_count, sizeof *expected.hits, compare_impacts);
    const palpa_impacts found = impacts_of(&soup, 1, thickness_of(_i));
    ck_assert_uint_eq(found.hit_count, expected.hit_count);
    ck_assert_uint_eq(found.resting_count, expected.resting_count);
    ck_assert_mem_eq(found.hits, expected.hits, found.hit_count * sizeof *found.hits);
}
END_TEST

START_TEST(twins_that_part_are_each_tested)
{
    body two[] = {unwelded(make_cloth(5, 0.1, 0.1, 7)), make_confetti(30, 0.15, 0.3, 8)};
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < 3 * two[0].vertex_count; i++)
        two[0].end[i] = (float)(two[0].end[i] + random_between(&seed, -0.2, 0.2));
    /* With a thickness, the twins' resting pairs within the object would be one. */
    two[0].self = _i % 2 == 0;
    check_busy_scene(two, 2, _i, SLACK);
}
END_TEST

/* Corners on a coarse grid, so that many features are parallel, in one plane, or just touch. */
START_TEST(ties_and_flat_triangles_hide_no_hit)
{
    body two[2];
    uint64_t seed = (uint64_t)_i;
    for (size_t k = 0; k < 2; k++) {
        two[k] = make_confetti(24, 0.25, 0.4, random_bits(&seed));
        double *x = two[k].start, *y = two[k].end;
        for (size_t i = 0; i < 3 * two[k].vertex_count; i++) {
            x[i] = round(x[i] * 4) / 4;
            y[i] = round(y[i] * 4) / 4;
            if (i / 9 % 3 == 0 && i % 9 >= 6) {
                x[i] = (x[i - 3] + x[i - 6]) / 2;
                y[i] = (y[i - 3] + y[i - 6]) / 2;
            }
        }
    }
    ck_assert_uint_gt(check_impacts(two, 2, 0, SLACK).hit_count, 100);
}
END_TEST

/* A float32 there is 1/16 from the next, which is the size of a triangle. */
START_TEST(float64_is_decided_as_it_is_far_from_the_origin)
{
    body two[] = {make_cloth(6, 0.05, 0.2, 40 + (uint64_t)_i), make_confetti(40, 0.1, 0.3, 50)};
    for (size_t k = 0; k < 2; k++) {
        two[k].wide = true;
        two[k] = shifted(two[k], _i < 2 ? XYZ(1000.1, -2000.2, 300.3) : XYZ(1e6, 0.1, -1e6));
    }
    two[0].self = two[1].self = true;
    check_busy_scene(two, 2, _i, SLACK);
}
END_TEST

static body rigid_confetti(uint64_t seed)
{
    body b = make_confetti(20, 0.15, 0, seed);
    b.end = NULL;
    return b;
}

static body tumbling(body b, uint64_t *seed, double reach, double angle, double move)
{
    const palpa_pose from = random_pose(seed, reach), way = random_pose(seed, move);
    return posed(b, from, turned(from, way.rotation, angle, way.position));
}

static const double angles[] = {0, 1e-4, 0.05, 0.5, 1.5, 3.14};

START_TEST(a_rigid_mesh_turns_through_a_still_one)
{
    uint64_t seed = 60 + (uint64_t)_i;
    const body two[] = {tumbling(rigid_confetti(seed), &seed, 0.1, angles[_i / 2], 0.6),
                        make_sheet(4)};
    check_busy_scene(two, 2, _i, SLACK);
}
END_TEST

START_TEST(two_rigid_meshes_turn)
{
    uint64_t seed = 70 + (uint64_t)_i;
    const body mesh = rigid_confetti(seed);
    const body two[] = {tumbling(mesh, &seed, 0.1, angles[_i / 2 + 3], 0.3),
                        tumbling(mesh, &seed, 0.1, 1, 0.3)};
    check_busy_scene(two, 2, _i, SLACK);
}
END_TEST

START_TEST(a_turning_mesh_meets_a_deforming_one)
{
    uint64_t seed = 80 + (uint64_t)_i;
    body two[] = {make_cloth(4, 0.15, 0.25, seed),
                  tumbling(rigid_confetti(seed), &seed, 0, 2, 0.2)};
    two[0].self = true;
    if (_i >= 2)
        two[0] = tumbling(two[0], &seed, 0.1, 1, 0.2);
    check_busy_scene(two, 2, _i, SLACK);
}
END_TEST

/* The arc bulges by 0.25 from its chord. */
START_TEST(a_mesh_swings_far_from_its_pivot)
{
    const body far = shifted(rigid_confetti(90 + (uint64_t)_i), XYZ(50, 0, 0));
    const body two[] = {
        posed(far, palpa_pose_turned(XYZ(0, 0, 1), -0.1), palpa_pose_turned(XYZ(0, 0, 1), 0.1)),
        shifted(rigid_confetti(91), XYZ(50, 0, 0))};
    check_busy_scene(two, 2, _i, 50 * SLACK);
}
END_TEST

START_TEST(many_objects_share_meshes_and_heed_groups)
{
    enum {
        COUNT = 70
    };
    const body meshes[] = {make_box(XYZ(-0.1, -0.15, -0.2), XYZ(0.1, 0.15, 0.2)),
                           scaled(make_cloth(2, 0.2, 0.3, 5), 0.5), make_triangles(NULL, 0)};
    body bodies[COUNT];
    uint64_t seed = 200 + (uint64_t)_i;
    for (size_t i = 0; i < COUNT; i++) {
        bodies[i] = tumbling(meshes[i % 9 == 8 ? 2 : i % 2], &seed, 1.2, i % 3 ? 0.3 : 0, 0.3);
        bodies[i].end_pose = i % 5 ? bodies[i].end_pose : NULL;
        bodies[i].groups = 1U << random_bits(&seed) % 4 * 10;
        bodies[i].ignores = i % 4 ? 1U << random_bits(&seed) % 4 * 10 : 0;
        bodies[i].self = i % 7 == 0;
    }
    check_busy_scene(bodies, COUNT, _i, 2 * SLACK);
}
END_TEST

START_TEST(a_callers_pairs_get_the_times_of_the_search)
{
    const body cloth = tangled_cloth(_i);
    const palpa_impacts found = impacts_of(&cloth, 1, thickness_of(_i));
    const palpa_query_def def = with_thickness(thickness_of(_i));
    size_t faces = 0;
    while (found.hits[faces].kind == PALPA_VERTEX_FACE)
        faces++;
    double *times = test_memory(found.hit_count, sizeof *times);
    for (size_t kind = 0; kind < 2; kind++) {
        const size_t first = kind * faces, count = kind ? found.hit_count - faces : faces;
        const palpa_array pairs =
            palpa_host_array(found.hits[first].vertices, PALPA_UINT32, count, sizeof(palpa_impact));
        ASSERT_OK(test_context(),
                  palpa_time_impacts(test_collider(), (palpa_features)kind,
                                     palpa_doubles(cloth.start, cloth.vertex_count),
                                     palpa_doubles(cloth.end, cloth.vertex_count), pairs, &def,
                                     palpa_doubles(times + first, count), (palpa_array){0}));
    }
    for (size_t i = 0; i < found.hit_count; i++)
        ck_assert_double_eq_tol(times[i], found.hits[i].time, 1e-4);
}
END_TEST

/* The hierarchy was made for other vertices, and the collider has answered other questions. */
START_TEST(each_frame_is_answered_afresh)
{
    const body first = tangled_cloth(0);
    palpa_object *object = make_objects(&first, 1);
    palpa_impacts found = {0};
    for (int frame = 1; frame < 4; frame++) {
        const body next = scaled(tangled_cloth(frame), frame == 2 ? 16 : 1);
        const palpa_object *fresh = make_objects(&next, 1);
        float *start = test_memory(3 * next.vertex_count, sizeof *start);
        for (size_t i = 0; i < 3 * next.vertex_count; i++)
            start[i] = (float)next.start[i];
        object->start = palpa_floats(start, next.vertex_count);
        object->end = fresh->end;
        if (frame == 3) {
            ASSERT_OK(test_context(), palpa_refit_hierarchy(object->mesh, object->start));
            object->start = (palpa_array){0};
        }
        ASSERT_OK(test_context(), palpa_find_impacts(test_collider(), object, 1, NULL, &found));
        const palpa_impacts expected = impacts_of(&next, 1, 0);
        ck_assert_uint_eq(found.hit_count, expected.hit_count);
        ck_assert_mem_eq(found.hits, expected.hits, found.hit_count * sizeof *found.hits);
    }
    palpa_free_impacts(&found);
}
END_TEST

/* Each vertex is a record of a word, its start and its end, on the host and then on the device. */
START_TEST(frames_may_be_strided_or_on_the_device)
{
    const body cloth = tangled_cloth(0);
    const palpa_impacts expected = impacts_of(&cloth, 1, 0);
    float(*records)[7] = test_memory(cloth.vertex_count, sizeof *records);
    for (size_t i = 0; i < 3 * cloth.vertex_count; i++) {
        records[i / 3][1 + i % 3] = (float)cloth.start[i];
        records[i / 3][4 + i % 3] = (float)cloth.end[i];
    }
    pal_buffer buffer = {0};
    ASSERT_OK(test_context(),
              pal_upload(test_context(), &buffer, cloth.vertex_count * sizeof *records, records));
    const body other = tangled_cloth(1);
    palpa_object *object = make_objects(&other, 1);
    object->start = object->end = (palpa_array){.data = _i ? NULL : records,
                                                .buffer = _i ? buffer.memory : NULL,
                                                .offset = sizeof(float),
                                                .count = cloth.vertex_count,
                                                .stride = sizeof *records,
                                                .type = PALPA_FLOAT32};
    object->end.offset = 4 * sizeof(float);

    palpa_impacts found = {0};
    ASSERT_OK(test_context(), palpa_prepare_collider(test_collider(), object, 1, PALPA_IMPACTS));
    ASSERT_OK(test_context(), palpa_find_impacts(test_collider(), object, 1, NULL, &found));
    ck_assert_uint_eq(found.hit_count, expected.hit_count);
    ck_assert_mem_eq(found.hits, expected.hits, found.hit_count * sizeof *found.hits);
    palpa_free_impacts(&found);
    pal_release(test_context(), &buffer);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_body_group(suite, "deforming");
    tcase_add_loop_test(group, a_cloth_hits_itself, 0, 4);
    tcase_add_loop_test(group, bodies_hit_each_other_and_those_that_ask_hit_themselves, 0, 6);
    tcase_add_loop_test(group, a_smooth_cloth_folds_over_in_places, 0, 6);
    tcase_add_loop_test(group, a_flying_cloth_hits_itself, 0, 2);
    tcase_add_loop_test(group, masks_leave_out_their_features, 0, 2);
    tcase_add_loop_test(group, excluded_triangles_take_their_vertices_and_edges_along, 0, 2);
    tcase_add_loop_test(group, an_unwelded_cloth_gives_each_pair_once, 0, 2);
    tcase_add_loop_test(group, twins_that_part_are_each_tested, 0, 4);
    tcase_add_loop_test(group, ties_and_flat_triangles_hide_no_hit, 0, 4);
    tcase_add_loop_test(group, float64_is_decided_as_it_is_far_from_the_origin, 0, 4);
    tcase_add_loop_test(group, a_callers_pairs_get_the_times_of_the_search, 0, 2);
    tcase_add_loop_test(group, frames_may_be_strided_or_on_the_device, 0, 2);
    tcase_add_test(group, each_frame_is_answered_afresh);

    group = add_body_group(suite, "rigid");
    tcase_add_loop_test(group, a_rigid_mesh_turns_through_a_still_one, 0, 12);
    tcase_add_loop_test(group, two_rigid_meshes_turn, 0, 6);
    tcase_add_loop_test(group, a_turning_mesh_meets_a_deforming_one, 0, 4);
    tcase_add_loop_test(group, a_mesh_swings_far_from_its_pivot, 0, 2);
    tcase_add_loop_test(group, many_objects_share_meshes_and_heed_groups, 0, 2);
}
