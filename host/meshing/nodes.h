/* The part of a body-centred lattice that lies in a solid, and the nodes next to that. It is found
 * by flooding from the surface, so the empty part of a thin shape's box costs nothing. */
#ifndef PAL_MESHING_NODES_H
#define PAL_MESHING_NODES_H

#include "meshing/mould.h"

enum {
    PAL_NODE_EDGES = 14,
    PAL_LONG_EDGES = 6 /* the first ones, which run along the axes */
};

/* In half cells. Short edge 6 + c runs up axis k if c has bit k. */
extern const int8_t pal_node_edges[PAL_NODE_EDGES][3];

typedef struct pal_node {
    int32_t at[3]; /* in half cells; all even, or all odd */
    bool inside;
    uint32_t next[PAL_NODE_EDGES]; /* only if it is inside */
} pal_node;

typedef struct pal_nodes {
    dvec origin, steps[3]; /* half a cell along each of three axes at right angles */
    pal_node *items;
    size_t count, room, inside_count;
    uint32_t *table;
    size_t table_size;
} pal_nodes;

/* Set `origin` and `steps` first, and zero the rest. Free the nodes even if this fails. */
palpa_status pal_flood_nodes(const pal_mould *mould, const pal_spots *seeds, pal_nodes *nodes);
void pal_free_nodes(pal_nodes *nodes);

dvec pal_node_place(const pal_nodes *nodes, size_t node);

#endif
