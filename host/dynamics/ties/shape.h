/* A body as it is now, for the host to measure. Points are in the world's axes and in metres, from
 * an origin that is near enough for floats to hold them well. */
#ifndef PAL_DYNAMICS_TIES_SHAPE_H
#define PAL_DYNAMICS_TIES_SHAPE_H

#include "dynamics/world.h"

typedef struct pal_shape {
    palpa_body *body;
    dvec origin;
    double *points;
    dvec min, max;         /* of its triangles */
    palpa_hierarchy *tree; /* NULL until a probe needs it */
} pal_shape;

/* Free it whatever the status. */
palpa_status pal_take_shape(palpa_body *body, dvec origin, pal_shape *shape);
void pal_free_body_shape(pal_shape *shape);

palpa_status pal_grow_tree(pal_shape *shape);

/* Between steps: about the middle of the smaller of the two. */
palpa_status pal_choose_origin(palpa_body *a, palpa_body *b, dvec *origin);

/* Whether its surface encloses something. */
static inline bool pal_has_inside(const palpa_body *body)
{
    return body->tet_count > 0 || body->rigid.volume != 0 || body->rigid.field;
}

static inline bool pal_is_in_box(dvec point, dvec min, dvec max, double margin)
{
    const dvec past = dvec_max(dvec_sub(min, point), dvec_sub(point, max));
    return past.x <= margin && past.y <= margin && past.z <= margin;
}

static inline bool pal_boxes_meet(dvec min, dvec max, const pal_shape *shape)
{
    return pal_is_in_box((dvec){0}, dvec_sub(min, shape->max), dvec_sub(max, shape->min), 0);
}

typedef struct pal_probe {
    dvec point, direction; /* which only a ray has */
    double distance;       /* negative inside; for a ray, in lengths of its direction */
    dvec place;
    uint32_t triangle;
} pal_probe;

/* These take records of `size` bytes that begin with a probe, and fill in the rest of that: from
 * the nearest place on the shape, or from the first that the ray meets. */
palpa_status pal_probe_nearest(pal_shape *shape, void *probes, size_t count, size_t size);
palpa_status pal_probe_ahead(pal_shape *shape, void *probes, size_t count, size_t size);

/* The point, as carried by that many of the shape's vertices: none, for a posed body; one, which
 * must be at the point; three; or four. */
pal_spot pal_spot_at(const pal_shape *shape, dvec point, const uint32_t *vertices, size_t count);

/* A point of one of its triangles. */
pal_spot pal_spot_on(const pal_shape *shape, dvec point, uint32_t triangle);

dvec pal_locate_spot(const pal_shape *shape, const pal_spot *spot);

#endif
