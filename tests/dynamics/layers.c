#include "layers.h"

#include <stdlib.h>

#include "support/crossings.h"

static palpa_skin *skins[2];
static palpa_robot *skeletons[2];

static void destroy_skins(void)
{
    for (size_t i = 0; i < 2; i++) {
        palpa_destroy_skin(skins[i]);
        palpa_destroy_robot(skeletons[i]);
    }
}

static palpa_layered_def def_of(size_t i, palpa_skin_shape_def shape, palpa_pose pose)
{
    palpa_error error;
    if (!skins[0] && !skins[1])
        ck_assert_int_eq(atexit(destroy_skins), 0);
    if (!skins[i])
        ck_assert_msg(palpa_make_skin(&shape, skins + i, skeletons + i, &error) == PALPA_OK, "%s",
                      error.message);
    palpa_layered_def def = palpa_default_layered_def();
    def.skin = skins[i];
    def.skeleton = skeletons[i];
    def.pose = pose;
    def.viscosity = 0.01;
    return def;
}

palpa_layered_def ball_at(double x, double y, double z)
{
    palpa_skin_shape_def shape = palpa_default_skin_shape_def(PALPA_BALL_SKIN);
    shape.node_count = 162;
    return def_of(0, shape, palpa_pose_at(x, y, z));
}

palpa_layered_def snake_at(double x, double y, double z)
{
    palpa_skin_shape_def shape = palpa_default_skin_shape_def(PALPA_SNAKE_SKIN);
    shape.node_count = 200;
    shape.bone_count = 4;
    shape.length = 0.4;
    return def_of(1, shape, palpa_pose_at(x, y, z));
}

palpa_body *add_layered(palpa_world *world, palpa_layered_def def)
{
    palpa_body *body = NULL;
    OK(palpa_add_layered_body(world, &def, &body));
    return body;
}

momenta momenta_about_origin(palpa_body *body)
{
    if (state_of(body).type != PALPA_LAYERED) {
        const momenta twice = joint_momenta(body, body);
        return (momenta){dvec_scale(twice.linear, 0.5), dvec_scale(twice.angular, 0.5), 0};
    }
    double linear[3], angular[3];
    OK(palpa_read_layered_momentum(body, linear, angular));
    return (momenta){dvec_at(linear, 0), dvec_at(angular, 0), 0};
}

double body_weight(palpa_body *body)
{
    return G * state_of(body).mass;
}

double mean_lift(palpa_world *world, palpa_body *const bodies[3], size_t body, size_t other,
                 int steps)
{
    double sum = 0;
    for (int i = 0; i < steps; i++) {
        run_uncrossed(world, bodies, 3, 1, LAYERED_STEP);
        sum += palpa_wrench_between(bodies[body], bodies[other]).force[2];
    }
    return sum / steps;
}

palpa_layered_def calm_ball_at(double z)
{
    palpa_layered_def def = ball_at(0, 0, z);
    def.damping = 20;
    def.friction = 1;
    return def;
}
