/* A scene that has jointed bodies takes a step in intervals. In each, the linkages lead, the device
 * steps all bodies, and the linkages then learn what their proxies have met. */
#ifndef PAL_DYNAMICS_JOINTED_COUPLING_H
#define PAL_DYNAMICS_JOINTED_COUPLING_H

#include "articulation/robot.h"
#include "dynamics/world.h"
#include "palpa/linkage.h"

/* In s, from the step's start. */
typedef struct pal_interval {
    double start, end, step;
} pal_interval;

/* s. Steps are divided equally into intervals that are no longer. */
double pal_usual_interval(const palpa_world *world);

/* m: springs that stretch by less are not stiffened. */
double pal_least_sag(const palpa_world *world);

/* Has the scene's integrator take it. */
void pal_begin_interval(pal_scene *scene, pal_interval interval);

/* In a step of `dt`; 1 if the world has no jointed body, and no shell that is awake. */
double pal_interval_count(const palpa_world *world, double dt);

/* Before and after the device's part of an interval. Either may fail scenes. */
palpa_status pal_lead_proxies(palpa_world *world, pal_interval interval);
palpa_status pal_heed_proxies(palpa_world *world, pal_interval interval);

/* kg: what a segment's springs are in proportion to. */
double pal_coupled_mass(const palpa_robot *robot, uint32_t segment);

pal_mass pal_proxy_mass(const palpa_body *body);

/* Of a segment's centre. */
typedef struct pal_bearing {
    dvec centre, velocity, spin;
} pal_bearing;

pal_bearing pal_bearing_of(const palpa_jointed_body *jointed, const palpa_link_motion *motions,
                           uint32_t segment);

#endif
