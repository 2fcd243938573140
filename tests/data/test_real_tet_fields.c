/* Fields that tets carry, on meshes from real meshers. */
#include <math.h>
#include <stdlib.h>

#include "palpa/mesh_file.h"
#include "support/solid_fields.h"

enum {
    COUNT = 400
};

/* The first three have no inner node. */
static const char *const solids[] = {"volumes/torus.msh",       "volumes/mat40x40.msh",
                                     "volumes/gallbladder.vtk", "volumes/liver2.msh",
                                     "volumes/tissue.msh",      "volumes/bunny.msh"};

static palpa_mesh read_solid(const char *name)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(name), &mesh, &error), "%s", error.message);
    return mesh;
}

/* In random tets, and around them. */
static void scatter(const palpa_mesh *mesh, float (*points)[3])
{
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        const uint32_t *v = mesh->tets + 4 * (random_bits(&seed) % mesh->tet_count);
        double sum[3] = {0}, total = 0;
        for (int corner = 0; corner < 4; corner++) {
            const double weight = random_between(&seed, corner || i % 2 ? 0.5 : -1, 1);
            for (size_t k = 0; k < 3; k++)
                sum[k] += weight * mesh->vertices[3 * v[corner] + k];
            total += weight;
        }
        for (int k = 0; k < 3; k++)
            points[i][k] = (float)(sum[k] / total);
    }
}

/* In a coarse mesh many edges join two boundary vertices through the body. Interpolating along
 * those would give half the depth or less for a sixth of the points in tissue.msh. */
static void check_few_are_too_shallow(palpa_tet_field *field, const palpa_mesh *mesh,
                                      const float *points)
{
    palpa_contacts found = {0};
    ASSERT_OK(test_context(), palpa_find_tet_contacts(field, palpa_floats(points, COUNT), &found));
    float *distances = distances_to_boundary(mesh, points, COUNT);
    size_t shallow = 0;
    for (const palpa_contact *c = found.contacts; c < found.contacts + found.count; c++)
        shallow += -c->gap < distances[c->vertices[0][0]] / 2;
    ck_assert_uint_le(shallow, COUNT / 200);
    free(distances);
    palpa_free_contacts(&found);
}

START_TEST(depths_hold_at_rest_and_after_a_dent)
{
    palpa_mesh mesh = read_solid(solids[_i]);
    palpa_tet_field *field = field_of(&mesh);
    const size_t inner = palpa_describe_tet_field(field)->inner_count;
    ck_assert((inner == 0) == (_i < 3));
    palpa_contacts found = {0};
    ASSERT_OK(test_context(), palpa_find_tet_self_contacts(field, &found));
    ck_assert_uint_eq(found.count, 0);

    float points[COUNT][3];
    for (int turn = 0; turn < 2; turn++) {
        scatter(&mesh, points);
        const size_t interpolated = check_against_every_tet(field, &mesh, *points, COUNT);
        ck_assert((interpolated == 0) == (inner == 0));
        check_few_are_too_shallow(field, &mesh, *points);
        double *a = mesh.vertices + 3 * (size_t)mesh.triangles[0];
        const double *b = mesh.vertices + 3 * (size_t)mesh.triangles[1];
        for (int k = 0; k < 3; k++)
            a[k] += (b[k] - a[k]) / 4;
        ck_assert_uint_le(check_update(field, &mesh), inner / 4);
    }
    palpa_free_contacts(&found);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}
END_TEST

/* The mat lies across y, and is 0.008 thick. Rolled up with 32 of its 39 cells to a turn, each
 * 0.006 farther out, its ends overlap by 0.002. */
START_TEST(a_rolled_mat_is_pushed_out_of_itself)
{
    palpa_mesh mesh = read_solid("volumes/mat40x40.msh");
    palpa_tet_field *field = field_of(&mesh);
    for (double *p = mesh.vertices; p < mesh.vertices + 3 * mesh.vertex_count; p += 3) {
        const double turns = (p[0] + 0.5) * 39 / 32, radius = 0.125 + 0.006 * turns + p[1];
        p[0] = radius * sin(2 * M_PI * turns);
        p[1] = radius * cos(2 * M_PI * turns);
    }
    update_field_to(field, &mesh);
    palpa_contacts found = {0};
    ASSERT_OK(test_context(), palpa_find_tet_self_contacts(field, &found));
    size_t checked = 0;
    for (const palpa_contact *c = found.contacts; c < found.contacts + found.count; c++) {
        const float *p = c->points[0];
        check_record(&mesh, c, p);
        /* At the rim of the mat, the way out is sideways. */
        if (fabsf(p[2]) > 0.49F || p[0] < 0.01F || p[1] < 0.035F)
            continue;
        checked++;
        ck_assert_double_eq_tol(c->gap, -0.002, 2e-4);
        ck_assert(fabsf(c->normal[0] * p[0] + c->normal[1] * p[1]) > 0.95F * hypotf(p[0], p[1]));
    }
    ck_assert_uint_eq(checked, 2 * 6 * 38);
    palpa_free_contacts(&found);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "tet fields");
    tcase_add_loop_test(group, depths_hold_at_rest_and_after_a_dent, 0,
                        sizeof solids / sizeof *solids);
    tcase_add_test(group, a_rolled_mat_is_pushed_out_of_itself);
}
