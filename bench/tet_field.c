/* A field that tets carry: its creation, updates and queries. Without a mesh, it is an organ's. */
#include <math.h>
#include <stdlib.h>

#include "support/bench.h"

enum {
    POINTS = 100000
};

typedef struct job {
    palpa_context *context;
    palpa_mesh mesh;
    palpa_tet_field *field;
    palpa_hierarchy *boundary;
    float *frames[2], *points; /* at rest, and dented */
    palpa_array queried;
    uint32_t *tets;
    int frame;
    palpa_contacts found;
} job;

static palpa_array frame_of(const job *j, int frame)
{
    return palpa_floats(j->frames[frame], j->mesh.vertex_count);
}

static palpa_status create(void *user)
{
    job *j = user;
    palpa_destroy_tet_field(j->field);
    return palpa_create_tet_field(j->context, frame_of(j, 0),
                                  palpa_indices(j->mesh.tets, j->mesh.tet_count), &j->field);
}

static palpa_status update(void *user)
{
    job *j = user;
    return palpa_update_tet_field(j->field, frame_of(j, j->frame ^= 1));
}

static palpa_status rebuild(void *user)
{
    job *j = user;
    return palpa_rebuild_tet_field(j->field, frame_of(j, j->frame ^= 1));
}

static palpa_status locate(void *user)
{
    job *j = user;
    return palpa_find_tets(j->field, j->queried, palpa_indices(j->tets, j->queried.count));
}

static palpa_status find_contacts(void *user)
{
    job *j = user;
    return palpa_find_tet_contacts(j->field, j->queried, &j->found);
}

static palpa_status find_exact_contacts(void *user)
{
    job *j = user;
    return palpa_find_inside_contacts(j->boundary, j->queried, &j->found);
}

static palpa_status find_self_contacts(void *user)
{
    job *j = user;
    return palpa_find_tet_self_contacts(j->field, &j->found);
}

/* Presses the highest vertex down, and with it all within 15% of the diagonal. */
static void make_frames(job *j, double diagonal)
{
    const double *top = j->mesh.vertices, *end = top + 3 * j->mesh.vertex_count;
    for (const double *p = top; p < end; p += 3)
        top = p[2] > top[2] ? p : top;
    for (int frame = 0; frame < 2; frame++) {
        float *to = j->frames[frame] = bench_allocate(3 * j->mesh.vertex_count, sizeof(float));
        for (const double *p = j->mesh.vertices; p < end; p += 3) {
            const double away = hypot(hypot(p[0] - top[0], p[1] - top[1]), p[2] - top[2]);
            const double near = fmax(1 - away / (0.15 * diagonal), 0);
            *to++ = (float)p[0];
            *to++ = (float)p[1];
            *to++ = (float)(p[2] - frame * 0.03 * diagonal * near * near);
        }
    }
}

/* Beside them, the boundary's own exact contacts. */
static void time_queries(bench *b, job *j, const char *part, palpa_array points)
{
    j->queried = points;
    bench_report_part(b, part, "locate_ms", bench_median_ms(b, locate, j));
    bench_report_part(b, part, "contacts_ms", bench_median_ms(b, find_contacts, j));
    bench_report_part(b, part, "contacts", (double)j->found.count);
    bench_report_part(b, part, "exact_ms", bench_median_ms(b, find_exact_contacts, j));
    bench_report_part(b, part, "exact_contacts", (double)j->found.count);
}

void run_benchmark(bench *b)
{
    const palpa_shape_def shape = palpa_default_shape_def(PALPA_ORGAN);
    job j = {.context = b->context, .mesh = bench_mesh(b, &shape)};
    const size_t count = j.mesh.vertex_count;
    bench_check(b, palpa_create_hierarchy(b->context, palpa_doubles(j.mesh.vertices, count),
                                          palpa_indices(j.mesh.triangles, j.mesh.triangle_count),
                                          &j.boundary));
    const double diagonal = bench_diagonal(j.boundary);
    make_frames(&j, diagonal);
    bench_report(b, "create_ms", bench_median_ms(b, create, &j));
    const palpa_tet_field_info *info = palpa_describe_tet_field(j.field);
    bench_report(b, "inner_nodes", (double)info->inner_count);
    bench_report(b, "rebuild_ms", bench_median_ms(b, rebuild, &j));
    bench_report(b, "update_ms", bench_median_ms(b, update, &j));
    bench_report(b, "recomputed", (double)info->recomputed);
    bench_check(b, palpa_update_tet_field(j.field, frame_of(&j, 0)));
    bench_report(b, "self_ms", bench_median_ms(b, find_self_contacts, &j));

    j.points = bench_allocate(3 * (POINTS + count), sizeof *j.points);
    j.tets = bench_allocate(POINTS + count, sizeof *j.tets);
    bench_scatter_points(&j.mesh, 0.02 * diagonal, j.points, POINTS);
    time_queries(b, &j, "scattered", palpa_floats(j.points, POINTS));
    /* The vertices of a second copy of the body, which overlaps this one. */
    const palpa_hierarchy_info *box = palpa_describe_hierarchy(j.boundary);
    for (size_t i = 0; i < 3 * count; i++)
        j.points[i] = j.frames[0][i] + (float)(0.21 * (box->max[i % 3] - box->min[i % 3]));
    time_queries(b, &j, "body", palpa_floats(j.points, count));

    palpa_free_contacts(&j.found);
    palpa_destroy_tet_field(j.field);
    palpa_destroy_hierarchy(j.boundary);
    palpa_free_mesh(&j.mesh);
    free(j.frames[0]);
    free(j.frames[1]);
    free(j.points);
    free(j.tets);
}
