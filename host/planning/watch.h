/* A search's time limit and progress. The clock may end a search, but never steers it. */
#ifndef PAL_PLANNING_WATCH_H
#define PAL_PLANNING_WATCH_H

#include "palpa/path.h"

typedef struct pal_watch {
    palpa_search search;
    double start_ms;
    double fraction; /* the most that was reported */
} pal_watch;

/* Refuses a limit that is not above 0. */
palpa_status pal_start_watch(palpa_search search, pal_watch *watch, palpa_error *error);

/* In s. The second is below 0 once it is over. */
double pal_time_gone(const pal_watch *watch);
double pal_time_left(const pal_watch *watch);

/* Reports the fraction, or the share of the time that is gone, or an earlier report, whichever is
 * the most. Returns PALPA_CANCELLED if the caller asks for that. */
palpa_status pal_report_search(pal_watch *watch, double fraction, palpa_error *error);

/* For a stage such as the guide's, with the time that is left. Its progress is not the whole
 * search's, but it may be cancelled. */
palpa_search pal_inner_search(pal_watch *watch);

#endif
