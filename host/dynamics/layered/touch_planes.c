/* Thins the findings of a search for contacts to one for each plane that a vertex meets.
 *
 * A predicted move goes on through what it hits, and so meets seams, buried edges and back faces.
 * Their directions would catch what slides, so each is dropped if a nearer plane shields it. */
#include <stdlib.h>

#include "collision/records.h"
#include "dynamics/layered/touch_pool.h"

/* Seen from a contact, another point is on a new plane if it rises by more than these sines: for
 * the inside of a face, and for its rim, which is mostly a seam. */
#define INNER_RISE 0.01
#define RIM_RISE 0.3
/* The cosine above which two normals are those of one plane. */
#define ALIKE 0.9995

/* Whether keeping to the plane keeps a vertex from a point of the other contact too, for the whole
 * move. `point` is where that starts. */
static bool shields(const pal_touch_near *plane, const pal_touch_near *other, const float *point,
                    double rise)
{
    const dvec anchor = pal_touch_point(plane->anchor),
               normal = pal_touch_point(plane->contact.normal);
    const dvec way = dvec_sub(pal_touch_point(point), anchor);
    const dvec gain =
        dvec_sub(pal_touch_point(other->contact.carried), pal_touch_point(plane->contact.carried));
    return dvec_dot(way, normal) + fmax(dvec_dot(gain, normal), 0) <=
           rise * dvec_length(way) + 0x1p-21 * dvec_largest(anchor) + plane->contact.thickness / 64;
}

static double cosine_of(const pal_touch_near *a, const pal_touch_near *b)
{
    return dvec_dot(pal_touch_point(a->contact.normal), pal_touch_point(b->contact.normal));
}

static int by_arrival(const void *first, const void *second)
{
    const pal_touch_near *a = first, *b = second;
    if (a->contact.time != b->contact.time)
        return a->contact.time < b->contact.time ? -1 : 1;
    if (a->contact.distance != b->contact.distance)
        return a->contact.distance < b->contact.distance ? -1 : 1;
    return pal_compare_keys(a, b, PAL_WORDS(pal_touch_near));
}

/* A rim that is hit gives way to a face that covers it, which may be another obstacle's. */
static void cover_rims(pal_touch_near *all, size_t count)
{
    for (pal_touch_near *rim = all; rim < all + count; rim++) {
        if (rim->flags & PAL_TOUCH_INNER || rim->contact.time == 1)
            continue;
        for (pal_touch_near *face = all; face < all + count && !(rim->flags & PAL_TOUCH_SPARE);
             face++)
            if (face->flags & PAL_TOUCH_INNER && cosine_of(face, rim) > 0 &&
                shields(face, rim, rim->anchor, 0)) {
                face->flags &= ~(uint32_t)PAL_TOUCH_SPARE;
                rim->flags |= PAL_TOUCH_SPARE;
            }
    }
}

/* Of one vertex's findings, moves those that stay to `to`, which is not after them. */
static size_t keep_planes(pal_touch_near *all, size_t count, pal_touch_near *to)
{
    if (count > 1) {
        qsort(all, count, sizeof *all, by_arrival);
        cover_rims(all, count);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const double rise = all[i].flags & PAL_TOUCH_INNER ? INNER_RISE : RIM_RISE;
        bool is_needless = all[i].flags & PAL_TOUCH_SPARE;
        for (size_t k = 0; k < kept && !is_needless; k++)
            is_needless = pal_order_touches(&to[k].contact, &all[i].contact) == 0 ||
                          shields(to + k, all + i, all[i].anchor, rise);
        if (!is_needless)
            to[kept++] = all[i];
    }
    return kept;
}

/* A node's contacts with faces. */
typedef struct planes {
    const pal_touch_near *first, *end;
} planes;

static planes planes_of(planes all, uint32_t vertex)
{
    const pal_touch_near *low = all.first, *high = all.end;
    while (low < high) {
        const pal_touch_near *middle = low + (high - low) / 2;
        if (middle->owner < vertex)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < all.end && high->owner == vertex)
        high++;
    return (planes){low, high};
}

/* Whether a node ends clear of a plane, or is held by one like it. */
static bool keeps_to(const pal_touch_near *plane, planes own, const float *end,
                     const pal_touch_near *proud)
{
    for (const pal_touch_near *p = own.first; p < own.end; p++)
        if (cosine_of(p, plane) > ALIKE && shields(p, proud, proud->obstacle, 0))
            return true;
    const dvec foot =
        dvec_add(pal_touch_point(plane->anchor), pal_touch_point(plane->contact.carried));
    return dvec_dot(dvec_sub(pal_touch_point(end), foot), pal_touch_point(plane->contact.normal)) >
           plane->contact.thickness;
}

/* Whether the nodes of an edge or a face, which meets an obstacle's edge or tip, all keep to a
 * plane that shields it. */
static bool is_shielded(const pal_touch *touch, planes all, const pal_touch_near *proud)
{
    const pal_touch_contact *c = &proud->contact;
    const bool is_tip = c->kind == PALPA_VERTEX_FACE;
    const size_t count = is_tip ? 3 : 2;
    const size_t first = touch->members[touch->ranks[c->surfaces[is_tip]]].vertices.first;
    planes nodes[3];
    for (size_t k = 0; k < count; k++)
        nodes[k] = planes_of(all, (uint32_t)first + c->vertices[k + is_tip]);
    for (size_t k = 0; k < count; k++)
        for (const pal_touch_near *plane = nodes[k].first; plane < nodes[k].end; plane++) {
            bool holds =
                plane->flags & PAL_TOUCH_OBSTRUCTED && shields(plane, proud, proud->obstacle, 0);
            for (size_t i = 0; i < count && holds; i++)
                holds = keeps_to(plane, nodes[i], proud->ends[i], proud);
            if (holds)
                return true;
        }
    return false;
}

size_t pal_thin_touches(pal_touch *touch, size_t count)
{
    pal_touch_near *all = (pal_touch_near *)touch->findings;
    size_t next = 0, vertices = 0, kept = 0;
    for (size_t end = 0; next < count && all[next].owner != PALPA_NO_VERTEX; next = end) {
        while (end < count && all[end].owner == all[next].owner)
            end++;
        vertices += keep_planes(all + next, end - next, all + vertices);
    }
    for (size_t i = 0; i < count; i++) {
        const bool is_edge = i >= next, is_node = all[i].owner < touch->skin_vertices;
        if ((i >= vertices && !is_edge) ||
            (i > next && pal_order_touches(&all[i - 1].contact, &all[i].contact) == 0))
            continue;
        if (is_node || !(all[i].flags & PAL_TOUCH_OBSTRUCTED) ||
            !is_shielded(touch, (planes){all, all + vertices}, all + i))
            touch->contacts[kept++] = all[i].contact;
    }
    return kept;
}
