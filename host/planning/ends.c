/* The start and the goals of a query, and why they may be blocked. */
#include "geometry/angle.h"
#include "planning/query.h"

static const char *const end_names[2] = {"start", "goal"};
static const palpa_plan_outcome end_outcomes[2] = {PALPA_START_BLOCKED, PALPA_GOAL_BLOCKED};

static void check_limits(pal_query *query, const double *q, int end)
{
    const pal_space *space = query->space;
    const pal_freedom *f = pal_find_excess(space, q);
    if (!f || pal_is_settled(query))
        return;
    const pal_label joint = pal_joint_label(space->robot, f->link);
    q += f->q;
    if (f->kind == PAL_FLOAT)
        pal_give_up(query->path, end_outcomes[end],
                    "the %s is at %g, %g, %g, outside the bounds from %g, %g, %g to %g, %g, %g",
                    end_names[end], q[0], q[1], q[2], space->low.x, space->low.y, space->low.z,
                    space->high.x, space->high.y, space->high.z);
    else if (f->kind == PAL_BALL)
        pal_give_up(query->path, end_outcomes[end], "at the %s, %s is turned past its limit of %g",
                    end_names[end], joint.text, f->upper);
    else
        pal_give_up(query->path, end_outcomes[end],
                    "at the %s, %s is at %.9g, past its limits of %.9g and %.9g", end_names[end],
                    joint.text, *q, f->lower, f->upper);
}

/* The link is the holder of an object, or none. */
static pal_label part_label(const pal_query *query, uint32_t link, uint32_t object)
{
    if (object == PALPA_NO_OBJECT)
        return pal_link_label(query->space->robot, link);
    const char *held = link == PALPA_NO_LINK ? "" : "held ";
    pal_label label;
    if (query->planner->object_names)
        snprintf(label.text, sizeof label.text, "%s\"%s\"", held,
                 query->planner->object_names[object]);
    else
        snprintf(label.text, sizeof label.text, "%sobject %u", held, object);
    return label;
}

palpa_status pal_name_contact(pal_query *query, const double *q, bool is_goal)
{
    palpa_sweeper *s = query->planner->sweeper;
    palpa_sweep_hit hit;
    PAL_TRY(palpa_sweep_robot(s, q, q, 1, &hit));
    const double clearance = hit.other_link == PALPA_NO_LINK ? s->clearance : s->self_clearance;
    pal_give_up(query->path, end_outcomes[is_goal], "the %s is in collision: %s %s %s",
                end_names[is_goal], part_label(query, hit.link, hit.held).text,
                clearance > 0 ? "is within the clearance of" : "touches",
                part_label(query, hit.other_link, hit.object).text);
    return PALPA_OK;
}

palpa_status pal_look_inside(pal_query *query, bool is_quick)
{
    const palpa_sweeper *s = query->planner->sweeper;
    /* Of a jointed robot's many goals, one says nothing about the others. */
    const bool has_one_goal = query->def->goal || s->plan.moving_count == 1;
    pal_enclosed found;
    query->has_looked_inside = !is_quick;
    PAL_TRY(pal_find_enclosed(&query->planner->enclosures, query->ends.waypoints,
                              pal_waypoint(&query->ends, has_one_goal), is_quick, &found));
    if (found.object == PALPA_NO_OBJECT)
        return PALPA_OK;
    const pal_sweep_source *source = s->sources + found.part;
    const pal_label part = part_label(query, source->link, source->object);
    const pal_label shell = part_label(query, PALPA_NO_LINK, found.object);
    if (found.faces_in)
        pal_give_up(query->path, PALPA_NO_ROUTE,
                    "there is no way in or out of %s, which encloses %s at the %s", shell.text,
                    part.text, end_names[found.at_goal]);
    else
        pal_give_up(query->path, end_outcomes[found.at_goal],
                    "the %s is in collision: %s lies wholly inside %s", end_names[found.at_goal],
                    part.text, shell.text);
    return PALPA_OK;
}

/* Takes the first of the checked motions from `first` on that is free. Each leads to a goal. */
static palpa_status take_straight(pal_query *query, size_t first)
{
    const pal_motions *m = query->motions;
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = first; i < m->count; i++) {
        const double length =
            pal_space_distance(query->space, query->def->start, m->to + i * query->space->width);
        if (!m->blocked[i] && length < least)
            least = length, best = i;
    }
    if (isinf(least))
        return PALPA_OK;
    query->path->outcome = PALPA_PATH_FOUND;
    PAL_TRY(pal_extend_path(query, query->def->start));
    return pal_extend_path(query, m->to + best * query->space->width);
}

static palpa_status try_straight(pal_query *query)
{
    const palpa_path *ends = &query->ends;
    query->motions->count = 0;
    for (size_t i = 0; i < 2; i++)
        PAL_TRY(pal_add_motion(query, pal_waypoint(ends, i), pal_waypoint(ends, i)));
    for (size_t i = 1; i < ends->count; i++)
        PAL_TRY(pal_add_motion(query, ends->waypoints, pal_waypoint(ends, i)));
    PAL_TRY(pal_check_added(query));
    for (size_t i = 0; i < 2; i++)
        if (query->motions->blocked[i])
            return pal_name_contact(query, pal_waypoint(ends, i), i);
    PAL_TRY(pal_look_inside(query, true));
    return pal_is_settled(query) ? PALPA_OK : take_straight(query, 2);
}

/* One joint has only the straight way, and a wheel the other way round too. */
static palpa_status settle_lone_joint(pal_query *query)
{
    const double start = *query->def->start;
    double goal = query->ends.waypoints[1];
    pal_wind_near(query->space, &start, &goal);
    palpa_sweep_hit hit, round = {0};
    PAL_TRY(palpa_sweep_robot(query->planner->sweeper, &start, &goal, 1, &hit));
    const double other = goal - copysign(2 * PAL_PI, goal - start);
    if (query->space->freedoms->kind == PAL_WHEEL)
        PAL_TRY(palpa_sweep_robot(query->planner->sweeper, &start, &other, 1, &round));
    const palpa_robot *robot = query->space->robot;
    if (isfinite(hit.time) && isfinite(round.time))
        pal_give_up(query->path, PALPA_NO_ROUTE,
                    "there is no path: %s hits %s when %s, the only one, is at %g",
                    part_label(query, hit.link, hit.held).text,
                    part_label(query, hit.other_link, hit.object).text,
                    pal_joint_label(robot, query->space->freedoms->link).text,
                    start + hit.time * (goal - start));
    return PALPA_OK;
}

/* The search for a pose is spared if the start is blocked. */
static palpa_status list_goals(pal_query *query)
{
    const palpa_plan_def *def = query->def;
    if (def->goal)
        return pal_add_waypoint(&query->ends, def->goal, query->error);
    bool blocked = false;
    PAL_TRY(palpa_check_motions(query->planner->sweeper, def->start, def->start, 1, &blocked));
    if (blocked)
        return pal_name_contact(query, def->start, false);
    pal_frame_space(&query->planner->space, def->start, 1);
    return pal_find_goals(query);
}

palpa_status pal_find_ends(pal_query *query)
{
    check_limits(query, query->def->start, 0);
    if (query->def->goal)
        check_limits(query, query->def->goal, 1);
    PAL_TRY(pal_add_waypoint(&query->ends, query->def->start, query->error));
    if (!pal_is_settled(query))
        PAL_TRY(list_goals(query));
    if (pal_is_settled(query))
        return PALPA_OK;
    pal_frame_space(&query->planner->space, query->ends.waypoints, query->ends.count);
    PAL_TRY(try_straight(query));
    if (!pal_is_settled(query) && query->space->speed_count == 1 && query->ends.count == 2)
        PAL_TRY(settle_lone_joint(query));
    return PALPA_OK;
}
