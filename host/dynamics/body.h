/* The state of a body's counterparts, all at once. Arrays have each body's items in turn. */
#ifndef PAL_DYNAMICS_BODY_H
#define PAL_DYNAMICS_BODY_H

#include "dynamics/world.h"

/* `model` is any of their kin, since there may be none of them. */
typedef palpa_status (*pal_peer_transfer)(palpa_body *model, pal_bodies peers, palpa_array array);

palpa_status pal_read_positions(palpa_body *model, pal_bodies peers, palpa_array positions);
palpa_status pal_read_velocities(palpa_body *model, pal_bodies peers, palpa_array velocities);
palpa_status pal_set_positions(palpa_body *model, pal_bodies peers, palpa_array positions);
palpa_status pal_set_velocities(palpa_body *model, pal_bodies peers, palpa_array velocities);

/* Of posed bodies: a velocity and a spin for each, as in palpa_body_state. */
palpa_status pal_get_motions(pal_bodies peers, double *motions);

#endif
