/* Forces against differences of energies, and the matrix against differences of forces. The
 * energies are written here in doubles, from their definitions. */
#include <stdlib.h>
#include <string.h>

#include "dynamics/elements/forces.h"
#include "dynamics/elements/matrix.h"
#include "support/worlds.h"

#define YOUNG 1e4
#define POISSON 0.4
#define MU (YOUNG / (2 * (1 + POISSON)))
#define LAMBDA (2 * MU * POISSON / (1 - 2 * POISSON))
#define SHEET 0.02

enum {
    CLOTH = PALPA_NEO_HOOKEAN + 1, /* after the models */
    KINDS
};

/* As a tet, or as two triangles that are bent about the edge from the first to the second. */
static const double corners[12] = {0, 0, 0, 0.1, 0, 0, 0.03, 0.09, 0, 0.04, -0.05, 0.08};
static const uint32_t tet[4] = {0, 1, 2, 3}, triangles[6] = {0, 1, 2, 1, 0, 3};

static dvec edge(const double *points, size_t from, size_t to)
{
    return dvec_sub(dvec_at(points, to), dvec_at(points, from));
}

/* The columns of F. Gradients of a triangle's shape functions lie in its plane. */
static void deformation(const double *now, const uint32_t *cell, size_t edges, dvec f[3])
{
    dvec rest[3] = {edge(corners, cell[0], cell[1]), edge(corners, cell[0], cell[2])};
    rest[2] = edges == 3 ? edge(corners, cell[0], cell[3]) : dvec_cross(rest[0], rest[1]);
    f[0] = f[1] = f[2] = (dvec){0};
    for (size_t k = 0; k < edges; k++) {
        const dvec normal = dvec_cross(rest[(k + 1) % 3], rest[(k + 2) % 3]);
        const dvec moved =
            dvec_scale(edge(now, cell[0], cell[k + 1]), 1 / dvec_dot(normal, rest[k]));
        f[0] = dvec_add(f[0], dvec_scale(moved, normal.x));
        f[1] = dvec_add(f[1], dvec_scale(moved, normal.y));
        f[2] = dvec_add(f[2], dvec_scale(moved, normal.z));
    }
}

/* Falling, from the roots of the cubic of F'F, and the last with the sign of the determinant. */
static dvec singular_values(const dvec f[3])
{
    const double det = dvec_dot(f[0], dvec_cross(f[1], f[2]));
    double first = 0, second = 0;
    for (size_t k = 0; k < 3; k++) {
        first += dvec_dot(f[k], f[k]);
        second += pow(dvec_length(dvec_cross(f[k], f[(k + 1) % 3])), 2);
    }
    const double p = sqrt(first * first - 3 * second) / 3;
    const double q = (2 * pow(first, 3) - 9 * first * second + 27 * det * det) / 54;
    const double angle = acos(fmax(fmin(q / pow(p, 3), 1), -1)) / 3;
    const double most = sqrt(first / 3 + 2 * p * cos(angle));
    const double middle = sqrt(first / 3 + 2 * p * cos(angle - 2 * M_PI / 3));
    return (dvec){most, middle, det / (most * middle)};
}

static double fold_of(const double *points)
{
    const dvec along = edge(points, 0, 1);
    const dvec a = dvec_cross(along, edge(points, 0, 2)), b = dvec_cross(edge(points, 0, 3), along);
    return atan2(dvec_dot(dvec_cross(a, b), along) / dvec_length(along), dvec_dot(a, b));
}

static double cloth_energy(const double *now)
{
    double energy = 0, areas = 0;
    for (const uint32_t *t = triangles; t < triangles + 6; t += 3) {
        dvec f[3];
        deformation(now, t, 2, f);
        const dvec s = singular_values(f);
        const double area =
            dvec_length(dvec_cross(edge(corners, t[0], t[1]), edge(corners, t[0], t[2]))) / 2;
        energy +=
            area * SHEET * MU *
            (pow(s.x - 1, 2) + pow(s.y - 1, 2) + POISSON / (1 - POISSON) * pow(s.x + s.y - 2, 2));
        areas += area;
    }
    const double plate = YOUNG * pow(SHEET, 3) / (12 * (1 - POISSON * POISSON));
    return energy +
           plate * 0.01 / areas * pow(remainder(fold_of(now) - fold_of(corners), 2 * M_PI), 2) / 2;
}

static double energy_of(int kind, const double *now)
{
    if (kind == CLOTH)
        return cloth_energy(now);
    dvec f[3];
    deformation(now, tet, 3, f);
    const dvec s = singular_values(f), off = dvec_sub(s, (dvec){1, 1, 1});
    const double volume = 0.1 * 0.09 * 0.08 / 6, j = s.x * s.y * s.z, squares = dvec_dot(s, s);
    const double swelling = fabs(j - 1) < 2 ? pow(j - 1, 2) / 2 : 2 * fabs(j - 1) - 2;
    if (kind == PALPA_COROTATED)
        return volume * (MU * dvec_dot(off, off) + LAMBDA * swelling);
    if (kind == PALPA_NEO_HOOKEAN)
        return volume * (2 * MU / 3 * (squares - log(squares + 1)) - MU * j +
                         (LAMBDA + 5 * MU / 6) * swelling);
    double springs = 0;
    for (size_t a = 0; a < 4; a++)
        for (size_t b = 0; b < a; b++)
            springs += pow(dvec_length(edge(now, a, b)) / dvec_length(edge(corners, a, b)) - 1, 2);
    return volume / 2 * (2.5 * MU * springs + (LAMBDA - MU) * pow(j - 1, 2));
}

static palpa_body *add_mesh(palpa_world *world, int kind, palpa_mesh mesh, double viscosity)
{
    palpa_body *body = NULL;
    palpa_soft_body_def soft = material(YOUNG, POISSON, 0);
    palpa_cloth_def cloth = palpa_default_cloth_def();
    soft.vertices = cloth.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    soft.viscosity = cloth.viscosity = viscosity;
    soft.tets = palpa_indices(mesh.tets, mesh.tet_count);
    soft.self_contact = cloth.self_contact = false;
    soft.model = (palpa_material_model)kind;
    cloth.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    cloth.young = YOUNG;
    cloth.poisson = POISSON;
    cloth.thickness = SHEET;
    OK(kind == CLOTH ? palpa_add_cloth(world, &cloth, &body)
                     : palpa_add_soft_body(world, &soft, &body));
    return body;
}

static palpa_body *add_element(palpa_world *world, int kind, double viscosity)
{
    const palpa_mesh mesh = {.vertices = (double *)corners,
                             .vertex_count = 4,
                             .tets = (uint32_t *)tet,
                             .tet_count = 1,
                             .triangles = (uint32_t *)triangles,
                             .triangle_count = 2};
    return add_mesh(world, kind, mesh, viscosity);
}

static void *download(pal_buffer buffer)
{
    void *bytes = malloc(buffer.size + 1);
    OK(pal_read(test_context(), buffer, 0, buffer.size, bytes));
    return bytes;
}

/* In newtons, from what a substep of no length does to velocities that lag by a second. */
static void find_forces(palpa_body *body, const double *now, const double *velocities,
                        double *forces)
{
    const size_t count = body->vertex_count;
    memset(forces, 0, 3 * count * sizeof *forces);
    OK(palpa_set_positions(body, palpa_doubles(now, count)));
    OK(palpa_set_velocities(body, palpa_doubles(velocities ? velocities : forces, count)));
    body->soft.now.last_substep = 2;
    OK(palpa_read_velocities(body, palpa_doubles(forces, count)));
    for (size_t i = 0; i < 3 * count; i++)
        forces[i] = (forces[i] - (velocities ? velocities[i] : 0)) * body->soft.masses[i / 3] *
                    body->world->mass_unit;
}

/* Dense, in N/m and the caller's order, from malloc. */
static double *find_matrix(palpa_body *body, const double *now)
{
    palpa_world *world = body->world;
    const size_t n = 3 * body->vertex_count;
    OK(palpa_set_positions(body, palpa_doubles(now, body->vertex_count)));
    free(velocities_of(body)); /* which queues the constants */
    /* The body before it is idle, so its blocks stay zero. */
    OK(pal_fill(test_context(), world->body_spans, offsetof(body_span, idle), sizeof(uint), 1));
    OK(pal_queue_blocks(world, world->states[PAL_NOW]));
    matrix_slice *slices = download(world->matrix.slices);
    neighbour_row *neighbours = download(world->matrix.neighbours);
    block_row *blocks = download(world->matrix.blocks);
    ck_assert(body->soft.first_slot > 0 && blocks[0].column[0][0][0] == 0);
    double *k = calloc(n * n, sizeof *k);
    for (size_t v = 0; v < body->vertex_count; v++) {
        const uint32_t slot = body->soft.slots[v], first = slices[slot / SLICE].first_row;
        for (uint32_t r = first; r < first + slices[slot / SLICE].row_count; r++) {
            size_t other = 0;
            while (body->soft.slots[other] != neighbours[r].slot[slot % SLICE])
                ck_assert_uint_lt(++other, body->vertex_count);
            for (size_t i = 0; i < 9; i++) {
                const double entry =
                    blocks[r].column[i / 3][i % 3][slot % SLICE] * world->mass_unit;
                k[(3 * v + i % 3) * n + 3 * other + i / 3] += entry;
                k[(3 * v + i % 3) * n + 3 * v + i / 3] -= entry;
            }
        }
    }
    free(slices);
    free(neighbours);
    free(blocks);
    return k;
}

static double norm_of(const double *numbers, size_t count)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += numbers[i] * numbers[i];
    return sqrt(squares);
}

/* Scales the points, shakes each by up to `shaking`, and turns them at random. */
static void deform(const double *rest, size_t count, double scale, double shaking, uint64_t *seed,
                   double *now)
{
    palpa_pose pose = palpa_pose_at(0, 0, 0);
    for (size_t k = 0; k < 4; k++)
        pose.rotation[k] = random_between(seed, -1, 1);
    const double length = norm_of(pose.rotation, 4);
    for (size_t k = 0; k < 4; k++)
        pose.rotation[k] /= length;
    const pal_transform turn = pal_pose_transform(pose);
    for (size_t i = 0; i < 3 * count; i++)
        now[i] = scale * rest[i] + random_between(seed, -shaking, shaking);
    for (size_t v = 0; v < count; v++)
        dvec_put(now, v, pal_transform_point(&turn, dvec_at(now, v)));
}

START_TEST(forces_are_the_gradient_of_the_energy)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_element(world, _i, 0);
    uint64_t seed = 5;
    for (int trial = 0; trial < 200; trial++) {
        /* From nearly rigid to crushed, inverted and scrambled. */
        double now[12], forces[12], misses[12];
        const double scale = trial % 4 == 3 && _i != CLOTH ? random_between(&seed, -1, 1) : 1;
        deform(corners, 4, scale,
               (double[]){1e-3, 0.02, _i == CLOTH ? 0.025 : 0.2, 0.02}[trial % 4], &seed, now);
        find_forces(body, now, NULL, forces);
        for (size_t i = 0; i < 12; i++) {
            now[i] += 1e-6;
            const double more = energy_of(_i, now);
            now[i] -= 2e-6;
            misses[i] = forces[i] + (more - energy_of(_i, now)) / 2e-6;
            now[i] += 1e-6;
        }
        ck_assert_msg(norm_of(misses, 12) < 3e-4 * norm_of(forces, 12), "trial %d: %g of %g", trial,
                      norm_of(misses, 12), norm_of(forces, 12));
    }
    palpa_destroy_world(world);
}
END_TEST

START_TEST(forces_keep_their_precision_at_tiny_strains)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_element(world, _i, 0);
    uint64_t seed = 9;
    double way[12], now[12], forces[2][12];
    for (size_t i = 0; i < 12; i++)
        way[i] = random_between(&seed, -0.1, 0.1);
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < 12; i++)
            now[i] = corners[i] + (k ? 1e-7 : 1e-5) * way[i];
        find_forces(body, now, NULL, forces[k]);
    }
    for (size_t i = 0; i < 12; i++)
        ck_assert_double_eq_tol(100 * forces[1][i], forces[0][i], 1e-4 * norm_of(forces[0], 12));
    palpa_destroy_world(world);
}
END_TEST

START_TEST(viscosity_takes_energy_from_all_but_rigid_motion)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_element(world, _i, 0.01);
    uint64_t seed = 3;
    for (int trial = 0; trial < 20; trial++) {
        double now[12], velocities[12], still[12], moving[12], power = 0;
        deform(corners, 4, 1, 0.02, &seed, now);
        find_forces(body, now, NULL, still);
        for (size_t v = 0; v < 4; v++)
            dvec_put(velocities, v,
                     dvec_add((dvec){1, 2, 3}, dvec_cross((dvec){30, -20, 50}, dvec_at(now, v))));
        find_forces(body, now, velocities, moving);
        for (size_t i = 0; i < 12; i++) {
            ck_assert_double_eq_tol(moving[i], still[i], 1e-4 * norm_of(still, 12));
            velocities[i] = random_between(&seed, -1, 1);
        }
        find_forces(body, now, velocities, moving);
        for (size_t i = 0; i < 12; i++)
            power += (moving[i] - still[i]) * velocities[i];
        ck_assert_double_lt(power, 0);
    }
    palpa_destroy_world(world);
}
END_TEST

/* Whether a symmetric matrix is positive definite once `slack` is added to its diagonal. */
static bool is_convex(double *k, size_t n, double slack)
{
    for (size_t i = 0; i < n; i++) {
        const double pivot = k[i * n + i] + slack;
        if (!(pivot > 0))
            return false;
        for (size_t r = i + 1; r < n; r++)
            for (size_t c = i + 1; c < n; c++)
                k[r * n + c] -= k[r * n + i] * k[i * n + c] / pivot;
    }
    return true;
}

/* Where the Hessian has no negative part the matrix is just that. Elsewhere it is convex, and no
 * less than the Hessian. */
START_TEST(the_matrix_is_the_convex_part_of_the_derivative_of_the_forces)
{
    const int kind = _i % KINDS, state = _i / KINDS; /* at rest, swollen, or mangled */
    palpa_world *world = world_with_gravity(0, 0, 0);
    add_element(world, (kind + 1) % KINDS, 0);
    palpa_shape_def shape = palpa_default_shape_def(kind == CLOTH ? PALPA_SHEET : PALPA_BOX);
    shape.solid = kind != CLOTH;
    shape.cells[0] = shape.cells[1] = kind == CLOTH ? 4 : 2;
    shape.cells[2] = kind == CLOTH ? shape.cells[2] : 2;
    palpa_mesh mesh = shape_mesh(shape);
    palpa_body *body = add_mesh(world, kind, mesh, 0);
    const size_t n = 3 * mesh.vertex_count;
    double *now = calloc(3 * n, sizeof *now), *more = now + n, *less = more + n;
    uint64_t seed = 11;
    const double cell = body->soft.mean_edge, step = 1e-3 * cell;
    deform(mesh.vertices, mesh.vertex_count, state == 1 ? 1.04 : 1,
           (double[]){0, kind == CLOTH ? 1e-4 : 4e-3, kind == CLOTH ? 0.1 : 0.3}[state] * cell,
           &seed, now);

    double *k = find_matrix(body, now), *excess = calloc(n * n, sizeof *excess);
    for (size_t c = 0; c < n; c++) {
        now[c] += step;
        find_forces(body, now, NULL, more);
        now[c] -= 2 * step;
        find_forces(body, now, NULL, less);
        now[c] += step;
        for (size_t r = 0; r < n; r++) {
            excess[r * n + c] = k[r * n + c] + (more[r] - less[r]) / (2 * step);
            ck_assert_double_eq_tol(k[r * n + c], k[c * n + r], 1e-5 * k[r * n + r] + 1e-3);
        }
    }
    const double size = norm_of(k, n * n);
    /* The volume term of springs is not convex by itself under any pressure. */
    if (state == 0 || (state == 1 && kind != PALPA_SPRINGS))
        ck_assert_double_lt(norm_of(excess, n * n), 1e-3 * size);
    ck_assert(is_convex(excess, n, 1e-3 * size));
    ck_assert(is_convex(k, n, 1e-6 * size));
    free(now);
    free(k);
    free(excess);
    palpa_free_mesh(&mesh);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "elements");
    tcase_add_loop_test(group, forces_are_the_gradient_of_the_energy, 0, KINDS);
    tcase_add_loop_test(group, forces_keep_their_precision_at_tiny_strains, 0, KINDS);
    tcase_add_loop_test(group, viscosity_takes_energy_from_all_but_rigid_motion, 0, KINDS);
    tcase_add_loop_test(group, the_matrix_is_the_convex_part_of_the_derivative_of_the_forces, 0,
                        3 * KINDS);
}
