/* Intersections with known answers: those that other libraries get wrong, long ones, and errors. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "crowd_scenes.h"
#include "runtime/error.h"
#include "support/jobs.h"

#define MEMORY_LIMIT 256000000

static const float scales[] = {1, 0x1p-10F, 0x1p10F};

static soup make_triangles(size_t count, const float corners[][3])
{
    soup mesh = make_soup(SCATTERED, count, 0);
    memcpy(mesh.vertices, corners, 3 * count * sizeof *corners);
    return mesh;
}

static model make_box(const float min[3], const float max[3], float scale)
{
    soup mesh = make_cube(1);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] = scale * (mesh.vertices[i] ? max[i % 3] : min[i % 3]);
    return make_model(mesh);
}

static size_t check_between(const model *first, const model *second)
{
    crowd c = {0};
    join(&c, first)->self = true;
    join(&c, second)->self = true;
    return check_crowd(&c, BY_CLIPPING);
}

/* Takes over the soup. */
static size_t check_alone(soup mesh)
{
    model m = make_model(mesh);
    crowd c = {0};
    join(&c, &m)->self = true;
    const size_t count = check_crowd(&c, BY_CLIPPING);
    free_model(&m);
    return count;
}

START_TEST(a_box_on_a_cube_touches_it_only_on_the_shared_face)
{
    const float s = scales[_i], lift = 0x1p-16F;
    model cube = make_box((float[]){0, 0, 0}, (float[]){1, 1, 1}, s);
    model box = make_box((float[]){0.25F, 0.25F, 1}, (float[]){0.75F, 0.75F, 1.5F}, s);
    model lifted =
        make_box((float[]){0.25F, 0.25F, 1 + lift}, (float[]){0.75F, 0.75F, 1.5F + lift}, s);
    const palpa_object objects[] = {{.mesh = cube.tree}, {.mesh = box.tree}};
    palpa_segments found = {0};
    ASSERT_OK(test_context(), palpa_find_segments(collider, objects, 2, NULL, &found));
    size_t areas = 0;
    for (size_t i = 0; i < 2 * found.count; i++) {
        const float *end = found.segments[i / 2].ends[i % 2];
        ck_assert(fabsf(end[0] / s - 0.5F) <= 0.25F && fabsf(end[1] / s - 0.5F) <= 0.25F);
        ck_assert_float_eq(end[2], s);
        areas += i % 2 && found.segments[i / 2].area;
    }
    ck_assert_uint_eq(areas, 2); /* the diagonals of the two faces lie on each other */
    ck_assert_uint_eq(check_between(&cube, &box), found.count);
    ck_assert_uint_eq(check_between(&cube, &lifted), 0);
    palpa_free_segments(&found);
    free_model(&cube);
    free_model(&box);
    free_model(&lifted);
}
END_TEST

START_TEST(a_box_wholly_inside_a_cube_does_not_touch_it)
{
    model cube = make_box((float[]){0, 0, 0}, (float[]){1, 1, 1}, 1);
    model box = make_box((float[]){3, 3, 3}, (float[]){5, 5, 5}, 0.125F);
    ck_assert_uint_eq(check_between(&cube, &box), 0);
    free_model(&cube);
    free_model(&box);
}
END_TEST

/* A square ring of square section: four sides, each of four quads. */
static model make_frame(float scale)
{
    static const float turns[4][2] = {{1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    static const float section[4][2] = {{1, 0}, {2, 0}, {2, 1}, {1, 1}}; /* half width, height */
    static const int quad[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    float corners[96][3];
    for (int i = 0; i < 96; i++) {
        const float *turn = turns[(i / 24 + quad[i % 6][0]) % 4];
        const float *at = section[(i / 6 + quad[i % 6][1]) % 4];
        for (int k = 0; k < 3; k++)
            corners[i][k] = scale * (k < 2 ? turn[k] * at[0] : at[1]);
    }
    return make_model(make_triangles(32, (const float(*)[3])corners));
}

START_TEST(a_peg_passes_through_a_frame_until_it_fills_the_hole)
{
    model frame = make_frame(scales[_i]);
    model peg = make_box((float[]){-0.875F, -0.875F, -1}, (float[]){0.875F, 0.875F, 2}, scales[_i]);
    model plug = make_box((float[]){-1, -1, -1}, (float[]){1, 1, 2}, scales[_i]);
    ck_assert_uint_eq(check_between(&frame, &peg), 0);
    ck_assert_uint_gt(check_between(&frame, &plug), 0);
    free_model(&frame);
    free_model(&peg);
    free_model(&plug);
}
END_TEST

START_TEST(neighbours_that_cross_give_their_segment)
{
    static const float corners[][3] = {{0, 0, 0}, {2, 0, 0},     {0, 2, 0},
                                       {0, 0, 0}, {1, 0.5F, -1}, {1, 0.5F, 1}};
    soup mesh = make_triangles(2, corners);
    mesh.triangles[3] = _i ? 0 : 3;
    model m = make_model(mesh);
    palpa_segments found = {0};
    ASSERT_OK(test_context(),
              palpa_find_segments(collider, &(palpa_object){.mesh = m.tree, .self = true}, 1, NULL,
                                  &found));
    ck_assert_uint_eq(found.count, 1);
    static const float ends[] = {0, 0, 0, 1, 0.5F, 0};
    for (int i = 0; i < 6; i++)
        ck_assert_float_eq(found.segments[0].ends[i / 3][i % 3], ends[i]);
    ck_assert(!found.segments[0].area);
    palpa_free_segments(&found);
    free_model(&m);
}
END_TEST

/* Each is the second triangle of a mesh whose first is (0,0,0) (4,0,0) (0,4,0). */
static const struct {
    float corners[3][3];
    size_t pairs;
} neighbours[] = {
    {{{4, 0, 0}, {0, 4, 0}, {4, 4, 0}}, 0},         /* beside it */
    {{{4, 0, 0}, {0, 4, 0}, {1, 1, 0}}, 1},         /* folded flat on it */
    {{{4, 0, 0}, {0, 4, 0}, {1, 1, 0x1p-149F}}, 0}, /* folded all but flat */
    {{{4, 0, 0}, {0, 4, 0}, {2, 2, 0}}, 0},         /* no more than the shared edge */
    {{{0, 4, 0}, {4, 0, 0}, {0, 0, 0}}, 0},         /* the same triangle shares all */
    {{{-0.0F, 0, 0}, {-1, 0, 0}, {0, -1, 0}}, 0},   /* zero has two signs, and one place */
    {{{0, 0, 0}, {2, 0, 0}, {0, -1, 0}}, 1},        /* along half of an edge */
    {{{0, 0, 0}, {1, 1, 1}, {-1, -1, -1}}, 0},      /* a segment through the shared corner */
    {{{2, 0, 0}, {2, -1, 0}, {2, -1, 1}}, 1},       /* a corner on an edge */
    {{{1, 1, -1}, {1, 1, 0.5F}, {1, 1, 1}}, 1},     /* a segment through the middle */
    {{{1, 1, -1}, {1, 1, 1}, {1, 1, 1}}, 0},        /* that one with twins is skipped */
};

START_TEST(neighbours_count_only_beyond_what_they_share)
{
    float corners[6][3] = {{0, 0, 0}, {4, 0, 0}, {0, 4, 0}};
    memcpy(corners[3], neighbours[_i].corners, sizeof neighbours[_i].corners);
    ck_assert_uint_eq(check_alone(make_triangles(2, (const float(*)[3])corners)),
                      neighbours[_i].pairs);
}
END_TEST

/* Triangles across one axis, `count` in a row. Each crosses all of those across the other axis. */
static model make_comb(int axis, uint32_t count, float lift)
{
    soup mesh = make_soup(SCATTERED, count, 0);
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        const size_t tooth = v / 3;
        mesh.vertices[3 * v + (size_t)axis] = (float)tooth;
        mesh.vertices[3 * v + 1 - (size_t)axis] = v % 3 == 1 ? 2 * (float)count + 1 : -1;
        mesh.vertices[3 * v + 2] = lift + (v % 3 == 2 ? 1.0F : -1.0F);
    }
    return (model){.mesh = mesh, .tree = make_tree(&mesh)};
}

typedef struct combs {
    model models[2];
    palpa_object objects[2];
    uint32_t count;
} combs;

/* Without a lift their lowest edges lie in one plane, and so every pair is degenerate. */
static combs make_combs(uint32_t count, float lift)
{
    const model first = make_comb(0, count, 0), second = make_comb(1, count, lift);
    return (combs){{first, second}, {{.mesh = first.tree}, {.mesh = second.tree}}, count};
}

static void free_combs(combs *c)
{
    free_model(&c->models[0]);
    free_model(&c->models[1]);
}

static void assert_every_pair(const combs *c, const palpa_intersections *found)
{
    ck_assert_uint_eq(found->count, (size_t)c->count * c->count);
    size_t wrong = 0;
    for (size_t i = 0; i < found->count; i++) {
        const palpa_intersection pair = found->pairs[i];
        wrong += pair.objects[0] != 0 || pair.objects[1] != 1 ||
                 pair.triangles[0] != i / c->count || pair.triangles[1] != i % c->count;
    }
    ck_assert_uint_eq(wrong, 0);
}

static void check_combs(const combs *c, const palpa_query_def *def)
{
    palpa_intersections found = {0};
    ASSERT_OK(test_context(), palpa_find_intersections(collider, c->objects, 2, def, &found));
    assert_every_pair(c, &found);
    palpa_free_intersections(&found);
}

START_TEST(a_list_past_the_limit_is_an_error_with_its_count)
{
    combs few = make_combs(2, 0), many = make_combs(64, 0);
    palpa_query_def def = palpa_default_query_def();
    def.max_count = _i ? 4095 : 4;
    palpa_intersections found = {0};
    palpa_segments segments = {0};
    ASSERT_OK(test_context(), palpa_find_intersections(collider, few.objects, 2, &def, &found));
    ck_assert_int_eq(palpa_find_intersections(collider, many.objects, 2, &def, &found),
                     PALPA_TOO_MANY);
    ASSERT_CONTAINS(palpa_context_message(test_context()), "4096");
    ck_assert_uint_eq(found.needed, 4096);
    assert_every_pair(&few, &found);
    ck_assert_int_eq(palpa_find_segments(collider, many.objects, 2, &def, &segments),
                     PALPA_TOO_MANY);
    ck_assert(segments.needed == 4096 && segments.count == 0);

    def.max_count = found.needed;
    ASSERT_OK(test_context(), palpa_find_intersections(collider, many.objects, 2, &def, &found));
    assert_every_pair(&many, &found);
    palpa_free_intersections(&found);
    ck_assert(!found.pairs && found.count == 0);
    free_combs(&few);
    free_combs(&many);
}
END_TEST

START_TEST(every_run_under_every_tuning_gives_the_same_list)
{
    use_tuning(test_context(), _i);
    combs c = make_combs(64, 0);
    for (int run = 0; run < 10; run++)
        check_combs(&c, NULL);
    free_combs(&c);
}
END_TEST

typedef struct watch {
    size_t calls, cancel_at, most_memory;
    double fraction;
    bool in_order;
} watch;

static bool observe(void *user, double fraction)
{
    watch *w = user;
    const size_t memory = palpa_context_memory(test_context());
    w->most_memory = memory > w->most_memory ? memory : w->most_memory;
    w->in_order &= fraction >= w->fraction && fraction <= 1;
    w->fraction = fraction;
    return ++w->calls != w->cancel_at;
}

static palpa_query_def watched(watch *w)
{
    *w = (watch){.in_order = true};
    palpa_query_def def = palpa_default_query_def();
    def.progress = (palpa_progress){observe, w};
    return def;
}

static void assert_bounded(watch *w)
{
    ck_assert_uint_gt(w->calls, 0);
    observe(w, 1);
    ck_assert(w->in_order);
    ck_assert_uint_lt(w->most_memory, MEMORY_LIMIT);
}

START_TEST(millions_of_pairs_come_back_whole)
{
    combs c = make_combs(_i ? 2500 : 1500, _i ? 0.25F : 0);
    watch w;
    const palpa_query_def def = watched(&w);
    check_combs(&c, &def);
    assert_bounded(&w);
    free_combs(&c);
}
END_TEST

/* At 8 bytes a pair, these alone would be past the limit on memory. */
START_TEST(counting_36_million_pairs_takes_no_more_memory)
{
    combs c = make_combs(6000, 0.25F);
    watch w;
    palpa_query_def def = watched(&w);
    def.max_count = 1000;
    palpa_intersections found = {0};
    ck_assert_int_eq(palpa_find_intersections(collider, c.objects, 2, &def, &found),
                     PALPA_TOO_MANY);
    ck_assert_uint_eq(found.needed, 36000000);
    assert_bounded(&w);

    const size_t batches = w.calls;
    bool touching = false;
    def = watched(&w);
    ASSERT_OK(test_context(), palpa_any_intersection(collider, c.objects, 2, &def, &touching));
    ck_assert(touching);
    ck_assert_uint_lt(w.calls, batches / 2);
    free_combs(&c);
}
END_TEST

/* Batches of triangles would not do: a handful of them have all the pairs. */
START_TEST(a_few_triangles_may_each_meet_very_many)
{
    const uint32_t teeth = 200000;
    model many = make_comb(0, teeth, 0), few = make_comb(1, 16, 0.25F);
    for (size_t i = 0; i < 16; i++)
        few.mesh.vertices[9 * i + 3] = 4 * (float)teeth;
    refit_model(&few);
    const palpa_object objects[] = {{.mesh = (_i ? many : few).tree},
                                    {.mesh = (_i ? few : many).tree}};
    palpa_intersections found = {0};
    ASSERT_OK(test_context(), palpa_find_intersections(collider, objects, 2, NULL, &found));
    ck_assert_uint_eq(found.count, 16 * teeth);
    ck_assert_uint_lt(palpa_context_memory(test_context()), MEMORY_LIMIT);
    palpa_free_intersections(&found);
    free_model(&many);
    free_model(&few);
}
END_TEST

START_TEST(cancelling_leaves_the_list_and_the_collider_as_they_were)
{
    combs few = make_combs(3, 0), many = make_combs(6000, 0.25F);
    palpa_intersections found = {0};
    ASSERT_OK(test_context(), palpa_find_intersections(collider, few.objects, 2, NULL, &found));
    watch w;
    const palpa_query_def def = watched(&w);
    w.cancel_at = 2;
    ck_assert_int_eq(palpa_find_intersections(collider, many.objects, 2, &def, &found),
                     PALPA_CANCELLED);
    ck_assert_uint_eq(w.calls, 2);
    assert_every_pair(&few, &found);
    check_combs(&few, NULL);
    palpa_free_intersections(&found);
    free_combs(&few);
    free_combs(&many);
}
END_TEST

START_TEST(no_objects_and_no_triangles_replace_the_list_with_nothing)
{
    combs c = make_combs(2, 0);
    model empty = make_model(make_soup(SCATTERED, 0, 0));
    const palpa_object objects[] = {{.mesh = empty.tree, .self = true}, c.objects[0]};
    for (size_t count = 0; count <= 2; count++) {
        palpa_intersections found = {0};
        bool touching = true;
        ASSERT_OK(test_context(), palpa_find_intersections(collider, c.objects, 2, NULL, &found));
        ASSERT_OK(test_context(),
                  palpa_find_intersections(collider, count ? objects : NULL, count, NULL, &found));
        ASSERT_OK(test_context(),
                  palpa_any_intersection(collider, objects, count, NULL, &touching));
        ck_assert(found.count == 0 && !touching);
        palpa_free_intersections(&found);
    }
    free_model(&empty);
    free_combs(&c);
}
END_TEST

static void assert_refused(const combs *good, palpa_object bad, const palpa_query_def *def,
                           const char *cause)
{
    const palpa_object objects[] = {good->objects[0], bad};
    palpa_intersections found = {0};
    palpa_segments segments = {0};
    bool touching = true;
    ASSERT_OK(test_context(), palpa_find_intersections(collider, good->objects, 2, NULL, &found));
    ck_assert_msg(palpa_find_intersections(collider, objects, 2, def, &found) ==
                      PALPA_INVALID_ARGUMENT,
                  "not refused for \"%s\"", cause);
    ASSERT_CONTAINS(palpa_context_message(test_context()), cause);
    assert_every_pair(good, &found);
    ck_assert_int_eq(palpa_find_segments(collider, objects, 2, def, &segments),
                     PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_any_intersection(collider, objects, 2, def, &touching),
                     PALPA_INVALID_ARGUMENT);
    palpa_free_intersections(&found);
}

START_TEST(bad_objects_are_refused_with_the_cause)
{
    combs c = make_combs(2, 0);
    palpa_hierarchy *mesh = c.objects[1].mesh;
    const int32_t numbers[12] = {0, 2, 0, -1};
    const float reals[12] = {0};
    const palpa_array two = palpa_host_array(numbers, PALPA_INT32, 1, 0);
    const struct {
        palpa_object object;
        const char *cause;
    } cases[] = {
        {{0}, "object 1"},
        {{mesh, .pose = &(palpa_pose){{0, NAN, 0}, {1, 0, 0, 0}}}, "pose"},
        {{mesh, .pose = &(palpa_pose){{0}, {0}}}, "pose"},
        {{mesh, .pose = &(palpa_pose){{1e30, 0, 0}, {1, 0, 0, 0}}}, "pose"},
        {{mesh, .self = true, .masks = two}, "masks"},
        {{mesh, .self = true, .masks = palpa_floats(reals, 6)}, "masks"},
        {{mesh, .self = true, .excluded = two}, "excluded"},
        {{mesh, .self = true, .excluded = palpa_host_array(numbers + 2, PALPA_INT32, 1, 0)},
         "excluded"},
        {{mesh, .self = true, .excluded = palpa_indices(NULL, 1)}, "excluded"},
    };
    for (size_t i = 0; i < PAL_LENGTH(cases); i++)
        assert_refused(&c, cases[i].object, NULL, cases[i].cause);
    free_combs(&c);
}
END_TEST

START_TEST(bad_calls_are_refused)
{
    combs c = make_combs(2, 0);
    assert_refused(&c, c.objects[1], &(palpa_query_def){0}, "palpa_default_query_def");
    palpa_intersections found = {0};
    const palpa_status refusals[] = {palpa_find_intersections(NULL, c.objects, 2, NULL, &found),
                                     palpa_find_intersections(collider, NULL, 2, NULL, &found),
                                     palpa_find_intersections(collider, c.objects, 2, NULL, NULL),
                                     palpa_find_segments(collider, c.objects, 2, NULL, NULL),
                                     palpa_any_intersection(collider, c.objects, 2, NULL, NULL),
                                     palpa_create_collider(test_context(), NULL)};
    for (size_t i = 0; i < PAL_LENGTH(refusals); i++)
        ck_assert_msg(refusals[i] == PALPA_INVALID_ARGUMENT, "call %zu gave %d", i, refusals[i]);

    palpa_context *other;
    palpa_collider *stranger;
    ck_assert_int_eq(palpa_create_context(NULL, &other, NULL), PALPA_OK);
    ASSERT_OK(other, palpa_create_collider(other, &stranger));
    ck_assert_int_eq(palpa_find_intersections(stranger, c.objects, 2, NULL, &found),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(other), "context");
    palpa_destroy_collider(stranger);
    palpa_destroy_context(other);
    free_combs(&c);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_collider_group(suite, "small");
    tcase_add_loop_test(group, neighbours_that_cross_give_their_segment, 0, 2);
    tcase_add_loop_test(group, neighbours_count_only_beyond_what_they_share, 1, 3);

    group = add_collider_group(suite, "cases");
    tcase_add_loop_test(group, a_box_on_a_cube_touches_it_only_on_the_shared_face, 0, 3);
    tcase_add_test(group, a_box_wholly_inside_a_cube_does_not_touch_it);
    tcase_add_loop_test(group, a_peg_passes_through_a_frame_until_it_fills_the_hole, 0, 3);
    tcase_add_loop_test(group, neighbours_count_only_beyond_what_they_share, 0,
                        PAL_LENGTH(neighbours));
    tcase_add_loop_test(group, a_list_past_the_limit_is_an_error_with_its_count, 0, 2);
    tcase_add_test(group, no_objects_and_no_triangles_replace_the_list_with_nothing);
    tcase_add_test(group, bad_objects_are_refused_with_the_cause);
    tcase_add_test(group, bad_calls_are_refused);

    group = add_collider_group(suite, "long");
    tcase_add_loop_test(group, millions_of_pairs_come_back_whole, 0, 2);
    tcase_add_test(group, counting_36_million_pairs_takes_no_more_memory);
    tcase_add_loop_test(group, a_few_triangles_may_each_meet_very_many, 0, 2);
    tcase_add_test(group, cancelling_leaves_the_list_and_the_collider_as_they_were);

    /* Last, since the context keeps the tuning. */
    tcase_add_loop_test(add_collider_group(suite, "tunings"),
                        every_run_under_every_tuning_gives_the_same_list, 0, TEST_TUNINGS);
}
