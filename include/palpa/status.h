/* How calls report failure and progress. */
#ifndef PALPA_STATUS_H
#define PALPA_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define PALPA_VISIBLE __attribute__((visibility("default")))
#else
#define PALPA_VISIBLE
#endif

#ifdef __cplusplus
#define PALPA_API extern "C" PALPA_VISIBLE
#else
#define PALPA_API PALPA_VISIBLE
#endif

typedef enum palpa_status {
    PALPA_OK = 0,
    PALPA_INVALID_ARGUMENT, /* the input is wrong, or past a stated limit */
    PALPA_OUT_OF_MEMORY,    /* on the host or on the device */
    PALPA_NO_DEVICE,        /* no OpenCL driver, or no device that matches */
    PALPA_DEVICE_ERROR,     /* the driver failed */
    PALPA_FILE_ERROR,       /* a file cannot be opened or written, or is malformed */
    PALPA_STEP_FAILED,      /* the world cannot take this step, and is as it was before */
    PALPA_CANCELLED,        /* a progress callback asked to stop */
    PALPA_TOO_MANY          /* the answer is longer than the caller allows */
} palpa_status;

/* Calls that have no context take one of these last, or NULL. It is written only on failure.
 * Calls that have a context leave their message there: see palpa_context_message(). */
typedef struct palpa_error {
    char message[1024]; /* UTF-8; names the cause */
} palpa_error;

/* Told how far a long call has come, from 0 to 1. Return false to cancel the call. */
typedef struct palpa_progress {
    bool (*report)(void *user, double fraction); /* may be NULL */
    void *user;
} palpa_progress;

/* "major.minor.patch" of the library that is loaded. */
PALPA_API const char *palpa_version(void);

#endif
