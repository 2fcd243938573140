/* A rod's balance, by Newton's method on its points and the roll of its tip.
 *
 * The shaft bends alike every way, so its twist is one spring of GJ / L from the base to the tip,
 * and its links need no axes of their own. In joint angles, rolling a bent rod changes every
 * joint, and takes tens of steps to settle. */
#include "geometry/angle.h"
#include "meshing/room.h"
#include "planning/catheter_rod.h"
#include "runtime/error.h"

#define AXIAL_STIFFNESS 1000.0
#define RADIUS 0.5
/* Touches are looked for this far beyond the reach. */
#define LOOKOUT 0.1
#define STRAY 0.03
/* The wall is made stiffer when it gives by more. */
#define MOST_GIVE 0.01
/* A slip below this is a creep. */
#define CREEP 0.01
#define LEAST_DRAG 1e-5
#define SETTLED 0.01
#define MOST_ITERATIONS 12

static double height_of(const pal_rod *rod, const pal_rod_touch *t)
{
    return (1 - t->along) * dvec_dot(t->normal, rod->points[t->link]) +
           t->along * dvec_dot(t->normal, rod->points[t->link + 1]);
}

static bool has_strayed(const pal_rod *rod, size_t j)
{
    const dvec first = dvec_sub(rod->points[j], rod->notes[j].seen[0]);
    const dvec second = dvec_sub(rod->points[j + 1], rod->notes[j].seen[1]);
    return dvec_dot(first, first) > STRAY * STRAY || dvec_dot(second, second) > STRAY * STRAY;
}

/* A new touch starts as pressing if its link was pressed before. */
static void look_round(pal_rod *rod, size_t j)
{
    pal_rod_point *note = &rod->notes[j];
    pal_near_place places[PAL_MOST_NEAR_PLACES];
    const size_t count = pal_find_near_places(
        rod->def.vessel, rod->points + j, pal_rod_behind(rod, j), PAL_ROD_REACH + LOOKOUT, places);
    memcpy(note->seen, rod->points + j, sizeof note->seen);
    for (const pal_near_place *p = places; p < places + count; p++) {
        pal_rod_touch t = {.link = j, .along = p->along, .normal = p->normal};
        t.gap = p->distance - PAL_ROD_REACH;
        t.level = height_of(rod, &t) - t.gap;
        t.force = t.gap < MOST_GIVE ? note[p->along > 0.5].pressure : 0;
        rod->system.touches[rod->system.touch_count++] = t;
    }
}

/* Within a step, a link that has hardly moved keeps its touches, as planes. */
static palpa_status find_touches(pal_rod *rod, bool is_first, palpa_error *error)
{
    pal_rod_system *system = &rod->system;
    const size_t count = is_first ? 0 : system->touch_count;
    if (!PAL_FIND_ROOM(rod->old_touches, rod->old_touch_room, count + 1))
        return PAL_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        rod->old_touches[i] = system->touches[i];
    system->touch_count = 0;
    const pal_rod_touch *old = rod->old_touches;
    for (size_t j = 0; rod->def.vessel && j < rod->state.count; j++) {
        if (!PAL_FIND_ROOM(system->touches, rod->touch_room,
                           system->touch_count + PAL_MOST_NEAR_PLACES))
            return PAL_NO_MEMORY(error);
        const bool is_new = is_first || has_strayed(rod, j);
        if (is_new)
            look_round(rod, j);
        for (; old < rod->old_touches + count && old->link == j; old++)
            if (!is_new) {
                system->touches[system->touch_count] = *old;
                system->touches[system->touch_count++].gap = height_of(rod, old) - old->level;
            }
    }
    return PALPA_OK;
}

/* The length of rod whose bending point j takes. */
static double share_of(const pal_rod *rod, size_t j)
{
    return 0.5 * ((j ? pal_rod_link_length(rod, j - 1) : 0) + pal_rod_link_length(rod, j));
}

/* Of the arc from the middle of one link to that of the next. */
static double rest_angle(const pal_rod *rod, size_t j)
{
    const double tip = rod->def.tip_length, ahead = pal_rod_link_length(rod, j - 1);
    const double from = rod->notes[j - 1].station + 0.5 * ahead;
    const double to = rod->notes[j - 1].station + ahead + 0.5 * pal_rod_link_length(rod, j);
    return from < tip ? rod->def.tip_angle * (fmin(to, tip) - from) / tip : 0;
}

/* Turns `side` as little as takes one unit vector to another. */
static dvec carry(dvec side, dvec from, dvec to)
{
    const double share = dvec_dot(side, to) / fmax(1 + dvec_dot(from, to), 1e-6);
    return dvec_sub(side, dvec_scale(dvec_add(from, to), share));
}

/* For a joint of the curved tip, whose rest bend turns with the roll. */
static void add_rolling(pal_rod *rod, size_t j, const double weights[3], dvec rest, dvec strain,
                        dvec axis)
{
    pal_rod_system *system = &rod->system;
    const double stiffness = 1 / share_of(rod, j);
    const dvec slope = dvec_cross(rest, axis);
    system->roll_torque -= stiffness * dvec_dot(slope, strain);
    system->roll_stiffness +=
        stiffness * (dvec_dot(slope, slope) + fmax(dvec_dot(rest, strain), 0));
    for (size_t k = 0; k < 3; k++) {
        pal_rod_row *rows = system->rows + 3 * (j - 1 + k);
        rows[0].roll += stiffness * weights[k] * slope.x;
        rows[1].roll += stiffness * weights[k] * slope.y;
        rows[2].roll += stiffness * weights[k] * slope.z;
    }
}

static double shaft_stiffness(const pal_rod *rod)
{
    return rod->def.torsion / rod->def.length;
}

static void add_bending(pal_rod *rod)
{
    const double torque = shaft_stiffness(rod) * (rod->state.base.twist - rod->state.roll);
    rod->system.roll_torque += torque;
    rod->system.roll_stiffness += shaft_stiffness(rod);
    dvec behind = rod->def.direction, behind_unit = behind, sides[2];
    dvec_tangents(behind, sides);
    dvec side = dvec_add(dvec_scale(sides[0], pal_cos(rod->state.roll)),
                         dvec_scale(sides[1], pal_sin(rod->state.roll)));
    double back = 0;
    rod->facing = side;
    for (size_t j = rod->state.count; j; j--) {
        const dvec ahead = pal_rod_tangent(rod, j - 1), ahead_unit = dvec_direction(ahead);
        const double front = 1 / pal_rod_link_length(rod, j - 1), angle = rest_angle(rod, j);
        const double weights[3] = {front, -front - back, back};
        const dvec next_side = carry(side, behind_unit, ahead_unit);
        dvec strain = dvec_sub(ahead, behind);
        if (angle > 0) {
            const dvec rest = dvec_scale(dvec_direction(dvec_add(side, next_side)), angle);
            strain = dvec_sub(strain, rest);
            add_rolling(rod, j, weights, rest, strain,
                        dvec_direction(dvec_add(behind_unit, ahead_unit)));
        } else {
            rod->facing = next_side;
        }
        pal_add_rod_spring(&rod->system, j - 1, 3, weights, 1 / share_of(rod, j), strain);
        /* A torque bends the rod out of the plane of each bend. */
        const dvec writhe = dvec_scale(dvec_cross(behind_unit, ahead_unit), 0.5 * torque);
        pal_add_rod_force(&rod->system, j - 1, dvec_scale(writhe, front));
        pal_add_rod_force(&rod->system, j, dvec_scale(writhe, back - front));
        pal_add_rod_force(&rod->system, j + 1, dvec_scale(writhe, -back));
        behind = ahead, behind_unit = ahead_unit, side = next_side, back = front;
    }
}

/* A tension stiffens a link against turning. A thrust softens it, which is left to the iterations
 * so that the system stays positive. */
static void add_stretching(pal_rod *rod)
{
    const double weights[2] = {1, -1};
    for (size_t j = 0; j < rod->state.count; j++) {
        const dvec link = dvec_sub(rod->points[j], rod->points[j + 1]);
        const double rest = pal_rod_link_length(rod, j), length = dvec_length(link);
        pal_add_rod_strut(rod->system.rows, j, weights, dvec_scale(link, 1 / length),
                          AXIAL_STIFFNESS / rest, length - rest);
        if (rod->notes[j].tension > 0)
            pal_add_rod_spring(&rod->system, j, 2, weights, rod->notes[j].tension / rest,
                               (dvec){0, 0, 0});
    }
}

static dvec slip_of(const pal_rod *rod, size_t j)
{
    if (j < rod->before.count)
        return dvec_sub(rod->points[j], rod->earlier[j]);
    return dvec_scale(rod->def.direction, rod->state.base.insertion - rod->before.base.insertion);
}

/* How far point j has rolled in this step. *by_tip is the share that the tip's roll has in that. */
static double roll_of(const pal_rod *rod, size_t j, double *by_tip)
{
    *by_tip = 1 - rod->notes[j].station / rod->def.length;
    return *by_tip * (rod->state.roll - rod->before.roll) +
           (1 - *by_tip) * (rod->state.base.twist - rod->before.base.twist);
}

/* Coulomb's, as a spring to where each point was, of the stiffness that gives the right force at
 * the present slip. */
static void add_friction(pal_rod *rod, double friction)
{
    for (size_t j = 0; j < rod->state.count; j++) {
        pal_rod_point *note = &rod->notes[j];
        note->grip = 0;
        if (!(friction * note->pressure > 0))
            continue;
        double by_tip;
        const dvec slip = slip_of(rod, j);
        const double round = RADIUS * roll_of(rod, j, &by_tip), lever = RADIUS * by_tip;
        note->grip =
            friction * note->pressure / sqrt(dvec_dot(slip, slip) + round * round + CREEP * CREEP);
        pal_add_rod_spring(&rod->system, j, 1, (double[]){1}, note->grip, slip);
        rod->system.roll_stiffness += note->grip * lever * lever;
        rod->system.roll_torque -= note->grip * lever * round;
    }
}

static void add_drag(pal_rod *rod)
{
    for (size_t j = 0; j < rod->state.count; j++)
        pal_add_rod_spring(&rod->system, j, 1, (double[]){1}, rod->drag * share_of(rod, j),
                           dvec_sub(rod->points[j], rod->notes[j].guess));
    rod->system.roll_stiffness += rod->drag;
    rod->system.roll_torque -= rod->drag * (rod->state.roll - rod->before.roll);
}

static bool solve(pal_rod *rod, const pal_rod_drive *drive)
{
    pal_rod_system *system = &rod->system;
    pal_clear_rod_system(system, rod->state.count);
    add_bending(rod);
    add_stretching(rod);
    add_friction(rod, drive->is_led ? 0 : rod->def.friction);
    if (rod->drag > 0)
        add_drag(rod);
    pal_add_rod_force(system, 0, drive->load);
    if (drive->is_led)
        pal_add_rod_spring(system, 0, 1, (double[]){1}, 1, dvec_sub(rod->points[0], drive->goal));
    rod->work += rod->state.count;
    return pal_solve_rod_system(system);
}

static bool keeps_to_leash(const pal_rod *rod, double leash)
{
    for (size_t j = 0; j < rod->state.count; j++) {
        const dvec away =
            dvec_add(dvec_sub(rod->points[j], rod->notes[j].guess), dvec_at(rod->system.moves, j));
        if (dvec_dot(away, away) > leash * leash)
            return false;
    }
    return fabs(rod->state.roll + rod->system.turn - rod->before.roll) <= 2 * leash;
}

/* Returns the longest move. */
static double take_moves(pal_rod *rod)
{
    const size_t count = rod->state.count;
    double most = 0.25 * rod->system.turn * rod->system.turn;
    for (size_t j = 0; j < count; j++) {
        const dvec move = dvec_at(rod->system.moves, j);
        const dvec apart = j + 1 < count ? dvec_sub(move, dvec_at(rod->system.moves, j + 1)) : move;
        const dvec link = dvec_sub(rod->points[j], rod->points[j + 1]);
        const double length = dvec_length(link), squared = dvec_dot(move, move);
        rod->notes[j].tension =
            AXIAL_STIFFNESS *
            ((length + dvec_dot(link, apart) / length) / pal_rod_link_length(rod, j) - 1);
        rod->points[j] = dvec_add(rod->points[j], move);
        most = squared > most ? squared : most;
    }
    rod->state.roll += rod->system.turn;
    return sqrt(most);
}

/* Shares the touches' forces among the points. Returns whether friction and the wall's stiffness
 * were right for them. */
static bool take_forces(pal_rod *rod)
{
    pal_rod_system *system = &rod->system;
    double before = 0, after = 0, most = 0;
    for (pal_rod_point *note = rod->notes; note <= rod->notes + rod->state.count; note++) {
        before += note->pressure;
        note->pressure = 0;
        note->support = (dvec){0, 0, 0};
    }
    for (const pal_rod_touch *t = system->touches; t < system->touches + system->touch_count; t++) {
        for (size_t k = 0; k < 2 && t->force > 0; k++) {
            pal_rod_point *note = &rod->notes[t->link + k];
            const double force = t->force * (k ? t->along : 1 - t->along);
            note->pressure += force;
            note->support = dvec_add(note->support, dvec_scale(t->normal, force));
        }
        after += t->force;
        most = t->force > most ? t->force : most;
    }
    if (most > MOST_GIVE * system->wall_stiffness && system->wall_stiffness < 1e4) {
        system->wall_stiffness *= 2;
        return false;
    }
    return rod->def.friction * fabs(after - before) <= 0.01 * after;
}

/* The greatest resultant within a diameter of a point, so that it does not matter how many points
 * share one contact. */
static double find_wall_force(const pal_rod *rod)
{
    double most = 0;
    for (size_t j = 0; j < rod->state.count; j++) {
        dvec sum = rod->notes[j].support;
        if (rod->notes[j].pressure == 0)
            continue;
        most = fmax(most, dvec_length(sum));
        for (size_t k = j + 1; k < rod->state.count &&
                               (k == j + 1 || rod->notes[k].station - rod->notes[j].station <= 2);
             k++)
            sum = dvec_add(sum, rod->notes[k].support);
        most = fmax(most, dvec_length(sum));
    }
    return most;
}

static double curvature_at(const pal_rod *rod, size_t j)
{
    return dvec_length(dvec_sub(pal_rod_tangent(rod, j - 1), pal_rod_tangent(rod, j))) /
           share_of(rod, j);
}

static void measure(pal_rod *rod, const pal_rod_drive *drive)
{
    palpa_catheter_state *base = &rod->state.base;
    double tightest = 0, torque = shaft_stiffness(rod) * (base->twist - rod->state.roll);
    dvec force = drive->is_led ? dvec_sub(drive->goal, rod->points[0]) : drive->load;
    for (size_t j = 0; j < rod->state.count; j++) {
        const pal_rod_point *note = &rod->notes[j];
        double by_tip;
        const double roll = roll_of(rod, j, &by_tip);
        force = dvec_add(force, dvec_sub(note->support, dvec_scale(slip_of(rod, j), note->grip)));
        torque += note->grip * RADIUS * RADIUS * (1 - by_tip) * roll;
        tightest = fmax(tightest, curvature_at(rod, j + 1));
    }
    base->bend_radius = tightest > 1e-9 ? 1 / tightest : (double)INFINITY;
    /* A rod that is bent where it leaves a sleeve is drawn out of it, by Eshelby's force. */
    const double at_entry = curvature_at(rod, rod->state.count);
    base->base_force = -dvec_dot(force, rod->def.direction) - 0.5 * at_entry * at_entry;
    base->base_torque = torque;
    base->wall_force = find_wall_force(rod);
}

palpa_status pal_balance_rod(pal_rod *rod, const pal_rod_drive *drive, double leash, bool *is_sound,
                             palpa_error *error)
{
    *is_sound = false;
    rod->drag = rod->drag >= 16 * LEAST_DRAG ? rod->drag / 16 : 0;
    bool is_settled = false;
    for (int i = 0; i < MOST_ITERATIONS && !is_settled; i++) {
        PAL_TRY(find_touches(rod, i == 0, error));
        while (!solve(rod, drive) || !keeps_to_leash(rod, leash)) {
            rod->drag = fmax(4 * rod->drag, LEAST_DRAG);
            if (rod->drag > 1e3)
                return PALPA_OK;
        }
        const double move = take_moves(rod);
        is_settled = take_forces(rod) && move <= SETTLED;
    }
    rod->state.is_flying = rod->drag > 0;
    /* An iterate that is still on the move can have many times the true forces. */
    if (is_settled && !rod->state.is_flying)
        measure(rod, drive);
    *is_sound = true;
    return PALPA_OK;
}
