/* Runs a scene file whose cloths have levels: adaptive, and then with their finest meshes. Takes
 * the file in place of a mesh; any mesh that it names needs a full path.
 *
 * With --large, the uniform cloths also run from a disturbed start, which shows how far the scene
 * is stable, and with one level less. --explicit and --implicit are for the uniform cloths. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "palpa/scene.h"
#include "support/bench.h"
#include "support/soft.h"

/* The speed of the disturbance, in the cloth's size a second. */
#define DISTURBANCE 0.01

enum {
    MOST_CLOTHS = 8
};

typedef struct variant {
    const char *name;
    bool adaptive, is_disturbed;
    int fewer_levels;
} variant;

/* Each frame has the vertices of each cloth in turn. */
typedef struct run {
    float *frames;
    size_t frame_count, cloth_count, firsts[MOST_CLOTHS + 1];
    double sizes[MOST_CLOTHS]; /* the diagonals of their boxes at the start */
} run;

static size_t numbers_in(const run *r)
{
    return 3 * r->frame_count * r->firsts[r->cloth_count];
}

static palpa_scene *read_variant(const bench *b, variant how)
{
    json_error_t flaw;
    json_t *file = b->mesh_file ? json_load_file(b->mesh_file, 0, &flaw) : NULL;
    if (!file)
        bench_fail("%s",
                   b->mesh_file ? flaw.text : "give a scene file, such as examples/veil.json");
    const json_t *bodies = json_object_get(file, "bodies");
    for (size_t i = 0; i < json_array_size(bodies); i++) {
        json_t *body = json_array_get(bodies, i);
        const json_int_t levels = json_integer_value(json_object_get(body, "levels"));
        if (levels == 0)
            continue;
        json_object_set_new(body, "adaptive", json_boolean(how.adaptive));
        json_object_set_new(body, "levels", json_integer(levels - how.fewer_levels));
    }
    if (!how.adaptive && b->integrator != PALPA_AUTOMATIC)
        json_object_set_new(file, "integrator",
                            json_string(b->integrator == PALPA_EXPLICIT ? "explicit" : "implicit"));
    char path[] = "/tmp/palpa-scene-XXXXXX";
    const int descriptor = mkstemp(path);
    if (descriptor < 0 || json_dumpfd(file, descriptor, 0) != 0 || close(descriptor) != 0)
        bench_fail("cannot write %s", path);
    json_decref(file);
    palpa_scene *scene = NULL;
    palpa_error error;
    palpa_status status = palpa_read_scene(path, &scene, &error);
    unlink(path);
    if (status == PALPA_OK)
        status = palpa_start_scene(scene, b->context, (palpa_progress){0}, &error);
    if (status != PALPA_OK)
        bench_fail("%s", error.message);
    return scene;
}

static palpa_body_state state_of(const bench *b, palpa_body *body)
{
    palpa_body_state state = {.size = sizeof state};
    bench_check(b, palpa_read_body_state(body, &state));
    return state;
}

static run find_cloths(const bench *b, const palpa_scene *scene, palpa_body *cloths[MOST_CLOTHS])
{
    run r = {.frame_count = palpa_scene_step_count(scene)};
    for (size_t i = 0; palpa_scene_body_name(scene, i) && r.cloth_count < MOST_CLOTHS; i++) {
        palpa_body *body = palpa_scene_body(scene, palpa_scene_body_name(scene, i));
        const palpa_body_state s = body ? state_of(b, body) : (palpa_body_state){0};
        if (s.type != PALPA_CLOTH)
            continue;
        cloths[r.cloth_count] = body;
        r.sizes[r.cloth_count++] =
            hypot(hypot(s.max[0] - s.min[0], s.max[1] - s.min[1]), s.max[2] - s.min[2]);
        r.firsts[r.cloth_count] = r.firsts[r.cloth_count - 1] + s.vertex_count;
    }
    if (r.cloth_count == 0)
        bench_fail("%s has no cloth", b->mesh_file);
    r.frames = bench_allocate(numbers_in(&r), sizeof *r.frames);
    return r;
}

/* By waves that have none of the scene's symmetries. */
static void disturb(const bench *b, palpa_body *cloth, size_t count, double size)
{
    double *vectors = bench_allocate(3 * count, sizeof *vectors);
    bench_check(b, palpa_read_positions(cloth, palpa_doubles(vectors, count)));
    for (double *v = vectors; v < vectors + 3 * count; v += 3) {
        const double phase = (7 * v[0] + 11 * v[1] + 5 * v[2]) / size;
        for (int k = 0; k < 3; k++)
            v[k] = DISTURBANCE * size * sin((k + 1) * phase + 1);
    }
    bench_check(b, palpa_set_velocities(cloth, palpa_doubles(vectors, count)));
    free(vectors);
}

static run play(bench *b, variant how)
{
    palpa_scene *scene = read_variant(b, how);
    palpa_body *cloths[MOST_CLOTHS];
    const run r = find_cloths(b, scene, cloths);
    for (size_t i = 0; i < r.cloth_count && how.is_disturbed; i++)
        disturb(b, cloths[i], r.firsts[i + 1] - r.firsts[i], r.sizes[i]);
    double seconds = 0, cpu = 0, triangles = 0;
    for (size_t frame = 0; frame < r.frame_count; frame++) {
        const double began = bench_now_ms();
        const clock_t cpu_began = clock();
        palpa_error error;
        if (palpa_step_scene(scene, &error) != PALPA_OK)
            bench_fail("%s", error.message);
        float *points = r.frames + 3 * r.firsts[r.cloth_count] * frame;
        for (size_t i = 0; i < r.cloth_count; i++)
            bench_check(
                b, palpa_read_positions(cloths[i], palpa_floats(points + 3 * r.firsts[i],
                                                                r.firsts[i + 1] - r.firsts[i])));
        seconds += (bench_now_ms() - began) / 1e3;
        cpu += (double)(clock() - cpu_began) / CLOCKS_PER_SEC;
        for (size_t i = 0; i < r.cloth_count; i++)
            triangles += (double)state_of(b, cloths[i]).active_triangle_count;
    }
    bench_report_part(b, how.name, "seconds_per_second", seconds / palpa_scene_time(scene));
    bench_report_part(b, how.name, "cpu_per_second", cpu / palpa_scene_time(scene));
    bench_report_part(b, how.name, "triangles", triangles / (double)r.frame_count);
    if (how.adaptive)
        bench_report_stages(b, palpa_scene_world(scene));
    palpa_destroy_scene(scene);
    return r;
}

/* One that is read from --reference is not timed. */
static run uniform_run(bench *b, run like)
{
    const size_t count = numbers_in(&like);
    FILE *file = b->reference_file ? fopen(b->reference_file, "rb") : NULL;
    if (file) {
        like.frames = bench_allocate(count, sizeof(float));
        if (fread(like.frames, sizeof(float), count + 1, file) != count || fclose(file) != 0)
            bench_fail("%s is a run of another scene", b->reference_file);
        return like;
    }
    const run r = play(b, (variant){.name = "uniform"});
    if (b->reference_file)
        bench_write_file(b->reference_file, r.frames, count * sizeof(float));
    return r;
}

/* Between like vertices, as shares of their cloth's size: the root mean square in the worst frame,
 * and the greatest in any frame and in the last. Frees the run. */
static void report_distance(bench *b, const char *name, run r, const run *uniform)
{
    double mean = 0, greatest = 0, last = 0;
    for (size_t frame = 0; frame < r.frame_count; frame++) {
        const float *own = r.frames + 3 * r.firsts[r.cloth_count] * frame;
        const float *other = uniform->frames + 3 * uniform->firsts[r.cloth_count] * frame;
        double sum = last = 0;
        for (size_t i = 0; i < r.cloth_count; i++) {
            const float *p = own + 3 * r.firsts[i], *q = other + 3 * uniform->firsts[i];
            for (; p < own + 3 * r.firsts[i + 1]; p += 3, q += 3) {
                const double share =
                    hypotf(hypotf(p[0] - q[0], p[1] - q[1]), p[2] - q[2]) / r.sizes[i];
                sum += share * share;
                last = fmax(last, share);
            }
        }
        mean = fmax(mean, sqrt(sum / (double)r.firsts[r.cloth_count]));
        greatest = fmax(greatest, last);
    }
    bench_report_part(b, name, "mean_distance", mean);
    bench_report_part(b, name, "greatest_distance", greatest);
    bench_report_part(b, name, "last_distance", last);
    free(r.frames);
}

void run_benchmark(bench *b)
{
    static const variant others[] = {{.name = "coarser", .fewer_levels = 1},
                                     {.name = "disturbed", .is_disturbed = true}};
    const variant own = {.name = "adaptive", .adaptive = true};
    free(play(b, own).frames); /* so that neither side pays for loading the kernels */
    const run adaptive = play(b, own);
    const run uniform = uniform_run(b, adaptive);
    report_distance(b, "adaptive", adaptive, &uniform);
    for (size_t i = 0; b->large && i < sizeof others / sizeof *others; i++)
        report_distance(b, others[i].name, play(b, others[i]), &uniform);
    free(uniform.frames);
}
