/* Small scenes of boxes to plan in, each with its planner and a judge of its paths. */
#ifndef TESTS_YARDS_H
#define TESTS_YARDS_H

#include "geometry/vector.h"
#include "support/paths.h"

enum {
    YARD_ROOM = 8
};

typedef struct yard {
    palpa_robot *robot;
    palpa_link_def links[YARD_ROOM];
    palpa_mesh surfaces[YARD_ROOM], meshes[YARD_ROOM];
    palpa_object objects[YARD_ROOM];
    size_t link_count;
    palpa_planner_def def;
    palpa_planner *planner;
    path_judge *judge;
    palpa_plan_def plan;
    palpa_path path;
} yard;

palpa_mesh yard_box(dvec low, dvec high);

void start_yard(yard *y);

/* A child of the last, whose joint's axis is z. It takes the surface, which may be empty. */
palpa_joint_def *add_yard_link(yard *y, palpa_joint_type type, palpa_mesh surface);

/* It takes the mesh. */
void add_yard_object(yard *y, palpa_mesh mesh);

/* Makes the planner, and the robot unless there is one. */
void open_yard(yard *y);
void close_yard(yard *y);

/* Leaves the answer in y->path. One that is found must be sound. */
palpa_plan_outcome plan_in_yard(yard *y, const double *start, const double *goal);

#endif
