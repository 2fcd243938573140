#include "planning/nodes.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"

enum {
    BUCKET = 32,      /* nodes in a leaf */
    MOST_BUCKETS = 48 /* that one search reads */
};

typedef struct pal_node_cell {
    uint32_t first; /* of its two children; 0 in a leaf */
    uint32_t axis, bucket, count;
    float split;
} cell;

typedef struct search {
    const pal_node_set *nodes;
    pal_neighbour *found;
    size_t count, most, buckets_left;
} search;

static float *keys_of(const pal_node_set *nodes, size_t bucket)
{
    return nodes->keys + bucket * BUCKET * nodes->space->key_size;
}

static void put(pal_node_set *nodes, cell *leaf, uint32_t node, const float *key, size_t stride)
{
    float *column = keys_of(nodes, leaf->bucket) + leaf->count;
    for (size_t k = 0; k < nodes->space->key_size; k++)
        column[k * BUCKET] = key[k * stride];
    nodes->members[(size_t)leaf->bucket * BUCKET + leaf->count++] = node;
}

static uint32_t new_bucket(pal_node_set *nodes)
{
    memset(keys_of(nodes, nodes->bucket_count), 0,
           BUCKET * nodes->space->key_size * sizeof *nodes->keys);
    return (uint32_t)nodes->bucket_count++;
}

static uint32_t widest_axis(const pal_node_set *nodes, const float *keys)
{
    uint32_t axis = 0;
    float widest = 0;
    for (uint32_t k = 0; k < nodes->space->key_size; k++, keys += BUCKET) {
        float low = *keys, high = *keys;
        for (size_t i = 1; i < BUCKET; i++) {
            low = keys[i] < low ? keys[i] : low;
            high = keys[i] > high ? keys[i] : high;
        }
        if (high - low > widest)
            widest = high - low, axis = k;
    }
    return axis;
}

/* Halves a full leaf at its median. Equal keys may go either way. */
static void split(pal_node_set *nodes, cell *leaf)
{
    const float *keys = keys_of(nodes, leaf->bucket);
    leaf->axis = widest_axis(nodes, keys);
    float row[BUCKET];
    memcpy(row, keys + (size_t)leaf->axis * BUCKET, sizeof row);
    leaf->first = (uint32_t)nodes->cell_count;
    cell *halves = nodes->cells + leaf->first;
    halves[0] = (cell){.bucket = leaf->bucket};
    halves[1] = (cell){.bucket = new_bucket(nodes)};
    nodes->cell_count += 2;
    for (size_t i = 0; i < BUCKET; i++) {
        size_t rank = 0;
        for (size_t k = 0; k < BUCKET; k++)
            rank += row[k] < row[i] || (row[k] == row[i] && k < i);
        if (rank == BUCKET / 2)
            leaf->split = row[i];
        put(nodes, halves + (rank >= BUCKET / 2), nodes->members[(size_t)leaf->bucket * BUCKET + i],
            keys + i, BUCKET);
    }
}

/* Every leaf but the first is at least half full. */
static bool make_room(pal_node_set *nodes)
{
    const size_t room = nodes->room ? 2 * nodes->room : 2 * (size_t)BUCKET;
    const size_t buckets = 2 * room / BUCKET + 1, key_size = nodes->space->key_size;
    if (!pal_regrow(&nodes->coordinates, room * nodes->space->width, sizeof(double)) ||
        !pal_regrow(&nodes->cells, 2 * buckets, sizeof(cell)) ||
        !pal_regrow(&nodes->keys, buckets * BUCKET * key_size, sizeof(float)) ||
        !pal_regrow(&nodes->members, buckets * BUCKET, sizeof(uint32_t)) ||
        !pal_regrow(&nodes->key, 2 * key_size, sizeof(float)))
        return false;
    nodes->room = room;
    if (nodes->cell_count == 0)
        nodes->cells[nodes->cell_count++] = (cell){.bucket = new_bucket(nodes)};
    return true;
}

palpa_status pal_insert_node(pal_node_set *nodes, const double *q, palpa_error *error)
{
    if (nodes->count == nodes->room && !make_room(nodes))
        return PAL_NO_MEMORY(error);
    const size_t width = nodes->space->width;
    memcpy(nodes->coordinates + nodes->count * width, q, width * sizeof *q);
    pal_space_key(nodes->space, q, nodes->key);
    cell *c = nodes->cells;
    while (c->first)
        c = nodes->cells + c->first + (nodes->key[c->axis] >= c->split);
    put(nodes, c, (uint32_t)nodes->count++, nodes->key, 1);
    if (c->count == BUCKET)
        split(nodes, c);
    return PALPA_OK;
}

static bool would_count(const search *s, float squared)
{
    return s->count < s->most || squared < s->found[s->most - 1].squared;
}

static void read_leaf(search *s, const cell *leaf)
{
    const float *row = keys_of(s->nodes, leaf->bucket);
    float squares[BUCKET] = {0};
    for (size_t k = 0; k < s->nodes->space->key_size; k++, row += BUCKET) {
        const float own = s->nodes->key[k];
        for (size_t i = 0; i < BUCKET; i++)
            squares[i] += (row[i] - own) * (row[i] - own);
    }
    for (size_t i = 0; i < leaf->count; i++) {
        if (!would_count(s, squares[i]))
            continue;
        size_t at = s->count < s->most ? s->count++ : s->most - 1;
        for (; at > 0 && s->found[at - 1].squared > squares[i]; at--)
            s->found[at] = s->found[at - 1];
        s->found[at] =
            (pal_neighbour){s->nodes->members[(size_t)leaf->bucket * BUCKET + i], squares[i]};
    }
    s->buckets_left--;
}

/* `squared` is the distance to the cell. Its part along each axis is kept after the key. */
// NOLINTNEXTLINE(misc-no-recursion): each level took 16 nodes to make, and they come at random
static void descend(search *s, const cell *c, float squared)
{
    if (!c->first) {
        read_leaf(s, c);
        return;
    }
    float *offset = s->nodes->key + s->nodes->space->key_size + c->axis;
    const float beyond = s->nodes->key[c->axis] - c->split, before = *offset;
    descend(s, s->nodes->cells + c->first + (beyond >= 0), squared);
    squared += beyond * beyond - before;
    if (s->buckets_left > 0 && would_count(s, squared)) {
        *offset = beyond * beyond;
        descend(s, s->nodes->cells + c->first + (beyond < 0), squared);
        *offset = before;
    }
}

size_t pal_find_neighbours(const pal_node_set *nodes, const double *q, size_t most,
                           pal_neighbour *found)
{
    if (nodes->count == 0)
        return 0;
    search s = {nodes, found, 0, most, MOST_BUCKETS};
    pal_space_key(nodes->space, q, nodes->key);
    memset(nodes->key + nodes->space->key_size, 0, nodes->space->key_size * sizeof *nodes->key);
    descend(&s, nodes->cells, 0);
    return s.count;
}

void pal_free_node_set(pal_node_set *nodes)
{
    free(nodes->coordinates);
    free(nodes->cells);
    free(nodes->keys);
    free(nodes->members);
    free(nodes->key);
    *nodes = (pal_node_set){.space = nodes->space};
}
