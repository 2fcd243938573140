/* The different meshes of a search, laid end to end so that one launch can reach them all. What has
 * not changed since the last search is not copied again. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collision/collider.h"
#include "geometry/hash.h"

/* A tree that has been searched this often is likely to be searched in every frame. */
#define SEARCHES_TO_REFINE 4

#define SHORT_LEVELS 1000 /* nodes */
#define POINT_SIZE (3 * sizeof(float))
#define SLOT_SIZE (4 * sizeof(uint32_t))

void pal_release_pool(palpa_context *context, pal_pool *pool)
{
    pal_buffer *buffers[] = {
        &pool->corners,   &pool->welds,   &pool->vertices,      &pool->nodes,    &pool->ends,
        &pool->end_nodes, &pool->one_end, &pool->one_end_nodes, &pool->residues, &pool->patches};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(context, buffers[i]);
    free(pool->meshes);
}

static bool is_same_array(palpa_array a, palpa_array b)
{
    return a.count == b.count &&
           (!a.count || (a.data == b.data && a.buffer == b.buffer && a.offset == b.offset &&
                         a.stride == b.stride && a.type == b.type));
}

static palpa_status check_motion(const pal_search *s, const palpa_object *object,
                                 const palpa_object *first_user)
{
    if (object != first_user) {
        if (is_same_array(object->start, first_user->start) &&
            is_same_array(object->end, first_user->end))
            return PALPA_OK;
        return PAL_REFUSE(s->context,
                          "it shares its hierarchy with object %zu, but not its `start` and `end`; "
                          "meshes that deform differently need a hierarchy each",
                          (size_t)(first_user - s->objects));
    }
    if (object->start.count)
        PAL_TRY(pal_check_vertices(object->mesh, object->start, "start"));
    return object->end.count ? pal_check_vertices(object->mesh, object->end, "end") : PALPA_OK;
}

static palpa_status add_mesh(palpa_context *context, pal_pool *pool, const palpa_object *user)
{
    if (pool->count == pool->room) {
        const size_t room = 2 * pool->room + 2;
        pal_pooled *grown = realloc(pool->meshes, room * sizeof *grown);
        if (!grown)
            return PAL_NO_MEMORY(pal_error(context));
        memset(grown + pool->room, 0, (room - pool->room) * sizeof *grown);
        pool->meshes = grown;
        pool->room = room;
    }
    pool->meshes[pool->count].user = user;
    pool->meshes[pool->count++].self = false;
    return PALPA_OK;
}

/* `table` hashes the hierarchies that have been met, to their places in the pool. */
static palpa_status list_meshes(pal_search *s, uint32_t *table, size_t size)
{
    pal_pool *pool = &s->collider->pool;
    memset(table, 0xff, size * sizeof *table);
    pool->count = 0;
    pool->deforms = false;
    for (size_t i = 0; i < s->object_count; i++) {
        const palpa_object *object = s->objects + i;
        size_t at = pal_mix_bits((uintptr_t)object->mesh) & (size - 1);
        while (table[at] != PAL_EMPTY_SLOT && pool->meshes[table[at]].user->mesh != object->mesh)
            at = (at + 1) & (size - 1);
        if (table[at] == PAL_EMPTY_SLOT) {
            table[at] = (uint32_t)pool->count;
            PAL_TRY(add_mesh(s->context, pool, object));
        }
        s->mesh_of[i] = table[at];
        pal_pooled *mesh = pal_mesh_of(s, i);
        mesh->self |= object->self;
        if (s->kind->moves) {
            PAL_TRY(pal_blame_object(s->context, i, check_motion(s, object, mesh->user)));
            pool->deforms |= object->end.count > 0;
        }
    }
    return PALPA_OK;
}

static size_t slot_count(const palpa_hierarchy *tree)
{
    return PAL_WIDTH * pal_blocks(tree->shape.count, PAL_WIDTH);
}

static void forget(pal_pooled *from, const pal_pooled *end)
{
    for (; from < end; from++)
        from->order_stamp = from->place_stamp = from->end_stamp = 0;
}

/* Gives each mesh its place. One that is new there, or whose buffers are, is copied again. */
static palpa_status lay_out(palpa_context *context, pal_pool *pool)
{
    size_t vertices = 0, slots = 0, nodes = 0;
    for (pal_pooled *mesh = pool->meshes; mesh < pool->meshes + pool->count; mesh++) {
        const palpa_hierarchy *tree = mesh->user->mesh;
        if (mesh->first_vertex != vertices || mesh->first_slot != slots ||
            mesh->first_node != nodes || mesh->order_stamp != tree->order_stamp)
            forget(mesh, mesh + 1);
        mesh->first_vertex = vertices, mesh->first_slot = slots, mesh->first_node = nodes;
        vertices += tree->info.vertex_count;
        slots += slot_count(tree);
        nodes += tree->nodes.size / sizeof(pal_node);
    }
    forget(pool->meshes + pool->count, pool->meshes + pool->room);
    if (slots > 2 * (size_t)PALPA_MAX_TRIANGLES || vertices > INT32_MAX)
        return PAL_REFUSE(
            context,
            "the different meshes have %zu triangles and %zu vertices in all, but the "
            "limits are %u and %d",
            slots, vertices, 2 * PALPA_MAX_TRIANGLES, INT32_MAX);
    const size_t points = vertices * POINT_SIZE + sizeof(float), boxes = nodes * sizeof(pal_node);
    pal_buffer *buffers[] = {&pool->corners, &pool->welds, &pool->vertices,
                             &pool->nodes,   &pool->ends,  &pool->end_nodes};
    const size_t sizes[] = {slots * SLOT_SIZE,          slots * SLOT_SIZE,        points, boxes,
                            pool->deforms ? points : 0, pool->deforms ? boxes : 0};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        if (sizes[i] > buffers[i]->size) {
            forget(pool->meshes, pool->meshes + pool->count);
            PAL_TRY(pal_reserve(context, buffers[i], sizes[i]));
        }
    return PALPA_OK;
}

static palpa_status copy_place(const palpa_hierarchy *tree, const pal_pooled *mesh,
                               pal_buffer vertices, pal_buffer nodes)
{
    PAL_TRY(pal_copy(tree->context, vertices, mesh->first_vertex * POINT_SIZE, tree->vertices, 0,
                     tree->info.vertex_count * POINT_SIZE));
    /* Each level may be mostly unused, which is worth leaving out once the levels are long. */
    size_t first = tree->shape.first_leaf, used = pal_blocks(tree->shape.count, PAL_WIDTH);
    do {
        first = (first - 1) / PAL_WIDTH;
        used = used ? pal_blocks(used, PAL_WIDTH) : 1;
        if (first < SHORT_LEVELS)
            used += first, first = 0;
        PAL_TRY(pal_copy(tree->context, nodes, (mesh->first_node + first) * sizeof(pal_node),
                         tree->nodes, first * sizeof(pal_node), used * sizeof(pal_node)));
    } while (first);
    return PALPA_OK;
}

static palpa_status copy_start(pal_pool *pool, pal_pooled *mesh)
{
    palpa_hierarchy *tree = mesh->user->mesh;
    if (mesh->order_stamp != tree->order_stamp || mesh->welded != tree->welds.known ||
        mesh->coloured != tree->welds.colours_known) {
        PAL_TRY(PAL_LAUNCH(
            tree->context, &pal_pool_slots_kernel, slot_count(tree), PAL_UINT(mesh->first_slot),
            PAL_UINT(mesh->first_vertex), PAL_UINT(tree->welds.known),
            PAL_UINT(tree->welds.colours_known), PAL_BUFFER(tree->corners), PAL_BUFFER(tree->names),
            PAL_BUFFER(tree->welds.first_twins), PAL_BUFFER(tree->welds.tags),
            PAL_BUFFER(tree->welds.colours), PAL_BUFFER(pool->corners), PAL_BUFFER(pool->welds)));
        mesh->order_stamp = tree->order_stamp;
        mesh->welded = tree->welds.known;
        mesh->coloured = tree->welds.colours_known;
    }
    if (mesh->place_stamp != tree->place_stamp)
        PAL_TRY(copy_place(tree, mesh, pool->vertices, pool->nodes));
    mesh->place_stamp = tree->place_stamp;
    mesh->rounded = tree->rounded;
    memcpy(mesh->min, tree->info.min, sizeof mesh->min);
    memcpy(mesh->max, tree->info.max, sizeof mesh->max);
    return PALPA_OK;
}

/* The end is the same tree, with other vertices and boxes. */
static palpa_status copy_end(pal_pool *pool, pal_pooled *mesh)
{
    palpa_hierarchy end = *mesh->user->mesh;
    if (mesh->user->end.count) {
        double looseness = 0;
        PAL_TRY(pal_reserve(end.context, &pool->one_end, end.vertices.size));
        PAL_TRY(pal_reserve(end.context, &pool->one_end_nodes, end.nodes.size));
        end.vertices.memory = pool->one_end.memory;
        end.nodes.memory = pool->one_end_nodes.memory;
        PAL_TRY(pal_queue_vertices(&end, mesh->user->end));
        PAL_TRY(pal_fit_tree(&end, &looseness));
    }
    if (mesh->end_stamp != end.place_stamp)
        PAL_TRY(copy_place(&end, mesh, pool->ends, pool->end_nodes));
    mesh->end_stamp = end.place_stamp;
    mesh->rounded |= end.rounded;
    for (int axis = 0; axis < 3; axis++) {
        mesh->min[axis] = fmin(mesh->min[axis], end.info.min[axis]);
        mesh->max[axis] = fmax(mesh->max[axis], end.info.max[axis]);
    }
    return PALPA_OK;
}

static palpa_status colour_mesh(pal_search *s, palpa_hierarchy *tree)
{
    PAL_TRY(pal_find_colours(tree));
    size_t *most = &s->collider->chromatic.report.colors;
    *most = tree->welds.colour_count > *most ? tree->welds.colour_count : *most;
    return PALPA_OK;
}

static palpa_status copy_meshes(pal_search *s, pal_pool *pool)
{
    for (pal_pooled *mesh = pool->meshes; mesh < pool->meshes + pool->count; mesh++) {
        palpa_hierarchy *tree = mesh->user->mesh;
        if (s->kind->moves && mesh->user->start.count)
            PAL_TRY(pal_refit(tree, mesh->user->start));

        if (++tree->searches == SEARCHES_TO_REFINE || s->prepares)
            PAL_TRY(pal_refine_tree(tree));
        if (mesh->self || s->kind->of_features)
            PAL_TRY(pal_find_welds(tree));
        if (s->def.culling == PALPA_CHROMATIC)
            PAL_TRY(colour_mesh(s, tree));
        PAL_TRY(copy_start(pool, mesh));
        if (pool->deforms)
            PAL_TRY(copy_end(pool, mesh));
        if (mesh->self && tree->welds.twins)
            s->pass.flags |= PAL_TWINNED;
        size_t depth = 0;
        for (size_t node = tree->shape.first_leaf; node; node = (node - 1) / PAL_WIDTH)
            depth++;
        s->depth = depth > s->depth ? depth : s->depth;
    }
    return PALPA_OK;
}

palpa_status pal_fill_pool(pal_search *s)
{
    pal_pool *pool = &s->collider->pool;
    const size_t size = pal_table_size(s->object_count);
    uint32_t *table = malloc(size * sizeof *table);
    palpa_status status =
        table ? list_meshes(s, table, size) : PAL_NO_MEMORY(pal_error(s->context));
    free(table);
    if (status != PALPA_OK || pool->count == 0)
        return status;
    status = lay_out(s->context, pool);
    if (status == PALPA_OK)
        status = copy_meshes(s, pool);
    if (status != PALPA_OK)
        forget(pool->meshes, pool->meshes + pool->room);
    return status;
}
