/* Translational depth: in closed form, and against brute force. */
#include "support/partings.h"
#include "surfaces.h"

#define PI 3.14159265358979323846

static const palpa_pose HERE = {{0, 0, 0}, {1, 0, 0, 0}};

static parting part(const surface *first, const surface *second)
{
    return start_parting(tree_of_surface(test_context(), first),
                         tree_of_surface(test_context(), second));
}

/* Frees the surfaces. */
static parting part_these(surface first, surface second)
{
    const parting p = part(&first, &second);
    free_surface(&first);
    free_surface(&second);
    return p;
}

static surface cube(uint32_t cells)
{
    return block((dvec){0, 0, 0}, (dvec){1, 1, 1}, cells);
}

static void assert_frees_by(const parting *p, palpa_pose pose, dvec expected, double size)
{
    const palpa_depth found = cold_depth(p, pose, PALPA_TRANSLATIONAL);
    ck_assert_double_eq_tol(found.depth, dvec_length(expected), 1e-6 * size);
    ck_assert_double_le(apart(dvec_at(found.motion.position, 0), expected), 1e-5 * size);
}

/* Cases P1 and I6. */
START_TEST(depth_does_not_change_with_the_mesh_or_its_unit)
{
    const double unit = (double[]){1, 0x1p-10, 0x1p10}[_i / 3];
    const dvec far = {unit, unit, unit};
    parting p =
        part_these(block((dvec){0}, far, 1U << _i % 3), block((dvec){0}, far, 1U << _i % 3));
    assert_frees_by(&p, palpa_pose_at(0.75 * unit, 0.125 * unit, 0.125 * unit),
                    (dvec){0.25 * unit, 0, 0}, 2 * unit);
    end_parting(&p);
}
END_TEST

/* Case P2. */
START_TEST(distance_less_depth_goes_straight_through_zero)
{
    parting p = part_these(cube(1), cube(1));
    const double places[] = {1.25, 1, 0.875, 0.75, 0.875, 1, 1.25};
    for (size_t i = 0; i < 7; i++) {
        const palpa_pose pose = palpa_pose_at(places[i], 0.125, 0.125);
        palpa_separation separation;
        OK(palpa_find_separation(p.trees[0], NULL, p.trees[1], &pose, NULL, &separation));
        const palpa_depth found = (_i ? tracked_depth : cold_depth)(&p, pose, PALPA_TRANSLATIONAL);
        ck_assert_double_eq_tol(separation.distance - found.depth, places[i] - 1, 1e-6);
        ck_assert((found.depth == 0) == (places[i] >= 1));
        ck_assert((dvec_largest(dvec_at(found.motion.position, 0)) == 0) == (places[i] > 1));
    }
    end_parting(&p);
}
END_TEST

/* Case P3. */
START_TEST(crossed_bars_have_a_depth_with_no_vertex_inside)
{
    parting p = part_these(block((dvec){-2, -0.25, 0}, (dvec){2, 0.25, 0.5}, 1),
                           block((dvec){-0.25, -2, 0.375}, (dvec){0.25, 2, 0.875}, 1));
    assert_frees_by(&p, HERE, (dvec){0, 0, 0.125}, 4);
    end_parting(&p);
}
END_TEST

/* Case I1, and faces that slide in one plane. */
START_TEST(touching_has_no_depth_and_shared_planes_do_not_stick)
{
    parting p = part_these(cube(1), block((dvec){0.25, 0.25, 1}, (dvec){0.75, 0.75, 1.5}, 1));
    ck_assert_double_eq(cold_depth(&p, HERE, (palpa_depth_kind)_i).depth, 0);
    ck_assert_double_eq(cold_depth(&p, palpa_pose_at(0, 0, 0x1p-16), (palpa_depth_kind)_i).depth,
                        0);
    assert_frees_by(&p, palpa_pose_at(0.625, 0.25, -1), (dvec){0.125, 0, 0}, 2);
    end_parting(&p);
}
END_TEST

static void turn_over(face *f)
{
    *f = (face){{f->corner[1], f->corner[0], f->corner[2]}};
}

/* Case I2: as it is, swapped, inside out, facing both ways, with a small hole, and with both sides.
 */
START_TEST(a_body_wholly_inside_another_has_a_depth)
{
    surface outer = cube(_i == 4 ? 8 : 1),
            inner = block((dvec){0.375, 0.375, 0.375}, (dvec){0.625, 0.625, 0.625}, 1);
    for (size_t i = 0; i < outer.count; i++)
        if (_i == 2 || (_i == 3 && i % 3 == 0))
            turn_over(outer.faces + i);
    outer.count -= _i == 4;
    for (size_t i = 0; i < 12 && _i == 5; i++)
        add_face(&outer, outer.faces[i].corner[1], outer.faces[i].corner[0],
                 outer.faces[i].corner[2]);
    parting p = _i == 1 ? part_these(inner, outer) : part_these(outer, inner);
    ck_assert_double_eq_tol(cold_depth(&p, HERE, PALPA_TRANSLATIONAL).depth, 0.625, 1e-6);
    assert_frees_by(&p, palpa_pose_at(0, 0.125, 0), (dvec){0, 0.5, 0}, 2);
    end_parting(&p);
}
END_TEST

/* Beside a cube: a mirrored copy, a sheet, a cube that overlaps it, or a triangle of no area. The
 * last two go with a triangle that faces the wrong way. */
START_TEST(a_closed_part_is_a_solid_whatever_else_its_mesh_has)
{
    surface odd = cube(1),
            inner = block((dvec){0.375, 0.375, 0.375}, (dvec){0.625, 0.625, 0.75}, 1);
    const dvec *c = odd.faces[5].corner;
    if (_i % 4 == 0)
        add_block(&odd, (dvec){4, 0, 0}, (dvec){3, 1, 1}, 1);
    else if (_i % 4 == 1)
        add_face(&odd, (dvec){-9, -9, -1}, (dvec){9, -9, -1}, (dvec){0, 9, -1});
    else if (_i % 4 == 2)
        add_block(&odd, (dvec){0.25, 0.25, -0.5}, (dvec){0.875, 0.875, 0.875}, 1);
    else
        add_face(&odd, c[0], c[0], c[1]);
    if (_i % 4 >= 2)
        turn_over(odd.faces);
    parting p = _i < 4 ? part_these(odd, inner) : part_these(inner, odd);
    const palpa_pose pose = palpa_pose_at(0, 0, _i < 4 ? 0.125 : -0.125);
    assert_frees_by(&p, pose, (dvec){0, 0, _i < 4 ? 0.5 : -0.5}, 20);
    const double depth = cold_depth(&p, pose, PALPA_GENERALIZED).depth;
    ck_assert(depth > 0.05 && depth <= 0.5 + 2e-5);
    end_parting(&p);
}
END_TEST

/* Its volume is that of two parts, and not their difference. */
START_TEST(a_part_that_is_inside_out_weighs_as_much_as_any)
{
    surface parts = cube(1);
    add_block(&parts, (dvec){3.5, 0, 0}, (dvec){3, 1, 1}, 1);
    parting p = part_these(block((dvec){-9, -9, -1}, (dvec){9, 9, 0.125}, 1), parts);
    assert_frees_by(&p, HERE, (dvec){0, 0, 0.125}, 20);
    ck_assert_double_eq_tol(cold_depth(&p, HERE, PALPA_GENERALIZED).center[0],
                            (0.5 + 0.5 * 3.25) / 1.5, 1e-9);
    end_parting(&p);
}
END_TEST

START_TEST(a_cavity_or_an_open_box_has_room_inside)
{
    surface walls = cube(1), small = block((dvec){0.25, 0.25, 0.25}, (dvec){0.5, 0.5, 0.5}, 1);
    if (_i) {
        for (size_t i = 0; i < walls.count; i++)
            turn_over(walls.faces + i);
        add_block(&walls, (dvec){-1, -1, -1}, (dvec){2, 2, 2}, 1);
    } else {
        walls.count -= 2;
    }
    parting p = part_these(walls, small);
    ck_assert_double_eq(cold_depth(&p, HERE, PALPA_TRANSLATIONAL).depth, 0);
    assert_frees_by(&p, palpa_pose_at(-0.3125, -0.28125, 0), (dvec){0.0625, 0.03125, 0}, 5);
    end_parting(&p);
}
END_TEST

/* Alone with another, or among hundreds. */
START_TEST(every_part_of_a_mesh_must_come_out)
{
    surface parts = block((dvec){2, 0.25, 0.25}, (dvec){2.25, 0.5, 0.5}, 1);
    add_block(&parts, (dvec){0.625, 0.375, 0.375}, (dvec){0.75, 0.5, 0.5}, 1);
    for (int i = 0; i < 100 * _i; i++)
        add_block(&parts, (dvec){2, 0, 0.01 * i}, (dvec){2.005, 0.005, 0.01 * i + 0.005}, 1);
    parting p = part_these(cube(2), parts);
    assert_frees_by(&p, HERE, (dvec){0.375, 0, 0}, 2);
    end_parting(&p);
}
END_TEST

/* A closed tube along z, of `sides` flat sides. An inner radius of 0 makes it a rod. */
static surface tube(double inner, double outer, double height, int sides)
{
    surface s = {0};
    const double radii[4] = {inner, outer, outer, inner},
                 heights[4] = {-height, -height, height, height};
    for (int i = 0; i < sides; i++) {
        dvec c[2][5];
        for (int k = 0; k < 10; k++) {
            const double angle = 2 * PI * ((i + k / 5) % sides) / sides, r = radii[k % 5 % 4];
            c[k / 5][k % 5] = (dvec){r * cos(angle), r * sin(angle), heights[k % 5 % 4] / 2};
        }
        for (int k = 0; k < (inner > 0 ? 4 : 3); k++) {
            if (inner > 0 || k != 0)
                add_face(&s, c[0][k], c[1][k], c[1][k + 1]);
            if (inner > 0 || k != 2)
                add_face(&s, c[0][k], c[1][k + 1], c[0][k + 1]);
        }
    }
    return s;
}

/* The way out is a few thousandths of a radian wide. */
START_TEST(a_peg_goes_back_into_its_tight_hole)
{
    const int sides = (int[]){4, 6, 24, 64, 200, 32}[_i];
    const double play = 1e-4;
    uint64_t seed = 11;
    const surface ring = tube(0.5 + play, 2, 1, sides), peg = tube(0, 0.5, 3, sides);
    parting p = _i == 5 ? part_these(peg, ring) : part_these(ring, peg);
    for (int i = 0; i < 8; i++) {
        const double angle = random_between(&seed, 0, 2 * PI),
                     off = random_between(&seed, 0.005, 0.1);
        const palpa_pose pose = palpa_pose_at(off * cos(angle), off * sin(angle), 0.25);
        const double depth = cold_depth(&p, pose, PALPA_TRANSLATIONAL).depth;
        ck_assert_msg(depth < off && depth >= off - 1.01 * play - 1e-5, "%g for %g", depth, off);
    }
    end_parting(&p);
}
END_TEST

/* A lid on a jar. Each side has walls that bulge, whose planes are no guide. */
START_TEST(a_sleeve_goes_back_into_its_groove)
{
    const double play = _i ? 1e-3 : 1e-2;
    surface jar = tube(0.55 + play, 2, 2, 32), boss = tube(0, 0.5 - play, 2, 32);
    for (const face *f = boss.faces; f < boss.faces + boss.count; f++)
        add_face(&jar, f->corner[0], f->corner[1], f->corner[2]);
    free_surface(&boss);
    const surface sleeve = tube(0.5, 0.55, 4, 32);
    parting p = _i == 2 ? part_these(sleeve, jar) : part_these(jar, sleeve);
    uint64_t seed = 19;
    for (int i = 0; i < 20; i++) {
        const double angle = random_between(&seed, 0, 2 * PI),
                     off = random_between(&seed, 0.02, 0.1);
        const double depth = cold_depth(&p, palpa_pose_at(off * cos(angle), off * sin(angle), 0),
                                        PALPA_TRANSLATIONAL)
                                 .depth;
        ck_assert_double_eq_tol(depth, off - play, 0.01 * play + 1e-5);
    }
    end_parting(&p);
}
END_TEST

/* Why a turn, unlike a shift, can change the depth by more than it moves any point. */
START_TEST(a_slight_tilt_can_close_the_near_way_out)
{
    parting p = part_these(tube(0.501, 2, 1, 4), tube(0, 0.5, 3, 4));
    for (int i = 0; i < 2; i++) {
        const palpa_pose pose = shifted_pose(
            palpa_pose_turned((double[]){0, 1, 0}, i ? 0.0021 : 0.0019), (dvec){0.01, 0, 0});
        const double depth = tracked_depth(&p, pose, PALPA_TRANSLATIONAL).depth;
        ck_assert(i ? depth > 1 : depth < 0.01);
    }
    end_parting(&p);
}
END_TEST

static double highest(const surface *s, dvec way)
{
    double most = -INFINITY;
    for (size_t i = 0; i < 3 * s->count; i++) {
        const double height = dvec_dot(s->faces[i / 3].corner[i % 3], way);
        most = height > most ? height : most;
    }
    return most;
}

static dvec edge_of(const surface *s, size_t i)
{
    return dvec_sub(s->faces[i / 3].corner[(i + 1) % 3], s->faces[i / 3].corner[i % 3]);
}

/* The least overlap along the normal of any face, or across any two edges. */
static double convex_depth(const surface *a, const surface *b)
{
    double least = INFINITY;
    for (size_t i = 0; i < 3 * a->count; i++) {
        for (size_t j = 0; j < 3 * b->count + 2; j++) {
            /* The last two stand for the faces' normals. */
            const size_t own = i % (3 * b->count);
            const dvec axis =
                j < 3 * b->count ? dvec_cross(edge_of(a, i), edge_of(b, j))
                : j == 3 * b->count
                    ? dvec_cross(edge_of(a, i), edge_of(a, i - i % 3 + (i + 1) % 3))
                    : dvec_cross(edge_of(b, own), edge_of(b, own - own % 3 + (own + 1) % 3));
            const double length = dvec_length(axis);
            const dvec at = a->faces[i / 3].corner[i % 3],
                       other = b->faces[j / 3 % b->count].corner[j % 3];
            for (int sign = -1; sign <= 1 && length > 1e-9; sign += 2) {
                const dvec way = dvec_scale(axis, sign / length);
                if (dvec_dot(dvec_sub(at, other), way) < least)
                    least = fmin(least, highest(a, way) + highest(b, dvec_scale(way, -1)));
            }
        }
    }
    return least;
}

/* An ellipsoid whose faces are all flat, and whose edges are all convex. */
static surface lump(int rings, dvec radii)
{
    surface s = {0};
    for (int i = 0; i < 2 * rings * rings; i++) {
        dvec c[4];
        const int ring = i % rings;
        for (int k = 0; k < 4; k++) {
            const int level = ring + k / 2;
            const double down = PI * level / rings,
                         round = PI * ((i / rings + k % 2) % (2 * rings)) / rings;
            const double across = level % rings ? sin(down) : 0;
            c[k] = (dvec){radii.x * across * cos(round), radii.y * across * sin(round),
                          radii.z * cos(down)};
        }
        if (ring > 0)
            add_face(&s, c[0], c[3], c[1]);
        if (ring < rings - 1)
            add_face(&s, c[0], c[2], c[3]);
    }
    return s;
}

START_TEST(convex_pairs_have_their_exact_depth)
{
    surface a = _i == 0 ? block((dvec){-0.5, -0.4, -0.3}, (dvec){0.5, 0.4, 0.3}, 2)
                        : lump(_i == 1 ? 5 : 9, (dvec){0.5, 0.5, _i == 2 ? 0.5 : 0.3});
    surface b = _i < 2 || _i == 3 ? block((dvec){-0.4, -0.1, -0.2}, (dvec){0.4, 0.1, 0.2}, 1)
                                  : lump(4, (dvec){0.4, 0.4, 0.4});
    parting p = part(&a, &b);
    uint64_t seed = 3 + (uint64_t)_i;
    for (int i = 0; i < (_i < 2 ? 30 : 12); i++) {
        const palpa_pose pose = touching_pose(&p, &seed, i % 2 ? 0.8 : 0.25);
        surface moved = placed(&b, 1, pose);
        const double exact = convex_depth(&a, &moved);
        ck_assert_double_eq_tol(cold_depth(&p, pose, PALPA_TRANSLATIONAL).depth, exact,
                                1e-3 * exact + 1e-6);
        free_surface(&moved);
    }
    ck_assert_int_eq(count_leaps(&p, random_pose(&seed, 0.8), random_pose(&seed, 0.2), 100, 1e-3),
                     0);
    free_surface(&a);
    free_surface(&b);
    end_parting(&p);
}
END_TEST

/* Against a speck, the depth is the distance to the nearest face's plane. Near the middle of a
 * ball, hundreds of faces are within 1% of that. */
START_TEST(the_nearest_of_many_facets_is_found)
{
    uint64_t seed = 13;
    surface round = lump(14, (dvec){0.5, 0.501, 0.499});
    surface speck = block((dvec){0}, (dvec){1e-5, 1e-5, 1e-5}, 1);
    parting p = part(&round, &speck);
    for (int i = 0; i < 40; i++) {
        const palpa_pose pose = random_pose(&seed, 0.005);
        const double exact = distance_to_surface(dvec_at(pose.position, 0), &round);
        ck_assert_double_eq_tol(
            (i % 2 ? tracked_depth : cold_depth)(&p, pose, PALPA_TRANSLATIONAL).depth, exact,
            4e-4 * exact);
    }
    free_surface(&round);
    free_surface(&speck);
    end_parting(&p);
}
END_TEST

/* Three bars along the axes, at these places. They may pass through each other. */
static surface jack(uint64_t *seed)
{
    surface s = {0};
    for (int axis = 0; axis < 3; axis++) {
        double half[3] = {0.08, 0.08, 0.08}, at[3];
        half[axis] = 0.5;
        for (int k = 0; k < 3; k++)
            at[k] = k == axis ? 0 : random_between(seed, -0.3, 0.3);
        add_block(&s, dvec_sub(dvec_at(at, 0), dvec_at(half, 0)),
                  dvec_add(dvec_at(at, 0), dvec_at(half, 0)), 1);
    }
    return s;
}

/* The translations at which two boxes overlap are those within 15 slabs. */
typedef struct slabs {
    dvec ways[15];
    double low[15], high[15];
} slabs;

/* A box's 12 triangles, and its axes. */
static slabs slabs_of(surface a, surface b, palpa_pose pose)
{
    dvec axes[6] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    dvec_put(pose.position, 0, (dvec){0});
    for (int k = 0; k < 3; k++) {
        double axis[3] = {k == 0, k == 1, k == 2};
        palpa_place_point(pose, axis, axis);
        axes[3 + k] = dvec_at(axis, 0);
    }
    slabs s;
    for (int k = 0; k < 15; k++) {
        const dvec way = s.ways[k] = k < 6 ? axes[k] : dvec_cross(axes[k % 3], axes[1 + k / 3]);
        s.high[k] = highest(&a, way) + highest(&b, dvec_scale(way, -1));
        s.low[k] = -highest(&a, dvec_scale(way, -1)) - highest(&b, way);
    }
    return s;
}

static double first_free(const slabs *pairs, size_t count, dvec way)
{
    double t = 0;
    for (size_t turn = 0; turn < count * count; turn++) {
        const slabs *s = pairs + turn % count;
        double enter = -INFINITY, leave = INFINITY;
        for (int k = 0; k < 15; k++) {
            const double speed = dvec_dot(s->ways[k], way) + 1e-300, one = s->low[k] / speed,
                         other = s->high[k] / speed;
            enter = speed > 0 ? (one > enter ? one : enter) : (other > enter ? other : enter);
            leave = speed > 0 ? (other < leave ? other : leave) : (one < leave ? one : leave);
        }
        t = enter <= t && leave > t ? leave : t;
    }
    return t;
}

START_TEST(concave_pairs_are_as_near_as_the_best_of_2000_directions)
{
    uint64_t seed = 17;
    int misses = 0;
    for (int i = 0; i < 40; i++) {
        surface a = jack(&seed), b = jack(&seed);
        parting p = part(&a, &b);
        const palpa_pose pose = touching_pose(&p, &seed, 0.2);
        surface moved = placed(&b, 1, pose);
        slabs pairs[9];
        for (size_t k = 0; k < 9; k++)
            pairs[k] = slabs_of((surface){a.faces + 12 * (k / 3), 12},
                                (surface){moved.faces + 12 * (k % 3), 12}, pose);
        double best = INFINITY;
        for (int k = 0; k < 2000; k++)
            best = fmin(best, first_free(pairs, 9, even_direction(k, 2000)));
        const palpa_depth found = cold_depth(&p, pose, PALPA_TRANSLATIONAL);
        misses += found.depth > 1.02 * best;
        /* As solids too, its own direction is first free where it says. */
        const dvec motion = dvec_at(found.motion.position, 0);
        ck_assert_double_eq_tol(first_free(pairs, 9, motion), 1, 1e-4 / found.depth);
        free_surface(&a);
        free_surface(&b);
        free_surface(&moved);
        end_parting(&p);
    }
    ck_assert_int_le(misses, 2);
}
END_TEST

START_TEST(tracked_depth_changes_no_faster_than_the_mesh_moves)
{
    uint64_t seed = 23 + (uint64_t)_i;
    parting p = part_these(jack(&seed), jack(&seed));
    palpa_pose from = random_pose(&seed, 0.5), to = random_pose(&seed, 0.5);
    for (int k = 0; k < 4 && _i % 2; k++)
        to.rotation[k] = from.rotation[k];
    ck_assert_int_eq(count_leaps(&p, from, to, 150, 0.02), 0);
    ck_assert(tracked_depth(&p, to, PALPA_TRANSLATIONAL).was_tracked);
    ck_assert(
        !tracked_depth(&p, shifted_pose(to, (dvec){0.3, 0, 0}), PALPA_TRANSLATIONAL).was_tracked);
    end_parting(&p);
}
END_TEST

START_TEST(a_tracked_body_that_is_pushed_through_a_plate_comes_out_on_the_far_side)
{
    parting p = part_these(block((dvec){-2, -2, -0.05}, (dvec){2, 2, 0.05}, 3),
                           block((dvec){-0.2, -0.2, -0.2}, (dvec){0.2, 0.2, 0.2}, 1));
    for (int i = 0; i <= 120; i++) {
        const double z = 0.3 - 0.005 * i;
        ck_assert_double_eq_tol(
            tracked_depth(&p, palpa_pose_at(0.1, 0.3, z), PALPA_TRANSLATIONAL).depth,
            fmax(0.25 - fabs(z), 0), 5e-6);
    }
    end_parting(&p);
}
END_TEST

START_TEST(depth_scales_with_the_scene_and_not_with_where_it_is)
{
    uint64_t seed = 29;
    surface a = jack(&seed), b = jack(&seed);
    parting p = part(&a, &b), large = part_these(placed(&a, 1000, HERE), placed(&b, 1000, HERE));
    const palpa_depth_kind kind = (palpa_depth_kind)_i;
    for (int i = 0; i < 10; i++) {
        p.first_pose = HERE;
        palpa_pose pose = touching_pose(&p, &seed, 0.3), scaled = pose;
        const double depth = cold_depth(&p, pose, kind).depth;
        dvec_put(scaled.position, 0, dvec_scale(dvec_at(pose.position, 0), 1000));
        ck_assert_double_eq_tol(cold_depth(&large, scaled, kind).depth / 1000, depth,
                                1e-3 * depth + 1e-6);
        /* Half a turn about z, and far away. */
        p.first_pose = (palpa_pose){{100, 0, 0}, {0, 0, 0, 1}};
        const double *q = pose.rotation, *x = pose.position;
        pose = (palpa_pose){{100 - x[0], -x[1], x[2]}, {-q[3], -q[2], q[1], q[0]}};
        ck_assert_double_eq_tol(cold_depth(&p, pose, kind).depth, depth, 1e-3 * depth + 1e-4);
    }
    free_surface(&a);
    free_surface(&b);
    end_parting(&p);
    end_parting(&large);
}
END_TEST

/* Loose triangles, of which some are segments or points, and some lie in one plane. */
static surface scraps(uint64_t *seed, size_t count)
{
    surface s = {0};
    for (size_t i = 0; i < count; i++) {
        dvec c[3];
        for (int k = 0; k < 3; k++)
            c[k] = (dvec){random_bits(seed) % 5 / 4.0, random_bits(seed) % 5 / 4.0,
                          i % 2 ? 0 : random_bits(seed) % 5 / 4.0};
        add_face(&s, c[0], c[i % 7 == 3 ? 0 : 1], c[i % 7 < 4 ? 0 : 2]);
    }
    return s;
}

START_TEST(any_soup_is_freed)
{
    uint64_t seed = 31;
    for (size_t count = 1; count < 40; count += 2) {
        parting p = part_these(scraps(&seed, 40 - count), scraps(&seed, count));
        const palpa_pose pose = count % 4 == 1 ? HERE : random_pose(&seed, 0.3);
        const double depth = cold_depth(&p, pose, PALPA_TRANSLATIONAL).depth;
        ck_assert(touch_at(&p, pose) || depth == 0);
        ck_assert_double_le(cold_depth(&p, pose, PALPA_GENERALIZED).depth, depth);
        end_parting(&p);
    }
}
END_TEST

START_TEST(a_finder_follows_a_refit_and_takes_an_empty_mesh)
{
    surface s = cube(2), wider = placed(&s, 1.125, HERE);
    parting p = part(&s, &s), empty = part(&s, &(surface){0});
    const palpa_pose pose = palpa_pose_at(0.75, 0.125, 0.125);
    tracked_depth(&p, pose, PALPA_TRANSLATIONAL);
    OK(palpa_refit_hierarchy(p.trees[0],
                             palpa_host_array(wider.faces, PALPA_FLOAT64, 3 * s.count, 0)));
    palpa_local_depths list = {0};
    ASSERT_REFUSED(palpa_find_local_depths(p.finder, 0, &list), PALPA_INVALID_ARGUMENT,
                   "no answer");
    ck_assert_double_eq_tol(tracked_depth(&p, pose, PALPA_TRANSLATIONAL).depth, 0.375, 1e-6);
    ck_assert_double_eq(tracked_depth(&empty, pose, PALPA_GENERALIZED).depth, 0);
    OK(palpa_find_local_depths(empty.finder, 0, &list));
    ck_assert_uint_eq(list.count, 0);
    free_surface(&s);
    free_surface(&wider);
    end_parting(&p);
    end_parting(&empty);
}
END_TEST

/* Two feet of different heights on a floor, and a third block against a wall. */
START_TEST(each_region_of_contact_has_its_own_depth)
{
    surface room = block((dvec){-2, -2, -1}, (dvec){2, 2, 0}, 1), feet = {0};
    add_block(&room, (dvec){1, -2, 0.25}, (dvec){2, 2, 2}, 1);
    add_block(&feet, (dvec){-1, 0, -0.125}, (dvec){-0.75, 0.25, 0.5}, 2);
    add_block(&feet, (dvec){0, 0, -0.09375}, (dvec){0.25, 0.25, 0.5}, 1);
    add_block(&feet, (dvec){0.5, 0, 1}, (dvec){1.0625, 0.25, 1.25}, 1);
    parting p = part_these(room, feet);
    assert_frees_by(&p, HERE, (dvec){-0.0625, 0, 0.125}, 5);
    palpa_local_depths list = {0};
    OK(palpa_find_local_depths(p.finder, _i ? 0.05 : 0, &list));
    ck_assert_uint_eq(list.count, 2 + (size_t)_i);
    const palpa_local_depth *floor = list.regions, *wall = list.regions + list.count - 1;
    ck_assert_double_eq_tol(floor->depth, 0.125, 1e-5);
    ck_assert_double_eq_tol(floor->normal[2], 1, 1e-6);
    ck_assert(floor->point[0] < -0.8 && fabs(floor->point[2]) < 1e-6);
    ck_assert_double_eq_tol(wall->depth, 0.0625, 1e-5);
    ck_assert_double_eq_tol(wall->normal[0], -1, 1e-6);
    if (_i)
        ck_assert_double_eq_tol(list.regions[1].depth, 0.09375, 1e-5);
    palpa_free_local_depths(&list);
    end_parting(&p);
}
END_TEST

START_TEST(bad_arguments_are_refused_and_change_nothing)
{
    parting p = part_these(cube(1), cube(1));
    const palpa_pose pose = palpa_pose_at(0.75, 0.125, 0.125), lost = palpa_pose_at(NAN, 0, 0),
                     far = palpa_pose_at(0, 2e9, 0);
    palpa_depth found = cold_depth(&p, pose, PALPA_TRANSLATIONAL);
    palpa_depth_finder *none = NULL;
    palpa_local_depths list = {0};
    const palpa_status bad = PALPA_INVALID_ARGUMENT;
    ASSERT_REFUSED(palpa_find_depth(p.finder, &lost, NULL, PALPA_GENERALIZED, &found), bad,
                   "first pose");
    ASSERT_REFUSED(palpa_find_depth(p.finder, NULL, &far, PALPA_GENERALIZED, &found), bad,
                   "second pose");
    ASSERT_REFUSED(palpa_find_depth(p.finder, NULL, NULL, (palpa_depth_kind)2, &found), bad,
                   "kind");
    ASSERT_REFUSED(palpa_find_depth(p.finder, NULL, NULL, PALPA_GENERALIZED, NULL), bad, "NULL");
    ASSERT_REFUSED(palpa_find_local_depths(p.finder, NAN, &list), bad, "reach");
    ASSERT_REFUSED(palpa_create_depth_finder(p.trees[0], NULL, &none), bad, "second hierarchy");
    ck_assert_int_eq(palpa_find_depth(NULL, NULL, NULL, PALPA_GENERALIZED, &found), bad);
    ck_assert_double_eq_tol(found.depth, 0.25, 1e-6);
    ck_assert(tracked_depth(&p, pose, PALPA_TRANSLATIONAL).was_tracked);
    end_parting(&p);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "cases");
    tcase_add_loop_test(group, depth_does_not_change_with_the_mesh_or_its_unit, 0, 9);
    tcase_add_loop_test(group, distance_less_depth_goes_straight_through_zero, 0, 2);
    tcase_add_test(group, crossed_bars_have_a_depth_with_no_vertex_inside);
    tcase_add_loop_test(group, touching_has_no_depth_and_shared_planes_do_not_stick, 0, 2);
    tcase_add_loop_test(group, a_body_wholly_inside_another_has_a_depth, 0, 6);
    tcase_add_loop_test(group, a_closed_part_is_a_solid_whatever_else_its_mesh_has, 0, 8);
    tcase_add_test(group, a_part_that_is_inside_out_weighs_as_much_as_any);
    tcase_add_loop_test(group, a_cavity_or_an_open_box_has_room_inside, 0, 2);
    tcase_add_loop_test(group, every_part_of_a_mesh_must_come_out, 0, 4);
    tcase_add_loop_test(group, a_peg_goes_back_into_its_tight_hole, 0, 6);
    tcase_add_loop_test(group, a_sleeve_goes_back_into_its_groove, 0, 3);
    tcase_add_test(group, a_slight_tilt_can_close_the_near_way_out);
    tcase_add_test(group, a_tracked_body_that_is_pushed_through_a_plate_comes_out_on_the_far_side);
    tcase_add_test(group, a_finder_follows_a_refit_and_takes_an_empty_mesh);
    tcase_add_loop_test(group, each_region_of_contact_has_its_own_depth, 0, 2);
    tcase_add_test(group, bad_arguments_are_refused_and_change_nothing);

    group = add_group(suite, "properties");
    tcase_add_loop_test(group, convex_pairs_have_their_exact_depth, 0, 4);
    tcase_add_test(group, the_nearest_of_many_facets_is_found);
    tcase_add_test(group, concave_pairs_are_as_near_as_the_best_of_2000_directions);
    tcase_add_loop_test(group, tracked_depth_changes_no_faster_than_the_mesh_moves, 0, 8);
    tcase_add_loop_test(group, depth_scales_with_the_scene_and_not_with_where_it_is, 0, 2);
    tcase_add_test(group, any_soup_is_freed);
}
