/* A skin, and the stages that make it, in their order. */
#ifndef PAL_SKIN_SKIN_H
#define PAL_SKIN_SKIN_H

#include "geometry/panels.h"
#include "geometry/topology.h"
#include "meshing/facets.h"
#include "palpa/skin.h"
#include "runtime/error.h"

/* It owns the arrays that `info` shows. */
struct palpa_skin {
    palpa_skin_info info;
    uint32_t *nodes, *sources, *bones;
    uint32_t
        *across; /* for the edge opposite each corner: the corner opposite it on the far side */
    double *weights;
    palpa_pose *rest_poses;
    palpa_core_share *shares;
    float *uvs;
};

/* What the stages share. */
typedef struct pal_skin_work {
    const palpa_skin_def *def;
    palpa_skin *skin;
    palpa_mesh *surface;
    uint32_t *vertex_of; /* for each node: the caller's first vertex there */
    bool *turned;        /* for each triangle: its last two corners have changed places */
    pal_lists at, neighbours;
    pal_panels panels; /* of the surface */
    dvec *ways;        /* for each node: of unit length, into the body */
    dvec *normals;     /* for each triangle: likewise */
    palpa_error *error;
} pal_skin_work;

#define PAL_REFUSE_SKIN(work, ...)                                                                 \
    PAL_FAIL((work)->error, PALPA_INVALID_ARGUMENT, "skin: " __VA_ARGS__)

palpa_status pal_take_skin_surface(pal_skin_work *work);
palpa_status pal_find_skin_ways(pal_skin_work *work);
palpa_status pal_lay_skin(pal_skin_work *work);
palpa_status pal_weigh_skin(pal_skin_work *work);
palpa_status pal_share_core(pal_skin_work *work);
palpa_status pal_map_skin(pal_skin_work *work);

/* Replaces the panels with the mesh's triangles. */
palpa_status pal_panel_mesh(const palpa_mesh *mesh, pal_panels *panels, palpa_error *error);

/* Whether a ray meets a panel within *reach, which becomes the distance to the first. */
bool pal_cast_within(const pal_panels *panels, dvec from, dvec way, double *reach);

/* The same, but it passes into any part that overlaps the one that it is in. */
bool pal_cast_out(const pal_panels *panels, dvec from, dvec way, double *reach);

/* The least cosine between a way and the inward normals round a node. */
double pal_way_clearance(const pal_skin_work *work, uint32_t node, dvec way);

/* Copies an array that has an item for each of the caller's vertices. As pal_copy_host_array(). */
palpa_status pal_copy_for_vertices(const pal_skin_work *work, palpa_array array, size_t width,
                                   size_t limit, const char *what, const char *of, void **copy);

#endif
