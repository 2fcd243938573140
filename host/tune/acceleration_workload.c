/* Batches of states of the arm, whose fingers slide and mimic, and of a floating chain of balls. */
#include <stdlib.h>

#include "palpa/robot_dynamics.h"
#include "palpa/robot_shapes.h"
#include "tune/workload.h"

typedef struct job {
    palpa_context *context;
    palpa_robot *robot;
    palpa_robot_batch *batch;
    float *numbers;
} job;

static palpa_status run_job(job *j, const palpa_robot_shape_def *shape, size_t count,
                            uint64_t *hash)
{
    PAL_TRY(palpa_make_robot(shape, &j->robot, pal_error(j->context)));
    PAL_TRY(palpa_create_robot_batch(j->context, j->robot, &j->batch));
    const palpa_robot_info *info = palpa_describe_robot(j->robot);
    const size_t each = count * info->coordinate_count;
    j->numbers = calloc(4 * each, sizeof *j->numbers);
    if (!j->numbers)
        return PAL_NO_MEMORY(pal_error(j->context));
    for (size_t i = 0; i < 3 * each; i++)
        j->numbers[i] = 2 * pal_scattered(i) - 1;
    palpa_robot_forces forces = palpa_default_robot_forces();
    forces.has_springs = true;
    size_t in_doubles = 0;
    PAL_TRY(palpa_find_batch_accelerations(
        j->batch, palpa_floats(j->numbers, count), palpa_floats(j->numbers + each, count),
        palpa_floats(j->numbers + 2 * each, count), &forces,
        palpa_floats(j->numbers + 3 * each, count), &in_doubles));
    pal_hash_bytes(hash, j->numbers + 3 * each, each * sizeof *j->numbers);
    pal_hash_bytes(hash, &(uint64_t){in_doubles}, sizeof(uint64_t));
    return PALPA_OK;
}

static palpa_status run_accelerations(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    const palpa_robot_shape shapes[] = {PALPA_ARM, PALPA_CHAIN};
    for (size_t i = 0; i < PAL_LENGTH(shapes); i++) {
        palpa_robot_shape_def shape = palpa_default_robot_shape_def(shapes[i]);
        shape.floats = shapes[i] == PALPA_CHAIN;
        shape.joints = PALPA_BALL_JOINTS;
        shape.count = size == PAL_TINY ? 2 : 6;
        shape.stiffness = 2;
        shape.damping = 0.25;
        job j = {.context = context};
        const palpa_status status = run_job(&j, &shape, size == PAL_TINY ? 19 : 20001, hash);
        palpa_destroy_robot_batch(j.batch);
        palpa_destroy_robot(j.robot);
        free(j.numbers);
        PAL_TRY(status);
    }
    return PALPA_OK;
}

const pal_workload pal_acceleration_workload = {"accelerations", run_accelerations};
