/* Reading the contacts of the last substep, in the caller's terms. */
#include <stdlib.h>
#include <xxhash.h>

#include "dynamics/adaptive/adaptive.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/ties/shape.h"
#include "dynamics/ties/store.h"
#include "geometry/topology.h"
#include "runtime/float_mode.h"

enum {
    FIRST_EDGE_FEATURE = 6 /* see `candidate` */
};

/* A body of the couple that is being read. */
typedef struct party {
    pal_shape shape;
    uint32_t place;
    uint32_t *vertices; /* at each of its slots, unless it is posed */
    pal_lists corners;
} party;

typedef struct reading {
    party sides[2];
    pair *pairs;
    contact *contacts;
    pal_pile found;
} reading;

static void forget_couple(reading *r)
{
    for (party *p = r->sides; p < r->sides + 2; p++) {
        pal_free_body_shape(&p->shape);
        pal_free_lists(&p->corners);
        free(p->vertices);
    }
    free(r->pairs);
    free(r->contacts);
    *r = (reading){.found = r->found};
}

static palpa_status take_party(palpa_body *body, dvec origin, party *p)
{
    palpa_error *error = pal_error(body->world->context);
    p->place = body->rank;
    PAL_TRY(pal_take_shape(body, origin, &p->shape));
    if (pal_is_posed(body))
        return PALPA_OK;
    p->vertices = calloc(body->soft.slot_count, sizeof *p->vertices);
    if (!p->vertices)
        return PAL_NO_MEMORY(error);
    for (uint32_t v = 0; v < body->vertex_count; v++)
        if (body->soft.slots[v] != PAL_NO_SLOT)
            p->vertices[body->soft.slots[v] - body->soft.first_slot] = v;
    return pal_list_corners(body->triangles, body->triangle_count, 3, body->vertex_count,
                            &p->corners, error);
}

static uint32_t vertex_of(const party *p, uint32_t point)
{
    const palpa_body *body = p->shape.body;
    return p->vertices ? p->vertices[point - body->soft.first_slot]
                       : point - body->rigid.first_point;
}

/* The caller's number for face f, which has these three points. */
static uint32_t triangle_of(const party *p, uint32_t f, const uint32_t *points)
{
    const palpa_body *body = p->shape.body;
    if (!p->vertices)
        return f - body->soft.first_face;
    const uint32_t v = vertex_of(p, points[0]);
    uint32_t i = p->corners.first[v];
    for (; i + 1 < p->corners.first[v + 1]; i++) {
        const uint32_t *t = body->triangles + p->corners.items[i] / 3 * (size_t)3;
        if (t[0] == v && t[1] == vertex_of(p, points[1]) && t[2] == vertex_of(p, points[2]))
            break;
    }
    return p->corners.items[i] / 3;
}

/* One that has this edge. */
static uint32_t triangle_at(const party *p, const uint32_t ends[2])
{
    uint32_t i = p->corners.first[ends[0]];
    for (; i + 1 < p->corners.first[ends[0] + 1]; i++) {
        const uint32_t *t = p->shape.body->triangles + p->corners.items[i] / 3 * (size_t)3;
        if (t[0] == ends[1] || t[1] == ends[1] || t[2] == ends[1])
            break;
    }
    return p->corners.items[i] / 3;
}

/* Of `count` points. Nodes have the solver's weights, and a posed side those that give `near`. */
static pal_spot spot_of(const party *p, const uint32_t *points, size_t count, const float *weights,
                        uint32_t *triangle, dvec near)
{
    const pal_shape *shape = &p->shape;
    if (count == 3 && !p->vertices)
        return pal_spot_on(shape, near, *triangle);
    pal_spot spot = pal_spot_at(shape, near, NULL, 0);
    for (size_t k = 0; k < count; k++) {
        spot.vertex[k] = vertex_of(p, points[k]);
        spot.weight[k] = p->vertices ? fabsf(weights[k]) : 1;
    }
    if (count == 2 && !p->vertices) {
        const dvec start = dvec_at(shape->points, spot.vertex[0]);
        const dvec edge = dvec_sub(dvec_at(shape->points, spot.vertex[1]), start);
        const double along = dvec_dot(dvec_sub(near, start), edge) / dvec_dot(edge, edge);
        spot.weight[1] = fmin(fmax(along, 0), 1);
        spot.weight[0] = 1 - spot.weight[1];
    }
    if (count > 1 && shape->body->soft.adaptive)
        *triangle = pal_refine_spot(shape->body,
                                    count == 3 ? *triangle : triangle_at(p, spot.vertex), &spot);
    if (count == 2 && spot.vertex[0] > spot.vertex[1])
        return (pal_spot){{spot.vertex[1], spot.vertex[0], PALPA_NO_VERTEX, PALPA_NO_VERTEX},
                          {spot.weight[1], spot.weight[0]},
                          spot.local,
                          0};
    return spot;
}

/* A contact with its sides as its couple has them. */
typedef struct draft {
    uint32_t kind, triangle;
    pal_spot spots[2];
    dvec normal;
    double gap;
    bool swaps; /* whether the caller has them the other way round */
} draft;

static draft draft_pair(const reading *r, const pair *p, const contact *c)
{
    const palpa_body *second = r->sides[1].shape.body;
    const double unit = second->world->unit;
    const bool is_field = second->rigid.field, edges = p->feature >= FIRST_EDGE_FEATURE;
    const bool is_reversed = !is_field && !edges && p->feature >= 3;
    draft d = {.kind = is_field ? PALPA_POINTS
                       : edges  ? PALPA_EDGE_EDGE
                                : PALPA_VERTEX_FACE,
               .triangle = PALPA_NO_TRIANGLE,
               .normal = pal_get_floats(c->normal, 1),
               .gap = (is_field ? c->gap + p->kept : c->distance) * unit,
               .swaps = is_reversed};
    const size_t counts[2] = {is_field || is_reversed ? 3
                              : edges                 ? 2
                                                      : 1,
                              is_field      ? 0
                              : edges       ? 2
                              : is_reversed ? 1
                                            : 3};
    const size_t starts[2] = {is_reversed, is_reversed ? 0 : counts[0]};
    for (size_t k = 0; k < 2; k++) {
        /* Nodes come in the order of the pair's points, without those of a posed side. */
        const size_t first_node = r->sides[1 - k].vertices ? starts[k] : 0;
        const dvec near = dvec_sub(dvec_scale(pal_get_floats(c->point, 1), unit),
                                   dvec_scale(d.normal, k ? d.gap : 0));
        uint32_t triangle =
            counts[k] == 3 ? triangle_of(r->sides + k, p->face[k], p->point + starts[k]) : 0;
        d.spots[k] = spot_of(r->sides + k, p->point + starts[k], counts[k], c->weight + first_node,
                             &triangle, near);
        d.triangle = counts[k] == 3 ? triangle : d.triangle;
    }
    if (edges) {
        const uint32_t *a = d.spots[0].vertex, *b = d.spots[1].vertex;
        d.swaps = r->sides[0].place != r->sides[1].place ? r->sides[0].place > r->sides[1].place
                  : a[0] != b[0]                         ? a[0] > b[0]
                                                         : a[1] > b[1];
    }
    return d;
}

static int compare_anchors(const void *key, const void *anchor)
{
    const uint64_t a = *(const uint32_t *)key, b = ((const pal_anchor *)anchor)->key;
    return (a > b) - (a < b);
}

static palpa_body_contact publish(const reading *r, const draft *d, dvec force)
{
    const double sign = d->swaps ? -1 : 1;
    palpa_body_contact out = {.where = {.kind = d->kind, .triangle = d->triangle}};
    palpa_contact *where = &out.where;
    for (size_t side = 0; side < 2; side++) {
        const party *p = r->sides + (side ^ d->swaps);
        const pal_spot *spot = d->spots + (side ^ d->swaps);
        out.bodies[side] = p->shape.body;
        where->objects[side] = p->place;
        for (size_t k = 0; k < 4; k++) {
            where->vertices[side][k] = spot->vertex[k];
            where->weights[side][k] = pal_narrow(spot->weight[k]);
        }
        pal_put_floats(where->points[side], 1,
                       dvec_add(pal_locate_spot(&p->shape, spot), p->shape.origin));
    }
    pal_put_floats(where->normal, 1, dvec_scale(d->normal, sign));
    where->gap = pal_narrow(d->gap);
    where->key = XXH3_64bits(where, offsetof(palpa_contact, weights));
    dvec_put(out.force, 0, dvec_scale(force, sign));
    return out;
}

static palpa_status read_pair(reading *r, const pal_couple *c, const pal_link *link, size_t i)
{
    palpa_world *world = c->sides[0]->world;
    const pair *p = r->pairs + i;
    const bool is_tie = link && link->kind != PAL_EASING;
    if (p->couple == NOTHING || p->wake != ACTIVE)
        return PALPA_OK;
    const dvec force =
        dvec_scale(pal_get_floats(r->contacts[i].force, 1), world->mass_unit * world->unit);
    const pal_anchor *anchor =
        link ? bsearch(p->face, pal_anchors_of(link), link->count, sizeof *anchor, compare_anchors)
             : NULL;
    if ((!is_tie && dvec_largest(force) == 0) || (link && !anchor))
        return PALPA_OK;
    draft d = {PALPA_POINTS, PALPA_NO_TRIANGLE, .normal = dvec_direction(force)};
    if (anchor) {
        d.spots[0] = anchor->side[0], d.spots[1] = anchor->side[1];
        const dvec apart = dvec_sub(pal_locate_spot(&r->sides[0].shape, d.spots),
                                    pal_locate_spot(&r->sides[1].shape, d.spots + 1));
        d.normal = is_tie ? d.normal : pal_get_floats(r->contacts[i].normal, 1);
        d.gap = is_tie ? dvec_length(apart) : dvec_dot(apart, d.normal);
    } else {
        d = draft_pair(r, p, r->contacts + i);
    }
    palpa_body_contact out = publish(r, &d, force);
    out.tie = (palpa_tie){c->sides[0]->scene, is_tie ? c->tie : 0};
    if (d.kind == PALPA_POINTS) /* its vertices alone may not tell it from others */
        out.where.key = XXH3_64bits_withSeed(
            (uint32_t[]){c->tie, link ? p->face[0] : p->face[1], p->feature}, 12, out.where.key);
    return PAL_PILE_UP(world, &r->found, out);
}

static palpa_status read_couple(reading *r, const pal_couple *c)
{
    palpa_world *world = c->sides[0]->world;
    const pal_link *link = NULL;
    FOR_EACH_ITEM (pal_link, l, pal_scene_of(c->sides[0])->bonds.links)
        if (c->tie && l->number == c->tie && l->sides[0] == c->sides[0] &&
            l->sides[1] == c->sides[1])
            link = l;
    if (c->tie && !link)
        return PALPA_OK;
    r->pairs = malloc(c->pair_count * sizeof(pair));
    r->contacts = malloc(c->pair_count * sizeof(contact));
    if (!r->pairs || !r->contacts)
        return PAL_NO_MEMORY(pal_error(world->context));
    PAL_TRY(pal_read(world->context, world->pairs.pairs, c->first_pair * sizeof(pair),
                     c->pair_count * sizeof(pair), r->pairs));
    PAL_TRY(pal_read(world->context, world->pairs.contacts, c->first_pair * sizeof(contact),
                     c->pair_count * sizeof(contact), r->contacts));
    for (size_t k = 0; k < 2; k++)
        PAL_TRY(take_party(c->sides[k], pal_frame_origin(&c->sides[0]->soft), r->sides + k));
    for (size_t i = 0; i < c->pair_count; i++)
        PAL_TRY(read_pair(r, c, link, i));
    return PALPA_OK;
}

static bool is_wanted(const pal_couple *c, const palpa_body *body, const palpa_body *other)
{
    bool matches = false;
    for (size_t k = 0; k < 2; k++)
        matches |= (!body || c->sides[k] == body) && (!other || c->sides[1 - k] == other);
    return c->pair_count > 0 && c->tie != PAL_JOINT_NUMBER && matches &&
           pal_scene_of(c->sides[0])->parted;
}

palpa_status palpa_read_contacts(palpa_world *world, const palpa_body *body,
                                 const palpa_body *other, palpa_body_contacts *found)
{
    if (!world || !found)
        return world ? PAL_REFUSE(world->context, "the list to fill in is NULL")
                     : PALPA_INVALID_ARGUMENT;
    if ((body && body->world != world) || (other && other->world != world))
        return PAL_REFUSE(world->context,
                          "a body whose contacts are asked for is in another world");
    const fenv_t callers = pal_enter_default_mode();
    reading r = {0};
    palpa_status status = PALPA_OK;
    for (size_t i = 0; i < world->pairs.couple_count && status == PALPA_OK; i++) {
        if (is_wanted(world->pairs.couples + i, body, other))
            status = read_couple(&r, world->pairs.couples + i);
        forget_couple(&r);
    }
    if (status == PALPA_OK)
        status = pal_list_layered_contacts(world, body, other, &r.found);
    if (status == PALPA_OK) {
        free(found->contacts);
        *found = (palpa_body_contacts){r.found.items, r.found.count};
    } else {
        free(r.found.items);
    }
    return pal_leave_default_mode(&callers, status);
}

void palpa_free_body_contacts(palpa_body_contacts *list)
{
    if (!list)
        return;
    free(list->contacts);
    *list = (palpa_body_contacts){0};
}
