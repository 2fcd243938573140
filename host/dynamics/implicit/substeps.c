/* How long implicit substeps are, and which scheme each takes. */
#include "dynamics/contact/balls.h"
#include "dynamics/contact/contact.h"
#include "dynamics/implicit/attempt.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"

#define LONGEST_TURN 0.2   /* radians, of a free body in a substep */
#define GREATEST_RATIO 2.2 /* of BDF2's substep to the one before; it is not stable beyond 2.4 */
#define LEAST_DRAG 1.0     /* s: settling ends with substeps this long */
#define FIRM_SUBSTEP 5e-3  /* s: contacts are no softer in a longer one */

enum {
    MOST_SETTLINGS = 2000,
    EASY_SOLVES = 10,
    HARD_SOLVES = 24,
    /* The coarse level pays from about so many explicit substeps in an implicit one. */
    COARSE_FROM = 12
};

static bool can_touch(const pal_scene *scene)
{
    return scene->first != scene->last || scene->first->meets_self;
}

/* No substep near another body goes farther than a triangle or so, which would bring in a great
 * many pairs. */
static double longest_for_motion(const pal_scene *scene)
{
    double longest = pal_longest_aim(scene);
    if (can_touch(scene))
        longest =
            fmin(longest, fmax(4 * pal_horizon_of(scene, false), pal_horizon_of(scene, true)));
    FOR_EACH_BODY (body, scene) {
        const pal_soft_status *now = &body->soft.now;
        const double swing = (now->fastest.x - now->slowest.x) / 2;
        if (pal_is_posed(body) && swing * longest > LONGEST_TURN * body->rigid.radius)
            longest = LONGEST_TURN * body->rigid.radius / swing;
    }
    return longest;
}

static bool is_driven(const pal_scene *scene)
{
    bool driven = false;
    FOR_EACH_BODY (body, scene)
        driven |= body->soft.pins_move || dvec_length(body->rigid.velocity) > 0 ||
                  dvec_length(body->rigid.spin) > 0 ||
                  (body->rigid.drive && body->rigid.drive->left > 0);
    return driven;
}

/* s: the last substep, or 0 if any body has no past to go on from. */
static double last_substep(const pal_scene *scene)
{
    double last = INFINITY;
    FOR_EACH_BODY (body, scene)
        if (pal_is_movable(body))
            last = fmin(last, body->soft.now.history.substep);
    return last;
}

/* Whether drag or viscosity sets velocities within a substep. A first one then has to be short. */
static bool is_sluggish(const pal_scene *scene, double substep)
{
    bool sluggish = false;
    FOR_EACH_BODY (body, scene)
        sluggish |= !body->layered &&
                    (body->soft.viscosity > substep / 8 || body->soft.damping * substep > 0.25);
    return sluggish;
}

/* BDF2 would turn an impact into a bounce, in that substep and the next. It would likewise
 * overshoot the speed at which an overlap is eased open. */
static void choose_scheme(const pal_scene *scene, pal_substep *substep)
{
    const pal_history *history = &scene->first->soft.now.history;
    const double last = last_substep(scene);
    const bool has_past = substep->length <= GREATEST_RATIO * last;
    substep->ratio = has_past ? substep->length / last : 0;
    substep->scheme = history->was_struck || scene->bonds.overlaps.count ? PAL_BACKWARD_EULER
                      : has_past                                         ? PAL_BDF2
                      : history->was_first                               ? PAL_FIRST_AGAIN
                                                                         : PAL_FIRST_STEP;
}

/* Whether a body has no bounce of its own that a substep could follow: a solid's takes about as
 * long as a shear wave does to cross it. */
static bool is_inelastic(const palpa_body *body, double substep)
{
    const pal_soft *soft = &body->soft;
    return body->type == PALPA_CLOTH ||
           (body->type == PALPA_SOFT &&
            soft->size < 2 * substep * sqrt(soft->shear / soft->density));
}

/* m. An element that has turned from its matrix seems to resist turning, and steps then look small
 * before they are. The stiffer it is beside its mass, the less it may turn. */
static double lasting_move(const pal_soft *soft, double substep)
{
    const double wave = substep * sqrt(soft->shear / soft->density);
    return soft->mean_edge * fmin(2 * soft->mean_edge / wave, 0.2);
}

static void take_measures(const palpa_world *world, const pal_scene *scene, pal_substep *substep)
{
    substep->size = substep->thickness = substep->lasting = INFINITY;
    FOR_EACH_BODY (body, scene) {
        if (!pal_is_movable(body))
            continue;
        substep->size = fmin(substep->size, body->soft.size / world->unit);
        substep->thickness = fmin(substep->thickness, body->thickness / world->unit);
        substep->is_inelastic |= is_inelastic(body, substep->length);
        if (pal_has_elements(body))
            substep->lasting =
                fmin(substep->lasting, lasting_move(&body->soft, substep->length) / world->unit);
    }
    substep->reach = can_touch(scene) ? 4 * pal_finest_stride(scene) / world->unit : INFINITY;
}

void pal_begin_attempts(palpa_world *world, const pal_scene *scene, double dt)
{
    const pal_linear *linear = &world->implicit.linear;
    const solve_state *solve = pal_solve_of(world, scene);
    const bool settles = world->implicit.settles;
    const double length = settles ? LEAST_DRAG : fmin(dt, world->def.max_substep);
    *pal_attempt_of(world, scene) = (pal_attempt){
        .stage = PAL_TO_PLAN, .longest = settles ? 0 : scene->first->soft.now.history.longest};
    if (!settles && last_substep(scene) == 0 && is_sluggish(scene, length))
        pal_attempt_of(world, scene)->longest = fmax(length / 16, world->def.min_substep);
    for (uint32_t p = solve->first_part; p < solve->end_part; p++) {
        const palpa_body *body = world->bodies[linear->own_parts[p].body];
        linear->own_states[p].has_coarse =
            pal_has_elements(body) && length > COARSE_FROM * body->soft.now.stable_substep;
    }
}

void pal_plan_substep(palpa_world *world, pal_scene *scene, double dt)
{
    pal_attempt *attempt = pal_attempt_of(world, scene);
    pal_substep *substep = &attempt->substep;
    pal_span *span = &scene->span;
    const bool settles = world->implicit.settles;
    if (settles && !is_driven(scene))
        span->start = dt, span->is_last = true;
    const double left = settles && span->is_last ? 0 : scene->until - span->start;
    const double for_motion = left > 0 ? longest_for_motion(scene) : INFINITY;
    if (for_motion < world->def.min_substep) {
        PAL_FAIL_SCENE(
            scene, "bodies move too fast for min_substep (%g s); check their velocities and paths",
            world->def.min_substep);
        return;
    }
    if (settles && attempt->longest == 0)
        attempt->longest = can_touch(scene) ? world->def.max_substep : LEAST_DRAG / 16;
    double longest = fmin(for_motion, attempt->longest > 0 ? attempt->longest : INFINITY);
    longest = settles ? fmin(longest, dt / 8) : fmin(longest, world->def.max_substep);
    longest = fmin(longest, pal_longest_for_swing(world, scene));
    const double to_go = fmax(ceil(left / longest * (1 - 1e-9)), 1);
    *span = (pal_span){span->start, left / to_go, 1, 0, to_go == 1};
    *substep = (pal_substep){
        .length = settles ? attempt->longest : span->substep,
        .scheme = PAL_STILL,
        .way = dvec_scale(pal_drift_of(scene), settles ? 0 : span->substep),
        .allowance = (uint32_t)ceil(fmax((double)world->def.budget - attempt->spent, 1) / to_go),
        .is_fresh = true};
    if (!settles)
        choose_scheme(scene, substep);
    take_measures(world, scene, substep);
    attempt->stage = PAL_TO_START;
}

void pal_describe_scheme(const pal_substep *substep, newton_state *newton)
{
    const double h = substep->length, ratio = substep->scheme == PAL_BDF2 ? substep->ratio : 0;
    const double of_past = ratio * ratio / (1 + 2 * ratio),
                 time = h * (1 + ratio) / (1 + 2 * ratio);
    /* The share of the move that the last velocity makes. */
    const double of_last = substep->scheme == PAL_FIRST_STEP    ? 0.5
                           : substep->scheme == PAL_FIRST_AGAIN ? 0.4
                                                                : 0;
    newton->rate = (float)(1 / (time * (1 - of_last)));
    newton->per_time = (float)(1 / time);
    newton->of_move = newton->of_gain = pal_narrow(of_past);
    newton->ratio = pal_narrow(ratio);
    newton->of_velocity = (float)(of_last * h);
    newton->firmness = (float)fmax(h * h / (FIRM_SUBSTEP * FIRM_SUBSTEP), 1);
    newton->is_inelastic = substep->is_inelastic;
    newton->kept = substep->scheme != PAL_STILL;
}

/* The drag eases while the moves are short, until they die away. */
static void take_settling(palpa_world *world, pal_scene *scene)
{
    pal_attempt *attempt = pal_attempt_of(world, scene);
    const pal_substep *substep = &attempt->substep;
    const double move = sqrt((double)pal_newton_of(world, scene)->motion);
    attempt->settled += move;
    if (scene->span.substep == 0 && substep->length == LEAST_DRAG &&
        move <= fmax(0.1 * world->def.tolerance * fmin(attempt->settled, substep->size),
                     substep->allowed)) {
        scene->is_stepping = false;
        return;
    }
    const double growth = substep->solves >= HARD_SOLVES  ? 0.7
                          : substep->solves > EASY_SOLVES ? 1.2
                                                          : 4;
    attempt->longest =
        fmin(substep->length * fmin(growth, sqrt(substep->reach / (substep->travel + 0x1p-60))),
             LEAST_DRAG);
    if (++attempt->settlings == MOST_SETTLINGS)
        PAL_FAIL_SCENE(scene,
                       "the bodies still move after %d steps towards rest; each needs pins, or a "
                       "support with enough friction",
                       MOST_SETTLINGS);
}

void pal_take_substep(palpa_world *world, pal_scene *scene)
{
    pal_attempt *attempt = pal_attempt_of(world, scene);
    const pal_substep *substep = &attempt->substep;
    const newton_state *newton = pal_newton_of(world, scene);
    palpa_world_stats *stats = &world->stats;
    const bool settles = world->implicit.settles;
    stats->substeps++, stats->implicit_substeps++;
    stats->unconverged_substeps += !substep->has_converged;
    stats->solver_residual = fmax(stats->solver_residual, substep->residual * world->unit);
    stats->contact_residual =
        fmax(stats->contact_residual, pal_float_of(newton->miss) * world->unit);
    attempt->spent += substep->iterations;
    attempt->stage = PAL_TO_PLAN;
    scene->span.start += scene->span.substep;
    scene->span.count = 0;
    if (settles) {
        take_settling(world, scene);
    } else {
        scene->is_stepping = !scene->span.is_last;
        if (substep->solves >= HARD_SOLVES)
            attempt->longest = fmax(0.7 * substep->length, world->def.min_substep);
        else if (substep->solves <= EASY_SOLVES)
            attempt->longest *=
                attempt->longest < world->def.max_substep ? (substep->solves <= 3 ? 1.9 : 1.4) : 0;
    }
    const pal_swing swing = pal_swing_after(world, scene);
    FOR_EACH_BODY (body, scene) {
        body->soft.now.history =
            (pal_history){settles ? 0 : substep->length,
                          settles ? 0 : attempt->longest,
                          true,
                          substep->is_struck,
                          substep->scheme == PAL_FIRST_STEP || substep->scheme == PAL_FIRST_AGAIN,
                          swing};
        if (body->soft.now.out_of_range)
            PAL_FAIL_SCENE(scene,
                           "%s has gone out of range; it may be too soft for the forces on it",
                           body->name);
    }
}

void pal_shorten_substep(palpa_world *world, pal_scene *scene)
{
    pal_attempt *attempt = pal_attempt_of(world, scene);
    const pal_substep *substep = &attempt->substep;
    const newton_state *newton = pal_newton_of(world, scene);
    world->stats.substeps++, world->stats.implicit_substeps++, world->stats.repeated_substeps++;
    attempt->spent += substep->iterations;
    attempt->longest = substep->length / 4;
    attempt->stage = PAL_TO_PLAN;
    scene->span.count = 0;
    scene->span.is_last = scene->span.substep == 0;
    if (attempt->longest >= world->def.min_substep &&
        substep->trouble >> TROUBLE_SHIFT != TROUBLE_CUT_SHORT)
        return;
    palpa_error cause;
    if (substep->trouble || !substep->is_free ||
        pal_float_of(newton->missed) > world->def.tolerance)
        pal_describe_trouble(
            world, scene, substep->trouble ? substep->trouble : pal_plain_trouble(TROUBLE_NO_ROOM),
            &cause);
    else
        pal_set_message(&cause, "the implicit solver does not converge; a body may be too soft for "
                                "the forces on it, or tolerance too tight");
    PAL_FAIL_SCENE(scene, "at %.6g s, %s (no substep down to min_substep, %g s, will do)",
                   scene->time + (world->implicit.settles ? 0 : scene->span.start), cause.message,
                   world->def.min_substep);
}
