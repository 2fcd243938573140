/* The last stage of a search for impacts. One element is one pair of features. Most are sifted out,
 * and the rest wait until they fill the lanes. Those that then plainly hit get their time here, and
 * those that are left open go to the host. */
#include "collision/sift.h"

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

/* The polygon at both ends, in the world's unit. Its slack includes `rounding` times its size. */
typedef struct ends_of {
    polygon from, to;
    vec3 extent;
    real size, slack;
} ends_of;

INLINED ends_of find_ends(const path *p, mask edges, real slack, float rounding)
{
    const polygon from = differences(p[0].from, p[1].from, p[2].from, p[3].from, edges);
    const polygon to = differences(p[0].to, p[1].to, p[2].to, p[3].to, edges);
    const vec3 extent = greater3(extent_of(from), extent_of(to));
    const real size = largest3(extent);
    const ends_of e = {from, to, extent, size, slack + rounding * size + 0x1p-120f};
    return e;
}

/* Takes the points from their lowest corner, where float32 has room for their residues. */
INLINED void add_residues(path *p, const path *residues)
{
    const vec3 from = lesser3(lesser3(p[0].from, p[1].from), lesser3(p[2].from, p[3].from));
    const vec3 to = lesser3(lesser3(p[0].to, p[1].to), lesser3(p[2].to, p[3].to));
#pragma unroll
    for (int k = 0; k < 4; k++) {
        p[k].from = add3(sub3(p[k].from, from), residues[k].from);
        p[k].to = add3(sub3(p[k].to, to), residues[k].to);
    }
}

INLINED sweep residues_of(pool p, __global const float *residues, const sides *s)
{
    const sweep r = {gather_corners(residues, s),
                     gather_corners(residues + 3 * (size_t)p.pass.vertex_count, s)};
    return r;
}

INLINED real farthest_of(const path *p)
{
    real farthest = 0.0f;
#pragma unroll
    for (int k = 0; k < 4; k++)
        farthest = greater(farthest, greater(largest3(p[k].from), largest3(p[k].to)));
    return farthest;
}

INLINED course set_course(pal_pass pass, ends_of e, mask edges)
{
    const real scale = unit_scale(e.size), slack = e.slack * scale + 0x1p-40f;
    const real thickness = pass.distance * scale;
    const course c = {scale_polygon(e.from, scale),
                      {scale_polygon(move_polygon(e.to, e.from, (real)-1.0f), scale), (real)0.0f,
                       scale3(e.extent, 0x1.4p-20f * scale), thickness + slack},
                      edges,
                      thickness,
                      slack,
                      slack + 0x1p-19f * (e.size * scale)};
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
INLINED outcome advance(course a, pal_pass pass, mask open)
{
    const bool decides = !(pass.flags & PAL_SLICED);
    outcome o = {pick(open, (real)0.0f, (real)INFINITY), open & 0, open & 0};
    real t = 0.0f;
    mask stopped = open & 0;
    closest c = make_closest(zero3(), t, t);
    vec3 n = zero3();
    for (int turn = 0; turn < MOST_DIRECTIONS; turn++) {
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
    if (decides && any_lane(stopped))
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

INLINED void write_outcome(pool p, __global uint *counts, __global uint *to, const sides *first,
                           const sides *second, whole kinds, outcome o)
{
    const mask doubtful = (o.time < INFINITY) & (o.sure == 0);
    const uint resting = p.pass.flags & PAL_ONLY_HITS ? 0 : PAL_WORDS(pal_found_impact);
    const whole_array words = {doubtful ? (whole)PAL_WORDS(pal_doubtful_impact)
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
        write_features(&found->impact.pair, p, first, second, k, bits.lane[k]);
        found->impact.time = times.lane[k];
        if (bits.lane[k] & PAL_DOUBTFUL)
            write_paths(found, p);
    }
}

__kernel IN_LANES void time_features(range all, pal_pass pass, __global uint *counts,
                                     __global const uint *from, __global uint *to,
                                     __global const pal_instance *instances,
                                     __global const uint *corners, __global const float *residues,
                                     __global const float *vertices, __global const float *ends)
{
    const pool p = {pass, instances, corners, 0, vertices, ends};
    uint waiting[2 * LANES] = {0}, count = 0;
    for (share turn = share_of(all, pass, counts, LANES); turn.next < turn.end || count;) {
        const bool sifted = count >= LANES || turn.next >= turn.end;
        const share taken = sifted ? (share){count - min(count, (uint)LANES), count, 0} : turn;
        chosen pairs = pairs_of_turn(taken);
        for (uint k = 0; k < LANES && sifted; k++)
            pairs.pair[k] = waiting[pairs.pair[k]];
        count = sifted ? taken.next : count;
        turn.next += sifted ? 0 : turn.step;

        const sides first = read_sides(p, from, pairs, 0, true);
        const sides second = read_sides(p, from, pairs, 1, true);
        const whole kinds = kinds_of(from, pairs);
        const mask edges = kinds == (uint)EDGE_EDGE;
        path paths[4];
        list_paths(placed_sweep(p, &first), placed_sweep(p, &second), edges, paths);
        const bool precise = sifted && pass.flags & PAL_RESIDUES;
        real slack = summed_pads(p, &first, &second);
        if (pass.rounding > 0.0f)
            slack += (precise ? 0x1p-44f : pass.rounding) * farthest_of(paths);
        if (precise) {
            path rest[4];
            list_paths(residues_of(p, residues, &first), residues_of(p, residues, &second), edges,
                       rest);
            add_residues(paths, rest);
        }
        if (sifted)
            order_paths(paths, edges);
        const ends_of e = find_ends(paths, edges, slack, precise ? 0x1p-20f : 0.0f);
        if (sifted) {
            write_outcome(p, counts, to, &first, &second, kinds,
                          advance(set_course(pass, e, edges), pass, lanes_in_use(taken)));
            continue;
        }
        const mask away = stays_away(e.from, e.to, e.size, 1.001f * pass.distance + 2.0f * e.slack);
        const whole_array kept = {bits_if(lanes_in_use(taken) & (away == 0), 1)};
        for (uint k = 0; k < LANES; k++) {
            waiting[count] = pairs.pair[k];
            count += kept.lane[k];
        }
    }
}
