/* Many searches at once for a robot's least motion, whose probes share each launch.
 *
 * A seeker goes along a straight way in the joints, and stops at the first place that is free. It
 * starts as a scout. If its place is promising it becomes a basin, as in depth/basins.h: it aims at
 * the best place that its touches allow, and goes from there towards its free place. */
#ifndef PAL_DEPTH_ROBOT_SEEKERS_H
#define PAL_DEPTH_ROBOT_SEEKERS_H

#include "depth/robot_descent.h"
#include "depth/robot_probes.h"

enum {
    PAL_MOST_SEEKERS = 80
};

typedef enum pal_seeking {
    PAL_IDLE,
    PAL_SCOUTING,
    PAL_RETURNED, /* a scout that has found a free place, as have those below */
    PAL_DESCENDING,
    PAL_RESTING
} pal_seeking;

typedef struct pal_seeker {
    pal_seeking state;
    double *from, *step; /* its way */
    double s, chord;     /* how far along it is, and how much more one probe covers at most */
    double stride;       /* as in a pal_probe */
    double *at, at_length;
    /* Most scouts fail, and one pair of limbs is enough to show that. So a scout follows one until
     * it parts, and only then tests the others, without going on. */
    pal_limb_pair blocker;
    bool is_testing;
    size_t launches, first_probe, end_probe;

    double *free, length;
    double aim_length, reach;
    pal_touches touches;
    bool has_learnt; /* of a new pair, on this way */
    size_t rounds;
} pal_seeker;

typedef struct pal_seekers {
    pal_jointed *jointed;
    pal_robot_solver solver;
    pal_limb_probes probes;
    pal_seeker all[PAL_MOST_SEEKERS];
    pal_transform *places[2]; /* at the ends of a chord */
    size_t *blocks;           /* for each limb: how often the obstacle has held it */
    double *numbers;          /* all the seekers' */
    pal_touch *touches;
} pal_seekers;

#define PAL_FOR_EACH_SEEKER(s, seekers)                                                            \
    for (pal_seeker * (s) = (seekers)->all; (s) < (seekers)->all + PAL_MOST_SEEKERS; (s)++)

/* Returns whether there was memory. */
bool pal_start_seekers(pal_seekers *seekers, pal_jointed *jointed);
void pal_end_seekers(palpa_context *context, pal_seekers *seekers);

/* The one with the best free place, or NULL; and that place's length, or INFINITY. */
pal_seeker *pal_best_seeker(pal_seekers *seekers);
double pal_least_length(pal_seekers *seekers);

/* An idle one, or NULL. */
pal_seeker *pal_idle_seeker(pal_seekers *seekers);

/* It goes out with the next launch, along the way that it has been given. */
void pal_send_seeker(pal_seekers *seekers, pal_seeker *s, double stride);

/* Makes a basin of one that has a free place. */
void pal_aim_seeker(pal_seekers *seekers, pal_seeker *s);

/* Launches until all have stopped. Scouts give up at `farthest` times the best length. */
palpa_status pal_run_seekers(pal_seekers *seekers, double farthest);

#endif
