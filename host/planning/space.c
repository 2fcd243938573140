/* A space's freedoms, what each weighs, and where it is sampled. */
#include "planning/space.h"

#include <stdlib.h>

#include "geometry/angle.h"

/* A joint that moves next to nothing still weighs this share of the robot's reach. */
#define LEAST_SHARE 0.25

/* Of what a segment carries: how far it gets from its origin, and from its axis. */
typedef struct spread {
    double from_origin, from_axis;
} spread;

static void widen(spread *s, const pal_segment *segment, dvec at, double more)
{
    s->from_origin = fmax(s->from_origin, dvec_length(at) + more);
    s->from_axis = fmax(s->from_axis, dvec_length(dvec_cross(at, segment->axis)) + more);
}

/* Grows the box to hold a part, as `outer` places it. */
static void box_part(const palpa_sweeper *s, size_t part, palpa_pose outer, dvec box[2])
{
    double min[3], max[3];
    for (int k = 0; k < 3; k++) {
        min[k] = (double)s->parts[part].center[k] - s->parts[part].halves[k];
        max[k] = (double)s->parts[part].center[k] + s->parts[part].halves[k];
    }
    const pal_transform by = pal_pose_transform(pal_compose_poses(outer, s->sources[part].pose));
    dvec low, high;
    pal_transform_box(&by, min, max, &low, &high);
    box[0] = dvec_min(box[0], low);
    box[1] = dvec_max(box[1], high);
}

static void box_scene(const palpa_sweeper *s, pal_space *space)
{
    const palpa_pose into_joint = pal_invert_pose(s->robot->segments->origin);
    dvec root[2];
    pal_empty_box(root);
    pal_empty_box(space->obstacles);
    for (size_t i = 0; i < (size_t)s->plan.moving_count + s->plan.still_count; i++)
        if (s->parts[i].segment == PAL_STILL)
            box_part(s, i, into_joint, space->obstacles);
        else if (s->parts[i].segment == 0)
            box_part(s, i, palpa_pose_at(0, 0, 0), root);
    if (s->robot->segments->type == PALPA_FLOATING_JOINT && root[0].x <= root[1].x)
        space->centre = dvec_scale(dvec_add(root[0], root[1]), 0.5);
}

/* Those of the root are from the space's centre. */
static void find_spreads(const palpa_sweeper *s, const pal_space *space, spread *spreads)
{
    const pal_segment *segments = s->robot->segments;
    const dvec none = {0, 0, 0};
    for (size_t i = 0; i < s->plan.moving_count; i++) {
        const uint32_t own = s->parts[i].segment;
        dvec box[2];
        pal_empty_box(box);
        box_part(s, i, palpa_pose_at(0, 0, 0), box);
        for (int k = 0; k < 8; k++) {
            const dvec corner = {box[k & 1].x, box[k >> 1 & 1].y, box[k >> 2].z};
            widen(spreads + own, segments + own, dvec_sub(corner, own ? none : space->centre), 0);
        }
    }
    for (uint32_t i = s->robot->segment_count; i-- > 1;) {
        const palpa_joint_def *joint = pal_joint_of(s->robot, i);
        const double slide = fmax(fabs(joint->lower), fabs(joint->upper));
        const bool slides = joint->type == PALPA_PRISMATIC_JOINT && isfinite(slide);
        const uint32_t parent = segments[i].parent;
        widen(spreads + parent, segments + parent,
              dvec_sub(dvec_at(segments[i].origin.position, 0), parent ? none : space->centre),
              spreads[i].from_origin + (slides ? slide : 0));
    }
}

static pal_freedom freedom_of(const pal_segment *segment, const palpa_joint_def *joint)
{
    pal_freedom f = {PAL_HINGE,        segment->link, segment->first_q,
                     segment->first_v, joint->lower,  .upper = joint->upper};
    if (joint->type == PALPA_CONTINUOUS_JOINT || joint->type == PALPA_FLOATING_JOINT)
        f.lower = -INFINITY, f.upper = INFINITY;
    if (joint->type == PALPA_PRISMATIC_JOINT)
        f.kind = PAL_SLIDE;
    else if (joint->type == PALPA_BALL_JOINT)
        f.kind = PAL_BALL;
    else if (joint->type == PALPA_FLOATING_JOINT)
        f.kind = PAL_FLOAT;
    else if (isinf(f.lower) && isinf(f.upper))
        f.kind = PAL_WHEEL;
    return f;
}

/* A mimic's limits bind its leader too, unless they leave that no room: a file's slip. */
static void add_mimic(pal_freedom *leader, const pal_segment *segment, const pal_freedom *own)
{
    const double times = segment->multiplier;
    if (times == 0)
        return;
    if (leader->kind == PAL_WHEEL && (own->kind != PAL_WHEEL || times != floor(times)))
        leader->kind = PAL_HINGE;
    const double a = (own->lower - segment->offset) / times;
    const double b = (own->upper - segment->offset) / times;
    const double lower = fmax(leader->lower, fmin(a, b)), upper = fmin(leader->upper, fmax(a, b));
    if (lower < upper)
        leader->lower = lower, leader->upper = upper;
}

/* `slots` is for each speed. */
static void list_freedoms(pal_space *space, const spread *spreads, uint32_t *slots)
{
    const palpa_robot *robot = space->robot;
    for (int mimics = 0; mimics < 2; mimics++)
        for (uint32_t i = 0; i < robot->segment_count; i++) {
            const pal_segment *segment = robot->segments + i;
            if (segment->type == PALPA_FIXED_JOINT || (segment->leader != i) != mimics)
                continue;
            const pal_freedom own = freedom_of(segment, pal_joint_of(robot, i));
            if (mimics) {
                add_mimic(space->freedoms + slots[own.v], segment, &own);
            } else {
                slots[own.v] = (uint32_t)space->count;
                space->freedoms[space->count++] = own;
            }
            const double lever =
                own.kind >= PAL_BALL ? spreads[i].from_origin : spreads[i].from_axis;
            const double weight =
                own.kind == PAL_SLIDE ? 1 : fmax(lever, LEAST_SHARE * space->reach);
            pal_freedom *f = space->freedoms + slots[own.v];
            f->weight = fmax(f->weight, fabs(segment->multiplier) * weight);
        }
}

static void weigh_speeds(pal_space *space)
{
    static const uint8_t keys[] = {1, 1, 2, 9, 12};
    for (pal_freedom *f = space->freedoms; f < space->freedoms + space->count; f++) {
        /* A turn about a far origin swings the part wide of the line between its places. */
        if (f->kind == PAL_FLOAT)
            f->weight = fmax(f->weight, dvec_length(space->centre) / 4);
        for (size_t k = 0; k < pal_freedom_size(f); k++)
            space->weights[f->v + k] = f->kind == PAL_FLOAT && k < 3 ? 1 : f->weight;
        space->key_size += keys[f->kind];
    }
}

bool pal_make_space(const palpa_sweeper *sweeper, const double min[3], const double max[3],
                    pal_space *space)
{
    const palpa_robot *robot = sweeper->robot;
    *space = (pal_space){robot,
                         robot->info.coordinate_count,
                         robot->info.speed_count,
                         .clearance = sweeper->clearance,
                         .low = dvec_at(min, 0),
                         .high = dvec_at(max, 0)};
    space->is_boxed = dvec_largest(space->low) > 0 || dvec_largest(space->high) > 0;
    space->freedoms = calloc(robot->segment_count, sizeof *space->freedoms);
    space->weights = calloc(space->speed_count + 1, sizeof *space->weights);
    spread *spreads = calloc(robot->segment_count, sizeof *spreads);
    uint32_t *slots = calloc(space->speed_count + 1, sizeof *slots);
    const bool has_memory = space->freedoms && space->weights && spreads && slots;
    if (has_memory) {
        box_scene(sweeper, space);
        find_spreads(sweeper, space, spreads);
        space->reach = spreads->from_origin > 0 ? spreads->from_origin : 1;
        list_freedoms(space, spreads, slots);
        weigh_speeds(space);
    }
    free(spreads);
    free(slots);
    return has_memory;
}

void pal_free_space(pal_space *space)
{
    free(space->freedoms);
    free(space->weights);
}

static void frame_float(pal_space *space, const double *ends, size_t count)
{
    dvec low = space->obstacles[0], high = space->obstacles[1];
    for (size_t i = 0; i < count; i++) {
        low = dvec_min(low, pal_centre_at(space, ends + i * space->width));
        high = dvec_max(high, pal_centre_at(space, ends + i * space->width));
    }
    const double room = 1.5 * space->reach + space->clearance;
    space->low = dvec_sub(low, (dvec){room, room, room});
    space->high = dvec_add(high, (dvec){room, room, room});
}

/* Where a limit is missing or far off, there is room for a turn, or to slide past everything. */
static void frame_line(const pal_space *space, pal_freedom *f, const double *ends, size_t count)
{
    double low = ends[f->q], high = low, room = 2 * PAL_PI;
    for (size_t i = 1; i < count; i++) {
        low = fmin(low, ends[i * space->width + f->q]);
        high = fmax(high, ends[i * space->width + f->q]);
    }
    if (f->kind == PAL_SLIDE) {
        const dvec *box = space->obstacles;
        const dvec corner = dvec_max(dvec_scale(box[0], -1), box[1]);
        room = 1.5 * space->reach + space->clearance +
               (box[0].x <= box[1].x ? dvec_length(corner) : 0);
        low = fmin(low, 0), high = fmax(high, 0);
    }
    f->low = f->kind == PAL_WHEEL ? -PAL_PI : fmax(f->lower, low - room);
    f->high = f->kind == PAL_WHEEL ? PAL_PI : fmin(f->upper, high + room);
}

void pal_frame_space(pal_space *space, const double *ends, size_t count)
{
    double squared = 0;
    for (pal_freedom *f = space->freedoms; f < space->freedoms + space->count; f++) {
        if (f->kind == PAL_FLOAT) {
            if (!space->is_boxed)
                frame_float(space, ends, count);
            const dvec across = dvec_sub(space->high, space->low);
            squared += dvec_dot(across, across);
        }
        if (f->kind < PAL_BALL)
            frame_line(space, f, ends, count);
        else
            f->low = 0, f->high = fmin(f->upper, PAL_PI);
        const double across = f->weight * (f->high - f->low);
        squared += across * across;
    }
    space->extent = sqrt(squared);
}
