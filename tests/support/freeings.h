/* A robot, an obstacle and a depth finder, in the suite's context. Every answer is checked as it
 * comes, by other queries than the finder's. */
#ifndef TESTS_FREEINGS_H
#define TESTS_FREEINGS_H

#include "support/worlds.h"

enum {
    MOST_FREED_LINKS = 128,
    MOST_FREED_NUMBERS = 160
};

typedef struct freeing {
    palpa_robot *robot;
    const palpa_robot_info *info;
    palpa_hierarchy *obstacle, *links[MOST_FREED_LINKS];
    double moments[MOST_FREED_LINKS][4][4]; /* the mean of (x, 1) (x, 1)' over each link */
    double weighing; /* the share by which the depth may differ from the motion */
    palpa_pose pose; /* of the obstacle */
    palpa_robot_depth_finder *finder;
    palpa_collider *collider;
    double freed[MOST_FREED_NUMBERS]; /* of the last answer */
} freeing;

/* Takes over both. */
freeing *start_freeing(palpa_robot *robot, palpa_hierarchy *obstacle);
void end_freeing(freeing *f);

/* The root of the links' summed object norms. */
double joint_motion(const freeing *f, const double *from, const double *to);

/* No link touches the obstacle or is inside it, and none touches another that it did not as given.
 */
bool is_free_at(const freeing *f, const double *given, const double *q);

/* Asserts that the answer is free and within the limits, and that the depth is its motion. */
palpa_robot_depth tracked_robot_depth(freeing *f, const double *q);
palpa_robot_depth cold_robot_depth(freeing *f, const double *q);

/* Moves each hinge and slider by up to `reach`, within its limits. */
void stir_joints(const freeing *f, uint64_t *seed, double reach, double *q);

/* Turns the obstacle at random, and puts it within `reach` of this link along each axis. */
void put_obstacle_near(freeing *f, uint64_t *seed, const double *q, uint32_t link, double reach);

/* Asserts that none of so many places, round the last answer and the given one, is free and
 * shorter than `share` of the depth. */
void assert_none_nearer(const freeing *f, const double *q, uint64_t *seed, int count, double share);

#endif
