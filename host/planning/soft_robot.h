/* A soft robot as the planner sees it. Its centre of mass starts at the origin, and the unit of
 * length is half of its middle width, so nothing depends on its size or its place.
 * A shape is x, y, z for each vertex. */
#ifndef PAL_PLANNING_SOFT_ROBOT_H
#define PAL_PLANNING_SOFT_ROBOT_H

#include "geometry/vector.h"
#include "palpa/body.h"

typedef struct pal_soft_robot {
    palpa_mesh mesh; /* at rest; its tets have positive volumes */
    double *start;   /* m: the same vertices in the world */
    dvec origin;     /* m */
    double unit;     /* m */
    double *shares;  /* of the mass, at each vertex; 0 if no tet has it */
    double *volumes, volume;
    double *youngs, *poissons; /* of each tet, as the caller has them */
    bool self_contact;

    dvec axes[3];           /* right-handed; it is longest along the first */
    double low[3], high[3]; /* along those */
    double thinnest, reach; /* half of its least width; and how far it goes from its centre */
    bool is_long;           /* then it bends along a route, and `reach` is from its first axis */
} pal_soft_robot;

/* Checks the definition as a world does. Free the robot even on failure. */
palpa_status pal_make_soft_robot(palpa_context *context, const palpa_soft_body_def *def,
                                 pal_soft_robot *robot);
void pal_free_soft_robot(pal_soft_robot *robot);

/* Makes its other end the one that the first axis points to. */
void pal_reverse_soft_robot(pal_soft_robot *robot);

static inline dvec pal_to_robot_units(const pal_soft_robot *robot, dvec point)
{
    return dvec_scale(dvec_sub(point, robot->origin), 1 / robot->unit);
}

static inline dvec pal_from_robot_units(const pal_soft_robot *robot, dvec point)
{
    return dvec_add(robot->origin, dvec_scale(point, robot->unit));
}

#endif
