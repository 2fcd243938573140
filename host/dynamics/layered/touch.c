/* Turns what a search found into contacts. */

#include "collision/depths.h"
#include "collision/records.h"
#include "collision/settle.h"
#include "dynamics/layered/touch_pool.h"
#include "geometry/list.h"

enum {
    KEY_SIZE = offsetof(pal_touch_contact, weights) / sizeof(uint32_t)
};

int pal_order_touches(const void *first, const void *second)
{
    return pal_compare_keys(first, second, KEY_SIZE);
}

/* Sorts the findings, and makes room for as many contacts. */
static palpa_status sort_findings(pal_touch *touch, size_t size, size_t key_size, size_t *count)
{
    *count = touch->counts[PAL_TOUCH_FINDINGS] * sizeof(uint32_t) / size;
    pal_touch_contact *contacts =
        pal_widen_list(touch->contacts, &touch->contact_room, *count, sizeof *contacts);
    if (!contacts)
        return PAL_NO_MEMORY(pal_error(touch->context));
    touch->contacts = contacts;
    pal_records list = {size, key_size, .items = touch->findings, .count = *count};
    pal_sort_records(&list);
    return PALPA_OK;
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
    PAL_TRY(sort_findings(touch, sizeof(pal_touch_near), 1 + KEY_SIZE, &count));
    pal_touch_near *all = (pal_touch_near *)touch->findings;
    for (size_t i = 0; i < count; i++)
        if (!pal_is_tangled(touch, &all[i].contact))
            all[kept++] = all[i];
    pal_records list = {sizeof(pal_touch_contact), KEY_SIZE, .items = touch->contacts,
                        .count = pal_thin_touches(touch, kept)};
    pal_sort_records(&list);
    *found = (pal_touch_contacts){touch->contacts, list.count};
    return PALPA_OK;
}

/* In float64; INFINITY if the two do not hit. */
static double time_of(const pal_touch_doubt *doubt)
{
    pal_approach pair = {doubt->contact.kind == PALPA_EDGE_EDGE, .thickness = doubt->clearance};
    for (int k = 0; k < 4; k++)
        pair.from[k] = pal_touch_point(doubt->points[k][0]),
        pair.to[k] = pal_touch_point(doubt->points[k][1]);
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
    PAL_TRY(sort_findings(touch, sizeof(pal_touch_doubt), KEY_SIZE, &count));
    const pal_touch_doubt *all = (const pal_touch_doubt *)touch->findings;
    for (size_t i = 0; i < count; i++) {
        const bool repeats = i > 0 && pal_order_touches(all + i - 1, all + i) == 0;
        const double time =
            repeats || pal_is_tangled(touch, &all[i].contact) ? INFINITY : time_of(all + i);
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
