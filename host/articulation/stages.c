#define REAL_IS_DOUBLE
#include "articulation/stages.h"

#include <stdlib.h>

#include "articulation/stage_work.h"
#include "geometry/quaternion.h"

static vec3 as_vec3(dvec a)
{
    return make3(a.x, a.y, a.z);
}

static frame frame_of(palpa_pose pose)
{
    const dquat turning = dquat_of(pose);
    return make_frame(quaternion_axes(turning.w, as_vec3(turning.v)), constant3(pose.position));
}

/* The axes of a segment's last stage, in the segment: z is that of its joint. */
static mat3 aligned_axes(const pal_segment *segment)
{
    if (pal_speed_count(segment->type) != 1)
        return diagonal33(1);
    dvec tangents[2];
    dvec_tangents(segment->axis, tangents);
    return make33(as_vec3(tangents[0]), as_vec3(tangents[1]), as_vec3(segment->axis));
}

static bool is_on_base(const palpa_robot *robot, const pal_segment *segment)
{
    return segment->parent == PAL_NO_SEGMENT ||
           robot->segments[segment->parent].type == PALPA_FIXED_JOINT;
}

/* Of a segment's first stage, in the stage before or in the robot's frame. */
static frame place_at_rest(const palpa_robot *robot, const pal_segment *segment)
{
    const frame own =
        compose_frames(frame_of(segment->origin), make_frame(aligned_axes(segment), zero3()));
    if (segment->parent == PAL_NO_SEGMENT)
        return own;
    const pal_segment *parent = &robot->segments[segment->parent];
    return compose_frames(is_on_base(robot, segment)
                              ? frame_of(parent->origin)
                              : make_frame(transpose33(aligned_axes(parent)), zero3()),
                          own);
}

static void store_inertia(const pal_segment *segment, double *to)
{
    const mat3 back = transpose33(aligned_axes(segment));
    const rigid_inertia body =
        make_rigid_inertia(segment->mass, apply33(back, as_vec3(segment->centre)),
                           rotate_sym3(back, get_sym3(segment->inertia, 0)));
    to[OWN_INERTIA] = body.mass;
    put3(to, OWN_INERTIA + 1, body.moment);
    put_sym3(to, OWN_INERTIA + 4, body.rotary);
}

/* Of stage k of a joint. */
static uint32_t joint_flags(palpa_joint_type type, uint32_t k)
{
    if (pal_speed_count(type) == 1)
        return type == PALPA_PRISMATIC_JOINT ? STAGE_SLIDES : 0;
    const uint32_t floats = k < 3 ? STAGE_FLOATS | STAGE_SLIDES : STAGE_FLOATS;
    return (k ? STAGE_STILL : STAGE_ROLLS) | (type == PALPA_FLOATING_JOINT ? floats : 0);
}

static void add_segment(const palpa_robot *robot, uint32_t index, pal_stages *all)
{
    const pal_segment *segment = &robot->segments[index];
    const palpa_joint_def *joint = pal_joint_of(robot, index);
    const uint32_t count = pal_speed_count(segment->type), first = all->ends[index] - count;
    const bool on_base = is_on_base(robot, segment), follows = segment->leader != index;
    const bool is_last =
        segment->parent == PAL_NO_SEGMENT || segment->end == robot->segments[segment->parent].end;
    const uint32_t parent_pile = on_base ? 0 : all->stages[all->ends[segment->parent] - 1].pile;
    const uint32_t pile = parent_pile + !is_last;
    if (pile >= all->counts.piles)
        all->counts.piles = pile + 1;

    const frame renaming = {{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}, {0, 0, 0}};
    for (uint32_t k = 0; k < count; k++) {
        const bool is_leaf = k + 1 == count && segment->end == index + 1;
        const uint32_t flags = joint_flags(segment->type, k) | (follows ? STAGE_FOLLOWS : 0) |
                               (is_leaf ? STAGE_IS_LEAF : 0) | (k || is_last ? STAGE_IS_LAST : 0) |
                               (!k && on_base ? STAGE_ON_BASE : 0);
        all->stages[first + k] =
            (stage){flags, segment->first_q, segment->first_v + k, pile, k ? pile : parent_pile, 0};
        double *c = all->constants + (size_t)(first + k) * STAGE_CONSTANTS;
        const frame rest = k ? renaming : place_at_rest(robot, segment);
        put33(c, REST_FRAME, rest.axes);
        put3(c, REST_FRAME + 9, rest.origin);
        if (k + 1 == count)
            store_inertia(segment, c);
        c[GEAR_RATIO] = follows ? segment->multiplier : 1;
        c[GEAR_OFFSET] = follows ? segment->offset : 0;
        c[SPRING_RATE] = joint->stiffness;
        c[SPRING_REST] = joint->rest;
        c[DAMPER_RATE] = joint->damping;
    }
}

static palpa_status join_gears(const palpa_robot *robot, pal_stages *all, palpa_error *error)
{
    for (uint32_t i = 0; i < robot->segment_count; i++) {
        if (robot->segments[i].leader == i)
            continue;
        stage *leader = &all->stages[all->ends[robot->segments[i].leader] - 1];
        if (!(leader->flags & STAGE_GEARED))
            leader->gear = all->counts.gears++;
        leader->flags |= STAGE_GEARED;
        all->stages[all->ends[i] - 1].flags |= STAGE_GEARED;
        all->stages[all->ends[i] - 1].gear = leader->gear;
    }
    if (all->counts.gears > PALPA_MAX_MIMICKED)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "robot dynamics: %u joints are mimicked, but at most %d may be; set "
                        "frees_mimics",
                        all->counts.gears, PALPA_MAX_MIMICKED);
    return PALPA_OK;
}

palpa_status pal_make_stages(const palpa_robot *robot, pal_stages *stages, palpa_error *error)
{
    stages->ends = calloc(robot->segment_count, sizeof *stages->ends);
    if (!stages->ends)
        return PAL_NO_MEMORY(error);
    uint32_t count = 0;
    for (uint32_t i = 0; i < robot->segment_count; i++) {
        count += pal_speed_count(robot->segments[i].type);
        stages->ends[i] = count;
    }
    stages->counts = (stage_counts){.stages = count,
                                    .piles = 1,
                                    .coordinates = (uint32_t)robot->info.coordinate_count,
                                    .speeds = (uint32_t)robot->info.speed_count};
    stages->stages = calloc((size_t)count + 1, sizeof *stages->stages);
    stages->constants = calloc((size_t)count * STAGE_CONSTANTS + 1, sizeof(double));
    if (!stages->stages || !stages->constants)
        return PAL_NO_MEMORY(error);
    for (uint32_t i = 0; i < robot->segment_count; i++)
        add_segment(robot, i, stages);
    return join_gears(robot, stages, error);
}

void pal_free_stages(pal_stages *stages)
{
    free(stages->stages);
    free(stages->constants);
    free(stages->ends);
}
