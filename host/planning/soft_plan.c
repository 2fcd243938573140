#include "palpa/soft_plan.h"

#include <stdlib.h>
#include <string.h>

#include "planning/path.h"
#include "planning/soft_lead.h"
#include "planning/soft_measures.h"
#include "runtime/context.h"
#include "runtime/float_mode.h"

enum {
    MOST_JAMS = 64
};

/* In the robot's units. */
static const double tip_depth = 0.1;  /* of the vertices whose mean is a tip */
static const double tolerance = 0.25; /* how far the walls may keep the lead from the goal */

typedef struct planning {
    const palpa_soft_plan_def *def;
    palpa_path *path;
    palpa_soft_plan_report *report;
    pal_soft_robot robot;
    pal_soft_trail trail;
    pal_pusher pusher;
    pal_leader leader;
    double *lead_weights;
    dvec from, goal; /* of a route; the second is the lead's */
    palpa_guide *guide;
    palpa_path route;
} planning;

palpa_soft_plan_def palpa_default_soft_plan_def(void)
{
    return (palpa_soft_plan_def){.size = sizeof(palpa_soft_plan_def),
                                 .search = {.time_limit = 60},
                                 .robot = palpa_default_soft_body_def(),
                                 .volume_change = 0.05,
                                 .squeeze = 0.3};
}

static palpa_status check_def(palpa_context *context, const palpa_soft_plan_def *def)
{
    PAL_TRY(pal_check_size(pal_error(context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_soft_plan_def()"));
    if (!dvec_is_finite(dvec_at(def->goal, 0)))
        return PAL_REFUSE(context, "the goal is not finite");
    if (!(def->volume_change >= 1e-6 && def->volume_change <= 1))
        return PAL_REFUSE(context, "volume_change is %g, but must be from 1e-6 to 1",
                          def->volume_change);
    if (!(def->squeeze >= 0 && def->squeeze <= 0.6))
        return PAL_REFUSE(context, "squeeze is %g, but must be from 0 to 0.6", def->squeeze);
    const dvec span = dvec_sub(dvec_at(def->max, 0), dvec_at(def->min, 0));
    if (!dvec_is_finite(span) || fmin(span.x, fmin(span.y, span.z)) < 0)
        return PAL_REFUSE(context, "the bounds min and max must be finite and in order");
    pal_watch watch;
    return pal_start_watch(def->search, &watch, pal_error(context));
}

static void weigh_lead(planning *p)
{
    const pal_soft_robot *robot = &p->robot;
    double sum = 0;
    for (size_t v = 0; v < robot->mesh.vertex_count; v++) {
        const double ahead = dvec_dot(dvec_at(robot->mesh.vertices, v), robot->axes[0]);
        const bool leads = !p->def->goal_is_for_tip || ahead >= robot->high[0] - tip_depth;
        sum += p->lead_weights[v] = leads ? robot->shares[v] : 0;
    }
    for (size_t v = 0; v < robot->mesh.vertex_count; v++)
        p->lead_weights[v] /= sum;
}

static palpa_status prepare(palpa_context *context, planning *p)
{
    const palpa_soft_plan_def *def = p->def;
    pal_soft_robot *robot = &p->robot;
    PAL_TRY(pal_make_soft_robot(context, &def->robot, robot));
    if (def->goal_is_for_tip && !robot->is_long)
        return PAL_REFUSE(context,
                          "the goal is for the robot's tip, but it has none: it is %.3g times as "
                          "long as it is wide, and needs 1.5",
                          (robot->high[0] - robot->low[0]) / 2);
    const dvec goal = dvec_at(def->goal, 0),
               travel = dvec_sub(goal, dvec_at(def->robot.pose.position, 0));
    p->goal = def->goal_is_for_tip ? pal_to_robot_units(robot, goal)
                                   : dvec_scale(travel, 1 / robot->unit);
    if (dvec_largest(p->goal) > 1e5)
        return PAL_REFUSE(context,
                          "the goal is over 50,000 of the robot's widths away; check the units");
    PAL_TRY(pal_start_soft_trail(context, def, robot, &p->trail));

    const size_t width = p->trail.shapes.width;
    p->lead_weights = malloc(robot->mesh.vertex_count * sizeof *p->lead_weights);
    p->pusher.trail = &p->trail;
    p->leader = (pal_leader){.trail = &p->trail,
                             .pusher = &p->pusher,
                             .lead_weights = p->lead_weights,
                             .squeeze = def->squeeze,
                             .shape = malloc(width * sizeof(double)),
                             .spare = malloc(width * sizeof(double))};
    if (!p->lead_weights || !p->leader.shape || !p->leader.spare)
        return PAL_NO_MEMORY(pal_error(context));
    if (robot->is_long && dvec_dot(p->goal, robot->axes[0]) < 0)
        pal_reverse_soft_robot(robot);
    weigh_lead(p);
    return PALPA_OK;
}

static palpa_status measure_room(planning *p, dvec point, double *room)
{
    const double place[3] = {point.x, point.y, point.z};
    return palpa_find_closest(p->trail.wall_tree, palpa_doubles(place, 1), palpa_doubles(room, 1),
                              (palpa_array){0}, (palpa_array){0});
}

static bool is_in_bounds(const planning *p, dvec point)
{
    const dvec min = dvec_at(p->def->min, 0), max = dvec_at(p->def->max, 0);
    const dvec at = pal_from_robot_units(&p->robot, point);
    return (dvec_largest(min) == 0 && dvec_largest(max) == 0) ||
           dvec_largest(dvec_sub(at, dvec_min(dvec_max(at, min), max))) == 0;
}

/* A tip's goal may be on the cap of a closed vessel, off which the guide moves it. */
static bool may_end_on_cap(const planning *p)
{
    return p->def->goal_is_for_tip && p->def->stays_inside;
}

/* Settles what needs no route: an end that is blocked, or a straight way that is free. */
static palpa_status try_ends(planning *p)
{
    const pal_soft_robot *robot = &p->robot;
    double *shape = p->leader.shape, room = 0;
    bool blocked = false, is_free = false;
    PAL_TRY(pal_is_shape_blocked(&p->trail, robot->mesh.vertices, &blocked));
    if (blocked) {
        pal_give_up(p->path, PALPA_START_BLOCKED, "the robot touches a wall at its start");
        return PALPA_OK;
    }
    memcpy(shape, robot->mesh.vertices, p->trail.shapes.width * sizeof *shape);
    pal_shift_shape(robot, dvec_sub(p->goal, pal_mean_of_shape(robot, p->lead_weights, shape)),
                    shape);
    PAL_TRY(pal_is_shape_blocked(&p->trail, shape, &blocked));
    PAL_TRY(measure_room(p, p->goal, &room));
    /* The clock starts again, since those queries may have compiled their kernels. */
    PAL_TRY(pal_start_watch(p->def->search, &p->trail.watch, pal_error(p->trail.context)));
    if (blocked && !may_end_on_cap(p) &&
        (!robot->is_long || room < (1 - p->def->squeeze) * robot->thinnest)) {
        pal_give_up(p->path, PALPA_GOAL_BLOCKED,
                    "the robot would touch a wall at the goal, which is %.3g m from one",
                    room * robot->unit);
        return PALPA_OK;
    }
    /* The guide answers for ends that are out of bounds, or may be outside the vessel. */
    if (!blocked && !p->def->stays_inside && is_in_bounds(p, p->goal) &&
        (robot->is_long || is_in_bounds(p, (dvec){0})))
        PAL_TRY(pal_try_shape(&p->trail, shape, &is_free));
    p->path->outcome = is_free ? PALPA_PATH_FOUND : PALPA_NOT_PLANNED;
    return PALPA_OK;
}

/* A long robot's route starts at its tip: a little behind that if it faces a wall, or farther on if
 * it has yet to enter the bounds. Any other's starts at its centre. */
static palpa_status choose_start(planning *p)
{
    const pal_soft_robot *robot = &p->robot;
    const double *min = p->def->min, *max = p->def->max;
    double ahead = robot->is_long ? robot->high[0] : 0, room = 0, tip[3], way[3], short_by = 0;
    PAL_TRY(measure_room(p, dvec_scale(robot->axes[0], ahead), &room));
    ahead = room < robot->thinnest ? fmax(ahead - 1, 0) : ahead;
    dvec_put(tip, 0, pal_from_robot_units(robot, dvec_scale(robot->axes[0], ahead)));
    dvec_put(way, 0, robot->axes[0]);
    for (int k = 0; k < 3; k++)
        if (robot->is_long && min[k] < max[k] && fabs(way[k]) > 0.5)
            short_by = fmax(
                short_by, ((way[k] > 0 ? min[k] : max[k]) - tip[k]) / way[k] / robot->unit + 1e-3);
    p->from = dvec_scale(robot->axes[0], ahead + short_by);
    return PALPA_OK;
}

static palpa_status make_guide(planning *p)
{
    const pal_soft_robot *robot = &p->robot;
    double at_start = 0, at_goal = 0;
    PAL_TRY(choose_start(p));
    PAL_TRY(measure_room(p, p->from, &at_start));
    PAL_TRY(measure_room(p, p->goal, &at_goal));
    if (may_end_on_cap(p) && at_goal < (1 - p->def->squeeze) * robot->thinnest)
        at_goal = INFINITY;
    /* A hollow robot may have a wall nearer to its middle than its width suggests. */
    const double least = fmax(0.95 * fmin(at_start, at_goal), 0.1 * robot->thinnest);
    palpa_guide_def def = palpa_default_guide_def();
    def.walls = p->def->walls;
    memcpy(def.min, p->def->min, sizeof def.min);
    memcpy(def.max, p->def->max, sizeof def.max);
    def.stays_inside = p->def->stays_inside;
    def.clearance = fmin((1 - p->def->squeeze) * robot->thinnest, least) * robot->unit;
    def.comfort = (robot->is_long ? 4 : 2.5) * robot->reach * robot->unit;
    def.search = pal_inner_search(&p->trail.watch);
    return palpa_create_guide(p->trail.context, &def, &p->guide);
}

static palpa_status find_route(planning *p)
{
    double from[3], to[3];
    PAL_TRY(choose_start(p));
    dvec_put(from, 0, pal_from_robot_units(&p->robot, p->from));
    dvec_put(to, 0, pal_from_robot_units(&p->robot, p->goal));
    palpa_free_path(&p->route);
    return palpa_find_route(p->guide, from, to, &p->route);
}

/* Whether the route goes back past a long robot's middle, so that its other end should lead. */
static bool doubles_back(const planning *p)
{
    const dvec from = p->from;
    for (size_t i = 0; i < p->route.count; i++) {
        const dvec at =
            pal_to_robot_units(&p->robot, dvec_at(p->route.waypoints + i * p->route.width, 0));
        if (dvec_length(dvec_sub(at, from)) > 2 * p->robot.reach)
            return dvec_dot(dvec_direction(dvec_sub(at, from)), p->robot.axes[0]) < -0.5;
    }
    return false;
}

/* The end that is nearer to the goal leads, unless the other has the better route. */
static palpa_status choose_route(planning *p)
{
    PAL_TRY(find_route(p));
    if (!p->robot.is_long || (p->route.outcome == PALPA_PATH_FOUND && !doubles_back(p)))
        return PALPA_OK;
    for (int turns = 0; turns < 2; turns++) {
        pal_reverse_soft_robot(&p->robot);
        PAL_TRY(find_route(p));
        if (p->route.outcome == PALPA_PATH_FOUND)
            break;
    }
    weigh_lead(p);
    return PALPA_OK;
}

static palpa_status finish(planning *p)
{
    const palpa_path *route = &p->route;
    const dvec end = pal_to_robot_units(
        &p->robot, dvec_at(route->waypoints + (route->count - 1) * route->width, 0));
    const bool is_off_cap = may_end_on_cap(p) && dvec_length(dvec_sub(end, p->goal)) > 1e-6;
    double miss = 0;
    PAL_TRY(pal_relax_soft_robot(&p->leader, is_off_cap ? end : p->goal, &miss));
    const dvec lead = pal_mean_of_shape(&p->robot, p->lead_weights, pal_last_shape(&p->trail));
    const double short_by = dvec_length(dvec_sub(lead, p->goal));
    p->path->outcome = PALPA_PATH_FOUND;
    if (short_by > 1e-9)
        snprintf(p->path->reason, sizeof p->path->reason,
                 "the walls keep the robot %.3g m from the goal", short_by * p->robot.unit);
    if (miss > tolerance)
        pal_give_up(p->path, PALPA_GOAL_BLOCKED, "%s", p->path->reason);
    return PALPA_OK;
}

/* Goes to the goal, or goes back and closes the passage at *jam. */
static palpa_status follow_route(planning *p, double jam[3])
{
    pal_soft_track *track = &p->leader.track;
    const double lead = p->def->goal_is_for_tip ? p->robot.high[0] : 0;
    bool arrived = false;
    free(track->stations);
    PAL_TRY(pal_lay_soft_track(&p->robot, &p->route, lead, p->trail.wall_tree, track,
                               pal_error(p->trail.context)));
    PAL_TRY(pal_lead_soft_robot(&p->leader, &arrived));
    if (arrived)
        return finish(p);
    p->trail.shapes.count = 1;
    p->report->jams++;
    dvec_put(
        jam, 0,
        pal_from_robot_units(&p->robot, pal_tightest_station(track, p->leader.at.along).place));
    return palpa_close_passage(p->guide, jam);
}

static palpa_status search(planning *p)
{
    double jam[3] = {0};
    PAL_TRY(try_ends(p));
    if (p->path->outcome == PALPA_NOT_PLANNED)
        PAL_TRY(make_guide(p));
    while (p->path->outcome == PALPA_NOT_PLANNED) {
        PAL_TRY(choose_route(p));
        const size_t jams = p->report->jams;
        if (p->route.outcome == PALPA_OUT_OF_TIME || pal_time_left(&p->trail.watch) < 0)
            return PAL_TIME_IS_UP;
        if (p->route.outcome == PALPA_PATH_FOUND && jams < MOST_JAMS)
            PAL_TRY(follow_route(p, jam));
        else if (jams == 0 && p->route.outcome != PALPA_NO_ROUTE)
            pal_give_up(p->path, p->route.outcome, "%s", p->route.reason);
        else if (jams == 0)
            pal_give_up(p->path, PALPA_NO_ROUTE,
                        "there is no route that is wide enough for the robot: %s", p->route.reason);
        else
            pal_give_up(p->path, PALPA_NO_ROUTE,
                        "the robot jams on every route: %zu were tried, and the last jam was at "
                        "%.6g, %.6g, %.6g",
                        jams, jam[0], jam[1], jam[2]);
    }
    return p->path->outcome == PALPA_PATH_FOUND ? pal_shorten_soft_trail(&p->trail) : PALPA_OK;
}

static size_t find_tip_vertex(const planning *p)
{
    const palpa_mesh *mesh = &p->robot.mesh;
    const dvec tip = pal_mean_of_shape(&p->robot, p->lead_weights, mesh->vertices);
    size_t nearest = 0;
    double least = INFINITY;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const double gap = dvec_length(dvec_sub(dvec_at(mesh->vertices, v), tip));
        if (p->lead_weights[v] > 0 && gap < least)
            least = gap, nearest = v;
    }
    return nearest;
}

/* Measures the trail, and hands it over in the world's units. */
static void deliver(planning *p)
{
    const pal_soft_robot *robot = &p->robot;
    palpa_path *shapes = &p->trail.shapes, *path = p->path;
    for (size_t i = shapes->count - 1; i > 0; i--) {
        double *shape = shapes->waypoints + i * shapes->width;
        const double *before = shape - shapes->width;
        p->report->volume_change =
            fmax(p->report->volume_change, pal_range_of_volumes(robot, before, shape).change);
        p->report->peak_energy = fmax(p->report->peak_energy, pal_energy_of_shape(robot, shape));
        path->length +=
            robot->unit * dvec_length(dvec_sub(pal_mean_of_shape(robot, p->lead_weights, shape),
                                               pal_mean_of_shape(robot, p->lead_weights, before)));
        for (size_t v = 0; v < robot->mesh.vertex_count; v++)
            dvec_put(shape, v,
                     robot->shares[v] > 0 ? pal_from_robot_units(robot, dvec_at(shape, v))
                                          : dvec_at(robot->start, v));
    }
    p->report->tip_vertex = p->def->goal_is_for_tip ? find_tip_vertex(p) : 0;
    memcpy(shapes->waypoints, robot->start, shapes->width * sizeof *robot->start);
    path->waypoints = shapes->waypoints, path->count = shapes->count;
    shapes->waypoints = NULL;
}

static palpa_status plan(palpa_context *context, planning *p)
{
    PAL_TRY(check_def(context, p->def));
    PAL_TRY(prepare(context, p));
    p->path->width = p->trail.shapes.width;
    const palpa_status status = search(p);
    if (status != PAL_TIME_IS_UP)
        PAL_TRY(status);
    else if (p->path->outcome == PALPA_PATH_FOUND)
        snprintf(p->path->reason, sizeof p->path->reason, "the time ran out while shortening");
    else
        pal_give_up(p->path, PALPA_OUT_OF_TIME, "no path was found in %g s",
                    p->def->search.time_limit);
    if (p->path->outcome == PALPA_PATH_FOUND)
        deliver(p);
    return pal_report_search(&p->trail.watch, 1, pal_error(context));
}

palpa_status palpa_plan_soft_path(palpa_context *context, const palpa_soft_plan_def *def,
                                  palpa_path *path, palpa_soft_plan_report *report)
{
    if (path)
        *path = (palpa_path){0};
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!path)
        return PAL_REFUSE(context, "the path to fill in is NULL");
    const fenv_t callers = pal_enter_default_mode();
    palpa_soft_plan_report totals = {0};
    planning p = {.def = def, .path = path, .report = &totals};
    const palpa_status status = plan(context, &p);
    totals.steps = p.pusher.steps;
    if (status != PALPA_OK)
        palpa_free_path(path);
    if (report)
        *report = totals;
    palpa_free_path(&p.route);
    palpa_destroy_guide(p.guide);
    free(p.leader.track.stations);
    free(p.leader.shape);
    free(p.leader.spare);
    free(p.lead_weights);
    pal_free_pusher(&p.pusher);
    pal_free_soft_trail(&p.trail);
    pal_free_soft_robot(&p.robot);
    return pal_leave_default_mode(&callers, status);
}
