/* The inside of a jointed body. Its linkage, on the host, moves the joints. Each moving segment
 * that has a surface also has a proxy: a light rigid body that a drive pulls after it, and that
 * makes all its contact. dynamics/jointed/coupling.c says what passes between the two. */
#ifndef PAL_DYNAMICS_JOINTED_H
#define PAL_DYNAMICS_JOINTED_H

#include "articulation/robot.h"
#include "dynamics/codec.h"
#include "dynamics/jointed/orders.h"
#include "dynamics/world.h"
#include "palpa/jointed.h"

/* What a segment's proxy has had from bodies that give way. Each pair is along and about the
 * segment's centre, in the world's axes. */
typedef struct pal_mount {
    dvec borne[2]; /* the mean force and torque over the last interval */
    dvec owed[2];  /* the impulse that the segment has yet to get */
    dvec pace[2];  /* the proxy's velocity and spin */
    double gear;   /* 1, or so many times as its springs have been stiffened */
    double age;    /* in intervals: how long it has been pushed of late */
    bool is_pushed;
} pal_mount;

/* Where a link rests on what does not give way: a static or kinematic body, or another link. */
typedef struct pal_link_touch {
    uint32_t ranks[2]; /* of the bodies */
    dvec points[2];    /* on each, in its own coordinates; level when they are in touch */
    dvec normal;       /* towards the first, in the second's axes */
    dvec force;        /* on the first, in the last interval */
} pal_link_touch;

/* All that changes. It owns its arrays. */
typedef struct pal_jointed_state {
    double *numbers;   /* the linkage's, when they were last saved */
    pal_mount *mounts; /* for each segment */
    pal_order *orders; /* likewise */
    pal_pile touches;
} pal_jointed_state;

struct palpa_jointed_body {
    palpa_world *world;
    const palpa_robot *robot;
    palpa_jointed_body *next; /* in its scene */
    palpa_body *first;        /* of its bodies, which follow each other there */
    char name[128];           /* as messages show it */
    double size;              /* m: the most that its segments' add up to along a branch */
    palpa_linkage_def def;
    palpa_linkage *linkage;
    palpa_body **bodies; /* for each segment, as are the drives; NULL if it has no surface */
    pal_drive *drives;
    pal_jointed_state now, kept;

    /* Of the interval under way. */
    double *start;                     /* the linkage's numbers; spare between steps */
    palpa_link_motion *before, *after; /* for each link */
    pal_pile loads, contacts;          /* the contacts for the touches come last */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH_JOINTED(each, scene)                                                              \
    for (palpa_jointed_body *each = (scene)->jointed; each; each = each->next)

/* Runs s over the segments that have a proxy. */
#define FOR_EACH_PROXY(s, jointed)                                                                 \
    for (uint32_t s = 0; s < (jointed)->robot->segment_count; s++)                                 \
        if ((jointed)->bodies[s] && (jointed)->bodies[s]->rigid.drive)
/* NOLINTEND(bugprone-macro-parentheses) */

#define PAL_REFUSE_JOINTED(jointed, format, ...)                                                   \
    PAL_REFUSE((jointed)->world->context, "%s: " format, (jointed)->name, __VA_ARGS__)

static inline pal_orders pal_orders_of(const palpa_jointed_body *jointed)
{
    return (pal_orders){jointed->robot, jointed->now.orders};
}

/* Passes on the status of a call that was given the context's error, with the body's name. */
palpa_status pal_name_jointed(const palpa_jointed_body *jointed, palpa_status status);

/* With a linkage at rest and no bodies. Free it even after a failure. */
palpa_status pal_new_jointed(palpa_world *world, const palpa_robot *robot,
                             const palpa_linkage_def *def, palpa_jointed_body **jointed);

/* Frees all but its bodies. Accepts NULL. */
void pal_free_jointed(palpa_jointed_body *jointed);

/* Adds it to the end of the scene of its first body. */
void pal_enlist_jointed(palpa_jointed_body *jointed);

/* Puts the proxies of each where its linkage has them, with nothing borne. */
palpa_status pal_place_proxies(palpa_jointed_body *const *all, size_t count);

/* Free *peers even after a failure. */
palpa_status pal_choose_jointed(palpa_jointed_body *jointed, const palpa_array *scenes,
                                bool each_once, palpa_jointed_body ***peers, size_t *count);

#endif
