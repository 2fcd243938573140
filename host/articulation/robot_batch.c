/* Forward dynamics of many states: on the device, and again on the host where floats fall short. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "articulation/stages.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

enum {
    /* Past these the host does all. They also keep a state within llvmpipe's limit on loops. */
    MOST_STAGES = 1024,
    MOST_GEARS = 32,
    MOST_GEARED_PASSES = 4096, /* gears times stages */
    MOST_SLOT_BYTES = 256 << 20,
    STAGES_IN_A_LAUNCH = 1 << 24,
    SLOTS_FOR_A_CORE = 64
};

enum {
    Q,
    V,
    TAU,
    QDD,
    ARRAYS
};

static const char *const array_names[ARRAYS] = {"q", "v", "tau", "qdd"};

extern const pal_text pal_accelerations_program[];

static const pal_kernel accelerate_robots = {"accelerate_robots", pal_accelerations_program,
                                             "sbbbbbbbb", PAL_IN_LANES, sizeof(batch_job)};

const pal_kernel *const pal_acceleration_kernels[] = {&accelerate_robots, NULL};

struct palpa_robot_batch {
    palpa_context *context;
    const palpa_robot *robot;
    palpa_robot_solver *solver;
    stage_counts counts;
    size_t widths[ARRAYS];
    double *state[ARRAYS]; /* one, on the host */
    pal_buffer stages, model, slots, doubts;
    pal_view views[ARRAYS];
};

static bool suits_device(stage_counts counts)
{
    return counts.stages > 0 && counts.stages <= MOST_STAGES && counts.gears <= MOST_GEARS &&
           counts.gears * counts.stages <= MOST_GEARED_PASSES;
}

/* The dust of a right angle's cosine would multiply into denormals. */
static palpa_status upload_model(palpa_robot_batch *batch, const pal_stages *stages)
{
    const size_t count = (size_t)stages->counts.stages * STAGE_CONSTANTS;
    float *model = malloc(count * sizeof *model);
    if (!model)
        return PAL_NO_MEMORY(pal_error(batch->context));
    for (size_t i = 0; i < count; i++) {
        const bool is_axis = i % STAGE_CONSTANTS < REST_FRAME + 9;
        const double number = stages->constants[i];
        model[i] = fabs(number) < (is_axis ? 0x1p-32 : 0x1p-120) ? 0 : (float)number;
    }
    const palpa_status status =
        pal_upload(batch->context, &batch->model, count * sizeof *model, model);
    free(model);
    return status;
}

static palpa_status fill_batch(palpa_robot_batch *batch)
{
    palpa_context *context = batch->context;
    PAL_TRY(palpa_create_robot_solver(batch->robot, &batch->solver, pal_error(context)));
    const pal_stages *stages = pal_solver_stages(batch->solver);
    batch->counts = stages->counts;
    for (int a = 0; a < ARRAYS; a++) {
        batch->widths[a] = a == Q ? stages->counts.coordinates : stages->counts.speeds;
        batch->state[a] = calloc(batch->widths[a] + 1, sizeof(double));
        if (!batch->state[a])
            return PAL_NO_MEMORY(pal_error(context));
    }
    if (!suits_device(batch->counts))
        return PALPA_OK;
    PAL_TRY(
        pal_upload(context, &batch->stages, batch->counts.stages * sizeof(stage), stages->stages));
    PAL_TRY(upload_model(batch, stages));
    return pal_prepare_kernels(context, pal_acceleration_kernels);
}

palpa_status palpa_create_robot_batch(palpa_context *context, const palpa_robot *robot,
                                      palpa_robot_batch **batch)
{
    if (batch)
        *batch = NULL;
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!batch)
        return PAL_REFUSE(context, "robot dynamics: the place for the batch is NULL");
    palpa_robot_batch *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    made->context = context;
    made->robot = robot;
    const fenv_t mode = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&mode, fill_batch(made));
    if (status == PALPA_OK)
        *batch = made;
    else
        palpa_destroy_robot_batch(made);
    return status;
}

void palpa_destroy_robot_batch(palpa_robot_batch *batch)
{
    if (!batch)
        return;
    pal_buffer *buffers[] = {&batch->stages, &batch->model, &batch->slots, &batch->doubts};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(batch->context, buffers[i]);
    for (int a = 0; a < ARRAYS; a++) {
        pal_release(batch->context, &batch->views[a].staging);
        free(batch->state[a]);
    }
    palpa_destroy_robot_solver(batch->solver);
    free(batch);
}

static size_t least_of(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t slot_bytes(const palpa_robot_batch *batch)
{
    return count_slot_numbers(batch->counts) * sizeof(float);
}

/* A GPU gets one for each state, within reason. */
static size_t most_slots(const palpa_robot_batch *batch)
{
    const palpa_device_info *device = palpa_context_device(batch->context);
    const size_t room =
        least_of(MOST_SLOT_BYTES, pal_largest_buffer(batch->context)) / slot_bytes(batch);
    const bool has_cores = device->type == PALPA_CPU && !pal_limits_loops(batch->context);
    const size_t count =
        has_cores ? least_of(room, (size_t)SLOTS_FOR_A_CORE * device->compute_units) : room;
    return count > STATES_ABREAST ? count - count % STATES_ABREAST : STATES_ABREAST;
}

static palpa_status queue_part(palpa_robot_batch *batch, const palpa_array arrays[ARRAYS],
                               const palpa_robot_forces *forces, uint32_t *doubts)
{
    palpa_context *context = batch->context;
    const size_t count = arrays[Q].count;
    const size_t slots =
        least_of(most_slots(batch), (count + STATES_ABREAST - 1) / STATES_ABREAST * STATES_ABREAST);
    pal_view *views = batch->views;
    PAL_TRY(pal_reserve(context, &batch->slots, slots * slot_bytes(batch)));
    PAL_TRY(pal_reserve(context, &batch->doubts, count * sizeof *doubts));
    for (int a = 0; a < QDD; a++)
        PAL_TRY(pal_view_input(context, &views[a], arrays[a], batch->widths[a]));
    PAL_TRY(pal_view_output(context, &views[QDD], arrays[QDD], batch->widths[QDD]));
    const double *g = forces->gravity;
    const batch_job job = {batch->counts,       (uint32_t)count,
                           forces->has_springs, {(float)g[0], (float)g[1], (float)g[2]},
                           views[Q].spacing,    views[V].spacing,
                           views[TAU].spacing,  views[QDD].spacing};
    PAL_TRY(PAL_LAUNCH(context, &accelerate_robots, slots, PAL_STRUCT(job),
                       PAL_BUFFER(batch->stages), PAL_BUFFER(batch->model),
                       PAL_BUFFER(batch->slots), PAL_BUFFER(views[Q].buffer),
                       PAL_BUFFER(views[V].buffer), PAL_BUFFER(views[TAU].buffer),
                       PAL_BUFFER(views[QDD].buffer), PAL_BUFFER(batch->doubts)));
    PAL_TRY(pal_queue_read(context, batch->doubts, 0, count * sizeof *doubts, doubts));
    return pal_collect_output(context, &views[QDD], arrays[QDD], batch->widths[QDD]);
}

/* One state, from and to arrays on the host. */
static palpa_status solve_state(palpa_robot_batch *batch, const palpa_array arrays[ARRAYS],
                                const palpa_robot_forces *forces, size_t i)
{
    double **state = batch->state;
    for (int a = 0; a < QDD; a++)
        if (arrays[a].count)
            pal_read_item(arrays[a], batch->widths[a], i, state[a]);
    PAL_TRY(palpa_find_accelerations(batch->solver, state[Q], arrays[V].count ? state[V] : NULL,
                                     arrays[TAU].count ? state[TAU] : NULL, forces, state[QDD],
                                     pal_error(batch->context)));
    const palpa_array answer = palpa_doubles(state[QDD], 1);
    const size_t width = batch->widths[QDD];
    if (arrays[QDD].type == PALPA_FLOAT32 && pal_find_beyond(answer, width, FLT_MAX) == 0)
        return PAL_REFUSE(batch->context, "robot dynamics: the answer overflows a float");
    return pal_deliver(batch->context, answer, pal_slice(arrays[QDD], width, i, 1), width, "qdd");
}

/* `copies` gets those of the inputs that are on the device. */
static palpa_status solve_doubts(palpa_robot_batch *batch, palpa_array arrays[ARRAYS],
                                 const palpa_robot_forces *forces, const uint32_t *doubts,
                                 size_t first, void *copies[QDD])
{
    palpa_error *error = pal_error(batch->context);
    for (int a = 0; a < QDD; a++)
        PAL_TRY(
            pal_fetch_array(batch->context, arrays[a], batch->widths[a], &arrays[a], &copies[a]));
    for (size_t i = 0; i < arrays[Q].count; i++) {
        const palpa_status status = doubts[i] ? solve_state(batch, arrays, forces, i) : PALPA_OK;
        if (status != PALPA_OK)
            return PAL_FAIL(error, status, "state %zu: %s", first + i, error->message);
    }
    return PALPA_OK;
}

/* `arrays` are slices from the state `first` on. */
static palpa_status solve_part(palpa_robot_batch *batch, palpa_array arrays[ARRAYS],
                               const palpa_robot_forces *forces, size_t first, uint32_t *doubts,
                               size_t *in_doubles)
{
    const size_t count = arrays[Q].count, before = *in_doubles;
    if (suits_device(batch->counts) && forces->load_count == 0) {
        const palpa_status queued = queue_part(batch, arrays, forces, doubts);
        /* Even after a failure, since what is queued uses the caller's memory. */
        const palpa_status finished = palpa_finish(batch->context);
        PAL_TRY(queued != PALPA_OK ? queued : finished);
    } else {
        memset(doubts, 1, count * sizeof *doubts);
    }
    for (size_t i = 0; i < count; i++)
        *in_doubles += doubts[i] != 0;
    if (*in_doubles == before)
        return PALPA_OK;
    void *copies[QDD] = {0};
    const palpa_status status = solve_doubts(batch, arrays, forces, doubts, first, copies);
    for (int a = 0; a < QDD; a++)
        free(copies[a]);
    return status;
}

static palpa_status check_arrays(const palpa_robot_batch *batch, const palpa_array arrays[ARRAYS])
{
    for (int a = 0; a < ARRAYS; a++) {
        if (arrays[a].count != arrays[Q].count && (a == QDD || arrays[a].count))
            return PAL_REFUSE(batch->context, "robot dynamics: %s has %zu states, but q has %zu",
                              array_names[a], arrays[a].count, arrays[Q].count);
        PAL_TRY(
            pal_check_array(batch->context, arrays[a], batch->widths[a], false, array_names[a]));
    }
    return PALPA_OK;
}

static palpa_status solve_all(palpa_robot_batch *batch, const palpa_array arrays[ARRAYS],
                              const palpa_robot_forces *forces, size_t *in_doubles)
{
    PAL_TRY(pal_check_robot_forces(batch->robot, &forces, pal_error(batch->context)));
    if (batch->counts.stages == 0)
        return PALPA_OK;
    PAL_TRY(check_arrays(batch, arrays));
    const size_t count = arrays[Q].count;
    const size_t step = pal_limits_loops(batch->context)
                            ? most_slots(batch)
                            : STAGES_IN_A_LAUNCH / batch->counts.stages + 1;
    uint32_t *doubts = malloc((least_of(step, count) + 1) * sizeof *doubts);
    palpa_status status = doubts ? PALPA_OK : PAL_NO_MEMORY(pal_error(batch->context));
    for (size_t first = 0; status == PALPA_OK && first < count; first += step) {
        palpa_array part[ARRAYS];
        for (int a = 0; a < ARRAYS; a++)
            part[a] = pal_slice(arrays[a], batch->widths[a], first, least_of(step, count - first));
        status = solve_part(batch, part, forces, first, doubts, in_doubles);
    }
    free(doubts);
    return status;
}

palpa_status palpa_find_batch_accelerations(palpa_robot_batch *batch, palpa_array q, palpa_array v,
                                            palpa_array tau, const palpa_robot_forces *forces,
                                            palpa_array qdd, size_t *in_doubles)
{
    if (!batch)
        return PALPA_INVALID_ARGUMENT;
    size_t count = 0;
    const fenv_t mode = pal_enter_default_mode();
    PAL_TRY(pal_leave_default_mode(
        &mode, solve_all(batch, (palpa_array[]){q, v, tau, qdd}, forces, &count)));
    if (in_doubles)
        *in_doubles = count;
    return PALPA_OK;
}
