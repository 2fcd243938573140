/* How deep two bodies lie in each other, at points of their surfaces. */
#ifndef PAL_DYNAMICS_TIES_SURVEY_H
#define PAL_DYNAMICS_TIES_SURVEY_H

#include "dynamics/ties/shape.h"

/* A vertex; a point of a triangle, amid the edges that pierce it; a point of an edge, between the
 * places where it pierces the other; or where it passes near an edge or a corner of the other.
 * Surfaces that cross always give one that is inside. */
typedef struct pal_sample {
    pal_probe nearest, ray; /* from just under it, so that flush sides count as overlapping */
    pal_spot spot;
    dvec outward; /* of its own body, or 0 if that has no inside */
    dvec exit;    /* in which its distance from the other grows */
    uint32_t key;
} pal_sample;

typedef struct pal_side {
    pal_shape shape;
    bool *tied;      /* for each vertex: whether it is left out */
    double *outward; /* likewise, as in a sample */
    double facing;   /* 1 if its triangles are wound outward, -1 if inward; 0 with no inside */
    pal_pile edges;  /* the probes from both ends of those near the other */
    double *hits;    /* for each triangle, the sum of the places where it is pierced, and a count */
    pal_pile samples;
} pal_side;

typedef struct pal_survey {
    pal_side sides[2];
    double thickness, margin;
    palpa_contacts near;
    double deepest;  /* of the samples that could come out; not negative */
    bool is_pierced; /* somewhere that could give way */
    bool is_caught;  /* whether a free edge leads to a pin that is inside what cannot move */
} pal_survey;

/* Samples what lies within `margin` of the other's box. Free it whatever the status. */
palpa_status pal_take_survey(palpa_body *const bodies[2], double margin, pal_survey *survey);
void pal_free_survey(pal_survey *survey);

static inline bool pal_is_stuck(const palpa_body *body, uint32_t v)
{
    return !pal_is_movable(body) || (pal_is_soft(body) && body->soft.pins[v] != PAL_UNPINNED);
}

/* Of a triangle: whether any corner is tied, and whether all are stuck. */
bool pal_is_tied_face(const pal_side *side, uint32_t triangle);
bool pal_is_stuck_face(const pal_side *side, uint32_t triangle);

/* Whether a contact between a sample of side k and a probe's place on the other would act. */
bool pal_can_give_way(const pal_survey *survey, size_t k, const pal_sample *sample,
                      const pal_probe *probe);

#endif
