/* Takes motions of a robot through slices of time. In a slice every point is taken to move along
 * its chord, and is padded by how far its path can bend. Parts are culled by dynamic boxes, then by
 * line-swept spheres, then by their trees. Where something may touch, the slices get shorter and
 * so the pads thinner, until the few pairs of triangles that are left go to the host. */
#include "articulation/sweep_meshes.h"

#define ROUNDING 0x1p-24f
#define LEAST_STEP 0x1p-22f
#define SHRINKING 0.25f
#define GROWTH 2.0f
#define CAREFUL_GROWTH 1.4f /* just after something may have touched */

/* A slice is not tried if it should be shorter than this share of it, for how its paths bend. */
#define LEAST_ROOM 0.6f

/* A slice is listed once the parts travel no more than so many times their rounding in it. */
#define LISTED_ROUNDINGS 16.0f

/* Parts with no more joints between them are worth a closer bound on their bend. */
#define NEAR_JOINTS 6

typedef struct sweep {
    const pal_sweep_plan *plan;
    __global const pal_sweep_part *parts;
    __global const pal_sweep_joint *joints;
    __global const uint *excluded;
    __global const pal_dynamic_boxes *still_boxes;
    __global const pal_node *nodes;
    __global const pal_oriented_node *boxes;
    __global const uint *corners, *names;
    __global const float *vertices;

    /* These are the motion's own. */
    __global const pal_float_course *courses;
    __global const pal_float_pose *given;
    __global pal_stance *stances;
    __global pal_dynamic_boxes *moving_boxes;
    __global float *clear_until; /* for each part: against the obstacles, and the parts before it */
    float farthest;
    float horizon, stride; /* the end and the length of the last slice that tested every part */
    hunt hunt;
} sweep;

INLINED void place_segments(const sweep *s, float start, float end)
{
    for (uint i = 0; i < s->plan->segment_count; i++) {
        __global pal_stance *own = s->stances + i;
        __global const pal_stance *parent = i ? s->stances + s->joints[i].parent : own;
#pragma unroll
        for (uint when = 0; when < 2; when++) {
            pose p;
            if (s->plan->is_posed) {
                p = load_pose(s->given + 2 * i + when);
            } else {
                p = pose_on(s->courses + i, when ? end : start);
                if (i > 0)
                    p = joined_poses(load_pose(parent->poses + when), p);
            }
            store_pose(own->poses + when, p);
        }
        bound_stance(own, parent, s->courses + i, end - start);
    }
}

INLINED pose pose_of(const sweep *s, __global const pal_sweep_part *part, uint when)
{
    const pose own = load_pose(&part->pose);
    if (part->segment == PAL_STILL)
        return own;
    return joined_poses(load_pose(s->stances[part->segment].poses + when), own);
}

INLINED float bend_for(const sweep *s, float acceleration)
{
    return 0.126f * acceleration * s->hunt.width * s->hunt.width;
}

/* In the robot's frame. */
INLINED float bend_of(const sweep *s, __global const pal_sweep_part *part)
{
    __global const pal_stance *stance = s->stances + part->segment;
    return bend_for(s, stance->acceleration + stance->per_length * part->reach);
}

/* More than float32 can misplace a part by, at the end of a path of so many joints. Each of those
 * adds to the error of an angle, and of a position. The rest is for the meshes, the tests, and the
 * slack with which the host follows a path. */
INLINED float rounding_of(const sweep *s, pal_path_sums path, uint joints, float reach)
{
    const float count = s->plan->is_posed ? 0.0f : (float)joints;
    const float angles = s->plan->is_posed ? 0.0f : path.turned;
    return ROUNDING * ((64.0f + 24.0f * count + 4.0f * angles) * (path.length + reach) +
                       (32.0f + 4.0f * count) * s->farthest + 8.0f * path.slid);
}

/* The sides of its boxes at both ends, as in pal_dynamic_boxes. */
INLINED void box_part(const sweep *s, __global const pal_sweep_part *part, float more, float *sides)
{
    const uint segment = part->segment;
    const float pad =
        part->radius + more + bend_of(s, part) +
        rounding_of(s, s->courses[segment].sums, s->joints[segment].depth, part->reach);
#pragma unroll
    for (uint when = 0; when < 2; when++) {
        const pose p = pose_of(s, part, when);
        const float3 a = turned(p.turn, vload3(0, part->ends[0]));
        const float3 b = turned(p.turn, vload3(0, part->ends[1]));
        vstore3(p.at + LESSER(a, b) - pad, 2 * when, sides);
        vstore3(-p.at - GREATER(a, b) - pad, 2 * when + 1, sides);
    }
}

/* A bit for each child, unless one side parts it from the box at both ends. */
INLINED uint boxes_near(__global const pal_dynamic_boxes *node, const float *sides)
{
    int8 apart = 0;
#pragma unroll
    for (uint i = 0; i < 6; i++)
        apart |= (load_row(node->sides[0][i]) > -sides[(i + 3) % 6]) &
                 (load_row(node->sides[1][i]) > -sides[6 + (i + 3) % 6]);
    const uint8 bits = as_uint8(~apart) & ((uint8)1 << EIGHT_NUMBERS);
    return FOLD_8(EITHER, bits);
}

INLINED bool are_tested(const sweep *s, uint own, uint other)
{
    __global const pal_sweep_part *part = s->parts + own;
    if ((other >= own && other < s->plan->moving_count) || part->segment == s->parts[other].segment)
        return false;
    uint low = part->first_excluded;
    for (uint high = part->excluded_end; low < high;) {
        const uint middle = low + (high - low) / 2;
        low = s->excluded[middle] < other ? middle + 1 : low;
        high = s->excluded[middle] < other ? high : middle;
    }
    return low == part->excluded_end || s->excluded[low] != other;
}

INLINED mesh mesh_of(const sweep *s, __global const pal_sweep_part *part)
{
    const mesh m = {{part->shape, s->nodes + part->first_node,
                     s->corners + 3 * (size_t)part->first_slot, s->names + part->first_slot,
                     s->vertices + 3 * (size_t)part->first_vertex},
                    s->boxes + part->first_node,
                    part};
    return m;
}

/* Of a part, as an ancestor sees it. Each joint between them counts with the part's distance from
 * its own axis, which the joints beyond it can only change so fast. */
INLINED float acceleration_below(const sweep *s, __global const pal_sweep_part *part, uint ancestor)
{
    const pose p = pose_of(s, part, 0);
    const float3 centre = p.at + turned(p.turn, vload3(0, part->center));
    const float3 halves = vload3(0, part->halves);
    const float radius = sqrt(inner(halves, halves)) + 0x1p-16f * s->farthest;
    float speed = 0.0f, acceleration = 0.0f;
    for (uint i = part->segment; i != ancestor; i = s->joints[i].parent) {
        __global const pal_float_course *course = s->courses + i;
        const pose joint = load_pose(s->stances[i].poses);
        const float3 arm = across(turned(joint.turn, vload3(0, course->axis)), centre - joint.at);
        const float rate = fabs(course->angle);
        const float own = rate * (sqrt(inner(arm, arm)) + radius + speed * s->hunt.width);
        acceleration += rate * (own + 2.0f * speed);
        speed += own + course->slide;
    }
    return 1.01f * acceleration;
}

/* Returns the length of a slice that would be short enough to list. */
INLINED float meet_parts(sweep *s, uint own, uint other)
{
    __global const pal_sweep_part *a = s->parts + own, *b = s->parts + other;
    pal_path_sums path = s->courses[a->segment].sums;
    uint joints = s->joints[a->segment].depth;
    float bend = bend_of(s, a);
    if (b->segment != PAL_STILL) {
        const uint fork = pal_fork_of(s->joints, a->segment, b->segment);
        path = pal_sums_between(path, s->courses[b->segment].sums, s->courses[fork].sums);
        joints += s->joints[b->segment].depth - 2 * s->joints[fork].depth;
        float acceleration = pal_most_acceleration(path, a->reach);
        if (fork == b->segment && joints <= NEAR_JOINTS && s->hunt.width > 0.0f)
            acceleration = LESSER(acceleration, acceleration_below(s, a, fork));
        bend = bend_for(s, acceleration);
    }

    passage p = {.start = frame_between(pose_of(s, a, 0), pose_of(s, b, 0))};
    const frame end = frame_between(pose_of(s, a, 1), pose_of(s, b, 1));
    const frame change = {sub3(end.x, p.start.x), sub3(end.y, p.start.y), sub3(end.z, p.start.z),
                          sub3(end.origin, p.start.origin)};
    p.change = change;
    p.chord = sqrt(0.501f * first_lane(dot3(change.x, change.x) + dot3(change.y, change.y) +
                                       dot3(change.z, change.z)));
    const float travel = first_lane(sum_of_sizes(change.origin)) + p.chord * a->reach;
    const float speed = travel / GREATER(s->hunt.width, LEAST_STEP);
    const float rounding =
        rounding_of(s, path, joints, a->reach) +
        ROUNDING * (64.0f * b->reach + (s->hunt.width > 0.0f ? 4.0f * speed : 0.0f));
    const float clearance = pal_clearance_of(s->plan, a, b);
    p.pad = clearance * (1.0f + SLACK) + bend + rounding;
    p.bend = bend;
    p.sure = clearance * (1.0f - SLACK) - rounding;

    /* The sphere of a whole room would rule nothing out. */
    if (b->radius > path.length + a->reach || !spheres_pass(&p, a, b)) {
        const mesh meshes[2] = {mesh_of(s, a), mesh_of(s, b)};
        const uint parts[2] = {own, other};
        descend(&s->hunt, &p, meshes, parts);
    }
    return LISTED_ROUNDINGS * (rounding + SLACK * clearance) / GREATER(speed, 0x1p-60f);
}

/* Against the obstacles, or the `moving` parts before it. Returns as meet_parts() does for the one
 * that may touch first. */
INLINED float meet_all(sweep *s, uint own, bool moving)
{
    const pal_sweep_plan *plan = s->plan;
    __global const pal_sweep_part *part = s->parts + own;
    float listed = 0.0f, sides[12];
    box_part(s, part, GREATER(plan->clearance, pal_clearance_of(plan, part, part)) * (1.0f + SLACK),
             sides);
    __global const pal_dynamic_boxes *nodes = moving ? s->moving_boxes : s->still_boxes;
    const uint first_leaf = moving ? plan->moving_tree.first_leaf : plan->still_tree.first_leaf;
    walk w = {0, 0};
    walk_into(&w, 0, boxes_near(nodes, sides));
    while (w.waiting && !(s->hunt.stage == PAL_PROBE && s->hunt.first <= 1.0f)) {
        const uint child = take_child(&w);
        const uint other = child - first_leaf + (moving ? 0 : plan->moving_count);
        if (child < first_leaf) {
            walk_into(&w, child, boxes_near(nodes + child, sides));
        } else if (are_tested(s, own, other)) {
            const float before = s->hunt.first, length = meet_parts(s, own, other);
            listed = s->hunt.first < before ? length : listed;
        }
    }
    return listed;
}

INLINED void box_parts(const sweep *s)
{
    pal_empty_boxes(s->moving_boxes, s->plan->moving_tree.count);
    for (uint i = 0; i < s->plan->moving_count; i++) {
        float sides[12];
        box_part(s, s->parts + i, 0.0f, sides);
        pal_grow_boxes(s->moving_boxes, s->plan->moving_tree.first_leaf + i, sides);
    }
}

/* By how much the slice could be longer, for its paths to bend as the plan says. */
INLINED float room_to_grow(const sweep *s)
{
    float bend = 0x1p-100f;
    for (uint i = 0; i < s->plan->moving_count; i++)
        bend = GREATER(bend, bend_of(s, s->parts + i));
    return sqrt(s->plan->bend) / sqrt(bend);
}

INLINED float end_after(float start, float step)
{
    return LESSER(start + GREATER(step, LEAST_STEP), 1.0f);
}

/* When something may first touch in the slice, or more than 1. */
INLINED float hunt_slice(sweep *s, const pal_sweep_march *m, float *listed)
{
    float first = 2.0f;
    const uint count = s->plan->moving_count, end = s->plan->self ? 2 * count : count;
    bool is_boxed = false;
    for (uint i = s->plan->still_count ? 0 : count;
         i < end && (m->stage != PAL_PROBE || first > 1.0f); i++) {
        /* From the tip, which is the likeliest to hit. */
        const bool moving = i >= count;
        const uint own = (moving ? 2 * count : count) - 1 - i;
        if (s->clear_until[i] >= m->end ||
            (!moving && (own < s->plan->first_exposed || own >= s->plan->exposed_end)))
            continue;
        if (moving && !is_boxed)
            box_parts(s);
        is_boxed = moving;
        s->hunt.first = 2.0f;
        const float length = meet_all(s, own, moving);
        const float time = s->hunt.start + GREATER(s->hunt.first, 0.0f) * s->hunt.width;
        if (s->hunt.first <= 1.0f && time < first) {
            first = time;
            *listed = length;
        }
        if (m->stage == PAL_SEARCH)
            s->clear_until[i] = s->hunt.first <= 1.0f ? time - LEAST_STEP : m->end;
    }
    return first > 1.5f ? first : LESSER(first, m->end);
}

INLINED pal_sweep_march take_slice(sweep *s, pal_sweep_march m)
{
    const float start = m.stage == PAL_PROBE ? m.end : m.start, width = m.end - start;
    s->hunt.stage = m.stage;
    s->hunt.start = start;
    s->hunt.width = width;
    place_segments(s, start, m.end);
    const float room = room_to_grow(s);
    if (room < LEAST_ROOM && width > 4.0f * LEAST_STEP) {
        m.end = end_after(start, GREATER(room, 0.125f) * width);
        return m;
    }

    if (m.stage == PAL_SEARCH && m.end > s->horizon) {
        s->horizon = m.end;
        s->stride = width;
    }

    float listed = 0.0f;
    const float first = hunt_slice(s, &m, &listed);
    if (first <= 1.0f && m.stage != PAL_SEARCH) {
        m.stage = m.stage == PAL_LIST ? PAL_LISTED : PAL_SEEN;
    } else if (m.stage == PAL_PROBE) {
        m.stage = m.next_stage;
        m.end = m.next_end;
    } else if (first > 1.0f) {
        m.stage = m.end < 1.0f ? PAL_SEARCH : PAL_FREE;
        m.start = m.end;
        /* Up to the horizon only the parts in doubt are tested. The rest keep their stride. */
        m.end = m.start < s->horizon
                    ? LESSER(end_after(m.start, CAREFUL_GROWTH * width), s->horizon)
                    : end_after(m.start, LESSER(room * width, GROWTH * GREATER(s->stride, width)));
    } else {
        const bool lists = SHRINKING * width <= GREATER(m.patience * listed, LEAST_STEP);
        m.start = first;
        m.next_stage = lists ? PAL_LIST : PAL_SEARCH;
        m.next_end =
            end_after(first, lists ? m.patience * LESSER(listed, width) : SHRINKING * width);
        m.stage = m.probes ? PAL_PROBE : m.next_stage;
        m.end = m.probes ? m.end : m.next_end;
    }
    return m;
}

/* One work-item for each march, which it takes on until the host is needed. The suspects' count is
 * the word after the marches. `stances`, `moving_boxes` and `clear_until` are working memory. */
__kernel IN_LANES void
march_motions(range all, pal_sweep_plan plan, __global const pal_sweep_part *parts,
              __global const pal_sweep_joint *joints, __global const uint *excluded,
              __global const pal_dynamic_boxes *still_boxes, __global const pal_node *nodes,
              __global const pal_oriented_node *boxes, __global const uint *corners,
              __global const uint *names, __global const float *vertices,
              __global const pal_float_course *courses, __global const pal_float_pose *given,
              __global pal_stance *stances, __global pal_dynamic_boxes *moving_boxes,
              __global float *clear_until, __global pal_sweep_march *marches,
              __global pal_suspect *suspects)
{
    if (all.count == 0)
        return;
    sweep s = {&plan, parts, joints,  excluded, still_boxes,
               nodes, boxes, corners, names,    .vertices = vertices};
    s.hunt.suspect_count = (__global uint *)(marches + plan.march_count);
    s.hunt.suspects = suspects;
    s.hunt.suspect_room = plan.suspect_room;
    for (size_t i = get_global_id(0); i < plan.march_count; i += get_global_size(0)) {
        s.courses = courses + i * plan.segment_count;
        s.given = given + (plan.is_posed ? 2 * i * plan.segment_count : 0);
        s.stances = stances + i * plan.segment_count;
        s.moving_boxes = moving_boxes + i * plan.moving_tree.count;
        s.clear_until = clear_until + 2 * i * plan.moving_count;
        s.hunt.march = (uint)i;
        for (uint k = 0; k < 2 * plan.moving_count; k++)
            s.clear_until[k] = -1.0f;
        s.horizon = s.stride = 0.0f;
        pal_sweep_march m = marches[i];
        s.farthest = m.farthest;
        while (m.stage < PAL_FREE && m.slices < plan.most_slices) {
            m = take_slice(&s, m);
            m.slices++;
            if (!has_turns_left(all.work + 2))
                break;
            marches[i] = m;
        }
    }
}
