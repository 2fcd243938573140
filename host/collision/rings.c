/* The neighbours of each vertex, in order round it, for kernels/collision/fans.cl. */
#include <stdlib.h>

#include "collision/internal.h"
#include "collision/pass.h"
#include "geometry/topology.h"

/* Chains the far edges of a vertex's triangles, whichever way each is wound. Returns whether they
 * make one loop through different vertices. */
static bool chain_edges(uint32_t (*edges)[2], size_t count, const uint32_t *twins, uint32_t *ring)
{
    ring[0] = edges[0][0], ring[1] = edges[0][1];
    for (size_t k = 1; k < count; k++) {
        size_t next = k;
        while (next < count && edges[next][0] != ring[k] && edges[next][1] != ring[k])
            next++;
        if (next == count)
            return false;
        ring[k + 1] = edges[next][edges[next][0] == ring[k]];
        edges[next][0] = edges[k][0], edges[next][1] = edges[k][1];
    }
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < k; i++)
            if (twins ? twins[ring[i]] == twins[ring[k]] : ring[i] == ring[k])
                return false;
    return ring[count] == ring[0];
}

/* Returns the ring's length, or 0 if the vertex has none that fits. */
static uint32_t find_ring(const uint32_t *triangles, const pal_lists *at, const uint32_t *twins,
                          uint32_t v, uint32_t *ring)
{
    uint32_t count = at->first[v + 1] - at->first[v], edges[PAL_RING][2];
    bool fits = count >= 3 && count < PAL_RING;
    for (uint32_t k = 0; fits && k < count; k++) {
        const uint32_t corner = at->items[at->first[v] + k];
        for (uint32_t end = 0; end < 2; end++) {
            const uint32_t other = edges[k][end] =
                triangles[corner / 3 * 3 + (corner + 1 + end) % 3];
            fits &= twins ? twins[other] != twins[v] : other != v;
        }
    }
    if (!fits || !chain_edges(edges, count, twins, ring))
        count = 0, ring[0] = v;
    for (uint32_t k = count; k < PAL_RING; k++)
        ring[k] = ring[0];
    return count;
}

static palpa_status list_rings(palpa_hierarchy *tree, const uint32_t *triangles, pal_lists *at,
                               uint32_t *rings, uint32_t *lengths)
{
    const size_t count = tree->info.vertex_count, size = pal_padded(count) * sizeof(uint32_t);
    PAL_TRY(pal_list_corners(triangles, tree->shape.count, 3, count, at, pal_error(tree->context)));
    for (uint32_t v = 0; v < count; v++)
        lengths[v] = find_ring(triangles, at, tree->welds.twins, v, rings + PAL_RING * (size_t)v);
    PAL_TRY(pal_upload(tree->context, &tree->welds.rings, PAL_RING * size, rings));
    return pal_upload(tree->context, &tree->welds.ring_lengths, size, lengths);
}

palpa_status pal_find_rings(palpa_hierarchy *tree)
{
    if (tree->welds.ring_lengths.size || tree->shape.count == 0)
        return PALPA_OK;
    PAL_TRY(pal_find_welds(tree));
    const size_t count = pal_padded(tree->info.vertex_count);
    uint32_t *rings = calloc(count, PAL_RING * sizeof *rings), *triangles = NULL;
    uint32_t *lengths = calloc(count, sizeof *lengths);
    pal_lists at = {0};
    palpa_status status = rings && lengths ? pal_read_triangles(tree, &triangles)
                                           : PAL_NO_MEMORY(pal_error(tree->context));
    if (status == PALPA_OK)
        status = list_rings(tree, triangles, &at, rings, lengths);
    if (status != PALPA_OK)
        pal_release(tree->context, &tree->welds.ring_lengths);
    pal_free_lists(&at);
    free(triangles);
    free(rings);
    free(lengths);
    return status;
}
