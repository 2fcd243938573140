#include "tune/workload.h"

#include "palpa/shapes.h"

#include <stdlib.h>
#include <xxhash.h>

float pal_scattered(size_t i)
{
    const uint32_t bits = (uint32_t)(i + 1) * 0x9e3779b1U;
    return (float)((bits ^ bits >> 15) * 0x85ebca6bU >> 22) / 1024;
}

pal_sheet pal_make_sheet(uint32_t side)
{
    pal_sheet sheet = {.vertex_count = (size_t)side * side + 1,
                       2 * (size_t)(side - 1) * (side - 1)};
    sheet.vertices = calloc(3 * sheet.vertex_count, sizeof(float));
    sheet.triangles = calloc(3 * sheet.triangle_count, sizeof(uint32_t));
    uint32_t *corners = sheet.triangles;
    for (uint32_t y = 0; y < side && sheet.vertices && corners; y++) {
        for (uint32_t x = 0; x < side; x++) {
            const uint32_t v = y * side + x, above = v + side;
            float *p = sheet.vertices + 3 * v;
            p[0] = (float)x, p[1] = (float)y;
            p[2] = pal_scattered(v) + (float)abs((int)(x + y) % 16 - 8);
            const uint32_t cell[6] = {v, v + 1, above + 1, v, above + 1, above};
            for (int k = 0; k < 6 && x + 1 < side && y + 1 < side; k++)
                *corners++ = cell[k];
        }
    }
    return sheet;
}

void pal_free_sheet(pal_sheet *sheet)
{
    free(sheet->vertices);
    free(sheet->triangles);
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

palpa_status pal_make_sphere(palpa_context *context, double radius, uint32_t cells,
                             palpa_hierarchy **tree)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_SPHERE);
    def.radius = radius;
    def.cells[0] = def.cells[1] = def.cells[2] = cells;
    palpa_mesh mesh;
    PAL_TRY(palpa_make_shape(&def, &mesh, pal_error(context)));
    const palpa_status status =
        palpa_create_hierarchy(context, palpa_doubles(mesh.vertices, mesh.vertex_count),
                               palpa_indices(mesh.triangles, mesh.triangle_count), tree);
    palpa_free_mesh(&mesh);
    return status;
}
