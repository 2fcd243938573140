/* Devices that need no hardware: a replayed trajectory, and a simulated handle in a simulated
 * hand. Everything here is in the device's frame. Their callbacks take no lock and allocate
 * nothing. What they hold may be read only while no other thread ticks them. */
#ifndef PALPA_HAND_H
#define PALPA_HAND_H

#include "palpa/haptics.h"

typedef struct palpa_waypoint {
    double time; /* s */
    palpa_handle handle;
} palpa_waypoint;

/* Times never fall, and two that are equal make a jump. The handle goes between rows at constant
 * speed, and stays at the first and the last. */
typedef struct palpa_trajectory {
    const palpa_waypoint *rows;
    size_t count;
} palpa_trajectory;

/* One tick's result. */
typedef struct palpa_felt {
    double time; /* s */
    palpa_feedback feedback;
} palpa_felt;

typedef struct palpa_replay palpa_replay;

typedef struct palpa_replay_def {
    size_t size;
    /* Copied. A row with a NaN is a lost reading: there is none between its neighbours. */
    palpa_trajectory trajectory;
    size_t room; /* for the record: that many of the first ticks are kept; default 0 */
    /* Is handed every feedback too. May be NULL. */
    void (*write)(void *user, double time, const palpa_feedback *feedback);
    void *user;
} palpa_replay_def;

PALPA_API palpa_replay_def palpa_default_replay_def(void);

/* Sets the `read`, `write` and `user` of `device`. On failure *replay is NULL. */
PALPA_API palpa_status palpa_create_replay(const palpa_replay_def *def, palpa_haptic_device *device,
                                           palpa_replay **replay, palpa_error *error);

/* Comes after the last tick. Accepts NULL. */
PALPA_API void palpa_destroy_replay(palpa_replay *replay);

typedef struct palpa_force_record {
    const palpa_felt *rows;
    size_t count;
} palpa_force_record;

/* A row for each tick, and so none for the zero that a stop writes. Lives as long as the replay. */
PALPA_API palpa_force_record palpa_replay_record(const palpa_replay *replay);

/* A handle with mass, which the rendered force and the hand both move. */
typedef struct palpa_hand palpa_hand;

typedef struct palpa_hand_def {
    size_t size;
    palpa_handle start;     /* at rest there, at time 0 */
    double mass;            /* kg; default 0.1 */
    double inertia;         /* kg m^2, about every axis; default 1e-4 */
    double damping;         /* N s/m: the mechanism's own; default 1 */
    double angular_damping; /* N m s/rad; default 1e-3 */
    /* m and rad: a reading is a multiple of these; 0, the default, for exact readings. */
    double encoder_step, angular_encoder_step;
    bool is_delayed; /* a force acts from the next tick on, and not at once; default true */

    /* The hand draws the handle after this, which is copied, and commands its jaw. With no rows,
     * the default, it only pushes. */
    palpa_trajectory trajectory;
    double grip_stiffness;         /* N/m; default 200 */
    double grip_damping;           /* N s/m; default 2 */
    double angular_grip_stiffness; /* N m/rad; default 0.2 */
    double angular_grip_damping;   /* N m s/rad; default 2e-3 */
    double push[3], twist[3];      /* N and N m: constant, besides the grip */
} palpa_hand_def;

PALPA_API palpa_hand_def palpa_default_hand_def(void);

/* Sets the `read`, `write` and `user` of `device`. Each `read` moves the handle on to its time,
 * with the force held. On failure *hand is NULL. */
PALPA_API palpa_status palpa_create_hand(const palpa_hand_def *def, palpa_haptic_device *device,
                                         palpa_hand **hand, palpa_error *error);

/* Comes after the last tick. Accepts NULL. */
PALPA_API void palpa_destroy_hand(palpa_hand *hand);

typedef struct palpa_hand_state {
    double time;                 /* s: of the last reading */
    palpa_handle handle;         /* the true one, before the encoders */
    double velocity[3], spin[3]; /* m/s and rad/s */
    palpa_feedback feedback;     /* the last that was written */
    double work;       /* J: done on the handle by the rendered force and torque, so far */
    double dissipated; /* J: by the mechanism's own damping, so far */
} palpa_hand_state;

PALPA_API palpa_hand_state palpa_read_hand(const palpa_hand *hand);

#endif
