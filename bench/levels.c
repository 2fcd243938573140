/* Subdivided cloth against itself, from coarse to fine and by an ordinary hierarchy over the same
 * triangles. Each time includes the refit. The two take turns, and must give the same bytes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/drape.h"

enum {
    FINEST = 4,
    TURNS = 41,
    RUNS_A_TURN = 3
};

#define CELL 0.02 /* m, as in the drape */

typedef struct side {
    palpa_object object;
    palpa_collider *collider;
    palpa_intersections pairs;
    palpa_contacts contacts;
    palpa_impacts impacts;
} side;

/* Where the point (x, y) of a cloth `width` wide is at a time. */
typedef void (*shaper)(double x, double y, double width, double time, double point[3]);

/* Pleats that deepen towards the hem, and sway. Their curve is kept by its heading, and so in
 * length. */
static void hang_curtain(double x, double y, double width, double time, double point[3])
{
    const double pleat = width / 5, depth = 0.6 + 1.2 * y / width;
    point[0] = 0, point[1] = 0.05 * y * sin(3 * time + x / width), point[2] = -y;
    for (int i = 0; i < 128; i++) {
        const double along = (x - width / 2) * (i + 0.5) / 128;
        const double heading =
            depth * sin(2 * M_PI * along / pleat + 0.4 * sin(time + 3 * y / width));
        point[0] += cos(heading) * (x - width / 2) / 128,
            point[1] += sin(heading) * (x - width / 2) / 128;
    }
}

/* A roll of six turns, half a cell apart, whose axis is askew. */
static void roll_up(double x, double y, double width, double time, double point[3])
{
    const double angle = 12 * M_PI * x / width;
    const double radius = width / (12 * M_PI) + 0.5 * CELL * (angle / (2 * M_PI) - 3);
    const double across = radius * cos(angle + time);
    point[0] = 0.8 * across + 0.6 * y, point[1] = 0.8 * y - 0.6 * across;
    point[2] = radius * sin(angle + time);
}

/* Wrinkles a few cells long all over, so that no coarse triangle is near to flat. */
static void crumple(double x, double y, double width, double time, double point[3])
{
    hang_curtain(x, y, width, time, point);
    for (int k = 0; k < 3; k++)
        point[k] += 0.9 * CELL * sin((1.1 - 0.4 * k) * x / CELL + k) *
                    sin((0.5 + 0.3 * k) * y / CELL + time);
}

static palpa_status ask(side *s, int query)
{
    const palpa_object still = {.mesh = s->object.mesh, .self = true};
    if (query == 2)
        return palpa_find_impacts(s->collider, &s->object, 1, NULL, &s->impacts);
    const palpa_status status = palpa_refit_hierarchy(still.mesh, s->object.start);
    if (status != PALPA_OK)
        return status;
    return query ? palpa_find_contacts(s->collider, &still, 1, CELL / 10, NULL, &s->contacts)
                 : palpa_find_intersections(s->collider, &still, 1, NULL, &s->pairs);
}

static void check_same(const void *found, size_t count, const void *expected, size_t expected_count,
                       size_t size)
{
    if (count != expected_count || (count && memcmp(found, expected, count * size) != 0))
        bench_fail("the %zu found by levels are not the %zu by the hierarchy", count,
                   expected_count);
}

static void race(bench *b, const char *scene, side sides[2], int turns)
{
    static const char *const queries[] = {"intersections", "contacts", "impacts"};
    for (int query = 0; query < 3; query++) {
        double times[2][TURNS];
        for (int turn = 0; turn < 2 * turns; turn++)
            for (int run = 0; run < RUNS_A_TURN; run++) {
                const double start = bench_now_ms();
                bench_check(b, ask(&sides[turn % 2], query));
                times[turn % 2][turn / 2] = bench_now_ms() - start;
            }
        char part[64];
        snprintf(part, sizeof part, "%s_%s", scene, queries[query]);
        bench_report_part(b, part, "ms", bench_median(times[0], (size_t)turns));
        bench_report_part(b, part, "bvh_ms", bench_median(times[1], (size_t)turns));
    }
    const side *ours = sides, *theirs = sides + 1;
    check_same(ours->pairs.pairs, ours->pairs.count, theirs->pairs.pairs, theirs->pairs.count,
               sizeof(palpa_intersection));
    check_same(ours->contacts.contacts, ours->contacts.count, theirs->contacts.contacts,
               theirs->contacts.count, sizeof(palpa_contact));
    check_same(ours->impacts.hits, ours->impacts.hit_count, theirs->impacts.hits,
               theirs->impacts.hit_count, sizeof(palpa_impact));
    bench_report_part(b, scene, "found",
                      (double)(ours->pairs.count + ours->contacts.count + ours->impacts.hit_count));
}

/* From a flat sheet to the start and to the end. Without a shaper, it is the drape. */
static void shape_cloth(shaper shape, uint32_t cells, size_t count, float *start, float *end)
{
    double *drape_end = NULL;
    palpa_mesh drape = shape ? (palpa_mesh){0} : bench_drape(cells, &drape_end);
    for (size_t v = 0; v < count; v++) {
        const double x = start[3 * v] + cells / 2.0, y = start[3 * v + 1] + cells / 2.0;
        const size_t at = 3 * (size_t)(round(y) * (cells + 1) + round(x));
        for (size_t when = 0; when < 2; when++) {
            double point[3];
            if (shape)
                shape(CELL * x, CELL * y, CELL * cells, (double)when / 30, point);
            else
                memcpy(point, (when ? drape_end : drape.vertices) + at, sizeof point);
            for (size_t k = 0; k < 3; k++)
                (when ? end : start)[3 * v + k] = (float)point[k];
        }
    }
    palpa_free_mesh(&drape);
    free(drape_end);
}

static void run_scene(bench *b, const char *scene, shaper shape, uint32_t cells)
{
    if (b->scene && strcmp(b->scene, scene) != 0)
        return;
    palpa_shape_def def = palpa_default_shape_def(PALPA_SHEET);
    def.extent[0] = def.extent[1] = cells;
    def.cells[0] = def.cells[1] = cells >> FINEST;
    palpa_mesh coarse = bench_shape(&def);
    side sides[2] = {0};
    bench_check(b,
                palpa_create_levels(b->context, palpa_doubles(coarse.vertices, coarse.vertex_count),
                                    palpa_indices(coarse.triangles, coarse.triangle_count), FINEST,
                                    &sides[0].object.mesh));
    const palpa_level_info fine = *palpa_describe_level(sides[0].object.mesh, FINEST);
    float *points = bench_allocate(6 * fine.vertex_count, sizeof *points);
    uint32_t *corners = bench_allocate(3 * fine.triangle_count, sizeof *corners);
    const palpa_array start = palpa_floats(points, fine.vertex_count);
    const palpa_array end = palpa_floats(points + 3 * fine.vertex_count, fine.vertex_count);
    const palpa_array triangles = palpa_indices(corners, fine.triangle_count);
    bench_check(b, palpa_read_level(sides[0].object.mesh, FINEST, start, triangles));
    shape_cloth(shape, cells, fine.vertex_count, start.data, end.data);
    bench_check(b, palpa_rebuild_hierarchy(sides[0].object.mesh, start));
    bench_check(b, palpa_create_hierarchy(b->context, start, triangles, &sides[1].object.mesh));
    for (side *s = sides; s < sides + 2; s++) {
        s->object.self = true, s->object.start = start, s->object.end = end;
        bench_check(b, palpa_create_collider(b->context, &s->collider));
        bench_check(b,
                    palpa_prepare_collider(s->collider, &s->object, 1,
                                           PALPA_INTERSECTIONS | PALPA_CONTACTS | PALPA_IMPACTS));
    }
    race(b, scene, sides, cells > BENCH_MOST_DRAPE_CELLS ? TURNS / 8 : TURNS);
    for (side *s = sides; s < sides + 2; s++) {
        palpa_destroy_collider(s->collider);
        palpa_destroy_hierarchy(s->object.mesh);
        palpa_free_intersections(&s->pairs);
        palpa_free_contacts(&s->contacts);
        palpa_free_impacts(&s->impacts);
    }
    palpa_free_mesh(&coarse);
    free(points);
    free(corners);
}

void run_benchmark(bench *b)
{
    if (b->mesh_file || b->subdivisions)
        bench_fail("this benchmark makes its own meshes");
    run_scene(b, "drape_33k", NULL, 128);
    run_scene(b, "curtain_33k", hang_curtain, 128);
    run_scene(b, "roll_33k", roll_up, 128);
    run_scene(b, "crumpled_33k", crumple, 128);
    run_scene(b, "curtain_524k", hang_curtain, 512);
    run_scene(b, "roll_524k", roll_up, 512);
    if (json_object_size(b->result) == 1) /* only the device */
        bench_fail("there is no scene \"%s\"", b->scene);
}
