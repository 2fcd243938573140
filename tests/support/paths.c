#include "support/paths.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/gaps.h"
#include "support/sweeps.h"

#define SLACK 1e-3       /* of a clearance */
#define SHORTEST 0x1p-36 /* span, in which parts that cannot be told apart are taken to touch */
#define POSE_ERROR 1e-4  /* of a link that is asked to end at a pose: in rad, and of its size */

typedef struct part {
    uint32_t link; /* that it moves with; the link count for an obstacle */
    dvec *corners; /* in the link's coordinates */
    gap_ball *tree;
} part;

/* Bounds on a link's motion from one waypoint to the next, summed from the root. */
typedef struct pace {
    double length, turn, speed; /* to its origin; of its axes; and of its origin */
} pace;

typedef struct ball_pair {
    const gap_ball *balls[2];
    uint32_t parts[2];
    uint32_t fork; /* the last link above both, whose own motion does not change their gap */
} ball_pair;

struct path_judge {
    palpa_sweeper_def scene;
    const palpa_robot_info *info;
    uint32_t link_count, part_count;
    part *parts;
    uint32_t *order;   /* of the links, with parents first */
    pace *paces;       /* for each link, and then for the obstacles */
    palpa_pose *poses; /* likewise */
    double *q;
    const double *from, *to;
    ball_pair *pairs; /* all that count; and after them, those left in each span being halved */
    size_t root_count, pair_count, pair_room;
    char fault[200];
};

static dvec place(const palpa_pose *pose, dvec point)
{
    const double *r = pose->rotation;
    const dvec axis = {r[1], r[2], r[3]};
    const dvec across =
        dvec_scale(dvec_cross(axis, point), 2 / (r[0] * r[0] + dvec_dot(axis, axis)));
    const dvec change = dvec_add(dvec_scale(across, r[0]), dvec_cross(axis, across));
    return dvec_add(dvec_add(point, change), dvec_at(pose->position, 0));
}

static double angle_between(const double *a, const double *b)
{
    const dvec u = dvec_at(a + 1, 0), v = dvec_at(b + 1, 0);
    const dvec axis =
        dvec_sub(dvec_sub(dvec_scale(v, a[0]), dvec_scale(u, b[0])), dvec_cross(u, v));
    return 2 * atan2(dvec_length(axis), fabs(a[0] * b[0] + dvec_dot(u, v)));
}

static uint32_t parent_of(const path_judge *j, uint32_t link)
{
    const uint32_t parent = j->info->def.links[link].parent;
    return parent == PALPA_NO_LINK ? j->link_count : parent;
}

static void push_pair(path_judge *j, ball_pair pair)
{
    if (j->pair_count == j->pair_room) {
        j->pair_room = 2 * j->pair_room + 64;
        ball_pair *grown = realloc(j->pairs, j->pair_room * sizeof *grown);
        ck_assert_ptr_nonnull(grown);
        j->pairs = grown;
    }
    j->pairs[j->pair_count++] = pair;
}

/* An object has a pose, and is rounded as its hierarchy is. */
static part make_part(uint32_t link, const double *vertices, const uint32_t *triangles,
                      size_t count, const palpa_pose *pose)
{
    part p = {link, calloc(3 * count + 1, sizeof(dvec)), NULL};
    for (size_t i = 0; i < 3 * count; i++) {
        const dvec v = dvec_at(vertices, triangles[i]);
        const volatile float x = (float)v.x, y = (float)v.y, z = (float)v.z;
        p.corners[i] = pose ? place(pose, (dvec){x, y, z}) : v;
    }
    p.tree = count ? gap_tree(p.corners, count) : NULL;
    return p;
}

static void make_parts(path_judge *j, const palpa_mesh *meshes)
{
    const palpa_pose none = palpa_pose_at(0, 0, 0);
    for (uint32_t i = 0; i < j->link_count; i++) {
        const palpa_link_def *link = j->info->def.links + i;
        j->parts[i] =
            make_part(i, link->vertices.data, link->triangles.data, link->triangles.count, NULL);
    }
    for (size_t i = 0; i < j->scene.object_count; i++) {
        const bool is_held = j->scene.holders && j->scene.holders[i] != PALPA_NO_LINK;
        const palpa_pose *pose = j->scene.objects[i].pose;
        j->parts[j->link_count + i] =
            make_part(is_held ? j->scene.holders[i] : j->link_count, meshes[i].vertices,
                      meshes[i].triangles, meshes[i].triangle_count, pose ? pose : &none);
    }
}

static void order_links(path_judge *j)
{
    for (uint32_t k = 0, count = 0; count < j->link_count; k++)
        for (uint32_t i = 0; i < j->link_count; i++)
            if (parent_of(j, i) == (k ? j->order[k - 1] : j->link_count))
                j->order[count++] = i;
}

/* For each link, its fork with this one. */
static void find_forks(const path_judge *j, uint32_t link, uint32_t *forks)
{
    memset(forks, 0xff, j->link_count * sizeof *forks);
    forks[j->link_count] = j->link_count;
    for (; link != j->link_count; link = parent_of(j, link))
        forks[link] = link;
    for (const uint32_t *i = j->order; i < j->order + j->link_count; i++)
        if (forks[*i] == PALPA_NO_LINK)
            forks[*i] = forks[parent_of(j, *i)];
}

/* Part a comes before part b. `above` has group_above() of each link. */
static bool pair_counts(const path_judge *j, palpa_array touching, const uint32_t *above,
                        uint32_t a, uint32_t b)
{
    const palpa_robot_def *def = &j->info->def;
    const uint32_t links[2] = {j->parts[a].link, j->parts[b].link}, none = j->link_count;
    if (!j->parts[a].tree || !j->parts[b].tree || lists_pair(j->scene.allowed, a, b))
        return false;
    if (links[0] == none || links[1] == none)
        return links[0] != links[1];
    const uint32_t groups[2] = {group_of(def, links[0]), group_of(def, links[1])};
    return j->scene.self && groups[0] != groups[1] && !lists_pair(touching, a, b) &&
           (b >= none ||
            (above[a] != groups[1] && above[b] != groups[0] && !lists_pair(def->excluded, a, b)));
}

static void list_pairs(path_judge *j)
{
    /* Only for the pairs that the scene leaves out, for touching at the reference. */
    palpa_sweeper *sweeper =
        j->scene.self && j->link_count > 1 ? sweeper_of(test_context(), &j->scene) : NULL;
    uint32_t *above = calloc(2 * (size_t)j->link_count + 1, sizeof *above);
    uint32_t *forks = above + j->link_count;
    for (uint32_t i = 0; i < j->link_count; i++)
        above[i] = group_above(&j->info->def, i);
    for (uint32_t a = 0; a < j->part_count; a++) {
        find_forks(j, j->parts[a].link, forks);
        for (uint32_t b = a + 1; b < j->part_count; b++)
            if (pair_counts(j, palpa_get_touching_parts(sweeper), above, a, b))
                push_pair(j, (ball_pair){{j->parts[a].tree, j->parts[b].tree},
                                         {a, b},
                                         forks[j->parts[b].link]});
    }
    j->root_count = j->pair_count;
    free(above);
    palpa_destroy_sweeper(sweeper);
}

path_judge *open_judge(const palpa_sweeper_def *scene, const palpa_mesh *meshes)
{
    path_judge *j = calloc(1, sizeof *j);
    j->scene = *scene;
    j->info = palpa_describe_robot(scene->robot);
    j->link_count = (uint32_t)j->info->def.link_count;
    j->part_count = j->link_count + (uint32_t)scene->object_count;
    j->parts = calloc(j->part_count, sizeof *j->parts);
    j->order = calloc(j->link_count, sizeof *j->order);
    j->paces = calloc(j->link_count + 1, sizeof *j->paces);
    j->poses = calloc(j->link_count + 1, sizeof *j->poses);
    j->poses[j->link_count] = palpa_pose_at(0, 0, 0);
    j->q = calloc(j->info->coordinate_count + 1, sizeof *j->q);
    make_parts(j, meshes);
    order_links(j);
    list_pairs(j);
    return j;
}

void close_judge(path_judge *judge)
{
    for (uint32_t i = 0; i < judge->part_count; i++) {
        free(judge->parts[i].corners);
        free(judge->parts[i].tree);
    }
    void *arrays[] = {judge->parts, judge->order, judge->paces, judge->poses,
                      judge->q,     judge->pairs, judge};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

/* Of a joint with one number. */
static double value_of(const path_judge *j, uint32_t link, const double *q)
{
    double multiplier = 1, offset = 0;
    for (const palpa_joint_def *joint; j->info->first_coordinates[link] == PALPA_NO_LINK;
         link = joint->mimics) {
        joint = &j->info->def.links[link].joint;
        offset += multiplier * joint->offset;
        multiplier *= joint->multiplier;
    }
    return multiplier * q[j->info->first_coordinates[link]] + offset;
}

static pace own_pace(const path_judge *j, uint32_t link)
{
    const palpa_joint_def *joint = &j->info->def.links[link].joint;
    const size_t at = j->info->first_coordinates[link];
    pace p = {.length = dvec_length(dvec_at(joint->origin.position, 0))};
    if (joint->type == PALPA_FLOATING_JOINT) {
        p.speed = dvec_length(dvec_sub(dvec_at(j->to + at, 0), dvec_at(j->from + at, 0)));
        p.turn = angle_between(j->from + at + 3, j->to + at + 3);
    } else if (joint->type == PALPA_BALL_JOINT) {
        p.turn = angle_between(j->from + at, j->to + at);
    } else if (joint->type != PALPA_FIXED_JOINT) {
        const double from = value_of(j, link, j->from), to = value_of(j, link, j->to);
        const bool slides = joint->type == PALPA_PRISMATIC_JOINT;
        *(slides ? &p.speed : &p.turn) = fabs(to - from);
        p.length += slides ? fmax(fabs(from), fabs(to)) : 0;
    }
    return p;
}

static void set_paces(path_judge *j)
{
    for (const uint32_t *link = j->order; link < j->order + j->link_count; link++) {
        const pace own = own_pace(j, *link), up = j->paces[parent_of(j, *link)];
        j->paces[*link] = (pace){up.length + own.length, up.turn + own.turn,
                                 up.speed + up.turn * own.length + own.speed};
    }
}

/* The most at which the gap can close. */
static double speed_of(const path_judge *j, const ball_pair *pair)
{
    const pace fork = j->paces[pair->fork];
    double sum = 0;
    for (int side = 0; side < 2; side++) {
        const pace own = j->paces[j->parts[pair->parts[side]].link];
        const double arm = dvec_length(pair->balls[side]->center) + pair->balls[side]->radius;
        sum += fabs(own.speed - fork.speed - fork.turn * (own.length - fork.length)) +
               (own.turn - fork.turn) * arm;
    }
    return sum;
}

/* Exact between two triangles if it is at most `enough`. Otherwise it may be less than the truth.
 */
static double gap_of(const path_judge *j, const ball_pair *pair, double enough)
{
    const gap_ball *const *balls = pair->balls;
    const palpa_pose *poses[2] = {j->poses + j->parts[pair->parts[0]].link,
                                  j->poses + j->parts[pair->parts[1]].link};
    const dvec centers[2] = {place(poses[0], balls[0]->center), place(poses[1], balls[1]->center)};
    double gap =
        dvec_length(dvec_sub(centers[0], centers[1])) - balls[0]->radius - balls[1]->radius;
    dvec corners[2][3];
    for (int side = 0; side < 2 && gap <= enough; side++) {
        if (!balls[side]->corners)
            continue;
        for (int i = 0; i < 3; i++)
            corners[side][i] = place(poses[side], balls[side]->corners[i]);
        gap = fmax(gap, gap_to_triangle(centers[!side], corners[side]) - balls[!side]->radius);
    }
    return gap <= enough && balls[0]->corners && balls[1]->corners
               ? gap_between_triangles(corners[0], corners[1])
               : gap;
}

/* Pushes what needs a shorter span than `half` to each side of the poses. False at a touch. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool sift(path_judge *j, ball_pair pair, double half)
{
    const bool is_self = pair.fork != j->link_count;
    const double least = (1 - SLACK) * (is_self ? j->scene.self_clearance : j->scene.clearance);
    const double move = speed_of(j, &pair) * half, gap = gap_of(j, &pair, least + move);
    if (gap > least + move)
        return true;
    const gap_ball *a = pair.balls[0], *b = pair.balls[1];
    if (a->corners && b->corners && (gap <= least || half < SHORTEST)) {
        snprintf(j->fault, sizeof j->fault, "parts %u and %u are %g apart", pair.parts[0],
                 pair.parts[1], gap);
        return false;
    }
    const int side = a->corners || (b->children && b->radius > a->radius);
    const gap_ball *children = pair.balls[side]->children;
    if (!children || pair.balls[side]->radius < move) {
        push_pair(j, pair);
        return true;
    }
    pair.balls[side] = children;
    if (!sift(j, pair, half))
        return false;
    pair.balls[side] = children + 1;
    return sift(j, pair, half);
}

/* For the pairs from `first` on. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool span_is_free(path_judge *j, size_t first, double middle, double half)
{
    const size_t end = j->pair_count;
    blend_coordinates(j->scene.robot, j->from, j->to, middle, j->q);
    if (palpa_find_link_poses(j->scene.robot, j->q, j->poses, NULL) != PALPA_OK)
        ck_abort_msg("a waypoint is not a set of coordinates");
    bool is_free = true;
    for (size_t i = first; i < end && is_free; i++)
        is_free = sift(j, j->pairs[i], half);
    if (is_free && j->pair_count > end)
        is_free = span_is_free(j, end, middle - half / 2, half / 2) &&
                  span_is_free(j, end, middle + half / 2, half / 2);
    j->pair_count = end;
    return is_free;
}

static bool keeps_limits(path_judge *j, const double *q)
{
    for (uint32_t link = 0; link < j->link_count; link++) {
        const palpa_joint_def *joint = &j->info->def.links[link].joint;
        const size_t at = j->info->first_coordinates[link];
        const bool is_ball = joint->type == PALPA_BALL_JOINT;
        if (at == PALPA_NO_LINK || !(is_ball || joint->type == PALPA_REVOLUTE_JOINT ||
                                     joint->type == PALPA_PRISMATIC_JOINT))
            continue;
        const double value = is_ball ? angle_between(q + at, (double[4]){1}) - 1e-12 : q[at];
        if (!(value <= joint->upper && (is_ball || value >= joint->lower))) {
            snprintf(j->fault, sizeof j->fault, "joint %u is past a limit, at %.17g", link, value);
            return false;
        }
    }
    return true;
}

const char *fault_of_path(path_judge *judge, const double *waypoints, size_t count)
{
    const size_t width = judge->info->coordinate_count;
    for (size_t i = 0; i < count; i++) {
        judge->from = waypoints + (i ? i - 1 : 0) * width;
        judge->to = waypoints + i * width;
        set_paces(judge);
        if (!keeps_limits(judge, judge->to) || !span_is_free(judge, 0, 0.5, 0.5)) {
            const size_t used = strlen(judge->fault);
            snprintf(judge->fault + used, sizeof judge->fault - used,
                     ", on the way to waypoint %zu", i);
            return judge->fault;
        }
    }
    return NULL;
}

static void assert_link_is_at(path_judge *j, const double *q, uint32_t link, palpa_pose pose,
                              bool turns_freely, double error)
{
    ck_assert_int_eq(palpa_find_link_poses(j->scene.robot, q, j->poses, NULL), PALPA_OK);
    const dvec at = dvec_at(j->poses[link].position, 0);
    ck_assert_double_le(dvec_length(dvec_sub(at, dvec_at(pose.position, 0))),
                        error * (dvec_length(at) + j->paces[link].length));
    if (!turns_freely)
        ck_assert_double_le(angle_between(j->poses[link].rotation, pose.rotation), error);
}

/* A whole turn of a joint without limits, or a quaternion's sign, makes no difference. */
static void assert_same_posture(path_judge *j, const double *q, const double *wanted)
{
    palpa_pose *poses = calloc(j->link_count, sizeof *poses);
    ck_assert_int_eq(palpa_find_link_poses(j->scene.robot, wanted, poses, NULL), PALPA_OK);
    for (uint32_t link = 0; link < j->link_count; link++)
        assert_link_is_at(j, q, link, poses[link], false, 1e-12);
    free(poses);
}

void assert_path_is_sound(path_judge *judge, const palpa_plan_def *def, const palpa_path *path)
{
    ck_assert_msg(path->outcome == PALPA_PATH_FOUND && path->count, "no path: %s", path->reason);
    ck_assert_uint_eq(path->width, judge->info->coordinate_count);
    const char *fault = fault_of_path(judge, path->waypoints, path->count);
    ck_assert_msg(!fault, "%s of %zu", fault, path->count);
    const double *last = path->waypoints + (path->count - 1) * path->width;
    assert_same_posture(judge, path->waypoints, def->start);
    if (def->goal)
        assert_same_posture(judge, last, def->goal);
    else
        assert_link_is_at(judge, last, def->link, def->pose, def->turns_freely, POSE_ERROR);
}
