#include "support/batches.h"

static palpa_body *add_box(const playground *p, const char *name, palpa_body_type type, dvec half,
                           dvec at, size_t resolution)
{
    palpa_mesh mesh = box_mesh(dvec_scale(half, -1), half, 0);
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.name = name;
    def.type = type;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.pose = palpa_pose_at(at.x, at.y, at.z);
    def.field_resolution = resolution;
    palpa_body *body = NULL;
    ASSERT_OK(p->context, palpa_add_rigid_body(p->world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

static palpa_body *add_block(const playground *p, const char *name, dvec min, double side,
                             palpa_soft_body_def def)
{
    palpa_mesh mesh = box_mesh(min, dvec_add(min, (dvec){side, side, side}), side / 2);
    def.name = name;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.tets = palpa_indices(mesh.tets, mesh.tet_count);
    palpa_body *body = NULL;
    ASSERT_OK(p->context, palpa_add_soft_body(p->world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

static palpa_body *add_hanging_cloth(const playground *p)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.cells[0] = shape.cells[1] = 3;
    palpa_mesh mesh = shape_mesh(shape);
    palpa_cloth_def def = palpa_default_cloth_def();
    def.name = "cloth";
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.scale = 0.1;
    def.pose = palpa_pose_at(0.05, 0.3, 0.003);
    def.young = 1e4;
    palpa_body *body = NULL;
    const uint32_t corner = 0;
    ASSERT_OK(p->context, palpa_add_cloth(p->world, &def, &body));
    ASSERT_OK(p->context, palpa_pin_vertices(body, palpa_indices(&corner, 1)));
    palpa_free_mesh(&mesh);
    return body;
}

playground make_playground(palpa_context *context, int integrator)
{
    playground p = {.context = context};
    palpa_world_def def = palpa_default_world_def();
    def.integrator =
        (palpa_integrator[]){PALPA_EXPLICIT, PALPA_IMPLICIT, PALPA_AUTOMATIC}[integrator];
    ASSERT_OK(context, palpa_create_world(context, &def, &p.world));
    p.floor = add_box(&p, "floor", PALPA_STATIC, (dvec){0.5, 0.5, 0.05}, (dvec){0, 0, -0.05}, 0);
    p.block = add_block(&p, "block", (dvec){0, 0, 0}, 0.1, material(2e4, 0.4, 1));
    p.box = add_box(&p, "box", PALPA_RIGID, (dvec){0.02, 0.02, 0.01}, (dvec){0.05, 0.05, 0.12}, 0);
    p.tool = add_box(&p, "tool", PALPA_KINEMATIC, (dvec){0.01, 0.01, 0.01},
                     (dvec){-0.011, 0.04, 0.06}, 0);
    p.slab = add_box(&p, "slab", PALPA_STATIC, (dvec){0.06, 0.06, 0.03}, (dvec){0.3, 0, 0.03}, 8);
    palpa_soft_body_def springs = material(1e4, 0.3, 0);
    springs.model = PALPA_SPRINGS;
    springs.contact_method = PALPA_SPHERICAL;
    p.springs = add_block(&p, "springs", (dvec){0.275, -0.025, 0.0605}, 0.05, springs);
    p.cloth = add_hanging_cloth(&p);
    const uint32_t corner = 15;
    palpa_tie_def tie = palpa_default_tie_def();
    tie.vertices = palpa_indices(&corner, 1);
    ASSERT_OK(context, palpa_tie_bodies(p.cloth, p.slab, &tie, NULL));
    return p;
}

void vary_scene(const playground *p, size_t scene, int variant)
{
    palpa_body *block = palpa_batch_body(p->block, scene);
    palpa_material stuff = {.size = sizeof stuff};
    ASSERT_OK(p->context, palpa_read_material(block, &stuff));
    stuff.young = 1e4 * (1 + variant % 5);
    stuff.density = 800 + 100 * (variant % 4);
    stuff.friction = 0.1 * (1 + variant % 7);
    stuff.viscosity = variant % 3 == 1 ? 1e-4 : 0;
    ASSERT_OK(p->context, palpa_set_material(block, &stuff));

    palpa_pose pose = palpa_pose_at(0.04 + 0.003 * (variant % 8), 0.05, 0.115);
    pose.rotation[1] = 0.01 * (variant % 6);
    const double velocity[3] = {0, 0.05, -0.2 - 0.3 * (variant % 4)}, spin[3] = {0, 0, variant};
    ASSERT_OK(p->context, palpa_place_body(palpa_batch_body(p->box, scene), pose, velocity, spin));
    const uint32_t vertex = 3;
    const double force[3] = {0.02 * (variant % 3), 0, 0};
    if (variant % 2)
        ASSERT_OK(p->context, palpa_set_forces(palpa_batch_body(p->springs, scene),
                                               palpa_indices(&vertex, 1), palpa_doubles(force, 1)));
}

playground make_batch(palpa_context *context, int integrator, size_t scenes)
{
    const playground p = make_playground(context, integrator);
    ASSERT_OK(context, palpa_grow_batch(p.world, 0, scenes - 1));
    for (size_t k = 0; k < scenes; k++)
        vary_scene(&p, k, (int)k);
    return p;
}

void drive_scene(const playground *p, size_t scene, int variant, int step)
{
    const double way = 2e-4 * (1 + variant % 3) * (step + 1);
    ASSERT_OK(p->context, palpa_move_body(palpa_batch_body(p->tool, scene),
                                          palpa_pose_at(-0.011 + way, 0.04, 0.06)));
    const uint32_t corner = 0;
    const double target[3] = {0, 0.25, 0.003 + way};
    palpa_body *cloth = palpa_batch_body(p->cloth, scene);
    if (step % 3 != 2 && cloth)
        ASSERT_OK(p->context,
                  palpa_move_pins(cloth, palpa_indices(&corner, 1), palpa_doubles(target, 1)));
}

void play(const playground *p, int first_variant, int first, int end)
{
    for (int step = first; step < end; step++) {
        for (size_t k = 0; k < palpa_batch_size(p->world); k++)
            drive_scene(p, k, first_variant + (int)k, step);
        ASSERT_OK(p->context, palpa_step_world(p->world, PLAY_STEP));
    }
}

uint64_t scene_hash(const playground *p, size_t scene)
{
    const uint32_t number = (uint32_t)scene;
    const palpa_array one = palpa_indices(&number, 1);
    uint64_t hash = 0;
    ASSERT_OK(p->context, palpa_hash_batch(p->world, &one, &hash, 1));
    return hash;
}

uint64_t lone_hash(int integrator, int variant, int steps)
{
    const playground p = make_playground(test_context(), integrator);
    vary_scene(&p, 0, variant);
    play(&p, variant, 0, steps);
    const uint64_t hash = world_hash(p.world);
    palpa_destroy_world(p.world);
    return hash;
}
