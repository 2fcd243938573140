#include "support/press.h"

void check_press_by_both_methods(palpa_mesh solid, int steps, uint32_t bins)
{
    palpa_mesh_measures box;
    ck_assert_int_eq(palpa_measure_mesh(&solid, &box, NULL), PALPA_OK);
    const double scale = 0.2 / dvec_largest(dvec_sub(dvec_at(box.max, 0), dvec_at(box.min, 0)));
    const dvec low = dvec_scale(dvec_at(box.min, 0), scale),
               high = dvec_scale(dvec_at(box.max, 0), scale);
    dvec top = low;
    for (size_t v = 0; v < solid.vertex_count; v++)
        if (scale * solid.vertices[3 * v + 2] > top.z)
            top = dvec_scale(dvec_at(solid.vertices, v), scale);

    palpa_world *worlds[2];
    palpa_body *probes[2];
    for (int k = 0; k < 2; k++) {
        worlds[k] = world_with_gravity(0, 0, 0);
        palpa_soft_body_def def = material(5000, 0.45, 2);
        def.vertices = palpa_doubles(solid.vertices, solid.vertex_count);
        def.tets = palpa_indices(solid.tets, solid.tet_count);
        def.scale = scale;
        def.pose = palpa_pose_at(0, 0, 0.001 - low.z);
        def.contact_method = k ? PALPA_SPHERICAL : PALPA_BVH;
        def.contact_bins = bins;
        palpa_body *organ = NULL;
        add_floor(worlds[k], 0.3);
        OK(palpa_add_soft_body(worlds[k], &def, &organ));
        pin_between(organ, (dvec){-9, -9, 0}, (dvec){9, 9, 0.1 * (high.z - low.z)});
        probes[k] =
            add_rigid(worlds[k], shape_mesh(palpa_default_shape_def(PALPA_TOOL)), PALPA_KINEMATIC,
                      palpa_pose_at(top.x, top.y, top.z - low.z + 0.003), 0.3);
    }
    double peak = 0;
    for (int i = 1; i <= steps; i++) {
        const double down = 0.017 * (1 - fabs(2.0 * i / steps - 1));
        palpa_pose pose = palpa_pose_at(top.x, top.y, top.z - low.z + 0.003 - down);
        pose.rotation[1] = 10 * down;
        for (int k = 0; k < 2; k++) {
            OK(palpa_move_body(probes[k], pose));
            OK(palpa_step_world(worlds[k], 0.01));
        }
        ck_assert_uint_eq(stats_of(worlds[1]).pairs, stats_of(worlds[0]).pairs);
        ck_assert_uint_eq(world_hash(worlds[1]), world_hash(worlds[0]));
        peak = fmax(peak, palpa_body_wrench(probes[1]).force[2]);
    }
    ck_assert_double_gt(peak, 0.01);
    ck_assert_uint_eq(stats_of(worlds[0]).hash_updates, 0);
    ck_assert_uint_gt(stats_of(worlds[1]).hash_updates, 5);
    ck_assert_double_lt((double)stats_of(worlds[1]).fallback_steps, 0.05 * steps);
    palpa_destroy_world(worlds[0]);
    palpa_destroy_world(worlds[1]);
    palpa_free_mesh(&solid);
}
