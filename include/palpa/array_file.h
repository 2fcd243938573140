/* NumPy's NPY files of real or whole numbers. In libpalpa_io. */
#ifndef PALPA_ARRAY_FILE_H
#define PALPA_ARRAY_FILE_H

#include "palpa/array.h"

#define PALPA_MAX_DIMENSIONS 32

/* Tightly packed numbers in the host's byte order, with the last index running fastest. With no
 * dimensions there is one number. */
typedef struct palpa_shaped_array {
    void *data;
    palpa_type type;
    size_t dimensions;
    size_t shape[PALPA_MAX_DIMENSIONS];
} palpa_shaped_array;

/* Numbers of fewer than 32 bits are widened to 32. NaNs and infinities stay as they are. Free the
 * array with palpa_free_shaped_array(). On failure it is empty. */
PALPA_API palpa_status palpa_read_array(const char *path, palpa_shaped_array *array,
                                        palpa_error *error);

/* The same for items of `width` reals each, such as points. The last dimension must be `width`,
 * and integers become doubles, or are refused if that would round them. *rows is a view of the
 * items. */
PALPA_API palpa_status palpa_read_rows(const char *path, size_t width, palpa_shaped_array *array,
                                       palpa_array *rows, palpa_error *error);

/* A file that is already there is replaced only once the new one is whole. */
PALPA_API palpa_status palpa_write_array(const char *path, const palpa_shaped_array *array,
                                         palpa_error *error);

/* For an array that was read. Leaves it empty, and accepts NULL. */
PALPA_API void palpa_free_shaped_array(palpa_shaped_array *array);

#endif
