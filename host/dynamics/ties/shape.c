#include "dynamics/ties/shape.h"

#include <stdlib.h>

#include "palpa/inside.h"

palpa_status pal_take_shape(palpa_body *body, dvec origin, pal_shape *shape)
{
    const dvec far = {INFINITY, INFINITY, INFINITY};
    *shape = (pal_shape){
        body, origin, calloc(body->vertex_count, sizeof(double[3])), far, dvec_scale(far, -1),
        NULL};
    if (!shape->points)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    PAL_TRY(palpa_read_positions(body, palpa_doubles(shape->points, body->vertex_count)));
    for (size_t v = 0; v < body->vertex_count; v++)
        dvec_put(shape->points, v, dvec_sub(dvec_at(shape->points, v), origin));
    for (size_t i = 0; i < 3 * body->triangle_count; i++) {
        shape->min = dvec_min(shape->min, dvec_at(shape->points, body->triangles[i]));
        shape->max = dvec_max(shape->max, dvec_at(shape->points, body->triangles[i]));
    }
    return PALPA_OK;
}

void pal_free_body_shape(pal_shape *shape)
{
    free(shape->points);
    palpa_destroy_hierarchy(shape->tree);
    *shape = (pal_shape){0};
}

palpa_status pal_choose_origin(palpa_body *a, palpa_body *b, dvec *origin)
{
    pal_shape shape;
    const palpa_status status =
        pal_take_shape(b->soft.size < a->soft.size ? b : a, (dvec){0}, &shape);
    *origin = dvec_scale(dvec_add(shape.min, shape.max), 0.5);
    pal_free_body_shape(&shape);
    return status;
}

palpa_status pal_grow_tree(pal_shape *shape)
{
    const palpa_body *body = shape->body;
    return shape->tree ? PALPA_OK
                       : palpa_create_hierarchy(
                             body->world->context, palpa_doubles(shape->points, body->vertex_count),
                             palpa_indices(body->triangles, body->triangle_count), &shape->tree);
}

#define COLUMN(field, type) palpa_host_array(&((pal_probe *)probes)->field, type, count, size)

palpa_status pal_probe_nearest(pal_shape *shape, void *probes, size_t count, size_t size)
{
    if (count == 0)
        return PALPA_OK;
    PAL_TRY(pal_grow_tree(shape));
    return (pal_has_inside(shape->body) ? palpa_find_signed_distances : palpa_find_closest)(
        shape->tree, COLUMN(point, PALPA_FLOAT64), COLUMN(distance, PALPA_FLOAT64),
        COLUMN(triangle, PALPA_UINT32), COLUMN(place, PALPA_FLOAT64));
}

palpa_status pal_probe_ahead(pal_shape *shape, void *probes, size_t count, size_t size)
{
    if (count == 0)
        return PALPA_OK;
    PAL_TRY(pal_grow_tree(shape));
    PAL_TRY(palpa_cast_rays(shape->tree, COLUMN(point, PALPA_FLOAT64),
                            COLUMN(direction, PALPA_FLOAT64), COLUMN(distance, PALPA_FLOAT64),
                            COLUMN(triangle, PALPA_UINT32), (palpa_array){0}));
    for (size_t i = 0; i < count; i++) {
        pal_probe *p = (pal_probe *)((char *)probes + i * size);
        p->place =
            dvec_add(p->point, dvec_scale(p->direction, isfinite(p->distance) ? p->distance : 0));
    }
    return PALPA_OK;
}

/* The weights that give the point, or for three vertices its foot in their plane. Vertices that
 * span nothing leave all the weight on the first. */
static void weigh_spot(const pal_shape *shape, dvec point, size_t count, pal_spot *spot)
{
    const dvec first = dvec_at(shape->points, spot->vertex[0]), to = dvec_sub(point, first);
    dvec edges[3];
    for (size_t k = 1; k < count; k++)
        edges[k - 1] = dvec_sub(dvec_at(shape->points, spot->vertex[k]), first);
    if (count == 3)
        edges[2] = dvec_direction(dvec_cross(edges[0], edges[1]));
    const double volume = dvec_dot(dvec_cross(edges[0], edges[1]), edges[2]);
    for (size_t k = 0; k < 3 && fabs(volume) > 1e-200; k++) {
        const double share =
            dvec_dot(dvec_cross(edges[(k + 1) % 3], edges[(k + 2) % 3]), to) / volume;
        *(k + 1 < count ? &spot->weight[k + 1] : &spot->height) = share;
    }
    spot->weight[0] = 1 - spot->weight[1] - spot->weight[2] - spot->weight[3];
}

pal_spot pal_spot_at(const pal_shape *shape, dvec point, const uint32_t *vertices, size_t count)
{
    pal_spot spot = {.weight = {count > 0}};
    for (size_t k = 0; k < 4; k++)
        spot.vertex[k] = k < count ? vertices[k] : PALPA_NO_VERTEX;
    if (count >= 3)
        weigh_spot(shape, point, count, &spot);
    if (!pal_is_posed(shape->body))
        return spot;
    const pal_transform to_own = pal_invert_rigid(pal_pose_transform(shape->body->pose));
    spot.local = pal_transform_point(&to_own, dvec_add(point, shape->origin));
    spot.height = 0;
    return spot;
}

pal_spot pal_spot_on(const pal_shape *shape, dvec point, uint32_t triangle)
{
    pal_spot spot = pal_spot_at(shape, point, shape->body->triangles + 3 * (size_t)triangle, 3);
    double sum = 0;
    for (size_t k = 0; k < 3; k++)
        sum += spot.weight[k] = fmax(spot.weight[k], 0);
    for (size_t k = 0; k < 3; k++)
        spot.weight[k] /= sum;
    spot.height = 0;
    return spot;
}

dvec pal_locate_spot(const pal_shape *shape, const pal_spot *spot)
{
    const pal_transform placement = pal_pose_transform(shape->body->pose);
    if (pal_is_posed(shape->body))
        return dvec_sub(pal_transform_point(&placement, spot->local), shape->origin);
    dvec point = {0}, at[4] = {{0}};
    for (size_t k = 0; k < 4 && spot->vertex[k] != PALPA_NO_VERTEX; k++) {
        at[k] = dvec_at(shape->points, spot->vertex[k]);
        point = dvec_add(point, dvec_scale(at[k], spot->weight[k]));
    }
    const dvec normal = dvec_direction(dvec_cross(dvec_sub(at[1], at[0]), dvec_sub(at[2], at[0])));
    return dvec_add(point, dvec_scale(normal, spot->height));
}
