/* Working out the exact values of a list of bricks: see kernels/field/brick_layout.h. */
#ifndef PAL_FIELD_BRICKS_H
#define PAL_FIELD_BRICKS_H

#include "field/brick_layout.h"
#include "field/field.h"

enum {
    PAL_BRICKS_AT_ONCE = 8192 /* in one launch, and between two reports of progress */
};

extern const pal_kernel pal_measure_bricks_kernel, pal_probe_cubes_kernel, pal_split_bricks_kernel,
    pal_judge_balls_kernel, pal_sign_pieces_kernel, pal_list_pending_kernel, pal_sign_points_kernel,
    pal_sum_cubes_kernel, pal_load_bricks_kernel, pal_store_bricks_kernel, pal_check_rim_kernel,
    pal_box_moves_kernel, pal_find_stale_bricks_kernel;

/* The cubes come from malloc. Zeroed is empty. */
typedef struct pal_cubes {
    pal_cube *cubes;
    size_t count;
} pal_cubes;

/* A band's table on the host, from malloc. Zeroed is that of a band with nothing in it. */
typedef struct pal_brick_table {
    uint32_t *entries;
    size_t length;
    size_t room;   /* for so many bricks, which is above all of their numbers */
    size_t bricks; /* in use */
} pal_brick_table;

/* Everything that one build or update holds. */
typedef struct pal_brick_job {
    palpa_context *context;
    palpa_field *field;
    pal_grid grid;
    float slack; /* more than rounding can add to a distance near the mesh, or to the spacing */
    pal_cubes list;
    pal_brick_table table;
    pal_buffer bricks, values, triangles; /* some or all of the list, and its answers */
    pal_buffer notes, pieces, balls, pending, answers, moves;
} pal_brick_job;

/* End the job even if this fails. */
palpa_status pal_begin_bricks(palpa_field *field, const pal_grid *grid, pal_brick_job *job);

/* Waits, releases everything, and returns the first failure. */
palpa_status pal_end_bricks(pal_brick_job *job, palpa_status status);

static inline size_t pal_batch_of_bricks(size_t start, size_t end)
{
    return end - start < PAL_BRICKS_AT_ONCE ? end - start : PAL_BRICKS_AT_ONCE;
}

/* Waits, and fails if the driver has cut a loop short. */
palpa_status pal_read_brick_note(pal_brick_job *job, unsigned which, uint32_t *note);

/* The same check, which waits only on a device whose driver does that. */
palpa_status pal_check_brick_loops(pal_brick_job *job);

/* Into job->bricks. The cubes must stay as they are until the next wait. */
palpa_status pal_queue_cubes(pal_brick_job *job, const pal_cube *cubes, size_t count);

/* Puts so many of the list on the device, with room for their answers. */
palpa_status pal_send_bricks(pal_brick_job *job, size_t start, size_t count);

/* These take a batch of the bricks that were sent. The first two give them their distances, and the
 * third their signs. */
palpa_status pal_measure_bricks(pal_brick_job *job, size_t start, size_t count);
palpa_status pal_load_bricks(pal_brick_job *job, const pal_samples *from, size_t start,
                             size_t count);
palpa_status pal_sign_bricks(pal_brick_job *job, size_t start, size_t count);
palpa_status pal_store_bricks(pal_brick_job *job, const pal_samples *to, size_t start,
                              size_t count);

/* Gives PAL_INSIDE, PAL_OUTSIDE or PAL_UNDECIDED for cubes of one side that are past the band.
 * Waits. */
palpa_status pal_sign_far_cubes(pal_brick_job *job, pal_cubes far, uint32_t *verdicts);

/* Lists the bricks that meet the box and have to be stored. For a band, also enters them in the
 * job's table, with the signs of the others. */
palpa_status pal_list_bricks(pal_brick_job *job, const pal_grid_box *box);

/* Gives the samples room for the job's bricks, keeping what they hold, and the job's table. After a
 * failure they read as they did. */
palpa_status pal_make_room_for_bricks(pal_brick_job *job, pal_samples *samples);

#endif
