#include "planning/watch.h"

#include <math.h>

#include "runtime/clock.h"
#include "runtime/error.h"

palpa_status pal_start_watch(palpa_search search, pal_watch *watch, palpa_error *error)
{
    if (!(search.time_limit > 0.0))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "time_limit is %g s, but must be above 0",
                        search.time_limit);
    *watch = (pal_watch){.search = search, .start_ms = pal_now_ms()};
    return PALPA_OK;
}

double pal_time_gone(const pal_watch *watch)
{
    return 1e-3 * (pal_now_ms() - watch->start_ms);
}

double pal_time_left(const pal_watch *watch)
{
    return watch->search.time_limit - pal_time_gone(watch);
}

palpa_status pal_report_search(pal_watch *watch, double fraction, palpa_error *error)
{
    const palpa_progress progress = watch->search.progress;
    if (!progress.report)
        return PALPA_OK;
    const double gone = pal_time_gone(watch) / watch->search.time_limit;
    watch->fraction = fmin(fmax(watch->fraction, fmax(fraction, gone)), 1.0);
    if (!progress.report(progress.user, watch->fraction))
        return PAL_FAIL(error, PALPA_CANCELLED, "the planning was cancelled");
    return PALPA_OK;
}

static bool relay_progress(void *watch, double fraction)
{
    (void)fraction;
    return pal_report_search(watch, 0, NULL) == PALPA_OK;
}

palpa_search pal_inner_search(pal_watch *watch)
{
    return (palpa_search){
        watch->search.seed, fmax(pal_time_left(watch), 1e-9), {relay_progress, watch}};
}
