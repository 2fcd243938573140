/* What joins a tool to its handle, in the world's units. The tick and the simulation each have a
 * copy of the tool on it. */
#ifndef PAL_HAPTICS_COUPLING_H
#define PAL_HAPTICS_COUPLING_H

#include "dynamics/drive_records.h"
#include "palpa/haptics.h"

/* In the coordinates of the tool's body. */
typedef struct pal_hinge {
    dvec point, axis; /* the second of unit length */
} pal_hinge;

/* The springs are isotropic, and act at the origin of the body's pose. */
typedef struct pal_coupling {
    pal_spring moving, turning;
    pal_spring jaw; /* of each, about its hinge, towards the commanded angle over jaw_count */
    double mass;    /* kg, of the tick's copy; its inertia is in the springs' proportion */
    double reach;   /* m: of the tool's bodies from the handle */
    double norm[6]; /* under a generalized penalty: its inertia for a mass of 1; else zeros */
    bool has_weight;
    uint32_t jaw_count;
    pal_hinge hinges[2];
    double first_jaw_angle, grasp_angle; /* as in palpa_tool_def */
    bool has_trocar;
    dvec trocar, shaft; /* as there; the second of unit length */
} pal_coupling;

#endif
