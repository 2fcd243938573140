/* What holds a preloaded body up in its given shape. */
#include <stdlib.h>

#include "dynamics/elements/preload.h"
#include "dynamics/ties/store.h"
#include "palpa/hierarchy.h"

/* A vertex this near a surface, as a share of its body's size, lies on it: scans are no better. */
#define TOUCHING 0.005

/* A surface that faces less upward than this is a wall, and bears nothing. */
#define LEAST_UPWARD 0.1

/* Points are relative to the soft body's origin, so that floats hold them well. */
typedef struct survey {
    palpa_body *body;
    dvec up, *supports;
    double *points, *distances;
    uint32_t *nearest;
} survey;

static void lean_on(const survey *s, const palpa_body *other, const double *corners, double reach)
{
    const pal_soft *soft = &s->body->soft;
    for (size_t i = 0; i < 3 * s->body->triangle_count; i++) {
        const uint32_t v = s->body->triangles[i];
        if (!(s->distances[v] <= reach))
            continue;
        const uint32_t *triangle = other->triangles + 3 * (size_t)s->nearest[v];
        const dvec a = dvec_at(corners, triangle[0]);
        dvec normal = dvec_cross(dvec_sub(dvec_at(corners, triangle[1]), a),
                                 dvec_sub(dvec_at(corners, triangle[2]), a));
        /* Towards the vertex; or, since one that touches could be on either side, upward. */
        const dvec side =
            s->distances[v] > s->body->thickness ? dvec_sub(dvec_at(s->points, v), a) : s->up;
        normal = dvec_scale(normal, (dvec_dot(normal, side) < 0 ? -1 : 1) / dvec_length(normal));
        dvec *support = &s->supports[soft->slots[v] - soft->first_slot];
        if (dvec_dot(normal, s->up) > fmax(dvec_dot(*support, s->up), LEAST_UPWARD))
            *support = normal;
    }
}

/* `corners` has room for the other's vertices. */
static palpa_status survey_other(const survey *s, palpa_body *other, double *corners)
{
    const palpa_body *body = s->body;
    const double reach = TOUCHING * body->soft.size + body->thickness + other->thickness;
    PAL_TRY(palpa_read_positions(other, palpa_doubles(corners, other->vertex_count)));
    dvec min = {INFINITY, INFINITY, INFINITY}, max = dvec_scale(min, -1);
    for (size_t v = 0; v < other->vertex_count; v++) {
        dvec_put(corners, v, dvec_sub(dvec_at(corners, v), body->soft.origin));
        min = dvec_min(min, dvec_at(corners, v));
        max = dvec_max(max, dvec_at(corners, v));
    }
    if (dvec_length(dvec_max(min, dvec_min(max, (dvec){0}))) > body->soft.size / 2 + reach)
        return PALPA_OK;
    palpa_hierarchy *tree = NULL;
    PAL_TRY(palpa_create_hierarchy(body->world->context,
                                   palpa_doubles(corners, other->vertex_count),
                                   palpa_indices(other->triangles, other->triangle_count), &tree));
    const palpa_status status =
        palpa_find_closest(tree, palpa_doubles(s->points, body->vertex_count),
                           palpa_doubles(s->distances, body->vertex_count),
                           palpa_indices(s->nearest, body->vertex_count), (palpa_array){0});
    palpa_destroy_hierarchy(tree);
    if (status == PALPA_OK)
        lean_on(s, other, corners, reach);
    return status;
}

/* A tied vertex is held as by a pin. */
static void hang_from_ties(const survey *s)
{
    const pal_soft *soft = &s->body->soft;
    FOR_EACH_ITEM (pal_link, link, pal_scene_of(s->body)->bonds.links)
        for (size_t i = 0; i < link->count && link->kind == PAL_TIED && link->sides[0] == s->body;
             i++)
            s->supports[soft->slots[pal_anchors_of(link)[i].side[0].vertex[0]] - soft->first_slot] =
                PAL_PINNED_SUPPORT;
}

/* The vertices that a level table would touch. */
static void lay_on_table(const survey *s)
{
    const palpa_body *body = s->body;
    double lowest = INFINITY;
    for (size_t i = 0; i < 3 * body->triangle_count; i++)
        lowest = fmin(lowest, dvec_dot(dvec_at(s->points, body->triangles[i]), s->up));
    for (size_t i = 0; i < 3 * body->triangle_count; i++) {
        const uint32_t v = body->triangles[i];
        if (dvec_dot(dvec_at(s->points, v), s->up) <= lowest + TOUCHING * body->soft.size)
            s->supports[body->soft.slots[v] - body->soft.first_slot] = s->up;
    }
}

static palpa_status find_supports(const survey *s)
{
    const palpa_body *body = s->body;
    const pal_soft *soft = &body->soft;
    for (size_t v = 0; v < body->vertex_count; v++)
        if (soft->slots[v] != PAL_NO_SLOT)
            dvec_put(s->points, v, dvec_sub(dvec_at(soft->rest, v), soft->origin));
    FOR_EACH_BODY (other, pal_scene_of(body)) {
        if (other->type != PALPA_STATIC && other->type != PALPA_KINEMATIC)
            continue;
        double *corners = calloc(other->vertex_count, 3 * sizeof *corners);
        const palpa_status status = corners ? survey_other(s, other, corners)
                                            : PAL_NO_MEMORY(pal_error(body->world->context));
        free(corners);
        PAL_TRY(status);
    }
    hang_from_ties(s);
    bool is_held = false;
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        dvec *support = &s->supports[soft->slots[v] - soft->first_slot];
        if (soft->pins[v] != PAL_UNPINNED)
            *support = PAL_PINNED_SUPPORT;
        is_held |= dvec_length(*support) > 0;
    }
    if (!is_held)
        lay_on_table(s);
    return PALPA_OK;
}

palpa_status pal_find_supports(palpa_body *body, dvec **supports)
{
    const dvec gravity = dvec_at(body->world->def.gravity, 0);
    const double weight = dvec_length(gravity);
    const survey s = {body,
                      dvec_scale(gravity, weight > 0 ? -1 / weight : 0),
                      calloc(body->soft.slot_count, sizeof(dvec)),
                      calloc(body->vertex_count, 3 * sizeof(double)),
                      calloc(body->vertex_count, sizeof(double)),
                      calloc(body->vertex_count, sizeof(uint32_t))};
    const palpa_status status = s.supports && s.points && s.distances && s.nearest
                                    ? find_supports(&s)
                                    : PAL_NO_MEMORY(pal_error(body->world->context));
    free(s.points);
    free(s.distances);
    free(s.nearest);
    if (status == PALPA_OK)
        *supports = s.supports;
    else
        free(s.supports);
    return status;
}
