/* The motors of jointed bodies, whose positions go to their targets over a step. */
#include <stdlib.h>
#include <string.h>

#include "articulation/linkage_state.h"
#include "dynamics/jointed/jointed.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

static pal_order *order_of(const palpa_jointed_body *jointed, uint32_t link)
{
    return jointed->now.orders + jointed->robot->seats[link].segment;
}

/* Whether the link has the joint of its segment, and that has numbers of its own. */
static bool takes_orders(const palpa_robot *robot, uint32_t link)
{
    return robot->info.first_speeds[link] != PALPA_NO_LINK;
}

/* The linkage has passed the motor. `q` has its present coordinates. */
static void take_order(palpa_jointed_body *jointed, uint32_t link, const palpa_motor *motor,
                       const double *q)
{
    if (!takes_orders(jointed->robot, link))
        return;
    const pal_segment *segment = jointed->robot->segments + jointed->robot->seats[link].segment;
    const size_t count = segment->type == PALPA_BALL_JOINT ? 4 : 1;
    pal_order *order = order_of(jointed, link);
    if (order->motor.mode != PALPA_MOTOR_POSITION)
        memcpy(order->from, q + segment->first_q, count * sizeof *q);
    order->motor = motor->mode == PALPA_MOTOR_OFF
                       ? (palpa_motor){.compensates_gravity = motor->compensates_gravity}
                       : *motor;
    for (size_t k = count - (count == 4 && motor->mode != PALPA_MOTOR_POSITION); k < 4; k++)
        order->motor.target[k] = 0;
}

/* The next step sets all of the linkage's motors anew, so this changes nothing that lasts. */
static palpa_status check_motor(palpa_jointed_body *jointed, uint32_t link,
                                const palpa_motor *motor)
{
    return pal_name_jointed(jointed, palpa_set_motor(jointed->linkage, link, motor,
                                                     pal_error(jointed->world->context)));
}

palpa_status palpa_set_jointed_motor(palpa_jointed_body *jointed, uint32_t link,
                                     const palpa_motor *motor)
{
    if (!jointed)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(check_motor(jointed, link, motor));
    if (order_of(jointed, link)->motor.mode != PALPA_MOTOR_POSITION)
        palpa_read_linkage_state(jointed->linkage, jointed->start, NULL);
    take_order(jointed, link, motor, jointed->start);
    return PALPA_OK;
}

palpa_status pal_pass_orders(palpa_jointed_body *jointed, double share)
{
    for (uint32_t s = 0; s < jointed->robot->segment_count; s++) {
        const pal_segment *segment = jointed->robot->segments + s;
        const pal_order *order = jointed->now.orders + s;
        palpa_motor motor = order->motor;
        if (segment->type == PALPA_FLOATING_JOINT || !takes_orders(jointed->robot, segment->link))
            continue;
        if (motor.mode == PALPA_MOTOR_POSITION && segment->type == PALPA_BALL_JOINT) {
            palpa_pose from = {{0}, {0}}, to = from;
            memcpy(from.rotation, order->from, sizeof from.rotation);
            memcpy(to.rotation, motor.target, sizeof to.rotation);
            to = palpa_blend_poses(from, to, share);
            memcpy(motor.target, to.rotation, sizeof to.rotation);
        } else if (motor.mode == PALPA_MOTOR_POSITION) {
            motor.target[0] += (1 - share) * (order->from[0] - motor.target[0]);
        }
        PAL_TRY(palpa_set_motor(jointed->linkage, segment->link, &motor,
                                pal_error(jointed->world->context)));
    }
    return PALPA_OK;
}

void pal_land_orders(palpa_jointed_body *jointed)
{
    for (size_t s = 0; s < jointed->robot->segment_count; s++) {
        pal_order *order = jointed->now.orders + s;
        memcpy(order->from, order->motor.target, sizeof order->from);
    }
}

typedef struct ordering {
    palpa_jointed_body **peers;
    size_t count;
    uint32_t *links;
    double *targets;
} ordering;

static palpa_status order_batch(palpa_jointed_body *jointed, const palpa_array *scenes,
                                palpa_array links, const palpa_motor *like, palpa_array targets,
                                ordering *o)
{
    PAL_TRY(pal_choose_jointed(jointed, scenes, true, &o->peers, &o->count));
    palpa_context *context = jointed->world->context;
    const palpa_robot_def *robot = &jointed->robot->info.def;
    if (!like)
        return PAL_REFUSE_JOINTED(jointed, "%s", "the motor to be like is NULL");
    if (targets.count != o->count)
        return PAL_REFUSE_JOINTED(jointed, "there are %zu items of targets, but %zu scenes",
                                  targets.count, o->count);
    if (links.count == 0 || o->count == 0)
        return PALPA_OK;
    PAL_TRY(pal_copy_numbers(context, links, 1, robot->link_count, "links", "links", &o->links));
    PAL_TRY(pal_copy_reals(context, targets, links.count, "targets", &o->targets));
    palpa_motor motor = *like;
    for (size_t i = 0; i < o->count * links.count; i++) {
        const uint32_t link = o->links[i % links.count];
        if (robot->links[link].joint.type == PALPA_BALL_JOINT)
            return PAL_REFUSE_JOINTED(
                jointed, "link %u has a ball joint, which needs palpa_set_jointed_motor()", link);
        motor.target[0] = o->targets[i];
        PAL_TRY(check_motor(o->peers[i / links.count], link, &motor));
    }
    for (size_t i = 0; i < o->count * links.count; i++) {
        palpa_jointed_body *peer = o->peers[i / links.count];
        if (i % links.count == 0)
            palpa_read_linkage_state(peer->linkage, peer->start, NULL);
        motor.target[0] = o->targets[i];
        take_order(peer, o->links[i % links.count], &motor, peer->start);
    }
    return PALPA_OK;
}

palpa_status palpa_set_batch_motors(palpa_jointed_body *jointed, const palpa_array *scenes,
                                    palpa_array links, const palpa_motor *like, palpa_array targets)
{
    ordering o = {0};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = order_batch(jointed, scenes, links, like, targets, &o);
    free((void *)o.peers);
    free(o.links);
    free(o.targets);
    return pal_leave_default_mode(&callers, status);
}
