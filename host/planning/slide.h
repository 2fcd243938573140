/* Local planning in contact space: a motion that hits goes on along what it has hit. */
#ifndef PAL_PLANNING_SLIDE_H
#define PAL_PLANNING_SLIDE_H

#include "planning/query.h"
#include "planning/slide_cone.h"

enum {
    PAL_MOST_SLIDES = 16
};

typedef struct pal_slide {
    uint32_t tags[2]; /* the caller's */
    bool is_moving, has_moved;
    size_t count;    /* of the waypoints that the last run has brought it to */
    pal_tug tug;     /* drives it in place of the aim, unless its part is PAL_STILL */
    pal_wedge wedge; /* where it has stalled */
    pal_slide_contacts contacts;
    double stride, most_stride; /* m: the length of a step */
    double margin;              /* m: the gap that it aims to leave */
    double mark;                /* m: how far it had to go when it last made headway */
    double idle;                /* steps since then */
} pal_slide;

/* Slides that take their steps together. */
typedef struct pal_slides {
    pal_query *query;
    pal_slide items[PAL_MOST_SLIDES];
    size_t checked;      /* motions */
    double *coordinates; /* for each: its aim and its waypoints */
    double *from, *to;   /* of one batch of steps */
    double *wanted, *step, *trial;
    pal_step_cone cone;
} pal_slides;

/* Whether the query asks for slides, and its robot has a surface and few enough joints. */
bool pal_may_slide(const pal_query *query);

/* From zeroed memory. Returns whether there was memory; free them either way. */
bool pal_make_slides(pal_query *query, pal_slides *slides);
void pal_free_slides(pal_slides *slides);

/* Sets one going, from a free start. */
pal_slide *pal_start_slide(pal_slides *slides, size_t slide, const uint32_t tags[2],
                           const double *start, const double *aim);

/* Takes those that are moving a few steps on, with a batch of motions for each step. */
palpa_status pal_run_slides(pal_slides *slides);

/* Waypoint 0 is where the run found it. The motion from each to the next is free. */
double *pal_slide_waypoint(const pal_slides *slides, size_t slide, size_t waypoint);

double *pal_slide_aim(const pal_slides *slides, size_t slide);

#endif
