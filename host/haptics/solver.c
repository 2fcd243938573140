/* Projected Gauss-Seidel, a contact at a time, from the last tick's forces. The compliance is only
 * ever applied through its factors, so a sweep is linear in the contacts. */
#include "haptics/solver.h"

#include <string.h>

#include "runtime/wide.h"

#define MOST_SWEEPS 48
#define ENGAGING 0.008  /* s */
#define SETTLED 1e-5F   /* the change in a sweep, as a share of the forces */
#define DRIFT_PERIODS 3 /* after which what drifts is held still */
/* The share of a loose member's error that each model takes back. It is seen a model late, and
 * more would overshoot. */
#define CORRECTION 0.25

static double age_of(const pal_model *model, double time)
{
    return fmin(time - model->time, DRIFT_PERIODS * model->period);
}

/* Where the contact is, and how far apart its sides are along each axis. */
static void locate(const pal_solver *solver, const pal_model *model, const pal_touch *t, double age,
                   pal_rows *c, double apart[3])
{
    dvec points[2];
    for (size_t s = 0; s < 2; s++) {
        const pal_hold *hold = t->side + s;
        points[s] = s ? dvec_add(hold->point, dvec_scale(t->drift, age)) : hold->point;
        if (hold->member == PAL_NO_MEMBER) {
            memcpy(c->axes, t->axes, sizeof c->axes);
            continue;
        }
        const pal_transform *part = solver->movers[hold->member].parts + hold->part;
        c->arms[s] = pal_transform_point(part, points[s]);
        points[s] = dvec_add(model->members[hold->member].stance.position, c->arms[s]);
        for (size_t k = 0; k < 3 && s == 1; k++)
            c->axes[k] = pal_transform_vector(part, t->axes[k]);
    }
    const dvec between = dvec_sub(points[0], points[1]);
    /* The plane is pushed where side 0 is over it now. */
    if (t->side[1].member != PAL_NO_MEMBER && !t->is_tie)
        c->arms[1] = dvec_add(c->arms[1], between);
    for (size_t k = 0; k < 3; k++)
        apart[k] = dvec_dot(c->axes[k], between) - t->offset[k];
}

static void go_on_from(pal_member *member, const pal_member *old, bool is_pushed, double age)
{
    pal_stance *stance = &member->stance;
    if (member->kind == PAL_LOOSE && !(old && (is_pushed || member->is_tied))) {
        stance->position = dvec_add(stance->position, dvec_scale(member->velocity, age));
        stance->rotation = pal_turn_by(stance->rotation, dvec_scale(member->spin, age));
        return;
    }
    if (!old)
        return;
    *stance = old->stance;
    member->handle = old->handle;
    member->velocity = old->velocity;
    member->spin = old->spin;
    memcpy(member->handle_rates, old->handle_rates, sizeof old->handle_rates);
    memcpy(member->slips, old->slips, sizeof old->slips);
    member->toppling = old->toppling;
    if (member->kind != PAL_LOOSE || member->is_tied)
        return;
    stance->position = dvec_add(stance->position, dvec_scale(member->shifted, CORRECTION));
    stance->rotation = pal_turn_by(stance->rotation, dvec_scale(member->turned, CORRECTION));
}

void pal_take_over(pal_solver *solver, pal_model *model, const pal_model *old, double time)
{
    const double age = age_of(model, time);
    model->engagement = old->engagement;
    for (uint32_t m = 0; m < model->member_count; m++) {
        pal_member *member = model->members + m;
        go_on_from(member, pal_find_member(old->members, old->member_count, member->lineage),
                   old->has_pushed_loose, age);
        pal_place_parts(member, solver->movers + m);
    }
    /* What has slid on a rigid surface since the step is past. On a soft one, it may be shear. */
    for (pal_touch *t = model->touches; t < model->touches + model->touch_count; t++) {
        if (t->is_soft || t->is_tie)
            continue;
        double apart[3];
        locate(solver, model, t, age, solver->contacts, apart);
        for (size_t k = 1; k < 3; k++)
            t->offset[k] += apart[k] + t->give[k] * t->force[k];
    }
}

/* In a fixed order, so that vectors of any width give the same bits. */
static inline float total_of(const pal_octet *sums)
{
    typedef float four __attribute__((vector_size(16)));
    four halves[2];
    memcpy(halves, sums, sizeof halves);
    const four sum = halves[0] + halves[1];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

static float rigid_compliance(const pal_touch *t, const pal_rows *c, size_t i, size_t j)
{
    pal_octet sums = c->rows[0][i] * c->rows[0][j];
    if (t->side[1].member != PAL_NO_MEMBER)
        sums += c->rows[1][i] * c->rows[1][j];
    return total_of(&sums);
}

static void fill_axis(const pal_solver *solver, const pal_touch *t, pal_rows *c, size_t k)
{
    for (size_t s = 0; s < 2 && t->side[s].member != PAL_NO_MEMBER; s++)
        pal_fill_row(solver->movers + t->side[s].member, t->side[s].part, c->arms[s],
                     dvec_scale(c->axes[k], s ? -1 : 1), &c->rows[s][k]);
    c->block[k] = rigid_compliance(t, c, k, k) + t->soft_block[k] + t->give[k];
}

static bool has_tangents(const pal_touch *t)
{
    return t->is_tie || t->friction > 0;
}

/* Only once a contact bears a load, which most never do. */
static void fill_tangents(const pal_solver *solver, const pal_touch *t, pal_rows *c)
{
    fill_axis(solver, t, c, 1);
    fill_axis(solver, t, c, 2);
    c->block[3] = rigid_compliance(t, c, 0, 1) + t->soft_block[3];
    c->block[4] = rigid_compliance(t, c, 0, 2) + t->soft_block[4];
    c->block[5] = rigid_compliance(t, c, 1, 2) + t->soft_block[5];
    const double xx = c->block[0], yy = c->block[1], zz = c->block[2];
    const double xy = c->block[3], xz = c->block[4], yz = c->block[5];
    const double minors[6] = {yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy,
                              xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz};
    const double scale = 1 / (xx * minors[0] + xy * minors[3] + xz * minors[4]);
    for (size_t k = 0; k < 6; k++)
        c->inverse[k] = (float)(minors[k] * scale);
    c->across = (float)(1 / ((yy > zz ? yy : zz) + fabs(yz)));
    c->count = 3;
}

static inline float apart_along(const pal_solver *solver, const pal_touch *t, const pal_rows *c,
                                size_t k)
{
    const pal_octet *modes = solver->modes;
    pal_octet sums = c->rows[0][k] * solver->moves[t->side[0].member];
    if (t->is_soft)
        sums = (sums + t->modes[k][0] * modes[0]) +
               (t->modes[k][1] * modes[1] + t->modes[k][2] * modes[2]);
    if (t->side[1].member != PAL_NO_MEMBER)
        sums += c->rows[1][k] * solver->moves[t->side[1].member];
    return total_of(&sums) + (c->apart[k] + t->give[k] * t->force[k]);
}

/* `rows` has one for each axis, `stride` apart. */
static inline void add_rows(pal_octet *sum, const pal_octet *rows, size_t stride, uint32_t count,
                            const float force[3])
{
    if (count == 1)
        *sum += force[0] * rows[0];
    else
        *sum =
            (*sum + force[0] * rows[0]) + (force[1] * rows[stride] + force[2] * rows[2 * stride]);
}

static inline void push(pal_solver *solver, const pal_touch *t, const pal_rows *c,
                        const float force[3])
{
    for (size_t s = 0; s < 2 && t->side[s].member != PAL_NO_MEMBER; s++)
        add_rows(solver->moves + t->side[s].member, c->rows[s], 1, c->count, force);
    for (size_t i = 0; i < PAL_MODES / 8 && t->is_soft; i++)
        add_rows(solver->modes + i, (const pal_octet *)t->modes + i, PAL_MODES / 8, c->count,
                 force);
}

static inline float positive(float number)
{
    return number > 0 ? number : 0;
}

/* The force that the contact wants, given how far apart its sides are. */
static inline void find_force(const pal_touch *t, pal_rows *c, const float apart[3], float next[3])
{
    const float *f = t->force, *inverse = c->inverse;
    next[0] = f[0] - (inverse[0] * apart[0] + inverse[3] * apart[1] + inverse[4] * apart[2]);
    next[1] = f[1] - (inverse[3] * apart[0] + inverse[1] * apart[1] + inverse[5] * apart[2]);
    next[2] = f[2] - (inverse[4] * apart[0] + inverse[5] * apart[1] + inverse[2] * apart[2]);
    const float held = t->friction * next[0];
    c->sticks = t->is_tie || (held > 0 && next[1] * next[1] + next[2] * next[2] <= held * held);
    if (c->sticks)
        return;
    /* The same step along both tangents, so that friction ends up against the slip. */
    next[0] = positive(f[0] - apart[0] * c->along);
    next[1] = f[1] - c->across * (apart[1] + c->block[3] * (next[0] - f[0]));
    next[2] = f[2] - c->across * (apart[2] + c->block[4] * (next[0] - f[0]));
    const float limit = t->friction * next[0], squared = next[1] * next[1] + next[2] * next[2];
    const float kept = squared > limit * limit ? limit / sqrtf(squared) : 1;
    next[1] *= kept;
    next[2] *= kept;
}

static inline bool is_loaded(const pal_touch *t)
{
    return t->is_tie || t->force[0] > 0;
}

/* Returns how much its force changed. */
static float relax(pal_solver *solver, pal_touch *t, pal_rows *c)
{
    float apart[3] = {apart_along(solver, t, c, 0)}, next[3] = {0}, change[3];
    if (!is_loaded(t) && apart[0] >= 0)
        return 0;
    if (has_tangents(t)) {
        if (c->count == 1)
            fill_tangents(solver, t, c);
        apart[1] = apart_along(solver, t, c, 1);
        apart[2] = apart_along(solver, t, c, 2);
        find_force(t, c, apart, next);
    } else {
        next[0] = positive(t->force[0] - apart[0] * c->along);
    }
    for (size_t k = 0; k < 3; k++) {
        change[k] = next[k] - t->force[k];
        t->force[k] = next[k];
    }
    push(solver, t, c, change);
    return fabsf(change[0]) + fabsf(change[1]) + fabsf(change[2]);
}

static void add_lead(const pal_model *model, const pal_rows *c, double apart[3])
{
    const dvec *rates = model->members[0].handle_rates;
    const dvec velocity = dvec_add(rates[0], dvec_cross(rates[1], c->arms[0]));
    for (size_t k = 0; k < 3; k++) {
        const double ahead = model->lead * dvec_dot(c->axes[k], velocity);
        apart[k] += k == 0 && ahead < 0 ? model->engagement * ahead : ahead;
    }
}

PAL_WIDE static void begin_contacts(pal_solver *solver, pal_model *model, double age)
{
    memset(solver->modes, 0, sizeof solver->modes);
    for (uint32_t i = 0; i < model->touch_count; i++) {
        pal_touch *t = model->touches + i;
        pal_rows *c = solver->contacts + i;
        double apart[3];
        locate(solver, model, t, age, c, apart);
        if (t->is_soft && t->side[0].member == 0)
            add_lead(model, c, apart);
        for (size_t k = 0; k < 3; k++) {
            c->apart[k] = pal_flushed(apart[k]);
            t->force[k] = pal_flushed(t->force[k]);
        }
        fill_axis(solver, t, c, 0);
        c->along = 1 / c->block[0];
        c->count = 1;
        c->sticks = false;
        if (!is_loaded(t))
            continue;
        if (has_tangents(t))
            fill_tangents(solver, t, c);
        push(solver, t, c, t->force);
    }
}

PAL_WIDE static void solve(pal_solver *solver, pal_model *model, uint32_t work)
{
    uint32_t done = 0;
    for (int sweep = 0; sweep < MOST_SWEEPS && done < work; sweep++) {
        float change = 0, total = 0;
        uint32_t loaded = 0;
        for (uint32_t i = 0; i < model->touch_count; i++) {
            pal_touch *t = model->touches + i;
            change += relax(solver, t, solver->contacts + i);
            total += fabsf(t->force[0]);
            loaded += is_loaded(t);
        }
        done += loaded + (model->touch_count - loaded) / 4;
        if (change <= SETTLED * total)
            break;
    }
}

/* Moves the place at which each contact would stick by what it has slipped. */
PAL_WIDE static void end_contacts(pal_solver *solver, pal_model *model, double dt)
{
    const double engagement = fmin(model->engagement + dt / ENGAGING, 1);
    model->engagement = 0;
    for (uint32_t i = 0; i < model->touch_count; i++) {
        pal_touch *t = model->touches + i;
        pal_rows *c = solver->contacts + i;
        if (is_loaded(t) && t->side[0].member == 0) {
            model->has_pushed_loose |= t->side[1].member != PAL_NO_MEMBER;
            model->engagement = t->is_soft ? engagement : model->engagement;
        }
        if (c->sticks || !has_tangents(t))
            continue;
        for (size_t k = 1; k < 3; k++) {
            if (c->count == 1)
                fill_axis(solver, t, c, k);
            t->offset[k] += apart_along(solver, t, c, k);
        }
    }
}

/* A translation says nothing of where the force acts. It is put among the contacts by how deep
 * each would be at the handle, which changes smoothly as a flat tool tilts. */
static dvec torque_of_translation(const pal_solver *solver, const pal_model *model, dvec force)
{
    const dvec back = dvec_sub(solver->movers[0].goal.position, model->members[0].stance.position);
    dvec moment = {0};
    double total = 0;
    for (uint32_t i = 0; i < model->touch_count; i++) {
        const pal_rows *c = solver->contacts + i;
        const double depth =
            -apart_along(solver, model->touches + i, c, 0) - dvec_dot(c->axes[0], back);
        moment = dvec_add(moment, dvec_scale(c->arms[0], fmax(depth, 0)));
        total += fmax(depth, 0);
    }
    return total > 0 ? dvec_cross(dvec_scale(moment, 1 / total), force) : (dvec){0};
}

static double toppling_of(const pal_solver *solver, const pal_model *model)
{
    double sum = 0;
    for (uint32_t i = 0; i < model->touch_count; i++) {
        const pal_rows *c = solver->contacts + i;
        sum += model->touches[i].force[0] * fabs(dvec_dot(c->arms[0], c->axes[0]));
    }
    return sum / model->members[0].coupling->moving.stiffness;
}

pal_reaction pal_advance_model(pal_solver *solver, pal_model *model, const pal_beat *beat)
{
    for (uint32_t m = 0; m < model->member_count; m++) {
        pal_member *member = model->members + m;
        pal_begin_move(member, beat->handles[member->tool], beat->dt, solver->movers + m,
                       solver->moves + m);
    }
    begin_contacts(solver, model, age_of(model, beat->time));
    solve(solver, model, beat->work);
    end_contacts(solver, model, beat->dt);
    for (uint32_t m = 0; m < model->member_count; m++)
        pal_end_move(model->members + m, solver->movers + m, solver->moves + m, beat->dt);

    pal_member *own = model->members;
    pal_reaction reaction = pal_react(own, solver->movers);
    if (own->kind == PAL_PROJECTED)
        own->toppling = toppling_of(solver, model);
    if (!pal_can_turn(own))
        reaction.torque =
            dvec_add(reaction.torque, torque_of_translation(solver, model, reaction.force));
    return reaction;
}
