/* Deforming a mesh under a spherical hash, and comparing its answers with the hierarchy's. */
#ifndef TESTS_DEFORMED_H
#define TESTS_DEFORMED_H

#include "support/support.h"

typedef enum deformation {
    TUMBLE, /* turns, shears and moves it */
    DENT,
    FOLD,
    TWIST,
    CRUMPLE,
    SQUEEZE, /* to a twentieth of its height */
    CRUSH,   /* flat */
    MIRROR,
    EVERT, /* pushes a cap through the centre and out of the other side */
    DEFORMATIONS
} deformation;

/* Has its own copy of the hierarchy, which is refitted in every frame. */
typedef struct hashed {
    palpa_context *context;
    const palpa_mesh *mesh;
    palpa_hierarchy *tree, *reference;
    palpa_spherical_hash *hash;
    float *vertices;
    double centre[3], size; /* of the mesh's box */
} hashed;

/* The hash does not yield. Borrows the mesh. */
hashed hash_mesh(palpa_context *context, const palpa_mesh *mesh, uint32_t bins);
void free_hashed(hashed *h);

/* Sets the vertices from the mesh's. */
void deform(hashed *h, deformation kind, uint64_t seed);

/* Gives the vertices to both methods. */
void update_both(hashed *h);

/* From malloc: near vertices, and in the box. Each `every`th is a vertex, or the middle of an edge,
 * unless that is 0. */
float *points_round(const hashed *h, size_t count, size_t every, uint64_t seed);

/* Requires the same flags and contacts of both, to the bit. Returns how many are inside. */
size_t compare_methods(hashed *h, const float *points, size_t count);

palpa_spherical_report report_of(const hashed *h);

#endif
