#include "clipping.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "support/support.h"

/* Floats span 277 bits, and the polynomials here have degree 7. */
enum {
    MAX_LIMBS = 64,
    MAX_BOUNDS = 15
};

/* In two's complement, the lowest limb first. */
typedef struct wide {
    uint32_t limbs[MAX_LIMBS];
} wide;

/* A point, a point's three weights, or a linear function's values at the three corners. */
typedef struct triple {
    wide at[3];
} triple;

/* For the pair at hand: the limbs in use, and the power of two that an integer counts. */
static int width, unit;

/* sum += sign * a * b, where the sign is 1 or -1. Complementing before and after subtracts. */
static void add_product(wide *sum, int sign, const wide *a, const wide *b)
{
    const uint32_t flip = sign < 0 ? UINT32_MAX : 0;
    for (int i = 0; i < width; i++) {
        uint64_t carry = 0;
        for (int j = 0; a->limbs[i] && i + j < width; j++) {
            carry += (uint64_t)a->limbs[i] * b->limbs[j] + (sum->limbs[i + j] ^ flip);
            sum->limbs[i + j] = (uint32_t)carry ^ flip;
            carry >>= 32;
        }
    }
}

static void add(wide *sum, int sign, const wide *a)
{
    static const wide one = {{1}};
    add_product(sum, sign, &one, a);
}

static int sign_of(const wide *a)
{
    if (a->limbs[width - 1] >> 31)
        return -1;
    for (int i = 0; i < width; i++)
        if (a->limbs[i])
            return 1;
    return 0;
}

static wide widen(float x)
{
    wide size = {{0}}, result = {{0}};
    for (int i = 0; i < width; i++)
        size.limbs[i] = (uint32_t)fmod(floor(ldexp(fabsf(x), -unit - 32 * i)), 0x1p32);
    add(&result, x < 0 ? -1 : 1, &size);
    return result;
}

/* The value is the result times 2^*exponent. */
static double leading_digits(const wide *a, int *exponent)
{
    wide size = {{0}};
    add(&size, sign_of(a), a);
    int top = width - 1;
    while (top > 0 && !size.limbs[top])
        top--;
    *exponent = 32 * top;
    double digits = 0;
    for (int i = top; i >= 0 && i > top - 3; i--)
        digits += ldexp(size.limbs[i], 32 * (i - top));
    return sign_of(a) * digits;
}

static void choose_integers(const pal_triangle *pair[2])
{
    int highest = FLT_MIN_EXP - FLT_MANT_DIG;
    unit = FLT_MAX_EXP;
    for (int i = 0; i < 18; i++) {
        int exponent;
        const float digits = frexpf(pair[i / 9]->corners[i / 3 % 3][i % 3], &exponent);
        if (digits == 0)
            continue;
        const int lowest = exponent - 24 + __builtin_ctz((uint32_t)fabsf(digits * 0x1p24F));
        highest = exponent > highest ? exponent : highest;
        unit = lowest < unit ? lowest : unit;
    }
    width = highest > unit ? (7 * (highest - unit + 1) + 12) / 32 + 1 : 1;
}

static triple minus(triple a, const triple *b)
{
    for (int k = 0; k < 3; k++)
        add(&a.at[k], -1, &b->at[k]);
    return a;
}

static triple cross(const triple *a, const triple *b)
{
    triple c = {0};
    for (int k = 0; k < 3; k++) {
        add_product(&c.at[k], 1, &a->at[(k + 1) % 3], &b->at[(k + 2) % 3]);
        add_product(&c.at[k], -1, &a->at[(k + 2) % 3], &b->at[(k + 1) % 3]);
    }
    return c;
}

static wide dot(const triple *a, const triple *b)
{
    wide sum = {{0}};
    for (int k = 0; k < 3; k++)
        add_product(&sum, 1, &a->at[k], &b->at[k]);
    return sum;
}

static int sign_of_dot(const triple *a, const triple *b)
{
    const wide sum = dot(a, b);
    return sign_of(&sum);
}

/* -1 if all three numbers are 0. */
static int first_nonzero(const triple *a)
{
    for (int k = 0; k < 3; k++)
        if (sign_of(&a->at[k]))
            return k;
    return -1;
}

static const triple axes[3] = {{.at[0] = {{1}}}, {.at[1] = {{1}}}, {.at[2] = {{1}}}};

static triple normal_of(const triple corners[3])
{
    const triple u = minus(corners[1], &corners[0]), v = minus(corners[2], &corners[0]);
    return cross(&u, &v);
}

/* Functions of the weights of f's corners. The set in question is where none is negative. */
typedef struct bounds {
    const triple *f;
    int count;
    triple list[MAX_BOUNDS];
} bounds;

/* Adds the sides of the plane through `origin` across `normal` that hold all of g. */
static void add_plane(bounds *b, const triple g[3], const triple *origin, const triple *normal)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        bool holds = true;
        triple bound = {0};
        for (int i = 0; i < 3; i++) {
            const triple to_g = minus(g[i], origin), to_f = minus(b->f[i], origin);
            const wide height = dot(&to_f, normal);
            holds &= sign * sign_of_dot(&to_g, normal) >= 0;
            add(&bound.at[i], sign, &height);
        }
        if (holds)
            b->list[b->count++] = bound;
    }
}

static void add_triangle(bounds *b, const triple g[3])
{
    const triple normal = normal_of(g);
    const int axis = first_nonzero(&normal);
    if (axis >= 0) {
        add_plane(b, g, &g[0], &normal);
        for (int i = 0; i < 3; i++) {
            const triple edge = minus(g[(i + 1) % 3], &g[i]), across = cross(&edge, &axes[axis]);
            add_plane(b, g, &g[i], &across);
        }
        return;
    }
    /* A segment is what its line and its box have in common. */
    triple along = minus(g[1], &g[0]);
    if (first_nonzero(&along) < 0)
        along = minus(g[2], &g[0]);
    for (int k = 0; k < 3; k++) {
        const triple across = cross(&along, &axes[k]);
        add_plane(b, g, &g[0], &across);
        int low = 0, high = 0;
        for (int i = 1; i < 3; i++) {
            const triple above_low = minus(g[i], &g[low]), above_high = minus(g[i], &g[high]);
            low = sign_of(&above_low.at[k]) < 0 ? i : low;
            high = sign_of(&above_high.at[k]) > 0 ? i : high;
        }
        add_plane(b, g, &g[low], &axes[k]);
        if (high != low)
            add_plane(b, g, &g[high], &axes[k]);
    }
}

static bool satisfies(const triple *weights, const bounds *b)
{
    for (int i = 0; i < b->count; i++)
        if (sign_of_dot(weights, &b->list[i]) < 0)
            return false;
    return true;
}

/* Solves for the point where both functions are 0, if there is one and it is within the bounds. */
static bool find_corner(const bounds *b, int i, int j, triple *weights)
{
    *weights = cross(&b->list[i], &b->list[j]);
    const int k = first_nonzero(weights);
    if (k >= 0 && sign_of(&weights->at[k]) < 0)
        *weights = minus((triple){0}, weights);
    return k >= 0 && satisfies(weights, b);
}

static void place_corner(const triple f[3], const triple *weights, double point[3])
{
    for (int k = 0; k < 3; k++) {
        wide top = {{0}}, bottom = {{0}};
        for (int i = 0; i < 3; i++) {
            add_product(&top, 1, &weights->at[i], &f[i].at[k]);
            add(&bottom, 1, &weights->at[i]);
        }
        int up, down;
        const double quotient = leading_digits(&top, &up) / leading_digits(&bottom, &down);
        point[k] = ldexp(quotient, unit + up - down);
    }
}

void clip_triangles(const pal_triangle *f, const pal_triangle *g, int shared, clipped *common)
{
    const pal_triangle *pair[2] = {f, g};
    choose_integers(pair);
    triple corners[2][3];
    for (int i = 0; i < 18; i++)
        corners[i / 9][i / 3 % 3].at[i % 3] = widen(pair[i / 9]->corners[i / 3 % 3][i % 3]);
    bounds both = {corners[0], 3, {axes[0], axes[1], axes[2]}}, joint = {.f = corners[0]};
    add_triangle(&both, corners[1]);
    if (shared)
        add_triangle(&joint,
                     (triple[]){corners[0][0], corners[0][shared / 2], corners[0][shared - 1]});

    bool has_room[MAX_BOUNDS] = {false};
    common->meet = false;
    common->corner_count = 0;
    for (int i = 0; i < both.count; i++) {
        for (int j = 0; j < i; j++) {
            triple weights;
            if (!find_corner(&both, i, j, &weights))
                continue;
            place_corner(corners[0], &weights, common->corners[common->corner_count++]);
            common->meet |= shared == 0 || !satisfies(&weights, &joint);
            for (int k = 0; k < both.count; k++)
                has_room[k] = has_room[k] || sign_of_dot(&weights, &both.list[k]) > 0;
        }
    }
    /* A convex set is thinner than f only if one bound is met exactly all over it. */
    const triple normal = normal_of(corners[0]);
    common->area = first_nonzero(&normal) >= 0;
    for (int k = 0; k < both.count; k++)
        common->area &= has_room[k] || first_nonzero(&both.list[k]) < 0;
}

const char *describe_pair(const pal_triangle *f, const pal_triangle *g)
{
    static char text[512];
    int length = 0;
    for (int i = 0; i < 6; i++) {
        const float *p = (i < 3 ? f : g)->corners[i % 3];
        length += snprintf(text + length, sizeof text - (size_t)length, "%s(%a, %a, %a)",
                           i == 3 ? " and " : " ", p[0], p[1], p[2]);
    }
    return text;
}

static bool rounds_to(double x, float rounded)
{
    const double error = 0x1p-48 * fabs(x);
    return (float)(x - error) <= rounded && rounded <= (float)(x + error);
}

static bool is_a_corner(const clipped *common, const float point[3])
{
    for (int i = 0; i < common->corner_count; i++) {
        const double *p = common->corners[i];
        if (rounds_to(p[0], point[0]) && rounds_to(p[1], point[1]) && rounds_to(p[2], point[2]))
            return true;
    }
    return false;
}

/* For a segment: whether every corner lies between the ends. */
static bool span_all(const clipped *common, const float ends[2][3])
{
    for (int i = 0; i < 3 * common->corner_count; i++) {
        const double x = common->corners[i / 3][i % 3];
        const float low = fminf(ends[0][i % 3], ends[1][i % 3]);
        const float high = fmaxf(ends[0][i % 3], ends[1][i % 3]);
        if (!rounds_to(x, fmaxf(low, fminf((float)x, high))))
            return false;
    }
    return true;
}

/* For an area: whether no two corners are farther apart, beyond what rounding moves them. */
static bool are_farthest(const clipped *common, const float ends[2][3])
{
    const double length =
        hypot(hypot((double)ends[0][0] - ends[1][0], (double)ends[0][1] - ends[1][1]),
              (double)ends[0][2] - ends[1][2]);
    for (int i = 0; i < common->corner_count; i++) {
        for (int j = 0; j < i; j++) {
            const double *p = common->corners[i], *q = common->corners[j];
            double square = 0, slack = 0;
            for (int k = 0; k < 3; k++) {
                square += (p[k] - q[k]) * (p[k] - q[k]);
                slack += FLT_EPSILON * (fabs(p[k]) + fabs(q[k])) + FLT_TRUE_MIN;
            }
            if (sqrt(square) > length + slack)
                return false;
        }
    }
    return true;
}

void check_segment(const pal_triangle *f, const pal_triangle *g, const float (*ends)[3], bool area)
{
    clipped common;
    clip_triangles(f, g, 0, &common);
    const int k = ends[0][0] != ends[1][0] ? 0 : ends[0][1] != ends[1][1] ? 1 : 2;
    if (area != common.area || ends[0][k] > ends[1][k] || !is_a_corner(&common, ends[0]) ||
        !is_a_corner(&common, ends[1]) ||
        !(area ? are_farthest(&common, ends) : span_all(&common, ends)))
        ck_abort_msg("wrong %s from (%a, %a, %a) to (%a, %a, %a) for%s", area ? "area" : "segment",
                     ends[0][0], ends[0][1], ends[0][2], ends[1][0], ends[1][1], ends[1][2],
                     describe_pair(f, g));
}
