/* A conservative rasteriser for moving triangles. Each lane has a view and a depth buffer of its
 * own.
 *
 * A triangle stays within the hull of its corners at the two ends of the motion: its prism. The
 * fragment that a prism leaves in a pixel is a range of depth, which holds every point over that
 * pixel that is within reach of the prism. Things whose fragments never overlap do not meet. */
#ifndef PAL_COLLISION_RASTER_H
#define PAL_COLLISION_RASTER_H

#include "collision/chromatic_layout.h"
#include "collision/pool.h"

/* In sizes of the subject. Nothing that is larger or farther can be drawn without overflow. */
#define FARTHEST 0x1p12f

/* It travels with its subject, and frames it. Pixel i, j is the square from i, j to i + 1, j + 1.
 * The axes need be neither at right angles nor independent. */
typedef struct view {
    vec3 from, to; /* where the origin is at the two ends */
    real unit;     /* brings the subject's size to about 1 */
    vec3 x, y, depth;
    vec3 corner, zoom; /* from lengths along those to pixels */
} view;

typedef struct prism {
    vec3 corners[6];
} prism;

INLINED prism prism_in(const view *v, sweep s)
{
    const prism p = {
        {scale3(sub3(s.from.a, v->from), v->unit), scale3(sub3(s.from.b, v->from), v->unit),
         scale3(sub3(s.from.c, v->from), v->unit), scale3(sub3(s.to.a, v->to), v->unit),
         scale3(sub3(s.to.b, v->to), v->unit), scale3(sub3(s.to.c, v->to), v->unit)}};
    return p;
}

INLINED vec3 along_axes(const view *v, vec3 a)
{
    return make3(dot3(a, v->x), dot3(a, v->y), dot3(a, v->depth));
}

/* Twice the edge from corner k to the next, half way through the motion. */
INLINED vec3 mean_edge(const prism *p, int k)
{
    return add3(sub3(p->corners[(k + 1) % 3], p->corners[k]),
                sub3(p->corners[3 + (k + 1) % 3], p->corners[3 + k]));
}

INLINED vec3 middle_of(triangle f)
{
    return along3(f.a, add3(sub3(f.b, f.a), sub3(f.c, f.a)), (real)(1.0f / 3));
}

/* Seen along the normal, two of the subject's edges run along the borders of the buffer. */
INLINED view view_of(sweep subject, pal_look look)
{
    view v = {.from = middle_of(subject.from), .to = middle_of(subject.to)};
    v.unit = unit_scale(largest_of(sweep_seen_from(v.from, v.to, subject)));
    const prism p = prism_in(&v, subject);
    const vec3 ab = mean_edge(&p, 0), bc = mean_edge(&p, 1), ca = mean_edge(&p, 2);
    const vec3 normal = direction3(cross3(ab, bc));
    const vec3 edge = direction3(look.direction == 2 ? bc : look.direction == 3 ? ca : ab);
    const vec3 across = cross3(edge, normal);
    if (look.direction == 0)
        v.x = cross3(direction3(ca), normal), v.y = across, v.depth = normal;
    else
        v.x = edge, v.y = normal, v.depth = across;

    vec3 low = along_axes(&v, p.corners[0]), high = low;
#pragma unroll
    for (int k = 1; k < 6; k++) {
        const vec3 corner = along_axes(&v, p.corners[k]);
        low = lesser3(low, corner), high = greater3(high, corner);
    }
    v.corner = low;
    v.zoom = make3(divide((real)look.resolution, high.x - low.x + 0x1p-14f),
                   divide((real)look.resolution, high.y - low.y + 0x1p-14f), (real)1.0f);
    return v;
}

/* A prism that is ready to draw, in terms of the pixels' middles. */
typedef struct shape {
    vec3 low, high;  /* of its box */
    vec3 borders[3]; /* it covers no pixel at which x i + y j + z is positive for one of them */
    real slope_x, slope_y, near, far; /* two parallel planes, and their depths at pixel 0, 0 */
    mask too_far;
} shape;

/* The least and the most of x and y times these, plus `depth` times z, over a fattened prism. */
INLINED void span_of(const prism *p, real x, real y, float depth, vec3 fat, real *least, real *most)
{
    real low = INFINITY, high = -INFINITY;
#pragma unroll
    for (int k = 0; k < 6; k++) {
        real height = x * p->corners[k].x + y * p->corners[k].y;
        if (depth != 0.0f)
            height += p->corners[k].z;
        low = lesser(low, height), high = greater(high, height);
    }
    const real by = magnitude(x) * fat.x + magnitude(y) * fat.y + depth * fat.z;
    *least = low - by, *most = high + by;
}

/* Fattens the prism by half a pixel, by `reach`, and by more than all rounding, here and in the
 * exact tests that follow. */
INLINED shape shape_in(const view *v, sweep s, real reach)
{
    prism p = prism_in(v, s);
    real size = 1.0f;
    shape drawn;
#pragma unroll
    for (int k = 0; k < 6; k++) {
        size = greater(size, largest3(p.corners[k]));
        const vec3 a = sub3(along_axes(v, p.corners[k]), v->corner);
        p.corners[k] = make3(a.x * v->zoom.x - 0.5f, a.y * v->zoom.y - 0.5f, a.z);
        drawn.low = k ? lesser3(drawn.low, p.corners[k]) : p.corners[k];
        drawn.high = k ? greater3(drawn.high, p.corners[k]) : p.corners[k];
    }
    reach = reach * v->unit * (1.0f + 0x1p-15f) + 0x1p-14f * size;
    drawn.too_far = greater(size, reach) > FARTHEST;
    const vec3 fat = along3(spread3(0.5f, 0.5f, 0.0f), v->zoom, reach);
    drawn.low = sub3(drawn.low, fat), drawn.high = add3(drawn.high, fat);

    const vec3 normal = cross3(mean_edge(&p, 0), mean_edge(&p, 1));
    const real outward = pick(normal.z < 0.0f, (real)-1.0f, (real)1.0f);
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const vec3 edge = scale3(mean_edge(&p, k), outward);
        real least, most;
        span_of(&p, edge.y, -edge.x, 0.0f, fat, &least, &most);
        drawn.borders[k] = make3(edge.y, -edge.x, -most - 0x1p-100f);
    }

    /* Any slope is right, and the triangle's own is the closest. */
    const real flatness = greater(magnitude(normal.z), 0x1p-20f * largest3(normal) + 0x1p-60f);
    const real per_depth = divide(outward, flatness);
    drawn.slope_x = -normal.x * per_depth, drawn.slope_y = -normal.y * per_depth;
    span_of(&p, -drawn.slope_x, -drawn.slope_y, 1.0f, fat, &drawn.near, &drawn.far);
    return drawn;
}

/* A range of depth. It is empty where near is above far. */
typedef struct fragment {
    real near, far;
} fragment;

INLINED fragment no_fragment(void)
{
    const fragment none = {(real)INFINITY, (real)-INFINITY};
    return none;
}

INLINED fragment fragment_at(const shape *s, float i, float j)
{
    real outside =
        greater(greater(s->low.x - i, i - s->high.x), greater(s->low.y - j, j - s->high.y));
#pragma unroll
    for (int k = 0; k < 3; k++)
        outside = greater(outside, s->borders[k].x * i + (s->borders[k].y * j + s->borders[k].z));
    const real rise = s->slope_x * i + s->slope_y * j;
    const real near = greater(s->near + rise, s->low.z), far = lesser(s->far + rise, s->high.z);
    const fragment f = {pick(outside > 0.0f, (real)INFINITY, near),
                        pick(outside > 0.0f, (real)-INFINITY, far)};
    return f;
}

/* A square of a depth buffer: the nearest and the farthest of all that was drawn in each pixel, for
 * a look from either side. */
typedef struct tile {
    fragment pixels[PAL_TILE][PAL_TILE];
    uint left, top, width, height;
} tile;

INLINED void clear_tile(tile *t, uint left, uint top, uint resolution)
{
    t->left = left, t->width = min((uint)PAL_TILE, resolution - left);
    t->top = top, t->height = min((uint)PAL_TILE, resolution - top);
    for (int k = 0; k < PAL_TILE * PAL_TILE; k++)
        t->pixels[k / PAL_TILE][k % PAL_TILE] = no_fragment();
}

INLINED void draw(tile *t, const shape *s)
{
    for (uint j = 0; j < t->height; j++)
#pragma unroll
        for (uint i = 0; i < PAL_TILE; i++) {
            const fragment f = fragment_at(s, (float)(t->left + i), (float)(t->top + j));
            t->pixels[j][i].near = lesser(t->pixels[j][i].near, f.near);
            t->pixels[j][i].far = greater(t->pixels[j][i].far, f.far);
        }
}

/* The occlusion query: whether in some pixel the subject is neither before nor behind the rest. */
INLINED mask is_hidden(const tile *subject, const tile *rest)
{
    real gap = INFINITY;
    for (uint j = 0; j < subject->height; j++)
        for (uint i = 0; i < subject->width; i++) {
            const fragment f = subject->pixels[j][i], g = rest->pixels[j][i];
            gap = lesser(gap, greater(g.near - f.far, f.near - g.far));
        }
    return gap <= 0.0f;
}

#endif
