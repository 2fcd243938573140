/* The bins of a spherical hash, kept right as a mesh deforms. They serve palpa/spherical.h and the
 * world's contact. kernels/collision/bins_layout.h describes them.
 *
 * They start on the host, which runs the kernels' steps itself, and may move to the device for
 * good. The calls that compute need the default floating-point mode. */
#ifndef PAL_COLLISION_BINS_H
#define PAL_COLLISION_BINS_H

#include "collision/axes.h"
#include "parallel/parallel.h"
#include "runtime/wide.h"

typedef struct pal_bins {
    palpa_context *context;
    size_t vertex_count, triangle_count;
    /* Bins that fail in their first so many frames would not repay another filling, so those frames
     * fall back. */
    uint32_t patience;

    /* Both start with the vertices, which the owner writes. Once the bins are on the device, the
     * host's block has room for nothing else. */
    uint32_t *words;
    pal_buffer block;
    size_t size; /* in bytes */

    uint32_t particles[PAL_PARTICLES]; /* vertices */
    float places[3 * PAL_PARTICLES];   /* theirs in this frame */
    pal_buffer particles_on_device, places_on_device;

    pal_axes axes;
    pal_bin_frame frame;
    uint32_t link_room; /* frame.most_links may be lower, to save time */
    bool filled;
    uint64_t age, wear; /* since the filling: frames, and triangles chosen from widened bins */
    bool pending;       /* the tally has changed since it was read */
    pal_bin_tally tally;
    palpa_spherical_report report;
} pal_bins;

/* The caller has set the context, the counts of vertices and triangles, and the patience, and left
 * the rest zero. `rows` may be 0 to suit the mesh. Release the bins after a failure too. */
palpa_status pal_make_bins(pal_bins *hash, const uint32_t *triangles, uint32_t rows);
void pal_release_bins(pal_bins *hash);

/* Unless they are there. Waits. */
palpa_status pal_move_bins(pal_bins *hash);

static inline bool pal_on_device(const pal_bins *hash)
{
    return hash->block.size > 0;
}

static inline size_t pal_bin_count(const pal_bins *hash)
{
    return 2 * (size_t)hash->frame.rows * hash->frame.rows;
}

/* Starts a frame, after a write of the vertices; or if `afresh`, fills the bins and empties the
 * report. Costs a wait unless the vertices are also `on_host`. A failure leaves it fallen back. */
palpa_status pal_update_bins(pal_bins *hash, bool afresh, bool on_host);

/* Links triangles into the cells that this round has marked. */
palpa_status pal_link_cells(pal_bins *hash);

/* Reads the tally, which waits if that is on the device, and falls back if it says so. */
palpa_status pal_settle_bins(pal_bins *hash);

/* Records that the hierarchy serves this frame. */
void pal_fall_back(pal_bins *hash, palpa_spherical_cause cause);

static inline bool pal_fell_back(const pal_bins *hash)
{
    return hash->report.action == PALPA_FELL_BACK;
}

/* The first table has what an update launches, and the second what queries do. */
extern const pal_kernel *const pal_bin_kernels[], *const pal_spherical_kernels[];
extern const pal_kernel pal_choose_bins_kernel, pal_link_bins_kernel;

#endif
