/* Layered bodies, gaits and cloth with levels, in scene files. */
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#include "palpa/array_file.h"
#include "palpa/mesh_file.h"
#include "program.h"
#include "support/scenes.h"
#include "support/worlds.h"

#define BALL "'name': 'b', 'type': 'layered', 'sphere': {'radius': 0.1, 'cells': 6}, 'layer': 0.02"
#define FINGER                                                                                     \
    "'name': 'b', 'type': 'layered', 'capsule': {'radius': 0.03, 'length': 0.2, 'cells': [8, "     \
    "10]}, 'layer': 0.008, 'chain': 2, 'skeleton': {'position': [0, 0, 0.2], 'limit': 1.6}"
#define SHEET "'name': 'c', 'type': 'cloth', 'sheet': {'size': [1, 1], 'cells': 2}"
#define CHAIN "'name': 'c', 'chain': 3, 'type': "
#define FLOOR                                                                                      \
    "{'name': 'floor', 'type': 'static', 'box': {'size': [2, 2, 0.02]}, 'position': [0, 0, "       \
    "-0.11]}"

/* Holds the ball's core, and brings it 5 mm into the floor. */
#define PRESSED                                                                                    \
    "{'gravity': [0, 0, 0], 'duration': 0.2, 'step': 0.1, 'bodies': [" FLOOR ", {" BALL            \
    ", 'path': [{'time': 0, 'position': [0, 0, 0.001]}, {'time': 0.1, 'position': [0, 0, "         \
    "-0.005]}], %s}]}"

static outcome simulate(const char *text)
{
    const outcome result = RUN_PALPA("simulate", write_json("scene.json", text), "--json", "--out",
                                     scratch_path("out"));
    ASSERT_EXIT(result, 0);
    return result;
}

static double press_with(const char *keys)
{
    char text[1024];
    snprintf(text, sizeof text, PRESSED, keys);
    return number_at(simulate(text).json, "bodies.b.force.2");
}

static palpa_mesh mesh_in(const char *name)
{
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_read_mesh(scratch_path(name), &mesh, NULL), PALPA_OK);
    return mesh;
}

static palpa_shaped_array array_in(const char *name)
{
    palpa_shaped_array array;
    ck_assert_int_eq(palpa_read_array(scratch_path(name), &array, NULL), PALPA_OK);
    return array;
}

static void save_array(const char *name, const void *data, palpa_type type, size_t rows,
                       size_t columns)
{
    const palpa_shaped_array array = {(void *)data, type, 2, {rows, columns}};
    ck_assert_int_eq(palpa_write_array(scratch_path(name), &array, NULL), PALPA_OK);
}

START_TEST(a_ball_keeps_its_velocity_and_spin)
{
    const outcome result = simulate(
        "{'gravity': [0, 0, 0], 'duration': 0.1, 'step': 0.05, 'bodies': [{" BALL ", 'scale': 2,"
        " 'position': [1, 0, 0], 'velocity': [0, 2, 0], 'spin': [0, 0, 1],"
        " 'material': {'density': 500, 'core_density': 500}}]}");
    ASSERT_CONTAINS(result.err, "b: layered, 0.4 x 0.4 x 0.4 m");
    ASSERT_CONTAINS(result.err, "1296 tets under 218 points, on a rigid core");
    palpa_mesh mesh = mesh_in("out/b_0002.vtu");
    palpa_mesh_measures measures;
    ck_assert_int_eq(palpa_measure_mesh(&mesh, &measures, NULL), PALPA_OK);
    ASSERT_NEAR(number_at(result.json, "bodies.b.mass"), 500 * measures.volume, 1e-3);
    ASSERT_NEAR(measures.max[1], 0.4, 0.01);
    ASSERT_NEAR(number_at(result.json, "bodies.b.center.0"), 1, 1e-4);
    ASSERT_NEAR(number_at(result.json, "bodies.b.center.1"), 0.2, 1e-3);
    ASSERT_NEAR(number_at(result.json, "bodies.b.spin.2"), 1, 1e-2);
    palpa_free_mesh(&mesh);
}
END_TEST

/* The skin is linear, so the force is in proportion to the modulus where it is pressed. */
START_TEST(regions_images_and_arrays_set_the_stiffness)
{
    const double plain = press_with("'material': {'young': 1e5, 'viscosity': 0.01}");
    ck_assert_double_gt(plain, 1);
    ASSERT_NEAR(press_with("'material': {'young': 1e5, 'viscosity': 0.01}, 'regions': [{'min': "
                           "[-1, -1, -1], 'max': [1, 1, 0], 'material': {'young': 3e5}}]"),
                3 * plain, 0.03);

    /* Each triangle of the sphere's lower half gets the atlas's lower half. */
    palpa_mesh mesh = mesh_in("out/atlas/b.obj");
    double(*uvs)[2] = calloc(3 * mesh.triangle_count, sizeof *uvs);
    for (size_t i = 0; i < 3 * mesh.triangle_count; i++) {
        const dvec p = dvec_at(mesh.vertices, mesh.triangles[i]);
        uvs[i][0] = 0.5 + 4 * p.x;
        uvs[i][1] = 0.5 + 4 * p.z;
    }
    save_array("uvs.npy", uvs, PALPA_FLOAT64, 3 * mesh.triangle_count, 2);
    free(uvs);
    palpa_free_mesh(&mesh);
    save_array("map.npy", (const int32_t[]){200000, 200000, 100000, 100000}, PALPA_INT32, 4, 1);
    ASSERT_NEAR(press_with("'uvs': 'uvs.npy', 'material': {'viscosity': 0.01, 'young_map': "
                           "{'file': 'map.npy'}}"),
                2 * plain, 0.03);
    png_image image = {.version = PNG_IMAGE_VERSION, .width = 1, .height = 4};
    ck_assert(png_image_write_to_file(&image, scratch_path("map.png"), 0,
                                      (const uint8_t[]){255, 255, 51, 51}, 0, NULL));
    ASSERT_NEAR(press_with("'uvs': 'uvs.npy', 'material': {'viscosity': 0.01, 'young_map': "
                           "{'file': 'map.png', 'black': 1e5, 'white': 6e5}}"),
                2 * plain, 0.03);
}
END_TEST

/* The last rows of an uncompressed file are all its pixels. They come from malloc. */
static float *read_exr(const char *name, size_t side)
{
    const size_t bytes = side * (8 + 12 * side);
    float *rows = malloc(bytes);
    FILE *file = fopen(scratch_path(name), "rb");
    ck_assert_ptr_nonnull(file);
    char magic[4];
    ck_assert(fread(magic, 1, 4, file) == 4 && memcmp(magic, "v/1\1", 4) == 0);
    ck_assert(fseek(file, -(long)bytes, SEEK_END) == 0 && fread(rows, 1, bytes, file) == bytes);
    fclose(file);
    return rows;
}

static dvec sample_exr(const float *rows, size_t side, const double uv[2])
{
    const double x = uv[0] * (double)side - 0.5, y = (1 - uv[1]) * (double)side - 0.5;
    dvec sum = {0, 0, 0};
    for (size_t k = 0; k < 4; k++) {
        const size_t i = (size_t)x + k % 2, j = (size_t)y + k / 2;
        const float *blue = rows + j * (2 + 3 * side) + 2 + i;
        const dvec texel = {blue[2 * side], blue[side], *blue};
        sum =
            dvec_add(sum, dvec_scale(texel, (1 - fabs(x - (double)i)) * (1 - fabs(y - (double)j))));
    }
    return sum;
}

static void read_next_uv(FILE *obj, double uv[2])
{
    char line[256], *end = NULL;
    do
        ck_assert_ptr_nonnull(fgets(line, sizeof line, obj));
    while (strncmp(line, "vt", 2) != 0);
    uv[0] = strtod(line + 2, &end);
    uv[1] = strtod(end, NULL);
}

START_TEST(a_renderer_gets_the_frame_back_from_the_atlas)
{
    const outcome result =
        simulate("{'duration': 0.1, 'step': 0.1, 'bodies': [{" FINGER ", 'base': 'fixed',"
                 " 'atlas_resolution': 512, 'rotation': [1, 0, 1, 0], 'position': [0, 1, 0],"
                 " 'material': {'young': 2000}, 'path': [{'time': 0.05, 'q': {'joint2': 0.6}}],"
                 " 'forces': [{'min': [-1, 0, 0], 'max': [1, 2, 1], 'force': [1, 2, 3]}]}]}");
    ASSERT_NEAR(number_at(result.json, "bodies.b.q.joint2"), 0.6, 0.01);
    const double most = number_at(result.json, "bodies.b.max_skin_displacement");
    ck_assert_double_gt(most, 1e-3);
    palpa_mesh rest = mesh_in("out/atlas/b.obj"), frame = mesh_in("out/b_0001.vtu");
    palpa_shaped_array weights = array_in("out/atlas/b_weights.npy"),
                       bones = array_in("out/atlas/b_0001.npy");
    float *rows = read_exr("out/atlas/b_0001.exr", 512);
    FILE *obj = fopen(scratch_path("out/atlas/b.obj"), "rb");
    ck_assert_uint_eq(bones.shape[0], 3);
    for (size_t i = 0; i < 3 * rest.triangle_count; i++) {
        const size_t v = rest.triangles[i];
        double uv[2], moved[3], placed[3];
        read_next_uv(obj, uv);
        dvec_put(moved, 0, dvec_add(dvec_at(rest.vertices, v), sample_exr(rows, 512, uv)));
        dvec miss = dvec_scale(dvec_at(frame.vertices, v), -1);
        for (size_t b = 0; b < 3; b++) {
            palpa_place_point(((const palpa_pose *)bones.data)[b], moved, placed);
            miss =
                dvec_add(miss, dvec_scale(dvec_at(placed, 0), ((float *)weights.data)[3 * v + b]));
        }
        ck_assert_double_lt(dvec_length(miss), 0.03 * most);
    }
    fclose(obj);
    free(rows);
    palpa_free_mesh(&rest);
    palpa_free_mesh(&frame);
    palpa_free_shaped_array(&weights);
    palpa_free_shaped_array(&bones);

    simulate("{'duration': 0, 'bodies': [{" FINGER "}]}");
    ck_assert(scratch_has("out/atlas/b_0000.exr") && !scratch_has("out/atlas/b_0001.exr"));
    const char *greedy = write_json("scene.json", "{'bodies': [{'name': 'b', 'type': 'layered', "
                                                  "'mesh': 'out/atlas/b.obj'}]}");
    ASSERT_CONTAINS(RUN_PALPA("simulate", greedy, "--out", scratch_path("out")).err,
                    "would replace");
}
END_TEST

/* All but a stub is on the last link, so the whole finger turns about its middle. */
START_TEST(given_weights_say_what_each_bone_carries)
{
    simulate("{'duration': 0, 'bodies': [{" FINGER ", 'base': 'fixed'}]}");
    palpa_mesh rest = mesh_in("out/b_0000.vtu");
    float(*table)[3] = calloc(rest.vertex_count, sizeof *table);
    for (size_t v = 0; v < rest.vertex_count; v++)
        table[v][rest.vertices[3 * v + 2] > 0.11 ? 1 : 2] = 7;
    save_array("weights.npy", table, PALPA_FLOAT32, rest.vertex_count, 3);
    simulate("{'duration': 0, 'bodies': [{" FINGER ", 'base': 'fixed', 'weights': 'weights.npy',"
             " 'q': {'joint2': 0.1}}]}");
    palpa_mesh bent = mesh_in("out/b_0000.vtu");
    for (size_t v = 0; v < rest.vertex_count; v++) {
        double turned[3];
        palpa_place_point(palpa_pose_turned((double[]){0, 1, 0}, table[v][2] > 0 ? 0.1 : 0),
                          rest.vertices + 3 * v, turned);
        ck_assert_double_lt(dvec_length(dvec_sub(dvec_at(turned, 0), dvec_at(bent.vertices, v))),
                            1e-6);
    }
    free(table);
    palpa_free_mesh(&rest);
    palpa_free_mesh(&bent);
}
END_TEST

START_TEST(a_link_with_no_skin_is_warned_of)
{
    char text[512];
    snprintf(text, sizeof text,
             "{'duration': 0, 'bodies': [{'name': 'b', 'type': 'layered', 'capsule': {'radius': "
             "0.03, 'length': 0.5%s}, 'chain': 5, 'skeleton': {'position': [0, 0, 0.35]}}]}",
             _i ? ", 'cells': [8, 1]" : "");
    ck_assert((strstr(simulate(text).err, "\"link2\" of the body \"b\" carries no skin") != NULL) ==
              _i);
}
END_TEST

/* An octahedron hangs by its top, which is vertex 5 of a mesh whose first vertex is unused. */
START_TEST(an_attachment_numbers_vertices_as_the_mesh_does)
{
    write_json("gem.obj",
               "v 9 9 9\nv .1 0 0\nv 0 .1 0\nv -.1 0 0\nv 0 -.1 0\nv 0 0 .1\nv 0 0 -.1\n"
               "f 2 3 6\nf 3 4 6\nf 4 5 6\nf 5 2 6\nf 3 2 7\nf 4 3 7\nf 5 4 7\nf 2 5 7\n");
    char text[512];
    snprintf(text, sizeof text,
             "{'duration': 0.05, 'step': 0.05, 'bodies': [" FLOOR ", {'name': 'b', 'type': "
             "'layered', 'mesh': 'gem.obj', 'position': [0, 0, 1], 'spin': [2, 0, 0]}],"
             " 'attachments': [{'body': 'b', 'to': 'floor', 'vertices': [%d]}]}",
             _i ? 5 : 0);
    if (!_i) {
        ASSERT_CONTAINS(RUN_PALPA("simulate", write_json("bad.json", text)).err, "no vertex 0");
        return;
    }
    simulate(text);
    palpa_mesh frame = mesh_in("out/b_0001.vtu");
    ck_assert_uint_eq(frame.vertex_count, 6);
    ck_assert_double_lt(dvec_length(dvec_sub(dvec_at(frame.vertices, 4), (dvec){0, 0, 1.1})), 1e-3);
    palpa_free_mesh(&frame);
}
END_TEST

START_TEST(a_gait_adds_its_waves_to_the_path)
{
    const outcome result = simulate(
        "{'duration': 1.1, 'step': 0.55, 'bodies': [{" CHAIN "'articulated', 'q': {'joint1': 0.1},"
        " 'gait': {'period': 0.8, 'ease': 2.2, 'waves': [{'joints': 'joint*', 'amplitude': 0.2, "
        "'lag': 0.1}, {'joints': ['joint3'], 'phase': 0.125, 'values': [0, 0.3, 0.1, 0]}]}}]}");
    ASSERT_NEAR(number_at(result.json, "bodies.c.q.joint1"), 0.1 + 0.1 * sin(2 * M_PI * 0.375),
                1e-5);
    ASSERT_NEAR(number_at(result.json, "bodies.c.q.joint2"), 0.1 * sin(2 * M_PI * 0.275), 1e-5);
    ASSERT_NEAR(number_at(result.json, "bodies.c.q.joint3"), 0.15 + 0.1 * sin(2 * M_PI * 0.175),
                1e-5);
}
END_TEST

START_TEST(a_gait_goes_on_between_frames)
{
    const outcome result =
        simulate("{'gravity': [0, 0, 0], 'duration': 1, 'step': 1, 'bodies': [{" CHAIN
                 "'kinematic', 'gait': {'period': 1, "
                 "'waves': [{'joints': 'joint1', 'amplitude': 0.5}]}}, {" BRICK
                 ", 'position': [0, 0.12, -0.35]}]}");
    ck_assert_double_gt(number_at(result.json, "bodies.brick.center.1"), 0.2);
}
END_TEST

static bool has_line_with(const char *name, const char *text)
{
    FILE *file = fopen(scratch_path(name), "rb");
    ck_assert_ptr_nonnull(file);
    char line[256];
    bool has = false;
    while (!has && fgets(line, sizeof line, file))
        has = strstr(line, text) != NULL;
    fclose(file);
    return has;
}

START_TEST(boxes_and_frames_see_a_cloths_finest_level)
{
    char text[512];
    snprintf(text, sizeof text,
             "{'duration': 0.04, 'step': 0.02, 'bodies': [{" SHEET ", 'levels': 3, 'adaptive': %s,"
             " 'regions': [{'min': [-1, -1, -1], 'max': [0, 1, 1], 'material': {'density': 800}}],"
             " 'pin': [{'min': [0.49, 0.4, -1], 'max': [1, 1, 1]}]}]}",
             _i ? "true" : "false");
    const outcome result = simulate(text);
    ck_assert_double_eq(number_at(result.json, "bodies.c.pinned"), 2);
    ck_assert_double_eq(number_at(result.json, "bodies.c.triangles"), 512);
    ck_assert((number_at(result.json, "bodies.c.active_triangles") < 512) == _i);
    ASSERT_NEAR(number_at(result.json, "bodies.c.mass"), 600 * 5e-4, 1e-5);
    palpa_mesh start = mesh_in("out/c_0000.vtu"), end = mesh_in("out/c_0002.vtu");
    palpa_mesh_measures measures;
    ck_assert_int_eq(palpa_measure_mesh(&start, &measures, NULL), PALPA_OK);
    ASSERT_NEAR(measures.area, 1, 1e-6);
    for (size_t v = 0; v < start.vertex_count; v++) {
        const dvec p = dvec_at(start.vertices, v);
        if (p.x > 0.49 && p.y > 0.4)
            ck_assert_double_eq_tol(end.vertices[3 * v + 2], 0, 1e-7);
        if (p.x < -0.4)
            ASSERT_NEAR(end.vertices[3 * v + 2], -9.81 * 0.04 * 0.04 / 2, 0.2);
    }
    ck_assert(has_line_with("out/c_0002.vtu", "Name=\"level\"") == _i);
    palpa_free_mesh(&start);
    palpa_free_mesh(&end);
}
END_TEST

/* The finger is bent into the straight way. */
START_TEST(a_plan_goes_round_a_layered_body)
{
    const char *scene = write_json(
        "plan.json",
        "{'gravity': [0, 0, 0], 'bodies': [{" FINGER ", 'base': 'fixed', 'q': {'joint1': 1.5}},"
        " {" BLOCK ", 'position': [-0.2, 0.15, 0.09]}],"
        " 'plan': {'body': 'block', 'goal': {'position': [0.2, 0.15, 0.09]}}}");
    const outcome result = RUN_PALPA("plan", scene, "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_gt(number_at(result.json, "waypoints"), 2);
}
END_TEST

START_TEST(a_hand_feels_a_layered_body_but_cannot_hold_one)
{
    const char *scene = write_json("hand.json", "{'gravity': [0, 0, 0], 'bodies': [{" BALL
                                                ", 'path': [{'time': 0}]}, {" BLOCK "}]}");
    const char *replay = write_json("hand.csv", "time,x,y,z,qw,qx,qy,qz\n0,0,0,0.113,1,0,0,0\n"
                                                "0.2,0,0,0.106,1,0,0,0\n0.4,0,0,0.106,1,0,0,0\n");
    ASSERT_CONTAINS(RUN_PALPA("haptics", scene, "--tool", "b", "--replay", replay).err,
                    "a tool must be rigid");
    const outcome result = RUN_PALPA("haptics", scene, "--tool", "block", "--replay", replay,
                                     "--out", scratch_path("felt.csv"));
    ASSERT_EXIT(result, 0);
    const char *field = strstr(text_of("felt.csv"), "\n0.39");
    ck_assert_ptr_nonnull(field);
    for (int k = 0; k < 3; k++)
        field = strchr(field, ',') + 1;
    const double force = strtod(field, NULL);
    ck_assert_double_gt(force, 0.8); /* the device's spring alone would give 2 N */
    ck_assert_double_lt(force, 2.3);
}
END_TEST

#define MAP(keys) "{" BALL ", 'material': {'young_map': {" keys "}}}]"
#define WAVE(keys) "{" FINGER ", 'gait': {'period': 1, 'waves': [{" keys "}]}}]"

static const char *const mistakes[][2] = {
    {"{" CUBE ", 'layer': 1}]", "only a layered body"},
    {"{" BALL ", 'levels': 1}]", "only a cloth body"},
    {"{" BALL ", 'pin': []}]", "only a soft body or a cloth"},
    {"{" BALL ", 'q': {}}]", "no skeleton"},
    {"{" BALL ", 'material': {'thickness': 1}}]", "the body's \"layer\""},
    {"{" BALL ", 'spin': [1, 0, 0], 'path': [{'time': 1}]}]", "already sets its spin"},
    {"{" BALL ", 'atlas_resolution': 9000}]", "the limit is 8192"},
    {"{" BALL ", 'uvs': 'two.npy'}]", "each corner of the mesh's 432 triangles"},
    {"{" BALL ", 'haptics': {}}]", "only a rigid, static or kinematic body"},
    {"{" BALL ", 'regions': [{'material': {'density': 1}}]}]", "the same all over a skin"},
    {"{" BALL "}], 'plan': {'body': 'b', 'goal': {'position': [1, 0, 0]}}",
     "a layered body cannot be planned for"},
    {"{'name': 'b', 'type': 'layered', 'sheet': {'size': [1, 1]}}]", "closed"},
    {"{'name': 'b', 'type': 'layered', 'tyre': {'bones': 2}}]", "only for a snake"},
    {"{'name': 'b', 'type': 'layered', 'tire': {}}]", "did you mean \"tyre\""},
    {"{'name': 'b', 'type': 'layered', 'snake': {'points': 300}, 'chain': 2}]",
     "its own core or bones"},
    {"{" BALL ", 'chain': 2, 'q': {'joint2': 1}}]", "goes from -0.8 to 0.8 rad"},
    {"{" FINGER ", 'weights': 'two.npy'}]", "one for each of the mesh's"},
    {"{" FINGER ", 'base': 'fixed', 'spin': [1, 0, 0]}]", "the base is fixed"},
    {"{" FINGER ", 'material': {'core_density': 1}}]", "their own masses"},
    {MAP("'file': 'map.png'"), "\"black\" is missing"},
    {MAP("'file': 'bad.json', 'black': 1, 'white': 2"), "cannot read as a PNG"},
    {MAP("'file': 'two.npy', 'black': 1"), "the moduli themselves"},
    {MAP("'file': 'two.npy'"), "must be above 0"},
    {WAVE("'joints': 'jiont2', 'amplitude': 1"), "did you mean \"joint2\""},
    {WAVE("'joints': 'joint1', 'amplitude': 1"), "a hinge or a slider"},
    {WAVE("'joints': 'joint2'"), "\"amplitude\" is missing"},
    {WAVE("'joints': 'joint2', 'values': [1, 'a']"), "values[1]"},
    {"{" FINGER ", 'gait': {'waves': []}}]", "period: is missing"},
    {"{" CHAIN "'kinematic', 'motors': {}}]", "no motors"},
    {"{" SHEET ", 'levels': 11}]", "the limit is 10"},
    {"{'name': 'c', 'type': 'cloth', 'sheet': {'size': [1, 1]}, 'levels': 10}]", "12 million"},
    {"{" SHEET ", 'adaptive': true}]", "only a cloth with \"levels\""}};

START_TEST(a_mistake_is_named)
{
    char text[1024];
    snprintf(text, sizeof text, "{'bodies': [%s}", mistakes[_i][0]);
    save_array("two.npy", (const double[]){0, 0, 0, 0}, PALPA_FLOAT64, 2, 2);
    const outcome result = RUN_PALPA("simulate", write_json("bad.json", text));
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, mistakes[_i][1]);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "layered");
    tcase_add_test(group, a_ball_keeps_its_velocity_and_spin);
    tcase_add_test(group, regions_images_and_arrays_set_the_stiffness);
    tcase_add_test(group, a_renderer_gets_the_frame_back_from_the_atlas);
    tcase_add_test(group, given_weights_say_what_each_bone_carries);
    tcase_add_loop_test(group, a_link_with_no_skin_is_warned_of, 0, 2);
    tcase_add_loop_test(group, an_attachment_numbers_vertices_as_the_mesh_does, 0, 2);
    tcase_add_test(group, a_plan_goes_round_a_layered_body);
    tcase_add_test(group, a_hand_feels_a_layered_body_but_cannot_hold_one);
    group = add_group(suite, "gaits");
    tcase_add_test(group, a_gait_adds_its_waves_to_the_path);
    tcase_add_test(group, a_gait_goes_on_between_frames);
    tcase_add_loop_test(add_group(suite, "levels"), boxes_and_frames_see_a_cloths_finest_level, 0,
                        2);
    tcase_add_loop_test(add_group(suite, "mistakes"), a_mistake_is_named, 0,
                        sizeof mistakes / sizeof *mistakes);
}
