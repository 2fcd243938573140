/* The least motion that keeps some pairs of triangles apart, for any mechanism that moves them.
 *
 * Each pair is held apart along one of the axes of kernels/depth/axes.h. With those chosen and the
 * motion made linear, the least one is a nearest point. Choosing the axes anew there lets a
 * triangle slide round the edge of another. */
#ifndef PAL_DEPTH_DESCENT_H
#define PAL_DEPTH_DESCENT_H

#include <stdint.h>

#include "depth/nearest.h"
#include "geometry/vector.h"

enum {
    PAL_MOST_OBSTACLES = 32,
    PAL_OBSTACLE_ROWS = 4,
    PAL_FEW_FREEDOMS = 6 /* the most for pal_least_at() and pal_descend() */
};

/* A triangle of each side. */
typedef struct pal_obstacle {
    uint32_t triangles[2];
    uint32_t axis;
    dvec normal; /* along that axis, from the first towards the second; zero until it is chosen */
    double gap;  /* along it, where it was last measured */
} pal_obstacle;

#define PAL_DESCENT_ROOM(size, limit_count)                                                        \
    ((PAL_OBSTACLE_ROWS * PAL_MOST_OBSTACLES + 2 * (limit_count)) * ((size) + 1))

/* A configuration is `size` numbers whose Euclidean length is the motion's, so that zero is the
 * one from which depth is measured. */
typedef struct pal_mechanism {
    size_t size, free_count; /* the numbers after the free ones must end as zero */
    /* Vectors of `free_count` numbers. Motion is about linear while none of them, times a step,
     * passes 1. With none it is linear, and turns nothing. */
    const double *limits;
    size_t limit_count;
    double clearance; /* to keep */
    double *room;     /* PAL_DESCENT_ROOM numbers */
    void *self;
    /* The next two calls are for the configuration of the last call to this one. */
    void (*pose)(void *self, const double *configuration);
    void (*place)(const void *self, const pal_obstacle *obstacle, dvec corners[2][3]);
    /* The Jacobian: how fast each free number takes the obstacle's second side along the normal,
     * relative to its first, at this point. */
    void (*pull)(const void *self, const pal_obstacle *obstacle, dvec point, dvec normal,
                 double *row);
} pal_mechanism;

typedef struct pal_obstacles {
    pal_obstacle items[PAL_MOST_OBSTACLES];
    size_t count;
} pal_obstacles;

/* Drops those with the widest gaps. */
void pal_keep_nearest(pal_obstacles *list, size_t count);

/* Returns whether the pair is new. A full list loses the one with the widest gap. */
bool pal_add_obstacle(pal_obstacles *list, const uint32_t triangles[2]);

/* Gives each obstacle the axis along which it is farthest apart in this configuration. */
void pal_choose_widest_axes(const pal_mechanism *m, pal_obstacles *list,
                            const double *configuration);

/* For pairs that may overlap: gives each the normal of its triangle on one side. `outward` is 1 if
 * that side's triangles run anticlockwise as seen from outside, and else -1. */
void pal_choose_face_axes(const pal_mechanism *m, pal_obstacles *list, const double *configuration,
                          uint32_t side, double outward);

/* Adds the inequalities that keep the pairs apart, made linear at x, which has been posed. Each
 * pair has up to PAL_OBSTACLE_ROWS. */
void pal_add_obstacle_rows(const pal_mechanism *m, pal_obstacles *list, const double *x,
                           pal_inequalities *system);

/* The least length of a motion that keeps this clearance, with the motion made linear at x; or
 * INFINITY if there is none. */
double pal_least_at(const pal_mechanism *m, pal_obstacles *list, const double *x, double clearance);

/* From the configuration x, and with the axes that the obstacles have, goes to a local minimum.
 * `walls`, with room for `free_count` rows, gets the inequalities that bind there. Returns false,
 * and leaves x, if no configuration near it parts them all. */
bool pal_descend(const pal_mechanism *m, pal_obstacles *list, double *x, pal_inequalities *walls);

#endif
