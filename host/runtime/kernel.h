/* The kernel registry. A kernel is a function in kernels/FOLDER/PROGRAM.cl and a row, which the
 * folder that owns it defines and lists in its table. Launching, tuning, timing and the
 * portability checks all read the rows. */
#ifndef PAL_RUNTIME_KERNEL_H
#define PAL_RUNTIME_KERNEL_H

#include "runtime/buffer.h"
#include "runtime/text.h"

/* The parameters that may vary without changing a bit of the kernel's output. */
enum {
    PAL_TUNE_GROUP = 1, /* work-items in a group */
    PAL_TUNE_LANES = 2, /* LANES; 1 without this flag */
    PAL_TUNE_WORK = 4,  /* turns of FOR_EACH for each work-item; 1 without this flag */
    PAL_SCALAR = PAL_TUNE_GROUP | PAL_TUNE_WORK,
    PAL_IN_LANES = PAL_SCALAR | PAL_TUNE_LANES,
    /* The launch's count is of groups, whose work-items cooperate, and not of elements. */
    PAL_COUNTS_GROUPS = 8
};

typedef struct pal_kernel {
    const char *name;
    const pal_text *program; /* pal_PROGRAM_program, which the build makes from PROGRAM.cl */
    /* A letter for each argument after the range: b buffer, u uint, f float, s struct. */
    const char *arguments;
    unsigned flags;
    size_t struct_size; /* of each s argument; at most 256 */
} pal_kernel;

typedef struct pal_argument {
    char kind;
    size_t size;
    const void *value;
} pal_argument;

#define PAL_BUFFER(buffer) ((pal_argument){'b', sizeof(void *), &(buffer).memory})
#define PAL_UINT(number) ((pal_argument){'u', sizeof(uint32_t), &(uint32_t){(uint32_t)(number)}})
#define PAL_FLOAT(number) ((pal_argument){'f', sizeof(float), &(float){(float)(number)}})
#define PAL_STRUCT(object) ((pal_argument){'s', sizeof(object), &(object)})

/* Queues a kernel over `count` elements, compiling it first if need be. Does not wait. */
#define PAL_LAUNCH(context, kernel, count, ...)                                                    \
    pal_launch(context, kernel, count, (const pal_argument[]){__VA_ARGS__, {0}})

palpa_status pal_launch(palpa_context *context, const pal_kernel *kernel, size_t count,
                        const pal_argument *arguments);

/* Compiles the kernels of a table, which ends with NULL. Each is launched once over no elements,
 * since some drivers finish compiling only then; so no kernel may touch a buffer in that case. */
palpa_status pal_prepare_kernels(palpa_context *context, const pal_kernel *const *table);

typedef struct pal_parameters {
    uint32_t group; /* a power of two up to 256; launches use less if the kernel's limit is less */
    uint32_t lanes; /* 1, 4, 8 or 16 */
    uint32_t work;  /* 1 to 4096 */
} pal_parameters;

palpa_status pal_get_parameters(palpa_context *context, const pal_kernel *kernel,
                                pal_parameters *parameters);

/* What setting them gives: 1 for those that the kernel's row does not allow to vary, and short,
 * scalar work-items on a device that would cut long ones off. */
pal_parameters pal_allowed_parameters(const palpa_context *context, const pal_kernel *kernel,
                                      pal_parameters wanted);

/* What the kernel would have if the user had no tuning file. */
pal_parameters pal_default_parameters(const palpa_context *context, const pal_kernel *kernel);

palpa_status pal_set_parameters(palpa_context *context, const pal_kernel *kernel,
                                pal_parameters parameters);

extern const pal_kernel *const pal_runtime_kernels[];

#endif
