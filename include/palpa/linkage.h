/* A robot in motion: exact or adaptive dynamics, motors, and contacts that the caller finds. It
 * runs on the host, in doubles. One thread at a time uses a linkage. */
#ifndef PALPA_LINKAGE_H
#define PALPA_LINKAGE_H

#include "palpa/robot.h"

typedef struct palpa_linkage palpa_linkage;

typedef struct palpa_linkage_def {
    size_t size;
    palpa_pose pose;   /* of the robot's frame in the world */
    double gravity[3]; /* m/s^2; default 0, 0, -9.81 */
    /* Only so many joints move in a step; the default, 0, is all. A floating base always moves, and
     * mimics move with their leaders. Neither counts. Where so few would jam in their contacts,
     * more move. */
    size_t active;
    /* Or, above 0: as few as leave out at most this share of the motion's metric. */
    double tolerance;
    uint32_t choice_interval; /* the most steps between two choices of those joints; default 10 */
    bool is_quasi_static;     /* every step starts at rest, as for pulling a chain into shape */
    bool ignores_springs;     /* the joints have no stiffness and no damping */
} palpa_linkage_def;

PALPA_API palpa_linkage_def palpa_default_linkage_def(void);

/* Borrows the robot. It starts at rest, at palpa_neutral_coordinates(). `def` may be NULL for the
 * defaults. On failure *linkage is NULL. */
PALPA_API palpa_status palpa_create_linkage(const palpa_robot *robot, const palpa_linkage_def *def,
                                            palpa_linkage **linkage, palpa_error *error);

/* Accepts NULL. */
PALPA_API void palpa_destroy_linkage(palpa_linkage *linkage);

/* What had to be changed in the robot's inertias, in words; NULL if nothing. */
PALPA_API const char *palpa_linkage_note(const palpa_linkage *linkage);

/* Either may be NULL: to keep it, or not to read it. */
PALPA_API palpa_status palpa_set_linkage_state(palpa_linkage *linkage, const double *q,
                                               const double *v, palpa_error *error);
PALPA_API void palpa_read_linkage_state(palpa_linkage *linkage, double *q, double *v);

/* In the world. The velocity is that of the link's origin. */
typedef struct palpa_link_motion {
    palpa_pose pose;
    double velocity[3], spin[3];
} palpa_link_motion;

/* For one link; or, with PALPA_NO_LINK, an array for all. */
PALPA_API palpa_status palpa_read_link_motion(palpa_linkage *linkage, uint32_t link,
                                              palpa_link_motion *motion, palpa_error *error);

typedef enum palpa_motor_mode {
    PALPA_MOTOR_OFF,
    PALPA_MOTOR_POSITION,
    PALPA_MOTOR_VELOCITY,
    PALPA_MOTOR_TORQUE
} palpa_motor_mode;

/* Its effort stays within the joint's max_effort. */
typedef struct palpa_motor {
    palpa_motor_mode mode;
    double
        target[4]; /* a coordinate, speed or effort; more than one number only for a ball joint */
    /* The gains. With both 0, it reaches its target within the step, if its limits allow. */
    double stiffness, damping;
    bool compensates_gravity;
} palpa_motor;

/* For the joint of that link, until it is set again. */
PALPA_API palpa_status palpa_set_motor(palpa_linkage *linkage, uint32_t link,
                                       const palpa_motor *motor, palpa_error *error);

/* In the world. */
typedef struct palpa_link_load {
    uint32_t link;
    double point[3], force[3], torque[3];
} palpa_link_load;

/* A link's point may come no more than `gap` further against the normal. All is in the world. */
typedef struct palpa_link_contact {
    uint32_t links[2]; /* the second is PALPA_NO_LINK for anything but this robot */
    double point[3];
    double normal[3];   /* towards the first link */
    double gap;         /* m, at the step's start */
    double velocity[3]; /* m/s, of that other thing there */
    double compliance;  /* m/N: how far it gives within the step; 0 if it does not */
    double friction;
    bool is_tie;     /* holds in every direction */
    double force[3]; /* N, on the first link: a guess, which the step replaces with the answer */
} palpa_link_contact;

/* What acts in one step. A zeroed one is nothing. */
typedef struct palpa_linkage_input {
    const palpa_link_load *loads;
    size_t load_count;
    palpa_link_contact *contacts;
    size_t contact_count;
    /* On the joints, laid out as v, beyond any motor and its limits; may be NULL. Unlike motors,
     * they make each choice of joints visit all of them. */
    const double *efforts;
} palpa_linkage_input;

/* One step, implicit in springs, dampers, motors, limits and contacts. `input` may be NULL. After a
 * failure the state is as it was. */
PALPA_API palpa_status palpa_step_linkage(palpa_linkage *linkage, double dt,
                                          const palpa_linkage_input *input, palpa_error *error);

typedef struct palpa_linkage_report {
    bool converged; /* if not, the step was still taken, with the forces found so far */
    uint32_t iterations;
    double residual; /* m/s or rad/s: about the most by which the solver missed its answer */
    double unmet;    /* m: the most that a contact or tie gave, beyond its compliance */
} palpa_linkage_report;

/* Of the last step that succeeded. Before any, or for NULL, it has converged with zeros. */
PALPA_API palpa_linkage_report palpa_report_linkage_step(const palpa_linkage *linkage);

typedef enum palpa_linkage_joints {
    PALPA_ACTIVE_JOINTS, /* the others are welded, and get 0 */
    PALPA_ALL_JOINTS     /* the exact answer, by divide and conquer where it is accurate */
} palpa_linkage_joints;

/* Of the present state, laid out as v: under gravity, springs, dampers, and the loads and efforts
 * of `input`, which may be NULL. Motors, limits, dry friction and contacts belong to steps. */
PALPA_API palpa_status palpa_find_linkage_accelerations(palpa_linkage *linkage,
                                                        const palpa_linkage_input *input,
                                                        palpa_linkage_joints joints, double *qdd,
                                                        palpa_error *error);

/* Sums of squares over the joints, but for a floating base. Here mimics move freely. */
typedef struct palpa_linkage_metrics {
    double velocity;
    double acceleration;        /* of the exact ones */
    double active_acceleration; /* the part of that in the active joints */
} palpa_linkage_metrics;

/* Under the same forces. It finds no acceleration within a frozen part. */
PALPA_API palpa_status palpa_measure_linkage(palpa_linkage *linkage,
                                             const palpa_linkage_input *input,
                                             palpa_linkage_metrics *metrics, palpa_error *error);

/* Returns their count. `is_active`, unless NULL, gets a flag for each link's joint. */
PALPA_API size_t palpa_read_active_joints(const palpa_linkage *linkage, bool *is_active);

/* Keeps to the joints of these links, and takes the speeds of the others as 0 from then on. NULL
 * gives the choice back to the linkage. Joints that freeze stop as in a plastic impact. */
PALPA_API palpa_status palpa_set_active_joints(palpa_linkage *linkage, const bool *is_active,
                                               palpa_error *error);

/* Chooses now, as for a step of dt without contacts; say, because a load has grown. It does
 * nothing if all joints move, or if they were set by hand. */
PALPA_API palpa_status palpa_choose_active_joints(palpa_linkage *linkage, double dt,
                                                  const palpa_linkage_input *input,
                                                  palpa_error *error);

#endif
