/* The distance between a mesh and a copy of it, which goes round it on a path and tumbles. */
#include <math.h>
#include <stdlib.h>

#include "support/bench.h"

enum {
    FRAMES = 360
};

typedef struct job {
    palpa_hierarchy *tree;
    palpa_array vertices;
    palpa_pose beside, path[FRAMES];
    palpa_separation found;
    bool warm;
    double distance_sum;
} job;

static palpa_status find(job *j, const palpa_pose *pose)
{
    return palpa_find_separation(j->tree, NULL, j->tree, pose, j->warm ? &j->found : NULL,
                                 &j->found);
}

static palpa_status find_beside(void *user)
{
    job *j = user;
    return find(j, &j->beside);
}

static palpa_status refit_and_find(void *user)
{
    job *j = user;
    const palpa_status status = palpa_refit_hierarchy(j->tree, j->vertices);
    return status == PALPA_OK ? find_beside(j) : status;
}

static palpa_status follow_path(void *user)
{
    job *j = user;
    palpa_status status = PALPA_OK;
    j->distance_sum = 0;
    for (int frame = 0; frame < FRAMES && status == PALPA_OK; frame++) {
        status = find(j, &j->path[frame]);
        j->distance_sum += j->found.distance;
    }
    return status;
}

/* The copy's centre stays as far from the mesh's as 0.2 is for the Stanford bunny. */
static void make_poses(job *j)
{
    const palpa_hierarchy_info *info = palpa_describe_hierarchy(j->tree);
    double center[3], radius = 0;
    for (int k = 0; k < 3; k++) {
        center[k] = (info->min[k] + info->max[k]) / 2;
        radius = fmax(radius, 1.2845 * (info->max[k] - info->min[k]));
    }
    j->beside = palpa_pose_at(radius, 0, 0);
    for (int frame = 0; frame < FRAMES; frame++) {
        const double angle = 2 * M_PI * frame / FRAMES, way[3] = {cos(angle), 0, sin(angle)};
        palpa_pose *pose = &j->path[frame];
        double turned[3];
        *pose = palpa_pose_turned((double[]){1, 2, 3}, angle);
        palpa_place_point(*pose, center, turned);
        for (int k = 0; k < 3; k++)
            pose->position[k] = center[k] - turned[k] + radius * way[k];
    }
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 76;
    palpa_mesh mesh = bench_mesh(b, &shape);
    job j = {.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count)};
    bench_check(b, palpa_create_hierarchy(b->context, j.vertices,
                                          palpa_indices(mesh.triangles, mesh.triangle_count),
                                          &j.tree));
    make_poses(&j);
    bench_save_array(b, "beside", &j.beside, sizeof j.beside);
    bench_save_array(b, "path", j.path, sizeof j.path);

    bench_report(b, "cold_ms", bench_median_ms(b, find_beside, &j));
    bench_report(b, "distance", j.found.distance);
    bench_report(b, "cold_path_ms", bench_median_ms(b, follow_path, &j) / FRAMES);
    j.warm = true;
    bench_report(b, "warm_ms", bench_median_ms(b, find_beside, &j));
    bench_report(b, "warm_path_ms", bench_median_ms(b, follow_path, &j) / FRAMES);
    bench_report(b, "mean_distance", j.distance_sum / FRAMES);
    bench_report(b, "deforming_ms", bench_median_ms(b, refit_and_find, &j));

    palpa_destroy_hierarchy(j.tree);
    palpa_free_mesh(&mesh);
}
