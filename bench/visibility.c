/* palpa_cull_objects() on rods that lie at all angles, so that their boxes are mostly empty: how
 * many it clears, beside how many their boxes would clear and how many touch nothing. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/search.h"

typedef struct crowd {
    bench_search search;
    uint32_t *flags;
    palpa_intersections pairs;
} crowd;

static palpa_status cull(void *user)
{
    const bench_search *s = &((crowd *)user)->search;
    return palpa_cull_objects(s->collider, s->objects, s->count, &s->def,
                              palpa_indices(((crowd *)user)->flags, s->count));
}

static palpa_status intersect(void *user)
{
    crowd *c = user;
    return palpa_find_intersections(c->search.collider, c->search.objects, c->search.count, NULL,
                                    &c->pairs);
}

static size_t count_lone_boxes(const palpa_mesh *mesh, const palpa_pose *poses, size_t count)
{
    double(*boxes)[2][3] = bench_allocate(count, sizeof *boxes);
    for (size_t i = 0; i < count; i++)
        for (size_t v = 0; v < mesh->vertex_count; v++) {
            double p[3];
            palpa_place_point(poses[i], mesh->vertices + 3 * v, p);
            for (size_t k = 0; k < 3; k++) {
                boxes[i][0][k] = v ? fmin(boxes[i][0][k], p[k]) : p[k];
                boxes[i][1][k] = v ? fmax(boxes[i][1][k], p[k]) : p[k];
            }
        }
    size_t lone = 0;
    for (size_t i = 0; i < count; i++) {
        bool meets = false;
        for (size_t j = 0; j < count && !meets; j++) {
            meets = i != j;
            for (size_t k = 0; k < 3 && meets; k++)
                meets = boxes[i][0][k] <= boxes[j][1][k] && boxes[j][0][k] <= boxes[i][1][k];
        }
        lone += !meets;
    }
    free(boxes);
    return lone;
}

static size_t count_zeros(const uint32_t *flags, size_t count)
{
    size_t zeros = 0;
    for (size_t i = 0; i < count; i++)
        zeros += !flags[i];
    return zeros;
}

/* One in each unit of volume, in a cube or on a floor that is one unit deep. */
static palpa_pose *scatter(size_t count, bool floor)
{
    palpa_pose *poses = bench_allocate(count, sizeof *poses);
    const double side = floor ? sqrt((double)count) : round(16 * cbrt((double)count)) / 16;
    uint64_t counter = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 3; k++)
            poses[i].position[k] = (floor && k == 2 ? 1 : side) * bench_uniform(&counter);
        for (size_t k = 0; k < 4; k++)
            poses[i].rotation[k] = bench_uniform(&counter) - 0.5;
    }
    return poses;
}

static void measure(bench *b, const palpa_mesh *mesh, size_t count, bool floor)
{
    char scene[32];
    snprintf(scene, sizeof scene, "%s_%zu", floor ? "floor" : "cloud", count);
    palpa_hierarchy *tree = bench_hierarchy(b, mesh);
    palpa_pose *poses = scatter(count, floor);
    palpa_object *objects = bench_allocate(count, sizeof *objects);
    for (size_t i = 0; i < count; i++)
        objects[i] = (palpa_object){.mesh = tree, .pose = &poses[i]};
    crowd c = {bench_open_search(b, objects, count), bench_allocate(count, sizeof *c.flags), {0}};

    bench_report_part(b, scene, "ms", bench_median_ms(b, cull, &c));
    bench_report_part(b, scene, "exact_ms", bench_median_ms(b, intersect, &c));
    uint32_t *touches = bench_allocate(count, sizeof *touches);
    for (size_t i = 0; i < 2 * c.pairs.count; i++) {
        const uint32_t object = c.pairs.pairs[i / 2].objects[i % 2];
        touches[object] = 1;
        if (!c.flags[object])
            bench_fail("%s: object %u is cleared, but touches another", scene, object);
    }
    bench_report_part(b, scene, "cleared", (double)count_zeros(c.flags, count));
    bench_report_part(b, scene, "by_boxes", (double)count_lone_boxes(mesh, poses, count));
    bench_report_part(b, scene, "apart", (double)count_zeros(touches, count));

    palpa_free_intersections(&c.pairs);
    bench_close_search(&c.search);
    palpa_destroy_hierarchy(tree);
    void *arrays[] = {touches, c.flags, objects, poses};
    for (size_t i = 0; i < 4; i++)
        free(arrays[i]);
}

void run_benchmark(bench *b)
{
    palpa_shape_def rod = palpa_default_shape_def(PALPA_BOX);
    for (size_t k = 0; k < 3; k++) {
        rod.cells[k] = k ? 1 : 10;
        rod.extent[k] = k ? 0.1 : 1;
    }
    palpa_mesh mesh;
    palpa_error error;
    if (palpa_make_shape(&rod, &mesh, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    for (size_t count = 100; count <= 10000; count *= 10) {
        measure(b, &mesh, count, true);
        measure(b, &mesh, count, false);
    }
    palpa_free_mesh(&mesh);
}
