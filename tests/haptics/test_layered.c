/* A tool touches a layered body. */
#include "haptics/stand.h"
#include "support/crossings.h"

#define TIP 0.02

/* Down from just above the ball by 8 mm, and up again after 0.5 s. */
static palpa_handle pressing(double t)
{
    const double down = 0.008 * (smooth_ramp(t, 0, 0.3) - 1.5 * smooth_ramp(t, 0.5, 0.7));
    return handle_at(0, 0, 0.1 + TIP + 0.001 - down);
}

START_TEST(the_hand_feels_what_the_skin_bears)
{
    palpa_skin_shape_def shape = palpa_default_skin_shape_def(PALPA_BALL_SKIN);
    shape.node_count = 642;
    palpa_skin *skin = NULL;
    ck_assert_int_eq(palpa_make_skin(&shape, &skin, NULL, NULL), PALPA_OK);
    stand s = stand_in(world_with_gravity(0, 0, 0), _i ? 16 : 2);
    palpa_layered_def def = palpa_default_layered_def();
    def.skin = skin;
    def.young = 1e4;
    def.is_driven = true;
    palpa_body *bodies[2];
    OK(palpa_add_layered_body(s.world, &def, bodies));
    bodies[1] = add_ball(s.world, PALPA_RIGID, TIP, pressing(0).pose, 0.3);
    hold_tool(&s, palpa_default_tool_def(), bodies[1], pressing);

    dvec last = {0};
    while (s.ticks < 800) {
        const dvec force = tick_once(&s);
        /* The hand moves 0.1 mm in a tick at most, on 500 N/m. */
        ck_assert_double_lt(dvec_length(dvec_sub(force, last)), 0.1);
        last = force;
        if (s.ticks % 16 == 0)
            ck_assert_uint_eq(count_crossings(bodies, 2), 0);
        if (s.ticks != 496)
            continue;
        /* Softer than a wall, which would give 3.5 N. */
        ck_assert_double_gt(force.z, 1);
        ck_assert_double_lt(force.z, 3);
        ASSERT_NEAR(-palpa_body_wrench(bodies[0]).force[2], force.z, 0.05);
    }
    ck_assert_double_lt(dvec_length(last), 1e-3);
    leave_stand(&s);
    palpa_destroy_skin(skin);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_loop_test(add_group(suite, "layered"), the_hand_feels_what_the_skin_bears, 0, 2);
}
