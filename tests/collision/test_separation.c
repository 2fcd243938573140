/* The separation of two meshes: against testing every pair of triangles, and in closed form. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collision/exact.h"
#include "collision/internal.h"
#include "collision/pair_distance.h"
#include "collision/placement.h"
#include "soups.h"

typedef struct scene {
    const soup *meshes[2];
    const palpa_pose *poses[2];
} scene;

/* From one launch, as on a CPU, to many short ones. */
static const pal_pace paces[] = {{1 << 20, 1, 1}, {24, 8, 8192}, {1, 3, 37}};

static triangle placed_triangle(const soup *mesh, const pal_placement *by, size_t i)
{
    const uint32_t *v = mesh->triangles + 3 * i;
    return place_triangle(frame_of(by),
                          (triangle){spread_point(mesh->vertices + 3 * (size_t)v[0]),
                                     spread_point(mesh->vertices + 3 * (size_t)v[1]),
                                     spread_point(mesh->vertices + 3 * (size_t)v[2])});
}

static pal_triangle corners_of(triangle f)
{
    return (pal_triangle){{{f.a.x, f.a.y, f.a.z}, {f.b.x, f.b.y, f.b.z}, {f.c.x, f.c.y, f.c.z}}};
}

static palpa_separation test_every_pair(scene s, palpa_hierarchy *const trees[2])
{
    pal_placement by[2];
    double largest[2];
    for (int i = 0; i < 2; i++)
        ASSERT_OK(test_context(),
                  pal_place_hierarchy(trees[i], s.poses[i], "", &by[i], &largest[i]));
    const float unit = ldexpf(1, 28 - ilogb(fmax(largest[0], largest[1])));
    palpa_separation best = {.distance = INFINITY};
    for (uint32_t i = 0; i < s.meshes[0]->triangle_count; i++) {
        const triangle f = scale_triangle(placed_triangle(s.meshes[0], &by[0], i), unit);
        for (uint32_t j = 0; j < s.meshes[1]->triangle_count; j++) {
            const triangle g = scale_triangle(placed_triangle(s.meshes[1], &by[1], j), unit);
            if (gap_between_boxes_of(f, g) / unit >= best.distance)
                continue;
            const pal_triangle pair[2] = {corners_of(f), corners_of(g)};
            const double distance =
                pal_triangles_meet(&pair[0], &pair[1], 0) ? 0 : measure_pair(f, g).distance / unit;
            if (distance < best.distance)
                best = (palpa_separation){.distance = distance, .triangles = {i, j}};
        }
    }
    return best;
}

static palpa_separation separation_of(scene s)
{
    palpa_hierarchy *first = make_tree(s.meshes[0]), *second = make_tree(s.meshes[1]);
    palpa_separation found;
    ASSERT_OK(test_context(),
              palpa_find_separation(first, s.poses[0], second, s.poses[1], NULL, &found));
    palpa_destroy_hierarchy(first);
    palpa_destroy_hierarchy(second);
    return found;
}

static void assert_same(const palpa_separation *a, const palpa_separation *b)
{
    ck_assert_double_eq(a->distance, b->distance);
    ck_assert_mem_eq(a->triangles, b->triangles, sizeof a->triangles);
    ck_assert_mem_eq(a->points, b->points, sizeof a->points);
}

/* Under each pace: from no guess, from the answer, and from two wrong ones. */
static palpa_separation check_trees(scene s, palpa_hierarchy *const trees[2])
{
    const palpa_separation expected = test_every_pair(s, trees);
    palpa_separation first;
    ASSERT_OK(test_context(),
              palpa_find_separation(trees[0], s.poses[0], trees[1], s.poses[1], NULL, &first));
    ck_assert_double_eq(first.distance, expected.distance);
    ck_assert_uint_eq(first.triangles[0], expected.triangles[0]);
    ck_assert_uint_eq(first.triangles[1], expected.triangles[1]);
    check_separation_in_doubles(s.meshes, s.poses, &first);
    const uint32_t last = (uint32_t)s.meshes[0]->triangle_count - 1;
    const palpa_separation guesses[] = {first, {-1, {{NAN}}, {last, 0}}, {0, {{0}}, {0, 1U << 30}}};
    for (size_t i = 0; i < PAL_LENGTH(paces); i++) {
        palpa_separation again = guesses[i];
        ASSERT_OK(test_context(), pal_find_separation(trees, s.poses, &again,
                                                      paces[PAL_LENGTH(paces) - 1 - i], &again));
        assert_same(&again, &first);
    }
    return first;
}

static palpa_separation check_scene(scene s)
{
    palpa_hierarchy *trees[2] = {make_tree(s.meshes[0]), make_tree(s.meshes[1])};
    const palpa_separation found = check_trees(s, trees);
    palpa_destroy_hierarchy(trees[0]);
    palpa_destroy_hierarchy(trees[1]);
    return found;
}

static palpa_pose random_pose(uint64_t *seed, double reach)
{
    palpa_pose pose;
    for (int k = 0; k < 4; k++) {
        pose.rotation[k] = random_between(seed, -1, 1);
        pose.position[k % 3] = random_between(seed, -reach, reach);
    }
    return pose;
}

static void scale_soup(soup *mesh, float scale)
{
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        mesh->vertices[i] *= scale;
}

/* The lowest corner, and then the highest. */
static soup make_box(const float corners[6], uint32_t cells, float scale)
{
    soup mesh = make_cube(cells);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] =
            corners[i % 3] + mesh.vertices[i] * (corners[3 + i % 3] - corners[i % 3]);
    scale_soup(&mesh, scale);
    return mesh;
}

static palpa_separation between_boxes(const float first[6], const float second[6], uint32_t cells,
                                      float scale)
{
    soup a = make_box(first, cells, scale), b = make_box(second, cells, scale);
    const palpa_separation found = check_scene((scene){.meshes = {&a, &b}});
    free_soup(&a);
    free_soup(&b);
    return found;
}

static const float cube[6] = {0, 0, 0, 1, 1, 1}, scales[] = {1, 0x1p-10F, 0x1p10F};

START_TEST(small_meshes_apart_and_crossing)
{
    soup sheet = make_soup(WAVY_SHEET, 70, 1), other = make_soup(SCATTERED, 11, 2);
    const palpa_pose above = {{0, 0, 2}, {4, 1, 0, 1}}, across = {{0, 1, 0}, {1, 1, 0, 0}};
    ck_assert_double_gt(check_scene((scene){{&sheet, &other}, {NULL, &above}}).distance, 0);
    ck_assert_double_eq(separation_of((scene){{&sheet, &sheet}, {&across, NULL}}).distance, 0);
    free_soup(&sheet);
    free_soup(&other);
}
END_TEST

START_TEST(face_contact_gives_a_point_of_the_shared_face)
{
    const float scale = scales[_i], lift = 0x1p-16F;
    const palpa_separation found =
        between_boxes(cube, (float[]){0.25F, 0.25F, 1, 0.75F, 0.75F, 1.5F}, 1, scale);
    ck_assert_double_eq(found.distance, 0);
    ck_assert_double_le(fabs(found.points[0][0] / scale - 0.5), 0.25);
    ck_assert_double_le(fabs(found.points[0][1] / scale - 0.5), 0.25);
    ck_assert_double_eq(found.points[0][2], scale);
    const float lifted[6] = {0.25F, 0.25F, 1 + lift, 0.75F, 0.75F, 1.5F + lift};
    ck_assert_double_eq(between_boxes(cube, lifted, 1, scale).distance, lift * scale);
}
END_TEST

START_TEST(a_body_inside_another_is_apart_from_its_surface)
{
    const float inner[6] = {0.375F, 0.375F, 0.375F, 0.625F, 0.625F, 0.625F};
    ck_assert_double_eq(between_boxes(cube, inner, 1 + 3 * (uint32_t)_i, 1).distance, 0.375);
}
END_TEST

/* Square rings at z = 0 and z = 1, outside and inside, each joined to the next by four quads. */
START_TEST(a_peg_is_apart_from_the_frame_round_it)
{
    float vertices[16][3];
    uint32_t triangles[16][6];
    for (uint32_t v = 0; v < 16; v++) {
        const uint32_t ring = v / 4, corner = v % 4, next = 4 * ring + (corner + 1) % 4;
        const float half = ring < 2 ? 2 : 1;
        vertices[v][0] = corner == 1 || corner == 2 ? half : -half;
        vertices[v][1] = corner >= 2 ? half : -half;
        vertices[v][2] = ring == 1 || ring == 2 ? 1 : 0;
        memcpy(triangles[v],
               (uint32_t[]){v, next, (next + 4) % 16, v, (next + 4) % 16, (v + 4) % 16},
               sizeof triangles[v]);
    }
    soup holder = {(float *)vertices, (uint32_t *)triangles, 16, 32};
    scale_soup(&holder, scales[_i]);
    soup peg = make_box((float[]){-0.875F, -0.875F, -1, 0.875F, 0.875F, 2}, 1, scales[_i]);
    ck_assert_double_eq(check_scene((scene){.meshes = {&holder, &peg}}).distance,
                        0.125 * scales[_i]);
    free_soup(&peg);
}
END_TEST

START_TEST(the_distance_falls_to_zero_and_stays_there)
{
    const float s = (float[]){1.25F, 1, 0.875F, 0.75F}[_i];
    const float moved[6] = {s, 0.125F, 0.125F, s + 1, 1.125F, 1.125F};
    ck_assert_double_eq(between_boxes(cube, moved, 4, 1).distance, fmax(s - 1, 0));
}
END_TEST

/* Two sheets in the plane x + y + z = 3, the second then raised by one float's step. Float32 cannot
 * tell those apart, so the host judges them. Its last vertex is then put back. */
START_TEST(only_touching_gives_zero)
{
    soup sheets[2] = {make_soup(WAVY_SHEET, 18, 1), make_soup(WAVY_SHEET, _i ? 450 : 8, 1)};
    for (int i = 0; i < 2; i++) {
        for (float *p = sheets[i].vertices; p < sheets[i].vertices + 3 * sheets[i].vertex_count;
             p += 3) {
            p[0] = roundf(p[0] * 256) / 256;
            p[1] = roundf(p[1] * 256) / 256;
            p[2] = 3 - p[0] - p[1] + (i ? 0x1p-22F : 0);
        }
    }
    const scene s = {.meshes = {&sheets[0], &sheets[1]}};
    const double distance = check_scene(s).distance;
    ck_assert(distance > 0 && distance < 0x1p-22);
    const uint32_t middle = sheets[1].triangles[3 * (sheets[1].triangle_count / 2)];
    sheets[1].vertices[3 * middle + 2] -= 0x1p-22F;
    ck_assert_double_eq(check_scene(s).distance, 0);
    free_soup(&sheets[0]);
    free_soup(&sheets[1]);
}
END_TEST

START_TEST(answers_match_on_every_kind_of_mesh)
{
    uint64_t seed = 7 + (uint64_t)_i;
    for (soup_kind kind = 0; kind < SOUP_KINDS; kind++) {
        soup a = make_soup(_i, 1 + random_bits(&seed) % (_i == IDENTICAL ? 70 : 700), seed);
        soup b = make_soup(kind, 1 + random_bits(&seed) % (kind == IDENTICAL ? 20 : 150), seed + 1);
        const palpa_pose poses[] = {random_pose(&seed, 0.5), random_pose(&seed, 2),
                                    random_pose(&seed, 1e4), palpa_pose_at(0.1, 0.2, 1.05)};
        check_scene((scene){.meshes = {&a, &b}});
        check_scene((scene){{&a, &b}, {&poses[0], &poses[1]}});
        check_scene((scene){{&a, &b}, {&poses[2], kind % 2 ? NULL : &poses[2]}});
        check_scene((scene){{&a, &b}, {NULL, &poses[3]}});
        free_soup(&a);
        free_soup(&b);
    }
}
END_TEST

START_TEST(answers_match_at_every_size)
{
    const size_t count = (size_t[]){1, 7, 8, 9, 64, 65, 512, 513, 4097, 33000}[_i];
    soup sheet = make_soup(WAVY_SHEET, count, 1), other = make_soup(WAVY_SHEET, 73, 1);
    uint64_t seed = count;
    for (int i = 0; i < 3; i++) {
        const palpa_pose pose = random_pose(&seed, 1);
        check_scene((scene){{&sheet, &other}, {&pose, NULL}});
    }
    free_soup(&sheet);
    free_soup(&other);
}
END_TEST

/* Turned together, so that every pair across the gap ties but for rounding. */
START_TEST(ties_between_parallel_faces_go_to_the_lowest_triangles)
{
    const float gap = (float[]){0.25F, 0x1p-12F, 0}[_i];
    soup a = make_box(cube, 7, 1), b = make_box((float[]){1 + gap, 0, 0, 2, 1, 1}, 6, 1);
    const palpa_pose pose = {{1, 2, 3}, {4, 3, 2, 1}};
    ck_assert_double_eq(check_scene((scene){.meshes = {&a, &b}}).distance, gap);
    ck_assert_double_eq_tol(check_scene((scene){{&a, &b}, {&pose, &pose}}).distance, gap, 2e-6);
    free_soup(&a);
    free_soup(&b);
}
END_TEST

START_TEST(order_and_powers_of_two_change_nothing)
{
    uint64_t seed = (uint64_t)_i;
    soup a = make_soup(_i % 2 ? WAVY_SHEET : SCATTERED, 2000, seed),
         b = make_soup(SCATTERED, 900, seed + 50);
    palpa_pose poses[2] = {random_pose(&seed, 1.5), random_pose(&seed, 1.5)};
    const scene s = {{&a, &b}, {&poses[0], &poses[1]}};
    const palpa_separation found = separation_of(s);
    ck_assert_double_eq(separation_of((scene){{&b, &a}, {&poses[1], &poses[0]}}).distance,
                        found.distance);

    const float scale = ldexpf(1, (int[]){-60, -10, 10, 27}[_i % 4]);
    scale_soup(&a, scale);
    scale_soup(&b, scale);
    palpa_separation scaled = found;
    scaled.distance *= scale;
    for (int k = 0; k < 6; k++) {
        poses[k / 3].position[k % 3] *= scale;
        scaled.points[k / 3][k % 3] *= scale;
    }
    const palpa_separation again = separation_of(s);
    assert_same(&again, &scaled);

    for (size_t i = 0, j = 3 * a.triangle_count - 1; i < j; i++, j--) {
        const uint32_t corner = a.triangles[i];
        a.triangles[i] = a.triangles[j];
        a.triangles[j] = corner;
    }
    ck_assert_double_eq(separation_of(s).distance, scaled.distance);
    free_soup(&a);
    free_soup(&b);
}
END_TEST

START_TEST(answers_follow_a_mesh_that_deforms)
{
    soup sheet = make_soup(WAVY_SHEET, 600, 1);
    palpa_hierarchy *tree = make_tree(&sheet);
    const palpa_pose pose = {{0.25, 1, 1.75}, {0, 1, 0.1, 0}};
    const palpa_array vertices = palpa_floats(sheet.vertices, sheet.vertex_count);
    double before = INFINITY;
    for (int step = 0; step < 4; step++) {
        const double now =
            check_trees((scene){{&sheet, &sheet}, {NULL, &pose}}, (palpa_hierarchy *[]){tree, tree})
                .distance;
        ck_assert_double_lt(now, before);
        before = now;
        for (size_t v = 0; v < sheet.vertex_count; v++)
            sheet.vertices[3 * v + 2] += 0.1F * sheet.vertices[3 * v];
        ASSERT_OK(test_context(), step == 1 ? palpa_rebuild_hierarchy(tree, vertices)
                                            : palpa_refit_hierarchy(tree, vertices));
    }
    palpa_destroy_hierarchy(tree);
    free_soup(&sheet);
}
END_TEST

START_TEST(an_empty_mesh_is_infinitely_far)
{
    soup none = make_soup(SCATTERED, 0, 1), some = make_soup(SCATTERED, 5, 1);
    const palpa_separation found =
        separation_of((scene){.meshes = {_i ? &some : &none, _i ? &none : &some}});
    ck_assert(found.distance == INFINITY);
    ck_assert(found.triangles[0] == PALPA_NO_TRIANGLE && found.triangles[1] == PALPA_NO_TRIANGLE);
    free_soup(&none);
    free_soup(&some);
}
END_TEST

START_TEST(a_refusal_names_its_cause_and_changes_nothing)
{
    soup mesh = make_cube(1);
    palpa_hierarchy *tree = make_tree(&mesh);
    palpa_separation found = {.distance = 7};
    const palpa_pose unset = {0}, far = palpa_pose_at(2e9, 0, 0);
    const struct {
        const palpa_pose *poses[2];
        palpa_hierarchy *second;
        palpa_separation *found;
        const char *message;
    } cases[] = {{{&unset, NULL}, tree, &found, "the first pose"},
                 {{NULL, &far}, tree, &found, "the second pose puts the mesh beyond"},
                 {{NULL}, NULL, &found, "the second hierarchy"},
                 {{NULL}, tree, NULL, "the place for the separation"}};
    for (size_t i = 0; i < PAL_LENGTH(cases); i++) {
        ck_assert_int_eq(palpa_find_separation(tree, cases[i].poses[0], cases[i].second,
                                               cases[i].poses[1], NULL, cases[i].found),
                         PALPA_INVALID_ARGUMENT);
        ASSERT_CONTAINS(palpa_context_message(test_context()), cases[i].message);
    }
    ck_assert_double_eq(found.distance, 7);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "small");
    tcase_add_test(group, small_meshes_apart_and_crossing);
    group = add_group(suite, "cases");
    tcase_add_loop_test(group, face_contact_gives_a_point_of_the_shared_face, 0, 3);
    tcase_add_loop_test(group, a_body_inside_another_is_apart_from_its_surface, 0, 2);
    tcase_add_loop_test(group, a_peg_is_apart_from_the_frame_round_it, 0, 3);
    tcase_add_loop_test(group, the_distance_falls_to_zero_and_stays_there, 0, 4);
    tcase_add_loop_test(group, only_touching_gives_zero, 0, 2);
    tcase_add_loop_test(group, an_empty_mesh_is_infinitely_far, 0, 2);
    tcase_add_test(group, a_refusal_names_its_cause_and_changes_nothing);
    group = add_group(suite, "brute_force");
    tcase_add_loop_test(group, answers_match_on_every_kind_of_mesh, 0, SOUP_KINDS);
    tcase_add_loop_test(group, answers_match_at_every_size, 0, 10);
    tcase_add_loop_test(group, ties_between_parallel_faces_go_to_the_lowest_triangles, 0, 3);
    tcase_add_loop_test(group, order_and_powers_of_two_change_nothing, 0, 12);
    tcase_add_test(group, answers_follow_a_mesh_that_deforms);
}
