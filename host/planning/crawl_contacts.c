/* A span touches the walls with its far end, which is also the start of the next, and with its
 * shaft. Only the nearest place of each stretch of wall counts, or the seams between facets would
 * catch a chain that slides. */
#include "meshing/room.h"
#include "planning/crawl.h"
#include "runtime/error.h"

#define LIKE_NORMALS 0.9 /* the cosine above which a contact takes over another's force */

/* The nearest place of a facet. */
typedef struct pal_sighting {
    vec3 place, normal;
    double distance, share;
} pal_sighting;

static palpa_status add_contact(pal_crawl *crawl, const pal_span *span, const pal_sighting *seen,
                                double thickness, uint32_t other, palpa_error *error)
{
    if (!PAL_FIND_ROOM(crawl->contacts, crawl->contact_room, crawl->contact_count + 1))
        return PAL_NO_MEMORY(error);
    const pal_crawl_def *def = &crawl->def;
    const uint32_t count = span->last - span->first + 1;
    const uint32_t segment = span->first + (uint32_t)lesser(seen->share * count, count - 1);
    palpa_link_contact *contact = &crawl->contacts[crawl->contact_count++];
    *contact = (palpa_link_contact){.links = {def->robot->segments[segment].link, other},
                                    .gap = seen->distance - thickness,
                                    .compliance = def->compliance};
    vec3_put(contact->point, along3(seen->place, seen->normal, seen->distance - span->radius));
    vec3_put(contact->normal, seen->normal);
    return PALPA_OK;
}

/* Whether a nearer one has it behind its plane. Along a shaft, that holds only close by. */
static bool is_hidden(const pal_sighting *all, size_t count, size_t i, double radius, double length)
{
    for (size_t k = 0; k < count; k++)
        if ((all[k].distance < all[i].distance || (all[k].distance == all[i].distance && k < i)) &&
            dot3(all[k].normal, sub3(all[i].place, all[k].place)) < 1e-3 * radius &&
            fabs(all[k].share - all[i].share) * length < 4 * radius)
            return true;
    return false;
}

/* Of the facets that the walls have found, against the part of a span between two shares. */
static palpa_status touch_walls(pal_crawl *crawl, uint32_t i, size_t facet_count, double from,
                                double to, palpa_error *error)
{
    pal_span *span = &crawl->chain.spans[i];
    const pal_wall_tree *walls = crawl->def.walls;
    const vec3 *ends = crawl->chain.postures[0].ends[i];
    const vec3 part[2] = {pal_between(ends, from), pal_between(ends, to)};
    const double thickness = span->radius + crawl->def.skin, range = thickness + crawl->def.reach;
    pal_sighting *all = crawl->sightings;
    size_t count = 0;
    for (size_t f = 0; f < facet_count; f++) {
        const pal_facet *facet = &walls->facets[walls->found[f]];
        const closest near = from == to ? point_to_triangle(part[0], facet->a, facet->b, facet->c)
                                        : pal_segment_to_facet(part[0], part[1], facet);
        if (near.squared >= range * range)
            continue;
        const double distance = sqrt(near.squared);
        span->clearance = lesser(span->clearance, distance - span->radius);
        if (distance > 0)
            all[count++] = (pal_sighting){sub3(pal_between(part, near.s), near.offset),
                                          scale3(near.offset, 1 / distance), distance,
                                          from + (to - from) * near.s};
    }
    const double length = norm3(sub3(ends[1], ends[0]));
    for (size_t k = 0; k < count; k++) {
        const bool is_at_an_end = from < to && (all[k].share <= 0 || all[k].share >= 1);
        if (!is_at_an_end && !is_hidden(all, count, k, span->radius, length))
            PAL_TRY(add_contact(crawl, span, &all[k], thickness, PALPA_NO_LINK, error));
    }
    return PALPA_OK;
}

static palpa_status find_wall_contacts(pal_crawl *crawl, uint32_t i, palpa_error *error)
{
    pal_span *span = &crawl->chain.spans[i];
    span->clearance = crawl->def.skin + crawl->def.reach;
    const size_t count = pal_find_facets(crawl->def.walls, crawl->chain.postures[0].ends[i], 2,
                                         span->radius + span->clearance);
    if (!count)
        return PALPA_OK;
    if (!PAL_FIND_ROOM(crawl->sightings, crawl->sighting_room, count))
        return PAL_NO_MEMORY(error);
    if (!i || span[-1].last + 1 != span->first || span[-1].radius < span->radius - crawl->chain.sag)
        PAL_TRY(touch_walls(crawl, i, count, 0, 0, error));
    PAL_TRY(touch_walls(crawl, i, count, 0, 1, error));
    return touch_walls(crawl, i, count, 1, 1, error);
}

typedef struct self_search {
    pal_crawl *crawl;
    palpa_status status;
    palpa_error *error;
} self_search;

static bool touch_itself(void *user, const uint32_t spans[2], const double parts[2][2])
{
    self_search *search = user;
    pal_crawl *crawl = search->crawl;
    const pal_chain *chain = &crawl->chain;
    const pal_span *a = &chain->spans[spans[0]], *b = &chain->spans[spans[1]];
    if (a->bone == b->bone)
        return true;
    vec3 p[4];
    for (int k = 0; k < 4; k++)
        p[k] = pal_between(chain->postures[0].ends[spans[k / 2]], parts[k / 2][k % 2]);
    const closest near = segment_to_segment(p[0], p[1], p[2], p[3]);
    const double distance = sqrt(near.squared), radii = a->radius + b->radius;
    /* What is near only because it is close along the chain does not touch. */
    const double between =
        chain->sleeves[b->first].arc - chain->sleeves[a->last + 1].arc +
        (1 - parts[0][1] * near.s) * norm3(sub3(a->ends[1], a->ends[0])) +
        (parts[1][0] + (1 - parts[1][0]) * near.t) * norm3(sub3(b->ends[1], b->ends[0]));
    if (!(distance > 0) ||
        distance > lesser(radii + crawl->def.skin + crawl->def.reach, 0.7 * between))
        return true;
    const pal_sighting seen = {pal_between(p + 2, near.t), scale3(near.offset, 1 / distance),
                               distance, parts[0][1] * near.s};
    search->status = add_contact(crawl, a, &seen, radii + crawl->def.skin,
                                 crawl->def.robot->segments[b->first].link, search->error);
    return search->status == PALPA_OK;
}

static palpa_status find_self_contacts(pal_crawl *crawl, palpa_error *error)
{
    pal_chain *chain = &crawl->chain;
    for (uint32_t i = 0; i < chain->span_count; i++) {
        const vec3 *ends = chain->postures[0].ends[i];
        const double pad = chain->spans[i].radius + (crawl->def.skin + crawl->def.reach) / 2;
        const vec3 pads = make3(pad, pad, pad);
        chain->boxes[chain->first_box + i] = (pal_span_box){
            sub3(lesser3(ends[0], ends[1]), pads), add3(greater3(ends[0], ends[1]), pads), true};
    }
    self_search search = {crawl, PALPA_OK, error};
    pal_meet_spans(chain, touch_itself, &search);
    return search.status;
}

static uint32_t segment_of(const pal_crawl *crawl, const palpa_link_contact *contact)
{
    return crawl->def.robot->seats[contact->links[0]].segment;
}

/* Each force of the step before goes to the nearest contact of its span that faces its way. */
static void pass_forces_on(pal_crawl *crawl, size_t first, size_t *next, uint32_t last_segment)
{
    for (; *next < crawl->earlier_count; ++*next) {
        const palpa_link_contact *old = &crawl->earlier[*next];
        if (old->links[1] != PALPA_NO_LINK || segment_of(crawl, old) > last_segment)
            return;
        palpa_link_contact *heir = NULL;
        double least = INFINITY;
        for (size_t i = first; i < crawl->contact_count; i++) {
            palpa_link_contact *contact = &crawl->contacts[i];
            const vec3 apart = sub3(vec3_at(contact->point), vec3_at(old->point));
            if (dot3(apart, apart) < least &&
                dot3(vec3_at(contact->normal), vec3_at(old->normal)) > LIKE_NORMALS) {
                least = dot3(apart, apart);
                heir = contact;
            }
        }
        if (heir)
            vec3_put(heir->force, add3(vec3_at(heir->force), vec3_at(old->force)));
    }
}

palpa_status pal_find_crawl_contacts(pal_crawl *crawl, palpa_error *error)
{
    /* The last step has left its contacts at the start of `earlier` too. */
    crawl->earlier_count = crawl->contact_count;
    crawl->contact_count = 0;
    size_t next = 0;
    for (uint32_t i = 0; i < crawl->chain.span_count; i++) {
        const size_t first = crawl->contact_count;
        PAL_TRY(find_wall_contacts(crawl, i, error));
        pass_forces_on(crawl, first, &next, crawl->chain.spans[i].last);
    }
    return find_self_contacts(crawl, error);
}
