/* When the shells of a scene are awake. They wake and sleep together, since one that is pushed must
 * meet the others. */
#include "dynamics/jointed/jointed.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/layered/world/shell.h"
#include "dynamics/layered/world/troupe.h"
#include "dynamics/scenes.h"
#include "dynamics/summary.h"
#include "dynamics/ties/bonds.h"
#include "runtime/float_mode.h"

/* Of the smaller body's size: room for what no velocity foretells. */
#define SPARE 0.25

/* Shells go back to sleep only at so many times the distance that woke them. */
#define RELUCTANCE 1.5

typedef struct box {
    dvec min, max;
} box;

static box joined(box a, box b)
{
    return (box){dvec_min(a.min, b.min), dvec_max(a.max, b.max)};
}

static double distance_between(box a, box b)
{
    return dvec_length(
        dvec_max(dvec_max(dvec_sub(a.min, b.max), dvec_sub(b.min, a.max)), (dvec){0}));
}

static box box_of_points(const double *points, size_t count)
{
    box all = {dvec_at(points, 0), dvec_at(points, 0)};
    for (size_t v = 1; v < count; v++)
        all = joined(all, (box){dvec_at(points, v), dvec_at(points, v)});
    return all;
}

static box box_of_layer(const palpa_body *body)
{
    pal_read_layer(body->layered->layer, body->layered->points, NULL, NULL);
    return box_of_points(body->layered->points, body->vertex_count);
}

static box box_at(const palpa_body *body, palpa_pose pose)
{
    const pal_transform placement = pal_pose_transform(pose);
    const dvec min = body->rigid.min, max = body->rigid.max;
    box placed;
    pal_transform_box(&placement, (double[]){min.x, min.y, min.z}, (double[]){max.x, max.y, max.z},
                      &placed.min, &placed.max);
    return placed;
}

/* Of a body that only shells meet. A field's covers its move. */
static box box_of(const palpa_body *body, const pal_soft_status *status)
{
    return pal_is_movable(body)
               ? (box){status->min, status->max}
               : joined(box_at(body, body->pose), box_at(body, body->rigid.target));
}

static double way_between(palpa_pose from, palpa_pose to, double radius)
{
    return dvec_length(dvec_sub(dvec_at(to.position, 0), dvec_at(from.position, 0))) +
           radius * dvec_length(pal_turn_between(from, to));
}

/* Roughly, since where it really goes is tried out. */
static double way_of_layer(const palpa_body *body, double dt)
{
    const pal_layered *layered = body->layered;
    const size_t count = pal_bone_count(layered);
    double speed = 0;
    pal_read_layer_bones(layered->layer, layered->bones);
    for (const palpa_link_motion *bone = layered->bones; bone < layered->bones + count; bone++)
        speed = fmax(speed,
                     dvec_length(dvec_at(bone->velocity, 0)) +
                         dvec_length(dvec_at(bone->spin, 0)) * body->soft.size / 2 / (double)count);
    return speed * dt;
}

/* m: about how far any point of the body goes by itself in a step. */
static double way_of(const palpa_body *body, double dt)
{
    const pal_soft *soft = &body->soft;
    if (body->layered)
        return way_of_layer(body, dt);
    if (pal_is_posed(body) && !pal_is_movable(body))
        return way_between(body->pose, body->rigid.target,
                           body->rigid.radius + dvec_length(body->rigid.centre));
    double way = dt * dvec_length(dvec_max(soft->now.fastest, dvec_scale(soft->now.slowest, -1))),
           force = 0;
    for (size_t v = 0; v < body->vertex_count && soft->forces; v++)
        force += dvec_length(dvec_at(soft->forces, v)) * soft->mass_unit * soft->unit;
    for (size_t v = 0; v < body->vertex_count && soft->pins_move; v++) {
        const box target = {dvec_at(soft->targets, v), dvec_at(soft->targets, v)};
        if (soft->pins[v] == PAL_AIMED)
            way = fmax(way, distance_between(target, (box){soft->now.min, soft->now.max}));
    }
    return way + (force > 0 ? force / soft->mass * dt * dt : 0);
}

static bool only_shell_meets(const palpa_body *body, const palpa_body *other)
{
    return !other->layered && !pal_is_obstacle(other) && !pal_are_exempt(body, other);
}

static bool has_partners(const pal_scene *scene)
{
    FOR_EACH_LAYERED (body, scene)
        FOR_EACH_BODY (other, scene)
            if (only_shell_meets(body, other))
                return true;
    return false;
}

/* Ties act on shells, and a tool may be anywhere by its next tick. */
static bool must_stay_awake(const pal_scene *scene)
{
    bool must = scene->is_wary;
    FOR_EACH_ITEM (pal_link, link, scene->bonds.links)
        must |= link->kind != PAL_IGNORED && (link->sides[0]->layered || link->sides[1]->layered);
    FOR_EACH_BODY (body, scene)
        must |= body->rigid.follows_handle || (body->rigid.drive && !body->rigid.jointed);
    return must;
}

/* m. Anything may strike anything else, which then goes twice as fast. */
static double reach_in(const pal_scene *scene, double dt)
{
    double way = 0;
    FOR_EACH_BODY (body, scene)
        way = fmax(way, way_of(body, dt));
    return 3 * way + dvec_length(dvec_at(scene->first->world->def.gravity, 0)) * dt * dt;
}

/* Has each layered body's box take in where it is now, or with `anew` be only that. Returns whether
 * any is within so many times the reach, and the spare room, of a partner. */
static bool are_near(const pal_scene *scene, double reach, double times, bool anew)
{
    bool near = false;
    FOR_EACH_LAYERED (body, scene) {
        pal_layered *layered = body->layered;
        box own = box_of_layer(body);
        own = anew ? own : joined(own, (box){layered->swept_min, layered->swept_max});
        layered->swept_min = own.min, layered->swept_max = own.max;
        FOR_EACH_BODY (other, scene) {
            const double spare = SPARE * fmin(body->soft.size, other->soft.size) + body->thickness +
                                 other->thickness + other->rigid.cell +
                                 (other->rigid.jointed ? other->rigid.jointed->size : 0);
            near |=
                only_shell_meets(body, other) &&
                distance_between(own, box_of(other, &other->soft.now)) <= (reach + spare) * times;
        }
    }
    return near;
}

static palpa_status set_shells(pal_scene *scene, bool wanted)
{
    FOR_EACH_LAYERED (body, scene) {
        if (wanted && body->is_asleep)
            pal_moor_shell(body);
        body->layered->now.is_awake = wanted;
    }
    pal_note_sleep(scene);
    FOR_EACH_LAYERED (body, scene)
        PAL_TRY(wanted ? pal_rest_shell(body) : PALPA_OK);
    return PALPA_OK;
}

palpa_status pal_wake_shells(pal_scene *scene)
{
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, set_shells(scene, true));
}

/* Motors can take a skeleton anywhere, so the layers take the step first. If that brings them near,
 * or fails, they go back, and the shells wake. */
static palpa_status try_sleeping(pal_scene *scene, double dt, double reach)
{
    FOR_EACH_LAYERED (body, scene)
        pal_save_layer(body->layered->layer, body->layered->now.bytes);
    if (pal_step_ahead(scene, dt) == PALPA_OK && !are_near(scene, reach, 1, false))
        return PALPA_OK;
    if (scene->troupe)
        scene->troupe->is_ahead = false;
    FOR_EACH_LAYERED (body, scene)
        PAL_TRY(pal_restore_layer(body->layered->layer, body->layered->now.bytes));
    return set_shells(scene, true);
}

static palpa_status choose(palpa_world *world, pal_scene *scene, double dt)
{
    if (!pal_has_layers(scene))
        return PALPA_OK;
    FOR_EACH_LAYERED (body, scene)
        if (!scene->parted)
            pal_unseat_layer(body->layered->layer);
    const bool must = must_stay_awake(scene);
    if (must || !has_partners(scene))
        return set_shells(scene, must);
    PAL_TRY(pal_lay_out(world));
    PAL_TRY(pal_summarise(world));
    const double reach = reach_in(scene, dt);
    PAL_TRY(set_shells(scene, are_near(scene, reach, scene->has_shells ? RELUCTANCE : 1, true)));
    return scene->has_shells || dt == 0 ? PALPA_OK : try_sleeping(scene, dt, reach);
}

palpa_status pal_choose_shells(palpa_world *world, double dt)
{
    FOR_EACH_SCENE (scene, world)
        PAL_TRY(choose(world, scene, dt));
    return PALPA_OK;
}

bool pal_sleeps_at_risk(const pal_scene *scene)
{
    return !scene->has_shells && has_partners(scene);
}

bool pal_was_surprised(const pal_scene *scene)
{
    if (scene->has_shells)
        return false;
    FOR_EACH_LAYERED (body, scene) {
        const box own = {body->layered->swept_min, body->layered->swept_max};
        FOR_EACH_BODY (other, scene)
            if (only_shell_meets(body, other) &&
                distance_between(own, joined(box_of(other, &other->soft.at_step_start),
                                             box_of(other, &other->soft.now))) <= other->rigid.cell)
                return true;
    }
    return false;
}
