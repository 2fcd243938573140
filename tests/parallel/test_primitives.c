#include <math.h>
#include <stdlib.h>

#include "parallel/parallel.h"
#include "support/support.h"

static const uint32_t groups[] = {1, 16, 256};
static const size_t counts[] = {0, 1, 2, 255, 4097, 70001, 200003};

/* Each number is random under the mask. There is room for one more. */
static uint32_t *random_numbers(size_t count, uint32_t mask, pal_buffer *buffer)
{
    uint64_t seed = count;
    uint32_t *numbers = calloc(count + 1, sizeof *numbers);
    for (size_t i = 0; i <= count; i++)
        numbers[i] = random_bits(&seed) & mask;
    ASSERT_OK(test_context(), pal_upload(test_context(), buffer, 4 * (count + 1), numbers));
    return numbers;
}

/* Releases the buffer. */
static uint32_t *take(pal_buffer *buffer, size_t count)
{
    uint32_t *numbers = calloc(count + 1, sizeof *numbers);
    ASSERT_OK(test_context(), pal_read(test_context(), *buffer, 0, 4 * count, numbers));
    pal_release(test_context(), buffer);
    return numbers;
}

static void check_scan(pal_scratch *scratch, size_t count, uint32_t mask)
{
    pal_buffer buffer = {0};
    uint32_t *numbers = random_numbers(count, mask, &buffer);
    ASSERT_OK(test_context(), pal_scan(test_context(), scratch, buffer, count));
    uint32_t *sums = take(&buffer, count + 1);
    size_t wrong = 0;
    for (uint64_t i = 0, sum = 0; i <= count; sum += numbers[i++])
        wrong += sums[i] != (sum < UINT32_MAX ? sum : UINT32_MAX);
    ck_assert_uint_eq(wrong, 0);
    free(numbers);
    free(sums);
}

static void check_compact(pal_scratch *scratch, size_t count)
{
    pal_buffer flags = {0}, list = {0};
    uint32_t *numbers = random_numbers(count, 0x80000002, &flags);
    free(random_numbers(count, 0, &list));
    ASSERT_OK(test_context(), pal_compact(test_context(), scratch, flags, count, list));
    uint32_t *total = take(&flags, count + 1), *kept = take(&list, count);
    size_t found = 0, wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += numbers[i] && kept[found++] != i;
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(total[count], found);
    free(numbers);
    free(total);
    free(kept);
}

/* The values are the places that the keys had, so pairs that rise strictly are the stable order. */
static void check_sort(pal_scratch *scratch, size_t count, unsigned bits)
{
    pal_buffer keys = {0}, values = {0};
    uint32_t *before = random_numbers(count, UINT32_MAX, &keys);
    uint32_t *places = calloc(count + 1, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = (uint32_t)i;
    ASSERT_OK(test_context(), pal_upload(test_context(), &values, 4 * count, places));
    free(places);
    ASSERT_OK(test_context(), pal_sort(test_context(), scratch, &keys, &values, count, bits));
    uint32_t *after = take(&keys, count);
    places = take(&values, count);
    const uint64_t mask = (1ULL << bits) - 1;
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        wrong += places[i] >= count || after[i] != before[places[i]];
        wrong += i > 0 && ((after[i - 1] & mask) << 32 | places[i - 1]) >=
                              ((after[i] & mask) << 32 | places[i]);
    }
    ck_assert_uint_eq(wrong, 0);
    free(before);
    free(after);
    free(places);
}

static pal_summary check_reduce(pal_scratch *scratch, size_t count, unsigned width)
{
    palpa_context *context = test_context();
    uint64_t seed = count;
    float *items = calloc(count * width + 1, sizeof *items);
    for (size_t i = 0; i < count * width; i++)
        items[i] = (float)random_between(&seed, -1, 3);
    pal_buffer buffer = {0}, result = {0};
    pal_summary summary;
    ASSERT_OK(context, pal_upload(context, &buffer, 4 * count * width, items));
    ASSERT_OK(context, pal_reserve(context, &result, sizeof summary));
    ASSERT_OK(context, pal_reduce(context, scratch, buffer, count, width, result));
    ASSERT_OK(context, pal_read(context, result, 0, sizeof summary, &summary));
    for (unsigned k = 0; k < width; k++) {
        double low = INFINITY, high = -INFINITY, sum = 0;
        for (size_t i = k; i < count * width; i += width) {
            low = fmin(low, items[i]);
            high = fmax(high, items[i]);
            sum += items[i];
        }
        ck_assert(summary.min[k] == low && summary.max[k] == high);
        ck_assert_double_le(fabs(summary.sum[k] - sum), 2e-6 * (double)count);
    }
    pal_release(context, &buffer);
    pal_release(context, &result);
    free(items);
    return summary;
}

static void use_group(uint32_t group)
{
    for (const pal_kernel *const *row = pal_parallel_kernels; *row; row++)
        ASSERT_OK(test_context(),
                  pal_set_parameters(test_context(), *row, (pal_parameters){group, 1, 3}));
}

START_TEST(every_primitive_runs_on_a_small_input)
{
    pal_scratch scratch = {0};
    use_group(groups[_i]);
    ASSERT_OK(test_context(), pal_prepare_kernels(test_context(), pal_parallel_kernels));
    check_scan(&scratch, 32769, 7);
    check_compact(&scratch, 301);
    check_sort(&scratch, 301, 13);
    check_reduce(&scratch, 301, 3);
    pal_release_scratch(test_context(), &scratch);
}
END_TEST

START_TEST(each_matches_a_plain_loop_at_every_size_and_group)
{
    pal_scratch scratch = {0};
    pal_summary first = {0};
    for (size_t g = 0; g < PAL_LENGTH(groups); g++) {
        use_group(groups[g]);
        check_scan(&scratch, counts[_i], 255);
        check_scan(&scratch, counts[_i], 0xfffff); /* the larger counts pass 2^32 */
        check_compact(&scratch, counts[_i]);
        check_sort(&scratch, counts[_i], 5);
        check_sort(&scratch, counts[_i], 32);
        const pal_summary summary = check_reduce(&scratch, counts[_i], 1 + _i % 4);
        first = g == 0 ? summary : first;
        ck_assert_mem_eq(summary.sum, first.sum, sizeof first.sum);
    }
    pal_release_scratch(test_context(), &scratch);
    ck_assert_uint_eq(palpa_context_memory(test_context()), 0);
}
END_TEST

START_TEST(sorting_again_and_again_takes_no_more_memory)
{
    palpa_context *context = test_context();
    pal_scratch scratch = {0};
    pal_buffer keys = {0}, values = {0};
    check_sort(&scratch, 900, 3);
    free(random_numbers(1000, 7, &keys));
    free(random_numbers(1000, 7, &values));
    ASSERT_OK(context, pal_sort(context, &scratch, &keys, &values, 1000, 3));
    const size_t memory = palpa_context_memory(context);
    for (int i = 0; i < 5; i++)
        ASSERT_OK(context, pal_sort(context, &scratch, &keys, &values, 1000, 3));
    ck_assert_uint_eq(palpa_context_memory(context), memory);
    pal_release(context, &keys);
    pal_release(context, &values);
    pal_release_scratch(context, &scratch);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_loop_test(add_group(suite, "small"), every_primitive_runs_on_a_small_input, 0,
                        PAL_LENGTH(groups));
    TCase *group = add_group(suite, "sizes");
    tcase_add_loop_test(group, each_matches_a_plain_loop_at_every_size_and_group, 0,
                        PAL_LENGTH(counts));
    tcase_add_test(group, sorting_again_and_again_takes_no_more_memory);
}
