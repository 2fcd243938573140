#include "runtime/kernel.h"

#include <stdlib.h>

#include "runtime/driver.h"

/* Leaves room in 32 bits for the elements past the end that the last group reaches. */
#define MAX_ELEMENTS 0x80000000U

/* Enough to fill a GPU's compute unit, and to even out the threads of a CPU. */
#define GROUPS_PER_UNIT 16

pal_parameters pal_allowed_parameters(const palpa_context *context, const pal_kernel *kernel,
                                      pal_parameters wanted)
{
    /* llvmpipe fills its SIMD lanes with work-items, and takes minutes to compile wide ones. */
    if (context->limits_loops)
        wanted = (pal_parameters){wanted.group < 64 ? 64 : wanted.group, 1, 1};
    return (pal_parameters){.group = kernel->flags & PAL_TUNE_GROUP ? wanted.group : 1,
                            .lanes = kernel->flags & PAL_TUNE_LANES ? wanted.lanes : 1,
                            .work = kernel->flags & PAL_TUNE_WORK ? wanted.work : 1};
}

pal_parameters pal_default_parameters(const palpa_context *context, const pal_kernel *kernel)
{
    return pal_allowed_parameters(context, kernel,
                                  pal_shipped_parameters(&context->tuning, kernel->name));
}

size_t pal_kernel_slot(const palpa_context *context, const pal_kernel *row)
{
    size_t slot = (uintptr_t)row / sizeof *row % PAL_KERNEL_SLOTS;
    while (context->kernels[slot] && context->kernels[slot]->row != row)
        slot = (slot + 1) % PAL_KERNEL_SLOTS;
    return slot;
}

static palpa_status find_state(palpa_context *context, const pal_kernel *row,
                               pal_kernel_state **found)
{
    const size_t slot = pal_kernel_slot(context, row);
    if (!context->kernels[slot]) {
        pal_kernel_state *state = calloc(1, sizeof *state);
        if (!state)
            return PAL_NO_MEMORY(&context->error);
        state->row = row;
        state->parameters =
            pal_allowed_parameters(context, row, pal_tuned_parameters(&context->tuning, row->name));
        context->kernels[slot] = state;
    }
    *found = context->kernels[slot];
    return PALPA_OK;
}

palpa_status pal_get_parameters(palpa_context *context, const pal_kernel *kernel,
                                pal_parameters *parameters)
{
    pal_kernel_state *state = NULL;
    PAL_TRY(find_state(context, kernel, &state));
    *parameters = state->parameters;
    return PALPA_OK;
}

palpa_status pal_set_parameters(palpa_context *context, const pal_kernel *kernel,
                                pal_parameters parameters)
{
    if (!pal_valid_parameters(parameters))
        return PAL_REFUSE(context, "%s: group %u, lanes %u and work %u are not valid parameters",
                          kernel->name, parameters.group, parameters.lanes, parameters.work);
    pal_kernel_state *state = NULL;
    PAL_TRY(find_state(context, kernel, &state));
    state->parameters = pal_allowed_parameters(context, kernel, parameters);
    return PALPA_OK;
}

static size_t width_index(uint32_t lanes)
{
    return lanes == 16 ? 3 : lanes / 4;
}

static palpa_status compile(palpa_context *context, pal_kernel_state *state)
{
    const size_t width = width_index(state->parameters.lanes);
    if (state->compiled[width])
        return PALPA_OK;
    /* The probe that settles rounding is a kernel too, and may be this one. */
    PAL_TRY(pal_settle_rounding(context));
    if (state->compiled[width])
        return PALPA_OK;

    cl_program program = NULL;
    PAL_TRY(pal_build_program(context, state->row->program, state->parameters.lanes, &program));
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, state->row->name, &code);
    PAL_TRY_CL(context, code, "creating a kernel");
    state->compiled[width] = kernel;
    state->group_limits[width] = 1;
    return pal_check_cl(&context->error,
                        clGetKernelWorkGroupInfo(kernel, context->device, CL_KERNEL_WORK_GROUP_SIZE,
                                                 sizeof(size_t), &state->group_limits[width], NULL),
                        "asking for a kernel's limits");
}

static palpa_status set_arguments(palpa_context *context, const pal_kernel *row, cl_kernel kernel,
                                  const pal_argument *arguments)
{
    for (cl_uint i = 0; arguments[i].kind || row->arguments[i]; i++)
        if (arguments[i].kind != row->arguments[i] ||
            clSetKernelArg(kernel, i + 1, arguments[i].size, arguments[i].value) != CL_SUCCESS)
            return PAL_FAIL(&context->error, PALPA_DEVICE_ERROR,
                            "argument %u of kernel %s does not match its declaration", i + 1,
                            row->name);
    return PALPA_OK;
}

static palpa_status enqueue(palpa_context *context, pal_kernel_state *state, size_t count)
{
    const pal_parameters parameters = state->parameters;
    const size_t width = width_index(parameters.lanes);
    size_t group = parameters.group;
    while (group > 1 && (group > state->group_limits[width] || group > context->largest_group))
        group /= 2;

    /* Less work for each item where a launch is too small to keep every compute unit busy. */
    const size_t turns = (count + group * parameters.lanes - 1) / (group * parameters.lanes);
    const size_t share = turns / (GROUPS_PER_UNIT * (size_t)context->info.compute_units) + 1;
    const size_t work = parameters.work < share ? parameters.work : share;
    const size_t groups = state->row->flags & PAL_COUNTS_GROUPS ? count : (turns + work - 1) / work;
    const size_t items = (groups ? groups : 1) * group;

    const uint32_t range[2] = {(uint32_t)count, (uint32_t)work};
    PAL_TRY_CL(context, clSetKernelArg(state->compiled[width], 0, sizeof range, range),
               "setting a kernel's range");
    const bool timed = context->timing && count;
    if (timed)
        PAL_TRY(pal_before_timed_launch(context));
    cl_event event = NULL;
    const cl_int code = clEnqueueNDRangeKernel(context->queue, state->compiled[width], 1, NULL,
                                               &items, &group, 0, NULL, timed ? &event : NULL);
    if (code != CL_SUCCESS) {
        char doing[128];
        snprintf(doing, sizeof doing, "launching %s", state->row->name);
        return pal_check_cl(&context->error, code, doing);
    }
    return timed ? pal_after_timed_launch(context, state, event) : PALPA_OK;
}

palpa_status pal_launch(palpa_context *context, const pal_kernel *kernel, size_t count,
                        const pal_argument *arguments)
{
    if (count == 0)
        return PALPA_OK;
    if (count > MAX_ELEMENTS)
        return PAL_REFUSE(context, "%s: %zu elements are more than the limit of %u", kernel->name,
                          count, MAX_ELEMENTS);
    pal_kernel_state *state = NULL;
    PAL_TRY(find_state(context, kernel, &state));
    PAL_TRY(compile(context, state));
    PAL_TRY(set_arguments(context, kernel, state->compiled[width_index(state->parameters.lanes)],
                          arguments));
    return enqueue(context, state, count);
}

static palpa_status set_blank_arguments(palpa_context *context, const pal_kernel *row,
                                        cl_kernel kernel)
{
    static const uint64_t zeros[32] = {0};
    for (cl_uint i = 0; row->arguments[i]; i++) {
        const char kind = row->arguments[i];
        const size_t size = kind == 'b' ? sizeof(cl_mem) : kind == 's' ? row->struct_size : 4;
        PAL_TRY_CL(context, clSetKernelArg(kernel, i + 1, size, zeros), "preparing a kernel");
    }
    return PALPA_OK;
}

palpa_status pal_prepare_kernels(palpa_context *context, const pal_kernel *const *table)
{
    for (; *table; table++) {
        pal_kernel_state *state = NULL;
        PAL_TRY(find_state(context, *table, &state));
        const size_t width = width_index(state->parameters.lanes);
        if (state->compiled[width])
            continue;
        PAL_TRY(compile(context, state));
        PAL_TRY(set_blank_arguments(context, *table, state->compiled[width]));
        PAL_TRY(enqueue(context, state, 0));
    }
    return palpa_finish(context);
}

void pal_forget_compiled(palpa_context *context)
{
    for (size_t slot = 0; slot < PAL_KERNEL_SLOTS; slot++) {
        pal_kernel_state *state = context->kernels[slot];
        for (size_t width = 0; state && width < PAL_LANE_WIDTHS; width++) {
            if (state->compiled[width])
                clReleaseKernel(state->compiled[width]);
            state->compiled[width] = NULL;
        }
    }
}

void pal_release_kernels(palpa_context *context)
{
    pal_forget_compiled(context);
    for (size_t slot = 0; slot < PAL_KERNEL_SLOTS; slot++)
        free(context->kernels[slot]);
}
