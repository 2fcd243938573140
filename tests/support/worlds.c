#include "support/worlds.h"

#include <stdlib.h>

static palpa_integrator integrator = PALPA_AUTOMATIC;

static void go_implicit(void)
{
    integrator = PALPA_IMPLICIT;
}

static void go_automatic(void)
{
    integrator = PALPA_AUTOMATIC;
}

TCase *add_implicit_group(Suite *suite)
{
    TCase *group = add_group(suite, "implicit");
    tcase_add_unchecked_fixture(group, go_implicit, go_automatic);
    return group;
}

palpa_world *world_of(palpa_world_def def)
{
    palpa_world *world = NULL;
    OK(palpa_create_world(test_context(), &def, &world));
    return world;
}

static palpa_world *world_in(palpa_context *context, dvec gravity)
{
    palpa_world_def def = palpa_default_world_def();
    dvec_put(def.gravity, 0, gravity);
    def.integrator = integrator;
    palpa_world *world = NULL;
    ASSERT_OK(context, palpa_create_world(context, &def, &world));
    return world;
}

palpa_world *world_with_gravity(double x, double y, double z)
{
    return world_in(test_context(), (dvec){x, y, z});
}

palpa_mesh shape_mesh(palpa_shape_def shape)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(palpa_make_shape(&shape, &mesh, &error) == PALPA_OK, "%s", error.message);
    return mesh;
}

palpa_mesh box_mesh(dvec min, dvec max, double cell)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.solid = cell > 0;
    dvec_put(shape.extent, 0, dvec_sub(max, min));
    for (size_t k = 0; k < 3 && shape.solid; k++)
        shape.cells[k] = (uint32_t)fmax(round(shape.extent[k] / cell), 1);
    palpa_mesh mesh = shape_mesh(shape);
    const dvec centre = dvec_scale(dvec_add(min, max), 0.5);
    ck_assert_int_eq(palpa_place_mesh(&mesh, 1, palpa_pose_at(centre.x, centre.y, centre.z), NULL),
                     PALPA_OK);
    return mesh;
}

palpa_soft_body_def material(double young, double poisson, double damping)
{
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.young = young;
    def.poisson = poisson;
    def.damping = damping;
    return def;
}

palpa_body *add_soft(palpa_world *world, palpa_mesh mesh, palpa_soft_body_def def)
{
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.tets = palpa_indices(mesh.tets, mesh.tet_count);
    palpa_body *body = NULL;
    OK(palpa_add_soft_body(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

palpa_body *add_cloth(palpa_world *world, palpa_mesh mesh, palpa_cloth_def def)
{
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    palpa_body *body = NULL;
    OK(palpa_add_cloth(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

palpa_body *add_rigid(palpa_world *world, palpa_mesh mesh, palpa_body_type type, palpa_pose pose,
                      double friction)
{
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = type;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.pose = pose;
    def.friction = friction;
    palpa_body *body = NULL;
    OK(palpa_add_rigid_body(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

palpa_body *add_floor(palpa_world *world, double friction)
{
    return add_rigid(world, box_mesh((dvec){-0.5, -0.5, -0.1}, (dvec){0.5, 0.5, 0}, 0),
                     PALPA_STATIC, palpa_pose_at(0, 0, 0), friction);
}

void pin_between(palpa_body *body, dvec min, dvec max)
{
    OK(palpa_pin_box(body, (double[]){min.x, min.y, min.z}, (double[]){max.x, max.y, max.z}));
}

void run_for(palpa_world *world, double seconds, double step)
{
    for (long left = lround(seconds / step); left > 0; left--)
        OK(palpa_step_world(world, step));
}

void assert_obeys_coulomb(palpa_world *world, palpa_body *body, double slope, double friction)
{
    double x[3];
    for (int i = 0; i < 3; i++) {
        run_for(world, 0.12, 0.01);
        x[i] = state_of(body).center[0];
    }
    const double sliding = 9.81 * (sin(slope) - friction * cos(slope));
    if (sliding > 0)
        ASSERT_NEAR((x[2] - 2 * x[1] + x[0]) / (0.12 * 0.12), sliding, 0.02);
    else
        ck_assert_double_lt(fabs(x[2] - x[1]), 1e-6);
}

palpa_body_state state_of(palpa_body *body)
{
    palpa_body_state state = {.size = sizeof state};
    OK(palpa_read_body_state(body, &state));
    return state;
}

palpa_world_stats stats_of(const palpa_world *world)
{
    palpa_world_stats stats = {.size = sizeof stats};
    OK(palpa_read_world_stats(world, &stats));
    return stats;
}

uint64_t world_hash(palpa_world *world)
{
    uint64_t hash = 0;
    OK(palpa_hash_world(world, &hash));
    return hash;
}

static double *vectors_of(palpa_body *body, palpa_status (*read)(palpa_body *, palpa_array))
{
    const size_t count = state_of(body).vertex_count;
    double *vectors = calloc(count, 3 * sizeof *vectors);
    OK(read(body, palpa_doubles(vectors, count)));
    return vectors;
}

double *positions_of(palpa_body *body)
{
    return vectors_of(body, palpa_read_positions);
}

double *velocities_of(palpa_body *body)
{
    return vectors_of(body, palpa_read_velocities);
}

momenta momenta_of(palpa_body *body)
{
    const palpa_body_state state = state_of(body);
    double *positions = positions_of(body), *velocities = velocities_of(body);
    double *masses = calloc(state.vertex_count, sizeof *masses);
    OK(palpa_read_masses(body, palpa_doubles(masses, state.vertex_count)));
    momenta sum = {.kinetic = 0};
    for (size_t v = 0; v < state.vertex_count; v++) {
        const dvec momentum = dvec_scale(dvec_at(velocities, v), masses[v]);
        const dvec arm = dvec_sub(dvec_at(positions, v), dvec_at(state.center, 0));
        sum.linear = dvec_add(sum.linear, momentum);
        sum.angular = dvec_add(sum.angular, dvec_cross(arm, momentum));
        sum.kinetic += dvec_dot(momentum, dvec_at(velocities, v)) / 2;
    }
    free(positions);
    free(velocities);
    free(masses);
    return sum;
}

void throw_body(palpa_body *body, dvec velocity, dvec spin, double shaking)
{
    const palpa_body_state state = state_of(body);
    double *vectors = positions_of(body);
    uint64_t seed = 7;
    for (size_t v = 0; v < state.vertex_count; v++) {
        const dvec arm = dvec_sub(dvec_at(vectors, v), dvec_at(state.center, 0));
        dvec_put(vectors, v, dvec_add(velocity, dvec_cross(spin, arm)));
        for (size_t k = 0; k < 3; k++)
            vectors[3 * v + k] += random_between(&seed, -shaking, shaking);
    }
    OK(palpa_set_velocities(body, palpa_doubles(vectors, state.vertex_count)));
    free(vectors);
}

double *stresses_of(palpa_body *body)
{
    const palpa_body_state state = state_of(body);
    const size_t count = state.tet_count ? state.tet_count : state.triangle_count;
    double *stresses = calloc(count, 6 * sizeof *stresses);
    OK(palpa_read_stresses(body, palpa_doubles(stresses, count), (palpa_array){0},
                           (palpa_array){0}));
    return stresses;
}

double distance_from(palpa_body *body, const double *positions)
{
    double *now = positions_of(body), farthest = 0;
    for (size_t v = state_of(body).vertex_count; v-- > 0;) {
        const double distance = dvec_length(dvec_sub(dvec_at(now, v), dvec_at(positions, v)));
        farthest = distance <= farthest ? farthest : distance; /* keeps a NaN */
    }
    free(now);
    return farthest;
}

double hanging_stretch(palpa_mesh bar, double length, palpa_material_model model, double young,
                       double poisson)
{
    /* Drag of twice the lowest frequency damps it critically. */
    const double frequency = M_PI / (2 * length) * sqrt(young / 1000);
    palpa_world *world = world_with_gravity(9.81, 0, 0);
    palpa_soft_body_def def = material(young, poisson, 2 * frequency);
    def.model = model;
    palpa_body *body = add_soft(world, bar, def);
    double *rest = positions_of(body);
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1e-6 * length, 1, 1});
    run_for(world, 12 / frequency, 1 / frequency);

    double *now = positions_of(body), sum = 0, count = 0;
    for (size_t v = state_of(body).vertex_count; v-- > 0;) {
        if (rest[3 * v] > (1 - 1e-6) * length) {
            sum += now[3 * v] - rest[3 * v];
            count++;
        }
    }
    free(rest);
    free(now);
    palpa_destroy_world(world);
    return sum / count;
}

typedef struct boxed_triangle {
    dvec corner[3], min, max;
} boxed_triangle;

static bool boxes_meet(dvec min, dvec max, const boxed_triangle *t)
{
    const dvec gap = dvec_max(dvec_sub(min, t->max), dvec_sub(t->min, max));
    return gap.x <= 0 && gap.y <= 0 && gap.z <= 0;
}

/* Those of the body that reach into the other's box. */
static boxed_triangle *triangles_near(palpa_body *body, palpa_body *other, size_t *count)
{
    const palpa_body_state own = state_of(body), others = state_of(other);
    uint32_t *indices = calloc(own.triangle_count, 3 * sizeof *indices);
    OK(palpa_read_triangles(body, palpa_indices(indices, own.triangle_count)));
    double *points = positions_of(body);
    boxed_triangle *near = calloc(own.triangle_count, sizeof *near);
    *count = 0;
    for (size_t i = 0; i < own.triangle_count; i++) {
        boxed_triangle *t = &near[*count];
        for (size_t k = 0; k < 3; k++)
            t->corner[k] = dvec_at(points, indices[3 * i + k]);
        t->min = dvec_min(dvec_min(t->corner[0], t->corner[1]), t->corner[2]);
        t->max = dvec_max(dvec_max(t->corner[0], t->corner[1]), t->corner[2]);
        *count += boxes_meet(dvec_at(others.min, 0), dvec_at(others.max, 0), t);
    }
    free(indices);
    free(points);
    return near;
}

static bool an_edge_meets(const boxed_triangle *edges, const boxed_triangle *t)
{
    const dvec a = t->corner[0], b = t->corner[1], c = t->corner[2];
    for (size_t k = 0; k < 3; k++) {
        const dvec p = edges->corner[k], q = edges->corner[(k + 1) % 3];
        const double before = dvec_tet_volume(a, b, c, p), after = dvec_tet_volume(a, b, c, q);
        const double u = dvec_tet_volume(p, q, a, b), v = dvec_tet_volume(p, q, b, c),
                     w = dvec_tet_volume(p, q, c, a);
        if (before * after <= 0 && before != after &&
            ((u >= 0 && v >= 0 && w >= 0) || (u <= 0 && v <= 0 && w <= 0)))
            return true;
    }
    return false;
}

bool surfaces_meet(palpa_body *a, palpa_body *b)
{
    size_t a_count = 0, b_count = 0;
    boxed_triangle *of_a = triangles_near(a, b, &a_count), *of_b = triangles_near(b, a, &b_count);
    bool meet = false;
    for (const boxed_triangle *s = of_a; s < of_a + a_count; s++)
        for (const boxed_triangle *t = of_b; t < of_b + b_count; t++)
            meet |= boxes_meet(s->min, s->max, t) && (an_edge_meets(s, t) || an_edge_meets(t, s));
    free(of_a);
    free(of_b);
    return meet;
}

void check_resting_cube(palpa_mesh cube)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *body = add_soft(world, cube, material(1e5, 0.3, 100));
    palpa_body *floor = add_floor(world, 0);
    run_for(world, 0.4, 0.01);

    const palpa_body_state state = state_of(body);
    const palpa_wrench on_floor = palpa_body_wrench(floor);
    ASSERT_NEAR(state.mass, 1, 1e-9);
    ASSERT_NEAR(palpa_body_wrench(body).force[2], 9.81, 0.01);
    ASSERT_NEAR(on_floor.force[2], -9.81, 0.01);
    ck_assert_double_lt(hypot(on_floor.force[0], on_floor.force[1]), 0.01);
    /* The weight acts below the centre of mass. */
    ASSERT_NEAR(on_floor.torque[0], -9.81 * state.center[1], 0.01);
    ASSERT_NEAR(on_floor.torque[1], 9.81 * state.center[0], 0.01);
    ck_assert_double_lt(dvec_length(dvec_at(palpa_body_wrench(body).torque, 0)), 0.005);
    /* rho g H (1 - 2 nu) / (2 E) is 0.2%. */
    ck_assert(state.volume < 0.999e-3 && state.volume > 0.99e-3);
    ck_assert(state.min[2] > 0 && state.min[2] < 1.1 * state.contact_thickness);
    ck_assert_double_lt(state.max_speed, 1e-4);
    palpa_destroy_world(world);
}

uint64_t check_rod_in_cube(palpa_context *context, palpa_mesh cube)
{
    palpa_world *world = world_in(context, (dvec){0, 0, -9.81});
    palpa_body *body = add_soft(world, cube, material(1e5, 0.3, 20));
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    palpa_body *rod =
        add_rigid(world, box_mesh((dvec){-0.001, -0.001, 0}, (dvec){0.001, 0.001, 0.1}, 0),
                  PALPA_KINEMATIC, palpa_pose_at(0.025, 0.05, 0.1), 0.3);
    for (int i = 1; i <= 100; i++) {
        OK(palpa_move_body(rod, palpa_pose_at(0.025, 0.05, 0.1 - 1e-4 * i)));
        OK(palpa_step_world(world, 0.01));
        ck_assert_msg(!surfaces_meet(body, rod), "the rod crosses the cube in frame %d", i);
    }
    /* The cube's own weight takes its top down by only 0.5 mm. */
    double *now = positions_of(body), lowest_on_top = 1;
    for (size_t v = state_of(body).vertex_count; v-- > 0;)
        if (now[3 * v + 2] > 0.08)
            lowest_on_top = fmin(lowest_on_top, now[3 * v + 2]);
    free(now);
    ck_assert_double_lt(lowest_on_top, 0.092);
    ck_assert_double_gt(palpa_body_wrench(rod).force[2], 1);
    const uint64_t hash = world_hash(world);
    palpa_destroy_world(world);
    return hash;
}

palpa_body *add_cantilever(palpa_world *world, palpa_mesh bar, double damping)
{
    palpa_body *body = add_soft(world, bar, material(2e7, 0.3, damping));
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1e-6, 1, 1});
    return body;
}

double sag_of(palpa_body *body, const double *rest)
{
    double *now = positions_of(body), sum = 0, count = 0;
    for (size_t v = state_of(body).vertex_count; v-- > 0;) {
        if (rest[3 * v] > 0.2 - 1e-6) {
            sum += rest[3 * v + 2] - now[3 * v + 2];
            count++;
        }
    }
    free(now);
    return sum / count;
}

void check_cantilever(palpa_mesh bar, double sag, int way)
{
    const double steps[CANTILEVER_WAYS] = {0.001, 0.003, 0.01, 0.03, 0.002, 0}, step = steps[way];
    const bool swings = step == 0.002;
    palpa_world *world = world_of(palpa_default_world_def());
    palpa_body *body = add_cantilever(world, bar, swings || step == 0 ? 0 : 150);
    double *rest = positions_of(body);
    if (swings) {
        /* It is let go at the top of its swing, and so its sixth low is over five periods on. */
        double last = 0, now = 0, before;
        for (int lows = 0, i = 0; lows < 6; lows += before < last && last >= now && last > sag) {
            ck_assert_int_lt(i++, 300);
            OK(palpa_step_world(world, step));
            before = last, last = now, now = sag_of(body, rest);
        }
        ck_assert(last - sag > 0.9 * sag && last - sag < 1.05 * sag);
    } else {
        if (step > 0)
            run_for(world, 0.15, step);
        else
            OK(palpa_settle_world(world));
        ASSERT_NEAR(sag_of(body, rest), sag, 0.005);
    }
    ck_assert_uint_eq(stats_of(world).implicit_substeps, stats_of(world).substeps);
    free(rest);
    palpa_destroy_world(world);
}
