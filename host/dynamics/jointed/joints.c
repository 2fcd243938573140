/* Reading and setting the joints of jointed bodies, one at a time or in a batch. */
#include <stdlib.h>
#include <string.h>

#include "articulation/linkage_state.h"
#include "dynamics/choice.h"
#include "dynamics/jointed/coupling.h"
#include "dynamics/jointed/jointed.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/ties/store.h"
#include "palpa/batch.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

palpa_jointed_body *palpa_batch_jointed_body(const palpa_jointed_body *jointed, size_t scene)
{
    const palpa_body *first = jointed ? palpa_batch_body(jointed->first, scene) : NULL;
    return first ? first->rigid.jointed : NULL;
}

palpa_status pal_choose_jointed(palpa_jointed_body *jointed, const palpa_array *scenes,
                                bool each_once, palpa_jointed_body ***peers, size_t *count)
{
    if (!jointed)
        return PALPA_INVALID_ARGUMENT;
    pal_bodies firsts;
    palpa_status status = pal_choose_peers(jointed->first, scenes, each_once, &firsts);
    *peers = status == PALPA_OK ? calloc(firsts.count + 1, sizeof(palpa_jointed_body *)) : NULL;
    if (status == PALPA_OK && !*peers)
        status = PAL_NO_MEMORY(pal_error(jointed->world->context));
    for (*count = 0; status == PALPA_OK && *count < firsts.count; ++*count)
        (*peers)[*count] = firsts.bodies[*count]->rigid.jointed;
    free(firsts.bodies);
    return status;
}

typedef struct placing {
    pal_bodies all;
    palpa_pose *poses;
    double *motions;
} placing;

static palpa_status list_proxies(palpa_jointed_body *jointed, placing *p)
{
    PAL_TRY(palpa_read_link_motion(jointed->linkage, PALPA_NO_LINK, jointed->after,
                                   pal_error(jointed->world->context)));
    pal_scene *scene = pal_scene_of(jointed->first);
    scene->parted = false;
    jointed->now.touches.count = 0;
    FOR_EACH_ITEM (pal_link, link, scene->bonds.links)
        if (link->number == PAL_JOINT_NUMBER && link->sides[0]->rigid.jointed == jointed)
            link->kind = PAL_LINK_KINDS;
    pal_sweep_links(&scene->bonds);
    for (size_t s = 0; s < jointed->robot->segment_count; s++)
        jointed->now.mounts[s] = (pal_mount){.gear = 1};
    FOR_EACH_PROXY (s, jointed) {
        palpa_body *body = jointed->bodies[s];
        const pal_bearing at = pal_bearing_of(jointed, jointed->after, s);
        body->pose = body->rigid.target = p->poses[p->all.count] =
            jointed->after[jointed->robot->segments[s].link].pose;
        body->soft.now.last_substep = 0;
        dvec_put(p->motions, 2 * p->all.count, at.velocity);
        dvec_put(p->motions, 2 * p->all.count + 1, at.spin);
        p->all.bodies[p->all.count++] = body;
    }
    return PALPA_OK;
}

palpa_status pal_place_proxies(palpa_jointed_body *const *all, size_t count)
{
    if (count == 0)
        return PALPA_OK;
    const size_t most = count * all[0]->robot->segment_count + 1;
    placing p = {{calloc(most, sizeof(palpa_body *)), 0},
                 calloc(most, sizeof(palpa_pose)),
                 calloc(most, sizeof(double[6]))};
    palpa_status status = p.all.bodies && p.poses && p.motions
                              ? PALPA_OK
                              : PAL_NO_MEMORY(pal_error(all[0]->world->context));
    for (size_t i = 0; i < count && status == PALPA_OK; i++)
        status = list_proxies(all[i], &p);
    if (status == PALPA_OK)
        status = pal_put_rigids(all[0]->world, p.all, p.poses, p.motions);
    free(p.all.bodies);
    free(p.poses);
    free(p.motions);
    return status;
}

/* `q` and `v` have those of each in turn, or are NULL. */
static palpa_status set_states(palpa_jointed_body *const *all, size_t count, const double *q,
                               const double *v)
{
    palpa_status status = PALPA_OK;
    size_t done = 0;
    for (; done < count && status == PALPA_OK; done++) {
        palpa_jointed_body *jointed = all[done];
        const palpa_robot_info *info = &jointed->robot->info;
        pal_save_linkage(jointed->linkage, jointed->start);
        status = palpa_set_linkage_state(
            jointed->linkage, q ? q + done * info->coordinate_count : NULL,
            v ? v + done * info->speed_count : NULL, pal_error(jointed->world->context));
        status =
            pal_in_scene(jointed->world, jointed->first->scene, pal_name_jointed(jointed, status));
    }
    palpa_error unused;
    for (size_t i = 0; i < done; i++) {
        if (status != PALPA_OK)
            pal_restore_linkage(all[i]->linkage, all[i]->start, &unused);
        else if (q)
            pal_move_orders(pal_orders_of(all[i]), q + i * all[i]->robot->info.coordinate_count);
    }
    return status == PALPA_OK && (q || v) ? pal_place_proxies(all, count) : status;
}

palpa_status palpa_set_jointed_state(palpa_jointed_body *jointed, const double *q, const double *v)
{
    if (!jointed)
        return PALPA_INVALID_ARGUMENT;
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, set_states(&jointed, 1, q, v));
}

palpa_status palpa_read_jointed_state(palpa_jointed_body *jointed, double *q, double *v)
{
    if (!jointed)
        return PALPA_INVALID_ARGUMENT;
    palpa_read_linkage_state(jointed->linkage, q, v);
    return PALPA_OK;
}

palpa_status palpa_read_jointed_motion(palpa_jointed_body *jointed, uint32_t link,
                                       palpa_link_motion *motion)
{
    if (!jointed)
        return PALPA_INVALID_ARGUMENT;
    return pal_name_jointed(jointed, palpa_read_link_motion(jointed->linkage, link, motion,
                                                            pal_error(jointed->world->context)));
}

/* Coordinates, and then speeds. */
typedef struct exchange {
    palpa_array arrays[2];
    double *numbers[2];
    palpa_jointed_body **peers;
    size_t count;
} exchange;

static palpa_status run_exchange(palpa_jointed_body *jointed, const palpa_array *scenes, bool sets,
                                 exchange *x)
{
    PAL_TRY(pal_choose_jointed(jointed, scenes, sets, &x->peers, &x->count));
    palpa_context *context = jointed->world->context;
    const size_t widths[2] = {jointed->robot->info.coordinate_count,
                              jointed->robot->info.speed_count};
    const char *const names[2] = {"q", "v"};
    for (size_t k = 0; k < 2; k++) {
        if (x->arrays[k].count == 0)
            continue;
        if (x->arrays[k].count != x->count)
            return PAL_REFUSE_JOINTED(jointed, "%s has %zu items, but there are %zu scenes",
                                      names[k], x->arrays[k].count, x->count);
        if (sets) {
            PAL_TRY(pal_copy_reals(context, x->arrays[k], widths[k], names[k], x->numbers + k));
            continue;
        }
        x->numbers[k] = calloc(x->count * widths[k] + 1, sizeof(double));
        if (!x->numbers[k])
            return PAL_NO_MEMORY(pal_error(context));
        for (size_t i = 0; i < x->count; i++) {
            double *own = x->numbers[k] + i * widths[k];
            palpa_read_linkage_state(x->peers[i]->linkage, k ? NULL : own, k ? own : NULL);
        }
        PAL_TRY(pal_deliver(context, palpa_doubles(x->numbers[k], x->count), x->arrays[k],
                            widths[k], names[k]));
    }
    return sets ? set_states(x->peers, x->count, x->numbers[0], x->numbers[1]) : PALPA_OK;
}

static palpa_status exchange_joints(palpa_jointed_body *jointed, const palpa_array *scenes,
                                    bool sets, palpa_array q, palpa_array v)
{
    exchange x = {.arrays = {q, v}};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = run_exchange(jointed, scenes, sets, &x);
    free(x.numbers[0]);
    free(x.numbers[1]);
    free((void *)x.peers);
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_set_batch_joints(palpa_jointed_body *jointed, const palpa_array *scenes,
                                    palpa_array q, palpa_array v)
{
    return exchange_joints(jointed, scenes, true, q, v);
}

palpa_status palpa_read_batch_joints(palpa_jointed_body *jointed, const palpa_array *scenes,
                                     palpa_array q, palpa_array v)
{
    return exchange_joints(jointed, scenes, false, q, v);
}
