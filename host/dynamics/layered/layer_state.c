/* Placing, reading, saving and restoring a layer. */
#include <stdlib.h>
#include <string.h>

#include "articulation/linkage_state.h"
#include "dynamics/layered/layer.h"

/* Of a saved displacement in sizes of the body, and of a saved velocity in those a second. */
#define LARGEST_STATE 1e12

pal_spot pal_bone_carriage(const pal_layer *layer, uint32_t bone)
{
    const pal_spot now = layer->linkage->bodies[bone].spot, rest = layer->bones[bone].rest;
    const dquat turning = dquat_multiply(now.turn, dquat_invert(rest.turn));
    return (pal_spot){turning, sub3(now.at, turn_vector(turning, rest.at))};
}

void pal_carry_bones(const pal_layer *layer)
{
    pal_place_hybrid(layer->linkage);
    for (uint32_t b = 0; b < layer->bone_count; b++) {
        layer->bones[b].carriage = pal_bone_carriage(layer, b);
        layer->bones[b].axes = axes_of(layer->bones[b].carriage.turn);
    }
}

/* A node's k-th bone. */
static uint32_t bone_at(const pal_layer *layer, size_t node, size_t k)
{
    return layer->bone_of[layer->skin->bones[PALPA_NODE_BONES * node + k]];
}

pal_node_frame pal_frame_node(const pal_layer *layer, size_t node)
{
    const double *weights = layer->skin->weights + PALPA_NODE_BONES * node;
    const vec3 rest = vec3_at(layer->skin->layer.vertices + 3 * node);
    const pal_spot first = layer->bones[bone_at(layer, node, 0)].carriage;
    const vec3 alone = spot_point(first, rest);
    pal_node_frame f = {alone, first.turn};
    if (!(weights[1] > 0))
        return f;
    f.turn = (dquat){weights[0] * first.turn.w, dvec_scale(first.turn.v, weights[0])};
    for (size_t k = 1; k < PALPA_NODE_BONES && weights[k] > 0; k++) {
        const pal_spot next = layer->bones[bone_at(layer, node, k)].carriage;
        const double side = next.turn.w * first.turn.w + dvec_dot(next.turn.v, first.turn.v);
        const double share = side < 0 ? -weights[k] : weights[k];
        f.point = along3(f.point, sub3(spot_point(next, rest), alone), weights[k]);
        f.turn = (dquat){f.turn.w + share * next.turn.w,
                         dvec_add(f.turn.v, dvec_scale(next.turn.v, share))};
    }
    f.turn = dquat_unit(f.turn);
    return f;
}

INLINED vec3 position_of(const pal_layer *layer, size_t node)
{
    const vec3 displacement = pal_float_point(layer->displacements + 3 * node);
    if (layer->bone_count == 1) {
        const vec3 own = add3(vec3_at(layer->skin->layer.vertices + 3 * node), displacement);
        return add3(layer->bones->carriage.at, apply33(layer->bones->axes, own));
    }
    const pal_node_frame f = pal_frame_node(layer, node);
    return add3(f.point, turn_vector(f.turn, displacement));
}

/* Gives each node the velocity of its bones. */
static void share_speeds(pal_layer *layer)
{
    pal_carry_bones(layer);
    for (size_t i = 0; i < layer->info.node_count; i++) {
        const vec3 rest = vec3_at(layer->skin->layer.vertices + 3 * i);
        const vec3 lift = turn_vector(pal_frame_node(layer, i).turn,
                                      pal_float_point(layer->displacements + 3 * i));
        vec3 velocity = zero3();
        for (size_t k = 0; k < PALPA_NODE_BONES; k++) {
            const uint32_t b = bone_at(layer, i, k);
            const vec3 arm = apply33(layer->bones[b].axes, sub3(rest, layer->bones[b].rest.at));
            velocity = along3(velocity,
                              motion_at(layer->linkage->bodies[b].velocity, add3(arm, lift)).linear,
                              layer->skin->weights[PALPA_NODE_BONES * i + k]);
        }
        pal_put_float_point(layer->velocities + 3 * i, velocity);
    }
}

vec6 pal_bones_momentum(const pal_layer *layer, vec3 about)
{
    vec6 sum = zero6();
    for (uint32_t b = 0; b < layer->bone_count; b++) {
        const pal_rigid_body *body = layer->linkage->bodies + b;
        sum = add6(sum, force_from(apply_rigid(inertia_of(body->mass), body->velocity),
                                   sub3(body->spot.at, about)));
    }
    return sum;
}

rigid_inertia pal_bones_inertia(const pal_layer *layer, vec3 about)
{
    rigid_inertia sum = {0};
    for (uint32_t b = 0; b < layer->bone_count; b++) {
        const pal_rigid_body *body = layer->linkage->bodies + b;
        if (body->freedom_count)
            sum = add_rigid(sum, inertia_of(body->mass), sub3(body->spot.at, about));
    }
    return sum;
}

void pal_add_root_motion(pal_layer *layer, vec6 motion, vec3 at)
{
    palpa_linkage *linkage = layer->linkage;
    const pal_rigid_body *root = linkage->bodies;
    const vec6 there = motion_at(motion, sub3(root->spot.at, at));
    double *v = linkage->v + linkage->robot->segments[0].first_v;
    vec3_put(v, add3(vec3_at(v), apply_transposed33(root->axes, there.linear)));
    vec3_put(v + 3, add3(vec3_at(v + 3), apply_transposed33(root->axes, there.angular)));
    linkage->is_placed = false;
    pal_place_hybrid(linkage);
}

static void put_base(pal_layer *layer, palpa_pose pose)
{
    layer->info.pose = layer->linkage->def.pose = pose;
    layer->linkage->base = spot_of(pose);
    layer->linkage->is_built = layer->linkage->is_placed = false;
}

palpa_status pal_place_layer(pal_layer *layer, palpa_pose pose, const double *q, const double *v,
                             const double *velocity, const double *spin)
{
    palpa_linkage *linkage = layer->linkage;
    palpa_error *error = pal_error(layer->context);
    PAL_TRY(pal_check_pose(pose, "pose", error));
    PAL_TRY(pal_check_linkage_state(linkage, q, v, error));
    const vec6 added =
        make6(spin ? vec3_at(spin) : zero3(), velocity ? vec3_at(velocity) : zero3());
    if (!(norm3(added.linear) / layer->info.size + norm3(added.angular) <= 1e-3 * LARGEST_STATE))
        return PAL_REFUSE(
            layer->context, "%s",
            "velocity and spin must be finite, and below 1e9 sizes or radians a second");
    const palpa_robot_info *robot = &linkage->robot->info;
    double *usual = calloc(robot->coordinate_count + robot->speed_count + 1, sizeof *usual);
    if (!usual)
        return PAL_NO_MEMORY(error);
    palpa_neutral_coordinates(linkage->robot, usual);
    const palpa_status status = palpa_set_linkage_state(
        linkage, q ? q : usual, v ? v : usual + robot->coordinate_count, error);
    free(usual);
    PAL_TRY(status);
    put_base(layer, pose);
    layer->goal = pose;
    layer->is_seated = layer->was_touched = false;
    memset(layer->displacements, 0, 3 * layer->info.node_count * sizeof(float));
    if (pal_floats_freely(layer) && (velocity || spin))
        pal_add_root_motion(layer, added, vec3_at(pal_measure_layer(layer).centre));
    share_speeds(layer);
    return PALPA_OK;
}

palpa_status pal_set_layer_speeds(pal_layer *layer, const double *v)
{
    palpa_error *error = pal_error(layer->context);
    PAL_TRY(palpa_set_linkage_state(layer->linkage, NULL, v, error));
    share_speeds(layer);
    return PALPA_OK;
}

bool pal_is_layer_seated(const pal_layer *layer)
{
    return layer->is_seated;
}

void pal_unseat_layer(pal_layer *layer)
{
    layer->is_seated = false;
}

palpa_status pal_drive_layer(pal_layer *layer, palpa_pose pose)
{
    if (!layer->def.is_driven)
        return PAL_REFUSE(layer->context, "%s", "its core is not driven; set is_driven");
    PAL_TRY(pal_check_pose(pose, "pose", pal_error(layer->context)));
    layer->goal = pose;
    return PALPA_OK;
}

void pal_read_layer(const pal_layer *layer, double *positions, double *velocities,
                    double *displacements)
{
    const size_t count = layer->info.node_count;
    pal_carry_bones(layer);
    for (size_t i = 0; positions && i < count; i++)
        vec3_put(positions + 3 * i, position_of(layer, i));
    for (size_t i = 0; velocities && i < 3 * count; i++)
        velocities[i] = layer->velocities[i];
    for (size_t i = 0; displacements && i < 3 * count; i++)
        displacements[i] = layer->displacements[i];
}

void pal_read_layer_bones(const pal_layer *layer, palpa_link_motion *motions)
{
    palpa_read_link_motion(layer->linkage, PALPA_NO_LINK, motions, NULL);
    if (!layer->core)
        return;
    const pal_rigid_body *core = layer->linkage->bodies;
    const pal_spot spot = pal_bone_carriage(layer, 0);
    motions->pose = dquat_pose(spot.turn, dvec_of(spot.at));
    vec3_put(motions->velocity, motion_at(core->velocity, sub3(spot.at, core->spot.at)).linear);
}

pal_layer_momentum pal_measure_layer(const pal_layer *layer)
{
    pal_carry_bones(layer);
    const vec3 about = layer->linkage->bodies->spot.at;
    const rigid_inertia bones = pal_bones_inertia(layer, about);
    vec6 sum = pal_bones_momentum(layer, about);
    vec3 moment = bones.moment;
    double mass = bones.mass;
    for (size_t i = 0; i < layer->info.node_count; i++) {
        const vec3 arm = sub3(position_of(layer, i), about);
        const vec3 own = scale3(pal_float_point(layer->velocities + 3 * i), layer->masses[i]);
        sum = add6(sum, make6(cross3(arm, own), own));
        moment = along3(moment, arm, layer->masses[i]);
        mass += layer->masses[i];
    }
    const vec3 centre = scale3(moment, 1 / mass);
    pal_layer_momentum momentum;
    vec3_put(momentum.centre, add3(about, centre));
    vec3_put(momentum.linear, sum.linear);
    vec3_put(momentum.angular, sub3(sum.angular, cross3(centre, sum.linear)));
    return momentum;
}

/* A saved state starts with this. Then come the linkage, the displacements and the velocities. */
typedef struct heading {
    palpa_pose pose, goal;
    uint32_t is_seated, was_touched;
} heading;

static size_t linkage_size(const pal_layer *layer)
{
    return pal_linkage_state_count(layer->linkage->robot) * sizeof(double);
}

static size_t field_size(const pal_layer *layer)
{
    return 3 * layer->info.node_count * sizeof(float);
}

size_t pal_layer_state_size(const pal_layer *layer)
{
    return sizeof(heading) + linkage_size(layer) + 2 * field_size(layer);
}

void pal_save_layer(const pal_layer *layer, void *bytes)
{
    const heading head = {layer->info.pose, layer->goal, layer->is_seated, layer->was_touched};
    char *at = bytes;
    memcpy(at, &head, sizeof head);
    pal_save_linkage(layer->linkage, layer->spare);
    memcpy(at + sizeof head, layer->spare, linkage_size(layer));
    at += sizeof head + linkage_size(layer);
    memcpy(at, layer->displacements, field_size(layer));
    memcpy(at + field_size(layer), layer->velocities, field_size(layer));
}

palpa_status pal_restore_layer(pal_layer *layer, const void *bytes)
{
    palpa_error *error = pal_error(layer->context);
    heading head;
    memcpy(&head, bytes, sizeof head);
    PAL_TRY(pal_check_pose(head.pose, "the saved pose of a layered body", error));
    PAL_TRY(pal_check_pose(head.goal, "the saved goal of a layered body", error));
    const char *fields = (const char *)bytes + sizeof head + linkage_size(layer);
    bool is_sound = head.is_seated <= 1 && head.was_touched <= 1;
    for (size_t at = 0; at < 2 * field_size(layer); at += sizeof(float)) {
        float number;
        memcpy(&number, fields + at, sizeof number);
        is_sound &= fabsf(number) <= LARGEST_STATE * layer->info.size;
    }
    memcpy(layer->spare, (const char *)bytes + sizeof head, linkage_size(layer));
    if (!is_sound || !pal_moves_all_joints(layer->linkage->robot, layer->spare))
        return PAL_REFUSE(layer->context, "%s", "the saved state of a layered body is damaged");
    PAL_TRY(pal_restore_linkage(layer->linkage, layer->spare, error));
    put_base(layer, head.pose);
    layer->goal = head.goal;
    layer->is_seated = head.is_seated;
    layer->was_touched = head.was_touched;
    memcpy(layer->displacements, fields, field_size(layer));
    memcpy(layer->velocities, fields + field_size(layer), field_size(layer));
    return PALPA_OK;
}
