/* What the queries between objects share: palpa/intersection.h, palpa/contact.h, palpa/impact.h.
 *
 * Each takes a list of objects, and tests every two of them, and each against itself if it asks
 * for that. They are about surfaces: an object wholly inside another does not touch it. No answer
 * depends on the order of the objects or of their triangles, beyond the numbers that it gives. */
#ifndef PALPA_COLLIDER_H
#define PALPA_COLLIDER_H

#include "palpa/hierarchy.h"

#define PALPA_MAX_OBJECTS 0x4000000U

/* Working memory for those queries, kept from one call to the next. It holds a copy of each mesh
 * of the latest call, but no pointer to one, so either may be destroyed first. */
typedef struct palpa_collider palpa_collider;

/* On failure *collider is NULL. */
PALPA_API palpa_status palpa_create_collider(palpa_context *context, palpa_collider **collider);

/* Accepts NULL. */
PALPA_API void palpa_destroy_collider(palpa_collider *collider);

/* A mesh in a place. Only `mesh` is required: leave the rest zero. A call borrows all of it. */
typedef struct palpa_object {
    palpa_hierarchy *mesh;  /* any number of objects may share one */
    const palpa_pose *pose; /* applied in float32; NULL leaves the vertices as they are */

    /* Two objects are not tested if one is in a group that the other ignores. A group is a bit. */
    uint32_t groups, ignores;

    /* Whether to test it against itself. Vertices that were at one place when the hierarchy first
     * had a shape then count as one, and a triangle with two such corners is skipped. */
    bool self;
    /* For that test: `groups` and `ignores`, two integers, for each vertex. An edge or a triangle
     * has the bits that all of its vertices have. */
    palpa_array masks;
    /* For that test: pairs of triangles to leave out, along with their vertices and edges. */
    palpa_array excluded;

    /* For palpa/impact.h, the motion from time 0 to time 1. Vertices go straight from `start`, to
     * which the hierarchy is refitted, to `end`. Either is by default the hierarchy's own. Objects
     * that share a mesh must give the same two arrays. */
    palpa_array start, end;
    /* The pose goes to this one as in palpa_blend_poses(); NULL keeps it. */
    const palpa_pose *end_pose;
} palpa_object;

/* How pairs of triangles are culled. The answer is the same. */
typedef enum palpa_culling {
    PALPA_BOXES,    /* by the hierarchy alone, which is the fastest */
    PALPA_CHROMATIC /* and by depth buffers: see palpa/chromatic.h */
} palpa_culling;

#define PALPA_MAX_RESOLUTION 64

typedef struct palpa_query_def {
    size_t size;
    /* A longer list is PALPA_TOO_MANY. The default, and the most, is PALPA_MAX_PAIRS. */
    size_t max_count;
    /* For impacts: the distance at which two things have hit. The default is 0. */
    double thickness;
    /* For impacts: the caller rounded the vertices from float64, and no hit of the unrounded ones
     * may be missed. Vertices that are given as float64 need no such word. */
    bool rounded;
    palpa_progress progress; /* called between the batches of a long query */
    palpa_culling culling;   /* the default is PALPA_BOXES */
    /* For depth buffers: pixels along each side of a triangle's view, from 1 to
     * PALPA_MAX_RESOLUTION. More of them cull more, and take longer. */
    unsigned resolution;
} palpa_query_def;

/* Wherever a call takes a palpa_query_def, NULL stands for this. */
PALPA_API palpa_query_def palpa_default_query_def(void);

/* The parts of two surfaces that are near each other. */
typedef enum palpa_features {
    PALPA_VERTEX_FACE,
    PALPA_EDGE_EDGE,
    PALPA_EDGE_FACE,  /* an edge through a face, among contacts only */
    PALPA_VERTEX_TET, /* a vertex inside a tet, from palpa/tet_field.h only */
    PALPA_POINTS      /* any two points that bodies carry, from palpa/tie.h only */
} palpa_features;

enum {
    PALPA_INTERSECTIONS = 1,
    PALPA_CONTACTS = 2,
    PALPA_IMPACTS = 4,
    PALPA_COLORS = 8 /* any of those, with PALPA_CHROMATIC */
};

/* Does now what the first few queries on these objects would: compiles the kernels for `queries`,
 * a sum of the above, finds how each mesh's triangles connect, and puts them in a better order.
 * That order lasts until the hierarchy is next rebuilt. Waits. */
PALPA_API palpa_status palpa_prepare_collider(palpa_collider *collider, const palpa_object *objects,
                                              size_t object_count, unsigned queries);

#endif
