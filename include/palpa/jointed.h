/* Robots in a world. Their links meet every other body, and each other. Coordinates q and speeds v
 * are as in palpa/robot.h, and `scenes` as in palpa/batch.h. A refused call changes nothing. */
#ifndef PALPA_JOINTED_H
#define PALPA_JOINTED_H

#include "palpa/body.h"
#include "palpa/linkage.h"

/* Owned by its world. */
typedef struct palpa_jointed_body palpa_jointed_body;

typedef struct palpa_jointed_def {
    size_t size;
    const char *name;         /* for messages; may be NULL */
    palpa_pose pose;          /* of the robot's frame */
    const double *q, *v;      /* at the start; NULL, the default, for neutral and at rest */
    size_t active;            /* these two are as in a palpa_linkage_def */
    double tolerance;         /* default 0 */
    double friction;          /* default 0.3 */
    double contact_thickness; /* m; 0, the default, scales it to the robot and to each link */
    bool self_contact;        /* default true */
} palpa_jointed_def;

PALPA_API palpa_jointed_def palpa_default_jointed_def(void);

/* Borrows the robot until it is removed or the world ends. Some link that moves needs a surface.
 * All motors start off. `def` may be NULL for the defaults. On failure *jointed is NULL. */
PALPA_API palpa_status palpa_add_jointed_body(palpa_world *world, const palpa_robot *robot,
                                              const palpa_jointed_def *def,
                                              palpa_jointed_body **jointed);

/* Frees it and its links' bodies, with their ties and contacts. */
PALPA_API palpa_status palpa_remove_jointed_body(palpa_jointed_body *jointed);

/* The rigid body that a link is part of, for wrenches, ties, grasps, contacts and drawing. Links
 * that are fixed to each other share one, which has the pose of the first of them. NULL if none of
 * those has a surface. Only its jointed body moves or removes it. */
PALPA_API palpa_body *palpa_link_body(const palpa_jointed_body *jointed, uint32_t link);

/* For the joint of that link, until it is set again. A position is reached at the end of the next
 * step, at constant speed from the last one that was set, or else from where the joint is. */
PALPA_API palpa_status palpa_set_jointed_motor(palpa_jointed_body *jointed, uint32_t link,
                                               const palpa_motor *motor);

/* Puts it there at once. Either may be NULL: to keep it, or not to read it. */
PALPA_API palpa_status palpa_set_jointed_state(palpa_jointed_body *jointed, const double *q,
                                               const double *v);
PALPA_API palpa_status palpa_read_jointed_state(palpa_jointed_body *jointed, double *q, double *v);

/* As palpa_read_link_motion(): where the joints have a link, or all of them. */
PALPA_API palpa_status palpa_read_jointed_motion(palpa_jointed_body *jointed, uint32_t link,
                                                 palpa_link_motion *motion);

/* The vertices of each link that has triangles, one link after another, in the world. */
PALPA_API palpa_status palpa_read_jointed_positions(palpa_jointed_body *jointed,
                                                    palpa_array positions);

/* As palpa_read_body_state(), for all its links together. The velocity is that of their centre of
 * mass, the pose and the spin are the root's, and there is no inertia. */
PALPA_API palpa_status palpa_measure_jointed_body(palpa_jointed_body *jointed,
                                                  palpa_body_state *state);

/* The sum of its links' wrenches, about the origin of the robot's frame. */
PALPA_API palpa_wrench palpa_jointed_wrench(const palpa_jointed_body *jointed);

/* Its counterpart in a scene, or NULL. */
PALPA_API palpa_jointed_body *palpa_batch_jointed_body(const palpa_jointed_body *jointed,
                                                       size_t scene);

/* Gives the motors of the listed links, in each scene, the mode and the gains of `like`. `targets`
 * has an item for each scene, of one number for each link. Ball joints need the call above. */
PALPA_API palpa_status palpa_set_batch_motors(palpa_jointed_body *jointed,
                                              const palpa_array *scenes, palpa_array links,
                                              const palpa_motor *like, palpa_array targets);

/* Each has an item for each scene, of all its coordinates or all its speeds; or is empty. */
PALPA_API palpa_status palpa_set_batch_joints(palpa_jointed_body *jointed,
                                              const palpa_array *scenes, palpa_array q,
                                              palpa_array v);
PALPA_API palpa_status palpa_read_batch_joints(palpa_jointed_body *jointed,
                                               const palpa_array *scenes, palpa_array q,
                                               palpa_array v);

#endif
