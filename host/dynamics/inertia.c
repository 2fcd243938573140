#include "dynamics/inertia.h"

#include "geometry/integrals.h"

/* A mesh whose holes come to more of its area than this encloses no definite solid. */
#define MOST_OPEN 0.05

/* Returns whether the result is that of something real, which can be turned about every axis. */
static bool take_moments(palpa_body *body, pal_integrals m, dvec origin, double mass)
{
    const double *t = body->rigid.inertia;
    body->soft.mass = mass;
    body->rigid.centre = dvec_add(origin, pal_inertia_of(m, mass, body->rigid.inertia));
    const double trace = t[0] + t[1] + t[2], minor = t[0] * t[1] - t[5] * t[5];
    const double determinant =
        t[2] * minor + 2 * t[3] * t[4] * t[5] - t[0] * t[3] * t[3] - t[1] * t[4] * t[4];
    return t[0] > 0 && minor > 0 && determinant > 1e-9 * trace * trace * trace;
}

palpa_status pal_weigh_rigid(palpa_body *body, double density, double mass)
{
    const dvec origin = dvec_scale(dvec_add(body->rigid.min, body->rigid.max), 0.5);
    const pal_mesh_integrals sums =
        pal_integrate_mesh(body->rigid.points, body->triangles, body->triangle_count, origin);
    const pal_integrals solid = sums.solid, shell = sums.shell;
    const double volume = fabs(solid.total);
    body->rigid.is_inside_out = solid.total < 0;
    if (dvec_length(sums.opening) <= MOST_OPEN * shell.total &&
        volume > 1e-7 * shell.total * body->soft.size &&
        take_moments(body, solid, origin, mass > 0 ? mass : density * volume))
        return PALPA_OK;
    if (mass == 0)
        return PAL_REFUSE_BODY(body, "%s",
                               "its mesh encloses no solid, so a density gives it no mass; set its "
                               "mass, to make it a shell");
    if (shell.total > 0 && take_moments(body, shell, origin, mass))
        return PALPA_OK;
    return PAL_REFUSE_BODY(body, "%s",
                           "its triangles lie along a line, so it has no inertia about that");
}
