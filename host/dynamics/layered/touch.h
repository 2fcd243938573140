/* Collision for layered bodies: the contacts that a substep needs, and the guard that it crosses
 * nothing. See docs/layered_contact.md.
 *
 * Every vertex goes straight from the start of a move to its end. All places are float32, in one
 * frame and unit of the caller's choice. No answer depends on an earlier call or on the device. */
#ifndef PAL_DYNAMICS_LAYERED_TOUCH_H
#define PAL_DYNAMICS_LAYERED_TOUCH_H

#include "dynamics/touch_record.h"
#include "palpa/contact.h"
#include "runtime/buffer.h"

typedef struct pal_touch pal_touch;

typedef enum pal_touch_role {
    PAL_TOUCH_SKIN,     /* its places come from the buffers of each query */
    PAL_TOUCH_OBSTACLE, /* any triangles, two-sided; still until pal_pose_touch() moves it */
    PAL_TOUCH_DEFORMING /* likewise, but moved by pal_deform_touch() */
} pal_touch_role;

typedef struct pal_touch_surface {
    pal_touch_role role;
    const float *points; /* x, y, z at rest */
    const uint32_t *triangles;
    size_t point_count, triangle_count;
    /* Two surfaces are not tested if one is in a group that the other ignores. A group is a bit.
     * Two obstacles never are. */
    uint32_t groups, ignores;

    /* For a skin. */
    size_t first_node;     /* its vertex i is item first_node + i of the buffers */
    const uint32_t *bones; /* the dominant one of each vertex; NULL if there is one bone */
    size_t bone_count;     /* 0 counts as 1 */
    bool self; /* whether it is tested against itself, except where it crosses at rest */
} pal_touch_surface;

/* Copies the surfaces, which are then known by their place in the list. Messages go to the
 * context. On failure *touch is NULL. */
palpa_status pal_create_touch(palpa_context *context, const pal_touch_surface *surfaces,
                              size_t count, pal_touch **touch);

/* Accepts NULL. */
void pal_destroy_touch(pal_touch *touch);

/* Switches the tests between two surfaces, or of a skin that has `self`, off or on again. */
void pal_switch_touch(pal_touch *touch, size_t first, size_t second, bool on);

/* Gives the poses at the two ends of the moves that follow. An obstacle has one, which places it.
 * A skin has one for each bone, which takes its points from rest to where the bone alone would
 * carry them. A skin's change no answer, but make the tests against itself much faster. */
void pal_pose_touch(pal_touch *touch, size_t surface, const palpa_pose *start,
                    const palpa_pose *end);

/* Gives x, y, z for each vertex of a deforming obstacle, likewise. Copies them. */
void pal_deform_touch(pal_touch *touch, size_t surface, const float *start, const float *end);

/* The skins' nodes at the two ends: four floats each, of which the last is not used. */
typedef struct pal_touch_move {
    pal_buffer start, end;
} pal_touch_move;

/* Belongs to the pal_touch, and lasts until its next query. Sorted by pal_order_touches(). */
typedef struct pal_touch_contacts {
    const pal_touch_contact *contacts;
    size_t count;
} pal_touch_contacts;

/* The contacts that keep a predicted move `thickness` clear, and those that end within `reach`,
 * which is at least that. A node gets one for each distinct plane that it meets; tips and edges
 * get theirs where they stand out. Each is measured as far along the move as it is free. Waits. */
palpa_status pal_find_touches(pal_touch *touch, pal_touch_move move, float thickness, float reach,
                              pal_touch_contacts *found);

/* Every vertex and face, and every two edges, that hit during the move, as palpa/impact.h defines
 * it with `clearance` as its thickness. If there is none, the move crosses nothing. Each is
 * measured at its hit, and asks for `thickness`, of which `clearance` should be a small part, such
 * as an eighth; both shrink for parts of a skin that are near at rest. Any part of the move short
 * of the least `time` is free. Waits. */
palpa_status pal_guard_touches(pal_touch *touch, pal_touch_move move, float thickness,
                               float clearance, pal_touch_contacts *found);

/* For qsort(): by kind, surfaces, vertices and triangle. 0 means the same two features. */
int pal_order_touches(const void *first, const void *second);

/* As the world reports it. `objects` are the surfaces' numbers. */
palpa_contact pal_touch_as_contact(const pal_touch_contact *touch);

#endif
