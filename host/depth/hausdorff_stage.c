#include "depth/hausdorff_stage.h"

#include <math.h>

#include "collision/placement.h"
#include "meshing/room.h"

/* The largest coordinate is scaled to this power of two, so that no product of four lengths
 * overflows, and the scene's own scale changes no bit. */
#define LARGEST_EXPONENT 26

palpa_status pal_find_setting(palpa_hierarchy *const meshes[2], const palpa_pose *const poses[2],
                              pal_setting *setting)
{
    static const char *const names[2] = {"the first pose", "the second pose"};
    *setting = (pal_setting){0};
    for (int i = 0; i < 2; i++) {
        const palpa_hierarchy_info *info = &meshes[i]->info;
        double largest = 0;
        PAL_TRY(
            pal_place_hierarchy(meshes[i], poses[i], names[i], &setting->placements[i], &largest));
        setting->largest = fmax(setting->largest, largest);
        const pal_transform transform =
            pal_pose_transform(poses[i] ? *poses[i] : palpa_pose_at(0, 0, 0));
        pal_transform_box(&transform, info->min, info->max, &setting->low[i], &setting->high[i]);
        setting->inverses[i] = pal_invert_rigid(transform);

        const dvec corner = dvec_max(dvec_at(info->max, 0), dvec_scale(dvec_at(info->min, 0), -1));
        const double own = dvec_length(corner), shift = dvec_length(transform.shift);
        setting->blur += meshes[i]->rounded ? 0x1p-24 * own : 0;
        setting->blur += poses[i] ? 0x1p-21 * own + 0x1p-23 * shift : 0;
    }
    setting->unit = ldexpf(1, LARGEST_EXPONENT - ilogb(fmax(setting->largest, 0x1p-72)));
    return PALPA_OK;
}

void pal_set_vertices(const pal_setting *setting, int side, const float *from, size_t count,
                      float *to)
{
    const frame by = frame_of(&setting->placements[side]);
    const float unit = setting->unit;
    for (size_t i = 0; i < 3 * count; i += 3) {
        const vec3 p = scale3(place(by, spread_point(from + i)), unit);
        to[i] = p.x, to[i + 1] = p.y, to[i + 2] = p.z;
    }
}

void pal_release_stage(pal_depth_stage *stage)
{
    free(stage->vertices);
    free(stage->corners);
    free(stage->names);
    palpa_destroy_hierarchy(stage->tree);
    *stage = (pal_depth_stage){0};
}

palpa_status pal_add_vertices(palpa_context *context, pal_depth_stage *stage, size_t count)
{
    const size_t total = stage->vertex_count + count;
    if (total > UINT32_MAX)
        return PAL_REFUSE(context, "the two meshes have more than %u vertices together",
                          UINT32_MAX);
    /* Kernels read a fourth float after the last vertex. */
    if (!PAL_FIND_ROOM(stage->vertices, stage->vertex_room, 3 * total + 1))
        return PAL_NO_MEMORY(pal_error(context));
    stage->vertex_count = total;
    return PALPA_OK;
}

static size_t in_whole_leaves(size_t count)
{
    return PAL_WIDTH * pal_blocks(count, PAL_WIDTH);
}

palpa_status pal_add_run(palpa_context *context, pal_depth_stage *stage, size_t count,
                         pal_slot_run *run)
{
    const size_t total = stage->slot_count + in_whole_leaves(count);
    if (total > PALPA_MAX_TRIANGLES)
        return PAL_REFUSE(context,
                          "the two meshes have more than the limit of %u triangles to "
                          "measure together",
                          PALPA_MAX_TRIANGLES);
    if (!PAL_FIND_ROOM(stage->corners, stage->corner_room, 3 * total) ||
        !PAL_FIND_ROOM(stage->names, stage->name_room, total))
        return PAL_NO_MEMORY(pal_error(context));
    *run = (pal_slot_run){(uint32_t)stage->slot_count, (uint32_t)count};
    stage->slot_count = total;
    return PALPA_OK;
}

void pal_close_run(pal_depth_stage *stage, pal_slot_run run)
{
    for (size_t slot = run.first + run.count; slot % PAL_WIDTH; slot++) {
        memcpy(stage->corners + 3 * slot, stage->corners + 3 * (slot - 1), 3 * sizeof(uint32_t));
        stage->names[slot] = stage->names[slot - 1];
    }
}

palpa_status pal_add_mesh(pal_depth_stage *stage, const palpa_hierarchy *mesh, size_t first_vertex,
                          pal_slot_run *run)
{
    const size_t count = mesh->shape.count, size = count * sizeof(uint32_t);
    PAL_TRY(pal_add_run(mesh->context, stage, count, run));
    uint32_t *corners = stage->corners + 3 * (size_t)run->first;
    PAL_TRY(pal_read(mesh->context, mesh->names, 0, size, stage->names + run->first));
    PAL_TRY(pal_read(mesh->context, mesh->corners, 0, 3 * size, corners));
    for (size_t i = 0; i < 3 * count && first_vertex; i++)
        corners[i] += (uint32_t)first_vertex;
    pal_close_run(stage, *run);
    return PALPA_OK;
}

/* With room to spare the second time, since a stage that is used again changes its size. */
static palpa_status grow_tree(pal_depth_stage *stage)
{
    palpa_hierarchy *tree = stage->tree;
    const size_t wanted = stage->slot_count + (stage->tree_room ? stage->slot_count / 2 : 0);
    const size_t room = wanted < PALPA_MAX_TRIANGLES ? wanted : PALPA_MAX_TRIANGLES;
    stage->tree_room = 0;
    tree->info.triangle_count = room;
    PAL_TRY(pal_reserve_tree(tree));
    uint32_t *slots = malloc(room * sizeof *slots);
    if (!slots)
        return PAL_NO_MEMORY(pal_error(tree->context));
    for (uint32_t slot = 0; slot < room; slot++)
        slots[slot] = slot;
    const palpa_status status =
        pal_write(tree->context, tree->names, 0, room * sizeof *slots, slots);
    free(slots);
    stage->tree_room = status == PALPA_OK ? room : 0;
    return status;
}

static palpa_status fill_tree(pal_depth_stage *stage)
{
    palpa_hierarchy *tree = stage->tree;
    palpa_context *context = tree->context;
    if (stage->slot_count > stage->tree_room)
        PAL_TRY(grow_tree(stage));
    tree->info.triangle_count = stage->slot_count;
    PAL_TRY(pal_reserve_tree(tree));
    const size_t floats = 3 * stage->vertex_count + 1;
    stage->vertices[floats - 1] = 0;
    if (floats * sizeof(float) > tree->vertices.size)
        PAL_TRY(pal_reserve(context, &tree->vertices, stage->vertex_room * sizeof(float)));
    PAL_TRY(pal_queue_write(context, tree->vertices, 0, floats * sizeof(float), stage->vertices));
    PAL_TRY(pal_queue_write(context, tree->corners, 0, 3 * stage->slot_count * sizeof(uint32_t),
                            stage->corners));
    return pal_queue_fit(tree, false);
}

palpa_status pal_raise_stage(palpa_context *context, pal_depth_stage *stage)
{
    if (!stage->tree && !(stage->tree = calloc(1, sizeof *stage->tree)))
        return PAL_NO_MEMORY(pal_error(context));
    stage->tree->context = context;
    const palpa_status status = fill_tree(stage);
    return status == PALPA_OK ? status : pal_wait_after(context, status);
}

triangle pal_staged_triangle(const pal_depth_stage *stage, uint32_t slot)
{
    const uint32_t *corners = stage->corners + 3 * (size_t)slot;
    return (triangle){spread_point(stage->vertices + 3 * (size_t)corners[0]),
                      spread_point(stage->vertices + 3 * (size_t)corners[1]),
                      spread_point(stage->vertices + 3 * (size_t)corners[2])};
}
