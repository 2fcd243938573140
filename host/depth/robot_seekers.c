#include "depth/robot_seekers.h"

#include <stdlib.h>
#include <string.h>

#include "depth/basins.h"

#define LONGEST_CHORD 0.5 /* radians */

enum {
    MOST_ROUNDS = 48,
    MOST_LAUNCHES = 40 /* on one way */
};

bool pal_start_seekers(pal_seekers *seekers, pal_jointed *j)
{
    const size_t each = 3 * j->coordinate_count + j->size + 1;
    seekers->jointed = j;
    const bool has_solver = pal_start_solver(&seekers->solver, j);
    seekers->numbers = calloc(PAL_MOST_SEEKERS * each, sizeof *seekers->numbers);
    seekers->touches =
        calloc(PAL_MOST_SEEKERS * seekers->solver.touch_room, sizeof *seekers->touches);
    seekers->places[0] = calloc(2 * j->limb_count, sizeof *seekers->places[0]);
    seekers->blocks = calloc(j->limb_count, sizeof *seekers->blocks);
    if (!has_solver || !seekers->numbers || !seekers->touches || !seekers->places[0] ||
        !seekers->blocks)
        return false;
    seekers->places[1] = seekers->places[0] + j->limb_count;
    for (size_t i = 0; i < PAL_MOST_SEEKERS; i++) {
        pal_seeker *s = seekers->all + i;
        s->from = seekers->numbers + i * each, s->at = s->from + j->coordinate_count;
        s->free = s->at + j->coordinate_count, s->step = s->free + j->coordinate_count;
        s->touches.items = seekers->touches + i * seekers->solver.touch_room;
    }
    return true;
}

void pal_end_seekers(palpa_context *context, pal_seekers *seekers)
{
    pal_end_solver(&seekers->solver);
    pal_release_limb_probes(context, &seekers->probes);
    free(seekers->numbers);
    free(seekers->touches);
    free(seekers->places[0]);
    free(seekers->blocks);
}

pal_seeker *pal_best_seeker(pal_seekers *seekers)
{
    pal_seeker *best = NULL;
    PAL_FOR_EACH_SEEKER (s, seekers)
        if (s->state >= PAL_RETURNED && (!best || s->length < best->length))
            best = s;
    return best;
}

double pal_least_length(pal_seekers *seekers)
{
    const pal_seeker *best = pal_best_seeker(seekers);
    return best ? best->length : INFINITY;
}

pal_seeker *pal_idle_seeker(pal_seekers *seekers)
{
    PAL_FOR_EACH_SEEKER (s, seekers)
        if (s->state == PAL_IDLE)
            return s;
    return NULL;
}

static void set_out(pal_seekers *seekers, pal_seeker *s, double stride)
{
    pal_jointed *j = seekers->jointed;
    pal_place_limbs(j, s->from, seekers->places[0]);
    pal_find_twists(j);
    s->chord = fmin(1, LONGEST_CHORD / pal_turn_of_step(j, s->step));
    s->s = 0, s->stride = stride, s->launches = 0, s->has_learnt = false;
}

void pal_send_seeker(pal_seekers *seekers, pal_seeker *s, double stride)
{
    s->state = PAL_SCOUTING, s->is_testing = true, s->rounds = 0, s->reach = INFINITY;
    set_out(seekers, s, stride);
}

void pal_aim_seeker(pal_seekers *seekers, pal_seeker *s)
{
    const pal_jointed *j = seekers->jointed;
    s->state = PAL_RESTING;
    pal_choose_touch_axes(&seekers->solver, &s->touches, s->free);
    for (size_t tries = 0; tries < 4; tries++) {
        memcpy(s->from, s->free, j->coordinate_count * sizeof *s->from);
        s->aim_length = pal_descend_robot(&seekers->solver, &s->touches, s->from, s->reach);
        if (s->aim_length < (1 - PAL_CLOSE_ENOUGH) * s->length) {
            s->state = PAL_DESCENDING;
            pal_step_between(j, s->from, s->free, s->step);
            set_out(seekers, s, 0);
            return;
        }
        if (s->aim_length < (1 + PAL_CLOSE_ENOUGH) * s->length)
            return;
        /* The pairs have curved too far from their planes. */
        s->reach = fmin(s->reach, s->length) / 4;
        pal_choose_touch_axes(&seekers->solver, &s->touches, s->free);
    }
}

static void end_way(pal_seekers *seekers, pal_seeker *s, bool is_free)
{
    const bool is_scout = s->state == PAL_SCOUTING;
    const bool gains = is_free && (is_scout || s->at_length < s->length);
    if (gains) {
        memcpy(s->free, s->at, seekers->jointed->coordinate_count * sizeof *s->free);
        s->length = s->at_length;
    }
    if (is_scout) {
        s->state = is_free ? PAL_RETURNED : PAL_IDLE;
        return;
    }
    if (gains && s->s == 0)
        s->reach *= 2;
    else if (!s->has_learnt && !(gains && s->s < 0.75))
        s->reach = fmin(s->reach, s->length) / 4;
    if (++s->rounds == MOST_ROUNDS || s->reach < PAL_CLOSE_ENOUGH * s->length)
        s->state = PAL_RESTING;
    else
        pal_aim_seeker(seekers, s);
}

static double chord_of(const pal_seeker *s)
{
    return fmin(s->chord, 1 - s->s);
}

/* Returns the share of the chord that the last of its pairs of limbs takes to part. */
static double learn(pal_seekers *seekers, pal_seeker *s)
{
    const pal_limb_probes *p = &seekers->probes;
    double farthest = 0;
    for (size_t i = s->first_probe; i < s->end_probe; i++) {
        const pal_probe_result *r = p->results + i;
        farthest = fmax(farthest, r->s);
        if (r->s == 1 && s->state == PAL_SCOUTING)
            continue;
        for (size_t k = 0; k < r->count && k < PAL_PROBE_PAIRS; k++)
            s->has_learnt |=
                pal_add_touch(&seekers->solver, &s->touches, p->pairs[i].limbs, r->pairs[k]);
    }
    return farthest;
}

/* A link may leave its chord, and so creep. */
static void advance(pal_seeker *s, double share)
{
    const double least = ldexp(1, 2 * (int)s->launches++ - 14);
    const double by = chord_of(s) * fmax(share, fmin(least, 0.125));
    s->s = by == 1 - s->s ? 1 : s->s + by;
}

static void take_basin_results(pal_seekers *seekers, pal_seeker *s)
{
    const double share = learn(seekers, s);
    if (share > 0)
        advance(s, share);
    if (share == 0 || s->s == 1 || s->launches == MOST_LAUNCHES)
        end_way(seekers, s, share == 0);
}

/* Links near the root move least, and so are the last to get free. */
static void take_test_results(pal_seekers *seekers, pal_seeker *s)
{
    const pal_limb_probes *p = &seekers->probes;
    size_t first = s->first_probe;
    while (first < s->end_probe && p->results[first].s == 0)
        first++;
    if (first == s->end_probe || s->s == 1) {
        end_way(seekers, s, first == s->end_probe);
        return;
    }
    s->blocker = p->pairs[first], s->is_testing = false;
}

static void take_scout_results(pal_seekers *seekers, pal_seeker *s)
{
    const pal_limb_probes *p = &seekers->probes;
    const bool is_blocked = s->end_probe > s->first_probe && p->results[s->first_probe].s > 0;
    s->touches.count = is_blocked ? 0 : s->touches.count;
    const double share = learn(seekers, s);
    const bool is_over = s->s == 1;
    s->is_testing = share < 1;
    if (is_blocked)
        advance(s, share);
    /* Its end is tested too, since that may be on a limit. */
    if ((is_blocked && is_over) || s->launches == MOST_LAUNCHES) {
        seekers->blocks[s->blocker.limbs[1]] += s->blocker.limbs[0] == 0;
        end_way(seekers, s, false);
    }
}

static palpa_status add_probes(pal_seekers *seekers, pal_seeker *s, double best, double farthest)
{
    pal_jointed *j = seekers->jointed;
    /* One that aims no nearer than the best rests. But it first takes a round or two, since its
     * pairs may have curved away from their planes. */
    if (s->state == PAL_DESCENDING && s->launches == 0 && s->rounds > 1 && s->aim_length >= best) {
        s->state = PAL_RESTING;
        return PALPA_OK;
    }
    const bool is_scout = s->state == PAL_SCOUTING, stays = is_scout && s->is_testing;
    if (!stays) {
        pal_take_step(j, s->from, s->step, s->s + chord_of(s), s->at);
        pal_place_limbs(j, s->at, seekers->places[1]);
    }
    pal_take_step(j, s->from, s->step, s->s, s->at);
    pal_place_limbs(j, s->at, seekers->places[0]);
    s->at_length = pal_motion_length(j, j->given_places, seekers->places[0]);
    if (is_scout && s->at_length > farthest * best) {
        s->state = PAL_IDLE;
        return PALPA_OK;
    }
    const pal_probe how = {.stride = stays ? 1 : (float)s->stride,
                           .order = (uint)(3 * s->rounds % PAL_WIDTH)};
    s->first_probe = seekers->probes.count;
    PAL_TRY(pal_add_limb_probes(&seekers->probes, j, is_scout && !stays ? &s->blocker : NULL,
                                seekers->places[0], seekers->places[!stays], how));
    s->end_probe = seekers->probes.count;
    return PALPA_OK;
}

static bool is_going(const pal_seeker *s)
{
    return s->state == PAL_SCOUTING || s->state == PAL_DESCENDING;
}

palpa_status pal_run_seekers(pal_seekers *seekers, double farthest)
{
    for (bool goes_on = true; goes_on;) {
        const double best = pal_least_length(seekers);
        seekers->probes.count = 0;
        PAL_FOR_EACH_SEEKER (s, seekers)
            if (is_going(s))
                PAL_TRY(add_probes(seekers, s, best, farthest));
        PAL_TRY(pal_run_limb_probes(&seekers->probes, seekers->jointed));
        goes_on = false;
        PAL_FOR_EACH_SEEKER (s, seekers) {
            if (s->state == PAL_DESCENDING)
                take_basin_results(seekers, s);
            else if (s->state == PAL_SCOUTING)
                (s->is_testing ? take_test_results : take_scout_results)(seekers, s);
            goes_on |= is_going(s);
        }
    }
    return PALPA_OK;
}
