/* The coordinates that a robot may take. Distance is about how far its points move, in m. */
#ifndef PAL_PLANNING_SPACE_H
#define PAL_PLANNING_SPACE_H

#include "articulation/sweep.h"

typedef enum pal_freedom_kind {
    PAL_SLIDE,
    PAL_HINGE,
    PAL_WHEEL, /* a hinge to which a whole turn makes no difference */
    PAL_BALL,
    PAL_FLOAT
} pal_freedom_kind;

/* A joint that has coordinates of its own. */
typedef struct pal_freedom {
    pal_freedom_kind kind;
    uint32_t link, q, v;
    double lower, upper; /* its limits; a ball has only the second */
    double low, high;    /* where samples lie, which is finite */
    double weight;       /* m for each unit; of a float, for each radian */
} pal_freedom;

typedef struct pal_space {
    const palpa_robot *robot;
    size_t width, speed_count, key_size; /* the numbers in coordinates, in speeds and in a key */
    pal_freedom *freedoms;
    size_t count;
    double *weights; /* m for each unit of each speed */
    double reach;    /* of the robot from its root, or from `centre` if that floats */
    double extent;   /* the distance across the samples */
    double clearance;

    /* For a floating root, whose places are those of its first three coordinates. */
    dvec centre;   /* of its surface, in the link */
    bool is_boxed; /* its origin keeps from `low` to `high`; else its centre is sampled there */
    dvec low, high;
    dvec obstacles[2]; /* their box, which is inside out if there are none */
} pal_space;

/* Random numbers: the count of those drawn is the only state. */
typedef struct pal_dice {
    uint64_t seed, drawn;
} pal_dice;

static inline void pal_empty_box(dvec box[2])
{
    box[0] = (dvec){INFINITY, INFINITY, INFINITY};
    box[1] = dvec_scale(box[0], -1);
}

/* In speeds. */
static inline size_t pal_freedom_size(const pal_freedom *f)
{
    return f->kind == PAL_FLOAT ? 6 : f->kind == PAL_BALL ? 3 : 1;
}

/* From 0 to 1. */
double pal_roll(pal_dice *dice);

/* `min` and `max` are those of a palpa_planner_def. Returns whether there was memory. */
bool pal_make_space(const palpa_sweeper *sweeper, const double min[3], const double max[3],
                    pal_space *space);
void pal_free_space(pal_space *space);

/* Sets where samples lie, so that it holds these `count` sets of coordinates. */
void pal_frame_space(pal_space *space, const double *ends, size_t count);

/* Where a floating root's centre is. */
dvec pal_centre_at(const pal_space *space, const double *q);

void pal_sample_space(const pal_space *space, pal_dice *dice, double *q);

/* Motions are those of the sweeper, so wheels go as far as their numbers say. This takes whole
 * turns off those of `to`, to bring them nearest to `from`. */
void pal_wind_near(const pal_space *space, const double *from, double *to);

double pal_space_distance(const pal_space *space, const double *from, const double *to);

/* As palpa_plan_path() measures it. */
double pal_coordinate_distance(const pal_space *space, const double *from, const double *to);

/* At time t of the motion. `q` may be either end. */
void pal_blend_space(const pal_space *space, const double *from, const double *to, double t,
                     double *q);

/* The motion at speeds v for `time`, and the speeds of a motion. They are those of palpa/robot.h,
 * in the link's axes as they are at `from`. `q` may be `from`. Limits are not kept. */
void pal_step_space(const pal_space *space, const double *from, const double *v, double time,
                    double *q);
void pal_speeds_between(const pal_space *space, const double *from, const double *to, double *v);

/* Brings it within the limits and the box. */
void pal_clamp_space(const pal_space *space, double *q);

/* The first that is past a limit or the box by more than rounding, or NULL. */
const pal_freedom *pal_find_excess(const pal_space *space, const double *q);

/* Whether a motion from within the limits keeps its balls there, and leaves no doubt about which
 * way round it turns. */
bool pal_may_move(const pal_space *space, const double *from, const double *to);

/* A point whose Euclidean distance from others is about the space's, whatever the wheels' turns. */
void pal_space_key(const pal_space *space, const double *q, float *key);

#endif
