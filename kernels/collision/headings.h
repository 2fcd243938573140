/* The local coordinates of a spherical hash. Compiles as C too. */
#ifndef PAL_COLLISION_HEADINGS_H
#define PAL_COLLISION_HEADINGS_H

#include "collision/bins_layout.h"
#include "collision/triangle.h"

static inline vec3 spread_private(const float *from)
{
    return spread3(from[0], from[1], from[2]);
}

static inline vec3 from_centre(const pal_bin_frame *f, vec3 p)
{
    return sub3(p, spread_private(f->centre));
}

INLINED vec3 to_local(const pal_bin_frame *f, vec3 p)
{
    const vec3 a = from_centre(f, p);
    return make3(dot3(a, spread_private(f->to_local)), dot3(a, spread_private(f->to_local + 3)),
                 dot3(a, spread_private(f->to_local + 6)));
}

/* How far a vertex at u has turned from its heading: the sine of the angle, squared, up to a right
 * angle, and at least 1 from there on. */
static inline real turn_of(vec3 u, vec3 heading)
{
    const real along = dot3(u, heading);
    return 1.0f - divide(along * magnitude(along), dot3(u, u) + 0x1p-40f);
}

/* Work-items share words through atomics. The host takes one element at a time. */
#ifdef __OPENCL_VERSION__
#define raise_to atomic_max
#define add_to atomic_add
#define swap_in atomic_xchg
#else
#define has_turns_left(turns) true

static inline void raise_to(uint *word, uint least)
{
    *word = *word > least ? *word : least;
}

/* These two return what the word was. */
static inline uint add_to(uint *word, uint more)
{
    *word += more;
    return *word - more;
}

static inline uint swap_in(uint *word, uint next)
{
    const uint before = *word;
    *word = next;
    return before;
}
#endif

#endif
