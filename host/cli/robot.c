#include "robot.h"

static const cli_command *const family[] = {
    &cli_robot_info, &cli_robot_dynamics, &cli_robot_sweep, &cli_robot_depth, NULL,
};

const cli_command cli_robot = {.name = "robot",
                               .summary = "Work on a jointed body, from a URDF file or generated",
                               .example = "palpa robot info panda.urdf",
                               .family = family};
