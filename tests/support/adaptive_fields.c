#include "support/adaptive_fields.h"

#include <math.h>
#include <stdlib.h>

float *scatter_in_field(const palpa_field *field, const palpa_mesh *mesh, size_t count)
{
    const palpa_grid *grid = &palpa_describe_field(field)->grid;
    float *points = calloc(3 * count, sizeof *points);
    uint64_t seed = 5;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *corners = mesh->triangles + 3 * (random_bits(&seed) % mesh->triangle_count);
        const double s = random_between(&seed, 0, 1), t = random_between(&seed, 0, 1 - s);
        for (size_t axis = 0; axis < 3; axis++) {
            const double *v = mesh->vertices + axis;
            const double near = s * v[3 * (size_t)corners[0]] + t * v[3 * (size_t)corners[1]] +
                                (1 - s - t) * v[3 * (size_t)corners[2]];
            const double last = (double)grid->shape[axis] - 1;
            const double cells =
                i % 2 ? (near - grid->origin[axis]) / grid->spacing + random_between(&seed, -2, 2)
                      : random_between(&seed, 0, last);
            points[3 * i + axis] =
                (float)(grid->origin[axis] + grid->spacing * fmin(fmax(cells, 0.01), last - 0.01));
        }
    }
    return points;
}

static float *find_exact(palpa_context *context, palpa_hierarchy *tree, bool signs, float *points,
                         size_t count)
{
    float *exact = calloc(count, sizeof *exact);
    const palpa_array none = {0};
    ASSERT_OK(context,
              (signs ? palpa_find_signed_distances : palpa_find_closest)(
                  tree, palpa_floats(points, count), palpa_floats(exact, count), none, none));
    return exact;
}

/* Whether the exact distance changes faster than its point moves, anywhere on a fine lattice that
 * reaches a cell from the point. */
static bool is_near_jump(palpa_context *context, palpa_hierarchy *tree, const float *point,
                         float spacing)
{
    enum {
        SIDE = 7,
        COUNT = SIDE * SIDE * SIDE
    };
    static const int strides[3] = {SIDE * SIDE, SIDE, 1};
    const float step = 2 * spacing / (SIDE - 1);
    float lattice[COUNT][3];
    for (int i = 0; i < COUNT; i++)
        for (int axis = 0; axis < 3; axis++) {
            const int steps = i / strides[axis] % SIDE;
            lattice[i][axis] = point[axis] - spacing + step * (float)steps;
        }
    float *exact = find_exact(context, tree, true, *lattice, COUNT);
    bool jumps = false;
    for (int i = 0; i < COUNT; i++)
        for (int axis = 0; axis < 3; axis++)
            if (i / strides[axis] % SIDE > 0)
                jumps |= fabsf(exact[i] - exact[i - strides[axis]]) > 1.01F * step;
    free(exact);
    return jumps;
}

double worst_sample_error(palpa_context *context, palpa_field *field, const palpa_mesh *mesh,
                          bool signs, size_t count)
{
    const palpa_field_info *info = palpa_describe_field(field);
    palpa_hierarchy *tree = tree_of_mesh(context, mesh);
    float *points = scatter_in_field(field, mesh, count), *values = calloc(count, sizeof *values);
    float *exact = find_exact(context, tree, signs, points, count);
    ASSERT_OK(context,
              palpa_sample_field(field, palpa_floats(points, count), palpa_floats(values, count),
                                 (palpa_array){0}, (palpa_array){0}));
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double error = signs || values[i] >= 0 ? fabsf(values[i] - exact[i]) : INFINITY;
        if (error > info->error_bound && info->jumps &&
            is_near_jump(context, tree, points + 3 * i, (float)info->grid.spacing))
            continue;
        worst = error <= worst || isnan(worst) ? worst : error;
    }
    palpa_destroy_hierarchy(tree);
    free(points);
    free(values);
    free(exact);
    return worst;
}

double worst_grid_error(palpa_context *context, palpa_field *field, const palpa_mesh *mesh,
                        bool signs)
{
    field_copy copy = copy_field(context, field, false);
    palpa_hierarchy *tree = tree_of_mesh(context, mesh);
    float *exact = find_exact(context, tree, signs, copy.points, copy.count);
    double worst = 0;
    for (size_t i = 0; i < copy.count; i++) {
        if (isnan(copy.values[i]) || (copy.values[i] == 0 && signbit(copy.values[i])))
            ck_abort_msg("point %zu has %g", i, copy.values[i]);
        worst = fmax(worst, fabsf(copy.values[i] - exact[i]));
    }
    palpa_destroy_hierarchy(tree);
    free_field_copy(&copy);
    free(exact);
    return worst;
}
