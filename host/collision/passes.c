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
    pal_part part; /* that is left */
} roots;

/* `upto` is how far through the pass this brings it. */
static palpa_status search_roots(roots *r, double upto)
{
    const pal_part own = {r->part.start, upto - r->part.start};
    const size_t count = r->count;
    r->part = (pal_part){upto, r->part.length - own.length};
    r->count = 0;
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
    return turns == ((s->pass.flags & PAL_SLICED) != 0) ? add_roots(r, first, second) : PALPA_OK;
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

static palpa_status search_all(roots *r)
{
    pal_search *s = r->search;
    PAL_TRY(pal_place_instances(s));
    for (size_t i = 0; i < s->object_count && !(s->pass.flags & PAL_SLICED); i++)
        if (s->objects[i].self)
            PAL_TRY(add_roots(r, pal_own_instance(s, i), pal_own_instance(s, i)));
    if (s->object_count > PAL_MOST_PAIRED_BLINDLY)
        return search_many(r);
    for (uint32_t first = 0; first < s->object_count; first++)
        for (uint32_t second = first + 1; second < s->object_count; second++)
            PAL_TRY(propose(r, first, second));
    return search_roots(r, r->part.start + r->part.length);
}

static palpa_status run_pass(pal_search *s, pal_part part)
{
    const size_t count = s->object_count;
    roots r = {s, .room = count <= PAL_MOST_PAIRED_BLINDLY ? count * count + 1 : PAL_MOST_ROOTS,
               .part = part};
    r.pairs = malloc(r.room * sizeof *r.pairs);
    const palpa_status status = r.pairs ? search_all(&r) : PAL_NO_MEMORY(pal_error(s->context));
    free(r.pairs);
    return pal_wait_after(s->context, status); /* the next pass changes the instances */
}

palpa_status pal_search_straight(pal_search *s, pal_part part)
{
    s->pass.flags &= ~(unsigned)PAL_SLICED;
    s->pass.from = 0, s->pass.to = 1;
    return run_pass(s, part);
}

palpa_status pal_search_slice(pal_search *s, unsigned slice, unsigned slices, pal_part part)
{
    s->pass.flags |= PAL_SLICED;
    s->pass.from = (float)slice / (float)slices;
    s->pass.to = (float)(slice + 1) / (float)slices;
    return run_pass(s, part);
}
