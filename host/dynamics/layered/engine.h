/* The engine of layered bodies, which knows nothing of worlds. See docs/layered_method.md.
 *
 * A layer is one body, and has all of its lasting state on the host. A stage steps some layers
 * among obstacles, and holds nothing that decides a result: make a new one whenever the cast
 * changes. All is in SI units and in the world's axes. Messages go to the context, and calls expect
 * the default floating-point mode. */
#ifndef PAL_DYNAMICS_LAYERED_ENGINE_H
#define PAL_DYNAMICS_LAYERED_ENGINE_H

#include "dynamics/touch_record.h"
#include "palpa/linkage.h"
#include "palpa/skin.h"
#include "runtime/context.h"

typedef struct pal_layer pal_layer;
typedef struct pal_stage pal_stage;

typedef struct pal_layer_def {
    const palpa_skin *skin;      /* borrowed */
    const palpa_robot *skeleton; /* borrowed; its links are the bones. NULL for a rigid core */
    bool is_driven;              /* a rigid core that goes where pal_drive_layer() says */
    double core_density;         /* of a rigid core */
    double young, poisson, density, damping, viscosity, friction; /* as for a soft body */
    const double *youngs; /* in place of young: one for each triangle; may be NULL */
    double thickness;     /* of contact; 0 scales it to the body */
    bool self_contact;
} pal_layer_def;

/* Checks every number. It starts at rest, with the skin's coordinates as the world's, and a
 * skeleton at its neutral coordinates. On failure *made is NULL. */
palpa_status pal_create_layer(palpa_context *context, const pal_layer_def *def, pal_layer **made);

/* Comes after the end of its stages. Accepts NULL. */
void pal_destroy_layer(pal_layer *layer);

/* Puts it at a pose, with the skin undeformed and moving with the bones. `q` and `v` are the
 * skeleton's, and NULL for the neutral ones and for rest. `velocity`, of the centre of mass, and
 * `spin` are added if the root is free, and may be NULL. A refusal changes nothing. */
palpa_status pal_place_layer(pal_layer *layer, palpa_pose pose, const double *q, const double *v,
                             const double *velocity, const double *spin);

/* Gives a skeleton other speeds, which the skin then shares, and keeps its deformation. */
palpa_status pal_set_layer_speeds(pal_layer *layer, const double *v);

/* A skin that lies a little within another surface is pressed clear of it before its first step,
 * and after it has been placed. This asks for that again, say because an obstacle has appeared. */
void pal_unseat_layer(pal_layer *layer);
bool pal_is_layer_seated(const pal_layer *layer);

/* A driven core reaches this pose of the skin's coordinates at the end of the next advance. */
palpa_status pal_drive_layer(pal_layer *layer, palpa_pose pose);

/* For setting motors and reading q and v. Change its state only through the layer. */
palpa_linkage *pal_layer_linkage(const pal_layer *layer);

typedef struct pal_layer_info {
    size_t node_count;
    size_t bone_count; /* the skeleton's links, or 1 */
    double mass, size, thickness, friction;
    const double *masses; /* of the nodes; the bones carry the rest */
    palpa_pose pose;      /* as it was last placed */
} pal_layer_info;

const pal_layer_info *pal_describe_layer(const pal_layer *layer);

/* Each has 3 numbers for each node, or is NULL. Displacements have the skin's own axes. */
void pal_read_layer(const pal_layer *layer, double *positions, double *velocities,
                    double *displacements);

/* One for each bone. A rigid core has the pose of the skin's coordinates. */
void pal_read_layer_bones(const pal_layer *layer, palpa_link_motion *motions);

typedef struct pal_layer_momentum {
    double centre[3], linear[3];
    double angular[3]; /* about that centre of mass */
} pal_layer_momentum;

pal_layer_momentum pal_measure_layer(const pal_layer *layer);

/* All that decides its later steps, to the bit, motors included. `bytes` needs no alignment.
 * Restoring refuses what no such layer could have saved, and then changes nothing. */
size_t pal_layer_state_size(const pal_layer *layer);
void pal_save_layer(const pal_layer *layer, void *bytes);
palpa_status pal_restore_layer(pal_layer *layer, const void *bytes);

/* Triangles that go where they are told. The arrays are only read while the stage is made. */
typedef struct pal_obstacle {
    const double
        *vertices; /* in its own coordinates; or, if it deforms, in the world at any time */
    const uint32_t *triangles;
    size_t vertex_count, triangle_count;
    bool deforms;
    double friction, thickness;
} pal_obstacle;

/* Surfaces are numbered with the layers first, and then the obstacles. Borrows the layers, of which
 * there is at least one. On failure *made is NULL. */
palpa_status pal_create_stage(palpa_context *context, pal_layer *const *layers, size_t layer_count,
                              const pal_obstacle *obstacles, size_t obstacle_count,
                              pal_stage **made);

/* Accepts NULL. */
void pal_destroy_stage(pal_stage *stage);

/* Switches contact between two surfaces off, or on again. */
void pal_switch_stage_pair(pal_stage *stage, size_t first, size_t second, bool on);

/* At the start and the end of an advance, between which it goes at constant speed. */
typedef struct pal_obstacle_move {
    palpa_pose poses[2];
    const double *vertices[2]; /* in their place, if it deforms */
} pal_obstacle_move;

typedef struct pal_node_force {
    uint32_t node;
    double force[3];
} pal_node_force;

/* Pulls with stiffness (anchor - where the node is at the end of each substep). */
typedef struct pal_node_tie {
    uint32_t node;
    double stiffness; /* N/m; above 0 */
    double anchor[3],
        velocity[3]; /* where it is at the end of the advance, and how it goes there */
    double force[3]; /* gets the mean over the advance */
} pal_node_tie;

/* What acts on one layer. The caller has checked it. */
typedef struct pal_layer_input {
    const pal_node_force *forces;
    pal_node_tie *ties;
    const palpa_link_load *loads; /* on bones */
    size_t force_count, tie_count, load_count;
} pal_layer_input;

typedef struct pal_advance {
    double dt, gravity[3];
    double longest_substep;         /* 0 for 1/60 s. Fast turns and retries shorten it */
    uint32_t passes;                /* of the decoupled solve; 0 for as many as it needs */
    const pal_obstacle_move *moves; /* one for each obstacle */
    const pal_layer_input *inputs;  /* one for each layer; may be NULL */
    /* Unless NULL, called before each try of a substep, with the share of dt at which that ends. */
    palpa_status (*before_substep)(void *caller, double share);
    void *caller;
} pal_advance;

/* Nothing crosses. After a failure the layers are as they were. */
palpa_status pal_advance_stage(pal_stage *stage, const pal_advance *advance);

typedef struct pal_stage_contact {
    pal_touch_contact touch; /* for its features, weights and normal; the rest is in other units */
    double point[3], gap;    /* on side 1, and between the sides, at the substep's end */
    double force[3];         /* on side 0 */
} pal_stage_contact;

/* What two surfaces did to each other in all. The first is the lower, and so a layer. */
typedef struct pal_stage_pair {
    uint32_t surfaces[2];
    double impulse[3], moment[3]; /* on the first; the moment is about the report's origin */
} pal_stage_pair;

/* Of the last advance, if it succeeded. Lasts until the next. */
typedef struct pal_stage_report {
    const pal_stage_contact *contacts; /* that pushed in the last substep */
    const pal_stage_pair *pairs;
    size_t contact_count, pair_count;
    double origin[3];
    uint32_t substeps, retries, passes, sweeps, rounds;
} pal_stage_report;

const pal_stage_report *pal_report_stage(const pal_stage *stage);

#endif
