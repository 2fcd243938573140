/* Branch and bound for the points of a stage's runs that are farthest from other runs. */
#ifndef PAL_DEPTH_HAUSDORFF_SEARCH_H
#define PAL_DEPTH_HAUSDORFF_SEARCH_H

#include "depth/hausdorff_stage.h"
#include "palpa/hausdorff.h"

/* In the meshes' own unit of length. */
typedef struct pal_precision {
    double tolerance; /* once raised */
    double slack;     /* more than a distance is off by */
    double loss;      /* more than cuts lose of a triangle's outline */
    double window;    /* by which a part may exceed the farthest distance, and still be settled */
} pal_precision;

palpa_status pal_check_tolerance(palpa_context *context, double tolerance);

/* For points that are at most `span` apart, and vertices that are off by `blur`. */
pal_precision pal_choose_precision(const pal_setting *setting, double span, double blur,
                                   double tolerance);

/* One way to measure. Neither run is empty. */
typedef struct pal_task {
    pal_slot_run from, to;
    uint32_t side;   /* the mesh that `from` is of */
    uint32_t answer; /* tasks with the same one are searched for the farthest point of them all */
} pal_task;

typedef struct pal_farthest {
    pal_outcome outcome;
    uint32_t slot, side;
} pal_farthest;

/* A slot of a task's `from` to try first. */
typedef struct pal_lead {
    uint32_t task, slot;
} pal_lead;

typedef struct pal_depth_survey {
    const pal_setting *setting;
    pal_precision precision;
    const pal_task *tasks;
    const pal_lead *leads;
    size_t task_count, lead_count, answer_count;
    palpa_progress progress;
} pal_depth_survey;

/* Working memory, kept between searches. Zeroed is empty. */
typedef struct pal_surveyor {
    pal_buffer targets_on_device, tally, inputs, outputs, parts_on_device;
    pal_farthest *answers;
    bool *led; /* for each answer: whether a lead is for it */
    pal_target *targets;
    pal_group *groups;
    uint64_t *uncovered; /* for each group, once it is sifted */
    pal_face_piece *waiting, *parts;
    pal_outcome *outcomes;
    size_t answer_room, led_room, target_room, group_room, uncovered_room, waiting_room, part_room,
        outcome_room;
} pal_surveyor;

void pal_release_surveyor(palpa_context *context, pal_surveyor *surveyor);

/* On a stage that has been raised. Fills in the survey's answers. Waits. */
palpa_status pal_run_survey(pal_surveyor *surveyor, const pal_depth_stage *stage,
                            const pal_depth_survey *survey, palpa_deviation *answers);

extern const pal_kernel *const pal_hausdorff_kernels[];

#endif
