#include "collision/axes.h"

#include "geometry/pose.h"

/* Axes that magnify angles more than this are crushed, and so are shorter ones than this. */
#define MOST_SKEW 256.0
#define LEAST_SIZE 0x1p-24

/* In local units: a fit whose mean miss is below this is not repeated. */
#define CLOSE_FIT 0x1p-9

enum {
    FITS = 4
};

static dvec place_at(const float *places, size_t i)
{
    return (dvec){places[3 * i], places[3 * i + 1], places[3 * i + 2]};
}

/* Adds a times the transpose of b. */
static void add_outer(dvec rows[3], dvec a, dvec b)
{
    rows[0] = dvec_add(rows[0], dvec_scale(b, a.x));
    rows[1] = dvec_add(rows[1], dvec_scale(b, a.y));
    rows[2] = dvec_add(rows[2], dvec_scale(b, a.z));
}

static double determinant(const dvec rows[3])
{
    return dvec_dot(rows[0], dvec_cross(rows[1], rows[2]));
}

/* Not finite if there is none. The shift is left zero. */
static pal_transform inverse_of(const dvec rows[3])
{
    const double scale = 1 / determinant(rows);
    const dvec a = dvec_scale(dvec_cross(rows[1], rows[2]), scale);
    const dvec b = dvec_scale(dvec_cross(rows[2], rows[0]), scale);
    const dvec c = dvec_scale(dvec_cross(rows[0], rows[1]), scale);
    return (pal_transform){.rows = {{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}}};
}

/* At least the most by which the matrix lengthens a vector. */
static double norm_of(const dvec rows[3])
{
    return sqrt(dvec_dot(rows[0], rows[0]) + dvec_dot(rows[1], rows[1]) +
                dvec_dot(rows[2], rows[2]));
}

static bool are_crushed(const pal_transform *to_world, const pal_transform *to_local)
{
    const double size = norm_of(to_world->rows);
    return !(size >= LEAST_SIZE && size * norm_of(to_local->rows) <= 3 * MOST_SKEW);
}

static float narrow(double number)
{
    return fabs(number) < 0x1p-80 ? 0.0F : (float)number;
}

static void set_frame(pal_bin_frame *frame, const pal_transform *to_world,
                      const pal_transform *to_local)
{
    double numbers[12];
    dvec_put(numbers, 3, to_world->shift);
    for (size_t k = 0; k < 3; k++) {
        dvec_put(numbers, k, to_local->rows[k]);
        frame->spread[k] = (float)dvec_length(to_local->rows[k]);
        frame->centre[k] = narrow(numbers[9 + k]);
    }
    for (size_t k = 0; k < 9; k++)
        frame->to_local[k] = narrow(numbers[k]);
    frame->size = (float)norm_of(to_world->rows);
    frame->skew = (float)(frame->size * norm_of(to_local->rows) / 3);
}

palpa_spherical_cause pal_choose_axes(pal_axes *axes, const float *places, pal_bin_frame *frame)
{
    dvec centre = {0}, c[3] = {0};
    for (size_t i = 0; i < PAL_PARTICLES; i++)
        centre = dvec_add(centre, place_at(places, i));
    centre = dvec_scale(centre, 1.0 / PAL_PARTICLES);
    for (size_t i = 0; i < PAL_PARTICLES; i++) {
        const dvec offset = dvec_sub(place_at(places, i), centre);
        add_outer(c, offset, dvec_scale(offset, 1.0 / PAL_PARTICLES));
    }
    /* Cholesky's factor of that covariance. */
    const double xx = sqrt(c[0].x), yx = c[1].x / xx, zx = c[2].x / xx;
    const double yy = sqrt(c[1].y - yx * yx), zy = (c[2].y - zx * yx) / yy;
    pal_transform to_world = {{{xx, 0, 0}, {yx, yy, 0}, {zx, zy, sqrt(c[2].z - zx * zx - zy * zy)}},
                              centre};
    /* Bins are slivers at the poles, so those are turned away from the axes that tools tend to
     * come along. */
    const pal_transform askew = {.rows = {{0.8, -0.6, 0}, {0.36, 0.48, -0.8}, {0.48, 0.64, 0.6}}};
    for (size_t k = 0; k < 3; k++)
        to_world.rows[k] = pal_transform_vector(&askew, to_world.rows[k]);
    const pal_transform to_local = inverse_of(to_world.rows);
    if (are_crushed(&to_world, &to_local))
        return PALPA_CRUSHED_AXES;
    for (size_t i = 0; i < PAL_PARTICLES; i++)
        axes->homes[i] = pal_transform_vector(&to_local, dvec_sub(place_at(places, i), centre));
    set_frame(frame, &to_world, &to_local);
    return PALPA_NO_CAUSE;
}

/* From homes to places, by least squares. The weights add up to 1. */
static pal_transform fit(const pal_axes *axes, const float *places, const double *weights)
{
    dvec home = {0}, place = {0}, homes[3] = {0}, mixed[3] = {0};
    for (size_t i = 0; i < PAL_PARTICLES; i++) {
        home = dvec_add(home, dvec_scale(axes->homes[i], weights[i]));
        place = dvec_add(place, dvec_scale(place_at(places, i), weights[i]));
    }
    for (size_t i = 0; i < PAL_PARTICLES; i++) {
        const dvec offset = dvec_sub(axes->homes[i], home), share = dvec_scale(offset, weights[i]);
        add_outer(homes, offset, share);
        add_outer(mixed, dvec_sub(place_at(places, i), place), share);
    }
    const pal_transform symmetric = inverse_of(homes);
    pal_transform to_world;
    for (size_t k = 0; k < 3; k++)
        to_world.rows[k] = pal_transform_vector(&symmetric, mixed[k]);
    to_world.shift = dvec_sub(place, pal_transform_vector(&to_world, home));
    return to_world;
}

/* Takes weight from the particles that miss their homes by most, so that a dent under one does not
 * turn the axes for all. Returns whether another fit is worth while. */
static bool reweigh(const pal_axes *axes, const float *places, dvec centre,
                    const pal_transform *to_local, double *weights)
{
    double misses[PAL_PARTICLES], mean = 0, total = 0;
    for (size_t i = 0; i < PAL_PARTICLES; i++) {
        const dvec at = pal_transform_vector(to_local, dvec_sub(place_at(places, i), centre));
        const dvec miss = dvec_sub(at, axes->homes[i]);
        misses[i] = dvec_dot(miss, miss);
        mean += weights[i] * misses[i];
    }
    if (mean < CLOSE_FIT * CLOSE_FIT)
        return false;
    for (size_t i = 0; i < PAL_PARTICLES; i++) {
        const double trust = mean / (mean + misses[i]);
        weights[i] = trust * trust + 0x1p-20;
        total += weights[i];
    }
    for (size_t i = 0; i < PAL_PARTICLES; i++)
        weights[i] *= 1 / total;
    return true;
}

palpa_spherical_cause pal_follow_axes(const pal_axes *axes, const float *places,
                                      pal_bin_frame *frame)
{
    double weights[PAL_PARTICLES];
    for (size_t i = 0; i < PAL_PARTICLES; i++)
        weights[i] = 1.0 / PAL_PARTICLES;
    for (int fits = 1;; fits++) {
        const pal_transform to_world = fit(axes, places, weights);
        const pal_transform to_local = inverse_of(to_world.rows);
        if (are_crushed(&to_world, &to_local))
            return PALPA_CRUSHED_AXES;
        if (fits < FITS && reweigh(axes, places, to_world.shift, &to_local, weights))
            continue;
        if (determinant(to_world.rows) < 0)
            return PALPA_FLIPPED_AXES;
        set_frame(frame, &to_world, &to_local);
        return PALPA_NO_CAUSE;
    }
}
