/* Two files as one mesh at two times. */
#ifndef PAL_CLI_FRAMES_H
#define PAL_CLI_FRAMES_H

#include "cli.h"

/* Succeeds if each vertex of `end` is, or could be made, the one of that number in `start`. Then
 * the triangles of `start` serve for both. */
cli_code cli_match_frames(cli_surface *start, cli_surface *end);

#endif
