#include "blocks.h"

static palpa_integrator integrator = PALPA_EXPLICIT;

static void go_implicit(void)
{
    integrator = PALPA_IMPLICIT;
}

static void go_explicit(void)
{
    integrator = PALPA_EXPLICIT;
}

void add_for_both_integrators(Suite *suite, void (*add)(TCase *group))
{
    add(add_group(suite, "explicit"));
    TCase *group = add_group(suite, "implicit");
    tcase_add_checked_fixture(group, go_implicit, go_explicit);
    add(group);
}

bool is_implicit(void)
{
    return integrator == PALPA_IMPLICIT;
}

palpa_world *world_under(double x, double y, double z)
{
    palpa_world_def def = palpa_default_world_def();
    dvec_put(def.gravity, 0, (dvec){x, y, z});
    def.integrator = integrator;
    palpa_world *world = NULL;
    OK(palpa_create_world(test_context(), &def, &world));
    return world;
}

static palpa_body *add_sheet(palpa_world *world, dvec min, dvec max, double cell, double damping)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SHEET);
    shape.extent[0] = max.x - min.x, shape.extent[1] = max.y - min.y;
    for (size_t k = 0; k < 2; k++)
        shape.cells[k] = (uint32_t)lround(shape.extent[k] / cell);
    palpa_mesh mesh = shape_mesh(shape);
    palpa_cloth_def def = palpa_default_cloth_def();
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.pose = palpa_pose_at((min.x + max.x) / 2, (min.y + max.y) / 2, min.z);
    def.thickness = 0.002;
    def.young = 1e5;
    def.damping = damping;
    palpa_body *body = NULL;
    OK(palpa_add_cloth(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

palpa_body *add_block(palpa_world *world, palpa_body_type type, dvec min, dvec max, double cell,
                      double damping)
{
    if (type == PALPA_CLOTH)
        return add_sheet(world, min, max, cell, damping);
    if (type == PALPA_SOFT)
        return add_soft(world, box_mesh(min, max, cell), material(1e5, 0, damping));
    return add_rigid(world, box_mesh(min, max, 0), type, palpa_pose_at(0, 0, 0), 0.3);
}

dvec centre_of(palpa_body *body)
{
    const palpa_body_state state = state_of(body);
    return dvec_at(state.center, 0);
}

static momenta rigid_momenta(const palpa_body_state *s)
{
    const double *q = s->pose.rotation;
    const palpa_pose out = {{0}, {q[0], q[1], q[2], q[3]}}, in = {{0}, {-q[0], q[1], q[2], q[3]}};
    double spin[3], own[3];
    palpa_place_point(in, s->spin, spin);
    for (size_t k = 0; k < 3; k++)
        own[k] = dvec_dot(dvec_at(s->inertia[k], 0), dvec_at(spin, 0));
    palpa_place_point(out, own, own);
    return (momenta){dvec_scale(dvec_at(s->velocity, 0), s->mass), dvec_at(own, 0), 0};
}

momenta joint_momenta(palpa_body *first, palpa_body *second)
{
    momenta sum = {.kinetic = 0};
    for (size_t i = 0; i < 2; i++) {
        palpa_body *body = i ? second : first;
        const palpa_body_state state = state_of(body);
        const momenta own = state.type == PALPA_RIGID ? rigid_momenta(&state) : momenta_of(body);
        sum.linear = dvec_add(sum.linear, own.linear);
        sum.angular = dvec_add(
            sum.angular, dvec_add(own.angular, dvec_cross(dvec_at(state.center, 0), own.linear)));
    }
    return sum;
}
