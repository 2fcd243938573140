#include <math.h>
#include <stdlib.h>

#include "geometry/quaternion.h"
#include "palpa/course.h"
#include "palpa/robot_shapes.h"
#include "palpa/snake.h"
#include "planning/crawl.h"
#include "support/snakes.h"

/* In units of a scene's scale. */
#define LENGTH 0.1
#define RADIUS 0.02

enum {
    MOST_QUADS = 64
};

/* A chain that lies along +x, with its tip at the origin, in a box that is 2 wide and high. */
typedef struct scene {
    double scale;
    dvec origin;
    palpa_robot *robot;
    double *q;
    double vertices[MOST_QUADS * 12];
    uint32_t triangles[MOST_QUADS * 6];
    palpa_mesh mesh;
    palpa_snake_def def;
} scene;

static dvec in_world(const scene *s, double x, double y, double z)
{
    return dvec_add(s->origin, dvec_scale((dvec){x, y, z}, s->scale));
}

static void set_walls(scene *s, palpa_mesh mesh)
{
    s->mesh = mesh;
    s->def.walls = walls_of_mesh(&mesh);
}

static void add_quad(scene *s, const dvec corners[4])
{
    const uint32_t first = (uint32_t)s->mesh.vertex_count;
    ck_assert_uint_lt(first / 4, MOST_QUADS);
    for (size_t k = 0; k < 4; k++)
        dvec_put(s->vertices, first + k, in_world(s, corners[k].x, corners[k].y, corners[k].z));
    for (uint32_t k = 0; k < 6; k++)
        s->triangles[6 * (first / 4) + k] = first + (k < 3 ? k : (k - 1) % 4);
    set_walls(s, (palpa_mesh){.vertices = s->vertices,
                              .vertex_count = first + 4,
                              .triangles = s->triangles,
                              .triangle_count = first / 2 + 2});
}

/* Of no thickness, across x. */
static void add_sheet(scene *s, double x, double y0, double y1, double z0, double z1)
{
    add_quad(s, (dvec[]){{x, y0, z0}, {x, y1, z0}, {x, y1, z1}, {x, y0, z1}});
}

/* From y0 to y1, with a square hole. */
static void add_holed_sheet(scene *s, double x, double y0, double y1, double y, double z,
                            double width)
{
    const double half = width / 2;
    add_sheet(s, x, y0, y - half, -1.5, 1.5);
    add_sheet(s, x, y + half, y1, -1.5, 1.5);
    add_sheet(s, x, y - half, y + half, -1.5, z - half);
    add_sheet(s, x, y - half, y + half, z + half, 1.5);
}

static void aim(scene *s, double x, double y, double z)
{
    dvec_put(s->def.goal, 0, in_world(s, x, y, z));
}

typedef struct build {
    size_t links;
    palpa_chain_joints joints;
    double scale, far; /* 0 is 1; and how far from the origin the scene is */
    double limit;      /* rad; 0 leaves the joints as they are */
    bool is_stubby;    /* every other joint is so near the next that the capsules all but touch */
    bool is_uneven;    /* in its masses, and with stiff springs */
} build;

static palpa_robot *make_chain(build b, double scale)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.floats = true;
    shape.count = b.links;
    shape.joints = b.joints;
    shape.length = LENGTH * scale;
    shape.radius = RADIUS * scale;
    palpa_robot *plain, *robot;
    ck_assert_int_eq(palpa_make_robot(&shape, &plain, NULL), PALPA_OK);
    palpa_robot_def def = palpa_describe_robot(plain)->def;
    const double speck[9] = {0, 0, 0, 1e-3 * scale, 0, 0, 0, 1e-3 * scale, 0};
    const uint32_t corners[3] = {0, 1, 2};
    palpa_link_def *links = calloc(b.links, sizeof *links);
    for (size_t i = 0; i < b.links; i++) {
        links[i] = def.links[i];
        if (i && b.limit > 0) {
            links[i].joint.lower = -b.limit;
            links[i].joint.upper = b.limit;
        }
        if (b.is_stubby && i % 2 && i + 1 < b.links) {
            links[i].vertices = palpa_doubles(speck, 3);
            links[i].triangles = palpa_indices(corners, 1);
        }
        if (b.is_stubby && i % 2 == 0 && i)
            links[i].joint.origin.position[2] = -0.402 * LENGTH * scale;
        if (b.is_uneven) {
            links[i].mass = i % 3 ? 1e-5 : 1e4;
            links[i].joint.stiffness = i ? 1e6 : 0;
        }
    }
    links[0].joint.origin = palpa_pose_at(0, 0, 0);
    def.links = links;
    ck_assert_int_eq(palpa_create_robot(&def, &robot, NULL), PALPA_OK);
    free(links);
    palpa_destroy_robot(plain);
    return robot;
}

static scene *open_scene(build b)
{
    scene *s = calloc(1, sizeof *s);
    s->scale = b.scale > 0 ? b.scale : 1;
    s->origin = (dvec){b.far, -b.far, b.far / 2};
    s->robot = make_chain(b, s->scale);
    s->q = calloc(palpa_describe_robot(s->robot)->coordinate_count, sizeof *s->q);
    palpa_neutral_coordinates(s->robot, s->q);
    const size_t short_links = b.is_stubby ? (b.links - 1) / 2 : 0;
    const double length = LENGTH * ((double)b.links - 0.598 * (double)short_links);
    dvec_put(s->q, 0, in_world(s, -length - RADIUS, 0, 0));
    s->q[3] = sqrt(0.5);
    s->q[5] = -s->q[3];
    s->def = palpa_default_snake_def();
    s->def.robot = s->robot;
    s->def.start = s->q;
    s->def.search.time_limit = INFINITY;
    dvec_put(s->def.min, 0, in_world(s, -1, -1, -1));
    dvec_put(s->def.max, 0, in_world(s, 3, 1, 1));
    return s;
}

static void close_scene(scene *s)
{
    palpa_destroy_robot(s->robot);
    free(s->q);
    free(s);
}

/* Two sheets, whose holes are not in line. */
static scene *open_slalom(build b, double width)
{
    scene *s = open_scene(b);
    add_holed_sheet(s, 0.6, -1.5, 1.5, 0.3, 0.1, width);
    add_holed_sheet(s, 1.4, -1.5, 1.5, -0.2, -0.3, width);
    aim(s, 2, 0.1, 0.2);
    return s;
}

static palpa_path plan(const scene *s)
{
    palpa_path path;
    ASSERT_OK(test_context(), palpa_plan_snake(test_context(), &s->def, &path));
    return path;
}

static dvec tip_of(const scene *s)
{
    return (dvec){0, 0, -(LENGTH + RADIUS) * s->scale};
}

/* Returns its count of waypoints. */
static size_t assert_gets_there(scene *s)
{
    palpa_path path = plan(s);
    assert_snake_path_is_sound(&s->def, &s->mesh, tip_of(s), 1e-6 * RADIUS * s->scale, &path);
    const size_t count = path.count;
    palpa_free_path(&path);
    close_scene(s);
    return count;
}

static void assert_gives_up(const scene *s, palpa_plan_outcome outcome, const char *words)
{
    palpa_path path = plan(s);
    ck_assert_msg(path.outcome == outcome, "outcome %d: %s", path.outcome, path.reason);
    ASSERT_CONTAINS(path.reason, words);
    ck_assert_uint_eq(path.count, 0);
    palpa_free_path(&path);
}

static const struct {
    build build;
    double width;
    size_t active;
} SLALOMS[] = {{{.links = 24}, 0.15, 0},
               {{.links = 24}, 0.15, 8},
               {{.links = 24}, 0.15, 1},
               {{.links = 24, .joints = PALPA_BALL_JOINTS}, 0.048, 0},
               {{.links = 24, .joints = PALPA_BALL_JOINTS, .limit = 0.15}, 0.15, 6},
               {{.links = 24, .joints = PALPA_BALL_JOINTS, .limit = 0.15}, 0.15, 0},
               {{.links = 24, .joints = PALPA_BALL_JOINTS, .limit = 2}, 0.15, 0},
               {{.links = 24, .limit = 0.3}, 0.15, 0},
               {{.links = 24, .scale = 1000}, 0.15, 8},
               {{.links = 24, .scale = 0.001}, 0.15, 8},
               {{.links = 24, .far = 1000}, 0.15, 8},
               {{.links = 25, .is_stubby = true}, 0.15, 8},
               {{.links = 3}, 0.15, 0},
               {{.links = 1}, 0.15, 0}};

START_TEST(passes_holes_in_thin_sheets)
{
    scene *s = open_slalom(SLALOMS[_i].build, SLALOMS[_i].width);
    s->def.active = SLALOMS[_i].active;
    assert_gets_there(s);
}

static const struct {
    palpa_course_kind kind;
    double opening;
    size_t count;
    build build;
    size_t active;
} COURSES[] = {{PALPA_BRIDGE, 0.2, 4, {.links = 50}, 7},
               {PALPA_PIPES, 0.25, 2, {.links = 40}, 6},
               {PALPA_DEBRIS, 0.15, 120, {.links = 40}, 6},
               {PALPA_TUNNEL, 0.1, 3, {.links = 20, .joints = PALPA_BALL_JOINTS}, 0},
               {PALPA_SERIAL_WALLS, 0.1, 4, {.links = 30, .limit = 1}, 10},
               {PALPA_ARTERY, 0.12, 1, {.links = 8, .joints = PALPA_BALL_JOINTS}, 3},
               {PALPA_BRIDGE, 0.3, 4, {.links = 500}, 70}};

START_TEST(gets_through_generated_courses)
{
    palpa_course_def def = palpa_default_course_def(COURSES[_i].kind);
    def.opening = COURSES[_i].opening;
    def.count = COURSES[_i].count;
    def.triangle_count = 2000;
    def.seed = 40 + (uint64_t)_i;
    palpa_course course;
    ck_assert_int_eq(palpa_make_course(&def, &course, NULL), PALPA_OK);
    scene *s = open_scene(COURSES[_i].build);
    set_walls(s, course.mesh);
    for (int k = 0; k < 3; k++) {
        s->q[k] += course.start[k];
        s->def.goal[k] = course.goal[k];
        s->def.min[k] = course.min[k];
        s->def.max[k] = course.max[k];
    }
    s->def.stays_inside = def.kind == PALPA_ARTERY;
    s->def.active = COURSES[_i].active;
    assert_gets_there(s);
    palpa_free_mesh(&course.mesh);
}

START_TEST(the_path_is_the_same_each_time_and_for_any_masses_or_springs)
{
    palpa_path paths[3];
    for (int i = 0; i < 3; i++) {
        scene *s = open_slalom((build){.links = 40, .is_uneven = i == 2}, 0.15);
        s->def.active = 10;
        paths[i] = plan(s);
        ck_assert_int_eq(paths[i].outcome, PALPA_PATH_FOUND);
        ck_assert_uint_eq(paths[i].count, paths[0].count);
        ck_assert_mem_eq(paths[i].waypoints, paths[0].waypoints,
                         paths[0].count * paths[0].width * sizeof(double));
        close_scene(s);
    }
    for (int i = 0; i < 3; i++)
        palpa_free_path(&paths[i]);
}

START_TEST(a_straight_way_takes_few_waypoints)
{
    scene *s = open_scene((build){.links = 10});
    add_holed_sheet(s, 1, -1.5, 1.5, 0, 0, 1);
    aim(s, 2.5, 0, 0);
    ck_assert_uint_le(assert_gets_there(s), 3);
}

START_TEST(a_chain_that_is_there_stays)
{
    scene *s = open_slalom((build){.links = 10}, 0.15);
    aim(s, 0, 0, 0);
    ck_assert_uint_eq(assert_gets_there(s), 1);
}

/* The goal is in the body, or beside it. A wall behind the tail keeps some from backing. */
static const struct {
    double y;
    bool has_wall;
    palpa_chain_joints joints;
} TURNS[] = {{0, false, PALPA_ALTERNATING_HINGES},
             {0.3, false, PALPA_ALTERNATING_HINGES},
             {0.3, true, PALPA_ALTERNATING_HINGES},
             {0.1, true, PALPA_BALL_JOINTS}};

START_TEST(backs_or_turns_round_without_crossing_itself)
{
    scene *s = open_scene((build){.links = 24, .joints = TURNS[_i].joints});
    add_sheet(s, TURNS[_i].has_wall ? -2.5 : 1.5, -1, 1, -1, 1);
    aim(s, -0.9, TURNS[_i].y, 0);
    s->def.active = 8;
    assert_gets_there(s);
}

/* The head is in a square pipe with no room to turn, and the goal is outside it. */
START_TEST(backs_out_of_a_blind_pipe)
{
    scene *s = open_scene((build){.links = 24});
    const double half = 0.04, sides[5][2] = {{1, 1}, {1, -1}, {-1, -1}, {-1, 1}, {1, 1}};
    for (int i = 0; i < 4; i++) {
        const double y0 = half * sides[i][0], y1 = half * sides[i + 1][0];
        const double z0 = half * sides[i][1], z1 = half * sides[i + 1][1];
        add_quad(s, (dvec[]){{-0.6, y0, z0}, {0.1, y0, z0}, {0.1, y1, z1}, {-0.6, y1, z1}});
    }
    add_sheet(s, 0.1, -half, half, -half, half);
    aim(s, 0.3, 0.5, 0.2);
    s->def.active = _i ? 6 : 0;
    assert_gets_there(s);
}

/* The short way is two holes out of line, which are so close that a stiff chain cannot take both.
 * The long way is one wide hole. */
static scene *open_dogleg(bool has_long_way)
{
    scene *s = open_scene((build){.links = 16, .joints = PALPA_BALL_JOINTS, .limit = 0.1});
    for (int i = 0; i < 2; i++)
        add_holed_sheet(s, 1.2 + 0.08 * i, -1.5, 0.5, 0, 0.24 * i - 0.12, 0.08);
    add_quad(s, (dvec[]){{1.2, 0.5, -1.5}, {1.28, 0.5, -1.5}, {1.28, 0.5, 1.5}, {1.2, 0.5, 1.5}});
    add_holed_sheet(s, 1.2, 0.5, 1.5, 0.8, 0, has_long_way ? 0.3 : 0);
    aim(s, 2.8, 0, 0);
    return s;
}

START_TEST(takes_another_route_when_it_jams)
{
    assert_gets_there(open_dogleg(true));
}

START_TEST(says_where_it_jammed)
{
    scene *s = open_dogleg(false);
    assert_gives_up(s, PALPA_NO_ROUTE, "jammed");
    close_scene(s);
}

START_TEST(says_why_there_is_no_path)
{
    scene *s = open_slalom((build){.links = 10, .limit = 2.5}, 0.03);
    assert_gives_up(s, PALPA_NO_ROUTE, "");
    aim(s, 1.39, 0.5, 0);
    assert_gives_up(s, PALPA_GOAL_BLOCKED, "from a wall");
    aim(s, 0.3, 0, 0);
    s->q[8] = 2.6;
    assert_gives_up(s, PALPA_START_BLOCKED, "joint3\" is past its limit");
    s->q[8] = s->q[10] = s->q[12] = 2.1;
    assert_gives_up(s, PALPA_START_BLOCKED, "each other");
    s->q[8] = s->q[10] = s->q[12] = 0;
    add_quad(s, (dvec[]){{-0.47, 0, -1}, {-0.47, 1e-4, -1}, {-0.47, 1e-4, 1}, {-0.47, 0, 1}});
    assert_gives_up(s, PALPA_START_BLOCKED, "link6\" touches a wall");
    close_scene(s);
}

/* Two links with a short one between them, folded until they cross. */
START_TEST(sees_stubby_links_touch)
{
    scene *s = open_scene((build){.links = 3, .joints = PALPA_PARALLEL_HINGES, .is_stubby = true});
    add_sheet(s, 1.5, -1, 1, -1, 1);
    s->q[7] = s->q[8] = 1.7;
    dvec_put(s->def.goal, 0, snake_tip_at(s->robot, s->q, tip_of(s)));
    assert_gives_up(s, PALPA_START_BLOCKED, "touches link");
    close_scene(s);
}

static bool cancel_half_way(void *user, double fraction)
{
    ck_assert_double_ge(fraction, *(double *)user);
    *(double *)user = fraction;
    return fraction < 0.5;
}

START_TEST(stops_when_told)
{
    scene *s = open_slalom((build){.links = 24}, 0.15);
    double fraction = 0;
    s->def.search.progress = (palpa_progress){.report = cancel_half_way, .user = &fraction};
    palpa_path path;
    ck_assert_int_eq(palpa_plan_snake(test_context(), &s->def, &path), PALPA_CANCELLED);
    ck_assert_double_lt(fraction, 0.7);
    ck_assert_ptr_null(path.waypoints);
    s->def.search = (palpa_search){.time_limit = 1e-9};
    assert_gives_up(s, PALPA_OUT_OF_TIME, "time limit");
    close_scene(s);
}

static void assert_refused(const palpa_snake_def *def, const char *words)
{
    palpa_path path;
    ck_assert_int_eq(palpa_plan_snake(test_context(), def, &path), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), words);
    ck_assert_int_eq(path.outcome, PALPA_NOT_PLANNED);
}

START_TEST(refuses_bad_input)
{
    scene *s = open_slalom((build){.links = 4}, 0.15);
    assert_refused(NULL, "palpa_default_snake_def");
    palpa_snake_def def = s->def;
    def.start = NULL;
    assert_refused(&def, "start is NULL");
    def = s->def;
    def.goal[1] = NAN;
    assert_refused(&def, "goal");
    def = s->def;
    def.search.time_limit = 0;
    assert_refused(&def, "time_limit");
    for (int i = 0; i < 2; i++) {
        const palpa_robot_shape_def shape =
            palpa_default_robot_shape_def(i ? PALPA_MILLIPEDE : PALPA_CHAIN);
        palpa_robot *robot;
        ck_assert_int_eq(palpa_make_robot(&shape, &robot, NULL), PALPA_OK);
        double q[200];
        palpa_neutral_coordinates(robot, q);
        def = s->def;
        def.robot = robot;
        def.start = q;
        assert_refused(&def, i ? "must be a chain" : "must float");
        palpa_destroy_robot(robot);
    }
    s->q[7] = INFINITY;
    assert_refused(&s->def, "start");
    close_scene(s);
}

/* Large motions among wires, of which many hit between two free ends. */
START_TEST(no_motion_that_hits_is_proved_free)
{
    scene *s = open_scene((build){.links = 8, .joints = _i ? PALPA_BALL_JOINTS : 0});
    uint64_t seed = 5;
    for (int i = 0; i < 10; i++) {
        const double x = random_between(&seed, -0.6, 0), y = random_between(&seed, -0.5, 0.5);
        add_quad(s, (dvec[]){{x, y, -1}, {x, y + 1e-4, -1}, {x, y + 1e-4, 1}, {x, y, 1}});
    }
    pal_wall_tree walls;
    pal_chain chain;
    ASSERT_OK(test_context(), pal_plant_wall_tree(test_context(), s->def.walls, &walls));
    ck_assert_int_eq(pal_start_chain(s->robot, &walls, &chain, NULL), PALPA_OK);
    path_judge *judge = open_snake_judge(s->robot, &s->mesh);
    const size_t width = palpa_describe_robot(s->robot)->coordinate_count;
    int proved = 0, passed = 0, crossings = 0;
    for (int trial = 0; trial < 300; trial++) {
        double q[2 * 40];
        for (size_t k = 0; k < width; k++) {
            q[k] = s->q[k] + (k < 7 ? 0.1 : 0.8) * random_between(&seed, -1, 1);
            q[width + k] = q[k] + (k % 3 ? 0 : (k < 7 ? 0.05 : 0.7) * random_between(&seed, -1, 1));
        }
        if (fault_of_path(judge, q, 1) || fault_of_path(judge, q + width, 1))
            continue;
        const bool is_free = !fault_of_path(judge, q, 2);
        const bool is_proved = pal_is_chain_motion_free(&chain, q, q + width);
        ck_assert_msg(is_free || !is_proved, "trial %d", trial);
        proved += is_proved;
        passed += is_free;
        crossings += !is_free;
    }
    ck_assert_int_ge(crossings, 10);
    ck_assert_int_ge(proved, 0.85 * passed);
    close_judge(judge);
    pal_free_chain(&chain);
    pal_free_wall_tree(&walls);
    close_scene(s);
}

/* On a floor of many triangles, whose seams must not hold it back. */
START_TEST(a_chain_slides_freely_over_seams)
{
    const double dt = 0.01, weight = 8 * 9.81;
    scene *s = open_scene((build){.links = 8, .joints = PALPA_BALL_JOINTS});
    for (int i = 0; i < 60; i++) {
        const double x = 0.03 * i - 1, z = -1.1 * RADIUS;
        add_quad(s, (dvec[]){{x, -1, z}, {x + 0.03, -1, z}, {x + 0.03, 1, z}, {x, 1, z}});
    }
    pal_wall_tree walls;
    ASSERT_OK(test_context(), pal_plant_wall_tree(test_context(), s->def.walls, &walls));
    pal_crawl_def def = {.robot = s->robot,
                         .shape = s->robot,
                         .walls = &walls,
                         .linkage = palpa_default_linkage_def(),
                         .skin = 0.1 * RADIUS,
                         .reach = RADIUS};
    def.linkage.active = _i ? 2 : 0;
    pal_crawl crawl;
    bool is_free = false;
    ck_assert_int_eq(pal_start_crawl(&def, &crawl, NULL), PALPA_OK);
    ck_assert_int_eq(pal_place_crawl(&crawl, s->q, &is_free, NULL), PALPA_OK);
    ck_assert(is_free);
    palpa_link_contact tie;
    for (int step = 0; step < 40; step++) {
        tie = pal_tie_crawl(&crawl, 8, add3(pal_crawl_point(&crawl, 8), make3(0.01, 0, 0)), 0);
        double share = 0;
        ck_assert_int_eq(pal_step_crawl(&crawl, dt, &tie, 1, &share, NULL), PALPA_OK);
        ck_assert_msg(share == 1, "step %d was cut to %g", step, share);
    }
    double borne = 0;
    for (size_t i = 0; i < crawl.contact_count; i++)
        borne += crawl.contacts[i].force[2];
    ck_assert_double_eq_tol(borne + tie.force[2], weight, 0.01 * weight);
    ck_assert_double_gt(borne, 0.8 * weight);
    ck_assert_double_eq_tol(tie.force[0], 0, 0.01 * weight);
    pal_free_crawl(&crawl);
    pal_free_wall_tree(&walls);
    close_scene(s);
}

void add_tests(Suite *suite)
{
    TCase *crawls = add_group(suite, "crawls");
    tcase_add_loop_test(crawls, no_motion_that_hits_is_proved_free, 0, 2);
    tcase_add_loop_test(crawls, a_chain_slides_freely_over_seams, 0, 2);
    TCase *paths = add_group(suite, "paths");
    tcase_add_loop_test(paths, passes_holes_in_thin_sheets, 0, sizeof SLALOMS / sizeof *SLALOMS);
    tcase_add_test(paths, the_path_is_the_same_each_time_and_for_any_masses_or_springs);
    tcase_add_test(paths, a_straight_way_takes_few_waypoints);
    tcase_add_test(paths, a_chain_that_is_there_stays);
    TCase *turns = add_group(suite, "turns");
    tcase_add_loop_test(turns, backs_or_turns_round_without_crossing_itself, 0,
                        sizeof TURNS / sizeof *TURNS);
    tcase_add_loop_test(turns, backs_out_of_a_blind_pipe, 0, 2);
    TCase *courses = add_group(suite, "courses");
    tcase_add_loop_test(courses, gets_through_generated_courses, 0,
                        sizeof COURSES / sizeof *COURSES);
    TCase *jams = add_group(suite, "jams");
    tcase_add_test(jams, takes_another_route_when_it_jams);
    tcase_add_test(jams, says_where_it_jammed);
    TCase *answers = add_group(suite, "answers");
    tcase_add_test(answers, says_why_there_is_no_path);
    tcase_add_test(answers, sees_stubby_links_touch);
    tcase_add_test(answers, stops_when_told);
    tcase_add_test(answers, refuses_bad_input);
}
