/* A planner's life, and a query as its stages. */
#include <string.h>

#include "geometry/angle.h"
#include "planning/query.h"
#include "runtime/float_mode.h"

palpa_planner_def palpa_default_planner_def(void)
{
    return (palpa_planner_def){.size = sizeof(palpa_planner_def),
                               .scene = palpa_default_sweeper_def()};
}

palpa_plan_def palpa_default_plan_def(void)
{
    return (palpa_plan_def){.size = sizeof(palpa_plan_def),
                            .search = {.time_limit = 10},
                            .link = PALPA_NO_LINK,
                            .pose = palpa_pose_at(0, 0, 0),
                            .slides = true,
                            .shortens = true};
}

static palpa_status copy_names(palpa_planner *p, const char *const *names, size_t count)
{
    if (!(p->object_names = (char **)calloc(count + 1, sizeof *p->object_names)))
        return PAL_NO_MEMORY(pal_error(p->context));
    for (size_t i = 0; i < count; i++) {
        if (!names[i])
            return PAL_REFUSE(p->context, "the name of object %zu is NULL", i);
        if (!(p->object_names[i] = strdup(names[i])))
            return PAL_NO_MEMORY(pal_error(p->context));
    }
    return PALPA_OK;
}

static palpa_status fill_planner(palpa_planner *p, const palpa_planner_def *def)
{
    palpa_error *error = pal_error(p->context);
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_planner_def()"));
    for (int k = 0; k < 3; k++)
        if (!(def->min[k] <= def->max[k] &&
              fmax(-def->min[k], def->max[k]) <= PALPA_MAX_COORDINATE))
            return PAL_REFUSE(p->context,
                              "the bounds go from %g to %g in %c, but must rise and be within %g",
                              def->min[k], def->max[k], "xyz"[k], PALPA_MAX_COORDINATE);
    PAL_TRY(palpa_create_sweeper(p->context, &def->scene, &p->sweeper));
    if (def->object_names)
        PAL_TRY(copy_names(p, def->object_names, def->scene.object_count));
    PAL_TRY(pal_find_enclosures(p->sweeper, &def->scene, &p->enclosures));
    if (!pal_make_space(p->sweeper, def->min, def->max, &p->space))
        return PAL_NO_MEMORY(error);
    p->roadmap.nodes.space = &p->space;
    for (size_t i = 0; i < PAL_LENGTH(p->spare); i++)
        if (!pal_regrow(p->spare + i, p->space.width, sizeof(double)))
            return PAL_NO_MEMORY(error);
    return PALPA_OK;
}

palpa_status palpa_create_planner(palpa_context *context, const palpa_planner_def *def,
                                  palpa_planner **planner)
{
    if (planner)
        *planner = NULL;
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!planner)
        return PAL_REFUSE(context, "the place for the new planner is NULL");
    palpa_planner *p = calloc(1, sizeof *p);
    if (!p)
        return PAL_NO_MEMORY(pal_error(context));
    p->context = context;
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&callers, fill_planner(p, def));
    if (status == PALPA_OK)
        *planner = p;
    else
        palpa_destroy_planner(p);
    return status;
}

void palpa_destroy_planner(palpa_planner *planner)
{
    if (!planner)
        return;
    for (size_t i = 0; i < PAL_LENGTH(planner->spare); i++)
        free(planner->spare[i]);
    for (char **name = planner->object_names; name && *name; name++)
        free(*name);
    free((void *)planner->object_names);
    free(planner->motions.from);
    free(planner->motions.to);
    free(planner->motions.blocked);
    pal_clear_roadmap(&planner->roadmap);
    pal_free_enclosures(&planner->enclosures);
    pal_free_space(&planner->space);
    palpa_destroy_sweeper(planner->sweeper);
    free(planner);
}

static palpa_status check_plan(const palpa_planner *p, const palpa_plan_def *def)
{
    palpa_error *error = pal_error(p->context);
    const palpa_robot *robot = p->space.robot;
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_plan_def()"));
    if (def->method != PALPA_TREES && def->method != PALPA_ROADMAP)
        return PAL_REFUSE(p->context, "method is %d, but must be PALPA_TREES or PALPA_ROADMAP",
                          (int)def->method);
    if (p->space.width == 0)
        return PAL_REFUSE(p->context, "the robot has no joint that moves; put a rigid part on a "
                                      "floating joint");
    PAL_TRY(pal_check_coordinates(robot, def->start, "start", error));
    if (def->goal)
        return pal_check_coordinates(robot, def->goal, "goal", error);
    if (def->link == PALPA_NO_LINK)
        return PAL_REFUSE(p->context, "there is no goal; set `goal`, or `link` and `pose`");
    if (def->link >= robot->info.def.link_count)
        return PAL_REFUSE(p->context, "the link is %u, but there are %zu, numbered from 0",
                          def->link, robot->info.def.link_count);
    return pal_check_pose(def->pose, "the goal's pose", error);
}

/* The path may have wound its wheels. Says so, and takes the rounding of that off the goal. */
static void finish_path(pal_query *query)
{
    palpa_path *path = query->path;
    const pal_space *space = query->space;
    const double *goal = query->def->goal;
    double *last = pal_waypoint(path, path->count - 1);
    for (const pal_freedom *f = space->freedoms; goal && f < space->freedoms + space->count; f++) {
        if (f->kind != PAL_WHEEL)
            continue;
        const double turns = round((last[f->q] - goal[f->q]) / (2 * PAL_PI));
        last[f->q] = goal[f->q] + 2 * PAL_PI * turns;
        if (turns != 0)
            snprintf(path->reason, sizeof path->reason,
                     "%s has no limits, and ends at %g, which is the goal but for whole turns",
                     pal_joint_label(space->robot, f->link).text, last[f->q]);
    }
    for (size_t i = 1; i < path->count; i++)
        path->length +=
            pal_coordinate_distance(space, pal_waypoint(path, i - 1), pal_waypoint(path, i));
}

static palpa_status answer(pal_query *query)
{
    palpa_path *path = query->path;
    PAL_TRY(check_plan(query->planner, query->def));
    PAL_TRY(pal_start_watch(query->def->search, &query->watch, query->error));
    query->dice.seed = query->def->search.seed;
    PAL_TRY(pal_report_search(&query->watch, 0, query->error));
    PAL_TRY(pal_find_ends(query));
    if (!pal_is_settled(query))
        PAL_TRY(query->def->method == PALPA_ROADMAP ? pal_follow_roadmap(query)
                                                    : pal_grow_trees(query, NULL));
    if (path->count > 2 && query->def->shortens)
        PAL_TRY(pal_shorten_path(query));
    if (path->count)
        finish_path(query);
    return pal_report_search(&query->watch, 1, query->error);
}

palpa_status palpa_plan_path(palpa_planner *planner, const palpa_plan_def *def, palpa_path *path)
{
    if (path)
        *path = (palpa_path){0};
    if (!planner)
        return PALPA_INVALID_ARGUMENT;
    if (!path)
        return PAL_REFUSE(planner->context, "the place for the path is NULL");
    pal_query query = {
        planner,     def, &planner->space, &planner->motions, pal_error(planner->context),
        .path = path};
    query.ends.width = path->width = planner->space.width;
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&callers, answer(&query));
    palpa_free_path(&query.ends);
    pal_free_reacher(&query.reacher);
    if (status != PALPA_OK)
        palpa_free_path(path);
    return status;
}
