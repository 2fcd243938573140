/* Sample points give a first farthest distance. The device then sifts out the triangles that are
 * surely no farther, and cuts up the rest in rounds. Within a round each piece knows only the
 * distance from the round before, so the order of the work changes nothing. */
#include "depth/hausdorff_search.h"

#include <math.h>

#include "common/closest.h"
#include "meshing/room.h"

enum {
    BATCH = 8192,             /* pieces in a round, which bounds the memory and a launch's time */
    FEW = 32,                 /* pieces that are not worth a round to tell each other of */
    GROUPS_AT_ONCE = 4096,    /* that are sifted */
    FIRST_SAMPLES = 24,       /* of one task, at most */
    LED_SAMPLES = 4,          /* the same, where there is a lead */
    MOST_LATE_SAMPLES = 1024, /* after the first sifting */
    TURNED_LEVELS = 2,        /* higher turned boxes cost more than they save in one search */
    FIRST_PARTS = 256         /* that are read before their count is known, to save a wait */
};

extern const pal_text pal_hausdorff_program[];

static const pal_kernel sift_groups_kernel = {"sift_groups", pal_hausdorff_program, "sbbbbubbfbfbb",
                                              PAL_IN_LANES, sizeof(pal_tree_shape)};
static const pal_kernel cut_pieces_kernel = {"cut_pieces", pal_hausdorff_program, "sbbbbubbfbubbb",
                                             PAL_IN_LANES, sizeof(pal_tree_shape)};
const pal_kernel *const pal_hausdorff_kernels[] = {&sift_groups_kernel, &cut_pieces_kernel, NULL};

typedef struct search {
    palpa_context *context;
    palpa_hierarchy *tree;
    const pal_depth_survey *survey;
    pal_surveyor *memory;
    float window, slack;                /* in the stage's unit */
    size_t waiting;                     /* pieces */
    size_t group_count, sifted, opened; /* the groups before `opened` have no triangle left */
    struct {
        uint32_t part_count, cut_short;
    } tally;
} search;

palpa_status pal_check_tolerance(palpa_context *context, double tolerance)
{
    if (!(tolerance >= 0 && isfinite(tolerance)))
        return PAL_REFUSE(context,
                          "the tolerance is %g, but must be a length above 0, or 0 for the default",
                          tolerance);
    return PALPA_OK;
}

/* A distance from a triangle, and a point within one, are together off by fewer than 16 roundings
 * of the span and 2 of the largest coordinate. The window must leave room for that on each side of
 * a cut, or cutting would never end. */
pal_precision pal_choose_precision(const pal_setting *setting, double span, double blur,
                                   double tolerance)
{
    const double rounding = 0x1p-20 * span + 0x1p-23 * setting->largest + 0x1p-20 / setting->unit;
    pal_precision p = {.slack = rounding + blur, .loss = 0.375 * rounding};
    p.tolerance = fmax(tolerance, 2 * p.slack + 2 * rounding);
    p.window = fmin(p.tolerance - 2 * p.slack - 0.5 * rounding, 2 * span + 2 * rounding);
    return p;
}

void pal_release_surveyor(palpa_context *context, pal_surveyor *surveyor)
{
    pal_buffer *buffers[] = {&surveyor->targets_on_device, &surveyor->tally, &surveyor->inputs,
                             &surveyor->outputs, &surveyor->parts_on_device};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(context, buffers[i]);
    void *arrays[] = {surveyor->answers, surveyor->targets, surveyor->groups,   surveyor->uncovered,
                      surveyor->waiting, surveyor->parts,   surveyor->outcomes, surveyor->led};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    *surveyor = (pal_surveyor){0};
}

/* In powers of two, since the sizes change from round to round. */
static palpa_status reserve(const search *s, pal_buffer *buffer, size_t size)
{
    return pal_reserve(s->context, buffer, (size_t)1 << pal_bits_for(size));
}

/* Sends the farthest distances so far, and the launch's input. */
static palpa_status prepare_launch(search *s, const void *inputs, size_t input_size,
                                   size_t output_size)
{
    pal_surveyor *m = s->memory;
    const pal_depth_survey *survey = s->survey;
    if (survey->progress.report &&
        !survey->progress.report(survey->progress.user,
                                 (double)s->opened / (double)(s->group_count + 1)))
        return PAL_FAIL(pal_error(s->context), PALPA_CANCELLED, "the search was cancelled");
    for (size_t i = 0; i < survey->task_count; i++)
        m->targets[i].farthest = m->answers[survey->tasks[i].answer].outcome.farthest;
    const size_t size = survey->task_count * sizeof *m->targets;
    PAL_TRY(reserve(s, &m->targets_on_device, size));
    PAL_TRY(reserve(s, &m->inputs, input_size));
    PAL_TRY(reserve(s, &m->outputs, output_size));
    PAL_TRY(reserve(s, &m->tally, sizeof s->tally));
    PAL_TRY(pal_fill(s->context, m->tally, 0, sizeof s->tally, 0));
    PAL_TRY(pal_queue_write(s->context, m->targets_on_device, 0, size, m->targets));
    return pal_queue_write(s->context, m->inputs, 0, input_size, inputs);
}

static palpa_status finish_launch(search *s, void *outputs, size_t size)
{
    PAL_TRY(pal_queue_read(s->context, s->memory->tally, 0, sizeof s->tally, &s->tally));
    PAL_TRY(pal_read(s->context, s->memory->outputs, 0, size, outputs));
    if (s->tally.cut_short)
        return PAL_FAIL(pal_error(s->context), PALPA_DEVICE_ERROR,
                        "these meshes take more steps than this device's driver can loop over; use "
                        "another device");
    return PALPA_OK;
}

#define SHARED_ARGUMENTS(s)                                                                        \
    PAL_TREE((s)->tree), PAL_UINT(TURNED_LEVELS), PAL_BUFFER((s)->tree->oriented),                 \
        PAL_BUFFER((s)->memory->targets_on_device), PAL_FLOAT((s)->window),                        \
        PAL_BUFFER((s)->memory->tally)

static palpa_status sift(search *s)
{
    pal_surveyor *m = s->memory;
    const size_t left = s->group_count - s->sifted;
    const size_t count = left < GROUPS_AT_ONCE ? left : GROUPS_AT_ONCE;
    const size_t size = count * sizeof *m->uncovered;
    PAL_TRY(prepare_launch(s, m->groups + s->sifted, count * sizeof *m->groups, size));
    PAL_TRY(PAL_LAUNCH(s->context, &sift_groups_kernel, count, SHARED_ARGUMENTS(s),
                       PAL_FLOAT(s->slack), PAL_BUFFER(m->inputs), PAL_BUFFER(m->outputs)));
    PAL_TRY(finish_launch(s, m->uncovered + s->sifted, size));
    s->sifted += count;
    return PALPA_OK;
}

static void note_outcome(const search *s, const pal_face_piece *piece, pal_outcome outcome)
{
    const pal_task *task = &s->survey->tasks[piece->target];
    pal_farthest *answer = &s->memory->answers[task->answer];
    outcome.given_up = greater(outcome.given_up, answer->outcome.given_up);
    answer->outcome.given_up = outcome.given_up;
    if (outcome.farthest > answer->outcome.farthest)
        *answer = (pal_farthest){outcome, piece->slot, task->side};
}

/* Takes the latest pieces, as a depth-first search would, which keeps the list short. Their parts
 * come back in any order, and are put in that of the pieces. */
static palpa_status cut(search *s)
{
    pal_surveyor *m = s->memory;
    const size_t count = s->waiting < BATCH ? s->waiting : BATCH, each = sizeof(pal_face_piece);
    s->waiting -= count;
    const size_t room = count * PAL_PIECE_ROOM, early = room < FIRST_PARTS ? room : FIRST_PARTS;
    if (!PAL_FIND_ROOM(m->outcomes, m->outcome_room, count) ||
        !PAL_FIND_ROOM(m->parts, m->part_room, early))
        return PAL_NO_MEMORY(pal_error(s->context));
    const size_t size = count * sizeof *m->outcomes;
    PAL_TRY(reserve(s, &m->parts_on_device, room * each));
    PAL_TRY(prepare_launch(s, m->waiting + s->waiting, count * each, size));
    PAL_TRY(PAL_LAUNCH(s->context, &cut_pieces_kernel, count, SHARED_ARGUMENTS(s),
                       PAL_UINT(count <= FEW), PAL_BUFFER(m->inputs), PAL_BUFFER(m->outputs),
                       PAL_BUFFER(m->parts_on_device)));
    PAL_TRY(pal_queue_read(s->context, m->parts_on_device, 0, early * each, m->parts));
    PAL_TRY(finish_launch(s, m->outcomes, size));
    for (size_t i = 0; i < count; i++)
        note_outcome(s, &m->waiting[s->waiting + i], m->outcomes[i]);

    const size_t made = s->tally.part_count;
    if (made == 0)
        return PALPA_OK;
    if (!PAL_FIND_ROOM(m->parts, m->part_room, made) ||
        !PAL_FIND_ROOM(m->waiting, m->waiting_room, s->waiting + made))
        return PAL_NO_MEMORY(pal_error(s->context));
    if (made > early)
        PAL_TRY(pal_read(s->context, m->parts_on_device, 0, made * each, m->parts));
    for (const pal_outcome *outcome = m->outcomes; outcome < m->outcomes + count; outcome++) {
        memcpy(m->waiting + s->waiting, m->parts + outcome->first, outcome->count * each);
        s->waiting += outcome->count;
    }
    return PALPA_OK;
}

static palpa_status cut_all(search *s)
{
    while (s->waiting)
        PAL_TRY(cut(s));
    return PALPA_OK;
}

static palpa_status add_piece(search *s, pal_face_piece piece)
{
    if (!PAL_FIND_ROOM(s->memory->waiting, s->memory->waiting_room, s->waiting + 1))
        return PAL_NO_MEMORY(pal_error(s->context));
    s->memory->waiting[s->waiting++] = piece;
    return PALPA_OK;
}

static palpa_status add_triangle(search *s, uint32_t task, uint32_t slot)
{
    const uint32_t all = PAL_WHOLE_WEIGHT;
    return add_piece(s, (pal_face_piece){slot, task, 3, 0, {{0, 0}, {all, 0}, {0, all}}});
}

/* A point that is the middle of its triangle, or the first corner. */
static palpa_status add_sample(search *s, uint32_t task, uint32_t slot, bool middle)
{
    const uint32_t weight = middle ? PAL_WHOLE_WEIGHT / 3 : 0;
    PAL_TRY(add_piece(s, (pal_face_piece){slot, task, 1, 0, {{weight, weight}}}));
    return s->waiting < BATCH ? PALPA_OK : cut_all(s);
}

/* A few of each task. Then, where there is no lead, one of each group, most of which those few rule
 * out cheaply. */
static palpa_status take_samples(search *s)
{
    const pal_depth_survey *survey = s->survey;
    pal_surveyor *m = s->memory;
    memset(m->led, 0, survey->answer_count * sizeof *m->led);
    for (size_t i = 0; i < survey->lead_count; i++) {
        const pal_lead *lead = &survey->leads[i];
        m->led[survey->tasks[lead->task].answer] = true;
        PAL_TRY(add_sample(s, lead->task, lead->slot, true));
    }
    for (uint32_t task = 0; task < survey->task_count; task++) {
        const pal_slot_run from = survey->tasks[task].from;
        const size_t most = m->led[survey->tasks[task].answer] ? LED_SAMPLES : FIRST_SAMPLES;
        const size_t step = PAL_GROUP_SLOTS * pal_blocks(from.count, PAL_GROUP_SLOTS * most);
        for (size_t k = (from.count - 1) % step / 2; k < from.count; k += step)
            PAL_TRY(add_sample(s, task, from.first + (uint32_t)k, true));
    }
    PAL_TRY(cut_all(s));
    for (const pal_group *g = m->groups; g < m->groups + s->group_count; g++) {
        const pal_task *task = &survey->tasks[g->target];
        if (!m->led[task->answer] && task->from.count > PAL_GROUP_SLOTS * FIRST_SAMPLES)
            PAL_TRY(add_sample(s, g->target, g->slot + g->count / 2, false));
    }
    return cut_all(s);
}

/* One of each leaf that the first sifting left. The farthest point is probably among them, and what
 * is known of it spares the rest from being measured. */
static palpa_status sample_the_rest(search *s)
{
    const pal_surveyor *m = s->memory;
    for (size_t i = 0; i < s->sifted && s->waiting < MOST_LATE_SAMPLES; i++)
        for (uint32_t k = PAL_WIDTH - 1; k < PAL_GROUP_SLOTS; k += PAL_WIDTH)
            if (m->uncovered[i] >> k & 1)
                PAL_TRY(add_sample(s, m->groups[i].target, m->groups[i].slot + k, false));
    s->waiting = s->waiting > FEW / 4 ? s->waiting : 0;
    return cut_all(s);
}

/* Fills up the batch with triangles that were sifted and are not settled. */
static palpa_status open_groups(search *s)
{
    for (; s->opened < s->sifted && s->waiting + PAL_GROUP_SLOTS <= BATCH; s->opened++) {
        const pal_group group = s->memory->groups[s->opened];
        uint32_t slot = group.slot;
        for (uint64_t bits = s->memory->uncovered[s->opened]; bits; bits >>= 1, slot++)
            if (bits & 1)
                PAL_TRY(add_triangle(s, group.target, slot));
    }
    return PALPA_OK;
}

static palpa_status list_groups(search *s, uint32_t task, pal_slot_run run)
{
    pal_surveyor *m = s->memory;
    const size_t most = s->group_count + run.count / PAL_GROUP_SLOTS + 2;
    if (!PAL_FIND_ROOM(m->groups, m->group_room, most) ||
        !PAL_FIND_ROOM(m->uncovered, m->uncovered_room, most))
        return PAL_NO_MEMORY(pal_error(s->context));
    for (uint32_t slot = run.first, end = run.first + run.count; slot < end;) {
        const uint32_t next = (slot / PAL_GROUP_SLOTS + 1) * PAL_GROUP_SLOTS;
        m->groups[s->group_count++] = (pal_group){slot, (next < end ? next : end) - slot, task};
        slot = next;
    }
    return PALPA_OK;
}

static palpa_status start(search *s)
{
    pal_surveyor *m = s->memory;
    const pal_depth_survey *survey = s->survey;
    if (!PAL_FIND_ROOM(m->answers, m->answer_room, survey->answer_count) ||
        !PAL_FIND_ROOM(m->led, m->led_room, survey->answer_count) ||
        !PAL_FIND_ROOM(m->targets, m->target_room, survey->task_count))
        return PAL_NO_MEMORY(pal_error(s->context));
    for (size_t i = 0; i < survey->answer_count; i++)
        m->answers[i] = (pal_farthest){.outcome.farthest = -1};
    for (uint32_t task = 0; task < survey->task_count; task++) {
        const pal_slot_run to = survey->tasks[task].to;
        m->targets[task] =
            (pal_target){to.first / PAL_WIDTH, (to.first + to.count - 1) / PAL_WIDTH, -1};
        PAL_TRY(list_groups(s, task, survey->tasks[task].from));
    }
    return pal_orient_low_boxes(s->tree, TURNED_LEVELS);
}

static palpa_status run(search *s)
{
    PAL_TRY(start(s));
    PAL_TRY(take_samples(s));
    PAL_TRY(sift(s));
    PAL_TRY(sample_the_rest(s));
    while (s->waiting || s->opened < s->group_count) {
        if (s->opened == s->sifted && s->sifted < s->group_count)
            PAL_TRY(sift(s));
        PAL_TRY(open_groups(s));
        if (s->waiting)
            PAL_TRY(cut(s));
    }
    return PALPA_OK;
}

static palpa_deviation describe(const pal_depth_stage *stage, const pal_depth_survey *survey,
                                const pal_farthest *answer)
{
    const pal_outcome *outcome = &answer->outcome;
    const pal_precision p = survey->precision;
    const double unit = survey->setting->unit, distance = outcome->farthest / unit;
    const triangle f = pal_staged_triangle(stage, outcome->nearest);
    const vec3 farthest = point_at(pal_staged_triangle(stage, answer->slot), outcome->spot);
    const closest c = point_to_triangle(farthest, f.a, f.b, f.c);
    const vec3 nearest = add3(f.a, along3(scale3(sub3(f.b, f.a), c.s), sub3(f.c, f.a), c.t));

    palpa_deviation found = {.distance = distance > p.slack ? distance : 0,
                             .lower = fmax(distance - p.slack, 0),
                             .from = answer->side};
    found.upper = fmax(distance + p.window, outcome->given_up / unit) + p.slack + p.loss;
    for (uint32_t i = 0; i < 2; i++) {
        const vec3 point = i == answer->side ? farthest : nearest;
        /* Never -0. */
        dvec_put(found.points[i], 0,
                 (dvec){point.x / unit + 0.0, point.y / unit + 0.0, point.z / unit + 0.0});
        found.triangles[i] = stage->names[i == answer->side ? answer->slot : outcome->nearest];
    }
    return found;
}

palpa_status pal_run_survey(pal_surveyor *surveyor, const pal_depth_stage *stage,
                            const pal_depth_survey *survey, palpa_deviation *answers)
{
    const double unit = survey->setting->unit;
    search s = {.context = stage->tree->context,
                .tree = stage->tree,
                .survey = survey,
                .memory = surveyor,
                .window = (float)(survey->precision.window * unit),
                .slack = (float)(survey->precision.slack * unit)};
    const palpa_status status = run(&s);
    if (status != PALPA_OK)
        return pal_wait_after(s.context, status);
    for (size_t i = 0; i < survey->answer_count; i++)
        answers[i] = describe(stage, survey, &surveyor->answers[i]);
    return PALPA_OK;
}
