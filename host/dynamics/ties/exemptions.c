/* Which features of two bodies make no contact. */
#include <stdlib.h>

#include "collision/records.h"
#include "dynamics/ties/bonds.h"
#include "dynamics/ties/store.h"
#include "geometry/topology.h"

bool pal_are_exempt(const palpa_body *body, const palpa_body *other)
{
    FOR_EACH_ITEM (pal_link, link, pal_scene_of(body)->bonds.links)
        if ((link->kind == PAL_IGNORED || link->kind == PAL_WELDED) &&
            pal_joins(link->sides, body, other))
            return true;
    return false;
}

/* The points of a posed body that are at one place count as one, as in its faces. */
static palpa_status mark_twins(const palpa_body *body, bool *tied)
{
    palpa_error *error = pal_error(body->world->context);
    uint32_t *twins = malloc(body->vertex_count * sizeof *twins);
    const palpa_status status =
        twins ? pal_find_twins(body->rigid.points, body->vertex_count, twins, error)
              : PAL_NO_MEMORY(error);
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++)
        tied[twins[v]] |= tied[v];
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++)
        tied[v] = tied[twins[v]];
    free(twins);
    return status;
}

palpa_status pal_mark_tied(const palpa_body *body, const palpa_body *other, bool *tied)
{
    bool any = false;
    FOR_EACH_ITEM (pal_link, link, pal_scene_of(body)->bonds.links) {
        if (link->kind != PAL_TIED || link->sides[0] != body || link->sides[1] != other)
            continue;
        for (size_t i = 0; i < link->count; i++) {
            const uint32_t v = pal_anchors_of(link)[i].side[0].vertex[0];
            if (v != PALPA_NO_VERTEX)
                any = tied[v] = true;
        }
    }
    return any && pal_is_posed(body) ? mark_twins(body, tied) : PALPA_OK;
}

/* `tied` is in the caller's numbering, and `held` as the faces' corners are, from the body's first.
 * A face keeps its corners and edges that have no tied vertex, since it may own them for
 * neighbours that are not exempt. */
static palpa_status exempt_faces(const pal_link *link, bool *tied, bool *held, face *faces,
                                 pal_pile *list)
{
    const palpa_body *body = link->sides[0];
    const pal_soft *soft = &body->soft;
    const uint32_t first = pal_is_posed(body) ? body->rigid.first_point : soft->first_slot;
    PAL_TRY(pal_mark_tied(body, link->sides[1], tied));
    for (size_t v = 0; v < body->vertex_count; v++)
        if (tied[v])
            held[pal_is_posed(body) ? v : soft->slots[v] - first] = true;
    PAL_TRY(pal_read(body->world->context, body->world->shared.faces.buffer,
                     soft->first_face * sizeof *faces, soft->face_count * sizeof *faces, faces));
    for (uint32_t f = 0; f < soft->face_count; f++) {
        exemption e = {soft->index, link->sides[1]->soft.index, soft->first_face + f, 0};
        for (uint32_t k = 0; k < 3; k++)
            if (!held[faces[f].corner[k] - first])
                e.left |= 1U << k | (held[faces[f].corner[(k + 1) % 3] - first] ? 0 : 8U << k);
        if ((e.left & 7U) != 7U)
            PAL_TRY(PAL_PILE_UP(body->world, list, e));
    }
    return PALPA_OK;
}

static palpa_status exempt_link(const pal_link *link, pal_pile *list)
{
    const palpa_body *body = link->sides[0];
    const uint32_t a = body->soft.index, b = link->sides[1]->soft.index;
    const exemption whole[2] = {{a, b, NOTHING, 0}, {b, a, NOTHING, 0}};
    if (link->kind == PAL_GRASPED || link->kind == PAL_RAILED ||
        (link->kind == PAL_TIED && body->rigid.field))
        return PALPA_OK;
    if (link->kind != PAL_TIED)
        return pal_pile_up(body->world, list, whole, 2, sizeof *whole);
    bool *tied = calloc(2 * body->vertex_count + body->soft.slot_count, sizeof *tied);
    face *faces = calloc(body->soft.face_count, sizeof *faces);
    const palpa_status status =
        tied && faces ? exempt_faces(link, tied, tied + body->vertex_count, faces, list)
                      : PAL_NO_MEMORY(pal_error(body->world->context));
    free(tied);
    free(faces);
    return status;
}

palpa_status pal_list_exemptions(palpa_world *world)
{
    pal_pairs *pairs = &world->pairs;
    if (pairs->has_exemptions)
        return PALPA_OK;
    pal_pile list = {0};
    palpa_status status = PALPA_OK;
    FOR_EACH_SCENE (scene, world)
        FOR_EACH_ITEM (pal_link, link, scene->bonds.links)
            status = status == PALPA_OK ? exempt_link(link, &list) : status;
    free(pairs->exemptions);
    pairs->exemptions = list.items;
    pairs->exemption_count = list.count;
    pairs->has_exemptions = status == PALPA_OK;
    pal_sort_records(&(pal_records){sizeof(exemption), 3, .items = list.items, list.count});
    return status;
}
