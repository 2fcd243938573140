/* Random robots with every kind of joint, among loose triangles and boxes, at several scales and
 * far from the origin. The judge proves each path free. */
#include "geometry/angle.h"
#include "support/sweeps.h"
#include "yards.h"

enum {
    WIDTH = 7 + 4 * YARD_ROOM,
    LINKS = 4,
    QUERIES = 4
};

static dvec random_point(uint64_t *draws, double size)
{
    dvec p;
    p.x = random_between(draws, -size, size);
    p.y = random_between(draws, -size, size);
    p.z = random_between(draws, -size, size);
    return p;
}

static void draw_turn(uint64_t *draws, double spread, double *q)
{
    const dvec v = random_point(draws, spread);
    const double length = sqrt(1 + dvec_dot(v, v));
    q[0] = 1 / length;
    dvec_put(q + 1, 0, dvec_scale(v, q[0]));
}

static void add_odd_robot(yard *y, uint64_t *draws, double size, dvec place, bool floats)
{
    static const palpa_joint_type types[] = {PALPA_REVOLUTE_JOINT, PALPA_CONTINUOUS_JOINT,
                                             PALPA_PRISMATIC_JOINT, PALPA_BALL_JOINT};
    for (uint32_t i = 0; i < LINKS; i++) {
        const palpa_joint_type type =
            i == 0 && floats ? PALPA_FLOATING_JOINT : types[(int)random_between(draws, 0, 3.99)];
        palpa_joint_def *joint =
            add_yard_link(y, type,
                          yard_box(dvec_scale((dvec){0.05, -0.02, -0.02}, size),
                                   dvec_scale((dvec){0.25, 0.02, 0.02}, size)));
        dvec_put(joint->origin.position, 0, i ? (dvec){0.3 * size, 0, 0} : place);
        draw_turn(draws, 0.3, joint->origin.rotation);
        dvec_put(joint->axis, 0, dvec_direction(random_point(draws, 1)));
        if (type != PALPA_CONTINUOUS_JOINT && type != PALPA_FLOATING_JOINT)
            joint->upper = type == PALPA_PRISMATIC_JOINT ? 0.3 * size : 2.2;
        if (type == PALPA_REVOLUTE_JOINT || type == PALPA_PRISMATIC_JOINT)
            joint->lower = -joint->upper;
        if (i == LINKS - 1 && type == y->links[1].joint.type && type != PALPA_BALL_JOINT)
            joint->mimics = 1, joint->multiplier = -0.5;
    }
}

/* The first object is held. The last are open, with only a corner of a box left. */
static void add_odd_objects(yard *y, uint64_t *draws, double size, dvec place, uint32_t *holders)
{
    add_yard_object(y, yard_box(dvec_scale((dvec){0.27, -0.1, -0.005}, size),
                                dvec_scale((dvec){0.28, 0.1, 0.005}, size)));
    holders[0] = LINKS - 1;
    for (int i = 1; i < YARD_ROOM; i++) {
        const dvec middle =
            dvec_add(place, dvec_scale(dvec_direction(random_point(draws, 1)), 0.75 * size));
        const dvec half = dvec_scale((dvec){i % 3 ? 0.002 : 0.3, 0.15, i % 3 ? 0.3 : 0.002}, size);
        palpa_mesh box = yard_box(dvec_sub(middle, half), dvec_add(middle, half));
        box.triangle_count -= i > YARD_ROOM / 2 ? 7 : 0;
        add_yard_object(y, box);
        holders[i] = PALPA_NO_LINK;
    }
    y->def.scene.holders = holders;
}

static void draw_free_end(const yard *y, palpa_sweeper *sweeper, uint64_t *draws, double size,
                          double *q)
{
    const palpa_robot_info *info = palpa_describe_robot(y->robot);
    for (bool blocked = true; blocked;) {
        for (size_t i = 0; i < y->link_count; i++) {
            const palpa_joint_def *joint = &y->links[i].joint;
            if (info->first_coordinates[i] == PALPA_NO_LINK)
                continue;
            double *own = q + info->first_coordinates[i];
            if (joint->type == PALPA_FLOATING_JOINT) {
                dvec_put(own, 0, random_point(draws, size));
                draw_turn(draws, 3, own + 3);
            } else if (joint->type == PALPA_BALL_JOINT) {
                draw_turn(draws, 1, own);
            } else {
                *own = random_between(draws, -1, 1) * (isinf(joint->upper) ? 9 : joint->upper);
            }
        }
        ck_assert_int_eq(palpa_check_motions(sweeper, q, q, 1, &blocked), PALPA_OK);
    }
}

START_TEST(paths_are_sound)
{
    uint64_t draws = 1000 * (uint64_t)_i;
    const double size = (double[]){1, 1000, 0.001}[_i % 3];
    const dvec place = dvec_scale((dvec){100, -70, 30}, _i % 4 == 3 ? size : 0);
    yard y;
    uint32_t holders[YARD_ROOM];
    start_yard(&y);
    add_odd_robot(&y, &draws, size, place, _i % 5 == 0);
    add_odd_objects(&y, &draws, size, place, holders);
    y.def.scene.clearance = y.def.scene.self_clearance = _i % 2 ? 0.01 * size : 0;
    open_yard(&y);
    palpa_sweeper *sweeper = sweeper_of(test_context(), &y.def.scene);
    y.plan.search.time_limit = 300;
    for (int i = 0; i < QUERIES; i++) {
        double start[WIDTH], goal[WIDTH];
        palpa_pose poses[LINKS];
        draw_free_end(&y, sweeper, &draws, size, start);
        draw_free_end(&y, sweeper, &draws, size, goal);
        ck_assert_int_eq(palpa_find_link_poses(y.robot, goal, poses, NULL), PALPA_OK);
        y.plan.method = i % 2;
        y.plan.link = LINKS - 1;
        y.plan.pose = poses[LINKS - 1];
        const palpa_plan_outcome outcome = plan_in_yard(&y, start, i < QUERIES / 2 ? goal : NULL);
        ck_assert_msg(outcome == PALPA_PATH_FOUND, "%s", y.path.reason);
    }
    palpa_destroy_sweeper(sweeper);
    close_yard(&y);
}
END_TEST

/* Rounding decides which way such a motion goes, for the planner and for whoever plays it back. */
START_TEST(half_a_turn_is_not_left_to_rounding)
{
    const palpa_joint_type type = (palpa_joint_type[]){PALPA_CONTINUOUS_JOINT, PALPA_BALL_JOINT,
                                                       PALPA_FLOATING_JOINT}[_i / 2];
    yard y;
    start_yard(&y);
    palpa_joint_def *joint =
        add_yard_link(&y, type, yard_box((dvec){0.1, -0.01, -0.01}, (dvec){1, 0.01, 0.01}));
    joint->origin.rotation[0] = cos(0.05), joint->origin.rotation[3] = sin(0.05);
    const double side = _i % 2 ? -0.7 : 0.7;
    add_yard_object(&y, yard_box((dvec){-0.05, side - 0.1, -0.1}, (dvec){0.05, side + 0.1, 0.1}));
    open_yard(&y);
    uint64_t draws = 0;
    for (int i = 0; i < 40; i++) {
        double ends[2][7] = {{random_between(&draws, -0.9, 0.9)}};
        ends[1][0] = ends[0][0] + PAL_PI * (2 * (i % 4) - 3);
        for (int k = 0; k < 2 && type != PALPA_CONTINUOUS_JOINT; k++) {
            const double half = ends[k][0] / 2;
            double *turn = ends[k] + (type == PALPA_FLOATING_JOINT ? 3 : 0);
            ends[k][0] = 0;
            turn[0] = cos(half), turn[3] = sin(half);
        }
        y.plan.method = i / 4 % 2;
        ck_assert_int_eq(plan_in_yard(&y, ends[0], ends[1]), PALPA_PATH_FOUND);
    }
    close_yard(&y);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "oddities");
    tcase_add_loop_test(group, half_a_turn_is_not_left_to_rounding, 0, 6);
    tcase_add_loop_test(group, paths_are_sound, 0, 60);
}
