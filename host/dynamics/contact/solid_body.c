#include "dynamics/contact/solid_body.h"

#include <stdlib.h>

#include "field/field.h"

/* Sharp tips may be lost, up to this share of the surface. */
#define MOST_LOST 0.05

/* In cells, along a triangle's normal from its middle. */
static const double depths[] = {-1, -0.5, 0.5, 1};

enum {
    PROBES = PAL_LENGTH(depths)
};

_Static_assert(sizeof(pal_grid) <= FIELD_HEAD * sizeof(float[4]),
               "the grid fits before the values");

/* Twice the area, along the normal. */
static dvec span_of(const palpa_body *body, size_t t, dvec *middle)
{
    const uint32_t *corners = body->triangles + 3 * t;
    const dvec a = dvec_at(body->rigid.points, corners[0]),
               b = dvec_at(body->rigid.points, corners[1]),
               c = dvec_at(body->rigid.points, corners[2]);
    *middle = dvec_sub(dvec_scale(dvec_add(dvec_add(a, b), c), 1.0 / 3), body->rigid.centre);
    return dvec_cross(dvec_sub(b, a), dvec_sub(c, a));
}

/* A wall that falls between the grid's points has no inside, and soft bodies would pass through. */
static palpa_status check_walls(const palpa_body *body, palpa_field *field, double *points,
                                float *values)
{
    const size_t count = body->triangle_count;
    dvec middle;
    for (size_t i = 0; i < PROBES * count; i++) {
        const dvec span = span_of(body, i / PROBES, &middle);
        const double scale =
            depths[i % PROBES] * body->rigid.cell / fmax(dvec_length(span), 1e-200);
        dvec_put(points, i, dvec_add(middle, dvec_scale(span, scale)));
    }
    PAL_TRY(palpa_sample_field(field, palpa_doubles(points, PROBES * count),
                               palpa_floats(values, PROBES * count), (palpa_array){0},
                               (palpa_array){0}));
    double all = 0, lost = 0;
    for (size_t t = 0; t < count; t++) {
        bool backed = false;
        for (size_t k = 0; k < PROBES; k++)
            backed |= values[PROBES * t + k] < -0.125 * body->rigid.cell;
        const double area = dvec_length(span_of(body, t, &middle));
        all += area;
        lost += backed ? 0 : area;
    }
    if (lost < MOST_LOST * all)
        return PALPA_OK;
    return PAL_REFUSE_BODY(
        body,
        "%.0f%% of its surface is open or too thin for a field with cells of %.3g m; "
        "raise field_resolution, or leave it out to use the triangles",
        all > 0 ? 100 * lost / all : 100, body->rigid.cell);
}

static palpa_status append(palpa_body *body, const pal_samples *samples)
{
    palpa_context *context = body->world->context;
    pal_shared *shared = &body->world->shared.rigid_points;
    const size_t item = sizeof(float[4]),
                 count = FIELD_HEAD + pal_blocks(pal_grid_points(&samples->grid), 4);
    float box[2][4] = {{0}};
    pal_put_floats(box[0], 1, dvec_sub(body->rigid.min, body->rigid.centre));
    pal_put_floats(box[1], 1, dvec_sub(body->rigid.max, body->rigid.centre));
    const uint32_t first = (uint32_t)shared->count;
    const face only = {{first, first + 1, first}, 0, body->soft.index};
    body->soft.first_face = (uint32_t)body->world->shared.faces.count;
    body->soft.face_count = 1;
    PAL_TRY(pal_append(context, &body->world->shared.faces, &only, 1, sizeof only));
    PAL_TRY(pal_append(context, shared, box, 2, item));
    PAL_TRY(pal_make_room(context, shared, count, item));
    PAL_TRY(pal_write(context, shared->buffer, shared->count * item, sizeof samples->grid,
                      &samples->grid));
    body->rigid.field = (uint32_t)shared->count + FIELD_HEAD;
    shared->count += count;
    return pal_copy(context, shared->buffer, body->rigid.field * item, samples->values, 0,
                    pal_grid_points(&samples->grid) * sizeof(float));
}

static palpa_status adopt(palpa_body *body, palpa_field *field)
{
    body->rigid.cell = field->info.grid.spacing;
    double *points = calloc(body->triangle_count, PROBES * sizeof(double[3]));
    float *values = calloc(body->triangle_count, PROBES * sizeof(float));
    const palpa_status status = points && values ? check_walls(body, field, points, values)
                                                 : PAL_NO_MEMORY(pal_error(field->context));
    free(points);
    free(values);
    PAL_TRY(status);
    return append(body, &field->samples);
}

/* Contact takes all that is past the grid to be outside the body. The usual padding is less than
 * half of a coarse cell, which would leave the outermost points inside. */
static palpa_status choose_grid(palpa_hierarchy *tree, const palpa_body *body, size_t resolution,
                                palpa_grid *grid)
{
    double low[3];
    dvec_put(low, 0, dvec_sub(body->rigid.min, body->rigid.centre));
    PAL_TRY(palpa_choose_grid(tree, resolution, grid));
    for (int axis = 0; axis < 3; axis++) {
        if (grid->origin[axis] > low[axis] - grid->spacing / 4) {
            grid->origin[axis] -= grid->spacing;
            grid->shape[axis] += 2;
        }
    }
    return PALPA_OK;
}

palpa_status pal_append_solid(palpa_body *body, size_t resolution)
{
    if (resolution < 4 || resolution > 1024)
        return PAL_REFUSE_BODY(
            body, "field_resolution is %zu, but must be from 4 to 1024, or 0 for none", resolution);
    double *points = malloc(body->vertex_count * sizeof(double[3]));
    if (!points)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    for (size_t v = 0; v < body->vertex_count; v++)
        dvec_put(points, v, dvec_sub(dvec_at(body->rigid.points, v), body->rigid.centre));
    palpa_field_def def = palpa_default_field_def();
    palpa_hierarchy *tree = NULL;
    palpa_field *field = NULL;
    palpa_status status =
        palpa_create_hierarchy(body->world->context, palpa_doubles(points, body->vertex_count),
                               palpa_indices(body->triangles, body->triangle_count), &tree);
    if (status == PALPA_OK)
        status = choose_grid(tree, body, resolution, &def.grid);
    if (status == PALPA_OK)
        status = palpa_create_field(tree, &def, &field);
    if (status == PALPA_OK)
        status = adopt(body, field);
    palpa_destroy_field(field);
    palpa_destroy_hierarchy(tree);
    free(points);
    return status;
}
