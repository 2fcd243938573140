/* A catheter's insertion along a route, with every step of it kept. Units are the rod's. */
#ifndef PAL_PLANNING_CATHETER_RUN_H
#define PAL_PLANNING_CATHETER_RUN_H

#include "planning/catheter_rod.h"
#include "planning/crawl_track.h"
#include "planning/watch.h"

/* What all runs of one plan share. */
typedef struct pal_catheter_way {
    pal_vessel vessel;
    pal_track track;
    double *widths; /* for each stake: the radius of the lumen near it */
    dvec target;
    double work_left; /* for pushing, in place of a clock that would make plans differ */
    bool may_force;   /* a tip that butts the wall is pushed on all the same */
    size_t butts;     /* pushes that were given up for that */
    pal_watch watch;
    palpa_error *error;
} pal_catheter_way;

typedef struct pal_rod_frame {
    pal_rod_state state;
    double arc;       /* the tip's place along the track */
    size_t first;     /* of its points in the run's */
    double peak_push; /* so far */
    bool is_forced;   /* it has butted the wall or kinked, here or before */
} pal_rod_frame;

/* Zeroed is empty. */
typedef struct pal_catheter_run {
    pal_catheter_way *way;
    pal_rod rod; /* as in the last frame */
    pal_rod_frame *frames;
    dvec *points;
    size_t count, frame_room, point_room;
    size_t pushed_count;
    bool arrives;    /* by pushing */
    bool is_on_goal; /* by leading */
} pal_catheter_run;

/* With one frame, in which nothing is in. Free it even after a failure. */
palpa_status pal_start_catheter_run(pal_catheter_way *way, const pal_rod_def *def,
                                    pal_catheter_run *run);
void pal_free_catheter_run(pal_catheter_run *run);

static inline pal_rod_frame *pal_last_frame(const pal_catheter_run *run)
{
    return &run->frames[run->count - 1];
}

static inline bool pal_may_push_on(const pal_catheter_way *way)
{
    return way->work_left > 0 && pal_time_left(&way->watch) > 0;
}

/* Adds a frame, unless *is_stuck: it cannot move, or the time is over. */
palpa_status pal_step_catheter_run(pal_catheter_run *run, const pal_rod_drive *drive,
                                   bool *is_stuck);

/* Adds the rod as it is. */
palpa_status pal_add_catheter_frame(pal_catheter_run *run);

/* Drops the frames from the first whose tip is past that arc, but for the very first. */
void pal_rewind_catheter_run(pal_catheter_run *run, double arc);

double pal_lumen_radius(const pal_catheter_way *way, double arc);

/* Fills in the waypoints and all of the measures, in the caller's units. */
palpa_status pal_report_catheter_run(const pal_catheter_run *run, double bending_stiffness,
                                     palpa_catheter_plan *plan);

/* catheter_steering.c */

/* By the base alone, until it `arrives` or no twist gets it further. */
palpa_status pal_push_catheter(pal_catheter_run *run);

/* By the tip, from there until it `is_on_goal` or jams. */
palpa_status pal_lead_catheter(pal_catheter_run *run);

#endif
