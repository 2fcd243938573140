/* A robot as its exact dynamics see it: a tree of stages, depth first. Each has one freedom, about
 * or along its own z. A ball joint is three stages, and a floating one six. */
#ifndef PAL_ARTICULATION_STAGE_LAYOUT_H
#define PAL_ARTICULATION_STAGE_LAYOUT_H

#include "runtime/spacing.h"

enum {
    STAGE_SLIDES = 1,   /* its freedom is along z */
    STAGE_ROLLS = 2,    /* the first of a ball or floating joint: it takes the whole motion */
    STAGE_FLOATS = 4,   /* of a floating joint */
    STAGE_STILL = 8,    /* a later one of those, which only renames the axes */
    STAGE_GEARED = 16,  /* a mimic joint, or one that is mimicked */
    STAGE_FOLLOWS = 32, /* a mimic joint */
    STAGE_IS_LEAF = 64,
    STAGE_IS_LAST = 128, /* of its parent's children */
    STAGE_ON_BASE = 256
};

/* A pile holds what passes between a stage and its children. The last child shares its parent's,
 * so a chain needs only one, the base's. */
typedef struct stage {
    uint flags;
    uint coordinate, speed; /* in q and v */
    uint pile, parent_pile;
    uint gear; /* which set of geared joints it is in */
} stage;

/* Each stage's constants. */
enum {
    REST_FRAME = 0,   /* in its parent */
    OWN_INERTIA = 12, /* a rigid_inertia */
    GEAR_RATIO = 22,  /* it is at this times its coordinate, */
    GEAR_OFFSET,      /* plus this */
    SPRING_RATE,
    SPRING_REST,
    DAMPER_RATE,
    STAGE_CONSTANTS
};

/* What a state needs for each stage, in its axes. Accelerations are those of the body's point at
 * the origin, so that no linear velocity is needed, and none has to cancel. */
enum {
    AT_FRAME = 0,   /* in its parent */
    AT_DRIFT = 12,  /* its acceleration, if its parent and its joint have none */
    AT_BIAS = 18,   /* the force that it needs for no acceleration */
    AT_COLUMN = 24, /* the articulated inertia times its freedom */
    AT_YIELD = 30,  /* 1 / pivot; 0 if geared, and NaN if it has nothing to move */
    AT_EFFORT = 31, /* of motor, spring and damper */
    AT_HEFT,        /* the size of the inertias that cancelled to give its pivot */
    AT_SURPLUS,
    AT_ANSWER,
    AT_CORRECTION,
    STAGE_NUMBERS
};

/* A pile is a motion or a force, an inertia, and the hefts of that for turning and for sliding. */
enum {
    PILED_INERTIA = 6,
    PILED_HEFTS = 27,
    PILE_NUMBERS = 29
};

/* For each gear. Then comes its row of the gears' inertia, which is factorised as L D L'. */
enum {
    GEAR_ACCELERATION,
    GEAR_SURPLUS,
    GEAR_NEED,
    GEAR_YIELD,
    GEAR_NUMBERS
};

/* A device keeps so many states' numbers side by side, unless it has lanes. */
enum {
    STATES_ABREAST = 32
};

typedef struct stage_counts {
    uint stages, piles, gears, coordinates, speeds;
} stage_counts;

static inline ulong first_gear_number(stage_counts counts)
{
    return (ulong)counts.stages * STAGE_NUMBERS + (ulong)counts.piles * PILE_NUMBERS;
}

static inline ulong count_work_numbers(stage_counts counts)
{
    return first_gear_number(counts) + (ulong)counts.gears * (GEAR_NUMBERS + counts.gears);
}

/* A device has a copy of q, v and tau after those. */
static inline ulong count_slot_numbers(stage_counts counts)
{
    return count_work_numbers(counts) + counts.coordinates + 2 * (ulong)counts.speeds;
}

typedef struct batch_job {
    stage_counts counts;
    uint states, has_springs;
    float gravity[3];
    pal_spacing q, v, tau, qdd;
} batch_job;

#endif
