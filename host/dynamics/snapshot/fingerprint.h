/* Hashes of what a snapshot leaves out, because no call changes it. */
#ifndef PAL_DYNAMICS_FINGERPRINT_H
#define PAL_DYNAMICS_FINGERPRINT_H

#include "dynamics/world.h"

/* Sets body->fingerprint, unless that has been done. */
palpa_status pal_fingerprint_body(palpa_body *body);

/* Of the world's definition. */
palpa_status pal_fingerprint_settings(palpa_world *world, uint64_t *fingerprint);

#endif
