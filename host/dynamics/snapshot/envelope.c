#include "dynamics/snapshot/envelope.h"

#include <string.h>
#include <xxhash.h>

#include "dynamics/snapshot/fingerprint.h"
#include "palpa/snapshot.h"

/* In bytes. The first three fields are the same in every version. */
enum {
    MAGIC = 8,
    SIZE_PLACE = MAGIC + 4,
    PREFACE = SIZE_PLACE + 8,
    FRAME = 4 + 8,
    CHECKSUM = 8
};

static const char magic[MAGIC + 1] = "PALPASNP";

static void code_envelope(pal_codec *codec, pal_envelope *envelope)
{
    pal_code_longs(codec, &envelope->settings, 1);
    pal_code_doubles(codec, &envelope->unit, 1);
    pal_code_doubles(codec, &envelope->mass_unit, 1);
    pal_code_doubles(codec, &envelope->time, 1);
    pal_code_longs(codec, &envelope->steps, 1);
    pal_code_count(codec, &envelope->record_count, FRAME);
}

palpa_status pal_begin_envelope(pal_codec *codec, palpa_world *world, size_t record_count)
{
    pal_envelope envelope = {
        0, world->unit, world->mass_unit, world->stats.time, world->stats.steps, record_count};
    PAL_TRY(pal_fingerprint_settings(world, &envelope.settings));
    pal_code_bytes(codec, (void *)magic, MAGIC);
    pal_code_words(codec, &(uint32_t){PALPA_SNAPSHOT_VERSION}, 1);
    pal_code_longs(codec, &(uint64_t){0}, 1);
    code_envelope(codec, &envelope);
    return PALPA_OK;
}

static void write_back(const pal_codec *codec, size_t place, uint64_t number)
{
    pal_codec there = *codec;
    there.at = place;
    pal_code_longs(&there, &number, 1);
}

size_t pal_begin_frame(pal_codec *codec, uint32_t scene)
{
    pal_code_words(codec, &scene, 1);
    pal_code_longs(codec, &(uint64_t){0}, 1);
    return codec->at;
}

void pal_end_frame(pal_codec *codec, size_t frame)
{
    write_back(codec, frame - sizeof(uint64_t), codec->at - frame);
}

void pal_seal_envelope(pal_codec *codec)
{
    write_back(codec, SIZE_PLACE, codec->at + CHECKSUM);
    if (!pal_has_failed(codec))
        pal_code_longs(codec, &(uint64_t){XXH3_64bits(codec->bytes, codec->at)}, 1);
}

palpa_status pal_codec_status(palpa_world *world, const pal_codec *codec)
{
    if (codec->lacks_memory)
        return PAL_NO_MEMORY(pal_error(world->context));
    return codec->flaw ? PAL_REFUSE(world->context, "the snapshot is malformed: %s", codec->flaw)
                       : PALPA_OK;
}

/* Leaves the codec after the preface, and ending before the checksum. */
static palpa_status check_bytes(palpa_context *context, pal_codec *codec)
{
    const size_t size = codec->size;
    if (!codec->bytes || size == 0)
        return PAL_REFUSE(context, "the snapshot is empty");
    if (memcmp(codec->bytes, magic, size < MAGIC ? size : MAGIC) != 0)
        return PAL_REFUSE(context, "these bytes are no snapshot: they do not begin with %s", magic);
    if (size < PREFACE + CHECKSUM)
        return PAL_REFUSE(context, "the snapshot is cut short: it has only %zu bytes", size);
    uint32_t version = 0;
    uint64_t stated = 0, checksum = 0;
    codec->at = MAGIC;
    pal_code_words(codec, &version, 1);
    pal_code_longs(codec, &stated, 1);
    if (version != PALPA_SNAPSHOT_VERSION)
        return PAL_REFUSE(context, "the snapshot is of version %u, but this library reads only %d",
                          version, PALPA_SNAPSHOT_VERSION);
    if (stated != size)
        return PAL_REFUSE(context, "the snapshot %s: it has %zu bytes, but says %llu",
                          stated > size ? "is cut short" : "is too long", size,
                          (unsigned long long)stated);
    pal_codec end = *codec;
    end.at = codec->size -= CHECKSUM;
    pal_code_longs(&end, &checksum, 1);
    if (checksum != XXH3_64bits(codec->bytes, codec->size))
        return PAL_REFUSE(context, "the snapshot is damaged: its checksum does not match");
    return PALPA_OK;
}

palpa_status pal_open_envelope(palpa_world *world, const void *bytes, size_t size, pal_codec *codec,
                               pal_envelope *envelope)
{
    *codec = (pal_codec){.bytes = (uint8_t *)bytes, .size = size, .reads = true};
    *envelope = (pal_envelope){0};
    PAL_TRY(check_bytes(world->context, codec));
    code_envelope(codec, envelope);
    PAL_TRY(pal_codec_status(world, codec));
    uint64_t settings = 0;
    PAL_TRY(pal_fingerprint_settings(world, &settings));
    if (settings != envelope->settings)
        return PAL_REFUSE(world->context, "the snapshot is of a world with another gravity, or "
                                          "other settings in its palpa_world_def");
    return PALPA_OK;
}

pal_codec pal_take_frame(pal_codec *codec, uint32_t *scene)
{
    size_t size = 0;
    pal_code_words(codec, scene, 1);
    pal_code_count(codec, &size, 1);
    codec->at += size;
    return (pal_codec){.bytes = codec->bytes + codec->at - size, .size = size, .reads = true};
}
