#include "dynamics/ties/way_out.h"

#include <stdlib.h>

#include "dynamics/ties/store.h"

/* Cosines between a point's exit and its own outward normal. Below the first, the exit draws it
 * back, and so shrinks the overlap. Above the second, it would pull it through. */
#define BACKWARD (-0.3)
#define FORWARD 0.5

#define RUNG 1.2 /* between the lengths of shift that are tried */

enum {
    MOST_DIRECTIONS = 16
};

static bool draws_back(const pal_side *side, const pal_sample *s)
{
    return side->facing == 0 || dvec_dot(s->exit, s->outward) < BACKWARD;
}

/* The samples of vertices come first, and rise. */
static int compare_vertices(const void *vertex, const void *sample)
{
    const pal_spot *spot = &((const pal_sample *)sample)->spot;
    const uint32_t a = *(const uint32_t *)vertex,
                   b = spot->vertex[1] == PALPA_NO_VERTEX ? spot->vertex[0] : PALPA_NO_VERTEX;
    return (a > b) - (a < b);
}

/* Whether the two ends of any edge would leave on opposite sides. */
static bool would_tear(const pal_side *side)
{
    const palpa_body *body = side->shape.body;
    for (size_t i = 0; i < 3 * body->triangle_count && side->samples.count > 0; i++) {
        const pal_sample *ends[2];
        for (size_t k = 0; k < 2; k++)
            ends[k] = bsearch(body->triangles + i / 3 * 3 + (i + k) % 3, side->samples.items,
                              side->samples.count, sizeof(pal_sample), compare_vertices);
        if (ends[0] && ends[1] && ends[0]->nearest.distance < 0 && ends[1]->nearest.distance < 0 &&
            dvec_dot(ends[0]->exit, ends[1]->exit) < BACKWARD)
            return true;
    }
    return false;
}

bool pal_exits_agree(const pal_survey *survey)
{
    bool any = false;
    for (size_t k = 0; k < 2; k++) {
        const pal_side *side = survey->sides + k;
        if (!pal_is_soft(side->shape.body))
            continue;
        FOR_EACH_ITEM (pal_sample, s, side->samples) {
            if (s->nearest.distance >= 0 || !pal_can_give_way(survey, k, s, &s->nearest))
                continue;
            if (s->nearest.distance < -survey->thickness && dvec_dot(s->exit, s->outward) > FORWARD)
                return false;
            any |= draws_back(side, s);
        }
        if (side->facing == 0 && would_tear(side))
            return false;
    }
    return any;
}

typedef struct directions {
    dvec list[MOST_DIRECTIONS];
    size_t count;
} directions;

static void propose(directions *all, dvec direction)
{
    direction = dvec_direction(direction);
    bool is_new = dvec_length(direction) > 0.5;
    for (size_t i = 0; i < all->count; i++)
        is_new &= dvec_dot(direction, all->list[i]) < 0.999;
    if (is_new)
        all->list[all->count++] = direction;
}

/* In the order in which they are preferred. */
static directions likely_directions(const pal_survey *survey)
{
    directions all = {0};
    const pal_shape *shapes[2] = {&survey->sides[0].shape, &survey->sides[1].shape};
    dvec mean = {0}, deepest = {0};
    for (size_t k = 0; k < 2; k++) {
        FOR_EACH_ITEM (pal_sample, s, survey->sides[k].samples) {
            const dvec exit = dvec_scale(s->exit, (k ? -1 : 1) * fmax(-s->nearest.distance, 0));
            mean = dvec_add(mean, exit);
            deepest = dvec_length(exit) > dvec_length(deepest) ? exit : deepest;
        }
    }
    propose(&all, dvec_scale(dvec_at(shapes[0]->body->world->def.gravity, 0), -1));
    for (size_t k = 2; k-- > 0;) {
        const pal_transform to_own = pal_invert_rigid(pal_pose_transform(shapes[k]->body->pose));
        for (size_t i = 0; i < 6; i++)
            propose(&all, dvec_scale(to_own.rows[2 - i / 2], i % 2 ? -1 : 1));
    }
    propose(&all, dvec_sub(dvec_add(shapes[0]->min, shapes[0]->max),
                           dvec_add(shapes[1]->min, shapes[1]->max)));
    propose(&all, mean);
    propose(&all, deepest);
    return all;
}

/* A vertex by which to tell whether all of the body is inside the other. */
static pal_probe witness_of(const pal_side *side, dvec shift)
{
    const palpa_body *body = side->shape.body;
    size_t i = 0;
    while (i + 1 < 3 * body->triangle_count &&
           (side->tied[body->triangles[i]] ||
            (pal_is_movable(body) && pal_is_stuck(body, body->triangles[i]))))
        i++;
    return (pal_probe){.point = dvec_add(dvec_at(side->shape.points, body->triangles[i]), shift)};
}

static palpa_status try_shift(pal_survey *survey, dvec shift, palpa_pairs *found, bool *frees)
{
    pal_side *sides = survey->sides;
    *frees = false;
    for (size_t k = 0; k < 2; k++) {
        pal_probe witness = witness_of(sides + k, dvec_scale(shift, k ? -1 : 1));
        PAL_TRY(pal_probe_nearest(&sides[1 - k].shape, &witness, 1, sizeof witness));
        if (witness.distance < 0)
            return PALPA_OK;
    }
    const palpa_pose pose = palpa_pose_at(shift.x, shift.y, shift.z);
    PAL_TRY(palpa_find_pairs(sides[0].shape.tree, sides[1].shape.tree, &pose,
                             0.01 * survey->thickness, found));
    for (const palpa_pair *p = found->pairs; p && p < found->pairs + found->count; p++)
        if (!pal_is_tied_face(sides, p->first) && !pal_is_tied_face(sides + 1, p->second) &&
            !(pal_is_stuck_face(sides, p->first) && pal_is_stuck_face(sides + 1, p->second)))
            return PALPA_OK;
    *frees = true;
    return PALPA_OK;
}

palpa_status pal_find_way_out(pal_survey *survey, double longest, dvec *way)
{
    const directions all = likely_directions(survey);
    palpa_pairs found = {0};
    palpa_status status = PALPA_OK;
    bool frees = false;
    double length = survey->deepest + survey->thickness;
    while (length <= RUNG * longest && !frees && status == PALPA_OK) {
        for (size_t i = 0; i < all.count && !frees && status == PALPA_OK; i++) {
            *way = dvec_scale(all.list[i], length);
            status = try_shift(survey, *way, &found, &frees);
        }
        length *= RUNG;
    }
    *way = frees ? *way : (dvec){0};
    palpa_free_pairs(&found);
    return status;
}

typedef struct listing {
    pal_survey *survey;
    pal_pile *anchors;
    double *least;
} listing;

/* The normal is towards the sample, which is of side k. */
static palpa_status add_easing(const listing *l, size_t k, const pal_sample *s,
                               const pal_probe *probe, dvec normal)
{
    const pal_shape *own = &l->survey->sides[k].shape, *other = &l->survey->sides[1 - k].shape;
    const palpa_body *second = l->survey->sides[1].shape.body;
    if (!pal_can_give_way(l->survey, k, s, probe))
        return PALPA_OK;
    *l->least =
        fmin(*l->least, dvec_dot(normal, dvec_sub(pal_locate_spot(own, &s->spot), probe->place)));
    pal_anchor anchor = {.normal = dvec_scale(normal, k ? -1 : 1), .key = s->key};
    anchor.side[k] = s->spot;
    anchor.side[1 - k] = pal_spot_on(other, probe->place, probe->triangle);
    const pal_transform to_own = pal_invert_rigid(pal_pose_transform(second->pose));
    if (pal_is_posed(second))
        anchor.normal = pal_transform_vector(&to_own, anchor.normal);
    return PAL_PILE_UP(second->world, l->anchors, anchor);
}

static palpa_status cast_from(pal_side *side, pal_shape *other)
{
    pal_sample *samples = side->samples.items;
    return samples ? pal_probe_ahead(other, &samples->ray, side->samples.count, sizeof *samples)
                   : PALPA_OK;
}

/* A point that is inside looks ahead for where it will leave, and any other looks back. Of what has
 * no inside, a point counts as behind if it has yet to pass that. */
static palpa_status list_along(const listing *l, size_t k, dvec way, double margin)
{
    pal_side *side = l->survey->sides + k, *other = l->survey->sides + 1 - k;
    const dvec ahead = dvec_direction(way);
    FOR_EACH_ITEM (pal_sample, s, side->samples)
        s->ray.direction = ahead;
    if (other->facing == 0)
        PAL_TRY(cast_from(side, &other->shape));
    FOR_EACH_ITEM (pal_sample, s, side->samples)
        if (other->facing == 0 ? s->ray.distance > dvec_length(way) : s->nearest.distance >= 0)
            s->ray.direction = dvec_scale(ahead, -1);
    PAL_TRY(cast_from(side, &other->shape));
    FOR_EACH_ITEM (pal_sample, s, side->samples)
        if (dvec_dot(s->ray.direction, ahead) > 0 || s->ray.distance <= margin)
            PAL_TRY(add_easing(l, k, s, &s->ray, ahead));
    return PALPA_OK;
}

palpa_status pal_list_easings(pal_survey *survey, dvec way, double margin, pal_pile *anchors,
                              double *least)
{
    const listing l = {survey, anchors, least};
    for (size_t k = 0; k < 2; k++) {
        const pal_side *side = survey->sides + k;
        if (dvec_length(way) > 0) {
            PAL_TRY(list_along(&l, k, dvec_scale(way, k ? -1 : 1), margin));
            continue;
        }
        FOR_EACH_ITEM (pal_sample, s, side->samples)
            if (survey->sides[1 - k].facing != 0 && s->nearest.distance <= margin &&
                draws_back(side, s))
                PAL_TRY(add_easing(&l, k, s, &s->nearest, s->exit));
    }
    return PALPA_OK;
}
