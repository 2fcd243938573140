/* Sets of coordinates, in a k-d tree of their keys that finds the nearest. */
#ifndef PAL_PLANNING_NODES_H
#define PAL_PLANNING_NODES_H

#include "planning/space.h"

#define PAL_NO_NODE UINT32_MAX

/* With only its space set, it is empty. */
typedef struct pal_node_set {
    const pal_space *space;
    double *coordinates;
    size_t count, room;
    struct pal_node_cell *cells;
    float *keys; /* for each bucket, a row for each number of the key */
    uint32_t *members;
    size_t cell_count, bucket_count;
    float *key; /* working memory */
} pal_node_set;

typedef struct pal_neighbour {
    uint32_t node;
    float squared; /* the distance between the keys */
} pal_neighbour;

/* Until the next is added. */
static inline const double *pal_node_at(const pal_node_set *nodes, uint32_t node)
{
    return nodes->coordinates + node * nodes->space->width;
}

/* It gets the next number. `q` must not lie among the nodes. */
palpa_status pal_insert_node(pal_node_set *nodes, const double *q, palpa_error *error);

/* Up to `most`, the nearest first. Returns how many. Among very many nodes the effort is bounded,
 * and a nearer one may be missed. */
size_t pal_find_neighbours(const pal_node_set *nodes, const double *q, size_t most,
                           pal_neighbour *found);

void pal_free_node_set(pal_node_set *nodes);

#endif
