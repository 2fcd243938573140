/* The planes between two skins, against closed forms and brute force. */
#include <stdlib.h>

#include "haptics/approach.h"
#include "palpa/shapes.h"
#include "support/support.h"

#define REAL_IS_DOUBLE
#include "common/closest.h"

enum {
    ROOM = 48
};

typedef struct answer {
    size_t count;
    pal_approach found[ROOM];
} answer;

static const dvec up = {0, 0, 1}, still = {0, 0, 0};

static palpa_mesh make(palpa_shape shape, dvec size, uint32_t cells, dvec center)
{
    palpa_shape_def def = palpa_default_shape_def(shape);
    dvec_put(def.extent, 0, size);
    def.radius = size.x;
    def.cells[0] = def.cells[1] = cells, def.cells[2] = shape == PALPA_SHEET ? 0 : cells;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    for (size_t v = 0; v < mesh.vertex_count; v++)
        dvec_put(mesh.vertices, v, dvec_add(dvec_at(mesh.vertices, v), center));
    return mesh;
}

static palpa_mesh box(dvec low, dvec high, uint32_t cells)
{
    return make(PALPA_BOX, dvec_sub(high, low), cells, dvec_scale(dvec_add(low, high), 0.5));
}

/* It has a vertex at each end of each axis. */
static palpa_mesh ball(double radius, dvec center)
{
    return make(PALPA_SPHERE, (dvec){radius, radius, radius}, 12, center);
}

static palpa_mesh sheet(uint32_t cells)
{
    return make(PALPA_SHEET, (dvec){0.1, 0.1, 1}, cells, still);
}

/* A tool of each kind, whose lowest point is at the origin: a needle, a cube and a ball. */
static palpa_mesh tool(int kind)
{
    if (kind == 2)
        return ball(0.01, (dvec){0, 0, 0.01});
    palpa_mesh mesh = box((dvec){-0.005, -0.005, 0}, (dvec){0.005, 0.005, 0.01}, 1);
    for (double *p = mesh.vertices; kind == 0 && p < mesh.vertices + 3 * mesh.vertex_count; p += 3)
        p[0] *= 20 * p[2], p[1] *= 20 * p[2];
    return mesh;
}

/* Open at both ends, and along z. */
static palpa_mesh tube(double radius, double length, uint32_t cells)
{
    palpa_mesh mesh = sheet(cells);
    for (double *p = mesh.vertices; p < mesh.vertices + 3 * mesh.vertex_count; p += 3) {
        const double angle = p[0] > 0.0499 ? -M_PI : 20 * M_PI * p[0];
        p[2] = 10 * length * p[1], p[0] = radius * cos(angle), p[1] = radius * sin(angle);
    }
    return mesh;
}

/* Frees both. Each triangle gets vertices of its own, and every third is flipped. */
static palpa_mesh soup(palpa_mesh a, palpa_mesh b)
{
    const size_t count = a.triangle_count + b.triangle_count;
    palpa_mesh mesh = {.vertices = calloc(count, 9 * sizeof(double)),
                       .triangles = calloc(count, 3 * sizeof(uint32_t)),
                       .vertex_count = 3 * count,
                       .triangle_count = count};
    ck_assert(mesh.vertices && mesh.triangles);
    for (uint32_t i = 0; i < 3 * count; i++) {
        const size_t split = 3 * a.triangle_count;
        dvec_put(mesh.vertices, i,
                 i < split ? dvec_at(a.vertices, a.triangles[i])
                           : dvec_at(b.vertices, b.triangles[i - split]));
        mesh.triangles[i] = i % 9 < 2 ? i + 1 - 2 * (i % 9) : i;
    }
    palpa_free_mesh(&a);
    palpa_free_mesh(&b);
    return mesh;
}

typedef struct couple {
    palpa_mesh meshes[2];
    pal_skin *skins[2];
    pal_approach_query query;
} couple;

static couple open_couple(palpa_mesh first, palpa_mesh second)
{
    couple c = {.meshes = {first, second}, .query = {.range = 0.01, .turn = 0.1}};
    for (int side = 0; side < 2; side++) {
        const palpa_mesh *m = &c.meshes[side];
        ck_assert_int_eq(pal_create_skin(m->vertices, m->vertex_count, m->triangles,
                                         m->triangle_count, &c.skins[side], NULL),
                         PALPA_OK);
        c.query.skins[side] = c.skins[side];
        c.query.poses[side] = palpa_pose_at(0, 0, 0);
    }
    return c;
}

static void close_couple(couple *c)
{
    for (int side = 0; side < 2; side++) {
        pal_destroy_skin(c->skins[side]);
        palpa_free_mesh(&c->meshes[side]);
    }
}

static dvec placed(palpa_pose pose, dvec point)
{
    const pal_transform transform = pal_pose_transform(pose);
    return pal_transform_point(&transform, point);
}

static palpa_pose pose_of(dvec position, dvec axis, double angle)
{
    palpa_pose pose = palpa_pose_turned((double[]){axis.x, axis.y, axis.z}, angle);
    dvec_put(pose.position, 0, position);
    return pose;
}

/* The gap of a plane, with side 0 at that pose. */
static double gap_at(const couple *c, const pal_approach *a, palpa_pose pose)
{
    return dvec_dot(a->normal, dvec_sub(placed(pose, a->side[0].local),
                                        placed(c->query.poses[1], a->side[1].local)));
}

/* Checks what holds for every answer. */
static answer ask(const couple *c)
{
    answer s;
    s.count = pal_find_approaches(&c->query, s.found, ROOM);
    bool is_sound = true;
    for (const pal_approach *a = s.found; a < s.found + s.count; a++) {
        is_sound &= a->gap >= (a > s.found ? a[-1].gap : 0) && a->gap <= c->query.range;
        is_sound &= fabs(dvec_length(a->normal) - 1) < 1e-12;
        is_sound &= fabs(gap_at(c, a, c->query.poses[0]) - a->gap) < 1e-12;
        for (int side = 0; side < 2; side++) {
            const pal_site *site = &a->side[side];
            dvec rest = site->local;
            for (int k = 0; k < 3 && site->vertex[k] != PALPA_NO_VERTEX; k++)
                rest = dvec_sub(rest, dvec_scale(dvec_at(c->meshes[side].vertices, site->vertex[k]),
                                                 site->weight[k]));
            is_sound &= dvec_length(rest) < 1e-12;
        }
    }
    ck_assert(is_sound);
    return s;
}

static answer ask_at(couple *c, dvec position, dvec travel)
{
    dvec_put(c->query.poses[0].position, 0, position);
    c->query.travel = travel;
    return ask(c);
}

static size_t count_facing(const answer *s, dvec normal)
{
    size_t count = 0;
    for (size_t i = 0; i < s->count; i++)
        count += dvec_length(dvec_sub(s->found[i].normal, normal)) < 1e-3;
    return count;
}

/* The share of a shift after which the first plane closes, or infinity. */
static double first_crossing(const answer *s, dvec shift)
{
    double first = INFINITY;
    for (size_t i = 0; i < s->count; i++)
        if (dvec_dot(s->found[i].normal, shift) < 0)
            first = fmin(first, -s->found[i].gap / dvec_dot(s->found[i].normal, shift));
    return first;
}

static vec3 *corners_of(const palpa_mesh *mesh, palpa_pose pose)
{
    vec3 *corners = calloc(mesh->triangle_count, 3 * sizeof *corners);
    ck_assert(corners);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const dvec p = placed(pose, dvec_at(mesh->vertices, mesh->triangles[i]));
        corners[i] = make3(p.x, p.y, p.z);
    }
    return corners;
}

static double girth(const vec3 *t)
{
    return fmax(length3(sub3(t[1], t[0])), length3(sub3(t[2], t[0])));
}

/* Over all pairs of triangles, which must not cross. */
static double distance_at(const couple *c, palpa_pose pose)
{
    vec3 *first = corners_of(&c->meshes[0], pose);
    vec3 *second = corners_of(&c->meshes[1], c->query.poses[1]);
    double least = INFINITY, widest = 0;
    for (size_t t = 0; t < c->meshes[0].triangle_count; t++)
        widest = fmax(widest, girth(first + 3 * t));
    for (const vec3 *b = second; b < second + 3 * c->meshes[1].triangle_count; b += 3) {
        const double reach = least + widest + girth(b);
        for (const vec3 *a = first; a < first + 3 * c->meshes[0].triangle_count; a += 3)
            for (int i = 0; i < 3 && length3(sub3(a[0], b[0])) < reach; i++) {
                closest near = nearer(point_to_triangle(a[i], b[0], b[1], b[2]),
                                      point_to_triangle(b[i], a[0], a[1], a[2]));
                for (int j = 0; j < 3; j++)
                    near = nearer(near,
                                  segment_to_segment(a[i], a[(i + 1) % 3], b[j], b[(j + 1) % 3]));
                least = lesser(least, sqrt(near.squared));
            }
    }
    free(first);
    free(second);
    return least;
}

static dvec random_vector(uint64_t *seed, double size)
{
    dvec a;
    a.x = random_between(seed, -size, size), a.y = random_between(seed, -size, size);
    a.z = random_between(seed, -size, size);
    return a;
}

/* A thin box, a fine sheet, and two boxes side by side whose cells do not match. */
static palpa_mesh flat_floor(int kind)
{
    if (kind == 0)
        return box((dvec){-0.1, -0.1, -0.001}, (dvec){0.1, 0.1, 0}, 1);
    if (kind == 1)
        return sheet(50);
    return soup(box((dvec){-0.05, -0.05, -0.002}, (dvec){0, 0.05, 0}, 3),
                box((dvec){0, -0.04, -0.003}, (dvec){0.05, 0.06, 0}, 4));
}

/* Case T2. The steps land on seams, edges and vertices, and just beside them. */
START_TEST(sliding_on_a_flat_floor_meets_only_its_plane)
{
    couple c = open_couple(tool(_i % 3), flat_floor(_i / 3));
    for (int step = -20; step <= 20; step++) {
        const double x = 0.0005 * step + (step % 3) * 1e-8, gap = step % 2 ? 1e-7 : 1e-4;
        const dvec travel = step % 4 ? (dvec){0.005, 0.005, -0.001} : still;
        const answer s = ask_at(&c, (dvec){x, x, gap}, travel);
        ck_assert_uint_gt(s.count, 0);
        ck_assert_double_eq_tol(s.found[0].gap, gap, 1e-12);
        ck_assert_uint_eq(count_facing(&s, up), s.count);
    }
    close_couple(&c);
}
END_TEST

START_TEST(a_flat_tool_on_a_bump_meets_only_its_own_plane)
{
    couple c = open_couple(box((dvec){-0.02, -0.02, 0}, (dvec){0.02, 0.02, 0.001}, _i ? 20 : 1),
                           ball(0.03, (dvec){0, 0, -0.03}));
    c.query.turn = 0.3;
    for (int step = 0; step < 20; step++) {
        const answer s = ask_at(&c, (dvec){0.001 * step, 0.0005 * step, 1e-6}, still);
        ck_assert_uint_gt(s.count, 1);
        ck_assert_double_eq_tol(s.found[0].gap, 1e-6, 1e-12);
        ck_assert_uint_eq(count_facing(&s, up), s.count);
    }
    close_couple(&c);
}
END_TEST

START_TEST(a_sheet_has_two_sides)
{
    couple c = open_couple(tool(2), sheet(7));
    const answer s = ask_at(&c, (dvec){0, 0, -0.021}, still);
    ck_assert_uint_eq(count_facing(&s, (dvec){0, 0, -1}), s.count);
    ck_assert_double_eq_tol(s.found[0].gap, 0.001, 1e-12);
    ck_assert_uint_eq(ask_at(&c, (dvec){0, 0, -0.031}, still).count, 0);
    close_couple(&c);
}
END_TEST

START_TEST(the_wall_ahead_is_found_while_on_the_floor)
{
    const double half_widths[3] = {0.001, 0.005, 0.01};
    couple c = open_couple(tool(_i % 3),
                           box((dvec){-0.1, -0.1, 0}, (dvec){0.02, 0.1, 0.1}, _i / 3 ? 40 : 1));
    const answer s = ask_at(&c, (dvec){0.014 - half_widths[_i % 3], 0.001, 1e-7}, still);
    ck_assert_uint_eq(count_facing(&s, up) + count_facing(&s, (dvec){-1, 0, 0}), s.count);
    ck_assert_double_eq_tol(first_crossing(&s, (dvec){1, 0, 0}), 0.006, 1e-9);
    ck_assert_double_eq_tol(first_crossing(&s, (dvec){0, 0, -1}), 1e-7, 1e-12);
    close_couple(&c);
}
END_TEST

/* Rounding bends each of its edges a little, and makes corners of its vertices. */
START_TEST(a_slanted_floor_in_floats_pushes_straight)
{
    const palpa_pose slant = pose_of((dvec){0.05, 0.1, 0.02}, (dvec){1, 2, 3}, 1);
    const pal_transform axes = pal_pose_transform(slant);
    palpa_mesh floor = _i / 3 ? sheet(200) : flat_floor(2);
    for (size_t v = 0; v < floor.vertex_count; v++) {
        const dvec p = placed(slant, dvec_at(floor.vertices, v));
        dvec_put(floor.vertices, v, (dvec){(float)p.x, (float)p.y, (float)p.z});
    }
    couple c = open_couple(tool(_i % 3), floor);
    c.query.poses[0] = slant;
    for (int step = -40; step <= 40; step++) {
        const answer s = ask_at(&c, placed(slant, (dvec){2.5e-4 * step, 1e-4 * step, 1e-7}),
                                pal_transform_vector(&axes, (dvec){step % 2 * 0.005, 0, 0}));
        ck_assert_uint_gt(s.count, 0);
        ck_assert_uint_eq(count_facing(&s, pal_transform_vector(&axes, up)), s.count);
    }
    close_couple(&c);
}
END_TEST

/* Its foot is no local minimum of the distance, so only the travel finds it. */
START_TEST(a_gentle_ramp_is_found_along_the_travel)
{
    palpa_mesh ramp = sheet(50);
    for (double *p = ramp.vertices; p < ramp.vertices + 3 * ramp.vertex_count; p += 3)
        p[2] = fmax(0.3 * p[0], 0);
    couple c = open_couple(tool(0), ramp);
    const answer s = ask_at(&c, (dvec){-0.005, 0.0003, 1e-7}, (dvec){0.008, 0, -0.001});
    ck_assert_double_eq_tol(first_crossing(&s, (dvec){1, 0, 0}), 0.005, 1e-6);
    close_couple(&c);
}
END_TEST

START_TEST(a_tilted_box_has_its_four_corners)
{
    couple c = open_couple(box((dvec){0, 0, 0}, (dvec){0.03, 0.02, 0.02}, _i ? 12 : 1), sheet(30));
    c.query.poses[0] = pose_of((dvec){0, 0, 1e-6}, (dvec){1, -1, 0}, 0.05);
    const answer s = ask(&c);
    ck_assert_uint_eq(s.count, 4);
    ck_assert_uint_eq(count_facing(&s, up), 4);
    for (size_t i = 0; i < 4; i++) {
        const dvec corner = {i / 2 * 0.03, i % 2 * 0.02, 0};
        ck_assert_double_lt(dvec_length(dvec_sub(s.found[i].side[0].local, corner)), 1e-12);
    }
    close_couple(&c);
}
END_TEST

START_TEST(a_long_rod_lies_across_the_edge_of_a_table)
{
    couple c = open_couple(box((dvec){-0.2, -0.002, 0}, (dvec){0.2, 0.002, 0.004}, 1),
                           box((dvec){-0.5, -0.5, -0.03}, (dvec){0, 0.4, 0}, 1));
    c.query.poses[0] = pose_of((dvec){0, 0, 1e-5}, (dvec){0, 1, 0}, 0.4);
    const answer s = ask(&c);
    ck_assert_uint_eq(s.count, 2);
    ck_assert_uint_eq(count_facing(&s, (dvec){sin(0.4), 0, cos(0.4)}), 2);
    ck_assert_double_eq_tol(s.found[1].gap, 1e-5 * cos(0.4), 1e-12);
    close_couple(&c);
}
END_TEST

START_TEST(a_peg_is_held_at_both_ends_all_round_its_hole)
{
    couple c = open_couple(tube(0.01, 0.06, _i ? 64 : 24), tube(0.0102, 0.03, _i ? 60 : 32));
    c.query.poses[0] = pose_of((dvec){1e-4, 0, 0.025}, (dvec){1, 2, 0}, 0.001);
    const answer s = ask(&c);
    /* Turning about either end of the overlap moves the other end by 0.4 mm: twice the play. */
    for (int k = 0; k < 32; k++) {
        const dvec axis = {cos(k), sin(k), 0}, pivot = {0, 0, k % 2 ? -0.005 : 0.015};
        palpa_pose pose = pose_of(still, axis, 0.02);
        dvec_put(pose.position, 0,
                 dvec_add(pivot, placed(pose, dvec_sub((dvec){0, 0, 0.025}, pivot))));
        double least = INFINITY;
        for (size_t i = 0; i < s.count; i++)
            least = fmin(least, gap_at(&c, &s.found[i], pose));
        ck_assert_double_eq_tol(least, -0.0002, 0.0001);
    }
    ck_assert_double_gt(first_crossing(&s, (dvec){0, 0, -0.005}), 1);
    close_couple(&c);
}
END_TEST

START_TEST(a_ball_is_passed_or_hit_as_the_travel_says)
{
    couple c = open_couple(ball(0.004, still), ball(0.005, still));
    c.query.range = 0.025, c.query.is_soft = _i, c.query.turn = _i ? 0.5 : 0.1;
    const dvec travel = {0.02, 0, 0};
    const answer passing = ask_at(&c, (dvec){-0.012, 0.0093, 0}, travel);
    ck_assert_double_ge(first_crossing(&passing, travel), 1);
    ck_assert_double_lt(first_crossing(&passing, (dvec){0.012, -0.002, 0}), 1);

    /* The facets lie up to 0.1 mm inside the spheres. */
    const answer hitting = ask_at(&c, (dvec){-0.015, 0.006, 0}, travel);
    ck_assert_double_eq_tol(0.02 * first_crossing(&hitting, travel),
                            0.015 - sqrt(0.009 * 0.009 - 0.006 * 0.006), 2e-4);
    close_couple(&c);
}
END_TEST

static palpa_mesh crumple(palpa_mesh mesh, uint64_t *seed, double size)
{
    for (size_t v = 0; v < mesh.vertex_count; v++)
        dvec_put(mesh.vertices, v, dvec_add(dvec_at(mesh.vertices, v), random_vector(seed, size)));
    return mesh;
}

/* Crumpled shapes, of which one is lowered on the other by steps of their distance. */
START_TEST(planes_agree_with_brute_force)
{
    uint64_t seed = 1 + (uint64_t)_i;
    const palpa_mesh first =
        crumple(_i % 3 ? make(PALPA_SPHERE, (dvec){0.012, 1, 1}, 3, still) : tool(1), &seed, 0.002);
    couple c = open_couple(first, _i % 4 == 3 ? sheet(10) : crumple(sheet(10), &seed, 0.003));
    if (_i % 4 == 3) {
        pal_deform_skin(c.skins[1], crumple(c.meshes[1], &seed, 0.003).vertices);
        c.query.is_soft = true, c.query.turn = 0.5;
    }
    c.query.poses[1] = pose_of(random_vector(&seed, 0.01), random_vector(&seed, 1), 0.2);
    palpa_pose pose = pose_of((dvec){0, 0, 0.04}, random_vector(&seed, 1), 2);
    const dvec travel = {0, 0, -0.01};
    double distance = distance_at(&c, pose), hit = NAN;
    for (int step = 0; step < 200 && distance > 1e-7; step++) {
        c.query.poses[0] = pose, c.query.travel = still;
        if (distance < c.query.range)
            ck_assert_double_eq_tol(ask(&c).found[0].gap, distance, 1e-7 * distance + 1e-13);
        c.query.travel = travel;
        const answer s = ask(&c);
        if (isnan(hit) && first_crossing(&s, travel) < 0.99)
            hit = pose.position[2] + travel.z * first_crossing(&s, travel);
        pose.position[2] -= 0.9 * distance;
        distance = distance_at(&c, pose);
    }
    ck_assert_double_eq_tol(hit, pose.position[2], 2e-5);
    close_couple(&c);
}
END_TEST

START_TEST(the_soft_vertices_round_a_dent_come_with_the_tools_normals)
{
    couple c = open_couple(tool(2), sheet(40));
    c.query.is_soft = true, c.query.turn = 0.5;
    const answer s = ask_at(&c, (dvec){0, 0, 1e-6}, (dvec){0, 0, -0.001});
    /* Cells of 2.5 mm put 13 vertices within 10 mm tan(0.5) of the axis, and the next 8 just out.
     */
    size_t inner = 0;
    for (const pal_approach *a = s.found; a < s.found + s.count; a++) {
        if (a->side[1].vertex[1] != PALPA_NO_VERTEX)
            continue;
        const dvec way = dvec_sub((dvec){0, 0, 0.01}, a->side[1].local);
        ck_assert_double_gt(dvec_dot(a->normal, way), 0.99 * dvec_length(way));
        ck_assert_double_eq_tol(a->gap, dvec_length(way) - 0.01, 1e-4);
        inner += hypot(way.x, way.y) < 0.0051;
    }
    ck_assert_uint_eq(inner, 13);
    close_couple(&c);
}
END_TEST

START_TEST(a_soft_face_gets_a_few_corners_of_a_fine_tool)
{
    couple c = open_couple(ball(0.02, (dvec){0, 0, 0.02}), sheet(1));
    c.query.is_soft = true, c.query.turn = 0.5;
    const answer s = ask_at(&c, (dvec){0.03, 0.001, 1e-5}, still);
    ck_assert_uint_le(s.count, 3);
    ck_assert_uint_eq(count_facing(&s, up), s.count);
    ck_assert_double_eq_tol(s.found[0].gap, 1e-5, 1e-12);
    close_couple(&c);
}
END_TEST

START_TEST(triangles_without_area_are_points_and_lines)
{
    palpa_mesh thin = tool(1);
    for (double *p = thin.vertices; p < thin.vertices + 3 * thin.vertex_count; p += 3)
        p[0] = p[1] = 0, p[2] *= _i;
    couple c = open_couple(thin, sheet(4));
    const answer s = ask_at(&c, (dvec){0, 0.001, 0.002}, still);
    ck_assert_uint_eq(count_facing(&s, up), s.count);
    ck_assert_double_eq_tol(first_crossing(&s, (dvec){0, 0, -1}), 0.002, 1e-12);
    close_couple(&c);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *rigid = add_group(suite, "rigid");
    tcase_add_loop_test(rigid, sliding_on_a_flat_floor_meets_only_its_plane, 0, 9);
    tcase_add_loop_test(rigid, a_flat_tool_on_a_bump_meets_only_its_own_plane, 0, 2);
    tcase_add_loop_test(rigid, a_slanted_floor_in_floats_pushes_straight, 0, 6);
    tcase_add_test(rigid, a_sheet_has_two_sides);
    tcase_add_loop_test(rigid, the_wall_ahead_is_found_while_on_the_floor, 0, 6);
    tcase_add_test(rigid, a_gentle_ramp_is_found_along_the_travel);
    tcase_add_loop_test(rigid, a_tilted_box_has_its_four_corners, 0, 2);
    tcase_add_test(rigid, a_long_rod_lies_across_the_edge_of_a_table);
    tcase_add_loop_test(rigid, a_peg_is_held_at_both_ends_all_round_its_hole, 0, 2);
    tcase_add_loop_test(rigid, triangles_without_area_are_points_and_lines, 0, 2);

    TCase *soft = add_group(suite, "soft");
    tcase_add_test(soft, the_soft_vertices_round_a_dent_come_with_the_tools_normals);
    tcase_add_test(soft, a_soft_face_gets_a_few_corners_of_a_fine_tool);

    TCase *both = add_group(suite, "both");
    tcase_add_loop_test(both, a_ball_is_passed_or_hit_as_the_travel_says, 0, 2);
    tcase_add_loop_test(both, planes_agree_with_brute_force, 0, 40);
}
