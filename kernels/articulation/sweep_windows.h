/* When a box or a triangle whose points move in straight lines may be near a still one. Each
 * direction that is tried narrows a window of time, and any direction is safe. */
#ifndef PAL_ARTICULATION_SWEEP_WINDOWS_H
#define PAL_ARTICULATION_SWEEP_WINDOWS_H

#include "articulation/sweep_poses.h"
#include "collision/triangles.h"

/* In parts of the slice. It is shut if it ends before it starts. */
typedef struct window {
    real from, to;
} window;

/* One mesh as another sees it: at s, its point x is at start(x) + s change(x). */
typedef struct passage {
    frame start, change;
    float chord; /* the most by which `change` moves a unit vector */
    float pad;   /* nearer than this may be a contact */
    float bend;  /* its share of that */
    float sure;  /* and nearer than this is one */
} passage;

INLINED mask is_open(window w)
{
    return w.from <= w.to;
}

INLINED frame frame_at(const passage *p, float s)
{
    const frame f = {along3(p->start.x, p->change.x, (real)s),
                     along3(p->start.y, p->change.y, (real)s),
                     along3(p->start.z, p->change.z, (real)s),
                     along3(p->start.origin, p->change.origin, (real)s)};
    return f;
}

INLINED vec3 turn_fused(const frame *by, vec3 a)
{
    const vec3 axes[3] = {by->x, by->y, by->z};
    return from_axes(axes, a);
}

INLINED real inverse_of(real rate)
{
    return 1.0f / pick(magnitude(rate) > 0x1p-70f, rate, (real)0x1p-70f);
}

/* To when |height + s rate| is within reach. */
INLINED void narrow_to_slab(window *w, real height, real rate, real reach)
{
    const real inverse = inverse_of(rate);
    const real a = (-reach - height) * inverse, b = (reach - height) * inverse;
    w->from = greater(lesser(a, b), w->from);
    w->to = lesser(greater(a, b), w->to);
}

/* Of length 1, whatever `a` is. */
INLINED vec3 unit_or(vec3 a, vec3 otherwise)
{
    return pick3(fused_dot(a, a) > 0x1p-90f, direction_of(a), otherwise);
}

/* Along its longest edge, and flat. */
INLINED oriented_box box_of_triangle(triangle f)
{
    const vec3 ab = sub3(f.b, f.a), ac = sub3(f.c, f.a), bc = sub3(f.c, f.b);
    const vec3 longer = pick3(fused_dot(ab, ab) > fused_dot(ac, ac), ab, ac);
    const vec3 x = spread3(1.0f, 0.0f, 0.0f), y = spread3(0.0f, 1.0f, 0.0f);
    oriented_box b;
    b.axis[0] = unit_or(pick3(fused_dot(longer, longer) > fused_dot(bc, bc), longer, bc), x);
    /* A sliver's normal is mostly rounding, and need not even be across the edge. */
    const vec3 aside = cross3(direction_of(cross3(ab, ac)), b.axis[0]);
    const vec3 askew = pick3(magnitude(b.axis[0].x) < 0.6f, x, y);
    b.axis[2] =
        direction_of(cross3(b.axis[0], pick3(fused_dot(aside, aside) > 0.25f, aside, askew)));
    b.axis[1] = cross3(b.axis[2], b.axis[0]);
    const triangle own = {zero3(), to_axes(b.axis, ab), to_axes(b.axis, ac)};
    const vec3 low = lowest_corner(own), high = highest_corner(own);
    b.center = add3(f.a, from_axes(b.axis, scale3(add3(low, high), (real)0.5f)));
    b.halves = padded(scale3(sub3(high, low), (real)0.5f));
    return b;
}

/* The moving box is taken as it is turned half way through the window, and padded for the rest. */
INLINED window boxes_meet(const passage *p, const oriented_box *a, const oriented_box *b,
                          float from, float to)
{
    const frame mid = frame_at(p, 0.5f * (from + to));
    const vec3 at =
        to_axes(b->axis, add3(turn_fused(&p->start, a->center), sub3(p->start.origin, b->center)));
    const vec3 rate = to_axes(b->axis, add3(turn_fused(&p->change, a->center), p->change.origin));
    const vec3 axis[3] = {to_axes(b->axis, turn_fused(&mid, a->axis[0])),
                          to_axes(b->axis, turn_fused(&mid, a->axis[1])),
                          to_axes(b->axis, turn_fused(&mid, a->axis[2]))};
    const vec3 sizes[3] = {magnitude3(axis[0]), magnitude3(axis[1]), magnitude3(axis[2])};
    const vec3 h = a->halves;
    const real span = device_sqrt(fused_dot(h, h));
    const real pad = fused(span, (real)(0.5f * p->chord * (to - from)), (real)p->pad);

    window w = {(real)from, (real)to};
    const vec3 in_b = add3(b->halves, from_axes(sizes, h));
    narrow_to_slab(&w, at.x, rate.x, in_b.x + pad);
    narrow_to_slab(&w, at.y, rate.y, in_b.y + pad);
    narrow_to_slab(&w, at.z, rate.z, in_b.z + pad);
    w.to = pick((h.x >= 0.0f) & (b->halves.x >= 0.0f), w.to, (real)-1.0f);
    if (!any_lane(is_open(w)))
        return w;

    /* Axes that are blended are a little short, and not quite square. */
    const real wider = fused(span, (real)(0.25f * p->chord * p->chord), pad);
    const vec3 in_a = add3(h, to_axes(sizes, b->halves));
    const vec3 own_at = to_axes(axis, at), own_rate = to_axes(axis, rate);
    narrow_to_slab(&w, own_at.x, own_rate.x, in_a.x + wider);
    narrow_to_slab(&w, own_at.y, own_rate.y, in_a.y + wider);
    narrow_to_slab(&w, own_at.z, own_rate.z, in_a.z + wider);
    const vec3 way = across_both(axis[0]);
    narrow_to_slab(&w, fused_dot(way, at), fused_dot(way, rate),
                   fused_dot(magnitude3(way), b->halves) +
                       fused_dot(magnitude3(to_axes(axis, way)), h) + pad);
    return w;
}

/* An upright box that holds a whole part, as it goes along a line. */
typedef struct runner {
    vec3 ahead, behind; /* its sides at the start, with the pad */
    vec3 slowness;      /* the inverse of its velocity */
} runner;

INLINED vec3 upright_halves(frame by, vec3 halves)
{
    const vec3 sizes[3] = {magnitude3(by.x), magnitude3(by.y), magnitude3(by.z)};
    return from_axes(sizes, halves);
}

INLINED runner runner_of(const passage *p, __global const pal_sweep_part *part)
{
    const vec3 center = spread_point(part->center), halves = spread_point(part->halves);
    const vec3 at = place(p->start, center), rate = place(p->change, center);
    const vec3 size =
        add3(greater3(upright_halves(p->start, halves), upright_halves(frame_at(p, 1.0f), halves)),
             spread3(p->pad, p->pad, p->pad));
    const vec3 slowness = make3(inverse_of(rate.x), inverse_of(rate.y), inverse_of(rate.z));
    const vec3 lead = make3(copysign(size.x, slowness.x), copysign(size.y, slowness.y),
                            copysign(size.z, slowness.z));
    const runner r = {add3(at, lead), sub3(at, lead), slowness};
    return r;
}

INLINED void narrow_to_sides(window *w, real low, real high, real ahead, real behind, real slowness)
{
    w->from = greater((pick(slowness > 0.0f, low, high) - ahead) * slowness, w->from);
    w->to = lesser((pick(slowness > 0.0f, high, low) - behind) * slowness, w->to);
}

INLINED window runner_meets(const runner *r, extent e, float from, float to)
{
    window w = {(real)from, (real)to};
    narrow_to_sides(&w, e.low.x, e.high.x, r->ahead.x, r->behind.x, r->slowness.x);
    narrow_to_sides(&w, e.low.y, e.high.y, r->ahead.y, r->behind.y, r->slowness.y);
    narrow_to_sides(&w, e.low.z, e.high.z, r->ahead.z, r->behind.z, r->slowness.z);
    return w;
}

/* To when a gap is not above 0. It is at least the blend of these, at the ends of `whole`. */
INLINED void narrow_to_gap(window *w, window whole, real first, real last)
{
    const real crossing = fused(first / (first - last), whole.to - whole.from, whole.from);
    const real from = pick(last > 0.0f, (real)2.0f, crossing);
    w->from = pick(first > 0.0f, greater(from, w->from), w->from);
    w->to = pick((first <= 0.0f) & (last > 0.0f), lesser(crossing, w->to), w->to);
}

/* A triangle at the two ends of a window, and a still one. */
typedef struct meeting {
    window whole;
    triangle first, last, still;
    float pad;
} meeting;

INLINED void narrow_along(window *w, const meeting *m, vec3 way)
{
    way = direction_of(way);
    const vec3 first = heights_of(m->first, way), last = heights_of(m->last, way);
    const vec3 still = heights_of(m->still, way);
    const real top = most_of(still) + m->pad, bottom = least_of(still) - m->pad;
    narrow_to_gap(w, m->whole, least_of(first) - top, least_of(last) - top);
    narrow_to_gap(w, m->whole, bottom - most_of(first), bottom - most_of(last));
}

INLINED triangle move_triangle(triangle f, triangle by, real s)
{
    const triangle moved = {along3(f.a, by.a, s), along3(f.b, by.b, s), along3(f.c, by.c, s)};
    return moved;
}

INLINED vec3 across_triangle(triangle f)
{
    return cross3(sub3(f.b, f.a), sub3(f.c, f.a));
}

/* Tries the normals and the ways across two edges. Those are all that touching needs, out of one
 * plane. The way between the nearest points serves the rest, if `is_thorough`. */
INLINED window triangles_meet(const passage *p, triangle f, triangle g, float from, float to,
                              bool is_thorough)
{
    const triangle start = place_triangle(p->start, f), change = place_triangle(p->change, f);
    window w = {(real)from, (real)to};
    meeting m = {w, move_triangle(start, change, w.from), move_triangle(start, change, w.to), g,
                 p->pad};
    narrow_along(&w, &m, across_triangle(g));
    narrow_along(&w, &m, across_triangle(m.first));
    ROLLED
    for (int i = 0; i < 3 && any_lane(is_open(w)); i++) {
        const vec3 edge = sub3(m.first.b, m.first.a);
        narrow_along(&w, &m, cross3(edge, sub3(g.b, g.a)));
        narrow_along(&w, &m, cross3(edge, sub3(g.c, g.b)));
        narrow_along(&w, &m, cross3(edge, sub3(g.a, g.c)));
        m.first = next_corner(m.first);
    }
    if (is_thorough && any_lane(is_open(w))) {
        m.whole = w;
        m.first = move_triangle(start, change, w.from);
        m.last = move_triangle(start, change, w.to);
        narrow_along(&w, &m, between_features(m.first, g).offset);
    }
    return w;
}

/* Whether the line-swept spheres stay apart throughout. */
INLINED bool spheres_pass(const passage *p, __global const pal_sweep_part *a,
                          __global const pal_sweep_part *b)
{
    const vec3 tail = spread_point(a->ends[0]), head = spread_point(a->ends[1]);
    const vec3 other_tail = spread_point(b->ends[0]), other_head = spread_point(b->ends[1]);
    const frame mid = frame_at(p, 0.5f);
    const vec3 mid_tail = place(mid, tail), mid_head = place(mid, head);
    const vec3 way =
        direction_of(segment_to_segment(mid_tail, mid_head, other_tail, other_head).offset);
    const real lowest =
        lesser(fused_dot(way, mid_tail) - 0.5f * magnitude(fused_dot(way, place(p->change, tail))),
               fused_dot(way, mid_head) - 0.5f * magnitude(fused_dot(way, place(p->change, head))));
    const real top = greater(fused_dot(way, other_tail), fused_dot(way, other_head));
    return first_lane(lowest - top) > a->radius + b->radius + p->pad;
}

#endif
