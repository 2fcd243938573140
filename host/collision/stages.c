/* Driving pairs through the stages of a search. As many stages as should fit are queued at once,
 * with one wait. A list that overflows grows, up to a limit; past that, its input goes in parts. So
 * memory does not depend on the number of pairs, and none is ever dropped. */
#include <math.h>
#include <stdlib.h>

#include "collision/levels.h"

enum {
    /* In uints. All lists at their longest, and the host's copy of the last, take 105 MB. */
    FIRST_ROOM = 1 << 14,
    MOST_OF_NODES = 1 << 20,
    MOST_OF_PRIMITIVES = PAL_MOST_TRIANGLE_PAIRS * PAL_PAIR_WORDS,
    MOST_FINDINGS = 1 << 22,
    FIRST_EAGER_PART = 64,     /* as a divisor of the whole */
    FEWEST_IN_PARTS = 1 << 16, /* pairs of triangles */
    FEATURES_COST = 4          /* of a pair of them, as so many of those */
};

/* A part aims to fill a list this far, since the yield varies. */
#define FILL 0.7

static size_t findings_list(const pal_search *s)
{
    return (s->kind->of_features ? PAL_FEATURE_STAGE : PAL_TRIANGLE_STAGE) + 1;
}

static size_t most_room(const pal_search *s, size_t list)
{
    return list == findings_list(s) ? MOST_FINDINGS
           : list > PAL_LEAF_STAGE  ? MOST_OF_PRIMITIVES
                                    : MOST_OF_NODES;
}

static size_t room_of(const pal_search *s, size_t list)
{
    const size_t room = s->collider->lists[list].buffer.size / sizeof(uint32_t);
    return room < most_room(s, list) ? room : most_room(s, list);
}

static palpa_status make_room(pal_search *s, size_t list, size_t words)
{
    pal_buffer *buffer = &s->collider->lists[list].buffer;
    const size_t most = most_room(s, list), wanted = words + words / 4 + FIRST_ROOM;
    if (buffer->size && (room_of(s, list) >= words || room_of(s, list) == most))
        return PALPA_OK;
    pal_release(s->context, buffer); /* or it would grow by a step of its own */
    return pal_reserve(s->context, buffer, (wanted < most ? wanted : most) * sizeof(uint32_t));
}

static const pal_kernel *kernel_of(const pal_search *s, size_t stage)
{
    if (stage == PAL_LEAF_STAGE)
        return s->kind->moves ? &pal_pair_moving_leaves_kernel : &pal_pair_still_leaves_kernel;
    return stage + 1 == findings_list(s) ? s->kind->last : &pal_pair_features_kernel;
}

/* `first` and `count` are as in pal_pass. The launch is sized for `guess` pairs. */
static palpa_status queue_stage(pal_search *s, size_t stage, size_t first, size_t count,
                                size_t guess)
{
    palpa_collider *c = s->collider;
    const pal_pool *pool = &c->pool;
    PAL_TRY(make_room(s, stage + 1, 0));
    pal_pass pass = s->pass;
    pass.stage = (uint)stage, pass.first = (uint)first, pass.count = (uint)count;
    pass.room_in = (uint)room_of(s, stage), pass.room_out = (uint)room_of(s, stage + 1);
    const pal_buffer from = c->lists[stage].buffer, to = c->lists[stage + 1].buffer;
    const pal_buffer ends = pool->deforms ? pool->ends : pool->vertices;
    const pal_buffer end_nodes = pool->deforms ? pool->end_nodes : pool->nodes;
    PAL_TRY(pal_queue_strikes(s, pass, guess));
    if (stage < PAL_LEAF_STAGE)
        return PAL_LAUNCH(s->context, &pal_pair_nodes_kernel, guess, PAL_STRUCT(pass),
                          PAL_BUFFER(c->counts), PAL_BUFFER(from), PAL_BUFFER(to),
                          PAL_BUFFER(c->instances), PAL_BUFFER(pool->nodes), PAL_BUFFER(end_nodes));
    if (stage == PAL_LEAF_STAGE)
        PAL_TRY(pal_queue_tables(s));
    const pal_buffer known = stage == PAL_LEAF_STAGE      ? c->tables
                             : stage == PAL_FEATURE_STAGE ? pool->residues
                                                          : pool->welds;
    return PAL_LAUNCH(s->context, kernel_of(s, stage), guess, PAL_STRUCT(pass),
                      PAL_BUFFER(c->counts), PAL_BUFFER(from), PAL_BUFFER(to),
                      PAL_BUFFER(c->instances), PAL_BUFFER(pool->corners), PAL_BUFFER(known),
                      PAL_BUFFER(pool->vertices), PAL_BUFFER(ends));
}

/* Near enough to the leaves to have many pairs, and early enough to spare most of the work. */
static bool is_eager_stage(const pal_search *s, size_t stage)
{
    return s->eager && stage == PAL_LEAF_STAGE - 1;
}

/* Whether the chromatic stages take over from this list. */
static bool is_parted(const pal_search *s, size_t list)
{
    return s->looks && !s->parted && list == PAL_TRIANGLE_STAGE;
}

/* Queues `count` pairs through `stage`, and on through those after it while all that they are
 * expected to give fits. Sets *end to the last list that is written. */
static palpa_status queue_chain(pal_search *s, size_t stage, size_t first, size_t count,
                                size_t *end)
{
    const pal_list *lists = s->collider->lists;
    PAL_TRY(pal_fill(s->context, s->collider->counts, 0, PAL_LISTS * sizeof(uint32_t), 0));
    PAL_TRY(queue_stage(s, stage, first, count, count));
    double expected = (double)count;
    for (*end = stage + 1; *end < findings_list(s) && !is_eager_stage(s, *end); ++*end) {
        expected *= lists[*end - 1].yield / PAL_PAIR_WORDS;
        if (is_parted(s, *end) || expected * lists[*end].yield > (double)most_room(s, *end + 1))
            break;
        /* However wrong the guess, no work-item takes over 16 times its share. */
        const double room = (double)room_of(s, *end) / PAL_PAIR_WORDS;
        const double guess = fmin(fmax(expected * 1.25, room / 16), room);
        PAL_TRY(queue_stage(s, *end, 0, PAL_COUNTED, (size_t)guess));
    }
    return PALPA_OK;
}

static palpa_status take_findings(pal_search *s, size_t list, size_t words)
{
    palpa_collider *c = s->collider;
    if (words == 0)
        return PALPA_OK;
    if (words > c->findings_room) {
        free(c->findings);
        c->findings = malloc(room_of(s, list) * sizeof *c->findings);
        c->findings_room = c->findings ? room_of(s, list) : 0;
        if (!c->findings)
            return PAL_NO_MEMORY(pal_error(s->context));
    }
    PAL_TRY(pal_read(s->context, c->lists[list].buffer, 0, words * sizeof(uint32_t), c->findings));
    for (size_t at = 0, length = 0; at < words && !s->done; at += length)
        PAL_TRY(s->kind->take(s, c->findings + at, &length));
    return PALPA_OK;
}

palpa_status pal_report_progress(pal_search *s, double fraction)
{
    const palpa_progress *progress = &s->def.progress;
    s->progress = fmin(fmax(s->progress, fraction), 1);
    if (!progress->report || progress->report(progress->user, s->progress))
        return PALPA_OK;
    return PAL_FAIL(pal_error(s->context), PALPA_CANCELLED, "the query was cancelled");
}

/* Runs a chain, and learns each stage's yield. Sets *whole to the last list that did not overflow,
 * and *words to its length. The list after it grows if it can. */
static palpa_status run_chain(pal_search *s, size_t stage, size_t first, size_t count,
                              size_t *whole, size_t *words)
{
    uint32_t counts[PAL_LISTS];
    size_t end = 0;
    PAL_TRY(queue_chain(s, stage, first, count, &end));
    PAL_TRY(pal_read(s->context, s->collider->counts, 0, sizeof counts, counts));
    counts[stage] = (uint32_t)count * PAL_PAIR_WORDS;
    for (*whole = stage; *whole < end; ++*whole) {
        *words = counts[*whole + 1];
        if (counts[*whole])
            s->collider->lists[*whole].yield = (double)*words * PAL_PAIR_WORDS / counts[*whole];
        if (*words > room_of(s, *whole + 1)) {
            *words = counts[*whole];
            return make_room(s, *whole + 1, counts[*whole + 1]);
        }
    }
    if (end == findings_list(s))
        s->tests += counts[end - 1] / PAL_PAIR_WORDS;
    return PALPA_OK;
}

/* What each pair of the eager stage last cost, as a number of pairs of triangles. */
static double eager_cost(const pal_search *s)
{
    const pal_list *lists = s->collider->lists;
    const double features =
        s->kind->of_features ? lists[PAL_TRIANGLE_STAGE].yield / PAL_PAIR_WORDS : 0;
    return lists[PAL_LEAF_STAGE - 1].yield / PAL_PAIR_WORDS * lists[PAL_LEAF_STAGE].yield /
           PAL_PAIR_WORDS * (1 + FEATURES_COST * features);
}

/* Parts grow fourfold, until what is left is too little to be worth another wait. */
static size_t eager_part(const pal_search *s, size_t first, size_t total)
{
    const size_t left = total - first, part = 3 * first + total / FIRST_EAGER_PART + PAL_WIDTH;
    const double work = (double)left * (first ? eager_cost(s) : s->collider->first_cost);
    return part > left || (work > 0 && work < FEWEST_IN_PARTS) ? left : part;
}

palpa_status pal_drain(pal_search *s, size_t stage, size_t total, pal_part part)
{
    if (is_parted(s, stage))
        return pal_part_triangles(s, total, part);
    for (size_t first = 0; first < total && !s->done;) {
        const double yield = s->collider->lists[stage].yield,
                     most = (double)most_room(s, stage + 1);
        size_t count = total - first;
        if (is_eager_stage(s, stage))
            count = eager_part(s, first, total);
        if ((double)count * yield > most)
            count = (size_t)(FILL * most / yield);

        size_t whole = 0, words = 0;
        PAL_TRY(run_chain(s, stage, first, count, &whole, &words));
        if (whole == stage)
            continue;
        const pal_part own = pal_part_of(part, first, count, total);
        PAL_TRY(whole == findings_list(s) ? take_findings(s, whole, words)
                                          : pal_drain(s, whole, words / PAL_PAIR_WORDS, own));
        PAL_TRY(pal_report_progress(s, own.start + own.length));
        if (is_eager_stage(s, stage) && first == 0)
            s->collider->first_cost = fmax(eager_cost(s), 0.9 * s->collider->first_cost);
        first += count;
    }
    return PALPA_OK;
}

palpa_status pal_reserve_triangles(pal_search *s, size_t count, pal_buffer *list)
{
    PAL_TRY(make_room(s, PAL_TRIANGLE_STAGE, count * PAL_PAIR_WORDS));
    *list = s->collider->lists[PAL_TRIANGLE_STAGE].buffer;
    return PALPA_OK;
}

palpa_status pal_test_triangles(pal_search *s, size_t count, pal_part part)
{
    if (!s->kind->last)
        return take_findings(s, PAL_TRIANGLE_STAGE, count * PAL_PAIR_WORDS);
    s->parted = true;
    const palpa_status status = pal_drain(s, PAL_TRIANGLE_STAGE, count, part);
    s->parted = false;
    return status;
}

palpa_status pal_run_stages(pal_search *s, size_t stage, const uint32_t *pairs, size_t count,
                            pal_part part)
{
    if (count == 0 || s->done)
        return PALPA_OK;
    palpa_collider *c = s->collider;
    PAL_TRY(pal_reserve(s->context, &c->counts, PAL_LISTS * sizeof(uint32_t)));
    PAL_TRY(make_room(s, stage, count * PAL_PAIR_WORDS));
    PAL_TRY(pal_queue_write(s->context, c->lists[stage].buffer, 0,
                            count * PAL_PAIR_WORDS * sizeof *pairs, pairs));
    return pal_wait_after(s->context, s->looks ? pal_run_chromatic(s, stage, count, part)
                                               : pal_drain(s, stage, count, part));
}
