/* OpenEXR, the format in which renderers take textures of signed floats. */
#ifndef PAL_IO_PICTURE_EXR_H
#define PAL_IO_PICTURE_EXR_H

#include "palpa/status.h"

/* Writes a square texture of 3 floats a texel as R, G and B, uncompressed. Its first row is the one
 * at v = 0, which becomes the image's bottom row. */
palpa_status pal_write_exr(const char *path, const float *texels, uint32_t side,
                           palpa_error *error);

#endif
