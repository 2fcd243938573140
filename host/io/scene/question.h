/* A scene's key `plan`, as it was read. All of it is in world coordinates. */
#ifndef PAL_IO_SCENE_QUESTION_H
#define PAL_IO_SCENE_QUESTION_H

#include "io/scene/read.h"
#include "io/scene/robots.h"
#include "palpa/planner.h"
#include "palpa/scene_plan.h"

#define PAL_CATHETER_NAME "catheter"

typedef struct pal_question {
    palpa_mover mover;
    size_t body; /* that moves; or the catheter's vessel */
    uint64_t seed;
    double time_limit; /* 0 for the planner's own */
    double min[3], max[3];
    const palpa_course *course; /* the scene's one; or NULL */

    palpa_pose pose; /* the goal of the body, or of `link` */
    bool has_rotation;
    uint32_t link; /* may be PALPA_NO_LINK */
    double *q;     /* a robot's goal, but for what a pose sets */

    palpa_plan_method method;
    double clearance, self_clearance;
    bool slides, shortens, stays_inside;
    palpa_soft_plan_def soft;    /* only its options */
    palpa_catheter_def catheter; /* with no vessel and no search */
} pal_question;

/* Reads `plan`, if the scene has it, after all else. */
palpa_status pal_read_question(const pal_value *root, palpa_scene *scene);
void pal_free_question(pal_question *question);

/* Reads the plan's `body`, `method` and `goal`, which together say what moves. */
palpa_status pal_read_goal(const pal_value *plan, palpa_scene *scene);

#endif
