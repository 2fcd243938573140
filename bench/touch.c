/* Collision for layered bodies alone, beside the plain collider: each generated skin moves over a
 * floor that has pressed it flat, while its bones sway. The one benchmark of an internal part. */
#include <stdlib.h>
#include <string.h>

#include "dynamics/layered/touch.h"
#include "geometry/pose.h"
#include "palpa/skin_shapes.h"
#include "support/search.h"

#define TURN 0.03 /* radians in the move */

typedef struct job {
    bench *b;
    const palpa_skin_info *skin;
    palpa_mesh_measures box;
    float thickness;
    palpa_pose *poses[2];
    float *places[2]; /* four floats each */
    pal_touch *touch;
    pal_touch_move move;
    pal_touch_contacts found;
} job;

/* A rigid core rolls about y. Each bone of a skeleton sways about z. */
static palpa_pose pose_of(const job *j, size_t bone, int when)
{
    const bool rolls = j->skin->bone_count == 1;
    const double angle = rolls ? TURN * when : (bone % 2 ? -1 : 1) * (0.05 + TURN * when);
    palpa_pose pose = palpa_pose_turned((double[]){0, rolls, !rolls}, angle);
    const double *pivot = j->skin->shares[bone].center;
    double turned[3];
    palpa_place_point(pose, pivot, turned);
    for (int k = 0; k < 3; k++)
        pose.position[k] = pivot[k] - turned[k];
    pose.position[0] += when * TURN * (j->box.max[2] - j->box.min[2]) / 2;
    pose.position[2] -= j->box.min[2];
    return pose;
}

static void place_skin(job *j, int when)
{
    const palpa_skin_info *s = j->skin;
    j->poses[when] = bench_allocate(s->bone_count, sizeof(palpa_pose));
    j->places[when] = bench_allocate(4 * s->node_count, sizeof(float));
    for (size_t k = 0; k < s->bone_count; k++)
        j->poses[when][k] = pose_of(j, k, when);
    /* What the floor squeezes keeps a fifth of its height. */
    const double soft = 0.01 * (j->box.max[2] - j->box.min[2]);
    for (size_t v = 0; v < s->node_count; v++) {
        dvec sum = {0};
        for (size_t k = PALPA_NODE_BONES * v; k < PALPA_NODE_BONES * (v + 1); k++) {
            const pal_transform by = pal_pose_transform(j->poses[when][s->bones[k]]);
            const dvec carried = pal_transform_point(&by, dvec_at(s->surface.vertices, v));
            sum = dvec_add(sum, dvec_scale(carried, s->weights[k]));
        }
        const double z = j->thickness + fmax(sum.z, 0) * 0.2 + 0.8 * fmax(sum.z - soft, 0);
        const float place[3] = {(float)sum.x, (float)sum.y, (float)z};
        memcpy(j->places[when] + 4 * v, place, sizeof place);
    }
    for (size_t k = 0; k < s->bone_count; k++)
        j->poses[when][k].position[2] += j->thickness - 0.8 * soft;
    bench_check(j->b, pal_upload(j->b->context, when ? &j->move.end : &j->move.start,
                                 4 * s->node_count * sizeof(float), j->places[when]));
}

static float *floats_of(const palpa_mesh *mesh)
{
    float *points = bench_allocate(3 * mesh->vertex_count, sizeof *points);
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        points[i] = (float)mesh->vertices[i];
    return points;
}

static void open_touch(job *j, const palpa_mesh *floor)
{
    const palpa_skin_info *s = j->skin;
    float *points[2] = {floats_of(&s->surface), floats_of(floor)};
    uint32_t *bones = bench_allocate(s->node_count, sizeof *bones);
    for (size_t v = 0; v < s->node_count; v++)
        bones[v] = s->bones[PALPA_NODE_BONES * v];
    const pal_touch_surface surfaces[2] = {
        {PAL_TOUCH_SKIN, points[0], s->surface.triangles, s->node_count, s->triangle_count,
         .bones = bones, s->bone_count, true},
        {PAL_TOUCH_OBSTACLE, points[1], floor->triangles, floor->vertex_count,
         .triangle_count = floor->triangle_count}};
    bench_check(j->b, pal_create_touch(j->b->context, surfaces, 2, &j->touch));
    pal_pose_touch(j->touch, 0, j->poses[0], j->poses[1]);
    free(points[0]);
    free(points[1]);
    free(bones);
}

static palpa_status find(void *user)
{
    job *j = user;
    return pal_find_touches(j->touch, j->move, j->thickness, 2 * j->thickness, &j->found);
}

static palpa_status guard(void *user)
{
    job *j = user;
    return pal_guard_touches(j->touch, j->move, j->thickness, j->thickness / 8, &j->found);
}

/* The same two questions, with the same guard's answer. */
static void time_collider(job *j, const palpa_mesh *floor, const char *name)
{
    palpa_mesh surface = j->skin->surface;
    surface.vertex_count = j->skin->node_count;
    palpa_object objects[2] = {{bench_hierarchy(j->b, &surface), .self = true},
                               {.mesh = bench_hierarchy(j->b, floor)}};
    const size_t stride = 4 * sizeof(float);
    objects[0].start = palpa_host_array(j->places[0], PALPA_FLOAT32, surface.vertex_count, stride);
    objects[0].end = palpa_host_array(j->places[1], PALPA_FLOAT32, surface.vertex_count, stride);
    bench_search search = bench_open_search(j->b, objects, 2);
    search.def.thickness = j->thickness / 8;
    search.distance = 2 * j->thickness;
    bench_report_part(j->b, name, "collider_impacts_ms",
                      bench_median_ms(j->b, bench_find_impacts, &search));
    bench_report_part(j->b, name, "collider_hits", (double)search.impacts.hit_count);
    objects[0].start = objects[0].end = (palpa_array){0};
    bench_report_part(j->b, name, "collider_contacts_ms",
                      bench_median_ms(j->b, bench_find_contacts, &search));
    bench_close_search(&search);
    palpa_destroy_hierarchy(objects[0].mesh);
    palpa_destroy_hierarchy(objects[1].mesh);
}

static void time_skin(bench *b, const palpa_skin_shape_def *def, const palpa_mesh *floor,
                      const char *name)
{
    palpa_skin *skin = NULL;
    palpa_error error;
    if (palpa_make_skin(def, &skin, NULL, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    job j = {b, palpa_describe_skin(skin), .thickness = (float)(def->length / 2000)};
    if (palpa_measure_mesh(&j.skin->surface, &j.box, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    place_skin(&j, 0);
    place_skin(&j, 1);
    const double start = bench_now_ms();
    open_touch(&j, floor);
    bench_report_part(b, name, "create_ms", bench_now_ms() - start);
    bench_report_part(b, name, "find_ms", bench_median_ms(b, find, &j));
    bench_report_part(b, name, "contacts", (double)j.found.count);
    bench_report_part(b, name, "guard_ms", bench_median_ms(b, guard, &j));
    bench_report_part(b, name, "hits", (double)j.found.count);
    time_collider(&j, floor, name);

    pal_destroy_touch(j.touch);
    pal_release(b->context, &j.move.start);
    pal_release(b->context, &j.move.end);
    for (int when = 0; when < 2; when++) {
        free(j.poses[when]);
        free(j.places[when]);
    }
    palpa_destroy_skin(skin);
}

/* --scene names one skin. --subdivide K cuts the floor's 2 triangles, and --large doubles the
 * nodes. */
void run_benchmark(bench *b)
{
    static const char *const names[] = {"ball", "tyre", "head", "snake", "runner"};
    palpa_shape_def sheet = palpa_default_shape_def(PALPA_SHEET);
    sheet.extent[0] = sheet.extent[1] = 4;
    sheet.cells[0] = sheet.cells[1] = 1;
    palpa_mesh floor = bench_mesh(b, &sheet);
    for (int shape = PALPA_TYRE_SKIN; shape <= PALPA_RUNNER_SKIN; shape++) {
        palpa_skin_shape_def def = palpa_default_skin_shape_def((palpa_skin_shape)shape);
        def.node_count *= b->large ? 2 : 1;
        if (!b->scene || strcmp(b->scene, names[shape]) == 0)
            time_skin(b, &def, &floor, names[shape]);
    }
    palpa_free_mesh(&floor);
}
