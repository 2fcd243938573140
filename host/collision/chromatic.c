/* Chromatic culling. The boxes give pairs of triangles, in parts. Neighbours go on to their exact
 * tests at once. Strangers wait for the rest of their sets, and go on if they stay hidden. */
#include "collision/chromatic_layout.h"
#include "collision/collider.h"
#include "geometry/hash.h"
#include "runtime/clock.h"

enum {
    MOST_WAITING = 1 << 21,  /* strangers */
    TILES_AT_ONCE = 1 << 23, /* in one launch */
    PAIR_SIZE = PAL_PAIR_WORDS * sizeof(uint32_t)
};

/* Of the time, for reports of progress. */
#define SHARE_OF_BOXES 0.3
#define SHARE_OF_LOOKS 0.5 /* of the rest */

extern const pal_text pal_strangers_program[], pal_visibility_program[];

static const pal_kernel part_pairs = {"part_pairs", pal_strangers_program, "subbbbbb", PAL_SCALAR,
                                      sizeof(pal_pass)};
static const pal_kernel link_sets = {"link_sets", pal_strangers_program, "uubbbb", PAL_SCALAR, 0};
static const pal_kernel cull_visible = {"cull_visible", pal_visibility_program, "suuubbbbbbbb",
                                        PAL_IN_LANES, sizeof(pal_pass)};
static const pal_kernel list_hidden = {"list_hidden", pal_strangers_program, "subbbbb", PAL_SCALAR,
                                       sizeof(pal_pass)};

const pal_kernel *const pal_chromatic_kernels[] = {&part_pairs, &link_sets, &cull_visible,
                                                   &list_hidden, NULL};

void pal_release_chromatic(palpa_context *context, pal_chromatic *c)
{
    pal_buffer *buffers[] = {&c->strangers, &c->marks,      &c->links,
                             &c->table,     &c->neighbours, &c->tallies};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(context, buffers[i]);
}

const palpa_chromatic_report *palpa_describe_chromatic(const palpa_collider *collider)
{
    return collider ? &collider->chromatic.report : NULL;
}

static void count(pal_search *s, palpa_stage stage, pal_tally tally)
{
    s->collider->chromatic.report.stages[stage].pairs += tally.pairs;
    s->collider->chromatic.report.stages[stage].tests += tally.tests;
}

/* The box stage is timed around the others, so their times come out of it. */
static void charge(pal_search *s, palpa_stage stage, double since)
{
    const double ms = pal_now_ms() - since;
    s->collider->chromatic.report.stages[stage].ms += ms;
    s->collider->chromatic.report.stages[PALPA_BOX_STAGE].ms -= ms;
}

static pal_pass pass_over(const pal_search *s, size_t first, size_t count)
{
    pal_pass pass = s->pass;
    pass.first = (uint)first, pass.count = (uint)count;
    return pass;
}

static palpa_status queue_sets(pal_search *s, bool reverse)
{
    pal_chromatic *c = &s->collider->chromatic;
    PAL_TRY(pal_reserve(s->context, &c->links, c->waiting * sizeof(uint32_t)));
    PAL_TRY(pal_fill(s->context, c->links, 0, c->waiting * sizeof(uint32_t), PAL_NO_LINK));
    if (c->singly)
        return PALPA_OK;
    const size_t places = pal_table_size(c->waiting);
    PAL_TRY(pal_reserve(s->context, &c->table, places * sizeof(uint32_t)));
    PAL_TRY(pal_fill(s->context, c->table, 0, places * sizeof(uint32_t), PAL_NO_LINK));
    return PAL_LAUNCH(s->context, &link_sets, c->waiting, PAL_UINT(reverse), PAL_UINT(places - 1),
                      PAL_BUFFER(c->strangers), PAL_BUFFER(c->marks), PAL_BUFFER(c->table),
                      PAL_BUFFER(c->links));
}

/* Waits for what is queued only if the caller could cancel it. */
static palpa_status report_done(pal_search *s, pal_part part)
{
    if (s->def.progress.report)
        PAL_TRY(palpa_finish(s->context));
    return pal_report_progress(s, part.start + part.length);
}

static palpa_status queue_look(pal_search *s, bool reverse, unsigned direction, pal_part part)
{
    const pal_chromatic *c = &s->collider->chromatic;
    const pal_pool *pool = &s->collider->pool;
    const pal_buffer ends = pool->deforms ? pool->ends : pool->vertices;
    const size_t tiles = pal_blocks(s->def.resolution, PAL_TILE);
    const size_t most = TILES_AT_ONCE / (tiles * tiles);
    for (size_t first = 0; first < c->waiting; first += most) {
        const pal_pass pass =
            pass_over(s, first, c->waiting - first < most ? c->waiting - first : most);
        PAL_TRY(PAL_LAUNCH(s->context, &cull_visible, pass.count, PAL_STRUCT(pass),
                           PAL_UINT(reverse), PAL_UINT(direction), PAL_UINT(s->def.resolution),
                           PAL_BUFFER(c->strangers), PAL_BUFFER(c->links), PAL_BUFFER(c->marks),
                           PAL_BUFFER(c->tallies), PAL_BUFFER(s->collider->instances),
                           PAL_BUFFER(pool->corners), PAL_BUFFER(pool->vertices),
                           PAL_BUFFER(ends)));
        PAL_TRY(report_done(s, pal_part_of(part, first, pass.count, c->waiting)));
    }
    return PALPA_OK;
}

static palpa_status queue_side_looks(pal_search *s, bool reverse, pal_part part)
{
    for (unsigned direction = 1; direction < PAL_DIRECTIONS; direction++)
        PAL_TRY(queue_look(s, reverse, direction,
                           pal_part_of(part, direction - 1, 1, PAL_DIRECTIONS - 1)));
    return PALPA_OK;
}

static palpa_status cull(pal_search *s, pal_part part)
{
    const pal_chromatic *c = &s->collider->chromatic;
    const double start = pal_now_ms();
    uint32_t culled = 0;
    PAL_TRY(pal_fill(s->context, c->tallies, 0, sizeof culled, 0));
    for (unsigned reverse = 0; reverse < 2; reverse++) {
        PAL_TRY(queue_sets(s, reverse));
        PAL_TRY(queue_look(s, reverse, 0, pal_part_of(part, reverse, 1, 4)));
    }
    PAL_TRY(pal_read(s->context, c->tallies, 0, sizeof culled, &culled));

    /* If most are left, the mesh is tangled, and more looks cost more than the tests they spare.
     * Single strangers come in parts that are chance, and so must not decide it. */
    const bool pays = !s->kind->last || (!c->singly && culled > c->waiting / 4 * 3);
    if (pays && culled < c->waiting) {
        PAL_TRY(queue_side_looks(s, true, pal_part_of(part, 2, 1, 4)));
        PAL_TRY(queue_sets(s, false));
        PAL_TRY(queue_side_looks(s, false, pal_part_of(part, 3, 1, 4)));
        PAL_TRY(palpa_finish(s->context));
    }
    charge(s, PALPA_VISIBILITY_STAGE, start);
    return PALPA_OK;
}

/* Tests the strangers that are left among `total` from `first`. */
static palpa_status test_hidden(pal_search *s, size_t first, size_t total, pal_part part)
{
    const pal_chromatic *c = &s->collider->chromatic;
    const double start = pal_now_ms();
    const pal_pass pass = pass_over(s, first, total);
    pal_tallies left = {{0, 0}, {0, 0}};
    pal_buffer list;
    PAL_TRY(pal_reserve_triangles(s, total, &list));
    PAL_TRY(pal_fill(s->context, c->tallies, 0, sizeof left, 0));
    PAL_TRY(PAL_LAUNCH(s->context, &list_hidden, total, PAL_STRUCT(pass),
                       PAL_UINT(s->kind->of_features), PAL_BUFFER(c->strangers),
                       PAL_BUFFER(c->marks), PAL_BUFFER(s->collider->pool.welds),
                       PAL_BUFFER(c->tallies), PAL_BUFFER(list)));
    PAL_TRY(pal_read(s->context, c->tallies, 0, sizeof left, &left));
    count(s, PALPA_VISIBILITY_STAGE, left.strangers);
    count(s, PALPA_STRANGER_STAGE, left.strangers);
    PAL_TRY(pal_test_triangles(s, left.strangers.pairs, part));
    charge(s, PALPA_STRANGER_STAGE, start);
    return report_done(s, part);
}

static palpa_status settle_strangers(pal_search *s, pal_part part)
{
    pal_chromatic *c = &s->collider->chromatic;
    const size_t total = c->waiting;
    const pal_part looks = {part.start, SHARE_OF_LOOKS * part.length};
    const pal_part tests = {looks.start + looks.length, part.length - looks.length};
    if (total && !s->done)
        PAL_TRY(cull(s, looks));
    for (size_t first = 0; first < total && !s->done; first += PAL_MOST_TRIANGLE_PAIRS) {
        const size_t some =
            total - first < PAL_MOST_TRIANGLE_PAIRS ? total - first : PAL_MOST_TRIANGLE_PAIRS;
        PAL_TRY(test_hidden(s, first, some, pal_part_of(tests, first, some, total)));
    }
    c->waiting = 0;
    return report_done(s, part);
}

static palpa_status test_neighbours(pal_search *s, pal_tally tally, pal_part part)
{
    const double start = pal_now_ms();
    count(s, PALPA_NEIGHBOR_STAGE, tally);
    PAL_TRY(pal_copy(s->context, s->collider->lists[PAL_TRIANGLE_STAGE].buffer, 0,
                     s->collider->chromatic.neighbours, 0, tally.pairs * (size_t)PAIR_SIZE));
    PAL_TRY(pal_test_triangles(s, tally.pairs, part));
    charge(s, PALPA_NEIGHBOR_STAGE, start);
    return PALPA_OK;
}

palpa_status pal_part_triangles(pal_search *s, size_t total, pal_part part)
{
    pal_chromatic *c = &s->collider->chromatic;
    if (total == 0)
        return PALPA_OK;
    const size_t most = c->waiting + total;
    PAL_TRY(pal_grow(s->context, &c->strangers, most * PAIR_SIZE, c->waiting * PAIR_SIZE));
    PAL_TRY(
        pal_grow(s->context, &c->marks, most * sizeof(uint32_t), c->waiting * sizeof(uint32_t)));
    PAL_TRY(pal_reserve(s->context, &c->neighbours, total * PAIR_SIZE));
    pal_tallies tallies = {{(uint)c->waiting, 0}, {0, 0}};
    PAL_TRY(pal_upload(s->context, &c->tallies, sizeof tallies, &tallies));
    const pal_pass pass = pass_over(s, 0, total);
    PAL_TRY(PAL_LAUNCH(s->context, &part_pairs, total, PAL_STRUCT(pass),
                       PAL_UINT(s->kind->of_features),
                       PAL_BUFFER(s->collider->lists[PAL_TRIANGLE_STAGE].buffer),
                       PAL_BUFFER(s->collider->pool.welds), PAL_BUFFER(c->tallies),
                       PAL_BUFFER(c->strangers), PAL_BUFFER(c->marks), PAL_BUFFER(c->neighbours)));
    PAL_TRY(pal_read(s->context, c->tallies, 0, sizeof tallies, &tallies));
    tallies.strangers.pairs -= (uint)c->waiting;
    c->waiting += tallies.strangers.pairs;
    count(s, PALPA_BOX_STAGE, tallies.strangers);
    PAL_TRY(test_neighbours(s, tallies.neighbours, pal_part_of(part, 0, 1, 2)));

    /* Which pairs come in which part is chance. So if they cannot all wait, no set has more than
     * one, and what is culled is still the same on every device. */
    c->singly |= c->waiting > MOST_WAITING;
    return c->singly ? settle_strangers(s, pal_part_of(part, 1, 1, 2)) : PALPA_OK;
}

palpa_status pal_run_chromatic(pal_search *s, size_t stage, size_t total, pal_part part)
{
    pal_chromatic *c = &s->collider->chromatic;
    c->waiting = 0;
    /* Where no exact test follows, one set that is too large or too deep would keep an object. */
    c->singly = s->eager || !s->kind->last;
    const double start = pal_now_ms();
    const double boxes = c->singly ? part.length : SHARE_OF_BOXES * part.length;
    palpa_status status = pal_drain(s, stage, total, (pal_part){part.start, boxes});
    if (status == PALPA_OK)
        status = settle_strangers(s, (pal_part){part.start + boxes, part.length - boxes});
    c->report.stages[PALPA_BOX_STAGE].ms += pal_now_ms() - start;
    return status;
}
