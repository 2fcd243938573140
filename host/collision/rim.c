#include "collision/rim.h"

#include <stdlib.h>

#include "geometry/topology.h"
#include "runtime/error.h"

/* Edge 3 t + k is triangle t without corner k, as pal_match_faces() numbers them. */
typedef struct edges {
    const uint32_t *triangles;
    size_t count, vertex_count;
    uint32_t *next; /* the rings of edges with the same ends */
} edges;

static uint32_t tail_of(const edges *e, uint32_t edge)
{
    return e->triangles[edge % 3 == 2 ? edge - 2 : edge + 1];
}

static uint32_t head_of(const edges *e, uint32_t edge)
{
    return e->triangles[edge % 3 == 0 ? edge + 2 : edge - 1];
}

static bool starts_ring(const edges *e, uint32_t edge)
{
    return e->next[edge] >= edge && tail_of(e, edge) != head_of(e, edge);
}

static bool is_repeat(const uint32_t *repeats, uint32_t triangle)
{
    return repeats && (repeats[triangle / 32] >> triangle % 32 & 1);
}

/* Triangles are the same if they are in one ring and have the same third corner. A ring runs from
 * its last edge down to its first. seen[v] is one more than the latest edge that faces v. */
static bool mark_repeats(const edges *e, uint32_t *seen, uint32_t *repeats)
{
    bool any = false;
    for (uint32_t first = 0; first < e->count; first++) {
        if (e->next[first] <= first || !starts_ring(e, first))
            continue;
        uint32_t edge = first;
        do {
            edge = e->next[edge];
            const uint32_t later = seen[e->triangles[edge]];
            if (later && (later - 1) / 3 != edge / 3) {
                repeats[(later - 1) / 3 / 32] |= 1U << (later - 1) / 3 % 32;
                any = true;
            }
            seen[e->triangles[edge]] = edge + 1;
        } while (edge != first);
        do {
            edge = e->next[edge];
            seen[e->triangles[edge]] = 0;
        } while (edge != first);
    }
    return any;
}

/* Lists the ends of the open edges, each as often as it fails to cancel, and returns the count. */
static size_t list_open_edges(const edges *e, const uint32_t *repeats, uint32_t *tails,
                              uint32_t *heads)
{
    size_t count = 0;
    for (uint32_t first = 0; first < e->count; first++) {
        if (!starts_ring(e, first))
            continue;
        const uint32_t tail = tail_of(e, first), head = head_of(e, first);
        int net = 0;
        uint32_t edge = first;
        do {
            edge = e->next[edge];
            if (!is_repeat(repeats, edge / 3))
                net += tail_of(e, edge) == tail ? 1 : -1;
        } while (edge != first);
        for (int left = abs(net); left > 0; left--, count++) {
            tails[count] = net > 0 ? tail : head;
            heads[count] = net > 0 ? head : tail;
        }
    }
    return count;
}

static void cut_last_loop(pal_rim *rim, size_t first)
{
    for (const size_t end = rim->length - 1; first < end; first += PAL_STRETCH)
        rim->stretches[rim->stretch_count++] =
            (pal_stretch){.first = (uint)first,
                          .last = (uint)(first + PAL_STRETCH < end ? first + PAL_STRETCH : end)};
}

/* As many open edges leave each vertex as reach it, so a path can only end where it began. A
 * loop has at least three edges. */
static palpa_status join_loops(const uint32_t *tails, const uint32_t *heads, size_t count,
                               size_t vertex_count, uint32_t *taken, pal_rim *rim,
                               palpa_error *error)
{
    pal_lists leaving;
    rim->loops = malloc((count + count / 3 + 1) * sizeof *rim->loops);
    rim->stretches = malloc((count / 3 + 1) * sizeof *rim->stretches);
    if (!rim->loops || !rim->stretches)
        return PAL_NO_MEMORY(error);
    PAL_TRY(pal_list_corners(tails, count, 1, vertex_count, &leaving, error));
    for (uint32_t start = 0; start < vertex_count; start++) {
        while (leaving.first[start] + taken[start] < leaving.first[start + 1]) {
            const size_t first = rim->length;
            uint32_t v = rim->loops[rim->length++] = start;
            do {
                v = heads[leaving.items[leaving.first[v] + taken[v]++]];
                rim->loops[rim->length++] = v;
            } while (v != start);
            cut_last_loop(rim, first);
        }
    }
    pal_free_lists(&leaving);
    return PALPA_OK;
}

/* `ends` has room for two numbers an edge, and `zeros` for one a vertex. */
static palpa_status find_rim(const edges *e, uint32_t *ends, uint32_t *zeros, pal_rim *rim,
                             palpa_error *error)
{
    uint32_t *tails = ends, *heads = ends + e->count;
    PAL_TRY(pal_match_faces(e->triangles, e->count / 3, 3, e->vertex_count, e->next, error));
    /* Two parts that share a wall each need their copy of it. */
    if (!mark_repeats(e, zeros, rim->repeats) ||
        list_open_edges(e, rim->repeats, tails, heads) > list_open_edges(e, NULL, tails, heads)) {
        free(rim->repeats);
        rim->repeats = NULL;
    }
    const size_t count = list_open_edges(e, rim->repeats, tails, heads);
    return join_loops(tails, heads, count, e->vertex_count, zeros, rim, error);
}

palpa_status pal_find_rim(const uint32_t *triangles, size_t triangle_count, size_t vertex_count,
                          pal_rim *rim, palpa_error *error)
{
    const size_t count = 3 * triangle_count;
    const edges e = {triangles, count, vertex_count, malloc((count + 1) * sizeof *e.next)};
    uint32_t *ends = malloc((2 * count + 1) * sizeof *ends);
    uint32_t *zeros = calloc(vertex_count + 1, sizeof *zeros);
    *rim = (pal_rim){.repeats = calloc(triangle_count / 32 + 1, sizeof *rim->repeats)};
    const palpa_status status = e.next && ends && zeros && rim->repeats
                                    ? find_rim(&e, ends, zeros, rim, error)
                                    : PAL_NO_MEMORY(error);
    free(e.next);
    free(ends);
    free(zeros);
    if (status != PALPA_OK)
        pal_free_rim(rim);
    return status;
}

void pal_free_rim(pal_rim *rim)
{
    free(rim->loops);
    free(rim->stretches);
    free(rim->repeats);
    *rim = (pal_rim){0};
}
