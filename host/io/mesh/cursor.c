#include "io/mesh/cursor.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "runtime/error.h"

static void stop(pal_cursor *in, palpa_status status)
{
    in->status = status;
    in->at = in->end;
}

static size_t line_of(const char *file, const char *place)
{
    size_t line = 1;
    for (const char *at = file; at < place; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return line;
}

__attribute__((format(printf, 3, 0))) static void refuse_at(pal_cursor *in, const char *place,
                                                            const char *format, va_list arguments)
{
    char cause[sizeof in->error->message];
    vsnprintf(cause, sizeof cause, format, arguments);
    if (!place || in->placeless)
        pal_set_message(in->error, "%s: %s", in->path, cause);
    else if (in->binary)
        pal_set_message(in->error, "%s: byte %td: %s", in->path, place - in->file, cause);
    else
        pal_set_message(in->error, "%s:%zu: %s", in->path, line_of(in->file, place), cause);
    stop(in, PALPA_FILE_ERROR);
}

void pal_refuse(pal_cursor *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (pal_ok(in))
        refuse_at(in, in->blame ? in->blame : in->at, format, arguments);
    va_end(arguments);
}

void pal_refuse_file(pal_cursor *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (pal_ok(in))
        refuse_at(in, NULL, format, arguments);
    va_end(arguments);
}

/* Only ASCII goes into a message, which must be UTF-8 and safe to print. */
static char printable(char c)
{
    return (char)(c >= ' ' && c <= '~' ? c : '?');
}

pal_quote pal_quote_name(const char *name)
{
    pal_quote quote = {{0}};
    for (size_t i = 0; i + 1 < sizeof quote.text && name[i]; i++)
        quote.text[i] = printable(name[i]);
    return quote;
}

void pal_refuse_word(pal_cursor *in, const char *expected)
{
    if (pal_at_line_end(in)) {
        if (in->at == in->end)
            pal_refuse(in, "expected %s, but the data ends; is the file cut short?", expected);
        else
            pal_refuse(in, "expected %s, but the line ends", expected);
        return;
    }
    char found[33] = {0};
    for (size_t i = 0; i + 1 < sizeof found && !pal_ends_word(in, in->at + i); i++)
        found[i] = printable(in->at[i]);
    const bool comma = strchr(found, ',');
    pal_refuse(in, "expected %s, but found \"%s\"%s", expected, found,
               comma ? "; numbers take a decimal point, and spaces between them" : "");
}

void pal_run_out_of_memory(pal_cursor *in)
{
    if (pal_ok(in))
        stop(in, PAL_FAIL(in->error, PALPA_OUT_OF_MEMORY, "%s: out of host memory", in->path));
}

void *pal_allocate(pal_cursor *in, size_t count, size_t size)
{
    void *memory = pal_ok(in) ? calloc(count ? count : 1, size) : NULL;
    if (!memory)
        pal_run_out_of_memory(in);
    return memory;
}

static void load(pal_cursor *in, size_t size)
{
    FILE *stream = fopen(in->path, "rb");
    if (!stream) {
        pal_refuse_file(in, "cannot read: %s", strerror(errno));
        return;
    }
    in->file = pal_allocate(in, size + 1, 1);
    if (in->file) {
        in->at = in->file;
        in->end = in->file + fread(in->file, 1, size, stream);
    }
    if (ferror(stream))
        pal_refuse_file(in, "cannot read: %s", strerror(errno));
    fclose(stream);
}

void pal_open_cursor(pal_cursor *in, const char *path, palpa_error *error)
{
    static const char nothing[] = "";
    *in = (pal_cursor){.path = path, .at = nothing, .end = nothing, .error = error};
    struct stat status;
    if (stat(path, &status) != 0)
        pal_refuse_file(in, "cannot read: %s", strerror(errno));
    else if (!S_ISREG(status.st_mode))
        pal_refuse_file(in, "is a folder, pipe or device, not a plain file");
    else if (status.st_size == 0)
        pal_refuse_file(in, "the file is empty");
    else
        load(in, (size_t)status.st_size);
}

void pal_close_cursor(pal_cursor *in)
{
    free(in->file);
    in->file = NULL;
}

void pal_begin_text(pal_cursor *in)
{
    if (pal_bytes_left(in) < 4)
        return;
    const char *at = in->at;
    const bool marked = memcmp(at, "\xff\xfe", 2) == 0 || memcmp(at, "\xfe\xff", 2) == 0;
    if (memcmp(at, "\xef\xbb\xbf", 3) == 0)
        in->at += 3;
    else if (memcmp(at, "\xff\xfe\0\0", 4) == 0 || memcmp(at, "\0\0\xfe\xff", 4) == 0)
        pal_refuse_file(in, "the text is UTF-32; save it as UTF-8");
    else if (marked || (!at[0] == !at[2] && !at[1] == !at[3] && !at[0] != !at[1]))
        pal_refuse_file(in, "the text is UTF-16; save it as UTF-8");
    else if (strncmp(at, "version https://git-lfs", strlen("version https://git-lfs")) == 0)
        pal_refuse_file(in, "is a Git LFS pointer; fetch the mesh itself with `git lfs pull`");
}

size_t pal_check_count(pal_cursor *in, int64_t count, size_t size, const char *things)
{
    if (count < 0)
        pal_refuse(in, "the number of %s is negative: %" PRId64, things, count);
    else if (size > 0 && (uint64_t)count > pal_bytes_left(in) / size)
        pal_refuse(in, "%" PRId64 " %s cannot fit in the %zu bytes left; is the file cut short?",
                   count, things, pal_bytes_left(in));
    return pal_ok(in) ? (size_t)count : 0;
}

static const char *end_of_line(const char *at, const char *end)
{
    while (at < end && !pal_is_line_end(*at))
        at++;
    return at;
}

void pal_skip_line(pal_cursor *in)
{
    const char *at = end_of_line(in->at, in->end);
    at += at < in->end && *at == '\r';
    in->at = at + (at < in->end && *at == '\n');
}

bool pal_find_word(pal_cursor *in)
{
    const char *at = in->at;
    while (at < in->end && pal_ends_word(in, at))
        at = *at == '#' ? end_of_line(at, in->end) : at + 1;
    in->at = at;
    return at < in->end;
}

bool pal_next_line(pal_cursor *in)
{
    in->at = end_of_line(in->at, in->end);
    return pal_find_word(in);
}

bool pal_at_line_end(pal_cursor *in)
{
    while (in->at < in->end && pal_is_space(*in->at) && !pal_is_line_end(*in->at))
        in->at++;
    return pal_ends_word(in, in->at);
}

void pal_expect_file_end(pal_cursor *in)
{
    if (pal_find_word(in))
        pal_refuse(in, "the file goes on after all that its header announces; check the counts");
}

bool pal_skip_past(pal_cursor *in, const char *text)
{
    const size_t length = strlen(text);
    for (const char *at = in->at; (at = memchr(at, text[0], (size_t)(in->end - at))); at++)
        if ((size_t)(in->end - at) >= length && strncasecmp(at, text, length) == 0) {
            in->at = at + length;
            return true;
        }
    return false;
}

pal_word pal_read_word(pal_cursor *in)
{
    pal_skip_spaces(in);
    const char *first = in->at;
    const char *at = first;
    while (!pal_ends_word(in, at))
        at++;
    in->at = at;
    return (pal_word){first, (size_t)(at - first)};
}

bool pal_word_is(pal_word word, const char *keyword)
{
    return word.length == strlen(keyword) && strncasecmp(word.text, keyword, word.length) == 0;
}

bool pal_accept(pal_cursor *in, const char *keyword)
{
    const pal_word word = pal_read_word(in);
    if (pal_word_is(word, keyword))
        return true;
    in->at = word.text;
    return false;
}

void pal_expect(pal_cursor *in, const char *keyword)
{
    if (pal_accept(in, keyword))
        return;
    char quoted[64];
    snprintf(quoted, sizeof quoted, "\"%s\"", keyword);
    pal_refuse_word(in, quoted);
}

pal_type pal_type_named(pal_word name)
{
    static const char *const names[PAL_NO_TYPE][4] = {
        [PAL_INT8] = {"int8", "char", "signed_char", "vtktypeint8"},
        [PAL_UINT8] = {"uint8", "uchar", "unsigned_char", "vtktypeuint8"},
        [PAL_INT16] = {"int16", "short", "vtktypeint16"},
        [PAL_UINT16] = {"uint16", "ushort", "unsigned_short", "vtktypeuint16"},
        [PAL_INT32] = {"int32", "int", "vtkidtype", "vtktypeint32"},
        [PAL_UINT32] = {"uint32", "uint", "unsigned_int", "vtktypeuint32"},
        [PAL_INT64] = {"int64", "long", "vtktypeint64"},
        [PAL_UINT64] = {"uint64", "unsigned_long", "vtktypeuint64"},
        [PAL_FLOAT32] = {"float32", "float"},
        [PAL_FLOAT64] = {"float64", "double"}};
    for (int type = 0; type < PAL_NO_TYPE; type++)
        for (size_t i = 0; i < PAL_LENGTH(names[0]) && names[type][i]; i++)
            if (pal_word_is(name, names[type][i]))
                return (pal_type)type;
    return PAL_NO_TYPE;
}

pal_type pal_read_type(pal_cursor *in)
{
    const pal_word name = pal_read_word(in);
    const pal_type type = pal_type_named(name);
    if (type == PAL_NO_TYPE) {
        in->at = name.text;
        pal_refuse_word(in, "a type of number, such as float or int");
    }
    return type;
}

double pal_read_text_real(pal_cursor *in)
{
    pal_skip_spaces(in);
    double value = 0;
    const char *after = in->at < in->end ? pal_parse_decimal(in->at, &value) : NULL;
    /* Here # starts no comment: some C libraries print NaN and infinity as 1.#QNAN and 1.#INF. */
    if (!after || !pal_ends_word(in, after) || !isfinite(value) ||
        (*after == '#' && after[-1] == '.')) {
        pal_refuse_word(in, "a finite number");
        return 0;
    }
    in->at = after;
    return value;
}

const char *pal_take_bytes(pal_cursor *in, size_t count)
{
    if (count > pal_bytes_left(in)) {
        pal_refuse(in, "expected %zu more bytes, but the data ends; is the file cut short?",
                   count - pal_bytes_left(in));
        return NULL;
    }
    in->at += count;
    return in->at - count;
}

static inline uint64_t read_bits(pal_cursor *in, size_t size)
{
    const char *bytes = pal_take_bytes(in, size);
    if (!bytes)
        return 0;
    const bool swap = in->big_endian != pal_host_is_big_endian();
    if (size == sizeof(uint32_t)) {
        uint32_t bits = 0;
        memcpy(&bits, bytes, sizeof bits);
        return swap ? __builtin_bswap32(bits) : bits;
    }
    if (size == sizeof(uint64_t)) {
        uint64_t bits = 0;
        memcpy(&bits, bytes, sizeof bits);
        return swap ? __builtin_bswap64(bits) : bits;
    }
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | (uint8_t)bytes[in->big_endian ? i : size - 1 - i];
    return bits;
}

static double read_binary_real(pal_cursor *in, pal_type type)
{
    double value = 0;
    if (type == PAL_FLOAT32) {
        const uint32_t bits = (uint32_t)read_bits(in, sizeof bits);
        float single = 0;
        memcpy(&single, &bits, sizeof single);
        value = single;
    } else {
        const uint64_t bits = read_bits(in, sizeof bits);
        memcpy(&value, &bits, sizeof value);
    }
    if (isfinite(value))
        return value;
    in->at -= pal_type_size(type);
    pal_refuse(in, "expected a finite number, but found %s", isnan(value) ? "NaN" : "infinity");
    return 0;
}

int64_t pal_read_binary_integer(pal_cursor *in, pal_type type)
{
    if (type == PAL_FLOAT32 || type == PAL_FLOAT64) {
        const double value = read_binary_real(in, type);
        if (fabs(value) <= 0x1p53 && value == floor(value))
            return (int64_t)value;
        pal_refuse(in, "expected a whole number, but found %g", value);
        return 0;
    }
    static const uint64_t signs[PAL_NO_TYPE + 1] = {
        [PAL_INT8] = 0x80, [PAL_INT16] = 0x8000, [PAL_INT32] = 0x80000000};
    const uint64_t sign = signs[type];
    const uint64_t bits = read_bits(in, pal_type_size(type));
    return (int64_t)((bits ^ sign) - sign);
}

double pal_read_real(pal_cursor *in, pal_type type)
{
    if (!in->binary)
        return pal_read_text_real(in);
    if (type == PAL_FLOAT32 || type == PAL_FLOAT64)
        return read_binary_real(in, type);
    return (double)pal_read_binary_integer(in, type);
}

void pal_skip_numbers(pal_cursor *in, pal_type type, size_t count)
{
    if (in->binary) {
        pal_take_bytes(in, count * pal_type_size(type));
        return;
    }
    for (size_t i = 0; i < count && pal_ok(in); i++)
        if (pal_read_word(in).length == 0)
            pal_refuse_word(in, "a number");
}
