/* The library works in float32, whose steps at map coordinates are half a metre. So the commands
 * take a nearby origin off their doubles first. */
#include <math.h>

#include "cli.h"

enum {
    FAR = 64,        /* in diagonals */
    MOST_DIGITS = 17 /* tell any two doubles apart */
};

/* Of the triangles alone, or one stray vertex at 0 would hide how far away they are. */
static void grow_box(const palpa_mesh *mesh, double min[3], double max[3])
{
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const double *vertex = mesh->vertices + 3 * (size_t)mesh->triangles[i];
        for (int axis = 0; axis < 3; axis++) {
            min[axis] = vertex[axis] < min[axis] ? vertex[axis] : min[axis];
            max[axis] = vertex[axis] > max[axis] ? vertex[axis] : max[axis];
        }
    }
}

/* It is within a factor of 2 of all in the box, so differences are exact. And it is a multiple of a
 * power of 2 near the box's size, so it adds no low bits: a float32 less the origin is a float32.
 */
static cli_origin choose_origin(const double min[3], const double max[3], double far)
{
    const double diagonal = hypot(hypot(max[0] - min[0], max[1] - min[1]), max[2] - min[2]);
    cli_origin origin = {0};
    for (int axis = 0; axis < 3; axis++) {
        if (fmax(min[axis], -max[axis]) <= far * diagonal)
            continue;
        const double middle = min[axis] + (max[axis] - min[axis]) / 2;
        const double step = ldexp(1, diagonal > 0 ? ilogb(diagonal) : ilogb(middle) - 1);
        origin.at[axis] = middle - remainder(middle, step);
        origin.digits[axis] = (int)fmin(ceil(log10(fabs(middle) / step)), MOST_DIGITS);
    }
    return origin;
}

cli_origin cli_choose_origin(const double min[3], const double max[3])
{
    return choose_origin(min, max, FAR);
}

void cli_subtract_origin(const cli_origin *origin, palpa_array points)
{
    float *floats = points.data;
    double *doubles = points.data;
    for (size_t axis = 0; axis < 3; axis++) {
        for (size_t i = axis; origin->at[axis] != 0 && i < 3 * points.count; i += 3) {
            if (points.type == PALPA_FLOAT32)
                floats[i] = (float)(floats[i] - origin->at[axis]);
            else
                doubles[i] -= origin->at[axis];
        }
    }
}

cli_origin cli_bring_within(cli_surface *surfaces, size_t count, double diagonals)
{
    double min[3] = {INFINITY, INFINITY, INFINITY}, max[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        grow_box(&surfaces[i].mesh, min, max);
    const cli_origin origin = choose_origin(min, max, diagonals);
    for (size_t i = 0; i < count; i++)
        cli_subtract_origin(&origin, cli_vertices(&surfaces[i]));
    return origin;
}

cli_origin cli_bring_near(cli_surface *surfaces, size_t count)
{
    return cli_bring_within(surfaces, count, FAR);
}

cli_number_text cli_spell_coordinate(const cli_origin *origin, int axis, double value, int digits)
{
    cli_number_text text;
    digits += origin->digits[axis];
    snprintf(text.digits, sizeof text.digits, "%.*g", digits < MOST_DIGITS ? digits : MOST_DIGITS,
             origin->at[axis] + value);
    return text;
}

json_t *cli_json_point(const cli_origin *origin, const double point[3])
{
    const double *at = origin->at;
    return cli_json_vector((double[]){at[0] + point[0], at[1] + point[1], at[2] + point[2]});
}

void cli_print_points(const cli_call *call, const cli_origin *origin, const double on_a[3],
                      const double on_b[3], const uint32_t triangles[2])
{
    for (int i = 0; i < 2; i++) {
        cli_print(call, "  point %c    ", 'A' + i);
        for (int axis = 0; axis < 3; axis++)
            cli_print(call, "%s, ",
                      cli_spell_coordinate(origin, axis, (i ? on_b : on_a)[axis], 7).digits);
        cli_print(call, "on triangle %u\n", triangles[i]);
    }
}
