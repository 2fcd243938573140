/* What the rest of the library may ask of a context. */
#ifndef PAL_RUNTIME_CONTEXT_H
#define PAL_RUNTIME_CONTEXT_H

#include "palpa/context.h"
#include "runtime/error.h"

/* Where calls on this context leave their message. */
palpa_error *pal_error(palpa_context *context);

/* A number above 0 that this context has not given before, to mark a state by. */
uint64_t pal_new_stamp(palpa_context *context);

/* In bytes. */
uint64_t pal_largest_buffer(const palpa_context *context);

/* Whether the driver silently ends long loops: see has_turns_left() in kernels/common/launch.h. */
bool pal_limits_loops(const palpa_context *context);

#define PAL_REFUSE(context, ...) PAL_FAIL(pal_error(context), PALPA_INVALID_ARGUMENT, __VA_ARGS__)

#endif
