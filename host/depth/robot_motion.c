#include "depth/robot_motion.h"

#include <stdlib.h>
#include <string.h>

#include "depth/nearest.h"
#include "geometry/angle.h"
#include "geometry/quaternion.h"

static const dvec AXES[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

#define FOR_EACH_JOINT(s, robot)                                                                   \
    for (const pal_segment *(s) = (robot)->segments;                                               \
         (s) < (robot)->segments + (robot)->segment_count; (s)++)

static bool owns_numbers(const palpa_robot *robot, const pal_segment *s)
{
    return s->type != PALPA_FIXED_JOINT && robot->segments + s->leader == s;
}

static dvec times(const dvec *rows, dvec a)
{
    return (dvec){dvec_dot(rows[0], a), dvec_dot(rows[1], a), dvec_dot(rows[2], a)};
}

static void describe_limb(pal_jointed *j, pal_limb *limb, const uint32_t *last_twists)
{
    const pal_seat *seat = j->robot->seats + limb->link;
    const double *t = limb->piece.inertia, half = (t[0] + t[1] + t[2]) / 2;
    limb->twist = last_twists[seat->segment];
    limb->spread[0] = (dvec){half - t[0], -t[5], -t[4]};
    limb->spread[1] = (dvec){-t[5], half - t[1], -t[3]};
    limb->spread[2] = (dvec){-t[4], -t[3], half - t[2]};
    j->radius += limb->piece.radius / (double)(j->limb_count - 1);
    if (seat->segment == 0)
        j->pivot = pal_transform_point((pal_transform[]){pal_pose_transform(seat->pose)},
                                       limb->piece.centre);
}

bool pal_link_limbs(pal_jointed *j)
{
    const palpa_robot *robot = j->robot;
    j->size = robot->info.speed_count, j->coordinate_count = robot->info.coordinate_count;
    uint32_t *last_twists = calloc(robot->segment_count, sizeof *last_twists);
    j->twists = calloc(j->size + robot->segment_count, sizeof *j->twists);
    j->given = calloc(j->coordinate_count + j->size * (j->size + 2) + 1, sizeof *j->given);
    j->given_places = calloc(j->limb_count, sizeof *j->given_places);
    j->poses = calloc(robot->segment_count, sizeof *j->poses);
    if (!last_twists || !j->twists || !j->given || !j->given_places || !j->poses) {
        free(last_twists);
        return false;
    }
    j->lower = j->given + j->coordinate_count;
    j->upper = j->lower + j->size, j->factor = j->upper + j->size;
    FOR_EACH_JOINT (s, robot) {
        uint32_t above = s->parent == PAL_NO_SEGMENT ? PAL_NO_TWIST : last_twists[s->parent];
        for (uint32_t k = 0; k < pal_speed_count(s->type); k++) {
            j->twists[j->twist_count] = (pal_twist){.speed = s->first_v + k, .above = above};
            above = (uint32_t)j->twist_count++;
        }
        last_twists[s - robot->segments] = above;
    }
    j->limbs->twist = PAL_NO_TWIST;
    for (size_t i = j->limb_count; i-- > 1;)
        describe_limb(j, j->limbs + i, last_twists);
    j->radius = fmax(j->radius, 0x1p-40);
    free(last_twists);
    return true;
}

void pal_unlink_limbs(pal_jointed *j)
{
    free(j->twists);
    free(j->given);
    free(j->given_places);
    free(j->poses);
}

static palpa_pose turned(const double *quaternion)
{
    return (palpa_pose){{0}, {quaternion[0], quaternion[1], quaternion[2], quaternion[3]}};
}

dvec pal_ball_turn(const double *quaternion)
{
    return pal_turn_between(palpa_pose_at(0, 0, 0), turned(quaternion));
}

/* A mimic's limits bound its leader. No range leaves out the given coordinate. */
static void find_ranges(pal_jointed *j)
{
    for (size_t k = 0; k < j->size; k++)
        j->lower[k] = -INFINITY, j->upper[k] = INFINITY;
    FOR_EACH_JOINT (s, j->robot) {
        const palpa_joint_def *joint = &j->robot->info.def.links[s->link].joint;
        if (s->type == PALPA_BALL_JOINT && joint->upper < PAL_PI)
            j->upper[s->first_v] =
                fmax(joint->upper, dvec_length(pal_ball_turn(j->given + s->first_q)));
        if ((s->type != PALPA_REVOLUTE_JOINT && s->type != PALPA_PRISMATIC_JOINT) ||
            s->multiplier == 0)
            continue;
        const double a = (joint->lower - s->offset) / s->multiplier,
                     b = (joint->upper - s->offset) / s->multiplier, at = j->given[s->first_q];
        j->lower[s->first_v] = fmax(j->lower[s->first_v], fmin(fmin(a, b), at));
        j->upper[s->first_v] = fmin(j->upper[s->first_v], fmax(fmax(a, b), at));
    }
}

void pal_give_robot(pal_jointed *j, const double *q, palpa_pose obstacle)
{
    for (size_t k = 0; k < j->coordinate_count; k++)
        j->given[k] = q[k];
    find_ranges(j);
    j->base = palpa_pose_at(0, 0, 0);
    pal_place_limbs(j, q, j->given_places);
    const dvec origin = pal_transform_point(j->given_places + 1, j->limbs[1].piece.centre);
    j->base = palpa_pose_at(-origin.x, -origin.y, -origin.z);
    j->given_places[0] = pal_pose_transform(pal_compose_poses(j->base, obstacle));
    pal_place_limbs(j, q, j->given_places);
}

void pal_place_limbs(pal_jointed *j, const double *q, pal_transform *places)
{
    pal_place_segments(j->robot, j->base, q, j->poses);
    places[0] = j->given_places[0];
    for (size_t i = 1; i < j->limb_count; i++) {
        const pal_seat *seat = j->robot->seats + j->limbs[i].link;
        const palpa_pose pose = j->poses[seat->segment];
        const bool is_first = j->robot->segments[seat->segment].link == j->limbs[i].link;
        places[i] = pal_pose_transform(is_first ? pose : pal_compose_poses(pose, seat->pose));
    }
}

pal_transform pal_relative_place(const pal_transform *first, const pal_transform *second)
{
    const pal_transform back = pal_invert_rigid(*first), columns = pal_invert_rigid(*second);
    pal_transform both = {.shift = pal_transform_point(&back, second->shift)};
    for (size_t k = 0; k < 3; k++)
        both.rows[k] = pal_transform_vector(&columns, back.rows[k]);
    return both;
}

double pal_squared_move(const pal_limb *limb, const pal_transform *from, const pal_transform *to)
{
    const dvec shift = dvec_sub(pal_transform_point(to, limb->piece.centre),
                                pal_transform_point(from, limb->piece.centre));
    double sum = dvec_dot(shift, shift);
    for (size_t k = 0; k < 3; k++) {
        const dvec change = dvec_sub(to->rows[k], from->rows[k]);
        sum += dvec_dot(change, times(limb->spread, change));
    }
    return fmax(sum, 0);
}

double pal_motion_length(const pal_jointed *j, const pal_transform *from, const pal_transform *to)
{
    double sum = 0;
    for (size_t i = 1; i < j->limb_count; i++)
        sum += pal_squared_move(j->limbs + i, from + i, to + i);
    return sqrt(sum);
}

static dquat turn_by(dvec turn)
{
    const double angle = dvec_length(turn);
    return (dquat){pal_cos(angle / 2),
                   dvec_scale(turn, angle > 0 ? pal_sin(angle / 2) / angle : 0)};
}

static void turn_ball(const double *from, dvec turn, double limit, double *to)
{
    palpa_pose pose = turned(from);
    if (dvec_largest(turn) > 0)
        dquat_put(&pose, dquat_multiply(turn_by(turn), dquat_of(pose)));
    const dvec whole = isfinite(limit) ? pal_ball_turn(pose.rotation) : (dvec){0};
    if (dvec_length(whole) > limit)
        dquat_put(&pose, turn_by(dvec_scale(whole, (1 - 0x1p-40) * limit / dvec_length(whole))));
    memcpy(to, pose.rotation, sizeof pose.rotation);
}

/* How far a floating root's pivot is from its origin. */
static dvec lever_of(const pal_jointed *j, const double *q)
{
    return dquat_apply(dquat_of(turned(q + 3)), j->pivot);
}

void pal_take_step(const pal_jointed *j, const double *q, const double *step, double share,
                   double *to)
{
    FOR_EACH_JOINT (s, j->robot) {
        if (!owns_numbers(j->robot, s))
            continue;
        const double *from = q + s->first_q, *by = step + s->first_v;
        double *at = to + s->first_q;
        if (s->type == PALPA_BALL_JOINT) {
            turn_ball(from, dvec_scale(dvec_at(by, 0), share), j->upper[s->first_v], at);
        } else if (s->type == PALPA_FLOATING_JOINT) {
            const dvec shift = dvec_add(lever_of(j, from), dvec_scale(dvec_at(by, 0), share));
            turn_ball(from + 3, dvec_scale(dvec_at(by, 1), share), INFINITY, at + 3);
            dvec_put(at, 0, dvec_add(dvec_at(from, 0), dvec_sub(shift, lever_of(j, at))));
        } else {
            const double next = *from + share * *by, low = j->lower[s->first_v],
                         high = j->upper[s->first_v];
            *at = next < low ? low : next > high ? high : next;
        }
    }
}

void pal_step_between(const pal_jointed *j, const double *from, const double *to, double *step)
{
    FOR_EACH_JOINT (s, j->robot) {
        if (!owns_numbers(j->robot, s))
            continue;
        const double *a = from + s->first_q, *b = to + s->first_q;
        double *by = step + s->first_v;
        if (s->type == PALPA_BALL_JOINT) {
            dvec_put(by, 0, pal_turn_between(turned(a), turned(b)));
        } else if (s->type == PALPA_FLOATING_JOINT) {
            dvec_put(by, 0,
                     dvec_add(dvec_sub(dvec_at(b, 0), dvec_at(a, 0)),
                              dvec_sub(lever_of(j, b), lever_of(j, a))));
            dvec_put(by, 1, pal_turn_between(turned(a + 3), turned(b + 3)));
        } else {
            *by = *b - *a;
        }
    }
}

void pal_unwind(const pal_jointed *j, double *q)
{
    FOR_EACH_JOINT (s, j->robot) {
        if (!owns_numbers(j->robot, s) ||
            (s->type != PALPA_REVOLUTE_JOINT && s->type != PALPA_CONTINUOUS_JOINT))
            continue;
        const double turns = round((q[s->first_q] - j->given[s->first_q]) / (2 * PAL_PI));
        const double at = q[s->first_q] - 2 * PAL_PI * turns;
        bool may = turns != 0 && at >= j->lower[s->first_v] && at <= j->upper[s->first_v];
        for (uint32_t i = 0; may && i < j->robot->segment_count; i++)
            may = j->robot->segments + i == s || j->robot->segments[i].leader != s->leader;
        q[s->first_q] = may ? at : q[s->first_q];
    }
}

static void turn_about(pal_twist *t, dvec axis, dvec point)
{
    t->spin = axis, t->shift = dvec_cross(point, axis);
}

void pal_find_twists(pal_jointed *j)
{
    pal_twist *t = j->twists;
    FOR_EACH_JOINT (s, j->robot) {
        const palpa_pose pose = j->poses[s - j->robot->segments];
        const dquat turn = {pose.rotation[0], dvec_at(pose.rotation + 1, 0)};
        dvec point = dvec_at(pose.position, 0);
        if (pal_speed_count(s->type) == 1) {
            const dvec axis = dvec_scale(dquat_apply(turn, s->axis), s->multiplier);
            if (s->type == PALPA_PRISMATIC_JOINT)
                t++->shift = axis;
            else
                turn_about(t++, axis, point);
        } else if (s->type != PALPA_FIXED_JOINT) {
            const palpa_pose parent = s->parent == PAL_NO_SEGMENT ? j->base : j->poses[s->parent];
            const dquat origin = dquat_of(pal_compose_poses(parent, s->origin));
            for (size_t k = 0; k < 3 && s->type == PALPA_FLOATING_JOINT; k++)
                t++->shift = dquat_apply(origin, AXES[k]);
            if (s->type == PALPA_FLOATING_JOINT)
                point = dvec_add(point, dquat_apply(turn, j->pivot));
            for (size_t k = 0; k < 3; k++)
                turn_about(t++, dquat_apply(origin, AXES[k]), point);
        }
    }
}

static double power_of(const pal_twist *t, dvec force, dvec torque)
{
    return dvec_dot(t->shift, force) + dvec_dot(t->spin, torque);
}

void pal_add_efforts(const pal_jointed *j, uint32_t limb, dvec force, dvec torque, double *efforts)
{
    for (uint32_t i = j->limbs[limb].twist; i != PAL_NO_TWIST; i = j->twists[i].above)
        efforts[j->twists[i].speed] += power_of(j->twists + i, force, torque);
}

double pal_turn_of_step(pal_jointed *j, const double *step)
{
    double most = 0;
    /* The loads' torques serve to sum the spins. */
    for (pal_twist *t = j->twists; t < j->twists + j->twist_count; t++) {
        const dvec own = dvec_scale(t->spin, step[t->speed]);
        const dvec sum =
            t->above == PAL_NO_TWIST ? own : dvec_add(own, j->twists[t->above].load.torque);
        const double a = dvec_dot(own, own), b = dvec_dot(sum, sum);
        t->load.torque = sum;
        most = a > most ? a : most, most = b > most ? b : most;
    }
    return sqrt(most);
}

static void add_load(pal_load *sum, const pal_load *more)
{
    sum->mass += more->mass;
    sum->first = dvec_add(sum->first, more->first);
    sum->force = dvec_add(sum->force, more->force);
    sum->torque = dvec_add(sum->torque, more->torque);
    for (size_t k = 0; k < 3; k++)
        sum->second[k] = dvec_add(sum->second[k], more->second[k]);
}

/* Each point is pulled on by its displacement. */
static pal_load load_of(const pal_limb *limb, const pal_transform *given, const pal_transform *at)
{
    const dvec centre = pal_transform_point(at, limb->piece.centre);
    pal_load load = {.mass = 1,
                     .first = centre,
                     .force = dvec_sub(centre, pal_transform_point(given, limb->piece.centre))};
    dvec mixed[3]; /* the mean of x x0' about the centres */
    for (size_t k = 0; k < 3; k++) {
        const dvec row = times(limb->spread, at->rows[k]);
        load.second[k] =
            dvec_add(times(at->rows, row), dvec_scale(centre, dvec_dot(centre, AXES[k])));
        mixed[k] = times(given->rows, row);
    }
    load.torque =
        dvec_add(dvec_cross(centre, load.force),
                 (dvec){mixed[2].y - mixed[1].z, mixed[0].z - mixed[2].x, mixed[1].x - mixed[0].y});
    return load;
}

/* By composite bodies. A mimic adds to its leader's row and column. */
static void add_column(pal_jointed *j, const pal_twist *t, double damping)
{
    const pal_load *l = &t->load;
    const double trace = l->second[0].x + l->second[1].y + l->second[2].z;
    const dvec force = dvec_add(dvec_scale(t->shift, l->mass), dvec_cross(t->spin, l->first));
    const dvec torque = dvec_add(dvec_cross(l->first, t->shift),
                                 dvec_sub(dvec_scale(t->spin, trace), times(l->second, t->spin)));
    j->factor[t->speed * (j->size + 1)] += power_of(t, force, torque) +
                                           damping * dvec_dot(t->spin, t->spin) +
                                           1e-6 * (dvec_largest(t->spin) == 0);
    for (uint32_t i = t->above; i != PAL_NO_TWIST; i = j->twists[i].above) {
        const size_t a = t->speed, b = j->twists[i].speed;
        j->factor[a > b ? a * j->size + b : b * j->size + a] +=
            (a == b ? 2 : 1) * power_of(j->twists + i, force, torque);
    }
}

static void subtract(double *restrict from, const double *restrict row, double share, size_t count)
{
    for (size_t k = 0; k < count; k++)
        from[k] -= share * row[k];
}

void pal_factor_metric(pal_jointed *j, const pal_transform *places, double damping, double *slope)
{
    const size_t size = j->size;
    memset(j->factor, 0, size * size * sizeof *j->factor);
    memset(slope, 0, size * sizeof *slope);
    for (size_t i = 0; i < j->twist_count; i++)
        j->twists[i].load = (pal_load){0};
    for (size_t i = 1; i < j->limb_count; i++)
        if (j->limbs[i].twist != PAL_NO_TWIST)
            add_load(&j->twists[j->limbs[i].twist].load,
                     (pal_load[]){load_of(j->limbs + i, j->given_places + i, places + i)});
    for (size_t i = j->twist_count; i-- > 0;) {
        const pal_twist *t = j->twists + i;
        if (t->above != PAL_NO_TWIST)
            add_load(&j->twists[t->above].load, &t->load);
        slope[t->speed] += power_of(t, t->load.force, t->load.torque);
        add_column(j, t, damping);
    }
    /* From the last row up, so that branches leave each other's zeros alone. */
    for (size_t k = size; k-- > 0;) {
        double *row = j->factor + k * size;
        row[k] = sqrt(fmax(row[k], fmin(damping, 1e-6) / 2));
        for (size_t i = 0; i < k; i++)
            row[i] /= row[k];
        for (size_t i = 0; i < k; i++)
            if (row[i] != 0)
                subtract(j->factor + i * size, row, row[i], i + 1);
    }
}

void pal_efforts_to_z(const pal_jointed *j, double *efforts)
{
    for (size_t k = j->size; k-- > 0;) {
        if (efforts[k] == 0)
            continue;
        const double *row = j->factor + k * j->size;
        efforts[k] /= row[k];
        subtract(efforts, row, efforts[k], k);
    }
}

void pal_z_to_step(const pal_jointed *j, double *z)
{
    for (size_t k = 0; k < j->size; k++) {
        const double *row = j->factor + k * j->size;
        z[k] = (z[k] - pal_dot(row, z, k)) / row[k];
    }
}
