#include "planning/roadmap.h"

#include "geometry/queue.h"
#include "geometry/sets.h"
#include "meshing/room.h"
#include "runtime/error.h"

/* Of the robot's reach: nodes that are nearer to each other are one. */
#define SAME 0x1p-44

enum {
    TWINS = 4 /* nodes whose keys may be too like each other to tell apart */
};

typedef struct pal_road {
    uint32_t to, earlier; /* the second is another road from the same node */
    double length;
} road;

palpa_status pal_enter_node(pal_roadmap *map, const double *q, double *spare, uint32_t *node,
                            palpa_error *error)
{
    const pal_space *space = map->nodes.space;
    pal_neighbour near[TWINS];
    const size_t found = pal_find_neighbours(&map->nodes, q, TWINS, near);
    for (size_t i = 0; i < found; i++) {
        *node = near[i].node;
        memcpy(spare, pal_node_at(&map->nodes, *node), space->width * sizeof *spare);
        pal_wind_near(space, q, spare);
        if (pal_space_distance(space, q, spare) <= SAME * space->reach)
            return PALPA_OK;
    }
    *node = (uint32_t)map->nodes.count;
    if (!PAL_FIND_ROOM(map->leads, map->lead_room, map->nodes.count + 1) ||
        !PAL_FIND_ROOM(map->last_roads, map->last_room, map->nodes.count + 1))
        return PAL_NO_MEMORY(error);
    map->leads[*node] = *node;
    map->last_roads[*node] = PAL_NO_NODE;
    return pal_insert_node(&map->nodes, q, error);
}

bool pal_has_road(const pal_roadmap *map, uint32_t a, uint32_t b)
{
    uint32_t r = map->last_roads[a];
    while (r != PAL_NO_NODE && map->roads[r].to != b)
        r = map->roads[r].earlier;
    return r != PAL_NO_NODE;
}

palpa_status pal_add_road(pal_roadmap *map, uint32_t a, uint32_t b, double length,
                          palpa_error *error)
{
    if (!PAL_FIND_ROOM(map->roads, map->road_room, map->road_count + 2))
        return PAL_NO_MEMORY(error);
    const uint32_t ends[2] = {a, b};
    for (int k = 0; k < 2; k++) {
        map->roads[map->road_count] = (road){ends[!k], map->last_roads[ends[k]], length};
        map->last_roads[ends[k]] = (uint32_t)map->road_count++;
    }
    pal_join_sets(map->leads, a, b);
    return PALPA_OK;
}

/* Dijkstra's search, from the nodes in the queue. A cost below 0 marks a node as done. */
static palpa_status spread(const pal_roadmap *map, uint32_t start, pal_queue *queue, double *costs,
                           uint32_t *nexts, palpa_error *error)
{
    for (uint32_t node = pal_dequeue(queue); node != start; node = pal_dequeue(queue)) {
        for (uint32_t r = map->last_roads[node]; r != PAL_NO_NODE && costs[node] >= 0;
             r = map->roads[r].earlier) {
            const uint32_t other = map->roads[r].to;
            const double cost = costs[node] + map->roads[r].length;
            if (cost < costs[other]) {
                costs[other] = cost, nexts[other] = node;
                PAL_TRY(pal_enqueue(queue, other, cost, error));
            }
        }
        costs[node] = -1;
    }
    return PALPA_OK;
}

palpa_status pal_find_way(const pal_roadmap *map, uint32_t start, const uint32_t *goals,
                          size_t goal_count, uint32_t *nexts, palpa_error *error)
{
    double *costs = malloc(map->nodes.count * sizeof *costs);
    if (!costs)
        return PAL_NO_MEMORY(error);
    for (size_t i = 0; i < map->nodes.count; i++)
        costs[i] = INFINITY;
    pal_queue queue = {0};
    palpa_status status = PALPA_OK;
    for (size_t i = 0; i < goal_count && status == PALPA_OK; i++) {
        costs[goals[i]] = 0, nexts[goals[i]] = PAL_NO_NODE;
        status = pal_enqueue(&queue, goals[i], 0, error);
    }
    if (status == PALPA_OK)
        status = spread(map, start, &queue, costs, nexts, error);
    free(queue.items);
    free(costs);
    return status;
}

void pal_clear_roadmap(pal_roadmap *map)
{
    pal_free_node_set(&map->nodes);
    free(map->leads);
    free(map->last_roads);
    free(map->roads);
    *map = (pal_roadmap){.nodes = map->nodes};
}
