/* Lets the headers of kernels/ compile as C11 as well as OpenCL C 1.2. */
#ifndef PAL_COMMON_PORTABLE_H
#define PAL_COMMON_PORTABLE_H

#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define GLOBAL __global
#else
#include <stdbool.h>
#include <stdint.h>

#define GLOBAL
typedef uint8_t uchar;
typedef uint16_t ushort;
typedef uint32_t uint;
typedef uint64_t ulong;

typedef union float_or_bits {
    float number;
    uint bits;
} float_or_bits;

static inline uint as_uint(float number)
{
    return (float_or_bits){.number = number}.bits;
}

static inline float as_float(uint bits)
{
    return (float_or_bits){.bits = bits}.number;
}
#endif

#endif
