#include "dynamics/layered/world/arrival.h"

#include <stdlib.h>

#include "geometry/panels.h"

/* A body's vertices in the world, and their box. */
typedef struct surface {
    const palpa_body *body;
    double *points;
    dvec min, max;
} surface;

static palpa_status place(const pal_troupe *troupe, size_t i, surface *s)
{
    const palpa_body *body = troupe->bodies[i];
    *s = (surface){body,
                   calloc(body->vertex_count, sizeof(double[3])),
                   {INFINITY, INFINITY, INFINITY},
                   {-INFINITY, -INFINITY, -INFINITY}};
    if (!s->points)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    const pal_obstacle_move *move =
        body->layered ? NULL : troupe->moves + (i - troupe->layer_count);
    if (body->layered)
        pal_read_layer(body->layered->layer, s->points, NULL, NULL);
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (move && move->vertices[0])
            dvec_put(s->points, v, dvec_at(move->vertices[0], v));
        else if (move)
            palpa_place_point(move->poses[0], body->rigid.points + 3 * v, s->points + 3 * v);
        s->min = dvec_min(s->min, dvec_at(s->points, v));
        s->max = dvec_max(s->max, dvec_at(s->points, v));
    }
    return PALPA_OK;
}

/* Gets a triangle's corners, and returns whether its box meets the other surface's. */
static bool is_near(const surface *s, size_t triangle, const surface *other, dvec at[3])
{
    for (size_t k = 0; k < 3; k++)
        at[k] = dvec_at(s->points, s->body->triangles[3 * triangle + k]);
    const dvec min = dvec_max(dvec_min(dvec_min(at[0], at[1]), at[2]), other->min),
               max = dvec_min(dvec_max(dvec_max(at[0], at[1]), at[2]), other->max);
    return min.x <= max.x && min.y <= max.y && min.z <= max.z;
}

/* Sets *pierces if an edge of `s` goes through a triangle of `other`. */
static palpa_status find_piercing(const surface *s, const surface *other, bool *pierces)
{
    palpa_error *error = pal_error(s->body->world->context);
    pal_panels panels = {0};
    palpa_status status = PALPA_OK;
    dvec at[3];
    for (size_t t = 0; t < other->body->triangle_count && status == PALPA_OK; t++)
        if (is_near(other, t, s, at))
            status = pal_add_panel(&panels, at[0], at[1], at[2], error);
    if (status == PALPA_OK && panels.count > 0)
        status = pal_sort_panels(&panels, error);
    for (size_t t = 0; t < s->body->triangle_count && status == PALPA_OK && panels.count > 0; t++) {
        if (!is_near(s, t, other, at))
            continue;
        for (size_t k = 0; k < 3; k++) {
            const dvec edge = dvec_sub(at[(k + 1) % 3], at[k]);
            double reach = dvec_length(edge);
            *pierces |= reach > 0 &&
                        pal_count_hits(&panels, at[k], dvec_scale(edge, 1 / reach), &reach) > 0;
        }
    }
    pal_free_panels(&panels);
    return status;
}

static palpa_status check_pair(const surface *s, const surface *other)
{
    bool crosses = false;
    PAL_TRY(find_piercing(s, other, &crosses));
    PAL_TRY(find_piercing(other, s, &crosses));
    if (!crosses)
        return PALPA_OK;
    return PAL_FAIL(pal_error(s->body->world->context), PALPA_STEP_FAILED,
                    "%s starts within %s by more than half its skin's depth; put them apart, or "
                    "ignore the pair",
                    s->body->name, other->body->name);
}

palpa_status pal_check_arrivals(const pal_troupe *troupe)
{
    surface *all = calloc(troupe->count, sizeof *all);
    if (!all)
        return PAL_NO_MEMORY(pal_error(troupe->bodies[0]->world->context));
    palpa_status status = PALPA_OK;
    for (size_t k = 0; k < troupe->count && status == PALPA_OK; k++) {
        status = place(troupe, k, all + k);
        for (size_t i = 0; i < k && i < troupe->layer_count && status == PALPA_OK; i++)
            if (!troupe->is_off[i * troupe->count + k])
                status = check_pair(all + i, all + k);
    }
    for (size_t k = 0; k < troupe->count; k++)
        free(all[k].points);
    free(all);
    return status;
}
