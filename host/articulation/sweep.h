/* The inside of a sweeper. kernels/articulation/robot_sweep.cl says how the device goes about it.
 */
#ifndef PAL_ARTICULATION_SWEEP_H
#define PAL_ARTICULATION_SWEEP_H

#include <stdlib.h>

#include "articulation/robot.h"
#include "articulation/sweep_layout.h"
#include "collision/internal.h"
#include "geometry/quaternion.h"
#include "palpa/robot_sweep.h"

/* One of the different meshes. */
typedef struct pal_sweep_mesh {
    const double *vertices;
    const uint32_t *triangles;
    size_t vertex_count, triangle_count;
    void *copies[2];               /* those two, if they are not the robot's */
    uint32_t *wholes;              /* the caller's triangle that each of these is a fragment of */
    palpa_hierarchy *given, *tree; /* an object's, and that of the fragments; only in creation */
    pal_sweep_part pattern;        /* all that its parts have in common */
} pal_sweep_mesh;

/* What the host knows of a pal_sweep_part. */
typedef struct pal_sweep_source {
    uint32_t link, object; /* either may be none */
    uint32_t mesh;
    palpa_pose pose;
} pal_sweep_source;

/* A pal_float_course, before it is rounded. */
typedef struct pal_course {
    dquat turn;
    dvec at, axis, travel;
    double angle;
    double turned, slid, length;
} pal_course;

/* A triangle of each of two parts, as the sweeper's own meshes number them. */
typedef struct pal_sweep_pair {
    uint32_t parts[2], triangles[2];
} pal_sweep_pair;

/* A march, and the motion of the call that it belongs to. */
typedef struct pal_sweep_job {
    pal_sweep_march march;
    size_t motion;
} pal_sweep_job;

struct palpa_sweeper {
    palpa_context *context;
    const palpa_robot *robot;
    double clearance, self_clearance;
    pal_sweep_plan plan;
    pal_sweep_mesh *meshes;
    size_t mesh_count;
    pal_sweep_source *sources;
    pal_sweep_part *parts;
    pal_sweep_joint *joints;
    double reach; /* the greatest of a moving part */
    double range; /* that a joint may slide to */
    uint32_t *touching;
    size_t touching_count;

    /* The motion that pal_set_course() was last given, with an item for each segment. */
    pal_course *courses;
    pal_float_course *rounded;
    palpa_pose *poses[2];

    /* For one launch. */
    size_t room, most_room; /* marches */
    pal_sweep_job *jobs;
    pal_sweep_march *marches; /* and one more, whose first word counts the suspects */
    pal_float_course *sent_courses;
    pal_float_pose *sent_poses;
    pal_suspect *suspects;
    size_t suspect_count;

    struct {
        pal_buffer parts, joints, excluded, still_boxes, nodes, boxes, corners, names, vertices;
        pal_buffer courses, given, stances, moving_boxes, clear_until, marches, suspects;
    } device;
};

/* Resizes the array that `array` points to. Returns whether there was memory. */
static inline bool pal_regrow(void *array, size_t count, size_t size)
{
    void **place = array, *grown = realloc(*place, count * size + 1);
    if (grown)
        *place = grown;
    return grown != NULL;
}

extern const pal_kernel *const pal_robot_sweep_kernels[];

/* Fills in the vertices and triangles, and their copies, from the mesh that is `given`. */
palpa_status pal_read_back(palpa_context *context, pal_sweep_mesh *mesh);

/* The caller's number of one of the sweeper's parts. */
uint32_t pal_part_number(const palpa_sweeper *s, size_t part);

/* Replaces the mesh's triangles with fragments of them, and makes their tree. */
palpa_status pal_build_fragments(palpa_context *context, pal_sweep_mesh *mesh);

/* Gives each source its mesh and fills in the parts, but for their exclusions. */
palpa_status pal_pool_sweep_meshes(palpa_sweeper *sweeper, const palpa_object *objects);

/* Tells the device which pairs to leave out, and sends it the parts. Takes the def's reference. */
palpa_status pal_exclude_pairs(palpa_sweeper *sweeper, const palpa_sweeper_def *def);

/* Fills in sweeper->courses, and `rounded`. Returns the greatest sums of any segment. */
pal_path_sums pal_set_course(palpa_sweeper *sweeper, const double *from, const double *to,
                             pal_float_course *rounded);

/* These take the latest course. */
pal_sweep_march pal_start_sweep(const palpa_sweeper *sweeper, pal_path_sums most, bool probes);
void pal_follow_course(const palpa_sweeper *sweeper, double time, palpa_pose *poses);

pal_float_pose pal_round_pose(palpa_pose pose);

/* As palpa_sweep_robot(), and gives the pair of each motion that has a hit. */
palpa_status pal_sweep_to_pairs(palpa_sweeper *sweeper, const double *from, const double *to,
                                size_t count, palpa_sweep_hit *hits, pal_sweep_pair *pairs);

/* With the segments at those poses. */
palpa_pose pal_part_pose(const palpa_sweeper *sweeper, const palpa_pose *poses, uint32_t part);
double pal_pair_clearance(const palpa_sweeper *sweeper, const uint32_t parts[2]);

/* Leaves in sweeper->suspects all that may touch at these coordinates. */
palpa_status pal_list_suspects(palpa_sweeper *sweeper, const double *q);

/* Whether two triangles are within their clearance, with the segments at sweeper->poses[0]. */
bool pal_suspect_touches(const palpa_sweeper *sweeper, const pal_suspect *suspect);

/* The first contact on the latest course, of suspects that are in order of their first times. Its
 * time is INFINITY if there is none. Of other pairs, it may be later than the first. */
palpa_sweep_hit pal_settle_suspects(palpa_sweeper *sweeper, pal_path_sums most,
                                    pal_suspect *suspects, size_t count, pal_sweep_pair *pair);

palpa_sweep_hit pal_no_hit(void);

#endif
