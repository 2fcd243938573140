/* What the rest of a world asks of its layered bodies. Each call for a scene or a world does
 * nothing if that has none. */
#ifndef PAL_DYNAMICS_LAYERED_WORLD_HOOKS_H
#define PAL_DYNAMICS_LAYERED_WORLD_HOOKS_H

#include "dynamics/codec.h"
#include "dynamics/jointed/coupling.h"

/* Each has one kept state: that of a step's start, or the one that a snapshot was read into. */
palpa_status pal_keep_layered(const pal_scene *scene);
void pal_restore_layered(pal_scene *scene);

/* Writes their present states, or reads their kept ones. */
void pal_code_layered(pal_codec *codec, const pal_scene *scene);

uint64_t pal_hash_layered(const palpa_body *body, uint64_t hash);

/* Gives a copy of a body's struct a layer of its own. It can be freed even if this fails. */
bool pal_duplicate_layered(palpa_body *body);

/* Accepts NULL. */
void pal_free_layered(pal_layered *layered);

/* Before any body joins or leaves the scene. */
void pal_drop_troupe(pal_scene *scene);

/* Before the checkpoint of a step of `dt`: wakes the shells that anything may reach in it, and
 * sends the others to sleep. */
palpa_status pal_choose_shells(palpa_world *world, double dt);

/* Tells the scene, its bodies and the world which of its layered bodies are awake now. */
void pal_note_sleep(pal_scene *scene);

/* For a body that is about to be tied. */
palpa_status pal_wake_shells(pal_scene *scene);

/* While the world is laid out: stops the shells that sleep. */
palpa_status pal_park_shells(palpa_world *world);

/* After bodies have been parted, which may have moved shells. */
palpa_status pal_recall_shells(palpa_world *world);

/* Before and after the device's part of an interval. Either may fail scenes. A scene whose shells
 * sleep has its layers take the whole step in the first. */
palpa_status pal_lead_shells(palpa_world *world, pal_interval interval);
palpa_status pal_heed_shells(palpa_world *world, pal_interval interval);

/* Whether the scene's shells sleep, though it has a body that only they meet. */
bool pal_sleeps_at_risk(const pal_scene *scene);

/* After the last interval: whether such a body may have reached a sleeping shell. */
bool pal_was_surprised(const pal_scene *scene);

/* After a step that was taken. */
void pal_land_layered(const pal_scene *scene);

/* Three doubles for each vertex. */
void pal_get_layered_positions(const palpa_body *body, double *positions);
void pal_get_layered_velocities(const palpa_body *body, double *velocities);

/* Fills in what is particular to it, over what was measured as for a cloth. */
void pal_measure_layered(palpa_body *body, palpa_body_state *state);

/* N/m: about how hard it is to press one node into the skin. */
double pal_skin_stiffness(const palpa_body *body, size_t node);

/* As their public namesakes, with arguments that have been checked. */
palpa_status pal_set_layered_forces(palpa_body *body, size_t count, const uint32_t *nodes,
                                    const double *forces);
palpa_status pal_move_layered(palpa_body *body, palpa_pose pose);
palpa_status pal_place_layered(palpa_body *body, palpa_pose pose, const double motion[6]);

/* Adds the engine's contacts, as palpa_body_contact, of these bodies; NULL is any. */
palpa_status pal_list_layered_contacts(palpa_world *world, const palpa_body *body,
                                       const palpa_body *other, pal_pile *found);

#endif
