/* The decisions of Newton's method. It judges by the step, since rounding alone leaves a stiff body
 * a residual of many times its weight. An iterate is accepted when the way to it is free, its
 * contacts are met, and the step that would follow it is small. */
#include "dynamics/implicit/attempt.h"

enum {
    MOST_SOLVES = 40,
    MOST_ITERATIONS = 2000, /* in one solve */
    FEW_ITERATIONS = 4,     /* in one that the budget has nothing left for */
    BOLD_MOVES = 6,         /* before steps are searched along */
    MOST_BACKTRACKS = 6,
    /* Iterates in a row that may be blocked before `from` goes part of the way to them. */
    PATIENCE = 2
};

/* The error to allow. It is a share of what the solves have changed, since a guess that was nearly
 * right leaves little to get wrong. Below the other terms, rounding moves the answer. */
static double allowed_error(const palpa_world *world, const pal_substep *substep,
                            const newton_state *newton)
{
    const double tolerance = world->def.tolerance;
    const double rounding = 0x1p-22 * sqrt((double)newton->shift) +
                            0x1p-20 * sqrt((double)newton->motion) + 0x1p-30 * substep->size;
    const double of_contact =
        newton->active ? fmax(0.05 * tolerance, 0x1p-11) * substep->thickness : 0;
    return tolerance * sqrt((double)newton->correction) + rounding + of_contact;
}

static void move_by(pal_attempt *attempt, double advance)
{
    attempt->substep.advance = advance;
    attempt->substep.advanced += advance;
    attempt->stage = PAL_TO_MOVE;
}

/* The energy's slope along the step has changed by `slope`, where the solve foresaw no more than
 * its work. Whole steps get a stiff body round a turn soonest, so the first may overshoot far. */
static bool backtracks(pal_attempt *attempt, double slope)
{
    pal_substep *substep = &attempt->substep;
    const double limit = (substep->moves <= BOLD_MOVES ? 1e3 : 1.9) * substep->work;
    if (slope <= limit || substep->step <= substep->allowed ||
        substep->backtracks == MOST_BACKTRACKS)
        return false;
    /* The slope may rise as the step, or as its cube. */
    const double share = isfinite(slope) ? fmax(sqrt(substep->work / slope), 0.1) : 0.1;
    substep->backtracks++;
    substep->is_fresh = true;
    move_by(attempt, (fmin(share, 0.6) - 1) * substep->advanced);
    return true;
}

void pal_judge_iterate(palpa_world *world, const pal_scene *scene)
{
    pal_attempt *attempt = pal_attempt_of(world, scene);
    pal_substep *substep = &attempt->substep;
    const newton_state *newton = pal_newton_of(world, scene);
    const double share = substep->share;
    substep->is_free = share == 1;
    substep->blocked = substep->is_free ? 0 : substep->blocked + 1;
    /* Going part of the way brings pairs near, so it waits until it is needed to round a corner. */
    substep->blend = substep->is_free ? 1 : substep->blocked > PATIENCE ? 0.5 * share : 0;
    if (substep->takes_forces)
        substep->advanced = newton->advance;
    substep->takes_forces = false;
    substep->is_struck |= newton->is_struck != 0;
    if (substep->trouble || !isfinite(newton->motion)) {
        attempt->stage = PAL_TO_GIVE_UP;
    } else if (substep->is_struck && substep->scheme < PAL_BACKWARD_EULER) {
        substep->scheme = PAL_BACKWARD_EULER;
        substep->is_fresh = true;
        substep->moves = 0;
        move_by(attempt, 0);
    } else if (substep->moves == 0 || !backtracks(attempt, newton->slope)) {
        /* It is stiffer along the step than the matrix has it. */
        substep->is_fresh |= substep->moves > 0 && substep->step > substep->allowed &&
                             newton->slope > 1.3 * substep->advanced * substep->work;
        substep->allowed = allowed_error(world, substep, newton);
        attempt->stage = PAL_TO_SOLVE;
    }
}

static bool is_spent(const palpa_world *world, const pal_substep *substep)
{
    return world->def.budget > 0 && !world->implicit.settles &&
           substep->iterations >= substep->allowance;
}

void pal_ask_solve(palpa_world *world, const pal_scene *scene, solve_state *solve)
{
    const pal_linear *linear = &world->implicit.linear;
    const pal_substep *substep = &pal_attempt_of(world, scene)->substep;
    const newton_state *newton = pal_newton_of(world, scene);
    /* Contacts that come and go would spoil a close solve anyway. */
    const double share = newton->active || substep->moves > 1 ? 0.1 : 0.5 * world->def.tolerance;
    solve->stage = SOLVE_RUNNING;
    solve->is_fresh = substep->is_fresh;
    solve->end_coupling = newton->active;
    solve->share = (float)(share * share);
    solve->enough = pal_narrow(substep->allowed * substep->allowed);
    solve->most_iterations = MOST_ITERATIONS;
    if (world->def.budget > 0 && !world->implicit.settles)
        solve->most_iterations =
            (uint32_t)fmax(fmin((double)substep->allowance - substep->iterations, MOST_ITERATIONS),
                           substep->is_free ? 1 : FEW_ITERATIONS * substep->blocked);
    for (uint32_t p = solve->first_part; p < solve->end_part; p++)
        linear->own_states[p].scale =
            (float)(1 + world->bodies[linear->own_parts[p].body]->soft.viscosity * newton->rate *
                            newton->kept);
}

void pal_judge_solve(palpa_world *world, const pal_scene *scene)
{
    pal_attempt *attempt = pal_attempt_of(world, scene);
    pal_substep *substep = &attempt->substep;
    const solve_state *solve = pal_solve_of(world, scene);
    const newton_state *newton = pal_newton_of(world, scene);
    const double step = sqrt((double)solve->size), longest = sqrt(pal_float_of(solve->longest));
    const double missed = pal_float_of(newton->missed);
    const bool was_spent = is_spent(world, substep),
               may_end = substep->is_free && substep->moves > 0;
    substep->solves++;
    substep->iterations += solve->iterations - 1;
    world->stats.newton_iterations++;
    world->stats.linear_iterations += solve->iterations - 1;
    substep->has_converged = may_end && solve->has_converged && step <= substep->allowed &&
                             missed <= fmin(fmax(5 * world->def.tolerance, 0x1p-8), 0.25);
    substep->residual = solve->has_converged ? step : fmax(step, substep->step);
    substep->takes_forces = true;
    if (solve->is_cut_short)
        substep->trouble = pal_plain_trouble(TROUBLE_CUT_SHORT);
    const bool is_sound = !substep->trouble && isfinite(step + longest + solve->first_energy);
    const bool is_stuck = substep->blocked > 3 * PATIENCE && substep->share == 0 &&
                          step <= substep->allowed && missed < 0.01;
    if (is_sound && (substep->has_converged || (was_spent && may_end && missed <= 0.25))) {
        attempt->stage = PAL_TO_ACCEPT;
        substep->advance = 1;
    } else if (!is_sound || is_stuck || substep->solves == MOST_SOLVES ||
               substep->travel > 8 * substep->reach) {
        attempt->stage = PAL_TO_GIVE_UP;
    } else {
        /* The matrix serves on while steps are short, and shrink fast unless contacts change. */
        substep->stale = (solve->is_fresh ? 0 : substep->stale) + longest;
        substep->is_fresh = substep->stale > substep->lasting ||
                            (substep->moves > 0 && step > 0.3 * substep->step &&
                             (newton->active == 0 || substep->moves % 8 == 0));
        substep->moves++;
        substep->backtracks = 0;
        substep->advanced = 0;
        substep->work = solve->work;
        substep->step = step;
        move_by(attempt, longest > substep->reach ? substep->reach / longest : 1);
    }
}
