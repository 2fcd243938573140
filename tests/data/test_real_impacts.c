/* Continuous collision, against answers that were decided in exact arithmetic. */
#include <glob.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/impact.h"
#include "palpa/mesh_file.h"
#include "support/support.h"

static palpa_collider *collider;

static void open_collider(void)
{
    ASSERT_OK(test_context(), palpa_create_collider(test_context(), &collider));
}

static void close_collider(void)
{
    palpa_destroy_collider(collider);
}

static float *rounded(const double *points, size_t count)
{
    float *floats = calloc(3 * count, sizeof *floats);
    for (size_t i = 0; i < 3 * count; i++)
        floats[i] = (float)points[i];
    return floats;
}

enum {
    MAX_QUERIES = 5000
};

typedef struct queries {
    double points[2][MAX_QUERIES][4][3]; /* at the start, and at the end */
    bool hits[MAX_QUERIES];
    size_t count;
} queries;

/* Eight rows of three fractions make a query. The answer is a seventh column, or in a JSON file. */
static void read_queries(const char *path, queries *q)
{
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    const size_t first = q->count;
    char line[1024];
    for (size_t row = 0; q->count < MAX_QUERIES && fgets(line, sizeof line, file); row++) {
        char *at = line;
        for (size_t k = 0; k < 3; k++) {
            const double numerator = strtod(at + (k > 0), &at);
            q->points[row % 8 / 4][q->count][row % 4][k] = numerator / strtod(at + 1, &at);
        }
        q->hits[q->count] = strncmp(at, ",1", 2) == 0;
        q->count += row % 8 == 7;
    }
    fclose(file);

    snprintf(line, sizeof line, "%.*s_mma_bool.json", (int)strlen(path) - 4, path);
    json_t *answers = json_load_file(line, 0, NULL);
    for (size_t i = 0; i < json_array_size(answers); i++)
        q->hits[first + i] = json_is_true(json_array_get(answers, i));
    json_decref(answers);
}

/* Returns the number of extra hits. */
static size_t check_queries(const queries *q, palpa_features kind, bool narrow)
{
    static uint32_t pairs[4 * MAX_QUERIES];
    static float times[MAX_QUERIES];
    for (uint32_t i = 0; i < 4 * q->count; i++)
        pairs[i] = i;
    float *floats[2];
    palpa_array ends[2];
    for (size_t k = 0; k < 2; k++) {
        const double *points = (const double *)q->points[k];
        floats[k] = rounded(points, 4 * q->count);
        ends[k] =
            narrow ? palpa_floats(floats[k], 4 * q->count) : palpa_doubles(points, 4 * q->count);
    }
    palpa_query_def def = palpa_default_query_def();
    def.rounded = narrow;
    ASSERT_OK(test_context(),
              palpa_time_impacts(collider, kind, ends[0], ends[1], palpa_indices(pairs, q->count),
                                 &def, palpa_floats(times, q->count), (palpa_array){0}));
    free(floats[0]);
    free(floats[1]);
    size_t extra = 0;
    for (size_t i = 0; i < q->count; i++) {
        if (q->hits[i] && !(times[i] >= 0 && times[i] <= 1))
            ck_abort_msg("query %zu is missed in float%d", i, narrow ? 32 : 64);
        extra += !q->hits[i] && isfinite(times[i]);
    }
    return extra;
}

static const struct {
    const char *folder;
    size_t count, hits;
} sets[] = {{"armadillo-rollers/vertex-face", 4652, 4650},
            {"cloth-funnel/edge-edge", 263, 107},
            {"cloth-funnel/vertex-face", 92, 27},
            {"erleben-cube-cliff-edges/edge-edge", 250, 38},
            {"erleben-cube-cliff-edges/vertex-face", 250, 22},
            {"erleben-sliding-spike/edge-edge", 250, 0},
            {"erleben-sliding-spike/vertex-face", 250, 4},
            {"erleben-spike-hole/edge-edge", 1870, 0},
            {"erleben-spike-hole/vertex-face", 585, 9},
            {"erleben-spike-wedge/edge-edge", 250, 36},
            {"erleben-spike-wedge/vertex-face", 250, 14},
            {"erleben-spikes/edge-edge", 250, 16},
            {"erleben-spikes/vertex-face", 250, 22},
            {"erleben-wedge-crack/edge-edge", 250, 6},
            {"erleben-wedge-crack/vertex-face", 250, 11},
            {"unit-tests/edge-edge", 74, 36},
            {"unit-tests/vertex-face", 250, 124}};

START_TEST(no_recorded_query_is_missed)
{
    char pattern[128];
    snprintf(pattern, sizeof pattern, "ccd/%s/*.csv", sets[_i].folder);
    glob_t files;
    ck_assert_int_eq(glob(data_path(pattern), 0, NULL, &files), 0);
    static queries q;
    q.count = 0;
    for (size_t i = 0; i < files.gl_pathc; i++)
        read_queries(files.gl_pathv[i], &q);
    globfree(&files);
    size_t hits = 0;
    for (size_t i = 0; i < q.count; i++)
        hits += q.hits[i];
    ck_assert_uint_eq(q.count, sets[_i].count);
    ck_assert_uint_eq(hits, sets[_i].hits);

    const palpa_features kind = strstr(pattern, "edge-edge") ? PALPA_EDGE_EDGE : PALPA_VERTEX_FACE;
    const size_t wide = check_queries(&q, kind, false), narrow = check_queries(&q, kind, true);
    printf("%-36s %4zu queries, %4zu hits; extra: %3zu in float64, %3zu rounded\n", sets[_i].folder,
           q.count, hits, wide, narrow);
}
END_TEST

static const struct {
    const char *folder, *frames[2];
    size_t hits;
    double extra; /* the most, as a share of the hits */
} scenes[] = {{"cloth-ball", {"cloth_ball92.ply", "cloth_ball93.ply"}, 113854, 0.001},
              {"armadillo-rollers", {"326.ply", "327.ply"}, 23958, 0.001},
              {"cloth-funnel", {"227.ply", "228.ply"}, 134, 1}};

static const char *scene_path(int scene, const char *file)
{
    char name[128];
    snprintf(name, sizeof name, "frames/%s/%s", scenes[scene].folder, file);
    return data_path(name);
}

static palpa_mesh load(const char *path)
{
    palpa_mesh mesh;
    palpa_error error;
    ck_assert_msg(!palpa_read_mesh(path, &mesh, &error), "%s", error.message);
    return mesh;
}

static palpa_object object_of(const palpa_mesh *mesh)
{
    palpa_object object = {0};
    ASSERT_OK(
        test_context(),
        palpa_create_hierarchy(test_context(), palpa_doubles(mesh->vertices, mesh->vertex_count),
                               palpa_indices(mesh->triangles, mesh->triangle_count), &object.mesh));
    return object;
}

static int compare_numbers(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t));
}

static int compare_edges(const void *a, const void *b)
{
    return memcmp(a, b, 2 * sizeof(uint32_t));
}

static int compare_pairs(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(palpa_impact, triangle));
}

/* One order for the vertices of a pair, however it was written. */
static void settle(palpa_impact *pair)
{
    uint32_t *v = pair->vertices;
    if (pair->kind == PALPA_VERTEX_FACE) {
        qsort(v + 1, 3, sizeof *v, compare_numbers);
        return;
    }
    qsort(v, 2, sizeof *v, compare_numbers);
    qsort(v + 2, 2, sizeof *v, compare_numbers);
    qsort(v, 2, 2 * sizeof *v, compare_edges);
}

/* Returns how many hits the table has. */
static size_t check_table(const char *path, palpa_features kind, const palpa_impacts *found)
{
    FILE *file = fopen(path, "r");
    char line[128];
    ck_assert(file && fgets(line, sizeof line, file));
    size_t hits = 0;
    while (fgets(line, sizeof line, file)) {
        palpa_impact pair = {.kind = kind};
        char *at = line;
        for (size_t k = 0; k < 4; k++)
            pair.vertices[k] = (uint32_t)strtoul(at, &at, 10);
        if (strtoul(at, NULL, 10) == 0)
            continue;
        hits++;
        settle(&pair);
        if (!bsearch(&pair, found->hits, found->hit_count, sizeof pair, compare_pairs))
            ck_abort_msg("%s: missed %s", path, line);
    }
    fclose(file);
    return hits;
}

START_TEST(no_hit_between_two_frames_is_missed)
{
    const int scene = _i / 2;
    const bool narrow = _i % 2;
    palpa_mesh frames[2];
    float *floats[2];
    palpa_array ends[2];
    for (size_t k = 0; k < 2; k++) {
        frames[k] = load(scene_path(scene, scenes[scene].frames[k]));
        const size_t count = frames[k].vertex_count;
        floats[k] = rounded(frames[k].vertices, count);
        ends[k] =
            narrow ? palpa_floats(floats[k], count) : palpa_doubles(frames[k].vertices, count);
    }
    palpa_object object = object_of(&frames[0]);
    object.self = true, object.start = ends[0], object.end = ends[1];
    palpa_query_def def = palpa_default_query_def();
    def.rounded = narrow;
    palpa_impacts found = {0};
    palpa_impact first;
    ASSERT_OK(test_context(), palpa_find_impacts(collider, &object, 1, &def, &found));
    ASSERT_OK(test_context(), palpa_find_first_impact(collider, &object, 1, &def, &first));
    ck_assert_float_eq(first.time, found.first_time);

    for (size_t i = 0; i < found.hit_count; i++)
        settle(&found.hits[i]);
    qsort(found.hits, found.hit_count, sizeof *found.hits, compare_pairs);
    const size_t hits = check_table(scene_path(scene, "truth_vf.tsv"), PALPA_VERTEX_FACE, &found) +
                        check_table(scene_path(scene, "truth_ee.tsv"), PALPA_EDGE_EDGE, &found);
    ck_assert_uint_eq(hits, scenes[scene].hits);
    printf("%-17s %s: %6zu hits, %3zu extra\n", scenes[scene].folder,
           narrow ? "rounded" : "float64", hits, found.hit_count - hits);
    ck_assert_double_lt((double)(found.hit_count - hits), scenes[scene].extra * (double)hits);

    palpa_free_impacts(&found);
    palpa_destroy_hierarchy(object.mesh);
    for (size_t k = 0; k < 2; k++) {
        palpa_free_mesh(&frames[k]);
        free(floats[k]);
    }
}
END_TEST

/* The gap is 0.5 and the speed 1, and every edge along the bar has a parallel one to land on. */
START_TEST(flat_bars_land_together)
{
    palpa_mesh bar = load(data_path("volumes/bar.msh"));
    const palpa_pose from = palpa_pose_at(0, 0, 1.5), to = palpa_pose_at(0, 0, 0.5);
    palpa_object two[] = {object_of(&bar), {.pose = &from, .end_pose = &to}};
    two[1].mesh = two[0].mesh;
    palpa_impacts found = {0};
    ASSERT_OK(test_context(), palpa_find_impacts(collider, two, 2, NULL, &found));
    ck_assert_msg(found.first_time <= 0.5 && found.first_time >= 0.5 - 1e-4, "%.9g",
                  found.first_time);
    ck_assert_uint_gt(found.hit_count, 1000);
    ck_assert_uint_lt(palpa_context_memory(test_context()), 256 << 20);
    palpa_free_impacts(&found);
    palpa_destroy_hierarchy(two[0].mesh);
    palpa_free_mesh(&bar);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "impacts");
    tcase_add_checked_fixture(group, open_collider, close_collider);
    tcase_add_loop_test(group, no_recorded_query_is_missed, 0, sizeof sets / sizeof *sets);
    tcase_add_loop_test(group, no_hit_between_two_frames_is_missed, 0, 6);
    tcase_add_test(group, flat_bars_land_together);
}
