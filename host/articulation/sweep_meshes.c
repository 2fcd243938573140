/* A sweeper's different meshes, end to end on the device, and the volumes that bound its parts. */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "articulation/sweep.h"
#include "collision/oriented_layout.h"
#include "geometry/hash.h"

#define POINT_SIZE (3 * sizeof(float))

static pal_sweep_mesh mesh_of(const palpa_sweeper *s, const pal_sweep_source *source,
                              const palpa_object *objects)
{
    if (source->object != PALPA_NO_OBJECT)
        return (pal_sweep_mesh){.given = objects[source->object].mesh};
    const palpa_link_def *link = s->robot->info.def.links + source->link;
    return (pal_sweep_mesh){link->vertices.data, link->triangles.data, link->vertices.count,
                            .triangle_count = link->triangles.count};
}

static uint64_t hash_of(const pal_sweep_mesh *mesh)
{
    return mesh->given ? pal_mix_bits((uintptr_t)mesh->given)
                       : XXH3_64bits(mesh->vertices, 3 * mesh->vertex_count * sizeof(double));
}

static bool are_alike(const pal_sweep_mesh *a, const pal_sweep_mesh *b)
{
    if (!a->vertices || !b->vertices)
        return a->given == b->given;
    return a->vertex_count == b->vertex_count && a->triangle_count == b->triangle_count &&
           // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): only the same bits will do
           memcmp(a->vertices, b->vertices, 3 * a->vertex_count * sizeof(double)) == 0 &&
           memcmp(a->triangles, b->triangles, 3 * a->triangle_count * sizeof(uint32_t)) == 0;
}

/* The links of a long chain mostly share one. */
static palpa_status list_meshes(palpa_sweeper *s, const palpa_object *objects, size_t count)
{
    const size_t size = pal_table_size(count);
    uint32_t *table = malloc(size * sizeof *table);
    if (!table)
        return PAL_NO_MEMORY(pal_error(s->context));
    memset(table, 0xff, size * sizeof *table);
    for (size_t i = 0; i < count; i++) {
        const pal_sweep_mesh mesh = mesh_of(s, s->sources + i, objects);
        size_t at = hash_of(&mesh) & (size - 1);
        while (table[at] != PAL_EMPTY_SLOT && !are_alike(s->meshes + table[at], &mesh))
            at = (at + 1) & (size - 1);
        if (table[at] == PAL_EMPTY_SLOT) {
            table[at] = (uint32_t)s->mesh_count;
            s->meshes[s->mesh_count++] = mesh;
        }
        s->sources[i].mesh = table[at];
    }
    free(table);
    return PALPA_OK;
}

palpa_status pal_read_back(palpa_context *context, pal_sweep_mesh *mesh)
{
    palpa_hierarchy *tree = mesh->given;
    double *vertices = NULL;
    uint32_t *triangles = NULL;
    const palpa_array points = {
        .buffer = tree->vertices.memory, .count = tree->info.vertex_count, .type = PALPA_FLOAT32};
    PAL_TRY(pal_copy_reals(context, points, 3, "vertices", &vertices));
    mesh->vertices = mesh->copies[0] = vertices;
    PAL_TRY(pal_read_triangles(tree, &triangles));
    mesh->triangles = mesh->copies[1] = triangles;
    mesh->vertex_count = tree->info.vertex_count;
    mesh->triangle_count = tree->info.triangle_count;
    return PALPA_OK;
}

/* The line is along the longest side of the box, and as short as the radius allows. */
static void bound_mesh(pal_sweep_mesh *mesh)
{
    const palpa_hierarchy_info *info = &mesh->tree->info;
    pal_sweep_part *part = &mesh->pattern;
    size_t along = 0;
    for (size_t k = 0; k < 3; k++) {
        part->center[k] = (float)((info->min[k] + info->max[k]) / 2);
        part->halves[k] = (float)((info->max[k] - info->min[k]) / 2);
        part->ends[0][k] = part->ends[1][k] = part->center[k];
        along = part->halves[k] > part->halves[along] ? k : along;
    }
    double squared = 0, ends[2] = {part->center[along], part->center[along]};
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
            const double *p = mesh->vertices + 3 * (size_t)mesh->triangles[i];
            const double x = p[(along + 1) % 3] - part->center[(along + 1) % 3];
            const double y = p[(along + 2) % 3] - part->center[(along + 2) % 3];
            squared = fmax(squared, x * x + y * y);
            if (pass) {
                const double cap = sqrt(squared - (x * x + y * y));
                ends[0] = fmin(ends[0], p[along] + cap);
                ends[1] = fmax(ends[1], p[along] - cap);
            }
        }
    part->radius = (float)sqrt(squared);
    part->ends[0][along] = (float)ends[0];
    part->ends[1][along] = (float)ends[1];
    const dvec low = dvec_at(info->min, 0), high = dvec_at(info->max, 0);
    part->reach = (float)dvec_length(dvec_max(dvec_scale(low, -1), high));
}

static size_t slot_count(pal_tree_shape shape)
{
    return PAL_WIDTH * pal_blocks(shape.count, PAL_WIDTH);
}

static size_t node_count(pal_tree_shape shape)
{
    return pal_blocks(shape.first_leaf + pal_blocks(shape.count, PAL_WIDTH) - 1, PAL_WIDTH);
}

static palpa_status copy_mesh(palpa_sweeper *s, const pal_sweep_mesh *mesh)
{
    const pal_sweep_part *part = &mesh->pattern;
    const palpa_hierarchy *tree = mesh->tree;
    const size_t word = sizeof(uint32_t), slots = slot_count(part->shape);
    const size_t node = sizeof(pal_oriented_node);
    PAL_TRY(pal_copy(s->context, s->device.boxes, part->first_node * node, tree->oriented, 0,
                     node_count(part->shape) * node));
    PAL_TRY(pal_copy(s->context, s->device.nodes, part->first_node * sizeof(pal_node), tree->nodes,
                     0, node_count(part->shape) * sizeof(pal_node)));
    PAL_TRY(pal_copy(s->context, s->device.corners, 3 * word * part->first_slot, tree->corners, 0,
                     3 * word * slots));
    PAL_TRY(pal_copy(s->context, s->device.names, word * part->first_slot, tree->names, 0,
                     word * slots));
    return pal_copy(s->context, s->device.vertices, part->first_vertex * POINT_SIZE, tree->vertices,
                    0, tree->info.vertex_count * POINT_SIZE + sizeof(float));
}

static palpa_status pool_meshes(palpa_sweeper *s)
{
    size_t nodes = 0, slots = 0, vertices = 0;
    for (pal_sweep_mesh *mesh = s->meshes; mesh < s->meshes + s->mesh_count; mesh++) {
        if (mesh->given)
            PAL_TRY(pal_read_back(s->context, mesh));
        PAL_TRY(pal_build_fragments(s->context, mesh));
        PAL_TRY(pal_refine_tree(mesh->tree));
        PAL_TRY(pal_orient_boxes(mesh->tree));
        mesh->pattern = (pal_sweep_part){.shape = mesh->tree->shape,
                                         .first_node = (uint)nodes,
                                         .first_slot = (uint)slots,
                                         .first_vertex = (uint)vertices};
        bound_mesh(mesh);
        nodes += node_count(mesh->tree->shape);
        slots += slot_count(mesh->tree->shape);
        vertices += mesh->tree->info.vertex_count;
    }
    if (slots > UINT32_MAX || vertices > UINT32_MAX)
        return PAL_REFUSE(s->context,
                          "the meshes have %zu triangles and %zu vertices, but the limits are %u",
                          slots, vertices, UINT32_MAX);
    PAL_TRY(pal_reserve(s->context, &s->device.boxes, nodes * sizeof(pal_oriented_node)));
    PAL_TRY(pal_reserve(s->context, &s->device.nodes, nodes * sizeof(pal_node)));
    PAL_TRY(pal_reserve(s->context, &s->device.corners, 3 * slots * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(s->context, &s->device.names, slots * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(s->context, &s->device.vertices, vertices * POINT_SIZE + sizeof(float)));
    for (size_t i = 0; i < s->mesh_count; i++)
        PAL_TRY(copy_mesh(s, s->meshes + i));
    return PALPA_OK;
}

static palpa_status box_obstacles(palpa_sweeper *s)
{
    const pal_sweep_plan *plan = &s->plan;
    pal_dynamic_boxes *nodes = malloc((plan->still_tree.count + 1) * sizeof *nodes);
    if (!nodes)
        return PAL_NO_MEMORY(pal_error(s->context));
    pal_empty_boxes(nodes, plan->still_tree.count);
    for (uint i = 0; i < plan->still_count; i++) {
        const pal_sweep_source *source = s->sources + plan->moving_count + i;
        const palpa_hierarchy_info *info = &s->meshes[source->mesh].tree->info;
        const pal_transform by = pal_pose_transform(source->pose);
        dvec low, high;
        pal_transform_box(&by, info->min, info->max, &low, &high);
        const double exact[6] = {low.x, low.y, low.z, -high.x, -high.y, -high.z};
        float sides[12];
        for (int k = 0; k < 12; k++)
            sides[k] = (float)(exact[k % 6] - 0x1p-22 * s->parts[plan->moving_count + i].reach);
        pal_grow_boxes(nodes, plan->still_tree.first_leaf + i, sides);
    }
    const palpa_status status = pal_upload(s->context, &s->device.still_boxes,
                                           plan->still_tree.count * sizeof *nodes, nodes);
    free(nodes);
    return status;
}

palpa_status pal_pool_sweep_meshes(palpa_sweeper *s, const palpa_object *objects)
{
    const size_t count = (size_t)s->plan.moving_count + s->plan.still_count;
    palpa_status status = list_meshes(s, objects, count);
    if (status == PALPA_OK)
        status = pool_meshes(s);
    for (size_t i = 0; status == PALPA_OK && i < count; i++) {
        const pal_sweep_source *source = s->sources + i;
        pal_sweep_part *part = s->parts + i;
        *part = s->meshes[source->mesh].pattern;
        part->pose = pal_round_pose(source->pose);
        part->reach =
            (float)((part->reach + dvec_length(dvec_at(source->pose.position, 0))) * 1.001);
        part->segment =
            source->link == PALPA_NO_LINK ? PAL_STILL : s->robot->seats[source->link].segment;
    }
    if (status == PALPA_OK)
        status = box_obstacles(s);
    status = pal_wait_after(s->context, status);
    for (size_t i = 0; i < s->mesh_count; i++) {
        palpa_destroy_hierarchy(s->meshes[i].tree);
        s->meshes[i].tree = s->meshes[i].given = NULL;
    }
    return status;
}
