#include "planning/soft_measures.h"

dvec pal_mean_of_shape(const pal_soft_robot *robot, const double *weights, const double *shape)
{
    const dvec near = dvec_at(shape, robot->mesh.tets[0]);
    dvec sum = {0, 0, 0};
    for (size_t v = 0; v < robot->mesh.vertex_count; v++)
        sum = dvec_add(sum, dvec_scale(dvec_sub(dvec_at(shape, v), near), weights[v]));
    return dvec_add(near, sum);
}

void pal_shift_shape(const pal_soft_robot *robot, dvec by, double *shape)
{
    for (size_t v = 0; v < robot->mesh.vertex_count; v++)
        dvec_put(shape, v, dvec_add(dvec_at(shape, v), by));
}

/* A matrix, by its columns. */
typedef struct columns {
    dvec x, y, z;
} columns;

static columns edges_of(const double *shape, const uint32_t tet[4])
{
    const dvec a = dvec_at(shape, tet[0]);
    return (columns){dvec_sub(dvec_at(shape, tet[1]), a), dvec_sub(dvec_at(shape, tet[2]), a),
                     dvec_sub(dvec_at(shape, tet[3]), a)};
}

/* The transpose of the inverse, times the determinant. */
static columns cofactors(columns m)
{
    return (columns){dvec_cross(m.y, m.z), dvec_cross(m.z, m.x), dvec_cross(m.x, m.y)};
}

static double contract(columns a, columns b)
{
    return dvec_dot(a.x, b.x) + dvec_dot(a.y, b.y) + dvec_dot(a.z, b.z);
}

static double determinant(columns m)
{
    return dvec_dot(m.x, dvec_cross(m.y, m.z));
}

static columns mix(columns a, double s, columns b, double t)
{
    return (columns){dvec_add(dvec_scale(a.x, s), dvec_scale(b.x, t)),
                     dvec_add(dvec_scale(a.y, s), dvec_scale(b.y, t)),
                     dvec_add(dvec_scale(a.z, s), dvec_scale(b.z, t))};
}

/* The sum, and `weight` times the product of a with the transpose of b. */
static columns add_outer(columns sum, dvec a, dvec b, double weight)
{
    const columns outer = {dvec_scale(a, b.x), dvec_scale(a, b.y), dvec_scale(a, b.z)};
    return mix(sum, 1, outer, weight);
}

/* Of c[0] + c[1] t + c[2] t^2 + c[3] t^3, for t from 0 to 1. */
static void range_of_cubic(const double c[4], double *least, double *most)
{
    const double root = sqrt(fmax(c[2] * c[2] - 3 * c[3] * c[1], 0));
    const double q = -(c[2] + copysign(root, c[2]));
    const double times[3] = {1, c[3] != 0 ? q / (3 * c[3]) : 0, q != 0 ? c[1] / q : 0};
    *least = *most = c[0];
    for (int k = 0; k < 3; k++) {
        const double t = times[k], value = c[0] + t * (c[1] + t * (c[2] + t * c[3]));
        if (t > 0 && t <= 1) {
            *least = value < *least ? value : *least;
            *most = value > *most ? value : *most;
        }
    }
}

pal_volume_range pal_range_of_volumes(const pal_soft_robot *robot, const double *from,
                                      const double *to)
{
    pal_volume_range range = {.least_tet = INFINITY};
    double whole[4] = {0}, least, most;
    for (size_t t = 0; t < robot->mesh.tet_count; t++) {
        const columns start = edges_of(from, robot->mesh.tets + 4 * t);
        const columns move = mix(edges_of(to, robot->mesh.tets + 4 * t), 1, start, -1);
        const double cubic[4] = {determinant(start), contract(cofactors(start), move),
                                 contract(cofactors(move), start), determinant(move)};
        range_of_cubic(cubic, &least, &most);
        if (least < 6 * robot->volumes[t] * range.least_tet)
            range.least_tet = least / (6 * robot->volumes[t]);
        for (int k = 0; k < 4; k++)
            whole[k] += cubic[k];
    }
    const double rest = 6 * robot->volume;
    range_of_cubic(whole, &least, &most);
    range.change = fmax(most / rest - 1, 1 - least / rest);
    range.last = (whole[0] + whole[1] + whole[2] + whole[3]) / rest - 1;
    return range;
}

/* Higham's scaled iteration. It gives a reflection if the determinant is negative. */
static columns nearest_rotation(columns m)
{
    for (int k = 0; k < 40; k++) {
        const columns inverse = mix(cofactors(m), 1 / determinant(m), m, 0);
        const double scale = sqrt(sqrt(contract(inverse, inverse) / contract(m, m)));
        const columns next = mix(m, scale / 2, inverse, 1 / (2 * scale));
        const columns change = mix(next, 1, m, -1);
        m = next;
        if (contract(change, change) < 1e-16)
            break;
    }
    return m;
}

double pal_energy_of_shape(const pal_soft_robot *robot, const double *shape)
{
    double energy = 0;
    for (size_t t = 0; t < robot->mesh.tet_count; t++) {
        const columns now = edges_of(shape, robot->mesh.tets + 4 * t);
        const columns rest = cofactors(edges_of(robot->mesh.vertices, robot->mesh.tets + 4 * t));
        const double scale = 1 / (6 * robot->volumes[t]);
        columns gradient = add_outer((columns){0}, now.x, rest.x, scale);
        gradient = add_outer(add_outer(gradient, now.y, rest.y, scale), now.z, rest.z, scale);
        const columns strain = mix(gradient, 1, nearest_rotation(gradient), -1);
        const double swell = determinant(gradient) - 1, poisson = robot->poissons[t];
        const double shear = robot->youngs[t] / (2 + 2 * poisson);
        energy += robot->volumes[t] * shear *
                  (contract(strain, strain) + poisson / (1 - 2 * poisson) * swell * swell);
    }
    return energy * robot->unit * robot->unit * robot->unit;
}

void pal_fit_rest_shape(const pal_soft_robot *robot, const double *shape, double *fitted)
{
    const dvec centre = pal_mean_of_shape(robot, robot->shares, shape);
    columns turn = {0};
    for (size_t v = 0; v < robot->mesh.vertex_count; v++)
        turn = add_outer(turn, dvec_sub(dvec_at(shape, v), centre),
                         dvec_at(robot->mesh.vertices, v), robot->shares[v]);
    turn =
        determinant(turn) > 0 ? nearest_rotation(turn) : (columns){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (size_t v = 0; v < robot->mesh.vertex_count; v++) {
        const dvec p = dvec_at(robot->mesh.vertices, v);
        dvec_put(fitted, v,
                 dvec_add(dvec_add(dvec_scale(turn.x, p.x), dvec_scale(turn.y, p.y)),
                          dvec_scale(turn.z, p.z)));
    }
}
