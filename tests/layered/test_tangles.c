/* Skins that cross themselves at rest, as scans and models of several pieces do. */
#include <stdlib.h>
#include <string.h>

#include "support/skins.h"
#include "troupe.h"

enum {
    LUMP,   /* a ball sunk into its side, over a joint */
    SLEEVE, /* a second snake, a little ahead, whose surface nearly follows the first */
    BLOCKS, /* two boxes that overlap, with faces in the same planes */
    TANGLES
};

static palpa_mesh make_piece(palpa_shape shape, double length, uint32_t cells, double x, double y)
{
    palpa_shape_def def = palpa_default_shape_def(shape);
    if (shape == PALPA_BOX)
        dvec_put(def.extent, 0, (dvec){1, 0.09, 0.09});
    def.cells[0] = cells, def.cells[1] = def.cells[2] = shape == PALPA_BOX ? 2 : cells;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    ck_assert_int_eq(palpa_place_mesh(&mesh, length, palpa_pose_at(x, y, 0.04), NULL), PALPA_OK);
    return mesh;
}

static palpa_mesh make_tangle(const palpa_skin_info *snake, int tangle)
{
    if (tangle == SLEEVE)
        return join_meshes(&snake->surface, &snake->surface, (dvec){0.013, 0.003, 0});
    const double joint = snake->rest_poses[2].position[0];
    palpa_mesh piece = tangle == LUMP ? make_piece(PALPA_SPHERE, 0.1, 4, joint, 0.05)
                                      : make_piece(PALPA_BOX, 0.9, 16, joint - 0.35, 0);
    const palpa_mesh both = tangle == LUMP ? join_meshes(&snake->surface, &piece, (dvec){0})
                                           : join_meshes(&piece, &piece, (dvec){0.7, 0, 0});
    palpa_free_mesh(&piece);
    return both;
}

static troupe cast_tangle(int tangle)
{
    palpa_skin_shape_def shape = shape_of(PALPA_SNAKE_SKIN, 300, 0);
    shape.bone_count = 4;
    troupe t = cast_troupe(shape);
    palpa_mesh mesh = make_tangle(palpa_describe_skin(t.skin), tangle);
    ck_assert_uint_gt(count_self_crossings(&mesh), 10);
    palpa_skin_def def = skin_def_of(&mesh);
    def.skeleton = t.skeleton;
    palpa_destroy_skin(t.skin);
    t.def.skin = t.skin = create_skin(&def);
    palpa_free_mesh(&mesh);
    return t;
}

START_TEST(a_tangled_skin_at_rest_keeps_its_shape)
{
    troupe t = cast_tangle(_i);
    t.advance.gravity[2] = 0;
    const pal_layer *layer = add_player(&t, (dvec){0}, (dvec){0}, (dvec){0});
    open_stage(&t, 0);
    run_frames(&t, 1);
    const size_t count = 3 * pal_describe_layer(layer)->node_count;
    double *displacements = calloc(count, sizeof *displacements), most = 0;
    pal_read_layer(layer, NULL, NULL, displacements);
    for (size_t i = 0; i < count; i++)
        most = fmax(most, fabs(displacements[i]));
    ck_assert_double_lt(most, 1e-6);
    free(displacements);
    free_troupe(&t);
}
END_TEST

START_TEST(a_tangled_skin_lands_and_bends)
{
    troupe t = cast_tangle(_i);
    t.def.friction = 0;
    pal_layer *layer = add_player(&t, (dvec){0, 0, 0.06}, (dvec){0}, (dvec){0});
    open_stage(&t, 8);
    const palpa_motor motor = {PALPA_MOTOR_POSITION, .target = {0.4}, .stiffness = 50,
                               .damping = 5};
    for (uint32_t link = 1; link < 4; link++)
        ck_assert_int_eq(palpa_set_motor(pal_layer_linkage(layer), link, &motor, NULL), PALPA_OK);
    run_frames(&t, 45);
    double q[10];
    palpa_read_linkage_state(pal_layer_linkage(layer), q, NULL);
    for (int j = 7; j < 10; j++)
        ck_assert_double_eq_tol(q[j], 0.4, 0.05);
    ck_assert(lowest_point(layer) > 0 && lowest_point(layer) < 0.005);
    free_troupe(&t);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "tangles");
    tcase_add_loop_test(group, a_tangled_skin_at_rest_keeps_its_shape, 0, TANGLES);
    tcase_add_loop_test(group, a_tangled_skin_lands_and_bends, 0, TANGLES);
}
