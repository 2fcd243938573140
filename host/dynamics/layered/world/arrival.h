/* The engine keeps surfaces from crossing, but cannot see that they already do. */
#ifndef PAL_DYNAMICS_LAYERED_WORLD_ARRIVAL_H
#define PAL_DYNAMICS_LAYERED_WORLD_ARRIVAL_H

#include "dynamics/layered/world/troupe.h"

/* Once the engine has seated the skins, and before anything moves: fails if one still crosses
 * another surface of the troupe. */
palpa_status pal_check_arrivals(const pal_troupe *troupe);

#endif
