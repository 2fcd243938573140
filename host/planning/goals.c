/* The goals of a query that gives a link's pose. */
#include <string.h>

#include "planning/query.h"

/* Of the space's extent: a goal that is nearer to another adds nothing. */
#define APART 0.02

enum {
    ATTEMPTS = 8,       /* whose results are checked together */
    MOST_ROUNDS = 256,  /* of those, for the first goal */
    RESTING_ROUNDS = 4, /* after which joints that do not move the link are tried elsewhere too */
    MOST_GOALS = 64
};

static bool is_new(const pal_query *query, const double *q)
{
    for (size_t i = 1; i < query->ends.count; i++)
        if (pal_space_distance(query->space, pal_waypoint(&query->ends, i), q) <
            APART * query->space->extent)
            return false;
    return true;
}

/* The very first attempt sets out from the start. */
static palpa_status attempt(pal_query *query)
{
    double *q = query->planner->spare[0];
    const size_t number = query->attempts++;
    if (number == 0)
        memcpy(q, query->def->start, query->space->width * sizeof *q);
    else
        pal_sample_space(query->space, &query->dice, q);
    if (number / ATTEMPTS < RESTING_ROUNDS || number % 2)
        pal_rest_idle_joints(&query->reacher, q);
    if (!pal_reach_pose(&query->reacher, q))
        return PALPA_OK;
    pal_wind_near(query->space, query->def->start, q);
    return pal_add_motion(query, q, q);
}

palpa_status pal_add_goals(pal_query *query)
{
    pal_motions *m = query->motions;
    m->count = 0;
    if (query->def->goal || query->ends.count > MOST_GOALS)
        return PALPA_OK;
    for (int i = 0; i < ATTEMPTS; i++)
        PAL_TRY(attempt(query));
    PAL_TRY(pal_check_added(query));
    for (size_t i = 0; i < m->count; i++) {
        const double *q = m->to + i * query->space->width;
        if (!m->blocked[i] && is_new(query, q))
            PAL_TRY(pal_add_waypoint(&query->ends, q, query->error));
    }
    return PALPA_OK;
}

palpa_status pal_find_goals(pal_query *query)
{
    if (!pal_make_reacher(query->space, query->def, &query->reacher))
        return PAL_NO_MEMORY(query->error);
    double *blocked = query->planner->spare[1];
    bool has_reached = false;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        PAL_TRY(pal_add_goals(query));
        if (query->ends.count > 1)
            return PALPA_OK;
        if (query->motions->count && !has_reached)
            memcpy(blocked, query->motions->to, query->space->width * sizeof *blocked);
        has_reached |= query->motions->count > 0;
        PAL_TRY(pal_report_search(&query->watch, 0, query->error));
        if (pal_time_left(&query->watch) < 0)
            break;
    }
    const pal_miss miss = query->reacher.least;
    if (has_reached)
        PAL_TRY(pal_name_contact(query, blocked, true));
    const bool is_late = query->attempts < (size_t)MOST_ROUNDS * ATTEMPTS;
    const palpa_plan_outcome outcome = is_late ? PALPA_OUT_OF_TIME : PALPA_GOAL_BLOCKED;
    if (has_reached)
        pal_give_up(query->path, outcome, "%s; none of %zu attempts at the pose was free",
                    query->path->reason, query->attempts);
    else
        pal_give_up(query->path, outcome,
                    "the pose is out of reach of %s: the best of %zu attempts missed it by %.3g m "
                    "and %.3g rad",
                    pal_link_label(query->space->robot, query->def->link).text, query->attempts,
                    miss.distance, miss.angle);
    return PALPA_OK;
}
