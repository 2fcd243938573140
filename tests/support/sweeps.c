#include "support/sweeps.h"

#include <math.h>
#include <stdlib.h>

typedef struct sampler {
    const palpa_sweeper_def *def;
    const palpa_robot_info *info;
    palpa_array touching;
    palpa_collider *collider;
    palpa_object *objects; /* the links, and then the obstacles */
    palpa_pose *poses;
    double *q;
} sampler;

palpa_hierarchy *hierarchy_of_mesh(palpa_context *context, const palpa_mesh *mesh)
{
    palpa_hierarchy *tree = NULL;
    ASSERT_OK(context,
              palpa_create_hierarchy(context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                     palpa_indices(mesh->triangles, mesh->triangle_count), &tree));
    return tree;
}

palpa_hierarchy *generated_room(size_t triangle_count, double free_radius)
{
    palpa_room_def def = palpa_default_room_def();
    def.triangle_count = triangle_count;
    def.free_radius = free_radius;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_room(&def, &mesh, NULL), PALPA_OK);
    palpa_hierarchy *tree = hierarchy_of_mesh(test_context(), &mesh);
    palpa_free_mesh(&mesh);
    return tree;
}

palpa_sweeper *sweeper_of(palpa_context *context, const palpa_sweeper_def *def)
{
    palpa_sweeper *sweeper = NULL;
    ASSERT_OK(context, palpa_create_sweeper(context, def, &sweeper));
    return sweeper;
}

uint32_t group_of(const palpa_robot_def *def, uint32_t link)
{
    while (def->links[link].parent != PALPA_NO_LINK &&
           def->links[link].joint.type == PALPA_FIXED_JOINT)
        link = def->links[link].parent;
    return link;
}

uint32_t group_above(const palpa_robot_def *def, uint32_t link)
{
    while ((link = def->links[group_of(def, link)].parent) != PALPA_NO_LINK)
        for (uint32_t i = 0; i < def->link_count; i++)
            if (def->links[i].triangles.count && group_of(def, i) == group_of(def, link))
                return group_of(def, i);
    return link;
}

bool lists_pair(palpa_array pairs, uint32_t a, uint32_t b)
{
    const uint32_t *p = pairs.data;
    for (size_t i = 0; i < 2 * pairs.count; i++)
        if (p[i] == a && p[i ^ 1] == b)
            return true;
    return false;
}

static bool counts(const sampler *s, uint32_t a, uint32_t b)
{
    const palpa_robot_def *def = &s->info->def;
    return b >= def->link_count ||
           (group_of(def, a) != group_of(def, b) && group_above(def, a) != group_of(def, b) &&
            group_above(def, b) != group_of(def, a) && !lists_pair(def->excluded, a, b) &&
            !lists_pair(s->touching, a, b));
}

void blend_coordinates(const palpa_robot *robot, const double *from, const double *to, double time,
                       double *q)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    for (size_t k = 0; k < info->coordinate_count; k++)
        q[k] = from[k] + time * (to[k] - from[k]);
    for (size_t link = 0; link < info->def.link_count; link++) {
        const palpa_joint_type type = info->def.links[link].joint.type;
        if (type != PALPA_BALL_JOINT && type != PALPA_FLOATING_JOINT)
            continue;
        const size_t at = info->first_coordinates[link] + (type == PALPA_BALL_JOINT ? 0 : 3);
        palpa_pose a = palpa_pose_at(0, 0, 0), b = a;
        memcpy(a.rotation, from + at, sizeof a.rotation);
        memcpy(b.rotation, to + at, sizeof b.rotation);
        a = palpa_blend_poses(a, b, time);
        memcpy(q + at, a.rotation, sizeof a.rotation);
    }
}

static void place_at(sampler *s, const double *from, const double *to, double time)
{
    blend_coordinates(s->def->robot, from, to, time, s->q);
    ck_assert_int_eq(palpa_find_link_poses(s->def->robot, s->q, s->poses, NULL), PALPA_OK);
}

/* Whether that pair of parts touches; or with NULL, any pair that counts. */
static bool touches(sampler *s, const uint32_t *pair)
{
    palpa_intersections found = {0};
    ASSERT_OK(test_context(), palpa_find_intersections(
                                  s->collider, s->objects,
                                  s->info->def.link_count + s->def->object_count, NULL, &found));
    bool any = false;
    for (size_t i = 0; i < found.count && !any; i++) {
        const uint32_t a = found.pairs[i].objects[0], b = found.pairs[i].objects[1];
        any = counts(s, a, b) && (!pair || lists_pair(palpa_indices(pair, 1), a, b));
    }
    palpa_free_intersections(&found);
    return any;
}

static double distance_to(const palpa_object *object, const double *point)
{
    const palpa_pose pose = object->pose ? *object->pose : palpa_pose_at(0, 0, 0);
    const double *r = pose.rotation, *p = pose.position;
    double own[3] = {point[0] - p[0], point[1] - p[1], point[2] - p[2]};
    palpa_place_point((palpa_pose){.rotation = {-r[0], r[1], r[2], r[3]}}, own, own);
    float distance = 0;
    ASSERT_OK(test_context(),
              palpa_find_closest(object->mesh, palpa_doubles(own, 1), palpa_floats(&distance, 1),
                                 (palpa_array){0}, (palpa_array){0}));
    return distance;
}

static void check_motion(sampler *s, const double *from, const double *to,
                         const palpa_sweep_hit *hit, size_t sample_count)
{
    /* The samples round to float32, so the last stays a little before the hit. */
    const double end = fmin(hit->time - 2e-5, 1);
    for (size_t k = 0; end >= 0 && k <= sample_count; k++) {
        const double time = end * (double)k / (double)sample_count;
        place_at(s, from, to, time);
        ck_assert_msg(!touches(s, NULL), "touches at %g, before %g", time, hit->time);
    }
    if (isinf(hit->time))
        return;
    const uint32_t pair[2] = {hit->link, hit->object == PALPA_NO_OBJECT
                                             ? hit->other_link
                                             : (uint32_t)s->info->def.link_count + hit->object};
    place_at(s, from, to, hit->time > 0 ? fmin(hit->time + 1e-4, 1) : 0);
    ck_assert_msg(touches(s, pair), "%u and %u are apart after %g", pair[0], pair[1], hit->time);
    for (int side = 0; side < 2; side++)
        ck_assert_double_le(distance_to(s->objects + pair[side], hit->point), 2e-3);
}

static sampler open_sampler(const palpa_sweeper_def *def, const palpa_sweeper *sweeper)
{
    palpa_context *context = test_context();
    sampler s = {def, palpa_describe_robot(def->robot),
                 .touching = palpa_get_touching_parts(sweeper)};
    const size_t links = s.info->def.link_count;
    s.objects = calloc(links + def->object_count, sizeof *s.objects);
    s.poses = calloc(links, sizeof *s.poses);
    s.q = calloc(s.info->coordinate_count, sizeof *s.q);
    for (size_t i = 0; i < links; i++) {
        const palpa_link_def *link = s.info->def.links + i;
        s.objects[i] = (palpa_object){.pose = s.poses + i, .groups = 1, .ignores = !def->self};
        ASSERT_OK(context, palpa_create_hierarchy(context, link->vertices, link->triangles,
                                                  &s.objects[i].mesh));
    }
    for (size_t i = 0; i < def->object_count; i++) {
        s.objects[links + i] = def->objects[i];
        s.objects[links + i].groups = s.objects[links + i].ignores = 2;
    }
    ASSERT_OK(context, palpa_create_collider(context, &s.collider));
    return s;
}

static void close_sampler(sampler *s)
{
    for (size_t i = 0; i < s->info->def.link_count; i++)
        palpa_destroy_hierarchy(s->objects[i].mesh);
    palpa_destroy_collider(s->collider);
    free(s->objects);
    free(s->poses);
    free(s->q);
}

sweep_tally check_against_samples(const sweep_trial *trial)
{
    palpa_context *context = test_context();
    palpa_sweeper *sweeper = sweeper_of(context, &trial->def);
    sampler s = open_sampler(&trial->def, sweeper);
    const size_t width = s.info->coordinate_count, count = trial->motion_count;
    double *from = calloc(2 * count * width, sizeof *from), *to = from + count * width;
    palpa_sweep_hit *hits = calloc(count, sizeof *hits);
    bool *blocked = calloc(count, sizeof *blocked);
    uint64_t seed = trial->seed;
    palpa_neutral_coordinates(trial->def.robot, s.q);
    for (size_t i = 0; i < count * width; i++) {
        from[i] = s.q[i % width] + random_between(&seed, -trial->spread, trial->spread);
        to[i] = from[i] + random_between(&seed, -trial->stride, trial->stride);
    }
    ASSERT_OK(context, palpa_sweep_robot(sweeper, from, to, count, hits));
    ASSERT_OK(context, palpa_check_motions(sweeper, from, to, count, blocked));
    sweep_tally tally = {0};
    for (size_t i = 0; i < count; i++) {
        ck_assert_int_eq(blocked[i], !isinf(hits[i].time));
        check_motion(&s, from + i * width, to + i * width, hits + i, trial->sample_count);
        *(!blocked[i]                         ? &tally.free
          : hits[i].time == 0                 ? &tally.at_start
          : hits[i].object == PALPA_NO_OBJECT ? &tally.links
                                              : &tally.obstacles) += 1;
    }
    free(from);
    free(hits);
    free(blocked);
    close_sampler(&s);
    palpa_destroy_sweeper(sweeper);
    return tally;
}
