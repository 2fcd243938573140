/* Generated skins and their skeletons, the same to the bit on every machine. In each, z is up. */
#ifndef PALPA_SKIN_SHAPES_H
#define PALPA_SKIN_SHAPES_H

#include "palpa/skin.h"

typedef enum palpa_skin_shape {
    PALPA_BALL_SKIN, /* centred on the origin, `length` across */
    PALPA_TYRE_SKIN, /* the same, with a tread, and its axle along y: it rolls along x */
    PALPA_HEAD_SKIN, /* bumpy, centred on the origin, `length` high, and facing +x */
    /* Lies on z = 0, `length` long, with its nose at x = 0 and its tail towards -x. The root is
     * "head". Then come "body1" onwards, whose joints have the same names and turn about z. */
    PALPA_SNAKE_SKIN,
    /* Like a deer of 34 bones, `length` long, which stands on z = 0 and faces +x. The root is
     * "pelvis". Each leg has the hinges "SIDE_END_spread", about x, and "SIDE_END_hip", "_knee",
     * "_ankle" and "_toe", about y, where SIDE is "left" or "right" and END "front" or "hind".
     * The rest are "spine1" to "spine3", "neck1" to "neck3", "head", "left_ear", "right_ear"
     * and "tail1" to "tail4". */
    PALPA_RUNNER_SKIN
} palpa_skin_shape;

/* The defaults, for the ball, tyre, head, snake and runner in turn. */
typedef struct palpa_skin_shape_def {
    size_t size;
    palpa_skin_shape shape;
    /* About this many, and exactly at the defaults: 2,562; 27,000 (162,000 tets); 40,002 (240,000
     * tets); 3,102; 2,755. */
    size_t node_count;
    size_t bone_count;   /* of the snake; default 16 */
    double length;       /* m; 0.2, 0.6, 0.25, 1.6, 1.2 */
    double thickness;    /* as a fraction of the length; 0.1, 0.04, 0.04, 0.008, 0.012 */
    uint32_t resolution; /* as in palpa_skin_def */
    bool floats;         /* the root of the skeleton; default true */
} palpa_skin_shape_def;

PALPA_API palpa_skin_shape_def palpa_default_skin_shape_def(palpa_skin_shape shape);

/* `skeleton` may be NULL. It gets NULL for a shape with a rigid core. Its links have no surfaces,
 * and the masses of their shares of the core at 1,000 kg/m^3. Destroy both. On failure both are
 * NULL. */
PALPA_API palpa_status palpa_make_skin(const palpa_skin_shape_def *def, palpa_skin **skin,
                                       palpa_robot **skeleton, palpa_error *error);

#endif
