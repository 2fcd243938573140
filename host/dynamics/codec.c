#include "dynamics/codec.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool pal_code_check(pal_codec *codec, bool holds, const char *flaw)
{
    if (codec->reads && !holds && !pal_has_failed(codec))
        codec->flaw = flaw;
    return !pal_has_failed(codec);
}

/* The next so many bytes, or NULL. */
static uint8_t *take(pal_codec *codec, size_t size)
{
    const bool fits = size <= codec->size - codec->at;
    if (!pal_code_check(codec, fits, "a record ends too soon") || size == 0)
        return NULL;
    if (!fits) {
        const size_t room = 2 * codec->size + size + 256;
        uint8_t *grown = realloc(codec->bytes, room);
        codec->lacks_memory = !grown;
        if (!grown)
            return NULL;
        codec->bytes = grown;
        codec->size = room;
    }
    codec->at += size;
    return codec->bytes + codec->at - size;
}

static void code_numbers(pal_codec *codec, void *numbers, size_t count, size_t width)
{
    uint8_t *coded = take(codec, count * width);
    if (!coded)
        return;
    uint8_t *to = codec->reads ? numbers : coded;
    const uint8_t *from = codec->reads ? coded : numbers;
    const union {
        uint16_t one;
        uint8_t is_little_endian;
    } host = {1};
    if (host.is_little_endian)
        memcpy(to, from, count * width);
    else
        for (size_t i = 0; i < count * width; i++)
            to[i] = from[i ^ (width - 1)];
}

void pal_code_bytes(pal_codec *codec, void *bytes, size_t count)
{
    code_numbers(codec, bytes, count, 1);
}

void pal_code_words(pal_codec *codec, uint32_t *words, size_t count)
{
    code_numbers(codec, words, count, sizeof *words);
}

void pal_code_longs(pal_codec *codec, uint64_t *longs, size_t count)
{
    code_numbers(codec, longs, count, sizeof *longs);
}

void pal_code_flag(pal_codec *codec, bool *flag)
{
    uint8_t byte = *flag;
    pal_code_bytes(codec, &byte, 1);
    if (pal_code_check(codec, byte <= 1, "a flag is neither 0 nor 1") && codec->reads)
        *flag = byte;
}

void pal_code_floats(pal_codec *codec, float *numbers, size_t count)
{
    code_numbers(codec, numbers, count, sizeof *numbers);
    for (size_t i = 0; codec->reads && i < count && !pal_has_failed(codec); i++)
        pal_code_check(codec, isfinite(numbers[i]), "a number is not finite");
}

void pal_code_doubles(pal_codec *codec, double *numbers, size_t count)
{
    code_numbers(codec, numbers, count, sizeof *numbers);
    for (size_t i = 0; codec->reads && i < count && !pal_has_failed(codec); i++)
        pal_code_check(codec, isfinite(numbers[i]), "a number is not finite");
}

void pal_code_vector(pal_codec *codec, dvec *vector)
{
    pal_code_doubles(codec, &vector->x, 1);
    pal_code_doubles(codec, &vector->y, 1);
    pal_code_doubles(codec, &vector->z, 1);
}

void pal_code_bound(pal_codec *codec, double *bound)
{
    code_numbers(codec, bound, 1, sizeof *bound);
    pal_code_check(codec, *bound >= 0, "a time or a length is negative");
}

void pal_code_count(pal_codec *codec, size_t *count, size_t least)
{
    uint64_t number = *count;
    pal_code_longs(codec, &number, 1);
    const bool fits = pal_code_check(codec, number <= (codec->size - codec->at) / least,
                                     "a list is longer than its record");
    if (codec->reads)
        *count = fits ? (size_t)number : 0;
}

void *pal_code_room(pal_codec *codec, void *items, size_t count, size_t item_size)
{
    if (!codec->reads)
        return items;
    void *room = pal_has_failed(codec) ? NULL : calloc(count + 1, item_size);
    codec->lacks_memory |= !room && !codec->flaw;
    return room;
}
