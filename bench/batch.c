/* 256 scenes, each with a soft block of 576 tets and a floor, are stepped as one batch. Then each
 * is stepped in a world of its own, which must end in the same state. In "drop" the block falls on
 * the floor. In "press" it lies there, and a tool presses and rubs it while a free box lands on it.
 * The scenes differ in material, poses and paths. A step includes what a learner does round it:
 * setting the tool's target, and reading the block's wrench and positions. */
#include <stdlib.h>
#include <string.h>

#include "support/soft.h"

#define STEP 0.01

enum {
    SCENES = 256,
    STEPS = 20
};

typedef struct stage {
    palpa_world *world;
    palpa_body *block, *tool, *box; /* the last two are NULL in a drop */
    size_t vertex_count;
} stage;

typedef struct variant {
    double young, friction, depth, sway, height, x, y;
} variant;

static palpa_mesh make_mesh(palpa_shape_def shape)
{
    palpa_mesh mesh;
    palpa_error error;
    if (palpa_make_shape(&shape, &mesh, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    return mesh;
}

static palpa_body *add_rigid(bench *b, palpa_world *world, palpa_shape_def shape,
                             palpa_body_type type, double scale)
{
    palpa_mesh mesh = make_mesh(shape);
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = type;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.scale = scale;
    palpa_body *body = NULL;
    bench_check(b, palpa_add_rigid_body(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

static palpa_shape_def shape_of(palpa_shape kind, uint32_t x, uint32_t y, uint32_t z)
{
    palpa_shape_def shape = palpa_default_shape_def(kind);
    memcpy(shape.cells, (uint32_t[]){x, y, z}, sizeof shape.cells);
    return shape;
}

static stage build(bench *b, bool presses)
{
    stage s = {0};
    bench_check(b, palpa_create_world(b->context, NULL, &s.world));
    palpa_shape_def shape = shape_of(PALPA_BOX, 4, 4, 3);
    shape.solid = true;
    memcpy(shape.extent, (double[]){0.1, 0.1, 0.06}, sizeof shape.extent);
    palpa_mesh mesh = make_mesh(shape);
    palpa_soft_body_def def = bench_tissue(&mesh);
    def.pose = palpa_pose_at(0, 0, 0.0302);
    def.damping = 2;
    bench_check(b, palpa_add_soft_body(s.world, &def, &s.block));
    s.vertex_count = mesh.vertex_count;
    palpa_free_mesh(&mesh);
    add_rigid(b, s.world, shape_of(PALPA_SHEET, 1, 1, 0), PALPA_STATIC, 1);
    if (!presses)
        return s;
    s.tool = add_rigid(b, s.world, shape_of(PALPA_TOOL, 8, 1, 0), PALPA_KINEMATIC, 1);
    s.box = add_rigid(b, s.world, shape_of(PALPA_BOX, 1, 1, 1), PALPA_RIGID, 0.02);
    return s;
}

static variant variant_of(size_t scene)
{
    uint64_t counter = 1000 * scene;
    double r[7];
    for (size_t i = 0; i < 7; i++)
        r[i] = bench_uniform(&counter);
    return (variant){1e4 + 1e4 * r[0],   0.2 + 0.6 * r[1],    0.005 + 0.01 * r[2],
                     0.02 * r[3] - 0.01, 0.072 + 0.02 * r[4], -0.03 + 0.02 * r[5],
                     0.04 * r[6] - 0.02};
}

static palpa_pose tool_pose(variant v, int step)
{
    const double share = (double)step / STEPS;
    return palpa_pose_at(v.x, v.y + v.sway * share, 0.062 - v.depth * share);
}

/* Lifts the block, tilted, and throws it sideways. */
static void toss(bench *b, palpa_body *block, size_t count, variant v)
{
    double *vectors = bench_allocate(count, sizeof(double[3]));
    const palpa_pose pose = {{0, 0, v.height - 0.062}, {1, 2 * v.sway, v.y, 0}};
    bench_check(b, palpa_read_positions(block, palpa_doubles(vectors, count)));
    for (size_t i = 0; i < count; i++)
        palpa_place_point(pose, vectors + 3 * i, vectors + 3 * i);
    bench_check(b, palpa_set_positions(block, palpa_doubles(vectors, count)));
    for (size_t i = 0; i < 3 * count; i++)
        vectors[i] = i % 3 == 0 ? 10 * v.depth : 0;
    bench_check(b, palpa_set_velocities(block, palpa_doubles(vectors, count)));
    free(vectors);
}

static void vary(bench *b, const stage *s, size_t scene, variant v)
{
    palpa_body *block = palpa_batch_body(s->block, scene);
    palpa_material material = {.size = sizeof material};
    bench_check(b, palpa_read_material(block, &material));
    material.young = v.young;
    material.friction = v.friction;
    bench_check(b, palpa_set_material(block, &material));
    if (!s->tool) {
        toss(b, block, s->vertex_count, v);
        return;
    }
    bench_check(b, palpa_place_body(palpa_batch_body(s->tool, scene), tool_pose(v, 0), NULL, NULL));
    bench_check(b, palpa_place_body(palpa_batch_body(s->box, scene),
                                    palpa_pose_at(0.027, -v.y, v.height), NULL, NULL));
}

/* The world's scenes are those from `first` on. Returns the milliseconds. */
static double run(bench *b, const stage *s, size_t first, uint64_t *hashes)
{
    const size_t count = palpa_batch_size(s->world);
    palpa_pose *poses = bench_allocate(count, sizeof *poses);
    palpa_wrench *wrenches = bench_allocate(count, sizeof *wrenches);
    float *positions = bench_allocate(count * s->vertex_count, sizeof(float[3]));
    bench_check(b, palpa_prepare_world(s->world));
    const double began = bench_now_ms();
    for (int step = 1; step <= STEPS; step++) {
        for (size_t k = 0; k < count; k++)
            poses[k] = tool_pose(variant_of(first + k), step);
        if (s->tool)
            bench_check(b, palpa_move_batch(s->tool, NULL, palpa_doubles(poses->position, count)));
        bench_check(b, palpa_step_world(s->world, STEP));
        bench_check(
            b, palpa_read_batch_wrenches(s->block, NULL, palpa_doubles(wrenches->force, count)));
        bench_check(b, palpa_read_batch_positions(
                           s->block, NULL, palpa_floats(positions, count * s->vertex_count)));
    }
    const double ms = bench_now_ms() - began;
    bench_check(b, palpa_hash_batch(s->world, NULL, hashes, count));
    free(poses);
    free(wrenches);
    free(positions);
    return ms;
}

static double run_singly(bench *b, bool presses, const uint64_t *expected)
{
    double ms = 0;
    for (size_t k = 0; k < SCENES; k++) {
        const stage s = build(b, presses);
        uint64_t hash = 0;
        vary(b, &s, 0, variant_of(k));
        ms += run(b, &s, k, &hash);
        if (hash != expected[k])
            bench_fail("scene %zu ends in another state when it is alone", k);
        palpa_destroy_world(s.world);
    }
    return ms;
}

static void time_snapshots(bench *b, const char *part, const stage *s)
{
    palpa_snapshot snapshot = {0};
    double began = bench_now_ms();
    bench_check(b, palpa_save_world(s->world, NULL, &snapshot));
    bench_report_part(b, part, "save_ms", bench_now_ms() - began);
    began = bench_now_ms();
    bench_check(b, palpa_restore_world(s->world, snapshot.bytes, snapshot.size, NULL));
    bench_check(b, palpa_finish(b->context));
    bench_report_part(b, part, "restore_ms", bench_now_ms() - began);
    bench_report_part(b, part, "snapshot_bytes", (double)snapshot.size);
    palpa_free_snapshot(&snapshot);
}

/* So that no compiling is timed. */
static void warm_up(bench *b)
{
    uint64_t hashes[8];
    const stage s = build(b, true);
    bench_check(b, palpa_grow_batch(s.world, 0, 7));
    for (size_t k = 0; k < 8; k++)
        vary(b, &s, k, variant_of(k));
    run(b, &s, 0, hashes);
    palpa_destroy_world(s.world);
}

static void compare(bench *b, const char *part, bool presses)
{
    const stage s = build(b, presses);
    const double began = bench_now_ms();
    bench_check(b, palpa_grow_batch(s.world, 0, SCENES - 1));
    bench_check(b, palpa_finish(b->context));
    bench_report_part(b, part, "clone_ms", bench_now_ms() - began);
    for (size_t k = 0; k < SCENES; k++)
        vary(b, &s, k, variant_of(k));

    uint64_t hashes[SCENES];
    const double together = run(b, &s, 0, hashes);
    const palpa_world_stats stats = bench_stats(b, s.world);
    bench_report_part(b, part, "substeps", (double)stats.substeps);
    bench_report_part(b, part, "integrate_ms", stats.integrate_ms);
    bench_report_part(b, part, "contact_ms", stats.contact_ms);
    bench_report_part(b, part, "search_ms", stats.search_ms);
    bench_report_part(b, part, "other_ms", stats.other_ms);
    time_snapshots(b, part, &s);
    palpa_destroy_world(s.world);
    const double singly = run_singly(b, presses, hashes);
    bench_report_part(b, part, "batch_ms", together);
    bench_report_part(b, part, "singly_ms", singly);
    bench_report_part(b, part, "scene_steps_per_second", SCENES * STEPS * 1e3 / together);
    bench_report_part(b, part, "speedup", singly / together);
}

void run_benchmark(bench *b)
{
    warm_up(b);
    compare(b, "drop", false);
    compare(b, "press", true);
}
