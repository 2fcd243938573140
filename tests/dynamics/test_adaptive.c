/* Adaptive cloth: against the uniform cloth of its finest level, and in the caller's terms. */
#include <stdlib.h>

#include "dynamics/adaptive/remesh.h"
#include "support/crossings.h"

#define WIDTH 0.2
#define SIZE (WIDTH * sqrt(2))

enum {
    LEVELS = 3, /* on 4 by 4 cells */
    VERTICES = 33 * 33,
    TRIANGLES_IN_ALL = 2048
};

static palpa_cloth_def fabric(bool adaptive)
{
    palpa_cloth_def def = palpa_default_cloth_def();
    def.young = 5e4;
    def.thickness = 1e-3;
    def.bending = 1e-4;
    def.damping = 15;
    def.friction = 0.6;
    def.levels = LEVELS;
    def.adaptive = adaptive;
    return def;
}

static palpa_body *add_square(palpa_world *world, palpa_cloth_def def)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.extent[0] = shape.extent[1] = WIDTH;
    shape.cells[0] = shape.cells[1] = 4;
    return add_cloth(world, shape_mesh(shape), def);
}

static palpa_body *add_ball(palpa_world *world, palpa_body_type type, double radius, dvec centre)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.radius = radius;
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 5;
    return add_rigid(world, shape_mesh(shape), type, palpa_pose_at(centre.x, centre.y, centre.z),
                     0.6);
}

typedef struct drape {
    palpa_world *world;
    palpa_body *bodies[2]; /* the cloth, and a bar that it hangs over */
} drape;

static drape drape_in(palpa_world *world, palpa_cloth_def def)
{
    palpa_shape_def bar = palpa_default_shape_def(PALPA_CAPSULE);
    bar.radius = 0.03, bar.length = 0.3;
    bar.cells[0] = 24, bar.cells[1] = 4;
    const palpa_pose lying = {{0.005, 0, -0.032}, {1, 1, 0.2, 0.2}};
    palpa_body *cloth = add_square(world, def);
    return (drape){world, {cloth, add_rigid(world, shape_mesh(bar), PALPA_STATIC, lying, 0.6)}};
}

/* Its mesh changes many times. */
static palpa_cloth_def fussy_fabric(bool adaptive)
{
    palpa_cloth_def def = fabric(adaptive);
    def.tolerance = 4e-4;
    return def;
}

static drape make_drape(bool adaptive)
{
    return drape_in(world_with_gravity(0, 0, -9.81), fussy_fabric(adaptive));
}

static size_t active_count(palpa_body *cloth)
{
    return state_of(cloth).active_triangle_count;
}

static uint32_t vertex_at(palpa_body *cloth, double x, double y)
{
    uint32_t v = 0;
    while (hypot(cloth->soft.rest[3 * (size_t)v] - x, cloth->soft.rest[3 * (size_t)v + 1] - y) >
           1e-9)
        ck_assert_uint_lt(++v, VERTICES);
    return v;
}

/* The active triangles cover the square, and only its rim has edges that are not shared. */
static void assert_no_cracks(palpa_body *cloth)
{
    static uint32_t corners[3 * TRIANGLES_IN_ALL];
    static bool has_edge[VERTICES][VERTICES];
    const size_t count = active_count(cloth);
    OK(palpa_read_active_triangles(cloth, palpa_indices(corners, count)));
    memset(has_edge, 0, sizeof has_edge);
    for (size_t i = 0; i < 3 * count; i++)
        has_edge[corners[i]][corners[i / 3 * 3 + (i + 1) % 3]] = true;
    double rim = 0, area = 0;
    for (size_t i = 0; i < 3 * count; i++) {
        const uint32_t u = corners[i], v = corners[i / 3 * 3 + (i + 1) % 3];
        const dvec from = dvec_at(cloth->soft.rest, u), to = dvec_at(cloth->soft.rest, v);
        rim += has_edge[v][u] ? 0 : dvec_length(dvec_sub(to, from));
        area += dvec_cross(from, to).z / 2;
    }
    ASSERT_NEAR(rim, 4 * WIDTH, 1e-9);
    ASSERT_NEAR(area, WIDTH * WIDTH, 1e-9);
}

static double distance_between(palpa_body *cloth, palpa_body *other)
{
    double *positions = positions_of(other);
    const double distance = distance_from(cloth, positions);
    free(positions);
    return distance;
}

/* Gives it a mesh that has some vertices at random. */
static void remesh_at_random(palpa_body *cloth, uint64_t *seed, int count)
{
    bool *active = calloc(VERTICES, sizeof *active);
    for (int i = 0; i < count; i++)
        active[random_bits(seed) % VERTICES] = true;
    pal_close_selection(&cloth->soft.adaptive->weave->levels, active);
    pal_pile changes = {0};
    const palpa_status planned = pal_plan_change(&changes, cloth, active);
    OK(pal_conclude_call(cloth->world, pal_remesh(cloth->world, &changes, PAL_NOW, planned)));
}

START_TEST(a_drape_stays_near_the_uniform_one_and_never_crosses_or_cracks)
{
    const drape own =
        drape_in(world_with_gravity(0, 0, -9.81), _i ? fussy_fabric(true) : fabric(true));
    const drape fine = make_drape(false), shaken = make_drape(false);
    throw_body(shaken.bodies[0], (dvec){0.002, 0.001, 0}, (dvec){0.02, 0.01, 0.02}, 0.005);
    size_t most = 0;
    for (int frame = 0; frame < 20; frame++) {
        run_uncrossed(own.world, own.bodies, 2, 2, 0.01);
        ck_assert(!surfaces_meet(own.bodies[0], own.bodies[1]));
        assert_no_cracks(own.bodies[0]);
        run_for(fine.world, 0.02, 0.01);
        run_for(shaken.world, 0.02, 0.01);
        ck_assert_double_lt(distance_between(shaken.bodies[0], fine.bodies[0]), 0.003 * SIZE);
        ck_assert_double_lt(distance_between(own.bodies[0], fine.bodies[0]), 0.01 * SIZE);
        /* No change of mesh kicks it: this is a hundredth of what its fall sets free. */
        ck_assert_double_eq_tol(momenta_of(own.bodies[0]).kinetic,
                                momenta_of(fine.bodies[0]).kinetic,
                                0.01 * state_of(own.bodies[0]).mass * 9.81 * WIDTH / 4);
        most = active_count(own.bodies[0]) > most ? active_count(own.bodies[0]) : most;
    }
    ck_assert_double_lt(state_of(own.bodies[0]).min[2], -0.3 * WIDTH);
    ck_assert(_i ? most > 512 && most < TRIANGLES_IN_ALL * 3 / 4 : most <= 512);
    ck_assert_uint_eq(active_count(fine.bodies[0]), TRIANGLES_IN_ALL);
    palpa_destroy_world(own.world);
    palpa_destroy_world(fine.world);
    palpa_destroy_world(shaken.world);
}
END_TEST

typedef enum support {
    CLAMP,
    CORNERS,
    CORNERS_UNDER_BALL,
    SUPPORTS
} support;

/* With the default tolerance. Only a ball is in bodies[1]. */
static drape drape_on(support how, bool adaptive)
{
    palpa_cloth_def def = fabric(adaptive);
    def.bending = how == CLAMP ? 5e-3 : def.bending;
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    drape d = {world, {add_square(world, def)}};
    if (how == CLAMP)
        pin_between(d.bodies[0], (dvec){-1, -1, -1}, (dvec){-0.249 * WIDTH, 1, 1});
    for (int k = 0; k < 4 && how >= CORNERS; k++) {
        const dvec corner = {k % 2 ? WIDTH / 2 : -WIDTH / 2, k / 2 ? WIDTH / 2 : -WIDTH / 2, 0};
        const dvec slack = {1e-4, 1e-4, 1e-4};
        pin_between(d.bodies[0], dvec_sub(corner, slack), dvec_add(corner, slack));
    }
    if (how == CORNERS_UNDER_BALL)
        d.bodies[1] = add_ball(world, PALPA_RIGID, 0.02, (dvec){0, 0, 0.021});
    return d;
}

START_TEST(stable_drapes_stay_within_a_hundredth_of_their_size_of_the_uniform_ones)
{
    const drape own = drape_on((support)_i, true), fine = drape_on((support)_i, false);
    for (int frame = 0; frame < 20; frame++) {
        run_uncrossed(own.world, own.bodies, own.bodies[1] ? 2 : 1, 1, 0.02);
        OK(palpa_step_world(fine.world, 0.02));
        ck_assert_double_lt(distance_between(own.bodies[0], fine.bodies[0]), 0.01 * SIZE);
        ck_assert_uint_lt(active_count(own.bodies[0]), TRIANGLES_IN_ALL / 2);
    }
    ck_assert_double_lt(state_of(fine.bodies[0]).min[2], -0.05 * SIZE);
    palpa_destroy_world(own.world);
    palpa_destroy_world(fine.world);
}
END_TEST

START_TEST(a_drape_comes_to_rest_on_a_mesh_that_stays_and_gives_the_bar_its_weight)
{
    const drape d = make_drape(true);
    run_for(d.world, 0.8, 0.05);
    const size_t count = active_count(d.bodies[0]);
    for (int frame = 0; frame < 10; frame++) {
        run_for(d.world, 0.02, 0.02);
        ASSERT_NEAR((double)active_count(d.bodies[0]), (double)count, 0.02);
    }
    const palpa_body_state state = state_of(d.bodies[0]);
    ck_assert_double_lt(momenta_of(d.bodies[0]).kinetic, 1e-4 * state.mass * 9.81 * WIDTH / 4);
    ASSERT_NEAR(palpa_body_wrench(d.bodies[1]).force[2], -9.81 * state.mass, 0.02);
    ck_assert_uint_eq(count_crossings(d.bodies, 2), 0);
    palpa_destroy_world(d.world);
}
END_TEST

START_TEST(any_change_of_mesh_keeps_mass_and_momentum)
{
    uint64_t seed = (uint64_t)_i;
    double densities[32];
    for (size_t t = 0; t < 32; t++)
        densities[t] = random_between(&seed, 100, 900);
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_cloth_def def = fabric(true);
    def.densities = palpa_doubles(densities, 32);
    palpa_body *cloth = add_square(world, def);
    double *points = positions_of(cloth), mass = 0;
    for (size_t v = 0; v < VERTICES; v++)
        points[3 * v + 2] = 0.02 * sin(30 * points[3 * v] + 20 * points[3 * v + 1]);
    OK(palpa_set_positions(cloth, palpa_doubles(points, VERTICES)));
    free(points);
    for (size_t t = 0; t < 32; t++)
        mass += densities[t] * def.thickness * WIDTH * WIDTH / 32;
    throw_body(cloth, (dvec){0.3, -0.2, 0.1}, (dvec){3, 1, -2}, 0.5);
    const momenta before = momenta_of(cloth);
    for (int round = 0; round < 6; round++) {
        remesh_at_random(cloth, &seed, round % 2 ? 200 : 10);
        assert_no_cracks(cloth);
        ck_assert_uint_lt(active_count(cloth), TRIANGLES_IN_ALL);
        double simulated = 0;
        for (size_t v = 0; v < VERTICES; v++)
            simulated += cloth->soft.masses[v] * cloth->soft.mass_unit;
        ASSERT_NEAR(simulated, mass, 1e-6);
        ASSERT_NEAR(state_of(cloth).mass, mass, 1e-9);
        const momenta after = momenta_of(cloth);
        ck_assert_double_lt(dvec_length(dvec_sub(after.linear, before.linear)),
                            1e-6 * dvec_length(before.linear));
        ck_assert_double_lt(dvec_length(dvec_sub(after.angular, before.angular)),
                            1e-6 * dvec_length(before.angular));
    }

    /* Refining shows in nothing. */
    double *positions = positions_of(cloth);
    const double kinetic = momenta_of(cloth).kinetic;
    OK(pal_conclude_call(world, pal_activate_all((pal_bodies){&cloth, 1})));
    ck_assert_uint_eq(active_count(cloth), TRIANGLES_IN_ALL);
    ck_assert_double_lt(distance_from(cloth, positions), 1e-12);
    ASSERT_NEAR(momenta_of(cloth).kinetic, kinetic, 1e-9);
    free(positions);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_tumbling_cloth_keeps_its_momentum_and_gains_no_energy)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_cloth_def def = fabric(true);
    def.damping = 0;
    palpa_body *cloth = add_square(world, def);
    double *vectors = positions_of(cloth);
    for (size_t v = 0; v < VERTICES; v++) {
        const dvec p = dvec_at(vectors, v);
        dvec_put(vectors, v, (dvec){0.1 - 3 * p.y, 3 * p.x, 2 * p.y + 0.4 * cos(30 * p.x)});
    }
    OK(palpa_set_velocities(cloth, palpa_doubles(vectors, VERTICES)));
    free(vectors);
    const momenta before = momenta_of(cloth);
    size_t changes = 0;
    for (int frame = 0; frame < 30; frame++) {
        const size_t count = active_count(cloth);
        OK(palpa_step_world(world, 0.01));
        changes += active_count(cloth) != count;
        const momenta now = momenta_of(cloth);
        ck_assert_double_lt(dvec_length(dvec_sub(now.linear, before.linear)),
                            1e-4 * dvec_length(before.linear));
        ck_assert_double_lt(dvec_length(dvec_sub(now.angular, before.angular)),
                            0.02 * dvec_length(before.angular));
        ck_assert_double_lt(now.kinetic, 1.01 * before.kinetic);
    }
    ck_assert_uint_ge(changes, 5);
    palpa_destroy_world(world);
}
END_TEST

/* The cloth has a bump that is within its tolerance, and may hide a bead. */
START_TEST(coarsening_does_not_go_through_what_is_in_its_way)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_cloth_def def = fabric(true);
    def.tolerance = SIZE / 2;
    palpa_body *bodies[2] = {add_square(world, def)};
    double *points = positions_of(bodies[0]);
    for (size_t v = 0; v < VERTICES; v++)
        points[3 * v + 2] =
            fmax(0.008 - 0.9 * hypot(points[3 * v] - 0.00625, points[3 * v + 1] - 0.00625), 0);
    OK(palpa_set_positions(bodies[0], palpa_doubles(points, VERTICES)));
    free(points);
    bodies[1] =
        add_ball(world, PALPA_STATIC, 0.001, (dvec){0.00625, 0.00625, _i ? 0.0025 : -0.003});
    run_uncrossed(world, bodies, 2, 1, 1e-5);
    const double height = state_of(bodies[0]).max[2];
    ck_assert(_i ? height > 0.007 : height < 0.003);
    ck_assert_uint_lt(active_count(bodies[0]), TRIANGLES_IN_ALL / 2);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(pins_forces_and_ties_take_any_vertex_of_the_finest_level)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *cloth = add_square(world, fabric(true));
    palpa_body *ball = add_ball(world, PALPA_STATIC, 0.01, (dvec){0, 0, 0.3});
    run_for(world, 0.01, 0.01);
    ck_assert_uint_eq(active_count(cloth), 32);
    const double cell = WIDTH / 32, force[3] = {0, 0, -0.002};
    const uint32_t pinned = vertex_at(cloth, cell, 13 * cell),
                   tied = vertex_at(cloth, -cell, -9 * cell),
                   loaded = vertex_at(cloth, 3 * cell, cell);
    const double target[3] = {cell, 13 * cell, 0.002};
    ASSERT_REFUSED(palpa_move_pins(cloth, palpa_indices(&pinned, 1), palpa_doubles(target, 1)),
                   PALPA_INVALID_ARGUMENT, "is not pinned");
    palpa_tie_def tie = palpa_default_tie_def();
    tie.vertices = palpa_indices(&tied, 1);
    tie.within = 1e-3;
    const uint64_t hash = world_hash(world);
    ASSERT_REFUSED(palpa_tie_bodies(cloth, ball, &tie, NULL), PALPA_INVALID_ARGUMENT, "within");
    ck_assert_uint_eq(world_hash(world), hash);

    OK(palpa_set_forces(cloth, palpa_indices(&loaded, 1), palpa_doubles(force, 1)));
    run_for(world, 0.1, 0.1);
    ASSERT_NEAR(momenta_of(cloth).linear.z, force[2] * (1 - exp(-1.5)) / 15, 1e-3);

    double *before = positions_of(cloth);
    const dvec place = dvec_at(before, pinned), slack = {1e-4, 1e-4, 1e-4};
    pin_between(cloth, dvec_sub(place, slack), dvec_add(place, slack));
    ck_assert_uint_eq(state_of(cloth).pinned_count, 1);
    tie.within = INFINITY;
    OK(palpa_tie_bodies(cloth, ball, &tie, NULL));
    OK(palpa_move_pins(cloth, palpa_indices(&pinned, 1), palpa_doubles(target, 1)));
    run_for(world, 0.2, 0.1);
    double *after = positions_of(cloth);
    ck_assert_double_lt(dvec_length(dvec_sub(dvec_at(after, pinned), dvec_at(target, 0))), 1e-7);
    ck_assert_double_lt(dvec_length(dvec_sub(dvec_at(after, tied), dvec_at(before, tied))), 1e-4);
    ck_assert_uint_lt(active_count(cloth), TRIANGLES_IN_ALL / 2);
    free(before);
    free(after);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_new_pin_stops_only_the_mass_of_its_own_vertex)
{
    double lost[2];
    for (int i = 0; i < 2; i++) {
        palpa_world *world = world_with_gravity(0, 0, -9.81);
        palpa_body *cloth = add_square(world, fabric(i));
        run_for(world, 0.02, 0.02);
        ck_assert_uint_eq(active_count(cloth), i ? 32 : TRIANGLES_IN_ALL);
        const double before = momenta_of(cloth).linear.z;
        pin_between(cloth, (dvec){-1e-3, -1e-3, -1}, (dvec){1e-3, 1e-3, 1});
        OK(palpa_step_world(world, 1e-6));
        lost[i] = 1 - momenta_of(cloth).linear.z / before;
        palpa_destroy_world(world);
    }
    ck_assert_double_gt(lost[0], 0.5 / VERTICES);
    ASSERT_NEAR(lost[1], lost[0], 0.01);
}
END_TEST

/* The jaws are frictionless, and have no vertex of the coarse mesh between them. */
START_TEST(a_grasp_carries_a_coarse_cloth_and_lets_it_go)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *bodies[3] = {add_square(world, fabric(true))}, *cloth = bodies[0];
    remesh_at_random(cloth, &(uint64_t){0}, 0);
    const double x = 5 * WIDTH / 32, y = 3 * WIDTH / 32, lift = 0.02;
    for (int j = 1; j < 3; j++)
        bodies[j] = add_rigid(
            world, box_mesh((dvec){-0.008, -0.008, -0.002}, (dvec){0.008, 0.008, 0.002}, 0),
            PALPA_KINEMATIC, palpa_pose_at(x, y, j == 1 ? 0.003 : -0.003), 0);
    ck_assert_uint_eq(active_count(cloth), 32);
    palpa_tie grasp;
    OK(palpa_grasp(bodies[1], bodies[2], &grasp));
    ck_assert_uint_eq(grasp.number, 1);
    for (int frame = 0; frame < 40; frame++) {
        for (int j = 1; j < 3 && frame < 10; j++) {
            palpa_pose pose = state_of(bodies[j]).pose;
            pose.position[2] += lift / 10;
            OK(palpa_move_body(bodies[j], pose));
        }
        run_uncrossed(world, bodies, 3, 1, 0.02);
    }
    assert_no_cracks(cloth);
    ck_assert_uint_lt(active_count(cloth), TRIANGLES_IN_ALL);
    double *positions = positions_of(cloth);
    const dvec held = dvec_at(positions, vertex_at(cloth, x, y));
    free(positions);
    ck_assert_double_lt(dvec_length(dvec_sub(held, (dvec){x, y, lift})), 5e-4);
    ASSERT_NEAR(palpa_body_wrench(bodies[1]).force[2] + palpa_body_wrench(bodies[2]).force[2],
                -9.81 * state_of(cloth).mass, 0.05);

    OK(palpa_untie(world, grasp));
    OK(palpa_remove_body(bodies[2]));
    run_uncrossed(world, bodies, 2, 5, 0.02);
    ck_assert_double_lt(state_of(cloth).max[2], 0);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(stresses_are_those_of_the_finest_triangles)
{
    palpa_world *world = world_with_gravity(9.81, 0, 0);
    palpa_cloth_def def = fabric(true);
    def.poisson = 0;
    def.damping = 150;
    palpa_body *cloth = add_square(world, def);
    pin_between(cloth, (dvec){-1, -1, -1}, (dvec){-WIDTH / 2, 1, 1});
    run_for(world, 0.2, 0.02);
    ck_assert_uint_lt(active_count(cloth), TRIANGLES_IN_ALL / 4);
    static uint32_t corners[3 * TRIANGLES_IN_ALL];
    OK(palpa_read_triangles(cloth, palpa_indices(corners, TRIANGLES_IN_ALL)));
    double *stresses = stresses_of(cloth);
    const double most = def.density * 9.81 * WIDTH;
    for (size_t t = 0; t < TRIANGLES_IN_ALL; t++) /* to within a cell of the coarsest mesh */
        ck_assert_double_eq_tol(stresses[6 * t],
                                most * (0.5 - dvec_at(cloth->soft.rest, corners[3 * t]).x / WIDTH),
                                most / 4);
    ASSERT_NEAR(state_of(cloth).max[0] - WIDTH / 2, most * WIDTH / (2 * def.young), 0.05);
    free(stresses);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_new_material_holds_for_every_mesh_and_settling_takes_the_finest)
{
    palpa_body *cloths[2];
    for (int i = 0; i < 2; i++) {
        palpa_world *world = world_with_gravity(9.81, 0, 0);
        cloths[i] = add_square(world, fabric(i));
        pin_between(cloths[i], (dvec){-1, -1, -1}, (dvec){-WIDTH / 2, 1, 1});
        run_for(world, 0.02, 0.02);
        palpa_material material = {.size = sizeof material};
        OK(palpa_read_material(cloths[i], &material));
        material.density *= 3;
        OK(palpa_set_material(cloths[i], &material));
        OK(palpa_settle_world(world));
    }
    const double stretch = state_of(cloths[0]).max[0] - WIDTH / 2;
    ck_assert_double_lt(distance_between(cloths[0], cloths[1]), 0.01 * stretch);
    ck_assert_uint_eq(active_count(cloths[1]), TRIANGLES_IN_ALL);
    ASSERT_NEAR(state_of(cloths[1]).mass, state_of(cloths[0]).mass, 1e-9);
    palpa_destroy_world(cloths[0]->world);
    palpa_destroy_world(cloths[1]->world);
}
END_TEST

START_TEST(contacts_name_the_finest_triangles)
{
    const drape d = make_drape(true);
    run_for(d.world, 0.2, 0.02);
    static uint32_t corners[3 * TRIANGLES_IN_ALL];
    OK(palpa_read_triangles(d.bodies[0], palpa_indices(corners, TRIANGLES_IN_ALL)));
    palpa_body_contacts list = {0};
    OK(palpa_read_contacts(d.world, d.bodies[0], d.bodies[1], &list));
    size_t edges = 0;
    for (const palpa_body_contact *c = list.contacts; c < list.contacts + list.count; c++) {
        const size_t side = c->bodies[1] == d.bodies[0];
        const uint32_t *own = c->where.vertices[side];
        const dvec apart =
            dvec_sub(pal_get_floats(c->where.points[0], 1), pal_get_floats(c->where.points[1], 1));
        ASSERT_NEAR(dvec_length(apart), state_of(d.bodies[0]).contact_thickness, 0.2);
        if (own[2] != PALPA_NO_VERTEX)
            ck_assert_mem_eq(own, corners + 3 * (size_t)c->where.triangle, 12);
        if (c->where.kind != PALPA_EDGE_EDGE)
            continue;
        const double *rest = d.bodies[0]->soft.rest;
        ck_assert_double_lt(dvec_length(dvec_sub(dvec_at(rest, own[0]), dvec_at(rest, own[1]))),
                            1.01 * SIZE / 32);
        edges++;
    }
    ck_assert_uint_gt(edges, 0);
    palpa_free_body_contacts(&list);
    palpa_destroy_world(d.world);
}
END_TEST

START_TEST(a_snapshot_goes_on_with_the_same_bits_in_any_world)
{
    const drape d = make_drape(true), other = make_drape(true), fine = make_drape(false);
    run_for(d.world, 0.075, 0.025);
    palpa_snapshot snapshot = {0};
    OK(palpa_save_world(d.world, NULL, &snapshot));
    const size_t count = active_count(d.bodies[0]);
    run_for(d.world, 0.1, 0.025);
    const uint64_t hash = world_hash(d.world);
    ck_assert_uint_ne(active_count(d.bodies[0]), count);
    for (int i = 0; i < 2; i++) {
        palpa_world *world = i ? other.world : d.world;
        OK(palpa_restore_world(world, snapshot.bytes, snapshot.size, NULL));
        run_for(world, 0.1, 0.025);
        ck_assert_uint_eq(world_hash(world), hash);
    }
    ASSERT_REFUSED(palpa_restore_world(fine.world, snapshot.bytes, snapshot.size, NULL),
                   PALPA_INVALID_ARGUMENT, "another body");
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(d.world);
    palpa_destroy_world(other.world);
    palpa_destroy_world(fine.world);
}
END_TEST

/* Of the batch's scenes, one goes as if alone, one is thrown, and one loses its cloth. */
START_TEST(a_batch_gives_each_scene_its_own_meshes_and_bits)
{
    const drape alone = make_drape(true), d = make_drape(true);
    run_for(alone.world, 0.15, 0.025);
    run_for(d.world, 0.05, 0.025);
    OK(palpa_grow_batch(d.world, 0, 2));
    throw_body(d.bodies[0], (dvec){0, 0, 2}, (dvec){0}, 0);
    OK(palpa_remove_body(palpa_batch_body(d.bodies[0], 2)));
    run_for(d.world, 0.1, 0.025);
    uint64_t hashes[3];
    OK(palpa_hash_batch(d.world, NULL, hashes, 3));
    ck_assert_uint_eq(hashes[1], world_hash(alone.world));
    ck_assert_uint_ne(active_count(d.bodies[0]), active_count(alone.bodies[0]));

    static double both[2][3 * VERTICES];
    const palpa_array scenes = palpa_indices((uint32_t[]){0, 1}, 2);
    OK(palpa_read_batch_positions(d.bodies[0], &scenes,
                                  palpa_doubles(both[0], (size_t)2 * VERTICES)));
    ck_assert_double_eq(distance_from(alone.bodies[0], both[1]), 0);
    OK(palpa_read_batch_velocities(d.bodies[0], &scenes,
                                   palpa_doubles(both[0], (size_t)2 * VERTICES)));
    double *velocities = velocities_of(alone.bodies[0]);
    ck_assert_mem_eq(velocities, both[1], sizeof both[1]);
    free(velocities);
    palpa_destroy_world(alone.world);
    palpa_destroy_world(d.world);
}
END_TEST

static bool stop_late(void *is_allowed, double fraction)
{
    return *(bool *)is_allowed || fraction < 0.8;
}

START_TEST(a_step_that_fails_takes_back_its_changes_of_mesh)
{
    bool is_allowed = true;
    palpa_world_def def = palpa_default_world_def();
    def.progress = (palpa_progress){stop_late, &is_allowed};
    const drape d = drape_in(world_of(def), fussy_fabric(true)), twin = make_drape(true);
    run_for(d.world, 0.01, 0.01);
    run_for(twin.world, 0.01, 0.01);
    is_allowed = false;
    ASSERT_REFUSED(palpa_step_world(d.world, 0.15), PALPA_CANCELLED, "cancelled");
    ck_assert_uint_eq(world_hash(d.world), world_hash(twin.world));
    const size_t count = active_count(d.bodies[0]);
    is_allowed = true;
    OK(palpa_step_world(d.world, 0.15));
    OK(palpa_step_world(twin.world, 0.15));
    ck_assert_uint_eq(world_hash(d.world), world_hash(twin.world));
    ck_assert_uint_gt(active_count(d.bodies[0]), count);
    palpa_destroy_world(d.world);
    palpa_destroy_world(twin.world);
}
END_TEST

/* Three triangles on one edge, two that face opposite ways, and one twice. Some vertices are in no
 * triangle. */
START_TEST(odd_meshes_hang_as_their_finest_levels_do)
{
    static const double points[] = {0,    0,     0, 0.1,  0,    0,     0.05, 0.08, 0,
                                    0.05, -0.08, 0, 0.05, 0.03, -0.08, 0.2,  0,    0};
    static const uint32_t triangles[][9] = {
        {0, 1, 2, 1, 0, 3, 0, 1, 4}, {0, 1, 2, 0, 1, 3}, {0, 1, 2, 0, 1, 2}};
    palpa_body *cloths[2];
    for (int i = 0; i < 2; i++) {
        palpa_cloth_def def = fabric(i);
        def.vertices = palpa_doubles(points, 6);
        def.triangles = palpa_indices(triangles[_i], _i ? 2 : 3);
        def.levels = 2;
        palpa_world *world = world_with_gravity(0, 0, -9.81);
        OK(palpa_add_cloth(world, &def, cloths + i));
        run_for(world, 0.02, 0.02);
        pin_between(cloths[i], (dvec){-1, -1, -1}, (dvec){1e-3, 1, 1});
        run_for(world, 0.08, 0.02);
    }
    ASSERT_NEAR(state_of(cloths[1]).mass, state_of(cloths[0]).mass, 1e-9);
    ck_assert_double_lt(distance_between(cloths[0], cloths[1]), 0.002);
    palpa_destroy_world(cloths[0]->world);
    palpa_destroy_world(cloths[1]->world);
}
END_TEST

START_TEST(levels_and_tolerances_that_do_not_fit_are_refused)
{
    static const double points[] = {0, 0, 0, 1, 0, 0, 0, 1, 0}, youngs[] = {1e6, 1e6, 1e6, 1e6};
    static const uint32_t triangles[] = {0, 1, 2, 0, 1, 1};
    const char *causes[] = {"levels is 11", "tolerance is -1", "tolerance is 2 m",
                            "youngs has 4 items", "triangle 1 has vertex 1 twice"};
    palpa_world *world = world_with_gravity(0, 0, 0);
    for (size_t way = 0; way < sizeof causes / sizeof *causes; way++) {
        palpa_cloth_def def = palpa_default_cloth_def();
        def.vertices = palpa_doubles(points, 3);
        def.triangles = palpa_indices(triangles, way == 4 ? 2 : 1);
        def.levels = way == 0 ? 11 : 1;
        def.tolerance = way == 1 ? -1 : way == 2 ? 2 : 0;
        def.youngs = palpa_doubles(youngs, way == 3 ? 4 : 0);
        ASSERT_REFUSED(palpa_add_cloth(world, &def, NULL), PALPA_INVALID_ARGUMENT, causes[way]);
    }
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "adaptive");
    tcase_add_loop_test(group, a_drape_stays_near_the_uniform_one_and_never_crosses_or_cracks, 0,
                        2);
    tcase_add_loop_test(group,
                        stable_drapes_stay_within_a_hundredth_of_their_size_of_the_uniform_ones, 0,
                        SUPPORTS);
    tcase_add_test(group, a_drape_comes_to_rest_on_a_mesh_that_stays_and_gives_the_bar_its_weight);
    tcase_add_loop_test(group, any_change_of_mesh_keeps_mass_and_momentum, 0, 3);
    tcase_add_test(group, a_tumbling_cloth_keeps_its_momentum_and_gains_no_energy);
    tcase_add_loop_test(group, coarsening_does_not_go_through_what_is_in_its_way, 0, 2);
    tcase_add_test(group, pins_forces_and_ties_take_any_vertex_of_the_finest_level);
    tcase_add_test(group, a_new_pin_stops_only_the_mass_of_its_own_vertex);
    tcase_add_test(group, a_grasp_carries_a_coarse_cloth_and_lets_it_go);
    tcase_add_test(group, stresses_are_those_of_the_finest_triangles);
    tcase_add_test(group, a_new_material_holds_for_every_mesh_and_settling_takes_the_finest);
    tcase_add_test(group, contacts_name_the_finest_triangles);
    tcase_add_test(group, a_snapshot_goes_on_with_the_same_bits_in_any_world);
    tcase_add_test(group, a_batch_gives_each_scene_its_own_meshes_and_bits);
    tcase_add_test(group, a_step_that_fails_takes_back_its_changes_of_mesh);
    tcase_add_loop_test(group, odd_meshes_hang_as_their_finest_levels_do, 0, 3);
    tcase_add_test(group, levels_and_tolerances_that_do_not_fit_are_refused);

    group = add_implicit_group(suite);
    tcase_add_test(group, stresses_are_those_of_the_finest_triangles);
    tcase_add_test(group, a_snapshot_goes_on_with_the_same_bits_in_any_world);
    tcase_add_test(group, a_batch_gives_each_scene_its_own_meshes_and_bits);
}
