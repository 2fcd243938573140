/* What does not give way, the linkage meets by itself: see dynamics/jointed/touches.h. Anything
 * else pushes a proxy, and so stretches its springs. The linkage is stepped as if those pulled on
 * as they last did, and as if the proxy kept its pace. That is implicit in the springs, and so
 * stable for any ratio of masses. What it then turns out to have missed, it is given in the next
 * interval. */
#include "dynamics/jointed/coupling.h"

#include <stdlib.h>

#include "articulation/linkage_state.h"
#include "dynamics/jointed/touches.h"
#include "dynamics/rigid_body.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/ties/store.h"

#define LONGEST_INTERVAL 0.01 /* s */

/* Of its segment's mass: a proxy's own, and what its spring and its damper each come to over an
 * interval, in the lowest gear. */
#define LIGHTNESS 0.125

/* Springs are geared up until they stretch by no more than the thickness, or than a fall of so many
 * m/s^2 times an interval squared. */
#define LEAST_SAG 80.0
#define HIGHEST_GEAR 0x1p24

/* In intervals. A push that lasts longer is no impact. */
#define IMPACT 16.0

/* For the first half of that, dampers are so many times as strong, and take up the impact. */
#define SHOCK 8.0

double pal_usual_interval(const palpa_world *world)
{
    return fmin(0.4 * world->def.max_substep, LONGEST_INTERVAL);
}

double pal_interval_count(const palpa_world *world, double dt)
{
    FOR_EACH_SCENE (scene, world)
        if (scene->jointed || scene->has_shells)
            return fmax(ceil(dt / pal_usual_interval(world) * (1 - 1e-9)), 1);
    return 1;
}

double pal_least_sag(const palpa_world *world)
{
    return LEAST_SAG * pal_usual_interval(world) * pal_usual_interval(world);
}

void pal_begin_interval(pal_scene *scene, pal_interval interval)
{
    scene->span = (pal_span){.start = interval.start};
    scene->until = interval.end;
    scene->is_stepping = true;
}

double pal_coupled_mass(const palpa_robot *robot, uint32_t segment)
{
    return fmax(robot->segments[segment].mass, 1e-4 * robot->info.mass / robot->segment_count);
}

/* m: the lever at which a proxy's turning matches its moving. */
static double lever_of(const palpa_body *body)
{
    return 0.6 * body->rigid.radius;
}

pal_mass pal_proxy_mass(const palpa_body *body)
{
    const palpa_robot *robot = body->rigid.jointed->robot;
    const dvec centre = robot->segments[body->rigid.segment].centre;
    const double mass = LIGHTNESS * pal_coupled_mass(robot, body->rigid.segment),
                 lever = 0.6 * pal_radius_about(body, centre), inertia = mass * lever * lever;
    return (pal_mass){mass, {inertia, inertia, inertia, 0, 0, 0}, centre};
}

pal_bearing pal_bearing_of(const palpa_jointed_body *jointed, const palpa_link_motion *motions,
                           uint32_t segment)
{
    const pal_segment *own = jointed->robot->segments + segment;
    const palpa_link_motion *motion = motions + own->link;
    const pal_transform placement = pal_pose_transform(motion->pose);
    const dvec arm = pal_transform_vector(&placement, own->centre), spin = dvec_at(motion->spin, 0);
    return (pal_bearing){dvec_add(placement.shift, arm),
                         dvec_add(dvec_at(motion->velocity, 0), dvec_cross(spin, arm)), spin};
}

static pal_spring spring_of(const palpa_body *body, const pal_mount *mount)
{
    const double usual = pal_usual_interval(body->world),
                 damping = mount->gear * body->soft.mass / usual;
    const double youth = fmin(fmax(2 - 2 * mount->age / IMPACT, 0), 1);
    return (pal_spring){damping / usual, damping * (1 + youth * (SHOCK - 1)), INFINITY};
}

/* kg: what a proxy and its springs come to over an interval of this length. */
static double inertia_of(const palpa_body *body, const pal_mount *mount, double length)
{
    const pal_spring spring = spring_of(body, mount);
    return (spring.stiffness * length + spring.damping) * length +
           body->soft.mass * length / pal_usual_interval(body->world);
}

/* Four points round the centre hold the segment as its springs do. */
static palpa_status list_ties(palpa_jointed_body *jointed, uint32_t s, pal_bearing at,
                              double length)
{
    static const dvec corners[4] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    const palpa_body *body = jointed->bodies[s];
    const pal_mount *mount = jointed->now.mounts + s;
    const dvec velocity = dvec_scale(dvec_add(at.velocity, mount->pace[0]), 0.5),
               spin = dvec_scale(dvec_add(at.spin, mount->pace[1]), 0.5);
    for (size_t k = 0; k < 4; k++) {
        const dvec arm = dvec_scale(corners[k], lever_of(body) * M_SQRT1_2);
        palpa_link_contact tie = {.links = {jointed->robot->segments[s].link, PALPA_NO_LINK},
                                  .normal = {0, 0, 1},
                                  .compliance =
                                      4 * length * length / inertia_of(body, mount, length),
                                  .is_tie = true};
        dvec_put(tie.point, 0, dvec_add(at.centre, arm));
        dvec_put(tie.velocity, 0, dvec_add(velocity, dvec_cross(spin, arm)));
        PAL_TRY(PAL_PILE_UP(jointed->world, &jointed->contacts, tie));
    }
    return PALPA_OK;
}

/* A short interval pays only its share, so that the force stays as small. */
static dvec force_of(const palpa_world *world, const pal_mount *mount, size_t k, double length)
{
    return dvec_add(mount->borne[k],
                    dvec_scale(mount->owed[k], 1 / fmax(length, 0.5 * pal_usual_interval(world))));
}

static palpa_status list_pushes(palpa_jointed_body *jointed, double length)
{
    jointed->loads.count = jointed->contacts.count = 0;
    FOR_EACH_PROXY (s, jointed) {
        const pal_mount *mount = jointed->now.mounts + s;
        const dvec force = force_of(jointed->world, mount, 0, length),
                   torque = force_of(jointed->world, mount, 1, length);
        if (!mount->is_pushed && dvec_largest(force) == 0 && dvec_largest(torque) == 0)
            continue;
        const pal_bearing at = pal_bearing_of(jointed, jointed->before, s);
        palpa_link_load load = {.link = jointed->robot->segments[s].link};
        dvec_put(load.point, 0, at.centre);
        dvec_put(load.force, 0, force);
        dvec_put(load.torque, 0, torque);
        PAL_TRY(PAL_PILE_UP(jointed->world, &jointed->loads, load));
        if (mount->is_pushed)
            PAL_TRY(list_ties(jointed, s, at, length));
    }
    return PALPA_OK;
}

/* From `before` to `after`. */
static palpa_status step_linkage(palpa_jointed_body *jointed, pal_interval interval)
{
    palpa_error *error = pal_error(jointed->world->context);
    const double length = interval.end - interval.start;
    PAL_TRY(list_pushes(jointed, length));
    PAL_TRY(pal_list_touches(jointed, interval));
    const palpa_linkage_input input = {jointed->loads.items, jointed->loads.count,
                                       jointed->contacts.items, jointed->contacts.count, NULL};
    PAL_TRY(palpa_step_linkage(jointed->linkage, length, &input, error));
    const palpa_linkage_report report = palpa_report_linkage_step(jointed->linkage);
    palpa_world_stats *stats = &jointed->world->stats;
    stats->unconverged_intervals += !report.converged;
    stats->contact_residual = fmax(stats->contact_residual, report.unmet);
    pal_take_touch_forces(jointed);
    return palpa_read_link_motion(jointed->linkage, PALPA_NO_LINK, jointed->after, error);
}

static palpa_pose goal_of(const palpa_jointed_body *jointed, const palpa_link_motion *motions,
                          uint32_t s)
{
    palpa_pose goal = motions[jointed->robot->segments[s].link].pose;
    dvec_put(goal.position, 0, pal_bearing_of(jointed, motions, s).centre);
    return goal;
}

static palpa_status lead(palpa_jointed_body *jointed, pal_interval interval)
{
    PAL_TRY(pal_pass_orders(pal_orders_of(jointed), jointed->linkage, interval.end / interval.step,
                            pal_error(jointed->world->context)));
    PAL_TRY(palpa_read_link_motion(jointed->linkage, PALPA_NO_LINK, jointed->before,
                                   pal_error(jointed->world->context)));
    pal_save_linkage(jointed->linkage, jointed->start);
    PAL_TRY(step_linkage(jointed, interval));
    FOR_EACH_PROXY (s, jointed) {
        palpa_body *body = jointed->bodies[s];
        pal_drive *d = body->rigid.drive;
        const double squared = lever_of(body) * lever_of(body);
        d->moving = spring_of(body, jointed->now.mounts + s);
        d->turning =
            (pal_spring){d->moving.stiffness * squared, d->moving.damping * squared, INFINITY};
        d->goal = goal_of(jointed, jointed->before, s);
        d->target = goal_of(jointed, jointed->after, s);
        d->began = interval.start;
        d->left = interval.end - interval.start;
        body->soft.now.was_pushed = body->soft.now.was_stopped = false;
    }
    return PALPA_OK;
}

/* Only a lack of memory fails the other scenes too. */
static palpa_status blame(palpa_jointed_body *jointed, pal_interval interval, palpa_status status)
{
    pal_scene *scene = pal_scene_of(jointed->first);
    if (status == PALPA_OK || status == PALPA_OUT_OF_MEMORY)
        return status;
    PAL_FAIL_SCENE(scene, "at %.6g s, %s: %s", scene->time + interval.start, jointed->name,
                   pal_error(jointed->world->context)->message);
    return PALPA_OK;
}

static bool is_coupled(const pal_scene *scene)
{
    return scene->jointed && scene->status == PALPA_OK;
}

palpa_status pal_lead_proxies(palpa_world *world, pal_interval interval)
{
    FOR_EACH_SCENE (scene, world) {
        if (!is_coupled(scene))
            continue;
        pal_begin_interval(scene, interval);
        PAL_TRY(pal_rank_bodies(world, scene));
        FOR_EACH_JOINTED (jointed, scene)
            PAL_TRY(blame(jointed, interval, lead(jointed, interval)));
    }
    return PALPA_OK;
}

/* The device's sum for a proxy has all its contacts in it. If some are the linkage's own, the
 * others are taken to have pushed all along as they did in the last substep. */
static bool is_mixed(const palpa_body *body)
{
    return pal_is_proxy(body) && body->soft.now.was_pushed && body->soft.now.was_stopped;
}

static bool is_needed(const pal_couple *c)
{
    return is_coupled(pal_scene_of(c->sides[0])) &&
           (pal_is_linkages_own(c) || is_mixed(c->sides[0]) || is_mixed(c->sides[1]));
}

/* What an interval has shown of one jointed body. */
typedef struct finding {
    pal_pile touches;
    pal_pile pushes; /* a force and a torque for each segment */
} finding;

static palpa_status sort_contacts(palpa_jointed_body *jointed, pal_actives actives,
                                  pal_interval interval, finding *found)
{
    palpa_world *world = jointed->world;
    const size_t count = jointed->robot->segment_count;
    const double unit = world->mass_unit * world->unit;
    found->touches.count = 0;
    PAL_TRY(pal_widen_pile(world, &found->pushes, count, sizeof(dvec[2])));
    dvec(*pushes)[2] = found->pushes.items;
    for (size_t s = 0; s < count; s++)
        pushes[s][0] = pushes[s][1] = (dvec){0};
    for (size_t i = 0; i < actives.count; i++) {
        const pal_couple *c = actives.couples[i];
        const contact *active = actives.contacts + i;
        const dvec force = dvec_scale(pal_get_floats(active->force, 1), unit);
        if (pal_is_linkages_own(c)) {
            if (c->sides[0]->rigid.jointed == jointed)
                PAL_TRY(pal_note_touch(c, active, interval, &found->touches));
            continue;
        }
        for (size_t k = 0; k < 2; k++) {
            if (c->sides[k]->rigid.jointed != jointed)
                continue;
            dvec *push = pushes[c->sides[k]->rigid.segment];
            const dvec arm = dvec_scale(pal_get_floats(active->arm[k], 1), world->unit);
            push[0] = dvec_add(push[0], dvec_scale(force, k ? -1 : 1));
            push[1] = dvec_add(push[1], dvec_cross(arm, force));
        }
    }
    return PALPA_OK;
}

/* To make up for more than a segment's inertia can take would feed any ringing, so that part of an
 * impulse is dropped, unless it is of an impact. Its springs then seem to have a little mass. */
static void note_debt(const palpa_jointed_body *jointed, uint32_t s, const dvec missed[2],
                      pal_mount *mount)
{
    const palpa_body *body = jointed->bodies[s];
    const pal_segment *segment = jointed->robot->segments + s;
    const double *own = segment->inertia, share = mount->age < IMPACT ? 1 : 1 / mount->gear;
    const pal_transform out = pal_pose_transform(jointed->after[segment->link].pose),
                        in = pal_invert_rigid(out);
    const double most = fmax(fmax(fmax(own[0], own[1]), own[2]), body->rigid.inertia[0]);
    const dvec turning =
        pal_transform_vector(&out, pal_times_tensor(own, pal_transform_vector(&in, missed[1])));
    mount->owed[0] = dvec_add(mount->owed[0], dvec_scale(missed[0], share));
    mount->owed[1] = dvec_add(mount->owed[1],
                              mount->age < IMPACT ? missed[1] : dvec_scale(turning, share / most));
}

/* A spring that stiffens gains energy, so it does that fast only while it is being stretched. */
static void shift_gear(const palpa_jointed_body *jointed, uint32_t s, pal_mount *mount)
{
    const palpa_body *body = jointed->bodies[s];
    const double usual = pal_usual_interval(body->world), lever = lever_of(body);
    const pal_bearing at = pal_bearing_of(jointed, jointed->after, s);
    const double load = dvec_length(mount->borne[0]) + dvec_length(mount->borne[1]) / lever;
    const double power = dvec_dot(mount->borne[0], dvec_sub(mount->pace[0], at.velocity)) +
                         dvec_dot(mount->borne[1], dvec_sub(mount->pace[1], at.spin));
    const pal_spring spring = spring_of(body, mount);
    const double allowed = fmax(body->thickness, pal_least_sag(body->world)),
                 slip = load > 0 ? power / load : 0;
    const double strain = (load - spring.damping * slip) / (spring.stiffness * allowed);
    const double change = strain > 1 ? fmin(fmax(1 + slip * usual / allowed, 1.05), 1.5)
                          : load < 0.25 * spring.stiffness * allowed ? 0.9
                                                                     : 1;
    mount->gear = fmin(fmax(change * mount->gear, 1), HIGHEST_GEAR);
}

/* `ties` are the segment's own, if it was pushed. */
static void settle_mount(palpa_jointed_body *jointed, uint32_t s, const dvec last[2],
                         const palpa_link_contact *ties, double length)
{
    const palpa_body *body = jointed->bodies[s];
    pal_mount *mount = jointed->now.mounts + s;
    dvec got[2] = {{0}}, missed[2];
    if (is_mixed(body))
        got[0] = dvec_scale(last[0], length), got[1] = dvec_scale(last[1], length);
    else if (body->soft.now.was_pushed)
        pal_reported_impulse(body, got);
    for (size_t k = 0; k < 2; k++) {
        const dvec given = dvec_scale(force_of(jointed->world, mount, k, length), length),
                   foreseen = dvec_scale(mount->borne[k], length);
        const dvec left = dvec_sub(mount->owed[k], dvec_sub(given, foreseen));
        mount->owed[k] = dvec_largest(left) > 1e-9 * dvec_largest(given) ? left : (dvec){0};
        missed[k] = dvec_sub(got[k], foreseen);
        mount->borne[k] = dvec_scale(got[k], 1 / length);
    }
    for (size_t k = 0; k < 4 && mount->is_pushed; k++) {
        const dvec impulse = dvec_scale(dvec_at(ties[k].force, 0), length),
                   arm = dvec_sub(dvec_at(ties[k].point, 0),
                                  pal_bearing_of(jointed, jointed->before, s).centre);
        missed[0] = dvec_sub(missed[0], impulse);
        missed[1] = dvec_sub(missed[1], dvec_cross(arm, impulse));
    }
    if (mount->is_pushed || body->soft.now.was_pushed)
        note_debt(jointed, s, missed, mount);
    mount->is_pushed = body->soft.now.was_pushed;
    pal_reported_motion(body, mount->pace, mount->pace + 1);
    shift_gear(jointed, s, mount);
    mount->age = mount->is_pushed ? fmin(mount->age + 1, 2 * IMPACT) : fmax(mount->age - 0.25, 0);
}

/* A proxy is torn from its link only by what neither can give way to. */
static palpa_status check_proxy(const palpa_jointed_body *jointed, uint32_t s, double length)
{
    const palpa_body *body = jointed->bodies[s];
    const pal_transform placement = pal_pose_transform(body->soft.now.pose);
    const pal_bearing before = pal_bearing_of(jointed, jointed->before, s),
                      after = pal_bearing_of(jointed, jointed->after, s);
    const double apart =
        dvec_length(dvec_sub(pal_transform_point(&placement, body->rigid.centre), after.centre));
    if (apart <= body->soft.size + 0.1 * jointed->size + 16 * length * dvec_length(before.velocity))
        return PALPA_OK;
    return PAL_FAIL(pal_error(jointed->world->context), PALPA_STEP_FAILED,
                    "%s is pushed %.3g m from where its joints hold it, by something that cannot "
                    "give way; change the paths, or limit the motors' efforts",
                    body->name, apart);
}

static palpa_status heed(palpa_jointed_body *jointed, pal_actives actives, pal_interval interval,
                         finding *found)
{
    const double length = interval.end - interval.start;
    PAL_TRY(sort_contacts(jointed, actives, interval, found));
    const bool is_late = pal_has_overrun(jointed, &found->touches, interval);
    if (!is_late)
        PAL_TRY(pal_enter_touches(jointed, interval));
    pal_inherit_forces(&found->touches, &jointed->now.touches, pal_ranked_bodies(jointed->world));
    const pal_pile old = jointed->now.touches;
    jointed->now.touches = found->touches;
    found->touches = old;
    /* The interval is taken again, now that it is known what the links ran into. */
    if (is_late) {
        PAL_TRY(pal_restore_linkage(jointed->linkage, jointed->start,
                                    pal_error(jointed->world->context)));
        PAL_TRY(step_linkage(jointed, interval));
        PAL_TRY(pal_enter_touches(jointed, interval));
    }
    const palpa_link_contact *ties = jointed->contacts.items;
    FOR_EACH_PROXY (s, jointed) {
        const bool was_pushed = jointed->now.mounts[s].is_pushed;
        settle_mount(jointed, s, ((dvec(*)[2])found->pushes.items)[s], ties, length);
        ties = was_pushed ? ties + 4 : ties;
        PAL_TRY(check_proxy(jointed, s, length));
    }
    return PALPA_OK;
}

static palpa_status heed_all(palpa_world *world, pal_actives all, pal_interval interval,
                             finding *found)
{
    size_t next = 0;
    FOR_EACH_SCENE (scene, world) {
        if (!is_coupled(scene))
            continue;
        const size_t first = next;
        while (next < all.count && pal_scene_of(all.couples[next]->sides[0]) == scene)
            next++;
        const pal_actives own = {all.couples + first, all.contacts + first, next - first};
        PAL_TRY(pal_rank_bodies(world, scene));
        FOR_EACH_JOINTED (jointed, scene)
            if (is_coupled(scene))
                PAL_TRY(blame(jointed, interval, heed(jointed, own, interval, found)));
    }
    return PALPA_OK;
}

palpa_status pal_heed_proxies(palpa_world *world, pal_interval interval)
{
    if (world->drive_count == 0)
        return PALPA_OK;
    pal_actives actives = {0};
    finding found = {{0}, {0}};
    palpa_status status = pal_read_actives(world, is_needed, &actives);
    if (status == PALPA_OK)
        status = heed_all(world, actives, interval, &found);
    free((void *)actives.couples);
    free(actives.contacts);
    free(found.touches.items);
    free(found.pushes.items);
    return status;
}
