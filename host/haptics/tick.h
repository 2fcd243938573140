/* What a tool's tick keeps, and what it exchanges with the other threads. */
#ifndef PAL_HAPTICS_TICK_H
#define PAL_HAPTICS_TICK_H

#include "haptics/mailbox.h"
#include "haptics/solver.h"

/* What the simulation sees of a tick. */
typedef struct pal_sample {
    double time;
    pal_stance handle;
    dvec velocity, spin; /* of the handle, smoothed */
    uint32_t flags, member_count;
    pal_member members[PAL_MAX_MEMBERS];
} pal_sample;

/* A tool's handle, for the tick of another. */
typedef struct pal_handle_box {
    pal_mailbox box;
    pal_stance handles[3];
} pal_handle_box;

/* The handle that the tool follows. It is the device's, but for jumps, which it eases over. */
typedef struct pal_follower {
    bool has_begun, is_behind;
    pal_stance handle, reading;
    dvec shift, turn; /* from the reading to the handle */
    /* Velocity and spin: between the last two readings, and the last two that were no jump. */
    dvec rates[2], steady_rates[2];
} pal_follower;

typedef struct pal_ticker {
    /* Shared. */
    pal_mailbox model_box, sample_box;
    pal_model models[4];
    pal_sample samples[3];
    pal_handle_box to_others[PALPA_MAX_TOOLS];
    atomic_bool has_failed;

    /* The tick's own. */
    unsigned fading;   /* the slot of the model before the newest */
    double share;      /* of the newest in the force */
    double time, gain; /* s, and the share of the force that is given out */
    double given;      /* the last output, as a share of the limits */
    double dt;         /* the last that was valid */
    dvec velocity, spin;
    pal_follower follower;
    pal_stance handles[PALPA_MAX_TOOLS];
    palpa_feedback last;
    pal_solver solver;
} pal_ticker;

/* For a zeroed ticker, before any other thread knows of it. */
void pal_start_ticker(pal_ticker *ticker, const pal_member *tool, pal_stance handle);

/* For the simulation's thread. Valid until its next call. */
static inline const pal_sample *pal_newest_sample(pal_ticker *ticker)
{
    pal_collect(&ticker->sample_box);
    return ticker->samples + ticker->sample_box.readers;
}

#endif
