/* Making inputs, and handing them to a peer. */
#include <stdio.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "bench.h"

uint64_t bench_next_bits(uint64_t *counter)
{
    ++*counter;
    return XXH3_64bits(counter, sizeof *counter);
}

double bench_uniform(uint64_t *counter)
{
    return (double)(bench_next_bits(counter) >> 11) * 0x1p-53;
}

void bench_save_array(const bench *b, const char *extension, const void *bytes, size_t size)
{
    if (!b->save_file)
        return;
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", b->save_file, extension);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        bench_fail("%s: cannot write", path);
}
