/* What an NPY file says of its numbers before it lists them. */
#ifndef PAL_IO_ARRAY_NPY_HEADER_H
#define PAL_IO_ARRAY_NPY_HEADER_H

#include <stdio.h>

#include "io/mesh/cursor.h"
#include "palpa/array_file.h"

typedef struct pal_npy_header {
    char kind;   /* 'f', 'i' or 'u' */
    size_t size; /* bytes in a number */
    bool swapped, fortran_order;
    size_t dimensions, shape[PALPA_MAX_DIMENSIONS];
} pal_npy_header;

/* Leaves the cursor at the first number. */
pal_npy_header pal_read_npy_header(pal_cursor *in);

/* In the host's byte order, and in C order. */
void pal_write_npy_header(FILE *stream, const pal_npy_header *header);

/* As Python writes a tuple. */
typedef struct pal_shape_text {
    char text[22 * PALPA_MAX_DIMENSIONS + 4];
} pal_shape_text;
pal_shape_text pal_describe_shape(const pal_npy_header *header);

/* Returns false if the bytes of the numbers are too many to count. */
bool pal_count_numbers(const pal_npy_header *header, size_t *count);

#endif
