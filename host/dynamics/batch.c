/* The state of a batch, as arrays with a leading axis of scenes. */
#include "palpa/batch.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/body.h"
#include "dynamics/choice.h"
#include "dynamics/rigid_body.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

/* Numbers in an item. */
enum {
    POSE = 7,
    MOTION = 6,
    WRENCH = 6
};

_Static_assert(sizeof(palpa_pose) == sizeof(double[POSE]) &&
                   sizeof(palpa_wrench) == sizeof(double[WRENCH]),
               "poses and wrenches are their numbers");

size_t palpa_batch_size(const palpa_world *world)
{
    return world ? world->scene_count : 0;
}

size_t palpa_batch_index(const palpa_body *body)
{
    return body ? body->scene : 0;
}

palpa_status palpa_batch_add_to(palpa_world *world, size_t scene)
{
    PAL_TRY(pal_check_scene(world, scene));
    world->open_scene = (uint32_t)scene;
    return PALPA_OK;
}

const char *palpa_batch_message(const palpa_world *world, size_t scene)
{
    const bool failed = scene < palpa_batch_size(world) && world->scenes[scene].status != PALPA_OK;
    return failed ? world->scenes[scene].failure.message : "";
}

static palpa_status read_outcomes(palpa_world *world, const palpa_array *scenes, bool times,
                                  palpa_array to)
{
    typedef struct outcome {
        double time;
        uint32_t status;
    } outcome;
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    pal_choice choice;
    palpa_status status = pal_choose_scenes(world, scenes, false, &choice);
    outcome *all = status == PALPA_OK ? calloc(choice.count + 1, sizeof *all) : NULL;
    if (status == PALPA_OK && !all)
        status = PAL_NO_MEMORY(pal_error(world->context));
    for (size_t i = 0; all && i < choice.count; i++)
        all[i] =
            (outcome){world->scenes[choice.scenes[i]].time, world->scenes[choice.scenes[i]].status};
    if (all)
        status = pal_deliver(
            world->context,
            times ? palpa_host_array(&all->time, PALPA_FLOAT64, choice.count, sizeof *all)
                  : palpa_host_array(&all->status, PALPA_UINT32, choice.count, sizeof *all),
            to, 1, times ? "times" : "statuses");
    free(all);
    free(choice.scenes);
    return status;
}

palpa_status palpa_read_batch_statuses(palpa_world *world, const palpa_array *scenes,
                                       palpa_array statuses)
{
    return read_outcomes(world, scenes, false, statuses);
}

palpa_status palpa_read_batch_times(palpa_world *world, const palpa_array *scenes,
                                    palpa_array times)
{
    return read_outcomes(world, scenes, true, times);
}

static palpa_status with_peers(palpa_body *body, const palpa_array *scenes, bool changes,
                               pal_peer_transfer transfer, palpa_array array)
{
    const fenv_t callers = pal_enter_default_mode();
    pal_bodies peers;
    palpa_status status = pal_choose_peers(body, scenes, changes, &peers);
    if (status == PALPA_OK)
        status = transfer(body, peers, array);
    free(peers.bodies);
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_read_batch_positions(palpa_body *body, const palpa_array *scenes,
                                        palpa_array positions)
{
    return with_peers(body, scenes, false, pal_read_positions, positions);
}

palpa_status palpa_read_batch_velocities(palpa_body *body, const palpa_array *scenes,
                                         palpa_array velocities)
{
    return with_peers(body, scenes, false, pal_read_velocities, velocities);
}

palpa_status palpa_set_batch_positions(palpa_body *body, const palpa_array *scenes,
                                       palpa_array positions)
{
    return with_peers(body, scenes, true, pal_set_positions, positions);
}

palpa_status palpa_set_batch_velocities(palpa_body *body, const palpa_array *scenes,
                                        palpa_array velocities)
{
    return with_peers(body, scenes, true, pal_set_velocities, velocities);
}

/* Fills in an item for each body. */
typedef palpa_status (*item_getter)(pal_bodies peers, double *items);

static palpa_status read_items(palpa_body *model, pal_bodies peers, item_getter get, size_t width,
                               palpa_array to)
{
    palpa_context *context = model->world->context;
    double *items = calloc(peers.count + 1, width * sizeof *items);
    palpa_status status = items ? get(peers, items) : PAL_NO_MEMORY(pal_error(context));
    if (status == PALPA_OK)
        status = pal_deliver(context, palpa_doubles(items, peers.count), to, width, model->name);
    free(items);
    return status;
}

static palpa_status get_poses(pal_bodies peers, double *poses)
{
    for (size_t i = 0; i < peers.count; i++)
        memcpy(poses + POSE * i, &peers.bodies[i]->pose, sizeof(palpa_pose));
    return PALPA_OK;
}

static palpa_status get_wrenches(pal_bodies peers, double *wrenches)
{
    for (size_t i = 0; i < peers.count; i++)
        memcpy(wrenches + WRENCH * i, &peers.bodies[i]->wrench, sizeof(palpa_wrench));
    return PALPA_OK;
}

static palpa_status read_poses(palpa_body *model, pal_bodies peers, palpa_array poses)
{
    PAL_TRY(pal_require_posed(model));
    return read_items(model, peers, get_poses, POSE, poses);
}

static palpa_status read_motions(palpa_body *model, pal_bodies peers, palpa_array motions)
{
    PAL_TRY(pal_require_posed(model));
    return read_items(model, peers, pal_get_motions, MOTION, motions);
}

static palpa_status read_wrenches(palpa_body *model, pal_bodies peers, palpa_array wrenches)
{
    return read_items(model, peers, get_wrenches, WRENCH, wrenches);
}

palpa_status palpa_read_batch_poses(palpa_body *body, const palpa_array *scenes, palpa_array poses)
{
    return with_peers(body, scenes, false, read_poses, poses);
}

palpa_status palpa_read_batch_motions(palpa_body *body, const palpa_array *scenes,
                                      palpa_array motions)
{
    return with_peers(body, scenes, false, read_motions, motions);
}

palpa_status palpa_read_batch_wrenches(palpa_body *body, const palpa_array *scenes,
                                       palpa_array wrenches)
{
    return with_peers(body, scenes, false, read_wrenches, wrenches);
}

static palpa_status copy_items(const palpa_body *model, pal_bodies peers, palpa_array array,
                               size_t width, const char *what, double **items)
{
    if (array.count != peers.count)
        return PAL_REFUSE_BODY(model, "there are %zu %s, but %zu scenes", array.count, what,
                               peers.count);
    palpa_error named;
    pal_set_message(&named, "%s: %s", model->name, what);
    return pal_copy_reals(model->world->context, array, width, named.message, items);
}

static palpa_status move(palpa_body *model, pal_bodies peers, palpa_array poses)
{
    PAL_TRY(pal_require_type(model, PALPA_KINEMATIC));
    double *items = NULL;
    palpa_status status = copy_items(model, peers, poses, POSE, "poses", &items);
    const palpa_pose *targets = (const palpa_pose *)items;
    for (size_t i = 0; i < peers.count && status == PALPA_OK; i++)
        status =
            pal_in_scene(model->world, peers.bodies[i]->scene,
                         pal_check_pose(targets[i], model->name, pal_error(model->world->context)));
    for (size_t i = 0; i < peers.count && status == PALPA_OK; i++)
        peers.bodies[i]->rigid.target = targets[i];
    free(items);
    return status;
}

palpa_status palpa_move_batch(palpa_body *body, const palpa_array *scenes, palpa_array poses)
{
    return with_peers(body, scenes, true, move, poses);
}

palpa_status palpa_place_batch(palpa_body *body, const palpa_array *scenes, palpa_array poses,
                               palpa_array motions)
{
    const fenv_t callers = pal_enter_default_mode();
    pal_bodies peers;
    double *places = NULL, *moves = NULL;
    palpa_status status = pal_choose_peers(body, scenes, true, &peers);
    if (status == PALPA_OK)
        status = copy_items(body, peers, poses, POSE, "poses", &places);
    if (status == PALPA_OK && motions.count > 0)
        status = copy_items(body, peers, motions, MOTION, "motions", &moves);
    if (status == PALPA_OK)
        status = pal_place_bodies(body, peers, (const palpa_pose *)places, moves);
    free(peers.bodies);
    free(places);
    free(moves);
    return pal_leave_default_mode(&callers, status);
}
