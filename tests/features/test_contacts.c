/* Contacts, against closed forms and brute force. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"

typedef struct verdict {
    palpa_contacts found;
    double distance, slack;
    size_t seen;
} verdict;

static point point_of(const float p[3])
{
    return (point){p[0], p[1], p[2]};
}

static bool weights_give_point(const feature *f, const float weights[4], point given, double slack)
{
    point corners[3], sum = {0};
    place_feature(f, 0, corners);
    wide total = 0;
    for (uint32_t k = 0; k < 4; k++) {
        if (k < f->count ? !(weights[k] >= 0) : weights[k] != 0)
            return false;
        total += weights[k];
        sum = k < f->count ? plus(sum, weights[k], corners[k]) : sum;
    }
    return fabsl(total - 1) <= 1e-6 && distance_between(sum, given) <= slack;
}

static const char *fault_in_record(const feature *a, const feature *b, const palpa_contact *c,
                                   wide gap, double slack)
{
    const point first = point_of(c->points[0]), second = point_of(c->points[1]);
    const point normal = point_of(c->normal);
    if (!weights_give_point(a, c->weights[0], first, slack) ||
        !weights_give_point(b, c->weights[1], second, slack))
        return "has weights that do not give its points";
    if (!(fabsl(c->gap - gap) <= slack))
        return "has the wrong gap";
    if (!(fabsl(dot_of(normal, normal) - 1) <= 1e-5) &&
        (gap > slack || dot_of(normal, normal) != 0))
        return "has a normal that is not of unit length";
    if (!(distance_between(plus(second, c->gap, normal), first) <= 2 * slack))
        return "has a normal that does not lead from side 1 to side 0";
    return NULL;
}

static void check_pair(const feature *a, const feature *b, void *data)
{
    verdict *v = data;
    palpa_contact pair = {.kind = a->count == 1   ? PALPA_VERTEX_FACE
                                  : b->count == 2 ? PALPA_EDGE_EDGE
                                                  : PALPA_EDGE_FACE,
                          .objects = {a->object, b->object},
                          .triangle = b->triangle};
    for (uint32_t k = 0; k < 4; k++) {
        pair.vertices[0][k] = k < a->count ? a->vertices[k] : PALPA_NO_VERTEX;
        pair.vertices[1][k] = k < b->count ? b->vertices[k] : PALPA_NO_VERTEX;
    }
    const palpa_contact *c = v->found.count ? bsearch(&pair, v->found.contacts, v->found.count,
                                                      sizeof pair, compare_contacts)
                                            : NULL;
    v->seen += c != NULL;
    const wide gap = pair.kind == PALPA_EDGE_FACE ? 0 : distance_at(a, b, 0);
    const wide depth = pair.kind == PALPA_VERTEX_FACE ? 1 : depth_inside(a, b);
    const char *fault = NULL;
    if (!c && gap <= v->distance && depth > 1e-3)
        fault = "is missed";
    else if (c && (gap > v->distance + v->slack || depth < -1e-3))
        fault = "is made up";
    else if (c)
        fault = fault_in_record(a, b, c, gap, v->slack);
    if (fault)
        ck_abort_msg("kind %u, %d %d and %d %d %d of objects %u and %u %s: gap %Lg, depth %Lg",
                     pair.kind, (int)pair.vertices[0][0], (int)pair.vertices[0][1],
                     (int)pair.vertices[1][0], (int)pair.vertices[1][1], (int)pair.vertices[1][2],
                     a->object, b->object, fault, gap, depth);
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static palpa_contacts check_contacts(const body *bodies, size_t count, double distance,
                                     double slack)
{
    verdict v = {contacts_of(bodies, count, distance), distance, slack, 0};
    for (palpa_features kind = PALPA_VERTEX_FACE; kind <= PALPA_EDGE_FACE; kind++)
        for_each_pair(bodies, count, kind, distance + slack, check_pair, &v);
    ck_assert_msg(v.seen == v.found.count, "%zu contacts were not asked for, or are far apart",
                  v.found.count - v.seen);

    uint64_t *keys = test_memory(v.seen, sizeof *keys);
    for (size_t i = 0; i < v.seen; i++)
        keys[i] = v.found.contacts[i].key;
    qsort(keys, v.seen, sizeof *keys, compare_keys);
    for (size_t i = 1; i < v.seen; i++)
        if (keys[i] == keys[i - 1])
            ck_abort_msg("two contacts have one key");
    return v.found;
}

static void check_every_kind(const body *bodies, size_t count, double distance, double slack)
{
    const palpa_contacts found = check_contacts(bodies, count, distance, slack);
    size_t kinds[3] = {0};
    for (size_t i = 0; i < found.count; i++)
        kinds[found.contacts[i].kind]++;
    ck_assert_uint_gt(kinds[PALPA_EDGE_FACE], 0);
    ck_assert(distance == 0 || (kinds[PALPA_VERTEX_FACE] > 0 && kinds[PALPA_EDGE_EDGE] > 0));
}

static body still(body b)
{
    b.end = NULL;
    return b;
}

static body crumpled_cloth(uint64_t seed)
{
    body cloth = still(make_cloth(9, 0.1, 0, seed));
    cloth.self = true;
    return cloth;
}

static const double distances[] = {0.03, 0, 0.003, 0.2};

START_TEST(a_cloth_is_near_itself)
{
    const body cloth = crumpled_cloth((uint64_t)_i);
    check_every_kind(&cloth, 1, distances[_i], SLACK);
}
END_TEST

START_TEST(placed_objects_are_near_each_other)
{
    const body meshes[] = {make_box(XYZ(-0.1, -0.15, -0.2), XYZ(0.1, 0.15, 0.2)),
                           still(make_confetti(12, 0.2, 0, 4)), still(make_cloth(3, 0.3, 0, 5))};
    body bodies[30];
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < 30; i++) {
        const palpa_pose pose = random_pose(&seed, 1);
        bodies[i] = posed(meshes[i % 3], pose, pose);
        bodies[i].end_pose = NULL;
        bodies[i].groups = 1U << i % 4;
        bodies[i].ignores = i % 5 ? 0 : 6;
        bodies[i].self = i % 7 == 0;
    }
    check_every_kind(bodies, 30, distances[_i], SLACK);
}
END_TEST

START_TEST(masks_and_excluded_pairs_leave_out_contacts)
{
    body cloth = crumpled_cloth(11);
    const size_t all = contacts_of(&cloth, 1, 0.05).count;
    uint32_t *numbers = test_memory(400, sizeof *numbers);
    uint64_t seed = 1;
    for (uint32_t i = 0; i < 400; i++)
        numbers[i] = _i ? (i / 2 + i % 2 * (1 + random_bits(&seed) % 24)) % 162
                        : random_bits(&seed) % 3 != 0;
    cloth.masks = _i ? NULL : numbers;
    cloth.excluded = _i ? numbers : NULL;
    cloth.excluded_count = _i ? 200 : 0;
    ck_assert_uint_lt(check_contacts(&cloth, 1, 0.05, SLACK).count, all);
}
END_TEST

START_TEST(an_unwelded_cloth_has_no_more_contacts)
{
    const body cloth = crumpled_cloth(12), soup = still(unwelded(cloth));
    ck_assert_uint_eq(contacts_of(&soup, 1, 0.05).count, contacts_of(&cloth, 1, 0.05).count);
}
END_TEST

START_TEST(flat_triangles_and_parallel_edges_give_sound_records)
{
    body two[] = {still(make_confetti(40, 0.25, 0, (uint64_t)_i)), make_sheet(4)};
    for (size_t i = 0; i < 3 * two[0].vertex_count; i++) {
        double *x = two[0].start + i;
        *x = i / 9 % 3 == 0 && i % 9 >= 6 ? (x[-3] + x[-6]) / 2 : round(*x * 8) / 8;
    }
    ck_assert_uint_gt(check_contacts(two, 2, _i * 0.125, SLACK).count, 10);
}
END_TEST

START_TEST(stacked_boxes_touch_on_their_common_square)
{
    const double scale = (double[]){1, 0x1p-10, 0x1p10}[_i % 3], lift = _i < 3 ? 0 : 0x1p-16;
    const body two[] = {scaled(make_box(XYZ(0, 0, 0), XYZ(1, 1, 1)), scale),
                        scaled(make_box(XYZ(0.25, 0.25, 1 + lift), XYZ(0.75, 0.75, 1.5)), scale)};
    const palpa_contacts found = check_contacts(two, 2, lift * scale, 1e-6 * scale);
    ck_assert_uint_ge(found.count, 4);
    for (const palpa_contact *c = found.contacts; c < found.contacts + found.count; c++) {
        for (size_t side = 0; side < 2; side++) {
            const float *p = c->points[side];
            ck_assert(fabs(p[0] / scale - 0.5) <= 0.25 + 1e-6);
            ck_assert(fabs(p[1] / scale - 0.5) <= 0.25 + 1e-6);
            ck_assert_double_eq_tol(p[2] / scale, 1 + lift * c->objects[side], 1e-6);
        }
        ck_assert_double_eq_tol(c->gap / scale, lift, 1e-7);
        if (c->objects[1] == 0)
            ck_assert_double_eq_tol(c->normal[2], 1, 1e-6);
        else
            ck_assert_double_le(c->normal[2], 0);
    }
    ck_assert(lift == 0 || contacts_of(two, 2, 0).count == 0);
}
END_TEST

/* No vertex is near the other triangle. */
START_TEST(an_edge_through_a_face_is_a_contact)
{
    const body two[] = {make_triangles((double[]){0, 0, 0, 4, 0, 0, 0, 4, 0}, 1),
                        make_triangles((double[]){1, 1, -1, 1, 1, 3, 2, 1, 1}, 1)};
    const palpa_contacts found = check_contacts(two, 2, 0.01, SLACK);
    ck_assert_uint_eq(found.count, 2);
    const palpa_contact *c = found.contacts;
    ck_assert_uint_eq(c->kind, PALPA_EDGE_FACE);
    ck_assert_double_eq_tol(c->weights[0][1], 0.25, 1e-6);
    ck_assert_double_eq_tol(c->weights[1][0], 0.5, 1e-6);
    ck_assert_double_eq_tol(c->normal[2], 1, 1e-6);
}
END_TEST

START_TEST(keys_last_from_frame_to_frame)
{
    body two[] = {crumpled_cloth(20), still(make_confetti(40, 0.1, 0, 21))};
    const palpa_contacts before = contacts_of(two, 2, 0.03);
    two[1] = shifted(two[1], XYZ(0.01, 0, 0.01));
    const palpa_contacts after = contacts_of(two, 2, 0.04);
    size_t common = 0;
    for (size_t i = 0; i < before.count; i++)
        for (size_t j = 0; j < after.count; j++) {
            const bool same = compare_contacts(&before.contacts[i], &after.contacts[j]) == 0;
            if (same != (before.contacts[i].key == after.contacts[j].key))
                ck_abort_msg("contacts %zu and %zu", i, j);
            common += same;
        }
    ck_assert(common > 100 && common < after.count);
}
END_TEST

START_TEST(a_tiny_cloth_agrees_with_brute_force)
{
    body cloth = still(make_cloth(2, 0.4, 0, 3));
    cloth.self = true;
    ck_assert_uint_gt(check_contacts(&cloth, 1, 0.25, SLACK).count, 0);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_body_group(suite, "contacts");
    tcase_add_loop_test(group, a_cloth_is_near_itself, 0, 4);
    tcase_add_loop_test(group, placed_objects_are_near_each_other, 0, 3);
    tcase_add_loop_test(group, masks_and_excluded_pairs_leave_out_contacts, 0, 2);
    tcase_add_test(group, an_unwelded_cloth_has_no_more_contacts);
    tcase_add_loop_test(group, flat_triangles_and_parallel_edges_give_sound_records, 0, 3);
    tcase_add_loop_test(group, stacked_boxes_touch_on_their_common_square, 0, 6);
    tcase_add_test(group, keys_last_from_frame_to_frame);

    group = add_body_group(suite, "small");
    tcase_add_test(group, an_edge_through_a_face_is_a_contact);
    tcase_add_test(group, a_tiny_cloth_agrees_with_brute_force);
}
