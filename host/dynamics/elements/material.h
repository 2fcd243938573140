/* A body's material, and what it makes of each element. */
#ifndef PAL_DYNAMICS_MATERIAL_H
#define PAL_DYNAMICS_MATERIAL_H

#include "dynamics/elements/ordered_mesh.h"

/* Checks and keeps the material of a body whose first run has its kind and its count. */
palpa_status pal_take_material(palpa_body *body, const palpa_soft_body_def *def);

/* Refuses a body that min_substep is too long for. */
palpa_status pal_check_substep(const palpa_body *body);

void pal_free_elements(pal_elements *elements);

/* Of the caller's tet or triangle i: Young's modulus and the shear modulus, each over the body's
 * shear modulus; Poisson's ratio; and kg/m^3. */
typedef struct pal_substance {
    double young, shear, poisson, density;
} pal_substance;

pal_substance pal_substance_of(const pal_soft *soft, size_t i);

#endif
