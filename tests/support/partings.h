/* Two meshes and a depth finder, in the suite's context. Every answer is checked as it comes. */
#ifndef TESTS_PARTINGS_H
#define TESTS_PARTINGS_H

#include "support/worlds.h"

typedef struct parting {
    palpa_hierarchy *trees[2];
    palpa_depth_finder *finder;
    palpa_collider *collider;
    palpa_pose first_pose;
} parting;

/* Takes over the hierarchies. */
parting start_parting(palpa_hierarchy *first, palpa_hierarchy *second);
void end_parting(parting *p);

/* By the exact query. */
bool touch_at(const parting *p, palpa_pose second_pose);

/* Asserts that the motion leads to the freed pose, and that nothing touches there. For a
 * translation, also that it is the depth and a clearance. */
palpa_depth tracked_depth(const parting *p, palpa_pose pose, palpa_depth_kind kind);
palpa_depth cold_depth(const parting *p, palpa_pose pose, palpa_depth_kind kind);

/* Within `reach` of the origin along each axis, with any rotation. */
palpa_pose touching_pose(const parting *p, uint64_t *seed, double reach);

/* One of `count` that cover the sphere evenly. */
dvec even_direction(int i, int count);

palpa_pose shifted_pose(palpa_pose pose, dvec by);

/* Follows the second mesh from one pose to another, and counts the steps in which the depth changes
 * by more than any of its points has moved, plus this share of the depth. A turn can open or close
 * a way out, so there a step does not count if a cold search bears out its deeper end. */
int count_leaps(const parting *p, palpa_pose from, palpa_pose to, int steps, double share);

#endif
