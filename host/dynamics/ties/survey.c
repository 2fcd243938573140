#include "dynamics/ties/survey.h"

#include <stdlib.h>

#include "dynamics/bond_layout.h"
#include "dynamics/contact/faces.h"
#include "dynamics/ties/bonds.h"
#include "dynamics/ties/store.h"
#include "geometry/topology.h"

#define INSET 0.25 /* thicknesses, by which probes start under the surface */

typedef struct edge_probe {
    pal_probe probe;
    uint32_t from, to, corner; /* vertices; and where the edge starts, among the triangles' */
} edge_probe;

static const uint32_t *corners_of(const pal_side *side, uint32_t triangle)
{
    return side->shape.body->triangles + 3 * (size_t)triangle;
}

bool pal_is_tied_face(const pal_side *side, uint32_t triangle)
{
    const uint32_t *v = corners_of(side, triangle);
    return side->tied[v[0]] || side->tied[v[1]] || side->tied[v[2]];
}

bool pal_is_stuck_face(const pal_side *side, uint32_t triangle)
{
    const palpa_body *body = side->shape.body;
    const uint32_t *v = corners_of(side, triangle);
    return pal_is_stuck(body, v[0]) && pal_is_stuck(body, v[1]) && pal_is_stuck(body, v[2]);
}

static double free_share(const palpa_body *body, const pal_spot *spot)
{
    double share = 0;
    for (size_t k = 0; k < 4 && spot->vertex[k] != PALPA_NO_VERTEX; k++)
        share += pal_is_stuck(body, spot->vertex[k]) ? 0 : spot->weight[k];
    return share;
}

bool pal_can_give_way(const pal_survey *survey, size_t k, const pal_sample *sample,
                      const pal_probe *probe)
{
    const pal_side *other = survey->sides + 1 - k;
    if (!isfinite(probe->distance) || pal_is_tied_face(other, probe->triangle))
        return false;
    const pal_spot place = pal_spot_on(&other->shape, probe->place, probe->triangle);
    return free_share(survey->sides[k].shape.body, &sample->spot) +
               free_share(other->shape.body, &place) >
           LEAST_FREE;
}

/* Twice the area, as it is wound. */
static dvec span_of(const pal_side *side, uint32_t triangle)
{
    const uint32_t *v = corners_of(side, triangle);
    const double *points = side->shape.points;
    return dvec_cross(dvec_sub(dvec_at(points, v[1]), dvec_at(points, v[0])),
                      dvec_sub(dvec_at(points, v[2]), dvec_at(points, v[0])));
}

static palpa_status take_side(palpa_body *body, const palpa_body *other, dvec origin,
                              pal_side *side)
{
    PAL_TRY(pal_take_shape(body, origin, &side->shape));
    side->tied = calloc(body->vertex_count, sizeof *side->tied);
    side->outward = calloc(body->vertex_count, sizeof(double[3]));
    side->hits = calloc(body->triangle_count, sizeof(double[4]));
    if (!side->tied || !side->outward || !side->hits)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    PAL_TRY(pal_mark_tied(body, other, side->tied));
    if (!pal_has_inside(body))
        return PALPA_OK;
    const dvec middle = dvec_scale(dvec_add(side->shape.min, side->shape.max), 0.5);
    double volume = 0;
    for (uint32_t t = 0; t < body->triangle_count; t++)
        volume += dvec_dot(span_of(side, t),
                           dvec_sub(dvec_at(side->shape.points, *corners_of(side, t)), middle));
    side->facing = volume < 0 ? -1 : 1;
    return pal_find_outward(body, side->shape.points, side->outward);
}

static palpa_status list_edges(pal_side *side, const pal_shape *other, uint8_t *owned)
{
    const palpa_body *body = side->shape.body;
    PAL_TRY(pal_assign_features(body->triangles, body->triangle_count, body->vertex_count, owned,
                                pal_error(body->world->context)));
    for (uint32_t i = 0; i < 3 * body->triangle_count; i++) {
        const uint32_t u = body->triangles[i], v = body->triangles[i / 3 * 3 + (i + 1) % 3];
        const dvec a = dvec_at(side->shape.points, u), b = dvec_at(side->shape.points, v);
        if (!(owned[i / 3] >> (3 + i % 3) & 1U) || side->tied[u] || side->tied[v] ||
            !pal_boxes_meet(dvec_min(a, b), dvec_max(a, b), other))
            continue;
        const edge_probe ends[2] = {{{.point = a, .direction = dvec_sub(b, a)}, u, v, i},
                                    {{.point = b, .direction = dvec_sub(a, b)}, v, u, i}};
        PAL_TRY(pal_pile_up(body->world, &side->edges, ends, 2, sizeof *ends));
    }
    return PALPA_OK;
}

/* `pins` gets the probes of pinned ends whose edges pierce what cannot move. */
static palpa_status pierce(pal_survey *survey, size_t k, uint8_t *owned, pal_pile *pins)
{
    pal_side *side = survey->sides + k, *other = survey->sides + 1 - k;
    const palpa_body *body = side->shape.body;
    PAL_TRY(list_edges(side, &other->shape, owned));
    PAL_TRY(
        pal_probe_ahead(&other->shape, side->edges.items, side->edges.count, sizeof(edge_probe)));
    FOR_EACH_ITEM (edge_probe, e, side->edges) {
        const uint32_t t = e->probe.triangle;
        if (!(e->probe.distance <= 1) || pal_is_tied_face(other, t))
            continue;
        if (pal_is_stuck(body, e->from) && pal_is_stuck_face(other, t)) {
            if (!pal_is_stuck(body, e->to))
                PAL_TRY(PAL_PILE_UP(body->world, pins, e->probe));
            continue;
        }
        /* A pin may lie right on the other body. */
        if (pal_is_stuck(body, e->to) && pal_is_stuck_face(other, t) &&
            e->probe.distance > 1 - LEAST_FREE)
            continue;
        survey->is_pierced = true;
        double *sum = other->hits + 4 * (size_t)t;
        dvec_put(sum, 0, dvec_add(dvec_at(sum, 0), e->probe.place));
        sum[3]++;
    }
    PAL_TRY(pal_probe_nearest(&other->shape, pins->items, pins->count, sizeof(pal_probe)));
    FOR_EACH_ITEM (pal_probe, pin, *pins)
        survey->is_caught |= pin->distance < -survey->thickness;
    return PALPA_OK;
}

static palpa_status find_piercings(pal_survey *survey, size_t k)
{
    const palpa_body *body = survey->sides[k].shape.body;
    uint8_t *owned = malloc(body->triangle_count);
    pal_pile pins = {0};
    const palpa_status status =
        owned ? pierce(survey, k, owned, &pins) : PAL_NO_MEMORY(pal_error(body->world->context));
    free(owned);
    free(pins.items);
    return status;
}

static palpa_status add_sample(const pal_survey *survey, pal_side *side, pal_spot spot,
                               dvec outward, uint32_t key)
{
    outward = dvec_scale(dvec_direction(outward), side->facing);
    const dvec under = dvec_sub(pal_locate_spot(&side->shape, &spot),
                                dvec_scale(outward, INSET * survey->thickness));
    const pal_sample sample = {{.point = under}, {.point = under}, spot, outward, {0, 0, 0}, key};
    return PAL_PILE_UP(side->shape.body->world, &side->samples, sample);
}

/* Without these, an edge that has just come out would sink back in, unseen until the next step. */
static palpa_status add_near_samples(pal_survey *survey, size_t k, uint32_t key)
{
    pal_side *side = survey->sides + k;
    const bool takes_edges = k == (survey->sides[1].facing == 0 && survey->sides[0].facing != 0);
    for (size_t i = 0; i < survey->near.count; i++) {
        const palpa_contact *c = survey->near.contacts + i;
        const size_t end = c->objects[1] == k;
        if (c->kind == PALPA_EDGE_EDGE
                ? !takes_edges
                : c->kind != PALPA_VERTEX_FACE || end == 0 || side->facing != 0)
            continue;
        pal_spot spot = pal_spot_at(&side->shape, pal_get_floats(c->points[end], 1), NULL, 0);
        dvec outward = {0};
        bool is_tied = false;
        for (size_t n = 0; n < 3 && c->vertices[end][n] != PALPA_NO_VERTEX; n++) {
            const uint32_t v = spot.vertex[n] = c->vertices[end][n];
            spot.weight[n] = c->weights[end][n];
            outward = dvec_add(outward, dvec_at(side->outward, v));
            is_tied |= side->tied[v];
        }
        spot.weight[0] = 1 - spot.weight[1] - spot.weight[2];
        if (!is_tied)
            PAL_TRY(add_sample(survey, side, spot, outward, key++));
    }
    return PALPA_OK;
}

/* No farther than a triangle or so, beyond which there would be a great many. */
static palpa_status find_near_features(pal_survey *survey)
{
    palpa_object objects[2] = {{0}};
    double reach = survey->margin;
    for (size_t k = 0; k < 2; k++) {
        pal_shape *shape = &survey->sides[k].shape;
        PAL_TRY(pal_grow_tree(shape));
        objects[k].mesh = shape->tree;
        reach = fmin(reach, fmax(0.5 * shape->body->soft.mean_edge, 2 * survey->thickness));
    }
    palpa_collider *collider = NULL;
    PAL_TRY(palpa_create_collider(survey->sides->shape.body->world->context, &collider));
    const palpa_status status =
        palpa_find_contacts(collider, objects, 2, reach, NULL, &survey->near);
    palpa_destroy_collider(collider);
    return status;
}

/* `is_used` is clear for each vertex. */
static palpa_status list_samples(pal_survey *survey, size_t k, bool *is_used)
{
    pal_side *side = survey->sides + k;
    const pal_shape *shape = &side->shape, *other = &survey->sides[1 - k].shape;
    const palpa_body *body = shape->body;
    /* What has yet to pass a sheet may lie any way behind it. */
    const double margin = pal_has_inside(other->body) ? survey->margin : INFINITY;
    uint32_t key = (uint32_t)k << 31;
    for (size_t i = 0; i < 3 * body->triangle_count; i++)
        is_used[body->triangles[i]] = true;
    for (uint32_t v = 0; v < body->vertex_count; v++, key++) {
        const dvec point = dvec_at(shape->points, v);
        if (is_used[v] && !side->tied[v] && pal_is_in_box(point, other->min, other->max, margin))
            PAL_TRY(add_sample(survey, side, pal_spot_at(shape, point, &v, 1),
                               dvec_at(side->outward, v), key));
    }
    for (uint32_t t = 0; t < body->triangle_count; t++, key++) {
        const double *sum = side->hits + 4 * (size_t)t;
        if (sum[3] > 0)
            PAL_TRY(add_sample(survey, side,
                               pal_spot_on(shape, dvec_scale(dvec_at(sum, 0), 1 / sum[3]), t),
                               span_of(side, t), key));
    }
    for (size_t i = 0; i < side->edges.count; i += 2) {
        const edge_probe *e = (const edge_probe *)side->edges.items + i;
        if (!(e[0].probe.distance + e[1].probe.distance < 1 - 1e-5))
            continue;
        const dvec point = dvec_scale(dvec_add(e[0].probe.place, e[1].probe.place), 0.5);
        PAL_TRY(add_sample(survey, side, pal_spot_on(shape, point, e->corner / 3),
                           dvec_add(dvec_at(side->outward, e->from), dvec_at(side->outward, e->to)),
                           key + e->corner));
    }
    return add_near_samples(survey, k, key + 3 * (uint32_t)body->triangle_count);
}

static palpa_status take_samples(pal_survey *survey, size_t k)
{
    pal_side *side = survey->sides + k, *other = survey->sides + 1 - k;
    bool *is_used = calloc(side->shape.body->vertex_count, sizeof *is_used);
    const palpa_status status = is_used
                                    ? list_samples(survey, k, is_used)
                                    : PAL_NO_MEMORY(pal_error(side->shape.body->world->context));
    free(is_used);
    PAL_TRY(status);
    PAL_TRY(pal_probe_nearest(&other->shape, side->samples.items, side->samples.count,
                              sizeof(pal_sample)));
    FOR_EACH_ITEM (pal_sample, s, side->samples) {
        const pal_probe *p = &s->nearest;
        s->exit = fabs(p->distance) < 0.1 * survey->thickness
                      ? dvec_scale(dvec_direction(span_of(other, p->triangle)), other->facing)
                      : dvec_direction(dvec_scale(dvec_sub(p->point, p->place), p->distance));
        if (-p->distance > survey->deepest && pal_can_give_way(survey, k, s, p))
            survey->deepest = -p->distance;
    }
    return PALPA_OK;
}

palpa_status pal_take_survey(palpa_body *const bodies[2], double margin, pal_survey *survey)
{
    *survey =
        (pal_survey){.thickness = bodies[0]->thickness + bodies[1]->thickness, .margin = margin};
    dvec origin;
    PAL_TRY(pal_choose_origin(bodies[0], bodies[1], &origin));
    for (size_t k = 0; k < 2; k++)
        PAL_TRY(take_side(bodies[k], bodies[1 - k], origin, survey->sides + k));
    for (size_t k = 0; k < 2; k++)
        PAL_TRY(find_piercings(survey, k));
    if (margin > 0)
        PAL_TRY(find_near_features(survey));
    for (size_t k = 0; k < 2; k++)
        PAL_TRY(take_samples(survey, k));
    return PALPA_OK;
}

void pal_free_survey(pal_survey *survey)
{
    palpa_free_contacts(&survey->near);
    for (pal_side *side = survey->sides; side < survey->sides + 2; side++) {
        pal_free_body_shape(&side->shape);
        free(side->tied);
        free(side->outward);
        free(side->edges.items);
        free(side->hits);
        free(side->samples.items);
    }
}
