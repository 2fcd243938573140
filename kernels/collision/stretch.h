/* Measuring a stretch of the rim. For LANES of 1, and compiles as C too. */
#ifndef PAL_COLLISION_STRETCH_H
#define PAL_COLLISION_STRETCH_H

#include "collision/solid_angle.h"

/* Of the triangle between two spokes, in scaled lengths. */
static inline float fan_area(vec3 before, vec3 spoke, float unit)
{
    const vec3 a = flush3(scale3(before, unit), NUDGE), b = flush3(scale3(spoke, unit), NUDGE);
    return 0.5f * length3(flush3(cross3(a, b), 0x1p-56f));
}

/* Sets its box and its area. */
static inline void fit_stretch(GLOBAL pal_stretch *s, float unit, GLOBAL const float *vertices,
                               GLOBAL const uint *loops)
{
    const vec3 start = spread_point(vertices + 3 * (size_t)loops[s->first]);
    vec3 low = start, high = start, before = zero3();
    float area = 0.0f;
    for (uint place = s->first + 1; place <= s->last; place++) {
        const vec3 vertex = spread_point(vertices + 3 * (size_t)loops[place]);
        area += fan_area(before, sub3(vertex, start), unit);
        low = lesser3(low, vertex);
        high = greater3(high, vertex);
        before = sub3(vertex, start);
    }
    store_rows(s->min, 1, low);
    store_rows(s->max, 1, high);
    s->area = area;
}

#endif
