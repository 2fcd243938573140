/* No parameter, and no way of rounding, changes a bit of any workload's output. On Oclgrind and
 * rusticl, ci/devices compares the same hashes with PoCL's. */
#include "support/jobs.h"

static uint64_t usual_hash(size_t workload, pal_job_size size)
{
    static uint64_t hashes[2][64];
    if (!hashes[size][workload])
        hashes[size][workload] = hash_of(test_context(), pal_workloads[workload], size);
    return hashes[size][workload];
}

START_TEST(jobs_of_both_sizes_give_the_same_bits_under_any_tuning)
{
    palpa_context *context = tuned_context(_i);
    palpa_error changed = {""};
    for (size_t w = 0; pal_workloads[w]; w++)
        for (pal_job_size size = PAL_TINY; size <= PAL_FULL; size++)
            if (hash_of(context, pal_workloads[w], size) != usual_hash(w, size))
                pal_set_message(&changed, "%s %s (%s)", changed.message, pal_workloads[w]->name,
                                size == PAL_TINY ? "tiny" : "full");
    palpa_destroy_context(context);
    ck_assert_msg(!*changed.message, "other bits from%s", changed.message);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_loop_test(add_group(suite, "tunings"),
                        jobs_of_both_sizes_give_the_same_bits_under_any_tuning, 0, TEST_TUNINGS);
}
