/* What the stages of a query share. */
#include "planning/query.h"

#include <string.h>

enum {
    EASY_MOTIONS = 1000 /* after which it is worth a launch to learn that there is no path */
};

/* A search has gone on for long after this share of its limit, or after so many seconds. */
static const double long_share = 0.1, long_time = 0.5;

palpa_status pal_add_motion(pal_query *query, const double *from, const double *to)
{
    pal_motions *m = query->motions;
    const size_t width = query->space->width, size = width * sizeof *from;
    if (m->count == m->room) {
        const size_t room = 2 * m->room + 64;
        if (!pal_regrow(&m->from, room, size) || !pal_regrow(&m->to, room, size) ||
            !pal_regrow(&m->blocked, room, sizeof *m->blocked))
            return PAL_NO_MEMORY(query->error);
        m->room = room;
    }
    memcpy(m->from + m->count * width, from, size);
    memcpy(m->to + m->count * width, to, size);
    pal_wind_near(query->space, from, m->to + m->count++ * width);
    return PALPA_OK;
}

palpa_status pal_check_added(pal_query *query)
{
    pal_motions *m = query->motions;
    const size_t width = query->space->width;
    query->checked += m->count;
    PAL_TRY(palpa_check_motions(query->planner->sweeper, m->from, m->to, m->count, m->blocked));
    for (size_t i = 0; i < m->count; i++)
        m->blocked[i] |= !pal_may_move(query->space, m->from + i * width, m->to + i * width);
    return PALPA_OK;
}

palpa_status pal_extend_path(pal_query *query, const double *q)
{
    palpa_path *path = query->path;
    PAL_TRY(pal_add_waypoint(path, q, query->error));
    if (path->count > 1)
        pal_wind_near(query->space, pal_waypoint(path, path->count - 2),
                      pal_waypoint(path, path->count - 1));
    return PALPA_OK;
}

palpa_status pal_keep_watch(pal_query *query)
{
    const bool is_late = pal_time_left(&query->watch) < 0;
    if (!query->has_looked_inside && (is_late || query->checked > EASY_MOTIONS))
        PAL_TRY(pal_look_inside(query, false));
    if (!pal_is_settled(query) && !query->has_tried_ball &&
        pal_time_gone(&query->watch) > fmin(long_share * query->def->search.time_limit, long_time))
        PAL_TRY(pal_look_for_bottleneck(query));
    if (!pal_is_settled(query) && is_late)
        pal_give_up(query->path, PALPA_OUT_OF_TIME, "no path was found in %g s; there may be none",
                    query->def->search.time_limit);
    return pal_report_search(&query->watch, 0, query->error);
}
