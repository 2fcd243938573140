/* The steps of a spherical hash's queries, each for one point. For LANES of 1, and compiles as C
 * too.
 *
 * A ray that runs from a point away from the centre keeps to one cell, so its crossings and the rim
 * give the winding number of any shape: see curtains.h. The hierarchy casts other rays. Both ways
 * count exactly for vertices that are off by a few roundings of their distance from the point, so
 * they agree unless the point is that near to a triangle, or its number is near 1/2. Such a point
 * is left in doubt. */
#ifndef PAL_COLLISION_CELLS_H
#define PAL_COLLISION_CELLS_H

#include "collision/bin_steps.h"
#include "collision/depth.h"
#include "collision/stretch.h"

/* For one point. The hierarchy is faster for more. */
enum {
    MOST_LINKS_SEEN = 4096,
    MOST_CELLS_SEEN = 1024
};

/* The axes are as long as the unit. */
typedef struct upward_ray {
    vec3 origin, x, y, z;
    float unit;
} upward_ray;

/* With the axes of Duff and others, "Building an Orthonormal Basis, Revisited". */
INLINED upward_ray ray_along(vec3 origin, vec3 way, float unit)
{
    const vec3 d = scale3(way, divide(1.0f, length3(way)));
    const float sign = pick(d.z < 0.0f, -1.0f, 1.0f);
    const float a = divide(-1.0f, sign + d.z), b = d.x * d.y * a;
    const upward_ray up = {
        origin, scale3(make3(1.0f + sign * d.x * d.x * a, sign * b, -sign * d.x), unit),
        scale3(make3(b, sign + d.y * d.y * a, -d.y), unit), scale3(d, unit), unit};
    return up;
}

INLINED vec3 turned(vec3 offset, upward_ray up)
{
    return make3(dot3(offset, up.x), dot3(offset, up.y), dot3(offset, up.z));
}

INLINED vec3 sighted(vec3 vertex, upward_ray up)
{
    return seen_from(turned(sub3(vertex, up.origin), up), zero3(), spread3(1.0f, 1.0f, 1.0f));
}

/* Goes by a sphere round the box. */
INLINED mask misses_stretch(GLOBAL const pal_stretch *s, upward_ray up, real *squared)
{
    const vec3 low = sub3(spread_point(s->min), up.origin);
    const vec3 high = sub3(spread_point(s->max), up.origin);
    const vec3 gap = scale3(gap_to(low, high), up.unit),
               diagonal = scale3(sub3(high, low), up.unit);
    const vec3 twice = turned(add3(low, high), up);
    const float behind = lesser(twice.z, 0.0f);
    *squared = dot3(gap, gap);
    return twice.x * twice.x + twice.y * twice.y + behind * behind >
           1.01f * dot3(diagonal, diagonal) + 0x1p-24f * *squared + 0x1p-40f;
}

#include "collision/curtains.h"

typedef struct point_query {
    bins b;
    GLOBAL const float *points;
    GLOBAL uint *answers;
    GLOBAL pal_depth *depths;
    GLOBAL const uint *repeats;
    rim r;
} point_query;

static inline vec3 point_at(const point_query *q, uint i)
{
    return spread_point(q->points + q->b.frame.first_point + (size_t)i * q->b.frame.point_stride);
}

/* For one element, once the stretches are fitted. A loop's cap is the gaps between its stretches
 * and their chords, and a fan over the chords. */
static inline void bound_whole_rim(const point_query *q, uint only)
{
    GLOBAL const pal_stretch *first = q->r.stretches + only;
    vec3 low = spread_point(first->min), high = spread_point(first->max), hub = zero3();
    float area = 0.0f;
    for (GLOBAL const pal_stretch *s = first; s < first + q->r.count; s++) {
        const vec3 start = rim_vertex(q->r, s->first), end = rim_vertex(q->r, s->last);
        if (s == first || s->first != s[-1].last)
            hub = start;
        area += s->area + fan_area(sub3(start, hub), sub3(end, hub), q->b.frame.unit);
        low = lesser3(low, spread_point(s->min));
        high = greater3(high, spread_point(s->max));
    }
    store_rows(q->b.tally->rim.min, 1, low);
    store_rows(q->b.tally->rim.max, 1, high);
    q->b.tally->rim.area = area;
}

static inline void mark_cell(const bins *b, uint row, uint column)
{
    const uint rows = b->frame.rows, number = number_at(row, column, PAL_CELLS * rows);
    GLOBAL pal_cell *cell = b->cells + number;
    if (swap_in(&cell->round, b->frame.round) != b->frame.round) {
        cell->first = cell->reach = 0;
        raise_to(&b->states[number_at(row / PAL_CELLS, column / PAL_CELLS, rows)].round,
                 b->frame.round);
    }
}

static inline pal_bin_span dot_of(const bins *b, vec3 u)
{
    return span_of_place(u, PAL_DOTS * PAL_CELLS * b->frame.rows);
}

static inline GLOBAL const pal_cell *cell_of(const bins *b, pal_bin_span dot)
{
    return b->cells +
           number_at(dot.row / PAL_DOTS, dot.column / PAL_DOTS, PAL_CELLS * b->frame.rows);
}

static inline uint window_of_dot(pal_bin_span dot)
{
    return 1U << dot.row % PAL_DOTS | 1U << (PAL_DOTS + dot.column % PAL_DOTS);
}

/* What is left of a cell's links, and which of them are wanted: those that meet the window, and
 * have none of the bits `skipped`. */
typedef struct cursor {
    uint link, window, skipped;
    uint seen; /* it ends at MOST_LINKS_SEEN */
} cursor;

static inline bool has_more(cursor c)
{
    return c.link && c.seen < MOST_LINKS_SEEN;
}

/* Adds wanted triangles until the batch is full, with no branch for a CPU to mispredict. */
INLINED void sift_links(const bins *b, cursor *c, batch *f)
{
    uint count = f->count;
    for (; has_more(*c) && count < BATCH; c->seen++) {
        GLOBAL const pal_cell_link *link = b->links + c->link;
        f->names[count] = link->triangle >> 2;
        count += windows_meet(link->window, c->window) & ((link->triangle & c->skipped) == 0);
        c->link = link->next;
    }
    f->count = count;
}

/* Nearer to the centre than this, rounding may turn a heading by more than the padding. */
static inline float squared_core(const bins *b)
{
    return 0x1p-24f * b->frame.skew * b->frame.skew * as_float(b->tally->radius);
}

static inline bool is_beyond(float squared, uint squared_radius)
{
    return squared > (1.0f + 2.0f * PAL_BIN_PADDING) * as_float(squared_radius);
}

INLINED void mark_point(const point_query *q, uint i)
{
    const bins *b = &q->b;
    const vec3 u = to_local(&b->frame, point_at(q, i));
    const float squared = dot3(u, u);
    if (i == 0)
        start_round(b);
    if (!are_sound(b) || squared <= squared_core(b)) {
        q->answers[i] = PAL_IN_DOUBT;
    } else if (is_beyond(squared, b->tally->radius)) {
        q->answers[i] = PAL_OUTSIDE;
    } else {
        const pal_bin_span dot = dot_of(b, u);
        mark_cell(b, dot.row / PAL_DOTS, dot.column / PAL_DOTS);
        q->answers[i] = PAL_ON_DOT + (dot.row << 16 | dot.column);
    }
}

/* Whether the origin may be nearer to a triangle than `nearness` times its farthest corner. */
static inline mask is_near(triangle f, float nearness)
{
    const vec3 low = lowest_corner(f), high = highest_corner(f);
    const float within = nearness * greater(largest3(low), largest3(high)) + 4.0f * NUDGE;
    const vec3 ab = sub3(f.b, f.a), ac = sub3(f.c, f.a);
    const mask in_box = largest3(gap_to(low, high)) <= within;
    const mask in_plane = magnitude(dot3(f.a, cross3(ab, ac))) <=
                          2.0f * within * largest3(ab) * largest3(ac) + 0x1p-100f;
    return in_box & in_plane;
}

/* The signed count of the ray's crossings, or infinity for a point in doubt. */
INLINED float cross_links(const point_query *q, cursor c, upward_ray up)
{
    const bins *b = &q->b;
    /* An open edge turns the winding number all the way round, however near to it. */
    const float nearness = q->r.count ? 0x1p-15f : 0x1p-19f;
    int crossings = 0, doubts = 0;
    batch f = {0};
    while (has_more(c)) {
        f.count = 0;
        sift_links(b, &c, &f);
        if (f.count == 0)
            break;
        load_batch(b, &f);
        int signs[BATCH], near[BATCH];
        for (uint k = 0; k < BATCH; k++) {
            const triangle t = triangle_in(&f, k);
            const triangle ahead = {sighted(t.a, up), sighted(t.b, up), sighted(t.c, up)};
            const crossing found = cross_triangles(ahead);
            signs[k] = found.hit * (2 * found.leaving - 1);
            near[k] = is_near(ahead, nearness);
        }
        for (uint k = 0; k < f.count; k++) {
            crossings += b->frame.has_repeats && is_repeat(q->repeats, f.names[k]) ? 0 : signs[k];
            doubts |= near[k];
        }
    }
    return c.link || doubts ? INFINITY : (float)crossings;
}

/* Holes that are so far away cannot carry a count across 1/2, unless the ray runs through one. */
static inline bool is_rim_far(const point_query *q, vec3 p)
{
    GLOBAL const pal_stretch *all = &q->b.tally->rim;
    const vec3 gap = gap_to(sub3(spread_point(all->min), p), sub3(spread_point(all->max), p));
    return PER_SPHERE * all->area <
           0.45f * dot3(scale3(gap, q->b.frame.unit), scale3(gap, q->b.frame.unit));
}

static inline float wind(const point_query *q, float crossings, upward_ray up)
{
    float squared = 0.0f;
    if (misses_stretch(&q->b.tally->rim, up, &squared) && is_rim_far(q, up.origin))
        return crossings;
    const pal_winding_job job = {PAL_INSIDE_FLAG, 0};
    return take_curtains(crossings, q->r, up, job, 0.5f, 2.0f * q->b.frame.margin);
}

/* The links that the ray of a point at u may cross, given its answer from mark_point(). */
INLINED cursor links_ahead(const bins *b, uint marked, vec3 u)
{
    const uint place = marked < PAL_ON_DOT ? 0 : marked - PAL_ON_DOT;
    const pal_bin_span dot = {place >> 16, place & 0xffffU, 1, 1};
    GLOBAL const pal_cell *cell = cell_of(b, dot);
    const cursor c = {marked < PAL_ON_DOT || is_beyond(dot3(u, u), cell->reach) ? 0 : cell->first,
                      window_of_dot(dot), 0, 0};
    return c;
}

INLINED void cross_cell(const point_query *q, uint i)
{
    const bins *b = &q->b;
    const uint marked = q->answers[i];
    if (marked == PAL_IN_DOUBT ||
        (marked == PAL_OUTSIDE && (!q->r.count || is_rim_far(q, point_at(q, i)))))
        return;
    const vec3 p = point_at(q, i);
    const cursor ahead = links_ahead(b, marked, to_local(&b->frame, p));
    float winding = b->tally->overflowed ? INFINITY : 0.0f;
    if ((ahead.link || q->r.count) && winding == 0.0f) {
        const vec3 origin = marked == PAL_OUTSIDE
                                ? within_reach(p, spread_private(b->frame.centre), b->frame.unit)
                                : p;
        const upward_ray up = ray_along(origin, from_centre(&b->frame, origin), b->frame.unit);
        if (ahead.link)
            winding = cross_links(q, ahead, up);
        if (q->r.count && winding < INFINITY)
            winding = wind(q, winding, up);
    }
    const float size = magnitude(winding);
    const bool sure = magnitude(size - 0.5f) > b->frame.margin && size < INFINITY;
    q->answers[i] = !sure || !has_turns_left(b->frame.rows + 2) ? PAL_IN_DOUBT
                    : size > 0.5f                               ? PAL_WITHIN
                                                                : PAL_OUTSIDE;
}

typedef struct nearest {
    vec3 point;
    ulong best;    /* the bits of the squared distance, and then the triangle */
    batch waiting; /* to be measured */
} nearest;

INLINED void measure_waiting(const bins *b, nearest *n)
{
    if (n->waiting.count == 0)
        return;
    load_batch(b, &n->waiting);
    float squared[BATCH];
    for (uint k = 0; k < BATCH; k++)
        squared[k] = squared_to_triangle(n->point, triangle_in(&n->waiting, k));
    for (uint k = 0; k < n->waiting.count; k++) {
        const ulong score = (ulong)as_uint(squared[k]) << 32 | n->waiting.names[k];
        n->best = score < n->best ? score : n->best;
    }
    n->waiting.count = 0;
}

INLINED void search_links(const bins *b, cursor *c, nearest *n)
{
    while (has_more(*c)) {
        sift_links(b, c, &n->waiting);
        if (n->waiting.count == BATCH)
            measure_waiting(b, n);
    }
}

static inline pal_bin_span dots_of_ball(const bins *b, vec3 p, float squared)
{
    const vec3 u = to_local(&b->frame, p);
    const vec3 pad = local_pad(b, root(squared) * (1.0f + PAL_BIN_PADDING) +
                                      0x1p-18f * b->frame.size * bounding_radius(b));
    return span_of_box(sub3(u, pad), add3(u, pad), PAL_DOTS * PAL_CELLS * b->frame.rows);
}

/* For a point inside, the nearest triangle of its dot bounds its depth. Until the search, the
 * record holds that triangle and its squared distance. */
static inline void bound_depth(const point_query *q, uint i)
{
    const bins *b = &q->b;
    if (q->answers[i] != PAL_WITHIN)
        return;
    const vec3 p = point_at(q, i), u = to_local(&b->frame, p);
    nearest n = {.point = p, .best = ~(ulong)0};
    if (!is_beyond(dot3(u, u), b->tally->radius)) {
        const pal_bin_span dot = dot_of(b, u);
        cursor c = {cell_of(b, dot)->first, window_of_dot(dot), 0, 0};
        search_links(b, &c, &n);
        measure_waiting(b, &n);
    }
    q->depths[i].triangle = (uint)n.best;
    q->depths[i].gap = as_float((uint)(n.best >> 32));
}

static inline void mark_ball(const point_query *q, uint i)
{
    GLOBAL pal_depth *depth = q->depths + i;
    if (i == 0)
        start_round(&q->b);
    if (q->answers[i] != PAL_WITHIN || depth->triangle == PAL_NO_DEPTH)
        return;
    const pal_bin_span s =
        cells_of(dots_of_ball(&q->b, point_at(q, i), depth->gap), PAL_CELLS * q->b.frame.rows);
    if (s.rows * s.columns > MOST_CELLS_SEEN) {
        depth->triangle = PAL_NO_DEPTH;
        return;
    }
    for (uint row = s.row; row < s.row + s.rows; row++)
        for (uint column = s.column; column < s.column + s.columns; column++)
            mark_cell(&q->b, row, column);
}

/* A triangle that covers several of the ball's cells counts in the first of them. */
static inline void search_ball(const point_query *q, uint i)
{
    const bins *b = &q->b;
    GLOBAL pal_depth *depth = q->depths + i;
    if (q->answers[i] != PAL_WITHIN || depth->triangle == PAL_NO_DEPTH)
        return;
    const vec3 p = point_at(q, i);
    const uint rows = PAL_CELLS * b->frame.rows;
    const pal_bin_span dots = dots_of_ball(b, p, depth->gap), s = cells_of(dots, rows);
    nearest n = {.point = p, .best = (ulong)as_uint(depth->gap) << 32 | depth->triangle};
    uint seen = b->tally->overflowed ? MOST_LINKS_SEEN : 0;
    for (uint j = 0; j < s.rows; j++)
        for (uint k = 0; k < s.columns; k++) {
            cursor c = {b->cells[number_at(s.row + j, s.column + k, rows)].first,
                        window_of(dots, s, rows, j, k), (j > 0 ? 1U : 0U) | (k > 0 ? 2U : 0U),
                        seen};
            search_links(b, &c, &n);
            seen = c.seen;
        }
    measure_waiting(b, &n);
    const uint name = (uint)n.best;
    if (seen < MOST_LINKS_SEEN && has_turns_left(b->frame.rows + 2))
        write_depth(depth, p, name, b->triangles + 3 * (size_t)name, b->vertices);
    else
        depth->triangle = PAL_NO_DEPTH;
}

#endif
