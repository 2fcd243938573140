/* What is simulated is a stand-in for the robot: the same joints, with even masses, no springs, and
 * limits that may be tighter. */
#include <stdlib.h>

#include "articulation/linkage.h"
#include "planning/snake.h"

/* In radii. */
#define SKIN 0.25
#define REACH 1.0

#define WALL_STIFFNESS 1e4 /* of a contact, over that of one segment's inertia */
#define CHOICE_INTERVAL 8  /* steps, in which a bend moves about as many segments along the body */

/* A step sees a ball joint's cone as a plane, and would swing the joint from side to side along it.
 * Damping stands for the cone's curvature. This is its ratio to the inertia, for a cone of 1 rad.
 */
#define CONE_DAMPING 3

double pal_bend_of(const palpa_robot *robot, uint32_t s, const double *q)
{
    const pal_segment *segment = &robot->segments[s];
    if (segment->type == PALPA_BALL_JOINT)
        return norm3(rotation_vector(dquat_at(q + segment->first_q)));
    const bool is_hinge =
        segment->type == PALPA_REVOLUTE_JOINT || segment->type == PALPA_CONTINUOUS_JOINT;
    return is_hinge ? q[segment->first_q] : 0;
}

/* The start stays within the limits. */
static void tighten(palpa_joint_def *joint, double most, double start)
{
    if (joint->type == PALPA_CONTINUOUS_JOINT) {
        joint->type = PALPA_REVOLUTE_JOINT;
        joint->lower = -INFINITY;
        joint->upper = INFINITY;
    }
    if (joint->type == PALPA_REVOLUTE_JOINT)
        joint->lower = greater(joint->lower, lesser(-most, start));
    if (joint->type == PALPA_REVOLUTE_JOINT || joint->type == PALPA_BALL_JOINT)
        joint->upper = lesser(joint->upper, greater(most, start));
}

static palpa_status make_robot(pal_snake *snake)
{
    const pal_chain *chain = &snake->trail.chain;
    palpa_robot_def def = palpa_default_robot_def();
    def.link_count = chain->robot->info.def.link_count;
    palpa_link_def *links = malloc(def.link_count * sizeof *links);
    if (!links)
        return PAL_NO_MEMORY(snake->error);
    def.links = links;
    for (size_t i = 0; i < def.link_count; i++) {
        const palpa_link_def *real_link = &chain->robot->info.def.links[i];
        links[i] = palpa_default_link_def();
        links[i].parent = real_link->parent;
        palpa_joint_def *joint = &links[i].joint;
        *joint = real_link->joint;
        joint->stiffness = joint->damping = joint->friction = 0;
    }
    for (uint32_t s = 0; s < chain->count; s++) {
        palpa_link_def *link = &links[chain->robot->segments[s].link];
        link->mass = 1;
        vec3_put(link->center, scale3(chain->sleeves[s].end, 0.5));
        link->inertia[0] = link->inertia[1] = link->inertia[2] = snake->stride * snake->stride;
        palpa_joint_def *joint = &link->joint;
        if (isfinite(snake->most_bend))
            tighten(joint, snake->most_bend, pal_bend_of(chain->robot, s, snake->def->start));
        if (joint->type == PALPA_BALL_JOINT && joint->upper < PAL_PI)
            joint->damping = CONE_DAMPING * snake->stride / greater(joint->upper, 1e-3);
    }
    const palpa_status status = palpa_create_robot(&def, &snake->stand_in, snake->error);
    free(links);
    return status;
}

/* A hinge bends it in one of two directions. */
static double find_bend_radius(const palpa_robot *robot, double length)
{
    double angle = 0;
    for (uint32_t s = 1; s < robot->segment_count; s++) {
        const palpa_joint_def *joint = pal_joint_of(robot, s);
        if (joint->type == PALPA_BALL_JOINT)
            angle += lesser(joint->upper, PAL_PI);
        else if (joint->type == PALPA_REVOLUTE_JOINT)
            angle += lesser((joint->upper - joint->lower) / 2, PAL_PI) / 2;
        else if (joint->type == PALPA_CONTINUOUS_JOINT)
            angle += PAL_PI / 2;
    }
    return length / greater(angle, 1);
}

void pal_free_stand_in(pal_snake *snake)
{
    pal_free_crawl(&snake->crawl);
    palpa_destroy_robot(snake->stand_in);
    snake->stand_in = NULL;
}

palpa_status pal_make_stand_in(pal_snake *snake)
{
    const pal_chain *chain = &snake->trail.chain;
    pal_free_stand_in(snake);
    PAL_TRY(make_robot(snake));
    snake->bend_radius = find_bend_radius(snake->stand_in, chain->length);
    pal_crawl_def crawl = {.robot = snake->stand_in,
                           .shape = chain->robot,
                           .walls = &snake->walls,
                           .linkage = palpa_default_linkage_def(),
                           .skin = SKIN * chain->radius,
                           .reach = REACH * chain->radius,
                           .compliance = snake->stride * snake->stride / WALL_STIFFNESS};
    crawl.linkage.gravity[2] = 0;
    crawl.linkage.active = snake->def->active;
    crawl.linkage.is_quasi_static = true;
    crawl.linkage.choice_interval = CHOICE_INTERVAL;
    return pal_start_crawl(&crawl, &snake->crawl, snake->error);
}

void pal_fit_skin(pal_snake *snake, const palpa_path *route)
{
    const double radius = snake->crawl.chain.radius;
    double skin = SKIN * radius;
    for (size_t i = 0; i < route->count; i++)
        skin = lesser(skin, (route->waypoints[i * route->width + 3] - radius) / 2);
    snake->crawl.def.skin = greater(skin, 0.1 * SKIN * radius);
}
