/* Turns what a search found into contacts. */
#include <stdlib.h>
#include <string.h>

#include "collision/depths.h"
#include "collision/records.h"
#include "collision/settle.h"
#include "dynamics/layered/touch_pool.h"
#include "geometry/list.h"

enum {
    KEY_SIZE = offsetof(pal_touch_contact, weights) / sizeof(uint32_t)
};

/* Seen from a vertex's nearest contact, another point is on a new plane if it rises by more than
 * these sines: for the inside of a face, and for its rim, which is mostly a seam. */
#define INNER_RISE 0.01
#define RIM_RISE 0.3

int pal_order_touches(const void *first, const void *second)
{
    return pal_compare_keys(first, second, KEY_SIZE);
}

static dvec dvec_of(const float *a)
{
    return (dvec){a[0], a[1], a[2]};
}

/* Sorts the findings, each of which begins with a contact, and makes room for those. */
static palpa_status sort_findings(pal_touch *touch, size_t size, size_t *count)
{
    *count = touch->counts[PAL_TOUCH_FINDINGS] * sizeof(uint32_t) / size;
    pal_touch_contact *contacts =
        pal_widen_list(touch->contacts, &touch->contact_room, *count, sizeof *contacts);
    if (!contacts)
        return PAL_NO_MEMORY(pal_error(touch->context));
    touch->contacts = contacts;
    pal_records list = {size, KEY_SIZE, .items = touch->findings, .count = *count};
    pal_sort_records(&list);
    return PALPA_OK;
}

static bool have_one_vertex(const pal_touch_contact *a, const pal_touch_contact *b)
{
    return a->kind == PALPA_VERTEX_FACE && b->kind == PALPA_VERTEX_FACE &&
           a->surfaces[0] == b->surfaces[0] && a->vertices[0] == b->vertices[0];
}

/* Features can be found more than once, and at different times. */
static int by_all(const void *first, const void *second)
{
    return pal_compare_keys(first, second, PAL_WORDS(pal_touch_near));
}

static int by_arrival(const void *first, const void *second)
{
    const pal_touch_contact *a = first, *b = second;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return by_all(a, b);
}

/* Whether keeping to the first's plane keeps a vertex from the second's point too. */
static bool shields(const pal_touch_near *first, const pal_touch_near *second)
{
    const dvec way = dvec_sub(dvec_of(second->anchor), dvec_of(first->anchor));
    const double rounding = 0x1p-21 * dvec_largest(dvec_of(first->anchor));
    return dvec_dot(way, dvec_of(first->contact.normal)) <=
           (second->is_inner ? INNER_RISE : RIM_RISE) * dvec_length(way) + rounding +
               first->contact.thickness / 64;
}

/* Of one vertex's findings, keeps one for each plane, at the front and in order. Returns how many.
 * The seams of a flat or rounded surface would otherwise catch what slides over them. */
static size_t keep_planes(pal_touch_near *all, size_t count)
{
    if (count == 1)
        return 1;
    qsort(all, count, sizeof *all, by_arrival);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        bool is_shielded = false;
        for (size_t k = 0; k < kept && !is_shielded; k++)
            is_shielded = shields(all + k, all + i);
        if (!is_shielded)
            all[kept++] = all[i];
    }
    qsort(all, kept, sizeof *all, by_all);
    return kept;
}

palpa_status pal_find_touches(pal_touch *touch, pal_touch_move move, float thickness, float reach,
                              pal_touch_contacts *found)
{
    if (!(thickness > 0 && reach >= thickness && reach <= PALPA_MAX_COORDINATE))
        return PAL_REFUSE(touch->context,
                          "the contact thickness is %g and the reach %g, but the first must be "
                          "above 0, and the second finite and no less",
                          thickness, reach);
    size_t count = 0, kept = 0;
    PAL_TRY(pal_search_touches(touch, move, thickness, reach, false));
    PAL_TRY(sort_findings(touch, sizeof(pal_touch_near), &count));
    pal_touch_near *all = (pal_touch_near *)touch->findings;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && have_one_vertex(&all[first].contact, &all[end].contact))
            end++;
        const size_t planes = keep_planes(all + first, end - first);
        for (size_t i = first; i < first + planes; i++)
            if (!kept || pal_order_touches(touch->contacts + kept - 1, all + i) != 0)
                touch->contacts[kept++] = all[i].contact;
    }
    *found = (pal_touch_contacts){touch->contacts, kept};
    return PALPA_OK;
}

/* In float64; INFINITY if the two do not hit. */
static double time_of(const pal_touch_doubt *doubt)
{
    pal_approach pair = {doubt->contact.kind == PALPA_EDGE_EDGE, .thickness = doubt->clearance};
    for (int k = 0; k < 4; k++)
        pair.from[k] = dvec_of(doubt->points[k][0]), pair.to[k] = dvec_of(doubt->points[k][1]);
    bool resting = false;
    return pal_settle(&pair, 0, 1, &resting);
}

palpa_status pal_guard_touches(pal_touch *touch, pal_touch_move move, float thickness,
                               float clearance, pal_touch_contacts *found)
{
    if (!(thickness > 0 && thickness <= PALPA_MAX_COORDINATE && clearance >= 0 &&
          clearance <= thickness))
        return PAL_REFUSE(touch->context,
                          "the contact thickness is %g and the clearance %g, but the first must be "
                          "finite and above 0, and the second from 0 to that",
                          thickness, clearance);
    size_t count = 0, kept = 0;
    PAL_TRY(pal_search_touches(touch, move, thickness, clearance, true));
    PAL_TRY(sort_findings(touch, sizeof(pal_touch_doubt), &count));
    const pal_touch_doubt *all = (const pal_touch_doubt *)touch->findings;
    for (size_t i = 0; i < count; i++) {
        const bool repeats = i > 0 && pal_order_touches(all + i - 1, all + i) == 0;
        const double time = repeats ? INFINITY : time_of(all + i);
        if (time > 1)
            continue;
        touch->contacts[kept] = all[i].contact;
        touch->contacts[kept++].time = (float)(time * (1 - 0x1p-23));
    }
    *found = (pal_touch_contacts){touch->contacts, kept};
    return PALPA_OK;
}

palpa_contact pal_touch_as_contact(const pal_touch_contact *touch)
{
    palpa_contact c = {touch->kind,
                       {touch->surfaces[0], touch->surfaces[1]},
                       .triangle = touch->triangle,
                       .gap = touch->distance};
    const int first_count = touch->kind == PALPA_EDGE_EDGE ? 2 : 1;
    for (int k = 0; k < 4; k++)
        c.vertices[0][k] = c.vertices[1][k] = PALPA_NO_VERTEX;
    for (int k = 0; k < 4; k++) {
        const int side = k >= first_count, place = k - side * first_count;
        c.vertices[side][place] = touch->vertices[k];
        c.weights[side][place] = fabsf(touch->weights[k]);
    }
    for (int axis = 0; axis < 3; axis++) {
        c.normal[axis] = touch->normal[axis];
        c.points[0][axis] = touch->point[axis] + touch->distance * touch->normal[axis];
        c.points[1][axis] = touch->point[axis];
    }
    c.key = pal_contact_key(&c);
    return c;
}
