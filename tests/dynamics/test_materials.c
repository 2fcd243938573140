/* Finite elements: their moduli, their recovery, materials that vary or change, and preloads. */
#include <stdlib.h>
#include <string.h>

#include "dynamics/world.h"
#include "support/worlds.h"

static palpa_mesh cube(double cell)
{
    return box_mesh((dvec){0, 0, 0}, (dvec){0.1, 0.1, 0.1}, cell);
}

static palpa_soft_body_def solid(int turn, double young, double poisson, double damping)
{
    palpa_soft_body_def def = material(young, poisson, damping);
    def.model = turn % 2 ? PALPA_NEO_HOOKEAN : PALPA_COROTATED;
    return def;
}

/* Puts each vertex at these rows times its place in `rest`. */
static void map_body(palpa_body *body, const double *rest, dvec x, dvec y, dvec z)
{
    double *now = positions_of(body);
    const size_t count = state_of(body).vertex_count;
    for (size_t v = 0; v < count; v++) {
        const dvec p = dvec_at(rest, v);
        dvec_put(now, v, (dvec){dvec_dot(x, p), dvec_dot(y, p), dvec_dot(z, p)});
    }
    OK(palpa_set_positions(body, palpa_doubles(now, count)));
    free(now);
}

/* The greatest change in the distance between any two vertices. */
static double distortion(palpa_body *body, const double *rest)
{
    double *now = positions_of(body), most = 0;
    for (size_t a = state_of(body).vertex_count; a-- > 0;)
        for (size_t b = 0; b < a; b++)
            most = fmax(most, fabs(dvec_length(dvec_sub(dvec_at(now, a), dvec_at(now, b))) -
                                   dvec_length(dvec_sub(dvec_at(rest, a), dvec_at(rest, b)))));
    free(now);
    return most;
}

START_TEST(small_strains_give_hookes_stresses)
{
    const double young = 1e5, poisson = (double[]){0, 0.1, 0.3, 0.49}[_i / 2], e = 1e-5;
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_soft(world, cube(0.1), solid(_i, young, poisson, 0));
    double *rest = positions_of(body), stresses[12][6] = {{0}}, strains[12][6] = {{0}},
           von_mises[12] = {0};
    /* A free pull along x, and a shear in y and z. */
    map_body(body, rest, (dvec){1 + e, 0, 0}, (dvec){0, 1 - poisson * e, 2 * e},
             (dvec){0, 0, 1 - poisson * e});
    OK(palpa_read_stresses(body, palpa_doubles(*stresses, 12), palpa_doubles(*strains, 12),
                           palpa_doubles(von_mises, 12)));
    const double shear = young / (2 * (1 + poisson)) * 2 * e;
    const double stress[6] = {young * e, 0, 0, 0, shear, 0};
    const double strain[6] = {e, -poisson * e, -poisson * e, 0, e, 0};
    for (size_t t = 0; t < 12; t++) {
        for (size_t k = 0; k < 6; k++) {
            ck_assert_double_eq_tol(stresses[t][k], stress[k], 1e-3 * young * e);
            ck_assert_double_eq_tol(strains[t][k], strain[k], 1e-3 * e);
        }
        ASSERT_NEAR(von_mises[t], sqrt(pow(young * e, 2) + 3 * shear * shear), 1e-3);
    }
    free(rest);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_crushed_cube_returns_to_its_shape)
{
    const int way = _i / 2 % 3; /* flattened, mirrored or scrambled */
    palpa_world *world = world_with_gravity(0, 0, 0);
    const double poisson = (double[]){0, 0.3, 0.45, 0.49}[_i / 6 % 4];
    palpa_soft_body_def def = solid(_i, 1e4, poisson, 30);
    def.self_contact = false;
    palpa_body *body = add_soft(world, cube(0.025), def);
    const size_t count = state_of(body).vertex_count;
    double *rest = positions_of(body), *now = positions_of(body);
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < 3 * count; i++)
        now[i] = way == 2 ? random_between(&seed, 0, 0.1) : i % 3 == 2 ? -way * rest[i] : rest[i];
    OK(palpa_set_positions(body, palpa_doubles(now, count)));
    run_for(world, 2, 0.01);
    ck_assert_uint_eq(state_of(body).inverted_tets, 0);
    ck_assert_double_lt(distortion(body, rest), 1e-5);
    ck_assert(!body->soft.elements.is_tangled);
    free(rest);
    free(now);
    palpa_destroy_world(world);
}
END_TEST

static palpa_mesh bar(void)
{
    return box_mesh((dvec){0}, (dvec){0.1, 0.01, 0.01}, 0.01);
}

/* Each half of a hanging bar stretches by its own modulus, under the weight of what is beyond. */
START_TEST(each_tet_may_have_its_own_material)
{
    const palpa_mesh mesh = bar();
    double youngs[120], poissons[120], densities[120];
    ck_assert_uint_eq(mesh.tet_count, 120);
    for (size_t t = 0; t < 120; t++) {
        double centre = 0;
        for (size_t k = 0; k < 4; k++)
            centre += mesh.vertices[3 * (size_t)mesh.tets[4 * t + k]] / 4;
        youngs[t] = centre < 0.05 ? 4e6 : 1e6;
        densities[t] = centre < 0.05 ? 1000 : 3000;
        poissons[t] = _i == PALPA_SPRINGS ? 0.3 : 0;
    }
    palpa_soft_body_def def = material(1e4, 0.45, 1000);
    def.model = _i;
    def.youngs = palpa_doubles(youngs, 120);
    def.poissons = palpa_doubles(poissons, 120);
    def.densities = palpa_doubles(densities, 120);
    palpa_world *world = world_with_gravity(9.81, 0, 0);
    palpa_body *body = add_soft(world, mesh, def);
    pin_between(body, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
    ASSERT_NEAR(state_of(body).mass, 0.02, 1e-9);
    run_for(world, 0.1, 0.01);
    const double stretch = 9.81 * 0.05 * 0.05 * ((3000 + 500) / 4e6 + 1500 / 1e6);
    ASSERT_NEAR(state_of(body).max[0] - 0.1, stretch, _i == PALPA_SPRINGS ? 0.15 : 0.01);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_material_that_is_set_gives_the_bits_of_one_that_was_given)
{
    uint64_t hashes[2] = {0};
    for (int is_set = 0; is_set < 2; is_set++) {
        palpa_world *world = world_with_gravity(0, -9.81, 0);
        add_soft(world, cube(0.1), material(1e3, 0.3, 0)); /* which fixes the units */
        const palpa_material wanted = {sizeof wanted, 3e4, 0.4, 700, 2, 1e-4, 0.8};
        palpa_soft_body_def def = is_set ? material(1e4, 0.3, 0) : material(3e4, 0.4, 2);
        def.model = _i;
        def.preloaded = _i == PALPA_COROTATED;
        def.density = is_set ? 1000 : 700;
        def.viscosity = is_set ? 0 : 1e-4;
        def.pose.position[2] = 1;
        palpa_body *body = add_soft(world, cube(0.05), def);
        pin_between(body, (dvec){-1, -1, -1}, (dvec){0, 1, 2});
        OK(palpa_prepare_world(world));
        if (is_set) {
            OK(palpa_set_material(body, &wanted));
            palpa_material other = wanted;
            other.young = 1e20;
            other.density = 900;
            ASSERT_REFUSED(palpa_set_material(body, &other), PALPA_INVALID_ARGUMENT, "min_substep");
            other.poisson = 0.5;
            ASSERT_REFUSED(palpa_set_material(body, &other), PALPA_INVALID_ARGUMENT, "poisson is");
            OK(palpa_read_material(body, &other));
            ck_assert(other.young == 3e4 && other.poisson == 0.4 && other.density == 700);
            ck_assert(other.damping == 2 && other.viscosity == 1e-4 && other.friction == 0.8);
        }
        ASSERT_NEAR(state_of(body).mass, 0.7, 1e-9);
        OK(palpa_set_forces(body, palpa_indices(&(uint32_t){7}, 1),
                            palpa_doubles((double[]){1, 2, 3}, 1)));
        run_for(world, 0.05, 0.01);
        hashes[is_set] = world_hash(world);
        palpa_destroy_world(world);
    }
    ck_assert_uint_eq(hashes[0], hashes[1]);
}
END_TEST

START_TEST(materials_that_do_not_fit_are_refused)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    add_soft(world, cube(0.1), material(1e4, 0.3, 0));
    palpa_mesh mesh = cube(0.1);
    double values[12] = {0.3, 0.3, 0.3, 0.5};
    const char *causes[] = {"youngs has 11 items, but there are 12 tets",
                            "poissons[3] is 0.5",
                            "densities[4] is 0",
                            "must be at least 0 and",
                            "springs cannot be preloaded",
                            "m across, but the first body with mass",
                            "its mass is",
                            "model is 9"};
    for (size_t way = 0; way < sizeof causes / sizeof *causes; way++) {
        palpa_soft_body_def def = material(1e4, way == 3 ? -0.5 : 0.3, 0);
        def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
        def.tets = palpa_indices(mesh.tets, mesh.tet_count);
        def.youngs = palpa_doubles(values, way == 0 ? 11 : 0);
        def.poissons = palpa_doubles(values, way == 1 ? 12 : 0);
        def.densities = palpa_doubles(values, way == 2 ? 12 : 0);
        def.model = way == 4 ? PALPA_SPRINGS : way == 7 ? 9 : PALPA_COROTATED;
        def.preloaded = way == 4;
        def.scale = way == 5 ? 1e4 : 1;
        def.density = way == 6 ? 1e-11 : 1000;
        ASSERT_REFUSED(palpa_add_soft_body(world, &def, NULL), PALPA_INVALID_ARGUMENT, causes[way]);
    }
    palpa_free_mesh(&mesh);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_body_far_from_the_worlds_units_behaves_as_it_would_alone)
{
    double sags[2];
    for (int alone = 0; alone < 2; alone++) {
        palpa_world *world = world_with_gravity(9.81, 0, 0);
        palpa_soft_body_def first = material(1e-3, 0.3, 0), def = material(1e6, 0.3, 1000);
        first.scale = _i < MODELS ? 500 : 0.001;
        first.pose.position[2] = 1;
        if (!alone)
            add_soft(world, cube(0.1), first);
        def.model = _i % MODELS;
        palpa_body *body = add_soft(world, bar(), def);
        pin_between(body, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
        run_for(world, 0.05, 0.01);
        sags[alone] = state_of(body).max[0] - 0.1;
        palpa_destroy_world(world);
    }
    ASSERT_NEAR(sags[0], sags[1], 1e-4);
}
END_TEST

static palpa_body *add_preloaded(palpa_world *world, int turn, double young, double height)
{
    palpa_soft_body_def def = solid(turn, young, 0.4, 20);
    def.preloaded = true;
    def.pose.position[2] = height;
    return add_soft(world, cube(0.025), def);
}

/* The softer one would sag by a third of its length, and some of its tets are made stiffer. */
START_TEST(a_preloaded_body_stays_as_it_is_on_its_pins)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body = add_preloaded(world, _i, _i < 2 ? 1e5 : 8e3, 0);
    pin_between(body, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
    double *rest = positions_of(body);
    run_for(world, 0.5, 0.01);
    ck_assert_double_lt(distance_from(body, rest), 1e-6);
    ASSERT_NEAR(state_of(body).volume, 1e-3, 1e-5);
    free(rest);
    palpa_destroy_world(world);
}
END_TEST

/* Whether it starts on the table, level or tilted, or is dropped onto it. Without the preload its
 * top would sink by rho g H^2 / (2 E), or 2.5 mm. */
START_TEST(a_preloaded_body_has_its_given_shape_on_a_table)
{
    const bool dropped = _i / 2 == 1, tilted = _i / 2 == 2;
    palpa_world *world = world_with_gravity(tilted ? 2 : 0, 0, -9.81);
    palpa_body *body = add_preloaded(world, _i, 2e4, dropped ? 0.01 : 2e-4);
    palpa_body *table = add_floor(world, tilted ? 5 : 0);
    double *rest = positions_of(body);
    run_for(world, 1, 0.01);
    ck_assert_double_lt(distortion(body, rest), 5e-5);
    ASSERT_NEAR(palpa_body_wrench(table).force[2], -9.81, 0.01);

    /* Whatever the shape, the mean stress that bears the weight is rho g H / 2. */
    double *stresses = stresses_of(body), mean = 0;
    const size_t count = state_of(body).tet_count;
    for (size_t t = 0; t < count; t++)
        mean += stresses[6 * t + 2] / (double)count;
    ASSERT_NEAR(mean, -1000 * 9.81 * 0.05, 0.01);
    free(stresses);
    free(rest);
    palpa_destroy_world(world);
}
END_TEST

/* Copies of a column of one cell, side by side. */
static palpa_mesh loose_columns(size_t count)
{
    palpa_mesh one = box_mesh((dvec){0}, (dvec){0.6, 0.6, 0.6}, 0.6);
    const size_t n = one.vertex_count, corners = 4 * one.tet_count;
    const palpa_mesh all = {.vertices = calloc(3 * count * n, sizeof(double)),
                            .tets = calloc(count * corners, sizeof(uint32_t)),
                            .vertex_count = count * n,
                            .tet_count = count * one.tet_count};
    for (size_t c = 0; c < count; c++) {
        for (size_t v = 0; v < n; v++)
            dvec_put(all.vertices, c * n + v,
                     dvec_add(dvec_at(one.vertices, v),
                              (dvec){(double)(c % 16), floor((double)c / 16), 0}));
        for (size_t i = 0; i < corners; i++)
            all.tets[c * corners + i] = one.tets[i] + (uint32_t)(c * n);
    }
    palpa_free_mesh(&one);
    return all;
}

/* Large enough for the solver's coarser levels. It stands on a table or on pins, or hangs, or is in
 * many pieces. Either way the mean stress is rho g H / 2. */
START_TEST(a_fine_preloaded_column_bears_its_weight)
{
    const bool hangs = _i == 2;
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_soft_body_def def = material(1e8, 0.45, 0);
    def.preloaded = true;
    palpa_body *body = add_soft(
        world, _i == 3 ? loose_columns(200) : box_mesh((dvec){0}, (dvec){0.06, 0.06, 0.6}, 0.01),
        def);
    if (_i > 0)
        pin_between(body, (dvec){-1, -1, hangs ? 0.599 : -1}, (dvec){99, 99, hangs ? 1 : 0.001});
    OK(palpa_prepare_world(world));
    double *stresses = stresses_of(body), mean = 0;
    const size_t count = state_of(body).tet_count;
    for (size_t t = 0; t < count; t++)
        mean += stresses[6 * t + 2] / (double)count;
    ASSERT_NEAR(mean, (hangs ? 1000 : -1000) * 9.81 * 0.3, 1e-3);
    free(stresses);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_free_preloaded_body_falls_keeps_its_spin_and_springs_back)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_soft_body_def def = solid(_i, 1e5, 0.3, 0);
    def.preloaded = true;
    def.viscosity = 1e-3;
    palpa_body *body = add_soft(world, cube(0.025), def);
    double *rest = positions_of(body);
    /* On its side, so that what was its height lies along x. */
    map_body(body, rest, (dvec){0, 0, 1}, (dvec){0, 1, 0}, (dvec){-1, 0, 0});
    throw_body(body, (dvec){0}, (dvec){1, 0, 0}, 0);
    const momenta before = momenta_of(body);
    run_for(world, 0.3, 0.01);
    const momenta after = momenta_of(body);
    ck_assert_double_lt(dvec_length(dvec_sub(after.linear, (dvec){0, 0, -9.81 * 0.3})), 1e-5);
    ck_assert_double_lt(dvec_length(dvec_sub(after.angular, before.angular)),
                        1e-3 * before.angular.x);
    /* Relieved of its weight, it grows by rho g H (1 - 2 nu) / (2 E). */
    ASSERT_NEAR(state_of(body).volume / 1e-3 - 1, 1000 * 9.81 * 0.1 * 0.4 / 2e5, 0.05);
    ASSERT_NEAR(state_of(body).max[0] - state_of(body).min[0] - 0.1, 1000 * 9.81 * 0.01 / 2e5, 0.2);
    free(rest);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "materials");
    tcase_add_loop_test(group, small_strains_give_hookes_stresses, 0, 8);
    tcase_add_loop_test(group, a_crushed_cube_returns_to_its_shape, 0, 24);
    tcase_add_loop_test(group, each_tet_may_have_its_own_material, 0, MODELS);
    tcase_add_loop_test(group, a_material_that_is_set_gives_the_bits_of_one_that_was_given, 0,
                        MODELS);
    tcase_add_test(group, materials_that_do_not_fit_are_refused);
    tcase_add_loop_test(group, a_body_far_from_the_worlds_units_behaves_as_it_would_alone, 0,
                        2 * MODELS);
    tcase_add_loop_test(group, a_preloaded_body_stays_as_it_is_on_its_pins, 0, 4);
    tcase_add_loop_test(group, a_preloaded_body_has_its_given_shape_on_a_table, 0, 6);
    tcase_add_loop_test(group, a_fine_preloaded_column_bears_its_weight, 0, 4);
    tcase_add_loop_test(group, a_free_preloaded_body_falls_keeps_its_spin_and_springs_back, 0, 2);

    group = add_implicit_group(suite);
    tcase_add_loop_test(group, a_crushed_cube_returns_to_its_shape, 0, 24);
    tcase_add_loop_test(group, a_preloaded_body_stays_as_it_is_on_its_pins, 0, 4);
}
