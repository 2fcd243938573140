/* A scene's layered bodies and their obstacles, as the engine has them. */
#ifndef PAL_DYNAMICS_LAYERED_WORLD_TROUPE_H
#define PAL_DYNAMICS_LAYERED_WORLD_TROUPE_H

#include "dynamics/layered/world/layered.h"

struct pal_troupe {
    pal_stage *stage;
    palpa_body **bodies; /* for each surface */
    size_t layer_count, count;
    bool has_report; /* whether the stage's is of the step that the scene took last */
    pal_layer_input *inputs;
    pal_obstacle_move *moves;
    /* For each surface. An animated one has its vertices four times: at the start and the end of
     * the step, and then of the interval. */
    double **courses;
    bool *is_off; /* for each layer and each surface */
};

#endif
