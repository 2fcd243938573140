/* The inside of a planner, and the stages of a query. A stage that settles the query sets the
 * path's outcome. */
#ifndef PAL_PLANNING_QUERY_H
#define PAL_PLANNING_QUERY_H

#include "palpa/planner.h"
#include "planning/nodes.h"
#include "planning/path.h"
#include "planning/reach.h"
#include "planning/roadmap.h"
#include "planning/shells.h"
#include "planning/watch.h"

/* Motions that are checked together. */
typedef struct pal_motions {
    double *from, *to;
    bool *blocked;
    size_t count, room;
} pal_motions;

struct palpa_planner {
    palpa_context *context;
    palpa_sweeper *sweeper;
    char **object_names; /* NULL, or one for each, and then a NULL */
    pal_space space;
    pal_enclosures enclosures;
    pal_motions motions;
    pal_roadmap roadmap;
    double *spare[3]; /* each has room for coordinates, and lasts until the next stage */
};

typedef struct pal_query {
    palpa_planner *planner;
    const palpa_plan_def *def;
    const pal_space *space;
    pal_motions *motions;
    palpa_error *error;
    pal_watch watch;
    pal_dice dice;
    palpa_path ends; /* the start, and then the goals */
    palpa_path *path;
    size_t checked; /* motions */
    bool has_looked_inside, has_tried_ball;
    pal_reacher reacher;
    size_t attempts; /* at the pose */
} pal_query;

static inline double *pal_waypoint(const palpa_path *path, size_t i)
{
    return path->waypoints + i * path->width;
}

static inline bool pal_is_settled(const pal_query *query)
{
    return query->path->outcome != PALPA_NOT_PLANNED;
}

/* Adds one to query->motions, with its wheels going the shorter way. */
palpa_status pal_add_motion(pal_query *query, const double *from, const double *to);

/* Fills in `blocked`, which a motion that pal_may_move() forbids is too. */
palpa_status pal_check_added(pal_query *query);

/* Adds one to the path, with its wheels going the shorter way. */
palpa_status pal_extend_path(pal_query *query, const double *q);

/* Reports progress, and settles the query if the time is over or there can be no path. */
palpa_status pal_keep_watch(pal_query *query);

/* Gives up, and says what touches what. */
palpa_status pal_name_contact(pal_query *query, const double *q, bool is_goal);

/* Gives up if a closed obstacle holds a part, as pal_find_enclosed() sees it. */
palpa_status pal_look_inside(pal_query *query, bool is_quick);

/* Gives up if the ball within a floating root link has no route. */
palpa_status pal_look_for_bottleneck(pal_query *query);

/* For a pose: finds its first goals, or gives up; and tries for a few more, if there is a pose. */
palpa_status pal_find_goals(pal_query *query);
palpa_status pal_add_goals(pal_query *query);

/* Lists the ends, and tries the straight motions between them. */
palpa_status pal_find_ends(pal_query *query);

/* `roots` is NULL, or holds more of them for the start's tree and for the goals'. The path then
 * leads from any root of the one to any of the other. */
palpa_status pal_grow_trees(pal_query *query, const palpa_path *roots);

/* Finds the path in the planner's roadmap, which it extends as far as is needed. */
palpa_status pal_follow_roadmap(pal_query *query);

palpa_status pal_shorten_path(pal_query *query);

#endif
