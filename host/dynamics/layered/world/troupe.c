/* Stepping the layers of a scene. */
#include "dynamics/layered/world/troupe.h"

#include <stdlib.h>

#include "dynamics/contact/contact.h"
#include "dynamics/layered/world/arrival.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/layered/world/shell.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/ties/bonds.h"
#include "dynamics/ties/store.h"
#include "runtime/timer.h"

void pal_drop_troupe(pal_scene *scene)
{
    pal_troupe *troupe = scene->troupe;
    if (!troupe)
        return;
    pal_destroy_stage(troupe->stage);
    for (size_t i = 0; i < troupe->count; i++)
        free(troupe->courses[i]);
    free((void *)troupe->courses);
    free((void *)troupe->bodies);
    free(troupe->inputs);
    free(troupe->moves);
    free(troupe->is_off);
    free(troupe);
    scene->troupe = NULL;
}

static palpa_status cast(pal_scene *scene, pal_layer **layers, pal_obstacle *obstacles)
{
    palpa_context *context = scene->first->world->context;
    pal_troupe *troupe = scene->troupe;
    FOR_EACH_LAYERED (body, scene) {
        layers[troupe->layer_count++] = body->layered->layer;
        troupe->bodies[troupe->count++] = body;
    }
    FOR_EACH_BODY (body, scene) {
        if (!pal_is_obstacle(body))
            continue;
        const bool deforms = !pal_is_posed(body);
        obstacles[troupe->count - troupe->layer_count] =
            (pal_obstacle){deforms ? body->soft.rest : body->rigid.points,
                           body->triangles,
                           body->vertex_count,
                           body->triangle_count,
                           deforms,
                           body->friction,
                           body->thickness};
        if (deforms &&
            !(troupe->courses[troupe->count] = calloc(4 * body->vertex_count, sizeof(double[3]))))
            return PAL_NO_MEMORY(pal_error(context));
        troupe->bodies[troupe->count++] = body;
    }
    troupe->is_off = calloc(troupe->layer_count * troupe->count + 1, sizeof(bool));
    if (!troupe->is_off)
        return PAL_NO_MEMORY(pal_error(context));
    return pal_create_stage(context, layers, troupe->layer_count, obstacles,
                            troupe->count - troupe->layer_count, &troupe->stage);
}

static palpa_status make_troupe(pal_scene *scene)
{
    const size_t most = (size_t)pal_body_count(scene) + 1;
    pal_troupe *troupe = scene->troupe = calloc(1, sizeof *troupe);
    if (troupe)
        *troupe = (pal_troupe){.bodies = calloc(most, sizeof(palpa_body *)),
                               .inputs = calloc(most, sizeof(pal_layer_input)),
                               .moves = calloc(most, sizeof(pal_obstacle_move)),
                               .courses = calloc(most, sizeof(double *))};
    pal_layer **layers = calloc(most, sizeof(pal_layer *));
    pal_obstacle *obstacles = calloc(most, sizeof *obstacles);
    const palpa_status status = troupe && troupe->bodies && troupe->inputs && troupe->moves &&
                                        troupe->courses && layers && obstacles
                                    ? cast(scene, layers, obstacles)
                                    : PAL_NO_MEMORY(pal_error(scene->first->world->context));
    free((void *)layers);
    free(obstacles);
    if (status != PALPA_OK)
        pal_drop_troupe(scene);
    return status;
}

/* Two bodies that are tied are left to the shell, which knows which of their faces are exempt. */
static bool are_linked(const palpa_body *body, const palpa_body *other)
{
    FOR_EACH_ITEM (pal_link, link, pal_scene_of(body)->bonds.links)
        if ((link->kind == PAL_IGNORED || link->kind == PAL_TIED) &&
            pal_joins(link->sides, body, other))
            return true;
    return false;
}

static palpa_status plot_course(palpa_body *body, double *course)
{
    const size_t count = body->vertex_count;
    PAL_TRY(palpa_read_positions(body, palpa_doubles(course, count)));
    for (size_t v = 0; v < count; v++)
        dvec_put(course, count + v,
                 dvec_at(body->soft.pins[v] == PAL_AIMED ? body->soft.targets : course, v));
    return PALPA_OK;
}

static palpa_status begin_step(pal_troupe *troupe)
{
    for (size_t i = 0; i < troupe->layer_count; i++) {
        for (size_t k = i + 1; k < troupe->count; k++) {
            bool *is_off = troupe->is_off + i * troupe->count + k;
            if (*is_off != are_linked(troupe->bodies[i], troupe->bodies[k]))
                pal_switch_stage_pair(troupe->stage, i, k, !(*is_off = !*is_off));
        }
    }
    for (size_t i = 0; i < troupe->count; i++)
        if (troupe->courses[i])
            PAL_TRY(plot_course(troupe->bodies[i], troupe->courses[i]));
    return PALPA_OK;
}

static pal_obstacle_move move_of(const palpa_body *body, double *course, const double shares[2])
{
    const size_t count = body->vertex_count;
    pal_obstacle_move move = {{palpa_pose_at(0, 0, 0), palpa_pose_at(0, 0, 0)}, {NULL, NULL}};
    for (size_t k = 0; k < 2; k++) {
        if (!course) {
            move.poses[k] = pal_pose_during(body, shares[k]);
            continue;
        }
        double *vertices = course + 3 * count * (2 + k);
        for (size_t i = 0; i < 3 * count; i++)
            vertices[i] = course[i] + shares[k] * (course[3 * count + i] - course[i]);
        move.vertices[k] = vertices;
    }
    return move;
}

typedef struct passage {
    const pal_troupe *troupe;
    double shares[2]; /* of the step */
    bool is_new;      /* whether bodies have been put in place, and have yet to be checked */
} passage;

static palpa_status before_substep(void *caller, double share)
{
    passage *p = caller;
    PAL_TRY(p->is_new ? pal_check_arrivals(p->troupe) : PALPA_OK);
    p->is_new = false;
    for (size_t i = 0; i < p->troupe->layer_count; i++) {
        const palpa_body *body = p->troupe->bodies[i];
        if (body->layered->def.skeleton)
            PAL_TRY(pal_pass_orders(pal_layered_orders(body->layered),
                                    pal_layer_linkage(body->layered->layer),
                                    p->shares[0] + share * (p->shares[1] - p->shares[0]),
                                    pal_error(body->world->context)));
    }
    return PALPA_OK;
}

/* Torques are about where each body is half way through the interval. */
static palpa_status enter_impulses(pal_scene *scene, const passage *p)
{
    const pal_troupe *troupe = p->troupe;
    const pal_stage_report *report = pal_report_stage(troupe->stage);
    scene->bonds.next_entries.count = scene->first->soft.now.entries;
    PAL_TRY(pal_widen_pile(scene->first->world, &scene->bonds.next_entries, report->pair_count,
                           sizeof(pal_entry)));
    for (size_t i = 0; i < troupe->count; i++) {
        palpa_body *body = troupe->bodies[i];
        dvec *centre = &body->soft.now.centre;
        const dvec before = *centre;
        if (i < troupe->layer_count) {
            pal_follow_layer(body);
            body->layered->centre = *centre;
            *centre = dvec_scale(dvec_add(before, *centre), 0.5);
        } else if (body->type == PALPA_KINEMATIC) {
            const palpa_pose pose = pal_pose_during(body, (p->shares[0] + p->shares[1]) / 2);
            *centre = dvec_at(pose.position, 0);
        }
    }
    for (const pal_stage_pair *met = report->pairs; met && met < report->pairs + report->pair_count;
         met++) {
        const pal_couple c = {
            .sides = {troupe->bodies[met->surfaces[0]], troupe->bodies[met->surfaces[1]]}};
        const dvec impulse = dvec_at(met->impulse, 0),
                   lever =
                       dvec_sub(dvec_at(report->origin, 0), pal_frame_origin(&c.sides[0]->soft));
        pal_add_couple_impulse(&c, impulse,
                               dvec_add(dvec_at(met->moment, 0), dvec_cross(lever, impulse)));
    }
    for (size_t i = 0; i < troupe->layer_count; i++)
        troupe->bodies[i]->soft.now.centre = troupe->bodies[i]->layered->centre;
    return PALPA_OK;
}

static palpa_status list_inputs(const pal_scene *scene, const passage *p, double length)
{
    const pal_troupe *troupe = p->troupe;
    for (size_t i = 0; i < troupe->layer_count; i++) {
        palpa_body *body = troupe->bodies[i];
        const pal_layered_state *now = &body->layered->now;
        troupe->inputs[i] =
            (pal_layer_input){.forces = now->forces.items, .force_count = now->forces.count};
        if (scene->has_shells)
            pal_list_pulls(body, length, troupe->inputs + i);
        if (body->layered->def.is_driven)
            PAL_TRY(pal_drive_layer(body->layered->layer,
                                    palpa_blend_poses(now->from, now->to, p->shares[1])));
    }
    for (size_t i = troupe->layer_count; i < troupe->count; i++)
        troupe->moves[i - troupe->layer_count] =
            move_of(troupe->bodies[i], troupe->courses[i], p->shares);
    return PALPA_OK;
}

static passage passage_of(const pal_scene *scene, pal_interval interval)
{
    return (passage){
        scene->troupe, {interval.start / interval.step, interval.end / interval.step}, false};
}

static palpa_status advance_layers(pal_scene *scene, pal_interval interval)
{
    palpa_world *world = scene->first->world;
    if (!scene->troupe)
        PAL_TRY(make_troupe(scene));
    if (interval.start == 0)
        PAL_TRY(begin_step(scene->troupe));
    pal_troupe *troupe = scene->troupe;
    const double began = pal_now_ms();
    passage p = passage_of(scene, interval);
    pal_advance advance = {.dt = interval.end - interval.start,
                           .longest_substep = world->def.max_substep,
                           .moves = troupe->moves,
                           .inputs = troupe->inputs,
                           .before_substep = before_substep,
                           .caller = &p};
    dvec_put(advance.gravity, 0, dvec_at(world->def.gravity, 0));
    troupe->has_report = false;
    PAL_TRY(list_inputs(scene, &p, advance.dt));
    FOR_EACH_LAYERED (body, scene)
        p.is_new |= !pal_is_layer_seated(body->layered->layer);
    const palpa_status status = pal_advance_stage(troupe->stage, &advance);
    if (status != PALPA_OK && troupe->layer_count == 1 && !p.is_new)
        return pal_name_layered(troupe->bodies[0], status);
    PAL_TRY(status);
    const pal_stage_report *report = pal_report_stage(troupe->stage);
    world->stats.integrate_ms += pal_now_ms() - began;
    world->stats.substeps += report->substeps + report->retries;
    world->stats.implicit_substeps += report->substeps + report->retries;
    world->stats.repeated_substeps += report->retries;
    return PALPA_OK;
}

palpa_status pal_step_ahead(pal_scene *scene, double dt)
{
    PAL_TRY(advance_layers(scene, (pal_interval){0, dt, dt}));
    scene->troupe->is_ahead = true;
    return PALPA_OK;
}

static palpa_status lead(pal_scene *scene, pal_interval interval)
{
    if (!scene->troupe || !scene->troupe->is_ahead)
        PAL_TRY(advance_layers(scene, interval));
    pal_troupe *troupe = scene->troupe;
    const passage p = passage_of(scene, interval);
    troupe->is_ahead = false;
    troupe->has_report = true;
    PAL_TRY(enter_impulses(scene, &p));
    for (size_t i = 0; i < troupe->layer_count && scene->has_shells; i++)
        PAL_TRY(pal_send_shell(troupe->bodies[i], interval.end - interval.start));
    return PALPA_OK;
}

/* Only a fault of the device or a lack of memory fails the other scenes too. */
static palpa_status blame(pal_scene *scene, pal_interval interval, palpa_status status)
{
    if (status != PALPA_STEP_FAILED && status != PALPA_INVALID_ARGUMENT)
        return status;
    PAL_FAIL_SCENE(scene, "at %.6g s, %s", scene->time + interval.start,
                   pal_error(scene->first->world->context)->message);
    return PALPA_OK;
}

palpa_status pal_lead_shells(palpa_world *world, pal_interval interval)
{
    FOR_EACH_SCENE (scene, world) {
        if (scene->status != PALPA_OK || !pal_has_layers(scene))
            continue;
        if (scene->has_shells) {
            pal_begin_interval(scene, interval);
            PAL_TRY(blame(scene, interval, lead(scene, interval)));
        } else if (interval.start == 0) {
            PAL_TRY(blame(scene, interval,
                          lead(scene, (pal_interval){0, interval.step, interval.step})));
        }
    }
    return PALPA_OK;
}

palpa_status pal_heed_shells(palpa_world *world, pal_interval interval)
{
    FOR_EACH_SCENE (scene, world)
        if (scene->has_shells)
            FOR_EACH_LAYERED (body, scene)
                if (scene->status == PALPA_OK)
                    PAL_TRY(blame(scene, interval,
                                  pal_settle_shell(body, interval.end - interval.start)));
    return PALPA_OK;
}

void pal_land_layered(const pal_scene *scene)
{
    FOR_EACH_LAYERED (body, scene) {
        pal_layered *layered = body->layered;
        layered->now.from = layered->now.to;
        if (layered->def.skeleton)
            pal_land_orders(pal_layered_orders(layered));
    }
}
