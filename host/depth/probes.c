#include "depth/probes.h"

enum {
    MOST_SEEDS = 64 /* that a probe tests, until that proves too few */
};

extern const pal_text pal_escape_program[];

static const pal_kernel march_probes_kernel = {
    "march_probes", pal_escape_program, "sbbbbbbbbbbbbbbb", PAL_TUNE_LANES | PAL_COUNTS_GROUPS,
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

void pal_thin_seeds(pal_probes *probes)
{
    probes->plan.seed_step = probes->plan.seed_ends[1] / MOST_SEEDS + 1;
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
    for (size_t i = 0, end = 0; i < 2; i++) {
        const size_t count = pieces[!i].has_solid ? pieces[i].seed_count : 0;
        PAL_TRY(pal_write(context, probes->seeds, end * word, count * word, pieces[i].seeds));
        end += count;
        plan->seed_ends[i] = (uint)end;
        plan->shapes[i] = pieces[i].tree->shape;
        PAL_TRY(pal_upload(context, probes->signs + i, plan->shapes[i].count, pieces[i].signs));
        plan->outwards[i] =
            pieces[i].has_turned || pieces[i].has_repeats ? 0 : (float)pieces[i].outward;
    }
    pal_thin_seeds(probes);
    pal_round_vector(pieces[1].centre, plan->pivot);
    const double size = fmax(pieces[0].radius + pieces[1].radius, 0x1p-60);
    plan->unit = ldexpf(1, PAL_DEPTH_EXPONENT - ilogb(size));
    return PALPA_OK;
}

#define SIDE(tree)                                                                                 \
    PAL_BUFFER((tree)->nodes), PAL_BUFFER((tree)->corners), PAL_BUFFER((tree)->names),             \
        PAL_BUFFER((tree)->vertices), PAL_BUFFER((tree)->oriented)

static palpa_status queue_probes(pal_probes *p, palpa_hierarchy *first, palpa_hierarchy *second)
{
    palpa_context *context = first->context;
    PAL_TRY(pal_queue_write(context, p->sent, 0, p->count * sizeof *p->probes, p->probes));
    PAL_TRY(PAL_LAUNCH(context, &march_probes_kernel, p->count, PAL_STRUCT(p->plan), SIDE(first),
                       SIDE(second), PAL_BUFFER(p->signs[0]), PAL_BUFFER(p->signs[1]),
                       PAL_BUFFER(p->seeds), PAL_BUFFER(p->sent), PAL_BUFFER(p->returned)));
    return pal_queue_read(context, p->returned, 0, p->count * sizeof *p->results, p->results);
}

palpa_status pal_run_probes(pal_probes *probes, const pal_rigid_pair *pair)
{
    palpa_context *context = pair->pieces->tree->context;
    probes->plan.pad = (float)pair->pad;
    PAL_TRY(
        pal_wait_after(context, queue_probes(probes, pair->pieces[0].tree, pair->pieces[1].tree)));
    for (size_t i = 0; i < probes->count; i++)
        if (isnan(probes->results[i].s))
            return PAL_FAIL(pal_error(context), PALPA_DEVICE_ERROR,
                            "the depth of these meshes takes more steps than this device's driver "
                            "can loop over; use another device");
    return PALPA_OK;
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
