/* The inside of a robot. Links that are fixed to each other are merged into segments. */
#ifndef PAL_ARTICULATION_ROBOT_H
#define PAL_ARTICULATION_ROBOT_H

#include "geometry/pose.h"
#include "palpa/robot.h"

#define PAL_NO_SEGMENT UINT32_MAX

/* Its frame is that of its first link. */
typedef struct pal_segment {
    uint32_t link;         /* the first, whose joint it has */
    uint32_t parent;       /* an earlier segment; PAL_NO_SEGMENT for the first */
    uint32_t end;          /* after its last descendant */
    palpa_joint_type type; /* only the first can be fixed, or floating */
    palpa_pose origin;     /* in its parent, or in the robot's frame; of unit rotation */
    dvec axis;             /* of unit length */
    /* Its joint is at multiplier q[first_q] + offset, and moves at multiplier v[first_v]. */
    uint32_t first_q, first_v;
    uint32_t leader; /* the segment that owns those numbers: itself, unless it is a mimic */
    double multiplier, offset;

    double mass;
    dvec centre;
    double inertia[6]; /* about that: xx, yy, zz, yz, zx, xy, as in geometry/integrals.h */

    /* Its links' surfaces, end to end, in its own frame. Segments that are alike may share them. */
    const double *vertices;
    const uint32_t *triangles;
    size_t vertex_count, triangle_count;
    uint32_t carrier;                    /* the nearest ancestor that has a surface, or none */
    uint32_t first_member, member_count; /* in `members` */
} pal_segment;

/* Where a link is in its segment. */
typedef struct pal_seat {
    uint32_t segment;
    palpa_pose pose;
    uint32_t first_triangle, triangle_count;
} pal_seat;

struct palpa_robot {
    palpa_robot_info info;
    pal_segment *segments; /* depth first */
    uint32_t segment_count;
    pal_seat *seats; /* for each link */
    bool has_mimics;
    uint32_t *members; /* the links that have a surface, by segment and then by first triangle */
    struct pal_robot_store *store;
};

/* For messages: `link "hand"` or `link 7`; and `joint "wrist"` or `the joint of link 7`. */
typedef struct pal_label {
    char text[160];
} pal_label;

pal_label pal_link_label(const palpa_robot *robot, uint32_t link);
pal_label pal_joint_label(const palpa_robot *robot, uint32_t link);

static inline const palpa_joint_def *pal_joint_of(const palpa_robot *robot, uint32_t segment)
{
    return &robot->info.def.links[robot->segments[segment].link].joint;
}

static inline uint32_t pal_speed_count(palpa_joint_type type)
{
    return type == PALPA_FLOATING_JOINT ? 6
           : type == PALPA_BALL_JOINT   ? 3
                                        : type != PALPA_FIXED_JOINT;
}

static inline uint32_t pal_coordinate_count(palpa_joint_type type)
{
    return pal_speed_count(type) + (type == PALPA_FLOATING_JOINT || type == PALPA_BALL_JOINT);
}

/* Refuses numbers that are not finite, and rotations of zero. `what` names them in the message. */
palpa_status pal_check_coordinates(const palpa_robot *robot, const double *q, const char *what,
                                   palpa_error *error);

/* Refuses a robot of which some joint moves no mass, and says how to give it some. A segment
 * without mass is allowed if one beyond it has some. */
palpa_status pal_check_masses(const palpa_robot *robot, palpa_error *error);

/* In its parent. */
palpa_pose pal_segment_pose(const pal_segment *segment, const double *q);

/* A pose for each segment, in the frame in which the robot's own is at `base`. */
void pal_place_segments(const palpa_robot *robot, palpa_pose base, const double *q,
                        palpa_pose *poses);

/* The link that has this triangle of the segment. */
uint32_t pal_link_at(const palpa_robot *robot, uint32_t segment, uint32_t triangle);

/* By the rule of palpa_robot_def.excluded: for two links, and for any links of two segments. */
bool pal_links_collide(const palpa_robot *robot, uint32_t first, uint32_t second);
bool pal_segments_collide(const palpa_robot *robot, uint32_t first, uint32_t second);

#endif
