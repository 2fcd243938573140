/* The compliance of soft bodies, against closed forms and against how the simulation gives way. */
#include <stdlib.h>

#include "haptics/compliance.h"
#include "support/worlds.h"

#define STATIC 1e3 /* s: a horizon at which mass counts for nothing */
#define STEP (1.0 / 30)

static const dvec down = {0, 0, -1}, along = {1, 0, 0};

/* Vertices that share a load evenly. */
typedef struct spot {
    palpa_body *body;
    uint32_t vertices[PAL_MAX_NODES];
    size_t count;
} spot;

static spot spot_near(palpa_body *body, dvec centre, dvec reach)
{
    spot s = {.body = body};
    double *positions = positions_of(body);
    const size_t count = state_of(body).vertex_count;
    for (uint32_t v = 0; v < count; v++) {
        const dvec off = dvec_sub(dvec_at(positions, v), centre);
        if (fabs(off.x) <= reach.x && fabs(off.y) <= reach.y && fabs(off.z) <= reach.z) {
            ck_assert_uint_lt(s.count, PAL_MAX_NODES);
            s.vertices[s.count++] = v;
        }
    }
    free(positions);
    ck_assert_uint_gt(s.count, 0);
    return s;
}

/* Of the top of a slab. */
static spot spot_on_top(palpa_body *body, double x, double y)
{
    return spot_near(body, (dvec){x, y, 0.04}, (dvec){0.011, 0.011, 0.002});
}

static pal_compliance *compliance_of(palpa_world *world)
{
    pal_compliance *compliance = NULL;
    OK(pal_create_compliance(world, 0, &compliance));
    return compliance;
}

/* By Cholesky's method, which destroys it. */
static void assert_semidefinite(double *matrix, size_t size)
{
    double trace = 0;
    for (size_t r = 0; r < size; r++) {
        trace += matrix[r * size + r];
        for (size_t c = 0; c < r; c++)
            ck_assert(matrix[r * size + c] == matrix[c * size + r]);
    }
    for (size_t r = 0; r < size; r++) {
        for (size_t c = 0; c <= r; c++) {
            double sum = matrix[r * size + c] + (r == c ? 1e-13 * trace + 1e-300 : 0);
            for (size_t k = 0; k < c; k++)
                sum -= matrix[r * size + k] * matrix[c * size + k];
            matrix[r * size + c] = r == c ? sqrt(sum) : sum / matrix[c * size + c];
        }
        ck_assert_double_gt(matrix[r * size + r], 0);
    }
}

/* m/N */
static double give_without(pal_compliance *compliance, const spot *s, dvec way, double horizon,
                           palpa_body *absent)
{
    static double matrix[9 * PAL_MAX_NODES * PAL_MAX_NODES];
    pal_soft_vertex nodes[PAL_MAX_NODES];
    for (size_t i = 0; i < s->count; i++)
        nodes[i] = (pal_soft_vertex){s->body, s->vertices[i]};
    const pal_compliance_query query = {nodes, s->count, horizon, &absent, absent != NULL, 0};
    OK(pal_find_compliance(compliance, &query, matrix));
    const double parts[3] = {way.x, way.y, way.z};
    const size_t size = 3 * s->count;
    double sum = 0;
    for (size_t i = 0; i < size * size; i++)
        sum += parts[i / size % 3] * matrix[i] * parts[i % 3];
    assert_semidefinite(matrix, size);
    return sum / (double)(s->count * s->count);
}

static double give_of(pal_compliance *compliance, const spot *s, dvec way, double horizon)
{
    return give_without(compliance, s, way, horizon, NULL);
}

static void load(const spot *s, dvec force)
{
    double forces[3 * PAL_MAX_NODES];
    for (size_t i = 0; i < s->count; i++)
        dvec_put(forces, i, dvec_scale(force, 1.0 / (double)s->count));
    OK(palpa_set_forces(s->body, palpa_indices(s->vertices, s->count),
                        palpa_doubles(forces, s->count)));
}

static double settle_under(palpa_world *world, const spot *s, dvec way, double newtons)
{
    load(s, dvec_scale(way, newtons));
    OK(palpa_settle_world(world));
    double *positions = positions_of(s->body), sum = 0;
    for (size_t i = 0; i < s->count; i++)
        sum += dvec_dot(dvec_at(positions, s->vertices[i]), way);
    free(positions);
    return sum / (double)s->count;
}

/* Under that load, against the slope of where the world settles. It may be a tenth too stiff. */
static double check_settled(palpa_world *world, pal_compliance *compliance, const spot *s, dvec way,
                            double newtons, double change)
{
    const double before = settle_under(world, s, way, newtons - change);
    settle_under(world, s, way, newtons);
    const double give = give_of(compliance, s, way, STATIC);
    const double truth = (settle_under(world, s, way, newtons + change) - before) / (2 * change);
    ck_assert_double_gt(give, 0.9 * truth);
    ck_assert_double_lt(give, 1.03 * truth);
    return give;
}

static palpa_mesh slab_mesh(void)
{
    return box_mesh((dvec){0, 0, 0}, (dvec){0.12, 0.1, 0.04}, 0.01);
}

static palpa_body *add_pinned_slab(palpa_world *world, palpa_soft_body_def def)
{
    palpa_body *slab = add_soft(world, slab_mesh(), def);
    pin_between(slab, (dvec){-1, -1, -1}, (dvec){1, 1, 0.001});
    return slab;
}

static void finish(palpa_world *world, pal_compliance *compliance)
{
    pal_destroy_compliance(compliance);
    palpa_destroy_world(world);
}

/* Loads in proportion to mass move a free body as a whole, with drag. The second is small enough to
 * be solved exactly. */
START_TEST(free_body_gives_as_its_mass)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *cube =
        add_soft(world, box_mesh((dvec){0, 0, 0}, (dvec){0.08, 0.08, 0.08}, _i ? 0.04 : 0.01),
                 material(2e7, 0.3, 6));
    pal_compliance *compliance = compliance_of(world);
    const spot top = spot_near(cube, (dvec){0.04, 0.04, 0.08}, (dvec){0.011, 0.011, 0.001});
    const double give = 1 / (0.512 * (1 / STEP + 6) / STEP);
    ASSERT_NEAR(give_of(compliance, &top, down, STEP), give, 0.01);
    /* Sideways it turns too: by m r^2 / I, which is 1.5 for a cube, less what lumping adds to I. */
    if (_i == 0)
        ASSERT_NEAR(give_of(compliance, &top, along, STEP), 2.5 * give, 0.03);
    finish(world, compliance);
}
END_TEST

/* L / (E A), as its material and its pins change. An even load on its end's vertices is not an even
 * stress, which adds a little. */
START_TEST(bar_follows_its_material_and_its_pins)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *bar = add_soft(world, box_mesh((dvec){0, 0, 0}, (dvec){0.6, 0.03, 0.03}, 0.01),
                               material(1e5, 0, 0));
    pin_between(bar, (dvec){-1, -1, -1}, (dvec){0.001, 1, 1});
    pal_compliance *compliance = compliance_of(world);
    OK(pal_prepare_compliance(compliance, STATIC));
    const spot end = spot_near(bar, (dvec){0.6, 0, 0}, (dvec){0.001, 1, 1});
    const double give = 0.6 / (1e5 * 9e-4);
    ASSERT_NEAR(give_of(compliance, &end, along, STATIC), give, 0.02);

    palpa_material changed = {.size = sizeof changed};
    OK(palpa_read_material(bar, &changed));
    changed.young *= 2;
    changed.viscosity = STATIC;
    OK(palpa_set_material(bar, &changed));
    ASSERT_NEAR(give_of(compliance, &end, along, STATIC), give / 4, 0.02);
    pin_between(bar, (dvec){-1, -1, -1}, (dvec){0.301, 1, 1});
    ASSERT_NEAR(give_of(compliance, &end, along, STATIC), give / 8, 0.04);
    pin_between(bar, (dvec){0.599, -1, -1}, (dvec){1, 1, 1});
    ck_assert(give_of(compliance, &end, along, STATIC) == 0);
    finish(world, compliance);
}
END_TEST

START_TEST(pressed_tissue_gives_as_it_settles)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_soft_body_def def = material(5000, _i == PALPA_NEO_HOOKEAN ? 0.49 : 0.45, 2);
    def.model = (palpa_material_model)_i;
    palpa_body *slab = add_pinned_slab(world, def);
    pal_compliance *compliance = compliance_of(world);
    const spot top = spot_on_top(slab, 0.06, 0.05);
    const double give = check_settled(world, compliance, &top, down, 0, 0.02);
    check_settled(world, compliance, &top, down, 0.01 / give, 0.05);
    finish(world, compliance);
}
END_TEST

START_TEST(lump_is_felt_in_a_preloaded_body)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_mesh mesh = slab_mesh();
    double *youngs = malloc(mesh.tet_count * sizeof *youngs);
    for (size_t t = 0; t < mesh.tet_count; t++) {
        const dvec corner = dvec_at(mesh.vertices, mesh.tets[4 * t]);
        youngs[t] = dvec_length(dvec_sub(corner, (dvec){0.03, 0.05, 0.01})) < 0.019 ? 1e5 : 5000;
    }
    palpa_soft_body_def def = material(5000, 0.45, 2);
    def.youngs = palpa_doubles(youngs, mesh.tet_count);
    def.preloaded = true;
    palpa_body *slab = add_pinned_slab(world, def);
    pal_compliance *compliance = compliance_of(world);
    const spot over = spot_on_top(slab, 0.03, 0.05), beside = spot_on_top(slab, 0.09, 0.05);
    ck_assert_double_lt(check_settled(world, compliance, &over, down, 0.2, 0.05),
                        0.8 * check_settled(world, compliance, &beside, down, 0.2, 0.05));
    free(youngs);
    palpa_free_mesh(&mesh);
    finish(world, compliance);
}
END_TEST

START_TEST(stiff_cantilever_gives_as_it_settles)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *bar =
        add_cantilever(world, box_mesh((dvec){0, 0, 0}, (dvec){0.2, 0.02, 0.02}, 0.005), 0);
    pal_compliance *compliance = compliance_of(world);
    const spot end = spot_near(bar, (dvec){0.2, 0, 0}, (dvec){0.001, 1, 1});
    check_settled(world, compliance, &end, down, 0, 0.1);
    check_settled(world, compliance, &end, down, 3, 0.1);
    finish(world, compliance);
}
END_TEST

/* Its stiffness across itself comes from the tension that the load gives it. */
START_TEST(taut_cloth_gives_as_it_settles)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.extent[0] = shape.extent[1] = 0.2, shape.cells[0] = shape.cells[1] = 24;
    palpa_body *cloth = add_cloth(world, shape_mesh(shape), palpa_default_cloth_def());
    pin_between(cloth, (dvec){-1, -1, -1}, (dvec){-0.099, 1, 1});
    pin_between(cloth, (dvec){0.099, -1, -1}, (dvec){1, 1, 1});
    pin_between(cloth, (dvec){-1, -1, -1}, (dvec){1, -0.099, 1});
    pin_between(cloth, (dvec){-1, 0.099, -1}, (dvec){1, 1, 1});
    pal_compliance *compliance = compliance_of(world);
    const spot middle = spot_near(cloth, (dvec){0, 0, 0}, (dvec){0.013, 0.013, 1});
    check_settled(world, compliance, &middle, down, 0.1, 0.01);
    check_settled(world, compliance, &middle, down, 1, 0.05);
    finish(world, compliance);
}
END_TEST

/* Without friction the table lets it spread. Once that is absent, only its mass is left. */
START_TEST(table_holds_what_lies_on_it)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *table = add_floor(world, _i ? 2 : 0);
    palpa_soft_body_def def = material(2e4, 0.45, 2);
    def.pose = palpa_pose_at(0, 0, 0.0005);
    def.friction = 2;
    palpa_body *slab = add_soft(world, slab_mesh(), def);
    pal_compliance *compliance = compliance_of(world);
    const spot top = spot_on_top(slab, 0.06, 0.05);
    const double give = check_settled(world, compliance, &top, down, 0.5, 0.2);
    ck_assert_double_gt(give_without(compliance, &top, down, 1, table), 100 * give);
    ck_assert(_i == (give_of(compliance, &top, along, 1) < 10 * give));
    finish(world, compliance);
}
END_TEST

/* A block that is tied to a slab is pulled over. Then it is untied, and the slab is removed. */
START_TEST(ties_hold_until_they_end)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *slab = add_pinned_slab(world, material(5000, 0.45, 2));
    pal_compliance *compliance = compliance_of(world);
    const spot top = spot_on_top(slab, 0.02, 0.02);
    give_of(compliance, &top, down, STATIC);
    palpa_body *block =
        add_soft(world, box_mesh((dvec){0.05, 0.04, 0.042}, (dvec){0.08, 0.07, 0.122}, 0.01),
                 material(1e5, 0.45, 0));
    palpa_tie_def def = palpa_default_tie_def();
    def.within = 0.003;
    palpa_tie tie;
    OK(palpa_tie_bodies(block, slab, &def, &tie));
    const spot end = spot_near(block, (dvec){0, 0, 0.122}, (dvec){1, 1, 0.001});
    const double give = check_settled(world, compliance, &end, along, 0, 0.002);
    check_settled(world, compliance, &end, along, 0.01 / give, 0.002);
    OK(palpa_untie(world, tie));
    const double loose = give_of(compliance, &end, along, 1);
    ck_assert_double_gt(loose, 1 / state_of(block).mass);
    OK(palpa_remove_body(slab));
    ASSERT_NEAR(give_of(compliance, &end, along, 1), loose, 0.02);
    finish(world, compliance);
}
END_TEST

/* Two stiff cubes, one of them rigid, are tied into a bar of 2 by 1 by 1. */
START_TEST(tied_rigid_body_adds_its_inertia)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *soft = add_soft(world, box_mesh((dvec){0, 0, 0}, (dvec){0.08, 0.08, 0.08}, 0.01),
                                material(2e7, 0.3, 0));
    palpa_pose turned = palpa_pose_at(0.121, 0.08, 0);
    turned.rotation[0] = turned.rotation[3] = sqrt(0.5);
    palpa_body *rigid =
        add_rigid(world, box_mesh((dvec){-0.08, -0.04, 0}, (dvec){0, 0.04, 0.08}, 0), PALPA_RIGID,
                  turned, 0.3);
    palpa_tie_def def = palpa_default_tie_def();
    def.within = 0.002;
    OK(palpa_tie_bodies(soft, rigid, &def, NULL));
    pal_compliance *compliance = compliance_of(world);
    const spot end = spot_near(soft, (dvec){0, 0.04, 0.04}, (dvec){0.001, 0.011, 0.011});
    const double give = STEP * STEP / 1.024;
    ASSERT_NEAR(give_of(compliance, &end, along, STEP), give, 0.04);
    ASSERT_NEAR(give_of(compliance, &end, down, STEP), (1 + 12.0 / 5) * give, 0.04);
    ASSERT_NEAR(give_without(compliance, &end, along, STEP, rigid), 2 * give, 0.01);
    finish(world, compliance);
}
END_TEST

/* Past Euler's load of 0.25 pi^2 E I / L^2, a straight column has no true compliance to speak of.
 */
START_TEST(column_near_buckling_stays_bounded)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *bar = add_soft(world, box_mesh((dvec){0, 0, 0}, (dvec){0.3, 0.02, 0.02}, 0.01),
                               material(1e6, 0, 0));
    pin_between(bar, (dvec){-1, -1, -1}, (dvec){0.001, 1, 1});
    pal_compliance *compliance = compliance_of(world);
    const spot end = spot_near(bar, (dvec){0.3, 0, 0}, (dvec){0.001, 1, 1});
    const double unloaded = give_of(compliance, &end, down, STATIC);
    const size_t count = state_of(bar).vertex_count;
    double *positions = positions_of(bar), most = 0;
    for (int i = 0; i < 120; i++) { /* to a strain of 0.0036, where 0.001 buckles it */
        for (size_t v = 0; v < count; v++)
            positions[3 * v] *= 1 - 3e-5;
        OK(palpa_set_positions(bar, palpa_doubles(positions, count)));
        const double give = give_of(compliance, &end, down, STATIC);
        ck_assert_double_gt(give, 0.9 * unloaded);
        most = fmax(most, give);
    }
    ck_assert_double_gt(most, 3 * unloaded);
    ck_assert_double_lt(most, 13 * unloaded);
    free(positions);
    finish(world, compliance);
}
END_TEST

/* What is kept from step to step must not matter, while a free body tumbles and the spot moves. */
START_TEST(tumbling_body_gives_as_if_asked_afresh)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *slab = add_soft(world, slab_mesh(), material(_i ? 2e5 : 5000, 0.45, 0));
    spot spots[6];
    for (size_t k = 0; k < 6; k++)
        spots[k] = spot_on_top(slab, 0.02 + 0.01 * (double)k, 0.04);
    throw_body(slab, (dvec){0.1, 0, 0}, (dvec){1, 2, 3}, 0);
    pal_compliance *kept = compliance_of(world);
    for (size_t i = 0; i < 18; i++) {
        OK(palpa_step_world(world, STEP));
        pal_compliance *fresh = compliance_of(world);
        const double give = give_of(fresh, spots + i / 3, down, STEP);
        ASSERT_NEAR(give_of(kept, spots + i / 3, down, STEP), give, 0.05);
        pal_destroy_compliance(fresh);
    }
    finish(world, kept);
}
END_TEST

START_TEST(queries_change_no_bit_of_the_world)
{
    uint64_t hashes[2];
    for (size_t asks = 0; asks < 2; asks++) {
        palpa_world_def settings = palpa_default_world_def();
        settings.integrator = _i ? PALPA_IMPLICIT : PALPA_EXPLICIT;
        palpa_world *world = world_of(settings);
        add_floor(world, 0.3);
        palpa_soft_body_def def = material(5000, 0.45, 2);
        def.pose = palpa_pose_at(0, 0, 0.001);
        palpa_body *slab = add_soft(world, slab_mesh(), def);
        const spot top = spot_on_top(slab, 0.06, 0.05);
        pal_compliance *compliance = compliance_of(world);
        for (int i = 0; i < 8; i++) {
            if (asks)
                give_of(compliance, &top, down, 0.01);
            OK(palpa_step_world(world, 0.01));
        }
        hashes[asks] = world_hash(world);
        finish(world, compliance);
    }
    ck_assert_uint_eq(hashes[0], hashes[1]);
}
END_TEST

/* A slab sags, and so each new matrix gives another answer. */
START_TEST(a_matrix_serves_longer_at_a_slow_pace)
{
    static const struct {
        double pace;
        int matrices;
    } rows[] = {{0, 12}, {10, 12}, {3, 4}, {0.1, 3}};
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *slab = add_pinned_slab(world, material(5000, 0.3, 2));
    pal_compliance *compliance = compliance_of(world);
    const pal_soft_vertex node = {slab, spot_on_top(slab, 0.06, 0.05).vertices[0]};
    const pal_compliance_query query = {&node, 1, 0.06, NULL, 0, rows[_i].pace};
    double matrix[9] = {0};
    int matrices = 0;
    for (int i = 0; i < 12; i++) {
        const double last = matrix[8];
        OK(palpa_step_world(world, 0.04));
        OK(pal_find_compliance(compliance, &query, matrix));
        matrices += matrix[8] != last;
    }
    /* The first is followed at once by another, if it was tried for buckling. */
    ck_assert_int_ge(matrices, rows[_i].matrices);
    ck_assert_int_le(matrices, rows[_i].matrices + 1);
    finish(world, compliance);
}
END_TEST

START_TEST(bad_queries_are_refused)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *slab = add_soft(world, slab_mesh(), material(5000, 0.45, 2));
    pal_compliance *compliance = compliance_of(world);
    pal_soft_vertex nodes[2] = {{slab, 1}, {slab, 1}};
    pal_compliance_query query = {nodes, 2, NAN, NULL, 0, 0};
    double matrix[36];
#define REFUSED(part)                                                                              \
    ASSERT_REFUSED(pal_find_compliance(compliance, &query, matrix), PALPA_INVALID_ARGUMENT, part)
    REFUSED("horizon");
    query.horizon = STEP;
    REFUSED("twice");
    nodes[1].vertex = 100000;
    REFUSED("no vertex 100000");
    finish(world, compliance);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *closed = add_group(suite, "closed_forms");
    tcase_add_loop_test(closed, free_body_gives_as_its_mass, 0, 2);
    tcase_add_test(closed, bar_follows_its_material_and_its_pins);
    tcase_add_test(closed, tied_rigid_body_adds_its_inertia);
    tcase_add_test(closed, column_near_buckling_stays_bounded);
    TCase *settled = add_group(suite, "settled");
    tcase_add_loop_test(settled, pressed_tissue_gives_as_it_settles, 0, MODELS);
    tcase_add_test(settled, lump_is_felt_in_a_preloaded_body);
    tcase_add_test(settled, stiff_cantilever_gives_as_it_settles);
    tcase_add_test(settled, taut_cloth_gives_as_it_settles);
    tcase_add_loop_test(settled, table_holds_what_lies_on_it, 0, 2);
    tcase_add_test(settled, ties_hold_until_they_end);
    TCase *stepped = add_group(suite, "stepped");
    tcase_add_loop_test(stepped, tumbling_body_gives_as_if_asked_afresh, 0, 2);
    tcase_add_loop_test(stepped, queries_change_no_bit_of_the_world, 0, 2);
    tcase_add_loop_test(stepped, a_matrix_serves_longer_at_a_slow_pace, 0, 4);
    tcase_add_test(stepped, bad_queries_are_refused);
}
