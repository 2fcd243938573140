/* The last stage of a search for impacts. One element is one pair of features. Most are cleared by
 * the first direction. Of the rest, those that plainly hit get their time here, and the others go
 * to the host. */
#include "collision/couples.h"

/* A pair that needs more than the first few starts again among others that do, so that it holds up
 * no lanes that are done. */
#define FIRST_DIRECTIONS 2
#define MOST_DIRECTIONS 8

/* A hit is plain if it has surely happened this much after its time, and within a hundredth
 * of that time, which for a solver is a step. */
#define WINDOW 0x1.8p-14f

/* All in a unit near the polygon's size. */
typedef struct course {
    polygon start;
    approach by;
    mask edges;
    real thickness;
    real slack; /* how far the polygon may be from the true one */
    real blur;  /* that, and all that rounding here can do to a distance */
} course;

INLINED course set_course(pal_pass pass, sweep f, sweep g, mask edges, real pads)
{
    path p[4];
    ordered_paths(f, g, edges, p);
    const polygon from = differences(p[0].from, p[1].from, p[2].from, p[3].from, edges);
    const polygon to = differences(p[0].to, p[1].to, p[2].to, p[3].to, edges);
    const vec3 extent = greater3(extent_of(from), extent_of(to));
    const real size = largest3(extent), scale = unit_scale(size);
    const real farthest = greater(largest3(p[0].from), largest3(p[0].to)) + 2.0f * size;
    const real slack = (pads + pass.rounding * farthest + 0x1p-120f) * scale + 0x1p-40f;
    const real thickness = pass.distance * scale;
    const course c = {scale_polygon(from, scale),
                      {scale_polygon(move_polygon(to, from, (real)-1.0f), scale), (real)0.0f,
                       scale3(extent, 0x1.4p-20f * scale), thickness + slack},
                      edges,
                      thickness,
                      slack,
                      slack + 0x1p-19f * (size * scale)};
    return c;
}

typedef struct outcome {
    real time; /* nothing hits before it */
    mask resting, sure;
} outcome;

/* Whether a pair that was `near` at time t is within its thickness, or through, a window later. */
INLINED mask hits_soon(course a, real t, closest near, vec3 direction)
{
    const real later = lesser(t + lesser(t * 0x1p-7f, (real)WINDOW), (real)1.0f);
    const closest c = nearest_in(move_polygon(a.start, a.by.velocity, later), a.edges);
    const mask through = is_inner(near, a.edges, 0x1p-10f) & is_inner(c, a.edges, 0x1p-10f) &
                         (dot3(direction, c.offset) < -a.blur);
    return through | (root(c.squared) < a.thickness - a.blur);
}

/* A lane that has stopped comes back to the same answer at every turn. */
INLINED outcome advance(course a, pal_pass pass, mask open, int directions)
{
    const bool decides = !(pass.flags & PAL_SLICED);
    outcome o = {pick(open, (real)0.0f, (real)INFINITY), open & 0, open & 0};
    real t = 0.0f;
    mask stopped = open & 0;
    closest c = make_closest(zero3(), t, t);
    vec3 n = zero3();
    for (int turn = 0; turn < directions; turn++) {
        const polygon x = move_polygon(a.start, a.by.velocity, t);
        c = nearest_in(x, a.edges);
        n = parting_direction(x, c);
        const real distance = root(c.squared);
        if (turn == 0 && decides) {
            o.resting =
                open & (distance < a.thickness - 2.0f * a.blur) & (distance > 64.0f * a.blur);
            a.thickness = pick(o.resting, RESTING_LEEWAY * distance + a.blur, a.thickness);
            a.by.least = a.thickness + a.slack;
        }
        const mask near = distance <= a.thickness + 2.0f * a.blur;
        stopped |= open & near;
        open &= near == 0;
        if (!any_lane(open))
            break;
        const real next =
            next_time(x, a.by, c, n, a.edges, t, pick(open, (real)pass.until, (real)-1.0f));
        o.time = pick(open & (next > pass.until), (real)INFINITY, o.time);
        open &= (next > t) & (next <= pass.until);
        t = pick(open, next, t);
        if (!any_lane(open))
            break;
    }
    o.time = greater(o.time, t);
    stopped &= t > 0.0f;
    a.thickness -= pick(o.resting, 2.0f * a.blur, (real)0.0f); /* to below the true one */
    if (decides && directions == MOST_DIRECTIONS && any_lane(stopped))
        o.sure = stopped & hits_soon(a, t, c, n);
    return o;
}

INLINED void write_paths(__global pal_doubtful_impact *to, pool p)
{
    for (int i = 0; i < 5; i++) {
        const uint v = i < 2 ? to->impact.pair.first[i] : to->impact.pair.second[i - 2];
        vstore3(vload3(v, p.vertices), 0, to->points[i][0]);
        vstore3(vload3(v, p.ends), 0, to->points[i][1]);
    }
}

/* Writes the findings, and returns the lanes that need more directions than these. */
INLINED mask time_pairs(pool p, __global uint *counts, __global const uint *from, __global uint *to,
                        chosen pairs, mask in_use, int directions)
{
    const sides first = read_sides(p, from, pairs, 0, true);
    const sides second = read_sides(p, from, pairs, 1, true);
    const whole kinds = kinds_of(from, pairs);
    const course a = set_course(p.pass, placed_sweep(p, &first), placed_sweep(p, &second),
                                kinds == (uint)EDGE_EDGE, summed_pads(p, &first, &second));
    const outcome o = advance(a, p.pass, in_use, directions);

    const mask doubtful = (o.time < INFINITY) & (o.sure == 0);
    const uint resting = p.pass.flags & PAL_ONLY_HITS ? 0 : PAL_WORDS(pal_found_impact);
    const uint of_doubt = directions == MOST_DIRECTIONS ? PAL_WORDS(pal_doubtful_impact) : 0;
    const whole_array words = {doubtful ? (whole)of_doubt
                               : o.sure ? (whole)PAL_WORDS(pal_found_impact)
                                        : bits_if(o.resting, resting)};
    const whole_array bits = {kinds << PAL_KIND_SHIFT | bits_if(doubtful, PAL_DOUBTFUL) |
                              bits_if(o.resting, PAL_RESTING)};
    const lane_array times = {o.time};
    uint at = claim_lanes(p.pass, counts, words.all);
    for (uint k = 0; k < LANES && at != NO_ROOM; at += words.lane[k++]) {
        if (words.lane[k] == 0)
            continue;
        __global pal_doubtful_impact *found = (__global pal_doubtful_impact *)(to + at);
        write_features(&found->impact.pair, p, &first, &second, k, bits.lane[k]);
        found->impact.time = times.lane[k];
        if (bits.lane[k] & PAL_DOUBTFUL)
            write_paths(found, p);
    }
    return doubtful & (words.all == 0U);
}

__kernel IN_LANES void time_features(range all, pal_pass pass, __global uint *counts,
                                     __global const uint *from, __global uint *to,
                                     __global const pal_instance *instances,
                                     __global const uint *corners, __global const uint *welds,
                                     __global const float *vertices, __global const float *ends)
{
    const pool p = {pass, instances, corners, welds, vertices, ends};
    uint waiting[2 * LANES] = {0}, count = 0;
    for (share turn = share_of(all, pass, counts, LANES); turn.next < turn.end || count;) {
        const bool again = count >= LANES || turn.next >= turn.end;
        const share taken = again ? (share){count - min(count, (uint)LANES), count, 0} : turn;
        chosen pairs = pairs_of_turn(taken);
        for (uint k = 0; k < LANES && again; k++)
            pairs.pair[k] = waiting[pairs.pair[k]];
        count = again ? taken.next : count;
        turn.next += again ? 0 : turn.step;
        const int directions = again || LANES == 1 ? MOST_DIRECTIONS : FIRST_DIRECTIONS;
        const whole_array put_off = {
            bits_if(time_pairs(p, counts, from, to, pairs, lanes_in_use(taken), directions), 1)};
        for (uint k = 0; k < LANES; k++) {
            waiting[count] = pairs.pair[k];
            count += put_off.lane[k];
        }
    }
}
