/* The exact tests of two triangles, on the host, against clipping in integers. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "clipping.h"
#include "tangles.h"

typedef struct pair {
    pal_triangle f, g;
} pair;

static pair pair_of(tangle_kind kind, int number)
{
    soup mesh = make_tangle(kind, 2, FLT_MAX, 1 + (uint64_t)number);
    const pair made = {triangle_of(&mesh, 0), triangle_of(&mesh, 1)};
    free_soup(&mesh);
    return made;
}

/* Clipping takes time with the square of the bits that a pair spans. */
static int pairs_to_clip(tangle_kind kind)
{
    return kind == MIXED_SIZES ? 300 : 1500;
}

/* The corners from `first` on, in one of their orders. */
static pal_triangle shuffled(pal_triangle t, int first, uint64_t *seed)
{
    for (int i = 2; i > first; i--) {
        const pal_triangle before = t;
        const int j = first + (int)(random_bits(seed) % (uint32_t)(i - first + 1));
        memcpy(t.corners[i], before.corners[j], sizeof t.corners[i]);
        memcpy(t.corners[j], before.corners[i], sizeof t.corners[i]);
    }
    return t;
}

static pal_triangle scaled(pal_triangle t, int exponent)
{
    for (int i = 0; i < 9; i++)
        t.corners[i / 3][i % 3] = ldexpf(t.corners[i / 3][i % 3], exponent);
    return t;
}

typedef struct segment {
    float ends[2][3];
    int area;
} segment;

static segment segment_of(pal_triangle f, pal_triangle g)
{
    segment found;
    found.area = pal_common_segment(&f, &g, found.ends);
    return found;
}

/* Zeros must have one sign too. */
static bool are_identical(segment a, segment b)
{
    bool same = a.area == b.area;
    for (int i = 0; i < 6; i++) {
        const float x = a.ends[i / 3][i % 3], y = b.ends[i / 3][i % 3];
        same &= x == y && !signbit(x) == !signbit(y);
    }
    return same;
}

START_TEST(triangles_meet_where_clipping_leaves_something)
{
    uint64_t seed = 1;
    int meeting = 0;
    for (int n = 0; n < pairs_to_clip(_i); n++) {
        pair p = pair_of(_i, n);
        const int shared = n % 16 < 7 ? 0 : n % 16 < 12 ? 1 : n % 16 < 15 ? 2 : 3;
        memcpy(p.g.corners, p.f.corners, (size_t)shared * sizeof p.f.corners[0]);
        clipped common;
        clip_triangles(&p.f, &p.g, shared, &common);
        const pal_triangle f = shuffled(p.f, shared, &seed), g = shuffled(p.g, shared, &seed);
        if (pal_triangles_meet(&p.f, &p.g, shared) != common.meet ||
            pal_triangles_meet(&g, &f, shared) != common.meet)
            ck_abort_msg("with %d shared, the answer is %d for%s", shared, common.meet,
                         describe_pair(&p.f, &p.g));
        meeting += common.meet;
    }
    ck_assert_int_gt(meeting, pairs_to_clip(_i) / 8);
    ck_assert_int_lt(meeting, pairs_to_clip(_i) * 7 / 8);
}
END_TEST

START_TEST(segments_are_the_clipped_ones_correctly_rounded)
{
    int meeting = 0;
    for (int n = 0; n < pairs_to_clip(_i); n++) {
        const pair p = pair_of(_i, n);
        if (!pal_triangles_meet(&p.f, &p.g, 0))
            continue;
        const segment found = segment_of(p.f, p.g);
        check_segment(&p.f, &p.g, found.ends, found.area);
        meeting++;
    }
    ck_assert_int_gt(meeting, pairs_to_clip(_i) / 8);
}
END_TEST

START_TEST(order_and_powers_of_two_change_no_bit)
{
    uint64_t seed = 2;
    for (int n = 0; n < 5000; n++) {
        const pair p = pair_of(_i, n);
        const bool stays_normal = _i != DENORMAL && _i != MIXED_SIZES;
        const int exponent = stays_normal ? n % 101 - 30 : 0;
        const pal_triangle f = scaled(shuffled(p.f, 0, &seed), exponent);
        const pal_triangle g = scaled(shuffled(p.g, 0, &seed), exponent);
        const bool meet = pal_triangles_meet(&p.f, &p.g, 0);
        bool same = pal_triangles_meet(&g, &f, 0) == meet;
        if (meet && same) {
            segment expected = segment_of(p.f, p.g);
            for (int i = 0; i < 6; i++)
                expected.ends[i / 3][i % 3] = ldexpf(expected.ends[i / 3][i % 3], exponent);
            same = are_identical(segment_of(g, f), expected);
        }
        if (!same)
            ck_abort_msg("times 2^%d, the answer changes for%s", exponent,
                         describe_pair(&p.f, &p.g));
    }
}
END_TEST

/* The plane x + y + z = 0, from one end of the floats to the other. */
START_TEST(the_smallest_float_decides_beside_the_largest)
{
    const float most = FLT_MAX, least = FLT_TRUE_MIN;
    const pal_triangle huge = {{{most, -most, 0}, {0, most, -most}, {-most, 0, most}}};
    const pal_triangle above = {{{least, 0, 0}, {1, 0, 0}, {0, most, 0}}};
    const pal_triangle on = {{{least, -least, 0}, {1, 0, 0}, {0, most, 0}}};
    ck_assert(!pal_triangles_meet(&huge, &above, 0));
    ck_assert(pal_triangles_meet(&huge, &on, 0));
    ck_assert(are_identical(segment_of(huge, on),
                            (segment){{{least, -least, 0}, {least, -least, 0}}, 0}));
}
END_TEST

/* A needle crosses z = 0 halfway between two floats in x, or as little to one side as can be. */
START_TEST(a_tie_goes_to_the_even_float_and_nothing_else_does)
{
    const float even = 1, odd = 1 + FLT_EPSILON, next_even = 1 + 2 * FLT_EPSILON;
    const struct {
        float low, high, floor, expected;
    } cases[] = {{even, odd, 0, even},
                 {odd, next_even, 0, next_even},
                 {even, odd, FLT_TRUE_MIN, odd},
                 {odd, next_even, -FLT_TRUE_MIN, odd}};
    const float z = cases[_i].floor, x = cases[_i].expected;
    const pal_triangle floor = {{{0, -1, z}, {4, -1, z}, {0, 3, z}}};
    const pal_triangle needle = {
        {{cases[_i].low, 0, -1}, {cases[_i].high, 0, 1}, {cases[_i].high, 0, 1}}};
    ck_assert(are_identical(segment_of(floor, needle), (segment){{{x, 0, z}, {x, 0, z}}, 0}));
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "properties");
    tcase_add_loop_test(group, triangles_meet_where_clipping_leaves_something, 0, TANGLE_KINDS);
    tcase_add_loop_test(group, segments_are_the_clipped_ones_correctly_rounded, 0, TANGLE_KINDS);
    tcase_add_loop_test(group, order_and_powers_of_two_change_no_bit, 0, TANGLE_KINDS);
    group = add_group(suite, "extremes");
    tcase_add_test(group, the_smallest_float_decides_beside_the_largest);
    tcase_add_loop_test(group, a_tie_goes_to_the_even_float_and_nothing_else_does, 0, 4);
}
