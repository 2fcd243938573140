/* What is worked out beforehand for an object that is tested against itself: which of its fans are
 * clear, and the boxes of its leaves. */
#include <math.h>

#include "collision/collider.h"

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

palpa_status pal_queue_tables(pal_search *s)
{
    /* Tighter tables pay only where leaves give several pairs of triangles each. */
    const bool dense = s->collider->lists[PAL_LEAF_STAGE].yield > 2 * PAL_PAIR_WORDS;
    if (s->tabled_until < INFINITY && (s->tabled_until <= 4 * s->pass.until || !dense))
        return PALPA_OK;
    s->tabled_until = s->pass.until;
    palpa_collider *c = s->collider;
    const pal_buffer ends = c->pool.deforms ? c->pool.ends : c->pool.vertices;
    for (size_t i = 0; i < s->object_count; i++) {
        const uint32_t own = pal_own_instance(s, i);
        if (!s->objects[i].self || s->instances[own].table == PAL_NO_TABLE)
            continue;
        palpa_hierarchy *tree = s->objects[i].mesh;
        const size_t first_vertex = pal_mesh_of(s, i)->first_vertex;
        PAL_TRY(pal_find_rings(tree));
        PAL_TRY(pal_reserve(s->context, &c->fans, tree->welds.ring_lengths.size));
        PAL_TRY(PAL_LAUNCH(s->context, &pal_check_fans_kernel, tree->info.vertex_count,
                           PAL_STRUCT(s->pass), PAL_UINT(own), PAL_UINT(first_vertex),
                           PAL_BUFFER(c->instances), PAL_BUFFER(c->pool.vertices), PAL_BUFFER(ends),
                           PAL_BUFFER(tree->welds.rings), PAL_BUFFER(tree->welds.ring_lengths),
                           PAL_BUFFER(c->fans)));
        PAL_TRY(PAL_LAUNCH(s->context, &pal_table_leaves_kernel, leaf_count(s->instances + own),
                           PAL_STRUCT(s->pass), PAL_UINT(own), PAL_UINT(first_vertex),
                           PAL_BUFFER(c->instances), PAL_BUFFER(c->pool.corners),
                           PAL_BUFFER(c->pool.vertices), PAL_BUFFER(ends), PAL_BUFFER(c->fans),
                           PAL_BUFFER(c->tables)));
    }
    return PALPA_OK;
}
