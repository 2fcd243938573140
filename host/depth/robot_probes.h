/* Probes of a robot's limbs, on the device. Each link goes rigidly along a chord of its path. */
#ifndef PAL_DEPTH_ROBOT_PROBES_H
#define PAL_DEPTH_ROBOT_PROBES_H

#include "depth/probes.h"
#include "depth/robot_motion.h"

/* The lower first. */
typedef struct pal_limb_pair {
    uint32_t limbs[2];
} pal_limb_pair;

/* Zeroed is empty. */
typedef struct pal_limb_probes {
    pal_volley volley; /* owns the buffers, of which the first side has all the limbs' */
    bool tests_all_seeds;
    pal_limb_pair *watched; /* that must end apart */
    size_t watched_count;
    dvec *centres; /* scratch */

    size_t count; /* of the next launch */
    pal_limb_pair *pairs;
    pal_probe *probes;
    pal_probe_plan *plans;
    pal_probe_result *results;
    size_t pair_room, probe_room, plan_room, result_room;
} pal_limb_probes;

/* Copies the limbs' trees, end to end. Waits. */
palpa_status pal_pool_limbs(pal_limb_probes *probes, pal_jointed *j);

void pal_release_limb_probes(palpa_context *context, pal_limb_probes *probes);

/* Adds a probe for each watched pair that may be in touch at `from`; or for `only`, unless that is
 * NULL. `how` has the stride and the order. */
palpa_status pal_add_limb_probes(pal_limb_probes *probes, const pal_jointed *j,
                                 const pal_limb_pair *only, const pal_transform *from,
                                 const pal_transform *to, pal_probe how);

/* Fills in the results. Waits. */
palpa_status pal_run_limb_probes(pal_limb_probes *probes, const pal_jointed *j);

#endif
