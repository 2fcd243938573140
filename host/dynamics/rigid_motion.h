/* Where posed bodies are and how they move, between the host and the device. */
#ifndef PAL_DYNAMICS_RIGID_MOTION_H
#define PAL_DYNAMICS_RIGID_MOTION_H

#include "dynamics/world.h"

/* Fills in what is particular to a posed body. */
void pal_describe_rigid(const palpa_body *body, body_facts *facts);

/* In the world's units: how far a posed body's points are from its centre, along its own axes. */
dvec pal_rigid_extent(const palpa_body *body);

/* Where a static or kinematic body is when this share of the step has gone. */
palpa_pose pal_pose_during(const palpa_body *body, double share);

/* Sets a posed body's status for this pose, and this motion of its centre. */
void pal_bound_rigid(palpa_body *body, palpa_pose pose, dvec velocity, dvec spin);

/* The same for the scene's kinematic bodies, as far as its span has got in a step of `dt`. */
void pal_bound_kinematics(const pal_scene *scene, double dt);

/* As the `base` of a rigid_aim. */
void pal_put_rotation(float base[4], palpa_pose pose);

/* As pal_bound_rigid() for each, and sets their states on the device. `motions` has a velocity and
 * a spin for each, or is NULL for rest. Waits. */
palpa_status pal_put_rigids(palpa_world *world, pal_bodies all, const palpa_pose *poses,
                            const double *motions);

/* Does that for the static and kinematic bodies of scenes that are not parted, at rest. */
palpa_status pal_place_immovables(palpa_world *world);

/* Sends the kinematic bodies of each scene that `is_chosen` along its span, of a step of `dt`: the
 * centre in a straight line, at a constant spin. Does not wait. */
palpa_status pal_queue_aims(palpa_world *world, double dt, pal_scene_test is_chosen);

/* s: the longest span for which that keeps close to the arc of each. */
double pal_longest_aim(const pal_scene *scene);

/* Queues a report of free bodies. After a wait, pal_take_report() puts one's in its status. */
palpa_status pal_queue_reports(palpa_world *world, unsigned state);
void pal_take_report(palpa_body *body);

/* The motion of a free body's centre, from a report. */
void pal_reported_motion(const palpa_body *body, dvec *velocity, dvec *spin);

/* A proxy's tally, likewise: the impulse, and its moment about the centre. */
void pal_reported_impulse(const palpa_body *body, dvec impulse[2]);

/* The tensor is as in body_facts. */
dvec pal_times_tensor(const double t[6], dvec a);

#endif
