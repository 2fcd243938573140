/* A mesh against itself by chromatic decomposition and by the hierarchy alone: intersections in its
 * first frame, and impacts between the two. Each time includes the refit. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "palpa/mesh_file.h"
#include "support/drape.h"
#include "support/frames.h"

enum {
    STAGE_RUNS = 5
};

typedef struct job {
    bench_frames frames;
    palpa_intersections pairs;
} job;

static palpa_status find_intersections(void *user)
{
    job *j = user;
    const bench_search *search = &j->frames.search;
    const palpa_object still = {.mesh = j->frames.object.mesh, .self = true};
    const palpa_status status = palpa_refit_hierarchy(still.mesh, j->frames.object.start);
    return status != PALPA_OK
               ? status
               : palpa_find_intersections(search->collider, &still, 1, &search->def, &j->pairs);
}

static palpa_status find_impacts(void *user)
{
    return bench_find_impacts(&((job *)user)->frames.search);
}

static void time_query(bench *b, job *j, const char *query, palpa_status (*work)(void *))
{
    static const char *const names[PALPA_STAGES] = {"boxes", "visibility", "strangers",
                                                    "neighbors"};
    if (j->frames.search.def.culling == PALPA_BOXES) {
        bench_report_part(b, query, "bvh_ms", bench_median_ms(b, work, j));
        return;
    }
    bench_report_part(b, query, "ms", bench_median_ms(b, work, j));
    const palpa_stage_report *stages = palpa_describe_chromatic(j->frames.search.collider)->stages;
    double times[PALPA_STAGES][STAGE_RUNS];
    for (size_t run = 0; run < STAGE_RUNS; run++) {
        bench_check(b, work(j));
        for (size_t i = 0; i < PALPA_STAGES; i++)
            times[i][run] = stages[i].ms;
    }
    for (size_t i = 0; i < PALPA_STAGES; i++) {
        char part[48];
        snprintf(part, sizeof part, "%s_%s", query, names[i]);
        bench_report_part(b, part, "pairs", (double)stages[i].pairs);
        bench_report_part(b, part, "tests", (double)stages[i].tests);
        bench_report_part(b, part, "ms", bench_median(times[i], STAGE_RUNS));
    }
    bench_report_part(b, query, "culling",
                      (double)stages[PALPA_BOX_STAGE].tests /
                          fmax((double)stages[PALPA_VISIBILITY_STAGE].tests, 1));
}

static void check_same(const char *what, const void *found, size_t count, const void *expected,
                       size_t expected_count, size_t size)
{
    if (count != expected_count || (count && memcmp(found, expected, count * size) != 0))
        bench_fail("the %zu %s by colours are not the %zu by the hierarchy", count, what,
                   expected_count);
}

static void make_drape(bench *b, bench_frames *frames)
{
    frames->mesh = bench_drape(100, &frames->end);
    bench_use_mesh(b, &frames->mesh);
    if (!b->save_file)
        return;
    palpa_mesh end = frames->mesh;
    end.vertices = frames->end;
    char path[4096];
    snprintf(path, sizeof path, "%s.end.ply", b->save_file);
    palpa_error error;
    if (palpa_write_mesh(path, &end, &error) != PALPA_OK)
        bench_fail("%s", error.message);
}

void run_benchmark(bench *b)
{
    bench_check_frames(b);
    if (b->subdivisions)
        bench_fail("this benchmark does not subdivide");
    job j = {0};
    if (b->mesh_file) {
        j.frames.mesh = bench_mesh(b, &(palpa_shape_def){0});
        j.frames.end = bench_read_end(b, &j.frames.mesh);
    } else {
        make_drape(b, &j.frames);
    }
    bench_save_frames(b, &j.frames);
    bench_open_frames(b, &j.frames);
    bench_search *search = &j.frames.search;

    size_t colours = 0;
    const double start = bench_now_ms();
    bench_check(b, palpa_color_triangles(j.frames.object.mesh, (palpa_array){0}, &colours));
    bench_report(b, "coloring_ms", bench_now_ms() - start);
    bench_report(b, "colors", (double)colours);

    time_query(b, &j, "intersections", find_intersections);
    time_query(b, &j, "impacts", find_impacts);
    palpa_intersections pairs = j.pairs;
    palpa_impacts impacts = search->impacts;
    j.pairs = (palpa_intersections){0};
    search->impacts = (palpa_impacts){0};
    search->def.culling = PALPA_CHROMATIC;
    time_query(b, &j, "intersections", find_intersections);
    time_query(b, &j, "impacts", find_impacts);
    check_same("pairs", j.pairs.pairs, j.pairs.count, pairs.pairs, pairs.count,
               sizeof *pairs.pairs);
    check_same("hits", search->impacts.hits, search->impacts.hit_count, impacts.hits,
               impacts.hit_count, sizeof *impacts.hits);
    bench_report(b, "pairs", (double)pairs.count);
    bench_report(b, "hits", (double)impacts.hit_count);
    /* The peer does not round. */
    bench_use_float64(&j.frames);
    bench_check(b, find_impacts(&j));
    bench_report(b, "first_time", fmin(search->impacts.first_time, 1));

    palpa_free_intersections(&pairs);
    palpa_free_intersections(&j.pairs);
    palpa_free_impacts(&impacts);
    bench_close_frames(&j.frames);
}
