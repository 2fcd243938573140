/* A scene's layered bodies and their obstacles, as the engine has them. */
#ifndef PAL_DYNAMICS_LAYERED_WORLD_TROUPE_H
#define PAL_DYNAMICS_LAYERED_WORLD_TROUPE_H

#include "dynamics/layered/world/layered.h"

struct pal_troupe {
    pal_stage *stage;
    palpa_body **bodies; /* for each surface */
    size_t layer_count, count;
    bool has_report; /* whether the stage's is of the step that the scene took last */
    bool is_ahead;   /* whether its layers have taken the step that is about to begin */
    pal_layer_input *inputs;
    pal_obstacle_move *moves;
    /* For each surface. An animated one has its vertices four times: at the start and the end of
     * the step, and then of the interval. */
    double **courses;
    bool *is_off; /* for each layer and each surface */
};

/* For a scene whose shells sleep: has its layers take the whole step now. */
palpa_status pal_step_ahead(pal_scene *scene, double dt);

#endif
