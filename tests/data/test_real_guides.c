/* Routes through scanned and modelled vessels, in mm. */
#include <string.h>

#include "palpa/mesh_file.h"
#include "support/routes.h"

/* The first of its ends is the entry. */
static const struct vessel {
    const char *file;
    double clearance;
    double slack; /* by which a route stops short of a cap */
    size_t count;
    double ends[8][3];
    double outside[3]; /* between two branches */
} vessels[] = {{"surfaces/vessel_phantom.obj",
                0.675,
                0,
                8,
                {{0, 0, 0},
                 {-336.170, -28.750, 10.196},
                 {-334.751, -13.750, 28.282},
                 {-336.327, -2.500, 8.187},
                 {-335.224, 3.750, 22.253},
                 {-336.222, 31.250, 9.526},
                 {-334.593, 42.500, 30.291},
                 {-335.487, 60.000, 18.904}},
                {-330, 15, 15}},
               {"surfaces/aorta.stl",
                0.675,
                1,
                3,
                {{222, 181.2, 22.5}, {235.5, 98.7, 30}, {210.5, 99.8, 29}},
                {222, 122, 26}},
               {"surfaces/aneurysm.off",
                0.15,
                0.35,
                3,
                {{-19.495, -17.294, -13.362}, {-3.089, -6.054, 5.618}, {4.909, -5.353, -12.934}},
                {0, -4, 5}}};

START_TEST(every_outlet_is_reached_from_within)
{
    const struct vessel *v = vessels + _i;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_read_mesh(data_path(v->file), &mesh, NULL), PALPA_OK);
    palpa_guide_def def = guide_def_for(&mesh, v->clearance);
    def.stays_inside = true;
    for (size_t i = 1; i < v->count; i++) {
        palpa_path route = route_between(&def, v->ends[0], v->ends[i]);
        /* It begins inside and crosses no wall, so it stays there. */
        check_route(&mesh, v->clearance, &route, v->ends[0], v->ends[i], v->slack);
        ck_assert_double_le(sharpest_turn(&route), 0.4);
        palpa_free_path(&route);
    }
    check_no_route(&def, v->ends[0], v->outside, PALPA_GOAL_BLOCKED, "outside the vessel");
    palpa_free_mesh(&mesh);
}
END_TEST

/* These outlets are 30 mm apart, but their branches part far back. */
START_TEST(outlets_are_not_joined_from_outside)
{
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_read_mesh(data_path(vessels->file), &mesh, NULL), PALPA_OK);
    palpa_guide_def def = guide_def_for(&mesh, 0.675);
    for (int inside = 0; inside < 2; inside++) {
        def.stays_inside = inside;
        palpa_path route = route_between(&def, vessels->ends[4], vessels->ends[5]);
        check_route(&mesh, 0.675, &route, vessels->ends[4], vessels->ends[5], 0);
        ck_assert(inside ? route.length > 400 : route.length < 50);
        palpa_free_path(&route);
    }
    palpa_free_mesh(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "guides");
    tcase_add_loop_test(group, every_outlet_is_reached_from_within, 0, 3);
    tcase_add_test(group, outlets_are_not_joined_from_outside);
}
