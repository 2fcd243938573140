/* A linkage's life, its state and its motors. */
#include "articulation/linkage.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/float_mode.h"

/* Shares: of its mass times its size squared, below which a segment's rotary inertia is raised; and
 * of the robot's mass, below which its mass is. */
#define LEAST_INERTIA 1e-7
#define LEAST_MASS 1e-9

/* Divide and conquer subtracts inverse inertias, and so needs more: the first share again; one of
 * the moving mass times a usual size squared; and one of a usual mass. */
#define STOUT_INERTIA 1e-5
#define STOUT_SHARE 1e-11
#define STOUT_MASS 1e-4

palpa_linkage_def palpa_default_linkage_def(void)
{
    return (palpa_linkage_def){.size = sizeof(palpa_linkage_def),
                               .pose = {.rotation = {1, 0, 0, 0}},
                               .gravity = {0, 0, -9.81},
                               .choice_interval = 10};
}

static palpa_status check_def(const palpa_linkage_def *def, palpa_error *error)
{
    PAL_TRY(
        pal_check_size(error, &def->size, sizeof *def, "start from palpa_default_linkage_def()"));
    PAL_TRY(pal_check_pose(def->pose, "linkage: pose", error));
    if (!pal_are_bounded(def->gravity, 3))
        return PAL_REFUSE_LINKAGE(error, "gravity is %g, %g, %g, but must be finite",
                                  def->gravity[0], def->gravity[1], def->gravity[2]);
    if (!(def->tolerance >= 0 && def->tolerance < 1))
        return PAL_REFUSE_LINKAGE(error, "tolerance is %g, but must be at least 0 and below 1",
                                  def->tolerance);
    if (!def->choice_interval)
        return PAL_REFUSE_LINKAGE(error,
                                  "choice_interval is 0; with 1, joints are chosen in every step");
    return PALPA_OK;
}

static bool is_positive(sym3 s)
{
    const mat3 m = whole_sym3(s), c = cofactors33(m);
    return s.xx > 0 && c.z.z > 0 && dot3(m.x, c.x) > 0;
}

/* The square of the furthest that its centre or a joint is from a segment's origin. */
static double squared_size(const palpa_robot *robot, uint32_t s)
{
    const pal_segment *segments = robot->segments;
    double size = dvec_dot(segments[s].centre, segments[s].centre);
    for (uint32_t child = s + 1; child < segments[s].end; child = segments[child].end) {
        const vec3 at = vec3_at(segments[child].origin.position);
        size = greater(size, dot3(at, at));
    }
    const double *i = segments[s].inertia;
    return segments[s].mass > 0 ? greater(size, (i[0] + i[1] + i[2]) / segments[s].mass) : size;
}

/* Divide and conquer inverts each segment's inertia, so none may be singular. */
static void regularise(palpa_linkage *linkage)
{
    const palpa_robot *robot = linkage->robot;
    const double whole_mass = robot->info.mass > 0 ? robot->info.mass : 1;
    double usual_size = 0;
    for (uint32_t s = 0; s < linkage->count; s++)
        usual_size += squared_size(robot, s) / linkage->count;
    if (!(usual_size > 0))
        usual_size = 1;
    const double moving_mass =
        whole_mass - (linkage->limbs[0].freedom_count ? 0 : robot->segments[0].mass);
    uint32_t raised = 0, first = 0;
    for (uint32_t s = 0; s < linkage->count; s++) {
        pal_mass *mass = &linkage->limbs[s].mass, *stout = &linkage->limbs[s].stout_mass;
        if (!linkage->limbs[s].freedom_count) { /* the ground, whose mass does not matter */
            *stout = *mass =
                (pal_mass){whole_mass, zero3(), diagonal_sym3(whole_mass * usual_size)};
            continue;
        }
        const double amount = greater(mass->amount, LEAST_MASS * whole_mass / linkage->count);
        const double own_size = squared_size(robot, s), size = own_size > 0 ? own_size : usual_size;
        const bool is_massless = amount > mass->amount;
        const sym3 least = diagonal_sym3((is_massless ? 1 : LEAST_INERTIA) * amount * size);
        const double lack = greater(STOUT_MASS * moving_mass / linkage->count - amount, 0);
        const sym3 more = diagonal_sym3((STOUT_INERTIA * amount + lack) * size +
                                        STOUT_SHARE * moving_mass * usual_size);
        const bool is_stout =
            !is_massless && lack == 0 && is_positive(sub_sym3(mass->central, more));
        mass->amount = amount;
        if (is_massless || !is_positive(sub_sym3(mass->central, least)))
            mass->central = add_sym3(mass->central, least);
        *stout = *mass;
        if (is_stout)
            continue;
        stout->amount += lack;
        stout->central = add_sym3(stout->central, more);
        if (!raised++)
            first = robot->segments[s].link;
    }
    if (raised)
        snprintf(linkage->note, sizeof linkage->note,
                 "%u moving link%s next to no rotational inertia about some axis, first %.160s; "
                 "regularised by adding at most %g of its mass times its size squared, and about "
                 "%g for the choice of joints",
                 raised, raised == 1 ? " has" : "s have", pal_link_label(robot, first).text,
                 LEAST_INERTIA, STOUT_INERTIA);
    linkage->is_regularised = raised;
}

static void describe_limbs(palpa_linkage *linkage)
{
    for (uint32_t s = 0; s < linkage->count; s++) {
        const pal_segment *segment = &linkage->robot->segments[s];
        const palpa_joint_def *joint = pal_joint_of(linkage->robot, s);
        const double *i = segment->inertia;
        const uint32_t count = pal_speed_count(segment->type);
        const bool is_limited = isfinite(joint->lower) || isfinite(joint->upper);
        linkage->limbs[s] = (pal_limb){
            .segment = segment,
            .joint = joint,
            .freedom_count = count,
            .follower = PAL_NONE,
            .is_active = count == 6,
            .stiffness = linkage->def.ignores_springs || count == 6 ? 0 : joint->stiffness,
            .damping = linkage->def.ignores_springs ? 0 : joint->damping,
            .is_constrained =
                count % 6 && (is_limited || joint->friction > 0 || segment->leader != s),
            .mass = {
                segment->mass, vec3_of(segment->centre), {i[0], i[1], i[2], i[3], i[4], i[5]}}};
        linkage->free_joint_count += count % 6 && segment->leader == s;
        linkage->joint_row_count += count + (linkage->limbs[s].is_constrained ? count + 2 : 0);
    }
    for (uint32_t s = 0; s < linkage->count; s++) {
        pal_limb *limb = &linkage->limbs[s], *leader = &linkage->limbs[limb->segment->leader];
        if (leader != limb) {
            limb->follower = leader->follower;
            leader->follower = s;
        }
    }
}

static bool allocate(palpa_linkage *l)
{
    const palpa_robot_info *info = &l->robot->info;
    const size_t count = l->count;
    l->q = calloc(info->coordinate_count + 1, sizeof *l->q);
    l->v = calloc(info->speed_count + 1, sizeof *l->v);
    l->limbs = calloc(count, sizeof *l->limbs);
    l->nodes = calloc(2 * count, sizeof *l->nodes);
    l->stack = calloc(2 * count, sizeof *l->stack);
    l->order = calloc(2 * count, sizeof *l->order);
    l->bodies = calloc(count, sizeof *l->bodies);
    l->freedoms = calloc(info->speed_count + count, sizeof *l->freedoms);
    l->undo = calloc(count, sizeof *l->undo);
    l->rows = calloc(1, sizeof *l->rows);
    return l->q && l->v && l->limbs && l->nodes && l->stack && l->order && l->bodies &&
           l->freedoms && l->undo && l->rows;
}

static palpa_status create(const palpa_robot *robot, const palpa_linkage_def *def,
                           palpa_linkage **made, palpa_error *error)
{
    PAL_TRY(check_def(def, error));
    PAL_TRY(pal_check_masses(robot, error));
    palpa_linkage *linkage = calloc(1, sizeof *linkage);
    if (!linkage)
        return PAL_NO_MEMORY(error);
    *linkage = (palpa_linkage){.robot = robot,
                               .def = *def,
                               .base = spot_of(def->pose),
                               .count = robot->segment_count,
                               .report = {.converged = true}};
    if (!allocate(linkage)) {
        palpa_destroy_linkage(linkage);
        return PAL_NO_MEMORY(error);
    }
    palpa_neutral_coordinates(robot, linkage->q);
    describe_limbs(linkage);
    regularise(linkage);
    pal_plant_assembly_tree(linkage);
    for (uint32_t s = 0; !pal_is_adaptive(linkage) && s < linkage->count; s++)
        pal_set_joint_active(linkage, s, true);
    *made = linkage;
    return PALPA_OK;
}

palpa_status palpa_create_linkage(const palpa_robot *robot, const palpa_linkage_def *def,
                                  palpa_linkage **linkage, palpa_error *error)
{
    if (linkage)
        *linkage = NULL;
    if (!robot || !linkage)
        return PAL_REFUSE_LINKAGE(error, "%s is NULL", robot ? "the place for it" : "its robot");
    const palpa_linkage_def usual = palpa_default_linkage_def();
    const fenv_t mode = pal_enter_default_mode();
    return pal_leave_default_mode(&mode, create(robot, def ? def : &usual, linkage, error));
}

void palpa_destroy_linkage(palpa_linkage *linkage)
{
    if (!linkage)
        return;
    void *owned[] = {linkage->q,     linkage->v,     linkage->limbs,  linkage->nodes,
                     linkage->stack, linkage->order, linkage->bodies, linkage->freedoms,
                     linkage->undo,  linkage->rows};
    for (size_t i = 0; i < PAL_LENGTH(owned); i++)
        free(owned[i]);
    pal_destroy_conquest(linkage->conquest);
    free(linkage);
}

const char *palpa_linkage_note(const palpa_linkage *linkage)
{
    return linkage && linkage->note[0] ? linkage->note : NULL;
}

palpa_status pal_check_linkage_state(const palpa_linkage *linkage, const double *q, const double *v,
                                     palpa_error *error)
{
    if (q)
        PAL_TRY(pal_check_coordinates(linkage->robot, q, "the linkage's q", error));
    for (size_t i = 0; v && i < linkage->robot->info.speed_count; i++)
        if (!pal_are_bounded(v + i, 1))
            return PAL_REFUSE_LINKAGE(error, "speed %zu is %g, but must be finite", i, v[i]);
    return PALPA_OK;
}

/* One that is of unit length already keeps its bits, so that a state can be read and set again. */
static void make_unit(double *r)
{
    if (fabs(r[0] * r[0] + r[1] * r[1] + r[2] * r[2] + r[3] * r[3] - 1) < 1e-14)
        return;
    const dquat unit = dquat_of((palpa_pose){.rotation = {r[0], r[1], r[2], r[3]}});
    r[0] = unit.w;
    dvec_put(r + 1, 0, unit.v);
}

void pal_put_coordinates(palpa_linkage *linkage, const double *q)
{
    for (uint32_t s = 0; s < linkage->count; s++) {
        const pal_segment *segment = linkage->limbs[s].segment;
        const uint32_t count = segment->leader == s ? pal_coordinate_count(segment->type) : 0;
        if (!count ||
            !memcmp(linkage->q + segment->first_q, q + segment->first_q, count * sizeof *q))
            continue;
        memcpy(linkage->q + segment->first_q, q + segment->first_q, count * sizeof *q);
        if (count > 1)
            make_unit(linkage->q + segment->first_q + count - 4);
        for (uint32_t moved = s; moved != PAL_NONE; moved = linkage->limbs[moved].follower)
            pal_touch_joint(linkage, moved);
    }
}

/* A frozen joint that is given a speed thaws, unless the caller has frozen it. */
static void put_speeds(palpa_linkage *linkage, const double *v)
{
    for (uint32_t s = 0; s < linkage->count; s++) {
        const pal_limb *limb = &linkage->limbs[s];
        for (uint32_t k = 0; k < limb->freedom_count; k++) {
            const uint32_t i = limb->segment->first_v + k;
            if (v[i] != 0 && !linkage->is_chosen_by_hand)
                pal_set_joint_active(linkage, s, true);
            linkage->v[i] = limb->is_active ? v[i] : 0;
        }
    }
    linkage->is_placed = false;
}

palpa_status palpa_set_linkage_state(palpa_linkage *linkage, const double *q, const double *v,
                                     palpa_error *error)
{
    if (!linkage)
        return PAL_REFUSE_LINKAGE(error, "it is NULL");
    PAL_TRY(pal_check_linkage_state(linkage, q, v, error));
    const fenv_t mode = pal_enter_default_mode();
    if (q)
        pal_put_coordinates(linkage, q);
    if (v)
        put_speeds(linkage, v);
    for (uint32_t s = 0; q && v && s < linkage->count; s++) {
        linkage->limbs[s].tension = 0;
        memset(linkage->limbs[s].memory, 0, sizeof linkage->limbs[s].memory);
    }
    linkage->countdown = 0;
    return pal_leave_default_mode(&mode, PALPA_OK);
}

void palpa_read_linkage_state(palpa_linkage *linkage, double *q, double *v)
{
    if (linkage && q)
        memcpy(q, linkage->q, linkage->robot->info.coordinate_count * sizeof *q);
    if (linkage && v)
        memcpy(v, linkage->v, linkage->robot->info.speed_count * sizeof *v);
}

static palpa_link_motion motion_of(const palpa_linkage *linkage, uint32_t link)
{
    const pal_seat *seat = &linkage->robot->seats[link];
    pal_spot spot;
    const pal_rigid_body *body =
        &linkage->bodies[pal_locate_segment(linkage, seat->segment, &spot)];
    spot =
        chain_spots(spot, (pal_spot){dquat_at(seat->pose.rotation), vec3_at(seat->pose.position)});
    const vec3 arm = apply33(body->axes, spot.at);
    palpa_link_motion motion = {.pose = dquat_pose(dquat_multiply(body->spot.turn, spot.turn),
                                                   dvec_of(add3(body->spot.at, arm)))};
    vec3_put(motion.velocity, motion_at(body->velocity, arm).linear);
    vec3_put(motion.spin, body->velocity.angular);
    return motion;
}

static palpa_status refuse_link(const palpa_linkage *linkage, uint32_t link, palpa_error *error)
{
    return PAL_REFUSE_LINKAGE(error, "there is no link %u; the robot has %zu, numbered from 0",
                              link, linkage->robot->info.def.link_count);
}

palpa_status palpa_read_link_motion(palpa_linkage *linkage, uint32_t link,
                                    palpa_link_motion *motion, palpa_error *error)
{
    if (!linkage || !motion)
        return PAL_REFUSE_LINKAGE(error, "%s is NULL", linkage ? "motion" : "it");
    const size_t count = linkage->robot->info.def.link_count;
    if (link != PALPA_NO_LINK && link >= count)
        return refuse_link(linkage, link, error);
    const fenv_t mode = pal_enter_default_mode();
    pal_place_hybrid(linkage);
    if (link != PALPA_NO_LINK)
        *motion = motion_of(linkage, link);
    for (uint32_t i = 0; link == PALPA_NO_LINK && i < count; i++)
        motion[i] = motion_of(linkage, i);
    return pal_leave_default_mode(&mode, PALPA_OK);
}

palpa_status pal_check_motor(const palpa_linkage *linkage, uint32_t segment,
                             const palpa_motor *motor, palpa_error *error)
{
    const pal_limb *limb = &linkage->limbs[segment];
    const double *t = motor->target;
    const char *fault = NULL;
    if ((unsigned)motor->mode > PALPA_MOTOR_TORQUE)
        fault = "its mode is not one of palpa_motor_mode";
    else if (!pal_are_bounded(t, 4))
        fault = "all four numbers of its target must be finite";
    else if (!pal_are_bounded((const double[]){motor->stiffness, motor->damping}, 2) ||
             motor->stiffness < 0 || motor->damping < 0)
        fault = "its stiffness and damping must be finite, and at least 0";
    else if (motor->mode == PALPA_MOTOR_OFF)
        return PALPA_OK;
    else if (limb->freedom_count % 6 == 0)
        fault = "a fixed or floating joint has no motor; use a load or a tie";
    else if (limb->segment->leader != segment)
        fault = "the joint is a mimic; drive the one that it follows";
    else if (motor->mode == PALPA_MOTOR_POSITION && limb->freedom_count == 3 &&
             !(fabs(t[0]) + dvec_largest(dvec_at(t + 1, 0)) > 0))
        fault = "its target is the rotation 0, 0, 0, 0; no rotation is 1, 0, 0, 0";
    if (fault)
        return PAL_REFUSE_LINKAGE(error, "the motor of %s: %s",
                                  pal_joint_label(linkage->robot, limb->segment->link).text, fault);
    return PALPA_OK;
}

palpa_status palpa_set_motor(palpa_linkage *linkage, uint32_t link, const palpa_motor *motor,
                             palpa_error *error)
{
    if (!linkage || !motor)
        return PAL_REFUSE_LINKAGE(error, "%s is NULL", linkage ? "motor" : "it");
    if (link >= linkage->robot->info.def.link_count)
        return refuse_link(linkage, link, error);
    const uint32_t segment = linkage->robot->seats[link].segment;
    pal_limb *limb = &linkage->limbs[segment];
    if (limb->segment->link != link)
        return motor->mode == PALPA_MOTOR_OFF
                   ? PALPA_OK
                   : PAL_REFUSE_LINKAGE(error, "%s is fixed, and so has no motor",
                                        pal_joint_label(linkage->robot, link).text);
    PAL_TRY(pal_check_motor(linkage, segment, motor, error));
    if (!limb->is_active && motor->mode != limb->motor.mode)
        linkage->countdown = 0;
    limb->motor = *motor;
    if (limb->freedom_count == 3 && motor->mode == PALPA_MOTOR_POSITION)
        make_unit(limb->motor.target);
    pal_forget_response(linkage, segment);
    return PALPA_OK;
}
