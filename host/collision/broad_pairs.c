/* From a tree of boxes to their sorted pairs. */
#include "collision/broad_phase.h"
#include "collision/internal.h"

enum {
    LONGEST_PART = 1 << 20,  /* slots; keeps a launch short */
    SHORTEST_PART = 1 << 14, /* that is worth a wait, for a report of progress */
    REPORTS = 16,
    SHORT_LIST = 1 << 14 /* pairs that are read sooner than a wait is over */
};

static palpa_status make_room(palpa_broad_phase *p, size_t count)
{
    if (count <= p->room)
        return PALPA_OK;
    const size_t room = pal_padded(count + count / 8);
    p->room = 0;
    /* Released first, so that they get no more than is asked. */
    pal_release(p->context, &p->firsts);
    pal_release(p->context, &p->seconds);
    PAL_TRY(pal_reserve(p->context, &p->firsts, room * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(p->context, &p->seconds, room * sizeof(uint32_t)));
    p->room = room;
    return PALPA_OK;
}

static bool has_given_up(const palpa_broad_phase *p, const pal_overlap_job *job)
{
    return p->noted.pairs > job->most_counted || p->noted.refuted > job->most_refuted;
}

static palpa_status search_part(palpa_broad_phase *p, const pal_overlap_job *job, size_t first,
                                size_t end)
{
    const pal_broad_pass pass = {.shape = p->shape,
                                 .masked = p->is_masked,
                                 .precise = p->is_precise,
                                 .first = (uint)first,
                                 .end = (uint)end,
                                 .room = job->most_listed ? (uint)p->room : 0,
                                 .most = (uint)job->most_counted,
                                 .most_refuted = (uint)job->most_refuted};
    const size_t leaves = pal_blocks(end, PAL_WIDTH) - first / PAL_WIDTH / PAL_WIDTH * PAL_WIDTH;
    PAL_TRY(PAL_LAUNCH(p->context, &pal_pair_boxes_kernel, leaves, PAL_STRUCT(pass),
                       PAL_BUFFER(p->eights), PAL_BUFFER(p->masks), PAL_BUFFER(p->names),
                       PAL_BUFFER(p->precise), PAL_BUFFER(p->notes), PAL_BUFFER(p->firsts),
                       PAL_BUFFER(p->seconds)));
    PAL_TRY(pal_read_notes(p));
    if (p->noted.cut)
        return PAL_FAIL(pal_error(p->context), PALPA_DEVICE_ERROR,
                        "some box is near more others than this device's driver can loop over");
    return PALPA_OK;
}

static palpa_status search_parts(palpa_broad_phase *p, const pal_overlap_job *job)
{
    const size_t counters = offsetof(pal_broad_notes, pairs), slots = job->end - job->first;
    size_t part = job->progress.report ? SHORTEST_PART : LONGEST_PART;
    while (part < LONGEST_PART && part * REPORTS < slots)
        part *= 2;
    if (p->noted.pairs || p->noted.refuted) /* from an earlier search of this tree */
        PAL_TRY(pal_fill(p->context, p->notes, counters, sizeof p->noted - counters, 0));
    p->noted.pairs = p->noted.refuted = 0;
    for (size_t first = job->first; first < job->end && !has_given_up(p, job); first += part) {
        const size_t end = first + part < job->end ? first + part : job->end;
        PAL_TRY(search_part(p, job, first, end));
        if (job->progress.report &&
            !job->progress.report(job->progress.user, (double)(end - job->first) / (double)slots))
            return PAL_FAIL(pal_error(p->context), PALPA_CANCELLED, "the query was cancelled");
    }
    return PALPA_OK;
}

palpa_status pal_search_boxes(palpa_broad_phase *p, const pal_overlap_job *job)
{
    const size_t slots = job->end - job->first;
    PAL_TRY(make_room(p, slots < job->most_listed ? slots : job->most_listed));
    PAL_TRY(search_parts(p, job));
    if (p->noted.pairs <= p->room || p->noted.pairs > job->most_listed || has_given_up(p, job))
        return PALPA_OK;
    PAL_TRY(make_room(p, p->noted.pairs));
    return search_parts(p, job);
}

static palpa_status order(palpa_broad_phase *p, size_t count, bool by_both)
{
    palpa_context *context = p->context;
    const unsigned bits = pal_bits_for(p->count);
    if (by_both)
        PAL_TRY(pal_sort(context, &p->pair_scratch, &p->seconds, &p->firsts, count, bits));
    PAL_TRY(pal_sort(context, &p->pair_scratch, &p->firsts, &p->seconds, count, bits));
    return PAL_LAUNCH(context, &pal_order_pairs_kernel, count, PAL_UINT(by_both),
                      PAL_BUFFER(p->firsts), PAL_BUFFER(p->seconds), PAL_VIEW(p->output),
                      PAL_BUFFER(p->notes));
}

palpa_status pal_deliver_overlaps(palpa_broad_phase *p, palpa_array pairs)
{
    if (pairs.count == 0)
        return PALPA_OK;
    PAL_TRY(pal_view_output(p->context, &p->output, pairs, 2));
    /* The first boxes have twice the mean number of pairs, and chance adds to that. */
    bool by_both = pairs.count > p->count * (PAL_LONGEST_COUNTED / 8);
    if (!by_both) {
        const bool hopeful = pairs.count <= SHORT_LIST;
        PAL_TRY(order(p, pairs.count, false));
        if (hopeful)
            PAL_TRY(pal_collect_output(p->context, &p->output, pairs, 2));
        PAL_TRY(pal_read_notes(p));
        by_both = p->noted.unsorted;
        if (hopeful && !by_both)
            return PALPA_OK;
    }
    if (by_both)
        PAL_TRY(order(p, pairs.count, true));
    PAL_TRY(pal_collect_output(p->context, &p->output, pairs, 2));
    return palpa_finish(p->context);
}
