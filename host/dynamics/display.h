/* Display meshes, and soft bodies that are given as one. */
#ifndef PAL_DYNAMICS_DISPLAY_H
#define PAL_DYNAMICS_DISPLAY_H

#include "dynamics/world.h"
#include "palpa/display.h"
#include "runtime/kernel.h"

/* For a body that has taken its pointer to a display mesh from another. */
void pal_share_display(const palpa_body *copy);

/* Frees the body's display mesh, if it has one. */
void pal_free_display(palpa_body *body);

/* Makes a soft body of a definition that has tets. */
typedef palpa_status (*pal_soft_builder)(palpa_body *body, const palpa_soft_body_def *def);

/* Fills the definition's triangles, builds the body of those tets, and attaches the triangles. */
palpa_status pal_build_from_surface(palpa_body *body, const palpa_soft_body_def *def,
                                    pal_soft_builder build);

extern const pal_kernel *const pal_display_kernels[];

#endif
