/* Twenty queries, each with its own seed, with sliding and without. --seconds is the time limit of
 * each that slides. The operand is a URDF file, and without one the robot is the generated arm.
 * --scene is:
 *
 *   room      from among the obstacles of the room, or of --end MESH, to elsewhere among them
 *   clutter   the same in a crowded room
 *   easy      between any free coordinates in the room
 *   gap       an L-shaped part, through a window that is narrower than either of its arms is long
 *   slot      a plate, through a slot that is wider than it by --play in each direction
 *   hole      a rod, through a round hole with that play
 *   peg       the arm puts a rod that it holds through such a hole */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/planner.h"
#include "support/robots.h"
#include "support/search.h"

enum {
    QUERIES = 20,
    MOST_WIDTH = 64,
    MOST_DRAWS = 100000
};

/* m: ends among obstacles are within this of one, and no nearer than a quarter of it. */
#define NEAR 0.02
/* Without sliding, a query is cut off at this many times the median with it, or at a second. */
#define CUT_OFF 120

#define BOUND 0.4 /* m, on each coordinate of a rigid part */
#define WALL 0.05 /* m thick, across z = 0 */
#define ROD 0.025 /* m, in radius */

typedef struct job {
    palpa_robot *robot;
    palpa_mesh meshes[2]; /* the obstacles, and what the arm holds */
    palpa_object objects[2];
    uint32_t holders[2];
    palpa_planner_def def;
    double wider; /* a passage's width, over that of what goes through */
    size_t width;
    double starts[QUERIES * MOST_WIDTH], goals[QUERIES * MOST_WIDTH];
} job;

static void add_shape(palpa_mesh *mesh, palpa_shape_def shape, palpa_pose pose)
{
    palpa_mesh more = bench_shape(&shape);
    const size_t vertices = mesh->vertex_count, triangles = mesh->triangle_count;
    mesh->vertex_count += more.vertex_count;
    mesh->triangle_count += more.triangle_count;
    mesh->vertices = realloc(mesh->vertices, 3 * mesh->vertex_count * sizeof(double));
    mesh->triangles = realloc(mesh->triangles, 3 * mesh->triangle_count * sizeof(uint32_t));
    if (!mesh->vertices || !mesh->triangles)
        bench_fail("out of memory");
    for (size_t i = 0; i < more.vertex_count; i++)
        palpa_place_point(pose, more.vertices + 3 * i, mesh->vertices + 3 * (vertices + i));
    for (size_t i = 0; i < 3 * more.triangle_count; i++)
        mesh->triangles[3 * triangles + i] = more.triangles[i] + (uint32_t)vertices;
    palpa_free_mesh(&more);
}

static palpa_shape_def box_of(double x, double y, double z)
{
    return (palpa_shape_def){sizeof(palpa_shape_def), PALPA_BOX, .extent = {x, y, z},
                             .cells = {4, 4, 4}};
}

static palpa_shape_def rod_of(double length)
{
    return (palpa_shape_def){sizeof(palpa_shape_def), PALPA_CYLINDER, .radius = ROD,
                             .length = length, .cells = {48, 4}};
}

static palpa_shape_def socket_of(const job *j, double width)
{
    palpa_shape_def socket = palpa_default_shape_def(PALPA_SOCKET);
    socket.extent[0] = socket.extent[1] = width;
    socket.extent[2] = WALL;
    socket.radius = j->wider * ROD;
    return socket;
}

/* It is too wide to go round. */
static void add_wall(palpa_mesh *mesh, double x, double y)
{
    for (int side = -1; side < 2; side += 2) {
        add_shape(mesh, box_of(0.7, 1.4, WALL), palpa_pose_at(side * (x / 2 + 0.35), 0, 0));
        add_shape(mesh, box_of(x, 0.7, WALL), palpa_pose_at(0, side * (y / 2 + 0.35), 0));
    }
}

static void make_passage(job *j, const char *scene)
{
    const palpa_pose middle = palpa_pose_at(0, 0, 0);
    palpa_mesh part = {0};
    if (strcmp(scene, "gap") == 0) {
        add_shape(&part, box_of(0.24, 0.04, 0.04), palpa_pose_at(0.05, -0.05, 0));
        add_shape(&part, box_of(0.04, 0.2, 0.04), palpa_pose_at(-0.05, 0.07, 0));
        add_wall(j->meshes, 0.15, 0.15);
    } else if (strcmp(scene, "slot") == 0) {
        add_shape(&part, box_of(0.15, 0.04, 0.25), middle);
        add_wall(j->meshes, j->wider * 0.15, j->wider * 0.04);
    } else {
        add_shape(&part, rod_of(0.25), middle);
        add_shape(j->meshes, socket_of(j, 1.4), middle);
    }
    palpa_link_def link = palpa_default_link_def();
    link.joint.type = PALPA_FLOATING_JOINT;
    link.vertices = palpa_doubles(part.vertices, part.vertex_count);
    link.triangles = palpa_indices(part.triangles, part.triangle_count);
    palpa_robot_def def = palpa_default_robot_def();
    def.links = &link;
    def.link_count = 1;
    palpa_error error;
    if (palpa_create_robot(&def, &j->robot, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    palpa_free_mesh(&part);
    for (int k = 0; k < 3; k++)
        j->def.min[k] = -BOUND, j->def.max[k] = BOUND;
}

/* Anywhere on its side of the wall, and turned at random. */
static void draw_pose(uint64_t *counter, double side, double *q)
{
    double square = 0;
    for (int k = 0; k < 7; k++) {
        q[k] = (2 * bench_uniform(counter) - 1) * 0.3;
        square += k < 3 ? 0 : q[k] * q[k];
    }
    q[2] = side * 0.3;
    for (int k = 3; k < 7; k++)
        q[k] /= sqrt(square);
}

/* The rod lies along the last hinge's axis, and the socket is round it at the goal. */
static void make_peg(job *j)
{
    const palpa_robot_info *info = palpa_describe_robot(j->robot);
    const double goal[MOST_WIDTH] = {0.2, 0.5, 0.3, 0.4, 0.9, 0.3};
    palpa_pose *poses = bench_allocate(info->def.link_count, sizeof *poses);
    for (uint32_t i = 0; i < info->def.link_count; i++)
        if (info->def.links[i].joint.type == PALPA_REVOLUTE_JOINT)
            j->holders[1] = i;
    if (palpa_find_link_poses(j->robot, goal, poses, NULL) != PALPA_OK)
        bench_fail("the robot does not take the goal");
    palpa_pose socket = poses[j->holders[1]];
    palpa_place_point(socket, (double[3]){0, 0, 0.22}, socket.position);
    add_shape(j->meshes, socket_of(j, 0.3), socket);
    add_shape(j->meshes + 1, rod_of(0.28), palpa_pose_at(0, 0, 0.16));
    for (size_t i = 0; i < QUERIES; i++)
        memcpy(j->goals + i * info->coordinate_count, goal, info->coordinate_count * sizeof *goal);
    j->def.scene.object_count = 2;
    free(poses);
}

static palpa_sweeper *sweeper_with(bench *b, const job *j, double clearance)
{
    palpa_sweeper_def def = j->def.scene;
    def.clearance = clearance;
    palpa_sweeper *sweeper = NULL;
    bench_check(b, palpa_create_sweeper(b->context, &def, &sweeper));
    return sweeper;
}

static bool is_blocked(bench *b, palpa_sweeper *sweeper, const double *from, const double *to)
{
    bool blocked = false;
    bench_check(b, palpa_check_motions(sweeper, from, to, 1, &blocked));
    return blocked;
}

/* Free for `far`, and blocked for `near` unless that is NULL. */
static void draw_end(bench *b, const job *j, palpa_sweeper *far, palpa_sweeper *near,
                     uint64_t *counter, double *q)
{
    for (int draws = 0; draws < MOST_DRAWS; draws++) {
        bench_draw_coordinates(palpa_describe_robot(j->robot), counter, q);
        if (!is_blocked(b, far, q, q) && (!near || is_blocked(b, near, q, q)))
            return;
    }
    bench_fail("the robot has no such free pose");
}

/* Unless they are easy, the straight way is blocked. */
static void draw_queries(bench *b, job *j, bool is_easy, bool has_goals)
{
    palpa_sweeper *far = sweeper_with(b, j, NEAR / 4);
    palpa_sweeper *near = is_easy ? NULL : sweeper_with(b, j, NEAR);
    uint64_t counter = 0;
    for (size_t i = 0; i < QUERIES; i++) {
        double *start = j->starts + i * j->width, *goal = j->goals + i * j->width;
        do {
            draw_end(b, j, far, near, &counter, start);
            if (!has_goals)
                draw_end(b, j, far, near, &counter, goal);
        } while (!is_easy && !is_blocked(b, far, start, goal));
    }
    palpa_destroy_sweeper(far);
    palpa_destroy_sweeper(near);
}

static bool is_any(const char *scene, const char *a, const char *b, const char *c)
{
    return strcmp(scene, a) == 0 || strcmp(scene, b) == 0 || strcmp(scene, c) == 0;
}

static void make_job(bench *b, job *j, const char *scene)
{
    const bool is_part = is_any(scene, "gap", "slot", "hole"), is_peg = strcmp(scene, "peg") == 0;
    if (!is_part && !is_peg && !is_any(scene, "room", "clutter", "easy"))
        bench_fail("the scenes are room, clutter, easy, gap, slot, hole and peg");
    if (!(b->play > 0 && b->play <= 100))
        bench_fail("the play is %g%%, but must be above 0 and at most 100", b->play);
    j->wider = 1 + b->play / 100;
    j->def = palpa_default_planner_def();
    j->def.scene.object_count = 1;
    j->holders[0] = PALPA_NO_LINK;
    if (is_part)
        make_passage(j, scene);
    else
        j->robot = bench_open_robot(b);
    j->width = palpa_describe_robot(j->robot)->coordinate_count;
    if (j->width > MOST_WIDTH)
        bench_fail("the robot has more than %d coordinates", MOST_WIDTH);
    if (is_peg)
        make_peg(j);
    else if (!is_part)
        j->meshes[0] = bench_room(b, strcmp(scene, "clutter") == 0);
    for (size_t i = 0; i < j->def.scene.object_count; i++)
        j->objects[i].mesh = bench_hierarchy(b, j->meshes + i);
    j->def.scene.robot = j->robot;
    j->def.scene.objects = j->objects;
    j->def.scene.holders = j->holders;
    uint64_t counter = 0;
    for (size_t i = 0; is_part && i < QUERIES; i++) {
        draw_pose(&counter, -1, j->starts + i * j->width);
        draw_pose(&counter, 1, j->goals + i * j->width);
    }
    if (!is_part)
        draw_queries(b, j, is_peg || strcmp(scene, "easy") == 0, is_peg);
}

/* As bench/peers/ompl.cpp reads it. */
static void save_job(bench *b, const job *j)
{
    const palpa_robot_info *info = palpa_describe_robot(j->robot);
    bench_use_mesh(b, j->meshes);
    bench_save_robot(b, info);
    const bool floats = info->def.links[0].joint.type == PALPA_FLOATING_JOINT;
    double lower[MOST_WIDTH], upper[MOST_WIDTH];
    for (size_t i = 0; i < info->def.link_count && !floats; i++)
        if (info->first_coordinates[i] != PALPA_NO_LINK) {
            lower[info->first_coordinates[i]] = fmax(info->def.links[i].joint.lower, -7);
            upper[info->first_coordinates[i]] = fmin(info->def.links[i].joint.upper, 7);
        }
    const size_t size = j->width * sizeof(double), bounds = floats ? sizeof j->def.min : size;
    bench_save_array(b, "lower", floats ? j->def.min : lower, bounds);
    bench_save_array(b, "upper", floats ? j->def.max : upper, bounds);
    bench_save_array(b, "starts", j->starts, QUERIES * size);
    bench_save_array(b, "goals", j->goals, QUERIES * size);
    bench_save_array(b, "limit", &b->seconds, sizeof b->seconds);
    palpa_sweeper *sweeper = sweeper_with(b, j, 0);
    const palpa_array touching = palpa_get_touching_parts(sweeper), excluded = info->def.excluded;
    bench_save_array(b, "touching", touching.data, 2 * touching.count * sizeof(uint32_t));
    bench_save_array(b, "excluded", excluded.data, 2 * excluded.count * sizeof(uint32_t));
    palpa_destroy_sweeper(sweeper);
}

/* Returns the median time, in which an unsolved query counts as the limit. With --large, it prints
 * each query's. One that does not slide stops when the median can only be the limit. */
static double time_queries(bench *b, const job *j, palpa_planner *planner, palpa_plan_def def,
                           const char *time_key, const char *count_key)
{
    double times[QUERIES];
    size_t solved = 0;
    for (size_t i = 0; i < QUERIES; i++) {
        times[i] = 1e3 * def.search.time_limit;
        if (!def.slides && 2 * (i - solved) > QUERIES)
            continue;
        def.search.seed = i + 1;
        def.start = j->starts + i * j->width;
        def.goal = j->goals + i * j->width;
        palpa_path path;
        const double start = bench_now_ms();
        bench_check(b, palpa_plan_path(planner, &def, &path));
        times[i] = fmin(bench_now_ms() - start, times[i]);
        if (path.outcome != PALPA_PATH_FOUND && path.outcome != PALPA_OUT_OF_TIME)
            bench_fail("query %zu: %s", i, path.reason);
        solved += path.outcome == PALPA_PATH_FOUND;
        if (b->large)
            fprintf(stderr, "%s of query %zu: %.3g\n", time_key, i, times[i]);
        palpa_free_path(&path);
    }
    const double median = bench_median(times, QUERIES);
    bench_report(b, time_key, median);
    bench_report(b, count_key, (double)solved);
    return median;
}

void run_benchmark(bench *b)
{
    job *j = bench_allocate(1, sizeof *j);
    make_job(b, j, b->scene ? b->scene : "room");
    save_job(b, j);
    palpa_planner *planner = NULL;
    bench_check(b, palpa_create_planner(b->context, &j->def, &planner));
    palpa_plan_def def = palpa_default_plan_def();
    def.search.time_limit = b->seconds;
    time_queries(b, j, planner, def, "shortened_ms", "shortened_solved");
    def.shortens = false;
    const double ms = time_queries(b, j, planner, def, "plan_ms", "solved");
    def.search.time_limit = fmax(CUT_OFF * ms / 1e3, 1);
    def.method = PALPA_ROADMAP;
    time_queries(b, j, planner, def, "roadmap_ms", "roadmap_solved");
    def.method = PALPA_TREES;
    def.slides = false;
    if (!b->only_slides)
        time_queries(b, j, planner, def, "unslid_ms", "unslid_solved");

    palpa_destroy_planner(planner);
    for (int i = 0; i < 2; i++) {
        palpa_destroy_hierarchy(j->objects[i].mesh);
        palpa_free_mesh(j->meshes + i);
    }
    palpa_destroy_robot(j->robot);
    free(j);
}
