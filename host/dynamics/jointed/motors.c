/* The motors of jointed bodies. */
#include <stdlib.h>

#include "dynamics/jointed/jointed.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

static pal_order *order_of(const palpa_jointed_body *jointed, uint32_t link)
{
    return jointed->now.orders + jointed->robot->seats[link].segment;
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
    pal_take_order(pal_orders_of(jointed), link, motor, jointed->start);
    return PALPA_OK;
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
        pal_take_order(pal_orders_of(peer), o->links[i % links.count], &motor, peer->start);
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
