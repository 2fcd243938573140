/* Pointwise depths: in closed form, and against clipping convex bodies by each other's planes. */
#include <string.h>

#include "runtime/error.h"
#include "surfaces.h"

enum {
    MOST_REGIONS = 32
};

static const dvec origin = {0, 0, 0}, ones = {1, 1, 1};

typedef struct answer {
    palpa_pointwise_depth all;
    palpa_deviation regions[MOST_REGIONS];
} answer;

typedef struct couple {
    palpa_hierarchy *trees[2];
    palpa_pointwise *pointwise;
} couple;

static couple open_couple(const surface *a, const surface *b)
{
    couple c = {{tree_of_surface(test_context(), a), tree_of_surface(test_context(), b)}, NULL};
    ASSERT_OK(test_context(), palpa_create_pointwise(c.trees[0], c.trees[1], &c.pointwise));
    return c;
}

static void close_couple(couple c)
{
    palpa_destroy_pointwise(c.pointwise);
    palpa_destroy_hierarchy(c.trees[0]);
    palpa_destroy_hierarchy(c.trees[1]);
}

static answer ask(couple c, const palpa_pose *first, const palpa_pose *second, bool track)
{
    palpa_pointwise_def def = palpa_default_pointwise_def();
    def.track = track;
    answer found = {0};
    ASSERT_OK(test_context(),
              palpa_find_pointwise_depth(c.pointwise, first, second, &def, &found.all));
    ck_assert_uint_le(found.all.region_count, MOST_REGIONS);
    for (size_t i = 0; i < found.all.region_count; i++)
        found.regions[i] = found.all.regions[i];
    ck_assert_double_eq(found.all.depth, found.regions[0].distance);
    return found;
}

static answer depth_of(const surface *a, const surface *b)
{
    const couple c = open_couple(a, b);
    const answer found = ask(c, NULL, NULL, false);
    close_couple(c);
    return found;
}

static void assert_depth(answer found, double expected, size_t regions)
{
    ck_assert_uint_eq(found.all.region_count, regions);
    assert_encloses(found.all.lower, found.all.upper, expected, found.all.tolerance);
}

/* Either way round. Frees the surfaces. */
static void expect_depth(surface a, surface b, double expected, size_t regions)
{
    assert_depth(depth_of(&a, &b), expected, regions);
    assert_depth(depth_of(&b, &a), expected, regions);
    free_surface(&a);
    free_surface(&b);
}

START_TEST(crossed_bars_have_a_depth_with_no_vertex_inside)
{
    expect_depth(block((dvec){-2, -0.25, 0}, (dvec){2, 0.25, 0.5}, 1 + (uint32_t)_i),
                 block((dvec){-0.25, -2, 0.375}, (dvec){0.25, 2, 0.875}, 1 + 3 * (uint32_t)_i),
                 0.125, 1);
}
END_TEST

START_TEST(a_bar_is_tracked_as_it_sinks_into_another)
{
    surface lower = block((dvec){-2, -0.25, 0}, (dvec){2, 0.25, 0.5}, 1);
    surface upper = block((dvec){-0.25, -2, 0.5}, (dvec){0.25, 2, 1}, 1);
    const couple c = open_couple(&lower, &upper);
    for (int step = 1; step <= 2; step++) {
        const palpa_pose pose = palpa_pose_at(0, 0, -0.0625 * step);
        assert_depth(ask(c, NULL, &pose, true), 0.0625 * step, 1);
    }
    close_couple(c);
    free_surface(&lower);
    free_surface(&upper);
}
END_TEST

/* With 4 and 8 cells, edges and vertices lie in the other cube's faces. */
START_TEST(the_depth_of_cubes_does_not_depend_on_their_triangles)
{
    const uint32_t cells[][2] = {{1, 1}, {2, 2}, {4, 4}, {8, 8}, {1, 16}, {3, 5}};
    for (int step = 0; step < 4; step++) {
        const dvec shift = {(double[]){1.25, 1, 0.875, 0.75}[step], 0.125, 0.125};
        expect_depth(block(origin, ones, cells[_i][0]),
                     block(shift, dvec_add(shift, ones), cells[_i][1]), fmax(1 - shift.x, 0),
                     shift.x < 1);
    }
    const dvec flush = {0.75, 0, 0};
    expect_depth(block(origin, ones, cells[_i][0]),
                 block(flush, dvec_add(flush, ones), cells[_i][1]), 0.25, 1);
}
END_TEST

/* At a face, an edge and a corner, and on each side, since the nudge goes into some of them. */
START_TEST(touching_has_no_depth)
{
    const int row = _i / 3 % 3, layer = _i / 9;
    const dvec way = {_i % 3 - 1, row - 1, layer - 1};
    if (_i == 13) {
        expect_depth(block(origin, ones, 1),
                     block((dvec){0.25, 0.25, 1}, (dvec){0.75, 0.75, 1.5}, 2), 0, 0);
        return;
    }
    surface a = block(origin, ones, 2), b = block(way, dvec_add(way, ones), 3);
    uint64_t seed = (uint64_t)_i;
    const palpa_pose pose = random_pose(&seed, 3);
    const couple c = open_couple(&a, &b);
    assert_depth(ask(c, &pose, &pose, false), 0, 0);
    close_couple(c);
    expect_depth(a, b, 0, 0);
}
END_TEST

static void turn_inside_out(surface *s, size_t first)
{
    for (size_t i = first; i < s->count; i++)
        s->faces[i] = (face){{s->faces[i].corner[0], s->faces[i].corner[2], s->faces[i].corner[1]}};
}

/* The outer cube is plain, inside out, has a triangle twice, or has a cavity round the small one.
 */
START_TEST(a_body_wholly_inside_is_measured_to_the_outer_surface)
{
    surface outer = block(origin, ones, 2);
    if (_i == 1)
        turn_inside_out(&outer, 0);
    if (_i == 2)
        add_face(&outer, outer.faces[5].corner[0], outer.faces[5].corner[1],
                 outer.faces[5].corner[2]);
    if (_i == 3) {
        add_block(&outer, dvec_scale(ones, 0.25), dvec_scale(ones, 0.75), 1);
        turn_inside_out(&outer, 48);
    }
    expect_depth(outer, block(dvec_scale(ones, 0.375), dvec_scale(ones, 0.625), 1),
                 _i < 3 ? 0.375 : 0, _i < 3);
}
END_TEST

/* Only a ray can tell that it is inside, and that skips the outer mesh's triangles by groups. */
START_TEST(a_body_is_found_anywhere_inside_a_fine_mesh_that_is_turned)
{
    uint64_t seed = (uint64_t)_i;
    const palpa_pose pose = random_pose(&seed, 3);
    const dvec low = {0.0625 * (1 + _i), 0.375, 0.4375};
    surface outer = block(origin, ones, (uint32_t[]){2, 3, 7, 20}[_i % 4]);
    surface inner = block(low, dvec_add(low, dvec_scale(ones, 0.125)), 1);
    const couple c = open_couple(&outer, &inner);
    const double x = fmin(fmax(0.5, low.x), low.x + 0.125);
    assert_depth(ask(c, &pose, &pose, false), fmin(x, 1 - x), 1);
    close_couple(c);
    free_surface(&outer);
    free_surface(&inner);
}
END_TEST

/* The deepest peg's tip is nearer to the slab's underside, which is not part of its region. */
START_TEST(each_region_has_its_own_depth)
{
    const double depths[3] = {0.875, 0.5, 0.125};
    surface slab = block((dvec){-4, -2, -1}, (dvec){4, 2, 0}, 1 + 6 * (uint32_t)_i), pegs = {0};
    for (int k = 0; k < 3; k++)
        add_block(&pegs, (dvec){k - 1, 0, -depths[(k + 1) % 3]}, (dvec){k - 0.875, 0.125, 1}, 2);
    add_block(&pegs, (dvec){-2, -0.5, 0.5}, (dvec){2, 0.5, 2}, 1);
    const answer found = depth_of(&slab, &pegs);
    assert_depth(found, depths[0], 3);
    for (int k = 0; k < 3; k++) {
        const palpa_deviation *region = &found.regions[k];
        assert_encloses(region->lower, region->upper, depths[k], found.all.tolerance);
        ck_assert_uint_eq(region->from == 1 ? region->triangles[1] / 48 : 9, (k + 2) % 3);
        ck_assert_double_eq_tol(region->points[1][2], -depths[k], found.all.tolerance);
        ck_assert_double_eq(region->points[0][2], 0);
    }
    free_surface(&slab);
    free_surface(&pegs);
}
END_TEST

/* One mesh is two bars through each other, so their chords cross in the slab's face. The deepest
 * point of the slab's is no farther than a quarter from them. */
START_TEST(parts_of_one_mesh_may_overlap)
{
    surface bars = block((dvec){-1, -0.25, -0.5}, (dvec){1, 0.25, 1}, 1);
    add_block(&bars, (dvec){-0.25, -1, -0.375}, (dvec){0.25, 1, 0.5}, 1);
    surface turned = placed(&bars, 1, palpa_pose_turned((double[]){0, 0, 1}, 0.3 * _i));
    free_surface(&bars);
    expect_depth(block((dvec){-4, -5, -1}, (dvec){6, 4, 0}, 1), turned, 0.5, 1);
}
END_TEST

/* A sheet encloses nothing, so only its own part counts. A box without a lid still holds a solid.
 */
START_TEST(open_meshes_are_solid_where_they_wind)
{
    surface sheet = {0};
    add_face(&sheet, (dvec){-3, -3, 0.25}, (dvec){9, -3, 0.25}, (dvec){-3, 9, 0.25});
    expect_depth(sheet, block(origin, ones, 2), 0.25, 1);

    for (int step = 0; step < 4; step++) {
        const double x = (double[]){0.75, 1, -0.5, -0.375}[step];
        surface open[2] = {block(origin, ones, 4),
                           block((dvec){x, 0.125, 0.25}, (dvec){x + 0.5, 0.875, 0.75}, 3)};
        for (int k = 0; k <= _i; k++) {
            size_t top = 0;
            while (open[k].faces[top].corner[0].z + open[k].faces[top].corner[1].z +
                           open[k].faces[top].corner[2].z <
                       (k ? 2.25 : 3) ||
                   fabs(open[k].faces[top].corner[0].x - (k ? x + 0.25 : 0.5)) > 0.1)
                top++;
            open[k].faces[top] = open[k].faces[--open[k].count];
        }
        const double expected = (double[]){0.25, 0, 0, 0.125}[step];
        expect_depth(open[0], open[1], expected, expected > 0);
    }
}
END_TEST

/* Just beside a flat sheet the winding number is all but a half. It lies on a cube, or on another.
 */
START_TEST(a_sheet_that_only_touches_has_no_depth)
{
    surface sheets[2] = {{0}, {0}}, cube = block(origin, ones, 9);
    for (int k = 0; k < 2; k++) {
        const double reach = (double[]){3, 40, 0.7}[(_i + k) % 3];
        add_face(&sheets[k], (dvec){-reach, -reach, 1}, (dvec){3 * reach, -reach, 1},
                 (dvec){-reach, 3 * reach, 1});
        for (int turn = 0; turn < 3; turn++) {
            const surface fine = subdivided(&sheets[k]);
            free_surface(&sheets[k]);
            sheets[k] = fine;
        }
    }
    uint64_t seed = 70 + (uint64_t)_i;
    const palpa_pose pose = random_pose(&seed, 1);
    expect_depth(placed(&sheets[0], 1, pose), placed(_i % 2 ? &cube : &sheets[1], 1, pose), 0, 0);
    free_surface(&sheets[0]);
    free_surface(&sheets[1]);
    free_surface(&cube);
}
END_TEST

static void crack(surface *s)
{
    for (face *f = s->faces; f < s->faces + s->count; f++) {
        const dvec middle =
            between(between(f->corner[0], f->corner[1], 0.5), f->corner[2], 1.0 / 3);
        for (int k = 0; k < 3; k++)
            f->corner[k] = between(f->corner[k], middle, 1e-4);
    }
}

/* Every edge of one cube is open, or of both. Or the face that is deepest has finer triangles than
 * those beside it. */
START_TEST(cracks_and_t_junctions_do_not_part_a_region)
{
    const dvec shift = {0.875, 0.1, 0.15};
    surface a = block(origin, ones, 4), b = block(shift, dvec_add(shift, ones), 9);
    if (_i < 2)
        crack(&b);
    if (_i == 1)
        crack(&a);
    surface coarse = block(shift, dvec_add(shift, ones), 2), mixed = {0};
    for (int k = 0; k < 2; k++) {
        const surface *from = k && _i == 2 ? &coarse : &b;
        for (const face *f = from->faces; f < from->faces + from->count; f++)
            if ((normal_of(*f).x < 0) != k)
                add_face(&mixed, f->corner[0], f->corner[1], f->corner[2]);
    }
    expect_depth(a, mixed, 0.125, 1);
    free_surface(&b);
    free_surface(&coarse);
}
END_TEST

/* The part of a surface that is behind every face of a convex body. */
static surface clipped(const surface *s, const surface *by)
{
    surface part = {0};
    for (size_t i = 0; i < s->count; i++) {
        dvec now[64] = {s->faces[i].corner[0], s->faces[i].corner[1], s->faces[i].corner[2]};
        size_t count = 3;
        for (const face *wall = by->faces; wall < by->faces + by->count; wall++) {
            dvec next[64];
            size_t kept = 0;
            for (size_t k = 0; k < count; k++) {
                const dvec a = now[k], b = now[(k + 1) % count];
                const double from = dvec_dot(normal_of(*wall), dvec_sub(a, wall->corner[0]));
                const double to = dvec_dot(normal_of(*wall), dvec_sub(b, wall->corner[0]));
                if (from <= 0)
                    next[kept++] = a;
                if ((from <= 0) != (to <= 0))
                    next[kept++] = between(a, b, from / (from - to));
            }
            memcpy(now, next, kept * sizeof *now);
            count = kept;
        }
        for (size_t k = 2; k < count; k++)
            add_face(&part, now[0], now[k - 1], now[k]);
    }
    return part;
}

/* Both are convex boxes. `hulls` are the same with the fewest triangles. */
static void check_against_clipping(answer found, const surface hulls[2])
{
    surface parts[2] = {clipped(&hulls[0], &hulls[1]), clipped(&hulls[1], &hulls[0])};
    ck_assert_uint_eq(found.all.region_count, parts[0].count + parts[1].count > 0);
    const uint32_t from = found.regions[0].from;
    /* Rounding bends the faces, and moves the curve by more where they meet at a small angle. */
    const double slack = 2e-5;
    if (found.all.region_count)
        check_deviation(found.regions, &parts[from],
                        parts[!from].count ? &parts[!from] : &hulls[!from], found.all.tolerance,
                        slack);
    if (parts[!from].count)
        ck_assert_double_le(farthest_sample(&parts[!from], &parts[from], 12),
                            found.all.upper + slack);
    free_surface(&parts[0]);
    free_surface(&parts[1]);
}

START_TEST(random_boxes_agree_with_clipping)
{
    uint64_t seed = 500 + (uint64_t)_i;
    surface boxes[2], hulls[2];
    palpa_pose poses[2];
    for (int k = 0; k < 2; k++) {
        dvec half = {random_between(&seed, 0.05, 1), 0, 0};
        half.y = random_between(&seed, 0.2, 1);
        half.z = random_between(&seed, 0.2, 1);
        half = dvec_scale(half, k && _i % 4 == 0 ? 0.2 : 1);
        poses[k] = random_pose(&seed, 0.4);
        surface plain = block(dvec_scale(half, -1), half, 1);
        hulls[k] = placed(&plain, 1, poses[k]);
        boxes[k] =
            block(dvec_scale(half, -1), half, (uint32_t[]){1, 2, 5, 19}[random_bits(&seed) % 4]);
        free_surface(&plain);
    }
    const couple c = open_couple(&boxes[0], &boxes[1]);
    check_against_clipping(ask(c, &poses[0], &poses[1], false), hulls);
    close_couple(c);
    for (int k = 0; k < 2; k++) {
        free_surface(&boxes[k]);
        free_surface(&hulls[k]);
    }
}
END_TEST

/* Boxes on one grid meet at faces, edges and corners in every way. Each mesh has some triangles
 * that are cut in three at an edge's middle, of which one has no area. */
static surface box_on_grid(dvec low, dvec high, uint32_t cells, uint64_t *seed)
{
    surface s = block(low, high, cells);
    for (int k = 0; k < 8 && cells > 1; k++) {
        face *f = &s.faces[random_bits(seed) % s.count];
        const dvec a = f->corner[0], b = f->corner[1], c = f->corner[2], m = between(a, b, 0.5);
        f->corner[1] = m;
        add_face(&s, m, b, c);
        add_face(&s, a, b, m);
    }
    return s;
}

START_TEST(boxes_on_one_grid_do_not_depend_on_their_triangles)
{
    uint64_t seed = 900 + (uint64_t)_i;
    double low[2][3], high[2][3];
    bool overlap = true;
    for (int k = 0; k < 3; k++) {
        for (int m = 0; m < 2; m++) {
            low[m][k] = random_bits(&seed) % 3;
            high[m][k] = low[m][k] + 1 + random_bits(&seed) % 3;
        }
        overlap &= low[0][k] < high[1][k] && low[1][k] < high[0][k];
    }
    answer first = {0};
    for (uint32_t turn = 0; turn < 4; turn++) {
        surface a = box_on_grid(dvec_at(low[0], 0), dvec_at(high[0], 0), 1U << turn % 3, &seed);
        surface b = box_on_grid(dvec_at(low[1], 0), dvec_at(high[1], 0), 1U << turn / 2 * 2, &seed);
        const answer found = depth_of(&a, &b);
        first = turn ? first : found;
        ck_assert_uint_eq(found.all.region_count, overlap);
        ck_assert(found.all.lower <= first.all.upper && first.all.lower <= found.all.upper);
        free_surface(&a);
        free_surface(&b);
    }
}
END_TEST

/* Tets with corners on a small grid, which go through each other and may be flat. */
static surface tets_on_grid(uint64_t *seed, uint32_t count, uint32_t steps)
{
    surface s = {0};
    for (uint32_t i = 0; i < count; i++) {
        double at[12];
        for (int k = 0; k < 12; k++)
            at[k] = random_bits(seed) % steps;
        const dvec a = dvec_at(at, 0), d = dvec_at(at, 3);
        const bool outward = dvec_tet_volume(a, dvec_at(at, 1), dvec_at(at, 2), d) > 0;
        const dvec b = dvec_at(at, outward ? 1 : 2), c = dvec_at(at, outward ? 2 : 1);
        add_face(&s, a, c, b);
        add_face(&s, a, b, d);
        add_face(&s, b, c, d);
        add_face(&s, c, a, d);
    }
    return s;
}

START_TEST(tangled_tets_do_not_depend_on_their_triangles)
{
    uint64_t seed = 1300 + (uint64_t)_i;
    const uint32_t steps = (uint32_t[]){3, 6, 1000}[_i % 3];
    /* Where one mesh touches itself exactly, regions may meet at a point, and be one or two. */
    const uint32_t most = steps < 1000 ? 1 : 4;
    surface a = tets_on_grid(&seed, 1 + random_bits(&seed) % most, steps);
    surface b = tets_on_grid(&seed, 1 + random_bits(&seed) % most, steps);
    surface fine[2] = {subdivided(&a), subdivided(&b)};
    const answer coarse = depth_of(&a, &b), found = depth_of(&fine[0], &fine[1]);
    ck_assert_msg(found.all.lower <= coarse.all.upper && coarse.all.lower <= found.all.upper,
                  "%g in %zu regions, but %g in %zu", coarse.all.depth, coarse.all.region_count,
                  found.all.depth, found.all.region_count);
    for (int k = 0; k < 2; k++) {
        free_surface(k ? &a : &b);
        free_surface(&fine[k]);
    }
}
END_TEST

/* A ball of radius 0.5 is sunk in one large face by 0.25, at any scale. */
START_TEST(the_depth_scales_with_the_scene)
{
    const double scale = (double[]){1, 1000, 1e-3, 0x1p-40}[_i];
    surface round = ball(0.5, 16), slab = block((dvec){-3, -4, -2}, (dvec){6, 2, -0.25}, 1);
    const palpa_pose still = palpa_pose_at(0, 0, 0);
    surface a = placed(&round, scale, still), b = placed(&slab, scale, still);
    const answer found = depth_of(&a, &b);
    ck_assert_double_eq_tol(found.all.tolerance / scale, 1e-4 * sqrt(3), 1e-9);
    expect_depth(a, b, 0.25 * scale, 1);
    free_surface(&round);
    free_surface(&slab);
}
END_TEST

static surface rippled(const surface *s, double phase)
{
    surface bent = placed(s, 1, palpa_pose_at(0, 0, 0));
    for (size_t i = 0; i < 3 * bent.count; i++) {
        dvec *p = &bent.faces[i / 3].corner[i % 3];
        *p = dvec_scale(*p, 1 + 0.15 * sin(9 * p->x + phase) * sin(8 * p->y));
    }
    return bent;
}

START_TEST(tracking_follows_a_mesh_that_deforms)
{
    surface rest = ball(1, 14), tool = ball(0.9, 9);
    const couple c = open_couple(&rest, &tool);
    size_t most_regions = 0;
    for (int frame = 0; frame < 24; frame++) {
        surface bent = rippled(&rest, 0.2 * frame);
        const palpa_array vertices = palpa_host_array(bent.faces, PALPA_FLOAT64, 3 * bent.count, 0);
        ASSERT_OK(test_context(), frame == 9 ? palpa_rebuild_hierarchy(c.trees[0], vertices)
                                             : palpa_refit_hierarchy(c.trees[0], vertices));
        const palpa_pose pose = {{2.1 - 0.04 * frame, 0.3, 0}, {1, 0.01 * frame, 0, 0}};
        const answer tracked = ask(c, NULL, &pose, true);
        const couple fresh = open_couple(&bent, &tool);
        const answer cold = ask(fresh, NULL, &pose, false);
        ck_assert_uint_eq(tracked.all.region_count, cold.all.region_count);
        for (size_t i = 0; i < cold.all.region_count; i++)
            ck_assert_double_eq_tol(tracked.regions[i].distance, cold.regions[i].distance,
                                    cold.all.tolerance);
        most_regions = cold.all.region_count > most_regions ? cold.all.region_count : most_regions;
        close_couple(fresh);
        free_surface(&bent);
    }
    ck_assert_uint_ge(most_regions, 2);
    close_couple(c);
    free_surface(&rest);
    free_surface(&tool);
}
END_TEST

static bool refuse(void *user, double fraction)
{
    (void)user, (void)fraction;
    return false;
}

START_TEST(a_failure_names_its_cause_and_changes_nothing)
{
    surface cube = block(origin, ones, 1), none = {0};
    assert_depth(depth_of(&cube, &none), 0, 0);
    const couple c = open_couple(&cube, &cube);
    const palpa_pose pose = palpa_pose_at(0.75, 0.125, 0.125), unset = {{0}, {0}};
    const palpa_pose deeper = palpa_pose_at(0.5, 0.125, 0.125);
    answer found = ask(c, NULL, &pose, false);
    const size_t size = sizeof(palpa_pointwise_def);
    const struct {
        const palpa_pose *pose;
        palpa_pointwise_def def;
        const char *message;
    } cases[] = {{&unset, {.size = size}, "the second pose"},
                 {&deeper, {.size = 1}, "palpa_default_pointwise_def"},
                 {&deeper, {.size = size, .tolerance = INFINITY}, "the tolerance is inf"},
                 {&deeper, {.size = size, .progress = {refuse, NULL}}, "cancelled"}};
    for (size_t i = 0; i < PAL_LENGTH(cases); i++) {
        ck_assert_int_eq(
            palpa_find_pointwise_depth(c.pointwise, NULL, cases[i].pose, &cases[i].def, &found.all),
            cases[i].def.progress.report ? PALPA_CANCELLED : PALPA_INVALID_ARGUMENT);
        ASSERT_CONTAINS(palpa_context_message(test_context()), cases[i].message);
    }
    assert_depth(found, 0.25, 1);
    ck_assert_mem_eq(found.all.regions, found.regions, offsetof(palpa_deviation, from));
    assert_depth(ask(c, NULL, &pose, true), 0.25, 1);
    palpa_pointwise *other = c.pointwise;
    ck_assert_int_eq(palpa_create_pointwise(c.trees[0], NULL, &other), PALPA_INVALID_ARGUMENT);
    ck_assert_ptr_null(other);
    close_couple(c);
    free_surface(&cube);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "small");
    tcase_add_test(group, a_bar_is_tracked_as_it_sinks_into_another);
    group = add_group(suite, "cases");
    tcase_add_loop_test(group, crossed_bars_have_a_depth_with_no_vertex_inside, 0, 3);
    tcase_add_loop_test(group, the_depth_of_cubes_does_not_depend_on_their_triangles, 0, 6);
    tcase_add_loop_test(group, touching_has_no_depth, 0, 27);
    tcase_add_loop_test(group, a_body_wholly_inside_is_measured_to_the_outer_surface, 0, 4);
    tcase_add_loop_test(group, a_body_is_found_anywhere_inside_a_fine_mesh_that_is_turned, 0, 12);
    tcase_add_loop_test(group, each_region_has_its_own_depth, 0, 2);
    tcase_add_loop_test(group, parts_of_one_mesh_may_overlap, 0, 4);
    tcase_add_loop_test(group, open_meshes_are_solid_where_they_wind, 0, 2);
    tcase_add_loop_test(group, a_sheet_that_only_touches_has_no_depth, 48, 100);
    tcase_add_loop_test(group, cracks_and_t_junctions_do_not_part_a_region, 0, 3);
    tcase_add_loop_test(group, the_depth_scales_with_the_scene, 0, 4);
    tcase_add_test(group, a_failure_names_its_cause_and_changes_nothing);
    group = add_group(suite, "properties");
    tcase_add_loop_test(group, random_boxes_agree_with_clipping, 0, 80);
    tcase_add_loop_test(group, boxes_on_one_grid_do_not_depend_on_their_triangles, 0, 80);
    tcase_add_loop_test(group, tangled_tets_do_not_depend_on_their_triangles, 0, 120);
    tcase_add_test(group, tracking_follows_a_mesh_that_deforms);
}
