/* The chromatic decomposition of real meshes. */
#include <glob.h>
#include <stdlib.h>

#include "palpa/mesh_file.h"
#include "support/colours.h"
#include "support/cullings.h"

static palpa_mesh load(const char *path)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(path, &mesh, &error), "%s", error.message);
    return mesh;
}

static question ask(const palpa_mesh *mesh, palpa_object *object)
{
    palpa_context *context = test_context();
    *object =
        (palpa_object){.self = true, .start = palpa_doubles(mesh->vertices, mesh->vertex_count)};
    question q = {NULL, object, 1, palpa_default_query_def()};
    ASSERT_OK(context, palpa_create_collider(context, &q.collider));
    ASSERT_OK(context, palpa_create_hierarchy(context, object->start,
                                              palpa_indices(mesh->triangles, mesh->triangle_count),
                                              &object->mesh));
    return q;
}

static void forget(question q)
{
    palpa_destroy_collider(q.collider);
    palpa_destroy_hierarchy(q.objects->mesh);
}

START_TEST(surfaces_keep_the_rule_and_their_intersections)
{
    glob_t paths;
    ck_assert_int_eq(glob(data_path("surfaces/*.[osp][btfl][jlfy]"), 0, NULL, &paths), 0);
    ck_assert_uint_ge(paths.gl_pathc, 20);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        palpa_mesh mesh = load(paths.gl_pathv[i]);
        float *rounded = calloc(mesh.vertex_count, 3 * sizeof *rounded);
        for (size_t k = 0; k < 3 * mesh.vertex_count; k++)
            rounded[k] = (float)mesh.vertices[k];
        check_colours(rounded, mesh.vertex_count, mesh.triangles, mesh.triangle_count);
        palpa_object object;
        const question q = ask(&mesh, &object);
        compare_intersections_of(q);
        forget(q);
        free(rounded);
        palpa_free_mesh(&mesh);
    }
    globfree(&paths);
}
END_TEST

static const struct {
    const char *frames[2];
    double near; /* a small part of an edge */
} scenes[] = {{{"frames/armadillo-rollers/326.ply", "frames/armadillo-rollers/327.ply"}, 1e-3},
              {{"frames/cloth-ball/cloth_ball92.ply", "frames/cloth-ball/cloth_ball93.ply"}, 1e-3},
              {{"frames/cloth-funnel/227.ply", "frames/cloth-funnel/228.ply"}, 1e-4}};

/* Forwards at the default resolution, and backwards at the least and with a thickness. */
START_TEST(frames_give_the_same_answers)
{
    const int back = _i % 2;
    palpa_mesh start = load(data_path(scenes[_i / 2].frames[back]));
    palpa_mesh end = load(data_path(scenes[_i / 2].frames[!back]));
    palpa_object object;
    question q = ask(&start, &object);
    object.end = palpa_doubles(end.vertices, end.vertex_count);
    if (back)
        q.def.resolution = 1, q.def.thickness = scenes[_i / 2].near;
    compare_intersections_of(q);
    if (!back)
        ck_assert_uint_gt(compare_contacts_of(q, scenes[_i / 2].near).found, 0);
    ck_assert_uint_gt(compare_impacts_of(q).found, 0);
    forget(q);
    palpa_free_mesh(&start);
    palpa_free_mesh(&end);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "colours");
    tcase_add_test(group, surfaces_keep_the_rule_and_their_intersections);
    tcase_add_loop_test(group, frames_give_the_same_answers, 0, 2 * sizeof scenes / sizeof *scenes);
}
