/* What passes between a layered body's layer and its shell. */
#ifndef PAL_DYNAMICS_LAYERED_WORLD_SHELL_H
#define PAL_DYNAMICS_LAYERED_WORLD_SHELL_H

#include "dynamics/layered/world/layered.h"

/* Lays the shell on the skin, with nothing borne. Only the host knows of it yet. */
void pal_moor_shell(palpa_body *body);

/* Writes the shell to the device, at rest where it is. */
palpa_status pal_rest_shell(palpa_body *body);

/* An interval of this length has these three in turn, with the engine's part after the first and
 * the device's after the second. */
void pal_list_pulls(palpa_body *body, double length, pal_layer_input *input);
palpa_status pal_send_shell(palpa_body *body, double length);
palpa_status pal_settle_shell(palpa_body *body, double length);

#endif
