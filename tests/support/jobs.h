/* Contexts and workloads, for the suites that reach the core's internals. Inline, since the other
 * suites cannot link these. */
#ifndef TESTS_JOBS_H
#define TESTS_JOBS_H

#include "runtime/driver.h"
#include "support/support.h"
#include "tune/workload.h"

/* On the default device. Either argument may be NULL for its default. */
static inline palpa_context *context_with(const char *cache_dir, const char *tuning_file)
{
    palpa_context_def def = palpa_default_context_def();
    def.cache_dir = cache_dir;
    def.tuning_file = tuning_file;
    palpa_context *context = NULL;
    palpa_error error;
    ck_assert_msg(palpa_create_context(&def, &context, &error) == PALPA_OK, "%s", error.message);
    return context;
}

static inline uint64_t hash_of(palpa_context *context, const pal_workload *workload,
                               pal_job_size size)
{
    uint64_t hash = 0;
    ASSERT_OK(context, workload->run(context, size, &hash));
    return hash;
}

enum {
    TEST_TUNINGS = 4
};

/* Gives every kernel one of the tunings that all suites share, since PoCL compiles anew for each
 * group size, lane width and way of rounding. The last is how a GPU with inexact division runs, and
 * a context keeps that rounding. */
static inline void use_tuning(palpa_context *context, int which)
{
    static const pal_parameters tunings[TEST_TUNINGS] = {{.group = 1, .lanes = 8, .work = 1},
                                                         {.group = 4, .lanes = 4, .work = 3},
                                                         {.group = 1, .lanes = 16, .work = 7},
                                                         {.group = 256, .lanes = 1, .work = 2}};
    /* To hand over a binary, PoCL compiles each kernel once more. */
    context->cache_dir[0] = '\0';
    /* Otherwise a small launch is spread over the device, with one turn for each work-item. */
    context->info.compute_units = 1;
    if (which == TEST_TUNINGS - 1) {
        context->rounding = PAL_ROUNDING_IN_SOFTWARE;
        pal_forget_compiled(context);
    }
    for (size_t i = 0; i < palpa_kernel_count(); i++)
        ASSERT_OK(context, pal_set_parameters(context, pal_kernel_at(i), tunings[which]));
}

static inline palpa_context *tuned_context(int which)
{
    palpa_context *context = context_with("", "");
    use_tuning(context, which);
    return context;
}

#endif
