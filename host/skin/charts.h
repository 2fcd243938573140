/* Cutting a surface into flat charts. */
#ifndef PAL_SKIN_CHARTS_H
#define PAL_SKIN_CHARTS_H

#include "skin/flat.h"
#include "skin/skin.h"

typedef struct pal_charts {
    uint32_t count;
    uint32_t *of;      /* for each triangle */
    pal_flat *corners; /* m; three for each triangle */
} pal_charts;

/* Fills the arrays of `charts`. `texel` (m) is about how large those will be. */
palpa_status pal_cut_charts(const pal_skin_work *work, double texel, pal_charts *charts);

#endif
