/* M / horizon^2 + D / horizon + K of a scene as it is now, on the host. Each free vertex is a node.
 * A free rigid body has two: its shift, and its turn times its radius. Ties and contacts are
 * springs, several times stiffer than what they hold. */
#ifndef PAL_HAPTICS_TANGENT_H
#define PAL_HAPTICS_TANGENT_H

#include "dynamics/world.h"
#include "haptics/compliance.h"
#include "haptics/sparse.h"

/* Zeroed but for the first two, it is empty. */
typedef struct pal_tangent {
    palpa_world *world;
    uint32_t scene;
    pal_sparse matrix;
    double unit;    /* N/m in a 1 of that, which is about a vertex's own stiffness */
    pal_subset all; /* its nodes */

    uint32_t first_slot, slot_count; /* which cover the scene's movable bodies */
    uint32_t *nodes;                 /* at each of those, or PAL_NO_NODE */
    pal_room numbers, rows, blocks, slices, neighbours, stiffness, constants, words, contacts;
    pal_room footings; /* a dvec for each body, by rank: how its mass, pins and holds resist a shift
                          of all of it */
    pal_pile holds;
    pal_buffer spans;
} pal_tangent;

/* A hash of all that the numbers of the nodes depend on. */
uint64_t pal_hash_nodes(const pal_tangent *tangent);

/* One of the rest that can change at a stroke: materials, ties, what is absent, and the horizon. */
uint64_t pal_hash_settings(const pal_tangent *tangent, const pal_compliance_query *query);

/* Whenever the first of those has changed. */
palpa_status pal_number_nodes(pal_tangent *tangent);

/* Fills in the matrix, which must have nodes. `concavity` is that of solids, as in body_span: cloth
 * would only wrinkle. Waits. */
palpa_status pal_take_tangent(pal_tangent *tangent, const pal_compliance_query *query,
                              double concavity);

static inline uint32_t pal_node_at(const pal_tangent *tangent, uint32_t slot)
{
    return slot - tangent->first_slot < tangent->slot_count
               ? tangent->nodes[slot - tangent->first_slot]
               : PAL_NO_NODE;
}

void pal_free_tangent(pal_tangent *tangent);

#endif
