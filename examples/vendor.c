/* A vendor's SDK owns the servo thread, and its callback calls the tick. The hand presses a probe
 * 2 mm into a table, and feels 1 N. */
#include <stdio.h>
#include <stdlib.h>

#include <palpa/palpa.h>

#include "mock_sdk.h"

#define STEP 0.02 /* s */

static palpa_context *context;
static palpa_error error;
static _Atomic double peak; /* N; only the callback writes it */

static void check(palpa_status status)
{
    if (status == PALPA_OK)
        return;
    fprintf(stderr, "%s\n", *error.message ? error.message : palpa_context_message(context));
    exit(EXIT_FAILURE);
}

/* On the SDK's thread. It only changes units: the device's `pose` deals with the axes. */
static void on_servo(sdk_device *device, void *tool)
{
    double mm[3], q[4];
    sdk_get_pose(device, mm, q);
    const palpa_handle handle = {
        .pose = {{mm[0] / 1000, mm[1] / 1000, mm[2] / 1000}, {q[3], q[0], q[1], q[2]}}};
    const palpa_feedback felt = palpa_tick(tool, handle, sdk_get_period(device));
    sdk_set_wrench(device, felt.force, felt.torque);
    if (felt.force[1] > peak)
        peak = felt.force[1];
}

static palpa_body *add_body(palpa_world *world, palpa_shape_def shape, palpa_body_type type,
                            palpa_pose pose)
{
    palpa_mesh mesh;
    check(palpa_make_shape(&shape, &mesh, &error));
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.type = type;
    def.pose = pose;
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    palpa_body *body;
    check(palpa_add_rigid_body(world, &def, &body));
    palpa_free_mesh(&mesh);
    return body;
}

int main(void)
{
    palpa_world *world;
    check(palpa_create_context(NULL, &context, &error));
    check(palpa_create_world(context, NULL, &world));
    add_body(world, palpa_default_shape_def(PALPA_BOX), PALPA_STATIC, palpa_pose_at(0, 0, -0.5));

    palpa_tool_def def = palpa_default_tool_def();
    /* The device's y is the world's z, and its origin is 5 mm above the table. */
    def.device.pose = (palpa_pose){{0, 0, 0.005}, {1, 1, 0, 0}};
    def.device.max_force = 3.3; /* these two are from its data sheet */
    def.device.stiffness = 500;
    palpa_shape_def ball = palpa_default_shape_def(PALPA_SPHERE);
    ball.radius = 0.005;
    def.body = add_body(world, ball, PALPA_RIGID, (palpa_pose){{0, 0, 0.008}, {1, 1, 0, 0}});

    palpa_haptics *haptics;
    palpa_tool *tool;
    check(palpa_create_haptics(world, &haptics));
    check(palpa_add_tool(haptics, &def, &tool));
    check(palpa_prepare_haptics(haptics));

    sdk_device device;
    if (!sdk_start(&device, on_servo, tool))
        return EXIT_FAILURE;
    for (int still = 0; still < 25; still += sdk_hand_is_still(&device)) {
        check(palpa_step_haptics(haptics, STEP));
        /* An application draws here, and waits for its display. */
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * STEP)}, NULL);
    }
    sdk_stop(&device); /* before the tool goes */
    printf("the hand felt up to %.1f N\n", peak);

    palpa_destroy_haptics(haptics);
    palpa_destroy_world(world);
    palpa_destroy_context(context);
}
