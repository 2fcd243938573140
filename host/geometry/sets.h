/* Disjoint sets. Each item leads to another of its set, and the lowest leads to itself. */
#ifndef PAL_GEOMETRY_SETS_H
#define PAL_GEOMETRY_SETS_H

#include <stdint.h>

static inline uint32_t pal_set_of(uint32_t *leads, uint32_t item)
{
    while (leads[item] != item)
        item = leads[item] = leads[leads[item]];
    return item;
}

static inline void pal_join_sets(uint32_t *leads, uint32_t a, uint32_t b)
{
    a = pal_set_of(leads, a), b = pal_set_of(leads, b);
    leads[a > b ? a : b] = a > b ? b : a;
}

#endif
