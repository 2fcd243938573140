/* The calls of palpa/overlap.h. */
#include "collision/broad_phase.h"

#include <stdlib.h>

#include "collision/internal.h"
#include "collision/records.h"

enum {
    /* Boxes of a float64 lattice miss half of their 26 neighbours by a rounding error. */
    REFUTED_A_BOX = 16,
    FEW_REFUTED = 1 << 12
};

palpa_status palpa_create_broad_phase(palpa_context *context, palpa_broad_phase **phase)
{
    if (!phase)
        return context ? PAL_REFUSE(context, "the place for the new broad phase is NULL")
                       : PALPA_INVALID_ARGUMENT;
    *phase = context ? calloc(1, sizeof **phase) : NULL;
    if (!*phase)
        return context ? PAL_NO_MEMORY(pal_error(context)) : PALPA_INVALID_ARGUMENT;
    (*phase)->context = context;
    return PALPA_OK;
}

void pal_release_broad_phase(palpa_broad_phase *p)
{
    pal_buffer *const buffers[] = {&p->boxes.staging, &p->bits.staging,   &p->precise,
                                   &p->keys,          &p->names,          &p->eights,
                                   &p->masks,         &p->notes,          &p->firsts,
                                   &p->seconds,       &p->output.staging, &p->anchors};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(p->context, buffers[i]);
    pal_release_scratch(p->context, &p->scratch);
    pal_release_scratch(p->context, &p->pair_scratch);
    pal_release_crowds(p->context, &p->crowds);
    p->room = 0;
}

void palpa_destroy_broad_phase(palpa_broad_phase *phase)
{
    if (phase)
        pal_release_broad_phase(phase);
    free(phase);
}

palpa_status palpa_prepare_broad_phase(palpa_broad_phase *phase)
{
    static const pal_kernel *const for_crowds[] = {&pal_mark_runs_kernel, &pal_bound_runs_kernel,
                                                   &pal_key_runs_kernel, &pal_place_cells_kernel,
                                                   NULL};
    if (!phase)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_prepare_kernels(phase->context, pal_parallel_kernels));
    PAL_TRY(pal_prepare_kernels(phase->context, for_crowds));
    return pal_prepare_kernels(phase->context, pal_broad_kernels);
}

palpa_overlap_def palpa_default_overlap_def(void)
{
    return (palpa_overlap_def){.size = sizeof(palpa_overlap_def), .max_count = PALPA_MAX_PAIRS};
}

/* Passes reports on, but never goes back when a search starts again. */
typedef struct reporter {
    palpa_progress callers;
    double reached;
} reporter;

static bool report(void *user, double fraction)
{
    reporter *r = user;
    r->reached = fraction > r->reached ? fraction : r->reached;
    return r->callers.report(r->callers.user, r->reached);
}

/* Lists the pairs if `listing`, and if they are at most `room`. */
static palpa_status search(palpa_broad_phase *p, palpa_array boxes, const palpa_overlap_def *given,
                           bool listing, size_t room, size_t *needed)
{
    if (given)
        PAL_TRY(pal_check_size(pal_error(p->context), &given->size, sizeof *given,
                               "start from palpa_default_overlap_def()"));
    if (boxes.count > PALPA_MAX_BOXES)
        return PAL_REFUSE(p->context, "%zu boxes are more than the limit of %u", boxes.count,
                          PALPA_MAX_BOXES);
    const palpa_overlap_def def = given ? *given : palpa_default_overlap_def();
    size_t most = def.max_count < PALPA_MAX_PAIRS ? def.max_count : PALPA_MAX_PAIRS;
    most = room < most ? room : most;
    reporter r = {def.progress, 0};
    pal_overlap_job job = {.end = boxes.count,
                           .most_listed = listing ? most : 0,
                           .most_counted = PALPA_MAX_PAIRS,
                           .most_refuted = FEW_REFUTED + REFUTED_A_BOX * boxes.count,
                           .progress = {def.progress.report ? report : NULL, &r}};
    PAL_TRY(pal_build_broad_tree(p, boxes, def.masks));
    PAL_TRY(pal_search_boxes(p, &job));
    PAL_TRY(pal_check_boxes(p, boxes));
    if (p->noted.refuted > job.most_refuted) {
        job.most_refuted = UINT32_MAX;
        PAL_TRY(pal_rebuild_on_ranks(p, boxes));
        PAL_TRY(pal_search_boxes(p, &job));
    }

    const size_t count = p->noted.pairs;
    if (count > PALPA_MAX_PAIRS) {
        *needed = (size_t)PALPA_MAX_PAIRS + 1;
        return PAL_FAIL(pal_error(p->context), PALPA_TOO_MANY,
                        "more pairs of boxes overlap than the library's limit of %u",
                        PALPA_MAX_PAIRS);
    }
    PAL_TRY(pal_check_limit(p->context, count, def.max_count, "overlapping pairs", needed));
    if (count <= room)
        return PALPA_OK;
    *needed = count;
    return PAL_FAIL(pal_error(p->context), PALPA_TOO_MANY,
                    "there are %zu overlapping pairs, but the array has room for %zu", count, room);
}

static palpa_status check_call(palpa_broad_phase *phase, const void *answer)
{
    if (!phase)
        return PALPA_INVALID_ARGUMENT;
    return answer ? PALPA_OK : PAL_REFUSE(phase->context, "the place for the answer is NULL");
}

/* The list's array is used again, since new memory costs more than filling it. */
static palpa_status find(palpa_broad_phase *p, palpa_array boxes, const palpa_overlap_def *def,
                         palpa_overlaps *found)
{
    PAL_TRY(search(p, boxes, def, true, SIZE_MAX, &found->needed));
    const size_t count = p->noted.pairs, size = (count + 1) * sizeof *found->pairs;
    if (count > found->count) {
        void *grown = realloc(found->pairs, size);
        if (!grown)
            return PAL_NO_MEMORY(pal_error(p->context));
        found->pairs = grown;
    }
    PAL_TRY(pal_deliver_overlaps(p, palpa_indices((uint32_t *)found->pairs, count)));
    found->count = count;
    found->needed = 0;
    return PALPA_OK;
}

palpa_status palpa_find_overlaps(palpa_broad_phase *phase, palpa_array boxes,
                                 const palpa_overlap_def *def, palpa_overlaps *found)
{
    PAL_TRY(check_call(phase, found));
    return pal_wait_after(phase->context, find(phase, boxes, def, found));
}

void palpa_free_overlaps(palpa_overlaps *list)
{
    if (!list)
        return;
    free(list->pairs);
    *list = (palpa_overlaps){0};
}

palpa_status palpa_write_overlaps(palpa_broad_phase *phase, palpa_array boxes,
                                  const palpa_overlap_def *def, palpa_array pairs, size_t *count)
{
    PAL_TRY(check_call(phase, count));
    PAL_TRY(pal_check_array(phase->context, pairs, 2, true, "pairs"));
    palpa_status status = search(phase, boxes, def, true, pairs.count, count);
    if (status == PALPA_OK)
        status = pal_deliver_overlaps(phase, pal_slice(pairs, 2, 0, phase->noted.pairs));
    if (status == PALPA_OK)
        *count = phase->noted.pairs;
    return pal_wait_after(phase->context, status);
}

palpa_status palpa_count_overlaps(palpa_broad_phase *phase, palpa_array boxes,
                                  const palpa_overlap_def *def, size_t *count)
{
    PAL_TRY(check_call(phase, count));
    PAL_TRY(pal_wait_after(phase->context, search(phase, boxes, def, false, SIZE_MAX, count)));
    *count = phase->noted.pairs;
    return PALPA_OK;
}
