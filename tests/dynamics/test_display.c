/* Display meshes, and soft bodies that are given as surfaces. */
#include <stdlib.h>
#include <string.h>

#include "palpa/opencl.h"
#include "runtime/buffer.h"
#include "support/fillings.h"

static palpa_mesh ball(double radius, uint32_t cells)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_SPHERE);
    def.radius = radius;
    def.cells[0] = def.cells[1] = def.cells[2] = cells;
    return shape_mesh(def);
}

static palpa_display_def display_of(const palpa_mesh *mesh)
{
    palpa_display_def def = palpa_default_display_def();
    def.vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    def.triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
    return def;
}

static palpa_soft_body_def surface_def(const palpa_mesh *mesh)
{
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    def.triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
    return def;
}

static palpa_body *add_cube(palpa_world *world, double cell, palpa_pose pose)
{
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.pose = pose;
    return add_soft(world, box_mesh((dvec){-0.5, -0.5, -0.5}, (dvec){0.5, 0.5, 0.5}, cell), def);
}

/* From malloc: the positions, and then the normals. */
static double *shown_by(palpa_body *body)
{
    const size_t count = palpa_display_vertex_count(body);
    double *shown = calloc(6 * count, sizeof *shown);
    OK(palpa_read_display(body, palpa_doubles(shown, count),
                          palpa_doubles(shown + 3 * count, count)));
    return shown;
}

static void assert_near(dvec a, dvec b, double tolerance)
{
    ck_assert_double_le(dvec_length(dvec_sub(a, b)), tolerance);
}

static void check_normals(const palpa_mesh *mesh, const double *shown)
{
    double *sums = calloc(3 * mesh->vertex_count + 1, sizeof *sums);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles + i / 3 * 3, v = mesh->triangles[i];
        const dvec a = dvec_at(shown, corners[0]);
        dvec_put(sums, v,
                 dvec_add(dvec_at(sums, v), dvec_cross(dvec_sub(dvec_at(shown, corners[1]), a),
                                                       dvec_sub(dvec_at(shown, corners[2]), a))));
    }
    for (size_t v = 0; v < mesh->vertex_count; v++)
        assert_near(dvec_at(shown, mesh->vertex_count + v),
                    dvec_scale(dvec_at(sums, v), 1 / dvec_length(dvec_at(sums, v))), 1e-4);
    free(sums);
}

/* The ball pokes out of the cube's faces. The body is the second in its world, and far away. */
START_TEST(rigid_motion_moves_the_display_rigidly)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_pose start = palpa_pose_at(1000, -2000, 30), end = palpa_pose_at(1000.2, -2000.1, 30);
    start.rotation[1] = 0.4;
    end.rotation[2] = 2;
    add_cube(world, 1, palpa_pose_at(0, 0, 0));
    palpa_body *body = add_cube(world, _i ? 0.2 : 1, start);
    palpa_mesh skin = ball(600, _i ? 10 : 2);
    palpa_display_def def = display_of(&skin);
    def.scale = 0.001;
    def.pose = start;
    OK(palpa_attach_display(body, &def));

    palpa_mesh moved = box_mesh((dvec){-0.5, -0.5, -0.5}, (dvec){0.5, 0.5, 0.5}, _i ? 0.2 : 1);
    palpa_place_mesh(&moved, 1, end, NULL);
    OK(palpa_set_positions(body, palpa_doubles(moved.vertices, moved.vertex_count)));
    palpa_place_mesh(&skin, 0.001, end, NULL);
    double *shown = shown_by(body);
    for (size_t v = 0; v < skin.vertex_count; v++)
        assert_near(dvec_at(shown, v), dvec_at(skin.vertices, v), 1e-6);
    check_normals(&skin, shown);
    free(shown);
    palpa_free_mesh(&skin);
    palpa_free_mesh(&moved);
    palpa_destroy_world(world);
}
END_TEST

/* By trying every tet. */
static dvec carried(const palpa_mesh *solid, const double *moved, dvec point)
{
    dvec best = {0};
    double deepest = -INFINITY;
    for (const uint32_t *tet = solid->tets; tet < solid->tets + 4 * solid->tet_count; tet += 4) {
        dvec sum = {0};
        double least = INFINITY;
        for (size_t k = 0; k < 4; k++) {
            dvec p[4];
            for (size_t j = 0; j < 4; j++)
                p[j] = dvec_at(solid->vertices, tet[j]);
            const double whole = dvec_tet_volume(p[0], p[1], p[2], p[3]);
            p[k] = point;
            const double weight = dvec_tet_volume(p[0], p[1], p[2], p[3]) / whole;
            least = fmin(least, weight);
            sum = dvec_add(sum, dvec_scale(dvec_at(moved, tet[k]), weight));
        }
        best = least > deepest ? sum : best;
        deepest = fmax(deepest, least);
    }
    return best;
}

START_TEST(each_vertex_follows_the_tet_that_holds_it)
{
    uint64_t seed = 1;
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_cube(world, 0.25, palpa_pose_at(0, 0, 0));
    palpa_mesh solid = box_mesh((dvec){-0.5, -0.5, -0.5}, (dvec){0.5, 0.5, 0.5}, 0.25);
    double *moved = positions_of(body);
    for (size_t i = 0; i < 3 * solid.vertex_count; i++)
        moved[i] += random_between(&seed, -0.05, 0.05);
    OK(palpa_set_positions(body, palpa_doubles(moved, solid.vertex_count)));

    /* Some lie on vertices, edges and faces. The body has moved before they are attached. */
    palpa_mesh skin = ball(0.5, 8);
    for (size_t i = 0; i < 3 * skin.vertex_count; i++)
        skin.vertices[i] = i % 7 < 4 ? round(8 * random_between(&seed, -0.5, 0.5)) / 8
                                     : random_between(&seed, -0.5, 0.5);
    const palpa_display_def def = display_of(&skin);
    OK(palpa_attach_display(body, &def));
    double *shown = shown_by(body);
    for (size_t v = 0; v < skin.vertex_count; v++)
        assert_near(dvec_at(shown, v), carried(&solid, moved, dvec_at(skin.vertices, v)), 1e-6);
    free(shown);
    free(moved);
    palpa_free_mesh(&skin);
    palpa_free_mesh(&solid);
    palpa_destroy_world(world);
}
END_TEST

/* The nearest tet is a thousandth thick, and its apex is moved by that much. */
START_TEST(a_sliver_is_no_lever)
{
    double points[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0.3, 0.3, 0.001, 0.3, 0.3, -1};
    const uint32_t tets[] = {0, 1, 2, 3, 0, 2, 1, 4};
    const double above[] = {0.3, 0.3, 0.1};
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.vertices = palpa_doubles(points, 5);
    def.tets = palpa_indices(tets, 2);
    palpa_body *body = NULL;
    OK(palpa_add_soft_body(world, &def, &body));
    palpa_display_def display = palpa_default_display_def();
    display.vertices = palpa_doubles(above, 1);
    OK(palpa_attach_display(body, &display));
    points[11] += 0.001;
    OK(palpa_set_positions(body, def.vertices));
    double *shown = shown_by(body);
    assert_near(dvec_at(shown, 0), dvec_at(above, 0), 0.002);
    assert_near(dvec_at(shown, 1), (dvec){0}, 0);
    free(shown);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_device_buffer_gets_them_interleaved)
{
    palpa_context *context = test_context();
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_cube(world, 1, palpa_pose_at(0.1, 0, 0));
    palpa_mesh skin = ball(0.5, 2);
    const palpa_display_def def = display_of(&skin);
    OK(palpa_attach_display(body, &def));
    const size_t count = skin.vertex_count, stride = 7 * sizeof(float);
    float *on_host = calloc(2 * count, stride), *from_device = on_host + 7 * count;
    OK(palpa_read_display(body, palpa_host_array(on_host, PALPA_FLOAT32, count, stride),
                          palpa_host_array(on_host + 4, PALPA_FLOAT32, count, stride)));
    pal_buffer buffer = {0};
    OK(pal_upload(context, &buffer, count * stride, from_device));
    const palpa_array none = {0};
    OK(palpa_read_display(body, palpa_device_array(buffer.memory, PALPA_FLOAT32, 0, count, stride),
                          none));
    OK(palpa_read_display(body, none,
                          palpa_device_array(buffer.memory, PALPA_FLOAT32, 16, count, stride)));
    OK(pal_read(context, buffer, 0, count * stride, from_device));
    ck_assert_mem_eq(on_host, from_device, count * stride);
    for (size_t i = 0; i < 3 * count; i++)
        ck_assert_double_eq_tol(on_host[i / 3 * 7 + i % 3], skin.vertices[i], 1e-6);
    pal_release(context, &buffer);
    free(on_host);
    palpa_free_mesh(&skin);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_refused_display_leaves_the_last)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_body *body = add_cube(world, 1, palpa_pose_at(0, 0, 0));
    palpa_mesh skin = ball(0.5, 2);
    const palpa_array none = {0};
    const palpa_status invalid = PALPA_INVALID_ARGUMENT;
    ASSERT_REFUSED(palpa_read_display(body, none, none), invalid, "no display mesh");
    palpa_display_def def = display_of(&skin);
    OK(palpa_attach_display(body, &def));
    ASSERT_REFUSED(palpa_attach_display(add_floor(world, 0), &def), invalid, "soft");
    ASSERT_REFUSED(palpa_attach_display(body, NULL), invalid, "palpa_default_display_def");
    ASSERT_REFUSED(palpa_read_display(body, palpa_doubles(skin.vertices, 2), none), invalid,
                   "has 2 items");
    def.scale = 1000;
    ASSERT_REFUSED(palpa_attach_display(body, &def), invalid, "check the display mesh's scale");
    def.scale = 1e300;
    ASSERT_REFUSED(palpa_attach_display(body, &def), invalid, "out of range");
    def.scale = 1;
    def.vertices.count--;
    ASSERT_REFUSED(palpa_attach_display(body, &def), invalid, "display mesh");
    ck_assert_uint_eq(palpa_display_vertex_count(body), skin.vertex_count);
    def = palpa_default_display_def();
    OK(palpa_attach_display(body, &def));
    ck_assert_uint_eq(palpa_display_vertex_count(body), 0);
    palpa_free_mesh(&skin);
    palpa_destroy_world(world);
}
END_TEST

/* Case F2. It flies far enough for its frame to follow it. */
START_TEST(a_surface_is_filled_and_carried_along)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_mesh skin = ball(50, 12);
    palpa_soft_body_def def = surface_def(&skin);
    def.scale = 0.001;
    def.pose = palpa_pose_at(1, 2, 3);
    def.tet_size = _i ? 0.025 : 0;
    def.velocity[1] = 5;
    palpa_body *body = NULL;
    OK(palpa_add_soft_body(world, &def, &body));
    const palpa_body_state state = state_of(body);
    ASSERT_NEAR(state.mass, 1000 * 1e-9 * measures_of(&skin).volume, 0.02);
    ck_assert(palpa_body_meshing(body)->follows);
    ck_assert(!_i || palpa_body_meshing(body)->tet_size == 0.025);

    palpa_mesh made = {.vertices = positions_of(body),
                       .tets = calloc(4 * state.tet_count, sizeof *made.tets),
                       .vertex_count = state.vertex_count,
                       .tet_count = state.tet_count};
    OK(palpa_read_tets(body, palpa_indices(made.tets, made.tet_count)));
    ASSERT_NEAR(measures_of(&made).volume, state.mass / 1000, 1e-5);
    ck_assert_uint_eq(palpa_display_triangle_count(body), skin.triangle_count);
    uint32_t *triangles = calloc(3 * skin.triangle_count, sizeof *triangles);
    OK(palpa_read_display_triangles(body, palpa_indices(triangles, skin.triangle_count)));
    ck_assert_mem_eq(triangles, skin.triangles, 3 * skin.triangle_count * sizeof *triangles);

    run_for(world, 0.1, 0.02);
    palpa_place_mesh(&skin, 0.001, palpa_pose_at(1, 2.5, 3), NULL);
    double *shown = shown_by(body);
    for (size_t v = 0; v < skin.vertex_count; v++)
        assert_near(dvec_at(shown, v), dvec_at(skin.vertices, v), 1e-6);
    free(shown);
    free(triangles);
    palpa_free_mesh(&made);
    palpa_free_mesh(&skin);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_pin_box_that_ends_on_a_face_takes_all_of_it)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_mesh dome = ball(0.05, 12);
    for (size_t v = 0; v < dome.vertex_count; v++)
        dome.vertices[3 * v + 2] = fmax(dome.vertices[3 * v + 2], 0);
    const palpa_soft_body_def def = surface_def(&dome);
    palpa_body *body = NULL;
    OK(palpa_add_soft_body(world, &def, &body));
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    const palpa_body_state state = state_of(body);
    double *positions = positions_of(body);
    size_t low = 0;
    for (size_t v = 0; v < state.vertex_count; v++)
        low += positions[3 * v + 2] < 0.2 * palpa_body_meshing(body)->tet_size;
    ck_assert_uint_gt(low, 50);
    ck_assert_uint_ge(state.pinned_count, low * 9 / 10);
    ck_assert_uint_le(state.pinned_count, low);
    free(positions);
    palpa_free_mesh(&dome);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_surface_that_cannot_be_filled_adds_nothing)
{
    palpa_world *world = world_with_gravity(0, 0, 0);
    palpa_mesh sheet = shape_mesh(palpa_default_shape_def(PALPA_SHEET)), skin = ball(0.5, 4);
    palpa_soft_body_def def = surface_def(&sheet);
    def.name = "leaf";
    palpa_body *body = NULL;
    ASSERT_REFUSED(palpa_add_soft_body(world, &def, &body), PALPA_INVALID_ARGUMENT, "no volume");
    ASSERT_CONTAINS(palpa_context_message(test_context()), "leaf");
    def = surface_def(&skin);
    def.tet_size = 1e-3;
    ASSERT_REFUSED(palpa_add_soft_body(world, &def, &body), PALPA_INVALID_ARGUMENT, "would give");

    /* One triangle becomes a sheet, well away from the rest. */
    double *more = realloc(skin.vertices, 3 * (skin.vertex_count + 3) * sizeof *more);
    ck_assert_ptr_nonnull(more);
    skin.vertices = more;
    for (size_t k = 0; k < 3; k++) {
        dvec_put(more, skin.vertex_count, (dvec){2, k == 1, k == 2});
        skin.triangles[k] = (uint32_t)skin.vertex_count++;
    }
    def = surface_def(&skin);
    ASSERT_REFUSED(palpa_add_soft_body(world, &def, &body), PALPA_INVALID_ARGUMENT,
                   "give a tet_size");
    def.tet_size = 0.25;
    OK(palpa_add_soft_body(world, &def, &body));
    ck_assert(!palpa_body_meshing(body)->follows);
    palpa_free_mesh(&sheet);
    palpa_free_mesh(&skin);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small"), *group = add_group(suite, "display");
    tcase_add_loop_test(small, rigid_motion_moves_the_display_rigidly, 0, 1);
    tcase_add_test(small, a_device_buffer_gets_them_interleaved);
    tcase_add_loop_test(group, rigid_motion_moves_the_display_rigidly, 1, 2);
    tcase_add_test(group, each_vertex_follows_the_tet_that_holds_it);
    tcase_add_test(group, a_sliver_is_no_lever);
    tcase_add_test(group, a_refused_display_leaves_the_last);
    tcase_add_loop_test(group, a_surface_is_filled_and_carried_along, 0, 2);
    tcase_add_test(group, a_pin_box_that_ends_on_a_face_takes_all_of_it);
    tcase_add_test(group, a_surface_that_cannot_be_filled_adds_nothing);
}
