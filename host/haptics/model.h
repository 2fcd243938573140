/* What the simulation tells a tool's tick: a few rigid members, and their contacts.
 *
 * The tick moves the members itself, since a mass that is rendered late gives out energy. All else
 * is taken to drift steadily, and to give at once under a change of load, by the compliance
 * S = modes modes' + give. */
#ifndef PAL_HAPTICS_MODEL_H
#define PAL_HAPTICS_MODEL_H

#include "geometry/quaternion.h"
#include "haptics/coupling.h"

enum {
    PAL_MAX_MEMBERS = 8,
    PAL_MAX_TOUCHES = 128,
    PAL_MODES = 24,
    PAL_NO_MEMBER = PAL_MAX_MEMBERS
};

typedef float pal_octet __attribute__((vector_size(32), aligned(16)));

typedef struct pal_stance {
    dvec position;
    dquat rotation;
    double jaw;
} pal_stance;

typedef enum pal_member_kind {
    PAL_COUPLED,   /* a tool on its springs */
    PAL_PROJECTED, /* a tool under a penalty: a local minimum of the way from its handle */
    PAL_LOOSE      /* a free rigid body, or a soft one that is carried */
} pal_member_kind;

/* Member 0 is the model's own tool. */
typedef struct pal_member {
    pal_member_kind kind;
    uint64_t lineage;             /* of its body */
    const pal_coupling *coupling; /* of a tool, as are the next two */
    uint32_t tool;                /* its place in the palpa_haptics */
    pal_stance handle;            /* in the last tick */

    dvec centre; /* in its body's coordinates: the point whose position the stance has */
    double mass, drag;
    double inertia[6];  /* of a loose one, in its own axes */
    dvec weight, load;  /* N, and where on it that acts, from the centre */
    dvec force, torque; /* of the contacts that there was no room for */

    pal_stance stance;
    dvec velocity, spin;
    /* Of a coupled one, smoothed: velocity and spin of its handle, and its own against those. */
    dvec handle_rates[2], slips[2];
    /* Of a loose one: how the simulation had it, against the tick at the same time. */
    dvec shifted, turned;
    bool is_tied;
    double toppling; /* of a projected one: its loads times their heights, over the stiffness */
} pal_member;

/* One side of a contact. */
typedef struct pal_hold {
    uint32_t member;
    uint32_t part; /* 0, or 1 and 2 for a tool's jaws */
    dvec point;    /* from the member's centre, with the jaws as they first were; or in the world */
} pal_hold;

/* Along each axis, the sides are apart by what their points are, less `offset`, and by the
 * compliance times the forces. Side 0 is always a member. */
typedef struct pal_touch {
    pal_hold side[2];
    dvec axes[3]; /* the normal towards side 0, and two tangents; they turn with side 1 */
    dvec drift;   /* m/s, of side 1's point */
    double offset[3];
    bool is_tie, is_soft;
    float friction;
    float force[3]; /* on side 0 */
    float give[3];
    float soft_block[6]; /* of modes modes': 00, 11, 22, 01, 02, 12 */
    pal_octet modes[3][PAL_MODES / 8];
} pal_touch;

typedef struct pal_model {
    double time;   /* on the tick's clock, of the handle that the step went to */
    double period; /* s since the last model's */
    bool is_real;  /* or else it only stands in until the first */
    /* s: how far ahead soft contacts see the handle. The coupling's damper barely moves when tissue
     * gives, so this is what damps there. It sets in over a few ticks, so that touch is not early.
     */
    double lead, engagement;
    bool has_pushed_loose;
    uint32_t member_count, touch_count;
    pal_member members[PAL_MAX_MEMBERS];
    pal_touch touches[PAL_MAX_TOUCHES];
} pal_model;

static inline pal_stance pal_stance_of(palpa_handle handle)
{
    return (pal_stance){dvec_at(handle.pose.position, 0), dquat_of(handle.pose), handle.jaw};
}

static inline palpa_pose pal_stance_pose(pal_stance stance)
{
    return dquat_pose(stance.rotation, stance.position);
}

/* Of the body's own origin. */
static inline palpa_handle pal_member_handle(const pal_member *member)
{
    const pal_stance *s = &member->stance;
    const dvec origin = dvec_sub(s->position, dquat_apply(s->rotation, member->centre));
    return (palpa_handle){dquat_pose(s->rotation, origin), s->jaw};
}

/* All but a tool under the translational penalty. */
static inline bool pal_can_turn(const pal_member *member)
{
    return member->kind != PAL_PROJECTED ||
           member->coupling->norm[0] + member->coupling->norm[1] > 0;
}

/* NULL if there is none of that lineage. */
static inline const pal_member *pal_find_member(const pal_member *members, uint32_t count,
                                                uint64_t lineage)
{
    for (uint32_t i = 0; i < count; i++)
        if (members[i].lineage == lineage)
            return members + i;
    return NULL;
}

#endif
