/* What the commands `robot ...` share. Each is a file with one cli_command, whose name has both
 * words and whose first operand is "URDF", and a row in robot.c. */
#ifndef PAL_CLI_ROBOT_H
#define PAL_CLI_ROBOT_H

#include "cli.h"

extern const cli_command cli_robot_depth, cli_robot_dynamics, cli_robot_info, cli_robot_sweep;

/* For a command's table to include: --chain, --shape, --srdf, --packages, --density, --floating. */
extern struct poptOption cli_robot_options[];

/* Whether those stand in for the operand URDF. It is then NULL, and the others keep their places.
 */
bool cli_robot_is_generated(void);

typedef enum cli_robot_use {
    CLI_ROBOT_WHOLE,
    CLI_ROBOT_DYNAMICS /* mimic joints are free, and meshes are read only for --density */
} cli_robot_use;

/* Makes call->robot, and prints the file's warnings. */
cli_code cli_open_robot(cli_call *call, cli_robot_use use);

/* The coordinates that `option` gave as `text`, with commas between; or the neutral ones if that is
 * NULL. Free *q, whatever the code. */
cli_code cli_read_coordinates(const cli_call *call, const char *option, const char *text,
                              double **q);

/* All of call->robot's links at q, end to end in their order, as one mesh. Free it, whatever the
 * code. */
cli_code cli_pose_robot(const cli_call *call, const double *q, palpa_mesh *mesh);

/* A floating base's joint has no name of its own. */
const char *cli_joint_name(const palpa_joint_def *joint);

/* Into q, v and tau, which are zeroed. With a NULL path, or for what the file leaves out, they stay
 * so, but for quaternions. */
cli_code cli_read_state(const cli_call *call, const char *path, double *const state[3]);

/* Prints them, and adds them to the result as `qdd`. */
void cli_report_accelerations(cli_call *call, const double *qdd);

#endif
