/* Forward dynamics of a batch of states, one in each lane. */
#include "articulation/stage_passes.h"
#include "common/launch.h"

/* Far above the denormals, even when squared. */
#define LEAST_NUMBER 0x1p-40f

/* Of the largest acceleration. A correction is only a sample of the error, hence the margin. */
#define MOST_CORRECTION 0x1p-14f

/* Lanes past the last state repeat it. */
static inline void fetch_states(numbers_out to, uint width, __global const float *from,
                                pal_spacing spacing, uint first, uint last)
{
    for (uint lane = 0; spacing.stride && lane < LANES; lane++) {
        __global const float *item = from + place_of(spacing, min(first + lane, last));
        for (uint k = 0; k < width; k++)
            ((__global float *)&NUMBER(to, k))[lane] = item[k];
    }
    for (uint k = 0; k < width; k++)
        NUMBER(to, k) = spacing.stride ? flush(NUMBER(to, k), LEAST_NUMBER) : (real)0.0f;
}

/* Puts the corrected answers in the order of v. Returns 1 in the lanes that are in doubt. */
static inline whole settle_answers(const stage_work *w, numbers_out qdd)
{
    real largest = (real)1.0f, worst = (real)0.0f, nan = (real)0.0f;
    for (uint i = 0; i < w->counts.stages; i++) {
        numbers_in own = stage_numbers(w, i);
        const real answer = NUMBER(own, AT_ANSWER) + NUMBER(own, AT_CORRECTION);
        worst = greater(worst, magnitude(NUMBER(own, AT_CORRECTION)));
        nan += answer * 0.0f;
        if (!(w->stages[i].flags & STAGE_FOLLOWS)) {
            largest = greater(largest, magnitude(answer));
            NUMBER(qdd, w->stages[i].speed) = flush(answer, LEAST_NUMBER);
        }
    }
    return bits_if(worst + nan <= MOST_CORRECTION * largest, 1) ^ 1;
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
            correct_stages(&w, lift);

            const whole_array doubt = {settle_answers(&w, own_tau)};
            for (uint lane = 0; lane < LANES && first + lane < job.states; lane++) {
                __global float *item = qdd + place_of(job.qdd, first + lane);
                for (uint k = 0; k < counts.speeds; k++)
                    item[k] = ((__global const float *)&NUMBER(own_tau, k))[lane];
                doubts[first + lane] = doubt.lane[lane];
            }
        }
    }
}
