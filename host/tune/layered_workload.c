/* A snake is thrown at a floor while a tie holds its nose. */
#include <stdlib.h>

#include "dynamics/layered/engine.h"
#include "palpa/skin_shapes.h"
#include "runtime/float_mode.h"
#include "tune/workload.h"

typedef struct job {
    palpa_skin *skin;
    palpa_robot *skeleton;
    pal_layer *layer;
    pal_stage *stage;
    void *state;
} job;

static palpa_status run_job(palpa_context *context, pal_job_size size, job *j, uint64_t *hash)
{
    palpa_skin_shape_def shape = palpa_default_skin_shape_def(PALPA_SNAKE_SKIN);
    shape.node_count = size == PAL_TINY ? 100 : 6000;
    shape.bone_count = size == PAL_TINY ? 2 : 16;
    PAL_TRY(palpa_make_skin(&shape, &j->skin, &j->skeleton, pal_error(context)));
    const pal_layer_def def = {j->skin,        j->skeleton,     .young = 1e4,      .poisson = 0.3,
                               .density = 1e3, .friction = 0.5, .viscosity = 0.001};
    PAL_TRY(pal_create_layer(context, &def, &j->layer));
    const palpa_pose home = {.rotation = {1, 0, 0, 0}};
    PAL_TRY(pal_place_layer(j->layer, home, NULL, NULL, (const double[]){0, 0.25, -0.5}, NULL));
    const double corners[] = {-4, -4, -1e-3, 4, -4, -1e-3, 0, 4, -1e-3};
    const pal_obstacle floor = {corners, (const uint32_t[]){0, 1, 2}, 3, 1, false, 0.5, 1e-5};
    PAL_TRY(pal_create_stage(context, &j->layer, 1, &floor, 1, &j->stage));

    pal_node_tie tie = {.stiffness = 100, .anchor = {0, 0, 0.05}};
    const pal_advance advance = {.dt = 1.0 / 64,
                                 .gravity = {0, 0, -9.75},
                                 .passes = 2,
                                 .moves = &(pal_obstacle_move){.poses = {home, home}},
                                 .inputs = &(pal_layer_input){.ties = &tie, .tie_count = 1}};
    for (int step = 0; step < (size == PAL_TINY ? 1 : 4); step++)
        PAL_TRY(pal_advance_stage(j->stage, &advance));
    j->state = malloc(pal_layer_state_size(j->layer));
    if (!j->state)
        return PAL_NO_MEMORY(pal_error(context));
    pal_save_layer(j->layer, j->state);
    pal_hash_bytes(hash, j->state, pal_layer_state_size(j->layer));
    pal_hash_bytes(hash, tie.force, sizeof tie.force);
    return PALPA_OK;
}

static palpa_status run_layered(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    job j = {0};
    const fenv_t mode = pal_enter_default_mode();
    const palpa_status status = run_job(context, size, &j, hash);
    free(j.state);
    pal_destroy_stage(j.stage);
    pal_destroy_layer(j.layer);
    palpa_destroy_robot(j.skeleton);
    palpa_destroy_skin(j.skin);
    return pal_leave_default_mode(&mode, status);
}

const pal_workload pal_layered_workload = {"layered", run_layered};
