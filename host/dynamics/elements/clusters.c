#include "dynamics/elements/clusters.h"

#include <stdlib.h>

enum {
    CORNERS = 4 * CLUSTER_ELEMENTS,
    /* The most that one cluster can need. */
    MOST_SHARES = CORNERS + SLICE,
    MOST_ROWS = CORNERS / SLICE + CLUSTER_ELEMENTS
};

/* A body's clusters so far. */
typedef struct clustering {
    cluster *clusters;
    share_slice *slices;
    corner_row *rows;
    uint32_t *owners; /* the vertex of each share */
    size_t cluster_count, slice_count, row_count;
    uint32_t *tallies; /* for each vertex; zero between clusters */
} clustering;

/* A key for each vertex of the corners, with its number in the low half. Those that stand most
 * often come first, so that a slice's vertices have about as many corners. Returns how many. */
static size_t rank_vertices(const uint32_t *corners, size_t count, size_t each, uint32_t *tallies,
                            uint64_t *keys)
{
    size_t vertices = 0;
    for (size_t i = 0; i < count; i++)
        if (i % 4 < each && tallies[corners[i]]++ == 0)
            keys[vertices++] = corners[i];
    for (size_t i = 0; i < vertices; i++)
        keys[i] |= (uint64_t)(CORNERS - tallies[keys[i]]) << 32;
    pal_sort_keys(keys, vertices);
    return vertices;
}

/* Of the run's elements from its `skipped`th. */
static void add_cluster(const pal_ordered_mesh *mesh, const pal_run *run, uint32_t skipped,
                        clustering *all)
{
    const pal_shared_arrays *shared = &mesh->body->world->shared;
    const pal_elements *elements = &mesh->body->soft.elements;
    const size_t left = run->count - skipped, each = pal_corner_count(run->kind);
    const size_t count = left < CLUSTER_ELEMENTS ? left : CLUSTER_ELEMENTS;
    const uint32_t *corners = mesh->cells + 4 * (size_t)(run->first + skipped);
    uint64_t keys[CORNERS];
    const size_t vertices = rank_vertices(corners, 4 * count, each, all->tallies, keys);
    /* The last cluster has a share to spare, which is always zero, for padding to point at. */
    const size_t shares = pal_round_up(vertices + (count == left), SLICE);
    all->clusters[all->cluster_count++] =
        (cluster){.first = elements->first + run->first + skipped,
                  .count = (uint32_t)count,
                  .first_share = (uint32_t)(shared->share_slices.count + all->slice_count) * SLICE,
                  .share_count = (uint32_t)shares,
                  .body = mesh->body->soft.index,
                  .kind = run->kind,
                  .is_preloaded = elements->is_preloaded,
                  .first_preload = elements->first_preload + skipped / SLICE};

    /* Each tally becomes the place of the vertex's next corner, counted through the rows. */
    const size_t first_row = all->row_count;
    for (size_t first = 0; first < shares; first += SLICE) {
        const uint32_t rows = first < vertices ? all->tallies[(uint32_t)keys[first]] : 0;
        for (size_t lane = 0; lane < SLICE; lane++) {
            const bool padding = first + lane >= vertices;
            const uint32_t v = (uint32_t)(padding ? mesh->used : keys[first + lane]);
            all->owners[all->slice_count * SLICE + lane] = v;
            all->tallies[v] = (uint32_t)((all->row_count - first_row) * SLICE + lane);
            for (size_t r = 0; r < rows; r++)
                all->rows[all->row_count + r].place[lane] = NO_CORNER;
        }
        all->slices[all->slice_count++] =
            (share_slice){(uint32_t)(shared->corner_rows.count + all->row_count), rows};
        all->row_count += rows;
    }
    for (size_t i = 0; i < 4 * count; i++) {
        if (i % 4 >= each)
            continue;
        uint32_t *next = &all->tallies[corners[i]];
        all->rows[first_row + *next / SLICE].place[*next % SLICE] = (uint16_t)(3 * i);
        *next += SLICE;
    }
    for (size_t i = 0; i < vertices; i++)
        all->tallies[(uint32_t)keys[i]] = 0;
}

static palpa_status append_clusters(const pal_ordered_mesh *mesh, size_t count, clustering *all,
                                    pal_shares *shares)
{
    palpa_world *world = mesh->body->world;
    pal_shared_arrays *shared = &world->shared;
    pal_elements *elements = &mesh->body->soft.elements;
    for (const pal_run *run = elements->runs; run < elements->runs + 2; run++)
        for (uint32_t skipped = 0; skipped < run->count; skipped += CLUSTER_ELEMENTS)
            add_cluster(mesh, run, skipped, all);
    elements->first_cluster = (uint32_t)shared->clusters.count;
    elements->cluster_count = (uint32_t)count;
    shares->first = (uint32_t)shared->share_slices.count * SLICE;
    PAL_TRY(pal_list_corners(all->owners, all->slice_count * SLICE, 1, mesh->used + 1, &shares->at,
                             mesh->error));
    PAL_TRY(pal_append(world->context, &shared->clusters, all->clusters, count, sizeof(cluster)));
    PAL_TRY(pal_append(world->context, &shared->share_slices, all->slices, all->slice_count,
                       sizeof(share_slice)));
    PAL_TRY(pal_append(world->context, &shared->corner_rows, all->rows, all->row_count,
                       sizeof(corner_row)));
    return pal_reserve(world->context, &world->shares,
                       shared->share_slices.count * SLICE * 8 * sizeof(float));
}

palpa_status pal_append_clusters(const pal_ordered_mesh *mesh, pal_shares *shares)
{
    const pal_elements *elements = &mesh->body->soft.elements;
    const pal_run *runs = elements->runs;
    if (runs[0].kind == SPRING_TETS && !elements->poissons && elements->poisson == 0.25)
        return PALPA_OK;
    const size_t count = (pal_round_up(runs[0].count, CLUSTER_ELEMENTS) +
                          pal_round_up(runs[1].count, CLUSTER_ELEMENTS)) /
                         CLUSTER_ELEMENTS;
    clustering all = {.clusters = calloc(count, sizeof(cluster)),
                      .slices = calloc(count, MOST_SHARES / SLICE * sizeof(share_slice)),
                      .rows = calloc(count, MOST_ROWS * sizeof(corner_row)),
                      .owners = calloc(count, MOST_SHARES * sizeof(uint32_t)),
                      .tallies = calloc(mesh->used + 1, sizeof(uint32_t))};
    const palpa_status status = all.clusters && all.slices && all.rows && all.owners && all.tallies
                                    ? append_clusters(mesh, count, &all, shares)
                                    : PAL_NO_MEMORY(mesh->error);
    free(all.clusters);
    free(all.slices);
    free(all.rows);
    free(all.owners);
    free(all.tallies);
    return status;
}
