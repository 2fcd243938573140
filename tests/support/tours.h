/* An arm in a crowded room, and random queries whose straight way is blocked. */
#ifndef TESTS_TOURS_H
#define TESTS_TOURS_H

#include "support/paths.h"

enum {
    TOUR_WIDTH = 16
};

typedef struct tour {
    palpa_mesh room;
    palpa_object object;
    uint32_t allowed[2];
    palpa_planner_def def;
    palpa_planner *planner;
    palpa_sweeper *sweeper;
    path_judge *judge;
    palpa_plan_def plan;
    double start[TOUR_WIDTH], goal[TOUR_WIDTH];
    uint64_t draws;
} tour;

/* The robot is borrowed, and has only joints of one number. */
void open_tour(tour *t, const palpa_robot *robot, double clearance);
void close_tour(tour *t);

/* Gives it a new planner, in that context. */
void move_tour(tour *t, palpa_context *context);

/* Sets the plan's start, goal and seed. */
void draw_query(tour *t);

/* Leaves the goal to the planner, but for where it puts this link. */
void aim_at_pose(tour *t, uint32_t link);

/* It must be found, and sound. */
palpa_path take_tour(tour *t);

#endif
