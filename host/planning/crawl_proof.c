/* Proves a chain's motion free. Each end of a span stays near the chord of its way, by a bound on
 * its acceleration. The chords sweep a convex hull, which planes keep from what is near. Where the
 * bound is too loose, the time is cut up, but only for the spans that need it. */
#include <string.h>

#include "planning/crawl_chain.h"

#define SHORTEST_TIME (1.0 / 64)
#define MOST_STRAY 2 /* radii; a proof with more is slow, and seldom succeeds */

enum {
    MOST_CUTS = 6 /* of the chords, for one facet */
};

typedef enum verdict {
    CLEAR,
    NO_PLANE, /* which shorter chords may find */
    UNSURE,   /* which a shorter time may settle */
    BLOCKED
} verdict;

/* With the time taken as 1, bounds each bone's spin, that spin's rate, and the rate's own. Each is
 * known at both ends, and differs from those by no more than the next allows. */
static void bound_strays(pal_chain *chain, double time)
{
    vec3 spins[2] = {zero3(), zero3()}, rates[2] = {zero3(), zero3()};
    double spin = 0, rate = 0, jerk = 0, acceleration = 0;
    for (uint32_t b = 0; b < chain->bone_count; b++) {
        pal_bone *bone = &chain->bones[b];
        const double angle = time * norm3(bone->spin), slide = norm3(bone->shift);
        acceleration +=
            (rate + spin * spin) * (norm3(bone->from.at) + slide) + 2 * spin * time * slide;
        for (int i = 0; i < 2; i++) {
            const vec3 own =
                turn_vector(chain->postures[i].spots[b].turn, scale3(bone->spin, time));
            rates[i] = add3(rates[i], cross3(spins[i], own));
            spins[i] = add3(spins[i], own);
        }
        jerk += (rate + spin * spin) * angle;
        rate = lesser(rate + spin * angle, (norm3(rates[0]) + norm3(rates[1]) + jerk) / 2);
        spin = lesser(spin + angle, (norm3(spins[0]) + norm3(spins[1]) + rate) / 2);
        bone->stray = acceleration / 8;
        bone->spread = (rate + spin * spin) / 8;
    }
    for (pal_span *span = chain->spans; span < chain->spans + chain->span_count; span++) {
        const pal_bone *bone = &chain->bones[span->bone];
        span->stray = bone->stray + bone->spread * span->arm;
    }
}

/* A span's ends at two times, and what it must keep from a facet. */
typedef struct passing {
    vec3 ends[2][2];
    const pal_facet *facet;
    double radius, stray;
} passing;

/* Tries the plane that parts them best in the middle of that time. */
static verdict pass_facet(const passing *p, double from, double to)
{
    vec3 ends[3][2];
    for (int i = 0; i < 3; i++)
        for (int side = 0; side < 2; side++)
            ends[i][side] = pal_between((const vec3[]){p->ends[0][side], p->ends[1][side]},
                                        from + (to - from) * i / 2);
    const closest near = pal_segment_to_facet(ends[1][0], ends[1][1], p->facet);
    const double distance = sqrt(near.squared), needed = p->radius + p->stray;
    if (!(distance > needed))
        return distance > p->radius - p->stray && p->stray > 1e-3 * p->radius ? UNSURE : BLOCKED;
    const vec3 normal = scale3(near.offset, 1 / distance), a = p->facet->a;
    const double wall =
        greater(0, greater(dot3(normal, sub3(p->facet->b, a)), dot3(normal, sub3(p->facet->c, a))));
    double lowest = INFINITY;
    for (int i = 0; i < 3; i += 2)
        for (int side = 0; side < 2; side++)
            lowest = lesser(lowest, dot3(normal, sub3(ends[i][side], a)));
    return lowest - wall > needed ? CLEAR : NO_PLANE;
}

static verdict sweep_past_facet(const passing *p)
{
    for (double from = 0, step = 1; from < 1;) {
        const verdict found = pass_facet(p, from, from + step);
        if (found == CLEAR)
            from += step;
        else if (found != NO_PLANE)
            return found;
        else if ((step /= 2) < 1.0 / (1 << MOST_CUTS))
            return UNSURE;
    }
    return CLEAR;
}

static verdict sweep_past_walls(pal_chain *chain, uint32_t i, bool is_from_start)
{
    const pal_span *span = &chain->spans[i];
    passing p = {.radius = span->radius + chain->least_gap, .stray = span->stray};
    vec3 hull[4];
    for (int k = 0; k < 4; k++)
        hull[k] = p.ends[k / 2][k % 2] = chain->postures[k / 2].ends[i][k % 2];
    const double move = greater(norm3(sub3(hull[2], hull[0])), norm3(sub3(hull[3], hull[1])));
    if (is_from_start && move + p.stray + chain->least_gap < span->clearance)
        return CLEAR;
    pal_wall_tree *walls = chain->walls;
    verdict found = CLEAR;
    for (size_t f = pal_find_facets(walls, hull, 4, p.radius + p.stray); f-- && found == CLEAR;) {
        p.facet = &walls->facets[walls->found[f]];
        found = sweep_past_facet(&p);
    }
    return found;
}

static bool meet_pair(const pal_chain *chain, uint32_t i, uint32_t j, pal_meeting *meet, void *user)
{
    const pal_span *a = &chain->spans[i], *b = &chain->spans[j];
    const uint32_t spans[2] = {i, j};
    if (b->first == a->last + 1)
        return (a->first == a->last ||
                meet(user, spans, (const double[2][2]){{0, 1 - a->trims[1]}, {0, 1}})) &&
               (b->first == b->last ||
                meet(user, spans, (const double[2][2]){{0, 1}, {b->trims[0], 1}}));
    const double between = chain->sleeves[b->first].arc - chain->sleeves[a->last + 1].arc;
    if (chain->is_stubby && between < 1.5 * (a->radius + b->radius))
        return true;
    return meet(user, spans, (const double[2][2]){{0, 1}, {0, 1}});
}

static bool boxes_meet(const pal_span_box *a, const pal_span_box *b)
{
    const vec3 apart = greater3(sub3(a->low, b->high), sub3(b->low, a->high));
    return greater(apart.x, greater(apart.y, apart.z)) <= 0;
}

static pal_span_box no_box(void)
{
    const vec3 far = make3(INFINITY, INFINITY, INFINITY);
    return (pal_span_box){far, scale3(far, -1), false};
}

void pal_meet_spans(pal_chain *chain, pal_meeting *meet, void *user)
{
    pal_span_box *boxes = chain->boxes;
    const size_t first = chain->first_box;
    for (size_t n = first + chain->span_count; n < 2 * first; n++)
        boxes[n] = no_box();
    for (size_t n = first; --n;)
        boxes[n] = (pal_span_box){lesser3(boxes[2 * n].low, boxes[2 * n + 1].low),
                                  greater3(boxes[2 * n].high, boxes[2 * n + 1].high),
                                  boxes[2 * n].is_due || boxes[2 * n + 1].is_due};
    uint32_t stack[4 * 32][2] = {{1, 1}};
    for (size_t depth = 1; depth--;) {
        const uint32_t a = stack[depth][0], b = stack[depth][1];
        if (a >= first) {
            if (a != b && !meet_pair(chain, a - chain->first_box, b - chain->first_box, meet, user))
                return;
            continue;
        }
        for (uint32_t k = 0; k < 4; k++) {
            const uint32_t c = 2 * a + k / 2, d = 2 * b + k % 2;
            stack[depth][0] = c;
            stack[depth][1] = d;
            depth += c <= d && boxes[d].is_due && boxes_meet(&boxes[c], &boxes[d]);
        }
    }
}

typedef struct self_sweep {
    pal_chain *chain;
    verdict found;
} self_sweep;

/* The way from a point of one to a point of the other strays only by the bones between them. */
static bool sweep_pair(void *user, const uint32_t spans[2], const double parts[2][2])
{
    self_sweep *sweep = user;
    pal_chain *chain = sweep->chain;
    const pal_span *a = &chain->spans[spans[0]], *b = &chain->spans[spans[1]];
    const double radius = a->radius + b->radius + chain->least_gap;
    const double stray = a->stray + b->stray - 2 * chain->bones[a->bone].stray;
    vec3 p[2][4], normal = zero3();
    for (int i = 0; i < 2; i++) {
        for (int k = 0; k < 4; k++)
            p[i][k] = pal_between(chain->postures[i].ends[spans[k / 2]], parts[k / 2][k % 2]);
        const closest near = segment_to_segment(p[i][0], p[i][1], p[i][2], p[i][3]);
        if (!(near.squared > radius * radius)) {
            sweep->found = BLOCKED;
            return false;
        }
        normal = add3(normal, near.offset);
    }
    double lowest = INFINITY;
    for (int k = 0; k < 8; k++)
        lowest = lesser(lowest, dot3(normal, sub3(p[k / 4][k % 2], p[k / 4][2 + k / 2 % 2])));
    if (!(lowest > (radius + stray) * norm3(normal))) {
        sweep->found = UNSURE;
        chain->boxes[chain->first_box + spans[1]].is_due = false;
    }
    return true;
}

/* Of the first so many spans, until that time. A span that fails is left no longer due. */
static verdict sweep_past_itself(pal_chain *chain, uint32_t count, double until)
{
    pal_span_box *boxes = chain->boxes + chain->first_box;
    for (uint32_t i = 0; i < chain->span_count; i++) {
        const pal_span *span = &chain->spans[i];
        const vec3 *from = chain->postures[0].ends[i], *to = chain->postures[1].ends[i];
        const double pad = span->radius + chain->least_gap + span->stray;
        const vec3 pads = make3(pad, pad, pad);
        boxes[i] =
            (pal_span_box){sub3(lesser3(lesser3(from[0], from[1]), lesser3(to[0], to[1])), pads),
                           add3(greater3(greater3(from[0], from[1]), greater3(to[0], to[1])), pads),
                           i < count && span->apart_until < until};
    }
    self_sweep sweep = {chain, CLEAR};
    pal_meet_spans(chain, sweep_pair, &sweep);
    for (uint32_t i = 0; i < count; i++)
        if (boxes[i].is_due)
            chain->spans[i].apart_until = until;
    return sweep.found;
}

/* Proves what it can of the motion between the postures, which are at those times. */
static verdict sweep_chain(pal_chain *chain, double from, double until)
{
    bound_strays(chain, until - from);
    uint32_t count = 0;
    while (count < chain->span_count && chain->spans[count].stray < MOST_STRAY * chain->radius)
        count++;
    bool is_clear = count == chain->span_count;
    /* The head is the likeliest to be blocked. */
    for (uint32_t i = count; i--;) {
        if (chain->spans[i].free_until >= until)
            continue;
        const verdict found = sweep_past_walls(chain, i, from == 0);
        if (found == BLOCKED)
            return BLOCKED;
        if (found == CLEAR)
            chain->spans[i].free_until = until;
        is_clear &= found == CLEAR;
    }
    const verdict found = sweep_past_itself(chain, count, until);
    return found == CLEAR && !is_clear ? UNSURE : found;
}

bool pal_is_chain_free(pal_chain *chain)
{
    pal_posture *postures = chain->postures;
    for (pal_span *span = chain->spans; span < chain->spans + chain->span_count; span++)
        span->free_until = span->apart_until = 0;
    pal_pose_chain(chain, 0, &postures[0]);
    for (double from = 0, step = 1; from < 1;) {
        pal_pose_chain(chain, from + step, &postures[1]);
        const verdict found = sweep_chain(chain, from, from + step);
        if (found == CLEAR) {
            const pal_posture reached = postures[1];
            postures[1] = postures[0];
            postures[0] = reached;
            for (from += step; fmod(from, 2 * step) == 0;)
                step *= 2;
        } else if (found == BLOCKED || (step /= 2) < SHORTEST_TIME) {
            return false;
        }
    }
    return true;
}

bool pal_is_chain_motion_free(pal_chain *chain, const double *from, const double *to)
{
    for (uint32_t s = 0; s < chain->count; s++) {
        const pal_segment *segment = &chain->robot->segments[s];
        const size_t size = pal_coordinate_count(segment->type) * sizeof *from;
        chain->moves[s] = size && memcmp(from + segment->first_q, to + segment->first_q, size) != 0;
    }
    pal_weld_chain(chain, from, true);
    pal_aim_chain(chain, from, to);
    return pal_is_chain_free(chain);
}
