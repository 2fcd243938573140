/* How far the vertices of soft bodies give under small forces. */
#ifndef PAL_HAPTICS_COMPLIANCE_H
#define PAL_HAPTICS_COMPLIANCE_H

#include "palpa/body.h"

#define PAL_MAX_NODES 64

typedef struct pal_soft_vertex {
    palpa_body *body; /* soft or cloth */
    uint32_t vertex;  /* in the caller's numbering */
} pal_soft_vertex;

typedef struct pal_compliance_query {
    const pal_soft_vertex *nodes; /* all different */
    size_t node_count;
    double horizon; /* s */
    /* Rigid bodies that the tick moves itself. Their contacts and ties hold nothing here. */
    palpa_body *const *absent;
    size_t absent_count;
    double pace; /* mean edges a second, of the fastest node; 0 if that is not known */
} pal_compliance_query;

/* For one tool. It keeps what speeds up the next query, which is mostly about the same nodes. */
typedef struct pal_compliance pal_compliance;

palpa_status pal_create_compliance(palpa_world *world, uint32_t scene, pal_compliance **compliance);

/* Accepts NULL. */
void pal_destroy_compliance(pal_compliance *compliance);

/* Does the one-off work for the scene's present bodies, which a query otherwise does. */
palpa_status pal_prepare_compliance(pal_compliance *compliance, double horizon);

/* Fills `matrix`, of 3 node_count rows and columns in m/N and the world's axes, with the nodes'
 * block of the inverse of M / horizon^2 + D / horizon + K, as the bodies are now: held by their
 * pins, their ties and their contacts. It is symmetric and positive semidefinite, and errs on the
 * stiff side. A pinned node has zeros. A matrix serves for 30 ms, or at a slow pace for up to 140
 * ms. No bit of the simulation changes. */
palpa_status pal_find_compliance(pal_compliance *compliance, const pal_compliance_query *query,
                                 double *matrix);

#endif
