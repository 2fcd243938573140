#include "dynamics/rigid_motion.h"

#include "collision/internal.h"
#include "dynamics/kernels.h"
#include "dynamics/state.h"

/* Radians. A chord is then within 1/3000 of the radius of its arc. */
#define LONGEST_ARC 0.05

dvec pal_times_tensor(const double t[6], dvec a)
{
    return (dvec){t[0] * a.x + t[5] * a.y + t[4] * a.z, t[5] * a.x + t[1] * a.y + t[3] * a.z,
                  t[4] * a.x + t[3] * a.y + t[2] * a.z};
}

dvec pal_rigid_extent(const palpa_body *body)
{
    const pal_rigid *rigid = &body->rigid;
    const dvec box =
        dvec_max(dvec_sub(rigid->max, rigid->centre), dvec_sub(rigid->centre, rigid->min));
    /* A point that is drawn in may go outwards along an axis, and a field reaches past its mesh. */
    const double spare = rigid->field ? rigid->radius : body->thickness + 1e-6 * rigid->radius;
    return dvec_scale(dvec_add(box, (dvec){spare, spare, spare}), 1 / body->world->unit);
}

void pal_describe_rigid(const palpa_body *body, body_facts *facts)
{
    const palpa_world *world = body->world;
    facts->radius = (float)(body->rigid.radius / world->unit);
    pal_put_floats(facts->extent, 1, pal_rigid_extent(body));
    if (!pal_is_movable(body))
        return;
    const double *t = body->rigid.inertia, unit = world->mass_unit * world->unit * world->unit;
    const double cofactors[6] = {t[1] * t[2] - t[3] * t[3], t[2] * t[0] - t[4] * t[4],
                                 t[0] * t[1] - t[5] * t[5], t[4] * t[5] - t[0] * t[3],
                                 t[5] * t[3] - t[1] * t[4], t[3] * t[4] - t[2] * t[5]};
    const double determinant = t[0] * cofactors[0] + t[5] * cofactors[5] + t[4] * cofactors[4];
    facts->mobility = (float)(world->mass_unit / body->soft.mass);
    for (size_t k = 0; k < 6; k++) {
        /* What is zero but for rounding would lead to denormals. */
        facts->inertia[k] = fabs(t[k]) < 0x1p-30 * t[0] && k > 2 ? 0.0F : (float)(t[k] / unit);
        facts->inverse_inertia[k] = fabs(cofactors[k]) < 0x1p-30 * cofactors[0] && k > 2
                                        ? 0.0F
                                        : (float)(cofactors[k] * unit / determinant);
    }
}

static bool is_moving(const pal_rigid *rigid)
{
    return dvec_length(rigid->velocity) > 0 || dvec_length(rigid->spin) > 0;
}

palpa_pose pal_pose_during(const palpa_body *body, double share)
{
    return is_moving(&body->rigid)
               ? palpa_blend_poses(body->pose, body->rigid.target, fmin(share, 1))
               : body->pose;
}

static dvec centre_at(const palpa_body *body, palpa_pose pose)
{
    const pal_transform placement = pal_pose_transform(pose);
    return pal_transform_point(&placement, body->rigid.centre);
}

void pal_bound_rigid(palpa_body *body, palpa_pose pose, dvec velocity, dvec spin)
{
    pal_soft_status *now = &body->soft.now;
    const pal_transform placement = pal_pose_transform(pose);
    const double swing = dvec_length(spin) * body->rigid.radius;
    double min[3], max[3];
    dvec_put(min, 0, body->rigid.min);
    dvec_put(max, 0, body->rigid.max);
    pal_transform_box(&placement, min, max, &now->min, &now->max);
    now->pose = pose;
    now->centre = dvec_at(pose.position, 0);
    now->slowest = dvec_sub(velocity, (dvec){swing, swing, swing});
    now->fastest = dvec_add(velocity, (dvec){swing, swing, swing});
    now->stable_substep = INFINITY;
    now->out_of_range = !dvec_is_finite(now->min) || !(dvec_length(now->fastest) < 1e12);
}

void pal_bound_kinematics(const pal_scene *scene, double dt)
{
    const pal_span *span = &scene->span;
    FOR_EACH_BODY (body, scene) {
        if (body->type != PALPA_KINEMATIC)
            continue;
        const pal_rigid *rigid = &body->rigid;
        const palpa_pose pose = pal_pose_during(
            body, (span->start + (span->count ? span->done * span->substep : 0)) / dt);
        const dvec lever = dvec_sub(centre_at(body, pose), dvec_at(pose.position, 0));
        pal_bound_rigid(body, pose, dvec_add(rigid->velocity, dvec_cross(rigid->spin, lever)),
                        rigid->spin);
    }
}

void pal_put_rotation(float base[4], palpa_pose pose)
{
    double largest = 0;
    for (size_t k = 0; k < 4; k++)
        largest = fmax(largest, fabs(pose.rotation[k]));
    for (size_t k = 0; k < 4; k++)
        base[(k + 3) % 4] =
            fabs(pose.rotation[k]) < 0x1p-40 * largest ? 0.0F : (float)(pose.rotation[k] / largest);
}

/* Also brings the body's frame along. */
static rigid_aim aim_at(palpa_body *body, palpa_pose pose, dvec velocity, dvec spin)
{
    palpa_world *world = body->world;
    pal_soft *soft = &body->soft;
    const dvec centre = centre_at(body, pose);
    if (dvec_length(dvec_sub(centre, pal_frame_origin(soft))) > 0.35 * soft->size) {
        soft->now.offset = dvec_sub(centre, soft->origin);
        pal_outdate_pairs(world, pal_scene_of(body));
    }
    pal_bound_rigid(body, pose, velocity, spin);

    rigid_aim aim = {.slot = soft->first_slot};
    pal_put_fine(aim.shift, aim.shift_low, 1,
                 dvec_scale(dvec_sub(centre, pal_frame_origin(soft)), 1 / world->unit));
    pal_put_rotation(aim.base, pose);
    const pal_transform to_world = pal_pose_transform(pose), to_body = pal_invert_rigid(to_world);
    const dvec momentum = pal_transform_vector(
        &to_world, pal_times_tensor(body->rigid.inertia, pal_transform_vector(&to_body, spin)));
    float low[3];
    pal_put_fine(aim.velocity, low, 1, dvec_scale(velocity, 1 / world->unit));
    pal_put_fine(aim.spin, low, 1, spin);
    pal_put_floats(aim.momentum, 1,
                   dvec_scale(momentum, 1 / (world->mass_unit * world->unit * world->unit)));
    return aim;
}

static palpa_status queue_staged_aims(palpa_world *world, size_t count)
{
    const size_t size = count * sizeof(rigid_aim);
    PAL_TRY(pal_reserve(world->context, &world->edits, size));
    PAL_TRY(pal_queue_write(world->context, world->edits, 0, size, world->staged_aims.bytes));
    return PAL_LAUNCH(world->context, &pal_aim_rigids, count, PAL_BUFFER(world->edits),
                      PAL_BUFFER(world->states[PAL_NOW]));
}

palpa_status pal_put_rigids(palpa_world *world, pal_bodies all, const palpa_pose *poses,
                            const double *motions)
{
    PAL_TRY(pal_reserve_staging(world, &world->staged_aims, all.count * sizeof(rigid_aim)));
    rigid_aim *aims = world->staged_aims.bytes;
    for (size_t i = 0; i < all.count; i++)
        aims[i] = aim_at(all.bodies[i], poses[i], motions ? dvec_at(motions, 2 * i) : (dvec){0},
                         motions ? dvec_at(motions, 2 * i + 1) : (dvec){0});
    pal_note_edits(world, all);
    return pal_wait_after(world->context, queue_staged_aims(world, all.count));
}

palpa_status pal_place_immovables(palpa_world *world)
{
    PAL_TRY(pal_reserve_staging(world, &world->staged_aims, world->body_count * sizeof(rigid_aim)));
    rigid_aim *aims = world->staged_aims.bytes;
    size_t count = 0;
    for (size_t i = 0; i < world->body_count; i++)
        if (pal_is_posed(world->bodies[i]) && !pal_is_movable(world->bodies[i]) &&
            !pal_scene_of(world->bodies[i])->parted)
            aims[count++] = aim_at(world->bodies[i], world->bodies[i]->pose, (dvec){0}, (dvec){0});
    return pal_wait_after(world->context, queue_staged_aims(world, count));
}

palpa_status pal_queue_aims(palpa_world *world, double dt, pal_scene_test is_chosen)
{
    PAL_TRY(pal_reserve_staging(world, &world->staged_aims, world->body_count * sizeof(rigid_aim)));
    rigid_aim *aims = world->staged_aims.bytes;
    size_t count = 0;
    for (size_t i = 0; i < world->body_count; i++) {
        palpa_body *body = world->bodies[i];
        const pal_span *span = &pal_scene_of(body)->span;
        if (body->type != PALPA_KINEMATIC || !is_chosen(pal_scene_of(body)))
            continue;
        const double length = span->count * span->substep;
        const palpa_pose start = pal_pose_during(body, span->start / dt),
                         end = pal_pose_during(body, (span->start + length) / dt);
        const dvec velocity =
            dvec_length(body->rigid.spin) > 0
                ? dvec_scale(dvec_sub(centre_at(body, end), centre_at(body, start)), 1 / length)
                : body->rigid.velocity;
        aims[count++] = aim_at(body, start, velocity, body->rigid.spin);
    }
    return queue_staged_aims(world, count);
}

double pal_longest_aim(const pal_scene *scene)
{
    double longest = INFINITY;
    FOR_EACH_BODY (body, scene) {
        const double spin = dvec_length(body->rigid.spin);
        if (spin * longest > LONGEST_ARC &&
            dvec_length(body->rigid.centre) > 1e-6 * body->rigid.radius)
            longest = LONGEST_ARC / spin;
    }
    return longest;
}

palpa_status pal_queue_reports(palpa_world *world, unsigned state)
{
    const size_t size = world->body_count * sizeof(rigid_report);
    bool any = false;
    for (size_t i = 0; i < world->body_count; i++)
        any |= world->bodies[i]->type == PALPA_RIGID;
    if (!any)
        return PALPA_OK;
    PAL_TRY(pal_reserve_staging(world, &world->staged_reports, size));
    PAL_TRY(pal_reserve(world->context, &world->reports, size));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_report_rigids, world->body_count,
                       PAL_BUFFER(world->facts), PAL_BUFFER(world->states[state]),
                       PAL_BUFFER(world->reports)));
    return pal_queue_read(world->context, world->reports, 0, size, world->staged_reports.bytes);
}

static const rigid_report *report_of(const palpa_body *body)
{
    return (const rigid_report *)body->world->staged_reports.bytes + body->soft.index;
}

void pal_reported_motion(const palpa_body *body, dvec *velocity, dvec *spin)
{
    *velocity = dvec_scale(pal_get_floats(report_of(body)->velocity, 1), body->world->unit);
    *spin = pal_get_floats(report_of(body)->spin, 1);
}

void pal_reported_impulse(const palpa_body *body, dvec impulse[2])
{
    const double unit = body->world->mass_unit * body->world->unit;
    impulse[0] = dvec_scale(pal_get_floats(report_of(body)->tally[0], 1), unit);
    impulse[1] = dvec_scale(pal_get_floats(report_of(body)->tally[1], 1), unit * body->world->unit);
}

void pal_take_report(palpa_body *body)
{
    const rigid_report *report = report_of(body);
    const dvec axis = pal_get_floats(report->base, 1);
    const double length = sqrt(dvec_dot(axis, axis) + (double)report->base[3] * report->base[3]);
    palpa_pose pose = {
        {0}, {report->base[3] / length, axis.x / length, axis.y / length, axis.z / length}};
    const dvec shift =
        dvec_add(pal_get_floats(report->shift, 1), pal_get_floats(report->shift_low, 1));
    const dvec centre =
        dvec_add(pal_frame_origin(&body->soft), dvec_scale(shift, body->world->unit));
    dvec_put(pose.position, 0, dvec_sub(centre, centre_at(body, pose)));
    dvec velocity, spin;
    pal_reported_motion(body, &velocity, &spin);
    pal_bound_rigid(body, pose, velocity, spin);
}
