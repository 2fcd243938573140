/* Improving the first tets, while their boundary is drawn to the surface. */
#ifndef PAL_MESHING_FIT_H
#define PAL_MESHING_FIT_H

#include "meshing/mould.h"

enum {
    PAL_SAMPLES_PER_CELL = 20 /* on the area of a cell's face */
};

typedef struct pal_fit_def {
    double size;
    const pal_spots *samples; /* sounded, and as dense as the above */
    bool may_give_up;         /* if the tets plainly cannot come to follow the surface */
    palpa_progress progress;
    double from, to; /* the fractions to report */
} pal_fit_def;

/* Replaces the mesh, which is left empty by giving up. Free it even if this fails. */
palpa_status pal_fit_tets(const pal_mould *mould, const pal_fit_def *def, palpa_mesh *mesh);

#endif
