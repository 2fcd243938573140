/* A chain as capsules. Segments between two moving joints make one rigid *bone*, and those of a
 * bone that are nearly in line share one capsule, a *span*. So all work follows the moving joints.
 */
#ifndef PAL_PLANNING_CRAWL_CHAIN_H
#define PAL_PLANNING_CRAWL_CHAIN_H

#include "articulation/robot.h"
#include "planning/crawl_walls.h"

/* Of a segment: from its origin to the next one's, or to the tip. */
typedef struct pal_sleeve {
    vec3 end;
    double radius; /* 0 if it has no surface */
    double arc;    /* the length of the axis before it */
    vec3 ends[2];  /* in its bone */
    uint32_t bone;
} pal_sleeve;

typedef struct pal_bone {
    uint32_t segment;
    pal_spot mount; /* in the bone before, where its joint is at 0 */

    /* Over the motion: it starts at `from`, shifts in the bone before, and spins in itself. */
    pal_spot from;
    vec3 shift, spin;
    /* Over a part of that: how far its origin strays from its chord; and its points, for each m. */
    double stray, spread;
} pal_bone;

typedef struct pal_span {
    uint32_t bone, first, last; /* segments */
    vec3 ends[2];               /* in its bone */
    double radius;
    double trims[2];  /* the shares of it that only its first and its last segment have */
    double clearance; /* from the walls at the motion's start, at least */
    double arm;       /* from its bone's origin to its further end */

    /* In a proof: how far it strays, and the times up to which it is free of the walls, and of the
     * spans before it. */
    double stray, free_until, apart_until;
} pal_span;

/* In the world. */
typedef struct pal_posture {
    pal_spot *spots; /* of the bones */
    vec3 (*ends)[2]; /* of the spans */
} pal_posture;

typedef struct pal_span_box {
    vec3 low, high;
    bool is_due;
} pal_span_box;

/* Zeroed is empty. */
typedef struct pal_chain {
    const palpa_robot *robot;
    pal_wall_tree *walls;
    bool is_stubby;   /* capsules that are not neighbours overlap in line; those are not tested */
    double least_gap; /* m, that a free motion keeps */
    double sag;       /* m, that a span may be thicker than its segments */
    double radius;    /* m: the greatest of a sleeve */
    double length;    /* m, of the axis */
    uint32_t count;   /* of segments */
    pal_sleeve *sleeves;

    bool *moves; /* for each segment's joint */
    pal_bone *bones;
    pal_span *spans;
    uint32_t bone_count, span_count;
    pal_posture postures[2];
    pal_span_box *boxes; /* a binary tree, in which box n holds 2 n and 2 n + 1 */
    uint32_t first_box;  /* that of span 0 */
} pal_chain;

/* crawl_chain.c */

/* Borrows the robot and the walls. Free the chain whatever it returns. */
palpa_status pal_start_chain(const palpa_robot *robot, pal_wall_tree *walls, pal_chain *chain,
                             palpa_error *error);
void pal_free_chain(pal_chain *chain);

/* Makes bones and spans, with the joints that `moves` leaves out as they are in q. Unless `merges`,
 * each segment has its own span. */
void pal_weld_chain(pal_chain *chain, const double *q, bool merges);

/* Sets the motion, which is that of palpa/robot_sweep.h. `to` is NULL for none. */
void pal_aim_chain(pal_chain *chain, const double *from, const double *to);

/* At a time from 0 to 1. */
void pal_pose_chain(const pal_chain *chain, double time, pal_posture *posture);

/* Point i of the axis is the origin of segment i, and point `count` is the tip. */
static inline vec3 pal_axis_point(const pal_chain *chain, const pal_posture *posture, uint32_t i)
{
    const bool is_tip = i == chain->count;
    const pal_sleeve *sleeve = &chain->sleeves[i - is_tip];
    return spot_point(posture->spots[sleeve->bone], sleeve->ends[is_tip]);
}

/* crawl_proof.c */

/* Gets parts of two spans, each as the shares of the way between its ends. Returns whether to go
 * on. */
typedef bool pal_meeting(void *user, const uint32_t spans[2], const double parts[2][2]);

/* Calls `meet` for what may collide in the spans whose boxes overlap, if the later one is due. The
 * caller has filled the boxes from `first_box` on. */
void pal_meet_spans(pal_chain *chain, pal_meeting *meet, void *user);

static inline vec3 pal_between(const vec3 ends[2], double share)
{
    return along3(ends[0], sub3(ends[1], ends[0]), share);
}

/* True only if the whole of the motion is proved to keep `least_gap`. It uses the postures up. */
bool pal_is_chain_free(pal_chain *chain);

/* The same for any motion, for which it welds the chain anew. */
bool pal_is_chain_motion_free(pal_chain *chain, const double *from, const double *to);

#endif
