/* The overlapping pairs of many boxes, against testing every two. */
#include <math.h>
#include <stdlib.h>

#include "palpa/opencl.h"
#include "support/jobs.h"

typedef enum layout {
    SCATTERED,
    DENSE,
    SIX_ORDERS,
    RODS,
    ONE_COVERS_ALL,
    IN_A_PLANE,
    ON_A_LINE,
    AT_A_POINT,
    CLUSTERS,
    NESTED_CLUSTERS,
    LATTICE, /* whose neighbours touch, or in float64 miss by a rounding error */
    UNBOUNDED,
    DENORMAL,
    FAR_OUT,      /* where float32 cannot tell the boxes apart */
    BEYOND_FLOAT, /* infinite as float32 */
    LAYOUTS
} layout;

typedef struct scene {
    size_t count;
    double (*sides)[6];
    float (*floats)[6];
    uint32_t (*masks)[2]; /* or NULL */
    palpa_array boxes;
} scene;

static palpa_broad_phase *phase;

static void open_phase(void)
{
    ASSERT_OK(test_context(), palpa_create_broad_phase(test_context(), &phase));
}

static void close_phase(void)
{
    palpa_destroy_broad_phase(phase);
}

/* Box i's two sides on one axis. */
static void place(layout kind, size_t count, size_t i, size_t axis, uint64_t *seed, double *box)
{
    const double width = 1.5 * cbrt((double)count);
    double low = random_between(seed, -width / 2, width / 2), size = random_between(seed, 0.2, 1.8);
    if (kind == DENSE)
        size *= 4;
    else if (kind == SIX_ORDERS)
        size *= width * pow(10, -(double)(i % 61) / 10 - 0.5);
    else if (kind == RODS)
        size *= axis == i % 3 ? width / 2 : 0.1;
    else if (kind == ONE_COVERS_ALL && i == count / 2)
        low = -width, size = 3 * width;
    else if (kind == IN_A_PLANE)
        low *= axis == 1 ? 0 : 3, size *= axis != 1;
    else if (kind == ON_A_LINE)
        low *= axis == 2 ? width * width / 3 : 0, size *= axis == 2;
    else if (kind == AT_A_POINT)
        low = 7, size = 0;
    else if (kind == CLUSTERS)
        low = low / 2 + 1e5 * (double)(i % (axis + 2));
    else if (kind == NESTED_CLUSTERS)
        low = ldexp(low + width, -16 * (int)(i % 5)), size = ldexp(size, -16 * (int)(i % 5));
    else if (kind == LATTICE)
        low = 0.1 * round(low), size = 0.1;
    else if (kind == DENORMAL)
        low = round(low) * 0x1p-149, size = round(size) * 0x1p-149;
    else if (kind == FAR_OUT)
        low += i % 2 ? 1e12 : -3e11;
    else if (kind == BEYOND_FLOAT)
        low *= 1e300, size *= 1e300;
    const bool open = kind == UNBOUNDED && i % 50 == 7;
    box[axis] = open && random_bits(seed) % 2 ? -INFINITY : low;
    box[3 + axis] = open && random_bits(seed) % 2 ? INFINITY : low + size;
}

static scene make_scene(layout kind, size_t count, palpa_type type, uint64_t seed)
{
    scene s = {count, calloc(count + 1, sizeof *s.sides),
               .floats = calloc(count + 1, sizeof *s.floats)};
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++)
            place(kind, count, i, axis, &seed, s.sides[i]);
        for (size_t k = 0; k < 6 && type == PALPA_FLOAT32; k++) {
            /* GCC 12 drops the rounding when it vectorises both conversions. */
            const volatile float rounded = (float)s.sides[i][k];
            s.sides[i][k] = s.floats[i][k] = rounded;
        }
    }
    s.boxes =
        type == PALPA_FLOAT32 ? palpa_floats(*s.floats, count) : palpa_doubles(*s.sides, count);
    return s;
}

/* Most boxes are alike, so that whole nodes ignore each other. */
static void add_masks(scene *s, uint64_t seed)
{
    s->masks = calloc(s->count + 1, sizeof *s->masks);
    for (size_t i = 0; i < s->count; i++) {
        const bool odd = random_bits(&seed) % 16 == 0;
        s->masks[i][0] = odd ? 1U << random_bits(&seed) % 32 : 0x80000001U;
        s->masks[i][1] = odd ? random_bits(&seed) : s->sides[i][0] > 0;
    }
}

static void free_scene(scene *s)
{
    free(s->sides);
    free(s->floats);
    free(s->masks);
}

static bool is_pair(const scene *s, size_t i, size_t j)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (s->sides[i][axis] > s->sides[j][3 + axis] || s->sides[j][axis] > s->sides[i][3 + axis])
            return false;
    return !s->masks || !(s->masks[i][0] & s->masks[j][1] || s->masks[i][1] & s->masks[j][0]);
}

static void check_pairs(const scene *s, const uint32_t *pairs, size_t count)
{
    size_t at = 0;
    for (size_t i = 0; i < s->count; i++)
        for (size_t j = i + 1; j < s->count; j++) {
            if (!is_pair(s, i, j))
                continue;
            if (at == count || pairs[2 * at] != i || pairs[2 * at + 1] != j)
                ck_abort_msg("pair %zu of %zu should be %zu, %zu", at, count, i, j);
            at++;
        }
    ck_assert_uint_eq(count, at);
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
    check_pairs(&s, (const uint32_t *)found.pairs, found.count);
    ck_assert_uint_eq(count, found.count);
    palpa_free_overlaps(&found);
    free_scene(&s);
    return count;
}

START_TEST(a_few_boxes_pair_as_brute_force_says)
{
    static const layout kinds[] = {UNBOUNDED, DENORMAL, LATTICE};
    scene s = make_scene(kinds[_i], 77, _i == 2 ? PALPA_FLOAT64 : PALPA_FLOAT32, 1);
    if (_i == 0)
        add_masks(&s, 1);
    ck_assert_uint_gt(check_scene(test_context(), phase, s), 0);
}
END_TEST

START_TEST(every_layout_pairs_as_brute_force_says)
{
    const layout kind = (layout)(_i / 2);
    const palpa_type type = _i % 2 ? PALPA_FLOAT64 : PALPA_FLOAT32;
    const bool heaped = kind == AT_A_POINT || (kind >= FAR_OUT && type == PALPA_FLOAT32);
    const scene s = make_scene(kind, heaped ? 1100 : 5003, type, (uint64_t)_i);
    ck_assert_uint_gt(check_scene(test_context(), phase, s), 100);
}
END_TEST

START_TEST(many_boxes_pair_as_brute_force_says)
{
    check_scene(test_context(), phase, make_scene(_i ? CLUSTERS : RODS, 17000, PALPA_FLOAT32, 5));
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
        scene s = make_scene(kind, count, frame % 2 ? PALPA_FLOAT64 : PALPA_FLOAT32, frame);
        if (frame % 3 == 0)
            add_masks(&s, frame);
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
        scene s = make_scene(kind, kind == AT_A_POINT ? 601 : 2501, type, 3);
        if (kind % 3 == 1)
            add_masks(&s, 3);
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
    ck_assert_mem_eq(found.pairs, ((uint32_t[]){0, 1, 1, 3}), 16);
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
    scene s = make_scene(SCATTERED, COUNT, PALPA_FLOAT32, 2);
    add_masks(&s, 2);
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
    check_pairs(&s, *pairs, count);

    int64_t longs[ROOM][2];
    ASSERT_OK(context,
              palpa_write_overlaps(phase, inputs[_i], &def,
                                   palpa_host_array(longs, PALPA_INT64, count, 0), &count));
    for (size_t i = 0; i < count; i++)
        ck_assert(longs[i][0] == pairs[i][0] && longs[i][1] == pairs[i][1]);
    pal_release(context, &in);
    pal_release(context, &out);
    free_scene(&s);
}
END_TEST

START_TEST(too_many_pairs_are_an_error_with_their_count)
{
    scene s = make_scene(AT_A_POINT, 100, PALPA_FLOAT32, 0);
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
    free_scene(&s);
}
END_TEST

/* Testing all 4.5e10 pairs would outlast the suite's time limit. */
START_TEST(a_heap_is_refused_unless_its_boxes_ignore_each_other)
{
    const size_t total = 300000, before = palpa_context_memory(test_context());
    scene s = make_scene(AT_A_POINT, total, PALPA_FLOAT32, 0);
    palpa_overlaps found = {0};
    ck_assert_int_eq(palpa_find_overlaps(phase, s.boxes, NULL, &found), PALPA_TOO_MANY);
    ck_assert_uint_eq(found.needed, (size_t)PALPA_MAX_PAIRS + 1);
    ck_assert_uint_lt(palpa_context_memory(test_context()) - before, 200 * total);

    s.masks = calloc(total, sizeof *s.masks);
    for (size_t i = 0; i + 1 < total; i++)
        s.masks[i][0] = s.masks[i][1] = 1;
    const palpa_overlap_def def = def_for(&s);
    ASSERT_OK(test_context(), palpa_find_overlaps(phase, s.boxes, &def, &found));
    ck_assert_uint_eq(found.count, total - 1);
    for (size_t i = 0; i < found.count; i++)
        if (found.pairs[i][0] != i || found.pairs[i][1] != total - 1)
            ck_abort_msg("pair %zu is wrong", i);
    palpa_free_overlaps(&found);
    free_scene(&s);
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
    scene s = make_scene(DENSE, 40000, PALPA_FLOAT32, 4);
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
    free_scene(&s);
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
    scene s = make_scene(SCATTERED, _i / 2 ? 5000 : 50, _i % 2 ? PALPA_FLOAT64 : PALPA_FLOAT32, 6);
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
    free_scene(&s);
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
    tcase_add_loop_test(group, a_few_boxes_pair_as_brute_force_says, 0, 3);
    tcase_add_test(group, the_least_gap_parts_two_boxes_and_signed_zeros_do_not);
    tcase_add_loop_test(group, strided_and_device_arrays_give_what_packed_ones_give, 0, 1);

    group = add_phase_group(suite, "brute_force");
    tcase_add_loop_test(group, every_layout_pairs_as_brute_force_says, 0, 2 * LAYOUTS);
    tcase_add_loop_test(group, many_boxes_pair_as_brute_force_says, 0, 2);
    tcase_add_test(group, frames_of_any_count_layout_and_type_follow_one_another);
    tcase_add_loop_test(group, strided_and_device_arrays_give_what_packed_ones_give, 1, 3);

    group = add_phase_group(suite, "limits");
    tcase_add_test(group, too_many_pairs_are_an_error_with_their_count);
    tcase_add_test(group, a_heap_is_refused_unless_its_boxes_ignore_each_other);
    tcase_add_test(group, a_million_boxes_take_under_200_bytes_each);
    tcase_add_test(group, progress_rises_to_one_and_cancelling_leaves_the_list);
    tcase_add_loop_test(group, bad_boxes_are_refused_with_the_cause, 0, 4);
    tcase_add_test(group, bad_calls_are_refused);

    tcase_add_loop_test(add_group(suite, "tunings"), every_tuning_gives_the_same_pairs, 0,
                        TEST_TUNINGS);
}
