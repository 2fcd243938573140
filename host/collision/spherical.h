/* The inside of a palpa_spherical_hash. */
#ifndef PAL_COLLISION_SPHERICAL_H
#define PAL_COLLISION_SPHERICAL_H

#include "collision/bins.h"
#include "collision/depths.h"
#include "collision/rim.h"

struct palpa_spherical_hash {
    palpa_hierarchy *tree;
    pal_bins bins;
    palpa_spherical_def def;
    bool on_host;    /* whether the host's block has this frame's vertices */
    bool queued;     /* whether the device may still be reading them */
    uint64_t fitted; /* the tree's place_stamp, if it was refitted to this frame */

    pal_rim rim;          /* the tree's, with stretches that are measured on the hash's vertices */
    pal_buffer stretches; /* those, once the bins are on the device */
    uint64_t copied;      /* the made_stamp of the solid that they came from */
    uint64_t checked;     /* likewise, if they have been measured for this frame */

    pal_view points;
    pal_buffer answers, depths;
};

/* Takes the hash to the device, unless it is there. */
palpa_status pal_move_hash(palpa_spherical_hash *hash);

/* Refits the hierarchy to this frame, unless that is done. */
palpa_status pal_catch_up(palpa_spherical_hash *hash);

/* Measures the stretches for a query, or falls back if the rim is of no use. Sets *changed if it
 * has measured any. Needs the default floating-point mode. */
palpa_status pal_adopt_rim(palpa_spherical_hash *hash, bool *changed);

#endif
