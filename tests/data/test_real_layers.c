/* Real surfaces as layered bodies, dropped with the default settings. */
#include "palpa/mesh_file.h"
#include "support/crossings.h"
#include "support/skins.h"

#define STEP 0.01
#define HEIGHT 0.05

static const struct {
    const char *path;
    double scale;
} shapes[] = {{"surfaces/gallbladder.stl", 0.0018}, {"surfaces/liver_smooth.obj", 0.025}};

/* Each with the default skin, and with one so soft that it is pressed onto the core. */
START_TEST(a_dropped_organ_lands_without_a_crossing_or_a_gain_of_energy)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(shapes[_i / 2].path), &mesh, &error), "%s",
                  error.message);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] *= shapes[_i / 2].scale;
    palpa_mesh_measures measures;
    ck_assert_int_eq(palpa_measure_mesh(&mesh, &measures, NULL), PALPA_OK);
    const palpa_skin_def skin_def = skin_def_of(&mesh);
    palpa_skin *skin = create_skin(&skin_def);
    palpa_layered_def def = palpa_default_layered_def();
    def.skin = skin;
    def.pose = palpa_pose_at(0, 0, HEIGHT - measures.min[2]);
    def.young = _i % 2 ? 5000 : def.young;
    palpa_world *world = world_of(palpa_default_world_def());
    palpa_body *bodies[2] = {NULL, add_floor(world, 0.5)};
    OK(palpa_add_layered_body(world, &def, bodies));

    const palpa_body_state start = state_of(bodies[0]);
    double impulse = 0;
    for (int step = 0; step < 25; step++) {
        run_uncrossed(world, bodies, 2, 1, STEP);
        impulse += STEP * palpa_body_wrench(bodies[0]).force[2];
        const palpa_body_state now = state_of(bodies[0]);
        const dvec velocity = dvec_at(now.velocity, 0);
        ck_assert_double_gt(now.min[2], 0);
        ck_assert_double_lt(now.center[2] + dvec_dot(velocity, velocity) / (2 * 9.81),
                            start.center[2] + 1e-4);
    }
    ASSERT_NEAR(impulse / start.mass, state_of(bodies[0]).velocity[2] + 9.81 * 25 * STEP, 0.01);
    ck_assert_double_lt(state_of(bodies[0]).min[2], 0.2 * HEIGHT);
    palpa_destroy_world(world);
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    if (have_data())
        tcase_add_loop_test(add_group(suite, "real_layers"),
                            a_dropped_organ_lands_without_a_crossing_or_a_gain_of_energy, 0, 4);
}
