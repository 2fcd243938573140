#include "planning/snake.h"

#include <stdlib.h>

#include "articulation/linkage.h"
#include "planning/guide.h"
#include "planning/path.h"
#include "runtime/context.h"
#include "runtime/float_mode.h"

#define COMFORT 4.0 /* strides */

palpa_snake_def palpa_default_snake_def(void)
{
    return (palpa_snake_def){.size = sizeof(palpa_snake_def), .search.time_limit = 60};
}

static palpa_status check_def(palpa_context *context, const palpa_snake_def *def)
{
    PAL_TRY(pal_check_size(pal_error(context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_snake_def()"));
    if (!def->robot || !def->start)
        return PAL_REFUSE(context, "snake: %s is NULL", def->robot ? "start" : "robot");
    if (def->robot->segments[0].type != PALPA_FLOATING_JOINT)
        return PAL_REFUSE(context, "snake: the root of the robot must float; for an arm on a base, "
                                   "use palpa/planner.h");
    if (!pal_are_bounded(def->goal, 3))
        return PAL_REFUSE(context, "snake: the goal is (%g, %g, %g), but must be finite",
                          def->goal[0], def->goal[1], def->goal[2]);
    return pal_check_coordinates(def->robot, def->start, "start", pal_error(context));
}

static palpa_status set_up(palpa_context *context, pal_snake *snake, palpa_path *path)
{
    const palpa_snake_def *def = snake->def;
    PAL_TRY(pal_start_watch(def->search, &snake->watch, snake->error));
    PAL_TRY(pal_start_trail(def->robot, &snake->walls, path, &snake->trail, snake->error));
    PAL_TRY(pal_plant_wall_tree(context, def->walls, &snake->walls));
    const pal_chain *chain = &snake->trail.chain;
    if (!(chain->length > 0))
        return PAL_REFUSE(context, "snake: the chain has no length, since all its joints and its "
                                   "tip are in one place");
    snake->stride = greater(chain->length / chain->count, chain->radius);
    snake->most_bend = INFINITY;
    PAL_TRY(pal_make_stand_in(snake));
    if (chain->is_stubby) {
        palpa_sweeper_def alone = palpa_default_sweeper_def();
        alone.robot = def->robot;
        PAL_TRY(palpa_create_sweeper(context, &alone, &snake->sweeper));
    }
    /* Again, since kernels may have been compiled. */
    PAL_TRY(pal_start_watch(def->search, &snake->watch, snake->error));
    snake->ties = malloc((chain->count + (size_t)1) * sizeof *snake->ties);
    return snake->ties ? PALPA_OK : PAL_NO_MEMORY(snake->error);
}

static void tear_down(pal_snake *snake)
{
    pal_free_stand_in(snake);
    pal_free_trail(&snake->trail);
    pal_free_wall_tree(&snake->walls);
    palpa_destroy_sweeper(snake->sweeper);
    free(snake->track.stakes);
    free(snake->ties);
}

static bool is_within_limits(const palpa_robot *robot, uint32_t s, const double *q)
{
    const palpa_joint_def *joint = pal_joint_of(robot, s);
    q += robot->segments[s].first_q;
    if (joint->type == PALPA_BALL_JOINT)
        return norm3(rotation_vector(dquat_at(q))) <= joint->upper;
    return joint->type == PALPA_CONTINUOUS_JOINT || (joint->lower <= *q && *q <= joint->upper);
}

/* Says what is in the way of a crawl that is not free where it is. */
static void blame_start(pal_snake *snake, palpa_path *path)
{
    const pal_chain *chain = &snake->crawl.chain;
    for (uint32_t s = 0; s < chain->count; s++) {
        const double radius = chain->sleeves[s].radius + chain->least_gap;
        if (chain->sleeves[s].radius > 0 &&
            pal_wall_distance(&snake->walls, pal_crawl_point(&snake->crawl, s),
                              pal_crawl_point(&snake->crawl, s + 1), radius) < radius) {
            pal_give_up(path, PALPA_START_BLOCKED,
                        "at the start, the capsule of radius %g round %s touches a wall",
                        chain->sleeves[s].radius,
                        pal_link_label(chain->robot, chain->robot->segments[s].link).text);
            return;
        }
    }
    pal_give_up(path, PALPA_START_BLOCKED,
                "at the start, the capsules round two links of the chain touch each other");
}

/* Puts the crawl at the start; or gives up. */
static palpa_status check_ends(pal_snake *snake, palpa_path *path)
{
    const palpa_snake_def *def = snake->def;
    for (uint32_t s = 1; s < def->robot->segment_count; s++)
        if (!is_within_limits(def->robot, s, def->start)) {
            pal_give_up(path, PALPA_START_BLOCKED, "at the start, %s is past its limit",
                        pal_joint_label(def->robot, def->robot->segments[s].link).text);
            return PALPA_OK;
        }
    bool is_free = false;
    PAL_TRY(pal_place_crawl(&snake->crawl, def->start, &is_free, snake->error));
    const vec3 goal = vec3_at(def->goal);
    const double radius = snake->crawl.chain.radius;
    const double room = pal_wall_distance(&snake->walls, goal, goal, radius);
    if (!is_free)
        blame_start(snake, path);
    else if (room < radius)
        pal_give_up(path, PALPA_GOAL_BLOCKED,
                    "the goal is %g from a wall, but the chain has a radius of %g", room, radius);
    else if (snake->sweeper)
        return pal_check_start_for_folds(snake, path);
    return PALPA_OK;
}

static palpa_status create_guide(palpa_context *context, pal_snake *snake, palpa_guide **guide)
{
    const palpa_snake_def *of = snake->def;
    palpa_guide_def def = palpa_default_guide_def();
    def.walls = of->walls;
    dvec_put(def.min, 0, dvec_at(of->min, 0));
    dvec_put(def.max, 0, dvec_at(of->max, 0));
    def.stays_inside = of->stays_inside;
    def.clearance = snake->crawl.chain.radius;
    def.comfort = COMFORT * snake->stride;
    return palpa_create_guide(context, &def, guide);
}

/* Puts the crawl at the start, with a path and a track that lead no further. */
static palpa_status begin(pal_snake *snake, palpa_path *path)
{
    bool is_free = false;
    PAL_TRY(pal_place_crawl(&snake->crawl, snake->def->start, &is_free, snake->error));
    path->count = 0;
    PAL_TRY(pal_extend_trail(&snake->trail, snake->def->start, snake->error));
    PAL_TRY(pal_set_snake_active(snake, snake->def->active));
    return pal_lay_track_on_body(snake);
}

/* Where the route leads back along the body, the chain backs that far if it can, and `route` gets
 * the rest. Otherwise it has to turn round. */
static palpa_status back_up(pal_snake *snake, palpa_path *route, palpa_path *path)
{
    double arc = 0;
    const size_t fork = pal_find_fork(snake, route, &arc);
    if (!fork)
        return PALPA_OK;
    bool is_there = false;
    PAL_TRY(pal_back_snake(snake, arc, &is_there));
    if (!is_there)
        return begin(snake, path);
    route->waypoints += (fork - 1) * route->width;
    route->count -= fork - 1;
    vec3_put(route->waypoints, pal_crawl_point(&snake->crawl, snake->crawl.chain.count));
    route->length = 0;
    for (const double *at = route->waypoints + (route->count - 1) * route->width;
         at > route->waypoints; at -= route->width)
        route->length += norm3(sub3(vec3_at(at), vec3_at(at - route->width)));
    return pal_lay_track_on_body(snake);
}

static palpa_status follow_once(pal_snake *snake, palpa_path route, palpa_path *path, vec3 *jam)
{
    pal_fit_skin(snake, &route);
    PAL_TRY(begin(snake, path));
    PAL_TRY(back_up(snake, &route, path));
    PAL_TRY(pal_lay_track_on_route(snake, &route));
    PAL_TRY(pal_lead_snake(snake, &path->outcome, jam));
    return path->outcome == PALPA_PATH_FOUND ? pal_end_trail(&snake->trail, snake->error)
                                             : PALPA_OK;
}

/* Leaves the outcome PALPA_NO_ROUTE if it jams. */
static palpa_status follow(pal_snake *snake, const palpa_path *route, palpa_path *path, vec3 *jam,
                           bool *is_tightened)
{
    PAL_TRY(follow_once(snake, *route, path, jam));
    if (path->outcome == PALPA_PATH_FOUND && snake->sweeper)
        PAL_TRY(pal_check_path_for_folds(snake, path, is_tightened));
    if (path->outcome == PALPA_OUT_OF_TIME) {
        const vec3 tip = pal_crawl_point(&snake->crawl, snake->crawl.chain.count);
        pal_give_up(path, path->outcome,
                    "the time limit of %g s ran out with the head at (%g, %g, %g)",
                    snake->def->search.time_limit, tip.x, tip.y, tip.z);
    }
    return PALPA_OK;
}

/* The tip, which rounding may have put just beyond the bounds. */
static dvec start_of_route(const pal_snake *snake, const palpa_guide *guide)
{
    const pal_chain *chain = &snake->crawl.chain;
    const dvec tip = dvec_of(pal_crawl_point(&snake->crawl, chain->count));
    const dvec within = pal_into_bounds(guide, tip);
    return guide->has_bounds && pal_gap(tip, within) < chain->least_gap ? within : tip;
}

static palpa_status try_routes(pal_snake *snake, palpa_guide *guide, palpa_path *path)
{
    double from[3], jam_place[3] = {0};
    dvec_put(from, 0, start_of_route(snake, guide));
    for (size_t jams = 0;;) {
        palpa_path route = {0};
        vec3 jam = zero3();
        guide->search = pal_inner_search(&snake->watch);
        palpa_status status = palpa_find_route(guide, from, snake->def->goal, &route);
        const bool has_route = route.outcome == PALPA_PATH_FOUND;
        bool is_tightened = false;
        if (has_route)
            status = follow(snake, &route, path, &jam, &is_tightened);
        else if (route.outcome == PALPA_OUT_OF_TIME)
            pal_give_up(path, route.outcome,
                        "the time limit of %g s ran out in a search for a route",
                        snake->def->search.time_limit);
        else if (jams)
            pal_give_up(path, PALPA_NO_ROUTE,
                        "the chain jammed on every route, of which there were %zu; on the last at "
                        "(%g, %g, %g)%s",
                        jams, jam_place[0], jam_place[1], jam_place[2],
                        isfinite(snake->most_bend) ? ". Its links touch if it bends more" : "");
        else
            pal_give_up(path, route.outcome, "%s", route.reason);
        palpa_free_path(&route);
        if (status != PALPA_OK || !has_route || path->outcome != PALPA_NO_ROUTE)
            return status;
        if (is_tightened)
            continue;
        jams++;
        vec3_put(jam_place, jam);
        PAL_TRY(palpa_close_passage(guide, jam_place));
    }
}

static palpa_status plan(palpa_context *context, pal_snake *snake, palpa_guide **guide,
                         palpa_path *path)
{
    PAL_TRY(check_def(context, snake->def));
    PAL_TRY(set_up(context, snake, path));
    PAL_TRY(create_guide(context, snake, guide));
    PAL_TRY(check_ends(snake, path));
    if (path->outcome == PALPA_NOT_PLANNED)
        PAL_TRY(try_routes(snake, *guide, path));
    if (path->outcome == PALPA_PATH_FOUND)
        path->reason[0] = 0;
    return pal_report_search(&snake->watch, 1, snake->error);
}

palpa_status palpa_plan_snake(palpa_context *context, const palpa_snake_def *def, palpa_path *path)
{
    if (path)
        *path = (palpa_path){0};
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!path)
        return PAL_REFUSE(context, "snake: the place for the path is NULL");
    const fenv_t callers = pal_enter_default_mode();
    pal_snake snake = {.def = def, .error = pal_error(context)};
    palpa_guide *guide = NULL;
    const palpa_status status = plan(context, &snake, &guide, path);
    palpa_destroy_guide(guide);
    tear_down(&snake);
    if (status != PALPA_OK)
        palpa_free_path(path);
    return pal_leave_default_mode(&callers, status);
}
