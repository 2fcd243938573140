#include "support/trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "support/soft.h"

#define CLAMP_WIDTH 1e-6

void bench_place(palpa_mesh *mesh, const palpa_mesh_measures *box, const double corner[3])
{
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        mesh->vertices[i] += corner[i % 3] - box->min[i % 3];
}

static palpa_body *add_solid(bench *b, palpa_world *world, const bench_trial *t)
{
    palpa_soft_body_def def = bench_tissue(&t->mesh);
    def.young = t->young;
    def.poisson = t->poisson;
    def.density = t->density;
    def.damping = t->damping;
    def.friction = t->friction;
    def.contact_thickness = t->contact_thickness;
    def.self_contact = false;
    /* Where strains are large, the law is that of the peers. */
    def.model = t->clamped ? PALPA_COROTATED : PALPA_NEO_HOOKEAN;
    palpa_body *body = NULL;
    bench_check(b, palpa_add_soft_body(world, &def, &body));
    return body;
}

static palpa_body *add_cloth(bench *b, palpa_world *world, const bench_trial *t)
{
    palpa_cloth_def def = palpa_default_cloth_def();
    def.vertices = palpa_doubles(t->mesh.vertices, t->mesh.vertex_count);
    def.triangles = palpa_indices(t->mesh.triangles, t->mesh.triangle_count);
    def.thickness = t->thickness;
    def.young = t->young;
    def.poisson = t->poisson;
    def.density = t->density;
    def.damping = t->damping;
    def.friction = t->friction;
    def.contact_thickness = t->contact_thickness;
    palpa_body *body = NULL;
    bench_check(b, palpa_add_cloth(world, &def, &body));
    return body;
}

static palpa_body *add_obstacle(bench *b, palpa_world *world, const palpa_shape_def *shape,
                                palpa_rigid_body_def def)
{
    palpa_mesh mesh = bench_shape(shape);
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    palpa_body *body = NULL;
    bench_check(b, palpa_add_rigid_body(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

/* `frame` need not be whole. */
static palpa_pose ball_pose(const bench_trial *t, double frame)
{
    const double first = (double)t->stroke_frame;
    const double share = fmax(frame - first, 0) / ((double)t->frames - first);
    return palpa_pose_at(t->center[0], t->center[1], t->center[2] - share * t->stroke);
}

typedef struct stage {
    palpa_world *world;
    palpa_body *body, *ball;
} stage;

static stage set_stage(bench *b, const bench_trial *t, palpa_integrator integrator)
{
    stage s = {.world = bench_world(b, integrator)};
    s.body = t->mesh.tet_count ? add_solid(b, s.world, t) : add_cloth(b, s.world, t);
    if (t->clamped)
        bench_check(b,
                    palpa_pin_box(s.body, (double[]){-1, -1, -1}, (double[]){CLAMP_WIDTH, 1, 1}));
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.friction = t->friction;
    if (t->floor) {
        palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
        shape.cells[0] = shape.cells[1] = 1;
        shape.extent[0] = shape.extent[1] = 2;
        add_obstacle(b, s.world, &shape, def);
    }
    if (t->radius > 0) {
        palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
        shape.radius = t->radius;
        def.type = t->stroke > 0 ? PALPA_KINEMATIC : PALPA_STATIC;
        def.pose = ball_pose(t, 0);
        s.ball = add_obstacle(b, s.world, &shape, def);
    }
    bench_check(b, palpa_prepare_world(s.world));
    return s;
}

static size_t numbers_in(const bench_trial *t)
{
    return 3 * t->mesh.vertex_count * t->frames;
}

/* Returns the positions at the end of each frame. */
static float *play(bench *b, const bench_trial *t, stage s, double step)
{
    const size_t count = t->mesh.vertex_count, steps = (size_t)fmax(round(BENCH_FRAME / step), 1);
    float *frames = bench_allocate(numbers_in(t), sizeof *frames);
    for (size_t frame = 0; frame < t->frames; frame++) {
        for (size_t i = 1; i <= steps; i++) {
            if (t->stroke > 0)
                bench_check(
                    b, palpa_move_body(s.ball,
                                       ball_pose(t, (double)frame + (double)i / (double)steps)));
            bench_check(b, palpa_step_world(s.world, BENCH_FRAME / (double)steps));
        }
        bench_check(b,
                    palpa_read_positions(s.body, palpa_floats(frames + 3 * count * frame, count)));
    }
    return frames;
}

static float *converged_frames(bench *b, const bench_trial *t)
{
    const size_t count = numbers_in(t);
    FILE *file = fopen(b->reference_file, "rb");
    if (file) {
        float *frames = bench_allocate(count, sizeof *frames);
        if (fread(frames, sizeof *frames, count + 1, file) != count || fclose(file) != 0)
            bench_fail("%s is a run of another scene", b->reference_file);
        return frames;
    }
    const stage s = set_stage(b, t, PALPA_EXPLICIT);
    float *frames = play(b, t, s, t->converged_step);
    palpa_destroy_world(s.world);
    bench_write_file(b->reference_file, frames, count * sizeof *frames);
    return frames;
}

static void report_error(bench *b, const bench_trial *t, const float *frames)
{
    float *converged = converged_frames(b, t);
    const size_t count = numbers_in(t);
    double sum = 0, largest = 0;
    for (size_t i = 0; i < count; i += 3) {
        const double *rest = t->mesh.vertices + i % (3 * t->mesh.vertex_count);
        double moved = 0;
        for (size_t k = 0; k < 3; k++) {
            sum += pow(frames[i + k] - converged[i + k], 2);
            moved += pow(converged[i + k] - rest[k], 2);
        }
        largest = fmax(largest, moved);
    }
    bench_report(b, "largest_displacement", sqrt(largest));
    bench_report(b, "error", sqrt(3 * sum / (double)count / largest));
    free(converged);
}

static void save_scene(const bench *b, const bench_trial *t)
{
    json_t *path = json_array();
    for (size_t frame = 0; frame <= t->frames; frame++) {
        const palpa_pose pose = ball_pose(t, (double)frame);
        const double *p = pose.position;
        json_array_append_new(path, json_pack("[fff]", p[0], p[1], p[2]));
    }
    json_t *scene =
        json_pack("{sf sf sf sf sf sf sf sf sb sf so sf}", "young", t->young, "poisson", t->poisson,
                  "density", t->density, "damping", t->damping, "friction", t->friction,
                  "thickness", t->thickness, "contact_thickness", t->contact_thickness, "clamp",
                  t->clamped ? CLAMP_WIDTH : -1.0, "floor", t->floor, "radius", t->radius, "path",
                  path, "frame", BENCH_FRAME);
    char *text = json_dumps(scene, 0);
    if (!text)
        bench_fail("out of host memory");
    bench_save_array(b, "json", text, strlen(text));
    free(text);
    json_decref(scene);
    const palpa_mesh *m = &t->mesh;
    bench_save_array(b, "vertices", m->vertices, 3 * m->vertex_count * sizeof(double));
    bench_save_array(b, "cells", m->tet_count ? m->tets : m->triangles,
                     (m->tet_count ? 4 * m->tet_count : 3 * m->triangle_count) * sizeof(uint32_t));
}

/* palpa moves a little mass to slivers, which allows longer steps. The peers get that gain too. */
static void save_masses(const bench *b, palpa_body *body, size_t count)
{
    double *masses = bench_allocate(count, sizeof *masses);
    bench_check(b, palpa_read_masses(body, palpa_doubles(masses, count)));
    bench_save_array(b, "masses", masses, count * sizeof *masses);
    free(masses);
}

void bench_run_trial(bench *b, bench_trial *t)
{
    if (!(b->step == 0 || (b->step >= 1e-7 && b->step <= BENCH_FRAME)))
        bench_fail("--step is %g, but must be from 1e-7 to %g", b->step, BENCH_FRAME);
    const double step = b->step > 0 ? b->step : BENCH_FRAME;
    const double duration = BENCH_FRAME * (double)t->frames;
    save_scene(b, t);

    const stage s = set_stage(b, t, (palpa_integrator)b->integrator);
    save_masses(b, s.body, t->mesh.vertex_count);
    const double began = bench_now_ms();
    const clock_t cpu_began = clock();
    float *frames = play(b, t, s, step);
    bench_report(b, "seconds_per_second", (bench_now_ms() - began) / 1e3 / duration);
    bench_report(b, "cpu_per_second", (double)(clock() - cpu_began) / CLOCKS_PER_SEC / duration);
    bench_report(b, "step", step);
    bench_report_stages(b, s.world);
    palpa_destroy_world(s.world);

    bench_save_array(b, "frames", frames, numbers_in(t) * sizeof *frames);
    if (b->reference_file)
        report_error(b, t, frames);
    free(frames);
    palpa_free_mesh(&t->mesh);
}
