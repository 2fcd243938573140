#include "meshing/nodes.h"

#include "geometry/hash.h"
#include "meshing/room.h"
#include "palpa/inside.h"

const int8_t pal_node_edges[PAL_NODE_EDGES][3] = {
    {2, 0, 0},   {-2, 0, 0},  {0, 2, 0},  {0, -2, 0},  {0, 0, 2},  {0, 0, -2}, {-1, -1, -1},
    {1, -1, -1}, {-1, 1, -1}, {1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {-1, 1, 1}, {1, 1, 1}};

dvec pal_node_place(const pal_nodes *nodes, size_t node)
{
    dvec place = nodes->origin;
    for (size_t k = 0; k < 3; k++)
        place = dvec_add(place, dvec_scale(nodes->steps[k], nodes->items[node].at[k]));
    return place;
}

static uint32_t *find_slot(const pal_nodes *nodes, const int32_t at[3])
{
    const uint64_t key = (uint64_t)at[0] + ((uint64_t)at[1] << 21) + ((uint64_t)at[2] << 42);
    for (size_t slot = pal_mix_bits(key);; slot++) {
        uint32_t *entry = &nodes->table[slot & (nodes->table_size - 1)];
        if (*entry == PAL_EMPTY_SLOT || !memcmp(nodes->items[*entry].at, at, 3 * sizeof *at))
            return entry;
    }
}

/* For one more node and all of its neighbours. */
static bool make_room(pal_nodes *nodes)
{
    const size_t count = nodes->count + PAL_NODE_EDGES;
    if (!PAL_FIND_ROOM(nodes->items, nodes->room, count))
        return false;
    if (2 * count <= nodes->table_size)
        return true;
    free(nodes->table);
    nodes->table_size = pal_table_size(2 * count);
    nodes->table = malloc(nodes->table_size * sizeof *nodes->table);
    if (!nodes->table)
        return false;
    memset(nodes->table, 0xff, nodes->table_size * sizeof *nodes->table);
    for (uint32_t n = 0; n < nodes->count; n++)
        *find_slot(nodes, nodes->items[n].at) = n;
    return true;
}

static uint32_t find_node(pal_nodes *nodes, const int32_t at[3])
{
    uint32_t *entry = find_slot(nodes, at);
    if (*entry == PAL_EMPTY_SLOT) {
        *entry = (uint32_t)nodes->count++;
        nodes->items[*entry] = (pal_node){.at = {at[0], at[1], at[2]}};
    }
    return *entry;
}

/* Adds the corner and the centre of a cell that are nearest to the place. */
static void sow(pal_nodes *nodes, dvec place)
{
    int32_t corner[3], centre[3];
    for (size_t k = 0; k < 3; k++) {
        const dvec step = nodes->steps[k];
        const double cells =
            dvec_dot(dvec_sub(place, nodes->origin), step) / (2 * dvec_dot(step, step));
        corner[k] = 2 * (int32_t)floor(cells + 0.5);
        centre[k] = 2 * (int32_t)floor(cells) + 1;
    }
    find_node(nodes, corner);
    find_node(nodes, centre);
}

static bool spread(pal_nodes *nodes, size_t n)
{
    if (!make_room(nodes))
        return false;
    pal_node *node = &nodes->items[n];
    node->inside = true;
    nodes->inside_count++;
    for (size_t e = 0; e < PAL_NODE_EDGES; e++) {
        const int8_t *edge = pal_node_edges[e];
        node->next[e] = find_node(nodes, (int32_t[]){node->at[0] + edge[0], node->at[1] + edge[1],
                                                     node->at[2] + edge[2]});
    }
    return true;
}

/* Tests the nodes from `first` on, and adds the neighbours of those that are inside. */
static palpa_status take_wave(const pal_mould *mould, pal_nodes *nodes, size_t first)
{
    palpa_error *error = pal_error(mould->context);
    const size_t count = nodes->count - first;
    double *places = calloc(3 * count, sizeof *places);
    uint32_t *inside = calloc(count, sizeof *inside);
    palpa_status status = places && inside ? PALPA_OK : PAL_NO_MEMORY(error);
    for (size_t i = 0; status == PALPA_OK && i < count; i++)
        dvec_put(places, i, pal_node_place(nodes, first + i));
    if (status == PALPA_OK)
        status = palpa_find_inside(mould->tree, palpa_doubles(places, count),
                                   palpa_indices(inside, count));
    for (size_t i = 0; status == PALPA_OK && i < count; i++)
        if (inside[i] && !spread(nodes, first + i))
            status = PAL_NO_MEMORY(error);
    free(places);
    free(inside);
    return status;
}

palpa_status pal_flood_nodes(const pal_mould *mould, const pal_spots *seeds, pal_nodes *nodes)
{
    for (size_t i = 0; i < seeds->count; i++) {
        if (!make_room(nodes))
            return PAL_NO_MEMORY(pal_error(mould->context));
        sow(nodes, seeds->items[i].place);
    }
    for (size_t first = 0; first < nodes->count;) {
        const size_t end = nodes->count;
        PAL_TRY(take_wave(mould, nodes, first));
        first = end;
    }
    return PALPA_OK;
}

void pal_free_nodes(pal_nodes *nodes)
{
    free(nodes->items);
    free(nodes->table);
}
