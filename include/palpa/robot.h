/* Jointed bodies: trees of rigid links. A robot is only a model, and never changes. Any number of
 * threads may use one at once, and it needs no device.
 *
 * Its coordinates q and its speeds v follow the order of its links:
 *
 *   joint                   q                          v
 *   fixed, or a mimic       none                       none
 *   revolute, continuous    rad                        rad/s
 *   prismatic               m                          m/s
 *   ball                    w, x, y, z                 spin, in the link's axes
 *   floating                x, y, z, w, x, y, z        velocity and then spin, in the link's axes
 *
 * Efforts (N or N m) and accelerations are laid out as v. */
#ifndef PALPA_ROBOT_H
#define PALPA_ROBOT_H

#include "palpa/array.h"
#include "palpa/mesh.h"
#include "palpa/pose.h"

#define PALPA_MAX_LINKS 1000000
#define PALPA_NO_LINK 0xffffffffU

typedef struct palpa_robot palpa_robot;

typedef enum palpa_joint_type {
    PALPA_FIXED_JOINT,
    PALPA_REVOLUTE_JOINT,
    PALPA_CONTINUOUS_JOINT, /* revolute, with no limits */
    PALPA_PRISMATIC_JOINT,
    PALPA_BALL_JOINT,    /* spherical */
    PALPA_FLOATING_JOINT /* all six freedoms; only for the root */
} palpa_joint_type;

/* What joins a link to its parent; or the root to the robot's own frame. */
typedef struct palpa_joint_def {
    const char *name; /* may be NULL */
    palpa_joint_type type;
    palpa_pose origin;   /* of the link in its parent, where the joint is at 0 */
    double axis[3];      /* in the link; default 1, 0, 0 */
    double lower, upper; /* default none. Of a ball joint, `upper` bounds its angle from 0 */
    double max_effort, max_speed; /* of its motor; default none */
    double stiffness, rest;       /* of a spring towards that coordinate; a ball's is towards 0 */
    double damping, friction;     /* effort for each unit of speed; and the most that holds it */
    /* The link whose joint this one follows, as multiplier times that plus offset. The default is
     * PALPA_NO_LINK, and the multiplier's 1. */
    uint32_t mimics;
    double multiplier, offset;
} palpa_joint_def;

typedef struct palpa_link_def {
    const char *name; /* may be NULL */
    uint32_t parent;  /* any other link; PALPA_NO_LINK, the default, for the one root */
    palpa_joint_def joint;
    double mass;                     /* kg */
    double center[3];                /* m: of its mass */
    double inertia[6];               /* kg m^2 about that: the tensor's xx, yy, zz, xy, yz, xz */
    palpa_array vertices, triangles; /* its surface, in its own coordinates; may be empty */
} palpa_link_def;

typedef struct palpa_robot_def {
    size_t size;
    const char *name; /* for messages; may be NULL */
    const palpa_link_def *links;
    size_t link_count;
    /* Pairs of links, 2 indices each, that never collide. Nor do links that are fixed to each
     * other; nor such a group and the nearest one towards the root that has a surface. */
    palpa_array excluded;
    /* kg/m^3. Unless it is 0, the default, a link without mass is the solid within its surface. */
    double density;
    bool frees_mimics; /* gives each mimic joint a coordinate of its own; default false */
} palpa_robot_def;

PALPA_API palpa_link_def palpa_default_link_def(void);
PALPA_API palpa_robot_def palpa_default_robot_def(void);

/* Copies everything. On failure *robot is NULL. */
PALPA_API palpa_status palpa_create_robot(const palpa_robot_def *def, palpa_robot **robot,
                                          palpa_error *error);

/* Comes after the end of whatever borrows it. Accepts NULL. */
PALPA_API void palpa_destroy_robot(palpa_robot *robot);

typedef struct palpa_robot_info {
    palpa_robot_def def; /* its own copy, with packed doubles and uint32 indices in the arrays */
    size_t coordinate_count, speed_count;
    size_t joint_count; /* that move, mimics included */
    size_t triangle_count;
    double mass;
    /* For each link: where its joint's numbers start in q and in v, or PALPA_NO_LINK. */
    const uint32_t *first_coordinates, *first_speeds;
} palpa_robot_info;

/* Lives as long as the robot. */
PALPA_API const palpa_robot_info *palpa_describe_robot(const palpa_robot *robot);

/* The link that has this name, or whose joint has; PALPA_NO_LINK if there is none. */
PALPA_API uint32_t palpa_find_link(const palpa_robot *robot, const char *name);
PALPA_API uint32_t palpa_find_joint(const palpa_robot *robot, const char *name);

/* Fills q with the coordinates that are nearest to 0 within the limits. */
PALPA_API void palpa_neutral_coordinates(const palpa_robot *robot, double *q);

/* A pose for each link, in the robot's frame. */
PALPA_API palpa_status palpa_find_link_poses(const palpa_robot *robot, const double *q,
                                             palpa_pose *poses, palpa_error *error);

/* The surface of each link that has triangles, one after another, in the robot's frame. Free it
 * with palpa_free_mesh(). */
PALPA_API palpa_status palpa_make_robot_mesh(const palpa_robot *robot, const double *q,
                                             palpa_mesh *mesh, palpa_error *error);

/* Six rows of speed_count numbers, which take v to the velocity of a point of the link and then to
 * the link's spin, in the robot's frame. The point is in the link's coordinates; NULL is 0. */
PALPA_API palpa_status palpa_find_jacobian(const palpa_robot *robot, const double *q, uint32_t link,
                                           const double point[3], double *jacobian,
                                           palpa_error *error);

#endif
