/* Robots from URDF files. In libpalpa_io. */
#ifndef PALPA_ROBOT_FILE_H
#define PALPA_ROBOT_FILE_H

#include "palpa/robot.h"

/* Told of what is odd in a file, but does not stop it from being read. */
typedef struct palpa_warnings {
    void (*report)(void *user, const char *message); /* may be NULL */
    void *user;
} palpa_warnings;

typedef struct palpa_robot_file_def {
    size_t size;
    const char *srdf; /* a file whose <disable_collisions> are excluded; may be NULL */
    /* Where package:// is looked for, before the folders above the file and ROS_PACKAGE_PATH. */
    const char *const *folders;
    size_t folder_count;
    bool floats;       /* the root has a floating joint; default false */
    double density;    /* as in palpa_robot_def */
    bool frees_mimics; /* as there too */
    /* For dynamics alone: no link has a surface, but those that the density gives a mass. */
    bool skips_surfaces;
    palpa_warnings warnings;
} palpa_robot_file_def;

PALPA_API palpa_robot_file_def palpa_default_robot_file_def(void);

/* The root is link 0, and the others are in the file's order of their joints. `def` may be NULL for
 * the defaults. Destroy the robot with palpa_destroy_robot(). On failure *robot is NULL. */
PALPA_API palpa_status palpa_read_robot(const char *path, const palpa_robot_file_def *def,
                                        palpa_robot **robot, palpa_error *error);

#endif
