/* Making inputs, and handing them to a peer. */
#include <math.h>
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

/* From 64 coin tosses, smoothed. A logarithm would differ between machines, and so would the hash.
 */
static double gaussian(uint64_t *counter)
{
    const int heads = __builtin_popcountll(bench_next_bits(counter));
    return (heads - 32.5 + bench_uniform(counter)) / sqrt(16 + 1.0 / 12);
}

double bench_diagonal(const palpa_hierarchy *tree)
{
    const palpa_hierarchy_info *info = palpa_describe_hierarchy(tree);
    double squared = 0;
    for (int k = 0; k < 3; k++)
        squared += (info->max[k] - info->min[k]) * (info->max[k] - info->min[k]);
    return sqrt(squared);
}

void bench_scatter_points(const palpa_mesh *mesh, double deviation, float *points, size_t count)
{
    uint64_t counter = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *corners =
            mesh->triangles + 3 * (size_t)(bench_uniform(&counter) * (double)mesh->triangle_count);
        const double from_first = sqrt(bench_uniform(&counter)), to_third = bench_uniform(&counter);
        const double weights[3] = {1 - from_first, from_first * (1 - to_third),
                                   from_first * to_third};
        for (size_t axis = 0; axis < 3; axis++) {
            double x = deviation * gaussian(&counter);
            for (int k = 0; k < 3; k++)
                x += weights[k] * mesh->vertices[3 * (size_t)corners[k] + axis];
            points[3 * i + axis] = (float)x;
        }
    }
}

void bench_write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        bench_fail("%s: cannot write", path);
}

void bench_save_array(const bench *b, const char *extension, const void *bytes, size_t size)
{
    if (!b->save_file)
        return;
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", b->save_file, extension);
    bench_write_file(path, bytes, size);
}
