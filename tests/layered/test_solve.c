/* The engine's answers, against a dense solve and against the world's full finite elements. */
#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"
#include "troupe.h"

/* Backward Euler for bones and nodes together, linear about the rest pose. The unknowns are the
 * skeleton's speeds, and then the nodes' velocities on the bones. */
typedef struct dense {
    const troupe *t;
    const palpa_skin_info *skin;
    const palpa_robot *robot;
    size_t speeds, size;
    double *mass, *stiffness; /* square */
    double *q;
} dense;

static double *zeros(size_t count)
{
    double *numbers = calloc(count, sizeof *numbers);
    ck_assert(numbers);
    return numbers;
}

/* Adds weight times the rows for a point that a link carries; `count` is 3, or 6 with its spin. */
static void add_link_rows(const dense *d, uint32_t link, const double *point, double weight,
                          size_t count, double *rows)
{
    double *jacobian = zeros(6 * d->speeds);
    ck_assert(palpa_find_jacobian(d->robot, d->q, link, point, jacobian, NULL) == PALPA_OK);
    for (size_t r = 0; r < count; r++)
        for (size_t c = 0; c < d->speeds; c++)
            rows[r * d->size + c] += weight * jacobian[r * d->speeds + c];
    free(jacobian);
}

/* Three rows for a vertex on one of its bones, or with PALPA_NODE_BONES on all. */
static double *vertex_rows(const dense *d, size_t vertex, size_t only)
{
    double *rows = zeros(3 * d->size), point[3];
    const size_t node = vertex % d->skin->node_count;
    for (size_t k = 0; k < PALPA_NODE_BONES; k++) {
        const uint32_t link = d->skin->bones[PALPA_NODE_BONES * node + k];
        const palpa_pose back = pal_invert_pose(d->skin->rest_poses[link]);
        dvec_put(point, 0,
                 dvec_add(dvec_at(back.position, 0),
                          dquat_apply(dquat_of(back), dvec_at(d->skin->layer.vertices, vertex))));
        if (only == k || only == PALPA_NODE_BONES)
            add_link_rows(d, link, point,
                          only == k ? 1 : d->skin->weights[PALPA_NODE_BONES * node + k], 3, rows);
    }
    for (size_t k = 0; k < 3 && vertex == node; k++)
        rows[k * d->size + d->speeds + 3 * node + k] = 1;
    return rows;
}

static void add_outer(const dense *d, double *matrix, const double *a, const double *b,
                      double scale)
{
    for (size_t i = 0; i < d->size; i++)
        for (size_t j = 0; a[i] != 0 && j < d->size; j++)
            matrix[i * d->size + j] += scale * a[i] * b[j];
}

/* Frees the rows. */
static void add_squares(const dense *d, double *matrix, double *rows, double scale)
{
    for (size_t r = 0; r < 3; r++)
        add_outer(d, matrix, rows + r * d->size, rows + r * d->size, scale);
    free(rows);
}

/* From the energy: shear |strain|^2 + lambda / 2 trace^2. */
static void add_tet(const dense *d, const uint32_t *corners, double young, double *masses)
{
    dvec at[4];
    for (int k = 0; k < 4; k++)
        at[k] = dvec_at(d->skin->layer.vertices, corners[k]);
    const double volume = dvec_tet_volume(at[0], at[1], at[2], at[3]), nu = d->t->def.poisson;
    double *strains = zeros(10 * d->size), *trace = strains + 9 * d->size;
    for (int k = 0; k < 4; k++) {
        const dvec base = at[(k + 1) % 4];
        const dvec normal =
            dvec_cross(dvec_sub(at[(k + 2) % 4], base), dvec_sub(at[(k + 3) % 4], base));
        double gradient[3];
        dvec_put(gradient, 0, dvec_scale(normal, 1 / dvec_dot(normal, dvec_sub(at[k], base))));
        masses[corners[k]] += d->t->def.density * volume / 4;
        for (size_t i = 0; i < 9 && corners[k] < d->skin->node_count; i++) {
            const size_t column = d->speeds + 3 * (size_t)corners[k] + i / 3;
            strains[i * d->size + column] += gradient[i % 3] / 2;
            strains[(i % 3 * 3 + i / 3) * d->size + column] += gradient[i % 3] / 2;
            trace[column] = gradient[i / 3];
        }
    }
    for (size_t i = 0; i < 9; i++)
        add_outer(d, d->stiffness, strains + i * d->size, strains + i * d->size,
                  volume * young / (1 + nu));
    add_outer(d, d->stiffness, trace, trace, volume * young * nu / ((1 + nu) * (1 - 2 * nu)));
    free(strains);
}

/* The links of these shapes have the skin's axes at rest. */
static void add_links(const dense *d)
{
    static const int places[9] = {0, 3, 5, 3, 1, 4, 5, 4, 2};
    const palpa_robot_def *robot = &palpa_describe_robot(d->robot)->def;
    for (uint32_t l = 0; l < robot->link_count; l++) {
        const palpa_link_def *link = robot->links + l;
        double *rows = zeros(6 * d->size), *spins = rows + 3 * d->size;
        ck_assert_double_eq(d->skin->rest_poses[l].rotation[0], 1);
        add_link_rows(d, l, link->center, 1, 6, rows);
        for (size_t i = 0; i < 9; i++)
            add_outer(d, d->mass, spins + i / 3 * d->size, spins + i % 3 * d->size,
                      link->inertia[places[i]]);
        add_squares(d, d->mass, rows, link->mass);
    }
}

static dense make_dense(const troupe *t, const palpa_robot *robot)
{
    dense d = {t, palpa_describe_skin(t->skin), robot,
               .speeds = palpa_describe_robot(robot)->speed_count};
    const size_t count = d.skin->node_count;
    d.size = d.speeds + 3 * count;
    d.mass = zeros(d.size * d.size);
    d.stiffness = zeros(d.size * d.size);
    d.q = zeros(palpa_describe_robot(robot)->coordinate_count);
    palpa_neutral_coordinates(robot, d.q);
    double *masses = zeros(2 * count);
    for (size_t i = 0; i < d.skin->layer.tet_count; i++)
        add_tet(&d, d.skin->layer.tets + 4 * i, t->def.youngs[i / 3], masses);
    for (size_t i = 0; i < count; i++) {
        add_squares(&d, d.mass, vertex_rows(&d, i, PALPA_NODE_BONES), masses[i]);
        for (size_t k = 0; k < PALPA_NODE_BONES; k++)
            add_squares(&d, d.mass, vertex_rows(&d, count + i, k),
                        masses[count + i] * d.skin->weights[PALPA_NODE_BONES * i + k]);
    }
    add_links(&d);
    free(masses);
    return d;
}

/* By elimination, which spoils the matrix. */
static void solve_in_place(double *matrix, double *x, size_t size)
{
    for (size_t p = 0; p < size; p++)
        for (size_t r = p + 1; r < size; r++) {
            const double factor = matrix[r * size + p] / matrix[p * size + p];
            for (size_t c = p; c < size; c++)
                matrix[r * size + c] -= factor * matrix[p * size + c];
            x[r] -= factor * x[p];
        }
    for (size_t p = size; p--;) {
        for (size_t c = p + 1; c < size; c++)
            x[p] -= matrix[p * size + c] * x[c];
        x[p] /= matrix[p * size + p];
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* From rest, under a force on one node and a tie on another. Returns the speeds. */
static double *run_dense(const dense *d, const pal_layer_input *input, dvec stretch, int steps)
{
    const size_t n = d->size;
    const double h = d->t->advance.dt, k = input->ties->stiffness;
    double *v = zeros(2 * n), *x = v + n, *system = zeros(n * n), *next = zeros(n);
    double *pushed = vertex_rows(d, input->forces->node, PALPA_NODE_BONES);
    double *tied = vertex_rows(d, input->ties->node, PALPA_NODE_BONES), way[3];
    dvec_put(way, 0, stretch);
    for (int step = 0; step < steps; step++) {
        for (size_t i = 0; i < n * n; i++)
            system[i] = d->mass[i] + h * (h + d->t->def.viscosity) * d->stiffness[i];
        for (size_t i = 0; i < n; i++)
            next[i] = dot(d->mass + i * n, v, n) - h * dot(d->stiffness + i * n, x, n);
        for (size_t r = 0; r < 3; r++) {
            const double pull = k * (way[r] - dot(tied + r * n, x, n));
            add_outer(d, system, tied + r * n, tied + r * n, h * h * k);
            for (size_t i = 0; i < n; i++)
                next[i] +=
                    h * (pushed[r * n + i] * input->forces->force[r] + tied[r * n + i] * pull);
        }
        solve_in_place(system, next, n);
        for (size_t i = 0; i < n; i++) {
            v[i] = next[i];
            x[i] += h * v[i];
        }
    }
    free(system), free(next), free(pushed), free(tied);
    return v;
}

static double error_of(const double *numbers, const double *expected, size_t count)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (numbers[i] - expected[i]) * (numbers[i] - expected[i]);
    return sqrt(squares / dot(expected, expected, count));
}

static palpa_robot *make_core(const troupe *t)
{
    const palpa_core_share *share = palpa_describe_skin(t->skin)->shares;
    palpa_link_def link = palpa_default_link_def();
    link.joint.type = PALPA_FLOATING_JOINT;
    link.mass = t->def.core_density * share->volume;
    memcpy(link.center, share->center, sizeof link.center);
    for (int k = 0; k < 6; k++)
        link.inertia[k] = t->def.core_density * share->inertia[k];
    palpa_robot_def def = palpa_default_robot_def();
    def.links = &link;
    def.link_count = 1;
    palpa_robot *robot;
    ck_assert(palpa_create_robot(&def, &robot, NULL) == PALPA_OK);
    return robot;
}

/* A rigid core and a skeleton; with the usual passes and with many; at a step that is long beside
 * the skin's period, and at one that follows it. The loads are so small that nothing turns far. */
START_TEST(the_decoupled_solve_matches_a_dense_coupled_one)
{
    const bool has_skeleton = _i & 1, is_thorough = _i & 2, is_brief = _i & 4;
    palpa_skin_shape_def shape =
        shape_of(has_skeleton ? PALPA_SNAKE_SKIN : PALPA_BALL_SKIN, 100, 0);
    shape.bone_count = has_skeleton ? 3 : shape.bone_count;
    troupe t = cast_troupe(shape);
    const palpa_skin_info *skin = palpa_describe_skin(t.skin);
    const size_t count = skin->node_count;
    uint64_t seed = 7 + (uint64_t)_i;
    double *youngs = zeros(skin->triangle_count);
    for (size_t i = 0; i < skin->triangle_count; i++)
        youngs[i] = random_between(&seed, 1e4, 1e5);
    t.def.youngs = youngs;
    t.def.viscosity = 0.002;
    t.advance = (pal_advance){.dt = is_brief ? 1e-3 : FRAME, .passes = is_thorough ? 12 : 0};
    pal_layer *layer = add_player(&t, (dvec){0}, (dvec){0}, (dvec){0});
    open_stage(&t, 0);
    const dvec stretch = {2e-5, -3e-5, 4e-5};
    pal_node_tie tie = {(uint32_t)count / 3, .stiffness = 300};
    dvec_put(tie.anchor, 0, dvec_add(dvec_at(skin->layer.vertices, tie.node), stretch));
    const pal_node_force force = {(uint32_t)count - 5, {0.01, 0.02, -0.01}};
    t.inputs[0] = (pal_layer_input){&force, &tie, .force_count = 1, .tie_count = 1};
    run_frames(&t, 3);

    palpa_robot *core = has_skeleton ? NULL : make_core(&t);
    const dense d = make_dense(&t, has_skeleton ? t.skeleton : core);
    double *speeds = run_dense(&d, t.inputs, stretch, 3);
    double *ours = zeros(9 * count), *expected = ours + 6 * count;
    pal_read_layer(layer, NULL, ours, ours + 3 * count);
    for (size_t i = 0; i < count; i++) {
        double *rows = vertex_rows(&d, i, PALPA_NODE_BONES);
        for (size_t r = 0; r < 3; r++)
            expected[3 * i + r] = dot(rows + r * d.size, speeds, d.size);
        free(rows);
    }
    const double most = is_thorough ? 0.002 : 0.1;
    ck_assert_double_lt(error_of(ours, expected, 3 * count), most);
    ck_assert_double_lt(error_of(ours + 3 * count, speeds + d.size + d.speeds, 3 * count), most);
    free(ours), free(speeds), free(d.mass), free(d.stiffness), free(d.q), free(youngs);
    palpa_destroy_robot(core);
    free_troupe(&t);
}
END_TEST

#define GAP 2e-4

typedef struct pressed {
    double force, area;
} pressed;

/* A plane comes up under the ball, 0.1 m in radius. A node that is on it has a third of the area of
 * each of its triangles. Frees the world. */
static pressed press(palpa_world *world, palpa_body *ball, const palpa_mesh *surface, double depth)
{
    palpa_body *plane =
        add_rigid(world, box_mesh((dvec){-0.2, -0.3, -0.01}, (dvec){0.5, 0.2, 0}, 0),
                  PALPA_KINEMATIC, palpa_pose_at(0, 0, -0.1 - GAP), 0);
    for (int step = 1; step <= 10; step++) {
        OK(palpa_move_body(plane, palpa_pose_at(0, 0, -0.1 - GAP + depth * fmin(step / 4.0, 1))));
        OK(palpa_step_world(world, FRAME));
    }
    pressed p = {-palpa_body_wrench(plane).force[2], 0};
    double *at = positions_of(ball);
    for (size_t c = 0; c < 3 * surface->triangle_count; c++) {
        const uint32_t *corners = surface->triangles + c / 3 * 3;
        const dvec first = dvec_at(at, corners[0]);
        if (dvec_at(at, surface->triangles[c]).z < -0.1 + depth + 0.1 * GAP)
            p.area += dvec_length(dvec_cross(dvec_sub(dvec_at(at, corners[1]), first),
                                             dvec_sub(dvec_at(at, corners[2]), first))) /
                      6;
    }
    free(at);
    palpa_destroy_world(world);
    return p;
}

/* By 5%, 10% and 15% of the skin's depth. */
START_TEST(a_pressed_ball_matches_full_finite_elements)
{
    const double depth = 1e-3 * (1 + _i);
    troupe t = cast_troupe(shape_of(PALPA_BALL_SKIN, 2562, 0));
    const palpa_skin_info *skin = palpa_describe_skin(t.skin);
    palpa_world_def settings = palpa_default_world_def();
    settings.gravity[2] = 0;
    settings.max_substep = FRAME;
    settings.integrator = PALPA_IMPLICIT;

    palpa_world *world = world_of(settings);
    palpa_layered_def layered = palpa_default_layered_def();
    layered.skin = t.skin;
    layered.is_driven = true;
    layered.contact_thickness = GAP;
    palpa_body *ball;
    OK(palpa_add_layered_body(world, &layered, &ball));
    const pressed ours = press(world, ball, &skin->surface, depth);

    world = world_of(settings);
    palpa_soft_body_def soft = material(layered.young, layered.poisson, 100);
    soft.vertices = palpa_doubles(skin->layer.vertices, 2 * skin->node_count);
    soft.tets = palpa_indices(skin->layer.tets, skin->layer.tet_count);
    soft.model = PALPA_COROTATED;
    soft.contact_thickness = GAP;
    soft.self_contact = false;
    OK(palpa_add_soft_body(world, &soft, &ball));
    uint32_t *inner = calloc(skin->node_count, sizeof *inner);
    ck_assert(inner);
    for (size_t i = 0; i < skin->node_count; i++)
        inner[i] = (uint32_t)(skin->node_count + i);
    OK(palpa_pin_vertices(ball, palpa_indices(inner, skin->node_count)));
    free(inner);
    const pressed full = press(world, ball, &skin->surface, depth);

    ck_assert_double_gt(full.area, 0.1 * depth);
    ASSERT_NEAR(ours.force, full.force, 0.1);
    ASSERT_NEAR(ours.area, full.area, 0.1);
    free_troupe(&t);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "solve");
    tcase_add_loop_test(group, the_decoupled_solve_matches_a_dense_coupled_one, 0, 8);
    tcase_add_loop_test(group, a_pressed_ball_matches_full_finite_elements, 0, 3);
}
