/* Measuring tets against the solid that they are to fill. */
#ifndef PAL_MESHING_VERDICT_H
#define PAL_MESHING_VERDICT_H

#include "meshing/mould.h"
#include "palpa/meshing.h"

typedef struct pal_verdict {
    bool usable;  /* the angles are good, and the boundary does not touch itself */
    bool settled; /* and it follows the surface, but for sheets, which no size would fill */
    palpa_meshing_report report; /* in the caller's coordinates */
} pal_verdict;

/* `samples` are sounded, and get measured. */
palpa_status pal_judge_tets(const pal_mould *mould, pal_spots *samples, double size,
                            const palpa_mesh *mesh, pal_verdict *verdict);

#endif
