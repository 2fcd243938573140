/* An adaptive cloth as it is at a review, on the host. */
#ifndef PAL_DYNAMICS_ADAPTIVE_SURVEY_H
#define PAL_DYNAMICS_ADAPTIVE_SURVEY_H

#include "dynamics/adaptive/adaptive.h"

/* Two active triangles at an edge. More make one each, with the next. */
typedef struct pal_hinge {
    uint32_t corners[4]; /* the edge's ends, and then each triangle's third */
    uint32_t triangles[2];
} pal_hinge;

typedef struct pal_cloth_survey {
    palpa_body *body;
    state_slice *state;
    double *points, *velocities; /* three numbers for each vertex */
    pal_hinge *hinges;
    size_t hinge_count;
} pal_cloth_survey;

/* Free it whatever the status. */
palpa_status pal_survey_cloth(palpa_body *body, pal_cloth_survey *survey);
void pal_free_cloth_survey(pal_cloth_survey *survey);

/* m, at rest. */
double pal_longest_side(const palpa_body *body, pal_patch patch);

#endif
