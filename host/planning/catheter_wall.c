#include "planning/catheter_wall.h"

#include <stdlib.h>

#include "planning/catheter_sight.h"

#define MOST_SPLITS 7
/* By which a link may leave a stretch's axis, and by which it may have come along in a step. */
#define LEEWAY 0.25
#define TRAIL 0.4

/* With the wall's point, in the world. */
typedef struct foot {
    pal_near_place place;
    vec3 at;
} foot;

typedef struct feet {
    foot items[PAL_MOST_NEAR_PLACES / 2];
    size_t count;
} feet;

void pal_free_vessel(pal_vessel *vessel)
{
    for (size_t i = 0; vessel->stretches && i < vessel->stretch_count; i++)
        free(vessel->stretches[i].facets);
    free(vessel->stretches);
    pal_free_wall_tree(&vessel->walls);
}

static pal_stretch *stretch_at(const pal_vessel *vessel, double arc)
{
    return arc >= 0 && arc < (double)vessel->stretch_count ? &vessel->stretches[(size_t)arc] : NULL;
}

/* For this link, and for the others that will have their rear ends within the same diameter. */
static void keep_stretch(pal_vessel *vessel, const vec3 link[2], double arc, double distance)
{
    pal_stretch *stretch = stretch_at(vessel, arc);
    if (!stretch || pal_stretch_covers(stretch, link, 2, distance))
        return;
    const vec3 along = sub3(link[0], link[1]);
    const double unit = vessel->diameter / norm3(along), past = arc - floor(arc);
    pal_survey_stretch(stretch, &vessel->walls, along3(link[1], along, -(past + TRAIL) * unit),
                       along3(link[0], along, (1 - past) * unit),
                       distance + LEEWAY * vessel->diameter);
}

static size_t find_facets(pal_vessel *vessel, const vec3 *points, int count, double arc,
                          double distance)
{
    const pal_stretch *stretch = stretch_at(vessel, arc);
    return stretch && pal_stretch_covers(stretch, points, count, distance)
               ? pal_find_facets_of_stretch(stretch, points, count, distance, vessel->walls.found)
               : pal_find_facets(&vessel->walls, points, count, distance);
}

/* On a flat or rounded wall, the nearest place stands for its neighbours. They would be bumps. */
static bool hides(const foot *near, const foot *far, double slack)
{
    return near->place.distance <= far->place.distance &&
           (dot3(vec3_of(near->place.normal), sub3(far->at, near->at)) <= slack ||
            dvec_dot(near->place.normal, far->place.normal) > 0.9995);
}

static void add_foot(feet *list, foot next, double slack)
{
    size_t kept = 0, farthest = 0;
    for (size_t i = 0; i < list->count; i++)
        if (hides(&list->items[i], &next, slack))
            return;
    for (size_t i = 0; i < list->count; i++) {
        if (hides(&next, &list->items[i], slack))
            continue;
        list->items[kept] = list->items[i];
        if (list->items[kept].place.distance > list->items[farthest].place.distance)
            farthest = kept;
        kept++;
    }
    list->count = kept;
    if (kept < PAL_MOST_NEAR_PLACES / 2)
        list->items[list->count++] = next;
    else if (next.place.distance < list->items[farthest].place.distance)
        list->items[farthest] = next;
}

static foot foot_of(closest found, vec3 on_link, double along, double diameter)
{
    const double distance = sqrt(found.squared);
    return (foot){{along, distance / diameter, dvec_of(scale3(found.offset, 1 / distance))},
                  sub3(on_link, found.offset)};
}

size_t pal_find_near_places(pal_vessel *vessel, const dvec ends[2], double arc, double reach,
                            pal_near_place places[PAL_MOST_NEAR_PLACES])
{
    const vec3 link[2] = {pal_vessel_to_world(vessel, ends[0]),
                          pal_vessel_to_world(vessel, ends[1])};
    const pal_sight sight = pal_make_sight(link[0], link[1]);
    const double length = norm3(sub3(link[1], link[0]));
    const double size = vessel->diameter, squared = reach * size * reach * size;
    feet lists[2];
    lists[0].count = lists[1].count = 0;
    keep_stretch(vessel, link, arc, reach * size);
    for (size_t i = find_facets(vessel, link, 2, arc, reach * size); i--;) {
        const pal_facet *facet = &vessel->walls.facets[vessel->walls.found[i]];
        const pal_sighting seen = pal_sight_facet(&sight, facet);
        if (seen.squared >= squared)
            continue;
        if (seen.squared > 0 && seen.at > 0 && seen.at < length) {
            const closest rim = make_closest(pal_sighted_offset(&sight, &seen), 0, 0);
            const vec3 on_link = along3(link[0], sight.axis, seen.at);
            add_foot(&lists[1], foot_of(rim, on_link, seen.at / length, size), 1e-6 * size);
        }
        const double aside = greater(0, greater(seen.from, -seen.to));
        if (seen.squared + aside * aside >= squared)
            continue;
        const closest end = point_to_triangle(link[0], facet->a, facet->b, facet->c);
        if (end.squared > 0 && end.squared < squared)
            add_foot(&lists[0], foot_of(end, link[0], 0, size), 1e-6 * size);
    }
    size_t count = 0;
    for (int k = 0; k < 2; k++)
        for (size_t i = 0; i < lists[k].count; i++)
            places[count++] = lists[k].items[i].place;
    return count;
}

static bool is_beyond(const vec3 corners[4], const pal_facet *facet, vec3 way, double clearance)
{
    const double top = greater(
        0, greater(dot3(way, sub3(facet->b, facet->a)), dot3(way, sub3(facet->c, facet->a))));
    const double least = top + clearance * norm3(way);
    for (int k = 0; k < 4; k++)
        if (!(dot3(way, sub3(corners[k], facet->a)) > least))
            return false;
    return true;
}

/* The link stays in the hull of its ends before and after. A plane parts that from the facet, or
 * else the move is halved. */
static bool passes(const vec3 corners[4], const pal_facet *facet, double clearance, int splits)
{
    const vec3 p = scale3(add3(corners[0], corners[2]), 0.5);
    const vec3 q = scale3(add3(corners[1], corners[3]), 0.5);
    const closest middle = pal_segment_to_facet(p, q, facet);
    if (is_beyond(corners, facet, middle.offset, clearance))
        return true;
    return splits && middle.squared > clearance * clearance &&
           passes((vec3[]){corners[0], corners[1], p, q}, facet, clearance, splits - 1) &&
           passes((vec3[]){p, q, corners[2], corners[3]}, facet, clearance, splits - 1);
}

bool pal_is_sweep_clear(pal_vessel *vessel, const dvec from[2], const dvec to[2], double arc,
                        double clearance)
{
    const vec3 corners[4] = {
        pal_vessel_to_world(vessel, from[0]), pal_vessel_to_world(vessel, from[1]),
        pal_vessel_to_world(vessel, to[0]), pal_vessel_to_world(vessel, to[1])};
    const double reach = clearance * vessel->diameter;
    for (size_t i = find_facets(vessel, corners, 4, arc, reach); i--;)
        if (!passes(corners, &vessel->walls.facets[vessel->walls.found[i]], reach, MOST_SPLITS))
            return false;
    return true;
}

bool pal_is_in_sight(pal_vessel *vessel, dvec a, dvec b)
{
    const double reach = 0.05 * vessel->diameter;
    return pal_wall_distance(&vessel->walls, pal_vessel_to_world(vessel, a),
                             pal_vessel_to_world(vessel, b), reach) >= reach;
}
