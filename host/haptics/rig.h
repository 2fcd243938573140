/* A tool as the simulation has it: free bodies on the springs and hinges of a coupling. */
#ifndef PAL_HAPTICS_RIG_H
#define PAL_HAPTICS_RIG_H

#include "haptics/coupling.h"
#include "palpa/tie.h"

typedef struct pal_rig pal_rig;

/* `parts` are the tool's body and then its jaws: free, rigid and in one scene. The handle starts
 * where the first is. On failure *rig is NULL and the world is unchanged. */
palpa_status pal_create_rig(const pal_coupling *coupling, palpa_body *const *parts, pal_rig **rig);

/* The parts are ordinary free bodies again. Accepts NULL. */
void pal_destroy_rig(pal_rig *rig);

/* The handle, in the world, goes there at constant speed in the world's next `dt` seconds, however
 * many steps those take, and then stays. Grasps or lets go first, if the jaws are told to. */
palpa_status pal_aim_rig(pal_rig *rig, palpa_handle handle, double dt);

/* Its number is 0 while nothing is held. */
palpa_tie pal_rig_grasp(const pal_rig *rig);

#endif
