/* The inside of a linkage. Its segments are the leaves of an assembly tree, whose other nodes are
 * the joints. Segments that frozen joints weld together make one body of the hybrid, and a step
 * sees nothing but those bodies.
 *
 * Spatial vectors have the world's axes, and are taken at their own body's origin, so that a small
 * link far away loses no digits. An acceleration is that of the body's point there. */
#ifndef PAL_ARTICULATION_LINKAGE_H
#define PAL_ARTICULATION_LINKAGE_H

#include "articulation/linkage_algebra.h"
#include "articulation/robot.h"
#include "palpa/linkage.h"
#include "runtime/error.h"

#define PAL_NONE UINT32_MAX
#define PAL_LARGEST_INPUT 1e30
#define PAL_REFUSE_LINKAGE(error, ...)                                                             \
    PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "linkage: " __VA_ARGS__)

/* The efforts that a joint's constraints took in the last step, which start the next. */
enum {
    PAL_MOTOR_MEMORY = 0,
    PAL_FRICTION_MEMORY = 3,
    PAL_LIMIT_MEMORY = 6,
    PAL_MIMIC_MEMORY = 8,
    PAL_MEMORY_COUNT
};

/* A segment and its joint. */
typedef struct pal_limb {
    const pal_segment *segment;
    const palpa_joint_def *joint;
    uint32_t freedom_count;
    uint32_t follower; /* the next mimic of the same leader */
    bool is_active;
    bool is_wanted;      /* while joints are switched */
    bool is_constrained; /* by limits, dry friction or a leader */
    double stiffness, damping;
    pal_mass mass;       /* regularised */
    pal_mass stout_mass; /* more so, for divide and conquer */
    palpa_motor motor;
    double tension; /* N: what its joint passed on in the last step */
    double memory[PAL_MEMORY_COUNT];
} pal_limb;

/* Node s is the joint of segment s, and node segment_count + s that segment alone. A joint's `far`
 * assembly starts with its segment, and hangs from its `near` one. Node 0 has only a far one. */
typedef struct pal_assembly {
    uint32_t near, far, above;
    uint32_t top;  /* its first segment, whose frame it has */
    uint32_t tail; /* the joint by which the rest of its chain hangs from it, if any */
    uint32_t joint_count, active_count;
    bool is_branch;    /* the chain goes on from `near`, which is then all on one segment */
    bool is_loaded;    /* kept open, since a force acts within */
    bool has_rigid;    /* the next two are up to date */
    bool has_response; /* and its part of linkage_metric.c */
    rigid_inertia inertia;
    pal_spot reach; /* of the last segment of its chain */

    /* For the open nodes and their children. */
    uint32_t body, near_body; /* that have its top, and its joint's parent */
    pal_spot spot;            /* of its top, in that body */
} pal_assembly;

typedef struct pal_rigid_body {
    uint32_t segment, parent;
    uint32_t first_freedom, freedom_count;
    palpa_joint_type type;
    bool is_leaf;
    pal_spot mount; /* in its parent, where its joint is at 0 */
    pal_mass own_mass;

    /* Placed. */
    pal_spot spot;
    mat3 axes;
    vec3 arm; /* from its parent's origin */
    pal_mass mass;
    vec6 velocity;

    /* Loaded. */
    vec6 drift;   /* its acceleration while the joints have none */
    dquat back;   /* turns it to where it was a step ago */
    vec6 earlier; /* its velocity there, at the joints' present speeds */
    vec6 force;   /* what is left to accelerate it beyond its drift */
    rigid_inertia inertia;
    rigid_inertia carried; /* with all beyond it; see pal_weigh_hybrid() */

    /* Solved. */
    sym6 articulated;
    vec6 push, response, acceleration;
} pal_rigid_body;

typedef struct pal_freedom {
    vec6 axis;
    double speed;
    double effort, armature; /* of springs and dampers: they give effort - armature acceleration */
    double weight;           /* the effort that holds gravity */
    vec6 gain;
    double pivot; /* the armature, and once factored 1 over the whole inertia */
    double push, response, acceleration;
} pal_freedom;

/* A force within bounds that brings one acceleration to its target. It acts on one freedom or body,
 * or between two. */
typedef struct pal_link_row {
    uint32_t on[2];
    bool is_on_bodies;
    double ratios[2]; /* on freedoms */
    vec6 wrenches[2]; /* on bodies */
    vec3 direction;
    double target, low, high;
    double friction; /* above 0: the next two rows are its tangents */
    double softness; /* acceleration that it gives for each unit of force */
    double mobility; /* about the least that what it moves has, in those units */
    double *memory;

    double applied; /* a guess, and then the answer */
    double anchor, give, value, change, step, force, weight;
    double residual, search;
} pal_link_row;

/* What a joint was before a step began to change it. */
typedef struct pal_undo {
    uint32_t segment;
    double speeds[6];
} pal_undo;

/* What a body carries besides itself: it adds force - inertia acceleration. */
typedef struct pal_burden {
    sym6 inertia;
    vec6 force;
} pal_burden;

struct palpa_linkage {
    const palpa_robot *robot;
    palpa_linkage_def def;
    pal_spot base;
    uint32_t count;            /* of segments */
    uint32_t free_joint_count; /* that can be chosen */
    double *q, *v;
    pal_limb *limbs;
    bool is_regularised, is_chosen_by_hand;
    uint32_t countdown; /* steps until joints are chosen again */
    uint32_t load_mark; /* of the links that had loads at the last choice */
    palpa_linkage_report report;
    char note[400];

    pal_assembly *nodes;
    uint32_t *stack;
    uint32_t *order; /* the open nodes and their children, each after its children */
    uint32_t order_count;

    pal_rigid_body *bodies; /* each after its parent */
    pal_freedom *freedoms;
    uint32_t body_count, freedom_count;
    bool is_built, is_placed, is_weighed;
    const pal_burden *burdens; /* one for each body, or NULL; not for adaptive linkages */

    pal_link_row *rows;
    size_t row_count, row_capacity, joint_row_count;
    bool has_all_limits;

    pal_undo *undo;
    uint32_t undo_count;
    struct pal_conquest *conquest; /* made on first use */
};

static inline bool pal_is_open(const pal_assembly *node)
{
    return node->active_count || node->is_loaded;
}

static inline double pal_joint_coordinate(const palpa_linkage *linkage, const pal_segment *segment)
{
    return segment->multiplier * linkage->q[segment->first_q] + segment->offset;
}

/* linkage_tree.c */

void pal_plant_assembly_tree(palpa_linkage *linkage);

/* Adds mass to a segment, in its own frame. Only before the first step. */
void pal_add_segment_mass(palpa_linkage *linkage, uint32_t segment, rigid_inertia more);

/* For a joint and its mimics. It leaves their speeds alone. */
void pal_set_joint_active(palpa_linkage *linkage, uint32_t segment, bool is_active);

/* After a joint's coordinates have been changed from outside. */
void pal_touch_joint(palpa_linkage *linkage, uint32_t segment);

/* After its motor has. */
void pal_forget_response(palpa_linkage *linkage, uint32_t segment);

/* Of a segment in its parent. */
pal_spot pal_joint_spot(const palpa_linkage *linkage, uint32_t segment);

void pal_build_hybrid(palpa_linkage *linkage);

/* Returns the body that has a segment; `spot`, if not NULL, gets where it is in there. */
uint32_t pal_locate_segment(const palpa_linkage *linkage, uint32_t segment, pal_spot *spot);

/* linkage_hybrid.c */

/* Builds it and finds its poses and velocities, unless they are up to date. */
void pal_place_hybrid(palpa_linkage *linkage);

/* Finds `carried` and `weight`. */
void pal_weigh_hybrid(palpa_linkage *linkage);

/* The articulated-body algorithm. Between the first two, rows may add to `articulated` and `pivot`.
 * The last takes each `push`, which it uses up, to each `response`. */
void pal_begin_factoring(palpa_linkage *linkage);
void pal_factor_hybrid(palpa_linkage *linkage);
void pal_solve_hybrid(palpa_linkage *linkage);

/* linkage_forces.c */

/* Gravity, the velocities, springs, dampers, loads and efforts, over a step of dt or 0. */
void pal_load_hybrid(palpa_linkage *linkage, double dt, const palpa_linkage_input *input);

/* linkage_rows.c */

/* How far a joint has to go to `target`, for each freedom. NULL is its spring's rest. */
void pal_joint_error(const palpa_linkage *linkage, uint32_t segment, const double *target,
                     double *errors);

/* The speeds at which a position or velocity motor aims. Returns the effort that it gives for each
 * unit that it falls short by, which may be infinite. */
double pal_aim_motor(const palpa_linkage *linkage, uint32_t segment, double dt, double *speeds);

palpa_status pal_reserve_rows(palpa_linkage *linkage, size_t contact_count, palpa_error *error);

/* With a dt of 0, only the mimics. Unless `has_all_limits`, a limit that is far off is left out. */
void pal_add_joint_rows(palpa_linkage *linkage, double dt);

/* Whether the accelerations take a joint past a limit that was left out. */
bool pal_passes_a_limit(const palpa_linkage *linkage, double dt);

/* Three rows for each. */
void pal_add_contact_rows(palpa_linkage *linkage, double dt, const palpa_link_contact *contacts,
                          size_t count);
vec3 pal_contact_force(const palpa_linkage *linkage, size_t contact);

/* m: the most that a solved contact gives beyond its compliance. */
double pal_unmet_distance(const palpa_linkage *linkage, double dt,
                          const palpa_link_contact *contacts, size_t count);

/* linkage_impulses.c */

/* Finds each `acceleration` and `applied`. Rows miss their targets by at most `tolerance`, if it
 * converges. The residual is an acceleration too. */
palpa_linkage_report pal_solve_rows(palpa_linkage *linkage, double tolerance);

/* linkage_step.c */

palpa_status pal_check_linkage_dt(double dt, palpa_error *error);

/* Its loads and efforts. */
palpa_status pal_check_linkage_forces(const palpa_linkage *linkage,
                                      const palpa_linkage_input *input, palpa_error *error);

/* The three parts of a step with all joints active, for input that has been checked: finding the
 * accelerations, keeping their forces for the next step, and moving. */
palpa_status pal_solve_linkage(palpa_linkage *linkage, double dt, const palpa_linkage_input *input,
                               palpa_error *error);
void pal_keep_linkage_forces(palpa_linkage *linkage, const palpa_linkage_input *input);
void pal_move_linkage(palpa_linkage *linkage, double dt);

/* Adds to v each acceleration times dt. */
void pal_speed_up_hybrid(palpa_linkage *linkage, double dt);

/* linkage_conquest.c */

/* Frozen assemblies take far more room than open ones. */
palpa_status pal_reserve_conquest(palpa_linkage *linkage, bool with_frozen, palpa_error *error);
void pal_destroy_conquest(struct pal_conquest *conquest);

/* linkage_choice.c */

/* After pal_conquer(): the sum over all joints of (of_speed v + of_acceleration qdd)^2. */
double pal_sum_metric(palpa_linkage *linkage, double of_speed, double of_acceleration);

/* Leaves active only these leaders, which are marked as wanted, and clears the marks. `bodies` has
 * the joints that are active now. */
void pal_switch_joints(palpa_linkage *linkage, const uint32_t *wanted, uint32_t count);

/* A hash of the links that have loads, in any order. */
uint32_t pal_mark_loads(const palpa_linkage_input *input);

/* So many of the input's contacts have their forces in the rows. If it `widens`, the active joints
 * stay, and as many again join them. */
void pal_choose_joints(palpa_linkage *linkage, double dt, const palpa_linkage_input *input,
                       size_t solved_contacts, bool widens);

/* linkage.c */

palpa_status pal_check_motor(const palpa_linkage *linkage, uint32_t segment,
                             const palpa_motor *motor, palpa_error *error);
palpa_status pal_check_linkage_state(const palpa_linkage *linkage, const double *q, const double *v,
                                     palpa_error *error);

/* Takes coordinates that have been checked. What depends on those that stay is kept. */
void pal_put_coordinates(palpa_linkage *linkage, const double *q);

static inline bool pal_is_adaptive(const palpa_linkage *linkage)
{
    const size_t active = linkage->def.active;
    return ((active && active < linkage->free_joint_count) || linkage->def.tolerance > 0) &&
           !linkage->is_chosen_by_hand;
}

static inline bool pal_are_bounded(const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabs(numbers[i]) <= PAL_LARGEST_INPUT))
            return false;
    return true;
}

#endif
