/* Tools that a hand holds through a force-feedback device.
 *
 * Two threads take part. The simulation's steps the world, at whatever rate it can, and publishes
 * a model of each tool's contacts. The device's calls palpa_tick(), about every millisecond. */
#ifndef PALPA_HAPTICS_H
#define PALPA_HAPTICS_H

#include "palpa/body.h"

#define PALPA_MAX_TOOLS 8

/* The tools of one scene of a world. */
typedef struct palpa_haptics palpa_haptics;

/* Owned by its palpa_haptics. */
typedef struct palpa_tool palpa_tool;

/* What a device measures, in its own frame. */
typedef struct palpa_handle {
    palpa_pose pose;
    double jaw; /* rad: the commanded angle between the jaws; 0 is shut */
} palpa_handle;

/* Why a force is being held back. */
typedef enum palpa_tick_flag {
    PALPA_TICK_WAITING = 1,   /* there is no model yet */
    PALPA_TICK_STALLED = 2,   /* the simulation is overdue, and the force fades */
    PALPA_TICK_FAILED = 4,    /* its last step failed, and the force fades */
    PALPA_TICK_BAD_INPUT = 8, /* the handle or dt is not valid, and the force fades */
    PALPA_TICK_JUMPED = 16,   /* the pose jumped, and the tool is still being eased after it */
    PALPA_TICK_SATURATED = 32 /* the force or the torque is at the device's limit */
} palpa_tick_flag;

/* What the hand feels, in the device's frame. */
typedef struct palpa_feedback {
    double force[3];   /* N */
    double torque[3];  /* N m, about the handle */
    double jaw_torque; /* N m; above 0 opens */
    uint32_t flags;    /* palpa_tick_flag */
} palpa_feedback;

/* A device's place in the world and its limits. The limits are those at the hand. */
typedef struct palpa_haptic_device {
    /* Only palpa/servo.h calls these, once each for a tick. `time` is seconds since it began.
     * `read` returns false if it has no reading. Either may be NULL for a caller who ticks. */
    bool (*read)(void *user, double time, palpa_handle *handle);
    void (*write)(void *user, double time, const palpa_feedback *feedback);
    void *user;

    palpa_pose pose;     /* of its frame, in the world */
    double motion_scale; /* metres in the world for one of the handle; default 1 */
    double force_scale;  /* newtons at the hand for one in the world; default 1 */

    double max_force; /* N; default 10 */
    double stiffness; /* N/m: that of a rigid wall; default 500 */
    double damping;   /* N s/m, in contact; default 1.5, which makes touch passive at 1 kHz */
    /* For turning. By default, 0, each is the one above at the tool's reach from the handle. */
    double max_torque, angular_stiffness, angular_damping;
} palpa_haptic_device;

typedef enum palpa_haptic_model {
    /* The tool is a body of the world, on a spring to the handle. It passes through nothing. */
    PALPA_LINEAR_MODEL,
    /* The tool goes with the handle, and is pushed out of rigid bodies by stiffness times its
     * depth in them, as in palpa/depth.h. */
    PALPA_TRANSLATIONAL_PENALTY,
    PALPA_GENERALIZED_PENALTY
} palpa_haptic_model;

/* A free rigid body that is hinged to a tool, where it is when the tool is added. */
typedef struct palpa_jaw {
    palpa_body *body; /* NULL for none */
    double hinge[3];  /* m: a point of the axis, in the coordinates of the tool's body */
    double axis[3];   /* likewise; the jaw opens anticlockwise about it */
} palpa_jaw;

typedef struct palpa_tool_def {
    size_t size;
    /* Free and rigid; for a penalty, kinematic. The handle holds it at the origin of its pose. */
    palpa_body *body;
    palpa_haptic_model model;
    palpa_haptic_device device;
    double mass;     /* kg: the inertia that the hand feels; default 1e-5 */
    bool has_weight; /* whether the hand bears the weight of the tool's bodies; default false */

    /* Two jaws each turn by half of the commanded angle. One closes against the tool's body. */
    palpa_jaw jaws[2];
    double jaw_angle;      /* rad: between them as they are now */
    double jaw_stiffness;  /* N m/rad; default 0.5 */
    double max_jaw_torque; /* N m; default 0.05 */
    /* rad; default 0.05. Commanded below it, the jaws grasp what is between them, as in
     * palpa/tie.h, until they are commanded above twice that. 0 for never. */
    double grasp_angle;

    /* The line through the handle along `shaft` is kept through `trocar`. */
    bool has_trocar;
    double trocar[3]; /* m, in the world */
    double shaft[3];  /* in the body's coordinates; default 0, 0, 1 */
} palpa_tool_def;

PALPA_API palpa_tool_def palpa_default_tool_def(void);

/* Every call but palpa_tick() belongs to the thread that uses the world's context, and leaves its
 * message there. On failure *haptics is NULL. */
PALPA_API palpa_status palpa_create_haptics(palpa_world *world, palpa_haptics **haptics);

/* Lets go of the tools' bodies. Comes after the last tick, and before the world's end.
 * Accepts NULL. */
PALPA_API void palpa_destroy_haptics(palpa_haptics *haptics);

/* Other tools may tick meanwhile. Its bodies cannot be removed while it holds them.
 * On failure *tool is NULL and the world is unchanged. */
PALPA_API palpa_status palpa_add_tool(palpa_haptics *haptics, const palpa_tool_def *def,
                                      palpa_tool **tool);

/* Prepares the world and whatever the models need, so that first touch causes no stall, and
 * publishes a first model. Comes after the tools are added. */
PALPA_API palpa_status palpa_prepare_haptics(palpa_haptics *haptics);

/* One step of the simulation: palpa_aim_tools(), palpa_step_world() and palpa_publish_models(). */
PALPA_API palpa_status palpa_step_haptics(palpa_haptics *haptics, double dt);

/* For callers who step the world in another way, as with a scene. The first takes the handles as
 * the ticks last had them, for the tools to reach in the world's next `dt` seconds. The second
 * follows those. `stepped` is their status: a failure is passed on to the ticks, and returned. */
PALPA_API palpa_status palpa_aim_tools(palpa_haptics *haptics, double dt);
PALPA_API palpa_status palpa_publish_models(palpa_haptics *haptics, palpa_status stepped);

/* Takes the handle, `dt` seconds after the last tick, and gives the force. It takes no lock,
 * allocates nothing and calls neither OpenCL nor the system. One thread at a time ticks a tool;
 * different tools may have different threads. */
PALPA_API palpa_feedback palpa_tick(palpa_tool *tool, palpa_handle handle, double dt);

typedef struct palpa_tool_state {
    size_t size;
    palpa_handle handle; /* in the world, as of the last tick that the simulation has seen */
    palpa_handle tool;   /* where that tick had the tool, which is the place to draw it */
    uint32_t flags;      /* of that tick */
    bool is_grasping;
    size_t contacts; /* in the last model */
    uint64_t models; /* published so far */
    double model_ms; /* spent on those */
} palpa_tool_state;

/* Set state->size to sizeof *state first. */
PALPA_API palpa_status palpa_read_tool_state(palpa_tool *tool, palpa_tool_state *state);

#endif
