/* A frame's refit and intersections, from host arrays until the pairs are on the host: within a
 * mesh, and between it and a copy that overlaps it. Then the same for ten of each, side by side,
 * which have ten times the triangles at the same density of contacts. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/bench.h"

/* Of the copy, as a share of the mesh's diagonal. */
static const double shift[3] = {0.12, 0.04, 0.02};

typedef struct job {
    size_t count; /* of objects */
    palpa_object objects[2];
    palpa_array vertices[2];
    palpa_collider *collider;
    palpa_intersections found;
} job;

static palpa_status refit_and_search(void *user)
{
    job *j = user;
    for (size_t i = 0; i < j->count; i++) {
        const palpa_status status = palpa_refit_hierarchy(j->objects[i].mesh, j->vertices[i]);
        if (status != PALPA_OK)
            return status;
    }
    return palpa_find_intersections(j->collider, j->objects, j->count, NULL, &j->found);
}

static double diagonal_of(const palpa_mesh *mesh)
{
    palpa_mesh_measures box;
    palpa_error error;
    if (palpa_measure_mesh(mesh, &box, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    return hypot(hypot(box.max[0] - box.min[0], box.max[1] - box.min[1]), box.max[2] - box.min[2]);
}

/* In rows of four, clear of each other. */
static float *tile_vertices(const palpa_mesh *mesh, size_t tiles, bool shifted)
{
    const double diagonal = diagonal_of(mesh);
    const size_t numbers = 3 * mesh->vertex_count;
    float *vertices = bench_allocate(tiles * numbers, sizeof *vertices);
    for (size_t i = 0; i < tiles * numbers; i++) {
        const size_t tile = i / numbers, place[3] = {tile % 4, tile / 4, 0};
        vertices[i] = (float)(mesh->vertices[i % numbers] +
                              diagonal * (1.2 * (double)place[i % 3] + shifted * shift[i % 3]));
    }
    return vertices;
}

/* The pairs that a peer finds if it skips triangles with a vertex in common. */
static size_t count_strangers(const job *j, const uint32_t *triangles)
{
    size_t count = 0;
    for (size_t p = 0; p < j->found.count; p++) {
        const uint32_t *pair = j->found.pairs[p].triangles;
        bool shared = false;
        for (size_t k = 0; k < 9; k++)
            shared |= triangles[3 * pair[0] + k / 3] == triangles[3 * pair[1] + k % 3];
        count += !shared;
    }
    return count;
}

static const char *key_of(const char *name, const char *measure)
{
    static char key[64];
    snprintf(key, sizeof key, "%s_%s", name, measure);
    return key;
}

static void time_frame(bench *b, const char *name, const palpa_mesh *mesh, size_t objects,
                       size_t tiles)
{
    const size_t corners = 3 * mesh->triangle_count, before = palpa_context_memory(b->context);
    uint32_t *triangles = bench_allocate(tiles * corners, sizeof *triangles);
    for (size_t i = 0; i < tiles * corners; i++)
        triangles[i] = mesh->triangles[i % corners] + (uint32_t)(i / corners * mesh->vertex_count);
    job j = {.count = objects};
    for (size_t i = 0; i < objects; i++) {
        j.vertices[i] =
            palpa_floats(tile_vertices(mesh, tiles, i == 1), tiles * mesh->vertex_count);
        j.objects[i].self = objects == 1;
        bench_check(b, palpa_create_hierarchy(b->context, j.vertices[i],
                                              palpa_indices(triangles, tiles * corners / 3),
                                              &j.objects[i].mesh));
    }
    bench_check(b, palpa_create_collider(b->context, &j.collider));
    bench_check(b, palpa_prepare_collider(j.collider, j.objects, objects, PALPA_INTERSECTIONS));
    if (objects == 2 && tiles == 1)
        bench_save_array(b, "copy", j.vertices[1].data, 3 * mesh->vertex_count * sizeof(float));

    bench_report(b, key_of(name, "ms"), bench_median_ms(b, refit_and_search, &j));
    bench_report(b, key_of(name, "bytes"), (double)(palpa_context_memory(b->context) - before));
    bench_report(b, key_of(name, "pairs"), (double)j.found.count);
    if (objects == 1)
        bench_report(b, key_of(name, "strangers"), (double)count_strangers(&j, triangles));
    bench_report_hash(b, key_of(name, "hash"),
                      XXH3_64bits(j.found.pairs, j.found.count * sizeof *j.found.pairs));

    palpa_free_intersections(&j.found);
    palpa_destroy_collider(j.collider);
    for (size_t i = 0; i < objects; i++) {
        palpa_destroy_hierarchy(j.objects[i].mesh);
        free(j.vertices[i].data);
    }
    free(triangles);
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 76;
    palpa_mesh mesh = bench_mesh(b, &shape);
    time_frame(b, "self", &mesh, 1, 1);
    time_frame(b, "self_tenfold", &mesh, 1, 10);
    time_frame(b, "two", &mesh, 2, 1);
    time_frame(b, "two_tenfold", &mesh, 2, 10);
    palpa_free_mesh(&mesh);
}
