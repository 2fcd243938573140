/* The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}. */
#include "io/array/npy_header.h"

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    ALIGNMENT = 64 /* of the first number */
};

/* Passes any spaces, and then `text` if it comes next. */
static bool accept(pal_cursor *in, const char *text)
{
    while (in->at < in->end && pal_is_space(*in->at))
        in->at++;
    const size_t length = strlen(text);
    if (pal_bytes_left(in) < length || memcmp(in->at, text, length) != 0)
        return false;
    in->at += length;
    return true;
}

static void refuse_header(pal_cursor *in, const char *expected)
{
    pal_refuse(in, "the header is damaged: expected %s", expected);
}

static void expect(pal_cursor *in, const char *text)
{
    if (!accept(in, text))
        refuse_header(in, text);
}

/* After an item of a tuple or dictionary: whether another follows. */
static bool goes_on(pal_cursor *in, const char *closer)
{
    if (accept(in, ","))
        return !accept(in, closer);
    expect(in, closer);
    return false;
}

/* A long string is cut, and so matches no key or type. */
static pal_quote read_string(pal_cursor *in)
{
    pal_quote raw = {{0}};
    const char *end = NULL;
    if (accept(in, "'") || accept(in, "\""))
        end = memchr(in->at, in->at[-1], pal_bytes_left(in));
    if (!end) {
        refuse_header(in, "a string in quotes");
        return raw;
    }
    const size_t length = (size_t)(end - in->at);
    memcpy(raw.text, in->at, length < sizeof raw.text ? length : sizeof raw.text - 1);
    in->at = end + 1;
    return pal_quote_name(raw.text);
}

static void read_type(pal_cursor *in, pal_npy_header *header)
{
    if (accept(in, "["))
        pal_refuse_file(in, "the array has named fields; save a plain array of numbers");
    const pal_quote type = read_string(in);
    const char order = type.text[0];
    const char *code = type.text + (order && strchr("<>|=", order));
    if (strlen(code) != 2 || !strchr("fiu", code[0]) ||
        !strchr(code[0] == 'f' ? "248" : "1248", code[1])) {
        pal_refuse_file(in,
                        "the array's type is '%s', but must be float16, float32, float64 or an "
                        "integer type; convert it with astype()",
                        type.text);
        return;
    }
    header->kind = code[0];
    header->size = (size_t)(code[1] - '0');
    header->swapped = order == (pal_host_is_big_endian() ? '<' : '>');
}

static void read_order(pal_cursor *in, pal_npy_header *header)
{
    header->fortran_order = accept(in, "True");
    if (!header->fortran_order && !accept(in, "False"))
        refuse_header(in, "True or False");
}

static void read_shape(pal_cursor *in, pal_npy_header *header)
{
    expect(in, "(");
    header->dimensions = 0;
    for (bool more = !accept(in, ")"); more; more = goes_on(in, ")")) {
        int64_t length = 0;
        const char *after = pal_parse_integer(in->at, &length);
        if (!after || after > in->end || length < 0 || (uint64_t)length >= SIZE_MAX) {
            refuse_header(in, "a length, of at most 18 digits and not negative");
            return;
        }
        if (header->dimensions == PALPA_MAX_DIMENSIONS) {
            pal_refuse_file(in, "the array has over %d dimensions", PALPA_MAX_DIMENSIONS);
            return;
        }
        header->shape[header->dimensions++] = (size_t)length;
        in->at = after;
        accept(in, "L"); /* from Python 2 */
    }
}

static void read_dictionary(pal_cursor *in, pal_npy_header *header)
{
    static const struct {
        const char *name;
        void (*read)(pal_cursor *in, pal_npy_header *header);
    } keys[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};
    enum {
        KEYS = sizeof keys / sizeof *keys
    };
    bool seen[KEYS] = {false};
    expect(in, "{");
    for (bool more = !accept(in, "}"); more; more = goes_on(in, "}")) {
        const pal_quote name = read_string(in);
        expect(in, ":");
        size_t k = 0;
        while (k < KEYS && strcmp(name.text, keys[k].name) != 0)
            k++;
        if (k == KEYS) {
            pal_refuse(in, "the header has the unknown key '%s'", name.text);
            return;
        }
        keys[k].read(in, header);
        seen[k] = true;
    }
    for (size_t k = 0; k < KEYS; k++)
        if (!seen[k])
            pal_refuse_file(in, "the header has no '%s'", keys[k].name);
}

static bool starts_with(const pal_cursor *in, const char *bytes)
{
    return pal_bytes_left(in) >= strlen(bytes) && memcmp(in->at, bytes, strlen(bytes)) == 0;
}

pal_npy_header pal_read_npy_header(pal_cursor *in)
{
    pal_npy_header header = {.size = 1};
    in->binary = true;
    if (starts_with(in, "PK\3\4"))
        pal_refuse_file(in, "this is an NPZ or ZIP archive; save one array with numpy.save()");
    if (!starts_with(in, MAGIC))
        pal_refuse_file(in, "this is not an NPY file; save the array with numpy.save()");
    pal_take_bytes(in, MAGIC_SIZE);
    const int major = (int)pal_read_integer(in, PAL_UINT8);
    const int minor = (int)pal_read_integer(in, PAL_UINT8);
    if (major < 1 || major > 3 || minor != 0)
        pal_refuse_file(in, "the format's version is %d.%d, but must be 1.0, 2.0 or 3.0", major,
                        minor);
    const size_t length = pal_check_count(
        in, pal_read_integer(in, major == 1 ? PAL_UINT16 : PAL_UINT32), 1, "bytes of header");
    const char *end_of_file = in->end;
    in->end = in->at + length;
    read_dictionary(in, &header);
    in->at = in->end;
    in->end = end_of_file;
    return header;
}

pal_shape_text pal_describe_shape(const pal_npy_header *header)
{
    pal_shape_text shape = {"("};
    size_t used = 1;
    for (size_t i = 0; i < header->dimensions; i++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%zu",
                                 i ? ", " : "", header->shape[i]);
    snprintf(shape.text + used, sizeof shape.text - used, header->dimensions == 1 ? ",)" : ")");
    return shape;
}

bool pal_count_numbers(const pal_npy_header *header, size_t *count)
{
    bool empty = false;
    *count = 1;
    for (size_t i = 0; i < header->dimensions; i++) {
        const size_t length = header->shape[i] ? header->shape[i] : 1;
        if (length > PTRDIFF_MAX / sizeof(double) / *count)
            return false;
        *count *= length;
        empty |= header->shape[i] == 0;
    }
    *count = empty ? 0 : *count;
    return true;
}

void pal_write_npy_header(FILE *stream, const pal_npy_header *header)
{
    char text[sizeof(pal_shape_text) + 100];
    const int used =
        snprintf(text, sizeof text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': %s, }",
                 pal_host_is_big_endian() ? '>' : '<', header->kind, header->size,
                 pal_describe_shape(header).text);
    const int before = MAGIC_SIZE + 4;
    const int length = (before + used + ALIGNMENT) / ALIGNMENT * ALIGNMENT - before;
    fprintf(stream, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, length % 256, length / 256, length - 1, text);
}
