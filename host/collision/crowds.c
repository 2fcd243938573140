#include "collision/crowds.h"

#include "collision/internal.h"

palpa_status pal_rekey_crowds(palpa_context *context, pal_crowds *crowds, pal_scratch *scratch,
                              pal_buffer keys, pal_buffer vertices, pal_buffer corners)
{
    const size_t count = crowds->count, before = crowds->run_count;
    PAL_TRY(pal_reserve(context, &crowds->runs, pal_padded(count + 1) * sizeof(uint32_t)));
    PAL_TRY(PAL_LAUNCH(context, &pal_mark_runs_kernel, count, PAL_BUFFER(keys),
                       PAL_BUFFER(crowds->runs)));
    PAL_TRY(pal_scan(context, scratch, crowds->runs, count));
    PAL_TRY(pal_read(context, crowds->runs, count * sizeof(uint32_t), sizeof crowds->run_count,
                     &crowds->run_count));
    crowds->stuck = crowds->run_count == before;
    if (crowds->stuck)
        return PALPA_OK;

    const size_t size = 6 * sizeof(uint32_t) * crowds->run_count;
    const unsigned levels = (32 - pal_bits_for(crowds->run_count)) / 3;
    PAL_TRY(pal_reserve(context, &crowds->boxes, size));
    PAL_TRY(pal_fill(context, crowds->boxes, 0, size, UINT32_MAX));
    PAL_TRY(PAL_LAUNCH(context, &pal_bound_runs_kernel, count, PAL_UINT(crowds->corner_count),
                       PAL_BUFFER(vertices), PAL_BUFFER(corners), PAL_BUFFER(crowds->runs),
                       PAL_BUFFER(crowds->boxes)));
    PAL_TRY(PAL_LAUNCH(context, &pal_key_runs_kernel, count, PAL_UINT(levels),
                       PAL_UINT(crowds->corner_count), PAL_BUFFER(vertices), PAL_BUFFER(corners),
                       PAL_BUFFER(crowds->runs), PAL_BUFFER(crowds->boxes), PAL_BUFFER(keys)));
    return PAL_LAUNCH(context, &pal_place_cells_kernel, count, PAL_UINT(levels),
                      PAL_BUFFER(crowds->runs), PAL_BUFFER(keys));
}

void pal_release_crowds(palpa_context *context, pal_crowds *crowds)
{
    pal_release(context, &crowds->runs);
    pal_release(context, &crowds->boxes);
}
