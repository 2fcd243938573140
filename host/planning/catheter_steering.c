/* The two ways of getting a catheter along its track: by its base, and by its tip. */
#include "geometry/hash.h"
#include "planning/catheter_run.h"
#include "runtime/error.h"

#define MOST_TWIST 0.25 /* rad in a step */
#define MOST_WINDING (2 * PAL_PI)
#define MOST_TRIES 4 /* at one fork */
#define PATIENCE 300 /* steps without headway */
#define AIMING_STEPS 50
#define BUTTING_PUSH 1.5 /* of the greatest so far */

/* The way that the tip is to curve, while it passes a fork. */
typedef struct aim {
    dvec way;
    double offset; /* rad, from that */
    double until;  /* an arc */
    int slow_steps;
} aim;

/* The furthest that the tip has come, and what has been done since. */
typedef struct headway {
    double arc, insertion, peak_push;
    int steps;
} headway;

static double clamp(double value, double most)
{
    return fmax(-most, fmin(value, most));
}

static dvec track_point(const pal_catheter_run *run, double arc)
{
    return dvec_of(pal_track_point(&run->way->track, fmax(0, fmin(arc, run->way->track.length))));
}

/* The sine of the roll that would aim the tip, or 1 or -1 beyond a right angle. */
static double find_aim_error(const pal_rod *rod, const aim *a)
{
    dvec axis;
    pal_shaft_end(rod, &axis);
    const dvec across = dvec_direction(dvec_cross(axis, a->way)), out = dvec_cross(across, axis);
    const dvec wanted =
        dvec_add(dvec_scale(out, pal_cos(a->offset)), dvec_scale(across, pal_sin(a->offset)));
    const double sine = dvec_dot(dvec_cross(rod->facing, wanted), axis);
    const double cosine = dvec_dot(rod->facing, wanted);
    if (cosine > 0)
        return sine;
    /* Facing away, it goes on as it is wound, or it would dither. */
    return copysign(1, cosine < -0.8 ? rod->state.base.twist - rod->state.roll : sine);
}

/* Between forks, the hand lets the twist run out. */
static pal_rod_drive choose_drive(const pal_catheter_run *run, aim *a, const headway *best)
{
    const pal_rod *rod = &run->rod;
    const double winding = rod->state.base.twist - rod->state.roll;
    if (rod->state.is_flying && best->steps % 16 != 15)
        return (pal_rod_drive){0};
    if (pal_last_frame(run)->arc >= a->until)
        return (pal_rod_drive){.push = PAL_ROD_STRIDE, .twist = clamp(-0.1 * winding, MOST_TWIST)};
    const double error = find_aim_error(rod, a);
    const bool waits = fabs(error) > 0.5 && a->slow_steps++ < AIMING_STEPS;
    const double twist = clamp(0.5 * error, MOST_TWIST);
    return (pal_rod_drive){.push = (waits ? 0.15 : 1) * PAL_ROD_STRIDE,
                           .twist = clamp(winding + twist, MOST_WINDING) - winding};
}

static headway headway_at(const pal_rod_frame *now)
{
    return (headway){now->arc, now->state.base.insertion, now->peak_push, 0};
}

/* Whether it has gone on, or may yet. One that is fed in while its tip stays is buckling. */
static bool makes_headway(const pal_catheter_run *run, headway *best)
{
    const pal_rod_frame *now = pal_last_frame(run);
    if (now->arc > best->arc + 0.5)
        *best = headway_at(now);
    return ++best->steps < PATIENCE && now->state.base.insertion - best->insertion <
                                           2 + 3 * pal_lumen_radius(run->way, now->arc);
}

/* Bent more tightly than it is thick, and not by the tip's own curve. */
static bool is_kinked(const pal_rod *rod)
{
    const double radius = rod->state.base.bend_radius;
    return radius < 1 && 2 * radius * rod->def.tip_angle <= rod->def.tip_length;
}

/* A tip that stands on a fork's ridge may slip off to the right side in the end, but at many times
 * the force that a better aim takes. */
static bool stops_at_butt(pal_catheter_run *run, const headway *best)
{
    pal_rod_frame *now = pal_last_frame(run);
    const bool butts = now->state.base.insertion - best->insertion > 1 &&
                       now->peak_push > BUTTING_PUSH * best->peak_push;
    if (!butts && !is_kinked(&run->rod))
        return false;
    now->is_forced = true;
    run->way->butts++;
    return !run->way->may_force;
}

static bool is_level_with_target(const pal_catheter_run *run)
{
    const double left = run->way->track.length - pal_last_frame(run)->arc;
    const double radius = pal_lumen_radius(run->way, run->way->track.length);
    dvec axis;
    pal_shaft_end(&run->rod, &axis);
    const dvec tip = run->rod.points[0], target = run->way->target;
    return (left <= fmax(0.5, 0.25 * radius) ||
            (left <= 2 * radius && dvec_dot(dvec_sub(target, tip), axis) <= 0)) &&
           pal_is_in_sight(&run->way->vessel, tip, target);
}

/* A tip that has lost sight of the track has taken another branch. */
static palpa_status push_on(pal_catheter_run *run, aim a, double *furthest)
{
    headway best = headway_at(pal_last_frame(run));
    for (bool goes_on = true; goes_on && !run->arrives;) {
        const pal_rod_drive drive = choose_drive(run, &a, &best);
        bool is_stuck;
        PAL_TRY(pal_step_catheter_run(run, &drive, &is_stuck));
        goes_on = !is_stuck && run->way->work_left > 0 && makes_headway(run, &best) &&
                  !stops_at_butt(run, &best) &&
                  pal_is_in_sight(&run->way->vessel, run->rod.points[0],
                                  track_point(run, pal_last_frame(run)->arc));
        run->arrives = goes_on && is_level_with_target(run);
    }
    *furthest = best.arc;
    return PALPA_OK;
}

/* At first straight for the track beyond the fork, and later to one side of it by chance. */
static aim choose_aim(const pal_catheter_run *run, double fork, int tries)
{
    const double radius = pal_lumen_radius(run->way, fork);
    const double chance =
        pal_fraction_of(pal_mix_bits(run->way->watch.search.seed) + (uint64_t)tries);
    return (aim){.way = dvec_sub(track_point(run, fork + 2 * radius), run->rod.points[0]),
                 .offset = tries < 2 ? 0 : (tries % 2 ? 1 : -1) * 0.25 * tries * (0.5 + chance),
                 .until = fork + 2 * radius};
}

palpa_status pal_push_catheter(pal_catheter_run *run)
{
    const pal_rod_def *def = &run->rod.def;
    aim a = {.until = -INFINITY};
    double fork = -INFINITY, furthest;
    for (int tries = 0;; tries++) {
        PAL_TRY(push_on(run, a, &furthest));
        if (run->arrives)
            break;
        const double radius = pal_lumen_radius(run->way, furthest);
        if (furthest > fork + 3 * radius)
            fork = furthest, tries = 0;
        if (def->tip_angle == 0 || tries == MOST_TRIES || !pal_may_push_on(run->way)) {
            pal_rewind_catheter_run(run, furthest - 2 * radius);
            break;
        }
        a = choose_aim(run, furthest, tries);
        pal_rewind_catheter_run(run, furthest - def->tip_length - (tries % 2 ? 8 : 4) * radius);
    }
    run->pushed_count = run->count;
    return PALPA_OK;
}

/* The base yields to the pull, so that the shaft neither buckles nor is dragged round the bends. */
static palpa_status pull_tip(pal_catheter_run *run, dvec goal, dvec move, bool *is_stuck)
{
    const pal_rod *rod = &run->rod;
    dvec axis;
    pal_shaft_end(rod, &axis);
    const double thrust = rod->state.is_flying ? 0 : rod->state.base.base_force;
    const pal_rod_drive drive = {
        .push = clamp(dvec_dot(move, axis) - thrust, PAL_ROD_STRIDE), .is_led = true, .goal = goal};
    return pal_step_catheter_run(run, &drive, is_stuck);
}

/* The tip's spring gives, so its goal goes beyond the target by as much. */
static palpa_status settle_on_target(pal_catheter_run *run)
{
    pal_rod *rod = &run->rod;
    dvec goal = run->way->target;
    bool is_stuck = false;
    for (int i = 0; i < PATIENCE && !is_stuck; i++) {
        const dvec miss = dvec_sub(run->way->target, rod->points[0]);
        const dvec link[2] = {run->way->target, rod->points[1]};
        if (dvec_length(miss) < 0.005 && pal_is_rod_move_clear(rod, rod->points, link, 1)) {
            rod->points[0] = run->way->target;
            run->is_on_goal = true;
            return pal_add_catheter_frame(run);
        }
        const dvec move = dvec_scale(miss, rod->state.is_flying ? 0 : 0.7);
        goal = dvec_add(goal, move);
        PAL_TRY(pull_tip(run, goal, move, &is_stuck));
    }
    return PALPA_OK;
}

palpa_status pal_lead_catheter(pal_catheter_run *run)
{
    const double length = run->way->track.length, stride = 0.75 * PAL_ROD_STRIDE;
    double arc = fmax(0, fmin(pal_last_frame(run)->arc, length));
    dvec goal = run->rod.points[0], aside = dvec_sub(goal, track_point(run, arc));
    for (int waits = 0; arc < length || dvec_length(aside) > 0;) {
        const dvec before = goal;
        if (dvec_length(dvec_sub(goal, run->rod.points[0])) < 1) {
            const double off = dvec_length(aside);
            arc = fmin(arc + stride, length);
            aside = dvec_scale(aside, off > 0.5 * stride ? 1 - 0.5 * stride / off : 0);
            goal = dvec_add(track_point(run, arc), aside);
            waits = 0;
        }
        bool is_stuck;
        PAL_TRY(pull_tip(run, goal, dvec_sub(goal, before), &is_stuck));
        if (is_stuck || ++waits == PATIENCE)
            return PALPA_OK;
    }
    return settle_on_target(run);
}
