/* Pictures of meshes with marked triangles. */
#include <math.h>
#include <string.h>

#include "palpa/picture_file.h"
#include "support/support.h"

enum {
    WIDTH = 240,
    HEIGHT = 200
};

static uint8_t pixels[HEIGHT][WIDTH][3];
static const palpa_picture picture = {&pixels[0][0][0], WIDTH, HEIGHT};

/* A square that is seen from above, and a third triangle. */
static double vertices[7][3] = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}};
static uint32_t triangles[] = {0, 1, 2, 0, 2, 3, 4, 5, 6};
static const palpa_mesh mesh = {&vertices[0][0], triangles, NULL, 7, 3, 0};
static const double above[] = {0, 0, 1};

typedef struct patch {
    double left, top, right, bottom;
    int count;
} patch;

static bool is_red(const uint8_t *pixel)
{
    return pixel[0] > pixel[2] + 80;
}

static bool is_black(const uint8_t *pixel)
{
    return pixel[0] < 60 && pixel[2] < 60;
}

static bool is_drawn(const uint8_t *pixel)
{
    return pixel[2] < 240;
}

static patch find(bool (*is_wanted)(const uint8_t *pixel))
{
    patch found = {WIDTH, HEIGHT, 0, 0, 0};
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if (is_wanted(pixels[y][x]))
                found = (patch){fmin(found.left, x), fmin(found.top, y), fmax(found.right, x + 1),
                                fmax(found.bottom, y + 1), found.count + 1};
    return found;
}

static void draw(const bool *marked)
{
    palpa_error error;
    ck_assert_msg(!palpa_draw_marks(test_context(), &(palpa_marked_mesh){&mesh, marked}, 1, above,
                                    picture, &error),
                  "%s", error.message);
}

START_TEST(a_hidden_speck_is_drawn_where_it_is_and_ringed)
{
    for (int v = 4; v < 7; v++)
        memcpy(vertices[v],
               (double[]){0.5 + 1e-4 * _i * (v == 5), 0.25 + 1e-4 * _i * (v == 6), -0.001},
               sizeof vertices[v]);
    draw(NULL);
    const patch square = find(is_drawn);
    ck_assert_int_eq(find(is_red).count + find(is_black).count, 0);
    ck_assert_double_gt(square.bottom - square.top, 0.8 * HEIGHT);

    draw((bool[]){false, false, true});
    const double x = square.left + 0.75 * (square.right - square.left);
    const double y = square.top + 0.375 * (square.bottom - square.top);
    const patch found[] = {find(is_red), find(is_black)};
    for (int i = 0; i < 2; i++) {
        ck_assert_int_gt(found[i].count, 0);
        ck_assert_double_eq_tol((found[i].left + found[i].right) / 2, x, 1.5);
        ck_assert_double_eq_tol((found[i].top + found[i].bottom) / 2, y, 1.5);
    }
    ck_assert_double_gt(found[1].right - found[1].left, 20);
}
END_TEST

START_TEST(a_large_triangle_in_view_is_filled_and_has_no_ring)
{
    draw((bool[]){true, false, false});
    ck_assert_double_eq_tol(find(is_red).count, 0.5 * find(is_drawn).count, 500);
    ck_assert_int_eq(find(is_black).count, 0);
}
END_TEST

START_TEST(bad_input_is_refused_with_the_cause)
{
    palpa_mesh broken = mesh;
    broken.vertex_count = 6;
    palpa_error error;
    ck_assert_int_eq(palpa_draw_marks(test_context(), &(palpa_marked_mesh){&broken, NULL}, 1, NULL,
                                      picture, &error),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "uses vertex 6");
    ck_assert_int_eq(palpa_draw_marks(test_context(), &(palpa_marked_mesh){&mesh, NULL}, 1,
                                      (double[]){0, 0, 0}, picture, &error),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "from is 0, 0, 0");
    ck_assert_int_eq(palpa_draw_marks(test_context(), NULL, 1, NULL, picture, &error),
                     PALPA_INVALID_ARGUMENT);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "marks");
    tcase_add_loop_test(group, a_hidden_speck_is_drawn_where_it_is_and_ringed, 0, 2);
    tcase_add_test(group, a_large_triangle_in_view_is_filled_and_has_no_ring);
    tcase_add_test(group, bad_input_is_refused_with_the_cause);
}
