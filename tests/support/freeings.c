#include "support/freeings.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"

/* Each edge of a closed surface is run as often one way as the other. So any number that changes
 * its sign with the way sums to zero. */
static bool is_closed(const palpa_mesh *mesh)
{
    double sum = 0;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const dvec a = dvec_at(mesh->vertices, mesh->triangles[i]),
                   b = dvec_at(mesh->vertices, mesh->triangles[i - i % 3 + (i + 1) % 3]);
        const dvec scramble = {7919, 4567, 1237};
        sum +=
            sin(dvec_dot(dvec_sub(a, b), scramble)) * cos(dvec_dot(dvec_add(a, b), scramble) / 3);
    }
    return fabs(sum) < 1e-9;
}

/* Over a simplex, the mean of x x' is (sum of x x' + sum of x times sum of x') / n (n + 1). */
static void find_moments(const palpa_link_def *link, double moments[4][4])
{
    const palpa_mesh mesh = {.vertices = (double *)link->vertices.data,
                             .vertex_count = link->vertices.count,
                             .triangles = (uint32_t *)link->triangles.data,
                             .triangle_count = link->triangles.count};
    const int n = is_closed(&mesh) ? 4 : 3;
    for (size_t t = 0; t < mesh.triangle_count; t++) {
        dvec c[4] = {{0}};
        double x[4][4], sum[4] = {0};
        for (int i = 0; i < n; i++) {
            c[i] = i < 3 ? dvec_at(mesh.vertices, mesh.triangles[3 * t + (size_t)i]) : c[i];
            dvec_put(x[i], 0, c[i]), x[i][3] = 1;
            for (int k = 0; k < 4; k++)
                sum[k] += x[i][k];
        }
        const double weight =
            n == 4 ? dvec_tet_volume(c[3], c[0], c[1], c[2])
                   : dvec_length(dvec_cross(dvec_sub(c[1], c[0]), dvec_sub(c[2], c[0])));
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < n; i++)
                moments[k / 4][k % 4] += weight * x[i][k / 4] * (x[i][k % 4] + sum[k % 4]);
    }
    for (int k = 0; k < 16; k++)
        moments[k / 4][k % 4] /= moments[3][3];
}

freeing *start_freeing(palpa_robot *robot, palpa_hierarchy *obstacle)
{
    freeing *f = calloc(1, sizeof *f);
    ck_assert_ptr_nonnull(f);
    f->robot = robot, f->info = palpa_describe_robot(robot);
    f->obstacle = obstacle, f->weighing = 1e-4, f->pose = palpa_pose_at(0, 0, 0);
    ck_assert(f->info->def.link_count <= MOST_FREED_LINKS &&
              f->info->coordinate_count <= MOST_FREED_NUMBERS);
    for (size_t i = 0; i < f->info->def.link_count; i++) {
        const palpa_link_def *link = f->info->def.links + i;
        if (link->triangles.count == 0)
            continue;
        OK(palpa_create_hierarchy(test_context(), link->vertices, link->triangles, f->links + i));
        find_moments(link, f->moments[i]);
    }
    palpa_robot_depth_def def = palpa_default_robot_depth_def();
    def.robot = robot, def.obstacle = obstacle;
    OK(palpa_create_robot_depth_finder(&def, &f->finder));
    OK(palpa_create_collider(test_context(), &f->collider));
    return f;
}

void end_freeing(freeing *f)
{
    palpa_destroy_robot_depth_finder(f->finder);
    palpa_destroy_collider(f->collider);
    for (size_t i = 0; i < MOST_FREED_LINKS; i++)
        palpa_destroy_hierarchy(f->links[i]);
    palpa_destroy_hierarchy(f->obstacle);
    palpa_destroy_robot(f->robot);
    free(f);
}

static void find_poses(const freeing *f, const double *q, palpa_pose *poses)
{
    /* An assertion that holds still writes a mark, which is slow. */
    if (palpa_find_link_poses(f->robot, q, poses, NULL) != PALPA_OK)
        ck_abort_msg("the coordinates are refused");
}

double joint_motion(const freeing *f, const double *from, const double *to)
{
    palpa_pose poses[2][MOST_FREED_LINKS];
    find_poses(f, from, poses[0]);
    find_poses(f, to, poses[1]);
    double sum = 0;
    for (size_t i = 0; i < f->info->def.link_count; i++) {
        /* The displacement is linear in (x, 1). */
        dvec columns[4];
        for (int k = 4; k-- > 0;) {
            double a[3] = {k == 0, k == 1, k == 2}, b[3];
            palpa_place_point(poses[1][i], a, b);
            palpa_place_point(poses[0][i], a, a);
            columns[k] =
                dvec_sub(dvec_sub(dvec_at(b, 0), dvec_at(a, 0)), k < 3 ? columns[3] : (dvec){0});
        }
        for (int k = 0; k < 16; k++)
            sum += f->moments[i][k / 4][k % 4] * dvec_dot(columns[k / 4], columns[k % 4]);
    }
    return sqrt(fmax(sum, 0));
}

static bool has_link_inside(const freeing *f, const palpa_pose *poses)
{
    double points[MOST_FREED_LINKS][3];
    uint32_t inside[MOST_FREED_LINKS] = {0};
    size_t count = 0;
    const palpa_pose back = pal_invert_pose(f->pose);
    for (size_t i = 0; i < f->info->def.link_count; i++) {
        if (!f->links[i])
            continue;
        palpa_place_point(poses[i], f->info->def.links[i].vertices.data, points[count]);
        palpa_place_point(back, points[count], points[count]);
        count++;
    }
    OK(palpa_find_inside(f->obstacle, palpa_doubles(*points, count), palpa_indices(inside, count)));
    while (count > 0 && !inside[count - 1])
        count--;
    return count > 0;
}

static bool do_links_touch(const freeing *f, const palpa_pose *poses, uint32_t a, uint32_t b)
{
    const palpa_object two[2] = {{.mesh = f->links[a], .pose = poses + a},
                                 {.mesh = f->links[b], .pose = poses + b}};
    bool touching = false;
    OK(palpa_any_intersection(f->collider, two, 2, NULL, &touching));
    return touching;
}

/* The first of the links that are fixed to this one. */
static uint32_t head_of(const freeing *f, uint32_t link)
{
    const palpa_link_def *links = f->info->def.links;
    while (links[link].parent != PALPA_NO_LINK && links[link].joint.type == PALPA_FIXED_JOINT)
        link = links[link].parent;
    return link;
}

/* That of the nearest such group above it that has a surface. */
static uint32_t carrier_of(const freeing *f, uint32_t head)
{
    while (f->info->def.links[head].parent != PALPA_NO_LINK) {
        head = head_of(f, f->info->def.links[head].parent);
        for (uint32_t i = 0; i < f->info->def.link_count; i++)
            if (f->links[i] && head_of(f, i) == head)
                return head;
    }
    return PALPA_NO_LINK;
}

static bool may_collide(const freeing *f, uint32_t a, uint32_t b)
{
    const uint32_t *pairs = f->info->def.excluded.data;
    for (size_t i = 0; i < 2 * f->info->def.excluded.count; i++)
        if (pairs[i] == a && pairs[i ^ 1] == b)
            return false;
    a = head_of(f, a), b = head_of(f, b);
    return a != b && carrier_of(f, a) != b && carrier_of(f, b) != a;
}

bool is_free_at(const freeing *f, const double *given, const double *q)
{
    palpa_pose poses[MOST_FREED_LINKS], before[MOST_FREED_LINKS];
    palpa_object objects[MOST_FREED_LINKS + 1] = {{.mesh = f->obstacle, .pose = &f->pose}};
    uint32_t links[MOST_FREED_LINKS + 1], count = 1;
    find_poses(f, q, poses);
    find_poses(f, given, before);
    for (uint32_t i = 0; i < f->info->def.link_count; i++)
        if (f->links[i])
            links[count] = i,
            objects[count++] =
                (palpa_object){.mesh = f->links[i], .pose = poses + i, .groups = 1, .ignores = 1};
    bool touching = has_link_inside(f, poses);
    if (!touching)
        OK(palpa_any_intersection(f->collider, objects, count, NULL, &touching));
    if (touching)
        return false;
    palpa_intersections found = {0};
    for (uint32_t i = 1; i < count; i++)
        objects[i].ignores = 0;
    OK(palpa_find_intersections(f->collider, objects + 1, count - 1, NULL, &found));
    for (const palpa_intersection *p = found.pairs; p < found.pairs + found.count && !touching;
         p++) {
        const uint32_t a = links[p->objects[0] + 1], b = links[p->objects[1] + 1];
        if (p == found.pairs || memcmp(p[-1].objects, p->objects, sizeof p->objects) != 0)
            touching = may_collide(f, a, b) && !do_links_touch(f, before, a, b);
    }
    palpa_free_intersections(&found);
    return !touching;
}

static bool is_within_limits(const freeing *f, const double *q)
{
    bool is_within = true;
    for (size_t i = 0; i < f->info->def.link_count; i++) {
        const palpa_joint_def *joint = &f->info->def.links[i].joint;
        const bool mimics = joint->mimics != PALPA_NO_LINK;
        const uint32_t first = f->info->first_coordinates[mimics ? joint->mimics : i];
        if (joint->type == PALPA_BALL_JOINT)
            is_within &=
                2 * atan2(dvec_length(dvec_at(q + first + 1, 0)), fabs(q[first])) <= joint->upper;
        if (joint->type != PALPA_REVOLUTE_JOINT && joint->type != PALPA_PRISMATIC_JOINT)
            continue;
        const double at = mimics ? joint->multiplier * q[first] + joint->offset : q[first];
        is_within &= at >= joint->lower - 1e-15 * mimics && at <= joint->upper + 1e-15 * mimics;
    }
    return is_within;
}

palpa_robot_depth tracked_robot_depth(freeing *f, const double *q)
{
    palpa_robot_depth found;
    OK(palpa_find_robot_depth(f->finder, q, &f->pose, f->freed, &found));
    ck_assert_int_eq(isinf(found.depth) != 0, found.stuck_link != PALPA_NO_LINK);
    if (found.depth == 0 || isinf(found.depth))
        ck_assert_mem_eq(f->freed, q, f->info->coordinate_count * sizeof *q);
    ck_assert_int_eq(is_free_at(f, q, f->freed), isfinite(found.depth) != 0);
    ck_assert(is_within_limits(f, f->freed) || !is_within_limits(f, q));
    if (isfinite(found.depth))
        ck_assert_double_eq_tol(found.depth, joint_motion(f, q, f->freed),
                                1e-12 + f->weighing * found.depth);
    return found;
}

palpa_robot_depth cold_robot_depth(freeing *f, const double *q)
{
    palpa_reset_robot_depth_finder(f->finder);
    return tracked_robot_depth(f, q);
}

void stir_joints(const freeing *f, uint64_t *seed, double reach, double *q)
{
    for (size_t i = 0; i < f->info->def.link_count; i++) {
        const palpa_joint_def *joint = &f->info->def.links[i].joint;
        const uint32_t k = f->info->first_coordinates[i];
        if (k != PALPA_NO_LINK && joint->type < PALPA_BALL_JOINT)
            q[k] = random_between(seed, fmax(q[k] - reach, joint->lower),
                                  fmin(q[k] + reach, joint->upper));
    }
}

void put_obstacle_near(freeing *f, uint64_t *seed, const double *q, uint32_t link, double reach)
{
    palpa_pose poses[MOST_FREED_LINKS];
    find_poses(f, q, poses);
    for (int k = 0; k < 4; k++)
        f->pose.rotation[k] = random_between(seed, -1, 1);
    for (int k = 0; k < 3; k++)
        f->pose.position[k] = poses[link].position[k] + random_between(seed, -reach, reach);
}

void assert_none_nearer(const freeing *f, const double *q, uint64_t *seed, int count, double share)
{
    const size_t size = f->info->coordinate_count;
    const double depth = joint_motion(f, q, f->freed);
    for (int i = 0; i < count; i++) {
        double way[MOST_FREED_NUMBERS], at[MOST_FREED_NUMBERS] = {0};
        memcpy(way, i % 2 ? q : f->freed, size * sizeof *q);
        stir_joints(f, seed, i % 2 ? 3 : pow(10, random_between(seed, -2, 0)), way);
        /* As far along that way as is still short enough. */
        double t = 1, length = INFINITY;
        while (length > share * depth) {
            for (size_t k = 0; k < size; k++)
                at[k] = q[k] + t * (way[k] - q[k]);
            length = joint_motion(f, q, at);
            t *= 0.999 * share * depth / length;
        }
        ck_assert_msg(!is_within_limits(f, at) || !is_free_at(f, q, at),
                      "a motion of %g frees it, but its depth is %g", joint_motion(f, q, at),
                      depth);
    }
}
