/* Layered bodies: a rigid core, or a skeleton of bones, under an elastic skin. Each is a palpa_body
 * of type PALPA_LAYERED, whose vertices and triangles are the nodes and the surface of its skin.
 *
 * These take it as they take a soft body: the calls that read positions, velocities, masses,
 * triangles, the state, wrenches and contacts; palpa_set_forces(), palpa_ignore_pair() and
 * palpa_remove_body(). These take it as they take a rigid one, and act on its core or its root:
 * palpa_place_body(), and palpa_move_body() if it is driven. A refused call changes nothing. */
#ifndef PALPA_LAYERED_H
#define PALPA_LAYERED_H

#include "palpa/body.h"
#include "palpa/linkage.h"
#include "palpa/skin.h"

typedef struct palpa_layered_def {
    size_t size;
    const char *name;       /* for messages; may be NULL */
    const palpa_skin *skin; /* borrowed until the body and its copies are gone */
    /* Likewise. Its links are the skin's bones, and have their own masses. NULL, the default, is
     * for a skin of one bone, which then lies on a rigid core. */
    const palpa_robot *skeleton;
    palpa_pose pose;     /* of the skin's coordinates */
    const double *q, *v; /* of the skeleton, as in palpa_jointed_def */
    double velocity[3];  /* m/s, of the centre of mass; added to v, as the spin is */
    double spin[3];      /* rad/s, about the world's axes */
    /* Whether a rigid core is held, and goes where palpa_move_body() says. Default false. */
    bool is_driven;
    double core_density; /* kg/m^3, of a rigid core; default 1000 */

    /* Of the skin, as for a soft body. */
    double young;   /* Pa; default 1e5 */
    double poisson; /* default 0.45 */
    double density, damping, viscosity, friction;
    /* In place of young: Pa over the atlas, as palpa_sample_skin_texture() takes a texture. */
    palpa_array young_texture;
    size_t young_columns;
    palpa_array youngs;       /* or: one number for each triangle of the skin */
    double contact_thickness; /* m; 0, the default, scales it to the body */
    bool self_contact;        /* default true */
} palpa_layered_def;

PALPA_API palpa_layered_def palpa_default_layered_def(void);

/* All motors start off. On failure *body is NULL and the world is unchanged. */
PALPA_API palpa_status palpa_add_layered_body(palpa_world *world, const palpa_layered_def *def,
                                              palpa_body **body);

/* What it was made of, which has its uvs and its count of bones. NULL for any other body. */
PALPA_API const palpa_skin *palpa_body_skin(const palpa_body *body);

/* These three need a skeleton, and are as their namesakes in palpa/jointed.h. Setting `q` leaves
 * the skin undeformed. */
PALPA_API palpa_status palpa_set_layered_motor(palpa_body *body, uint32_t link,
                                               const palpa_motor *motor);
PALPA_API palpa_status palpa_set_layered_joints(palpa_body *body, const double *q, const double *v);
PALPA_API palpa_status palpa_read_layered_joints(palpa_body *body, double *q, double *v);

/* For one bone; or, with PALPA_NO_LINK, an array for all. A rigid core is bone 0, and has the pose
 * of the skin's coordinates. */
PALPA_API palpa_status palpa_read_bone_motion(palpa_body *body, uint32_t bone,
                                              palpa_link_motion *motion);

/* 3 numbers for each node: how far it is from where its bones would have it, in m, and in the axes
 * of the skin's coordinates. Add it to the node's rest position, and then apply the bones. */
PALPA_API palpa_status palpa_read_skin_displacements(palpa_body *body, palpa_array displacements);

/* The same over the atlas: 3 numbers for each texel, as palpa_bake_texture() gives them. */
PALPA_API palpa_status palpa_read_displacement_texture(palpa_body *body, palpa_array texels);

/* Of core and skin together, in the world's axes: kg m/s, and kg m^2/s about the world's origin.
 * Either may be NULL. */
PALPA_API palpa_status palpa_read_layered_momentum(palpa_body *body, double linear[3],
                                                   double angular[3]);

#endif
