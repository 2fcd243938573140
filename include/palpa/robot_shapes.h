/* Generated robots, with surfaces, masses and limits. In each, z is up. */
#ifndef PALPA_ROBOT_SHAPES_H
#define PALPA_ROBOT_SHAPES_H

#include "palpa/robot.h"

typedef enum palpa_robot_shape {
    /* Hangs along -z. "link0" is a bare mount, and "joint1" is one length below it. Then come
     * "link1", "joint2" and so on. A chain that floats has no mount, and "joint1" floats. */
    PALPA_CHAIN,
    /* Stands on z = 0, with its head at x = 0 and its tail towards -x. Each of its `count` parts,
     * "body1" onwards, has two legs of two hinges each. */
    PALPA_MILLIPEDE,
    /* A person of 89 links and 88 hinges, who stands on z = 0 with spread arms and faces +x. */
    PALPA_AVATAR,
    /* Stands upright on z = 0, 1.35 m high. "joint1" to "joint7" turn about z and y in turn.
     * "finger_joint1" opens "left_finger" by up to 0.04 m, and "right_finger" mimics that. The bare
     * link "grip" lies between their tips. */
    PALPA_ARM
} palpa_robot_shape;

typedef enum palpa_chain_joints {
    PALPA_ALTERNATING_HINGES, /* about x and y in turn */
    PALPA_PARALLEL_HINGES,    /* about x */
    PALPA_BALL_JOINTS
} palpa_chain_joints;

typedef struct palpa_robot_shape_def {
    size_t size;
    palpa_robot_shape shape;
    bool floats;               /* default: the millipede and the avatar do */
    bool frees_mimics;         /* as in palpa_robot_def */
    double stiffness, damping; /* of every joint but a floating one; default 0 */
    /* For the chain and the millipede: */
    size_t count;  /* of the links that move, or of the parts; default 20 */
    double length; /* m, of each; default 0.1 */
    double radius; /* m, below half of that; default 0.02 */
    /* For the chain. The others have the density of water. */
    double mass; /* kg, of each link; default 1 */
    palpa_chain_joints joints;
} palpa_robot_shape_def;

PALPA_API palpa_robot_shape_def palpa_default_robot_shape_def(palpa_robot_shape shape);

/* Destroy it with palpa_destroy_robot(). On failure *robot is NULL. */
PALPA_API palpa_status palpa_make_robot(const palpa_robot_shape_def *def, palpa_robot **robot,
                                        palpa_error *error);

#endif
