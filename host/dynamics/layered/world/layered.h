/* The inside of a layered body. The engine moves it, among the scene's other layered bodies and
 * what cannot give way. Its slots and faces in the world are its shell, which meets all the rest,
 * and which sleeps while none of that is near: see shell.c. */
#ifndef PAL_DYNAMICS_LAYERED_WORLD_LAYERED_H
#define PAL_DYNAMICS_LAYERED_WORLD_LAYERED_H

#include "dynamics/jointed/orders.h"
#include "dynamics/layered/engine.h"
#include "dynamics/world.h"
#include "palpa/layered.h"
#include "palpa/skin_texture.h"

/* A vertex of the shell, and the spring that holds it to its node. */
typedef struct pal_mooring {
    dvec place, pace;
    dvec slack;  /* from the node to where the spring is at rest */
    dvec pull;   /* N, on the node: the mean over the last interval */
    double gear; /* what the spring is in proportion to */
} pal_mooring;

/* What a bone has yet to get of what the shell was given. */
typedef struct pal_debt {
    dvec impulse, moment; /* about the bone's origin */
} pal_debt;

/* All that changes. It owns its arrays. */
typedef struct pal_layered_state {
    uint8_t *bytes;        /* the layer's, when they were last saved */
    pal_order *orders;     /* for each segment of a skeleton */
    pal_mooring *moorings; /* for each node; these and the debts mean nothing while it sleeps */
    pal_debt *debts;       /* for each bone */
    pal_pile forces;       /* pal_node_force */
    palpa_pose from, to;   /* of a driven core, over the next step */
    bool is_awake;
} pal_layered_state;

/* A node's part in the interval under way. */
typedef struct pal_aim {
    dvec offset; /* from the node to the goal of its vertex */
    dvec goal, impulse;
} pal_aim;

/* Likewise a bone's, in kg. */
typedef struct pal_burden {
    double springs; /* what those that pull come to */
    double mass;    /* the body's, shared out as its skin's is */
} pal_burden;

struct pal_layered {
    pal_layer *layer;
    pal_layer_def def; /* owns its youngs */
    double *start_q;   /* NULL for the neutral ones */
    double depth;      /* m: the mean, of the skin */
    double skin_mass;
    double *stiffnesses; /* N/m, for each node */
    pal_layered_state now, kept;
    dvec centre;               /* of mass, at the end of the interval under way */
    dvec swept_min, swept_max; /* its box over a step in which it sleeps, and has partners */

    /* Scratch. */
    double *points;  /* 3 for each node */
    double *numbers; /* room for a skeleton's coordinates and speeds */
    pal_aim *aims;
    pal_node_tie *ties;
    palpa_link_motion *bones;
    palpa_link_load *loads;
    pal_burden *burdens;
    palpa_baker *baker; /* NULL until it is needed */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH_LAYERED(body, scene)                                                              \
    FOR_EACH_BODY (body, scene)                                                                    \
        if (body->layered)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool pal_has_layers(const pal_scene *scene)
{
    FOR_EACH_LAYERED (body, scene)
        return true;
    return false;
}

static inline const palpa_skin_info *pal_skin_of(const palpa_body *body)
{
    return palpa_describe_skin(body->layered->def.skin);
}

static inline size_t pal_bone_count(const pal_layered *layered)
{
    return pal_describe_layer(layered->layer)->bone_count;
}

static inline pal_orders pal_layered_orders(const pal_layered *layered)
{
    return (pal_orders){layered->def.skeleton, layered->now.orders};
}

/* Whether the engine meets it as an obstacle. It knows nothing of fields. */
static inline bool pal_is_obstacle(const palpa_body *body)
{
    return !body->layered && !pal_is_movable(body) && !body->rigid.field;
}

/* Passes on the status of a call that left its message in the context, with the body's name. */
palpa_status pal_name_layered(const palpa_body *body, palpa_status status);

/* With a layer as the engine makes it. Free it even after a failure. */
palpa_status pal_new_layered(palpa_context *context, const pal_layer_def *def, const double *q,
                             pal_layered **layered);

/* Brings the body's pose and its centre of mass up to date with its layer. */
void pal_follow_layer(palpa_body *body);

#endif
