/* What is worked out beforehand for an object that is tested against itself: which of its fans are
 * clear, and the boxes of its leaves. */
#include <math.h>

#include "collision/levels.h"

static size_t leaf_count(const pal_instance *instance)
{
    return pal_blocks(instance->shape.count, PAL_WIDTH);
}

/* Copies of a mesh get no more tables than the pool has slots for, so that memory follows the
 * geometry and not the number of objects. */
palpa_status pal_plan_tables(pal_search *s)
{
    const size_t rows = s->pass.flags & PAL_MOVING ? PAL_MOVING_ROWS : PAL_STILL_ROWS;
    size_t leaves = 0, most = 0;
    for (size_t i = 0; i < s->collider->pool.count; i++)
        most += pal_blocks(s->collider->pool.meshes[i].user->mesh->shape.count, PAL_WIDTH);
    for (size_t i = 0; i < s->object_count; i++) {
        pal_instance *instance = s->instances + pal_own_instance(s, i);
        if (!s->objects[i].self || !leaf_count(instance) || leaves + leaf_count(instance) > most)
            continue;
        instance->table = (uint)(leaves * rows);
        leaves += leaf_count(instance);
    }
    s->tabled_until = leaves ? INFINITY : 0;
    return pal_reserve(s->context, &s->collider->tables, leaves * rows * PAL_WIDTH * sizeof(float));
}

/* Marks the vertices of the leaves that are left in pairs. */
static palpa_status select_fans(pal_search *s, const palpa_hierarchy *tree,
                                const pal_instance *instance)
{
    const palpa_collider *c = s->collider;
    PAL_TRY(pal_fill(s->context, c->fans, 0, tree->welds.ring_lengths.size, 0));
    return PAL_LAUNCH(s->context, &pal_want_fans_kernel, leaf_count(instance),
                      PAL_BUFFER(c->wanted),
                      PAL_UINT(instance->shape.first_leaf + instance->to_patch),
                      PAL_BUFFER(tree->corners), PAL_BUFFER(c->fans));
}

/* A mesh with patches gets only those that the present list needs, and so gets them for each. */
palpa_status pal_queue_tables(pal_search *s)
{
    /* Tighter tables pay only where leaves give several pairs of triangles each. */
    const bool dense = s->collider->lists[PAL_LEAF_STAGE].yield > 2 * PAL_PAIR_WORDS;
    const bool fresh =
        s->tabled_until < INFINITY && (s->tabled_until <= 4 * s->pass.until || !dense);
    if (s->slices || (fresh && s->first_strike == PAL_LISTS))
        return PALPA_OK;
    s->tabled_until = fresh ? s->tabled_until : s->pass.until;
    palpa_collider *c = s->collider;
    const pal_buffer ends = c->pool.deforms ? c->pool.ends : c->pool.vertices;
    for (size_t i = 0; i < s->object_count; i++) {
        const uint32_t own = pal_own_instance(s, i);
        if (!s->objects[i].self || s->instances[own].table == PAL_NO_TABLE)
            continue;
        const bool selects = s->instances[own].first_patch_node != PAL_NO_PATCH;
        if (fresh && !selects)
            continue;
        palpa_hierarchy *tree = s->objects[i].mesh;
        const size_t first_vertex = pal_mesh_of(s, i)->first_vertex;
        PAL_TRY(pal_find_rings(tree));
        PAL_TRY(pal_reserve(s->context, &c->fans, tree->welds.ring_lengths.size));
        if (selects)
            PAL_TRY(select_fans(s, tree, s->instances + own));
        PAL_TRY(PAL_LAUNCH(s->context, &pal_check_fans_kernel, tree->info.vertex_count,
                           PAL_STRUCT(s->pass), PAL_UINT(own), PAL_UINT(first_vertex),
                           PAL_BUFFER(c->instances), PAL_BUFFER(c->pool.vertices), PAL_BUFFER(ends),
                           PAL_BUFFER(tree->welds.rings), PAL_BUFFER(tree->welds.ring_lengths),
                           PAL_BUFFER(c->fans), PAL_UINT(selects)));
        PAL_TRY(PAL_LAUNCH(s->context, &pal_table_leaves_kernel, leaf_count(s->instances + own),
                           PAL_STRUCT(s->pass), PAL_UINT(own), PAL_UINT(first_vertex),
                           PAL_BUFFER(c->instances), PAL_BUFFER(c->pool.corners),
                           PAL_BUFFER(c->pool.vertices), PAL_BUFFER(ends), PAL_BUFFER(c->fans),
                           PAL_BUFFER(c->tables), PAL_BUFFER(c->wanted)));
    }
    return PALPA_OK;
}
