#include "frames.h"

#include <stdlib.h>

#include "palpa/mesh_file.h"

void bench_check_frames(const bench *b)
{
    if (!b->mesh_file != !b->end_file || (b->mesh_file && b->subdivisions))
        bench_fail(
            "give a MESH and its next frame as --end, or neither; --subdivide needs neither");
}

void bench_save_frames(const bench *b, const bench_frames *s)
{
    const size_t bytes = s->mesh.vertex_count * 3 * sizeof(double);
    bench_save_array(b, "start", s->mesh.vertices, bytes);
    bench_save_array(b, "end", s->end, bytes);
}

double *bench_read_end(const bench *b, const palpa_mesh *start)
{
    palpa_mesh end;
    palpa_error error;
    if (palpa_read_mesh(b->end_file, &end, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    if (end.vertex_count != start->vertex_count)
        bench_fail("%s has %zu vertices, but the mesh has %zu", b->end_file, end.vertex_count,
                   start->vertex_count);
    double *vertices = end.vertices;
    end.vertices = NULL;
    palpa_free_mesh(&end);
    return vertices;
}

void bench_open_frames(bench *b, bench_frames *s)
{
    const size_t count = s->mesh.vertex_count;
    bool exact = true;
    for (size_t k = 0; k < 2; k++) {
        const double *points = k ? s->end : s->mesh.vertices;
        s->rounded[k] = bench_allocate(count, 3 * sizeof(float));
        for (size_t i = 0; i < 3 * count; i++) {
            s->rounded[k][i] = (float)points[i];
            exact &= s->rounded[k][i] == points[i];
        }
    }
    s->object = (palpa_object){.mesh = bench_hierarchy(b, &s->mesh),
                               .self = true,
                               .start = palpa_floats(s->rounded[0], count),
                               .end = palpa_floats(s->rounded[1], count)};
    s->search = bench_open_search(b, &s->object, 1);
    s->search.def.rounded = !exact;
}

void bench_close_frames(bench_frames *s)
{
    bench_close_search(&s->search);
    palpa_destroy_hierarchy(s->object.mesh);
    palpa_free_mesh(&s->mesh);
    free(s->end);
    free(s->rounded[0]);
    free(s->rounded[1]);
}

void bench_use_float64(bench_frames *s)
{
    s->object.start = palpa_doubles(s->mesh.vertices, s->mesh.vertex_count);
    s->object.end = palpa_doubles(s->end, s->mesh.vertex_count);
    s->search.def.rounded = false;
}
