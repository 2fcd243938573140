#include "dynamics/jointed/orders.h"

#include <string.h>

/* Whether the link has the joint of its segment, and that has numbers of its own. */
static bool takes_orders(const palpa_robot *robot, uint32_t link)
{
    return robot->info.first_speeds[link] != PALPA_NO_LINK;
}

void pal_take_order(pal_orders orders, uint32_t link, const palpa_motor *motor, const double *q)
{
    if (!takes_orders(orders.robot, link))
        return;
    const uint32_t s = orders.robot->seats[link].segment;
    const pal_segment *segment = orders.robot->segments + s;
    const size_t count = segment->type == PALPA_BALL_JOINT ? 4 : 1;
    pal_order *order = orders.each + s;
    if (order->motor.mode != PALPA_MOTOR_POSITION)
        memcpy(order->from, q + segment->first_q, count * sizeof *q);
    order->motor = motor->mode == PALPA_MOTOR_OFF
                       ? (palpa_motor){.compensates_gravity = motor->compensates_gravity}
                       : *motor;
    for (size_t k = count - (count == 4 && motor->mode != PALPA_MOTOR_POSITION); k < 4; k++)
        order->motor.target[k] = 0;
}

palpa_status pal_pass_orders(pal_orders orders, palpa_linkage *linkage, double share,
                             palpa_error *error)
{
    for (uint32_t s = 0; s < orders.robot->segment_count; s++) {
        const pal_segment *segment = orders.robot->segments + s;
        const pal_order *order = orders.each + s;
        palpa_motor motor = order->motor;
        if (segment->type == PALPA_FLOATING_JOINT || !takes_orders(orders.robot, segment->link))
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
        PAL_TRY(palpa_set_motor(linkage, segment->link, &motor, error));
    }
    return PALPA_OK;
}

void pal_land_orders(pal_orders orders)
{
    for (pal_order *order = orders.each; order < orders.each + orders.robot->segment_count; order++)
        memcpy(order->from, order->motor.target, sizeof order->from);
}

void pal_move_orders(pal_orders orders, const double *q)
{
    for (uint32_t s = 0; s < orders.robot->segment_count; s++) {
        const pal_segment *segment = orders.robot->segments + s;
        pal_order *order = orders.each + s;
        if (order->motor.mode != PALPA_MOTOR_POSITION)
            continue;
        for (size_t k = 0; k < (segment->type == PALPA_BALL_JOINT ? 4 : 1); k++)
            order->from[k] = order->motor.target[k] = q[segment->first_q + k];
    }
}

void pal_code_order(pal_codec *codec, pal_order *order)
{
    uint32_t mode = order->motor.mode;
    pal_code_words(codec, &mode, 1);
    if (pal_code_check(codec, mode <= PALPA_MOTOR_TORQUE, "a motor is of no known mode"))
        order->motor.mode = (palpa_motor_mode)mode;
    pal_code_doubles(codec, order->motor.target, 4);
    pal_code_doubles(codec, order->from, 4);
    pal_code_bound(codec, &order->motor.stiffness);
    pal_code_bound(codec, &order->motor.damping);
    pal_code_flag(codec, &order->motor.compensates_gravity);
}
