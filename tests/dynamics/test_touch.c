/* Collision for layered bodies: the guard against brute force, and contacts against closed forms.
 */
#include <stdlib.h>
#include <string.h>

#include "collision/settle.h"
#include "dynamics/layered/touch.h"
#include "geometry/angle.h"
#include "palpa/shapes.h"
#include "palpa/skin_shapes.h"
#include "support/skins.h"
#include "support/vectors.h"

enum {
    MOST_PARTS = 4,
    REST = 2 /* after the start and the end */
};

#define THICKNESS 0.004F
#define REACH 0.008F

typedef struct part {
    pal_touch_surface surface;
    float *at[3];
    uint32_t *triangles, *bones;
} part;

typedef struct scene {
    part parts[MOST_PARTS];
    size_t count, nodes;
    pal_touch *touch;
    pal_touch_move move;
} scene;

static dvec point_of(const part *p, int when, size_t v)
{
    return (dvec){p->at[when][3 * v], p->at[when][3 * v + 1], p->at[when][3 * v + 2]};
}

static void put_point(part *p, int when, size_t v, dvec a)
{
    p->at[when][3 * v] = (float)a.x, p->at[when][3 * v + 1] = (float)a.y;
    p->at[when][3 * v + 2] = (float)a.z;
}

static part *add_part(scene *s, pal_touch_role role, const double *points, size_t point_count,
                      const uint32_t *triangles, size_t triangle_count)
{
    part *p = s->parts + s->count++;
    for (int when = 0; when < 3; when++) {
        p->at[when] = calloc(3 * point_count + 1, sizeof(float));
        for (size_t v = 0; v < point_count; v++)
            put_point(p, when, v, dvec_at(points, v));
    }
    p->triangles = calloc(3 * triangle_count + 1, sizeof *triangles);
    memcpy(p->triangles, triangles, 3 * triangle_count * sizeof *triangles);
    p->bones = calloc(point_count + 1, sizeof *p->bones);
    p->surface = (pal_touch_surface){role,        p->at[REST],    p->triangles,
                                     point_count, triangle_count, .first_node = s->nodes + 3,
                                     p->bones,    .self = true};
    s->nodes += role == PAL_TOUCH_SKIN ? point_count + 3 : 0;
    return p;
}

/* A sphere of radius 1/2, or a box or sheet of side 1, scaled and placed. */
static part *add_shape(scene *s, pal_touch_role role, palpa_shape shape, uint32_t cells,
                       double scale, palpa_pose pose)
{
    palpa_shape_def def = palpa_default_shape_def(shape);
    def.cells[0] = def.cells[1] = cells;
    def.cells[2] = shape == PALPA_SHEET ? 0 : cells;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    ck_assert_int_eq(palpa_place_mesh(&mesh, scale, pose, NULL), PALPA_OK);
    part *p =
        add_part(s, role, mesh.vertices, mesh.vertex_count, mesh.triangles, mesh.triangle_count);
    palpa_free_mesh(&mesh);
    return p;
}

static part *add_ball(scene *s, uint32_t cells, double x, double y, double z)
{
    return add_shape(s, PAL_TOUCH_SKIN, PALPA_SPHERE, cells, 1, palpa_pose_at(x, y, z));
}

static part *add_needle(scene *s, pal_touch_role role, dvec tip)
{
    const double points[] = {tip.x,     tip.y,         tip.z,         tip.x + 0.002,
                             tip.y,     tip.z - 1,     tip.x,         tip.y + 0.002,
                             tip.z - 1, tip.x - 0.002, tip.y - 0.002, tip.z - 1};
    const uint32_t triangles[] = {0, 1, 2, 0, 2, 3, 0, 3, 1};
    return add_part(s, role, points, 4, triangles, 3);
}

static void pose_part(part *p, int when, palpa_pose pose)
{
    const pal_transform by = pal_pose_transform(pose);
    for (size_t v = 0; v < p->surface.point_count; v++)
        put_point(p, when, v, pal_transform_point(&by, point_of(p, REST, v)));
}

static void open_scene(scene *s)
{
    pal_touch_surface surfaces[MOST_PARTS];
    for (size_t i = 0; i < s->count; i++)
        surfaces[i] = s->parts[i].surface;
    ASSERT_OK(test_context(), pal_create_touch(test_context(), surfaces, s->count, &s->touch));
}

static void upload(scene *s)
{
    if (!s->touch)
        open_scene(s);
    float *nodes = calloc(4 * s->nodes + 1, sizeof *nodes);
    for (int when = 0; when < 2; when++) {
        for (const part *p = s->parts; p < s->parts + s->count; p++)
            for (size_t v = 0; p->surface.role == PAL_TOUCH_SKIN && v < p->surface.point_count; v++)
                memcpy(nodes + 4 * (p->surface.first_node + v), p->at[when] + 3 * v,
                       3 * sizeof *nodes);
        ASSERT_OK(test_context(), pal_upload(test_context(), when ? &s->move.end : &s->move.start,
                                             (4 * s->nodes + 1) * sizeof *nodes, nodes));
    }
    free(nodes);
    for (size_t i = 0; i < s->count; i++)
        if (s->parts[i].surface.role == PAL_TOUCH_DEFORMING)
            pal_deform_touch(s->touch, i, s->parts[i].at[0], s->parts[i].at[1]);
}

static pal_touch_contacts find(scene *s)
{
    pal_touch_contacts found;
    upload(s);
    ASSERT_OK(test_context(), pal_find_touches(s->touch, s->move, THICKNESS, REACH, &found));
    for (size_t i = 1; i < found.count; i++)
        ck_assert_int_lt(pal_order_touches(found.contacts + i - 1, found.contacts + i), 0);
    return found;
}

static pal_touch_contacts guard(scene *s, float clearance)
{
    pal_touch_contacts found;
    upload(s);
    ASSERT_OK(test_context(), pal_guard_touches(s->touch, s->move, THICKNESS, clearance, &found));
    return found;
}

static void close_scene(scene *s)
{
    pal_destroy_touch(s->touch);
    pal_release(test_context(), &s->move.start);
    pal_release(test_context(), &s->move.end);
    for (part *p = s->parts; p < s->parts + s->count; p++) {
        for (int when = 0; when < 3; when++)
            free(p->at[when]);
        free(p->triangles);
        free(p->bones);
    }
}

static dvec normal_of(const pal_touch_contact *c)
{
    return (dvec){c->normal[0], c->normal[1], c->normal[2]};
}

static dvec vertex_of(const scene *s, const pal_touch_contact *c, int when, int k)
{
    return point_of(s->parts + c->surfaces[k > (c->kind == PALPA_EDGE_EDGE)], when, c->vertices[k]);
}

static double gap_of(const scene *s, const pal_touch_contact *c, int when)
{
    double gap = 0;
    for (int k = 0; k < 4; k++)
        gap += c->weights[k] * dvec_dot(normal_of(c), vertex_of(s, c, when, k));
    return gap;
}

/* Brute force */

typedef struct check {
    const scene *scene;
    pal_touch_contacts found;
    bool *seen;
    float clearance;
} check;

static bool hits(const check *c, const pal_touch_contact *pair)
{
    pal_approach a = {pair->kind == PALPA_EDGE_EDGE, .thickness = c->clearance};
    const double margin = 2 * c->clearance + 1e-9;
    dvec low[2] = {{1e9, 1e9, 1e9}, {1e9, 1e9, 1e9}};
    dvec high[2] = {dvec_scale(low[0], -1), dvec_scale(low[0], -1)};
    for (int k = 0; k < 4; k++) {
        const int side = k > a.edges;
        a.from[k] = vertex_of(c->scene, pair, 0, k), a.to[k] = vertex_of(c->scene, pair, 1, k);
        const dvec from = dvec_sub(a.from[k], a.from[0]), to = dvec_sub(a.to[k], a.to[0]);
        low[side] = dvec_min(low[side], dvec_min(from, to));
        high[side] = dvec_max(high[side], dvec_max(from, to));
    }
    const dvec gap = dvec_max(dvec_sub(low[0], high[1]), dvec_sub(low[1], high[0]));
    bool resting = false;
    return gap.x <= margin && gap.y <= margin && gap.z <= margin &&
           pal_settle(&a, 0, 1, &resting) <= 1;
}

static void check_pair(check *c, pal_touch_contact pair)
{
    const int second = pair.kind == PALPA_EDGE_EDGE ? 2 : 1;
    for (int k = second; k < 4 && pair.surfaces[0] == pair.surfaces[1]; k++)
        if (pair.vertices[k] == pair.vertices[0] || pair.vertices[k] == pair.vertices[second - 1])
            return;
    if (!hits(c, &pair))
        return;
    const pal_touch_contact *match =
        bsearch(&pair, c->found.contacts, c->found.count, sizeof pair, pal_order_touches);
    ck_assert_msg(match, "missed kind %u of surfaces %u, %u: vertices %u %u %u %u", pair.kind,
                  pair.surfaces[0], pair.surfaces[1], pair.vertices[0], pair.vertices[1],
                  pair.vertices[2], pair.vertices[3]);
    c->seen[match - c->found.contacts] = true;
}

static int by_ends(const void *a, const void *b)
{
    const uint32_t *x = a, *y = b;
    const int k = x[0] == y[0];
    return (x[k] > y[k]) - (x[k] < y[k]);
}

/* Each once, with its ends rising, in order. */
static uint32_t *list_edges(const part *p, size_t *count)
{
    const size_t corners = 3 * p->surface.triangle_count;
    uint32_t *edges = calloc(2 * corners + 1, sizeof *edges);
    for (size_t i = 0; i < corners; i++) {
        const uint32_t a = p->triangles[i], b = p->triangles[i - i % 3 + (i + 1) % 3];
        edges[2 * i] = a < b ? a : b, edges[2 * i + 1] = a < b ? b : a;
    }
    qsort(edges, corners, 2 * sizeof *edges, by_ends);
    *count = 0;
    for (size_t i = 0; i < corners; i++)
        if (i == 0 || by_ends(edges + 2 * (*count - 1), edges + 2 * i) != 0)
            memmove(edges + 2 * (*count)++, edges + 2 * i, 2 * sizeof *edges);
    return edges;
}

static void check_surfaces(check *c, uint32_t i, uint32_t j)
{
    const part *a = c->scene->parts + i, *b = c->scene->parts + j;
    for (uint32_t v = 0; v < a->surface.point_count; v++)
        for (uint32_t t = 0; t < b->surface.triangle_count; t++) {
            const uint32_t *f = b->triangles + 3 * (size_t)t;
            check_pair(c, (pal_touch_contact){
                              PALPA_VERTEX_FACE, {i, j}, {v, f[0], f[1], f[2]}, .triangle = t});
        }
    if (i > j)
        return;
    size_t counts[2];
    uint32_t *first = list_edges(a, counts), *second = list_edges(b, counts + 1);
    for (const uint32_t *e = first; e < first + 2 * counts[0]; e += 2)
        for (const uint32_t *f = second; f < second + 2 * counts[1]; f += 2)
            if (i < j || e[0] < f[0])
                check_pair(c, (pal_touch_contact){PALPA_EDGE_EDGE,
                                                  {i, j},
                                                  {e[0], e[1], f[0], f[1]},
                                                  .triangle = PALPA_NO_TRIANGLE});
    free(first);
    free(second);
}

/* The skins must come first. Returns how many pairs hit. */
static size_t check_guard(scene *s, float clearance)
{
    check c = {s, guard(s, clearance), .clearance = clearance};
    c.seen = calloc(c.found.count + 1, sizeof *c.seen);
    for (uint32_t i = 0; i < s->count; i++)
        for (uint32_t j = 0; j < s->count; j++)
            if (s->parts[i < j ? i : j].surface.role == PAL_TOUCH_SKIN)
                check_surfaces(&c, i, j);
    for (size_t i = 0; i < c.found.count; i++) {
        const pal_touch_contact *hit = c.found.contacts + i;
        ck_assert_msg(c.seen[i], "contact %zu is no hit", i);
        ck_assert_double_eq_tol(dvec_length(normal_of(hit)), 1, 1e-4);
    }
    free(c.seen);
    return c.found.count;
}

static palpa_pose random_pose(uint64_t *seed, double shift, double angle)
{
    const dvec axis = random_vector(seed, 1);
    palpa_pose pose = palpa_pose_turned((double[]){axis.x, axis.y, axis.z}, angle);
    dvec_put(pose.position, 0, random_vector(seed, shift));
    return pose;
}

static void shake(part *p, int when, uint64_t *seed, double size, uint32_t one_in)
{
    for (size_t v = 0; v < p->surface.point_count; v++)
        if (random_bits(seed) % one_in == 0)
            put_point(p, when, v, dvec_add(point_of(p, when, v), random_vector(seed, size)));
}

/* The guard */

START_TEST(guard_finds_a_tetrahedron_turning_inside_out)
{
    /* Every two of its triangles share a vertex, so all its pairs are orphans. */
    const double points[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0.25, 0.25, 1};
    const uint32_t triangles[] = {0, 2, 1, 0, 1, 3, 1, 2, 3, 2, 0, 3};
    scene s = {0};
    part *p = add_part(&s, PAL_TOUCH_SKIN, points, 4, triangles, 4);
    ck_assert_uint_eq(check_guard(&s, 0), 0);
    put_point(p, 1, 3, (dvec){0.25, 0.25, -3});
    ck_assert_uint_eq(check_guard(&s, 0), 1);
    const pal_touch_contact hit = guard(&s, 0).contacts[0];
    ck_assert_float_eq_tol(hit.time, 0.25F, 1e-5F);
    ck_assert_float_eq_tol(hit.normal[2], 1, 1e-6F);
    ck_assert_float_eq_tol(hit.end_gap, -3, 1e-5F);
    close_scene(&s);
}
END_TEST

/* Two balls, a wall of no thickness and a needle, from a creep to 100 diameters in one move. */
START_TEST(guard_matches_brute_force_in_a_jumble)
{
    uint64_t seed = 100 + (uint64_t)_i;
    scene s = {0};
    part *balls[2] = {add_ball(&s, 4, 0, 0, 0.51), add_ball(&s, 3, 1.01, 0, 0.52)};
    part *wall = add_shape(&s, _i % 2 ? PAL_TOUCH_OBSTACLE : PAL_TOUCH_DEFORMING, PALPA_SHEET,
                           _i % 3 ? 7 : 1, _i % 4 ? 4 : 300, palpa_pose_at(0, 0, 0));
    part *needle = add_needle(&s, PAL_TOUCH_DEFORMING, (dvec){0.05, 0.03, 0.005});
    size_t total = 0;
    static const double speeds[] = {0.01, 0.05, 0.3, 2, 100};
    for (size_t k = 0; k < PAL_LENGTH(speeds); k++) {
        for (int i = 0; i < 2; i++) {
            pose_part(balls[i], 1, random_pose(&seed, speeds[k], fmin(speeds[k], 3)));
            shake(balls[i], 1, &seed, 0.3, 16);
        }
        pose_part(needle, 1, random_pose(&seed, speeds[k], 0.1));
        if (wall->surface.role == PAL_TOUCH_DEFORMING)
            shake(wall, 1, &seed, 0.02, 2);
        total += check_guard(&s, k % 2 ? 0 : THICKNESS / 8);
    }
    ck_assert_uint_gt(total, 50);
    close_scene(&s);
}
END_TEST

/* Far away, a vertex has few places to be, and many pairs touch exactly. */
START_TEST(guard_matches_brute_force_far_away_and_in_miniature)
{
    uint64_t seed = 700 + (uint64_t)_i;
    const double scale = _i % 2 ? 1e-6 : 1, away = _i < 2 ? 30 : 20000;
    scene s = {0};
    part *ball = add_shape(&s, PAL_TOUCH_SKIN, PALPA_SPHERE, 3, scale, palpa_pose_at(0, 0, 0));
    add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_SHEET, 4, 2 * scale,
              palpa_pose_at(away * scale, -away * scale, (away - 0.51) * scale));
    const palpa_pose pose = palpa_pose_at(away * scale, -away * scale, away * scale);
    open_scene(&s);
    pal_pose_touch(s.touch, 0, &pose, &pose);
    size_t total = 0;
    for (int trial = 1; trial <= 4; trial++) {
        pose_part(ball, 0, pose);
        pose_part(ball, 1, pose);
        shake(ball, 1, &seed, 0.1 * trial * scale, 2);
        total += check_guard(&s, 0);
    }
    ck_assert_uint_gt(total, 10);
    close_scene(&s);
}
END_TEST

/* The bones' poses clear calm parts of a skin unseen: they must hide no fold, right or wrong. */
START_TEST(guard_matches_brute_force_on_a_posed_skin)
{
    uint64_t seed = 200 + (uint64_t)_i;
    scene s = {0};
    part *p = add_shape(&s, PAL_TOUCH_SKIN, _i % 2 ? PALPA_BOX : PALPA_SPHERE, 6, 1,
                        palpa_pose_at(0, 0, 0));
    p->surface.bone_count = 2;
    for (size_t v = 0; v < p->surface.point_count; v++)
        p->bones[v] = point_of(p, REST, v).x > 0.3;
    open_scene(&s);
    size_t total = 0;
    static const double turns[] = {0.01, 0.3, 1.5, 2.8, 3.1};
    for (size_t k = 0; k < PAL_LENGTH(turns); k++) {
        const palpa_pose start = random_pose(&seed, 5, 0), end = random_pose(&seed, 5, turns[k]);
        pose_part(p, 0, start);
        pose_part(p, 1, end);
        /* A few vertices slide within the surface, to beyond their neighbours or nearly. */
        for (int i = 0; i < 6; i++) {
            const uint32_t *f = p->triangles + 3 * (random_bits(&seed) % p->surface.triangle_count);
            const dvec across =
                dvec_scale(dvec_add(point_of(p, 1, f[1]), point_of(p, 1, f[2])), 0.5);
            const dvec way = dvec_scale(dvec_sub(across, point_of(p, 1, f[0])), 0.7 + 0.2 * i);
            put_point(p, 1, f[0], dvec_add(point_of(p, 1, f[0]), way));
        }
        const palpa_pose wrong = random_pose(&seed, 1, 1);
        pal_pose_touch(s.touch, 0, (palpa_pose[]){start, start},
                       (palpa_pose[]){end, k % 2 ? wrong : end});
        total += check_guard(&s, THICKNESS / 8);
    }
    ck_assert_uint_gt(total, 10);
    close_scene(&s);
}
END_TEST

/* At full size the collider stands in for brute force. The floor has 146K triangles. */
START_TEST(guard_matches_the_collider_on_a_crumpled_runner)
{
    palpa_context *context = test_context();
    const palpa_skin_shape_def def = palpa_default_skin_shape_def(PALPA_RUNNER_SKIN);
    palpa_skin *skin = NULL;
    ck_assert_int_eq(palpa_make_skin(&def, &skin, NULL, NULL), PALPA_OK);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    uint64_t seed = 500;
    scene s = {0};
    part *runner = add_part(&s, PAL_TOUCH_SKIN, info->surface.vertices, info->node_count,
                            info->surface.triangles, info->triangle_count);
    runner->surface.bone_count = info->bone_count;
    for (size_t v = 0; v < info->node_count; v++)
        runner->bones[v] = info->bones[PALPA_NODE_BONES * v];
    add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_SHEET, 270, 1.5, palpa_pose_at(0, 0, -0.01));
    pose_part(runner, 1, palpa_pose_at(0.02, 0, -0.02));
    shake(runner, 1, &seed, 0.05, 20);
    const pal_touch_contacts found = guard(&s, 0);

    palpa_object objects[2] = {{.self = true}};
    for (size_t i = 0; i < 2; i++) {
        const pal_touch_surface *surface = &s.parts[i].surface;
        ASSERT_OK(context, palpa_create_hierarchy(
                               context, palpa_floats(surface->points, surface->point_count),
                               palpa_indices(surface->triangles, surface->triangle_count),
                               &objects[i].mesh));
    }
    objects[0].end = palpa_floats(runner->at[1], info->node_count);
    palpa_collider *collider = NULL;
    palpa_impacts impacts = {0};
    ASSERT_OK(context, palpa_create_collider(context, &collider));
    ASSERT_OK(context, palpa_find_impacts(collider, objects, 2, NULL, &impacts));
    ck_assert_uint_gt(impacts.hit_count, 1000);
    ck_assert_uint_eq(found.count, impacts.hit_count);
    for (size_t i = 0; i < found.count; i++) {
        ck_assert_mem_eq(found.contacts[i].vertices, impacts.hits[i].vertices,
                         sizeof impacts.hits->vertices);
        ck_assert_float_eq_tol(found.contacts[i].time, impacts.hits[i].time, 1e-3F);
    }
    palpa_free_impacts(&impacts);
    palpa_destroy_collider(collider);
    palpa_destroy_hierarchy(objects[0].mesh);
    palpa_destroy_hierarchy(objects[1].mesh);
    palpa_destroy_skin(skin);
    close_scene(&s);
}
END_TEST

START_TEST(guard_times_a_posed_wall_that_sweeps_through)
{
    scene s = {0};
    add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_SHEET, 1, 4, palpa_pose_at(0, 0, 0));
    add_ball(&s, 4, 0, 0, 10.5);
    ck_assert_uint_eq(guard(&s, 0).count, 0);
    const palpa_pose start = palpa_pose_at(0, 0, 0), end = palpa_pose_at(0, 0, 40);
    pal_pose_touch(s.touch, 0, &start, &end);
    const pal_touch_contacts found = guard(&s, 0);
    float first = 1;
    for (size_t i = 0; i < found.count; i++) {
        first = fminf(first, found.contacts[i].time);
        ck_assert_float_eq_tol(found.contacts[i].carried[2], 40, 1e-4F);
    }
    ck_assert_float_eq_tol(first, 0.25F, 1e-6F);
    pal_pose_touch(s.touch, 0, &end, &end);
    ck_assert_uint_eq(guard(&s, 0).count, 0);
    close_scene(&s);
}
END_TEST

/* Contacts */

/* However fine the floor and however fast the slide, each low node gets one upright contact. */
START_TEST(nodes_get_one_contact_with_a_floor)
{
    static const uint32_t cells[] = {1, 9, 150};
    scene s = {0};
    part *ball = add_ball(&s, 10, 0, 0, 0.505);
    add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_SHEET, cells[_i % 3], 4, palpa_pose_at(0, 0, 0));
    pose_part(ball, 1, palpa_pose_at(_i < 3 ? 0.001 : 0.7, _i < 3 ? 0 : 0.2, -0.1));
    const pal_touch_contacts found = find(&s);
    size_t expected = 0;
    for (size_t v = 0; v < ball->surface.point_count; v++) {
        if (point_of(ball, 1, v).z > REACH)
            continue;
        ck_assert_uint_lt(expected, found.count);
        const pal_touch_contact *c = found.contacts + expected++;
        ck_assert_uint_eq(c->vertices[0], v);
        ck_assert_float_eq_tol(c->normal[2], 1, 1e-5F);
        ck_assert_double_eq_tol(c->gap, point_of(ball, 0, v).z, 1e-5);
        ck_assert_double_eq_tol(c->end_gap, point_of(ball, 1, v).z, 1e-5);
    }
    ck_assert_uint_gt(expected, 20);
    ck_assert_uint_eq(found.count, expected);
    close_scene(&s);
}
END_TEST

/* Two blocks that abut, or overlap, make one floor. What slides over the join, pressed in or at
 * rest within the thickness, must get no contact that leans against it. */
START_TEST(a_join_between_obstacles_catches_nothing)
{
    uint64_t seed = 400 + (uint64_t)_i;
    scene s = {0};
    part *skin = add_shape(&s, PAL_TOUCH_SKIN, _i % 2 ? PALPA_BOX : PALPA_SPHERE, 12, 1,
                           palpa_pose_at(0, 0, 0.5));
    add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_BOX, 1, 4, palpa_pose_at(-2, 0, -2));
    add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_BOX, 5, 4, palpa_pose_at(_i < 2 ? 2 : 1.9, 0.1, -2));
    for (int trial = 0; trial < 40; trial++) {
        const double x = random_between(&seed, -0.4, 0.1),
                     z = THICKNESS * random_between(&seed, 0.3, 2);
        const double slide = random_between(&seed, 0, 0.5);
        pose_part(skin, 0, palpa_pose_at(x, 0, z));
        pose_part(skin, 1, palpa_pose_at(x + slide, 0.01, z - (trial % 2 ? 0 : slide * 0.1)));
        const pal_touch_contacts found = find(&s);
        ck_assert_uint_gt(found.count, 0);
        for (size_t i = 0; i < found.count; i++)
            ck_assert_float_gt(fabsf(found.contacts[i].normal[2]), 0.999F);
    }
    close_scene(&s);
}
END_TEST

START_TEST(a_floor_does_not_hide_what_rises_through_it)
{
    scene s = {0};
    add_shape(&s, PAL_TOUCH_SKIN, PALPA_BOX, 1, 1, palpa_pose_at(0, 0, 0.503));
    add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_SHEET, 1, 4, palpa_pose_at(0, 0, 0));
    part *needle = add_needle(&s, PAL_TOUCH_DEFORMING, (dvec){0.3, 0.1, -0.001});
    ck_assert_uint_eq(find(&s).count, 4);
    pose_part(needle, 1, palpa_pose_at(0, 0, 0.01));
    const pal_touch_contacts found = find(&s);
    ck_assert_uint_eq(found.count, 5);
    ck_assert_uint_eq(found.contacts[4].surfaces[0], 2);
    ck_assert_float_eq_tol(found.contacts[4].carried[2], 0.01F, 1e-6F);
    close_scene(&s);
}
END_TEST

START_TEST(a_node_in_a_corner_gets_three_contacts)
{
    scene s = {0};
    const part *box =
        add_shape(&s, PAL_TOUCH_SKIN, PALPA_BOX, 1, 0.2, palpa_pose_at(0.395, 0.395, 0.395));
    add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_BOX, 5, 1, palpa_pose_at(0, 0, 0));
    const pal_touch_contacts found = find(&s);
    dvec sum = {0};
    for (size_t i = 0; i < found.count; i++) {
        const dvec node = point_of(box, 0, found.contacts[i].vertices[0]);
        ck_assert_uint_eq(found.contacts[i].surfaces[0], 0);
        ck_assert_float_eq_tol(found.contacts[i].distance, 0.005F, 1e-6F);
        if (node.x + node.y + node.z > 1.4)
            sum = dvec_add(sum, normal_of(found.contacts + i));
    }
    ck_assert_uint_eq(found.count, 12); /* four nodes on each wall */
    ck_assert_double_lt(dvec_length(dvec_add(sum, (dvec){1, 1, 1})), 1e-5);
    close_scene(&s);
}
END_TEST

START_TEST(a_needle_between_nodes_gets_a_contact)
{
    scene s = {0};
    part *box = add_shape(&s, PAL_TOUCH_SKIN, PALPA_BOX, 1, 1, palpa_pose_at(0, 0, 0.6));
    add_needle(&s, PAL_TOUCH_OBSTACLE, (dvec){0.3, 0.1, 0});
    pose_part(box, 1, palpa_pose_at(0, 0, -0.2));
    const pal_touch_contacts found = find(&s);
    ck_assert_uint_eq(found.count, 1);
    const palpa_contact c = pal_touch_as_contact(found.contacts);
    ck_assert(c.kind == PALPA_VERTEX_FACE && c.objects[0] == 1 && c.objects[1] == 0);
    ck_assert(c.vertices[0][0] == 0 && c.vertices[0][1] == PALPA_NO_VERTEX);
    ck_assert_float_eq_tol(c.normal[2], -1, 1e-6F);
    dvec under = {0};
    for (int k = 0; k < 3; k++) {
        ck_assert_uint_eq(c.vertices[1][k], box->triangles[3 * c.triangle + k]);
        under = dvec_add(under, dvec_scale(point_of(box, 0, c.vertices[1][k]), c.weights[1][k]));
    }
    ck_assert_double_lt(dvec_length(dvec_sub(under, (dvec){0.3, 0.1, 0.1})), 1e-5);
    ck_assert_double_lt(fabs(c.points[0][0] - 0.3) + fabsf(c.points[0][2]), 1e-5);
    close_scene(&s);
}
END_TEST

/* Shifts the end of the first skin, as a whole, until it keeps to the contacts. */
static void obey(scene *s, pal_touch_contacts found)
{
    part *p = s->parts;
    for (size_t turn = 0; turn < 50 * found.count; turn++) {
        const pal_touch_contact *c = found.contacts + turn % found.count;
        const double lack = fmax(c->thickness - gap_of(s, c, 1), 0);
        const dvec push = dvec_scale(normal_of(c), c->surfaces[0] == 0 ? lack : -lack);
        for (size_t v = 0; lack > 0 && v < p->surface.point_count; v++)
            put_point(p, 1, v, dvec_add(point_of(p, 1, v), push));
    }
}

/* A coarse ball is dropped on a ridge, on stairs, in a bowl, on a fine dome or on another skin. The
 * contacts alone, with no word from the guard, must stop it, and not before it has arrived. */
START_TEST(contacts_alone_keep_a_ball_out)
{
    uint64_t seed = 300 + (uint64_t)_i;
    scene s = {0};
    part *ball = add_ball(&s, 3, 0, 0, 0);
    if (_i == 0)
        add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_BOX, 1, 2,
                  (palpa_pose){{0, 0, -2.1}, {pal_cos(PAL_PI / 8), pal_sin(PAL_PI / 8), 0, 0}});
    for (int k = 0; k < 3 && _i == 1; k++)
        add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_BOX, 2, 2,
                  palpa_pose_at(0.7 + 0.3 * k, 0, -1.9 + 0.15 * k));
    if (_i == 2)
        add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_SPHERE, 20, 1.5, palpa_pose_at(0, 0, 0));
    if (_i > 2)
        add_shape(&s, _i == 3 ? PAL_TOUCH_OBSTACLE : PAL_TOUCH_SKIN, PALPA_SPHERE, _i == 3 ? 30 : 4,
                  1, palpa_pose_at(0, 0, -1.1));
    size_t stopped = 0;
    for (int trial = 0; trial < 8; trial++) {
        pose_part(ball, 1, random_pose(&seed, 0.04, random_between(&seed, 0, 3)));
        pal_touch_contacts found = {0};
        for (int step = 0; step < 30; step++) {
            for (size_t v = 0; v < ball->surface.point_count; v++) {
                put_point(ball, 0, v, point_of(ball, 1, v));
                put_point(ball, 1, v, dvec_add(point_of(ball, 0, v), (dvec){0, 0, -0.015}));
            }
            found = find(&s);
            for (size_t i = 0; i < found.count; i++)
                ck_assert_double_eq_tol(found.contacts[i].gap, gap_of(&s, found.contacts + i, 0),
                                        1e-5);
            obey(&s, found);
            stopped += step == 29 && found.count > 0;
            ck_assert_uint_eq(guard(&s, 0).count, 0);
        }
    }
    ck_assert_uint_eq(stopped, 8);
    close_scene(&s);
}
END_TEST

/* A ball that is squashed flat meets itself, but its neighbouring parts never do. */
START_TEST(a_skin_meets_itself_and_can_be_switched_off)
{
    scene s = {0};
    part *ball = add_ball(&s, 8, 0, 0, 0);
    ck_assert_uint_eq(find(&s).count, 0);
    for (size_t v = 0; v < ball->surface.point_count; v++) {
        const dvec p = point_of(ball, REST, v);
        const double pinch = 1 - 1.1 * fmax(1 - 8 * (p.x * p.x + p.y * p.y), 0);
        put_point(ball, 1, v, (dvec){p.x + 0.01 * p.z, p.y, p.z * pinch});
    }
    const pal_touch_contacts found = find(&s);
    ck_assert_uint_gt(found.count, 1);
    for (size_t i = 0; i < found.count; i++) {
        const pal_touch_contact *c = found.contacts + i;
        ck_assert_double_lt(vertex_of(&s, c, REST, 0).z * vertex_of(&s, c, REST, 3).z, -0.1);
        ck_assert_double_gt(vertex_of(&s, c, REST, 0).z * c->normal[2], 0.3);
    }
    pal_switch_touch(s.touch, 0, 0, false);
    ck_assert_uint_eq(find(&s).count + guard(&s, 0).count, 0);
    pal_switch_touch(s.touch, 0, 0, true);
    ck_assert_uint_gt(guard(&s, 0).count, 0);
    close_scene(&s);
}
END_TEST

/* Two balls overlap. They slide within each other freely, and are still guarded elsewhere. */
START_TEST(a_skin_is_left_alone_only_where_it_crosses_at_rest)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_SPHERE);
    def.cells[0] = def.cells[1] = def.cells[2] = 8;
    palpa_mesh ball;
    ck_assert_int_eq(palpa_make_shape(&def, &ball, NULL), PALPA_OK);
    palpa_mesh both = join_meshes(&ball, &ball, (dvec){0.6, 0.011, 0.017});
    scene s = {0};
    part *p = add_part(&s, PAL_TOUCH_SKIN, both.vertices, both.vertex_count, both.triangles,
                       both.triangle_count);
    for (size_t v = 0; v < ball.vertex_count; v++)
        put_point(p, 1, v, dvec_add(point_of(p, REST, v), (dvec){-0.03, 0.02, 0}));
    ck_assert_uint_eq(guard(&s, THICKNESS / 8).count, 0);
    ck_assert_uint_eq(find(&s).count, 0);

    for (size_t v = 0; v < ball.vertex_count; v++) {
        const dvec at = point_of(p, REST, v);
        put_point(p, 1, v, at.x < -0.3 ? (dvec){at.x + 0.01 * at.z, at.y, -0.1 * at.z} : at);
    }
    ck_assert_uint_gt(check_guard(&s, 0), 10);
    close_scene(&s);
    palpa_free_mesh(&ball);
    palpa_free_mesh(&both);
}
END_TEST

/* A tube of needles, each as long as the tube is wide, has 50M pairs within that length. */
START_TEST(needles_are_surveyed_by_their_width)
{
    const uint32_t around = 5000;
    double *points = calloc(around, 6 * sizeof *points);
    uint32_t *triangles = calloc(around, 6 * sizeof *triangles);
    for (uint32_t i = 0; i < around; i++) {
        const uint32_t a = 2 * i, b = 2 * ((i + 1) % around),
                       quad[6] = {a, b, a + 1, b, b + 1, a + 1};
        const double angle = 2 * PAL_PI * i / around;
        dvec_put(points, a, (dvec){pal_cos(angle), pal_sin(angle), 0});
        dvec_put(points, a + 1, (dvec){pal_cos(angle), pal_sin(angle), 4});
        memcpy(triangles + 6 * (size_t)i, quad, sizeof quad);
    }
    scene s = {0};
    add_part(&s, PAL_TOUCH_SKIN, points, 2 * (size_t)around, triangles, 2 * (size_t)around);
    ck_assert_uint_eq(guard(&s, 0).count, 0);
    close_scene(&s);
    free(points);
    free(triangles);
}
END_TEST

START_TEST(groups_and_empty_surfaces_give_no_contacts)
{
    scene s = {0};
    add_part(&s, PAL_TOUCH_SKIN, (double[3]){0}, 0, (uint32_t[3]){0}, 0);
    part *ball = add_ball(&s, 2, 0, 0, 0.502);
    ball->surface.groups = 2, ball->surface.self = false;
    add_part(&s, PAL_TOUCH_DEFORMING, (double[3]){0}, 1, (uint32_t[3]){0}, 0);
    add_shape(&s, PAL_TOUCH_OBSTACLE, PALPA_SHEET, 1, 4, palpa_pose_at(0.1, 0, 0))
        ->surface.ignores = 6;
    ck_assert_uint_eq(find(&s).count, 0);
    pal_switch_touch(s.touch, 3, 1, true);
    ck_assert_uint_eq(find(&s).count, 1);

    pal_switch_touch(s.touch, 1, 1, true);
    shake(ball, 1, &(uint64_t){600}, 0.5, 1);
    pal_switch_touch(s.touch, 1, 3, false);
    ck_assert_uint_eq(guard(&s, 0).count, 0);
    close_scene(&s);
}
END_TEST

START_TEST(bad_input_is_refused)
{
    palpa_context *context = test_context();
    scene s = {0};
    part *ball = add_ball(&s, 2, 0, 0, 0);
    pal_touch_contacts found;
    ball->at[1][4] = NAN;
    upload(&s);
    ck_assert_int_eq(pal_guard_touches(s.touch, s.move, 1, 0, &found), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(context), "not finite");
    pose_part(ball, 1, palpa_pose_at(0, 0, 1));
    ck_assert_uint_eq(guard(&s, 0).count, 0);
    ck_assert_int_eq(pal_guard_touches(s.touch, s.move, 1, 2, &found), PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(pal_find_touches(s.touch, s.move, 0, 1, &found), PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(pal_find_touches(s.touch, (pal_touch_move){0}, 1, 1, &found),
                     PALPA_INVALID_ARGUMENT);

    pal_touch *refused = NULL;
    ball->bones[1] = 1;
    ck_assert_int_eq(pal_create_touch(context, &ball->surface, 1, &refused),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(context), "vertex 1 has bone 1");
    ball->triangles[4] = 999;
    ck_assert_int_eq(pal_create_touch(context, &ball->surface, 1, &refused),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(context), "triangle 1 uses vertex 999");
    close_scene(&s);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small");
    tcase_add_test(small, guard_finds_a_tetrahedron_turning_inside_out);
    tcase_add_test(small, a_needle_between_nodes_gets_a_contact);

    TCase *guards = add_group(suite, "guard");
    tcase_add_loop_test(guards, guard_matches_brute_force_in_a_jumble, 0, 6);
    tcase_add_loop_test(guards, guard_matches_brute_force_on_a_posed_skin, 0, 4);
    tcase_add_loop_test(guards, guard_matches_brute_force_far_away_and_in_miniature, 0, 4);
    tcase_add_test(guards, guard_matches_the_collider_on_a_crumpled_runner);
    tcase_add_test(guards, a_skin_is_left_alone_only_where_it_crosses_at_rest);
    tcase_add_test(guards, needles_are_surveyed_by_their_width);
    tcase_add_test(guards, guard_times_a_posed_wall_that_sweeps_through);

    TCase *contacts = add_group(suite, "contacts");
    tcase_add_loop_test(contacts, nodes_get_one_contact_with_a_floor, 0, 6);
    tcase_add_loop_test(contacts, a_join_between_obstacles_catches_nothing, 0, 4);
    tcase_add_test(contacts, a_floor_does_not_hide_what_rises_through_it);
    tcase_add_test(contacts, a_node_in_a_corner_gets_three_contacts);
    tcase_add_loop_test(contacts, contacts_alone_keep_a_ball_out, 0, 5);
    tcase_add_test(contacts, a_skin_meets_itself_and_can_be_switched_off);
    tcase_add_test(contacts, groups_and_empty_surfaces_give_no_contacts);
    tcase_add_test(contacts, bad_input_is_refused);
}
