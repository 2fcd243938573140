#include "dynamics/ties/bonds.h"

#include <stdlib.h>

#include "collision/records.h"
#include "dynamics/bond_layout.h"
#include "dynamics/ties/spares.h"
#include "dynamics/ties/store.h"

#define EASING_SIZES 0.2 /* a second, of the smaller body that can move */

double pal_easing_speed(palpa_body *const sides[2])
{
    double size = INFINITY;
    for (size_t k = 0; k < 2; k++)
        size = pal_is_movable(sides[k]) ? fmin(size, sides[k]->soft.size) : size;
    return EASING_SIZES * size;
}

double pal_clearance(palpa_body *const sides[2])
{
    return sides[0]->thickness + sides[1]->thickness +
           0.5 * (sides[0]->rigid.cell + sides[1]->rigid.cell);
}

/* No product of two such numbers is a denormal. */
static float tidy(double number)
{
    return fabs(number) < 0x1p-40 ? 0.0F : (float)number;
}

static void put_tidy(float *to, dvec a)
{
    to[0] = tidy(a.x), to[1] = tidy(a.y), to[2] = tidy(a.z);
}

/* A spare one has no weights, and so cannot act. */
static bond describe_bond(const pal_link *link, const pal_anchor *anchor, bool is_spare)
{
    const double per_metre = 1 / link->sides[0]->world->unit;
    bond b = {.kind = link->kind == PAL_EASING   ? CONTACT_TOUCH
                      : link->kind == PAL_RAILED ? CONTACT_RAIL
                                                 : CONTACT_TIE,
              .height = tidy(anchor->side[1].height * per_metre),
              .clearance = (float)(pal_clearance(link->sides) * per_metre),
              .speed = (float)(pal_easing_speed(link->sides) * per_metre)};
    put_tidy(b.normal, anchor->normal);
    for (size_t side = 0; side < 2; side++) {
        const palpa_body *body = link->sides[side];
        const pal_spot *spot = anchor->side + side;
        const double sign = is_spare ? 0 : side ? -1 : 1;
        b.split = b.node_count;
        if (pal_is_posed(body)) {
            put_tidy(b.point[side],
                     dvec_scale(dvec_sub(spot->local, body->rigid.centre), per_metre));
            b.node[b.node_count] = body->soft.first_slot;
            b.weight[b.node_count++] = (float)sign;
        }
        for (size_t k = 0; k < 4 && !pal_is_posed(body) && spot->vertex[k] != PALPA_NO_VERTEX;
             k++) {
            b.node[b.node_count] = body->soft.slots[spot->vertex[k]];
            b.weight[b.node_count++] = tidy(sign * spot->weight[k]);
        }
    }
    return b;
}

/* `tracked` has a flag for each slice, which is set once it is known to be. */
static palpa_status track_nodes(palpa_world *world, const pal_link *link, const bond *b,
                                bool *tracked)
{
    static const uint32_t role = TRACKED_SLICE;
    for (uint32_t k = 0; k < b->node_count && link->kind == PAL_TIED; k++) {
        const size_t slice = b->node[k] / SLICE;
        if (tracked[slice] || link->sides[k >= b->split]->tet_count == 0)
            continue;
        tracked[slice] = true;
        PAL_TRY(pal_queue_write(world->context, world->shared.vertices.buffer,
                                slice * sizeof(vertex_slice) + offsetof(vertex_slice, role),
                                sizeof role, &role));
    }
    return PALPA_OK;
}

static size_t count_bonds(const palpa_world *world)
{
    size_t count = 0;
    FOR_EACH_SCENE (scene, world)
        count += scene->bonds.anchors.count;
    return count;
}

static palpa_status upload(palpa_world *world, bond *bonds, bool *spare, bool *tracked)
{
    size_t count = 0;
    FOR_EACH_SCENE (scene, world) {
        PAL_TRY(pal_find_spares(world, scene, spare + count));
        FOR_EACH_ITEM (pal_link, link, scene->bonds.links) {
            for (size_t i = 0; i < link->count; i++, count++) {
                bonds[count] = describe_bond(link, pal_anchors_of(link) + i, spare[count]);
                PAL_TRY(track_nodes(world, link, bonds + count, tracked));
            }
        }
    }
    return pal_upload(world->context, &world->pairs.bonds, count * sizeof *bonds, bonds);
}

palpa_status pal_upload_bonds(palpa_world *world)
{
    const size_t count = world->pairs.has_bonds ? 0 : count_bonds(world);
    palpa_status status = PALPA_OK;
    if (count > 0) {
        bond *bonds = malloc(count * sizeof *bonds);
        bool *tracked = calloc(world->shared.vertices.count, sizeof *tracked);
        bool *spare = malloc(count * sizeof *spare);
        status = bonds && spare && tracked ? upload(world, bonds, spare, tracked)
                                           : PAL_NO_MEMORY(pal_error(world->context));
        free(bonds);
        free(spare);
        free(tracked);
    }
    world->pairs.has_bonds = status == PALPA_OK;
    return status;
}

palpa_status pal_add_bond_candidates(palpa_world *world)
{
    pal_pairs *pairs = &world->pairs;
    const size_t count = count_bonds(world);
    if (count == 0)
        return PALPA_OK;
    candidate *list = realloc(pairs->candidates, (pairs->candidate_count + count) * sizeof *list);
    if (!list)
        return PAL_NO_MEMORY(pal_error(world->context));
    pairs->candidates = list;
    uint32_t next = 0;
    FOR_EACH_SCENE (scene, world)
        FOR_EACH_ITEM (pal_link, link, scene->bonds.links)
            for (size_t i = 0; i < link->count; i++)
                list[pairs->candidate_count++] =
                    (candidate){.scene = link->sides[0]->scene,
                                .body = {link->sides[0]->soft.index, link->sides[1]->soft.index},
                                .tie = link->number,
                                .face = {(uint32_t)pal_anchors_of(link)[i].key, next++},
                                .features = 1};
    pal_sort_records(
        &(pal_records){sizeof *list, CANDIDATE_KEY, .items = list, pairs->candidate_count});
    return PALPA_OK;
}
