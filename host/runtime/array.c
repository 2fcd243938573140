#include "runtime/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/opencl.h"
#include "runtime/driver.h"
#include "runtime/float_mode.h"

#define MAX_ITEMS 0x7fffffffU
#define ITEMS_AT_ONCE 64

palpa_array palpa_host_array(const void *data, palpa_type type, size_t count, size_t stride)
{
    return (palpa_array){.data = (void *)data, .count = count, .stride = stride, .type = type};
}

palpa_array palpa_floats(const float *data, size_t count)
{
    return palpa_host_array(data, PALPA_FLOAT32, count, 0);
}

palpa_array palpa_doubles(const double *data, size_t count)
{
    return palpa_host_array(data, PALPA_FLOAT64, count, 0);
}

palpa_array palpa_indices(const uint32_t *data, size_t count)
{
    return palpa_host_array(data, PALPA_UINT32, count, 0);
}

palpa_array palpa_device_array(cl_mem buffer, palpa_type type, size_t offset, size_t count,
                               size_t stride)
{
    return (palpa_array){
        .buffer = buffer, .offset = offset, .count = count, .stride = stride, .type = type};
}

static size_t type_size(palpa_type type)
{
    return type == PALPA_FLOAT32 || type == PALPA_INT32 || type == PALPA_UINT32 ? 4 : 8;
}

static size_t stride_of(palpa_array array, size_t width)
{
    return array.stride ? array.stride : width * type_size(array.type);
}

/* Bytes from the start of the first item to the end of the last. */
static size_t extent_of(palpa_array array, size_t width)
{
    return (array.count - 1) * stride_of(array, width) + width * type_size(array.type);
}

static palpa_status check_device_array(palpa_context *context, palpa_array array, size_t width,
                                       const char *what)
{
    cl_context owner = NULL;
    size_t size = 0;
    if (clGetMemObjectInfo(array.buffer, CL_MEM_CONTEXT, sizeof(cl_context), &owner, NULL) ||
        clGetMemObjectInfo(array.buffer, CL_MEM_SIZE, sizeof size, &size, NULL) ||
        owner != context->cl)
        return PAL_REFUSE(context, "%s: the buffer belongs to another cl_context", what);
    if (type_size(array.type) != 4 || array.offset % 4 || array.stride % 4)
        return PAL_REFUSE(context,
                          "%s: a device buffer needs a 32-bit type, and an offset and a stride "
                          "that are multiples of 4 bytes",
                          what);
    if (array.offset > size || extent_of(array, width) > size - array.offset)
        return PAL_REFUSE(context,
                          "%s: %zu items from byte %zu do not fit in a buffer of %zu bytes", what,
                          array.count, array.offset, size);
    if ((array.offset + extent_of(array, width)) / 4 > UINT32_MAX)
        return PAL_REFUSE(context, "%s: the items must lie in the buffer's first 16 GB", what);
    return PALPA_OK;
}

palpa_status pal_check_array(palpa_context *context, palpa_array array, size_t width, bool integers,
                             const char *what)
{
    if (array.count == 0)
        return PALPA_OK;
    if (array.count > MAX_ITEMS)
        return PAL_REFUSE(context, "%s: %zu items are more than the limit of %u", what, array.count,
                          MAX_ITEMS);
    if (!array.data == !array.buffer)
        return PAL_REFUSE(context, "%s: the array needs host data or a device buffer, and has %s",
                          what, array.data ? "both" : "neither");
    if (integers ? array.type < PALPA_INT32 || array.type > PALPA_UINT64
                 : array.type != PALPA_FLOAT32 && array.type != PALPA_FLOAT64)
        return PAL_REFUSE(context, "%s: the array's type must be %s", what,
                          integers ? "an integer type" : "PALPA_FLOAT32 or PALPA_FLOAT64");
    if (stride_of(array, width) < width * type_size(array.type) || array.stride > MAX_ITEMS)
        return PAL_REFUSE(context, "%s: the stride is %zu bytes, but an item takes %zu", what,
                          array.stride, width * type_size(array.type));
    return array.buffer ? check_device_array(context, array, width, what) : PALPA_OK;
}

/* Through a double, which holds every index that is in range exactly. Items may be unaligned. */
static double load_number(const char *from, palpa_type type)
{
    union {
        float f32;
        double f64;
        int32_t i32;
        uint32_t u32;
        int64_t i64;
        uint64_t u64;
    } number;
    if (type_size(type) == 4) {
        memcpy(&number, from, 4);
        return type == PALPA_FLOAT32 ? (double)number.f32
               : type == PALPA_INT32 ? (double)number.i32
                                     : (double)number.u32;
    }
    memcpy(&number, from, 8);
    return type == PALPA_FLOAT64 ? number.f64
           : type == PALPA_INT64 ? (double)number.i64
                                 : (double)number.u64;
}

/* An index of all ones, which stands for none, becomes -1 in the signed types. */
static void store_number(char *to, palpa_type type, double number)
{
    if (type == PALPA_FLOAT32)
        memcpy(to, &(float){(float)number}, 4);
    else if (type == PALPA_FLOAT64)
        memcpy(to, &number, 8);
    else if (type_size(type) == 4)
        memcpy(to, &(uint32_t){(uint32_t)(int64_t)number}, 4);
    else
        memcpy(to, &(int64_t){number == UINT32_MAX ? -1 : (int64_t)number}, 8);
}

static char *item_at(palpa_array array, size_t width, size_t i)
{
    return (char *)array.data + array.offset + i * stride_of(array, width);
}

static bool is_packed(palpa_array array, size_t width, palpa_type type)
{
    return array.type == type && stride_of(array, width) == width * type_size(type);
}

static void narrow(const char *restrict doubles, char *restrict floats, size_t count)
{
    for (size_t i = 0; i < count; i++)
        store_number(floats + 4 * i, PALPA_FLOAT32, load_number(doubles + 8 * i, PALPA_FLOAT64));
}

static void convert(palpa_array from, palpa_array to, size_t width)
{
    if (from.count && is_packed(from, width, to.type) && is_packed(to, width, from.type)) {
        memcpy(item_at(to, width, 0), item_at(from, width, 0), extent_of(from, width));
        return;
    }
    const fenv_t callers = pal_enter_default_mode();
    const size_t from_size = type_size(from.type), to_size = type_size(to.type);
    const bool narrows =
        is_packed(from, width, PALPA_FLOAT64) && is_packed(to, width, PALPA_FLOAT32);
    if (narrows && from.count)
        narrow(item_at(from, width, 0), item_at(to, width, 0), from.count * width);
    for (size_t i = 0; !narrows && i < from.count; i++) {
        const char *source = item_at(from, width, i);
        char *target = item_at(to, width, i);
        for (size_t k = 0; k < width; k++)
            store_number(target + k * to_size, to.type,
                         load_number(source + k * from_size, from.type));
    }
    pal_leave_default_mode(&callers, PALPA_OK);
}

/* Whether each 32-bit word of a packed array, under `mask`, is at most `most`, which is below
 * 2^31. It has no branch, so that it vectorises, and serves as a first look. */
static bool words_at_most(palpa_array array, size_t width, uint32_t mask, uint32_t most)
{
    uint32_t over = 0;
    for (size_t i = 0; i < array.count * width; i++) {
        uint32_t word = 0;
        memcpy(&word, (const char *)array.data + array.offset + 4 * i, 4);
        over |= (most - (word & mask)) | (word & mask);
    }
    return over >> 31 == 0;
}

/* The same for the sizes of packed doubles. */
static bool doubles_at_most(palpa_array array, size_t width, double limit)
{
    uint64_t most = 0, over = 0;
    memcpy(&most, &limit, sizeof most);
    for (size_t i = 0; i < array.count * width; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)array.data + array.offset + 8 * i, 8);
        over |= most - (bits & INT64_MAX);
    }
    return over >> 63 == 0;
}

palpa_status pal_fetch_array(palpa_context *context, palpa_array array, size_t width,
                             palpa_array *host, void **fetched)
{
    *host = array;
    *fetched = NULL;
    if (!array.buffer || array.count == 0)
        return PALPA_OK;
    *fetched = malloc(extent_of(array, width));
    if (!*fetched)
        return PAL_NO_MEMORY(&context->error);
    *host = palpa_host_array(*fetched, array.type, array.count, array.stride);
    return pal_read(context, (pal_buffer){array.buffer, 0}, array.offset, extent_of(array, width),
                    *fetched);
}

/* Numbers must be finite and, if they are `indices` of something, from 0 to below `limit`. */
static palpa_status check_numbers(palpa_context *context, palpa_array host, size_t width,
                                  size_t limit, const char *what, const char *indices)
{
    if (indices && limit > 0 && limit <= MAX_ITEMS && is_packed(host, width, PALPA_UINT32) &&
        words_at_most(host, width, UINT32_MAX, (uint32_t)limit - 1))
        return PALPA_OK;
    for (size_t i = 0; i < host.count; i++) {
        const char *item = item_at(host, width, i);
        for (size_t k = 0; k < width; k++) {
            const double number = load_number(item + k * type_size(host.type), host.type);
            if (!isfinite(number))
                return PAL_REFUSE(context, "%s: item %zu is NaN or infinite", what, i);
            if (indices && !(number >= 0 && number < (double)limit))
                return PAL_REFUSE(context,
                                  "%s: item %zu uses index %.0f, but there are %zu %s, "
                                  "numbered from 0",
                                  what, i, number, limit, indices);
        }
    }
    return PALPA_OK;
}

static palpa_status copy_as(palpa_context *context, palpa_array array, size_t width,
                            palpa_type type, size_t limit, const char *what, const char *indices,
                            void **copy)
{
    *copy = NULL;
    PAL_TRY(pal_check_array(context, array, width, type == PALPA_UINT32, what));
    palpa_array host;
    void *fetched = NULL;
    palpa_status status = pal_fetch_array(context, array, width, &host, &fetched);
    if (status == PALPA_OK)
        status = check_numbers(context, host, width, limit, what, indices);
    if (status == PALPA_OK) {
        *copy = malloc(array.count * width * type_size(type) + 1);
        if (*copy)
            convert(host, palpa_host_array(*copy, type, array.count, 0), width);
        else
            status = PAL_NO_MEMORY(&context->error);
    }
    free(fetched);
    return status;
}

palpa_status pal_copy_host_array(palpa_array array, size_t width, size_t limit, const char *what,
                                 const char *of, void **copy, palpa_error *error)
{
    *copy = NULL;
    if (array.buffer)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%s: the array must be in host memory",
                        what);
    palpa_context bare = {0}; /* only holds the message */
    const palpa_status status =
        copy_as(&bare, array, width, of ? PALPA_UINT32 : PALPA_FLOAT64, limit, what, of, copy);
    return status == PALPA_OK ? status : PAL_FAIL(error, status, "%s", bare.error.message);
}

palpa_status pal_copy_reals(palpa_context *context, palpa_array array, size_t width,
                            const char *what, double **copy)
{
    void *numbers = NULL;
    const palpa_status status =
        copy_as(context, array, width, PALPA_FLOAT64, 0, what, NULL, &numbers);
    *copy = numbers;
    return status;
}

palpa_status pal_copy_numbers(palpa_context *context, palpa_array array, size_t width, size_t limit,
                              const char *what, const char *of, uint32_t **copy)
{
    void *numbers = NULL;
    const palpa_status status =
        copy_as(context, array, width, PALPA_UINT32, limit, what, of, &numbers);
    *copy = numbers;
    return status;
}

palpa_status pal_copy_indices(palpa_context *context, palpa_array array, size_t width, size_t limit,
                              const char *what, uint32_t **copy)
{
    return pal_copy_numbers(context, array, width, limit, what, "vertices", copy);
}

palpa_status pal_copy_bits(palpa_context *context, palpa_array array, size_t width,
                           const char *what, uint32_t **copy)
{
    array.type = array.type == PALPA_INT32 ? PALPA_UINT32 : array.type;
    return pal_copy_numbers(context, array, width, (size_t)UINT32_MAX + 1, what, "sets of 32 bits",
                            copy);
}

palpa_status pal_deliver(palpa_context *context, palpa_array from, palpa_array to, size_t width,
                         const char *what)
{
    if (to.count != from.count)
        return PAL_REFUSE(context, "%s: the array has %zu items, but there are %zu", what, to.count,
                          from.count);
    PAL_TRY(pal_check_array(context, to, width, from.type >= PALPA_INT32, what));
    /* A device array is read first, so that what lies between its items stays as it is. */
    palpa_array host;
    void *fetched = NULL;
    palpa_status status = pal_fetch_array(context, to, width, &host, &fetched);
    if (status == PALPA_OK)
        convert(from, host, width);
    if (status == PALPA_OK && fetched)
        status = pal_write(context, (pal_buffer){to.buffer, 0}, to.offset, extent_of(to, width),
                           fetched);
    free(fetched);
    return status;
}

palpa_array pal_slice(palpa_array array, size_t width, size_t first, size_t count)
{
    if (array.count) {
        array.offset += first * stride_of(array, width);
        array.count = count;
    }
    return array;
}

void pal_read_item(palpa_array array, size_t width, size_t i, double *numbers)
{
    for (size_t k = 0; k < width; k++)
        numbers[k] = load_number(item_at(array, width, i) + k * type_size(array.type), array.type);
}

/* A first look at packed doubles, with no branch: whether each is a float, to the bit. */
static bool are_floats(const char *doubles, size_t count)
{
    uint64_t changed = 0;
    for (size_t i = 0; i < count; i++) {
        const double rounded = (float)load_number(doubles + 8 * i, PALPA_FLOAT64);
        uint64_t bits[2];
        memcpy(&bits[0], doubles + 8 * i, 8);
        memcpy(&bits[1], &rounded, 8);
        changed |= bits[0] ^ bits[1];
    }
    return changed == 0;
}

bool pal_needs_rounding(palpa_array array, size_t width)
{
    size_t first = 0;
    while (is_packed(array, width, PALPA_FLOAT64) && array.count - first >= ITEMS_AT_ONCE &&
           are_floats(item_at(array, width, first), ITEMS_AT_ONCE * width))
        first += ITEMS_AT_ONCE;
    for (size_t i = first; array.type == PALPA_FLOAT64 && i < array.count; i++)
        for (size_t k = 0; k < width; k++) {
            const double number = load_number(item_at(array, width, i) + 8 * k, PALPA_FLOAT64);
            if ((float)number != number)
                return true;
        }
    return false;
}

void pal_find_residues(palpa_array array, size_t width, float *residues)
{
    for (size_t i = 0; array.type == PALPA_FLOAT64 && i < array.count; i++)
        for (size_t k = 0; k < width; k++) {
            const double number = load_number(item_at(array, width, i) + 8 * k, PALPA_FLOAT64);
            residues[i * width + k] = (float)(number - (float)number);
        }
}

size_t pal_find_beyond(palpa_array array, size_t width, float limit)
{
    if (is_packed(array, width, PALPA_FLOAT32) &&
        words_at_most(array, width, INT32_MAX, as_uint(limit)))
        return array.count;
    if (is_packed(array, width, PALPA_FLOAT64) && doubles_at_most(array, width, limit))
        return array.count;
    for (size_t i = 0; i < array.count; i++)
        for (size_t k = 0; k < width; k++)
            if (!(fabs(load_number(item_at(array, width, i) + k * type_size(array.type),
                                   array.type)) <= limit))
                return i;
    return array.count;
}

void pal_pack_floats(palpa_array array, size_t width, float *to)
{
    convert(array, palpa_floats(to, array.count), width);
}

palpa_status pal_queue_floats(palpa_context *context, pal_buffer to, palpa_array array,
                              size_t width)
{
    const size_t size = array.count * width * sizeof(float);
    if (size == 0)
        return PALPA_OK;
    if (is_packed(array, width, PALPA_FLOAT32))
        return pal_queue_write(context, to, 0, size, item_at(array, width, 0));
    float *packed = malloc(size);
    if (!packed)
        return PAL_NO_MEMORY(&context->error);
    pal_pack_floats(array, width, packed);
    const palpa_status status = pal_write(context, to, 0, size, packed);
    free(packed);
    return status;
}

palpa_status pal_view_output(palpa_context *context, pal_view *view, palpa_array array,
                             size_t width)
{
    if (array.count && array.buffer) {
        view->buffer = (pal_buffer){array.buffer, 0};
        view->spacing = (pal_spacing){(uint)(array.offset / 4), (uint)stride_of(array, width) / 4};
        return PALPA_OK;
    }
    PAL_TRY(pal_reserve(context, &view->staging, array.count * width * 4));
    view->buffer = view->staging;
    view->spacing = (pal_spacing){0, array.count ? (uint)width : 0};
    return PALPA_OK;
}

palpa_status pal_view_input(palpa_context *context, pal_view *view, palpa_array array, size_t width)
{
    PAL_TRY(pal_view_output(context, view, array, width));
    return array.buffer ? PALPA_OK : pal_queue_floats(context, view->staging, array, width);
}

palpa_status pal_collect_output(palpa_context *context, const pal_view *view, palpa_array array,
                                size_t width)
{
    const palpa_type type = array.type >= PALPA_INT32 ? PALPA_UINT32 : PALPA_FLOAT32;
    const size_t size = array.count * width * 4;
    if (array.buffer || size == 0)
        return PALPA_OK;
    if (is_packed(array, width, type))
        return pal_queue_read(context, view->staging, 0, size, item_at(array, width, 0));
    void *packed = malloc(size);
    if (!packed)
        return PAL_NO_MEMORY(&context->error);
    const palpa_status status = pal_read(context, view->staging, 0, size, packed);
    if (status == PALPA_OK)
        convert(palpa_host_array(packed, type, array.count, 0), array, width);
    free(packed);
    return status;
}
