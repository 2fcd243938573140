/* A vessel's wall as a catheter meets it, in diameters from the entry. */
#ifndef PAL_PLANNING_CATHETER_WALL_H
#define PAL_PLANNING_CATHETER_WALL_H

#include "planning/catheter_stretch.h"

#define PAL_MOST_NEAR_PLACES 12

typedef struct pal_vessel {
    pal_wall_tree walls; /* in the caller's units, as are the rest */
    dvec entry;
    double diameter;
    pal_stretch *stretches; /* one for each diameter of catheter from the entry; may be NULL */
    size_t stretch_count;
} pal_vessel;

void pal_free_vessel(pal_vessel *vessel);

static inline vec3 pal_vessel_to_world(const pal_vessel *vessel, dvec point)
{
    return vec3_of(dvec_add(vessel->entry, dvec_scale(point, vessel->diameter)));
}

static inline dvec pal_world_to_vessel(const pal_vessel *vessel, dvec point)
{
    return dvec_scale(dvec_sub(point, vessel->entry), 1 / vessel->diameter);
}

typedef struct pal_near_place {
    double along; /* the link, from 0 at its first end */
    double distance;
    dvec normal; /* from the wall to the link */
} pal_near_place;

/* Where the wall comes nearest, within `reach`: to the link's first end, and with its edges to the
 * rest of the link. Returns their count. `arc`, the length of catheter behind the link, only
 * serves to find them faster. */
size_t pal_find_near_places(pal_vessel *vessel, const dvec ends[2], double arc, double reach,
                            pal_near_place places[PAL_MOST_NEAR_PLACES]);

/* True only if a link is proved to keep the clearance while its ends move in straight lines. */
bool pal_is_sweep_clear(pal_vessel *vessel, const dvec from[2], const dvec to[2], double arc,
                        double clearance);

bool pal_is_in_sight(pal_vessel *vessel, dvec a, dvec b);

#endif
