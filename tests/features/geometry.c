/* The oracle's distances and motions. */
#include <math.h>

#include "oracle.h"

point plus(point a, wide factor, point b)
{
    return (point){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static point minus(point a, point b)
{
    return plus(a, -1, b);
}

wide dot_of(point a, point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

point cross_of(point a, point b)
{
    return (point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static wide length_of(point a)
{
    return sqrtl(dot_of(a, a));
}

wide distance_between(point a, point b)
{
    return length_of(minus(a, b));
}

static point point_at(const double *p)
{
    return (point){p[0], p[1], p[2]};
}

static wide least(wide a, wide b)
{
    return a < b ? a : b;
}

static wide to_segment(point p, point a, point b)
{
    const point along = minus(b, a);
    const wide s = dot_of(minus(p, a), along), whole = dot_of(along, along);
    return distance_between(p, s <= 0 ? a : s >= whole ? b : plus(a, s / whole, along));
}

/* The s and t that bring s u + t v nearest to w. Not finite if u and v are parallel. */
static void solve(point u, point v, point w, wide *s, wide *t)
{
    const point normal = cross_of(u, v);
    *s = dot_of(cross_of(w, v), normal) / dot_of(normal, normal);
    *t = dot_of(cross_of(u, w), normal) / dot_of(normal, normal);
}

static wide to_triangle(point p, const point c[3])
{
    const point u = minus(c[1], c[0]), v = minus(c[2], c[0]);
    wide s, t, best = INFINITY;
    solve(u, v, minus(p, c[0]), &s, &t);
    if (s >= 0 && t >= 0 && s + t <= 1)
        best = distance_between(p, plus(plus(c[0], s, u), t, v));
    for (int k = 0; k < 3; k++)
        best = least(best, to_segment(p, c[k], c[(k + 1) % 3]));
    return best;
}

static wide between_edges(const point a[2], const point b[2])
{
    const point u = minus(a[1], a[0]), v = minus(b[0], b[1]);
    wide s, t, best = INFINITY;
    solve(u, v, minus(b[0], a[0]), &s, &t);
    if (s >= 0 && s <= 1 && t >= 0 && t <= 1)
        best = distance_between(plus(a[0], s, u), plus(b[0], -t, v));
    for (int k = 0; k < 2; k++)
        best = least(best, least(to_segment(a[k], b[0], b[1]), to_segment(b[k], a[0], a[1])));
    return best;
}

typedef struct rotor {
    wide w;
    point v;
} rotor;

static rotor rotor_of(const palpa_pose *pose)
{
    if (!pose)
        return (rotor){.w = 1};
    const point v = point_at(pose->rotation + 1);
    const wide w = pose->rotation[0], length = sqrtl(w * w + dot_of(v, v));
    return (rotor){w / length, plus((point){0}, 1 / length, v)};
}

static point rotate(rotor r, point p)
{
    const point side = cross_of(r.v, p);
    return plus(plus(p, 2 * r.w, side), 2, cross_of(r.v, side));
}

typedef struct path {
    rotor from, turn; /* the whole turn, by the shorter way */
    point position, move;
} path;

static path path_of(const body *b)
{
    const palpa_pose *last = b->end_pose ? b->end_pose : b->pose;
    const rotor p = rotor_of(b->pose), q = rotor_of(last);
    const wide w = q.w * p.w + dot_of(q.v, p.v);
    const point v = plus(plus(cross_of(p.v, q.v), p.w, q.v), -q.w, p.v);
    const point position = b->pose ? point_at(b->pose->position) : (point){0};
    return (path){p,
                  {fabsl(w), plus((point){0}, w < 0 ? -1 : 1, v)},
                  position,
                  last ? minus(point_at(last->position), position) : (point){0}};
}

static wide angle_of(rotor r)
{
    return 2 * atan2l(length_of(r.v), r.w);
}

static point own_place(const body *b, uint32_t v, wide time)
{
    const point from = point_at(b->start + 3 * (size_t)v);
    return b->end ? plus(from, time, minus(point_at(b->end + 3 * (size_t)v), from)) : from;
}

void place_feature(const feature *f, wide time, point corners[3])
{
    for (uint32_t k = 0; k < f->count; k++)
        corners[k] = own_place(f->owner, f->vertices[k], time);
    if (!f->owner->pose && !f->owner->end_pose)
        return;
    const path p = path_of(f->owner);
    rotor part = {.w = 1};
    if (length_of(p.turn.v) > 0) {
        const double half = (double)(time * angle_of(p.turn) / 2);
        part = (rotor){cos(half), plus((point){0}, sin(half) / length_of(p.turn.v), p.turn.v)};
    }
    for (uint32_t k = 0; k < f->count; k++)
        corners[k] =
            plus(plus(rotate(part, rotate(p.from, corners[k])), 1, p.position), time, p.move);
}

wide bound_velocity(const body *b, uint32_t v, point *steady)
{
    const path p = path_of(b);
    const point from = own_place(b, v, 0), to = own_place(b, v, 1);
    *steady = plus(p.move, 1, rotate(p.from, minus(to, from)));
    const wide angle = angle_of(p.turn);
    return angle * (fmaxl(length_of(from), length_of(to)) + distance_between(from, to));
}

wide distance_at(const feature *a, const feature *b, wide time)
{
    point p[3] = {0}, q[3] = {0};
    place_feature(a, time, p);
    place_feature(b, time, q);
    return a->count == 1 ? to_triangle(p[0], q) : between_edges(p, q);
}

/* The distance changes no faster than the fastest two corners part, so each step is safe. */
wide time_to_reach(const feature *a, const feature *b, wide limit)
{
    wide speed = 0;
    for (uint32_t i = 0; i < a->count * b->count; i++) {
        point u, v;
        const wide rest = bound_velocity(a->owner, a->vertices[i / b->count], &u) +
                          bound_velocity(b->owner, b->vertices[i % b->count], &v);
        speed = fmaxl(speed, rest + distance_between(u, v));
    }
    wide time = 0;
    for (int step = 0; step < 3000 && time <= 1; step++) {
        const wide left = distance_at(a, b, time) - limit;
        if (left <= 1e-12L * speed)
            return time;
        time += left / speed;
    }
    /* They graze. Sampling may overlook that, but finds the touches of points on a grid. */
    for (int sample = time <= 1 ? (int)(time * 840) : 841; sample <= 840; sample++)
        if (distance_at(a, b, sample / 840.0L) <= limit + 1e-17L * speed)
            return sample / 840.0L;
    return INFINITY;
}

wide depth_inside(const feature *a, const feature *b)
{
    point p[3] = {0}, q[3] = {0};
    place_feature(a, 0, p);
    place_feature(b, 0, q);
    const point along = minus(p[1], p[0]), u = minus(q[1], q[0]), v = minus(q[2], q[0]);
    wide s, t;
    if (b->count == 2) {
        if (length_of(cross_of(along, u)) <= 1e-2L * length_of(along) * length_of(u))
            return NAN;
        solve(along, minus(q[0], q[1]), minus(q[0], p[0]), &s, &t);
        return least(least(s, 1 - s), least(t, 1 - t));
    }
    const point normal = cross_of(u, v);
    if (fabsl(dot_of(along, normal)) <= 1e-3L * length_of(along) * length_of(u) * length_of(v))
        return NAN;
    const wide r = dot_of(minus(q[0], p[0]), normal) / dot_of(along, normal);
    solve(u, v, minus(plus(p[0], r, along), q[0]), &s, &t);
    return least(least(r, 1 - r), least(least(s, t), 1 - s - t));
}
