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

/* Of the stretch beyond what is allowed, an interval takes back this share. More would throw back
 * whatever has struck the shell. */
#define CREEP 0.125

#define FASTEST_SHIFT 4.0
#define HIGHEST_GEAR 0x1p24

/* Springs may come to this share of their bones' mass before the bones are paid more slowly, since
 * that would feed any ringing. */
#define AFFORDABLE 0.5

/* Of a debt, in each interval. Under a lasting load, springs then seem to have a little mass. */
#define FORGIVEN 0.01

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

/* m: springs are geared up until they stretch by no more. */
static double allowed_stretch(const palpa_body *body)
{
    return fmax(body->thickness, fmin(pal_least_sag(body->world), 0.1 * body->layered->depth));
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
        layered->now.moorings[v] = (pal_mooring){dvec_at(layered->points, v), .gear = 1};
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
            FOR_EACH_LAYERED(body, scene)
    PAL_TRY(recall(body));
    return PALPA_OK;
}

/* A short interval pays only its share, so that the force stays as small. */
static size_t list_payments(palpa_body *body, double length)
{
    pal_layered *layered = body->layered;
    const palpa_skin_info *skin = pal_skin_of(body);
    const size_t bones = pal_bone_count(layered);
    const double part = fmin(length / pal_usual_interval(body->world), 1);
    double(*sums)[2] = layered->inertias; /* of the springs that pull, and of the bone */
    for (size_t b = 0; b < bones; b++)
        sums[b][0] = sums[b][1] = 0;
    for (size_t v = 0; v < body->vertex_count; v++) {
        const pal_mooring *mooring = layered->now.moorings + v;
        sums[bone_of(skin, v)][0] += pulls(mooring) ? mooring->gear * least_inertia(body, v) : 0;
        sums[bone_of(skin, v)][1] += least_inertia(body, v) / LIGHTNESS;
    }
    pal_read_layer_bones(layered->layer, layered->bones);
    size_t count = 0;
    for (uint32_t b = 0; b < bones; b++) {
        pal_debt *debt = layered->now.debts + b;
        if (dvec_largest(debt->impulse) + dvec_largest(debt->moment) == 0)
            continue;
        const double share =
            part * AFFORDABLE * sums[b][1] / fmax(sums[b][0], AFFORDABLE * sums[b][1]);
        palpa_link_load *load = layered->loads + count++;
        load->link = b;
        dvec_put(load->point, 0, dvec_at(layered->bones[b].pose.position, 0));
        dvec_put(load->force, 0, dvec_scale(debt->impulse, share / length));
        dvec_put(load->torque, 0, dvec_scale(debt->moment, share / length));
        const double left = (1 - share) * (1 - part * FORGIVEN);
        *debt = (pal_debt){dvec_scale(debt->impulse, left), dvec_scale(debt->moment, left)};
    }
    return count;
}

void pal_list_pulls(palpa_body *body, double length, pal_layer_input *input)
{
    pal_layered *layered = body->layered;
    const double allowed = allowed_stretch(body),
                 part = fmin(length / pal_usual_interval(body->world), 1);
    pal_read_layer(layered->layer, layered->points, NULL, NULL);
    input->ties = layered->ties;
    input->tie_count = 0;
    for (uint32_t v = 0; v < body->vertex_count; v++) {
        const pal_mooring *mooring = layered->now.moorings + v;
        const dvec gap = dvec_sub(mooring->place, dvec_at(layered->points, v));
        const double stretch = dvec_length(gap);
        const double taken = stretch > allowed ? CREEP + (1 - CREEP) * allowed / stretch : 1;
        const dvec slack = layered->aims[v].slack = dvec_scale(gap, 1 - part * taken);
        if (!pulls(mooring))
            continue;
        pal_node_tie *tie = layered->ties + input->tie_count++;
        *tie = (pal_node_tie){.node = v, .stiffness = dashpot_of(body, v) / length};
        dvec_put(tie->anchor, 0,
                 dvec_sub(dvec_add(mooring->place, dvec_scale(mooring->pace, length)), slack));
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
        layered->aims[v].goal = dvec_add(dvec_at(layered->points, v), layered->aims[v].slack);
    return upload_shell(body, length);
}

/* A vertex that is about to be touched starts in a gear near that of its neighbours. */
static void share_gears(palpa_body *body)
{
    pal_mooring *moorings = body->layered->now.moorings;
    for (size_t i = 0; i < 3 * body->triangle_count; i++) {
        const pal_mooring *from = moorings + body->triangles[i];
        pal_mooring *to = moorings + body->triangles[i % 3 == 2 ? i - 2 : i + 1];
        if (pulls(from) && !pulls(to))
            to->gear = fmax(to->gear, 0.5 * from->gear);
    }
}

/* Returns the greatest distance of a vertex from its node. */
static double settle_moorings(palpa_body *body, double length, const state_slice *state)
{
    pal_layered *layered = body->layered;
    const palpa_skin_info *skin = pal_skin_of(body);
    const double allowed = allowed_stretch(body),
                 part = fmin(length / pal_usual_interval(body->world), 1);
    const pal_node_tie *tie = layered->ties;
    double farthest = 0;
    pal_read_layer_bones(layered->layer, layered->bones);
    for (size_t v = 0; v < body->vertex_count; v++) {
        pal_mooring *mooring = layered->now.moorings + v;
        const dvec place = pal_get_position(&body->soft, state, v), goal = layered->aims[v].goal,
                   node = dvec_at(layered->points, v);
        /* Less than this is the rounding of a vertex that nothing has touched. */
        const double least =
            4e-6 * dvec_length(dvec_sub(goal, mooring->place)) + 1e-10 * body->soft.size;
        const dvec shortfall = dvec_sub(place, goal);
        const double miss = dvec_length(shortfall);
        const dvec impulse = dvec_scale(shortfall, miss > least ? dashpot_of(body, v) : 0);
        const dvec missed = pulls(mooring)
                                ? dvec_sub(impulse, dvec_scale(dvec_at(tie++->force, 0), length))
                                : impulse;
        pal_debt *debt = layered->now.debts + bone_of(skin, v);
        const dvec arm = dvec_sub(node, dvec_at(layered->bones[bone_of(skin, v)].pose.position, 0));
        debt->impulse = dvec_add(debt->impulse, missed);
        debt->moment = dvec_add(debt->moment, dvec_cross(arm, missed));

        const double strain = miss / (part * allowed);
        const double change = strain > 1 ? fmin(strain, FASTEST_SHIFT) : strain < 0.25 ? 0.9 : 1;
        *mooring =
            (pal_mooring){place, dvec_scale(dvec_sub(place, mooring->place), 1 / length),
                          dvec_scale(impulse, 1 / length),
                          fmin(fmax(mooring->gear * (1 + part * (change - 1)), 1), HIGHEST_GEAR)};
        farthest = fmax(farthest, dvec_length(dvec_sub(place, node)));
    }
    share_gears(body);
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
