/* A line to lead a chain along. It goes straight on beyond both its ends. */
#ifndef PAL_PLANNING_CRAWL_TRACK_H
#define PAL_PLANNING_CRAWL_TRACK_H

#include "articulation/linkage_algebra.h"

typedef struct pal_stake {
    vec3 point;
    double arc; /* m: the length before it */
} pal_stake;

/* Zeroed is empty. Free `stakes`. All but the first call need two. */
typedef struct pal_track {
    pal_stake *stakes;
    size_t count, room;
    double length;
} pal_track;

/* Leaves out a point that is where the last one is. */
palpa_status pal_extend_track(pal_track *track, vec3 point, palpa_error *error);

/* The first of the two that the arc is between. */
const pal_stake *pal_stake_before(const pal_track *track, double arc);

vec3 pal_track_point(const pal_track *track, double arc);

/* The arc of the nearest place, among those within `range` of that arc. To lead a point of a chain,
 * tie it to the track a little ahead of there. */
double pal_find_on_track(const pal_track *track, vec3 point, double arc, double range);

#endif
