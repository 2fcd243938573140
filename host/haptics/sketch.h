/* A model while the simulation's thread builds it. */
#ifndef PAL_HAPTICS_SKETCH_H
#define PAL_HAPTICS_SKETCH_H

#include "haptics/tool.h"

/* A model's life, in periods since its step's end: it comes one late, and fades after another. */
#define PAL_LIFE 2.5
#define PAL_HORIZON 1.5 /* of its compliance, in steps */

/* A contact as the simulation has it, in the world. */
typedef struct pal_encounter {
    const pal_partner *sides[2];
    dvec points[2];
    dvec normal, force; /* on side 0 */
    double gap;         /* that may yet close */
    bool is_tie;
    /* Of a side 1 that is not posed. */
    uint32_t vertices[4];
    double weights[4];
} pal_encounter;

/* The point of a soft side. */
typedef struct pal_footing {
    uint32_t count, nodes[4];
    double weights[4];
    dvec axes[3]; /* its touch's, in the world */
} pal_footing;

typedef struct pal_sketch {
    palpa_tool *tool;
    pal_model *model;
    palpa_body *parts[PAL_MAX_MEMBERS][3];
    pal_encounter encounters[PAL_MAX_TOUCHES]; /* one for each touch, as is the next */
    pal_footing footings[PAL_MAX_TOUCHES];
    pal_soft_vertex nodes[PAL_MAX_NODES];
    size_t node_count;
    pal_approach approaches[PAL_MAX_TOUCHES];
    palpa_body_contacts borne;
    double compliance[9 * PAL_MAX_NODES * PAL_MAX_NODES];
} pal_sketch;

/* Empties the slot that the tool publishes next, but for the tool itself. */
void pal_begin_sketch(pal_sketch *sketch, palpa_tool *tool);

/* Which member and part the body is; PAL_NO_MEMBER if none. */
pal_hold pal_find_hold(const pal_sketch *sketch, const palpa_body *body);

/* Makes a member of a free rigid body, of its tool, or of a carried soft body that has been read,
 * if there is room and it is none yet. */
palpa_status pal_enlist(pal_sketch *sketch, palpa_body *body);

/* Returns its place among the nodes, or PAL_MAX_NODES if there is no room. */
size_t pal_find_node(pal_sketch *sketch, palpa_body *body, uint32_t vertex);

/* Adds a touch, unless there is no room for it or for its nodes. Side 0 belongs to a member. */
bool pal_add_encounter(pal_sketch *sketch, const pal_encounter *encounter);

/* Adds a force that the simulation found to that of a touch. */
void pal_add_force(pal_sketch *sketch, size_t touch, dvec force);

/* Finds approaches between a member's part, at that pose, and another body. They are in the
 * sketch's array, and their number is returned. */
size_t pal_look_ahead(pal_sketch *sketch, const pal_partner *part, palpa_pose pose,
                      const pal_partner *other, size_t room);

/* The greatest gap that may close in the model's life. */
double pal_range_of(const pal_sketch *sketch);

pal_encounter pal_encounter_at(const pal_approach *approach, const pal_partner *part,
                               const pal_partner *other);

/* The stages, each in a file of its own. */
palpa_status pal_gather_contacts(pal_sketch *sketch);
palpa_status pal_soften_contacts(pal_sketch *sketch);
palpa_status pal_gather_depths(pal_sketch *sketch);

/* Gives the member of a penalty's tool its centre and its inertia. */
palpa_status pal_weigh_for_depth(palpa_tool *tool);

#endif
