/* The list that a query's answers are gathered and sorted in. */
#include <stdlib.h>
#include <string.h>

#include "collision/records.h"
#include "support/support.h"

enum {
    KEY = 4,
    WORDS = KEY + 1 /* the last follows from the key, to show that records move whole */
};

static int compare(const void *a, const void *b)
{
    const uint32_t *x = a, *y = b;
    for (size_t k = 0; k < KEY; k++)
        if (x[k] != y[k])
            return x[k] < y[k] ? -1 : 1;
    return 0;
}

/* From a few records to more than are sorted at once, with keys of every width and many ties. */
START_TEST(records_sort_as_qsort_does)
{
    static const size_t counts[] = {0, 1, 23, 24, 500, 5000, 300000};
    static const uint32_t spreads[][KEY] = {
        {1, 1, 7, UINT32_MAX}, {UINT32_MAX, UINT32_MAX, 2, 2}, {2, 3, 1, 2}};
    const size_t count = counts[_i / 3];
    uint32_t(*expected)[WORDS] = calloc(count + 1, sizeof *expected);
    pal_records list = {sizeof *expected, KEY, count, .items = NULL};
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < KEY; k++) {
            expected[i][k] = random_bits(&seed) % spreads[_i % 3][k];
            expected[i][KEY] += expected[i][k];
        }
        if (pal_add_record(test_context(), &list, expected[i]) != PALPA_OK)
            ck_abort_msg("record %zu was refused", i);
    }
    pal_sort_records(&list);
    qsort(expected, count, sizeof *expected, compare);
    ck_assert(list.count == count &&
              (!count || !memcmp(list.items, expected, count * sizeof *expected)));
    free(list.items);
    free(expected);
}
END_TEST

static void identify(const void *record, const void *data, uint32_t *key)
{
    (void)data;
    *key = *(const uint32_t *)record;
}

/* Three million records, of `distinct` kinds, the first of each kind in order coming last. */
static pal_records add_repeats(uint32_t distinct, size_t most)
{
    pal_records list = {2 * sizeof(uint32_t), 2, most, .identify = identify};
    for (uint32_t i = 3000000; i-- > 0;)
        if (pal_add_record(test_context(), &list, (uint32_t[]){i % distinct, i}) != PALPA_OK)
            ck_abort_msg("record %u was refused", i);
    ASSERT_OK(test_context(), pal_finish_records(test_context(), &list));
    ck_assert_uint_lt(list.room, 1000000);
    return list;
}

START_TEST(repeats_neither_count_nor_fill_memory)
{
    const pal_records list = add_repeats(1000, 1000);
    ck_assert_uint_eq(list.count, 1000);
    const uint32_t *words = list.items;
    for (size_t i = 0; i < 2 * list.count; i++)
        ck_assert_uint_eq(words[i], i / 2);
    free(list.items);
}
END_TEST

START_TEST(records_past_the_limit_are_only_counted)
{
    const pal_records list = add_repeats(3000000, 10);
    ck_assert_uint_eq(list.count, 3000000);
    free(list.items);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "records");
    tcase_add_loop_test(group, records_sort_as_qsort_does, 0, 21);
    tcase_add_test(group, repeats_neither_count_nor_fill_memory);
    tcase_add_test(group, records_past_the_limit_are_only_counted);
}
