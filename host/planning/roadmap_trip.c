/* A query in the roadmap. Its ends are linked to their neighbours. If that does not join them,
 * random nodes are added; and then trees grow from all that each end reaches, and the way that they
 * find is kept. So a narrow passage is searched for only once. */
#include "geometry/sets.h"
#include "meshing/room.h"
#include "planning/query.h"

enum {
    NEIGHBOURS = 4,       /* that a node tries */
    SAMPLES = 32,         /* for a query that finds no way */
    MOST_SAMPLES = 1024,  /* for all of them */
    MOST_NODES = 1 << 16, /* after which the roadmap starts afresh */
    MOST_LINKS = 256      /* in a batch */
};

typedef struct trip {
    pal_query *query;
    pal_roadmap *map;
    uint32_t start, *goals; /* the nodes of the query's ends */
    size_t goal_count, goal_room;
    uint32_t *nexts;
    palpa_path roots[2];
} trip;

static palpa_status enter(trip *t, const double *q, uint32_t *node)
{
    return pal_enter_node(t->map, q, t->query->planner->spare[0], node, t->query->error);
}

static palpa_status add_road(trip *t, const uint32_t nodes[2], const double *from, const double *to)
{
    if (nodes[0] == nodes[1] || pal_has_road(t->map, nodes[0], nodes[1]))
        return PALPA_OK;
    return pal_add_road(t->map, nodes[0], nodes[1], pal_space_distance(t->query->space, from, to),
                        t->query->error);
}

static bool lists(uint32_t (*links)[2], size_t count, uint32_t a, uint32_t b)
{
    for (size_t i = 0; i < count; i++)
        if (links[i][0] == a && links[i][1] == b)
            return true;
    return false;
}

/* Tries the motions from the next of the new nodes to their neighbours. */
static palpa_status link_batch(trip *t)
{
    pal_roadmap *map = t->map;
    pal_motions *m = t->query->motions;
    uint32_t links[MOST_LINKS][2];
    for (m->count = 0; map->linked < map->nodes.count && m->count + NEIGHBOURS < MOST_LINKS;) {
        const uint32_t own = (uint32_t)map->linked++;
        const double *q = pal_node_at(&map->nodes, own);
        pal_neighbour near[NEIGHBOURS + 1];
        const size_t found = pal_find_neighbours(&map->nodes, q, NEIGHBOURS + 1, near);
        for (size_t i = 0; i < found; i++) {
            const uint32_t other = near[i].node;
            if (other == own || pal_has_road(map, own, other) || lists(links, m->count, other, own))
                continue;
            links[m->count][0] = own, links[m->count][1] = other;
            PAL_TRY(pal_add_motion(t->query, q, pal_node_at(&map->nodes, other)));
        }
    }
    PAL_TRY(pal_check_added(t->query));
    const pal_space *space = t->query->space;
    for (size_t i = 0; i < m->count; i++) {
        const double *from = m->from + i * space->width, *to = m->to + i * space->width;
        if (!m->blocked[i])
            PAL_TRY(add_road(t, links[i], from, to));
    }
    return PALPA_OK;
}

/* The trees may have added goals. */
static palpa_status link_ends(trip *t)
{
    const palpa_path *ends = &t->query->ends;
    if (!PAL_FIND_ROOM(t->goals, t->goal_room, ends->count))
        return PAL_NO_MEMORY(t->query->error);
    for (; t->goal_count + 1 < ends->count; t->goal_count++)
        PAL_TRY(enter(t, pal_waypoint(ends, t->goal_count + 1), t->goals + t->goal_count));
    while (t->map->linked < t->map->nodes.count)
        PAL_TRY(link_batch(t));
    return PALPA_OK;
}

/* Whether roads join the node to the start, or else to a goal. */
static bool reaches(const trip *t, uint32_t node, bool goal)
{
    const uint32_t *ends = goal ? t->goals : &t->start;
    for (size_t i = 0; i < (goal ? t->goal_count : 1); i++)
        if (pal_set_of(t->map->leads, ends[i]) == pal_set_of(t->map->leads, node))
            return true;
    return false;
}

static palpa_status add_samples(trip *t)
{
    pal_query *query = t->query;
    pal_motions *m = query->motions;
    double *q = query->planner->spare[0];
    t->map->samples += SAMPLES;
    for (m->count = 0; m->count < SAMPLES;) {
        pal_sample_space(query->space, &query->dice, q);
        PAL_TRY(pal_add_motion(query, q, q));
    }
    PAL_TRY(pal_check_added(query));
    uint32_t node;
    for (size_t i = 0; i < m->count; i++)
        if (!m->blocked[i])
            PAL_TRY(enter(t, m->to + i * query->space->width, &node));
    return PALPA_OK;
}

/* Leaves the query settled only if the trees gave up. */
static palpa_status bridge(trip *t)
{
    pal_query *query = t->query;
    for (int side = 0; side < 2; side++) {
        palpa_free_path(t->roots + side);
        t->roots[side].width = query->space->width;
        for (uint32_t node = 0; node < t->map->nodes.count; node++)
            if (reaches(t, node, side))
                PAL_TRY(pal_add_waypoint(t->roots + side, pal_node_at(&t->map->nodes, node),
                                         query->error));
    }
    PAL_TRY(pal_grow_trees(query, t->roots));
    palpa_path *path = query->path;
    if (path->outcome != PALPA_PATH_FOUND)
        return PALPA_OK;
    uint32_t nodes[2] = {0};
    for (size_t i = 0; i < path->count; i++, nodes[0] = nodes[1]) {
        PAL_TRY(enter(t, pal_waypoint(path, i), nodes + 1));
        if (i > 0)
            PAL_TRY(add_road(t, nodes, pal_waypoint(path, i - 1), pal_waypoint(path, i)));
    }
    palpa_free_path(path);
    path->width = query->space->width;
    return PALPA_OK;
}

/* Its ends are the query's own, from which the nodes may differ by rounding. */
static palpa_status trace_way(trip *t)
{
    pal_query *query = t->query;
    t->nexts = malloc(t->map->nodes.count * sizeof *t->nexts);
    if (!t->nexts)
        return PAL_NO_MEMORY(query->error);
    PAL_TRY(pal_find_way(t->map, t->start, t->goals, t->goal_count, t->nexts, query->error));
    PAL_TRY(pal_extend_path(query, query->def->start));
    uint32_t node = t->start;
    for (; t->nexts[node] != PAL_NO_NODE; node = t->nexts[node])
        if (node != t->start)
            PAL_TRY(pal_extend_path(query, pal_node_at(&t->map->nodes, node)));
    size_t goal = 0;
    while (t->goals[goal] != node)
        goal++;
    query->path->outcome = PALPA_PATH_FOUND;
    return pal_extend_path(query, pal_waypoint(&query->ends, goal + 1));
}

static palpa_status travel(trip *t)
{
    PAL_TRY(enter(t, t->query->def->start, &t->start));
    for (size_t attempt = 0; !pal_is_settled(t->query); attempt++) {
        PAL_TRY(link_ends(t));
        if (reaches(t, t->start, true))
            return trace_way(t);
        if (attempt == 0 && t->map->samples < MOST_SAMPLES) {
            PAL_TRY(add_samples(t));
            continue;
        }
        PAL_TRY(pal_keep_watch(t->query));
        if (!pal_is_settled(t->query))
            PAL_TRY(bridge(t));
    }
    return PALPA_OK;
}

palpa_status pal_follow_roadmap(pal_query *query)
{
    trip t = {query, .map = &query->planner->roadmap};
    if (t.map->nodes.count > MOST_NODES)
        pal_clear_roadmap(t.map);
    const palpa_status status = travel(&t);
    free(t.goals);
    free(t.nexts);
    for (int side = 0; side < 2; side++)
        palpa_free_path(t.roots + side);
    return status;
}
