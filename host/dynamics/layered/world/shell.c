/* A shell has the skin's triangles and no elements, and the world keeps it apart from everything.
 * Each of its vertices is a dashpot: next to no mass, under so strong a drag that it goes at once
 * where its applied force sends it. That is towards its node, and so over an interval it is a
 * spring, stepped by backward Euler, whichever integrator the scene has.
 *
 * The layer is stepped first, implicitly in the springs that pull, as if their vertices kept their
 * pace. What it then turns out to have missed, its bones are given later. */
#include "dynamics/layered/world/shell.h"

#include <stdlib.h>

#include "dynamics/layered/world/hooks.h"
#include "dynamics/state.h"

/* Of the body's mass: what all its springs come to over an interval, in the lowest gear. */
#define LIGHTNESS 0.25

/* The drag, times the interval. */
#define DRAG 32.0

/* A spring that nothing pushes waits in this gear, unless that is firmer than its skin. */
#define READY_GEAR 16.0

/* In an interval, a gear rises by at most this factor, or falls by this share. */
#define FASTEST_SHIFT 4.0
#define FADING 0.03

/* The same factor, once springs come to more than is affordable. A body that is free to give way
 * does so before they are much firmer. */
#define BURDENED_SHIFT 1.5

/* Of its bone's mass: the most that a spring stays at when its load ends. */
#define KEPT_BURDEN 0.0625

/* No spring is more than so many times as firm as the skin under it. */
#define FIRMEST 8.0

/* Of its slack, what a spring takes in during an interval. Under a load that is work from nowhere,
 * and so it is slow. */
#define LOADED_CREEP 0.005
#define FREE_CREEP 0.0625

/* Of the greatest impulse on a vertex. One that gets less passes it straight to its bone, since the
 * implicit solver spreads a little over all. */
#define FAINT 0.01

/* Springs that pull may come to this share of their bone's mass. To make up for any more would feed
 * ringing, so that part of an impulse is dropped, and the springs seem to have a little mass. */
#define AFFORDABLE 0.5

/* kg: what the node's spring comes to over a usual interval, in the lowest gear. */
static double least_inertia(const palpa_body *body, size_t v)
{
    const pal_layer_info *info = pal_describe_layer(body->layered->layer);
    return LIGHTNESS * info->mass * info->masses[v] / body->layered->skin_mass;
}

/* N s/m. */
static double dashpot_of(const palpa_body *body, size_t v)
{
    return body->layered->now.moorings[v].gear * least_inertia(body, v) /
           pal_usual_interval(body->world);
}

static double part_of(const palpa_body *body, double length)
{
    return fmin(length / pal_usual_interval(body->world), 1);
}

/* The gear in which a spring is as firm as the skin under it. */
static double skin_gear(const palpa_body *body, size_t v)
{
    const pal_layered *layered = body->layered;
    const double usual = pal_usual_interval(body->world);
    return (pal_describe_layer(layered->layer)->masses[v] +
            layered->stiffnesses[v] * usual * usual) /
           least_inertia(body, v);
}

/* A node that has no tie moves as if nothing were in its way. Its vertex would then strike like a
 * hammer, if that were any firmer than the skin. */
static double ready_gear(const palpa_body *body, size_t v)
{
    return fmin(skin_gear(body, v), READY_GEAR);
}

static bool pulls(const pal_mooring *mooring)
{
    return dvec_largest(mooring->pull) > 0;
}

static uint32_t bone_of(const palpa_skin_info *skin, size_t v)
{
    return skin->bones[PALPA_NODE_BONES * v];
}

void pal_moor_shell(palpa_body *body)
{
    pal_layered *layered = body->layered;
    pal_read_layer(layered->layer, layered->points, NULL, NULL);
    for (size_t v = 0; v < body->vertex_count; v++)
        layered->now.moorings[v] =
            (pal_mooring){dvec_at(layered->points, v), .gear = ready_gear(body, v)};
    for (size_t b = 0; b < pal_bone_count(layered); b++)
        layered->now.debts[b] = (pal_debt){0};
    body->soft.now.offset = dvec_sub(body->soft.now.centre, body->soft.origin);
    pal_note_edits(body->world, (pal_bodies){&body, 1});
    pal_scene_of(body)->parted = false;
}

/* The vertex goes at `wanted` if nothing pushes it, and starts as if it were pushed as before. */
static dvec put_vertex(palpa_body *body, size_t v, dvec wanted, vertex_slice *slices,
                       state_slice *state)
{
    const pal_soft *soft = &body->soft;
    const pal_mooring *mooring = body->layered->now.moorings + v;
    const double dashpot = dashpot_of(body, v), per_newton = 1 / (soft->mass_unit * soft->unit);
    const dvec velocity = dvec_add(wanted, dvec_scale(mooring->pull, 1 / dashpot));
    vertex_slice *slice = slices + v / SLICE;
    const size_t lane = v % SLICE;
    slice->mass[lane] = (float)(dashpot / soft->damping / soft->mass_unit);
    slice->mobility[lane] = 1 / slice->mass[lane];
    pal_put_floats(&slice->applied[0][lane], SLICE, dvec_scale(wanted, dashpot * per_newton));
    pal_put_position(soft, state, v, mooring->place);
    pal_put_velocity(soft, state, v, velocity);
    state += v / SLICE;
    pal_put_floats(state->pushed[lane], 1, dvec_scale(mooring->pull, per_newton));
    pal_put_floats(&state->last_move[0][lane], SLICE,
                   dvec_scale(velocity, soft->now.history.substep / soft->unit));
    return velocity;
}

/* With a length of 0 there are no goals. Also summarises it. */
static palpa_status write_shell(palpa_body *body, double length, vertex_slice *slices,
                                state_slice *state)
{
    palpa_world *world = body->world;
    pal_soft *soft = &body->soft;
    pal_soft_status *now = &soft->now;
    const size_t first = soft->first_slot / SLICE, count = soft->slot_count / SLICE;
    PAL_TRY(pal_read(world->context, world->shared.vertices.buffer, first * sizeof *slices,
                     count * sizeof *slices, slices));
    soft->damping = DRAG / (length > 0 ? length : pal_usual_interval(world));
    now->min = now->slowest = (dvec){INFINITY, INFINITY, INFINITY};
    now->max = now->fastest = dvec_scale(now->min, -1);
    for (size_t v = 0; v < body->vertex_count; v++) {
        const pal_mooring *mooring = body->layered->now.moorings + v;
        const dvec wanted =
            length > 0
                ? dvec_scale(dvec_sub(body->layered->aims[v].goal, mooring->place), 1 / length)
                : dvec_scale(mooring->pull, -1 / dashpot_of(body, v));
        const dvec velocity = put_vertex(body, v, wanted, slices, state);
        now->min = dvec_min(now->min, mooring->place);
        now->max = dvec_max(now->max, mooring->place);
        now->slowest = dvec_min(now->slowest, velocity);
        now->fastest = dvec_max(now->fastest, velocity);
    }
    now->stable_substep = INFINITY;
    now->out_of_range = false;
    world->levelled = false;
    PAL_TRY(pal_write(world->context, world->shared.vertices.buffer, first * sizeof *slices,
                      count * sizeof *slices, slices));
    return pal_write(world->context, world->states[PAL_NOW], first * sizeof *state,
                     count * sizeof *state, state);
}

static palpa_status upload_shell(palpa_body *body, double length)
{
    const size_t count = body->soft.slot_count / SLICE;
    vertex_slice *slices = malloc(count * sizeof *slices);
    state_slice *state = calloc(count, sizeof *state);
    const palpa_status status = slices && state ? write_shell(body, length, slices, state)
                                                : PAL_NO_MEMORY(pal_error(body->world->context));
    free(slices);
    free(state);
    return status;
}

palpa_status pal_rest_shell(palpa_body *body)
{
    return upload_shell(body, 0);
}

static palpa_status park(const palpa_body *body)
{
    palpa_world *world = body->world;
    const size_t first = body->soft.first_slot / SLICE, count = body->soft.slot_count / SLICE;
    const pal_buffer buffer = world->shared.vertices.buffer;
    vertex_slice *slices = malloc(count * sizeof *slices);
    palpa_status status = slices ? pal_read(world->context, buffer, first * sizeof *slices,
                                            count * sizeof *slices, slices)
                                 : PAL_NO_MEMORY(pal_error(world->context));
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++)
        slices[v / SLICE].mobility[v % SLICE] = 0;
    if (status == PALPA_OK)
        status = pal_write(world->context, buffer, first * sizeof *slices, count * sizeof *slices,
                           slices);
    free(slices);
    PAL_TRY(status);
    return pal_fill(world->context, world->states[PAL_NOW], first * sizeof(state_slice),
                    count * sizeof(state_slice), 0);
}

palpa_status pal_park_shells(palpa_world *world)
{
    for (size_t i = 0; i < world->body_count; i++)
        if (world->bodies[i]->is_asleep)
            PAL_TRY(park(world->bodies[i]));
    return PALPA_OK;
}

static palpa_status recall(palpa_body *body)
{
    state_slice *state = NULL;
    const palpa_status status = pal_fetch_state(body, &state);
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++)
        body->layered->now.moorings[v].place = pal_get_position(&body->soft, state, v);
    free(state);
    return status;
}

palpa_status pal_recall_shells(palpa_world *world)
{
    FOR_EACH_SCENE (scene, world)
        if (scene->has_shells && !scene->parted)
            FOR_EACH_LAYERED (body, scene)
                PAL_TRY(recall(body));
    return PALPA_OK;
}

static void weigh_pulls(palpa_body *body)
{
    pal_layered *layered = body->layered;
    const palpa_skin_info *skin = pal_skin_of(body);
    for (size_t b = 0; b < pal_bone_count(layered); b++)
        layered->burdens[b] = (pal_burden){0};
    for (size_t v = 0; v < body->vertex_count; v++) {
        const pal_mooring *mooring = layered->now.moorings + v;
        pal_burden *burden = layered->burdens + bone_of(skin, v);
        burden->springs += pulls(mooring) ? mooring->gear * least_inertia(body, v) : 0;
        burden->mass += least_inertia(body, v) / LIGHTNESS;
    }
}

/* A short interval pays only its part, so that the force stays as small. */
static size_t list_payments(palpa_body *body, double length)
{
    pal_layered *layered = body->layered;
    const double part = part_of(body, length);
    pal_read_layer_bones(layered->layer, layered->bones);
    size_t count = 0;
    for (uint32_t b = 0; b < pal_bone_count(layered); b++) {
        pal_debt *debt = layered->now.debts + b;
        if (dvec_largest(debt->impulse) + dvec_largest(debt->moment) == 0)
            continue;
        palpa_link_load *load = layered->loads + count++;
        load->link = b;
        dvec_put(load->point, 0, dvec_at(layered->bones[b].pose.position, 0));
        dvec_put(load->force, 0, dvec_scale(debt->impulse, part / length));
        dvec_put(load->torque, 0, dvec_scale(debt->moment, part / length));
        const double left = part < 1 - 1e-9 ? 1 - part : 0;
        *debt = (pal_debt){dvec_scale(debt->impulse, left), dvec_scale(debt->moment, left)};
    }
    return count;
}

void pal_list_pulls(palpa_body *body, double length, pal_layer_input *input)
{
    pal_layered *layered = body->layered;
    const double part = part_of(body, length);
    pal_read_layer(layered->layer, layered->points, NULL, NULL);
    input->ties = layered->ties;
    input->tie_count = 0;
    for (uint32_t v = 0; v < body->vertex_count; v++) {
        const pal_mooring *mooring = layered->now.moorings + v;
        const dvec gap = dvec_sub(mooring->place, dvec_at(layered->points, v));
        const dvec offset = layered->aims[v].offset =
            dvec_add(dvec_scale(gap, 1 - part), dvec_scale(mooring->slack, part));
        if (!pulls(mooring))
            continue;
        pal_node_tie *tie = layered->ties + input->tie_count++;
        *tie = (pal_node_tie){.node = v, .stiffness = dashpot_of(body, v) / length};
        dvec_put(tie->anchor, 0,
                 dvec_sub(dvec_add(mooring->place, dvec_scale(mooring->pace, length)), offset));
        dvec_put(tie->velocity, 0, mooring->pace);
    }
    input->loads = layered->loads;
    input->load_count = list_payments(body, length);
}

palpa_status pal_send_shell(palpa_body *body, double length)
{
    pal_layered *layered = body->layered;
    pal_read_layer(layered->layer, layered->points, NULL, NULL);
    for (size_t v = 0; v < body->vertex_count; v++)
        layered->aims[v].goal = dvec_add(dvec_at(layered->points, v), layered->aims[v].offset);
    return upload_shell(body, length);
}

/* m: springs are geared up until they stretch by no more. The more that they burden their bone, the
 * farther they may. */
static double allowed_stretch(const palpa_body *body, const pal_burden *burden)
{
    const double light = 0.2 * AFFORDABLE * burden->mass;
    return fmax(body->thickness, fmin(pal_least_sag(body->world) * (1 + burden->springs / light),
                                      0.2 * body->layered->depth));
}

/* `strain` is its stretch over what is allowed. */
static double next_gear(const palpa_body *body, size_t v, double strain, double part)
{
    const pal_mooring *mooring = body->layered->now.moorings + v;
    const pal_burden *burden = body->layered->burdens + bone_of(pal_skin_of(body), v);
    if (!pulls(mooring))
        return fmax(fmin(fmin(mooring->gear * (1 - part * FADING), skin_gear(body, v)),
                         KEPT_BURDEN * burden->mass / least_inertia(body, v)),
                    ready_gear(body, v));
    const double most =
        fmin(fmax(AFFORDABLE * burden->mass / burden->springs, BURDENED_SHIFT), FASTEST_SHIFT);
    const double change = strain > 1 ? fmin(strain, most) : strain < 0.25 ? 1 - FADING : 1;
    return fmin(fmax(mooring->gear * (1 + part * (change - 1)), 1), FIRMEST * skin_gear(body, v));
}

/* A spring that stiffens lets out slack, so that its force stays and it gains no energy. */
static void shift_gear(palpa_body *body, size_t v, const pal_burden *burden, double part)
{
    pal_mooring *mooring = body->layered->now.moorings + v;
    const double strain = dvec_length(dvec_sub(mooring->place, body->layered->aims[v].goal)) /
                          (part * allowed_stretch(body, burden));
    const double gear = next_gear(body, v, strain, part),
                 creep = pulls(mooring) && strain > FAINT ? LOADED_CREEP : FREE_CREEP;
    const dvec stretch =
        dvec_sub(dvec_sub(mooring->place, dvec_at(body->layered->points, v)), mooring->slack);
    mooring->slack = dvec_add(dvec_scale(mooring->slack, 1 - part * creep),
                              dvec_scale(stretch, fmax(1 - mooring->gear / gear, 0)));
    mooring->gear = gear;
}

/* Returns the greatest. */
static double find_impulses(const palpa_body *body, const state_slice *state)
{
    double most = 0;
    for (size_t v = 0; v < body->vertex_count; v++) {
        pal_aim *aim = body->layered->aims + v;
        const dvec shortfall = dvec_sub(pal_get_position(&body->soft, state, v), aim->goal),
                   way = dvec_sub(aim->goal, body->layered->now.moorings[v].place);
        /* Less than this is the rounding of a vertex that nothing has touched. */
        const double least = 4e-6 * dvec_length(way) + 1e-10 * body->soft.size;
        aim->impulse =
            dvec_scale(shortfall, dvec_length(shortfall) > least ? dashpot_of(body, v) : 0);
        most = fmax(most, dvec_length(aim->impulse));
    }
    return most;
}

/* Leaves in each aim the impulse that its node has missed. */
static void take_pulls(palpa_body *body, double length, const state_slice *state)
{
    pal_layered *layered = body->layered;
    const double faint = FAINT * find_impulses(body, state);
    const pal_node_tie *tie = layered->ties;
    for (size_t v = 0; v < body->vertex_count; v++) {
        pal_mooring *mooring = layered->now.moorings + v;
        const dvec place = pal_get_position(&body->soft, state, v),
                   impulse = layered->aims[v].impulse;
        if (pulls(mooring))
            layered->aims[v].impulse =
                dvec_sub(impulse, dvec_scale(dvec_at(tie++->force, 0), length));
        mooring->pace = dvec_scale(dvec_sub(place, mooring->place), 1 / length);
        mooring->place = place;
        mooring->pull = dvec_scale(impulse, dvec_length(impulse) > faint ? 1 / length : 0);
    }
}

/* Returns the greatest distance of a vertex from its node. */
static double settle_moorings(palpa_body *body, double length, const state_slice *state)
{
    pal_layered *layered = body->layered;
    const palpa_skin_info *skin = pal_skin_of(body);
    double farthest = 0;
    take_pulls(body, length, state);
    weigh_pulls(body);
    pal_read_layer_bones(layered->layer, layered->bones);
    for (size_t v = 0; v < body->vertex_count; v++) {
        const uint32_t b = bone_of(skin, v);
        const pal_burden *burden = layered->burdens + b;
        const double most = AFFORDABLE * burden->mass;
        const dvec owed = dvec_scale(layered->aims[v].impulse, most / fmax(burden->springs, most));
        const dvec node = dvec_at(layered->points, v),
                   arm = dvec_sub(node, dvec_at(layered->bones[b].pose.position, 0));
        pal_debt *debt = layered->now.debts + b;
        *debt = (pal_debt){dvec_add(debt->impulse, owed),
                           dvec_add(debt->moment, dvec_cross(arm, owed))};
        shift_gear(body, v, burden, part_of(body, length));
        farthest = fmax(farthest, dvec_length(dvec_sub(layered->now.moorings[v].place, node)));
    }
    return farthest;
}

palpa_status pal_settle_shell(palpa_body *body, double length)
{
    state_slice *state = NULL;
    const palpa_status status = pal_fetch_state(body, &state);
    const double apart = status == PALPA_OK ? settle_moorings(body, length, state) : 0;
    free(state);
    if (apart <= body->soft.size)
        return status;
    return PAL_FAIL(pal_error(body->world->context), PALPA_STEP_FAILED,
                    "the surface of %s is pushed %.3g m from where its skin holds it, by something "
                    "that cannot give way; change the paths, or limit the motors' efforts",
                    body->name, apart);
}
