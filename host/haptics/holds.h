/* What holds a scene's bodies besides their pins: each point of a tie, and each loaded contact. */
#ifndef PAL_HAPTICS_HOLDS_H
#define PAL_HAPTICS_HOLDS_H

#include "haptics/tangent.h"

#define PAL_HOLD_NODES 8

/* A point moves by the sum over its nodes of weight u + u x arm. A node may come twice. */
typedef struct pal_restraint {
    uint32_t count, nodes[PAL_HOLD_NODES];
    double weights[PAL_HOLD_NODES];
    dvec arms[PAL_HOLD_NODES];
    dvec normal; /* along which alone it is held; zero if it is held every way */
} pal_restraint;

/* Replaces tangent->holds. Waits. */
palpa_status pal_list_holds(pal_tangent *tangent, const pal_compliance_query *query);

#endif
