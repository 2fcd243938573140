/* Slides whose ends are known, and passages that only slides get through. Effort is counted in
 * rounds of the trees, each of which reports progress once. */
#include "planning/slide.h"
#include "yards.h"

#define POSE(x, y, z) ((double[]){x, y, z, 1, 0, 0, 0})

enum {
    MOST_WIDTH = 16,
    MOST_RUNS = 100
};

static const palpa_mesh no_surface;

/* One slide at a time, with no planner round it. */
typedef struct rink {
    pal_query query;
    pal_slides slides;
    palpa_error error;
} rink;

static void open_rink(rink *r, yard *y)
{
    open_yard(y);
    *r = (rink){.query = {y->planner, &y->plan, &y->planner->space, .error = &r->error}};
    ck_assert(pal_make_slides(&r->query, &r->slides));
}

static void close_rink(rink *r, yard *y)
{
    pal_free_slides(&r->slides);
    close_yard(y);
}

/* Returns where it stops. Its whole way must be free. */
static const double *slide_to_rest(rink *r, yard *y, const double *start, const double *aim)
{
    const pal_slide *slide = pal_start_slide(&r->slides, 0, (uint32_t[2]){0}, start, aim);
    for (int run = 0; slide->is_moving; run++) {
        ck_assert_int_lt(run, MOST_RUNS);
        ASSERT_OK(test_context(), pal_run_slides(&r->slides));
        const char *fault =
            fault_of_path(y->judge, pal_slide_waypoint(&r->slides, 0, 0), slide->count + 1);
        ck_assert_msg(!fault, "%s", fault);
    }
    return pal_slide_waypoint(&r->slides, 0, slide->count);
}

static palpa_mesh block(double x, double y, double z)
{
    return yard_box((dvec){-x / 2, -y / 2, -z / 2}, (dvec){x / 2, y / 2, z / 2});
}

/* A cube of 0.2 m, on a slider for each axis. */
static void start_gantry(yard *y)
{
    start_yard(y);
    add_yard_link(y, PALPA_FIXED_JOINT, no_surface);
    for (int k = 0; k < 3; k++) {
        palpa_joint_def *joint =
            add_yard_link(y, PALPA_PRISMATIC_JOINT, k < 2 ? no_surface : block(0.2, 0.2, 0.2));
        dvec_put(joint->axis, 0, (dvec){k == 0, k == 1, k == 2});
        joint->lower = -1, joint->upper = 1;
    }
}

/* With no friction, it comes to the free place that is nearest to its aim. It stalls once its way
 * is within 3 degrees of the floor's normal, and keeps up to 1/64 of its reach off. */
START_TEST(a_cube_slides_along_a_floor_and_into_a_corner)
{
    const double clearance = _i ? 0.05 : 0, rest = 0.1 + clearance;
    yard y;
    start_gantry(&y);
    add_yard_object(&y, yard_box((dvec){-2, -2, -1e-4}, (dvec){2, 2, 0}));
    add_yard_object(&y, yard_box((dvec){0.6, -2, 0}, (dvec){0.6001, 2, 2}));
    y.def.scene.clearance = clearance;
    rink r;
    open_rink(&r, &y);
    const double margin = 1.1 * r.query.space->reach / 64, start[] = {-0.8, -0.5, 0.3};
    const double *q = slide_to_rest(&r, &y, start, (double[]){0.2, 0.7, -0.3});
    ck_assert(q[2] > rest && q[2] < rest + margin);
    ck_assert_double_lt(hypot(q[0] - 0.2, q[1] - 0.7), 0.05);
    q = slide_to_rest(&r, &y, start, (double[]){0.9, 0.7, -0.3});
    ck_assert(q[2] > rest && q[2] < rest + margin);
    ck_assert(q[0] < 0.6 - rest && q[0] > 0.6 - rest - margin);
    ck_assert_double_eq_tol(q[1], 0.7, 0.05);
    close_rink(&r, &y);
}
END_TEST

/* It rises to the lift's limit, and goes on until it meets the ramp z = x, at z = x + 0.2. */
START_TEST(a_slide_runs_along_a_joint_limit_to_a_ramp)
{
    yard y;
    start_gantry(&y);
    y.links[3].joint.upper = 0.45;
    palpa_mesh ramp = yard_box((dvec){-2, -2, -0.1}, (dvec){2, 2, 0});
    for (size_t i = 0; i < ramp.vertex_count; i++)
        ramp.vertices[3 * i + 2] += ramp.vertices[3 * i];
    add_yard_object(&y, ramp);
    rink r;
    open_rink(&r, &y);
    const double *q = slide_to_rest(&r, &y, (double[]){-0.9, 0, 0}, (double[]){1, 0, 1});
    ck_assert_double_eq_tol(q[2], 0.45, 1e-3);
    ck_assert(q[0] < 0.25 && q[0] > 0.25 - 1.6 * r.query.space->reach / 64);
    close_rink(&r, &y);
}
END_TEST

/* A root of each kind, a ball, a slider and a hinge, in a pose where nothing is aligned. The last
 * link is measured against an obstacle, and against the first. */
START_TEST(the_rows_of_a_cone_are_the_gradients_of_its_gaps)
{
    const palpa_joint_type types[] = {_i ? PALPA_FLOATING_JOINT : PALPA_CONTINUOUS_JOINT,
                                      PALPA_BALL_JOINT, PALPA_PRISMATIC_JOINT,
                                      PALPA_REVOLUTE_JOINT};
    yard y;
    start_yard(&y);
    for (int k = 0; k < 4; k++) {
        palpa_joint_def *joint =
            add_yard_link(&y, types[k], yard_box((dvec){0.1, 0, 0}, (dvec){0.3, 0.1, 0.2}));
        joint->origin = palpa_pose_at(0.5, 0.1 * k, 0);
        dvec_put(joint->axis, 0, (dvec){0, 0.6, 0.8});
    }
    add_yard_object(&y, yard_box((dvec){0, 0, 3}, (dvec){1, 1, 4}));
    rink r;
    open_rink(&r, &y);
    pal_step_cone *cone = &r.slides.cone;
    const size_t size = cone->system.size;
    uint64_t seed = 1;
    double neutral[MOST_WIDTH], q[MOST_WIDTH], end[MOST_WIDTH], step[MOST_WIDTH];
    palpa_neutral_coordinates(y.robot, neutral);
    for (uint32_t trial = 0; trial < 48; trial++) {
        for (size_t k = 0; k < size; k++)
            step[k] = random_between(&seed, -0.5, 0.5);
        pal_step_space(r.query.space, neutral, step, 1, q);
        pal_slide_contacts contacts = {0};
        pal_add_slide_contact(&contacts,
                              (pal_sweep_pair){{3, trial % 2 * 4}, {trial % 12, trial / 4}});
        pal_place_cone(cone, q, &contacts, 100);
        ck_assert_uint_gt(cone->wall_count, 0);
        size_t nearest = 0;
        for (size_t i = 0; i < cone->wall_count; i++)
            nearest = cone->walls[i].gap < cone->walls[nearest].gap ? i : nearest;
        for (size_t k = 0; k < size; k++)
            step[k] = random_between(&seed, -1e-6, 1e-6);
        const double expected =
            contacts.gaps[0] + pal_dot(cone->system.rows + nearest * (size + 1), step, size);
        pal_end_of_step(cone, step, end);
        pal_place_cone(cone, end, &contacts, 100);
        ck_assert_double_eq_tol(contacts.gaps[0], expected, 1e-9);
    }
    close_rink(&r, &y);
}
END_TEST

static bool spend_round(void *left, double fraction)
{
    (void)fraction;
    return (*(int *)left)-- > 0;
}

/* Whether it finds a path, which must then be sound. */
static bool solves_within(yard *y, int rounds, const double *start, const double *goal)
{
    y->plan.search.progress = (palpa_progress){spend_round, &rounds};
    y->plan.start = start, y->plan.goal = goal;
    palpa_free_path(&y->path);
    const palpa_status status = palpa_plan_path(y->planner, &y->plan, &y->path);
    y->plan.search.progress = (palpa_progress){0};
    if (status == PALPA_CANCELLED)
        return false;
    ASSERT_OK(test_context(), status);
    assert_path_is_sound(y->judge, &y->plan, &y->path);
    return true;
}

/* A wall across z, and a window of that size through it. */
static void add_window(yard *y, dvec middle, dvec size)
{
    const dvec a = dvec_sub(middle, dvec_scale(size, 0.5)), b = dvec_add(a, size);
    add_yard_object(y, yard_box((dvec){-2, -2, a.z}, (dvec){a.x, 2, b.z}));
    add_yard_object(y, yard_box((dvec){b.x, -2, a.z}, (dvec){2, 2, b.z}));
    add_yard_object(y, yard_box((dvec){a.x, -2, a.z}, (dvec){b.x, a.y, b.z}));
    add_yard_object(y, yard_box((dvec){a.x, b.y, a.z}, (dvec){b.x, 2, b.z}));
}

/* A plate, and a slot off to one side that is `wider` times its section, beyond the clearance. */
static void open_slot(yard *y, double wider, double clearance)
{
    start_yard(y);
    add_yard_link(y, PALPA_FLOATING_JOINT, block(0.12, 0.05, 0.2));
    add_window(y, (dvec){0.1, -0.08, 0},
               (dvec){wider * 0.05 + 2 * clearance, wider * 0.12 + 2 * clearance, 0.04});
    dvec_put(y->def.min, 0, (dvec){-0.3, -0.3, -0.3});
    dvec_put(y->def.max, 0, (dvec){0.3, 0.3, 0.3});
    y->def.scene.clearance = clearance;
    open_yard(y);
}

START_TEST(a_plate_gets_through_a_slot_only_by_sliding)
{
    yard y;
    open_slot(&y, 1.1, _i == 1 ? 0.005 : 0);
    y.plan.method = _i == 2 ? PALPA_ROADMAP : PALPA_TREES;
    for (y.plan.search.seed = 0; y.plan.search.seed < 3; y.plan.search.seed++)
        ck_assert(solves_within(&y, 400, POSE(-0.2, 0.1, -0.25), POSE(0, 0.2, 0.25)));
    y.plan.slides = false;
    if (_i == 0)
        ck_assert(!solves_within(&y, 400, POSE(-0.2, 0.1, -0.25), POSE(0, 0.2, 0.25)));
    close_yard(&y);
}
END_TEST

START_TEST(a_plate_is_not_squeezed_through_a_slot_that_is_too_narrow)
{
    yard y;
    open_slot(&y, 0.995, _i ? 0.005 : 0);
    ck_assert(!solves_within(&y, 80, POSE(-0.2, 0.1, -0.25), POSE(0, 0.2, 0.25)));
    close_yard(&y);
}
END_TEST

/* Two hinges, a lift and a wrist. The square peg that it holds has 10% of play in the window. */
START_TEST(an_arm_puts_a_peg_that_it_holds_into_a_window)
{
    yard y;
    start_yard(&y);
    add_yard_link(&y, PALPA_FIXED_JOINT, no_surface);
    for (int k = 0; k < 4; k++) {
        const palpa_joint_type types[] = {PALPA_CONTINUOUS_JOINT, PALPA_REVOLUTE_JOINT,
                                          PALPA_PRISMATIC_JOINT, PALPA_CONTINUOUS_JOINT};
        palpa_joint_def *joint = add_yard_link(
            &y, types[k],
            k < 2 ? yard_box((dvec){0, -0.02, 0.6}, (dvec){0.4, 0.02, 0.64}) : no_surface);
        joint->origin = palpa_pose_at(k == 1 || k == 2 ? 0.4 : 0, 0, 0);
        if (k == 1 || k == 2)
            joint->lower = k == 1 ? -2.5 : -0.1, joint->upper = k == 1 ? 2.5 : 0.35;
    }
    add_window(&y, (dvec){0.4, 0.4, 0}, (dvec){0.044, 0.044, 0.2});
    add_yard_object(&y, block(0.04, 0.04, 0.3));
    y.def.scene.holders =
        (uint32_t[]){PALPA_NO_LINK, PALPA_NO_LINK, PALPA_NO_LINK, PALPA_NO_LINK, 4};
    open_yard(&y);
    for (y.plan.search.seed = 0; y.plan.search.seed < 3; y.plan.search.seed++)
        ck_assert(solves_within(&y, 400, (double[]){2, -1, 0.3, 1}, (double[]){0, acos(0), 0, 0}));
    close_yard(&y);
}
END_TEST

static void assert_same_path(const palpa_path *a, const palpa_path *b)
{
    ck_assert_uint_eq(a->count, b->count);
    ck_assert_mem_eq(a->waypoints, b->waypoints, a->count * a->width * sizeof(double));
}

/* First through the slot, twice. Then through a wide window, where slides must never begin. */
START_TEST(a_seed_gives_one_path_and_an_easy_query_is_left_alone)
{
    yard y;
    open_slot(&y, _i ? 6 : 1.2, 0);
    ck_assert(solves_within(&y, 400, POSE(-0.2, 0.1, -0.25), POSE(-0.2, 0.2, 0.25)));
    ck_assert_uint_gt(y.path.count, 2);
    palpa_path first = y.path;
    y.path = (palpa_path){0};
    y.plan.slides = !_i;
    ck_assert(solves_within(&y, 400, POSE(-0.2, 0.1, -0.25), POSE(-0.2, 0.2, 0.25)));
    assert_same_path(&first, &y.path);
    palpa_free_path(&first);
    close_yard(&y);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *slides = add_group(suite, "slides");
    tcase_add_loop_test(slides, a_cube_slides_along_a_floor_and_into_a_corner, 0, 2);
    tcase_add_test(slides, a_slide_runs_along_a_joint_limit_to_a_ramp);
    tcase_add_loop_test(slides, the_rows_of_a_cone_are_the_gradients_of_its_gaps, 0, 2);
    TCase *passages = add_group(suite, "passages");
    tcase_add_loop_test(passages, a_plate_gets_through_a_slot_only_by_sliding, 0, 3);
    tcase_add_loop_test(passages, a_plate_is_not_squeezed_through_a_slot_that_is_too_narrow, 0, 2);
    tcase_add_test(passages, an_arm_puts_a_peg_that_it_holds_into_a_window);
    tcase_add_loop_test(passages, a_seed_gives_one_path_and_an_easy_query_is_left_alone, 0, 2);
}
