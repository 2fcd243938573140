/* The start and the goals of a query, and why they may be blocked. */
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

pal_label pal_part_label(const palpa_robot *robot, uint32_t link, uint32_t object)
{
    if (object == PALPA_NO_OBJECT)
        return pal_link_label(robot, link);
    pal_label label;
    snprintf(label.text, sizeof label.text, "%sobject %u", link == PALPA_NO_LINK ? "" : "held ",
             object);
    return label;
}

static palpa_status name_contact(pal_query *query, const double *q, int end)
{
    const palpa_sweeper *s = query->planner->sweeper;
    palpa_sweep_hit hit;
    PAL_TRY(palpa_sweep_robot(query->planner->sweeper, q, q, 1, &hit));
    if (!isfinite(hit.time))
        return PALPA_OK;
    const double clearance = hit.other_link == PALPA_NO_LINK ? s->clearance : s->self_clearance;
    pal_give_up(query->path, end_outcomes[end], "the %s is in collision: %s %s %s", end_names[end],
                pal_part_label(s->robot, hit.link, hit.held).text,
                clearance > 0 ? "is within the clearance of" : "touches",
                pal_part_label(s->robot, hit.other_link, hit.object).text);
    return PALPA_OK;
}

/* The motions are the start's state, and then each goal's state and the way to it. */
static palpa_status try_straight(pal_query *query)
{
    const palpa_path *ends = &query->ends;
    const pal_motions *m = query->motions;
    query->motions->count = 0;
    for (size_t i = 0; i < ends->count; i++) {
        PAL_TRY(pal_add_motion(query, pal_waypoint(ends, i), pal_waypoint(ends, i)));
        if (i > 0)
            PAL_TRY(pal_add_motion(query, ends->waypoints, pal_waypoint(ends, i)));
    }
    PAL_TRY(pal_check_added(query));
    if (m->blocked[0] || m->blocked[1])
        return name_contact(query, pal_waypoint(ends, !m->blocked[0]), !m->blocked[0]);
    for (size_t i = 1; i < ends->count && !pal_is_settled(query); i++)
        if (!m->blocked[2 * i]) {
            PAL_TRY(pal_extend_path(query, ends->waypoints));
            PAL_TRY(pal_extend_path(query, pal_waypoint(ends, i)));
            query->path->outcome = PALPA_PATH_FOUND;
        }
    return PALPA_OK;
}

palpa_status pal_find_ends(pal_query *query)
{
    const palpa_plan_def *def = query->def;
    check_limits(query, def->start, 0);
    check_limits(query, def->goal, 1);
    if (pal_is_settled(query))
        return PALPA_OK;
    PAL_TRY(pal_add_waypoint(&query->ends, def->start, query->error));
    PAL_TRY(pal_add_waypoint(&query->ends, def->goal, query->error));
    pal_frame_space(&query->planner->space, query->ends.waypoints, query->ends.count);
    return try_straight(query);
}
