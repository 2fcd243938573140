/* Callers' arrays. `width` is the count of numbers in an item, and `what` names the array in
 * messages. */
#ifndef PAL_RUNTIME_ARRAY_H
#define PAL_RUNTIME_ARRAY_H

#include "palpa/array.h"
#include "runtime/buffer.h"
#include "runtime/spacing.h"

/* Checks the view itself: its type, its stride, and that a device buffer is long enough. */
palpa_status pal_check_array(palpa_context *context, palpa_array array, size_t width, bool integers,
                             const char *what);

/* Packed copies on the host, from malloc. Numbers must be finite, and indices below `limit`. */
palpa_status pal_copy_reals(palpa_context *context, palpa_array array, size_t width,
                            const char *what, double **copy);
palpa_status pal_copy_indices(palpa_context *context, palpa_array array, size_t width, size_t limit,
                              const char *what, uint32_t **copy);

/* The same for indices `of` something other than vertices, and for words of bits. */
palpa_status pal_copy_numbers(palpa_context *context, palpa_array array, size_t width, size_t limit,
                              const char *what, const char *of, uint32_t **copy);
palpa_status pal_copy_bits(palpa_context *context, palpa_array array, size_t width,
                           const char *what, uint32_t **copy);

/* For calls that have no context, and so take only host arrays. With `of` NULL, *copy is doubles;
 * otherwise it is indices of that, below `limit`. */
palpa_status pal_copy_host_array(palpa_array array, size_t width, size_t limit, const char *what,
                                 const char *of, void **copy, palpa_error *error);

/* Converts the host array `from` into the caller's `to`, which must have the same count. */
palpa_status pal_deliver(palpa_context *context, palpa_array from, palpa_array to, size_t width,
                         const char *what);

/* The rest take arrays that pal_check_array() has passed. */

/* `count` items from item `first` on. An array that is left out stays so. */
palpa_array pal_slice(palpa_array array, size_t width, size_t first, size_t count);

/* Points *host at the array, or at a copy of a device array's bytes that the caller frees. */
palpa_status pal_fetch_array(palpa_context *context, palpa_array array, size_t width,
                             palpa_array *host, void **fetched);

/* Item i of a host array. */
void pal_read_item(palpa_array array, size_t width, size_t i, double *numbers);

/* Whether float32 cannot hold one of its numbers. */
bool pal_needs_rounding(palpa_array array, size_t width);

/* For a float64 array, writes what rounding to float32 takes from each number, packed. */
void pal_find_residues(palpa_array array, size_t width, float *residues);

/* The first item of a host array with a NaN, or a number beyond `limit` in size; else its count. */
size_t pal_find_beyond(palpa_array array, size_t width, float limit);

/* Writes a host array's numbers as packed floats. */
void pal_pack_floats(palpa_array array, size_t width, float *to);

/* Writes a host array's numbers, as packed floats, to the start of a buffer that has room. The
 * array must stay as it is until the next wait. */
palpa_status pal_queue_floats(palpa_context *context, pal_buffer to, palpa_array array,
                              size_t width);

/* An array as a kernel sees it: a device buffer in place, or a host array's stand-in. Zeroed is
 * empty. A view may be used again for one array after another. */
typedef struct pal_view {
    pal_buffer buffer; /* borrowed: the caller's, or `staging` */
    pal_spacing spacing;
    pal_buffer staging;
} pal_view;

/* A kernel's two arguments for a view. */
#define PAL_VIEW(view) PAL_BUFFER((view).buffer), PAL_STRUCT((view).spacing)

/* For a kernel to read floats from, as in pal_queue_floats(). */
palpa_status pal_view_input(palpa_context *context, pal_view *view, palpa_array array,
                            size_t width);

/* For a kernel to write floats or uints to. pal_collect_output() then brings them to a host
 * array, where they are after the next wait. */
palpa_status pal_view_output(palpa_context *context, pal_view *view, palpa_array array,
                             size_t width);
palpa_status pal_collect_output(palpa_context *context, const pal_view *view, palpa_array array,
                                size_t width);

#endif
