/* Translational depth of real concave meshes, against the exact intersection query. */
#include "fitted.h"
#include "support/partings.h"

enum {
    PLACEMENTS = 20,
    DIRECTIONS = 2000
};

/* No second mesh fits within the first, so those that do not touch are free. */
static parting read_pair(int which)
{
    static const char *const names[3][2] = {
        {"surfaces/cup.obj", "surfaces/spoon.obj"},
        {"surfaces/torus_knot.ply", "surfaces/torus_knot.ply"},
        {"surfaces/dragon.obj", "surfaces/bunny_70k_closed.obj"}};
    return start_parting(read_fitted(names[which][0], 1),
                         read_fitted(names[which][1], (double[]){0.76, 1, 0.6}[which]));
}

/* Every direction is tried at that length, and each fourth one somewhere on the way too. */
static bool is_free_within(const parting *p, palpa_pose pose, double length, uint64_t *seed)
{
    for (int i = 0; i < DIRECTIONS + DIRECTIONS / 4; i++) {
        const double share = i < DIRECTIONS ? 1 : cbrt(random_between(seed, 0, 1));
        const dvec way = even_direction(i < DIRECTIONS ? i : 4 * (i - DIRECTIONS), DIRECTIONS);
        if (!touch_at(p, shifted_pose(pose, dvec_scale(way, share * length))))
            return true;
    }
    return false;
}

START_TEST(no_direction_frees_them_two_percent_sooner)
{
    parting p = read_pair(_i);
    uint64_t seed = 41;
    int misses = 0;
    for (int i = 0; i < PLACEMENTS; i++) {
        const palpa_pose pose = touching_pose(&p, &seed, 0.4);
        const double depth = cold_depth(&p, pose, PALPA_TRANSLATIONAL).depth;
        misses += is_free_within(&p, pose, depth / 1.02, &seed);
        ck_assert_double_le(cold_depth(&p, pose, PALPA_GENERALIZED).depth, depth);
    }
    ck_assert_int_le(misses, PLACEMENTS / 20);
    end_parting(&p);
}
END_TEST

START_TEST(tracked_depth_changes_no_faster_than_they_move)
{
    parting p = read_pair(_i);
    uint64_t seed = 43;
    for (int i = 0; i < 4; i++) {
        const palpa_pose from = touching_pose(&p, &seed, 0.4);
        palpa_pose to = touching_pose(&p, &seed, 0.4);
        for (int k = 0; k < 4 && i % 2; k++)
            to.rotation[k] = from.rotation[k];
        ck_assert_int_eq(count_leaps(&p, from, to, 100, 0.02), 0);
    }
    end_parting(&p);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "depths");
    tcase_add_loop_test(group, no_direction_frees_them_two_percent_sooner, 0, 3);
    tcase_add_loop_test(group, tracked_depth_changes_no_faster_than_they_move, 0, 3);
}
