/* Self-contact of the fields that tets carry. */
#include <math.h>

#include "support/solid_fields.h"

/* Folds a bar of 16 by 1 by 1 into a U, and scales it. The lower arm stays under z = 0.5. The upper
 * arm's end sinks into it by `overlap`, and is narrowed so that it stays clear of the sides. */
static void fold(const palpa_mesh *rest, double overlap, double scale, palpa_mesh *mesh)
{
    for (size_t v = 0; v < rest->vertex_count; v++) {
        const double *p = rest->vertices + 3 * v;
        const double angle = M_PI * fmin(fmax((p[0] + 2) / 4, 0), 1), radius = 1 - p[2];
        const double sunk = fmin(fmax((p[0] - 2) / 3, 0), 1);
        double *to = mesh->vertices + 3 * v;
        to[0] = scale * (radius * sin(angle) - fmax(fabs(p[0]), 2));
        to[1] = scale * p[1] * (1 - 0.875 * sunk);
        to[2] = scale * (1 - radius * cos(angle) - (1 + overlap) * sunk);
    }
}

static void find_self_contacts(palpa_tet_field *field, palpa_mesh *mesh, palpa_contacts *found)
{
    update_field_to(field, mesh);
    ASSERT_OK(test_context(), palpa_find_tet_self_contacts(field, found));
    for (const palpa_contact *c = found->contacts; c < found->contacts + found->count; c++) {
        const size_t v = c->vertices[0][0];
        const double *p = mesh->vertices + 3 * v;
        ck_assert(c->objects[0] == 0 && c->objects[1] == 0);
        ck_assert(c == found->contacts || (c[-1].vertices[0][0] < v && c[-1].key != c->key));
        check_record(mesh, c, (float[]){(float)p[0], (float)p[1], (float)p[2]});
        for (int k = 0; k < 4; k++)
            ck_assert_uint_ne(c->vertices[1][k], v);
    }
}

/* The upper arm's flat underside has 5 by 5 vertices that are away from the lower arm's end. */
static void check_underside(const palpa_mesh *rest, const palpa_contacts *found, double depth)
{
    size_t sunk = 0;
    for (const palpa_contact *c = found->contacts; c < found->contacts + found->count; c++) {
        const double *p = rest->vertices + 3 * (size_t)c->vertices[0][0];
        if (p[0] < 5 || p[0] > 7 || p[2] != 0.5)
            continue;
        sunk++;
        ck_assert_uint_eq(c->kind, PALPA_VERTEX_TET);
        ck_assert_double_eq_tol(c->gap, -depth, 1e-5);
        ck_assert_double_eq_tol(c->normal[2], 1, 1e-5);
    }
    ck_assert_uint_eq(sunk, 5 * 5);
}

/* The boundary nearest to a sunk vertex is the vertex itself, and the nodes around it are nearer to
 * the intruder than to the lower arm's top. Neither may show. */
START_TEST(a_folded_bar_is_pushed_out_of_itself)
{
    palpa_mesh rest = make_tets(PALPA_BOX, 16, 32, 4), mesh = make_tets(PALPA_BOX, 16, 32, 4);
    palpa_tet_field *field = field_of(&rest);
    palpa_contacts found = {0}, doubled = {0};
    fold(&rest, -0.125, 1, &mesh);
    find_self_contacts(field, &mesh, &found);
    ck_assert_uint_eq(found.count, 0);

    fold(&rest, 0.1875, 1, &mesh);
    find_self_contacts(field, &mesh, &found);
    check_underside(&rest, &found, 0.1875);
    fold(&rest, 0.1875, 2, &mesh);
    find_self_contacts(field, &mesh, &doubled);
    check_underside(&rest, &doubled, 0.375);
    ck_assert_uint_eq(doubled.count, found.count);
    for (size_t i = 0; i < found.count; i++)
        ck_assert(doubled.contacts[i].key == found.contacts[i].key);

    palpa_free_contacts(&found);
    palpa_free_contacts(&doubled);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
    palpa_free_mesh(&rest);
}
END_TEST

START_TEST(a_scrambled_ball_gives_whole_records)
{
    palpa_mesh mesh = make_tets(PALPA_SPHERE, 1, 5, 5);
    palpa_tet_field *field = field_of(&mesh);
    uint64_t seed = 1;
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] += random_between(&seed, -0.3, 0.3);
    palpa_contacts found = {0};
    find_self_contacts(field, &mesh, &found);
    ck_assert_uint_gt(found.count, 20);
    palpa_free_contacts(&found);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}
END_TEST

/* The intruder's tip meets the material that was at (1, 0.5, 1), nearest to the side y = 0. The
 * large tet has been stretched along y since, so far that other sides are nearer. */
START_TEST(the_nearest_place_of_the_rest_shape_is_carried_along)
{
    float vertices[8][3] = {{0, 0, 0},  {8, 0, 0},  {0, 8, 0},  {0, 0, 8},
                            {1, -2, 1}, {0, -3, 0}, {2, -3, 0}, {1, -3, 2}};
    palpa_tet_field *field = field_of_arrays(*vertices, 8, (uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 2);
    vertices[2][1] = 32;
    vertices[4][1] = 2;
    palpa_contacts found = {0};
    ASSERT_OK(test_context(), palpa_update_tet_field(field, palpa_floats(*vertices, 8)));
    ASSERT_OK(test_context(), palpa_find_tet_self_contacts(field, &found));
    ck_assert_uint_eq(found.count, 1);
    const palpa_contact *c = found.contacts;
    ck_assert(c->kind == PALPA_VERTEX_FACE && c->vertices[0][0] == 4);
    ck_assert_float_eq_tol(c->gap, -2, 1e-5);
    ck_assert_float_eq_tol(c->normal[1], -1, 1e-6);
    for (int k = 0; k < 3; k++)
        ck_assert_float_eq_tol(c->points[1][k], k != 1, 1e-5);
    palpa_free_contacts(&found);
    palpa_destroy_tet_field(field);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small"), *folds = add_group(suite, "folds");
    tcase_add_test(small, the_nearest_place_of_the_rest_shape_is_carried_along);
    tcase_add_test(folds, a_folded_bar_is_pushed_out_of_itself);
    tcase_add_test(folds, a_scrambled_ball_gives_whole_records);
}
