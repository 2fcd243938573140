/* Carries an adaptive cloth's state from one of its meshes to another. */
#ifndef PAL_DYNAMICS_ADAPTIVE_TRANSFER_H
#define PAL_DYNAMICS_ADAPTIVE_TRANSFER_H

#include "dynamics/adaptive/adaptive.h"

/* `old` is a copy of the body's struct as it was, with the flags `was_active`. `to` is zeroed.
 *
 * New vertices move as the surface did there, so the caller sees no change. Those that go hand
 * their momentum to those that stay: as the caller would sum them, linear and angular momentum are
 * kept unless a pin takes some. */
palpa_status pal_transfer_state(const palpa_body *old, const bool *was_active,
                                const state_slice *from, const palpa_body *body, state_slice *to);

#endif
