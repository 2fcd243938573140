#include "tangles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int random_integer(uint64_t *seed, int low, int high)
{
    return low + (int)(random_bits(seed) % (uint32_t)(high - low + 1));
}

/* The last column is a shift. */
static void choose_matrix(tangle_kind kind, uint64_t *seed, double matrix[3][4])
{
    for (int i = 0; i < 12; i++) {
        const int row = i / 4, column = i % 4;
        double *entry = &matrix[row][column];
        *entry = random_between(seed, -1, 1);
        if (kind == LATTICE || kind == FLAT_LATTICE || kind == SLIVERS || kind == MIXED_SIZES)
            *entry = row == column;
        else if (kind == SHEARED || kind == FLAT_SHEARED || kind == IN_LINE || kind == NUDGED)
            *entry = round(*entry * 0x1p21);
        else if (kind == DISTANT && column == 3)
            *entry *= 1e5;
        else if (kind == NEEDLES && column > 0)
            *entry *= 1e-6;
        else if (kind == DENORMAL)
            *entry *= 0x1p-127;
    }
}

/* Adds rows to each other, which keeps the determinant, until an entry would pass `limit`. */
static void skew(double matrix[3][4], double limit, uint64_t *seed)
{
    for (;;) {
        const int to = random_integer(seed, 0, 2), from = (to + random_integer(seed, 1, 2)) % 3;
        for (int k = 0; k < 3; k++)
            if (matrix[to][k] + matrix[from][k] > limit)
                return;
        for (int k = 0; k < 3; k++)
            matrix[to][k] += matrix[from][k];
    }
}

static float nudge(float x, int ulps)
{
    for (int i = 0; i < abs(ulps); i++)
        x = nextafterf(x, ulps > 0 ? INFINITY : -INFINITY);
    return x;
}

soup make_tangle(tangle_kind kind, size_t count, float largest, uint64_t seed)
{
    const bool flat =
        kind == FLAT_LATTICE || kind == FLAT_SHEARED || kind == FLAT_ROUNDED || kind == IN_LINE;
    const int reach = flat || seed % 2 ? 2 : 1;
    const int exponents[] = {-149, -130, -60, -20, 0, 0, 20, ilogbf(largest) - 2};
    soup mesh = make_soup(SCATTERED, count, seed);
    double matrix[3][4];
    choose_matrix(kind, &seed, matrix);
    if (kind == SLIVERS)
        skew(matrix, ldexp(1, random_integer(&seed, 13, 21)), &seed);
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        double p[3];
        for (int k = 0; k < 3; k++)
            p[k] =
                kind == LOOSE ? random_between(&seed, -2, 2) : random_integer(&seed, -reach, reach);
        p[1] = kind == IN_LINE ? 1 : p[1];
        p[2] = flat ? 1 : p[2];
        const int exponent = kind == MIXED_SIZES ? exponents[random_bits(&seed) % 8] : 0;
        for (int k = 0; k < 3; k++) {
            const double *row = matrix[k];
            const double x = row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
            const bool nudged = kind == NUDGED && random_bits(&seed) % 8 == 0;
            mesh.vertices[3 * v + k] =
                nudge((float)ldexp(x, exponent), nudged ? random_integer(&seed, -2, 2) : 0);
        }
    }
    return mesh;
}

pal_triangle triangle_of(const soup *mesh, size_t triangle)
{
    pal_triangle t;
    for (int i = 0; i < 3; i++)
        memcpy(t.corners[i], mesh->vertices + 3 * mesh->triangles[3 * triangle + i],
               sizeof t.corners[i]);
    return t;
}
