/* The nearest pair of triangles of two hierarchies. The device searches, in launches that hand back
 * what they leave undone. The host judges the few pairs that they report, exactly. */
#include "collision/separation.h"

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "collision/exact.h"
#include "collision/internal.h"
#include "collision/pair_distance.h"
#include "collision/separation_layout.h"
#include "geometry/pose.h"
#include "runtime/float_mode.h"

extern const pal_text pal_separation_program[];

static const pal_kernel search_branches_kernel = {"search_branches", pal_separation_program,
                                                  "sbbbbbbbbbbbbbbb", PAL_IN_LANES,
                                                  sizeof(pal_separation_plan)};
const pal_kernel *const pal_separation_kernels[] = {&search_branches_kernel, NULL};

/* A CPU finishes most searches in the first launch. A GPU needs many short work-items. */
static const pal_pace CPU_PACE = {.first_steps = 4096, .steps = 1024, .branches = 256};
static const pal_pace GPU_PACE = {.first_steps = 24, .steps = 8, .branches = 8192};

typedef struct search {
    palpa_context *context;
    palpa_hierarchy *const *trees;
    pal_separation_memory *memory;
    pal_pace pace;
    pal_separation_plan plan;
    size_t waiting; /* branches in the list */
    pal_triangle nearest[2];
    bool misled; /* a hopeful search took a pair for touching that is not */
} search;

void pal_release_separation(palpa_context *context, pal_separation_memory *memory)
{
    pal_buffer *buffers[] = {&memory->tally, &memory->branches, &memory->taken};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(context, buffers[i]);
}

/* From the coordinates of one mesh into those of another. */
static pal_placement placement_between(const palpa_pose *from, const palpa_pose *into)
{
    const pal_transform first = pal_pose_transform(from ? *from : palpa_pose_at(0, 0, 0));
    const pal_transform second =
        pal_invert_rigid(pal_pose_transform(into ? *into : palpa_pose_at(0, 0, 0)));
    const pal_transform transposed = pal_invert_rigid(first);
    pal_transform both = {.shift = pal_transform_point(&second, first.shift)};
    for (int k = 0; k < 3; k++)
        both.rows[k] = pal_transform_vector(&transposed, second.rows[k]);
    return pal_round_transform(&both);
}

static bool turns(const pal_placement *placement)
{
    bool turned = false;
    for (int k = 0; k < 9; k++)
        turned |= placement->rows[k / 3 * 4 + k % 3] != (k % 4 == 0 ? 1 : 0);
    return turned;
}

static palpa_status make_plan(search *s, const palpa_pose *const poses[2],
                              const palpa_separation *guess)
{
    static const char *const names[2] = {"the first pose", "the second pose"};
    pal_separation_plan *plan = &s->plan;
    double largest[2] = {0}, sizes = 0, shifts = 0;
    for (int i = 0; i < 2; i++) {
        const palpa_hierarchy *tree = s->trees[i];
        PAL_TRY(pal_place_hierarchy(tree, poses[i], names[i], &plan->placements[i], &largest[i]));
        plan->shapes[i] = tree->shape;
        for (int k = 0; k < 3; k++) {
            sizes += fmax(-tree->info.min[k], tree->info.max[k]);
            shifts += fabsf(plan->placements[i].rows[4 * k + 3]);
        }
        guess = guess && guess->triangles[i] < tree->shape.count ? guess : NULL;
    }
    /* Placing a point, and taking it into the other mesh's coordinates, may each round it. */
    const double slack = (poses[0] || poses[1] ? 0x1p-19 * sizes + 0x1p-22 * shifts : 0) + 0x1p-70;
    plan->posing = !turns(&plan->placements[0]) && !turns(&plan->placements[1]) ? PAL_SHIFTED
                   : shifts > 256 * sizes                                       ? PAL_TURNED_AND_FAR
                                                                                : PAL_TURNED;
    /* So that no size of scene underflows, and a power of two changes nothing. */
    plan->unit = ldexpf(1, 28 - ilogb(fmax(fmax(largest[0], largest[1]), 0x1p-72)));
    plan->slack = (float)(slack * plan->unit) + LEAST_APART;
    plan->best = (pal_rank){as_uint(FLT_MAX), {PALPA_NO_TRIANGLE, PALPA_NO_TRIANGLE}};
    for (int i = 0; i < 2; i++) {
        plan->into_other[i] = placement_between(poses[i], poses[!i]);
        plan->guess[i] = guess ? guess->triangles[i] : PALPA_NO_TRIANGLE;
    }
    return PALPA_OK;
}

static pair_distance measure(const pal_triangle pair[2], float unit)
{
    triangle scaled[2];
    for (int i = 0; i < 2; i++) {
        const float(*corners)[3] = pair[i].corners;
        scaled[i] = scale_triangle((triangle){spread_point(corners[0]), spread_point(corners[1]),
                                              spread_point(corners[2])},
                                   unit);
    }
    return measure_pair(scaled[0], scaled[1]);
}

static void judge(search *s, const pal_finding *finding)
{
    pal_rank rank = finding->rank;
    if (!pal_ranks_before(rank, s->plan.best))
        return;
    pal_triangle pair[2];
    memcpy(pair, finding->corners, sizeof pair);
    if (rank.score == 0 && !pal_triangles_meet(&pair[0], &pair[1], 0)) {
        rank.score = as_uint(measure(pair, s->plan.unit).distance);
        s->misled = s->plan.hopeful;
    }
    if (pal_ranks_before(rank, s->plan.best)) {
        s->plan.best = rank;
        memcpy(s->nearest, pair, sizeof pair);
    }
}

static palpa_status judge_the_rest(search *s, size_t count)
{
    pal_finding *findings = malloc(count * sizeof *findings);
    if (!findings)
        return PAL_NO_MEMORY(pal_error(s->context));
    const palpa_status status = pal_read(s->context, s->memory->tally, sizeof(pal_tally),
                                         count * sizeof *findings, findings);
    for (size_t i = 0; status == PALPA_OK && i < count; i++)
        judge(s, &findings[i]);
    free(findings);
    return status;
}

#define SIDE(tree)                                                                                 \
    PAL_BUFFER((tree)->nodes), PAL_BUFFER((tree)->corners), PAL_BUFFER((tree)->names),             \
        PAL_BUFFER((tree)->vertices), PAL_BUFFER((tree)->triangles), PAL_BUFFER((tree)->oriented)

/* Takes the latest branches, as a depth-first search would, which keeps the list short. */
static palpa_status launch(search *s)
{
    palpa_context *context = s->context;
    pal_separation_memory *memory = s->memory;
    const size_t count = s->waiting < s->pace.branches ? s->waiting : s->pace.branches;
    const size_t kept = s->waiting - count, each = sizeof(pal_branch);
    if (!s->plan.is_first) {
        PAL_TRY(pal_reserve(context, &memory->taken, s->pace.branches * each));
        PAL_TRY(pal_copy(context, memory->taken, 0, memory->branches, kept * each, count * each));
    }
    s->plan.steps = s->plan.is_first ? s->pace.first_steps : s->pace.steps;
    const size_t made = 1 + (size_t)s->plan.steps * (PAL_WIDTH - 1);
    const size_t most = made < PAL_BRANCH_ROOM ? made : PAL_BRANCH_ROOM;
    const size_t room = (kept + count * most) * each;
    if (room > memory->branches.size)
        PAL_TRY(pal_grow(context, &memory->branches, room + kept * each, kept * each));
    PAL_TRY(pal_reserve(context, &memory->tally,
                        sizeof(pal_tally) + count * PAL_MOST_FINDINGS * sizeof(pal_finding)));
    if (!s->plan.is_first)
        PAL_TRY(pal_fill(context, memory->tally, 0, offsetof(pal_tally, findings), 0));
    s->plan.kept = (uint)kept;
    return PAL_LAUNCH(context, &search_branches_kernel, count, PAL_STRUCT(s->plan),
                      SIDE(s->trees[0]), SIDE(s->trees[1]), PAL_BUFFER(memory->taken),
                      PAL_BUFFER(memory->branches), PAL_BUFFER(memory->tally));
}

static palpa_status search_trees(search *s, bool hopeful)
{
    s->plan.hopeful = hopeful;
    s->plan.is_first = true;
    s->misled = false;
    for (s->waiting = 1; s->waiting > 0 && !s->misled; s->plan.is_first = false) {
        pal_tally tally;
        PAL_TRY(launch(s));
        PAL_TRY(pal_read(s->context, s->memory->tally, 0, sizeof tally, &tally));
        s->waiting = (size_t)s->plan.kept + tally.branch_count;
        for (size_t i = 0; i < tally.finding_count && i < PAL_FIRST_FINDINGS; i++)
            judge(s, &tally.findings[i]);
        if (tally.finding_count > PAL_FIRST_FINDINGS)
            PAL_TRY(judge_the_rest(s, tally.finding_count - PAL_FIRST_FINDINGS));
    }
    return PALPA_OK;
}

static palpa_separation answer_of(const search *s)
{
    const pal_rank best = s->plan.best;
    const double unit = s->plan.unit;
    palpa_separation answer = {.distance = as_float(best.score) / unit,
                               .triangles = {best.names[0], best.names[1]}};
    vec3 points[2];
    if (best.score == 0) {
        float ends[2][3];
        pal_common_segment(&s->nearest[0], &s->nearest[1], ends);
        points[0] = points[1] = scale3(spread_point(ends[0]), s->plan.unit);
    } else {
        const pair_distance measured = measure(s->nearest, s->plan.unit);
        points[0] = measured.first, points[1] = measured.second;
    }
    for (int i = 0; i < 2; i++) {
        const float point[3] = {points[i].x, points[i].y, points[i].z};
        for (int k = 0; k < 3; k++)
            answer.points[i][k] = point[k] / unit + 0.0; /* never -0 */
    }
    return answer;
}

static palpa_status find(search *s, const palpa_pose *const poses[2], const palpa_separation *guess,
                         palpa_separation *found)
{
    PAL_TRY(make_plan(s, poses, guess));
    if (s->trees[0]->shape.count == 0 || s->trees[1]->shape.count == 0) {
        *found = (palpa_separation){.distance = INFINITY,
                                    .triangles = {PALPA_NO_TRIANGLE, PALPA_NO_TRIANGLE}};
        return PALPA_OK;
    }
    PAL_TRY(pal_orient_boxes(s->trees[0]));
    PAL_TRY(pal_orient_boxes(s->trees[1]));
    /* Pairs that may touch nearly always do, and to assume so saves waiting for the host. */
    PAL_TRY(search_trees(s, true));
    if (s->misled)
        PAL_TRY(search_trees(s, false));
    *found = answer_of(s);
    return PALPA_OK;
}

palpa_status pal_find_separation(palpa_hierarchy *const trees[2], const palpa_pose *const poses[2],
                                 const palpa_separation *guess, pal_pace pace,
                                 palpa_separation *found)
{
    search s = {.context = trees[0]->context,
                .trees = trees,
                .memory = &trees[0]->separation,
                .pace = pace};
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, find(&s, poses, guess, found));
}

palpa_status palpa_find_separation(palpa_hierarchy *first, const palpa_pose *first_pose,
                                   palpa_hierarchy *second, const palpa_pose *second_pose,
                                   const palpa_separation *guess, palpa_separation *found)
{
    if (!first)
        return PALPA_INVALID_ARGUMENT;
    if (!second || second->context != first->context)
        return PAL_REFUSE(first->context, "the second hierarchy is NULL, or of another context");
    if (!found)
        return PAL_REFUSE(first->context, "the place for the separation is NULL");
    const bool on_cpu = palpa_context_device(first->context)->type == PALPA_CPU;
    return pal_find_separation((palpa_hierarchy *[]){first, second},
                               (const palpa_pose *[]){first_pose, second_pose}, guess,
                               on_cpu ? CPU_PACE : GPU_PACE, found);
}
