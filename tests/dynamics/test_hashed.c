/* Contact through a soft body's spherical hash. */
#include "support/press.h"

START_TEST(the_press_scene_is_the_same_at_any_resolution)
{
    check_press_by_both_methods(shape_mesh(palpa_default_shape_def(PALPA_ORGAN)), 30,
                                (uint32_t[]){0, 1, 40}[_i]);
}
END_TEST

/* A cube tumbles onto a floor. A foil is too flat to have axes. */
START_TEST(a_fall_is_the_same_whether_or_not_the_hash_serves)
{
    uint64_t hashes[2];
    for (int k = 0; k < 2; k++) {
        palpa_world *world = world_with_gravity(1, 0, -9.81);
        palpa_soft_body_def def = material(_i ? 10 : 2000, 0.3, 1);
        def.contact_method = k ? PALPA_SPHERICAL : PALPA_BVH;
        def.contact_bins = 6;
        def.contact_thickness = 1e-3;
        def.pose = _i ? palpa_pose_at(0, 0, 0.002) : (palpa_pose){{0, 0, 0.02}, {1, 0.2, -0.3, 0}};
        add_floor(world, 0.8);
        add_soft(world, box_mesh((dvec){0, 0, 0}, (dvec){0.1, 0.1, _i ? 5e-5 : 0.1}, 0.02), def);
        run_for(world, _i ? 0.02 : 0.5, 0.01);
        const palpa_world_stats stats = stats_of(world);
        ck_assert_uint_gt(stats.pairs, 0);
        ck_assert_int_eq(stats.fallback_steps > 0, _i && k);
        hashes[k] = world_hash(world);
        palpa_destroy_world(world);
    }
    ck_assert_uint_eq(hashes[0], hashes[1]);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "hashed");
    tcase_add_loop_test(group, the_press_scene_is_the_same_at_any_resolution, 0, 3);
    tcase_add_loop_test(group, a_fall_is_the_same_whether_or_not_the_hash_serves, 0, 2);
}
