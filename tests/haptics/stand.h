/* Tools in a world, ticked every millisecond in virtual time. Any failure fails the test. */
#ifndef TESTS_HAPTICS_STAND_H
#define TESTS_HAPTICS_STAND_H

#include "support/worlds.h"

#define TICK 1e-3

/* Where a hand is at a time. */
typedef palpa_handle (*hand_path)(double time);

typedef struct stand {
    palpa_world *world;
    palpa_haptics *haptics;
    size_t tool_count;
    palpa_tool *tools[2];
    hand_path paths[2];             /* NULL for a tool with a device */
    palpa_haptic_device devices[2]; /* as in its definition */
    palpa_feedback felt[2];         /* in the last tick */
    int step_ticks, late_ticks;     /* a step's length, and how long its model takes to come */
    int ticks;
    bool is_stalled;
} stand;

/* Steps of so many ticks, whose models come half of one late. */
stand stand_in(palpa_world *world, int step_ticks);
void leave_stand(stand *s);

void hold_tool(stand *s, palpa_tool_def def, palpa_body *body, hand_path path);

/* One tick, and whatever of a step is due. Returns the first tool's force. */
dvec tick_once(stand *s);
dvec tick_until(stand *s, double time);

static inline double time_of(const stand *s)
{
    return s->ticks * TICK;
}

static inline palpa_handle handle_at(double x, double y, double z)
{
    return (palpa_handle){palpa_pose_at(x, y, z), 0};
}

/* So that a wall's force is the stiffness times the depth. */
static inline palpa_tool_def undamped_tool(void)
{
    palpa_tool_def def = palpa_default_tool_def();
    def.device.damping = 0;
    return def;
}

/* From 0 at `start` to 1 at `end`: at constant speed, or from rest to rest. */
double ramp(double time, double start, double end);
double smooth_ramp(double time, double start, double end);

/* A free ball, or for a penalty a kinematic one, with a vertex at its bottom. */
palpa_body *add_ball(palpa_world *world, palpa_body_type type, double radius, palpa_pose pose,
                     double friction);

/* A block 80 by 80 by 40 mm, of 5 kPa, on a pinned base and with its top at z = 0. With a lump of
 * 100 kPa, whose top is 8 mm under x = 16 mm, y = 0. */
palpa_body *add_tissue(palpa_world *world, double friction, bool has_lump);

#endif
