/* What passes between the bodies of a world: ties, grasps, pairs that ignore each other, contacts
 * and wrenches. The bodies of a call must be in one scene. A refused call changes nothing. */
#ifndef PALPA_TIE_H
#define PALPA_TIE_H

#include "palpa/body.h"
#include "palpa/contact.h"

/* Names a tie or a grasp. Each scene numbers its own from 1, and a copy of it keeps the numbers. */
typedef struct palpa_tie {
    uint32_t scene, number;
} palpa_tie;

/* A vertex is chosen if it passes all three tests, where it is now. By default all pass. */
typedef struct palpa_tie_def {
    size_t size;
    palpa_array vertices;  /* indices; empty for all */
    double min[3], max[3]; /* m: a box in the world */
    double within;         /* m: from the other body; what is inside that is at 0 */
} palpa_tie_def;

PALPA_API palpa_tie_def palpa_default_tie_def(void);

/* Ties the chosen vertices of `body` to `other`. Each keeps its present offset, which turns with
 * `other`, and the triangles round it make no contact with `other`. Of two rigid bodies, one vertex
 * makes a ball joint, a line of them a hinge, and any more a weld, which ends all their contact.
 * Forces must be able to move one of the two. `def` and `tie` may be NULL. */
PALPA_API palpa_status palpa_tie_bodies(palpa_body *body, palpa_body *other,
                                        const palpa_tie_def *def, palpa_tie *tie);

/* Ties whatever lies between two jaws now, and can be moved by forces: each point of a soft surface
 * to the nearer jaw, and a rigid body to `jaw`. Contact with soft bodies goes on. If nothing lies
 * between them, the grasp's number is 0. */
PALPA_API palpa_status palpa_grasp(palpa_body *jaw, palpa_body *other_jaw, palpa_tie *grasp);

/* Ends a tie or a grasp. What overlaps by then is eased apart. The number 0 does nothing. */
PALPA_API palpa_status palpa_untie(palpa_world *world, palpa_tie tie);

/* Whether two bodies pass through each other. Their ties hold either way. */
PALPA_API palpa_status palpa_ignore_pair(palpa_body *body, palpa_body *other, bool ignored);

/* As palpa_body_wrench(), but only what `other` did to `body`, by contact and by ties. */
PALPA_API palpa_wrench palpa_wrench_between(const palpa_body *body, const palpa_body *other);

/* The same for what one tie or grasp did to `body`, which may be at either end of it. */
PALPA_API palpa_wrench palpa_tie_wrench(const palpa_body *body, palpa_tie tie);

typedef struct palpa_body_contact {
    /* Its objects are the bodies' places in their scene. A point of a tie is PALPA_POINTS, and so
     * is one that eases an overlap, whose gap is negative. A side that is a field, or a point that
     * is only fixed to a rigid body, has no vertices. A tie's normal is that of its force. */
    palpa_contact where;
    palpa_body *bodies[2];
    palpa_tie tie;   /* its number is 0 unless this is a point of a tie or a grasp */
    double force[3]; /* N, on side 0; side 1 feels the opposite */
} palpa_body_contact;

/* Owns its array. A zeroed list is empty. */
typedef struct palpa_body_contacts {
    palpa_body_contact *contacts;
    size_t count;
} palpa_body_contacts;

/* Replaces `found` with the contacts that bore a force in the last substep, and every point of a
 * tie: of `body` with `other`, either of which may be NULL for any. A scene has none from the time
 * that its bodies are added, placed or untied until its next step. Waits. */
PALPA_API palpa_status palpa_read_contacts(palpa_world *world, const palpa_body *body,
                                           const palpa_body *other, palpa_body_contacts *found);

/* Frees the array and leaves the list empty. */
PALPA_API void palpa_free_body_contacts(palpa_body_contacts *list);

#endif
