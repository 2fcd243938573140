/* The inside of a context, for the runtime's own files. */
#ifndef PAL_RUNTIME_DRIVER_H
#define PAL_RUNTIME_DRIVER_H

#include <CL/cl.h>
#include <limits.h>

#include "runtime/context.h"
#include "runtime/kernel.h"
#include "runtime/timer.h"
#include "runtime/tuning.h"

enum {
    PAL_LANE_WIDTHS = 4, /* 1, 4, 8 and 16 */
    PAL_KERNEL_SLOTS = 1024,
    PAL_MAX_TIMED_LAUNCHES = 1024
};

/* A kernel that this context has met. */
typedef struct pal_kernel_state {
    const pal_kernel *row;
    pal_parameters parameters;
    cl_kernel compiled[PAL_LANE_WIDTHS];
    size_t group_limits[PAL_LANE_WIDTHS];
    uint64_t launches, nanoseconds;
} pal_kernel_state;

typedef struct pal_built_program {
    const pal_text *source;
    uint32_t lanes;
    bool software_rounding;
    cl_program program;
    struct pal_built_program *next;
} pal_built_program;

typedef struct pal_timed_launch {
    cl_event event;
    pal_kernel_state *kernel;
} pal_timed_launch;

typedef enum pal_rounding {
    PAL_ROUNDING_UNKNOWN,
    PAL_ROUNDING_BY_OPTION, /* the device promises correct division and roots when asked */
    PAL_ROUNDING_AS_IT_IS,  /* it promises nothing, but passed the probe */
    PAL_ROUNDING_IN_SOFTWARE
} pal_rounding;

struct palpa_context {
    cl_device_id device;
    cl_context cl;
    cl_command_queue queue;
    palpa_device_info info;
    uint64_t largest_buffer;
    size_t largest_group;
    uint32_t native_lanes;
    bool limits_loops; /* the driver silently ends long loops: see pal_is_llvmpipe() */
    size_t memory;
    uint64_t stamps; /* handed out so far */
    bool can_time;   /* the queue keeps profiling times */
    pal_rounding rounding;
    char cache_dir[PATH_MAX], tuning_file[PATH_MAX];
    pal_tuning tuning;
    pal_built_program *programs;
    pal_kernel_state *kernels[PAL_KERNEL_SLOTS]; /* hashed by row */
    bool timing;
    bool times_on_host; /* by waiting for each launch, since the driver's clock is of no use */
    double launched_ms;
    size_t timed_count;
    pal_timed_launch timed[PAL_MAX_TIMED_LAUNCHES];
    palpa_error error;
};

/* Turns the result of an OpenCL call into a status. `doing` completes "while ...". */
palpa_status pal_check_cl(palpa_error *error, cl_int code, const char *doing);

#define PAL_TRY_CL(context, call, doing) PAL_TRY(pal_check_cl(&(context)->error, call, doing))

/* `choice` is as palpa_context_def's `device`. */
palpa_status pal_choose_device(const char *choice, cl_device_id *device, palpa_error *error);
void pal_describe_device(cl_device_id device, palpa_device_info *info);
bool pal_contains_any_case(const char *text, const char *part);

/* Mesa's software device, which ends a work-item's loops after 65,535 turns in all. */
bool pal_is_llvmpipe(const palpa_device_info *info);

/* The context keeps the program. */
palpa_status pal_build_program(palpa_context *context, const pal_text *source, uint32_t lanes,
                               cl_program *program);
void pal_release_programs(palpa_context *context);
void pal_release_kernels(palpa_context *context);

/* Makes each kernel compile again at its next launch, under the context's present rounding. */
void pal_forget_compiled(palpa_context *context);

/* Decides context->rounding, if it is unknown. */
palpa_status pal_settle_rounding(palpa_context *context);

/* While timers are on, these go round each launch. The second takes over the event. */
palpa_status pal_before_timed_launch(palpa_context *context);
palpa_status pal_after_timed_launch(palpa_context *context, pal_kernel_state *kernel,
                                    cl_event event);

/* Where the kernel's state is in context->kernels, or would be. */
size_t pal_kernel_slot(const palpa_context *context, const pal_kernel *row);

#endif
