/* Holding a robot's sweeps against samples of the exact intersection query. */
#ifndef TESTS_SWEEPS_H
#define TESTS_SWEEPS_H

#include "support/support.h"

typedef struct sweep_trial {
    palpa_sweeper_def def; /* with no clearance, and nothing allowed or held */
    size_t motion_count, sample_count;
    double spread, stride; /* of each coordinate: about its neutral value, and from the start */
    uint64_t seed;
} sweep_trial;

typedef struct sweep_tally {
    size_t free, at_start, obstacles, links;
} sweep_tally;

palpa_hierarchy *hierarchy_of_mesh(palpa_context *context, const palpa_mesh *mesh);
palpa_hierarchy *generated_room(size_t triangle_count, double free_radius);
palpa_sweeper *sweeper_of(palpa_context *context, const palpa_sweeper_def *def);

/* The first of the links that are fixed to this one; and the nearest group above that one that has
 * a surface. */
uint32_t group_of(const palpa_robot_def *def, uint32_t link);
uint32_t group_above(const palpa_robot_def *def, uint32_t link);

/* In either order. The array is of packed uint32. */
bool lists_pair(palpa_array pairs, uint32_t a, uint32_t b);

void blend_coordinates(const palpa_robot *robot, const double *from, const double *to, double time,
                       double *q);

/* No sample before a hit touches. Its two parts do, 1e-4 later, and its point is on them. */
sweep_tally check_against_samples(const sweep_trial *trial);

#endif
