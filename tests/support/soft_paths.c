#include "support/soft_paths.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/angle.h"
#include "support/faces.h"
#include "support/gaps.h"

soft_scene soft_scene_of(palpa_mesh robot, palpa_mesh walls, dvec start, dvec goal)
{
    soft_scene scene = {robot, walls, palpa_default_soft_plan_def()};
    scene.def.robot.pose = palpa_pose_at(start.x, start.y, start.z);
    scene.def.search.time_limit = INFINITY;
    dvec_put(scene.def.goal, 0, goal);
    return scene;
}

void free_soft_scene(soft_scene *scene)
{
    palpa_free_mesh(&scene->robot);
    palpa_free_mesh(&scene->walls);
}

palpa_mesh solid_ball(double radius, uint32_t cells)
{
    palpa_shape_def ball = palpa_default_shape_def(PALPA_SPHERE);
    ball.solid = true;
    ball.radius = radius;
    ball.cells[0] = ball.cells[1] = ball.cells[2] = cells;
    return shape_mesh(ball);
}

palpa_mesh solid_rod(double radius, double length, uint32_t around, uint32_t along)
{
    palpa_shape_def rod = palpa_default_shape_def(PALPA_CYLINDER);
    rod.solid = true;
    rod.radius = radius, rod.length = length;
    rod.cells[0] = around, rod.cells[1] = along;
    palpa_mesh mesh = shape_mesh(rod);
    OK(palpa_place_mesh(&mesh, 1, palpa_pose_turned((double[]){0, 1, 0}, PAL_PI / 2), NULL));
    return mesh;
}

static void add_box(palpa_mesh *walls, dvec min, dvec max)
{
    palpa_mesh box = box_mesh(min, max, 0);
    const size_t vertices = walls->vertex_count, corners = 3 * walls->triangle_count;
    walls->vertex_count += box.vertex_count;
    walls->triangle_count += box.triangle_count;
    double *points = realloc(walls->vertices, walls->vertex_count * sizeof(double[3]));
    uint32_t *triangles = realloc(walls->triangles, walls->triangle_count * sizeof(uint32_t[3]));
    ck_assert(points && triangles);
    memcpy(points + 3 * vertices, box.vertices, box.vertex_count * sizeof(double[3]));
    for (size_t i = 0; i < 3 * box.triangle_count; i++)
        triangles[corners + i] = box.triangles[i] + (uint32_t)vertices;
    walls->vertices = points, walls->triangles = triangles;
    palpa_free_mesh(&box);
}

static void bound_soft_scene(soft_scene *scene, dvec min, dvec max)
{
    dvec_put(scene->def.min, 0, min);
    dvec_put(scene->def.max, 0, max);
}

soft_scene soft_scene_in_course(palpa_mesh robot, const palpa_course_def *def, double behind)
{
    palpa_course course;
    OK(palpa_make_course(def, &course, NULL));
    course.start[0] -= behind;
    soft_scene scene =
        soft_scene_of(robot, course.mesh, dvec_at(course.start, 0), dvec_at(course.goal, 0));
    bound_soft_scene(&scene, dvec_at(course.min, 0), dvec_at(course.max, 0));
    return scene;
}

void add_wall_with_windows(soft_scene *scene, double thickness, double half, const window *holes,
                           size_t count)
{
    const double x = thickness / 2;
    double y = -half;
    for (const window *w = holes; w < holes + count; w++) {
        const double left = w->y - w->width / 2, right = w->y + w->width / 2;
        add_box(&scene->walls, (dvec){-x, y, -half}, (dvec){x, left, half});
        add_box(&scene->walls, (dvec){-x, left, -half}, (dvec){x, right, -w->height / 2});
        add_box(&scene->walls, (dvec){-x, left, w->height / 2}, (dvec){x, right, half});
        y = right;
    }
    add_box(&scene->walls, (dvec){-x, y, -half}, (dvec){x, half, half});
    bound_soft_scene(scene, (dvec){-2 * half, -half, -half}, (dvec){2 * half, half, half});
}

palpa_status try_soft_scene(soft_scene *scene, palpa_path *path, palpa_soft_plan_report *report)
{
    const palpa_mesh *robot = &scene->robot, *walls = &scene->walls;
    scene->def.robot.vertices = palpa_doubles(robot->vertices, robot->vertex_count);
    scene->def.robot.tets = palpa_indices(robot->tets, robot->tet_count);
    if (!robot->tets)
        scene->def.robot.triangles = palpa_indices(robot->triangles, robot->triangle_count);
    scene->def.walls = (palpa_walls){palpa_doubles(walls->vertices, walls->vertex_count),
                                     palpa_indices(walls->triangles, walls->triangle_count)};
    return palpa_plan_soft_path(test_context(), &scene->def, path, report);
}

palpa_path plan_soft_scene(soft_scene *scene, palpa_soft_plan_report *report)
{
    palpa_path path;
    OK(try_soft_scene(scene, &path, report));
    return path;
}

/* One triangle over a span of time: as it is in the middle, and how far it strays from there. */
typedef struct passing {
    dvec corners[3], half_moves[3];
    double stray, radius; /* the second, of a ball round its first corner */
    int depth;
} passing;

static passing half_of(const passing *whole, double side)
{
    passing half = {.stray = whole->stray / 2, .depth = whole->depth + 1};
    for (int k = 0; k < 3; k++) {
        half.half_moves[k] = dvec_scale(whole->half_moves[k], 0.5);
        half.corners[k] = dvec_add(whole->corners[k], dvec_scale(half.half_moves[k], side));
        half.radius = fmax(half.radius, apart(half.corners[k], half.corners[0]));
    }
    return half;
}

/* Corners move straight, so their first and last places tell. This spares moves along a wall. */
static bool keeps_to_one_side(const passing *p, const dvec wall[3])
{
    const dvec normal = normal_of((face){{wall[0], wall[1], wall[2]}});
    const double rounding = 1e-9 * dvec_length(normal) * (p->radius + p->stray);
    int side = 0;
    for (int k = 0; k < 3; k++) {
        const double height = dvec_dot(dvec_sub(p->corners[k], wall[0]), normal);
        if (fabs(height) > fabs(dvec_dot(p->half_moves[k], normal)) + rounding)
            side += height > 0 ? 1 : -1;
    }
    return abs(side) == 3;
}

/* A gap that is more than the triangle strays proves the span free. Any other span is halved. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool stays_clear(const passing *p, const gap_ball *ball)
{
    if (apart(p->corners[0], ball->center) > ball->radius + p->radius + p->stray)
        return true;
    if (ball->corners) {
        if (keeps_to_one_side(p, ball->corners))
            return true;
        const double gap = gap_between_triangles(p->corners, ball->corners);
        if (gap > p->stray || gap == 0 || p->depth > 40)
            return gap > p->stray;
    } else if (ball->radius > p->stray || p->depth > 40) {
        return stays_clear(p, ball->children) && stays_clear(p, ball->children + 1);
    }
    const passing early = half_of(p, -1), late = half_of(p, 1);
    return stays_clear(&early, ball) && stays_clear(&late, ball);
}

static bool move_is_clear(const palpa_mesh *robot, const double *from, const double *to,
                          const gap_ball *walls)
{
    for (size_t t = 0; t < robot->triangle_count; t++) {
        passing twice = {0}; /* from as long before the move, to its end */
        for (int k = 0; k < 3; k++) {
            const uint32_t v = robot->triangles[3 * t + k];
            twice.corners[k] = dvec_at(from, v);
            twice.half_moves[k] = dvec_sub(dvec_at(to, v), dvec_at(from, v));
            twice.stray = fmax(twice.stray, dvec_length(twice.half_moves[k]));
        }
        const passing move = half_of(&twice, 1);
        if (!stays_clear(&move, walls))
            return false;
    }
    return true;
}

bool soft_path_is_clear(const soft_scene *scene, const palpa_path *path)
{
    const palpa_mesh *walls = &scene->walls;
    dvec *corners = calloc(3 * walls->triangle_count, sizeof *corners);
    for (size_t i = 0; i < 3 * walls->triangle_count; i++)
        corners[i] = dvec_at(walls->vertices, walls->triangles[i]);
    gap_ball *tree = gap_tree(corners, walls->triangle_count);
    bool is_clear = true;
    for (size_t i = 1; i < path->count && is_clear; i++) {
        const double *to = path->waypoints + i * path->width;
        is_clear = move_is_clear(&scene->robot, to - path->width, to, tree);
    }
    free(tree);
    free(corners);
    return is_clear;
}

static bool share_a_corner(const dvec a[3], const dvec b[3])
{
    for (int k = 0; k < 9; k++)
        if (apart(a[k / 3], b[k % 3]) == 0)
            return true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool balls_cross(const gap_ball *a, const gap_ball *b)
{
    if (a > b && a->corners && b->corners)
        return false; /* the pair comes up the other way round too */
    if (apart(a->center, b->center) > a->radius + b->radius)
        return false;
    if (a->corners && b->corners)
        return !share_a_corner(a->corners, b->corners) &&
               gap_between_triangles(a->corners, b->corners) == 0;
    if (b->corners || (!a->corners && a->radius > b->radius))
        return balls_cross(a->children, b) || balls_cross(a->children + 1, b);
    return balls_cross(a, b->children) || balls_cross(a, b->children + 1);
}

bool crosses_itself(const palpa_mesh *robot, const double *from, const double *to, double t)
{
    dvec *corners = calloc(3 * robot->triangle_count, sizeof *corners);
    for (size_t i = 0; i < 3 * robot->triangle_count; i++)
        corners[i] =
            between(dvec_at(from, robot->triangles[i]), dvec_at(to, robot->triangles[i]), t);
    gap_ball *tree = gap_tree(corners, robot->triangle_count);
    const bool crosses = balls_cross(tree, tree);
    free(tree);
    free(corners);
    return crosses;
}

static double volume_between(const double *from, const double *to, double t, const uint32_t *tet)
{
    dvec p[4];
    for (int k = 0; k < 4; k++)
        p[k] = between(dvec_at(from, tet[k]), dvec_at(to, tet[k]), t);
    return dvec_tet_volume(p[0], p[1], p[2], p[3]);
}

static void assert_volumes_hold(const soft_scene *scene, const double *rest, const double *from,
                                const double *to)
{
    for (int k = 1; k <= 16; k++) {
        double volume = 0, at_rest = 0, least = INFINITY;
        for (size_t t = 0; t < scene->robot.tet_count; t++) {
            const uint32_t *tet = scene->robot.tets + 4 * t;
            const double now = volume_between(from, to, k / 16.0, tet);
            const double before = volume_between(rest, rest, 0, tet);
            volume += fabs(now), at_rest += fabs(before), least = fmin(least, now / before);
        }
        ck_assert_double_gt(least, 0);
        ck_assert_double_le(fabs(volume / at_rest - 1), scene->def.volume_change);
    }
}

void assert_soft_path_is_sound(const soft_scene *scene, const palpa_path *path)
{
    const palpa_mesh *robot = &scene->robot;
    ck_assert_msg(path->outcome == PALPA_PATH_FOUND, "%s", path->reason);
    ck_assert_uint_eq(path->width, 3 * robot->vertex_count);
    bool starts_there = true;
    for (size_t v = 0; v < robot->vertex_count; v++) {
        double placed[3];
        dvec_put(placed, 0, dvec_scale(dvec_at(robot->vertices, v), scene->def.robot.scale));
        palpa_place_point(scene->def.robot.pose, placed, placed);
        starts_there &= apart(dvec_at(placed, 0), dvec_at(path->waypoints, v)) <=
                        1e-15 * dvec_largest(dvec_at(placed, 0));
    }
    ck_assert(starts_there);
    ck_assert(soft_path_is_clear(scene, path));
    const bool keeps_off_itself = scene->def.robot.self_contact &&
                                  !crosses_itself(robot, path->waypoints, path->waypoints, 0);
    for (size_t i = 1; i < path->count; i++) {
        const double *to = path->waypoints + i * path->width;
        assert_volumes_hold(scene, path->waypoints, to - path->width, to);
        for (int k = 1; k <= 2 && keeps_off_itself; k++)
            ck_assert(!crosses_itself(robot, to - path->width, to, k / 2.0));
    }
}

static dvec centre_of_waypoint(const soft_scene *scene, const palpa_path *path, size_t waypoint)
{
    const double *rest = path->waypoints, *shape = rest + waypoint * path->width;
    dvec sum = {0, 0, 0};
    double whole = 0;
    for (size_t i = 0; i < 4 * scene->robot.tet_count; i++) {
        const double volume = fabs(volume_between(rest, rest, 0, scene->robot.tets + i / 4 * 4));
        sum = dvec_add(sum, dvec_scale(dvec_at(shape, scene->robot.tets[i]), volume));
        whole += volume;
    }
    return dvec_scale(sum, 1 / whole);
}

void assert_ends_at_rest(const soft_scene *scene, const palpa_path *path)
{
    const double *first = path->waypoints, *last = first + (path->count - 1) * path->width;
    const dvec asked =
        dvec_sub(dvec_at(scene->def.goal, 0), dvec_at(scene->def.robot.pose.position, 0));
    const dvec moved = dvec_sub(centre_of_waypoint(scene, path, path->count - 1),
                                centre_of_waypoint(scene, path, 0));
    ck_assert_double_le(apart(moved, asked), 1e-7 * dvec_length(asked));
    double strain = 0;
    for (size_t i = 0; i < 4 * scene->robot.tet_count; i++) {
        const uint32_t a = scene->robot.tets[i], b = scene->robot.tets[i / 4 * 4 + (i + 1) % 4];
        strain = fmax(strain, fabs(apart(dvec_at(last, a), dvec_at(last, b)) /
                                       apart(dvec_at(first, a), dvec_at(first, b)) -
                                   1));
    }
    ck_assert_double_le(strain, 1e-6);
}

void assert_tip_is_at_goal(const soft_scene *scene, const palpa_path *path)
{
    const double *last = path->waypoints + (path->count - 1) * path->width;
    palpa_mesh_measures box;
    OK(palpa_measure_mesh(&scene->robot, &box, NULL));
    const double width = box.max[1] - box.min[1];
    dvec sum = {0, 0, 0};
    double count = 0, from_inlet = INFINITY;
    for (size_t v = 0; v < scene->robot.vertex_count; v++) {
        from_inlet = fmin(from_inlet, dvec_length(dvec_at(last, v)));
        if (scene->robot.vertices[3 * v] > box.max[0] - 1e-3 * width)
            sum = dvec_add(sum, dvec_at(last, v)), count++;
    }
    ck_assert_double_le(from_inlet, 2 * width);
    ck_assert_double_le(apart(dvec_scale(sum, 1 / count), dvec_at(scene->def.goal, 0)),
                        0.05 * width);
}
