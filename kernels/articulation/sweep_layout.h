/* What the host and the device share of a robot's sweep. The device only narrows down when and
 * where something may touch, so its last bits are free. The host decides, in float64. */
#ifndef PAL_ARTICULATION_SWEEP_LAYOUT_H
#define PAL_ARTICULATION_SWEEP_LAYOUT_H

#include "collision/layout.h"

#define PAL_STILL 0xffffffffU /* the segment of an obstacle */

typedef struct pal_float_pose {
    float turn[4]; /* x, y, z, w */
    float at[4];
} pal_float_pose;

/* A link's surface, or an object. Those that move come first. */
typedef struct pal_sweep_part {
    pal_float_pose pose; /* in its segment, or in the robot's frame */
    /* In its own coordinates, a line-swept sphere and a box that each hold it. */
    float ends[2][3], radius;
    float center[3], halves[3];
    float reach; /* more than any of its coordinates, there or as it is posed */
    uint segment;
    pal_tree_shape shape;
    uint first_node, first_slot, first_vertex;
    uint first_excluded, excluded_end; /* the parts that it does not meet, in order */
} pal_sweep_part;

typedef struct pal_sweep_joint {
    uint parent, end, depth; /* as in pal_segment; the first is at depth 1 */
} pal_sweep_joint;

/* Sums over the joints of a path, for a whole motion: angles, slides, and the lengths between. */
typedef struct pal_path_sums {
    float turned, slid, length;
} pal_path_sums;

/* How a segment moves in its parent: it turns about its own axis, and travels in a line. */
typedef struct pal_float_course {
    pal_float_pose start;
    float axis[3], angle;
    float travel[3], slide;
    pal_path_sums sums; /* from the root */
    float length;       /* the farthest that it gets from its parent; 0 for the root */
} pal_float_course;

/* A segment during a slice of time. */
typedef struct pal_stance {
    pal_float_pose poses[2];
    float spin[4];                  /* at the start */
    float most_spin, most_wobble;   /* bounds on that, and on its rate of change */
    float acceleration, per_length; /* bounds for its origin, and for each unit of distance */
} pal_stance;

/* Upright boxes of 8 children, at the start of a slice and at its end: the low sides, and then the
 * high ones negated. Nodes are numbered as those of a hierarchy. */
typedef struct pal_dynamic_boxes {
    float sides[2][6][PAL_WIDTH];
} pal_dynamic_boxes;

enum {
    PAL_SEARCH, /* for when something may first touch in the slice */
    PAL_LIST,   /* all that may touch in it */
    PAL_PROBE,  /* for anything that seems to touch at its end */
    PAL_FREE,   /* these three are for the host */
    PAL_LISTED,
    PAL_SEEN
};

/* How far a motion has come. Nothing touches before `start`. */
typedef struct pal_sweep_march {
    float start, end;
    uint stage;
    uint next_stage; /* these two follow a probe */
    float next_end;
    float patience; /* stretches the slices that are listed */
    float farthest; /* more than any coordinate of the robot */
    uint probes;    /* whether any contact will do */
    uint slices;    /* that the launch finished */
} pal_sweep_march;

/* Two triangles that may touch from one time to another. */
typedef struct pal_suspect {
    uint march;
    float from, to;
    uint parts[2], triangles[2];
    float asleep_until; /* for the host */
} pal_suspect;

typedef struct pal_sweep_plan {
    uint march_count, segment_count;
    uint moving_count, still_count;
    uint first_exposed, exposed_end; /* the moving parts that are tested against the obstacles */
    pal_tree_shape moving_tree, still_tree; /* of the parts' boxes; here `count` is of nodes */
    float clearance, self_clearance;
    float self_share; /* of the thinner part's radius, which adds to that */
    float bend;       /* how far a path should stray from its chord in one slice */
    uint self;
    uint is_posed; /* the host gives the poses */
    uint most_slices, suspect_room;
} pal_sweep_plan;

static inline void pal_empty_boxes(GLOBAL pal_dynamic_boxes *nodes, uint count)
{
    for (uint n = 0; n < count; n++)
        for (uint i = 0; i < 12 * PAL_WIDTH; i++)
            ((GLOBAL float *)(nodes + n))[i] = 0x1p120f;
}

/* Makes the leaf's box and all those above it hold these 12 sides. */
static inline void pal_grow_boxes(GLOBAL pal_dynamic_boxes *nodes, uint leaf, const float *sides)
{
    for (; leaf > 0; leaf = (leaf - 1) / PAL_WIDTH) {
        GLOBAL float *side =
            (GLOBAL float *)(nodes + (leaf - 1) / PAL_WIDTH) + (leaf - 1) % PAL_WIDTH;
        for (uint i = 0; i < 12; i++, side += PAL_WIDTH)
            *side = sides[i] < *side ? sides[i] : *side;
    }
}

/* The last segment that both of these are, or descend from. */
static inline uint pal_fork_of(GLOBAL const pal_sweep_joint *joints, uint a, uint b)
{
    uint fork = a < b ? a : b;
    while (joints[fork].end <= (a < b ? b : a))
        fork = joints[fork].parent;
    return fork;
}

/* From one segment up to the fork, and down to the other. The factor covers cancellation. */
static inline pal_path_sums pal_sums_between(pal_path_sums a, pal_path_sums b, pal_path_sums fork)
{
    const float up = 1.0f + 0x1p-21f;
    const pal_path_sums sums = {(a.turned + b.turned) * up - 2.0f * fork.turned,
                                (a.slid + b.slid) * up - 2.0f * fork.slid,
                                (a.length + b.length) * up - 2.0f * fork.length};
    return sums;
}

/* Of a point within `reach` of one end of a path, as the other end sees it. */
static inline float pal_most_acceleration(pal_path_sums path, float reach)
{
    return 1.001f * path.turned * (path.turned * (path.length + reach) + 2.0f * path.slid);
}

static inline float pal_clearance_of(const pal_sweep_plan *plan, GLOBAL const pal_sweep_part *a,
                                     GLOBAL const pal_sweep_part *b)
{
    const float thinner = a->radius < b->radius ? a->radius : b->radius;
    return b->segment == PAL_STILL ? plan->clearance
                                   : plan->self_clearance + plan->self_share * thinner;
}

#endif
