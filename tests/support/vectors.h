#ifndef TESTS_SUPPORT_VECTORS_H
#define TESTS_SUPPORT_VECTORS_H

#include "geometry/vector.h"
#include "support/support.h"

/* Each component is within `size` of 0. */
static inline dvec random_vector(uint64_t *seed, double size)
{
    const double x = random_between(seed, -size, size), y = random_between(seed, -size, size);
    return (dvec){x, y, random_between(seed, -size, size)};
}

#endif
