#ifndef PAL_IO_RELAY_H
#define PAL_IO_RELAY_H

#include "palpa/context.h"
#include "runtime/error.h"

/* Passes on the status of a call on the context, with the message that it left there. */
static inline palpa_status pal_relay(const palpa_context *context, palpa_status status,
                                     palpa_error *error)
{
    if (status != PALPA_OK)
        pal_set_message(error, "%s", palpa_context_message(context));
    return status;
}

#endif
