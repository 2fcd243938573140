/* The inside of tools. Whatever is not in a tool's ticker is constant, or the simulation's own. */
#ifndef PAL_HAPTICS_TOOL_H
#define PAL_HAPTICS_TOOL_H

#include "haptics/compliance.h"
#include "haptics/partners.h"
#include "haptics/rig.h"
#include "haptics/tick.h"

/* What a model found at a vertex of a soft body. */
typedef struct pal_node_past {
    uint64_t lineage;
    uint32_t vertex;
    bool was_carried; /* and then the last two are against its frame */
    dvec load;        /* as the members feel it */
    dvec drift;       /* m/s, that the load did not explain */
    dvec lag;         /* from where it was to where the model had it */
} pal_node_past;

typedef struct pal_node_history {
    size_t count;
    double repeated, whole; /* running sums of drift times the last drift, and times itself */
    pal_node_past items[PAL_MAX_NODES];
} pal_node_history;

struct palpa_tool {
    palpa_haptics *haptics;
    palpa_tool_def def;
    pal_coupling coupling;
    pal_member member;    /* as every model has it, but for its state */
    palpa_body *parts[3]; /* its body, and its jaws */
    palpa_pose seats[3];  /* of those in its body's coordinates, when it was added */

    pal_rig *rig;
    bool is_kinematic; /* under a penalty, and then it has no rig */
    pal_compliance *compliance;
    pal_sample sample;        /* that the step under way, or the last, was aimed at */
    double period;            /* s on the tick's clock since the one before */
    pal_node_history history; /* of the last model */
    size_t contacts;
    uint64_t models;
    double model_ms;

    pal_ticker ticker;
};

struct palpa_haptics {
    palpa_world *world;
    palpa_tool *tools[PALPA_MAX_TOOLS];
    atomic_size_t tool_count;
    double step;               /* s: the last that was aimed for */
    pal_pile partners;         /* pal_partner, for each body of the scene in its order */
    uint64_t round;            /* of publishing */
    struct pal_sketch *sketch; /* work space */
};

void pal_free_tool(palpa_tool *tool);

/* The one that has this body as a part, or NULL. */
palpa_tool *pal_tool_with(const palpa_haptics *haptics, const palpa_body *body);

#endif
