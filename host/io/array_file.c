#include "palpa/array_file.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "io/array/npy_header.h"
#include "runtime/file.h"

static const struct {
    char kind;
    size_t size;
} types[] = {[PALPA_FLOAT32] = {'f', 4}, [PALPA_FLOAT64] = {'f', 8}, [PALPA_INT32] = {'i', 4},
             [PALPA_UINT32] = {'u', 4},  [PALPA_INT64] = {'i', 8},   [PALPA_UINT64] = {'u', 8}};

/* The narrowest that holds the file's numbers. */
static palpa_type type_for(const pal_npy_header *header)
{
    palpa_type type = PALPA_FLOAT32;
    while (types[type].kind != header->kind || types[type].size < header->size)
        type++;
    return type;
}

static float widen_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    float size = fraction ? NAN : INFINITY;
    if (exponent < 31)
        size = exponent ? ldexpf((float)(1024 + fraction), exponent - 25)
                        : ldexpf((float)fraction, -24);
    return bits >> 15 ? -size : size;
}

/* With a signed integer's sign extended. */
static uint64_t load_bits(const pal_npy_header *header, const uint8_t *from)
{
    const bool big_endian = pal_host_is_big_endian() != header->swapped;
    const size_t last = header->size - 1;
    uint64_t bits = header->kind == 'i' && from[big_endian ? 0 : last] >> 7 ? UINT64_MAX : 0;
    for (size_t i = 0; i <= last; i++)
        bits = bits << 8 | from[big_endian ? i : last - i];
    return bits;
}

static void store_number(const pal_npy_header *header, uint64_t bits, palpa_shaped_array *to,
                         size_t i)
{
    if (header->kind == 'f' && header->size == 2)
        ((float *)to->data)[i] = widen_half(bits);
    else if (header->kind != 'f' && to->type == PALPA_FLOAT64)
        ((double *)to->data)[i] = header->kind == 'i' ? (double)(int64_t)bits : (double)bits;
    else if (types[to->type].size == 4)
        memcpy((char *)to->data + 4 * i, &(uint32_t){(uint32_t)bits}, 4);
    else
        memcpy((char *)to->data + 8 * i, &bits, 8);
}

/* Whether a double holds the integer: its odd part has at most 53 bits. */
static bool fits_double(const pal_npy_header *header, uint64_t bits)
{
    const uint64_t size = header->kind == 'i' && bits >> 63 ? -bits : bits;
    return size >> DBL_MANT_DIG == 0 || size >> DBL_MANT_DIG < (size & -size);
}

static void convert(pal_cursor *in, const pal_npy_header *header, size_t count,
                    palpa_shaped_array *to)
{
    const bool to_reals = header->kind != 'f' && to->type == PALPA_FLOAT64;
    size_t strides[PALPA_MAX_DIMENSIONS] = {0}, index[PALPA_MAX_DIMENSIONS] = {0}, place = 0;
    for (size_t i = 0, stride = header->size; i < header->dimensions; i++) {
        const size_t axis = header->fortran_order ? i : header->dimensions - 1 - i;
        strides[axis] = stride;
        stride *= header->shape[axis];
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = load_bits(header, (const uint8_t *)in->at + place);
        if (to_reals && !fits_double(header, bits)) {
            pal_refuse_file(in,
                            "row %zu has an integer beyond 2^53 that float64 would round; "
                            "subtract an offset, or round it with astype(float)",
                            header->dimensions > 1 ? i / (count / header->shape[0]) : 0);
            palpa_free_shaped_array(to);
            return;
        }
        store_number(header, bits, to, i);
        for (size_t axis = header->dimensions; axis-- > 0;) {
            place += strides[axis];
            if (++index[axis] < header->shape[axis])
                break;
            place -= index[axis] * strides[axis];
            index[axis] = 0;
        }
    }
}

/* Gives the count of numbers. */
static size_t check_length(pal_cursor *in, const pal_npy_header *header)
{
    size_t count = 0;
    if (!pal_count_numbers(header, &count))
        pal_refuse_file(in, "the shape %s is too large", pal_describe_shape(header).text);
    else if (count * header->size != pal_bytes_left(in))
        pal_refuse_file(in, "the shape %s takes %zu bytes, but %zu follow the header; %s",
                        pal_describe_shape(header).text, count * header->size, pal_bytes_left(in),
                        count * header->size > pal_bytes_left(in)
                            ? "is the file cut short?"
                            : "does the file hold more than one array?");
    return count;
}

/* NumPy makes an empty list into an array of one dimension. */
static void check_width(pal_cursor *in, const pal_npy_header *header, size_t width)
{
    const size_t last = header->dimensions ? header->shape[header->dimensions - 1] : 1;
    if (last != width && !(header->dimensions == 1 && last == 0))
        pal_refuse_file(
            in, "the array's shape is %s, but must be (N, %zu)%s", pal_describe_shape(header).text,
            width, header->dimensions == 2 && header->shape[0] == width ? "; transpose it" : "");
}

/* A width of 0 takes any shape and keeps integers. Gives the count of numbers. */
static size_t read_numbers(pal_cursor *in, size_t width, palpa_shaped_array *array)
{
    const pal_npy_header header = pal_read_npy_header(in);
    const size_t count = check_length(in, &header);
    if (width)
        check_width(in, &header, width);
    if (!pal_ok(in))
        return 0;
    const palpa_type type = width && header.kind != 'f' ? PALPA_FLOAT64 : type_for(&header);
    void *data = pal_allocate(in, count, types[type].size);
    if (!data)
        return 0;
    *array = (palpa_shaped_array){.data = data, .type = type, .dimensions = header.dimensions};
    memcpy(array->shape, header.shape, sizeof array->shape);
    if (types[type].kind == header.kind && types[type].size == header.size && !header.swapped &&
        !header.fortran_order)
        memcpy(data, in->at, count * header.size);
    else
        convert(in, &header, count, array);
    return count;
}

static palpa_status read_file(const char *path, size_t width, palpa_shaped_array *array,
                              size_t *count, palpa_error *error)
{
    pal_cursor in;
    pal_open_cursor(&in, path, error);
    *count = read_numbers(&in, width, array);
    pal_close_cursor(&in);
    return in.status;
}

palpa_status palpa_read_array(const char *path, palpa_shaped_array *array, palpa_error *error)
{
    if (array)
        *array = (palpa_shaped_array){0};
    if (!path || !array)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "palpa_read_array: path or array is NULL");
    size_t count = 0;
    return read_file(path, 0, array, &count, error);
}

palpa_status palpa_read_rows(const char *path, size_t width, palpa_shaped_array *array,
                             palpa_array *rows, palpa_error *error)
{
    if (array)
        *array = (palpa_shaped_array){0};
    if (rows)
        *rows = (palpa_array){0};
    if (!path || !width || !array || !rows)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "palpa_read_rows: path, array or rows is NULL, or width is 0");
    size_t count = 0;
    PAL_TRY(read_file(path, width, array, &count, error));
    *rows = palpa_host_array(array->data, array->type, count / width, 0);
    return PALPA_OK;
}

palpa_status palpa_write_array(const char *path, const palpa_shaped_array *array,
                               palpa_error *error)
{
    if (!path || !array)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "palpa_write_array: path or array is NULL");
    if (array->type < PALPA_FLOAT32 || array->type > PALPA_UINT64)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%s: the array's type is not set", path);
    if (array->dimensions > PALPA_MAX_DIMENSIONS)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%s: the array has over %d dimensions", path,
                        PALPA_MAX_DIMENSIONS);
    pal_npy_header header = {.kind = types[array->type].kind,
                             .size = types[array->type].size,
                             .dimensions = array->dimensions};
    memcpy(header.shape, array->shape, sizeof header.shape);
    size_t count = 0;
    if (!pal_count_numbers(&header, &count))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%s: the shape %s is too large", path,
                        pal_describe_shape(&header).text);
    if (count && !array->data)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%s: the array's data is NULL", path);

    pal_output output;
    PAL_TRY(pal_begin_output(&output, path, error));
    pal_write_npy_header(output.stream, &header);
    if (count)
        fwrite(array->data, header.size, count, output.stream);
    return pal_end_output(&output, PALPA_OK, error);
}

void palpa_free_shaped_array(palpa_shaped_array *array)
{
    if (!array)
        return;
    free(array->data);
    *array = (palpa_shaped_array){0};
}
