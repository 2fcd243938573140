#include "planning/catheter_system.h"

#include <string.h>

#define MOST_ITERATIONS 40
/* A touch that starts so deep is taken to press. */
#define DEEP 0.02

void pal_clear_rod_system(pal_rod_system *system, size_t count)
{
    system->count = count;
    system->roll_stiffness = system->roll_torque = 0;
    memset(system->rows, 0, (3 * count + PAL_ROD_BAND) * sizeof *system->rows);
}

void pal_add_rod_force(pal_rod_system *system, size_t point, dvec force)
{
    pal_rod_row *rows = system->rows + 3 * point;
    rows[0].force += force.x;
    rows[1].force += force.y;
    rows[2].force += force.z;
}

void pal_add_rod_spring(pal_rod_system *system, size_t point, size_t span, const double *weights,
                        double stiffness, dvec offset)
{
    for (size_t a = 0; a < span; a++) {
        pal_rod_row *rows = system->rows + 3 * (point + a);
        const double share = stiffness * weights[a];
        pal_add_rod_force(system, point + a, dvec_scale(offset, -share));
        for (size_t b = a; b < span; b++)
            for (size_t k = 0; k < 3; k++)
                rows[k].band[3 * (b - a)] += share * weights[b];
    }
}

void pal_add_rod_strut(pal_rod_row *rows, size_t point, const double weights[2], dvec direction,
                       double stiffness, double offset)
{
    double slope[6];
    dvec_put(slope, 0, dvec_scale(direction, weights[0]));
    dvec_put(slope, 1, dvec_scale(direction, weights[1]));
#pragma GCC unroll 6
    for (size_t a = 0; a < 6; a++) {
        pal_rod_row *row = rows + 3 * point + a;
        const double share = stiffness * slope[a];
        row->force -= share * offset;
        for (size_t b = a; b < 6; b++)
            row->band[b - a] += share * slope[b];
    }
}

/* Gaussian elimination from the tip on, which loses the fewest digits. Returns the turn. */
static double eliminate(const pal_rod_system *system, pal_rod_row *rows)
{
    double stiffness = system->roll_stiffness, torque = system->roll_torque;
    for (size_t i = 0; i < 3 * system->count; i++) {
        const pal_rod_row pivot = rows[i];
        const double inverse = rows[i].band[0] = 1 / pivot.band[0];
#pragma GCC unroll 8
        for (size_t a = 1; a < PAL_ROD_BAND; a++) {
            pal_rod_row *row = &rows[i + a];
            const double share = pivot.band[a] * inverse;
#pragma GCC unroll 8
            for (size_t b = a; b < PAL_ROD_BAND; b++)
                row->band[b - a] -= share * pivot.band[b];
            row->roll -= share * pivot.roll;
            row->force -= share * pivot.force;
        }
        stiffness -= pivot.roll * inverse * pivot.roll;
        torque -= pivot.roll * inverse * pivot.force;
    }
    return torque / stiffness;
}

static double force_at(const pal_rod_system *system, double gap)
{
    return gap < 0 ? -system->wall_stiffness * gap : 0;
}

/* The answer, in `trial`, if the touches that press now were ties. Returns the turn. */
static double solve_tied(pal_rod_system *system)
{
    const size_t size = 3 * system->count;
    pal_rod_row *rows = system->factors;
    memcpy(rows, system->rows, (size + PAL_ROD_BAND) * sizeof *rows);
    for (const pal_rod_touch *t = system->touches; t < system->touches + system->touch_count; t++)
        if (t->now < 0)
            pal_add_rod_strut(rows, t->link, (double[]){1 - t->along, t->along}, t->normal,
                              system->wall_stiffness, t->gap);
    const double turn = eliminate(system, rows);
    double *x = system->trial;
    memset(x + size, 0, PAL_ROD_BAND * sizeof *x);
    for (size_t i = size; i--;) {
        double rest = rows[i].force - rows[i].roll * turn;
#pragma GCC unroll 8
        for (size_t a = PAL_ROD_BAND - 1; a; a--)
            rest -= rows[i].band[a] * x[i + a];
        x[i] = rest * rows[i].band[0];
    }
    return turn;
}

/* Notes the way to the trial. Returns whether the touches that press there are the tied ones. */
static bool compare_trial(pal_rod_system *system)
{
    double most = 0, amiss = 0;
    for (pal_rod_touch *t = system->touches; t < system->touches + system->touch_count; t++) {
        const dvec move = dvec_add(dvec_scale(dvec_at(system->trial, t->link), 1 - t->along),
                                   dvec_scale(dvec_at(system->trial, t->link + 1), t->along));
        const double gap = t->gap + dvec_dot(t->normal, move);
        const double tied = t->now < 0 ? -system->wall_stiffness * gap : 0;
        const double off = fabs(force_at(system, gap) - tied);
        t->change = gap - t->now;
        t->step = tied - t->force;
        most = tied > most ? tied : most;
        amiss = off > amiss ? off : amiss;
    }
    return amiss <= 1e-2 * most;
}

/* The rod balances the touches' `force` at every iterate, so they alone give the energy's slope.
 * That is linear in pieces, and Newton's method finds where it is 0. */
static double search_line(const pal_rod_system *system)
{
    double low = 0, high = 1, along = 1;
    for (int i = 0; i < 30; i++) {
        double slope = 0, curve = 0;
        for (const pal_rod_touch *t = system->touches; t < system->touches + system->touch_count;
             t++) {
            const double force = force_at(system, t->now + along * t->change);
            slope += (t->force + along * t->step - force) * t->change;
            curve += (t->step + (force > 0 ? system->wall_stiffness * t->change : 0)) * t->change;
        }
        if ((i == 0 && slope <= 0) || fabs(slope) <= 1e-6 * along * curve)
            break;
        *(slope < 0 ? &low : &high) = along;
        along -= slope / curve;
        if (!(along > low && along < high))
            along = 0.5 * (low + high);
    }
    return along;
}

bool pal_solve_rod_system(pal_rod_system *system)
{
    const size_t size = 3 * system->count;
    memset(system->moves, 0, size * sizeof *system->moves);
    system->turn = 0;
    for (pal_rod_touch *t = system->touches; t < system->touches + system->touch_count; t++) {
        t->now = t->force > 0 || t->gap < -DEEP ? -1 : 1;
        t->force = 0;
    }
    bool is_done = false;
    for (int i = 0; i < MOST_ITERATIONS && !is_done; i++) {
        const double turn = solve_tied(system);
        if (!isfinite(turn + system->trial[0]))
            return false;
        is_done = compare_trial(system);
        const double along = i == 0 || is_done ? 1 : search_line(system);
        for (size_t k = 0; k < size; k++)
            system->moves[k] += along * (system->trial[k] - system->moves[k]);
        system->turn += along * (turn - system->turn);
        for (pal_rod_touch *t = system->touches; t < system->touches + system->touch_count; t++) {
            t->now += along * t->change;
            t->force += along * t->step;
        }
    }
    for (pal_rod_touch *t = system->touches; t < system->touches + system->touch_count; t++)
        t->force = t->force > 0 ? t->force : 0;
    return true;
}
