#include <stdlib.h>

#include "planning/catheter_run.h"
#include "planning/path.h"
#include "runtime/context.h"
#include "runtime/float_mode.h"

/* In diameters: what the route keeps from the wall, and the longest catheter. */
#define CLEARANCE 0.55
#define LONGEST 20000.0
/* One plain insertion takes about 4 for each diameter and joint. */
#define MOST_WORK 80
#define FEWEST_JOINTS 48
#define MOST_CHOSEN_JOINTS 2500
/* GJ / EI of a uniform rod or tube, with a Poisson's ratio of 0.4. */
#define UNIFORM_TORSION (1 / 1.4)

#define REFUSE(error, ...) PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "catheter: " __VA_ARGS__)

palpa_catheter_def palpa_default_catheter_def(void)
{
    return (palpa_catheter_def){.size = sizeof(palpa_catheter_def),
                                .search.time_limit = 60,
                                .diameter = 1.35e-3,
                                .bending_stiffness = 1e-4,
                                .friction = 0.1};
}

void palpa_free_catheter_plan(palpa_catheter_plan *plan)
{
    if (!plan)
        return;
    palpa_free_path(&plan->path);
    free(plan->states);
    *plan = (palpa_catheter_plan){0};
}

static palpa_status check_vector(const double *v, const char *name, palpa_error *error)
{
    if (!v)
        return REFUSE(error, "the %s is NULL", name);
    if (!dvec_is_finite(dvec_at(v, 0)) || dvec_largest(dvec_at(v, 0)) > 1e30)
        return REFUSE(error, "the %s is (%g, %g, %g), but must be finite", name, v[0], v[1], v[2]);
    return PALPA_OK;
}

static palpa_status check_def(const palpa_catheter_def *def, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_catheter_def()"));
    const double size = def->diameter, stiffness = def->bending_stiffness;
    const struct {
        const char *name;
        double value, least, most;
        bool may_be_0;
    } numbers[] = {
        {"diameter", size, 1e-30, 1e30, false},
        {"bending_stiffness", stiffness, 1e-30, 1e30, false},
        {"torsional_stiffness", def->torsional_stiffness, 1e-3 * stiffness, 1e3 * stiffness, true},
        {"friction", def->friction, 0, 1, false},
        {"length", def->length, size, LONGEST * size, true},
        {"joints", (double)def->joints, 2, PALPA_MAX_CATHETER_JOINTS, true},
        {"active", (double)def->active, 2, PALPA_MAX_CATHETER_JOINTS, true},
        {"tip_length", def->tip_length, size, LONGEST * size, true},
        {"tip_angle", def->tip_angle, 0, PAL_PI, false}};
    for (size_t i = 0; i < PAL_LENGTH(numbers); i++)
        if (!(numbers[i].value >= numbers[i].least && numbers[i].value <= numbers[i].most) &&
            !(numbers[i].may_be_0 && numbers[i].value == 0))
            return REFUSE(error, "%s is %g, but must be %sfrom %g to %g", numbers[i].name,
                          numbers[i].value, numbers[i].may_be_0 ? "0, or " : "", numbers[i].least,
                          numbers[i].most);
    if (def->tip_angle > 0 && def->tip_length == 0)
        return REFUSE(error, "tip_angle is %g, and so needs a tip_length", def->tip_angle);
    PAL_TRY(check_vector(def->entry, "entry", error));
    PAL_TRY(check_vector(def->target, "target", error));
    PAL_TRY(check_vector(def->direction, "direction", error));
    if (dvec_largest(dvec_at(def->direction, 0)) < 1e-30)
        return REFUSE(error, "the direction is 0, but must point into the vessel");
    return PALPA_OK;
}

/* `length` and `link` stand in for what the definition leaves open. */
static pal_rod_def describe_rod(const palpa_catheter_def *def, double length, double link)
{
    pal_rod_def rod = {.direction = dvec_direction(dvec_at(def->direction, 0)),
                       .length = def->length > 0 ? def->length / def->diameter : length,
                       .torsion = def->torsional_stiffness > 0
                                      ? def->torsional_stiffness / def->bending_stiffness
                                      : UNIFORM_TORSION,
                       .friction = def->friction,
                       .tip_length = def->tip_length / def->diameter,
                       .tip_angle = def->tip_angle};
    const double enough = fmin(fmax(rod.length / link, FEWEST_JOINTS), MOST_CHOSEN_JOINTS);
    rod.joints = def->joints ? def->joints : (size_t)fmax(enough, (double)def->active);
    rod.active = def->active && def->active < rod.joints ? def->active : rod.joints;
    return rod;
}

/* Links are shorter than the lumen's radius, of which the narrow parts count the most. */
static pal_rod_def fit_rod(const palpa_catheter_def *def, pal_catheter_way *way)
{
    double widest = 0, radii = 0;
    for (size_t i = 1; i < way->track.count; i++) {
        widest = fmax(widest, way->widths[i]);
        radii += (way->track.stakes[i].arc - way->track.stakes[i - 1].arc) / way->widths[i];
    }
    const double length = way->track.length;
    pal_rod_def rod = describe_rod(def, 1.2 * length + 4 * widest, 0.6 * length / radii);
    rod.vessel = &way->vessel;
    return rod;
}

static palpa_status find_route(palpa_context *context, const palpa_catheter_def *def,
                               pal_watch *watch, palpa_path *route)
{
    palpa_guide_def wanted = palpa_default_guide_def();
    wanted.walls = def->vessel;
    wanted.stays_inside = true;
    wanted.clearance = CLEARANCE * def->diameter;
    /* So that it follows the middle, where its distance from the wall is the lumen's radius. */
    wanted.comfort = 20 * def->diameter;
    wanted.search = pal_inner_search(watch);
    palpa_guide *guide;
    PAL_TRY(palpa_create_guide(context, &wanted, &guide));
    const palpa_status status = palpa_find_route(guide, def->entry, def->target, route);
    palpa_destroy_guide(guide);
    return status;
}

/* A route's ends may lie near the wall. So a stake's width is that of the widest ball that has it
 * within twice its radius along the route. */
static palpa_status lay_track(const palpa_path *route, pal_catheter_way *way)
{
    pal_track *track = &way->track;
    double *own = calloc(route->count, sizeof *own);
    way->widths = calloc(route->count, sizeof *way->widths);
    way->vessel.entry = dvec_at(route->waypoints, 0);
    palpa_status status = own && way->widths ? PALPA_OK : PAL_NO_MEMORY(way->error);
    for (size_t i = 0; status == PALPA_OK && i < route->count; i++) {
        way->target = pal_world_to_vessel(&way->vessel, dvec_at(route->waypoints + 4 * i, 0));
        status = pal_extend_track(track, vec3_of(way->target), way->error);
        if (status == PALPA_OK)
            own[track->count - 1] = route->waypoints[4 * i + 3] / way->vessel.diameter;
    }
    for (size_t i = 0; status == PALPA_OK && i < track->count; i++) {
        const double arc = track->stakes[i].arc;
        size_t k = i;
        while (k && track->stakes[k - 1].arc >= arc - 2 * own[i])
            k--;
        for (; k < track->count && track->stakes[k].arc <= arc + 2 * own[i]; k++)
            way->widths[k] = fmax(way->widths[k], own[i]);
    }
    free(own);
    return status;
}

/* With a full allowance of work. */
static palpa_status push_afresh(pal_catheter_way *way, const pal_rod_def *rod,
                                pal_catheter_run *run)
{
    way->work_left = MOST_WORK * (way->track.length + 100) * (double)rod->active;
    PAL_TRY(pal_start_catheter_run(way, rod, run));
    return pal_push_catheter(run);
}

/* A straight tip first. Then curves that span the lumen where that went astray. Leaves the run that
 * got the furthest. */
static palpa_status push_with_tips(pal_catheter_way *way, pal_rod_def rod, pal_catheter_run *best)
{
    static const struct {
        double angle, span;
    } curves[] = {{0.55, 0.65}, {1.0, 0.8}, {1.4, 1.1}, {0.8, 1.2}};
    const bool is_given = rod.tip_length > 0;
    PAL_TRY(push_afresh(way, &rod, best));
    for (size_t i = 0;
         !is_given && !best->arrives && i < PAL_LENGTH(curves) && pal_may_push_on(way); i++) {
        const double arc = pal_last_frame(best)->arc, room = 2 * pal_lumen_radius(way, arc) - 1;
        rod.tip_angle = curves[i].angle;
        rod.tip_length =
            fmax(2, curves[i].span * room * rod.tip_angle / (1 - pal_cos(rod.tip_angle)));
        pal_catheter_run run;
        palpa_status status = pal_start_catheter_run(way, &rod, &run);
        if (status == PALPA_OK)
            status = pal_push_catheter(&run);
        if (status == PALPA_OK && (run.arrives || pal_last_frame(&run)->arc > arc + room)) {
            const pal_catheter_run worse = *best;
            *best = run, run = worse;
        }
        pal_free_catheter_run(&run);
        PAL_TRY(status);
    }
    return PALPA_OK;
}

/* Force is used only if no aim does without. A tip may snag when it is led on from where pushing
 * left it. Then it is led from the entry, and without any curve that was chosen for pushing. */
static palpa_status insert(pal_catheter_way *way, const pal_rod_def *rod, pal_catheter_run *run)
{
    PAL_TRY(push_with_tips(way, *rod, run));
    if (!run->arrives && way->butts) {
        way->may_force = true;
        pal_free_catheter_run(run);
        PAL_TRY(push_with_tips(way, *rod, run));
    }
    PAL_TRY(pal_lead_catheter(run));
    if (run->is_on_goal)
        return PALPA_OK;
    pal_free_catheter_run(run);
    PAL_TRY(pal_start_catheter_run(way, rod, run));
    return pal_lead_catheter(run);
}

/* Gives up the path if it is plain that no run will do. */
static bool is_hopeful(const pal_catheter_way *way, const pal_rod_def *rod, palpa_path *path)
{
    const double size = way->vessel.diameter, length = way->track.length;
    const vec3 ahead = pal_track_point(&way->track, fmin(2 * way->widths[0], length));
    if (dvec_dot(dvec_direction(dvec_of(ahead)), rod->direction) < -0.1)
        pal_give_up(path, PALPA_START_BLOCKED,
                    "the direction points away from the way to the target");
    else if (rod->length < 0.8 * length)
        pal_give_up(path, PALPA_NO_ROUTE, "the catheter is %g long, but the way is about %g",
                    size * rod->length, size * length);
    return path->outcome == PALPA_NOT_PLANNED;
}

static void run_out_of_time(const pal_catheter_way *way, palpa_path *path)
{
    pal_give_up(path, PALPA_OUT_OF_TIME, "the time limit of %g s is over",
                way->watch.search.time_limit);
}

static void note_caveats(const pal_catheter_run *run, const char *of_route, palpa_path *path)
{
    const double size = run->way->vessel.diameter;
    char caveat[160] = "";
    if (run->pushed_count == 1)
        snprintf(caveat, sizeof caveat,
                 "pushing does not get the tip there. So there are no peak forces, and it is led "
                 "all the way");
    else if (!run->arrives)
        snprintf(caveat, sizeof caveat,
                 "pushing and twisting take the tip only %g along a way of %g. So there are no "
                 "peak forces, and beyond it the tip is led",
                 size * run->frames[run->pushed_count - 1].arc, size * run->way->track.length);
    else if (pal_last_frame(run)->is_forced)
        snprintf(caveat, sizeof caveat,
                 "the catheter butts the wall or kinks, and is forced on. So a small change may "
                 "alter the peak forces several times over");
    snprintf(path->reason, sizeof path->reason, "%s%s%.300s", caveat,
             *caveat && *of_route ? "; " : "", of_route);
}

static void explain(const pal_catheter_run *run, const char *of_route, palpa_path *path)
{
    const pal_catheter_way *way = run->way;
    const double size = way->vessel.diameter, length = size * way->track.length;
    const bool is_coarse = run->rod.def.length / (double)run->rod.def.active >
                           2 * pal_lumen_radius(way, pal_last_frame(run)->arc);
    if (run->is_on_goal)
        note_caveats(run, of_route, path);
    else if (pal_time_left(&way->watch) <= 0)
        run_out_of_time(way, path);
    else
        pal_give_up(
            path, PALPA_NO_ROUTE, "the catheter %s after %g, on a way of %g%s",
            run->rod.state.base.insertion > run->rod.def.length - 1
                ? "is too short, and ends"
                : "jams, even when led by its tip,",
            size * pal_last_frame(run)->arc, length,
            is_coarse ? "; its links are longer than the vessel is wide, so try more active joints"
                      : "");
}

static palpa_status follow_route(const palpa_catheter_def *def, const palpa_path *route,
                                 pal_catheter_way *way, pal_catheter_run *run,
                                 palpa_catheter_plan *plan)
{
    if (route->length > LONGEST * def->diameter)
        return REFUSE(way->error,
                      "the way is %g long, which is over %g diameters of %g; are both in one unit?",
                      route->length, LONGEST, def->diameter);
    if (route->length < 0.1 * def->diameter)
        return REFUSE(way->error, "the target is at the entry");
    PAL_TRY(lay_track(route, way));
    const pal_rod_def rod = fit_rod(def, way);
    if (!is_hopeful(way, &rod, &plan->path))
        return PALPA_OK;
    way->vessel.stretches = calloc((size_t)rod.length + 1, sizeof(pal_stretch));
    if (!way->vessel.stretches)
        return PAL_NO_MEMORY(way->error);
    way->vessel.stretch_count = (size_t)rod.length + 1;
    PAL_TRY(insert(way, &rod, run));
    if (run->is_on_goal) {
        plan->path.outcome = PALPA_PATH_FOUND;
        PAL_TRY(pal_report_catheter_run(run, def->bending_stiffness, plan));
    }
    explain(run, route->reason, &plan->path);
    return pal_report_search(&way->watch, 1, way->error);
}

static palpa_status plan_catheter(palpa_context *context, const palpa_catheter_def *def,
                                  palpa_catheter_plan *plan)
{
    pal_catheter_way way = {.vessel.diameter = def->diameter, .error = pal_error(context)};
    pal_catheter_run run = {0};
    palpa_path route = {0};
    palpa_status status = pal_plant_wall_tree(context, def->vessel, &way.vessel.walls);
    if (status == PALPA_OK)
        status = pal_start_watch(def->search, &way.watch, way.error);
    if (status == PALPA_OK)
        status = find_route(context, def, &way.watch, &route);
    if (status == PALPA_OK && route.outcome == PALPA_PATH_FOUND)
        status = follow_route(def, &route, &way, &run, plan);
    else if (status == PALPA_OK && route.outcome == PALPA_OUT_OF_TIME)
        run_out_of_time(&way, &plan->path);
    else if (status == PALPA_OK)
        pal_give_up(&plan->path, route.outcome, "for a catheter of diameter %g, %s", def->diameter,
                    route.reason);
    pal_free_catheter_run(&run);
    palpa_free_path(&route);
    pal_free_vessel(&way.vessel);
    free(way.track.stakes);
    free(way.widths);
    return status;
}

palpa_status palpa_plan_catheter(palpa_context *context, const palpa_catheter_def *def,
                                 palpa_catheter_plan *plan)
{
    if (plan)
        *plan = (palpa_catheter_plan){0};
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!plan)
        return REFUSE(pal_error(context), "the place for the plan is NULL");
    PAL_TRY(check_def(def, pal_error(context)));
    if (!def->vessel.triangles.count)
        return REFUSE(pal_error(context), "the vessel has no triangles");
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = plan_catheter(context, def, plan);
    if (status != PALPA_OK)
        palpa_free_catheter_plan(plan);
    return pal_leave_default_mode(&callers, status);
}

/* The load grows in stages, so that each balance starts near its answer. */
static palpa_status bend(pal_rod *rod, dvec load, palpa_error *error)
{
    double share;
    PAL_TRY(pal_drive_rod(rod, &(pal_rod_drive){.push = rod->def.length}, &share, error));
    for (int i = 1; i <= 64 && share > 0; i++) {
        const pal_rod_drive drive = {.load = dvec_scale(load, fmin(i / 48.0, 1))};
        PAL_TRY(pal_drive_rod(rod, &drive, &share, error));
    }
    if (share == 0 || rod->state.is_flying)
        return REFUSE(error, "it finds no rest under that force");
    return PALPA_OK;
}

palpa_status palpa_bend_catheter(const palpa_catheter_def *def, const double force[3],
                                 double tip[3], palpa_error *error)
{
    PAL_TRY(check_def(def, error));
    PAL_TRY(check_vector(force, "force", error));
    if (!tip)
        return REFUSE(error, "the place for the tip is NULL");
    if (def->length == 0)
        return REFUSE(error, "length is 0, but bending needs one");
    const fenv_t callers = pal_enter_default_mode();
    const double size = def->diameter;
    const pal_rod_def wanted = describe_rod(def, 0, def->length / size / 200);
    pal_rod rod;
    palpa_status status = pal_make_rod(&wanted, &rod, error);
    if (status == PALPA_OK)
        status =
            bend(&rod, dvec_scale(dvec_at(force, 0), size * size / def->bending_stiffness), error);
    if (status == PALPA_OK)
        dvec_put(tip, 0, dvec_add(dvec_at(def->entry, 0), dvec_scale(rod.points[0], size)));
    pal_free_rod(&rod);
    return pal_leave_default_mode(&callers, status);
}
