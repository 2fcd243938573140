/* Running the command line, $PALPA_PROGRAM, as a user does. */
#ifndef TESTS_CLI_PROGRAM_H
#define TESTS_CLI_PROGRAM_H

#include <jansson.h>

#include "support/support.h"

/* Valid until the next run. */
typedef struct outcome {
    int code;
    const char *out, *err;
    json_t *json; /* NULL unless all of `out` is one JSON object */
} outcome;

/* The arguments end with NULL. Leading ones such as "A=b" set the environment. */
outcome run_program(const char *const *arguments);

/* The same, with a Ctrl-C as soon as the path `cue` exists. */
outcome interrupt_program(const char *cue, const char *const *arguments);

#define RUN_PALPA(...) run_program((const char *[]){__VA_ARGS__, NULL})

#define ASSERT_EXIT(result, expected)                                                              \
    ck_assert_msg((result).code == (expected), "exit %d: %s", (result).code, (result).err)

/* The number at a path such as "bodies.cube.force.2", which must be there. */
double number_at(const json_t *json, const char *path);

#endif
