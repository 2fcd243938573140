/* The connected parts of a mesh, and which of them are solids. */
#ifndef PAL_DEPTH_PARTS_H
#define PAL_DEPTH_PARTS_H

#include "depth/piece.h"

/* From the piece's vertices and triangles, which it welds and may turn over. Fills in all else but
 * the neighbours. */
palpa_status pal_survey_parts(pal_piece *piece);

#endif
