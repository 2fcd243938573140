#include "box_scenes.h"

#include <math.h>
#include <stdlib.h>

/* Box i's two sides on one axis. */
static void place(layout kind, size_t count, size_t i, size_t axis, uint64_t *seed, double *box)
{
    const double width = 1.5 * cbrt((double)count);
    double low = random_between(seed, -width / 2, width / 2), size = random_between(seed, 0.2, 1.8);
    if (kind == DENSE)
        size *= 4;
    else if (kind == SIX_ORDERS)
        size *= width * pow(10, -(double)(i % 61) / 10 - 0.5);
    else if (kind == RODS)
        size *= axis == i % 3 ? width / 2 : 0.1;
    else if (kind == ONE_COVERS_ALL && i == count / 2)
        low = -width, size = 3 * width;
    else if (kind == IN_A_PLANE)
        low *= axis == 1 ? 0 : 3, size *= axis != 1;
    else if (kind == ON_A_LINE)
        low *= axis == 2 ? width * width / 3 : 0, size *= axis == 2;
    else if (kind == AT_A_POINT)
        low = 7, size = 0;
    else if (kind == CLUSTERS)
        low = low / 2 + 1e5 * (double)(i % (axis + 2));
    else if (kind == NESTED_CLUSTERS)
        low = ldexp(low + width, -16 * (int)(i % 5)), size = ldexp(size, -16 * (int)(i % 5));
    else if (kind == LATTICE)
        low = 0.1 * round(low), size = 0.1;
    else if (kind == DENORMAL)
        low = round(low) * 0x1p-149, size = round(size) * 0x1p-149;
    else if (kind == FAR_OUT)
        low += i % 2 ? 1e12 : -3e11;
    else if (kind == ON_A_MAP)
        low = 0.1 * round(8 * low) - 3 + (axis == 1 ? -0x1p40 : 0x1p22) * (i % 499 == 9 ? -3e6 : 1);
    else if (kind == BEYOND_FLOAT)
        low *= 1e300, size *= 1e300;
    const bool open = (kind == UNBOUNDED || kind == ON_A_MAP) && i % 50 == 7;
    box[axis] = open && random_bits(seed) % 2 ? -INFINITY : low;
    box[3 + axis] = open && random_bits(seed) % 2 ? INFINITY : low + size;
}

scene make_box_scene(layout kind, size_t count, palpa_type type, uint64_t seed)
{
    scene s = {count, calloc(count + 1, sizeof *s.sides),
               .floats = calloc(count + 1, sizeof *s.floats)};
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++)
            place(kind, count, i, axis, &seed, s.sides[i]);
        for (size_t k = 0; k < 6 && type == PALPA_FLOAT32; k++) {
            /* GCC 12 drops the rounding when it vectorises both conversions. */
            const volatile float rounded = (float)s.sides[i][k];
            s.sides[i][k] = s.floats[i][k] = rounded;
        }
    }
    s.boxes =
        type == PALPA_FLOAT32 ? palpa_floats(*s.floats, count) : palpa_doubles(*s.sides, count);
    return s;
}

void add_box_masks(scene *s, uint64_t seed)
{
    s->masks = calloc(s->count + 1, sizeof *s->masks);
    for (size_t i = 0; i < s->count; i++) {
        const bool odd = random_bits(&seed) % 64 == 0;
        const uint32_t usual = s->sides[i][1] > 0 ? 0x80000001U : 1U << i % 3;
        s->masks[i][0] = odd ? random_bits(&seed) % 16 : usual;
        s->masks[i][1] = odd ? random_bits(&seed) : s->sides[i][0] > 0 ? 7 : 0;
    }
}

void free_box_scene(scene *s)
{
    free(s->sides);
    free(s->floats);
    free(s->masks);
}

static bool is_pair(const scene *s, size_t i, size_t j)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (s->sides[i][axis] > s->sides[j][3 + axis] || s->sides[j][axis] > s->sides[i][3 + axis])
            return false;
    return !s->masks || !(s->masks[i][0] & s->masks[j][1] || s->masks[i][1] & s->masks[j][0]);
}

void check_box_pairs(const scene *s, const uint32_t *pairs, size_t count)
{
    size_t at = 0;
    for (size_t i = 0; i < s->count; i++)
        for (size_t j = i + 1; j < s->count; j++) {
            if (!is_pair(s, i, j))
                continue;
            if (at == count || pairs[2 * at] != i || pairs[2 * at + 1] != j)
                ck_abort_msg("pair %zu of %zu should be %zu, %zu", at, count, i, j);
            at++;
        }
    ck_assert_uint_eq(count, at);
}
