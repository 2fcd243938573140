/* The stages that make a robot, and what it keeps for its own use. */
#ifndef PAL_ARTICULATION_ROBOT_STORE_H
#define PAL_ARTICULATION_ROBOT_STORE_H

#include "articulation/robot.h"
#include "runtime/error.h"

/* Sorted. Each has the lower index in its high half. */
typedef struct pal_pair_set {
    uint64_t *keys;
    size_t count;
} pal_pair_set;

typedef struct pal_robot_store {
    palpa_link_def *links;
    uint32_t *order; /* of the links, depth first */
    uint32_t *first_coordinates, *first_speeds;
    uint32_t *named[2]; /* hash tables of links: by their names, and by their joints' */
    size_t slot_count;
    pal_pair_set excluded_links, excluded_segments;
    void **blocks; /* all of the robot's memory */
    size_t block_count, block_room;
} pal_robot_store;

#define PAL_REFUSE_ROBOT(error, ...) PAL_FAIL(error, PALPA_INVALID_ARGUMENT, __VA_ARGS__)

/* The robot will free the block, which comes from malloc. Returns it; or NULL, if it was NULL or
 * had to be freed for want of memory. */
void *pal_robot_keep(palpa_robot *robot, void *block);

/* Zeroed, and kept so. */
void *pal_robot_room(palpa_robot *robot, size_t count, size_t size);

/* In the order in which they run. Each works on the robot's own copy of the links. */
palpa_status pal_copy_robot_names(palpa_robot *robot, palpa_error *error);
palpa_status pal_check_link(palpa_robot *robot, uint32_t link, palpa_error *error);
palpa_status pal_copy_link_surfaces(palpa_robot *robot, palpa_error *error);
palpa_status pal_make_segments(palpa_robot *robot, palpa_error *error);
palpa_status pal_join_surfaces(palpa_robot *robot, palpa_error *error);
palpa_status pal_copy_exclusions(palpa_robot *robot, palpa_error *error);

#endif
