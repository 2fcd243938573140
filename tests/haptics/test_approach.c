/* The planes between two skins, against closed forms and brute force. */
#include "couples.h"
#include "haptics/skin.h"

/* A thin box, a fine sheet, and two boxes side by side whose cells do not match. */
static palpa_mesh flat_floor(int kind)
{
    if (kind == 0)
        return box((dvec){-0.1, -0.1, -0.001}, (dvec){0.1, 0.1, 0}, 1);
    if (kind == 1)
        return sheet(50);
    return soup(box((dvec){-0.05, -0.05, -0.002}, (dvec){0, 0.05, 0}, 3),
                box((dvec){0, -0.04, -0.003}, (dvec){0.05, 0.06, 0}, 4));
}

/* Case T2. The steps land on seams, edges and vertices, and just beside them. */
START_TEST(sliding_on_a_flat_floor_meets_only_its_plane)
{
    couple c = open_couple(tool(_i % 3), flat_floor(_i / 3));
    for (int step = -20; step <= 20; step++) {
        const double x = 0.0005 * step + (step % 3) * 1e-8, gap = step % 2 ? 1e-7 : 1e-4;
        const dvec travel = step % 4 ? (dvec){0.005, 0.005, -0.001} : still;
        const answer s = ask_at(&c, (dvec){x, x, gap}, travel);
        ck_assert_uint_gt(s.count, 0);
        ck_assert_double_eq_tol(s.found[0].gap, gap, 1e-12);
        ck_assert_uint_eq(count_facing(&s, up), s.count);
    }
    close_couple(&c);
}
END_TEST

START_TEST(a_flat_tool_on_a_bump_meets_only_its_own_plane)
{
    couple c = open_couple(box((dvec){-0.02, -0.02, 0}, (dvec){0.02, 0.02, 0.001}, _i ? 20 : 1),
                           ball(0.03, (dvec){0, 0, -0.03}));
    c.query.turn = 0.3;
    for (int step = 0; step < 20; step++) {
        const answer s = ask_at(&c, (dvec){0.001 * step, 0.0005 * step, 1e-6}, still);
        ck_assert_uint_gt(s.count, 1);
        ck_assert_double_eq_tol(s.found[0].gap, 1e-6, 1e-12);
        ck_assert_uint_eq(count_facing(&s, up), s.count);
    }
    close_couple(&c);
}
END_TEST

START_TEST(a_sheet_has_two_sides)
{
    couple c = open_couple(tool(2), sheet(7));
    const answer s = ask_at(&c, (dvec){0, 0, -0.021}, still);
    ck_assert_uint_eq(count_facing(&s, (dvec){0, 0, -1}), s.count);
    ck_assert_double_eq_tol(s.found[0].gap, 0.001, 1e-12);
    ck_assert_uint_eq(ask_at(&c, (dvec){0, 0, -0.031}, still).count, 0);
    close_couple(&c);
}
END_TEST

START_TEST(the_wall_ahead_is_found_while_on_the_floor)
{
    const double half_widths[3] = {0.001, 0.005, 0.01};
    couple c = open_couple(tool(_i % 3),
                           box((dvec){-0.1, -0.1, 0}, (dvec){0.02, 0.1, 0.1}, _i / 3 ? 40 : 1));
    const answer s = ask_at(&c, (dvec){0.014 - half_widths[_i % 3], 0.001, 1e-7}, still);
    ck_assert_uint_eq(count_facing(&s, up) + count_facing(&s, (dvec){-1, 0, 0}), s.count);
    ck_assert_double_eq_tol(first_crossing(&s, (dvec){1, 0, 0}), 0.006, 1e-9);
    ck_assert_double_eq_tol(first_crossing(&s, (dvec){0, 0, -1}), 1e-7, 1e-12);
    close_couple(&c);
}
END_TEST

/* Rounding bends each of its edges a little, and makes corners of its vertices. */
START_TEST(a_slanted_floor_in_floats_pushes_straight)
{
    const palpa_pose slant = pose_of((dvec){0.05, 0.1, 0.02}, (dvec){1, 2, 3}, 1);
    const pal_transform axes = pal_pose_transform(slant);
    palpa_mesh floor = _i / 3 ? sheet(200) : flat_floor(2);
    for (size_t v = 0; v < floor.vertex_count; v++) {
        const dvec p = placed(slant, dvec_at(floor.vertices, v));
        /* GCC 12 drops the rounding when it joins such casts into one instruction. */
        const volatile float rounded[3] = {(float)p.x, (float)p.y, (float)p.z};
        dvec_put(floor.vertices, v, (dvec){rounded[0], rounded[1], rounded[2]});
    }
    couple c = open_couple(tool(_i % 3), floor);
    c.query.poses[0] = slant;
    for (int step = -40; step <= 40; step++) {
        const answer s = ask_at(&c, placed(slant, (dvec){2.5e-4 * step, 1e-4 * step, 1e-7}),
                                pal_transform_vector(&axes, (dvec){step % 2 * 0.005, 0, 0}));
        ck_assert_uint_gt(s.count, 0);
        ck_assert_uint_eq(count_facing(&s, pal_transform_vector(&axes, up)), s.count);
    }
    close_couple(&c);
}
END_TEST

/* Its foot is no local minimum of the distance, so only the travel finds it. */
START_TEST(a_gentle_ramp_is_found_along_the_travel)
{
    palpa_mesh ramp = sheet(50);
    for (double *p = ramp.vertices; p < ramp.vertices + 3 * ramp.vertex_count; p += 3)
        p[2] = fmax(0.3 * p[0], 0);
    couple c = open_couple(tool(0), ramp);
    const answer s = ask_at(&c, (dvec){-0.005, 0.0003, 1e-7}, (dvec){0.008, 0, -0.001});
    ck_assert_double_eq_tol(first_crossing(&s, (dvec){1, 0, 0}), 0.005, 1e-6);
    close_couple(&c);
}
END_TEST

START_TEST(a_needle_that_slides_up_a_trough_gets_the_facets_on_its_way)
{
    palpa_mesh trough = sheet(50);
    for (double *p = trough.vertices; p < trough.vertices + 3 * trough.vertex_count; p += 3)
        p[2] = 20 * p[0] * p[0];
    couple c = open_couple(tool(0), trough);
    const answer s = ask_at(&c, (dvec){0.001, 0.0003, 4.01e-5}, (dvec){0.008, 0, -0.001});
    /* The parabola's chords, each 2 mm wide. */
    for (int k = 0; k < 4; k++) {
        const double slope = 0.04 * (2 * k + 1), length = hypot(1, slope);
        ck_assert_uint_gt(count_facing(&s, (dvec){-slope / length, 0, 1 / length}), 0);
    }
    close_couple(&c);
}
END_TEST

START_TEST(a_tilted_box_has_its_four_corners)
{
    couple c = open_couple(box((dvec){0, 0, 0}, (dvec){0.03, 0.02, 0.02}, _i ? 12 : 1), sheet(30));
    c.query.poses[0] = pose_of((dvec){0, 0, 1e-6}, (dvec){1, -1, 0}, 0.05);
    const answer s = ask(&c);
    ck_assert_uint_eq(s.count, 4);
    ck_assert_uint_eq(count_facing(&s, up), 4);
    for (size_t i = 0; i < 4; i++) {
        const dvec corner = {i < 2 ? 0 : 0.03, i % 2 ? 0.02 : 0, 0};
        ck_assert_double_lt(dvec_length(dvec_sub(s.found[i].side[0].local, corner)), 1e-12);
    }
    close_couple(&c);
}
END_TEST

START_TEST(a_long_rod_lies_across_the_edge_of_a_table)
{
    couple c = open_couple(box((dvec){-0.2, -0.002, 0}, (dvec){0.2, 0.002, 0.004}, 1),
                           box((dvec){-0.5, -0.5, -0.03}, (dvec){0, 0.4, 0}, 1));
    c.query.poses[0] = pose_of((dvec){0, 0, 1e-5}, (dvec){0, 1, 0}, 0.4);
    const answer s = ask(&c);
    ck_assert_uint_eq(s.count, 2);
    ck_assert_uint_eq(count_facing(&s, (dvec){sin(0.4), 0, cos(0.4)}), 2);
    ck_assert_double_eq_tol(s.found[1].gap, 1e-5 * cos(0.4), 1e-12);
    close_couple(&c);
}
END_TEST

START_TEST(a_peg_is_held_at_both_ends_all_round_its_hole)
{
    couple c = open_couple(tube(0.01, 0.06, _i ? 64 : 24), tube(0.0102, 0.03, _i ? 60 : 32));
    c.query.poses[0] = pose_of((dvec){1e-4, 0, 0.025}, (dvec){1, 2, 0}, 0.001);
    const answer s = ask(&c);
    /* Turning about either end of the overlap moves the other end by 0.4 mm: twice the play. */
    for (int k = 0; k < 32; k++) {
        const dvec axis = {cos(k), sin(k), 0}, pivot = {0, 0, k % 2 ? -0.005 : 0.015};
        palpa_pose pose = pose_of(still, axis, 0.02);
        dvec_put(pose.position, 0,
                 dvec_add(pivot, placed(pose, dvec_sub((dvec){0, 0, 0.025}, pivot))));
        double least = INFINITY;
        for (size_t i = 0; i < s.count; i++)
            least = fmin(least, gap_at(&c, &s.found[i], pose));
        ck_assert_double_eq_tol(least, -0.0002, 0.0001);
    }
    ck_assert_double_gt(first_crossing(&s, (dvec){0, 0, -0.005}), 1);
    close_couple(&c);
}
END_TEST

START_TEST(a_ball_is_passed_or_hit_as_the_travel_says)
{
    couple c = open_couple(ball(0.004, still), ball(0.005, still));
    c.query.range = 0.025, c.query.is_soft = _i, c.query.turn = _i ? 0.5 : 0.1;
    const dvec travel = {0.02, 0, 0};
    const answer passing = ask_at(&c, (dvec){-0.012, 0.0093, 0}, travel);
    ck_assert_double_ge(first_crossing(&passing, travel), 1);
    ck_assert_double_lt(first_crossing(&passing, (dvec){0.012, -0.002, 0}), 1);

    /* The facets lie up to 0.1 mm inside the spheres. */
    const answer hitting = ask_at(&c, (dvec){-0.015, 0.006, 0}, travel);
    ck_assert_double_eq_tol(0.02 * first_crossing(&hitting, travel),
                            0.015 - sqrt(0.009 * 0.009 - 0.006 * 0.006), 2e-4);
    close_couple(&c);
}
END_TEST

static palpa_mesh crumple(palpa_mesh mesh, uint64_t *seed, double size)
{
    for (size_t v = 0; v < mesh.vertex_count; v++)
        dvec_put(mesh.vertices, v, dvec_add(dvec_at(mesh.vertices, v), random_vector(seed, size)));
    return mesh;
}

/* Crumpled shapes, of which one is lowered on the other by steps of their distance. */
START_TEST(planes_agree_with_brute_force)
{
    uint64_t seed = 1 + (uint64_t)_i;
    const palpa_mesh first =
        crumple(_i % 3 ? make(PALPA_SPHERE, (dvec){0.012, 1, 1}, 3, still) : tool(1), &seed, 0.002);
    couple c = open_couple(first, _i % 4 == 3 ? sheet(10) : crumple(sheet(10), &seed, 0.003));
    if (_i % 4 == 3) {
        pal_deform_skin(c.skins[1], crumple(c.meshes[1], &seed, 0.003).vertices);
        c.query.is_soft = true, c.query.turn = 0.5;
    }
    c.query.poses[1] = pose_of(random_vector(&seed, 0.01), random_vector(&seed, 1), 0.2);
    palpa_pose pose = pose_of((dvec){0, 0, 0.04}, random_vector(&seed, 1), 2);
    const dvec travel = {0, 0, -0.01};
    double distance = distance_at(&c, pose), hit = NAN;
    for (int step = 0; step < 200 && distance > 1e-7; step++) {
        c.query.poses[0] = pose, c.query.travel = still;
        if (distance < c.query.range)
            ck_assert_double_eq_tol(ask(&c).found[0].gap, distance, 1e-7 * distance + 1e-13);
        c.query.travel = travel;
        const answer s = ask(&c);
        if (isnan(hit) && first_crossing(&s, travel) < 0.99)
            hit = pose.position[2] + travel.z * first_crossing(&s, travel);
        pose.position[2] -= 0.9 * distance;
        distance = distance_at(&c, pose);
    }
    ck_assert_double_eq_tol(hit, pose.position[2], 2e-5);
    close_couple(&c);
}
END_TEST

/* The tool is near the floor of a tight bowl. Only the travel brings out all the facets ahead. */
START_TEST(any_small_motion_in_a_bowl_meets_a_plane)
{
    uint64_t seed = 100 + (uint64_t)_i;
    couple c = open_couple(crumple(make(PALPA_SPHERE, (dvec){0.008, 1, 1}, 2, still), &seed, 0.001),
                           make(PALPA_SPHERE, (dvec){0.012, 1, 1}, 6, still));
    const dvec axis = random_vector(&seed, 1), way = random_vector(&seed, 0.01);
    palpa_pose pose = pose_of(still, axis, 1);
    pose.position[2] -= 0.8 * distance_at(&c, pose);
    c.query.poses[0] = pose;
    const answer s = ask(&c);
    const double crossing = first_crossing(&s, way);

    double share = 0, distance = distance_at(&c, pose);
    for (int step = 0; step < 300 && distance > 1e-6; step++) {
        share += 0.99 * distance / dvec_length(way);
        dvec_put(pose.position, 0,
                 dvec_add(dvec_at(c.query.poses[0].position, 0), dvec_scale(way, share)));
        distance = distance_at(&c, pose);
    }
    /* The bowl has slight ridges, whose planes stand a little proud of it. */
    ck_assert_double_gt(crossing, share - 0.01);
    ck_assert_double_lt(crossing, 2 * share);
    c.query.travel = dvec_scale(way, 1.2 * share);
    const answer told = ask(&c);
    ck_assert_double_eq_tol(first_crossing(&told, way), share, 0.003);
    close_couple(&c);
}
END_TEST

/* The cones of a sheared box's edges fill a half turn exactly, which is the worst case for joining
 * them.
 */
START_TEST(every_cone_of_a_tree_holds_those_below_it)
{
    uint64_t seed = 7 + (uint64_t)_i;
    palpa_mesh cube = tool(1);
    pal_transform shear = {0};
    for (int k = 0; k < 3; k++)
        shear.rows[k] = random_vector(&seed, 1);
    for (size_t v = 0; v < cube.vertex_count; v++)
        dvec_put(cube.vertices, v, pal_transform_point(&shear, dvec_at(cube.vertices, v)));
    couple c = open_couple(cube, crumple(tool(2), &seed, 1e-4));
    double worst = 0;
    for (int k = 0; k < 6; k++) {
        const pal_skin_tree *tree = &c.skins[k / 3]->trees[k % 3];
        for (const pal_skin_node *n = tree->nodes; n + 1 < tree->nodes + 2 * tree->count; n++)
            for (int j = 0; j < 2 && n->second && n->cosine > 0; j++) {
                const pal_skin_node *child = j ? n + 1 : &tree->nodes[n->second];
                const dvec a = pal_widen(n->axis), b = pal_widen(child->axis);
                const double apart = atan2(dvec_length(dvec_cross(a, b)), fabs(dvec_dot(a, b)));
                worst = fmax(worst, apart + atan2f(child->sine, child->cosine) -
                                        atan2f(n->sine, n->cosine));
            }
    }
    ck_assert_double_lt(worst, 1e-5);
    close_couple(&c);
}
END_TEST

START_TEST(a_pose_that_is_no_number_meets_nothing)
{
    couple c = open_couple(tool(2), sheet(30));
    ck_assert_uint_eq(ask_at(&c, (dvec){NAN, 0, 0}, still).count, 0);
    ck_assert_uint_gt(ask_at(&c, (dvec){0, 0, 0.001}, (dvec){INFINITY, 0, 0}).count, 0);
    close_couple(&c);
}
END_TEST

START_TEST(the_soft_vertices_round_a_dent_come_with_the_tools_normals)
{
    couple c = open_couple(tool(2), sheet(40));
    c.query.is_soft = true, c.query.turn = 0.5;
    const answer s = ask_at(&c, (dvec){0, 0, 1e-6}, (dvec){0, 0, -0.001});
    /* Cells of 2.5 mm put 13 vertices within 10 mm tan(0.5) of the axis, and the next 8 just out.
     */
    size_t inner = 0;
    for (const pal_approach *a = s.found; a < s.found + s.count; a++) {
        if (a->side[1].vertex[1] != PALPA_NO_VERTEX)
            continue;
        const dvec way = dvec_sub((dvec){0, 0, 0.01}, a->side[1].local);
        ck_assert_double_gt(dvec_dot(a->normal, way), 0.99 * dvec_length(way));
        ck_assert_double_eq_tol(a->gap, dvec_length(way) - 0.01, 1e-4);
        inner += hypot(way.x, way.y) < 0.0051;
    }
    ck_assert_uint_eq(inner, 13);
    close_couple(&c);
}
END_TEST

START_TEST(a_soft_face_gets_a_few_corners_of_a_fine_tool)
{
    couple c = open_couple(ball(0.02, (dvec){0, 0, 0.02}), sheet(1));
    c.query.is_soft = true, c.query.turn = 0.5;
    const answer s = ask_at(&c, (dvec){0.03, 0.001, 1e-5}, still);
    ck_assert_uint_le(s.count, 3);
    ck_assert_uint_eq(count_facing(&s, up), s.count);
    ck_assert_double_eq_tol(s.found[0].gap, 1e-5, 1e-12);
    close_couple(&c);
}
END_TEST

START_TEST(triangles_without_area_are_points_and_lines)
{
    palpa_mesh thin = tool(1);
    for (double *p = thin.vertices; p < thin.vertices + 3 * thin.vertex_count; p += 3)
        p[0] = p[1] = 0, p[2] *= _i;
    couple c = open_couple(thin, sheet(4));
    const answer s = ask_at(&c, (dvec){0, 0.001, 0.002}, still);
    ck_assert_uint_eq(count_facing(&s, up), s.count);
    ck_assert_double_eq_tol(first_crossing(&s, (dvec){0, 0, -1}), 0.002, 1e-12);
    close_couple(&c);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *rigid = add_group(suite, "rigid");
    tcase_add_loop_test(rigid, sliding_on_a_flat_floor_meets_only_its_plane, 0, 9);
    tcase_add_loop_test(rigid, a_flat_tool_on_a_bump_meets_only_its_own_plane, 0, 2);
    tcase_add_loop_test(rigid, a_slanted_floor_in_floats_pushes_straight, 0, 6);
    tcase_add_loop_test(rigid, any_small_motion_in_a_bowl_meets_a_plane, 0, 20);
    tcase_add_loop_test(rigid, every_cone_of_a_tree_holds_those_below_it, 0, 24);
    tcase_add_test(rigid, a_pose_that_is_no_number_meets_nothing);
    tcase_add_test(rigid, a_sheet_has_two_sides);
    tcase_add_loop_test(rigid, the_wall_ahead_is_found_while_on_the_floor, 0, 6);
    tcase_add_test(rigid, a_gentle_ramp_is_found_along_the_travel);
    tcase_add_loop_test(rigid, a_tilted_box_has_its_four_corners, 0, 2);
    tcase_add_test(rigid, a_needle_that_slides_up_a_trough_gets_the_facets_on_its_way);
    tcase_add_test(rigid, a_long_rod_lies_across_the_edge_of_a_table);
    tcase_add_loop_test(rigid, a_peg_is_held_at_both_ends_all_round_its_hole, 0, 2);
    tcase_add_loop_test(rigid, triangles_without_area_are_points_and_lines, 0, 2);

    TCase *soft = add_group(suite, "soft");
    tcase_add_test(soft, the_soft_vertices_round_a_dent_come_with_the_tools_normals);
    tcase_add_test(soft, a_soft_face_gets_a_few_corners_of_a_fine_tool);

    TCase *both = add_group(suite, "both");
    tcase_add_loop_test(both, a_ball_is_passed_or_hit_as_the_travel_says, 0, 2);
    tcase_add_loop_test(both, planes_agree_with_brute_force, 0, 40);
}
