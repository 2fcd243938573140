#include "haptics/rig.h"

#include <stdlib.h>

#include "dynamics/drive.h"
#include "dynamics/rigid_body.h"
#include "dynamics/ties/anchors.h"
#include "dynamics/ties/grasp.h"
#include "dynamics/ties/store.h"
#include "haptics/members.h"
#include "runtime/float_mode.h"

/* s: the time constant of each spring. A lighter tool would be harder on the contact solvers. */
#define LAG 1.5e-3

/* Of a grasped rigid body's inertia, the share that the dampers allow for: half of critical. */
#define DAMPED_LOAD 0.25

#define TROCAR_SLACK 0.01 /* of the reach: how far off it the shaft may start */
#define WIDEST_JAW 3.0    /* rad, from where it was rigged */

/* In grasp angles: how far the jaws may be from their command and count as having got there. */
#define SHUT_WITHIN 0.1

enum {
    MOST_PARTS = 3
};

struct pal_rig {
    pal_coupling coupling;
    palpa_body *parts[MOST_PARTS];
    uint32_t attached; /* of those */
    pal_drive drives[MOST_PARTS];
    palpa_pose rests[MOST_PARTS]; /* of each jaw against the tool's body, when it was rigged */
    palpa_tie grasp;
    double commanded; /* rad: by the last aim */
    double shut_at;   /* the command at which the jaws have closed on nothing, or INFINITY */
};

static uint32_t part_count(const pal_rig *rig)
{
    return 1 + rig->coupling.jaw_count;
}

static dvec to_world(const palpa_body *body, dvec point)
{
    const pal_transform placement = pal_pose_transform(body->pose);
    return pal_transform_point(&placement, point);
}

static dvec to_body(const palpa_body *body, dvec point)
{
    const pal_transform back = pal_invert_rigid(pal_pose_transform(body->pose));
    return pal_transform_point(&back, point);
}

static dvec turned_with(const palpa_body *body, dvec direction)
{
    const pal_transform placement = pal_pose_transform(body->pose);
    return pal_transform_vector(&placement, direction);
}

/* Only its rotation counts. */
static palpa_pose pose_on_tool(const pal_rig *rig, uint32_t part)
{
    return pal_compose_poses(pal_invert_pose(rig->parts[0]->pose), rig->parts[part]->pose);
}

static palpa_status check_spring(const palpa_body *body, const char *what, pal_spring spring)
{
    if (spring.stiffness > 0 && isfinite(spring.stiffness + spring.damping) &&
        spring.damping >= 0 && spring.limit > 0)
        return PALPA_OK;
    return PAL_REFUSE_BODY(
        body,
        "its spring for %s has a stiffness of %g, a damping of %g and a limit of "
        "%g, but only the damping may be 0, and only the limit infinite",
        what, spring.stiffness, spring.damping, spring.limit);
}

static palpa_status check(const pal_coupling *coupling, palpa_body *const *parts)
{
    const palpa_body *body = parts[0];
    for (uint32_t i = 0; i <= coupling->jaw_count; i++) {
        for (uint32_t j = 0; j < i; j++)
            PAL_TRY(pal_check_couple(parts[j], parts[i]));
        PAL_TRY(pal_require_type(parts[i], PALPA_RIGID));
        PAL_TRY(pal_refuse_driven(parts[i], "it cannot be in another"));
    }
    PAL_TRY(check_spring(body, "moving", coupling->moving));
    PAL_TRY(check_spring(body, "turning", coupling->turning));
    if (coupling->jaw_count > 0)
        PAL_TRY(check_spring(body, "the jaws", coupling->jaw));
    const double miss = dvec_length(dvec_cross(to_body(body, coupling->trocar), coupling->shaft));
    if (coupling->has_trocar && !(miss <= TROCAR_SLACK * coupling->reach))
        return PAL_REFUSE_BODY(
            body,
            "its shaft passes %.3g m from the trocar, but must start within %.3g; "
            "place it so that the shaft points through that",
            miss, TROCAR_SLACK * coupling->reach);
    return PALPA_OK;
}

static pal_mass even_mass(double mass, double inertia, dvec centre)
{
    return (pal_mass){mass, {inertia, inertia, inertia}, centre};
}

/* It turns about its centre, and adds at most half to the inertia of the tool's body. */
static pal_mass jaw_mass(const pal_rig *rig, uint32_t part)
{
    const pal_coupling *c = &rig->coupling;
    const palpa_body *body = rig->parts[0], *jaw = rig->parts[part];
    const pal_hinge *hinge = c->hinges + part - 1;
    const dvec middle = dvec_sub(to_body(body, to_world(jaw, jaw->rigid.centre)), hinge->point);
    const dvec place =
        dvec_add(hinge->point, dvec_scale(hinge->axis, dvec_dot(middle, hinge->axis)));
    const dvec centre = to_body(jaw, to_world(body, place));
    const double radius = pal_radius_about(jaw, centre);
    const double stiffness =
        fmin(c->jaw.stiffness / (radius * radius),
             fmin(c->moving.stiffness, c->turning.stiffness / dvec_dot(place, place)) / 2);
    return even_mass(stiffness * LAG * LAG, c->jaw.stiffness * LAG * LAG, centre);
}

static pal_spring damped(pal_spring spring, double inertia)
{
    spring.damping = fmax(spring.damping, 2 * sqrt(spring.stiffness * inertia));
    return spring;
}

static bool holds(const pal_rig *rig, const palpa_body *body)
{
    FOR_EACH_ITEM (pal_link, link, pal_scene_of(body)->bonds.links)
        if (rig->grasp.number && link->number == rig->grasp.number && link->sides[0] == body)
            return true;
    return false;
}

/* Damps the tool for all that its springs carry. */
static void tune_dampers(pal_rig *rig)
{
    const palpa_body *tool = rig->parts[0];
    double mass = 0, inertia = 0;
    FOR_EACH_BODY (body, pal_scene_of(tool)) {
        const bool is_part = body == tool || (body->rigid.drive && body->rigid.drive->lead == tool);
        if (!is_part && !(body->type == PALPA_RIGID && holds(rig, body)))
            continue;
        const double share = is_part ? 1 : DAMPED_LOAD, *t = body->rigid.inertia;
        const dvec arm = to_body(tool, to_world(body, body->rigid.centre));
        mass += share * body->soft.mass;
        inertia += share * ((t[0] + t[1] + t[2]) / 3 + body->soft.mass * dvec_dot(arm, arm));
    }
    rig->drives[0].moving = damped(rig->coupling.moving, mass);
    rig->drives[0].turning = damped(rig->coupling.turning, inertia);
}

static pal_spot spot_at(dvec local)
{
    return (pal_spot){{PALPA_NO_VERTEX, PALPA_NO_VERTEX, PALPA_NO_VERTEX, PALPA_NO_VERTEX},
                      .local = local};
}

/* Two points of the axis, as far out as the jaw's mass lies. */
static palpa_status add_hinge(const pal_rig *rig, uint32_t part, const pal_mass *mass)
{
    palpa_body *body = rig->parts[0], *jaw = rig->parts[part];
    const dvec half = dvec_scale(turned_with(body, rig->coupling.hinges[part - 1].axis),
                                 sqrt(mass->inertia[0] / mass->mass));
    pal_anchor anchors[2];
    for (size_t k = 0; k < 2; k++) {
        const dvec point = dvec_add(to_world(jaw, mass->centre), dvec_scale(half, k ? 1 : -1));
        anchors[k] =
            (pal_anchor){{spot_at(to_body(jaw, point)), spot_at(to_body(body, point))}, .key = k};
    }
    return pal_add_link(jaw, body, PAL_WELDED, PAL_JOINT_NUMBER, &(pal_pile){anchors, 2, 2});
}

/* Two planes that meet in the shaft. */
static palpa_status add_rails(const pal_rig *rig)
{
    dvec across[2];
    dvec_tangents(rig->coupling.shaft, across);
    const pal_spot handle = spot_at((dvec){0});
    pal_anchor anchors[2] = {{{handle, handle}, across[0], 0}, {{handle, handle}, across[1], 1}};
    return pal_add_link(rig->parts[0], rig->parts[0], PAL_RAILED, PAL_JOINT_NUMBER,
                        &(pal_pile){anchors, 2, 2});
}

static palpa_status assemble(pal_rig *rig)
{
    const pal_coupling *c = &rig->coupling;
    palpa_body *body = rig->parts[0];
    pal_mass masses[MOST_PARTS] = {
        even_mass(c->moving.stiffness * LAG * LAG, c->turning.stiffness * LAG * LAG, (dvec){0})};
    rig->drives[0] = (pal_drive){.pivot = c->trocar, .goal = body->pose};
    for (uint32_t i = 1; i < part_count(rig); i++) {
        masses[i] = jaw_mass(rig, i);
        rig->rests[i] = pose_on_tool(rig, i);
        rig->drives[i] = (pal_drive){.lead = body,
                                     .turning = damped(c->jaw, masses[i].inertia[0]),
                                     .axis = c->hinges[i - 1].axis,
                                     .goal = rig->rests[i]};
        rig->drives[i - 1].next = rig->parts[i];
        PAL_TRY(add_hinge(rig, i, masses + i));
    }
    if (c->jaw_count == 2) /* with no anchors, it only keeps them from meeting */
        PAL_TRY(pal_add_link(rig->parts[1], rig->parts[2], PAL_WELDED, PAL_JOINT_NUMBER,
                             &(pal_pile){0}));
    if (c->has_trocar)
        PAL_TRY(add_rails(rig));
    while (rig->attached < part_count(rig)) {
        const uint32_t i = rig->attached++;
        rig->drives[i].has_weight = c->has_weight;
        rig->drives[i].target = rig->drives[i].goal;
        PAL_TRY(pal_attach_drive(rig->parts[i], rig->drives + i, masses + i));
    }
    tune_dampers(rig);
    return PALPA_OK;
}

static palpa_status create(const pal_coupling *coupling, palpa_body *const *parts, pal_rig **made)
{
    PAL_TRY(check(coupling, parts));
    if (coupling->jaw_count > 0 && coupling->grasp_angle > 0)
        PAL_TRY(pal_prepare_grasp(parts[1]));
    pal_rig *rig = *made = calloc(1, sizeof *rig);
    if (!rig)
        return PAL_NO_MEMORY(pal_error(parts[0]->world->context));
    rig->coupling = *coupling;
    for (uint32_t i = 0; i < part_count(rig); i++)
        rig->parts[i] = parts[i];
    rig->commanded = coupling->first_jaw_angle;
    rig->shut_at = INFINITY;
    return assemble(rig);
}

palpa_status pal_create_rig(const pal_coupling *coupling, palpa_body *const *parts, pal_rig **rig)
{
    *rig = NULL;
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = create(coupling, parts, rig);
    if (status != PALPA_OK) {
        pal_destroy_rig(*rig);
        *rig = NULL;
    }
    return pal_leave_default_mode(&callers, status);
}

palpa_tie pal_rig_grasp(const pal_rig *rig)
{
    /* It ends if what it holds is removed, or if the caller unties it. */
    FOR_EACH_BODY (body, pal_scene_of(rig->parts[0]))
        if (holds(rig, body))
            return rig->grasp;
    return (palpa_tie){0};
}

static void let_go(pal_rig *rig)
{
    palpa_untie(rig->parts[0]->world, pal_rig_grasp(rig));
    rig->grasp = (palpa_tie){0};
}

void pal_destroy_rig(pal_rig *rig)
{
    if (!rig)
        return;
    const fenv_t callers = pal_enter_default_mode();
    let_go(rig);
    for (uint32_t i = 0; i < part_count(rig); i++) {
        for (uint32_t j = 0; j <= i; j++)
            pal_remove_links(pal_scene_of(rig->parts[0]), PAL_JOINT_NUMBER, rig->parts[i],
                             rig->parts[j]);
        if (i < rig->attached)
            pal_detach_drive(rig->parts[i]);
    }
    free(rig);
    pal_leave_default_mode(&callers, PALPA_OK);
}

/* rad: between the jaws, as they are. */
static double jaw_angle(const pal_rig *rig)
{
    double angle = rig->coupling.first_jaw_angle;
    for (uint32_t i = 1; i < part_count(rig); i++)
        angle +=
            dvec_dot(rig->drives[i].axis, pal_turn_between(rig->rests[i], pose_on_tool(rig, i)));
    return angle;
}

/* Whether the body has held each jaw open in the last step, and has touched what that closes on. */
static bool is_pinched(const void *user, const palpa_body *body)
{
    const pal_rig *rig = user;
    const palpa_wrench on_tool = palpa_wrench_between(rig->parts[0], body);
    bool pinched = rig->coupling.jaw_count == 2 || dvec_largest(dvec_at(on_tool.force, 0)) > 0;
    for (uint32_t i = 1; i < part_count(rig) && pinched; i++) {
        const palpa_body *jaw = rig->parts[i];
        const palpa_wrench w = palpa_wrench_between(jaw, body);
        const dvec torque =
            dvec_sub(dvec_at(w.torque, 0),
                     dvec_cross(turned_with(jaw, jaw->rigid.centre), dvec_at(w.force, 0)));
        pinched = dvec_dot(torque, turned_with(rig->parts[0], rig->drives[i].axis)) > 0;
    }
    return pinched;
}

/* Jaws that have shut on nothing take nothing more, until they are told to open or to shut further.
 */
static palpa_status work_jaws(pal_rig *rig, double command)
{
    const double below = rig->coupling.grasp_angle, slack = SHUT_WITHIN * below;
    if (command > 2 * below)
        let_go(rig);
    rig->grasp = pal_rig_grasp(rig);
    if (command >= below)
        rig->shut_at = INFINITY;
    if (rig->grasp.number || command >= below || command > rig->shut_at - slack)
        return PALPA_OK;
    const uint32_t last = rig->coupling.jaw_count;
    const pal_grasper grasper = {{rig->parts[last - 1], rig->parts[last]},
                                 fabs(jaw_angle(rig)),
                                 is_pinched,
                                 rig,
                                 rig->parts[0]};
    bool any = false;
    FOR_EACH_BODY (body, pal_scene_of(rig->parts[0]))
        any |= pal_is_movable(body) && !body->rigid.drive && is_pinched(rig, body);
    if (any)
        return pal_grasp(&grasper, &rig->grasp);
    if (rig->commanded < below && jaw_angle(rig) < fmax(rig->commanded, 0) + slack)
        rig->shut_at = rig->commanded;
    return PALPA_OK;
}

/* Two springs at their limits would let the jaws flop sideways together. So in a grasp it is the
 * goals that are limited, to either side of the middle. That is too slow a way to shut them. */
static void aim_jaws(pal_rig *rig, double command)
{
    const pal_coupling *c = &rig->coupling;
    const bool is_geared = c->jaw_count == 2 && rig->grasp.number;
    if (is_geared) {
        const double now = jaw_angle(rig), most = 2 * c->jaw.limit / c->jaw.stiffness;
        command = fmin(fmax(command, now - most), now + most);
    }
    const double angle =
        fmax(fmin((command - c->first_jaw_angle) / c->jaw_count, WIDEST_JAW), -WIDEST_JAW);
    for (uint32_t i = 1; i < part_count(rig); i++) {
        pal_drive *d = rig->drives + i;
        dquat_put(&d->target, pal_turn_by(dquat_of(rig->rests[i]), dvec_scale(d->axis, angle)));
        d->turning.limit = is_geared ? INFINITY : c->jaw.limit;
        if (is_geared)
            d->goal = d->target;
    }
}

static palpa_status aim(pal_rig *rig, palpa_handle handle, double dt)
{
    const pal_coupling *c = &rig->coupling;
    const palpa_body *body = rig->parts[0];
    PAL_TRY(pal_check_pose(handle.pose, body->name, pal_error(body->world->context)));
    if (!(dt >= 1e-9 && dt <= 1e6) || (c->jaw_count > 0 && !isfinite(handle.jaw)))
        return PAL_REFUSE_BODY(
            body,
            "it is aimed over %g s with its jaws at %g rad, but the time must be "
            "from 1e-9 to 1e6 and the angle finite",
            dt, handle.jaw);
    if (c->jaw_count > 0 && c->grasp_angle > 0) {
        PAL_TRY(work_jaws(rig, handle.jaw));
        tune_dampers(rig);
    }
    rig->commanded = handle.jaw;
    rig->drives[0].target = handle.pose;
    if (c->jaw_count > 0)
        aim_jaws(rig, handle.jaw);
    for (uint32_t i = 0; i < part_count(rig); i++)
        rig->drives[i].left = dt;
    return PALPA_OK;
}

palpa_status pal_aim_rig(pal_rig *rig, palpa_handle handle, double dt)
{
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, aim(rig, handle, dt));
}
