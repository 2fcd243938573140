/* Which pairs of parts a sweeper leaves out. */
#include <stdlib.h>
#include <string.h>

#include "articulation/sweep.h"
#include "collision/records.h"

#define NO_PART UINT32_MAX

/* At the reference, a gap of this share of the thinner part's radius is still a touch. */
#define TOUCHING_SHARE 0x1p-9F

typedef struct exclusions {
    palpa_sweeper *sweeper;
    uint32_t *part_of; /* by the caller's number; NO_PART for what has no triangles */
    pal_records pairs; /* the part that the device tests against the other, and that other */
    double *neutral;
} exclusions;

uint32_t pal_part_number(const palpa_sweeper *s, size_t part)
{
    const pal_sweep_source *source = s->sources + part;
    return source->object == PALPA_NO_OBJECT
               ? source->link
               : (uint32_t)s->robot->info.def.link_count + source->object;
}

/* By the caller's numbers. */
static palpa_status exclude(exclusions *e, uint32_t first, uint32_t second)
{
    const uint32_t a = e->part_of[first], b = e->part_of[second];
    const uint32_t low = a < b ? a : b, high = a < b ? b : a;
    const bool both_move = high < e->sweeper->plan.moving_count;
    const uint32_t pair[2] = {both_move ? high : low, both_move ? low : high};
    return high == NO_PART ? PALPA_OK : pal_add_record(e->sweeper->context, &e->pairs, pair);
}

/* Those that pal_links_collide() rules out. The device sees to parts of one segment. */
static palpa_status exclude_by_robot(exclusions *e)
{
    const palpa_robot *robot = e->sweeper->robot;
    const uint32_t *listed = robot->info.def.excluded.data;
    for (size_t i = 0; i < robot->info.def.excluded.count; i++)
        PAL_TRY(exclude(e, listed[2 * i], listed[2 * i + 1]));
    for (uint32_t link = 0; link < robot->info.def.link_count; link++) {
        const uint32_t carrier = robot->segments[robot->seats[link].segment].carrier;
        if (carrier == PAL_NO_SEGMENT)
            continue;
        const pal_segment *other = robot->segments + carrier;
        for (uint32_t k = 0; k < other->member_count; k++)
            PAL_TRY(exclude(e, link, robot->members[other->first_member + k]));
    }
    return PALPA_OK;
}

static palpa_status exclude_allowed(exclusions *e, palpa_array allowed, size_t limit)
{
    uint32_t *pairs = NULL;
    palpa_status status = pal_copy_numbers(e->sweeper->context, allowed, 2, limit, "allowed",
                                           "links and objects", &pairs);
    for (size_t i = 0; status == PALPA_OK && i < allowed.count; i++)
        status = exclude(e, pairs[2 * i], pairs[2 * i + 1]);
    free(pairs);
    return status;
}

static palpa_status send_parts(exclusions *e)
{
    palpa_sweeper *s = e->sweeper;
    const size_t count = (size_t)s->plan.moving_count + s->plan.still_count;
    const uint32_t *pairs = e->pairs.items;
    uint32_t *others = calloc(e->pairs.count + 1, sizeof *others);
    if (!others)
        return PAL_NO_MEMORY(pal_error(s->context));
    pal_sort_records(&e->pairs);
    for (size_t i = 0, at = 0; i < count; i++) {
        s->parts[i].first_excluded = (uint)at;
        for (; pairs && at < e->pairs.count && pairs[2 * at] == i; at++)
            others[at] = pairs[2 * at + 1];
        s->parts[i].excluded_end = (uint)at;
    }
    const palpa_status status =
        pal_upload(s->context, &s->device.excluded, (e->pairs.count + 1) * sizeof *others, others);
    free(others);
    PAL_TRY(status);
    return pal_upload(s->context, &s->device.parts, count * sizeof *s->parts, s->parts);
}

static int compare_parts(const void *a, const void *b)
{
    return pal_compare_keys(((const pal_suspect *)a)->parts, ((const pal_suspect *)b)->parts, 2);
}

static palpa_status list_touching(palpa_sweeper *s, const double *q, pal_records *touching)
{
    PAL_TRY(pal_list_suspects(s, q));
    pal_follow_course(s, 0, s->poses[0]);
    qsort(s->suspects, s->suspect_count, sizeof *s->suspects, compare_parts);
    const pal_suspect *last = NULL;
    for (const pal_suspect *p = s->suspects; p < s->suspects + s->suspect_count; p++) {
        if ((last && compare_parts(last, p) == 0) || !pal_suspect_touches(s, p))
            continue;
        const uint32_t a = pal_part_number(s, p->parts[0]), b = pal_part_number(s, p->parts[1]);
        PAL_TRY(pal_add_record(s->context, touching, (uint32_t[]){a < b ? a : b, a < b ? b : a}));
        last = p;
    }
    pal_sort_records(touching);
    return PALPA_OK;
}

/* A fixed base that is clear of the obstacles once need never be tested against them again. */
static palpa_status exclude_base(palpa_sweeper *s, const double *q)
{
    const pal_segment *base = s->robot->segments;
    if (base->type != PALPA_FIXED_JOINT || base->member_count == 0 || s->plan.still_count == 0)
        return PALPA_OK;
    const uint self = s->plan.self;
    s->plan.self = false;
    s->plan.exposed_end = base->member_count;
    bool touches = true;
    const palpa_status status = palpa_check_motions(s, q, q, 1, &touches);
    s->plan.self = self;
    s->plan.exposed_end = s->plan.moving_count;
    s->plan.first_exposed = touches ? 0 : base->member_count;
    return status;
}

static palpa_status exclude_touching(exclusions *e, const double *reference)
{
    palpa_sweeper *s = e->sweeper;
    pal_records touching = {2 * sizeof(uint32_t), 2, .most = PALPA_MAX_PAIRS};
    const uint still_count = s->plan.still_count;
    s->plan.still_count = 0;
    s->plan.self_share = TOUCHING_SHARE;
    const palpa_status status = list_touching(s, reference, &touching);
    s->plan.still_count = still_count;
    s->plan.self_share = 0;
    s->touching = touching.items;
    s->touching_count = touching.count;
    PAL_TRY(status);
    for (size_t i = 0; i < s->touching_count; i++)
        PAL_TRY(exclude(e, s->touching[2 * i], s->touching[2 * i + 1]));
    return send_parts(e);
}

static palpa_status exclude_all(exclusions *e, const palpa_sweeper_def *def, size_t numbers)
{
    palpa_sweeper *s = e->sweeper;
    memset(e->part_of, 0xff, numbers * sizeof *e->part_of);
    for (uint32_t i = 0; i < s->plan.moving_count + s->plan.still_count; i++)
        e->part_of[pal_part_number(s, i)] = i;
    PAL_TRY(exclude_allowed(e, def->allowed, numbers));
    if (def->self)
        PAL_TRY(exclude_by_robot(e));
    PAL_TRY(send_parts(e));
    palpa_neutral_coordinates(s->robot, e->neutral);
    const double *reference = def->reference ? def->reference : e->neutral;
    PAL_TRY(exclude_base(s, reference));
    return def->self && !def->keeps_touching ? exclude_touching(e, reference) : PALPA_OK;
}

palpa_status pal_exclude_pairs(palpa_sweeper *sweeper, const palpa_sweeper_def *def)
{
    const size_t numbers = sweeper->robot->info.def.link_count + def->object_count;
    exclusions e = {sweeper,
                    malloc(numbers * sizeof *e.part_of),
                    {2 * sizeof(uint32_t), 2, .most = PALPA_MAX_PAIRS},
                    calloc(sweeper->robot->info.coordinate_count + 1, sizeof *e.neutral)};
    const palpa_status status = e.part_of && e.neutral ? exclude_all(&e, def, numbers)
                                                       : PAL_NO_MEMORY(pal_error(sweeper->context));
    free(e.part_of);
    free(e.neutral);
    free(e.pairs.items);
    return status;
}

palpa_array palpa_get_touching_parts(const palpa_sweeper *sweeper)
{
    return palpa_indices(sweeper ? sweeper->touching : NULL, sweeper ? sweeper->touching_count : 0);
}
