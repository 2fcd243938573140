#include "tune/workload.h"

#include <stdlib.h>
#include <xxhash.h>

float pal_scattered(size_t i)
{
    const uint32_t bits = (uint32_t)(i + 1) * 0x9e3779b1U;
    return (float)((bits ^ bits >> 15) * 0x85ebca6bU >> 22) / 1024;
}

void pal_hash_bytes(uint64_t *hash, const void *bytes, size_t size)
{
    *hash = XXH3_64bits_withSeed(bytes, size, *hash);
}

palpa_status pal_hash_buffer(palpa_context *context, uint64_t *hash, pal_buffer buffer, size_t size)
{
    void *bytes = malloc(size + 1);
    if (!bytes)
        return PAL_NO_MEMORY(pal_error(context));
    const palpa_status status = pal_read(context, buffer, 0, size, bytes);
    if (status == PALPA_OK)
        pal_hash_bytes(hash, bytes, size);
    free(bytes);
    return status;
}
