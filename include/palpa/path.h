/* What every planner takes and gives. Finding no path is an answer and not a failure: the call
 * returns PALPA_OK, and the path says why. */
#ifndef PALPA_PATH_H
#define PALPA_PATH_H

#include "palpa/status.h"

typedef struct palpa_search {
    uint64_t seed;     /* the same seed gives the same path, on every reproducible device */
    double time_limit; /* s; may be INFINITY. Compiling kernels does not count */
    palpa_progress progress;
} palpa_search;

typedef enum palpa_plan_outcome {
    PALPA_NOT_PLANNED,
    PALPA_PATH_FOUND,
    PALPA_START_BLOCKED, /* in collision, or past a limit or a bound */
    PALPA_GOAL_BLOCKED,
    PALPA_NO_ROUTE, /* the planner has tried all that it can */
    PALPA_OUT_OF_TIME
} palpa_plan_outcome;

/* Owns its waypoints. A zeroed path is empty. */
typedef struct palpa_path {
    palpa_plan_outcome outcome;
    char reason[512]; /* UTF-8: why none was found; or, of a found one, anything left undone */
    double *waypoints;
    size_t count, width; /* waypoints, none unless it is found; and the numbers in each */
    double length;       /* each planner says of what */
} palpa_path;

/* Leaves it empty. Accepts NULL. */
PALPA_API void palpa_free_path(palpa_path *path);

#endif
