/* Putting a generated robot together from capsules and boxes. */
#ifndef PAL_ARTICULATION_ROBOT_KIT_H
#define PAL_ARTICULATION_ROBOT_KIT_H

#include "geometry/vector.h"
#include "palpa/mesh.h"
#include "palpa/robot_shapes.h"

enum {
    PAL_MOST_PIECES = 64,
    PAL_KIT_NAME_SIZE = 32
};

/* A capsule round the line between two points; or with no radius, the box between them. */
typedef struct pal_piece {
    dvec from, to;
    double radius;
} pal_piece;

typedef struct pal_hinge {
    dvec at, axis;
    double lower, upper;
} pal_hinge;

/* The first failure sticks, and links may still be added after it. */
typedef struct pal_kit {
    const palpa_robot_shape_def *def;
    palpa_link_def *links; /* with room for all */
    char (*names)[2][PAL_KIT_NAME_SIZE];
    uint32_t count;
    double max_effort, max_speed; /* of the joints that are added next */
    uint32_t excluded[2], excluded_count;
    pal_piece pieces[PAL_MOST_PIECES];
    palpa_mesh meshes[PAL_MOST_PIECES];
    size_t piece_count;
    palpa_status status;
    palpa_error *error;
} pal_kit;

/* Returns the new link, whose joint has the same name. The root is fixed, or floats. */
__attribute__((format(printf, 4, 5))) uint32_t
pal_add_hinged(pal_kit *kit, uint32_t parent, pal_hinge hinge, const char *name, ...);

/* Gives the latest link its surface. */
void pal_add_piece(pal_kit *kit, pal_piece piece);

enum {
    PAL_AVATAR_LINKS = 89
};

void pal_add_avatar(pal_kit *kit);

#endif
