/* The launches that solve for the skins. */
#include <string.h>

#include "dynamics/layered/kernels.h"
#include "dynamics/layered/stage.h"

/* A pass sweeps until the error should be down by cosh(DAMPING), which is 10. */
#define DAMPING 3.0
#define MOST_SWEEPS 64

/* Turns over an island's rows: within a sweep, before a pass, and at the end. */
#define SWEEP_ROUNDS 2
#define PASS_ROUNDS 4
#define LAST_ROUNDS 40

extern const pal_text pal_layered_skin_program[], pal_layered_rows_program[];

#define ROW(name, program, arguments, flags)                                                       \
    static const pal_kernel name = {#name, pal_layered_##program##_program, arguments, flags, 0}

ROW(begin_skins, skin, "bbbbbbfbbbbb", PAL_IN_LANES);
ROW(place_skins, skin, "bbbbbbubbbbb", PAL_IN_LANES);
ROW(relax_skins, skin, "bbbbbffb", PAL_IN_LANES);
ROW(land_skins, skin, "bbbbbbbubb", PAL_IN_LANES);
ROW(finish_skins, skin, "bbbbbbbb", PAL_IN_LANES);
ROW(grip_rows, rows, "bbbbbbbbub", PAL_SCALAR);
ROW(project_skins, rows, "bbfufbb", PAL_SCALAR);
ROW(settle_skins, rows, "bbufbb", PAL_SCALAR);
ROW(claim_nodes, rows, "bbbb", PAL_SCALAR);
ROW(condense_rows, rows, "bbbbbbbbbbbfb", PAL_SCALAR);
ROW(sum_bone_runs, rows, "bbbbbbb", PAL_SCALAR);

const pal_kernel *const pal_layered_kernels[] = {
    &begin_skins,   &place_skins,  &relax_skins, &land_skins,    &finish_skins,  &grip_rows,
    &project_skins, &settle_skins, &claim_nodes, &condense_rows, &sum_bone_runs, NULL};

static size_t quads_size(const pal_stage *stage)
{
    return 4 * sizeof(float) * stage->node_count;
}

/* The applied forces, over the nodes' masses. */
static palpa_status upload_pulls(pal_stage *stage)
{
    const pal_layer_input *inputs = stage->advance->inputs;
    bool has_pulls = false;
    for (uint32_t a = 0; inputs && a < stage->actor_count; a++)
        has_pulls |= inputs[a].force_count > 0;
    if (!has_pulls && !stage->has_pulls)
        return PALPA_OK;
    stage->has_pulls = true;
    memset(stage->quads[0], 0, quads_size(stage));
    for (uint32_t a = 0; has_pulls && a < stage->actor_count; a++)
        for (size_t f = 0; f < inputs[a].force_count; f++) {
            const pal_node_force *force = inputs[a].forces + f;
            float *pull = stage->quads[0] + 4 * (size_t)(stage->actors[a].first_node + force->node);
            const double mass = stage->actors[a].layer->masses[force->node];
            pal_put_float_point(pull, along3(pal_float_point(pull), vec3_at(force->force),
                                             1 / (mass * stage->unit)));
        }
    PAL_TRY(pal_write(stage->context, stage->on.pulls, 0, quads_size(stage), stage->quads[0]));
    stage->has_pulls = has_pulls;
    return PALPA_OK;
}

static void copy_points(float *to, size_t to_stride, const float *from, size_t from_stride,
                        size_t count, float scale)
{
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 3; k++)
            to[to_stride * i + k] = from[from_stride * i + k] * scale;
}

palpa_status pal_upload_skins(pal_stage *stage)
{
    PAL_TRY(upload_pulls(stage));
    for (int k = 0; k < 2; k++) {
        memset(stage->quads[k], 0, quads_size(stage));
        for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
            copy_points(stage->quads[k] + 4 * (size_t)a->first_node, 4,
                        k ? a->layer->velocities : a->layer->displacements, 3,
                        a->layer->info.node_count, (float)(1 / stage->unit));
        PAL_TRY(pal_queue_write(stage->context, k ? stage->on.velocities : stage->on.displacements,
                                0, quads_size(stage), stage->quads[k]));
    }
    return PALPA_OK;
}

palpa_status pal_download_skins(pal_stage *stage)
{
    const size_t size = quads_size(stage);
    PAL_TRY(pal_queue_read(stage->context, stage->on.displacements, 0, size, stage->quads[0]));
    PAL_TRY(pal_read(stage->context, stage->on.velocities, 0, size, stage->quads[1]));
    for (int k = 0; k < 2; k++)
        for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
            copy_points(k ? a->layer->velocities : a->layer->displacements, 3,
                        stage->quads[k] + 4 * (size_t)a->first_node, 4, a->layer->info.node_count,
                        (float)stage->unit);
    return PALPA_OK;
}

static palpa_status upload_steps(pal_stage *stage)
{
    return pal_queue_write(stage->context, stage->on.steps, 0,
                           stage->actor_count * sizeof *stage->steps, stage->steps);
}

static palpa_status upload_bones(pal_stage *stage)
{
    return pal_queue_write(stage->context, stage->on.bones, 0,
                           stage->bone_count * sizeof *stage->bone_steps, stage->bone_steps);
}

palpa_status pal_begin_skins(pal_stage *stage)
{
    const pal_stage_buffers *on = &stage->on;
    PAL_TRY(upload_steps(stage));
    PAL_TRY(upload_bones(stage));
    return PAL_LAUNCH(stage->context, &begin_skins, stage->node_count, PAL_BUFFER(on->slices),
                      PAL_BUFFER(on->steps), PAL_BUFFER(on->bones), PAL_BUFFER(on->displacements),
                      PAL_BUFFER(on->velocities), PAL_BUFFER(on->pulls), PAL_FLOAT(stage->h),
                      PAL_BUFFER(on->starts), PAL_BUFFER(on->lifts), PAL_BUFFER(on->flights),
                      PAL_BUFFER(on->shifts), PAL_BUFFER(on->systems));
}

palpa_status pal_place_skins(pal_stage *stage, bool distributes)
{
    const pal_stage_buffers *on = &stage->on;
    if (distributes)
        PAL_TRY(upload_bones(stage));
    return PAL_LAUNCH(stage->context, &place_skins, stage->node_count, PAL_BUFFER(on->slices),
                      PAL_BUFFER(on->steps), PAL_BUFFER(on->bones), PAL_BUFFER(on->displacements),
                      PAL_BUFFER(on->lifts), PAL_BUFFER(on->flights), PAL_UINT(distributes),
                      PAL_BUFFER(on->bases), PAL_BUFFER(on->turns), PAL_BUFFER(on->shifts),
                      PAL_BUFFER(on->systems), PAL_BUFFER(on->claims));
}

palpa_status pal_land_skins(pal_stage *stage, bool swells)
{
    const pal_stage_buffers *on = &stage->on;
    return PAL_LAUNCH(stage->context, &land_skins, stage->node_count, PAL_BUFFER(on->slices),
                      PAL_BUFFER(on->steps), PAL_BUFFER(on->starts), PAL_BUFFER(on->flights),
                      PAL_BUFFER(on->bases), PAL_BUFFER(on->turns), PAL_BUFFER(on->shifts),
                      PAL_UINT(swells), PAL_BUFFER(on->ends), PAL_BUFFER(on->pushes));
}

static size_t island_count(const pal_stage *stage)
{
    return stage->islands.count - 1;
}

palpa_status pal_grip_skins(pal_stage *stage, bool is_fresh, bool is_last)
{
    const pal_stage_buffers *on = &stage->on;
    if (!stage->rows.count)
        return PALPA_OK;
    PAL_TRY(PAL_LAUNCH(stage->context, &grip_rows, stage->rows.count, PAL_BUFFER(on->rows),
                       PAL_BUFFER(on->slices), PAL_BUFFER(on->steps), PAL_BUFFER(on->systems),
                       PAL_BUFFER(on->displacements), PAL_BUFFER(on->starts), PAL_BUFFER(on->bases),
                       PAL_BUFFER(on->turns), PAL_UINT(is_fresh), PAL_BUFFER(on->grips)));
    return PAL_LAUNCH(stage->context, &settle_skins, island_count(stage), PAL_BUFFER(on->islands),
                      PAL_BUFFER(on->rows), PAL_UINT(is_last ? LAST_ROUNDS : PASS_ROUNDS),
                      PAL_FLOAT(pal_clearance(stage) / 16), PAL_BUFFER(on->grips),
                      PAL_BUFFER(on->shifts));
}

/* Of the matrix over its diagonal blocks. A tet has at most three nodes, so none is above 3. The
 * least is about that of a shear of the whole skin; what lies below it only converges later. */
static void bound_eigenvalues(const pal_stage *stage, double *low, double *high)
{
    *low = *high = 1;
    for (uint32_t a = 0; a < stage->actor_count; a++) {
        const pal_skin_rates *rates = &stage->actors[a].layer->rates;
        const double c = stage->steps[a].stiffening;
        *low = fmin(*low, (1 + c * rates->shearing) / (1 + c * rates->lone));
        *high = fmax(*high, (1 + 3 * c * rates->highest) / (1 + c * rates->highest));
    }
}

/* Chebyshev's recurrence, with each sweep projected on the rows. */
static palpa_status sweep(pal_stage *stage)
{
    pal_stage_buffers *on = &stage->on;
    double low, high;
    bound_eigenvalues(stage, &low, &high);
    const double least_share = DAMPING / (2 * MOST_SWEEPS);
    low = fmax(low, high * least_share * least_share);
    const int count = (int)ceil(0.5 * DAMPING * sqrt(high / low));
    const double middle = (high + low) / 2, spread = (high - low) / (high + low);
    double weight = 2;
    for (int k = 0; k < count; k++) {
        if (k)
            weight = 4 / (4 - spread * spread * weight);
        const double stride = (k ? weight : 1) / middle;
        PAL_TRY(PAL_LAUNCH(stage->context, &relax_skins, stage->node_count, PAL_BUFFER(on->slices),
                           PAL_BUFFER(on->steps), PAL_BUFFER(on->links), PAL_BUFFER(on->systems),
                           PAL_BUFFER(on->shifts), PAL_FLOAT(stride), PAL_FLOAT(k ? weight - 1 : 0),
                           PAL_BUFFER(on->others)));
        const pal_buffer next = on->others;
        on->others = on->shifts;
        on->shifts = next;
        if (stage->rows.count)
            PAL_TRY(PAL_LAUNCH(stage->context, &project_skins, island_count(stage),
                               PAL_BUFFER(on->islands), PAL_BUFFER(on->rows), PAL_FLOAT(stride),
                               PAL_UINT(SWEEP_ROUNDS), PAL_FLOAT(0), PAL_BUFFER(on->grips),
                               PAL_BUFFER(on->shifts)));
    }
    stage->report.sweeps += (uint32_t)count;
    return PALPA_OK;
}

palpa_status pal_sum_skins(pal_stage *stage)
{
    const pal_stage_buffers *on = &stage->on;
    PAL_TRY(pal_land_skins(stage, false));
    PAL_TRY(PAL_LAUNCH(stage->context, &sum_bone_runs, stage->run_count, PAL_BUFFER(on->runs),
                       PAL_BUFFER(on->shares), PAL_BUFFER(on->share_nodes), PAL_BUFFER(on->bones),
                       PAL_BUFFER(on->lifts), PAL_BUFFER(on->pushes), PAL_BUFFER(on->sums)));
    return pal_read(stage->context, on->sums, 0, stage->run_count * sizeof *stage->sums,
                    stage->sums);
}

palpa_status pal_relax_skins(pal_stage *stage)
{
    const pal_stage_buffers *on = &stage->on;
    const size_t count = stage->rows.count;
    PAL_TRY(sweep(stage));
    if (count) {
        PAL_TRY(PAL_LAUNCH(stage->context, &claim_nodes, island_count(stage),
                           PAL_BUFFER(on->islands), PAL_BUFFER(on->rows), PAL_BUFFER(on->grips),
                           PAL_BUFFER(on->claims)));
        PAL_TRY(PAL_LAUNCH(stage->context, &condense_rows, count, PAL_BUFFER(on->rows),
                           PAL_BUFFER(on->grips), PAL_BUFFER(on->slices), PAL_BUFFER(on->steps),
                           PAL_BUFFER(on->links), PAL_BUFFER(on->displacements),
                           PAL_BUFFER(on->turns), PAL_BUFFER(on->shifts), PAL_BUFFER(on->claims),
                           PAL_BUFFER(on->starts), PAL_BUFFER(on->bases),
                           PAL_FLOAT(pal_easing(stage)), PAL_BUFFER(on->loads)));
        PAL_TRY(pal_queue_read(stage->context, on->loads, 0, count * sizeof(skin_load),
                               stage->loads.items));
    }
    return pal_sum_skins(stage);
}

palpa_status pal_finish_skins(pal_stage *stage)
{
    const pal_stage_buffers *on = &stage->on;
    PAL_TRY(pal_write(stage->context, on->steps, 0, stage->actor_count * sizeof *stage->steps,
                      stage->steps));
    return PAL_LAUNCH(stage->context, &finish_skins, stage->node_count, PAL_BUFFER(on->slices),
                      PAL_BUFFER(on->steps), PAL_BUFFER(on->ends), PAL_BUFFER(on->bases),
                      PAL_BUFFER(on->turns), PAL_BUFFER(on->shifts), PAL_BUFFER(on->displacements),
                      PAL_BUFFER(on->velocities));
}
