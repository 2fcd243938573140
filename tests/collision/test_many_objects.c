/* Heaps of objects whose boxes all overlap, so that their pairs come in parts. */
#include <stdlib.h>

#include "crowd_scenes.h"

typedef struct heap {
    palpa_hierarchy *slope;
    palpa_pose *poses;
    palpa_object *objects;
} heap;

/* Copies of a sloping triangle, each two at one height, and all within a tenth of its size. */
static heap make_heap(size_t count, double step)
{
    const float vertices[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    heap h = {NULL, calloc(count, sizeof *h.poses), calloc(count, sizeof *h.objects)};
    ASSERT_OK(test_context(),
              palpa_create_hierarchy(test_context(), palpa_floats(vertices, 3),
                                     palpa_indices((uint32_t[]){0, 1, 2}, 1), &h.slope));
    for (size_t i = 0; i < count; i++) {
        h.poses[i] = palpa_pose_at(0, 0, step * (double)(i - i % 2));
        h.objects[i] = (palpa_object){.mesh = h.slope, .pose = h.poses + i};
    }
    return h;
}

static void free_heap(heap *h)
{
    palpa_destroy_hierarchy(h->slope);
    free(h->poses);
    free(h->objects);
}

static bool count_report(void *reports, double fraction)
{
    (void)fraction;
    ++*(size_t *)reports;
    return true;
}

START_TEST(a_million_pairs_of_objects_come_in_parts)
{
    const size_t count = 1500;
    heap h = make_heap(count, 0x1p-14);
    size_t reports = 0, eager_reports = 0;
    palpa_query_def def = palpa_default_query_def();
    def.progress = (palpa_progress){count_report, &reports};
    palpa_intersections found = {0};
    ASSERT_OK(test_context(), palpa_find_intersections(collider, h.objects, count, &def, &found));
    ck_assert_uint_eq(found.count, count / 2);
    for (size_t i = 0; i < found.count; i++)
        ck_assert(found.pairs[i].objects[0] == 2 * i && found.pairs[i].objects[1] == 2 * i + 1);

    bool touching = false;
    def.progress.user = &eager_reports;
    ASSERT_OK(test_context(), palpa_any_intersection(collider, h.objects, count, &def, &touching));
    ck_assert(touching);
    ck_assert_uint_lt(eager_reports, reports);
    palpa_free_intersections(&found);
    free_heap(&h);
}
END_TEST

/* Listing their 5e9 pairs of boxes would outlast the suite's time limit. */
START_TEST(objects_that_ignore_each_other_are_not_paired)
{
    const size_t count = 100000, stranger = 777;
    heap h = make_heap(count, 0);
    for (size_t i = 0; i < count; i++)
        h.objects[i].groups = h.objects[i].ignores = i != stranger;
    palpa_intersections found = {0};
    ASSERT_OK(test_context(), palpa_find_intersections(collider, h.objects, count, NULL, &found));
    ck_assert_uint_eq(found.count, count - 1);
    for (size_t i = 0; i < found.count; i++)
        if (found.pairs[i].objects[i < stranger] != stranger)
            ck_abort_msg("pair %zu is wrong", i);
    palpa_free_intersections(&found);
    free_heap(&h);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_collider_group(suite, "heaps");
    tcase_add_test(group, a_million_pairs_of_objects_come_in_parts);
    tcase_add_test(group, objects_that_ignore_each_other_are_not_paired);
}
