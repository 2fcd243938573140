#include "planning/catheter_stretch.h"

#include "meshing/room.h"
#include "planning/catheter_sight.h"

static double find_top(const pal_facet *facet, vec3 start, vec3 way)
{
    return greater(dot3(way, sub3(facet->a, start)),
                   greater(dot3(way, sub3(facet->b, start)), dot3(way, sub3(facet->c, start))));
}

void pal_survey_stretch(pal_stretch *stretch, pal_wall_tree *tree, vec3 start, vec3 end,
                        double radius)
{
    const pal_sight sight = pal_make_sight(start, end);
    stretch->start = start;
    stretch->length = norm3(sub3(end, start));
    stretch->axis = sight.axis;
    stretch->radius = 0;
    stretch->count = 0;
    const size_t count = pal_find_facets(tree, (const vec3[]){start, end}, 2, radius);
    for (size_t i = 0; i < count; i++) {
        const pal_facet *facet = &tree->facets[tree->found[i]];
        const pal_sighting seen = pal_sight_facet(&sight, facet);
        if (seen.squared > radius * radius)
            continue;
        if (!PAL_FIND_ROOM(stretch->facets, stretch->room, stretch->count + 1))
            return;
        const vec3 way = seen.squared > 0
                             ? scale3(pal_sighted_offset(&sight, &seen), 1 / sqrt(seen.squared))
                             : zero3();
        stretch->facets[stretch->count++] = (pal_stretch_facet){way, find_top(facet, start, way),
                                                                seen.from, seen.to, tree->found[i]};
    }
    stretch->radius = radius;
}

bool pal_stretch_covers(const pal_stretch *stretch, const vec3 *points, int count, double distance)
{
    const double spare = stretch->radius - distance;
    for (int i = 0; i < count; i++) {
        const vec3 point = sub3(points[i], stretch->start);
        const double along = lesser(greater(dot3(point, stretch->axis), 0), stretch->length);
        const vec3 off = sub3(point, scale3(stretch->axis, along));
        if (!(dot3(off, off) < spare * spare))
            return false;
    }
    return spare > 0;
}

size_t pal_find_facets_of_stretch(const pal_stretch *stretch, const vec3 *points, int count,
                                  double distance, uint32_t *found)
{
    vec3 own[4];
    double from = INFINITY, to = -INFINITY;
    for (int i = 0; i < count; i++) {
        own[i] = sub3(points[i], stretch->start);
        from = lesser(from, dot3(stretch->axis, own[i]) - distance);
        to = greater(to, dot3(stretch->axis, own[i]) + distance);
    }
    size_t kept = 0;
    for (size_t k = 0; k < stretch->count; k++) {
        const pal_stretch_facet *f = &stretch->facets[k];
        double least = INFINITY;
        for (int i = 0; i < count; i++)
            least = lesser(least, dot3(f->way, own[i]));
        found[kept] = f->slot;
        kept += (size_t)((least <= f->top + distance) & (f->from <= to) & (f->to >= from));
    }
    return kept;
}
