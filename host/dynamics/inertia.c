#include "dynamics/inertia.h"

#include "geometry/integrals.h"

/* Returns whether it can be turned about every axis. */
static bool take_moments(palpa_body *body, pal_integrals m, dvec origin, double mass)
{
    body->soft.mass = mass;
    body->rigid.centre = dvec_add(origin, pal_inertia_of(m, mass, body->rigid.inertia));
    return pal_turns_every_way(body->rigid.inertia);
}

palpa_status pal_weigh_rigid(palpa_body *body, double density, double mass)
{
    const dvec origin = dvec_scale(dvec_add(body->rigid.min, body->rigid.max), 0.5);
    pal_mesh_integrals sums = {0};
    pal_integrate_triangles(&sums, body->rigid.points, body->triangles, body->triangle_count,
                            origin);
    const pal_integrals solid = sums.solid, shell = sums.shell;
    const double volume = fabs(solid.total);
    body->rigid.is_inside_out = solid.total < 0;
    if (pal_encloses_solid(&sums, body->soft.size) &&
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
