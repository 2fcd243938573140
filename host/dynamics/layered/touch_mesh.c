/* Works out how a surface connects, and which of its features can stand out. */
#include <stdlib.h>

#include "dynamics/layered/touch_pool.h"
#include "geometry/vector.h"

/* The sine below which two triangles lie in one plane. */
#define FLAT 0x1p-14

static palpa_status copy_surface(const pal_touch_surface *s, pal_touch_mesh *m, palpa_error *error)
{
    m->point_count = s->point_count, m->triangle_count = s->triangle_count;
    m->points = calloc(3 * s->point_count + 1, sizeof *m->points);
    m->triangles = calloc(3 * s->triangle_count + 1, sizeof *m->triangles);
    m->across = calloc(3 * s->triangle_count + 1, sizeof *m->across);
    m->tags = calloc(s->triangle_count + 1, sizeof *m->tags);
    uint32_t *twins = calloc(s->point_count + 1, sizeof *twins);
    palpa_status status = PALPA_OK;
    if (!m->points || !m->triangles || !m->across || !m->tags || !twins)
        status = PAL_NO_MEMORY(error);
    for (size_t i = 0; status == PALPA_OK && i < 3 * s->point_count; i++)
        m->points[i] = s->points[i];
    const bool welds = s->role == PAL_TOUCH_OBSTACLE;
    if (status == PALPA_OK && welds)
        status = pal_find_twins(m->points, s->point_count, twins, error);
    for (size_t i = 0; status == PALPA_OK && i < 3 * s->triangle_count; i++)
        m->triangles[i] = welds ? twins[s->triangles[i]] : s->triangles[i];
    free(twins);
    return status;
}

/* An edge with no other triangle has its own third corner across it. */
static palpa_status find_across(pal_touch_mesh *m, palpa_error *error)
{
    uint32_t *next = calloc(3 * m->triangle_count + 1, sizeof *next);
    if (!next)
        return PAL_NO_MEMORY(error);
    const palpa_status status =
        pal_match_faces(m->triangles, m->triangle_count, 3, m->point_count, next, error);
    for (size_t i = 0; status == PALPA_OK && i < 3 * m->triangle_count; i++)
        m->across[i] = m->triangles[next[i - i % 3 + (i + 2) % 3]];
    free(next);
    return status;
}

/* Of the edge from that corner to the next. */
static bool is_flat(const pal_touch_mesh *m, size_t corner)
{
    const uint32_t *triangle = m->triangles + corner - corner % 3;
    const dvec p = dvec_at(m->points, triangle[corner % 3]);
    const dvec edge = dvec_sub(dvec_at(m->points, triangle[(corner + 1) % 3]), p);
    const dvec own = dvec_sub(dvec_at(m->points, triangle[(corner + 2) % 3]), p);
    const dvec other = dvec_sub(dvec_at(m->points, m->across[corner]), p);
    const dvec a = dvec_direction(dvec_cross(edge, own)),
               b = dvec_direction(dvec_cross(other, edge));
    return dvec_dot(a, b) > 0.5 && dvec_length(dvec_cross(a, b)) < FLAT;
}

static bool is_flat_round(const pal_touch_mesh *m, uint32_t v)
{
    for (uint32_t i = m->corners.first[v]; i < m->corners.first[v + 1]; i++) {
        const size_t corner = m->corners.items[i];
        if (!is_flat(m, corner) || !is_flat(m, corner - corner % 3 + (corner + 2) % 3))
            return false;
    }
    return true;
}

static palpa_status make_tags(pal_touch_mesh *m, bool is_rigid, palpa_error *error)
{
    uint8_t *owned = calloc(m->triangle_count + 1, 1);
    if (!owned)
        return PAL_NO_MEMORY(error);
    const palpa_status status =
        pal_assign_features(m->triangles, m->triangle_count, m->point_count, owned, error);
    for (size_t t = 0; status == PALPA_OK && t < m->triangle_count; t++) {
        unsigned proud = owned[t];
        for (unsigned k = 0; k < 3 && is_rigid; k++) {
            if (proud >> k & 1 && is_flat_round(m, m->triangles[3 * t + k]))
                proud &= ~(1U << k);
            if (is_flat(m, 3 * t + k))
                proud &= ~(8U << k);
        }
        m->tags[t] = (uint16_t)(owned[t] | proud << PAL_TOUCH_PROUD_SHIFT | PAL_TOUCH_USED);
    }
    free(owned);
    return status;
}

palpa_status pal_make_touch_mesh(palpa_context *context, const pal_touch_surface *surface,
                                 pal_touch_mesh *mesh)
{
    palpa_error *error = pal_error(context);
    const bool is_skin = surface->role == PAL_TOUCH_SKIN;
    PAL_TRY(copy_surface(surface, mesh, error));
    PAL_TRY(pal_list_corners(mesh->triangles, mesh->triangle_count, 3, mesh->point_count,
                             &mesh->corners, error));
    PAL_TRY(find_across(mesh, error));
    PAL_TRY(make_tags(mesh, surface->role == PAL_TOUCH_OBSTACLE, error));
    PAL_TRY(pal_order_patches(mesh, is_skin ? surface->bones : NULL, error));
    return is_skin && surface->self ? pal_survey_skin(context, mesh) : PALPA_OK;
}

void pal_free_touch_mesh(pal_touch_mesh *mesh)
{
    void *arrays[] = {mesh->points, mesh->triangles,  mesh->across,  mesh->tags,
                      mesh->order,  mesh->clearances, mesh->orphans, mesh->slots,
                      mesh->kin,    mesh->first_kin,  mesh->tangled};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    pal_free_lists(&mesh->corners);
    *mesh = (pal_touch_mesh){0};
}
