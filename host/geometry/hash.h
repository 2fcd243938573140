/* What the open-addressed tables of this folder share. */
#ifndef PAL_GEOMETRY_HASH_H
#define PAL_GEOMETRY_HASH_H

#include <stddef.h>
#include <stdint.h>

#define PAL_EMPTY_SLOT UINT32_MAX

/* A power of two that leaves at least half of the slots free. */
static inline size_t pal_table_size(size_t entries)
{
    size_t size = 2;
    while (size < 2 * entries)
        size *= 2;
    return size;
}

/* Spreads every bit of the key over the low ones, which pick the slot. */
static inline uint64_t pal_mix_bits(uint64_t key)
{
    key = (key ^ (key >> 32)) * 0x9e3779b97f4a7c15U;
    key = (key ^ (key >> 29)) * 0x9e3779b97f4a7c15U;
    return key ^ (key >> 32);
}

/* From 0 to 1, and the same on every machine. */
static inline double pal_fraction_of(uint64_t key)
{
    return (double)(pal_mix_bits(pal_mix_bits(key + 1)) >> 11) * 0x1p-53;
}

#endif
