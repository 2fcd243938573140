/* Seven worlds: a probe presses a block between a floor and a field, a viscous block and its copy
 * fly with a moving pin, a block is damped to rest, one body of each material is crumpled, a
 * cloth is caught between a block and a brick that are tied, a haptic tool is pushed on a
 * block, and a chain falls on one. */
#include <stdlib.h>

#include "dynamics/elements/matrix.h"
#include "dynamics/motion.h"
#include "palpa/batch.h"
#include "palpa/haptics.h"
#include "palpa/jointed.h"
#include "palpa/robot_shapes.h"
#include "palpa/shapes.h"
#include "palpa/snapshot.h"
#include "palpa/tie.h"
#include "tune/workload.h"

static palpa_status add_rigid(palpa_context *context, palpa_world *world, palpa_shape_def shape,
                              palpa_body_type type, palpa_pose pose, palpa_body **body)
{
    palpa_mesh mesh;
    PAL_TRY(palpa_make_shape(&shape, &mesh, pal_error(context)));
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = type;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.pose = pose;
    def.field_resolution = shape.shape == PALPA_BOX && type == PALPA_STATIC ? 6 : 0;
    const palpa_status status = palpa_add_rigid_body(world, &def, body);
    palpa_free_mesh(&mesh);
    return status;
}

/* A block of side `side`, standing on z = 0. */
static palpa_status add_block(palpa_context *context, palpa_world *world, uint32_t cells,
                              double side, palpa_soft_body_def def, palpa_body **body)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.solid = true;
    shape.cells[0] = shape.cells[1] = shape.cells[2] = cells;
    palpa_mesh mesh;
    PAL_TRY(palpa_make_shape(&shape, &mesh, pal_error(context)));
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.tets = palpa_indices(mesh.tets, mesh.tet_count);
    def.scale = side;
    def.pose.position[2] += side / 2;
    const palpa_status status = palpa_add_soft_body(world, &def, body);
    palpa_free_mesh(&mesh);
    return status;
}

static palpa_status hash_results(palpa_world *world, palpa_body *block, uint64_t *hash)
{
    uint64_t state_hash = 0;
    palpa_body_state state = {.size = sizeof state};
    PAL_TRY(palpa_hash_world(world, &state_hash));
    PAL_TRY(palpa_read_body_state(block, &state));
    const palpa_wrench wrench = palpa_body_wrench(block);
    const double measures[] = {state.volume, state.max_speed, (double)state.inverted_tets};
    pal_hash_bytes(hash, &state_hash, sizeof state_hash);
    pal_hash_bytes(hash, &wrench, sizeof wrench);
    pal_hash_bytes(hash, measures, sizeof measures);
    return PALPA_OK;
}

/* A snapshot must be the same on every device, and all of it must be taken back. */
static palpa_status hash_snapshot(palpa_world *world, uint64_t *hash)
{
    palpa_snapshot snapshot = {0};
    PAL_TRY(palpa_save_world(world, NULL, &snapshot));
    pal_hash_bytes(hash, snapshot.bytes, snapshot.size);
    const palpa_status status = palpa_restore_world(world, snapshot.bytes, snapshot.size, NULL);
    palpa_free_snapshot(&snapshot);
    return status;
}

static palpa_status press(palpa_context *context, palpa_world *world, pal_job_size size,
                          uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.young = 3000;
    def.damping = 5;
    def.contact_thickness = 1e-3;
    def.contact_method = PALPA_SPHERICAL;
    palpa_body *block = NULL, *probe = NULL;
    PAL_TRY(add_block(context, world, tiny ? 1 : 12, 0.1, def, &block));
    PAL_TRY(add_rigid(context, world, palpa_default_shape_def(PALPA_SHEET), PALPA_STATIC,
                      palpa_pose_at(0.02, 0, 0), NULL));
    PAL_TRY(add_rigid(context, world, palpa_default_shape_def(PALPA_BOX), PALPA_STATIC,
                      palpa_pose_at(0.5505, 0, 0.5), NULL));
    palpa_shape_def tool = palpa_default_shape_def(PALPA_TOOL);
    if (tiny) {
        tool.cells[0] = 4;
        tool.cells[1] = 1;
    }
    PAL_TRY(add_rigid(context, world, tool, PALPA_KINEMATIC, palpa_pose_at(0.01, 0.02, 0.1011),
                      &probe));

    const int steps = tiny ? 2 : 5;
    for (int i = 1; i <= steps; i++) {
        palpa_pose pose = palpa_pose_at(0.01 + 2e-4 * i, 0.02, 0.1011 - (tiny ? 3e-4 : 1e-3) * i);
        pose.rotation[3] = 0.002 * i;
        PAL_TRY(palpa_move_body(probe, pose));
        if (i == 2)
            PAL_TRY(hash_snapshot(world, hash));
        PAL_TRY(palpa_step_world(world, tiny ? 0.002 : 0.008));
    }
    return hash_results(world, block, hash);
}

/* Fast enough for its frame to follow it. */
static palpa_status drag(palpa_context *context, palpa_world *world, pal_job_size size,
                         uint64_t *hash)
{
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.young = 3000;
    def.model = PALPA_SPRINGS;
    def.viscosity = 1e-4;
    def.velocity[0] = 40;
    palpa_body *block = NULL;
    PAL_TRY(add_block(context, world, size == PAL_TINY ? 2 : 12, 0.1, def, &block));
    const uint32_t corner = 0, other = 1;
    const double force[3] = {0, 0.01, 0}, target[3] = {0.07, -0.05, 0};
    PAL_TRY(palpa_pin_vertices(block, palpa_indices(&corner, 1)));
    PAL_TRY(palpa_move_pins(block, palpa_indices(&corner, 1), palpa_doubles(target, 1)));
    PAL_TRY(palpa_set_forces(block, palpa_indices(&other, 1), palpa_doubles(force, 1)));
    PAL_TRY(palpa_grow_batch(world, 0, 1));
    for (int i = 0; i < 2; i++)
        PAL_TRY(palpa_step_world(world, 0.002));
    return hash_results(world, block, hash);
}

/* Drag takes every velocity down through the range where some devices flush denormals. */
static palpa_status settle(palpa_context *context, palpa_world *world, pal_job_size size,
                           uint64_t *hash)
{
    (void)size;
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.young = 1e5;
    def.poisson = 0.3;
    def.damping = 1500;
    def.velocity[0] = 1;
    palpa_body *block = NULL;
    PAL_TRY(add_block(context, world, 1, 0.1, def, &block));
    PAL_TRY(palpa_step_world(world, 0.08));
    return hash_results(world, block, hash);
}

static palpa_status add_cloth(palpa_context *context, palpa_world *world, uint32_t cells,
                              palpa_body **body)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.cells[0] = shape.cells[1] = cells;
    palpa_mesh mesh;
    PAL_TRY(palpa_make_shape(&shape, &mesh, pal_error(context)));
    palpa_cloth_def def = palpa_default_cloth_def();
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.scale = 0.1;
    def.pose.position[2] = 1;
    def.young = 2000;
    def.viscosity = 1e-5;
    def.self_contact = false;
    const palpa_status status = palpa_add_cloth(world, &def, body);
    palpa_free_mesh(&mesh);
    return status;
}

/* Moves the vertices by up to about a cell, which turns some elements inside out, and hashes the
 * stresses. */
static palpa_status shake(palpa_body *body, uint64_t *hash)
{
    const size_t vertices = body->vertex_count, cells = body->soft.elements.runs[0].count;
    double *numbers = calloc(3 * vertices + 12 * cells, sizeof *numbers);
    if (!numbers)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    for (size_t i = 0; i < 3 * vertices; i++)
        numbers[i] = body->soft.rest[i] + body->soft.mean_edge * (double)(i * i % 17) / 20;
    double *tensors = numbers + 3 * vertices;
    palpa_status status = palpa_set_positions(body, palpa_doubles(numbers, vertices));
    if (status == PALPA_OK)
        status = palpa_read_stresses(body, palpa_doubles(tensors, cells),
                                     palpa_doubles(tensors + 6 * cells, cells), (palpa_array){0});
    pal_hash_bytes(hash, tensors, 12 * cells * sizeof *tensors);
    free(numbers);
    return status;
}

static bool any_scene(const pal_scene *scene)
{
    return scene != NULL;
}

static palpa_status hash_matrix(palpa_world *world, uint64_t *hash)
{
    PAL_TRY(pal_queue_constants(world, any_scene));
    PAL_TRY(pal_queue_blocks(world, world->states[PAL_NOW]));
    const size_t size = world->matrix.row_count * sizeof(block_row);
    void *blocks = calloc(size, 1);
    if (!blocks)
        return PAL_NO_MEMORY(pal_error(world->context));
    const palpa_status status = pal_read(world->context, world->matrix.blocks, 0, size, blocks);
    pal_hash_bytes(hash, blocks, size);
    free(blocks);
    return status;
}

static palpa_status crumple(palpa_context *context, palpa_world *world, pal_job_size size,
                            uint64_t *hash)
{
    palpa_body *bodies[4] = {NULL};
    for (int model = PALPA_SPRINGS; model <= PALPA_NEO_HOOKEAN; model++) {
        palpa_soft_body_def def = palpa_default_soft_body_def();
        def.model = (palpa_material_model)model;
        def.young = 3000;
        def.poisson = 0.3;
        def.viscosity = 1e-5;
        def.self_contact = false;
        def.preloaded = model == PALPA_COROTATED;
        def.pose.position[0] = 0.3 * model;
        PAL_TRY(add_block(context, world, size == PAL_TINY ? 1 : 6, 0.1, def, &bodies[model]));
    }
    PAL_TRY(add_cloth(context, world, size == PAL_TINY ? 2 : 20, &bodies[3]));
    PAL_TRY(palpa_prepare_world(world));
    for (size_t i = 0; i < PAL_LENGTH(bodies); i++)
        PAL_TRY(shake(bodies[i], hash));
    PAL_TRY(hash_matrix(world, hash));
    PAL_TRY(palpa_step_world(world, 0.002));
    return hash_results(world, bodies[PALPA_NEO_HOOKEAN], hash);
}

/* The block is thick beside its triangles, and so has pairs with itself. */
static palpa_status pile(palpa_context *context, palpa_world *world, pal_job_size size,
                         uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.young = 3000;
    def.contact_thickness = 0.01;
    def.pose = palpa_pose_at(0.01, 0.02, 0.89);
    def.velocity[2] = 1;
    palpa_body *block = NULL, *brick = NULL;
    PAL_TRY(add_block(context, world, tiny ? 1 : 2, 0.1, def, &block));
    PAL_TRY(add_cloth(context, world, tiny ? 1 : 3, NULL));
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.extent[0] = shape.extent[1] = shape.extent[2] = 0.04;
    PAL_TRY(add_rigid(context, world, shape, PALPA_RIGID, palpa_pose_at(0, 0, 0), &brick));
    PAL_TRY(palpa_place_body(brick, palpa_pose_at(0.013, 0.002, 1.0205), (double[]){0.1, 0, -0.5},
                             (double[]){3, 2, 1}));
    palpa_tie_def tie = palpa_default_tie_def();
    tie.vertices = palpa_indices((uint32_t[]){0}, 1);
    PAL_TRY(palpa_tie_bodies(block, brick, &tie, NULL));
    PAL_TRY(palpa_step_world(world, tiny ? 0.0005 : 0.01));
    return hash_results(world, brick, hash);
}

static palpa_status wield(palpa_haptics *haptics, const palpa_tool_def *def, int steps,
                          uint64_t *hash)
{
    palpa_tool *tool = NULL;
    PAL_TRY(palpa_add_tool(haptics, def, &tool));
    PAL_TRY(palpa_prepare_haptics(haptics));
    for (int i = 1; i <= 2 * steps; i++) {
        palpa_handle handle = {palpa_pose_at(1e-4 * i, 0, 0.1054 - 3e-4 * i), 0.4 - 0.01 * i};
        handle.pose.rotation[2] = 0.001 * i;
        const palpa_feedback felt = palpa_tick(tool, handle, 0.001);
        pal_hash_bytes(hash, felt.force, sizeof felt.force);
        if (i % 2 == 0)
            PAL_TRY(palpa_step_haptics(haptics, 0.002));
    }
    return PALPA_OK;
}

/* It has its weight, a jaw and a trocar, and its springs reach their limits. */
static palpa_status poke(palpa_context *context, palpa_world *world, pal_job_size size,
                         uint64_t *hash)
{
    palpa_soft_body_def soft = palpa_default_soft_body_def();
    soft.young = 3000;
    soft.self_contact = false;
    palpa_body *block = NULL;
    PAL_TRY(add_block(context, world, 1, 0.1, soft, &block));
    palpa_tool_def def = palpa_default_tool_def();
    def.device.max_force = 0.2;
    def.jaws[0] = (palpa_jaw){NULL, {0.01, 0, 0.005}, {0, 1, 0}};
    def.jaw_angle = 0.4;
    def.max_jaw_torque = 0.005;
    def.has_trocar = def.has_weight = true;
    def.trocar[2] = 0.2;
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.extent[0] = shape.extent[1] = shape.extent[2] = 0.01;
    PAL_TRY(add_rigid(context, world, shape, PALPA_RIGID, palpa_pose_at(0, 0, 0.1054), &def.body));
    PAL_TRY(add_rigid(context, world, shape, PALPA_RIGID, palpa_pose_at(0.015, 0, 0.11),
                      &def.jaws[0].body));
    palpa_haptics *haptics = NULL;
    PAL_TRY(palpa_create_haptics(world, &haptics));
    palpa_status status = wield(haptics, &def, size == PAL_TINY ? 2 : 5, hash);
    if (status == PALPA_OK)
        status = hash_results(world, block, hash);
    palpa_destroy_haptics(haptics);
    return status;
}

/* A free box lands on a stiff block, which slides on a floor. The second step launches each stage
 * of the linear solver, as a large scene would. */
static palpa_status stiffen(palpa_context *context, palpa_world *world, pal_job_size size,
                            uint64_t *hash)
{
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.young = 2e7;
    def.poisson = 0.3;
    def.viscosity = 1e-4;
    def.self_contact = false;
    def.contact_thickness = 1e-3;
    def.pose.position[2] = 1e-3;
    def.velocity[0] = 0.1;
    palpa_body *block = NULL;
    PAL_TRY(add_block(context, world, size == PAL_TINY ? 1 : 12, 0.1, def, &block));
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.cells[0] = shape.cells[1] = 1;
    PAL_TRY(add_rigid(context, world, shape, PALPA_STATIC, palpa_pose_at(0.2, 0, 0), NULL));
    shape = palpa_default_shape_def(PALPA_BOX);
    shape.extent[0] = shape.extent[1] = shape.extent[2] = 0.02;
    PAL_TRY(
        add_rigid(context, world, shape, PALPA_RIGID, palpa_pose_at(0.02, -0.02, 0.1121), NULL));
    for (int i = 0; i < 2; i++) {
        world->implicit.linear.avoids_groups = i;
        PAL_TRY(palpa_step_world(world, size == PAL_TINY ? 0.004 : 0.01));
    }
    return hash_results(world, block, hash);
}

static palpa_status drop_chain(palpa_context *context, palpa_world *world, const palpa_robot *robot,
                               palpa_jointed_body **chain, uint64_t *hash)
{
    palpa_soft_body_def soft = palpa_default_soft_body_def();
    soft.young = 3000;
    palpa_body *block = NULL;
    PAL_TRY(add_block(context, world, 1, 0.1, soft, &block));
    palpa_jointed_def def = palpa_default_jointed_def();
    def.pose = (palpa_pose){{-0.02, 0.01, 0.12}, {0.5, -0.5, -0.5, 0.5}};
    def.contact_thickness = 1e-3;
    def.v = (double[7]){0, 1};
    PAL_TRY(palpa_add_jointed_body(world, robot, &def, chain));
    PAL_TRY(palpa_step_world(world, 0.006));
    return hash_results(world, block, hash);
}

/* Its links have too many triangles for the tiny size, and it launches no kernel of its own. */
static palpa_status swing(palpa_context *context, palpa_world *world, pal_job_size size,
                          uint64_t *hash)
{
    if (size == PAL_TINY)
        return PALPA_OK;
    palpa_robot_shape_def def = palpa_default_robot_shape_def(PALPA_CHAIN);
    def.count = 2;
    def.floats = true;
    def.radius = 0.018;
    palpa_robot *robot = NULL;
    PAL_TRY(palpa_make_robot(&def, &robot, pal_error(context)));
    palpa_jointed_body *chain = NULL;
    const palpa_status status = drop_chain(context, world, robot, &chain, hash);
    if (chain)
        palpa_remove_jointed_body(chain);
    palpa_destroy_robot(robot);
    return status;
}

typedef palpa_status job(palpa_context *, palpa_world *, pal_job_size, uint64_t *);

static palpa_status run_job(palpa_context *context, job *run, palpa_integrator integrator,
                            pal_job_size size, uint64_t *hash)
{
    palpa_world_def def = palpa_default_world_def();
    def.integrator = integrator;
    if (run == settle)
        def.gravity[2] = 0;
    palpa_world *world = NULL;
    PAL_TRY(palpa_create_world(context, &def, &world));
    const palpa_status status = run(context, world, size, hash);
    palpa_destroy_world(world);
    return status;
}

static palpa_status run_dynamics(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    job *const jobs[] = {press, drag, settle, crumple, pile, poke, swing};
    for (size_t i = 0; i < PAL_LENGTH(jobs); i++)
        PAL_TRY(run_job(context, jobs[i], PALPA_EXPLICIT, size, hash));
    return PALPA_OK;
}

const pal_workload pal_dynamics_workload = {"dynamics", run_dynamics};

/* Only a small scene is solved in one launch. */
static palpa_status run_implicit(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    PAL_TRY(run_job(context, stiffen, PALPA_IMPLICIT, PAL_TINY, hash));
    PAL_TRY(run_job(context, poke, PALPA_IMPLICIT, size, hash));
    PAL_TRY(run_job(context, swing, PALPA_IMPLICIT, size, hash));
    return size == PAL_TINY ? PALPA_OK : run_job(context, stiffen, PALPA_IMPLICIT, size, hash);
}

const pal_workload pal_implicit_workload = {"implicit", run_implicit};
