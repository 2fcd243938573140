#include "support/soft.h"

#include <math.h>

static palpa_mesh_measures measure(const palpa_mesh *mesh)
{
    palpa_mesh_measures measures;
    palpa_error error;
    if (palpa_measure_mesh(mesh, &measures, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    return measures;
}

palpa_mesh_measures bench_resize(palpa_mesh *mesh, double size)
{
    const palpa_mesh_measures before = measure(mesh);
    double longest = 0;
    for (size_t k = 0; k < 3; k++)
        longest = fmax(longest, before.max[k] - before.min[k]);
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        mesh->vertices[i] *= size / longest;
    return measure(mesh);
}

const double *bench_summit(const palpa_mesh *mesh, const palpa_mesh_measures *box)
{
    const double *best = mesh->vertices;
    double highest = -INFINITY;
    for (const double *p = mesh->vertices; p < mesh->vertices + 3 * mesh->vertex_count; p += 3) {
        const double off =
            hypot(p[0] - (box->min[0] + box->max[0]) / 2, p[1] - (box->min[1] + box->max[1]) / 2);
        if (p[2] - 0.25 * off > highest) {
            highest = p[2] - 0.25 * off;
            best = p;
        }
    }
    return best;
}

palpa_world *bench_world(bench *b, palpa_integrator integrator)
{
    palpa_world_def def = palpa_default_world_def();
    def.integrator = integrator;
    palpa_world *world = NULL;
    bench_check(b, palpa_create_world(b->context, &def, &world));
    return world;
}

palpa_world *bench_weightless_world(bench *b)
{
    palpa_world_def def = palpa_default_world_def();
    def.gravity[2] = 0;
    palpa_world *world = NULL;
    bench_check(b, palpa_create_world(b->context, &def, &world));
    return world;
}

palpa_soft_body_def bench_tissue(const palpa_mesh *mesh)
{
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    def.tets = palpa_indices(mesh->tets, mesh->tet_count);
    def.young = 5000;
    def.poisson = 0.45;
    return def;
}

palpa_world_stats bench_stats(bench *b, const palpa_world *world)
{
    palpa_world_stats stats = {.size = sizeof stats};
    bench_check(b, palpa_read_world_stats(world, &stats));
    return stats;
}

void bench_report_world_hash(bench *b, palpa_world *world)
{
    uint64_t hash = 0;
    bench_check(b, palpa_hash_world(world, &hash));
    bench_report_hash(b, "hash", hash);
}

void bench_report_stages(bench *b, palpa_world *world)
{
    const palpa_world_stats stats = bench_stats(b, world);
    bench_report(b, "substeps", (double)stats.substeps);
    bench_report(b, "repeated_substeps", (double)stats.repeated_substeps);
    bench_report(b, "implicit_substeps", (double)stats.implicit_substeps);
    bench_report(b, "newton_iterations", (double)stats.newton_iterations);
    bench_report(b, "linear_iterations", (double)stats.linear_iterations);
    bench_report(b, "searches", (double)stats.searches);
    bench_report(b, "pairs", (double)stats.pairs);
    bench_report(b, "integrate_ms", stats.integrate_ms);
    bench_report(b, "contact_ms", stats.contact_ms);
    bench_report(b, "search_ms", stats.search_ms);
    bench_report(b, "other_ms", stats.other_ms);
    bench_report_world_hash(b, world);
}

palpa_world *bench_pinned_organ(bench *b, const palpa_mesh *mesh, const palpa_mesh_measures *box,
                                palpa_contact_method method)
{
    palpa_world *world = bench_weightless_world(b);
    palpa_soft_body_def def = bench_tissue(mesh);
    def.contact_method = method;
    def.damping = 2;
    palpa_body *organ = NULL;
    bench_check(b, palpa_add_soft_body(world, &def, &organ));
    const double base[3] = {box->max[0], box->max[1],
                            box->min[2] + 0.1 * (box->max[2] - box->min[2])};
    bench_check(b, palpa_pin_box(organ, box->min, base));
    return world;
}

palpa_body *bench_rigid_body(bench *b, palpa_world *world, const palpa_mesh *mesh,
                             palpa_body_type type, palpa_pose pose)
{
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = type;
    def.vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    def.triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
    def.pose = pose;
    palpa_body *body = NULL;
    bench_check(b, palpa_add_rigid_body(world, &def, &body));
    return body;
}
