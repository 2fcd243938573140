/* Queues the stages of a search, with one wait, and grows the lists that overflow. */
#include "dynamics/layered/touch_pool.h"

#include <math.h>

#include "geometry/list.h"

enum {
    FIRST_ROOM = 1 << 10, /* uints in a list */
    MOST_ROOM = 1 << 26
};

extern const pal_text pal_touch_fit_program[], pal_touch_regions_program[],
    pal_touch_compare_program[], pal_touch_sift_program[], pal_touch_measure_program[];

#define QUERY sizeof(pal_touch_query)

static const pal_kernel place_kernel = {"place_touch_vertices", pal_touch_fit_program, "uubbbbbbb",
                                        PAL_SCALAR, 0};
static const pal_kernel fit_kernel = {"fit_touch_proxies", pal_touch_fit_program, "ubbbbbb",
                                      PAL_SCALAR, 0};
static const pal_kernel groups_kernel = {"pair_touch_groups", pal_touch_regions_program, "sbbbb",
                                         PAL_IN_LANES, QUERY};
static const pal_kernel patches_kernel = {"pair_touch_patches", pal_touch_regions_program, "sbbbb",
                                          PAL_IN_LANES, QUERY};
static const pal_kernel compare_kernel = {"compare_touch_regions", pal_touch_compare_program,
                                          "sbbbbbbb", PAL_IN_LANES, QUERY};
static const pal_kernel choose_kernel = {"choose_touch_features", pal_touch_compare_program,
                                         "sbbbbb", PAL_IN_LANES, QUERY};
static const pal_kernel sift_kernel = {"sift_touches", pal_touch_sift_program, "sbbbbb",
                                       PAL_IN_LANES, QUERY};
static const pal_kernel measure_kernel = {"measure_touches", pal_touch_measure_program,
                                          "sbbbbbbbbbb", PAL_SCALAR, QUERY};

const pal_kernel *const pal_touch_kernels[] = {&place_kernel,   &fit_kernel,     &groups_kernel,
                                               &patches_kernel, &compare_kernel, &choose_kernel,
                                               &sift_kernel,    &measure_kernel, NULL};

static palpa_status check_move(const pal_touch *t, pal_touch_move move)
{
    const size_t size = t->node_count * 4 * sizeof(float);
    if (move.start.size < size || move.end.size < size)
        return PAL_REFUSE(t->context, "a move needs room for %zu nodes", t->node_count);
    for (size_t rank = t->skin_count; rank < t->count; rank++) {
        const pal_touch_member *m = t->members + rank;
        for (size_t i = 0; m->places && m->is_stale && i < 8 * m->vertices.count; i++)
            if (!(fabsf(m->places[i]) <= PALPA_MAX_COORDINATE))
                return PAL_REFUSE(t->context,
                                  "vertex %zu of an obstacle is not finite, or is beyond %g", i / 8,
                                  PALPA_MAX_COORDINATE);
    }
    return PALPA_OK;
}

/* Members that lie side by side, and are fitted together. */
static palpa_status fit_members(pal_touch *t, pal_touch_move move, const pal_touch_member *first,
                                const pal_touch_member *last)
{
    const size_t vertices = last->vertices.first + last->vertices.count - first->vertices.first;
    const size_t groups = last->groups.first + last->groups.count - first->groups.first;
    const size_t place = 8 * sizeof(float);
    if (!first->places)
        PAL_TRY(PAL_LAUNCH(t->context, &place_kernel, vertices, PAL_UINT(first->vertices.first),
                           PAL_UINT(t->skin_vertices), PAL_BUFFER(t->device.counts),
                           PAL_BUFFER(t->device.bones), PAL_BUFFER(t->device.rests),
                           PAL_BUFFER(move.start), PAL_BUFFER(move.end),
                           PAL_BUFFER(t->device.places), PAL_BUFFER(t->device.strays)));
    else if (vertices)
        PAL_TRY(pal_queue_write(t->context, t->device.places, place * first->vertices.first,
                                place * vertices, first->places));
    return PAL_LAUNCH(t->context, &fit_kernel, groups, PAL_UINT(first->groups.first),
                      PAL_BUFFER(t->device.bones), PAL_BUFFER(t->device.slots),
                      PAL_BUFFER(t->device.places), PAL_BUFFER(t->device.strays),
                      PAL_BUFFER(t->device.patches), PAL_BUFFER(t->device.groups));
}

static palpa_status fit_stale(pal_touch *t, pal_touch_move move)
{
    if (t->bones_are_stale)
        PAL_TRY(pal_queue_write(t->context, t->device.bones, 0, t->bone_count * sizeof *t->bones,
                                t->bones));
    if (t->tested_is_stale)
        PAL_TRY(
            pal_queue_write(t->context, t->device.tested, 0, t->skin_count * t->count, t->tested));
    const pal_touch_member *end = t->members + t->count;
    for (const pal_touch_member *first = t->members; first < end; first++) {
        if (!first->is_stale)
            continue;
        const pal_touch_member *last = first;
        while (!first->places && last + 1 < end && last[1].is_stale && !last[1].places)
            last++;
        PAL_TRY(fit_members(t, move, first, last));
        first = last;
    }
    return PALPA_OK;
}

static uint32_t room_of(const pal_touch *t, uint32_t list)
{
    return (uint32_t)(t->device.lists[list].size / sizeof(uint32_t));
}

/* Turns the query to a stage, and returns the most items that it may have to read. */
static size_t turn_to(const pal_touch *t, pal_touch_query *q, uint32_t stage)
{
    q->pass.stage = stage, q->pass.first = 0, q->pass.count = PAL_COUNTED;
    q->pass.room_in = room_of(t, stage), q->pass.room_out = room_of(t, stage + 1);
    return q->pass.room_in / PAL_PAIR_WORDS;
}

/* For the stages that read slots and places alone. */
static palpa_status run_stage(pal_touch *t, const pal_kernel *kernel, size_t count,
                              pal_touch_query q, pal_buffer from)
{
    return PAL_LAUNCH(t->context, kernel, count, PAL_STRUCT(q), PAL_BUFFER(t->device.counts),
                      PAL_BUFFER(from), PAL_BUFFER(t->device.lists[q.pass.stage + 1]),
                      PAL_BUFFER(t->device.slots), PAL_BUFFER(t->device.places));
}

static palpa_status queue_stages(pal_touch *t, pal_touch_query q)
{
    const pal_buffer *lists = t->device.lists;
    turn_to(t, &q, PAL_TOUCH_NO_LIST);
    q.pass.count = (uint32_t)((t->skin_groups + PAL_TOUCH_WIDTH - 1) / PAL_TOUCH_WIDTH *
                              pal_touch_stretches(q));
    PAL_TRY(PAL_LAUNCH(t->context, &groups_kernel, (size_t)q.pass.count * PAL_TOUCH_WIDTH,
                       PAL_STRUCT(q), PAL_BUFFER(t->device.counts),
                       PAL_BUFFER(lists[PAL_TOUCH_GROUPS]), PAL_BUFFER(t->device.groups),
                       PAL_BUFFER(t->device.tested)));
    size_t count = turn_to(t, &q, PAL_TOUCH_GROUPS);
    PAL_TRY(PAL_LAUNCH(t->context, &patches_kernel, count, PAL_STRUCT(q),
                       PAL_BUFFER(t->device.counts), PAL_BUFFER(lists[PAL_TOUCH_GROUPS]),
                       PAL_BUFFER(lists[PAL_TOUCH_REGIONS]), PAL_BUFFER(t->device.patches)));
    count = turn_to(t, &q, PAL_TOUCH_REGIONS);
    PAL_TRY(PAL_LAUNCH(t->context, &compare_kernel, count, PAL_STRUCT(q),
                       PAL_BUFFER(t->device.counts), PAL_BUFFER(lists[PAL_TOUCH_REGIONS]),
                       PAL_BUFFER(lists[PAL_TOUCH_PAIRS]), PAL_BUFFER(t->device.slots),
                       PAL_BUFFER(t->device.places), PAL_BUFFER(t->device.first_kin),
                       PAL_BUFFER(t->device.kin)));
    count = turn_to(t, &q, PAL_TOUCH_PAIRS);
    PAL_TRY(run_stage(t, &choose_kernel, count, q, lists[PAL_TOUCH_PAIRS]));
    for (size_t rank = 0; rank < t->skin_count && q.guards; rank++) {
        const pal_touch_span orphans = t->members[rank].orphans;
        q.pass.first = (uint32_t)orphans.first, q.pass.count = (uint32_t)orphans.count;
        if (t->tested[rank * t->count + rank])
            PAL_TRY(run_stage(t, &choose_kernel, orphans.count, q, t->device.orphans));
    }
    count = turn_to(t, &q, PAL_TOUCH_FEATURES);
    PAL_TRY(run_stage(t, &sift_kernel, count, q, lists[PAL_TOUCH_FEATURES]));
    count = turn_to(t, &q, PAL_TOUCH_SIFTED);
    return PAL_LAUNCH(t->context, &measure_kernel, count, PAL_STRUCT(q),
                      PAL_BUFFER(t->device.counts), PAL_BUFFER(lists[PAL_TOUCH_SIFTED]),
                      PAL_BUFFER(lists[PAL_TOUCH_FINDINGS]), PAL_BUFFER(t->device.slots),
                      PAL_BUFFER(t->device.places), PAL_BUFFER(t->device.wings),
                      PAL_BUFFER(t->device.rests), PAL_BUFFER(t->device.bones),
                      PAL_BUFFER(t->device.first_in_fan), PAL_BUFFER(t->device.fans));
}

/* Queues the reading of so many uints of the findings. */
static palpa_status fetch(pal_touch *t, size_t words)
{
    uint32_t *findings = pal_widen_list(t->findings, &t->finding_room, words, sizeof *findings);
    if (!findings)
        return PAL_NO_MEMORY(pal_error(t->context));
    t->findings = findings;
    return words ? pal_queue_read(t->context, t->device.lists[PAL_TOUCH_FINDINGS], 0,
                                  words * sizeof *findings, findings)
                 : PALPA_OK;
}

static palpa_status try_once(pal_touch *t, pal_touch_move move, pal_touch_query q)
{
    static const uint32_t zeros[PAL_TOUCH_COUNTS] = {0};
    PAL_TRY(pal_queue_write(t->context, t->device.counts, 0, sizeof zeros, zeros));
    PAL_TRY(fit_stale(t, move));
    PAL_TRY(queue_stages(t, q));
    PAL_TRY(fetch(t, t->expected[q.guards]));
    PAL_TRY(pal_read(t->context, t->device.counts, 0, sizeof t->counts, t->counts));
    if (t->counts[PAL_TOUCH_NOT_FINITE])
        return PAL_REFUSE(t->context,
                          "a skin or an obstacle has a place that is not finite, or is "
                          "beyond %g",
                          PALPA_MAX_COORDINATE);
    t->bones_are_stale = t->tested_is_stale = false;
    for (size_t rank = t->skin_count; rank < t->count; rank++)
        t->members[rank].is_stale = false;
    return PALPA_OK;
}

/* Grows the first list that overflowed, since those after it were left empty. */
static palpa_status grow(pal_touch *t)
{
    for (uint32_t list = PAL_TOUCH_GROUPS; list <= PAL_TOUCH_FINDINGS; list++) {
        const size_t count = t->counts[list], wanted = count + count / 2;
        if (count > room_of(t, list) && count <= MOST_ROOM)
            return pal_reserve(t->context, t->device.lists + list,
                               (wanted < MOST_ROOM ? wanted : MOST_ROOM) * sizeof(uint32_t));
    }
    return PAL_FAIL(pal_error(t->context), PALPA_TOO_MANY,
                    "too many parts of the layered bodies come near something in one move; take "
                    "a shorter step, or a smaller contact thickness");
}

static palpa_status search(pal_touch *t, pal_touch_move move, pal_touch_query q)
{
    for (uint32_t list = PAL_TOUCH_GROUPS; list <= PAL_TOUCH_FINDINGS; list++)
        PAL_TRY(pal_reserve(t->context, t->device.lists + list, FIRST_ROOM * sizeof(uint32_t)));
    PAL_TRY(try_once(t, move, q));
    while (t->counts[PAL_TOUCH_OVERFLOW]) {
        PAL_TRY(grow(t));
        PAL_TRY(try_once(t, move, q));
    }
    /* Reading a little more than last time along with the counts mostly saves a second wait. */
    const size_t words = t->counts[PAL_TOUCH_FINDINGS], room = room_of(t, PAL_TOUCH_FINDINGS);
    const bool has_all = words <= t->expected[q.guards];
    const size_t more = words ? words + words / 4 + FIRST_ROOM : 0;
    t->expected[q.guards] = more < room ? more : room;
    if (has_all)
        return PALPA_OK;
    PAL_TRY(fetch(t, words));
    return palpa_finish(t->context);
}

palpa_status pal_search_touches(pal_touch *touch, pal_touch_move move, float thickness,
                                float distance, bool guards)
{
    touch->counts[PAL_TOUCH_FINDINGS] = 0;
    PAL_TRY(check_move(touch, move));
    if (touch->skin_groups == 0)
        return PALPA_OK;
    const pal_touch_query q = {{.distance = distance},
                               thickness,
                               guards,
                               (uint32_t)touch->skin_vertices,
                               (uint32_t)touch->skin_groups,
                               (uint32_t)touch->group_count,
                               (uint32_t)touch->count};
    const palpa_status status = search(touch, move, q);
    if (status != PALPA_OK) { /* queued copies may still use the host's arrays */
        const palpa_error cause = *pal_error(touch->context);
        palpa_finish(touch->context);
        *pal_error(touch->context) = cause;
    }
    return status;
}
