#include "io/picture/exr.h"

#include <stdlib.h>

#include "runtime/file.h"

enum {
    MAGIC = 20000630,
    VERSION = 2,
    FLOAT_PIXELS = 2,
    FLOAT_ONE = 0x3f800000,
    CHANNEL_BYTES = 18
};

/* The format is little-endian. */
static void encode(uint32_t word, uint8_t *bytes)
{
    for (int k = 0; k < 4; k++)
        bytes[k] = (uint8_t)(word >> 8 * k);
}

static void put_words(FILE *stream, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[4];
        encode(words[i], bytes);
        fwrite(bytes, 1, sizeof bytes, stream);
    }
}

static void begin_attribute(FILE *stream, const char *name, const char *type, uint32_t bytes)
{
    fprintf(stream, "%s%c%s%c", name, 0, type, 0);
    put_words(stream, &bytes, 1);
}

static void put_attribute(FILE *stream, const char *name, const char *type, const uint32_t *words,
                          uint32_t count)
{
    begin_attribute(stream, name, type, 4 * count);
    put_words(stream, words, count);
}

static void put_header(FILE *stream, uint32_t side)
{
    const uint32_t window[] = {0, 0, side - 1, side - 1}, one = FLOAT_ONE;
    put_words(stream, (const uint32_t[]){MAGIC, VERSION}, 2);
    begin_attribute(stream, "channels", "chlist", 3 * CHANNEL_BYTES + 1);
    for (const char *name = "BGR"; *name; name++) {
        fprintf(stream, "%c%c", *name, 0);
        put_words(stream, (const uint32_t[]){FLOAT_PIXELS, 0, 1, 1}, 4);
    }
    fputc(0, stream);
    begin_attribute(stream, "compression", "compression", 1);
    fputc(0, stream);
    put_attribute(stream, "dataWindow", "box2i", window, 4);
    put_attribute(stream, "displayWindow", "box2i", window, 4);
    begin_attribute(stream, "lineOrder", "lineOrder", 1);
    fputc(0, stream);
    put_attribute(stream, "pixelAspectRatio", "float", &one, 1);
    put_attribute(stream, "screenWindowCenter", "v2f", window, 2);
    put_attribute(stream, "screenWindowWidth", "float", &one, 1);
    fputc(0, stream);
}

/* A table of where each row starts, and then the rows, each a channel at a time. */
static void put_rows(FILE *stream, const float *texels, uint32_t side, uint8_t *row)
{
    const uint32_t row_bytes = 12 * side;
    const uint64_t first = (uint64_t)ftello(stream) + 8 * (uint64_t)side;
    for (uint64_t y = 0; y < side; y++) {
        const uint64_t offset = first + y * (8 + row_bytes);
        put_words(stream, (const uint32_t[]){(uint32_t)offset, (uint32_t)(offset >> 32)}, 2);
    }
    for (uint32_t y = 0; y < side; y++) {
        const float *from = texels + 3 * (size_t)side * (side - 1 - y);
        for (size_t i = 0; i < 3 * (size_t)side; i++) {
            uint32_t bits;
            memcpy(&bits, from + 3 * (i % side) + 2 - i / side, sizeof bits);
            encode(bits, row + 4 * i);
        }
        put_words(stream, (const uint32_t[]){y, row_bytes}, 2);
        fwrite(row, 1, row_bytes, stream);
    }
}

palpa_status pal_write_exr(const char *path, const float *texels, uint32_t side, palpa_error *error)
{
    pal_output output;
    PAL_TRY(pal_begin_output(&output, path, error));
    uint8_t *row = calloc(side, 12);
    if (!row)
        return pal_end_output(&output, PAL_NO_MEMORY(error), error);
    put_header(output.stream, side);
    put_rows(output.stream, texels, side, row);
    free(row);
    return pal_end_output(&output, PALPA_OK, error);
}
