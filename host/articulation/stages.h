/* A robot's segments, as the stages of kernels/articulation/stage_layout.h. */
#ifndef PAL_ARTICULATION_STAGES_H
#define PAL_ARTICULATION_STAGES_H

#include "articulation/robot.h"
#include "articulation/stage_layout.h"
#include "palpa/robot_dynamics.h"
#include "runtime/kernel.h"

typedef struct pal_stages {
    stage_counts counts;
    stage *stages;
    double *constants;
    uint32_t *ends; /* for each segment: after its last stage, which has its mass */
} pal_stages;

/* `stages` starts zeroed, and needs freeing even after a failure. */
palpa_status pal_make_stages(const palpa_robot *robot, pal_stages *stages, palpa_error *error);
void pal_free_stages(pal_stages *stages);

const pal_stages *pal_solver_stages(const palpa_robot_solver *solver);

/* Replaces NULL with the defaults. */
palpa_status pal_check_robot_forces(const palpa_robot *robot, const palpa_robot_forces **forces,
                                    palpa_error *error);

extern const pal_kernel *const pal_acceleration_kernels[];

#endif
