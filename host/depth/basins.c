#include "depth/basins.h"

/* A place that is so many times as far as the best may yet lead to a better one. */
#define PROMISING 1.5

/* Distances from a basin's free place, as shares of its length. */
#define MERGED 0.01
#define BESIDE 0.25
#define CLAIMED 0.7

#define CROWDED 1.25 /* times as far as it is */

enum {
    MOST_ROUNDS = 48,
    BURIED_PROBES = 2,
    MOST_BARREN = 5,
    MOST_GOING = 8
};

#define FOR_EACH_BASIN(b, all)                                                                     \
    for (pal_basin * (b) = (all)->basins; (b) < (all)->basins + PAL_MOST_BASINS; (b)++)

static bool has_answer(const pal_basins *all, const pal_basin *b)
{
    return b->state >= PAL_GOING && (all->free_count > PAL_SHIFTS || !pal_offset_turns(b->free));
}

pal_basin *pal_best_basin(pal_basins *all)
{
    pal_basin *best = NULL;
    FOR_EACH_BASIN (b, all)
        if (has_answer(all, b) &&
            (!best || pal_offset_length(b->free) < pal_offset_length(best->free)))
            best = b;
    return best;
}

double pal_best_length(pal_basins *all)
{
    const pal_basin *best = pal_best_basin(all);
    return best ? pal_offset_length(best->free) : INFINITY;
}

static bool is_within(pal_offset place, const pal_basin *b, double share)
{
    return b->state >= PAL_GOING && pal_offset_length(pal_offset_along(place, b->free, -1)) <=
                                        share * pal_offset_length(b->free);
}

/* Bumpy surfaces have many minima side by side, which must not crowd out those of other ways. So a
 * place counts as farther if a basin that is no worse is beside it. */
static double rank_of(pal_basins *all, pal_offset place, const pal_basin *own)
{
    const double length = pal_offset_length(place);
    FOR_EACH_BASIN (b, all)
        if (b != own && is_within(place, b, BESIDE) && pal_offset_length(b->free) <= length)
            return CROWDED * length;
    return length;
}

static pal_basin *make_room(pal_basins *all)
{
    const pal_basin *best = pal_best_basin(all);
    pal_basin *worst = NULL;
    double highest = -1;
    FOR_EACH_BASIN (b, all)
        if (b->state == PAL_UNUSED)
            return b;
    FOR_EACH_BASIN (b, all) {
        const double rank = b->state == PAL_BURIED ? 0 : rank_of(all, b->free, b);
        if (b != best && rank > highest)
            worst = b, highest = rank;
    }
    return worst;
}

static void stop(const pal_basins *all, pal_basin *b)
{
    b->state = has_answer(all, b) ? PAL_SETTLED : PAL_UNUSED;
    b->aim = b->free;
}

static bool descend(const pal_mechanism *m, pal_basin *b)
{
    pal_inequalities walls = {.rows = b->walls};
    const bool found = pal_descend(m, &b->obstacles, b->aim.at, &walls);
    b->wall_count = walls.count;
    return found;
}

void pal_aim_basin(pal_basins *all, pal_basin *b)
{
    const pal_mechanism m = pal_rigid_mechanism(all->pair, all->free_count);
    b->state = PAL_GOING;
    b->aim = b->free;
    pal_choose_widest_axes(&m, &b->obstacles, b->free.at);
    const bool found = descend(&m, b);
    const double length = pal_offset_length(b->free), gain = length - pal_offset_length(b->aim);
    const bool is_there =
        m.limit_count ? gain <= PAL_CLOSE_ENOUGH * length
                      : pal_offset_length(pal_offset_along(b->aim, b->free, -1)) <= m.clearance / 8;
    if (!found || (has_answer(all, b) && is_there))
        stop(all, b);
}

pal_basin *pal_start_basin(pal_basins *all, pal_offset free, const pal_obstacles *obstacles)
{
    pal_basin *b = make_room(all);
    *b = (pal_basin){.free = free, .obstacles = *obstacles};
    pal_aim_basin(all, b);
    return b;
}

void pal_start_buried(pal_basins *all, uint32_t side, double outward)
{
    *make_room(all) = (pal_basin){.state = PAL_BURIED, .side = side, .outward = outward};
}

void pal_send_scout(pal_basins *all, pal_offset from, pal_offset to, double stride)
{
    if (all->scout_count < PAL_MOST_SCOUTS)
        all->scouts[all->scout_count++] = (pal_scout){.from = from, .to = to, .stride = stride};
}

double pal_bare_length(pal_basins *all, const pal_basin *basin)
{
    const pal_mechanism m = pal_rigid_mechanism(all->pair, all->free_count);
    pal_basin bare = *basin;
    pal_choose_widest_axes(&m, &bare.obstacles, bare.free.at);
    return fmin(pal_least_at(&m, &bare.obstacles, bare.free.at, 0), pal_offset_length(basin->free));
}

static bool add_obstacles(pal_obstacles *list, const pal_probe_result *result)
{
    bool is_new = false;
    for (size_t i = 0; i < result->count && i < PAL_PROBE_PAIRS; i++)
        is_new |= pal_add_obstacle(list, result->pairs[i]);
    return is_new;
}

static void take_result(pal_basins *all, pal_basin *b, const pal_probe_result *result)
{
    const bool is_new = add_obstacles(&b->obstacles, result);
    const pal_offset reached = pal_offset_between(all->pair, b->aim, b->free, result->s);
    const bool gains = result->s < 1 &&
                       (!has_answer(all, b) ||
                        pal_offset_length(reached) <= pal_offset_length(b->free) || result->s == 0);
    if (gains)
        b->free = reached;
    if (++b->rounds == MOST_ROUNDS || (!is_new && !(gains && result->s < 0.75F)))
        stop(all, b);
    else
        pal_aim_basin(all, b);
}

static void take_buried_results(pal_basins *all, pal_basin *b, const pal_probe_result *results)
{
    if (results->s == 0) {
        b->free = b->aim;
        pal_aim_basin(all, b);
        return;
    }
    const pal_mechanism m = pal_rigid_mechanism(all->pair, all->free_count);
    bool is_new = false;
    for (const pal_probe_result *r = results; r < results + BURIED_PROBES; r++)
        for (size_t i = 0; i < r->count && i < PAL_PROBE_PAIRS; i++)
            if (!pal_bulges(all->pair, r->pairs[i], b->side, b->outward))
                is_new |= pal_add_obstacle(&b->obstacles, r->pairs[i]);
    /* The next probes meet the pairs in another order. */
    b->barren = is_new ? 0 : b->barren + 1;
    pal_choose_face_axes(&m, &b->obstacles, b->aim.at, b->side, b->outward);
    if (b->barren == MOST_BARREN || ++b->rounds == MOST_ROUNDS || !descend(&m, b))
        b->state = PAL_UNUSED;
    else if (b->rounds > 2) /* it creeps up on a round hole, a facet at a time */
        pal_send_scout(all, b->aim, pal_offset_along(b->aim, b->aim, 0.125), 0);
}

/* One that aims no nearer than the best rests. But it first takes a round, since its obstacles may
 * have curved away from their planes. */
static bool is_going(const pal_basin *b, const pal_basin *best)
{
    return (b->state == PAL_GOING || b->state == PAL_BURIED) &&
           (!best || b == best || b->rounds == 0 ||
            pal_offset_length(b->aim) < (1 - 1e-4) * pal_offset_length(best->free));
}

/* Within all of a basin's walls, a place is no better than its aim, and would most likely go there.
 */
static bool is_claimed(pal_basins *all, pal_offset place)
{
    const size_t size = all->free_count;
    FOR_EACH_BASIN (b, all) {
        bool is_walled = b->wall_count > 0 && is_within(place, b, CLAIMED);
        for (const double *row = b->walls; row < b->walls + b->wall_count * (size + 1);
             row += size + 1)
            is_walled &= pal_dot(row, place.at, size) >= row[size] - 2 * all->pair->pad;
        if (is_walled && (b->state == PAL_GOING ||
                          pal_offset_length(place) > pal_offset_length(b->free) - all->pair->pad))
            return true;
    }
    return false;
}

/* Nearest first, while there is room. A scout that is better than the best always finds some. */
static void start_from_scouts(pal_basins *all)
{
    for (;;) {
        const pal_basin *best = pal_best_basin(all);
        const double length = pal_best_length(all);
        size_t going = 0;
        FOR_EACH_BASIN (b, all)
            going += b->state == PAL_GOING && is_going(b, best);
        const double limit =
            going < MOST_GOING && all->starts_left > 0 ? PROMISING * length : length;
        pal_scout *nearest = NULL;
        double lowest = INFINITY;
        for (pal_scout *s = all->scouts; s < all->scouts + all->back_count; s++) {
            if (s->length >= fmin(limit, lowest) || (s->length >= length && is_claimed(all, s->to)))
                continue;
            const double rank = rank_of(all, s->to, NULL);
            if (rank < lowest)
                nearest = s, lowest = rank;
        }
        if (!nearest)
            return;
        pal_obstacles obstacles = {0};
        add_obstacles(&obstacles, &nearest->result);
        pal_start_basin(all, nearest->to, &obstacles);
        all->starts_left -= all->starts_left > 0;
        *nearest = all->scouts[--all->back_count];
        all->scout_count--;
    }
}

static void take_scouts(pal_basins *all, const pal_probe_result *results)
{
    for (size_t i = all->back_count; i < all->scout_count; i++, results++) {
        pal_scout s = all->scouts[i];
        if (results->s == 1)
            continue;
        s.to = pal_offset_between(all->pair, s.from, s.to, results->s);
        s.length = pal_offset_length(s.to);
        s.result = *results;
        all->scouts[all->back_count++] = s;
    }
    all->scout_count = all->back_count;
}

/* Of basins that have come to one place, keeps the best. */
static void merge_basins(pal_basins *all)
{
    FOR_EACH_BASIN (a, all) {
        for (pal_basin *b = all->basins; b < a && has_answer(all, a); b++) {
            const double length = pal_offset_length(a->free);
            if (has_answer(all, b) && is_within(a->free, b, MERGED))
                (length < pal_offset_length(b->free) ? b : a)->state = PAL_UNUSED;
        }
    }
}

static void gather_probes(pal_basins *all)
{
    pal_probes *p = all->probes;
    const pal_basin *best = pal_best_basin(all);
    p->count = 0;
    FOR_EACH_BASIN (b, all) {
        const bool is_buried = b->state == PAL_BURIED;
        b->first_probe = p->count;
        b->probe_count = !is_going(b, best) ? 0 : is_buried ? BURIED_PROBES : 1;
        for (uint i = 0; i < b->probe_count; i++) {
            pal_probe *probe = p->probes + p->count++;
            *probe = pal_probe_between(all->pair, b->aim, is_buried ? b->aim : b->free);
            probe->order = (4 * i + 3 * (uint)b->rounds) % PAL_WIDTH;
            probe->side = b->side;
            probe->push = is_buried ? (float)(0.9 * b->outward * pal_offset_length(best->free)) : 0;
        }
    }
    for (const pal_scout *s = all->scouts + all->back_count; s < all->scouts + all->scout_count;
         s++) {
        p->probes[p->count] = pal_probe_between(all->pair, s->from, s->to);
        p->probes[p->count++].stride = (float)s->stride;
    }
}

palpa_status pal_settle_basins(pal_basins *all)
{
    pal_probes *p = all->probes;
    for (gather_probes(all); p->count > 0 && pal_best_length(all) > 0; gather_probes(all)) {
        PAL_TRY(pal_run_probes(p, all->pair));
        take_scouts(all, p->results + p->count - (all->scout_count - all->back_count));
        FOR_EACH_BASIN (b, all) {
            if (b->probe_count > 0 && b->state == PAL_BURIED)
                take_buried_results(all, b, p->results + b->first_probe);
            else if (b->probe_count > 0)
                take_result(all, b, p->results + b->first_probe);
        }
        merge_basins(all);
        start_from_scouts(all);
    }
    all->scout_count = all->back_count = 0;
    FOR_EACH_BASIN (b, all)
        b->state = b->state == PAL_BURIED ? PAL_UNUSED : b->state;
    return PALPA_OK;
}
