#include "depth/probes.h"

enum {
    MOST_SEEDS = 64 /* that a probe tests, until that proves too few */
};

extern const pal_text pal_escape_program[];

static const pal_kernel march_probes_kernel = {
    "march_probes", pal_escape_program, "sbbbbbbbbbbbbbbbb", PAL_TUNE_LANES | PAL_COUNTS_GROUPS,
    sizeof(pal_probe_plan)};
const pal_kernel *const pal_escape_kernels[] = {&march_probes_kernel, NULL};

void pal_release_probes(palpa_context *context, pal_probes *probes)
{
    pal_release(context, &probes->seeds);
    pal_release(context, probes->signs);
    pal_release(context, probes->signs + 1);
    pal_release(context, &probes->sent);
    pal_release(context, &probes->returned);
}

void pal_thin_seeds(pal_probe_plan *plan)
{
    plan->seed_step = plan->seed_ends[1] / MOST_SEEDS + 1;
}

pal_probe_plan pal_plan_for(const pal_piece *first, const pal_piece *second)
{
    const pal_piece *const pieces[2] = {first, second};
    pal_probe_plan plan = {0};
    for (size_t i = 0, end = 0; i < 2; i++) {
        end += pieces[!i]->has_solid ? pieces[i]->seed_count : 0;
        plan.seed_ends[i] = (uint)end;
        plan.shapes[i] = pieces[i]->tree->shape;
        plan.outwards[i] =
            pieces[i]->has_turned || pieces[i]->has_repeats ? 0 : (float)pieces[i]->outward;
    }
    pal_thin_seeds(&plan);
    pal_round_vector(second->centre, plan.pivot);
    const double size = fmax(first->radius + second->radius, 0x1p-60);
    plan.unit = ldexpf(1, PAL_DEPTH_EXPONENT - ilogb(size));
    return plan;
}

palpa_status pal_plan_probes(pal_probes *probes, const pal_rigid_pair *pair)
{
    const pal_piece *pieces = pair->pieces;
    palpa_context *context = pieces->tree->context;
    pal_probe_plan *plan = &probes->plan;
    const size_t word = sizeof *pieces->seeds;
    PAL_TRY(
        pal_reserve(context, &probes->seeds, (pieces[0].seed_count + pieces[1].seed_count) * word));
    PAL_TRY(pal_reserve(context, &probes->sent, sizeof probes->probes));
    PAL_TRY(pal_reserve(context, &probes->returned, sizeof probes->results));
    *plan = pal_plan_for(pieces, pieces + 1);
    for (size_t i = 0, start = 0; i < 2; start = plan->seed_ends[i++]) {
        PAL_TRY(pal_write(context, probes->seeds, start * word, (plan->seed_ends[i] - start) * word,
                          pieces[i].seeds));
        PAL_TRY(pal_upload(context, probes->signs + i, plan->shapes[i].count, pieces[i].signs));
    }
    return PALPA_OK;
}

#define SIDE(s)                                                                                    \
    PAL_BUFFER((s).nodes), PAL_BUFFER((s).corners), PAL_BUFFER((s).names),                         \
        PAL_BUFFER((s).vertices), PAL_BUFFER((s).boxes)

static palpa_status queue_volley(palpa_context *context, const pal_volley *v)
{
    PAL_TRY(pal_queue_write(context, v->sent, 0, v->count * sizeof *v->probes, v->probes));
    PAL_TRY(PAL_LAUNCH(context, &march_probes_kernel, v->count, PAL_STRUCT(v->plan),
                       PAL_BUFFER(v->plans), SIDE(v->sides[0]), SIDE(v->sides[1]),
                       PAL_BUFFER(v->sides[0].signs), PAL_BUFFER(v->sides[1].signs),
                       PAL_BUFFER(v->seeds), PAL_BUFFER(v->sent), PAL_BUFFER(v->returned)));
    return pal_queue_read(context, v->returned, 0, v->count * sizeof *v->results, v->results);
}

palpa_status pal_run_volley(palpa_context *context, const pal_volley *volley)
{
    PAL_TRY(pal_wait_after(context, queue_volley(context, volley)));
    for (size_t i = 0; i < volley->count; i++)
        if (isnan(volley->results[i].s))
            return PAL_FAIL(pal_error(context), PALPA_DEVICE_ERROR,
                            "the depth of these meshes takes more steps than this device's driver "
                            "can loop over; use another device");
    return PALPA_OK;
}

palpa_status pal_run_probes(pal_probes *probes, const pal_rigid_pair *pair)
{
    probes->plan.pad = (float)pair->pad;
    pal_volley volley = {.plan = probes->plan,
                         .seeds = probes->seeds,
                         .sent = probes->sent,
                         .returned = probes->returned,
                         .count = probes->count,
                         .probes = probes->probes,
                         .results = probes->results};
    for (size_t i = 0; i < 2; i++) {
        const palpa_hierarchy *t = pair->pieces[i].tree;
        volley.sides[i] = (pal_probe_side){t->nodes,    t->corners,  t->names,
                                           t->vertices, t->oriented, probes->signs[i]};
    }
    return pal_run_volley(pair->pieces->tree->context, &volley);
}

palpa_status pal_confirm_free(pal_probes *probes, const pal_rigid_pair *pair, pal_offset place,
                              bool *is_free)
{
    const uint step = probes->plan.seed_step;
    *is_free = true;
    if (step == 1)
        return PALPA_OK;
    probes->plan.seed_step = 1;
    probes->count = 1;
    probes->probes[0] = pal_probe_between(pair, place, place);
    PAL_TRY(pal_run_probes(probes, pair));
    *is_free = probes->results[0].s == 0;
    probes->plan.seed_step = *is_free ? step : 1;
    return PALPA_OK;
}
