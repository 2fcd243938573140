/* The start of a pass: which two objects may meet. */
#include <math.h>
#include <stdlib.h>

#include "collision/collider.h"

#define LARGEST_BATCH (1 << 15) /* boxes */

/* Pairs of roots that wait to be searched. */
typedef struct roots {
    pal_search *search;
    uint32_t (*pairs)[PAL_PAIR_WORDS];
    size_t count, room;
    pal_part part;         /* that is left */
    uint32_t *instance_of; /* for slices: one more than each object's instance, or 0 */
} roots;

void pal_limit_pass(pal_search *s)
{
    s->pass.until = (float)fmin((s->latest - s->pass.from) / (s->pass.to - s->pass.from), 1);
}

/* Gives instances to just the objects in these pairs, since each slice places them all again. */
static size_t choose_instances(roots *r, size_t count)
{
    uint32_t chosen = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        uint32_t *side = &r->pairs[i / 2][i % 2];
        if (!r->instance_of[*side]) {
            r->search->object_of[chosen] = *side;
            r->instance_of[*side] = ++chosen;
        }
        *side = r->instance_of[*side] - 1;
    }
    for (size_t k = 0; k < chosen; k++)
        r->instance_of[r->search->object_of[k]] = 0;
    return chosen;
}

static palpa_status search_slices(roots *r, size_t count, pal_part part)
{
    pal_search *s = r->search;
    const size_t instances = choose_instances(r, count);
    const float each = 1.0F / (float)s->slices;
    for (unsigned k = 0; k < s->slices && count && (float)k * each <= s->latest; k++) {
        s->pass.from = (float)k * each, s->pass.to = (float)(k + 1) * each;
        pal_limit_pass(s);
        PAL_TRY(pal_place_instances(s, instances));
        PAL_TRY(pal_run_stages(
            s, PAL_LEAF_STAGE - s->depth, (uint32_t *)r->pairs, count,
            (pal_part){part.start + s->pass.from * part.length, each * part.length}));
    }
    return PALPA_OK;
}

/* `upto` is how far through the pass this brings it. */
static palpa_status search_roots(roots *r, double upto)
{
    const pal_part own = {r->part.start, upto - r->part.start};
    const size_t count = r->count;
    r->part = (pal_part){upto, r->part.length - own.length};
    r->count = 0;
    if (r->search->slices)
        return search_slices(r, count, own);
    return pal_run_stages(r->search, PAL_LEAF_STAGE - r->search->depth, (uint32_t *)r->pairs, count,
                          own);
}

static palpa_status add_roots(roots *r, uint32_t first, uint32_t second)
{
    if (r->count == r->room)
        PAL_TRY(search_roots(r, r->part.start));
    uint32_t *pair = r->pairs[r->count++];
    pair[0] = first, pair[1] = second, pair[2] = pair[3] = 0;
    return PALPA_OK;
}

static palpa_status propose(roots *r, uint32_t first, uint32_t second)
{
    const pal_search *s = r->search;
    const palpa_object *a = s->objects + first, *b = s->objects + second;
    if (a->groups & b->ignores || b->groups & a->ignores)
        return PALPA_OK;
    const bool turns = s->motions && (s->motions[first].angle > 0 || s->motions[second].angle > 0);
    return turns == (s->slices > 0) ? add_roots(r, first, second) : PALPA_OK;
}

typedef struct crowd {
    float (*boxes)[6];
    uint32_t (*masks)[2];
    uint32_t (*pairs)[2];
    size_t most; /* pairs in one batch; no single box has as many */
} crowd;

static palpa_status build_crowd(pal_search *s, const crowd *c)
{
    for (size_t i = 0; i < s->object_count; i++) {
        float box[8];
        pal_box_object(s, i, box);
        for (size_t k = 0; k < 6; k++)
            c->boxes[i][k] = box[k + k / 3];
        c->masks[i][0] = s->objects[i].groups, c->masks[i][1] = s->objects[i].ignores;
    }
    return pal_build_broad_tree(&s->collider->broad, palpa_floats(*c->boxes, s->object_count),
                                palpa_indices(*c->masks, s->object_count));
}

/* Each batch is sized to fill half the room, going by the one before. */
static palpa_status search_crowd(roots *r, const crowd *c)
{
    pal_search *s = r->search;
    palpa_broad_phase *broad = &s->collider->broad;
    const size_t total = s->object_count;
    const pal_part part = r->part;
    PAL_TRY(build_crowd(s, c));
    for (size_t start = 0, batch = LARGEST_BATCH; start < total && !s->done;) {
        batch = total - start < batch ? total - start : batch;
        const pal_overlap_job job = {start, start + batch, c->most, .most_counted = c->most};
        PAL_TRY(pal_search_boxes(broad, &job));
        const size_t count = broad->noted.pairs;
        if (count > c->most) {
            batch = pal_blocks(batch, 4);
            continue;
        }
        PAL_TRY(pal_deliver_overlaps(broad, palpa_indices(*c->pairs, count)));
        for (size_t i = 0; i < count; i++)
            PAL_TRY(propose(r, c->pairs[i][0], c->pairs[i][1]));
        start += batch;
        PAL_TRY(search_roots(r, part.start + part.length * (double)start / (double)total));
        batch = (size_t)fmin((double)batch * (double)c->most / 2 / (double)(count + 1) + 1,
                             LARGEST_BATCH);
    }
    return PALPA_OK;
}

static palpa_status search_many(roots *r)
{
    const pal_search *s = r->search;
    crowd c = {.most = s->object_count + PAL_MOST_ROOTS};
    c.boxes = malloc(s->object_count * sizeof *c.boxes);
    c.masks = malloc(s->object_count * sizeof *c.masks);
    c.pairs = malloc(c.most * sizeof *c.pairs);
    const palpa_status status = pal_wait_after(
        s->context,
        c.boxes && c.masks && c.pairs ? search_crowd(r, &c) : PAL_NO_MEMORY(pal_error(s->context)));
    free(c.boxes);
    free(c.masks);
    free(c.pairs);
    return status;
}

static palpa_status start_straight(roots *r)
{
    pal_search *s = r->search;
    for (uint32_t i = 0; i < s->object_count; i++)
        s->object_of[i] = i;
    PAL_TRY(pal_place_instances(s, s->object_count));
    for (size_t i = 0; i < s->object_count; i++)
        if (s->objects[i].self)
            PAL_TRY(add_roots(r, pal_own_instance(s, i), pal_own_instance(s, i)));
    return PALPA_OK;
}

static palpa_status search_all(roots *r)
{
    pal_search *s = r->search;
    if (!s->slices)
        PAL_TRY(start_straight(r));
    if (s->object_count > PAL_MOST_PAIRED_BLINDLY)
        return search_many(r);
    for (uint32_t first = 0; first < s->object_count; first++)
        for (uint32_t second = first + 1; second < s->object_count; second++)
            PAL_TRY(propose(r, first, second));
    return search_roots(r, r->part.start + r->part.length);
}

palpa_status pal_run_pass(pal_search *s, pal_part part)
{
    const size_t count = s->object_count;
    roots r = {s, .room = count <= PAL_MOST_PAIRED_BLINDLY ? count * count + 1 : PAL_MOST_ROOTS,
               .part = part};
    r.pairs = malloc(r.room * sizeof *r.pairs);
    r.instance_of = calloc(count + 1, sizeof *r.instance_of);
    const palpa_status status =
        r.pairs && r.instance_of ? search_all(&r) : PAL_NO_MEMORY(pal_error(s->context));
    free(r.pairs);
    free(r.instance_of);
    return pal_wait_after(s->context, status); /* the next pass changes the instances */
}

palpa_status pal_search_turning(pal_search *s, unsigned slices, pal_part part)
{
    s->slices = slices;
    s->pass.flags |= PAL_SLICED;
    s->tabled_until = 0;
    return pal_run_pass(s, part);
}
