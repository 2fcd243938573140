/* The steps that keep some pairs of triangles apart, to first order: a cone, cut by joint limits.
 *
 * A step has a number for each speed, scaled so that its Euclidean length is about the space's
 * distance. */
#ifndef PAL_PLANNING_SLIDE_CONE_H
#define PAL_PLANNING_SLIDE_CONE_H

#include "depth/nearest.h"
#include "planning/space.h"

enum {
    PAL_MOST_CONTACTS = 32,
    PAL_FEATURE_PAIRS = 15 /* of two triangles: a corner and a face, or two edges */
};

/* The pairs that a slide has hit, and that are still near. */
typedef struct pal_slide_contacts {
    pal_sweep_pair pairs[PAL_MOST_CONTACTS];
    double gaps[PAL_MOST_CONTACTS]; /* beyond the clearance, where they were last measured */
    size_t count;
} pal_slide_contacts;

/* Two features, whose gap gives a row. */
typedef struct pal_cone_wall {
    uint32_t contact, features;
    dvec point, normal;
    double gap;
} pal_cone_wall;

typedef struct pal_wedge {
    uint32_t part; /* that lies between the walls */
    double cosine; /* between their normals; 1 if there are no two */
    dvec points[2], normals[2];
} pal_wedge;

/* A force on a point of a part, towards a target. */
typedef struct pal_tug {
    uint32_t part;
    dvec point;  /* in the part's coordinates */
    dvec target; /* in the robot's frame, as is the next */
    dvec twist;  /* m: a torque, for each unit of the force */
} pal_tug;

typedef struct pal_step_cone {
    const palpa_sweeper *sweeper;
    const pal_space *space;
    const pal_slide_contacts *contacts;
    const double *q;
    palpa_pose *poses; /* of the segments */
    pal_cone_wall *walls;
    size_t wall_count;
    pal_inequalities system; /* a row for each wall, and then those of limits */
    pal_binding binding;
    double *room, *speeds;
} pal_step_cone;

/* For at most PAL_MOST_FREEDOMS speeds. Returns whether there was memory. */
bool pal_make_cone(const palpa_sweeper *sweeper, const pal_space *space, pal_step_cone *cone);
void pal_free_cone(pal_step_cone *cone);

/* Returns whether it is new. A full list loses the one with the widest gap. */
bool pal_add_slide_contact(pal_slide_contacts *contacts, pal_sweep_pair pair);

/* For steps from q of up to `stride`. Drops the contacts that are much farther. Borrows both. */
void pal_place_cone(pal_step_cone *cone, const double *q, pal_slide_contacts *contacts,
                    double stride);

/* The step that would lead to `aim`. Returns its length. */
double pal_step_towards(pal_step_cone *cone, const double *aim, double *step);

/* The one that a tug drives, about as far as its target. Returns the distance to that. */
double pal_step_by_tug(pal_step_cone *cone, const pal_tug *tug, double *step);

/* Moves the step to the nearest that leaves each wall `margin` away, if there is one. */
bool pal_project_step(pal_step_cone *cone, double margin, double *step);

/* Of the walls within `near`, the two that face each other most. */
pal_wedge pal_find_wedge(const pal_step_cone *cone, double near);

/* Where it leads, within the limits. It is first shortened, if it turns a joint too far. */
void pal_end_of_step(pal_step_cone *cone, double *step, double *end);

/* Shifts the walls so that they are exact for this step, which leads to `end`. Returns the most by
 * which one had been nearer than it seemed. */
double pal_bend_cone(pal_step_cone *cone, const double *step, const double *end);

#endif
