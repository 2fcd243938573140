/* Meshes for inside tests, made of boxes that may lack faces. Start from a zeroed soup. */
#ifndef TESTS_COLLISION_SOLIDS_H
#define TESTS_COLLISION_SOLIDS_H

#include "soups.h"

enum {
    TOP = 1 << 5,
    ALL_FACES = 63,
    INWARD = 64
};

/* With three vertices of its own. */
void add_loose_triangle(soup *mesh, const float *a, const float *b, const float *c);

/* Face k is at the low end of axis k, and face k + 3 at the high end. */
void add_box_faces(soup *mesh, const float low[3], float size, uint32_t cells, unsigned faces);

soup make_box_faces(uint32_t cells, unsigned faces);

/* Opens every edge, so that flags come from the sum over the tree. */
void crack_soup(soup *mesh, double width);

#endif
