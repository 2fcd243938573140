/* Reading a skin's atlas on the host. */
#include "runtime/array.h"
#include "runtime/float_mode.h"
#include "skin/flat.h"
#include "skin/skin.h"

enum {
    MOST_STEPS = 64 /* along a triangle's edge */
};

static pal_flat uv_at(const palpa_skin *skin, size_t triangle, dvec weights)
{
    const float *uv = skin->uvs + 6 * triangle;
    return (pal_flat){dvec_dot(weights, (dvec){uv[0], uv[2], uv[4]}),
                      dvec_dot(weights, (dvec){uv[1], uv[3], uv[5]})};
}

palpa_status palpa_find_skin_uv(const palpa_skin *skin, size_t triangle, const double weights[3],
                                double uv[2], palpa_error *error)
{
    if (!skin || !weights || !uv)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the skin, the weights or the uv is NULL");
    if (triangle >= skin->info.triangle_count)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "skin: there is no triangle %zu: it has %zu, numbered from 0", triangle,
                        skin->info.triangle_count);
    if (!(fabs(weights[0] + weights[1] + weights[2] - 1) <= 1e-3))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "skin: the corners' weights are %g, %g and %g, but must sum to 1",
                        weights[0], weights[1], weights[2]);
    const fenv_t callers = pal_enter_default_mode();
    const pal_flat place = uv_at(skin, triangle, dvec_at(weights, 0));
    uv[0] = place.x, uv[1] = place.y;
    return pal_leave_default_mode(&callers, PALPA_OK);
}

/* Bilinear, and clamped at the edges. */
static double sample(const double *texels, size_t columns, size_t rows, pal_flat uv)
{
    const double x = fmin(fmax(uv.x * columns - 0.5, 0), columns - 1.0);
    const double y = fmin(fmax(uv.y * rows - 0.5, 0), rows - 1.0);
    const size_t i = (size_t)x, j = (size_t)y, right = i + 1 < columns;
    const double *low = texels + j * columns + i, *high = low + (j + 1 < rows ? columns : 0);
    const double below = low[0] + (x - i) * (low[right] - low[0]);
    return below + (y - j) * (high[0] + (x - i) * (high[right] - high[0]) - below);
}

/* At the middles of equal parts of the triangle, each under a texel across. */
static double mean_over(const palpa_skin *skin, size_t t, const double *texels, size_t columns,
                        size_t rows)
{
    const float *uv = skin->uvs + 6 * t;
    double longest = 1, sum = 0;
    for (size_t k = 0; k < 6; k++)
        longest = fmax(longest, fabs((double)uv[k] - uv[(k + 2) % 6]) * (k % 2 ? rows : columns));
    const int steps = (int)fmin(ceil(1.5 * longest), MOST_STEPS);
    for (int i = 0; i < steps; i++)
        for (int j = 0; j < 2 * (steps - i) - 1; j++) {
            const int column = j / 2;
            const double inset = (1 + j % 2) / 3.0, b = (i + inset) / steps;
            const double c = (column + inset) / steps;
            sum += sample(texels, columns, rows, uv_at(skin, t, (dvec){1 - b - c, b, c}));
        }
    return sum / (steps * steps);
}

palpa_status palpa_sample_skin_texture(const palpa_skin *skin, palpa_array texture, size_t columns,
                                       double *means, palpa_error *error)
{
    if (!skin || !means)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the skin or the place for the means is NULL");
    if (columns == 0 || texture.count == 0 || texture.count % columns)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "skin's texture: its %zu texels do not make whole rows of %zu",
                        texture.count, columns);
    void *texels = NULL;
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status =
        pal_copy_host_array(texture, 1, 0, "skin's texture", NULL, &texels, error);
    for (size_t t = 0; status == PALPA_OK && t < skin->info.triangle_count; t++)
        means[t] = mean_over(skin, t, texels, columns, texture.count / columns);
    free(texels);
    return pal_leave_default_mode(&callers, status);
}
