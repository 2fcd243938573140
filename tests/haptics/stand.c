#include "haptics/stand.h"

#include <stdlib.h>

stand stand_in(palpa_world *world, int step_ticks)
{
    stand s = {world, .step_ticks = step_ticks, .late_ticks = step_ticks / 2};
    OK(palpa_create_haptics(world, &s.haptics));
    return s;
}

void leave_stand(stand *s)
{
    palpa_destroy_haptics(s->haptics);
    palpa_destroy_world(s->world);
}

void hold_tool(stand *s, palpa_tool_def def, palpa_body *body, hand_path path)
{
    def.body = body;
    OK(palpa_add_tool(s->haptics, &def, s->tools + s->tool_count));
    s->devices[s->tool_count] = def.device;
    s->paths[s->tool_count++] = path;
}

dvec tick_once(stand *s)
{
    if (s->ticks++ == 0)
        OK(palpa_prepare_haptics(s->haptics));
    for (size_t i = 0; i < s->tool_count; i++) {
        const palpa_haptic_device *device = s->devices + i;
        palpa_handle handle;
        if (s->paths[i])
            handle = s->paths[i](time_of(s));
        else
            ck_assert(device->read(device->user, time_of(s), &handle));
        s->felt[i] = palpa_tick(s->tools[i], handle, TICK);
        if (!s->paths[i])
            device->write(device->user, time_of(s), s->felt + i);
    }
    const double step = s->step_ticks * TICK;
    const int since = s->ticks - s->late_ticks;
    for (int k = 0; k < 2 && !s->is_stalled; k++) {
        const bool is_first = (k == 0) == (s->late_ticks == s->step_ticks);
        if (is_first && since > 0 && since % s->step_ticks == 0)
            OK(palpa_publish_models(s->haptics, palpa_step_world(s->world, step)));
        if (!is_first && s->ticks % s->step_ticks == 0)
            OK(palpa_aim_tools(s->haptics, step));
    }
    return dvec_at(s->felt[0].force, 0);
}

dvec tick_until(stand *s, double time)
{
    while (time_of(s) < time - TICK / 2)
        tick_once(s);
    return dvec_at(s->felt[0].force, 0);
}

double ramp(double time, double start, double end)
{
    return fmin(fmax((time - start) / (end - start), 0), 1);
}

double smooth_ramp(double time, double start, double end)
{
    const double t = ramp(time, start, end);
    return t * t * (3 - 2 * t);
}

palpa_body *add_ball(palpa_world *world, palpa_body_type type, double radius, palpa_pose pose,
                     double friction)
{
    palpa_shape_def ball = palpa_default_shape_def(PALPA_SPHERE);
    ball.radius = radius;
    ball.cells[0] = ball.cells[1] = ball.cells[2] = 6;
    return add_rigid(world, shape_mesh(ball), type, pose, friction);
}

palpa_body *add_tissue(palpa_world *world, double friction, bool has_lump)
{
    const palpa_mesh mesh = box_mesh((dvec){-0.04, -0.04, -0.04}, (dvec){0.04, 0.04, 0}, 0.008);
    double *youngs = malloc(mesh.tet_count * sizeof *youngs);
    for (size_t t = 0; t < mesh.tet_count; t++) {
        dvec from_lump = {-0.016, 0, 0.016};
        for (size_t k = 0; k < 4; k++)
            from_lump =
                dvec_add(from_lump, dvec_scale(dvec_at(mesh.vertices, mesh.tets[4 * t + k]), 0.25));
        youngs[t] = has_lump && dvec_largest(from_lump) < 0.008 ? 1e5 : 5000;
    }
    palpa_soft_body_def def = material(5000, 0.45, 10);
    def.viscosity = 2e-4;
    def.friction = friction;
    def.self_contact = false;
    def.youngs = palpa_doubles(youngs, mesh.tet_count);
    palpa_body *body = add_soft(world, mesh, def);
    free(youngs);
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, -0.039});
    return body;
}
