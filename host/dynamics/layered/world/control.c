/* Moving layered bodies: forces, motors, driven cores, and putting them elsewhere. */
#include "dynamics/layered/world/hooks.h"
#include "dynamics/layered/world/shell.h"
#include "dynamics/ties/store.h"
#include "runtime/float_mode.h"

/* m/s^2, of the whole body. */
#define MOST_ACCELERATION 1e12

static palpa_status require_skeleton(const palpa_body *body)
{
    PAL_TRY(pal_require_type(body, PALPA_LAYERED));
    return body->layered->def.skeleton
               ? PALPA_OK
               : PAL_REFUSE_BODY(body, "%s", "this call needs a skeleton, and it has a rigid core");
}

palpa_status pal_set_layered_forces(palpa_body *body, size_t count, const uint32_t *nodes,
                                    const double *forces)
{
    for (size_t i = 0; i < count; i++)
        if (!(dvec_length(dvec_at(forces, i)) < MOST_ACCELERATION * body->soft.mass))
            return PAL_REFUSE_BODY(body, "the force on vertex %u is absurdly large for its mass",
                                   nodes[i]);
    pal_pile *pile = &body->layered->now.forces;
    PAL_TRY(pal_widen_pile(body->world, pile, count, sizeof(pal_node_force)));
    pal_node_force *applied = pile->items;
    for (pile->count = 0; pile->count < count; pile->count++) {
        applied[pile->count].node = nodes[pile->count];
        dvec_put(applied[pile->count].force, 0, dvec_at(forces, pile->count));
    }
    return PALPA_OK;
}

palpa_status pal_move_layered(palpa_body *body, palpa_pose pose)
{
    if (!body->layered->def.is_driven)
        return PAL_REFUSE_BODY(body, "%s",
                               "its core is free; add it with is_driven, or place it instead");
    PAL_TRY(pal_check_pose(pose, body->name, pal_error(body->world->context)));
    body->layered->now.to = pose;
    return PALPA_OK;
}

static palpa_status place(palpa_body *body, palpa_pose pose, const double *q, const double *v,
                          const double *motion)
{
    pal_layered *layered = body->layered;
    PAL_TRY(pal_name_layered(
        body, pal_place_layer(layered->layer, pose, q, v, motion, motion ? motion + 3 : NULL)));
    layered->now.from = layered->now.to = pose;
    if (layered->def.skeleton) {
        palpa_read_linkage_state(pal_layer_linkage(layered->layer), layered->numbers, NULL);
        pal_move_orders(pal_layered_orders(layered), layered->numbers);
    }
    pal_follow_layer(body);
    pal_moor_shell(body);
    return PALPA_OK;
}

palpa_status pal_place_layered(palpa_body *body, palpa_pose pose, const double motion[6])
{
    return place(body, pose, body->layered->start_q, NULL, motion);
}

static palpa_status set_joints(palpa_body *body, const double *q, const double *v)
{
    pal_layered *layered = body->layered;
    if (!q)
        return v ? pal_name_layered(body, pal_set_layer_speeds(layered->layer, v)) : PALPA_OK;
    double *speeds = layered->numbers + layered->def.skeleton->info.coordinate_count;
    palpa_read_linkage_state(pal_layer_linkage(layered->layer), NULL, speeds);
    return place(body, layered->now.from, q, v ? v : speeds, NULL);
}

palpa_status palpa_set_layered_joints(palpa_body *body, const double *q, const double *v)
{
    PAL_TRY(require_skeleton(body));
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, set_joints(body, q, v));
}

palpa_status palpa_read_layered_joints(palpa_body *body, double *q, double *v)
{
    PAL_TRY(require_skeleton(body));
    palpa_read_linkage_state(pal_layer_linkage(body->layered->layer), q, v);
    return PALPA_OK;
}

/* The next step sets all of the linkage's motors anew, so trying this one changes nothing. */
palpa_status palpa_set_layered_motor(palpa_body *body, uint32_t link, const palpa_motor *motor)
{
    PAL_TRY(require_skeleton(body));
    pal_layered *layered = body->layered;
    palpa_linkage *linkage = pal_layer_linkage(layered->layer);
    PAL_TRY(pal_name_layered(
        body, palpa_set_motor(linkage, link, motor, pal_error(body->world->context))));
    palpa_read_linkage_state(linkage, layered->numbers, NULL);
    pal_take_order(pal_layered_orders(layered), link, motor, layered->numbers);
    return PALPA_OK;
}
