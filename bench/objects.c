/* Impacts and contacts of rigid objects that share a mesh: two copies of a fine one, and crowds of
 * a coarse one. */
#include <math.h>
#include <stdlib.h>

#include "support/bench.h"
#include "support/search.h"

/* `poses` has the start and the end of each object. Contacts are those at the end. */
static void measure(bench *b, const char *scene, palpa_hierarchy *mesh, palpa_pose (*poses)[2],
                    size_t count, double distance)
{
    palpa_object *objects = bench_allocate(count, sizeof *objects);
    for (size_t i = 0; i < count; i++)
        objects[i] = (palpa_object){.mesh = mesh, .pose = &poses[i][0], .end_pose = &poses[i][1]};
    bench_search search = bench_open_search(b, objects, count);
    bench_report_part(b, scene, "impacts_ms", bench_median_ms(b, bench_find_impacts, &search));
    bench_report_part(b, scene, "hits", (double)search.impacts.hit_count);
    bench_report_part(b, scene, "first_ms", bench_time_first_impact(b, &search));
    if (distance > 0) {
        for (size_t i = 0; i < count; i++)
            objects[i] = (palpa_object){.mesh = mesh, .pose = &poses[i][1]};
        search.distance = distance;
        bench_report_part(b, scene, "contacts_ms",
                          bench_median_ms(b, bench_find_contacts, &search));
        bench_report_part(b, scene, "contacts", (double)search.contacts.count);
    }
    bench_report_part(b, scene, "device_mb", (double)palpa_context_memory(b->context) / 1e6);
    bench_close_search(&search);
    free(objects);
}

/* Turned about the middle of the mesh's box, and moved along x by a share of the box's width. */
static palpa_pose beside(const palpa_hierarchy_info *box, double angle, double share)
{
    palpa_pose pose = palpa_pose_turned((double[]){1, 2, 3}, angle);
    double middle[3], placed[3];
    for (int k = 0; k < 3; k++)
        middle[k] = (box->min[k] + box->max[k]) / 2;
    palpa_place_point(pose, middle, placed);
    for (int k = 0; k < 3; k++)
        pose.position[k] = middle[k] - placed[k];
    pose.position[0] += share * (box->max[0] - box->min[0]);
    return pose;
}

static void time_pair(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 76;
    palpa_mesh mesh = bench_mesh(b, &shape);
    palpa_hierarchy *tree = bench_hierarchy(b, &mesh);
    const palpa_hierarchy_info *box = palpa_describe_hierarchy(tree);
    const palpa_pose still = palpa_pose_at(0, 0, 0);
    static const struct {
        const char *name;
        double angle;
    } scenes[] = {{"sliding", 0}, {"turning", 0.1}, {"spinning", 1.5}};
    for (size_t i = 0; i < 3; i++) {
        palpa_pose poses[2][2] = {
            {still, still}, {beside(box, 0.5, 0.8), beside(box, 0.5 + scenes[i].angle, 0.75)}};
        measure(b, scenes[i].name, tree, poses, 2, i ? 0 : 0.002 * (box->max[0] - box->min[0]));
    }
    palpa_destroy_hierarchy(tree);
    palpa_free_mesh(&mesh);
}

/* Boxes of 192 triangles, each about as long as its cell of a grid, which drift and turn. */
static void time_crowd(bench *b, const char *scene, size_t count)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    for (size_t k = 0; k < 3; k++) {
        shape.cells[k] = 4;
        shape.extent[k] = 0.9 - 0.2 * (double)k;
    }
    palpa_mesh mesh;
    palpa_error error;
    if (palpa_make_shape(&shape, &mesh, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    palpa_hierarchy *tree = bench_hierarchy(b, &mesh);

    palpa_pose(*poses)[2] = bench_allocate(count, sizeof *poses);
    const size_t side = (size_t)round(cbrt((double)count));
    uint64_t counter = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t cell[3] = {i % side, i / side % side, i / side / side};
        for (size_t k = 0; k < 3; k++) {
            poses[i][0].position[k] = (double)cell[k];
            poses[i][1].position[k] = (double)cell[k] + 0.1 * (bench_uniform(&counter) - 0.5);
        }
        for (size_t k = 0; k < 4; k++) {
            poses[i][0].rotation[k] = bench_uniform(&counter) - 0.5;
            poses[i][1].rotation[k] =
                poses[i][0].rotation[k] + 0.05 * (bench_uniform(&counter) - 0.5);
        }
    }
    measure(b, scene, tree, poses, count, 0.01);
    free(poses);
    palpa_destroy_hierarchy(tree);
    palpa_free_mesh(&mesh);
}

void run_benchmark(bench *b)
{
    time_pair(b);
    time_crowd(b, "1k", 1000);
    time_crowd(b, "10k", 10000);
}
