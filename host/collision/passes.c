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
    if (first >= second || a->groups & b->ignores || b->groups & a->ignores)
        return PALPA_OK;
    const bool turns = s->motions && (s->motions[first].angle > 0 || s->motions[second].angle > 0);
    return turns == (s->slices > 0) ? add_roots(r, first, second) : PALPA_OK;
}

/* The objects' boxes in a hierarchy, each as a triangle from one corner to the other. */
typedef struct crowd {
    float *boxes;
    uint32_t *corners, *firsts, *seconds;
    palpa_hierarchy *tree;
    pal_buffer batch;
    pal_pair_list overlaps;
} crowd;

static palpa_status propose_overlaps(roots *r, crowd *c, size_t start)
{
    palpa_context *context = r->search->context;
    const size_t size = c->overlaps.count * sizeof(uint32_t);
    PAL_TRY(pal_read(context, c->overlaps.first, 0, size, c->firsts));
    PAL_TRY(pal_read(context, c->overlaps.second, 0, size, c->seconds));
    for (size_t i = 0; i < c->overlaps.count; i++)
        PAL_TRY(propose(r, (uint32_t)start + c->firsts[i], c->seconds[i]));
    return PALPA_OK;
}

static palpa_status search_crowd(roots *r, crowd *c, size_t most)
{
    pal_search *s = r->search;
    const size_t total = s->object_count, box_size = 8 * sizeof(float);
    const pal_part part = r->part;
    for (size_t i = 0; i < total; i++) {
        pal_box_object(s, i, c->boxes + 8 * i);
        c->corners[3 * i] = (uint32_t)(2 * i);
        c->corners[3 * i + 1] = c->corners[3 * i + 2] = (uint32_t)(2 * i + 1);
    }
    PAL_TRY(palpa_create_hierarchy(
        s->context, palpa_host_array(c->boxes, PALPA_FLOAT32, 2 * total, box_size / 2),
        palpa_indices(c->corners, total), &c->tree));
    for (size_t start = 0, batch = LARGEST_BATCH; start < total && !s->done;) {
        const size_t count = total - start < batch ? total - start : batch;
        PAL_TRY(pal_upload(s->context, &c->batch, count * box_size, c->boxes + 8 * start));
        PAL_TRY(pal_overlap_up_to(c->tree, c->batch, count, most, &c->overlaps));
        if (c->overlaps.count <= most) {
            PAL_TRY(propose_overlaps(r, c, start));
            start += count;
            PAL_TRY(search_roots(r, part.start + part.length * (double)start / (double)total));
        } else if (count == 1)
            return PAL_REFUSE(s->context,
                              "object %zu is near more others than this device's driver can loop "
                              "over",
                              start);
        batch = (size_t)fmin((double)count * (double)most / 2 / (double)(c->overlaps.count + 1) + 1,
                             LARGEST_BATCH);
        batch = c->overlaps.count > most && batch >= count ? count / 2 : batch;
    }
    return PALPA_OK;
}

static palpa_status search_many(roots *r)
{
    const pal_search *s = r->search;
    const size_t total = s->object_count, most = total + PAL_MOST_ROOTS;
    crowd c = {.boxes = calloc(8 * total, sizeof(float)),
               .corners = calloc(3 * total, sizeof(uint32_t)),
               .firsts = malloc(most * sizeof(uint32_t)),
               .seconds = malloc(most * sizeof(uint32_t))};
    const palpa_status status = c.boxes && c.corners && c.firsts && c.seconds
                                    ? search_crowd(r, &c, most)
                                    : PAL_NO_MEMORY(pal_error(s->context));
    palpa_destroy_hierarchy(c.tree);
    pal_release(s->context, &c.batch);
    pal_release_pairs(s->context, &c.overlaps);
    free(c.boxes);
    free(c.corners);
    free(c.firsts);
    free(c.seconds);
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
