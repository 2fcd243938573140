/* The tick: from the device's frame to the world, through the models, and safely back. */
#include <string.h>

#include "haptics/tool.h"
#include "runtime/float_mode.h"

#define SHORTEST_TICK 1e-6
#define LONGEST_TICK 0.02   /* that is simulated; the clock takes any */
#define FARTHEST_HANDLE 1e6 /* m */

/* A reading has jumped if it is this far, at the device, from where the hand was going. No hand
 * accelerates so, and none is faster than the speeds. */
#define JUMP_LENGTH 1e-3
#define JUMP_ANGLE 0.02
#define HAND_SPEED 10.0
#define HAND_SPIN 200.0
#define EASING_SPEED 0.1 /* m/s at the device, in free space */
#define JAW_SPEED 20.0   /* rad/s */

#define RISE_SECONDS 1.0 /* from no force to the greatest, after a jump or a fault */
#define FADE_SECONDS 0.3
#define LONGEST_BLEND 0.016
#define SMOOTHING 0.008 /* s: of the velocity that the simulation plans with */

/* Visits to loaded contacts, for the newest model and for the one that fades. */
#define WORK 256
#define FADING_WORK 64

void pal_start_ticker(pal_ticker *ticker, const pal_member *tool, pal_stance handle)
{
    pal_open_mailbox(&ticker->model_box);
    pal_open_mailbox(&ticker->sample_box);
    atomic_init(&ticker->has_failed, false);
    for (size_t i = 0; i < PALPA_MAX_TOOLS; i++) {
        pal_open_mailbox(&ticker->to_others[i].box);
        ticker->to_others[i].handles[0] = handle;
    }
    ticker->fading = 3;
    ticker->share = 1;
    ticker->dt = 1e-3;
    ticker->follower.handle = ticker->follower.reading = handle;
    ticker->models[0].member_count = 1;
    ticker->models[0].members[0] = *tool;
    ticker->samples[0] = (pal_sample){
        .handle = handle, .flags = PALPA_TICK_WAITING, .member_count = 1, .members = {*tool}};
}

static bool read_handle(const palpa_haptic_device *device, palpa_handle handle, pal_stance *reading)
{
    const pal_stance own = pal_stance_of(handle);
    if (!(dvec_length(own.position) < FARTHEST_HANDLE) || !isfinite(own.rotation.w) ||
        !isfinite(own.jaw))
        return false;
    const dquat base = dquat_of(device->pose);
    const dvec way = dquat_apply(base, dvec_scale(own.position, device->motion_scale));
    *reading = (pal_stance){dvec_add(dvec_at(device->pose.position, 0), way),
                            dquat_multiply(base, own.rotation), fmax(own.jaw, 0)};
    return true;
}

static dvec at_most(dvec a, double most)
{
    const double length = dvec_length(a);
    return length > most ? dvec_scale(a, most / length) : a;
}

static bool goes_on(const dvec rates[2], const dvec before[2], double dt, double scale)
{
    const double slack = 1 + 5e3 * dt * dt; /* for a hand's own acceleration, in a long tick */
    return dvec_length(dvec_sub(rates[0], before[0])) * dt <= slack * JUMP_LENGTH * scale &&
           dvec_length(dvec_sub(rates[1], before[1])) * dt <= slack * JUMP_ANGLE &&
           dvec_length(rates[0]) <= HAND_SPEED * scale && dvec_length(rates[1]) <= HAND_SPIN;
}

/* A jump goes into the offset from the reading, and the handle coasts. */
static void take_reading(pal_follower *f, pal_stance reading, double dt, double scale)
{
    const dvec rates[2] = {dvec_scale(dvec_sub(reading.position, f->reading.position), 1 / dt),
                           dvec_scale(pal_turn_to(f->reading.rotation, reading.rotation), 1 / dt)};
    const bool is_smooth =
        goes_on(rates, f->steady_rates, dt, scale) || goes_on(rates, f->rates, dt, scale);
    if (is_smooth && f->has_begun) {
        memcpy(f->steady_rates, rates, sizeof rates);
    } else {
        const dvec position = dvec_add(f->handle.position, dvec_scale(f->steady_rates[0], dt));
        const dquat rotation = pal_turn_by(f->handle.rotation, dvec_scale(f->steady_rates[1], dt));
        f->shift = dvec_sub(position, reading.position);
        f->turn = pal_turn_to(reading.rotation, rotation);
        f->is_behind |= !is_smooth;
        for (size_t k = 0; k < 2; k++) /* so that readings that keep jumping lead nowhere */
            f->steady_rates[k] = dvec_scale(f->steady_rates[k], 0.5);
    }
    memcpy(f->rates, rates, sizeof rates);
    f->reading = reading;
    f->has_begun = true;
}

/* In contact, no faster than lets the force rise gently. */
static void ease(pal_follower *f, const palpa_tool *tool, double dt)
{
    const palpa_haptic_device *device = &tool->def.device;
    const pal_coupling *c = &tool->coupling;
    const palpa_feedback *felt = &tool->ticker.last;
    const bool is_free = dvec_length(dvec_at(felt->force, 0)) < 0.01 * device->max_force &&
                         dvec_length(dvec_at(felt->torque, 0)) < 0.01 * device->max_torque;
    const double gentle = c->moving.limit / c->moving.stiffness / RISE_SECONDS;
    const double speed = is_free || (felt->flags & PALPA_TICK_SATURATED)
                             ? fmax(EASING_SPEED * device->motion_scale, gentle)
                             : gentle;
    f->shift = dvec_sub(f->shift, at_most(f->shift, speed * dt));
    f->turn = dvec_sub(f->turn, at_most(f->turn, speed * dt / c->reach));
    f->is_behind &= dvec_largest(f->shift) > 0 || dvec_largest(f->turn) > 0;
    const double opening =
        fmin(fmax(f->reading.jaw - f->handle.jaw, -JAW_SPEED * dt), JAW_SPEED * dt);
    f->handle = (pal_stance){dvec_add(f->reading.position, f->shift),
                             pal_turn_by(f->reading.rotation, f->turn), f->handle.jaw + opening};
}

static void follow(palpa_tool *tool, pal_stance reading, double dt)
{
    pal_ticker *t = &tool->ticker;
    pal_follower *f = &t->follower;
    const pal_stance before = f->handle;
    take_reading(f, reading, dt, tool->def.device.motion_scale);
    ease(f, tool, dt);
    const double kept = SMOOTHING / (SMOOTHING + dt), gained = (1 - kept) / dt;
    t->velocity = dvec_add(dvec_scale(t->velocity, kept),
                           dvec_scale(dvec_sub(f->handle.position, before.position), gained));
    t->spin = dvec_add(dvec_scale(t->spin, kept),
                       dvec_scale(pal_turn_to(before.rotation, f->handle.rotation), gained));
}

static void exchange_handles(palpa_tool *tool)
{
    pal_ticker *t = &tool->ticker;
    const uint32_t own = tool->member.tool;
    const size_t count = atomic_load(&tool->haptics->tool_count);
    t->handles[own] = t->follower.handle;
    for (size_t i = 0; i < count; i++) {
        if (i == own)
            continue;
        pal_handle_box *out = t->to_others + i;
        pal_handle_box *in = tool->haptics->tools[i]->ticker.to_others + own;
        out->handles[out->box.writers] = t->follower.handle;
        pal_post(&out->box);
        pal_collect(&in->box);
        t->handles[i] = in->handles[in->box.readers];
    }
}

static pal_model *newest_model(pal_ticker *t)
{
    return t->models + t->model_box.readers;
}

/* The model that has faded goes back, and the newest becomes the one that fades. */
static void collect_model(pal_ticker *t)
{
    if (t->share < 1)
        return;
    const unsigned newest = t->model_box.readers;
    t->model_box.readers = t->fading;
    if (!pal_collect(&t->model_box)) {
        t->model_box.readers = newest;
        return;
    }
    t->fading = newest;
    t->share = t->models[newest].is_real ? 0 : 1;
    pal_take_over(&t->solver, newest_model(t), t->models + newest, t->time);
}

/* Both models are one-sided, and so is their blend: it neither pulls nor lingers. */
static pal_reaction advance_models(pal_ticker *t, double dt)
{
    pal_model *model = newest_model(t);
    pal_beat beat = {t->time, dt, t->handles, WORK};
    pal_reaction r = pal_advance_model(&t->solver, model, &beat);
    if (t->share < 1)
        t->share = fmin(t->share + dt / fmin(model->period / 2, LONGEST_BLEND), 1);
    if (t->share == 1)
        return r;
    beat.work = FADING_WORK;
    const pal_reaction old = pal_advance_model(&t->solver, t->models + t->fading, &beat);
    r.force = dvec_add(old.force, dvec_scale(dvec_sub(r.force, old.force), t->share));
    r.torque = dvec_add(old.torque, dvec_scale(dvec_sub(r.torque, old.torque), t->share));
    r.jaw_torque = old.jaw_torque + (r.jaw_torque - old.jaw_torque) * t->share;
    return r;
}

/* If the arithmetic has ever broken down, the tool starts afresh at its handle. */
static void forget_models(palpa_tool *tool)
{
    pal_ticker *t = &tool->ticker;
    pal_model *model = newest_model(t);
    model->is_real = false;
    model->touch_count = 0;
    model->member_count = 1;
    model->members[0] = tool->member;
    model->members[0].stance = model->members[0].handle = t->follower.handle;
    t->share = 1;
    t->gain = 0;
}

static uint32_t find_faults(pal_ticker *t)
{
    const pal_model *model = newest_model(t);
    const bool is_overdue = t->time - model->time > fmin(fmax(3 * model->period, 0.2), 0.6);
    return (!model->is_real ? PALPA_TICK_WAITING
            : is_overdue    ? PALPA_TICK_STALLED
                            : 0) |
           (atomic_load(&t->has_failed) ? PALPA_TICK_FAILED : 0);
}

/* Within the device's limits, and by the gain, which falls during a fault and then rises. */
static palpa_feedback give_out(palpa_tool *tool, pal_reaction r, uint32_t faults, double dt)
{
    pal_ticker *t = &tool->ticker;
    const palpa_haptic_device *d = &tool->def.device;
    const dquat back = dquat_invert(dquat_of(d->pose));
    const double torque_scale = d->force_scale / d->motion_scale, jaws = tool->def.max_jaw_torque;
    const dvec force = dvec_scale(dquat_apply(back, r.force), d->force_scale);
    const dvec torque = dvec_scale(dquat_apply(back, r.torque), torque_scale);
    const double jaw_torque = fmin(fmax(r.jaw_torque * torque_scale, -jaws), jaws);
    const double load =
        fmax(dvec_length(force) / d->max_force, dvec_length(torque) / d->max_torque);
    const double asked = fmin(fmax(load, fabs(jaw_torque) / jaws) + 1e-9, 1);
    const double rise = dt / RISE_SECONDS;
    t->gain = faults ? fmax(t->gain - dt / FADE_SECONDS, 0) : fmin(t->gain + rise / asked, 1);
    if (t->follower.is_behind) /* it may land on something by itself */
        t->gain = fmin(t->gain, (t->given + 2 * rise) / asked);
    t->given = t->gain * asked;

    palpa_feedback out = {.jaw_torque = jaw_torque * t->gain, .flags = faults};
    dvec_put(out.force, 0, dvec_scale(at_most(force, d->max_force), t->gain));
    dvec_put(out.torque, 0, dvec_scale(at_most(torque, d->max_torque), t->gain));
    out.flags |= load > (r.is_saturated ? 0.9 : 1) ? PALPA_TICK_SATURATED : 0;
    out.flags |= t->follower.is_behind ? PALPA_TICK_JUMPED : 0;
    return out;
}

static void post_sample(pal_ticker *t)
{
    const pal_model *model = newest_model(t);
    pal_sample *sample = t->samples + t->sample_box.writers;
    sample->time = t->time;
    sample->handle = t->follower.handle;
    sample->velocity = t->velocity;
    sample->spin = t->spin;
    sample->flags = t->last.flags;
    sample->member_count = model->member_count;
    memcpy(sample->members, model->members, model->member_count * sizeof *model->members);
    pal_post(&t->sample_box);
}

static void tick(palpa_tool *tool, palpa_handle handle, double dt)
{
    pal_ticker *t = &tool->ticker;
    pal_stance reading = {0};
    const bool has_time = dt > 0 && dt < 1e6;
    const bool is_valid = read_handle(&tool->def.device, handle, &reading) && has_time;
    collect_model(t);
    t->dt = has_time ? fmin(dt, LONGEST_TICK) : t->dt;
    t->time += has_time ? dt : t->dt;
    if (is_valid)
        follow(tool, reading, t->dt);
    exchange_handles(tool);

    pal_reaction r = advance_models(t, t->dt);
    if (!dvec_is_finite(dvec_add(r.force, r.torque)) || !isfinite(r.jaw_torque)) {
        forget_models(tool);
        r = (pal_reaction){0};
    }
    t->last = give_out(tool, r, find_faults(t) | (is_valid ? 0 : PALPA_TICK_BAD_INPUT), t->dt);
    post_sample(t);
}

palpa_feedback palpa_tick(palpa_tool *tool, palpa_handle handle, double dt)
{
    if (!tool)
        return (palpa_feedback){.flags = PALPA_TICK_BAD_INPUT};
    if (dt >= 0 && dt < SHORTEST_TICK)
        return tool->ticker.last;
    const fenv_t callers = pal_enter_default_mode();
    tick(tool, handle, dt);
    pal_leave_default_mode(&callers, PALPA_OK);
    return tool->ticker.last;
}
