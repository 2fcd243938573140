/* Skins of real surfaces. */
#include <stdio.h>
#include <string.h>

#include "palpa/mesh_file.h"
#include "support/skins.h"

static palpa_mesh load(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "surfaces/%s", name);
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(data_path(path), &mesh, &error), "%s", error.message);
    return mesh;
}

static const char *const closed[] = {
    "armadillo.obj",       "bunny_70k_closed.obj", "bunny_small.ply", "liver_smooth.obj",
    "liver_openhelp.stl",  "gallbladder.stl",      "aorta.stl",       "aneurysm.off",
    "cad_fandisk.obj",     "cad_tray.stl",         "cup.obj",         "torus_knot.ply",
    "tool_forceps_jaw.stl"};

START_TEST(a_closed_surface_gets_a_sound_skin)
{
    palpa_mesh mesh = load(closed[_i]);
    const palpa_skin_def def = skin_def_of(&mesh);
    palpa_skin *skin = create_skin(&def);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    const seam_errors e = measure_seams(skin);
    ck_assert_double_lt(e.across, 1.5);
    ck_assert_double_lt(e.on_seams, 1.25 * e.elsewhere);
    check_skin(skin);
    check_atlas(skin);
    ck_assert_uint_lt(info->thinned_count, info->node_count / 4);
    ck_assert_uint_lt(info->mended_count, 10);
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(other_surfaces_are_refused_with_the_cause)
{
    static const char *const faults[][2] = {{"bunny_70k.obj", "the surface is open"},
                                            {"dragon_small.obj", "more than two triangles"}};
    palpa_mesh mesh = load(faults[_i][0]);
    const palpa_skin_def def = skin_def_of(&mesh);
    palpa_skin *skin = NULL;
    palpa_error error;
    ck_assert_int_eq(palpa_create_skin(&def, &skin, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, faults[_i][1]);
    palpa_free_mesh(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "real_skins");
    tcase_add_loop_test(group, a_closed_surface_gets_a_sound_skin, 0,
                        sizeof closed / sizeof *closed);
    tcase_add_loop_test(group, other_surfaces_are_refused_with_the_cause, 0, 2);
}
