/* Robots and linkages for the tests. Whatever fails here fails the test. */
#ifndef TESTS_LINKAGE_LINKAGES_H
#define TESTS_LINKAGE_LINKAGES_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"
#include "support/support.h"

#define GRAVITY 9.81

#define SUCCEEDS(call)                                                                             \
    do {                                                                                           \
        palpa_error error;                                                                         \
        if ((call) != PALPA_OK)                                                                    \
            ck_abort_msg("%s: %s", #call, error.message);                                          \
    } while (0)

typedef struct rig {
    palpa_robot *robot;
    const palpa_robot_info *info;
    palpa_linkage *linkage;
    double *q, *v; /* as they were after the last run() */
} rig;

/* `def` may be NULL. */
rig rig_of_links(const palpa_link_def *links, size_t count, const palpa_linkage_def *def);
rig rig_of_shape(const palpa_robot_shape_def *shape, const palpa_linkage_def *def);
void free_rig(rig *r);

palpa_robot_shape_def chain_of(size_t count, palpa_chain_joints joints);

/* Of 2 kg, with its centre `reach` along x, on a joint along or about y. */
palpa_link_def lone_link(palpa_joint_type type, double reach);

/* Fills `links` with a tree of every kind of joint, with springs and dampers. */
void grow_random_tree(uint64_t *seed, palpa_link_def *links, size_t count, bool floats);

/* Gives it a random state, with speeds up to `speed`. */
void shake(rig *r, uint64_t *seed, double speed);

void put_state(rig *r);
void run(rig *r, double dt, int steps, const palpa_linkage_input *input);
palpa_link_motion motion_of(const rig *r, uint32_t link);

/* Summed over the links' own motions. Angular momentum is about the world's origin. */
typedef struct totals {
    double kinetic, potential;
    dvec linear, angular;
} totals;

totals totals_of(const rig *r);

#endif
