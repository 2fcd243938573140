#include "runtime/context.h"

#include <stdlib.h>

#include "palpa/opencl.h"
#include "runtime/driver.h"
#include "runtime/folders.h"

palpa_status pal_check_cl(palpa_error *error, cl_int code, const char *doing)
{
    if (code == CL_SUCCESS)
        return PALPA_OK;
    /* Allocation is lazy, so any call may be the one that finds no memory. */
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return PAL_FAIL(error, PALPA_OUT_OF_MEMORY, "out of %s memory while %s",
                        code == CL_OUT_OF_HOST_MEMORY ? "host" : "device", doing);
    return PAL_FAIL(error, PALPA_DEVICE_ERROR, "the OpenCL driver %s while %s (error %d)",
                    code == CL_OUT_OF_RESOURCES ? "ran out of resources" : "failed", doing, code);
}

palpa_context_def palpa_default_context_def(void)
{
    return (palpa_context_def){.size = sizeof(palpa_context_def)};
}

static palpa_status open_queue(palpa_context *context, const char *choice)
{
    PAL_TRY(pal_choose_device(choice, &context->device, &context->error));
    cl_platform_id platform = NULL;
    clGetDeviceInfo(context->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    cl_int code = CL_SUCCESS;
    context->cl = clCreateContext(properties, 1, &context->device, NULL, NULL, &code);
    PAL_TRY_CL(context, code, "opening the device");
    context->queue =
        clCreateCommandQueue(context->cl, context->device, CL_QUEUE_PROFILING_ENABLE, &code);
    context->can_time = true;
    return pal_check_cl(&context->error, code, "creating a queue");
}

static palpa_status adopt_queue(palpa_context *context, cl_command_queue queue)
{
    cl_command_queue_properties properties = 0;
    cl_context cl = NULL;
    if (clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL) ||
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &cl, NULL) ||
        clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &context->device, NULL))
        return PAL_REFUSE(context, "the queue is not a valid cl_command_queue");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return PAL_REFUSE(context, "the queue is out-of-order; palpa needs an in-order queue");
    context->can_time = properties & CL_QUEUE_PROFILING_ENABLE;
    clRetainContext(cl);
    context->cl = cl;
    clRetainCommandQueue(queue);
    context->queue = queue;
    return PALPA_OK;
}

static palpa_status read_limits(palpa_context *context)
{
    cl_device_id device = context->device;
    cl_device_fp_config floats = 0;
    cl_uint width = 1;
    size_t group_sides[16] = {0};
    clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
    if (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        context->rounding = PAL_ROUNDING_BY_OPTION;
    clGetDeviceInfo(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, sizeof width, &width, NULL);
    context->native_lanes = width >= 16 ? 16 : width >= 8 ? 8 : width >= 4 ? 4 : 1;
    cl_int code = clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof group_sides,
                                  group_sides, NULL);
    context->largest_group = group_sides[0];
    context->limits_loops = pal_is_llvmpipe(&context->info);
    if (code == CL_SUCCESS)
        code = clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong),
                               &context->largest_buffer, NULL);
    return pal_check_cl(&context->error, code, "asking for the device's limits");
}

pal_tuned_device pal_tuned_device_of(const palpa_context *context)
{
    return (pal_tuned_device){&context->info, context->native_lanes};
}

static palpa_status configure(palpa_context *context, const palpa_context_def *def)
{
    pal_describe_device(context->device, &context->info);
    PAL_TRY(read_limits(context));
    pal_find_cache_dir(def->cache_dir, context->cache_dir);
    const bool named = pal_find_tuning_file(def->tuning_file, &context->info, context->tuning_file);
    const pal_tuned_device device = pal_tuned_device_of(context);
    return pal_load_tuning(&context->tuning, &device, context->tuning_file, named, &context->error);
}

static palpa_status create(const palpa_context_def *def, cl_command_queue queue,
                           palpa_context **created, palpa_error *error)
{
    if (!created)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the place for the new context is NULL");
    *created = NULL;
    const palpa_context_def defaults = palpa_default_context_def();
    if (!def)
        def = &defaults;
    PAL_TRY(
        pal_check_size(error, &def->size, sizeof *def, "start from palpa_default_context_def()"));
    palpa_context *context = calloc(1, sizeof *context);
    if (!context)
        return PAL_NO_MEMORY(error);

    palpa_status status = queue ? adopt_queue(context, queue) : open_queue(context, def->device);
    if (status == PALPA_OK)
        status = configure(context, def);
    if (status == PALPA_OK) {
        *created = context;
    } else {
        pal_set_message(error, "%s", context->error.message);
        palpa_destroy_context(context);
    }
    return status;
}

palpa_status palpa_create_context(const palpa_context_def *def, palpa_context **context,
                                  palpa_error *error)
{
    return create(def, NULL, context, error);
}

palpa_status palpa_create_context_on_queue(const palpa_context_def *def, cl_command_queue queue,
                                           palpa_context **context, palpa_error *error)
{
    if (queue)
        return create(def, queue, context, error);
    if (context)
        *context = NULL;
    return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the queue is NULL");
}

void palpa_destroy_context(palpa_context *context)
{
    if (!context)
        return;
    if (context->queue) {
        clFinish(context->queue);
        pal_collect_times(context);
        clReleaseCommandQueue(context->queue);
    }
    pal_release_kernels(context);
    pal_release_programs(context);
    pal_free_tuning(&context->tuning);
    if (context->cl)
        clReleaseContext(context->cl);
    free(context);
}

uint64_t pal_largest_buffer(const palpa_context *context)
{
    return context->largest_buffer;
}

bool pal_limits_loops(const palpa_context *context)
{
    return context->limits_loops;
}

palpa_error *pal_error(palpa_context *context)
{
    return &context->error;
}

const char *palpa_context_message(const palpa_context *context)
{
    return context ? context->error.message : "the context is NULL";
}

const palpa_device_info *palpa_context_device(const palpa_context *context)
{
    return &context->info;
}

const char *palpa_context_tuning(const palpa_context *context)
{
    return context->tuning.origin.message;
}

const char *palpa_context_tuning_file(const palpa_context *context)
{
    return context->tuning_file;
}

cl_command_queue palpa_context_queue(const palpa_context *context)
{
    return context->queue;
}

size_t palpa_context_memory(const palpa_context *context)
{
    return context->memory;
}

palpa_status palpa_finish(palpa_context *context)
{
    return pal_check_cl(&context->error, clFinish(context->queue), "waiting for the device");
}

uint64_t pal_new_stamp(palpa_context *context)
{
    return ++context->stamps;
}
