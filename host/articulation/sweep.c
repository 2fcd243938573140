/* Batches of motions. The device takes each on until it is free or has suspects. The host settles
 * those, and sends back the motions whose suspects were harmless. */
#include "articulation/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "collision/records.h"
#include "runtime/float_mode.h"

/* A hit is given this much before its time, which covers the rounding of an obstacle's vertices. */
#define HEAD_START 0x1p-18

enum {
    FIRST_SUSPECTS = 512,    /* that are read along with the marches */
    MANY_SUSPECTS = 1 << 22, /* more than this, and fewer marches go together */
    FEW_SUSPECTS = 128,      /* that were harmless, after which a longer slice is listed */
    MOST_PATIENCE = 1 << 16
};

extern const pal_text pal_robot_sweep_program[];

static const pal_kernel march_motions_kernel = {
    "march_motions", pal_robot_sweep_program, "sbbbbbbbbbbbbbbbb",
    PAL_TUNE_GROUP | PAL_TUNE_LANES | PAL_COUNTS_GROUPS, sizeof(pal_sweep_plan)};
const pal_kernel *const pal_robot_sweep_kernels[] = {&march_motions_kernel, NULL};

/* One of the two answers is NULL. */
typedef struct call {
    const double *from, *to;
    size_t count;
    palpa_sweep_hit *hits;
    bool *blocked;
    pal_sweep_pair *pairs; /* may go with the hits */
} call;

static const double *item_of(const palpa_sweeper *s, const double *q, size_t motion)
{
    return q ? q + motion * s->robot->info.coordinate_count : NULL;
}

static pal_path_sums set_course(palpa_sweeper *s, const call *c, size_t motion,
                                pal_float_course *rounded)
{
    return pal_set_course(s, item_of(s, c->from, motion), item_of(s, c->to, motion), rounded);
}

static palpa_status reserve_marches(palpa_sweeper *s, size_t count)
{
    if (count <= s->room)
        return PALPA_OK;
    const size_t segments = count * s->plan.segment_count;
    const size_t poses = s->plan.is_posed ? 2 * segments : 1;
    if (!pal_regrow(&s->jobs, count, sizeof *s->jobs) ||
        !pal_regrow(&s->marches, count + 1, sizeof *s->marches) ||
        !pal_regrow(&s->sent_courses, segments, sizeof *s->sent_courses) ||
        !pal_regrow(&s->sent_poses, poses, sizeof *s->sent_poses))
        return PAL_NO_MEMORY(pal_error(s->context));
    palpa_context *context = s->context;
    PAL_TRY(pal_reserve(context, &s->device.marches, (count + 1) * sizeof *s->marches));
    PAL_TRY(pal_reserve(context, &s->device.courses, segments * sizeof *s->sent_courses));
    PAL_TRY(pal_reserve(context, &s->device.given, poses * sizeof *s->sent_poses));
    PAL_TRY(pal_reserve(context, &s->device.stances, segments * sizeof(pal_stance)));
    PAL_TRY(pal_reserve(context, &s->device.moving_boxes,
                        (count * s->plan.moving_tree.count + 1) * sizeof(pal_dynamic_boxes)));
    PAL_TRY(pal_reserve(context, &s->device.clear_until,
                        (2 * count * s->plan.moving_count + 1) * sizeof(float)));
    s->room = count;
    return PALPA_OK;
}

static palpa_status reserve_suspects(palpa_sweeper *s, size_t count)
{
    if (count <= s->plan.suspect_room)
        return PALPA_OK;
    if (count > PALPA_MAX_PAIRS)
        return PAL_FAIL(pal_error(s->context), PALPA_TOO_MANY,
                        "%zu pairs of triangles come near each other at once, but the limit is %u; "
                        "use a smaller clearance, or coarser meshes",
                        count, PALPA_MAX_PAIRS);
    if (!pal_regrow(&s->suspects, count, sizeof *s->suspects))
        return PAL_NO_MEMORY(pal_error(s->context));
    PAL_TRY(pal_reserve(s->context, &s->device.suspects, count * sizeof *s->suspects));
    s->plan.suspect_room = (uint)count;
    return PALPA_OK;
}

static void pose_on_host(palpa_sweeper *s, const pal_sweep_march *march, pal_float_pose *sent)
{
    for (size_t when = 0; when < 2; when++) {
        pal_follow_course(s, when || march->stage == PAL_PROBE ? march->end : march->start,
                          s->poses[0]);
        for (size_t i = 0; i < s->plan.segment_count; i++)
            sent[2 * i + when] = pal_round_pose(s->poses[0][i]);
    }
}

/* A job with no patience yet is started. */
static void pack_jobs(palpa_sweeper *s, const call *c, size_t count)
{
    const size_t segments = s->plan.segment_count;
    for (size_t i = 0; i < count; i++) {
        pal_sweep_march *march = &s->jobs[i].march;
        const pal_path_sums most =
            set_course(s, c, s->jobs[i].motion, s->sent_courses + i * segments);
        if (march->patience == 0)
            *march = pal_start_sweep(s, most, march->probes);
        march->slices = 0;
        s->marches[i] = *march;
        if (s->plan.is_posed)
            pose_on_host(s, march, s->sent_poses + 2 * i * segments);
    }
    s->marches[count] = (pal_sweep_march){0};
}

static palpa_status queue_marches(palpa_sweeper *s, size_t count)
{
    palpa_context *context = s->context;
    const size_t segments = count * s->plan.segment_count, size = (count + 1) * sizeof *s->marches;
    pal_parameters parameters;
    PAL_TRY(pal_get_parameters(context, &march_motions_kernel, &parameters));
    PAL_TRY(pal_queue_write(context, s->device.marches, 0, size, s->marches));
    PAL_TRY(pal_queue_write(context, s->device.courses, 0, segments * sizeof *s->sent_courses,
                            s->sent_courses));
    if (s->plan.is_posed)
        PAL_TRY(pal_queue_write(context, s->device.given, 0, 2 * segments * sizeof *s->sent_poses,
                                s->sent_poses));
    s->plan.march_count = (uint)count;
    PAL_TRY(PAL_LAUNCH(
        context, &march_motions_kernel, pal_blocks(count, parameters.group), PAL_STRUCT(s->plan),
        PAL_BUFFER(s->device.parts), PAL_BUFFER(s->device.joints), PAL_BUFFER(s->device.excluded),
        PAL_BUFFER(s->device.still_boxes), PAL_BUFFER(s->device.nodes), PAL_BUFFER(s->device.boxes),
        PAL_BUFFER(s->device.corners), PAL_BUFFER(s->device.names), PAL_BUFFER(s->device.vertices),
        PAL_BUFFER(s->device.courses), PAL_BUFFER(s->device.given), PAL_BUFFER(s->device.stances),
        PAL_BUFFER(s->device.moving_boxes), PAL_BUFFER(s->device.clear_until),
        PAL_BUFFER(s->device.marches), PAL_BUFFER(s->device.suspects)));
    PAL_TRY(pal_queue_read(context, s->device.marches, 0, size, s->marches));
    return pal_queue_read(context, s->device.suspects, 0, FIRST_SUSPECTS * sizeof *s->suspects,
                          s->suspects);
}

/* Runs the first *count jobs, or fewer if their suspects are very many. Sorts those by march and
 * then by time. */
static palpa_status run_jobs(palpa_sweeper *s, const call *c, size_t *count)
{
    uint32_t found = 0;
    PAL_TRY(reserve_suspects(s, FIRST_SUSPECTS + 32 * *count));
    for (;;) {
        pack_jobs(s, c, *count);
        PAL_TRY(pal_wait_after(s->context, queue_marches(s, *count)));
        memcpy(&found, s->marches + *count, sizeof found);
        if (found <= s->plan.suspect_room)
            break;
        if (found > MANY_SUSPECTS && *count > 1)
            *count /= 2;
        else
            PAL_TRY(reserve_suspects(s, (size_t)found + found / 4));
    }
    if (found > FIRST_SUSPECTS)
        PAL_TRY(
            pal_read(s->context, s->device.suspects, 0, found * sizeof *s->suspects, s->suspects));
    s->suspect_count = found;
    pal_sort_records(&(pal_records){sizeof *s->suspects, 2, .items = s->suspects, found});

    for (size_t i = 0; i < *count; i++)
        if (s->marches[i].slices > 0)
            return PALPA_OK;
    return PAL_FAIL(pal_error(s->context), PALPA_DEVICE_ERROR,
                    "a sweep of these meshes takes more steps than this device's driver can loop "
                    "over; use another device");
}

/* Returns whether the motion is done with, and otherwise leaves its march ready to go on. */
static bool judge(palpa_sweeper *s, const call *c, pal_sweep_job *job, pal_suspect *suspects,
                  size_t count)
{
    pal_sweep_march *m = &job->march;
    if (m->stage <= PAL_FREE)
        return m->stage == PAL_FREE;
    const pal_path_sums most = set_course(s, c, job->motion, s->rounded);
    if (m->stage == PAL_SEEN && c->blocked) {
        pal_follow_course(s, m->end, s->poses[0]);
        for (size_t i = 0; i < count && !c->blocked[job->motion]; i++)
            c->blocked[job->motion] = pal_suspect_touches(s, suspects + i);
        m->stage = m->next_stage == PAL_FREE ? PAL_LIST : m->next_stage;
        m->end = m->next_end;
        m->probes = false;
        return c->blocked[job->motion];
    }

    pal_sweep_pair pair;
    palpa_sweep_hit hit = pal_settle_suspects(s, most, suspects, count, &pair);
    if (c->blocked && isfinite(hit.time))
        return c->blocked[job->motion] = true;
    if (c->hits && hit.time <= m->end) {
        hit.time = fmax(hit.time - HEAD_START, 0);
        c->hits[job->motion] = hit;
        if (c->pairs)
            c->pairs[job->motion] = pair;
        return true;
    }
    /* Another pair may come before a hit that lies beyond the slice. */
    const float width = m->end - m->start;
    const float growth = count < FEW_SUSPECTS ? 4 : count < 8 * (size_t)FEW_SUSPECTS ? 1 : 0.5F;
    m->patience = fminf(fmaxf(growth * m->patience, 1), MOST_PATIENCE);
    m->stage = PAL_SEARCH;
    m->start = m->end;
    m->end = fminf(m->start + fmaxf(4 * width, 0x1p-22F), 1);
    return m->start == 1;
}

/* Keeps the jobs that go on, and returns how many those are. */
static size_t judge_jobs(palpa_sweeper *s, const call *c, size_t run, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0, first = 0, end = 0; i < count; i++, first = end) {
        while (end < s->suspect_count && s->suspects[end].march == i)
            end++;
        if (i < run)
            s->jobs[i].march = s->marches[i];
        if (!judge(s, c, s->jobs + i, s->suspects + first, end - first))
            s->jobs[kept++] = s->jobs[i];
    }
    return kept;
}

static palpa_status check_motion(palpa_sweeper *s, const double *from, const double *to)
{
    const palpa_robot *robot = s->robot;
    palpa_error *error = pal_error(s->context);
    PAL_TRY(pal_check_coordinates(robot, from, "from", error));
    PAL_TRY(pal_check_coordinates(robot, to, "to", error));
    for (const pal_segment *g = robot->segments; g < robot->segments + robot->segment_count; g++) {
        const bool turns = g->type == PALPA_REVOLUTE_JOINT || g->type == PALPA_CONTINUOUS_JOINT;
        const size_t count = g->type == PALPA_FLOATING_JOINT ? 3 : pal_speed_count(g->type) == 1;
        for (size_t i = g->first_q; i < g->first_q + count; i++) {
            const double change = fabs(g->multiplier * (to[i] - from[i]));
            const double size = fabs(g->multiplier) * fmax(fabs(from[i]), fabs(to[i]));
            if (turns && change > PALPA_MAX_SWEEP_ANGLE)
                return PAL_REFUSE(
                    s->context, "%s turns by %g rad, but the limit is %g; split the motion",
                    pal_joint_label(robot, g->link).text, change, PALPA_MAX_SWEEP_ANGLE);
            const double limit = turns ? PALPA_MAX_COORDINATE : s->range;
            if (size > limit)
                return PAL_REFUSE(s->context,
                                  "%s gets to %g, but float32 serves these links only up to %g; "
                                  "choose a nearer origin",
                                  pal_joint_label(robot, g->link).text, size, limit);
        }
    }
    return PALPA_OK;
}

static palpa_status run_call(palpa_sweeper *s, const call *c)
{
    if (c->count && !c->hits && !c->blocked)
        return PAL_REFUSE(s->context, "the array for the answers is NULL");
    for (size_t i = 0; i < c->count; i++) {
        const palpa_status status = check_motion(s, item_of(s, c->from, i), item_of(s, c->to, i));
        if (status != PALPA_OK && c->count > 1)
            pal_set_message(pal_error(s->context), "motion %zu: %s", i,
                            pal_error(s->context)->message);
        PAL_TRY(status);
    }
    PAL_TRY(reserve_marches(s, c->count < s->most_room ? c->count : s->most_room));
    for (size_t next = 0, count = 0; next < c->count || count > 0;) {
        for (; next < c->count && count < s->room; next++) {
            s->jobs[count++] = (pal_sweep_job){{.probes = c->blocked != NULL}, next};
            if (c->blocked)
                c->blocked[next] = false;
            else
                c->hits[next] = pal_no_hit();
        }
        size_t run = count;
        PAL_TRY(run_jobs(s, c, &run));
        count = judge_jobs(s, c, run, count);
    }
    return PALPA_OK;
}

static palpa_status answer(palpa_sweeper *sweeper, const call *c)
{
    if (!sweeper)
        return PALPA_INVALID_ARGUMENT;
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, run_call(sweeper, c));
}

palpa_status palpa_sweep_robot(palpa_sweeper *sweeper, const double *from, const double *to,
                               size_t count, palpa_sweep_hit *hits)
{
    return answer(sweeper, &(call){from, to, count, .hits = hits});
}

palpa_status palpa_check_motions(palpa_sweeper *sweeper, const double *from, const double *to,
                                 size_t count, bool *blocked)
{
    return answer(sweeper, &(call){from, to, count, .blocked = blocked});
}

palpa_status pal_sweep_to_pairs(palpa_sweeper *s, const double *from, const double *to,
                                size_t count, palpa_sweep_hit *hits, pal_sweep_pair *pairs)
{
    return run_call(s, &(call){from, to, count, .hits = hits, .pairs = pairs});
}

palpa_status pal_list_suspects(palpa_sweeper *s, const double *q)
{
    size_t count = 1;
    PAL_TRY(check_motion(s, q, q));
    PAL_TRY(reserve_marches(s, count));
    s->jobs[0] = (pal_sweep_job){0};
    return run_jobs(s, &(call){q, q, .count = count}, &count);
}
