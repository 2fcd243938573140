/* The inside of a layer. Here a bone is a body of its linkage: links that are fixed to each other
 * share one, and a rigid core is a robot of one link. */
#ifndef PAL_DYNAMICS_LAYERED_LAYER_H
#define PAL_DYNAMICS_LAYERED_LAYER_H

#include "articulation/linkage.h"
#include "dynamics/layered/engine.h"
#include "dynamics/layered_layout.h"
#include "geometry/topology.h"

typedef struct pal_bone {
    pal_spot rest;      /* in the skin's coordinates */
    rigid_inertia skin; /* of its share of the nodes: about its origin, in the skin's axes */
    double reach;       /* to the furthest of them */
    pal_spot carriage;  /* and its axes: as of pal_carry_bones() */
    mat3 axes;
} pal_bone;

/* Stiffness for each unit of mass, in 1/s^2, which says how fast the sweeps converge. */
typedef struct pal_skin_rates {
    double pressing, shearing; /* of the whole skin, moved as one towards the core and along it */
    double lone;               /* of a usual node, moved alone along the core */
    double highest;            /* at least that of any node, moved alone in any way */
} pal_skin_rates;

struct pal_layer {
    palpa_context *context;
    pal_layer_def def; /* without `youngs` */
    const palpa_skin_info *skin;
    pal_layer_info info;
    dvec middle;  /* of the skin's box */
    double depth; /* the skin's mean */

    /* The skin's matrix. */
    pal_lists neighbours;
    double *masses;
    float (*blocks)[9];         /* one for each neighbour, as in a skin_link */
    float (*own)[6], (*bed)[6]; /* for each node, as in a skin_slice */
    pal_skin_rates rates;

    palpa_robot *core; /* unless it has a skeleton */
    palpa_linkage *linkage;
    double *spare; /* room for its saved state */
    uint32_t bone_count;
    uint32_t *bone_of; /* for each of the skin's bones */
    pal_bone *bones;

    /* Its state, with that of the linkage and `info.pose`. */
    float *displacements, *velocities; /* 3 for each node */
    palpa_pose goal;                   /* of a driven core */
    bool is_seated, was_touched;
};

/* skin_matrix.c: fills in the matrix. `lining` gets the mass of the vertex under each node. */
palpa_status pal_assemble_skin(pal_layer *layer, const double *youngs, double *lining);

/* layer_state.c */

/* Takes the skin's coordinates to where a bone alone carries them. The linkage has been placed. */
pal_spot pal_bone_carriage(const pal_layer *layer, uint32_t bone);

/* Places the linkage, and notes each bone's carriage. */
void pal_carry_bones(const pal_layer *layer);

/* The blend of a node's bones, after that. */
typedef struct pal_node_frame {
    vec3 point; /* where they carry its rest position */
    dquat turn;
} pal_node_frame;

pal_node_frame pal_frame_node(const pal_layer *layer, size_t node);

/* From a node to the vertex under it, at rest. */
static inline vec3 pal_fibre_of(const pal_layer *layer, size_t node)
{
    const double *vertices = layer->skin->layer.vertices;
    return sub3(vec3_at(vertices + 3 * (layer->info.node_count + node)),
                vec3_at(vertices + 3 * node));
}

static inline vec3 pal_float_point(const float *numbers)
{
    return make3(numbers[0], numbers[1], numbers[2]);
}

static inline void pal_put_float_point(float *numbers, vec3 a)
{
    numbers[0] = (float)a.x;
    numbers[1] = (float)a.y;
    numbers[2] = (float)a.z;
}

static inline bool pal_floats_freely(const pal_layer *layer)
{
    return layer->linkage->limbs[0].freedom_count == 6 && !layer->def.is_driven;
}

/* Of the bones alone, about a point. The linkage has been placed. */
vec6 pal_bones_momentum(const pal_layer *layer, vec3 about);
rigid_inertia pal_bones_inertia(const pal_layer *layer, vec3 about);

/* Adds to a floating root the motion that has this velocity at a point. */
void pal_add_root_motion(pal_layer *layer, vec6 motion, vec3 at);

#endif
