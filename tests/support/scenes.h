/* Scene files for the suites of the scene reader and of the command line. */
#ifndef TESTS_SCENES_H
#define TESTS_SCENES_H

#include "support/support.h"

/* A soft cube of 1 kg and 96 tets, centred on the origin; more keys may follow. */
#define CUBE "'name': 'cube', 'type': 'soft', 'box': {'size': [0.1, 0.1, 0.1], 'cells': 2}"

/* A kinematic box, 20 mm on a side. */
#define BLOCK "'name': 'block', 'type': 'kinematic', 'box': {'size': [0.02, 0.02, 0.02]}"

/* A free rigid cube of 1 kg. */
#define BRICK "'name': 'brick', 'type': 'rigid', 'box': {'size': [0.1, 0.1, 0.1]}"

/* Writes the text to a scratch file, with each ' turned into ", and returns its path. */
const char *write_json(const char *name, const char *text);

/* The start of a scratch file, valid until the next call. */
const char *text_of(const char *name);

bool scratch_has(const char *name);

#endif
