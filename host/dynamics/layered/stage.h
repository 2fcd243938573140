/* The inside of a stage. The device works in units of length and mass that are powers of two near
 * the first layer's size and nodes, and about an origin that follows the layers. */
#ifndef PAL_DYNAMICS_LAYERED_STAGE_H
#define PAL_DYNAMICS_LAYERED_STAGE_H

#include "dynamics/layered/layer.h"
#include "dynamics/layered/touch.h"
#include "geometry/list.h"

/* A layer on the stage. */
typedef struct pal_actor {
    pal_layer *layer;
    uint32_t first_node, first_bone;
    char *saved;             /* its state before the advance */
    double *before, *joints; /* its linkage's before the substep, and then after the drag */
    palpa_pose start;        /* of a driven core, before the advance */
    vec3 about;              /* its root, before the substep */
    vec6 momentum;           /* of its bones then, about that */
    vec3 centre;             /* of their mass then, from that */
    vec6 weight;             /* of its bones, with the loads on them, about that */
} pal_actor;

/* A bone in one substep. Spatial vectors are taken at its origin at the start, as in a linkage. */
typedef struct pal_stage_bone {
    pal_spot start, end; /* its carriage */
    vec3 origin;         /* in the world */
    sym6 skin;           /* the inertia of the part of the skin that follows it */
    sym6 springs;        /* of the contacts, each shared out among its bones */
    vec6 load;           /* of skin and contacts, as last measured */
    vec6 acceleration;   /* with which that was */
    vec6 guess, change;  /* the first acceleration, and the last pass's change */
    vec6 search, inertial, residual, product, response; /* of conjugate gradients */
} pal_stage_bone;

/* A bone's part in a row. */
typedef struct pal_lever {
    uint32_t bone;
    double weight; /* negative on side 1 */
    vec3 arm;
} pal_lever;

/* What the host knows of a row. */
typedef struct pal_row_source {
    pal_touch_contact touch; /* of a contact */
    pal_node_tie *tie;
    uint32_t surfaces[2];
    uint32_t island; /* while they are sorted */
} pal_row_source;

/* The skin under a contact, or its core once that is reached: a spring that only pushes, and whose
 * friction slips at a bound. All is in the stage's units, for bones that have not changed. */
typedef struct pal_cushion {
    double firmness, grip; /* stiffness along the normal and across, in series with the give */
    double squeeze;        /* along the normal */
    vec3 shear;            /* across, with what has slipped */
    double pressure;       /* these two are its anchor: the push at which it has no give */
    vec3 rub;
} pal_cushion;

/* A contact or a tie, with the skin under it condensed. */
typedef struct pal_bone_spring {
    uint32_t row, first_lever, lever_count;
    vec3 point, end; /* where it acts, and where it is at the end */
    vec3 normal;
    double friction, give;
    bool acts;               /* as it is linearised */
    pal_cushion cushions[2]; /* a tie has none */
    /* Linearised, it gives force - stiffness change of acceleration: in N and kg. */
    vec3 force;
    sym3 stiffness;
    /* How far the bones move it in Newton's iterate and the push that they then bear; and how much
     * more the next solve makes those. In the stage's units. */
    vec3 move, push, more_move, more_push;
} pal_bone_spring;

/* An array of the host that grows. */
#define PAL_STAGE_LIST(type)                                                                       \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, room;                                                                        \
    }

palpa_status pal_widen_stage_list(pal_stage *stage, void *items, size_t *room, size_t count,
                                  size_t size);

/* Makes room for so many items, and keeps those that are there. */
#define PAL_MAKE_ROOM(stage, list, wanted)                                                         \
    pal_widen_stage_list(stage, (void *)&(list).items, &(list).room, wanted, sizeof *(list).items)

/* Named as the kernels' arguments. */
typedef struct pal_stage_buffers {
    pal_buffer slices, links, runs, shares, share_nodes, steps, bones, systems, sums, claims;
    pal_buffer displacements, velocities, pulls, starts, ends, lifts, flights, bases, turns, pushes;
    pal_buffer shifts, others, rows, grips, islands, loads;
} pal_stage_buffers;

struct pal_stage {
    palpa_context *context;
    pal_actor *actors;
    pal_obstacle *obstacles; /* without their arrays */
    float *breadths;         /* for each surface: as in a skin_row */
    uint32_t actor_count, obstacle_count;
    uint32_t node_count, bone_count, run_count; /* nodes with their padding */
    double unit, mass_unit;
    double least_thickness, most_thickness; /* of any pair, in m */
    double least_depth;
    pal_touch *touch;
    pal_stage_buffers on;

    /* What is uploaded or read. */
    layer_step *steps;
    bone_step *bone_steps;
    bone_run *runs;
    run_sum *sums;
    float *quads[2];   /* four for each node */
    float *points[2];  /* three for each vertex of the largest deforming obstacle */
    palpa_pose *poses; /* two for each bone */
    bool has_pulls;

    /* The substep. */
    const pal_advance *advance;
    double from, to, h; /* shares of the advance, and seconds */
    int halvings;       /* that led to it */
    vec3 origin;
    pal_stage_bone *bones;
    pal_burden *burdens;
    uint32_t *leads; /* for each node */
    PAL_STAGE_LIST(pal_touch_contact) touches;
    PAL_STAGE_LIST(skin_row) rows, loose_rows;
    PAL_STAGE_LIST(pal_row_source) sources, loose_sources;
    PAL_STAGE_LIST(uint32_t) islands;
    PAL_STAGE_LIST(skin_load) loads;
    PAL_STAGE_LIST(pal_bone_spring) springs;
    PAL_STAGE_LIST(pal_lever) levers;
    bool is_crushed;
    uint32_t anchor_age; /* in solves */

    PAL_STAGE_LIST(pal_stage_contact) contacts;
    PAL_STAGE_LIST(pal_stage_pair) pairs;
    pal_stage_report report;
};

static inline vec3 pal_on_stage(const pal_stage *stage, vec3 point)
{
    return scale3(sub3(point, stage->origin), 1 / stage->unit);
}

static inline palpa_pose pal_stage_pose(const pal_stage *stage, pal_spot spot)
{
    return dquat_pose(spot.turn, dvec_of(pal_on_stage(stage, spot.at)));
}

/* What the guard keeps clear, in the stage's unit. It is less in a substep that has been halved
 * often, so that a crumpled skin need not be smoothed out in no time. */
static inline double pal_clearance(const pal_stage *stage)
{
    const int relief = stage->halvings > 5 ? 4 : stage->halvings > 1 ? stage->halvings - 1 : 0;
    return ldexp(stage->least_thickness / (8 * stage->unit), -relief);
}

/* The share of the way by which what starts too near, or too flat, comes out in this substep. */
static inline double pal_easing(const pal_stage *stage)
{
    return fmin(15 * stage->h, 0.25);
}

/* stage.c */

/* In m. */
double pal_pair_thickness(const pal_stage *stage, const uint32_t surfaces[2]);
double pal_pair_friction(const pal_stage *stage, const uint32_t surfaces[2]);

/* Moves the origin to the layers, and tells collision where the obstacles go between two shares of
 * the advance. */
void pal_set_scene(pal_stage *stage, double from, double to);

/* Tells collision where a layer's bones go. The linkage is at the end. */
void pal_pose_bones(pal_stage *stage, const pal_actor *actor);

/* seating.c: presses each layer that is not seated clear of what it overlaps. */
palpa_status pal_seat_layers(pal_stage *stage);

/* skin_solve.c: the launches. Only those that say so wait. */

palpa_status pal_upload_skins(pal_stage *stage);
palpa_status pal_download_skins(pal_stage *stage); /* waits */
palpa_status pal_begin_skins(pal_stage *stage);
palpa_status pal_place_skins(pal_stage *stage, bool distributes);
palpa_status pal_land_skins(pal_stage *stage, bool swells);

/* After pal_place_skins(): meets the rows where they are. `is_last` takes more care. */
palpa_status pal_grip_skins(pal_stage *stage, bool is_fresh, bool is_last);

/* Solves for the skins while the bones keep their move, and reads `sums` and `loads`. Waits. */
palpa_status pal_relax_skins(pal_stage *stage);

/* Lands the skins and reads `sums`. Waits. */
palpa_status pal_sum_skins(pal_stage *stage);
palpa_status pal_finish_skins(pal_stage *stage);

/* skin_rows.c: makes the rows of `touches` and of the ties, and uploads them. */
palpa_status pal_make_skin_rows(pal_stage *stage);

/* bone_springs.c */

/* Makes the springs of `loads`. */
palpa_status pal_condense_skins(pal_stage *stage);

/* Gives each bone its `load` and its `springs`. If they are `changed`, the load is that after the
 * bones' last change. */
void pal_load_bones(pal_stage *stage, bool changed);

/* Of a row's acceleration, by the bones' last change. */
vec3 pal_spring_change(const pal_stage *stage, const pal_bone_spring *spring);

/* The force that a spring has after the bones' last change. */
vec3 pal_spring_force(const pal_stage *stage, const pal_bone_spring *spring);

/* Gives each bone, as `product`, what its `springs` overstate for the accelerations in `search`.
 * Returns whether any row has several bones. */
bool pal_apply_overstatement(pal_stage *stage);

/* cushions.c: Newton's method for the contacts of the condensed skeletons. */

/* Newtons for each unit of push. */
static inline double pal_force_unit(const pal_stage *stage)
{
    return stage->mass_unit * stage->unit / (stage->h * stage->h);
}

/* From its row's load, and linearised for a first solve. */
void pal_shape_spring(const pal_stage *stage, pal_bone_spring *spring);

/* After a solve: moves the iterate towards it, all the way if it is the first. Returns whether the
 * solve has met every contact's law closely enough. Sets `is_crushed`. */
bool pal_follow_solve(pal_stage *stage, bool is_first);

/* At the iterate. Friction is taken along its tangent, or else along its secant, which is never too
 * soft and so needs no search. */
void pal_linearise_springs(pal_stage *stage, bool along_tangent);

/* bone_solve.c. Each leaves the linkages at the end of the substep, and fills `bone_steps`. */

/* Keeps the start, and guesses the move. */
palpa_status pal_begin_bones(pal_stage *stage);

/* One pass. `amiss` gets its change, as a multiple of what would be small enough to stop at. */
palpa_status pal_solve_bones(pal_stage *stage, double *amiss);

/* Takes the linkages back to the start. */
palpa_status pal_rewind_bones(pal_stage *stage);

/* Adds to each free layer the rigid motion that makes its momentum what the forces say. */
void pal_mend_momenta(pal_stage *stage);

#endif
