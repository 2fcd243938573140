/* A bounds-checked place in a file, which every reader moves along.
 *
 * The first failure sticks: it leaves its message and puts the cursor at the end, and later reads
 * give zero. So a reader checks pal_ok() in its loops, and not after each read. */
#ifndef PAL_IO_MESH_CURSOR_H
#define PAL_IO_MESH_CURSOR_H

#include <string.h>

#include "io/mesh/decimal.h"
#include "palpa/status.h"

typedef struct pal_cursor {
    const char *path;
    char *file;           /* all its bytes, and then a zero */
    const char *at, *end; /* in text, *end can be read and is no part of a number */
    const char *blame;    /* the place that messages name, if it is not `at` */
    bool binary;          /* typed reads take bytes, and messages name a byte and not a line */
    bool big_endian;
    bool placeless; /* parsed data is being read, whose place in the file is not known */
    bool has_names; /* XML whose names matter, so that its encoding does */
    bool by_line;   /* only pal_next_line() goes to another line */
    bool comments;  /* from # to the end of the line */
    palpa_status status;
    palpa_error *error;
} pal_cursor;

typedef struct pal_word {
    const char *text;
    size_t length;
} pal_word;

typedef enum pal_type {
    PAL_INT8,
    PAL_UINT8,
    PAL_INT16,
    PAL_UINT16,
    PAL_INT32,
    PAL_UINT32,
    PAL_INT64,
    PAL_UINT64,
    PAL_FLOAT32,
    PAL_FLOAT64,
    PAL_NO_TYPE
} pal_type;

/* Loads the whole file, or fails. Either way, call pal_close_cursor(). */
void pal_open_cursor(pal_cursor *in, const char *path, palpa_error *error);
void pal_close_cursor(pal_cursor *in);

/* Passes a UTF-8 byte order mark, and refuses wider encodings. */
void pal_begin_text(pal_cursor *in);

/* Fail, naming the file and the place; or the file alone. */
__attribute__((format(printf, 2, 3))) void pal_refuse(pal_cursor *in, const char *format, ...);
__attribute__((format(printf, 2, 3))) void pal_refuse_file(pal_cursor *in, const char *format, ...);

/* Fails, saying what should be at the cursor and what is. */
void pal_refuse_word(pal_cursor *in, const char *expected);

/* The start of a name from the file, in characters that are safe in a message. */
typedef struct pal_quote {
    char text[65];
} pal_quote;
pal_quote pal_quote_name(const char *name);

/* Zeroed memory for the caller to free, or NULL after a failure. */
void *pal_allocate(pal_cursor *in, size_t count, size_t size);
void pal_run_out_of_memory(pal_cursor *in);

/* Returns `count` if the rest of the file could hold so many `things` of `size` bytes each. */
size_t pal_check_count(pal_cursor *in, int64_t count, size_t size, const char *things);

/* Goes past the end of this line. */
void pal_skip_line(pal_cursor *in);

/* Goes past the end of this line and on to the next word. Returns whether there is one. */
bool pal_next_line(pal_cursor *in);

/* Goes to the next word, on whichever line. Returns whether there is one. */
bool pal_find_word(pal_cursor *in);

/* Whether this line has no more words. */
bool pal_at_line_end(pal_cursor *in);

/* Fails if anything follows what the file's counts announced. */
void pal_expect_file_end(pal_cursor *in);

/* Goes past the next `text`. Returns whether there is one. */
bool pal_skip_past(pal_cursor *in, const char *text);

/* Empty at the end. */
pal_word pal_read_word(pal_cursor *in);

/* Keywords match in any letter case. */
bool pal_word_is(pal_word word, const char *keyword);
bool pal_accept(pal_cursor *in, const char *keyword);
void pal_expect(pal_cursor *in, const char *keyword);

/* The type that PLY, VTK or VTU calls by this name, or PAL_NO_TYPE. */
pal_type pal_type_named(pal_word name);
pal_type pal_read_type(pal_cursor *in);

/* A finite number in text. */
double pal_read_text_real(pal_cursor *in);

/* A number in bytes or in text, as the cursor is set. A real one is finite. */
double pal_read_real(pal_cursor *in, pal_type type);
int64_t pal_read_binary_integer(pal_cursor *in, pal_type type);

/* Passes numbers that the mesh does not need, which may be NaN. */
void pal_skip_numbers(pal_cursor *in, pal_type type, size_t count);

/* The next bytes, or NULL after a failure. */
const char *pal_take_bytes(pal_cursor *in, size_t count);

static inline bool pal_ok(const pal_cursor *in)
{
    return in->status == PALPA_OK;
}

static inline size_t pal_bytes_left(const pal_cursor *in)
{
    return (size_t)(in->end - in->at);
}

static inline size_t pal_type_size(pal_type type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 1};
    return sizes[type];
}

/* The fewest bytes in which the file can hold a number. */
static inline size_t pal_least_size(const pal_cursor *in, pal_type type)
{
    return in->binary ? pal_type_size(type) : 1;
}

static inline bool pal_host_is_big_endian(void)
{
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
}

static inline bool pal_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static inline bool pal_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool pal_ends_word(const pal_cursor *in, const char *at)
{
    return at == in->end || pal_is_space(*at) || (*at == '#' && in->comments);
}

/* Goes to the next word, or in a file of lines to the end of this one. */
static inline void pal_skip_spaces(pal_cursor *in)
{
    const char *at = in->at;
    while (at < in->end && (*at == ' ' || *at == '\t'))
        at++;
    in->at = at;
    if (!in->by_line && pal_ends_word(in, at))
        pal_find_word(in);
}

/* Returns the end of the whole number at `text`, or NULL if there is none of up to 18 digits. */
static inline const char *pal_parse_integer(const char *text, int64_t *value)
{
    const char *first = text + (*text == '-' || *text == '+');
    const char *at = first;
    uint64_t size = 0;
    for (; pal_is_digit(*at); at++)
        size = 10 * size + (uint64_t)(*at - '0');
    if (at == first || at - first > 18)
        return NULL;
    *value = *text == '-' ? -(int64_t)size : (int64_t)size;
    return at;
}

static inline int64_t pal_read_text_integer(pal_cursor *in)
{
    pal_skip_spaces(in);
    int64_t value = 0;
    const char *after = in->at < in->end ? pal_parse_integer(in->at, &value) : NULL;
    if (!after || !pal_ends_word(in, after)) {
        pal_refuse_word(in, "a whole number");
        return 0;
    }
    in->at = after;
    return value;
}

static inline int64_t pal_read_integer(pal_cursor *in, pal_type type)
{
    if (!in->binary)
        return pal_read_text_integer(in);
    /* Most of a binary mesh is such indices, so they are worth a path without a call. */
    uint32_t bits = 0;
    if (type != PAL_INT32 || pal_bytes_left(in) < sizeof bits)
        return pal_read_binary_integer(in, type);
    memcpy(&bits, in->at, sizeof bits);
    in->at += sizeof bits;
    return (int32_t)(in->big_endian == pal_host_is_big_endian() ? bits : __builtin_bswap32(bits));
}

#endif
