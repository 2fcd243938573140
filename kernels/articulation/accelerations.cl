/* Forward dynamics of a batch of states, one in each lane. */
#include "articulation/stage_passes.h"
#include "common/launch.h"

/* Far above what a denormal can do to an answer. */
#define LEAST_ANSWER 0x1p-36f

/* Of the largest acceleration. Each estimate of the error is only a sample, hence the margin. */
#define MOST_ERROR 0x1p-14f

/* The least error of an effort, as a share of the terms that make it. */
#define ROUNDING 0x1p-27f

/* Lanes past the last state repeat it. */
static inline void fetch_states(numbers_out to, uint width, __global const float *from,
                                pal_spacing spacing, uint first, uint last)
{
    for (uint lane = 0; spacing.stride && lane < LANES; lane++) {
        __global const float *item = from + place_of(spacing, min(first + lane, last));
        for (uint k = 0; k < width; k++)
            ((__global float *)&NUMBER(to, k))[lane] = item[k];
    }
    for (uint k = 0; !spacing.stride && k < width; k++)
        NUMBER(to, k) = (real)0.0f;
}

/* Of the number `at` of all stages; or NaN, if one is not finite. */
static inline real largest_of(const stage_work *w, uint at)
{
    real largest = (real)0.0f, zero = (real)0.0f;
    for (uint i = 0; i < w->counts.stages; i++) {
        largest = greater(largest, magnitude(NUMBER(stage_numbers(w, i), at)));
        zero += NUMBER(stage_numbers(w, i), at) * 0.0f;
    }
    return largest + zero;
}

/* Replaces each heft with an error that its joint's effort may have. Inverse
 * dynamics cannot see all of those: it has the same rounded inputs, and may round alike.
 * Returns the most that one does to its own joint, in case they cancel when taken together. */
static inline real guess_roundings(const stage_work *w, numbers_in q, numbers_in v, vec3 lift)
{
    real angle = (real)1.0f, speed = (real)0.0f, most = (real)0.0f;
    for (uint i = 0; i < w->counts.stages; i++) {
        const stage s = w->stages[i];
        const float ratio = constants_of(w, i)[GEAR_RATIO];
        if (!(s.flags & STAGE_SLIDES))
            speed = greater(speed, magnitude(ratio * NUMBER(v, s.speed)));
        if (!(s.flags & (STAGE_SLIDES | STAGE_ROLLS | STAGE_STILL)))
            angle = greater(angle, magnitude(ratio * NUMBER(q, s.coordinate)));
    }
    for (uint i = 0; i < w->counts.stages; i++) {
        const stage s = w->stages[i];
        numbers_out own = stage_numbers(w, i);
        const vec3 pull = add3(magnitude3(lift), magnitude3(get3(own, AT_DRIFT + 3)));
        const real moment = greater(largest3(get3(own, AT_COLUMN + 3)),
                                    largest3(own_inertia(constants_of(w, i)).moment));
        const real efforts =
            magnitude(NUMBER(own, AT_EFFORT)) +
            NUMBER(own, AT_HEFT) * (magnitude(NUMBER(own, AT_ANSWER)) + speed * speed) +
            moment * largest3(pull) * angle;
        /* From 1 to 4, and unlike its neighbours'. */
        const float size = 1.0f + 0.2f * (float)(i * 0x9e3779b9U >> 28);
        NUMBER(own, AT_HEFT) = efforts * ((i % 3 ? ROUNDING : -ROUNDING) * size);
        const real yield = s.flags & STAGE_GEARED ? NUMBER(gear_numbers(w, s.gear), GEAR_YIELD)
                                                  : NUMBER(own, AT_YIELD);
        most = greater(most, efforts * yield);
    }
    return 2.0f * ROUNDING * most;
}

/* Takes a step of iterative refinement, and puts the answers in the order of v. Returns 1 in the
 * lanes where that step, or the effect of the guessed roundings, is too large. */
static inline whole settle_answers(const stage_work *w, numbers_in q, numbers_in v, vec3 lift,
                                   numbers_out qdd)
{
    const real guess = guess_roundings(w, q, v, lift);
    spend_efforts(w, lift);
    answer_efforts(w);
    const real step = largest_of(w, AT_CORRECTION);
    real largest = (real)1.0f;
    for (uint i = 0; i < w->counts.stages; i++) {
        numbers_out own = stage_numbers(w, i);
        const real answer = NUMBER(own, AT_ANSWER) + NUMBER(own, AT_CORRECTION);
        if (!(w->stages[i].flags & STAGE_FOLLOWS)) {
            largest = greater(largest, magnitude(answer));
            NUMBER(qdd, w->stages[i].speed) = flush(answer, LEAST_ANSWER);
        }
        NUMBER(own, AT_EFFORT) = NUMBER(own, AT_HEFT);
    }
    answer_efforts(w);
    const real limit = MOST_ERROR * largest;
    return bits_if((step < limit) & (guess < limit) & (largest_of(w, AT_CORRECTION) < limit), 1) ^
           1;
}

/* One element is a slot of work space, which takes every so-manyth state, and so stays in a CPU's
 * cache. Writes those states' qdd, and whether each is in doubt. */
__kernel IN_LANES void accelerate_robots(range all, batch_job job, __global const stage *stages,
                                         __global const float *model, __global float *slots,
                                         __global const float *q, __global const float *v,
                                         __global const float *tau, __global float *qdd,
                                         __global uint *doubts)
{
    const stage_counts counts = job.counts;
    const vec3 lift = spread3(-job.gravity[0], -job.gravity[1], -job.gravity[2]);
    FOR_EACH (slot, all) {
        const uint place = slot % (PITCH * LANES);
        const stage_work w = {
            counts, stages, model,
            (numbers_out)(slots + (slot - place) * count_slot_numbers(counts) + place)};
        numbers_out own_q = &NUMBER(w.numbers, count_work_numbers(counts));
        numbers_out own_v = &NUMBER(own_q, counts.coordinates);
        numbers_out own_tau = &NUMBER(own_v, counts.speeds);
        for (uint first = slot; first < job.states; first += all.count) {
            fetch_states(own_q, counts.coordinates, q, job.q, first, job.states - 1);
            fetch_states(own_v, counts.speeds, v, job.v, first, job.states - 1);
            fetch_states(own_tau, counts.speeds, tau, job.tau, first, job.states - 1);
            place_stages(&w, own_q, own_v, own_tau);
            if (job.has_springs)
                add_springs(&w, own_q, own_v);
            accelerate_stages(&w, lift);
            const whole_array doubt = {settle_answers(&w, own_q, own_v, lift, own_tau)};
            for (uint lane = 0; lane < LANES && first + lane < job.states; lane++) {
                __global float *item = qdd + place_of(job.qdd, first + lane);
                for (uint k = 0; k < counts.speeds; k++)
                    item[k] = ((__global const float *)&NUMBER(own_tau, k))[lane];
                doubts[first + lane] = doubt.lane[lane];
            }
        }
    }
}
