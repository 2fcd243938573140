/* Long answers, empty questions and bad input, for impacts and contacts. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bodies.h"

static const palpa_array none = {0};

#define ASSERT_REFUSED(call, part)                                                                 \
    do {                                                                                           \
        ck_assert_int_eq(call, PALPA_INVALID_ARGUMENT);                                            \
        ASSERT_CONTAINS(palpa_context_message(test_context()), part);                              \
    } while (0)

/* Two sets of `count` upright blades, which cross like a grid. Their level edges face each other,
 * 1 apart, and the rest is far off. The upper set comes down by 2, so count * count pairs hit. */
static body *make_blades(size_t count)
{
    body *two = test_memory(2, sizeof *two);
    for (size_t k = 0; k < 2; k++) {
        double *corners = test_memory(9 * count, sizeof *corners);
        for (size_t i = 0; i < 3 * count; i++) {
            const size_t blade = i / 3;
            corners[3 * i + k] = (double)blade;
            corners[3 * i + 1 - k] = i % 3 == 1 ? 2 * (double)count : -2;
            corners[3 * i + 2] = (double)k + (i % 3 == 2 ? 1000 : 0) * (k ? 1 : -1);
        }
        two[k] = make_triangles(corners, count);
    }
    two[1] = moving(two[1], XYZ(0, 0, -2));
    return two;
}

START_TEST(millions_of_hits_come_back_whole)
{
    const size_t count = 1500;
    palpa_impacts found = {0};
    ASSERT_OK(
        test_context(),
        palpa_find_impacts(test_collider(), make_objects(make_blades(count), 2), 2, NULL, &found));
    ck_assert_uint_lt(palpa_context_memory(test_context()), 256 << 20);
    ck_assert_uint_eq(found.hit_count, count * count);
    for (size_t i = 0; i < found.hit_count; i++) {
        const palpa_impact *hit = &found.hits[i];
        if (hit->vertices[0] != i / count * 3 || hit->vertices[2] != i % count * 3 ||
            !(hit->time <= 0.5 && hit->time >= 0.5 - 1e-4))
            ck_abort_msg("hit %zu is of %u and %u, at %.9g", i, hit->vertices[0], hit->vertices[2],
                         hit->time);
    }
    palpa_free_impacts(&found);
}
END_TEST

START_TEST(a_million_contacts_come_back_whole)
{
    const size_t count = 1000;
    const palpa_contacts found = contacts_of(make_blades(count), 2, 1.25);
    ck_assert_uint_lt(palpa_context_memory(test_context()), 256 << 20);
    ck_assert_uint_eq(found.count, count * count);
}
END_TEST

START_TEST(an_answer_past_the_limit_gives_its_length)
{
    const size_t count = _i ? 300 : 8;
    const palpa_object *two = make_objects(make_blades(count), 2);
    const palpa_object *few = make_objects(make_blades(2), 2);
    palpa_query_def def = palpa_default_query_def();
    def.max_count = 63;
    char number[32];
    snprintf(number, sizeof number, "%zu", count * count);

    palpa_impacts impacts = {0};
    ASSERT_OK(test_context(), palpa_find_impacts(test_collider(), few, 2, &def, &impacts));
    ck_assert_int_eq(palpa_find_impacts(test_collider(), two, 2, &def, &impacts), PALPA_TOO_MANY);
    ASSERT_CONTAINS(palpa_context_message(test_context()), number);
    ck_assert_uint_eq(impacts.needed, count * count);
    ck_assert(impacts.hit_count == 4 && impacts.hits[3].vertices[2] == 3);

    palpa_contacts contacts = {0};
    ck_assert_int_eq(palpa_find_contacts(test_collider(), two, 2, 1.25, &def, &contacts),
                     PALPA_TOO_MANY);
    ck_assert(contacts.needed == count * count && contacts.count == 0);

    /* The limit is on lists. */
    palpa_impact first;
    ASSERT_OK(test_context(), palpa_find_first_impact(test_collider(), two, 2, &def, &first));
    ck_assert_double_eq_tol(first.time, 0.5, 1e-4);

    def.max_count = impacts.needed;
    ASSERT_OK(test_context(), palpa_find_impacts(test_collider(), two, 2, &def, &impacts));
    ck_assert_uint_eq(impacts.hit_count, count * count);
    palpa_free_impacts(&impacts);
    ck_assert(!impacts.hits && impacts.hit_count == 0);
}
END_TEST

static bool cancel(void *calls, double fraction)
{
    ck_assert(fraction >= 0 && fraction <= 1);
    ++*(int *)calls;
    return false;
}

START_TEST(a_long_query_can_be_cancelled)
{
    int calls = 0;
    palpa_query_def def = palpa_default_query_def();
    def.progress = (palpa_progress){cancel, &calls};
    palpa_impacts found = {0};
    ck_assert_int_eq(
        palpa_find_impacts(test_collider(), make_objects(make_blades(3000), 2), 2, &def, &found),
        PALPA_CANCELLED);
    ck_assert(calls == 1 && !found.hits);
    ck_assert_uint_eq(impacts_of(make_blades(3), 2, 0).hit_count, 9);
}
END_TEST

START_TEST(nothing_to_test_gives_nothing)
{
    body two[] = {make_blades(3)[1], make_triangles(NULL, 0)};
    two[1].self = true;
    for (size_t count = 0; count <= 2; count++) {
        ck_assert_uint_eq(impacts_of(two, count, 2).hit_count, 0);
        ck_assert_uint_eq(contacts_of(two, count, 2).count, 0);
    }
    ASSERT_OK(test_context(), palpa_time_impacts(test_collider(), PALPA_EDGE_EDGE, none, none, none,
                                                 NULL, none, none));
}
END_TEST

/* Spoils one thing, and returns what the message must name. */
static const char *spoil(int which, palpa_object two[2], palpa_query_def *def)
{
    static const palpa_pose unturnable = {{0}, {0}}, lost = {{NAN}, {1}}, far = {{1e30}, {1}};
    static const double points[2][18] = {{[7] = NAN}, {[7] = 1e30}};
    static const uint32_t numbers[12] = {0, 2};
    switch (which) {
    case 0:
        return two[1].mesh = NULL, "object 1";
    case 1:
        return two[1].pose = &unturnable, "rotation";
    case 2:
        return two[1].pose = &lost, "position";
    case 3:
        return two[1].self = true, two[1].masks = palpa_indices(numbers, 5), "masks";
    case 4:
        return two[1].self = true, two[1].excluded = palpa_indices(numbers, 1), "excluded";
    case 5:
        return def->size = 0, "palpa_default_query_def";
    case 6:
        return two[1].pose = &far, "beyond the limit";
    case 7:
        return two[1].end_pose = &lost, "position";
    case 8:
        return two[1].end = palpa_doubles(points[1], 5), "end";
    case 9:
        return two[1].start = palpa_doubles(points[1], 5), "start";
    case 10:
    case 11:
        return two[1].end = palpa_doubles(points[which - 10], 6), "end";
    case 12:
        return two[1].start = palpa_doubles(points[0], 6), "NaN";
    case 13:
        return two[0].mesh = two[1].mesh, "share";
    default:
        return def->thickness = which == 14 ? -1 : NAN, "thickness";
    }
}

enum {
    FAULTS_OF_PLACE = 7,
    FAULTS = 16
};

START_TEST(bad_objects_are_refused_and_change_nothing)
{
    const palpa_object *good = make_objects(make_blades(2), 2);
    palpa_object two[] = {good[0], good[1]};
    palpa_query_def def = palpa_default_query_def();
    const char *cause = spoil(_i, two, &def);
    palpa_collider *collider = test_collider();
    palpa_impacts found = {0};
    palpa_contacts contacts = {0};
    palpa_impact first;
    ASSERT_OK(test_context(), palpa_find_impacts(collider, good, 2, NULL, &found));
    ASSERT_REFUSED(palpa_find_impacts(collider, two, 2, &def, &found), cause);
    ASSERT_REFUSED(palpa_find_first_impact(collider, two, 2, &def, &first), cause);
    if (_i < FAULTS_OF_PLACE)
        ASSERT_REFUSED(palpa_find_contacts(collider, two, 2, 1, &def, &contacts), cause);
    ck_assert_uint_eq(found.hit_count, 4);
    ASSERT_OK(test_context(), palpa_find_impacts(collider, good, 2, NULL, &found));
    ck_assert_uint_eq(found.hit_count, 4);
    palpa_free_impacts(&found);
}
END_TEST

START_TEST(bad_distances_are_refused)
{
    palpa_contacts found = {0};
    ASSERT_REFUSED(palpa_find_contacts(test_collider(), make_objects(make_blades(2), 2), 2,
                                       _i ? NAN : -1, NULL, &found),
                   "distance");
}
END_TEST

START_TEST(bad_pairs_are_refused)
{
    const float points[12] = {0}, spoilt[12] = {[4] = INFINITY};
    const palpa_array four = palpa_floats(points, 4);
    const palpa_array pair = palpa_indices((uint32_t[]){0, 1, 2, 3}, 1);
    float times[2] = {7, 7};
    const palpa_array out = palpa_floats(times, 1);
    palpa_collider *c = test_collider();
    const palpa_features kind = PALPA_VERTEX_FACE;
    ASSERT_REFUSED(palpa_time_impacts(c, PALPA_EDGE_FACE, four, four, pair, NULL, out, none),
                   "kind");
    ASSERT_REFUSED(
        palpa_time_impacts(c, kind, four, palpa_floats(points, 3), pair, NULL, out, none), "end");
    ASSERT_REFUSED(
        palpa_time_impacts(c, kind, four, palpa_floats(spoilt, 4), pair, NULL, out, none), "end");
    ASSERT_REFUSED(palpa_time_impacts(c, kind, four, four,
                                      palpa_indices((uint32_t[]){0, 1, 2, 4}, 1), NULL, out, none),
                   "pairs");
    ASSERT_REFUSED(
        palpa_time_impacts(c, kind, four, four, pair, NULL, palpa_floats(times, 2), none), "times");
    ck_assert_float_eq(times[0], 7);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_body_group(suite, "limits");
    tcase_add_test(group, millions_of_hits_come_back_whole);
    tcase_add_test(group, a_million_contacts_come_back_whole);
    tcase_add_loop_test(group, an_answer_past_the_limit_gives_its_length, 0, 2);
    tcase_add_test(group, a_long_query_can_be_cancelled);
    tcase_add_test(group, nothing_to_test_gives_nothing);

    group = add_body_group(suite, "refusals");
    tcase_add_loop_test(group, bad_objects_are_refused_and_change_nothing, 0, FAULTS);
    tcase_add_loop_test(group, bad_distances_are_refused, 0, 2);
    tcase_add_test(group, bad_pairs_are_refused);
}
