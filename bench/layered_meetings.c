/* What other bodies cost a layered one, in ms for each frame at 60 a second. A tyre of 3,000 nodes
 * rolls on a floor: alone, with a box far away, over a rug, and over a loose plank. */
#include "support/bench.h"

#define FRAME (1.0 / 60)
#define RADIUS 0.3

enum {
    FRAMES = 30
};

static void add_box(bench *b, palpa_world *world, palpa_body_type type, double width, double x,
                    double z)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.extent[0] = shape.extent[1] = width, shape.extent[2] = 0.02;
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 1;
    palpa_mesh mesh = bench_shape(&shape);
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = type;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.pose = palpa_pose_at(x, 0, z);
    bench_check(b, palpa_add_rigid_body(world, &def, NULL));
    palpa_free_mesh(&mesh);
}

static void add_rug(bench *b, palpa_world *world, double x)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.extent[0] = shape.extent[1] = 0.3;
    shape.cells[0] = shape.cells[1] = 10;
    palpa_mesh mesh = bench_shape(&shape);
    palpa_cloth_def def = palpa_default_cloth_def();
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.pose = palpa_pose_at(x, 0, 0.001);
    def.thickness = 0.002, def.young = 1e5;
    bench_check(b, palpa_add_cloth(world, &def, NULL));
    palpa_free_mesh(&mesh);
}

/* The partner is a free box or a cloth; static is for none. */
static void roll(bench *b, const char *part, const palpa_skin *skin, palpa_body_type partner,
                 double x)
{
    palpa_world_def settings = palpa_default_world_def();
    settings.max_substep = FRAME;
    palpa_world *world = NULL;
    bench_check(b, palpa_create_world(b->context, &settings, &world));
    palpa_layered_def def = palpa_default_layered_def();
    def.skin = skin;
    def.pose = palpa_pose_at(0, 0, RADIUS + 0.001);
    def.velocity[0] = 1, def.spin[1] = 1 / RADIUS;
    def.young = 1e6, def.friction = 1;
    palpa_body *tyre = NULL;
    bench_check(b, palpa_add_layered_body(world, &def, &tyre));
    add_box(b, world, PALPA_STATIC, 8, 0, -0.01);
    if (partner == PALPA_RIGID)
        add_box(b, world, PALPA_RIGID, 0.3, x, 0.011);
    if (partner == PALPA_CLOTH)
        add_rug(b, world, x);
    bench_check(b, palpa_step_world(world, FRAME));
    const double began = bench_now_ms();
    for (int frame = 0; frame < FRAMES; frame++)
        bench_check(b, palpa_step_world(world, FRAME));
    bench_report_part(b, part, "ms", (bench_now_ms() - began) / FRAMES);
    palpa_body_state state = {.size = sizeof state};
    bench_check(b, palpa_read_body_state(tyre, &state));
    if (state.center[0] < 0.35)
        bench_fail("%s: the tyre has rolled only %g m", part, state.center[0]);
    palpa_destroy_world(world);
}

void run_benchmark(bench *b)
{
    palpa_skin_shape_def shape = palpa_default_skin_shape_def(PALPA_TYRE_SKIN);
    shape.node_count = 3000;
    palpa_skin *skin = NULL;
    palpa_error error;
    if (palpa_make_skin(&shape, &skin, NULL, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    roll(b, "alone", skin, PALPA_STATIC, 0);
    roll(b, "far_box", skin, PALPA_RIGID, 3);
    roll(b, "rug", skin, PALPA_CLOTH, 0.28);
    roll(b, "plank", skin, PALPA_RIGID, 0.28);
    palpa_destroy_skin(skin);
}
