/* Generated meshes, the same to the bit on every machine. */
#ifndef PALPA_SHAPES_H
#define PALPA_SHAPES_H

#include "palpa/mesh.h"

/* The most tets, or for a surface triangles, that a shape may have. */
#define PALPA_MAX_SHAPE_ELEMENTS 12000000

typedef enum palpa_shape {
    PALPA_BOX,      /* `extent`, centred on the origin */
    PALPA_SPHERE,   /* `radius`, centred on the origin */
    PALPA_SHEET,    /* `extent` in x and y, centred on the origin, facing +z; never a solid */
    PALPA_ORGAN,    /* like a liver: fills `extent`, centred in x and y, and lies flat on z = 0 */
    PALPA_TOOL,     /* a shaft of `radius` along +z, `length` long in all, with the end of its round
                       tip at the origin; never a solid, nor are those below but the cylinder */
    PALPA_SHOVEL,   /* a blade of `extent`, centred in x and y, that lies on z = 0 with its edge
                       towards +x; and a shaft that rises behind it */
    PALPA_SOCKET,   /* a box of `extent`, with a hole of `radius` through it along z */
    PALPA_CYLINDER, /* `radius`, and `length` along z, centred on the origin */
    PALPA_CAPSULE   /* that, with a half sphere added at each end */
} palpa_shape;

typedef struct palpa_shape_def {
    size_t size;
    palpa_shape shape;
    bool solid;       /* tets and their boundary; the default is a surface, but for the organ */
    double extent[3]; /* m; default 1, 1, 1; organ 0.22, 0.15, 0.07; shovel 0.06, 0.06, 0.003 */
    double radius;    /* m; default 0.5; tool 0.01; socket 0.25 */
    double length;    /* m; default 0.15 */
    /* Along x, y and z; all 0, the default, leaves the choice to the library. A cell of a solid is
     * 12 tets, and of a surface 2 triangles. A sheet has no cells in z. The tool has cells[0] round
     * its shaft and cells[1] along it. So have the capsule and the cylinder, whose solid
     * has 3 tets in a cell. The shovel has cells[0] along each of its four parts. */
    uint32_t cells[3];
} palpa_shape_def;

PALPA_API palpa_shape_def palpa_default_shape_def(palpa_shape shape);

/* Free the mesh with palpa_free_mesh(). On failure it is empty. */
PALPA_API palpa_status palpa_make_shape(const palpa_shape_def *def, palpa_mesh *mesh,
                                        palpa_error *error);

#endif
