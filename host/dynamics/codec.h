/* Numbers to and from bytes, little-endian and without padding. One function that calls these
 * describes a format for both writing and reading. */
#ifndef PAL_DYNAMICS_CODEC_H
#define PAL_DYNAMICS_CODEC_H

#include "geometry/vector.h"
#include "runtime/context.h"

/* Zeroed, it writes, to memory from malloc that the caller frees. After a failure it does nothing.
 */
typedef struct pal_codec {
    uint8_t *bytes;
    size_t at, size;
    bool reads;
    bool lacks_memory;
    const char *flaw; /* NULL, or what was wrong with the bytes that were read */
} pal_codec;

static inline bool pal_has_failed(const pal_codec *codec)
{
    return codec->lacks_memory || codec->flaw;
}

/* Unless `holds`, a reader fails with this flaw. Returns whether the codec is still sound. */
bool pal_code_check(pal_codec *codec, bool holds, const char *flaw);

void pal_code_bytes(pal_codec *codec, void *bytes, size_t count);
void pal_code_words(pal_codec *codec, uint32_t *words, size_t count);
void pal_code_longs(pal_codec *codec, uint64_t *longs, size_t count);
void pal_code_flag(pal_codec *codec, bool *flag);

/* A reader refuses a number that is not finite. */
void pal_code_floats(pal_codec *codec, float *numbers, size_t count);
void pal_code_doubles(pal_codec *codec, double *numbers, size_t count);
void pal_code_vector(pal_codec *codec, dvec *vector);

/* A bound that is not negative, and may be infinite. */
void pal_code_bound(pal_codec *codec, double *bound);

/* The length of a list whose items take at least `least` bytes each. A reader gets 0, and fails, if
 * the bytes that are left could not hold them. */
void pal_code_count(pal_codec *codec, size_t *count, size_t least);

/* A writer gets `items` back. A reader gets zeroed memory from malloc for so many, or fails. */
void *pal_code_room(pal_codec *codec, void *items, size_t count, size_t item_size);

#endif
