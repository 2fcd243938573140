/* VTI files and pictures of slices. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "palpa/grid_file.h"
#include "support/support.h"

enum {
    NX = 41,
    NY = 31,
    NZ = 21, /* more layers than are turned at once */
    POINTS = NX * NY * NZ,
    WIDTH = 800,
    HEIGHT = 600
};

static const palpa_grid grid = {{NX, NY, NZ}, {-1.5, 5000000.1, 0}, 0.25};
static float values[POINTS];
static uint8_t pixels[3 * WIDTH * HEIGHT];
static const palpa_picture picture = {pixels, WIDTH, HEIGHT};

/* Decodes the array of that name, and checks the length that leads it. */
static void decode(const char *text, const char *name, void *items, uint64_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    static uint8_t bytes[8 + 4 * POINTS];
    const char *at = strstr(text, name);
    ck_assert_ptr_nonnull(at);
    size_t count = 0;
    uint32_t bits = 0, held = 0;
    for (at = strchr(at, '\n') + 1; *at != '=' && *at != '\n' && count < sizeof bytes; at++) {
        bits = bits << 6 | (uint32_t)(strchr(digits, *at) - digits);
        held += 6;
        if (held >= 8) {
            held -= 8;
            bytes[count++] = (uint8_t)(bits >> held);
        }
    }
    ck_assert_uint_eq(count, 8 + size);
    ck_assert_mem_eq(bytes, &size, 8);
    memcpy(items, bytes + 8, size);
}

START_TEST(a_vti_file_runs_along_x_first_in_any_locale)
{
    static uint32_t triangles[POINTS];
    for (uint32_t i = 0; i < POINTS; i++) {
        values[i] = (float)i / 2;
        triangles[i] = i - 1;
    }
    setlocale(LC_ALL, "de_DE.UTF-8");
    const palpa_status status =
        palpa_write_vti(scratch_path("a.vti"), &grid, values, triangles, NULL);
    setlocale(LC_ALL, "C");
    ck_assert_int_eq(status, PALPA_OK);

    static char text[12 * POINTS];
    FILE *file = fopen(scratch_path("a.vti"), "rb");
    ck_assert_uint_gt(fread(text, 1, sizeof text - 1, file), 0);
    fclose(file);
    ASSERT_CONTAINS(text, "<ImageData WholeExtent=\"0 40 0 30 0 20\" Origin=\"-1.5 "
                          "5000000.0999999996 0\" Spacing=\"0.25 0.25 0.25\">");
    static float distances[NZ][NY][NX];
    static int32_t nearest[NZ][NY][NX];
    decode(text, "\"Float32\" Name=\"distance\"", distances, sizeof distances);
    decode(text, "\"Int32\" Name=\"triangle\"", nearest, sizeof nearest);
    int wrong = 0;
    for (int at = 0; at < POINTS; at++) {
        const int i = at / NZ / NY, j = at / NZ % NY, k = at % NZ;
        wrong += distances[k][j][i] != values[at] || nearest[k][j][i] != at - 1;
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(a_bad_grid_writes_nothing)
{
    const palpa_grid bad[] = {{{2, 0, 2}, {0}, 1},
                              {{2, 2, PALPA_MAX_GRID_SIDE + 1}, {0}, 1},
                              {{2, 2, 2}, {0}, 0},
                              {{2, 2, 2}, {0, NAN, 0}, 1}};
    palpa_error error;
    ck_assert_int_eq(palpa_write_vti(scratch_path("bad.vti"), &bad[_i], values, NULL, &error),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "bad.vti: the grid");
    ck_assert_int_ne(access(scratch_path("bad.vti"), F_OK), 0);
}
END_TEST

static const int centre[3] = {10, 20, 7}; /* of a ball, in cells */

static palpa_slice_def slice_of_ball(int axis, double radius)
{
    for (int at = 0; at < POINTS; at++) {
        const int i = at / NZ / NY, j = at / NZ % NY, k = at % NZ;
        values[at] = (float)(hypot(hypot(i - centre[0], j - centre[1]), k - centre[2]) - radius);
    }
    palpa_slice_def def = palpa_default_slice_def();
    def.grid = grid;
    def.values = values;
    def.axis = axis;
    def.layer = (size_t)centre[axis];
    return def;
}

static const uint8_t *pixel_at(int x, int y)
{
    return &pixels[3 * ((size_t)y * WIDTH + (size_t)x)];
}

/* Above 0 for blue and below for orange. All else is near grey. */
static int hue_at(int x, int y)
{
    const int blueness = pixel_at(x, y)[2] - pixel_at(x, y)[0];
    return (blueness > 30) - (blueness < -30);
}

typedef struct box {
    int left, top, right, bottom;
} box;

/* Of the first run of columns that have the hue, which leaves out the legend. */
static box find_hue(int hue)
{
    box found = {WIDTH, HEIGHT, -1, -1};
    for (int x = 0; x < WIDTH && (found.right < 0 || x < found.right + 10); x++)
        for (int y = 0; y < HEIGHT; y++)
            if (hue_at(x, y) == hue)
                found = (box){x < found.left ? x : found.left, y < found.top ? y : found.top, x + 1,
                              y >= found.bottom ? y + 1 : found.bottom};
    return found;
}

START_TEST(a_ball_is_a_blue_disc_in_its_place_with_a_black_rim)
{
    const int across = _i == 0 ? 1 : 0, up = _i == 2 ? 1 : 2;
    const palpa_slice_def def = slice_of_ball(_i, 5);
    ck_assert_int_eq(palpa_draw_slice(&def, picture, NULL), PALPA_OK);
    const box area = find_hue(-1), disc = find_hue(1);
    const double cell = (area.right - area.left) / (double)(grid.shape[across] - 1);
    /* The rim hides up to a pixel and a half. */
    ck_assert_double_eq_tol(area.bottom - area.top, cell * (double)(grid.shape[up] - 1), 2);
    ck_assert_double_eq_tol(disc.left, area.left + cell * (centre[across] - 5), 3);
    ck_assert_double_eq_tol(disc.right, area.left + cell * (centre[across] + 5), 3);
    ck_assert_double_eq_tol(disc.top, area.bottom - cell * (centre[up] + 5), 3);
    ck_assert_double_eq_tol(disc.bottom, area.bottom - cell * (centre[up] - 5), 3);
    int black = 0;
    for (int x = disc.left - 4; x < disc.left + 2; x++)
        black += pixel_at(x, (disc.top + disc.bottom) / 2)[1] < 60;
    ck_assert_int_gt(black, 0);
}
END_TEST

START_TEST(an_unsigned_or_level_field_has_no_blue)
{
    palpa_slice_def def = slice_of_ball(2, 0);
    ck_assert_int_eq(palpa_draw_slice(&def, picture, NULL), PALPA_OK);
    ck_assert(find_hue(1).right < 0 && find_hue(-1).right > 0);
    for (int at = 0; at < POINTS; at++)
        values[at] = 3;
    def.grid = (palpa_grid){{2, 10000, 1}, {1e15, -1e-5, 0}, 1e-11};
    def.layer = 0;
    ck_assert_int_eq(palpa_draw_slice(&def, (palpa_picture){pixels, 320, 240}, NULL), PALPA_OK);
}
END_TEST

START_TEST(rounding_errors_on_a_flat_sheet_are_not_drawn)
{
    static uint8_t clean[3 * WIDTH * HEIGHT];
    const palpa_slice_def def = slice_of_ball(2, _i ? 1000 : 5);
    for (int at = 0; at < POINTS; at++)
        values[at] = fmaxf(values[at], 0);
    ck_assert_int_eq(palpa_draw_slice(&def, (palpa_picture){clean, WIDTH, HEIGHT}, NULL), PALPA_OK);
    for (int at = 0; at < POINTS; at++)
        values[at] += values[at] == 0 ? 1e-7F * (float)(at % 5 - 2) : 0;
    ck_assert_int_eq(palpa_draw_slice(&def, picture, NULL), PALPA_OK);
    ck_assert_int_lt(find_hue(1).right, 0);
    ck_assert_int_eq(memcmp(pixels, clean, sizeof clean), 0);
}
END_TEST

static void check_refusal(const palpa_slice_def *def, const char *message)
{
    palpa_error error;
    ck_assert_int_eq(palpa_draw_slice(def, picture, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, message);
}

START_TEST(a_bad_slice_is_refused)
{
    palpa_slice_def def = slice_of_ball(2, 5);
    check_refusal(NULL, "palpa_default_slice_def");
    values[(3 * NY + 4) * NZ + centre[2]] = NAN;
    check_refusal(&def, "point 3, 4 of the layer is NaN");
    def.layer = NZ;
    check_refusal(&def, "no layer 21 along axis 2");
    def.layer = 0;
    def.grid.shape[0] = 1;
    check_refusal(&def, "at least 2 by 2");
    def.axis = 3;
    check_refusal(&def, "along axis 3");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "grids");
    tcase_add_test(group, a_vti_file_runs_along_x_first_in_any_locale);
    tcase_add_loop_test(group, a_bad_grid_writes_nothing, 0, 4);
    tcase_add_loop_test(group, a_ball_is_a_blue_disc_in_its_place_with_a_black_rim, 0, 3);
    tcase_add_test(group, an_unsigned_or_level_field_has_no_blue);
    tcase_add_loop_test(group, rounding_errors_on_a_flat_sheet_are_not_drawn, 0, 2);
    tcase_add_test(group, a_bad_slice_is_refused);
}
