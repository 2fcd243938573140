/* Cloth that is simulated on a mesh between its levels.
 *
 * Inside the world it is an ordinary cloth. Its vertices are those of the finest level, of which
 * only the active ones have slots, and its triangles are the active ones. What the caller reads is
 * put in the terms of the finest level here. */
#ifndef PAL_DYNAMICS_ADAPTIVE_H
#define PAL_DYNAMICS_ADAPTIVE_H

#include "dynamics/world.h"
#include "geometry/bisection.h"

/* What never changes, and so is shared by a body's copies. */
typedef struct pal_weave {
    size_t users;
    pal_levels levels;
    double tolerance;        /* m */
    double substep;          /* s: stable for the finest mesh, as it was added */
    double *volumes, volume; /* m^3: mass over the body's density, of each vertex and of all */
    double *values[3];       /* youngs, poissons and densities, for each finest triangle, or NULL */
} pal_weave;

/* The mesh that a body had before a call that may yet fail. Zeroed is none. */
typedef struct pal_kept_mesh {
    bool *active;
    state_slice *state;
    pal_held_list held; /* its scene's, as is the next */
    double substep;
} pal_kept_mesh;

struct pal_adaptive {
    pal_weave *weave;
    bool *active;
    pal_patch *patches; /* for each active triangle */
    pal_kept_mesh kept;
};

/* Before the body is built, at its finest level. Takes the levels, and leaves *levels empty. */
palpa_status pal_begin_adaptive(palpa_body *body, pal_levels *levels);

/* When its slots have their masses: sets its own, in the same bits for every mesh. */
void pal_weigh_adaptive(palpa_body *body);

/* Once it is built. `tolerance` is as in its definition. */
palpa_status pal_finish_adaptive(palpa_body *body, double tolerance);

/* Makes a copy of a body's struct own its part. It can be freed even if this returns false. */
bool pal_duplicate_adaptive(palpa_body *body);

/* The rest take any body. */

void pal_free_kept_mesh(pal_kept_mesh *kept);
void pal_free_adaptive(palpa_body *body);

/* Its triangles as the caller knows them. */
pal_level pal_callers_mesh(const palpa_body *body);

/* The caller's triangles that lie in its triangle t. */
pal_part pal_triangles_in(const palpa_body *body, size_t t);

/* The share of its material's bending stiffness that its triangle t brings to a hinge. */
double pal_bending_share(const palpa_body *body, size_t t);

/* Fills in the three numbers of each vertex that is not active. */
void pal_fill_inactive(const palpa_body *body, double *vectors);

/* kg: of a soft body's vertex, as the caller knows it. */
double pal_callers_mass(const palpa_body *body, size_t v);

/* Puts a spot on an edge or the face of its triangle t in the caller's terms, and returns the
 * caller's triangle. */
uint32_t pal_refine_spot(const palpa_body *body, uint32_t t, pal_spot *spot);

static inline bool pal_is_inactive(const palpa_body *body, size_t v)
{
    return body->soft.adaptive && !body->soft.adaptive->active[v];
}

/* Whether any of the caller's tets or triangles has a soft body's vertex. */
static inline bool pal_is_in_use(const palpa_body *body, size_t v)
{
    return body->soft.slots[v] != PAL_NO_SLOT || pal_is_inactive(body, v);
}

#endif
