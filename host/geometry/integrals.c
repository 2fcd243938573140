#include "geometry/integrals.h"

/* A mesh whose holes come to more of its area than this encloses no definite solid. */
#define MOST_OPEN 0.05

static void add_square(double second[6], dvec a, double weight)
{
    const double terms[6] = {a.x * a.x, a.y * a.y, a.z * a.z, a.y * a.z, a.z * a.x, a.x * a.y};
    for (size_t k = 0; k < 6; k++)
        second[k] += weight * terms[k];
}

/* A triangle of this area, with 3 `corners`; or the tet of this volume that joins it to the origin,
 * with 4. */
static void add_simplex(pal_integrals *m, const dvec t[3], double size, double corners)
{
    const dvec sum = dvec_add(dvec_add(t[0], t[1]), t[2]);
    m->total += size;
    m->first = dvec_add(m->first, dvec_scale(sum, size / corners));
    for (size_t k = 0; k < 4; k++)
        add_square(m->second, k < 3 ? t[k] : sum, size / (corners * (corners + 1)));
}

void pal_integrate_triangles(pal_mesh_integrals *sums, const double *vertices,
                             const uint32_t *triangles, size_t triangle_count, dvec origin)
{
    for (size_t i = 0; i < 3 * triangle_count; i += 3) {
        dvec t[3];
        for (size_t k = 0; k < 3; k++)
            t[k] = dvec_sub(dvec_at(vertices, triangles[i + k]), origin);
        const dvec area = dvec_scale(dvec_cross(dvec_sub(t[1], t[0]), dvec_sub(t[2], t[0])), 0.5);
        sums->opening = dvec_add(sums->opening, area);
        add_simplex(&sums->solid, t, dvec_dot(t[0], area) / 3, 4);
        add_simplex(&sums->shell, t, dvec_length(area), 3);
    }
}

void pal_integrate_point(pal_integrals *sums, dvec point, double mass)
{
    sums->total += mass;
    sums->first = dvec_add(sums->first, dvec_scale(point, mass));
    add_square(sums->second, point, mass);
}

void pal_add_integrals(pal_integrals *sums, const pal_integrals *more, double weight)
{
    sums->total += weight * more->total;
    sums->first = dvec_add(sums->first, dvec_scale(more->first, weight));
    for (size_t k = 0; k < 6; k++)
        sums->second[k] += weight * more->second[k];
}

bool pal_encloses_solid(const pal_mesh_integrals *sums, double size)
{
    return dvec_length(sums->opening) <= MOST_OPEN * sums->shell.total &&
           fabs(sums->solid.total) > 1e-7 * sums->shell.total * size;
}

dvec pal_inertia_of(pal_integrals sums, double mass, double inertia[6])
{
    const dvec centre = dvec_scale(sums.first, 1 / sums.total);
    add_square(sums.second, centre, -sums.total);
    for (size_t k = 0; k < 3; k++) {
        inertia[k] = (sums.second[(k + 1) % 3] + sums.second[(k + 2) % 3]) * mass / sums.total;
        inertia[3 + k] = -sums.second[3 + k] * mass / sums.total;
    }
    return centre;
}

bool pal_turns_every_way(const double inertia[6])
{
    const double *t = inertia;
    const double trace = t[0] + t[1] + t[2], minor = t[0] * t[1] - t[5] * t[5];
    const double determinant =
        t[2] * minor + 2 * t[3] * t[4] * t[5] - t[0] * t[3] * t[3] - t[1] * t[4] * t[4];
    return t[0] > 0 && minor > 0 && determinant > 1e-9 * trace * trace * trace;
}

void pal_factor_tensor(const double t[6], double added, double factor[3][3], double inverse[3][3])
{
    const double a = sqrt(fmax(t[0], 0) + added), b = t[5] / a, c = t[4] / a;
    const double d = sqrt(fmax(t[1] - b * b, 0) + added), e = (t[3] - b * c) / d;
    const double f = sqrt(fmax(t[2] - c * c - e * e, 0) + added);
    dvec_put(factor[0], 0, (dvec){a, b, c});
    dvec_put(factor[1], 0, (dvec){0, d, e});
    dvec_put(factor[2], 0, (dvec){0, 0, f});
    dvec_put(inverse[0], 0, (dvec){1 / a, -b / (a * d), (b * e - c * d) / (a * d * f)});
    dvec_put(inverse[1], 0, (dvec){0, 1 / d, -e / (d * f)});
    dvec_put(inverse[2], 0, (dvec){0, 0, 1 / f});
}
