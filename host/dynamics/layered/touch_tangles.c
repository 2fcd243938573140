/* The parts of a skin that cross it at rest, or lie buried within it. Contact there would lock the
 * crossing in place, with no gap to keep. */
#include <stdlib.h>

#include "dynamics/layered/touch_pool.h"
#include "geometry/panels.h"
#include "geometry/sets.h"

static dvec corner_of(const pal_touch_mesh *m, size_t t, size_t k)
{
    return dvec_at(m->points, m->triangles[3 * t + k]);
}

/* Whether a ray from just outside the triangle leaves the skin more often than it enters. */
static bool is_buried(const pal_touch_mesh *m, const pal_panels *panels, size_t t)
{
    const dvec a = corner_of(m, t, 0), b = dvec_sub(corner_of(m, t, 1), a);
    const dvec c = dvec_sub(corner_of(m, t, 2), a), out = dvec_direction(dvec_cross(b, c));
    const dvec from =
        pal_step(pal_step(pal_step(a, b, 0.3137), c, 0.3571), out, 1e-9 * dvec_length(b));
    const double far = 2 * pal_gap(panels->min, panels->max);
    return 2 * pal_count_exits(panels, from, out, &(double){far}) >
           pal_count_hits(panels, from, out, &(double){far});
}

/* The crossings cut the surface into regions, each of which is all buried or all bare. */
static palpa_status mark_buried(pal_touch_mesh *m, uint32_t *leads, pal_panels *panels,
                                palpa_error *error)
{
    for (size_t v = 0; v < m->point_count; v++)
        leads[v] = (uint32_t)v;
    for (size_t t = 0; t < m->triangle_count; t++) {
        const uint32_t *v = m->triangles + 3 * t;
        for (size_t k = 0; k < 3; k++)
            if (!m->tangled[v[k]] && !m->tangled[v[(k + 1) % 3]])
                pal_join_sets(leads, v[k], v[(k + 1) % 3]);
        PAL_TRY(pal_add_panel(panels, corner_of(m, t, 0), corner_of(m, t, 1), corner_of(m, t, 2),
                              error));
    }
    PAL_TRY(pal_sort_panels(panels, error));
    for (uint32_t v = 0; v < m->point_count; v++) {
        const uint32_t lead = pal_set_of(leads, v), first = m->corners.first[v];
        if (lead != v)
            m->tangled[v] = m->tangled[lead];
        else if (!m->tangled[v] && first < m->corners.first[v + 1])
            m->tangled[v] = is_buried(m, panels, m->corners.items[first] / 3);
    }
    return PALPA_OK;
}

palpa_status pal_find_tangles(pal_touch_mesh *mesh, palpa_pairs near, double rounding,
                              palpa_error *error)
{
    for (const palpa_pair *pair = near.pairs; pair && pair < near.pairs + near.count; pair++) {
        if (pair->distance > rounding)
            continue;
        if (!mesh->tangled)
            mesh->tangled = calloc(mesh->point_count, sizeof *mesh->tangled);
        if (!mesh->tangled)
            return PAL_NO_MEMORY(error);
        for (size_t k = 0; k < 3; k++)
            mesh->tangled[mesh->triangles[3 * (size_t)pair->first + k]] =
                mesh->tangled[mesh->triangles[3 * (size_t)pair->second + k]] = true;
    }
    if (!mesh->tangled)
        return PALPA_OK;
    uint32_t *leads = calloc(mesh->point_count, sizeof *leads);
    pal_panels panels = {0};
    const palpa_status status =
        leads ? mark_buried(mesh, leads, &panels, error) : PAL_NO_MEMORY(error);
    free(leads);
    pal_free_panels(&panels);
    return status;
}

bool pal_is_tangled(const pal_touch *touch, const pal_touch_contact *contact)
{
    const bool *tangled = touch->members[touch->ranks[contact->surfaces[0]]].tangled;
    const uint32_t *v = contact->vertices;
    return tangled && contact->surfaces[0] == contact->surfaces[1] &&
           (tangled[v[0]] || tangled[v[1]] || tangled[v[2]] || tangled[v[3]]);
}
