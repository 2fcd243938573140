/* The overlapping pairs of many boxes, against testing every two. */
#include <math.h>
#include <stdlib.h>

#include "box_scenes.h"
#include "palpa/opencl.h"
#include "support/jobs.h"

static palpa_broad_phase *phase;

static void open_phase(void)
{
    ASSERT_OK(test_context(), palpa_create_broad_phase(test_context(), &phase));
}

static void close_phase(void)
{
    palpa_destroy_broad_phase(phase);
}

static palpa_overlap_def def_for(const scene *s)
{
    palpa_overlap_def def = palpa_default_overlap_def();
    def.masks = palpa_indices((const uint32_t *)s->masks, s->masks ? s->count : 0);
    return def;
}

/* Frees the scene, and returns the number of pairs. */
static size_t check_scene(palpa_context *context, palpa_broad_phase *with, scene s)
{
    const palpa_overlap_def def = def_for(&s);
    palpa_overlaps found = {0};
    size_t count = SIZE_MAX;
    ASSERT_OK(context, palpa_find_overlaps(with, s.boxes, &def, &found));
    ASSERT_OK(context, palpa_count_overlaps(with, s.boxes, &def, &count));
    check_box_pairs(&s, (const uint32_t *)found.pairs, found.count);
    ck_assert_uint_eq(count, found.count);
    palpa_free_overlaps(&found);
    free_box_scene(&s);
    return count;
}

START_TEST(a_few_boxes_pair_as_brute_force_says)
{
    static const layout kinds[] = {UNBOUNDED, DENORMAL, LATTICE, ON_A_MAP};
    scene s = make_box_scene(kinds[_i], 77, _i >= 2 ? PALPA_FLOAT64 : PALPA_FLOAT32, 1);
    if (_i == 0)
        add_box_masks(&s, 1);
    ck_assert_uint_gt(check_scene(test_context(), phase, s), 0);
}
END_TEST

START_TEST(every_layout_pairs_as_brute_force_says)
{
    const layout kind = (layout)(_i / 2);
    const palpa_type type = _i % 2 ? PALPA_FLOAT64 : PALPA_FLOAT32;
    const bool heaped = kind == AT_A_POINT || (kind >= FAR_OUT && type == PALPA_FLOAT32);
    const scene s = make_box_scene(kind, heaped ? 1100 : 5003, type, (uint64_t)_i);
    ck_assert_uint_gt(check_scene(test_context(), phase, s), 100);
}
END_TEST

START_TEST(masks_leave_out_just_the_pairs_that_they_name)
{
    scene s = make_box_scene(_i ? DENSE : UNBOUNDED, 6000, PALPA_FLOAT32, 7);
    add_box_masks(&s, 7);
    check_scene(test_context(), phase, s);
}
END_TEST

/* Float64 that float32 holds needs no second look, until one side is moved by the least step. */
START_TEST(one_precise_side_among_whole_numbers_counts)
{
    static const double first_ends[] = {1, 1 - 0x1p-53};
    double sides[300][6] = {{0}};
    for (size_t i = 0; i < 300; i++)
        sides[i][0] = (double)i, sides[i][3] = (double)i + 1;
    for (size_t k = 0; k < 4; k++) {
        size_t count = 0;
        sides[0][3] = first_ends[k % 2];
        sides[299][0] = k / 2 ? 299 + 0x1p-44 : 299;
        ASSERT_OK(test_context(),
                  palpa_count_overlaps(phase, palpa_doubles(*sides, 300), NULL, &count));
        ck_assert_uint_eq(count, 299 - k % 2 - k / 2);
    }
}
END_TEST

START_TEST(many_boxes_pair_as_brute_force_says)
{
    check_scene(test_context(), phase,
                make_box_scene(_i ? CLUSTERS : RODS, 17000, PALPA_FLOAT32, 5));
}
END_TEST

/* One phase serves them all, so what an earlier frame left must not matter. */
START_TEST(frames_of_any_count_layout_and_type_follow_one_another)
{
    static const size_t edges[] = {0, 1, 2, 7, 8, 9, 63, 64, 65, 511, 512, 513, 4096, 4097};
    uint64_t seed = 9;
    for (size_t frame = 0; frame < 150; frame++) {
        const bool edge = frame < PAL_LENGTH(edges);
        const size_t count = edge ? edges[frame] : random_bits(&seed) % 700;
        const layout kind = edge ? DENSE : random_bits(&seed) % LAYOUTS;
        scene s = make_box_scene(kind, count, frame % 2 ? PALPA_FLOAT64 : PALPA_FLOAT32, frame);
        if (frame % 3 == 0)
            add_box_masks(&s, frame);
        check_scene(test_context(), phase, s);
    }
}
END_TEST

START_TEST(every_tuning_gives_the_same_pairs)
{
    palpa_context *context = tuned_context(_i);
    palpa_broad_phase *tuned = NULL;
    ASSERT_OK(context, palpa_create_broad_phase(context, &tuned));
    for (layout kind = 0; kind < LAYOUTS; kind++) {
        const palpa_type type = kind % 2 || kind >= FAR_OUT ? PALPA_FLOAT64 : PALPA_FLOAT32;
        scene s = make_box_scene(kind, kind == AT_A_POINT ? 601 : 4201, type, 3);
        if (kind % 3 == 1)
            add_box_masks(&s, 3);
        check_scene(context, tuned, s);
    }
    palpa_destroy_broad_phase(tuned);
    ck_assert_uint_eq(palpa_context_memory(context), 0);
    palpa_destroy_context(context);
}
END_TEST

START_TEST(the_least_gap_parts_two_boxes_and_signed_zeros_do_not)
{
    const double doubles[4][6] = {{-1, 0, 0, -0.0, 1, 1},
                                  {0, 0, 0, 1, 1, 1},
                                  {1 + 0x1p-52, 0, 0, 2, 1, 1},
                                  {0x1p-1074, 1, 1, 0.5, 2, 2}};
    palpa_overlaps found = {0};
    ASSERT_OK(test_context(), palpa_find_overlaps(phase, palpa_doubles(*doubles, 4), NULL, &found));
    ck_assert_uint_eq(found.count, 2);
    const uint32_t expected[2][2] = {{0, 1}, {1, 3}};
    ck_assert(memcmp(found.pairs, expected, sizeof expected) == 0);
    palpa_free_overlaps(&found);
}
END_TEST

START_TEST(strided_and_device_arrays_give_what_packed_ones_give)
{
    enum {
        COUNT = 41,
        ROOM = 400,
        WORDS = 9 /* one spare, a box, and its masks */
    };
    palpa_context *context = test_context();
    scene s = make_box_scene(SCATTERED, COUNT, PALPA_FLOAT32, 2);
    add_box_masks(&s, 2);
    uint32_t records[COUNT][WORDS] = {{0}}, written[ROOM][3], pairs[ROOM][2];
    double wide[COUNT][7];
    for (size_t i = 0; i < COUNT; i++) {
        memcpy(records[i] + 1, s.floats[i], sizeof *s.floats);
        memcpy(records[i] + 7, s.masks[i], sizeof *s.masks);
        memcpy(wide[i], s.sides[i], sizeof *s.sides);
    }
    pal_buffer in = {0}, out = {0};
    memset(written, 0xff, sizeof written);
    ASSERT_OK(context, pal_upload(context, &in, sizeof records, records));
    ASSERT_OK(context, pal_upload(context, &out, sizeof written, written));
    palpa_overlap_def def = palpa_default_overlap_def();
    def.masks = palpa_device_array(in.memory, PALPA_UINT32, 28, COUNT, sizeof *records);
    const palpa_array inputs[] = {
        palpa_device_array(in.memory, PALPA_FLOAT32, 4, COUNT, sizeof *records),
        palpa_host_array(*records + 1, PALPA_FLOAT32, COUNT, sizeof *records),
        palpa_host_array(wide, PALPA_FLOAT64, COUNT, sizeof *wide)};
    const palpa_array to = palpa_device_array(out.memory, PALPA_UINT32, 4, ROOM, sizeof *written);
    size_t count = 0;
    ASSERT_OK(context, palpa_write_overlaps(phase, inputs[_i], &def, to, &count));
    ASSERT_OK(context, pal_read(context, out, 0, sizeof written, written));
    for (size_t i = 0; i < ROOM; i++) {
        memcpy(pairs[i], written[i] + 1, sizeof *pairs);
        ck_assert(written[i][0] == UINT32_MAX && (i < count || written[i][1] == UINT32_MAX));
    }
    ck_assert_uint_gt(count, 0);
    check_box_pairs(&s, *pairs, count);

    int64_t longs[ROOM][2];
    ASSERT_OK(context,
              palpa_write_overlaps(phase, inputs[_i], &def,
                                   palpa_host_array(longs, PALPA_INT64, count, 0), &count));
    for (size_t i = 0; i < count; i++)
        ck_assert(longs[i][0] == pairs[i][0] && longs[i][1] == pairs[i][1]);
    pal_release(context, &in);
    pal_release(context, &out);
    free_box_scene(&s);
}
END_TEST

START_TEST(too_many_pairs_are_an_error_with_their_count)
{
    scene s = make_box_scene(AT_A_POINT, 100, PALPA_FLOAT32, 0);
    palpa_overlap_def def = palpa_default_overlap_def();
    palpa_overlaps found = {0};
    ASSERT_OK(test_context(), palpa_find_overlaps(phase, palpa_floats(*s.floats, 2), &def, &found));
    def.max_count = 4949;
    ck_assert_int_eq(palpa_find_overlaps(phase, s.boxes, &def, &found), PALPA_TOO_MANY);
    ck_assert(found.needed == 4950 && found.count == 1 && found.pairs[0][1] == 1);
    ASSERT_CONTAINS(palpa_context_message(test_context()), "there are 4950 overlapping pairs");
    def.max_count = 4950;
    ASSERT_OK(test_context(), palpa_find_overlaps(phase, s.boxes, &def, &found));

    uint32_t one[2] = {9, 9};
    size_t count = 0;
    ck_assert_int_eq(palpa_write_overlaps(phase, s.boxes, NULL, palpa_indices(one, 1), &count),
                     PALPA_TOO_MANY);
    ck_assert(count == 4950 && one[0] == 9);
    palpa_free_overlaps(&found);
    free_box_scene(&s);
}
END_TEST

/* For a driver that silently ends long loops. */
START_TEST(a_long_search_is_whole_or_an_error)
{
    scene s =
        make_box_scene(AT_A_POINT, pal_limits_loops(test_context()) ? 1500 : 20, PALPA_FLOAT32, 0);
    palpa_overlaps found = {0};
    const palpa_status status = palpa_find_overlaps(phase, s.boxes, NULL, &found);
    if (status == PALPA_OK)
        check_box_pairs(&s, (const uint32_t *)found.pairs, found.count);
    else
        ck_assert(status == PALPA_DEVICE_ERROR && pal_limits_loops(test_context()));
    palpa_free_overlaps(&found);
    free_box_scene(&s);
}
END_TEST

/* Testing all 4.5e10 pairs would outlast the suite's time limit. */
START_TEST(a_heap_is_refused_unless_its_boxes_ignore_each_other)
{
    const size_t total = 300000, before = palpa_context_memory(test_context());
    scene s = make_box_scene(AT_A_POINT, total, PALPA_FLOAT32, 0);
    palpa_overlaps found = {0};
    ck_assert_int_eq(palpa_find_overlaps(phase, s.boxes, NULL, &found), PALPA_TOO_MANY);
    ck_assert_uint_eq(found.needed, (size_t)PALPA_MAX_PAIRS + 1);
    ck_assert_uint_lt(palpa_context_memory(test_context()) - before, 200 * total);

    s.masks = calloc(total, sizeof *s.masks);
    for (size_t i = 0; i + 1 < total; i++)
        s.masks[i][0] = _i ? 1U << i % 5 : 1, s.masks[i][1] = _i ? 31 : 1;
    const palpa_overlap_def def = def_for(&s);
    ASSERT_OK(test_context(), palpa_find_overlaps(phase, s.boxes, &def, &found));
    ck_assert_uint_eq(found.count, total - 1);
    for (size_t i = 0; i < found.count; i++)
        if (found.pairs[i][0] != i || found.pairs[i][1] != total - 1)
            ck_abort_msg("pair %zu is wrong", i);
    palpa_free_overlaps(&found);
    free_box_scene(&s);
}
END_TEST

/* Shuffled, and more than one launch takes. Each box touches just the next along the row. */
START_TEST(a_million_boxes_take_under_200_bytes_each)
{
    const size_t total = 1100009, step = 700001, before = palpa_context_memory(test_context());
    double(*sides)[6] = calloc(total, sizeof *sides);
    for (size_t i = 0; i < total; i++)
        sides[i * step % total][0] = (double)i, sides[i * step % total][3] = (double)i + 1;
    palpa_overlaps found = {0};
    ASSERT_OK(test_context(),
              palpa_find_overlaps(phase, palpa_doubles(*sides, total), NULL, &found));
    ck_assert_uint_lt(palpa_context_memory(test_context()) - before, 200 * total);
    ck_assert_uint_eq(found.count, total - 1);
    for (size_t i = 0, last = 0; i < found.count; i++) {
        const uint32_t *pair = found.pairs[i];
        const size_t rank = pair[0] * total + pair[1];
        if (rank <= last || pair[0] > pair[1] || fabs(sides[pair[0]][0] - sides[pair[1]][0]) != 1)
            ck_abort_msg("pair %zu is wrong", i);
        last = rank;
    }
    palpa_free_overlaps(&found);
    free(sides);
}
END_TEST

typedef struct watcher {
    double last, cancel_at;
    size_t reports;
} watcher;

static bool watch(void *user, double fraction)
{
    watcher *w = user;
    ck_assert(fraction >= w->last && fraction <= 1);
    w->last = fraction;
    w->reports++;
    return fraction < w->cancel_at;
}

START_TEST(progress_rises_to_one_and_cancelling_leaves_the_list)
{
    scene s = make_box_scene(DENSE, 40000, PALPA_FLOAT32, 4);
    watcher w = {0, 2, 0};
    palpa_overlap_def def = palpa_default_overlap_def();
    def.progress = (palpa_progress){watch, &w};
    palpa_overlaps watched = {0}, plain = {0};
    ASSERT_OK(test_context(), palpa_find_overlaps(phase, s.boxes, &def, &watched));
    ck_assert(w.last == 1 && w.reports > 2);
    w = (watcher){0};
    ck_assert_int_eq(palpa_find_overlaps(phase, s.boxes, &def, &watched), PALPA_CANCELLED);
    ck_assert_uint_eq(w.reports, 1);
    ASSERT_OK(test_context(), palpa_find_overlaps(phase, s.boxes, NULL, &plain));
    ck_assert_uint_eq(watched.count, plain.count);
    ck_assert(memcmp(watched.pairs, plain.pairs, plain.count * sizeof *plain.pairs) == 0);
    palpa_free_overlaps(&watched);
    palpa_free_overlaps(&plain);
    free_box_scene(&s);
}
END_TEST

static void check_refusal(palpa_array boxes, const palpa_overlap_def *def, const char *message)
{
    palpa_overlaps found = {0};
    ck_assert_int_eq(palpa_find_overlaps(phase, boxes, def, &found), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), message);
    ck_assert_ptr_null(found.pairs);
}

START_TEST(bad_boxes_are_refused_with_the_cause)
{
    scene s =
        make_box_scene(SCATTERED, _i / 2 ? 5000 : 50, _i % 2 ? PALPA_FLOAT64 : PALPA_FLOAT32, 6);
    s.sides[49][4] = s.floats[49][4] = NAN;
    check_refusal(s.boxes, NULL, "box 49 has a NaN in y");
    s.sides[31][0] = s.floats[31][0] = -NAN;
    check_refusal(s.boxes, NULL, "box 31 has a NaN in x");
    s.sides[17][5] = s.floats[17][5] = 1;
    s.sides[17][2] = 1 + 0x1p-52, s.floats[17][2] = 1 + 0x1p-23F;
    check_refusal(s.boxes, NULL, "box 17 has a min of 1.000000");

    pal_buffer in = {0};
    s.floats[3][0] = NAN;
    ASSERT_OK(test_context(), pal_upload(test_context(), &in, 50 * sizeof *s.floats, s.floats));
    check_refusal(palpa_device_array(in.memory, PALPA_FLOAT32, 24, 49, 0), NULL, "box 2 has a NaN");
    pal_release(test_context(), &in);
    free_box_scene(&s);
}
END_TEST

START_TEST(bad_calls_are_refused)
{
    const float sides[12] = {0};
    const uint32_t masks[2] = {0};
    palpa_overlap_def def = {0};
    check_refusal(palpa_floats(sides, 2), &def, "palpa_default_overlap_def()");
    def = palpa_default_overlap_def();
    def.masks = palpa_indices(masks, 1);
    check_refusal(palpa_floats(sides, 2), &def, "1 items, but there are 2 boxes");
    check_refusal(palpa_floats(sides, PALPA_MAX_BOXES + 1), NULL, "more than the limit");
    check_refusal(palpa_indices(masks, 1), NULL, "boxes: the array's type");
    ck_assert_int_eq(palpa_find_overlaps(phase, palpa_floats(sides, 2), NULL, NULL),
                     PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_count_overlaps(NULL, palpa_floats(sides, 2), NULL, &(size_t){0}),
                     PALPA_INVALID_ARGUMENT);
}
END_TEST

static TCase *add_phase_group(Suite *suite, const char *name)
{
    TCase *group = add_group(suite, name);
    tcase_add_checked_fixture(group, open_phase, close_phase);
    return group;
}

void add_tests(Suite *suite)
{
    TCase *group = add_phase_group(suite, "small");
    tcase_add_loop_test(group, a_few_boxes_pair_as_brute_force_says, 0, 4);
    tcase_add_test(group, the_least_gap_parts_two_boxes_and_signed_zeros_do_not);
    tcase_add_loop_test(group, strided_and_device_arrays_give_what_packed_ones_give, 0, 1);
    tcase_add_test(group, a_long_search_is_whole_or_an_error);

    group = add_phase_group(suite, "brute_force");
    tcase_add_loop_test(group, every_layout_pairs_as_brute_force_says, 0, 2 * LAYOUTS);
    tcase_add_loop_test(group, many_boxes_pair_as_brute_force_says, 0, 2);
    tcase_add_loop_test(group, masks_leave_out_just_the_pairs_that_they_name, 0, 2);
    tcase_add_test(group, one_precise_side_among_whole_numbers_counts);
    tcase_add_test(group, frames_of_any_count_layout_and_type_follow_one_another);
    tcase_add_loop_test(group, strided_and_device_arrays_give_what_packed_ones_give, 1, 3);

    group = add_phase_group(suite, "limits");
    tcase_add_test(group, too_many_pairs_are_an_error_with_their_count);
    tcase_add_loop_test(group, a_heap_is_refused_unless_its_boxes_ignore_each_other, 0, 2);
    tcase_add_test(group, a_million_boxes_take_under_200_bytes_each);
    tcase_add_test(group, progress_rises_to_one_and_cancelling_leaves_the_list);
    tcase_add_loop_test(group, bad_boxes_are_refused_with_the_cause, 0, 4);
    tcase_add_test(group, bad_calls_are_refused);

    tcase_add_loop_test(add_group(suite, "tunings"), every_tuning_gives_the_same_pairs, 0,
                        TEST_TUNINGS);
}
