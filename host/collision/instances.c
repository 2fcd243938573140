/* Where each object is during a pass. */
#include <math.h>

#include "collision/levels.h"

#define MOST_SLICES 64

static palpa_pose start_pose(const palpa_object *object)
{
    return object->pose ? *object->pose : palpa_pose_at(0, 0, 0);
}

static palpa_pose end_pose(const pal_search *s, const palpa_object *object)
{
    return s->kind->moves && object->end_pose ? *object->end_pose : start_pose(object);
}

pal_motion pal_motion_of(const pal_search *s, size_t object)
{
    const palpa_pose start = start_pose(s->objects + object),
                     end = end_pose(s, s->objects + object);
    const dvec turn = pal_turn_between(start, end);
    const double angle = dvec_length(turn);
    return (pal_motion){pal_pose_transform(start),
                        dvec_sub(dvec_at(end.position, 0), dvec_at(start.position, 0)),
                        angle > 0 ? dvec_scale(turn, 1 / angle) : turn, angle};
}

static double radius_of(const pal_pooled *mesh)
{
    return dvec_length(dvec_max(dvec_scale(dvec_at(mesh->min, 0), -1), dvec_at(mesh->max, 0)));
}

static double diagonal_of(const pal_pooled *mesh)
{
    return dvec_length(dvec_sub(dvec_at(mesh->max, 0), dvec_at(mesh->min, 0)));
}

/* The farthest that a vertex strays from a straight line over the whole motion. Over a part of it,
 * that shrinks with the square. */
static double bend_of(const pal_search *s, size_t object)
{
    const pal_pooled *mesh = pal_mesh_of(s, object);
    const double angle = s->motions[object].angle;
    const double deformation = mesh->user->end.count ? diagonal_of(mesh) : 0;
    return angle * (angle * radius_of(mesh) + 2 * deformation) / 8;
}

unsigned pal_count_slices(const pal_search *s)
{
    double bend = 0, finest = INFINITY;
    bool turns = false;
    for (size_t i = 0; i < s->object_count; i++) {
        const size_t triangles = s->objects[i].mesh->shape.count;
        turns |= s->motions[i].angle > 0;
        bend = fmax(bend, bend_of(s, i));
        if (triangles)
            finest = fmin(finest, diagonal_of(pal_mesh_of(s, i)) / sqrt((double)triangles));
    }
    unsigned slices = turns && s->object_count > 1;
    while (slices && slices < MOST_SLICES && bend > finest / 4 * slices * slices)
        slices *= 2;
    return slices;
}

static void set_frame(float (*frame)[4], palpa_pose pose)
{
    const pal_transform transform = pal_pose_transform(pose);
    const pal_placement placement = pal_round_transform(&transform);
    for (int k = 0; k < 12; k++)
        frame[k % 4][k / 4] = placement.rows[k];
}

static pal_instance instance_between(const pal_search *s, size_t object, palpa_pose from,
                                     palpa_pose to)
{
    const pal_pooled *mesh = pal_mesh_of(s, object);
    pal_instance instance = {.first_node = (uint)mesh->first_node,
                             .first_slot = (uint)mesh->first_slot,
                             .shape = mesh->user->mesh->shape,
                             .table = PAL_NO_TABLE};
    pal_link_patches(mesh, &instance);
    set_frame(instance.frames[0], from);
    set_frame(instance.frames[1], to);
    return instance;
}

static bool is_placed(const pal_search *s, const palpa_object *object)
{
    return object->pose || (s->kind->moves && object->end_pose);
}

static palpa_pose pose_at(const pal_search *s, size_t object, double time)
{
    return palpa_blend_poses(start_pose(s->objects + object), end_pose(s, s->objects + object),
                             time);
}

static double shift_of(const pal_search *s, size_t object)
{
    const palpa_pose start = start_pose(s->objects + object),
                     end = end_pose(s, s->objects + object);
    return fmax(dvec_largest(dvec_at(start.position, 0)), dvec_largest(dvec_at(end.position, 0)));
}

/* How far the device's straight paths in float32 may be from the true ones. */
static double pad_of(const pal_search *s, size_t object)
{
    if (!s->kind->moves || !(s->slices || is_placed(s, s->objects + object)))
        return 0;
    return 0x1p-19 * radius_of(pal_mesh_of(s, object)) + 0x1p-20 * shift_of(s, object) +
           (s->slices ? 1.001 * bend_of(s, object) / s->slices / s->slices : 0);
}

uint32_t pal_own_instance(const pal_search *s, size_t object)
{
    const bool apart = s->kind->moves && is_placed(s, s->objects + object);
    return (uint32_t)(apart ? s->object_count + object : object);
}

palpa_status pal_place_instances(pal_search *s, size_t count)
{
    const palpa_pose still = palpa_pose_at(0, 0, 0);
    size_t end = count;
    double largest = 0;
    for (size_t k = 0; k < count; k++) {
        const uint32_t i = s->object_of[k], own = pal_own_instance(s, i);
        s->instances[k] =
            instance_between(s, i, pose_at(s, i, s->pass.from), pose_at(s, i, s->pass.to));
        s->instances[k].pad = (float)pad_of(s, i);
        s->pass.flags |= is_placed(s, s->objects + i) ? PAL_PLACED : 0;
        largest = fmax(largest, radius_of(pal_mesh_of(s, i)) + shift_of(s, i));
        if (!s->slices && s->objects[i].self && own != i) {
            s->instances[own] = instance_between(s, i, still, still);
            s->object_of[own] = i;
            end = own + 1;
        }
    }
    s->pass.least = (float)(0x1p-120 * (1 + 2 * largest) * (1 + 2 * largest));
    if (!s->slices)
        PAL_TRY(pal_plan_tables(s));
    const size_t size = end * sizeof(pal_instance);
    PAL_TRY(pal_reserve(s->context, &s->collider->instances, size));
    return pal_queue_write(s->context, s->collider->instances, 0, size, s->instances);
}

void pal_box_object(const pal_search *s, size_t object, float *box)
{
    const pal_pooled *mesh = pal_mesh_of(s, object);
    const unsigned steps = s->slices && s->motions[object].angle > 0 ? s->slices : s->kind->moves;
    dvec low = {INFINITY, INFINITY, INFINITY}, high = dvec_scale(low, -1);
    for (unsigned k = 0; k <= steps; k++) {
        const pal_transform transform =
            pal_pose_transform(pose_at(s, object, k ? (double)k / steps : 0));
        dvec least, most;
        pal_transform_box(&transform, mesh->min, mesh->max, &least, &most);
        low = dvec_min(low, least), high = dvec_max(high, most);
    }
    const double pad = pad_of(s, object) + 0.501 * s->pass.distance + 0x1p-15 * radius_of(mesh) +
                       0x1p-19 * shift_of(s, object);
    const double sides[8] = {low.x - pad,  low.y - pad,  low.z - pad,  0,
                             high.x + pad, high.y + pad, high.z + pad, 0};
    for (int k = 0; k < 8; k++)
        box[k] = (float)fmin(fmax(sides[k], -PALPA_MAX_COORDINATE), PALPA_MAX_COORDINATE);
}
