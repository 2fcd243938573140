#include "dynamics/inertia.h"

/* A mesh whose holes come to more of its area than this encloses no definite solid. */
#define MOST_OPEN 0.05

/* Integrals of 1, of x, and of x x' as in a tensor, about some point. */
typedef struct moments {
    double total;
    dvec first;
    double second[6];
} moments;

static void add_square(double second[6], dvec a, double weight)
{
    const double terms[6] = {a.x * a.x, a.y * a.y, a.z * a.z, a.y * a.z, a.z * a.x, a.x * a.y};
    for (size_t k = 0; k < 6; k++)
        second[k] += weight * terms[k];
}

/* A triangle of this area, with 3 `corners`; or the tet of this volume that joins it to the origin,
 * with 4. */
static void add_simplex(moments *m, const dvec t[3], double size, double corners)
{
    const dvec sum = dvec_add(dvec_add(t[0], t[1]), t[2]);
    m->total += size;
    m->first = dvec_add(m->first, dvec_scale(sum, size / corners));
    for (size_t k = 0; k < 4; k++)
        add_square(m->second, k < 3 ? t[k] : sum, size / (corners * (corners + 1)));
}

/* Returns whether the result is that of something real, which can be turned about every axis. */
static bool take_moments(palpa_body *body, moments m, dvec origin, double mass)
{
    const dvec centre = dvec_scale(m.first, 1 / m.total);
    double *t = body->rigid.inertia;
    add_square(m.second, centre, -m.total);
    for (size_t k = 0; k < 3; k++) {
        t[k] = (m.second[(k + 1) % 3] + m.second[(k + 2) % 3]) * mass / m.total;
        t[3 + k] = -m.second[3 + k] * mass / m.total;
    }
    body->soft.mass = mass;
    body->rigid.centre = dvec_add(origin, centre);
    const double trace = t[0] + t[1] + t[2], minor = t[0] * t[1] - t[5] * t[5];
    const double determinant =
        t[2] * minor + 2 * t[3] * t[4] * t[5] - t[0] * t[3] * t[3] - t[1] * t[4] * t[4];
    return t[0] > 0 && minor > 0 && determinant > 1e-9 * trace * trace * trace;
}

palpa_status pal_weigh_rigid(palpa_body *body, double density, double mass)
{
    const dvec origin = dvec_scale(dvec_add(body->rigid.min, body->rigid.max), 0.5);
    moments solid = {0}, shell = {0};
    dvec opening = {0};
    for (size_t i = 0; i < 3 * body->triangle_count; i += 3) {
        dvec t[3];
        for (size_t k = 0; k < 3; k++)
            t[k] = dvec_sub(dvec_at(body->rigid.points, body->triangles[i + k]), origin);
        const dvec area = dvec_scale(dvec_cross(dvec_sub(t[1], t[0]), dvec_sub(t[2], t[0])), 0.5);
        opening = dvec_add(opening, area);
        add_simplex(&solid, t, dvec_dot(t[0], area) / 3, 4);
        add_simplex(&shell, t, dvec_length(area), 3);
    }
    const double volume = fabs(solid.total);
    body->rigid.is_inside_out = solid.total < 0;
    if (dvec_length(opening) <= MOST_OPEN * shell.total &&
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
