#include "haptics/sparse.h"

#include <stdlib.h>
#include <string.h>

enum {
    HALF = PAL_BUNDLE / 2,
    ENTRIES_AT_ONCE = 64
};

typedef float half_entries __attribute__((vector_size(HALF * sizeof(float))));
typedef double wide_half __attribute__((vector_size(HALF * sizeof(double))));

#define WIDEN(entries, half)                                                                       \
    __builtin_convertvector(((const half_entries *)(entries))[half], wide_half)

void *pal_room_for(pal_room *room, size_t size)
{
    if (size > room->size || !room->bytes) {
        free(room->bytes);
        room->size = ((size + size / 8) / sizeof(pal_entries) + 1) * sizeof(pal_entries);
        room->bytes = aligned_alloc(sizeof(pal_entries), room->size);
    }
    return room->bytes;
}

void pal_diagonal_of(const pal_sparse *matrix, uint32_t node, double block[3][3])
{
    const pal_sparse_row *row = matrix->rows + node;
    double sum[3][3];
    memcpy(sum, row->sum, sizeof sum);
    for (const pal_block *b = matrix->blocks + row->first; b < matrix->blocks + row->end; b++)
        for (size_t c = 0; c < 3; c++)
            for (size_t r = 0; r < 3; r++)
                sum[c][r] -= b->at[c][r];
    for (size_t c = 0; c < 3; c++)
        for (size_t r = 0; r < 3; r++)
            block[c][r] = (sum[c][r] + sum[r][c]) / 2;
}

PAL_WIDEST void pal_multiply_bundle(const pal_sparse *matrix, pal_subset rows,
                                    const pal_entries *given, pal_entries *product)
{
    for (size_t i = 0; i < rows.count; i++) {
        const size_t node = rows.nodes[i];
        const pal_sparse_row *row = matrix->rows + node;
        const pal_entries x = given[3 * node], y = given[3 * node + 1], z = given[3 * node + 2];
        pal_entries sum[3];
        for (size_t r = 0; r < 3; r++)
            sum[r] =
                (float)row->sum[0][r] * x + (float)row->sum[1][r] * y + (float)row->sum[2][r] * z;
        for (const pal_block *b = matrix->blocks + row->first; b < matrix->blocks + row->end; b++) {
            const pal_entries *other = given + 3 * (size_t)b->node;
            const pal_entries dx = other[0] - x, dy = other[1] - y, dz = other[2] - z;
            for (size_t r = 0; r < 3; r++)
                sum[r] += b->at[0][r] * dx + b->at[1][r] * dy + b->at[2][r] * dz;
        }
        for (size_t r = 0; r < 3; r++)
            product[3 * node + r] = sum[r];
    }
}

PAL_WIDEST void pal_cross_bundles(const pal_entries *a, const pal_entries *b, size_t count,
                                  double dots[PAL_BUNDLE][PAL_BUNDLE])
{
    wide_half sums[PAL_BUNDLE][2] = {{{0}}}, wide[ENTRIES_AT_ONCE][2];
    for (size_t first = 0; first < count; first += ENTRIES_AT_ONCE) {
        const size_t some = count - first < ENTRIES_AT_ONCE ? count - first : ENTRIES_AT_ONCE;
        for (size_t i = 0; i < some; i++)
            wide[i][0] = WIDEN(a + first + i, 0), wide[i][1] = WIDEN(a + first + i, 1);
        for (size_t half = 0; half < 2; half++) {
            wide_half part[PAL_BUNDLE] = {{0}};
            for (size_t i = 0; i < some; i++) {
                const wide_half own = WIDEN(b + first + i, half);
#pragma GCC unroll 16
                for (size_t k = 0; k < PAL_BUNDLE; k++)
                    part[k] += wide[i][k / HALF][k % HALF] * own;
            }
            for (size_t k = 0; k < PAL_BUNDLE; k++)
                sums[k][half] += part[k];
        }
    }
    memcpy(dots, sums, sizeof sums);
}

PAL_WIDEST void pal_dot_bundles(const pal_entries *a, const pal_entries *b, size_t count,
                                double dots[PAL_BUNDLE])
{
    wide_half sums[2] = {{0}};
    for (size_t i = 0; i < count; i++)
        for (size_t half = 0; half < 2; half++)
            sums[half] += WIDEN(a + i, half) * WIDEN(b + i, half);
    memcpy(dots, sums, sizeof sums);
}

PAL_WIDEST void pal_mix_bundles(pal_entries *a, const pal_entries *keep, const pal_entries *b,
                                const pal_entries *add, size_t count)
{
    const pal_entries of_a = *keep, of_b = *add;
    for (size_t i = 0; i < count; i++)
        a[i] = of_a * a[i] + of_b * b[i];
}
