/* Shaping the line of a track. */
#ifndef PAL_PLANNING_SOFT_SMOOTH_H
#define PAL_PLANNING_SOFT_SMOOTH_H

#include "planning/soft_track.h"

static inline dvec pal_blend_points(dvec a, dvec b, double t)
{
    return dvec_add(a, dvec_scale(dvec_sub(b, a), t));
}

static inline dvec pal_part_across(dvec a, dvec unit)
{
    return dvec_sub(a, dvec_scale(unit, dvec_dot(a, unit)));
}

static inline double pal_gap_after(const pal_station *station)
{
    return dvec_length(dvec_sub(station[1].place, station[0].place));
}

/* Centres it in tight places, and for a long robot gives it the least bending energy that its room
 * allows. Its ends stay. The stations are then evenly spaced, and have only places and rooms. */
palpa_status pal_smooth_soft_track(pal_soft_track *track, palpa_hierarchy *walls,
                                   palpa_error *error);

#endif
