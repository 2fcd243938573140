/* What the queries of palpa/impact.h share. */
#ifndef PAL_COLLISION_IMPACTS_H
#define PAL_COLLISION_IMPACTS_H

#include "collision/collider.h"
#include "palpa/impact.h"

/* Sets the pass's flags, and the rounding that it allows for. */
palpa_status pal_start_impacts(pal_search *search);

/* The same, after working out how each object moves. */
palpa_status pal_start_motion(pal_search *search);

/* Then, all the passes of the motion. `slices` is from pal_count_slices(). */
palpa_status pal_search_motion(pal_search *search, unsigned slices);

/* The time of a finding of time_features(), in the whole motion, or INFINITY. */
float pal_time_finding(const pal_search *search, const uint32_t *finding, bool *resting);

static inline size_t pal_impact_words(const uint32_t *finding)
{
    return *finding & PAL_DOUBTFUL ? PAL_WORDS(pal_doubtful_impact) : PAL_WORDS(pal_found_impact);
}

#endif
