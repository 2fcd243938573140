/* The inside of a world and its bodies. dynamics/layout.h explains the bodies' frames and units. */
#ifndef PAL_DYNAMICS_WORLD_H
#define PAL_DYNAMICS_WORLD_H

#include "collision/bins.h"
#include "collision/broad_phase.h"
#include "dynamics/contact_layout.h"
#include "dynamics/drive_records.h"
#include "dynamics/elements/records.h"
#include "dynamics/implicit/records.h"
#include "dynamics/layout.h"
#include "dynamics/ties/records.h"
#include "geometry/pose.h"
#include "palpa/jointed.h"

#define PAL_NO_SLOT UINT32_MAX

/* In a world, so that their corners can be numbered in 32 bits. */
#define PAL_MAX_ELEMENTS 100000000U

/* What the host knows of a soft body's present state, in world units. */
typedef struct pal_soft_status {
    dvec offset;         /* of its frame, since it was added */
    double last_substep; /* 0 if its velocities are level in time with its positions */
    dvec min, max, centre;
    dvec slowest, fastest;         /* the box of its velocities */
    double stable_substep;         /* as it is deformed now */
    dvec impulse, angular_impulse; /* so far in the step under way */
    palpa_pose pose;               /* of a posed body */
    double inset;                  /* m: how far that has been drawn in, to part it from another */
    double short_by; /* the share of its thickness that it lacked when its scene was parted */
    pal_history history;
    size_t entries; /* of a scene's first body: see pal_bonds */
    bool out_of_range;
    /* Of a proxy, in the interval under way: whether by what gives way, and by what does not. */
    bool was_pushed, was_stopped;
} pal_soft_status;

typedef enum pal_pin {
    PAL_UNPINNED,
    PAL_HELD,
    PAL_AIMED,   /* has a target for the next step */
    PAL_COASTING /* reached one in the last step, and has yet to stop */
} pal_pin;

typedef struct pal_display pal_display;
typedef struct pal_layered pal_layered;
typedef struct pal_troupe pal_troupe;
typedef struct pal_adaptive pal_adaptive;

/* Every body has one, for its slots, its frame and its status. Most of the rest needs elements. */
typedef struct pal_soft {
    uint32_t index;         /* among the world's bodies */
    double unit, mass_unit; /* the world's */
    dvec origin;            /* of its frame, when it was added */
    double shear, density, damping, viscosity;
    double rest_volume, mass;
    size_t spring_count;
    pal_elements elements;
    double size;            /* the diagonal of its box at rest */
    double area, mean_edge; /* of its surface at rest */

    /* In the caller's order. */
    double *rest;    /* in the world */
    uint32_t *slots; /* in the shared arrays; PAL_NO_SLOT if no element uses the vertex */
    float *masses;   /* as on the device */
    uint8_t *pins;   /* pal_pin */
    double *forces;  /* applied, as on the device; NULL until there are any */
    double *targets; /* of aimed pins; NULL until one is */
    bool pins_move;  /* whether any is aimed or coasting */

    /* Its part of the shared arrays, padding included. */
    uint32_t first_slot, slot_count, first_face, face_count;
    pal_bins *bins; /* its spherical hash, or NULL if it has none */
    bool is_binned; /* whether that has ever been filled */

    uint32_t *tets;                /* as they were given */
    palpa_meshing_report *meshing; /* NULL unless they were made from a surface */
    pal_display *display;          /* NULL if it has none */
    pal_adaptive *adaptive;        /* see dynamics/adaptive/adaptive.h; NULL for any other body */

    pal_soft_status now, at_span_start, at_step_start;
} pal_soft;

typedef struct pal_rigid {
    double *points; /* scaled, in its own coordinates, as are the next three */
    dvec min, max;
    dvec centre;       /* of its mass if it is free, and else of its box */
    double inertia[6]; /* kg m^2 about that, as in body_facts */
    double radius;     /* about that */
    double volume;     /* that it encloses, or 0 if it is open */
    bool is_inside_out;
    bool follows_handle; /* as a haptic tool that is kinematic */
    uint32_t first_point;
    uint32_t field;                /* as in a couple */
    double cell;                   /* m: of that field */
    palpa_pose target;             /* at the end of the next step */
    dvec velocity, spin;           /* during the step under way */
    dvec last_velocity, last_spin; /* during the last one that was taken */
    pal_drive *drive;              /* borrowed; NULL for none */
    palpa_jointed_body *jointed;   /* NULL unless it is a segment of one */
    uint32_t segment;
} pal_rigid;

/* The arrays of pal_shared_arrays. */
enum {
    PAL_VERTICES,
    PAL_SPRING_ROWS,
    PAL_SHARE_ROWS,
    PAL_ELEMENTS,
    PAL_PRELOADS,
    PAL_CLUSTERS,
    PAL_SHARE_SLICES,
    PAL_CORNER_ROWS,
    PAL_FACES,
    PAL_RIGID_POINTS,
    PAL_SHARED_ARRAYS
};

/* A body's items in one of those. */
typedef struct pal_part {
    uint32_t first, count;
} pal_part;

struct palpa_body {
    palpa_world *world;
    palpa_body_type type;
    char name[128]; /* as messages show it */
    size_t vertex_count, triangle_count, tet_count;
    uint32_t *triangles;
    palpa_pose pose;
    double friction, thickness;
    palpa_wrench wrench;
    bool meets_self;
    uint32_t scene;
    palpa_body *next;     /* in its scene */
    uint32_t rank;        /* likewise */
    uint64_t lineage;     /* the count of bodies added before it, or before what it is a copy of */
    bool is_displaced;    /* whether its parts are out of their place, after all others */
    bool is_removed;      /* see dynamics/removal.h */
    uint64_t fingerprint; /* see dynamics/snapshot/fingerprint.h; 0 until it is needed */
    pal_part parts[PAL_SHARED_ARRAYS];
    pal_soft soft;
    pal_rigid rigid;
    pal_layered *layered; /* NULL unless it is one: see dynamics/layered/world/layered.h */
    bool is_asleep;       /* whether its shell takes no part */
};

typedef struct pal_bodies {
    palpa_body **bodies;
    size_t count;
} pal_bodies;

/* A device array that bodies are appended to. */
typedef struct pal_shared {
    pal_buffer buffer;
    size_t count;
} pal_shared;

typedef struct pal_shared_arrays {
    bool has_viscosity;
    size_t spring_count;
    pal_shared vertices;     /* vertex_slice */
    pal_shared springs;      /* spring_row */
    pal_shared share_rows;   /* share_row */
    pal_shared elements;     /* element_slice */
    pal_shared preloads;     /* preload_slice */
    pal_shared clusters;     /* cluster */
    pal_shared share_slices; /* share_slice */
    pal_shared corner_rows;  /* corner_row */
    pal_shared faces;        /* face */
    pal_shared rigid_points; /* float4; fields lie here too */
} pal_shared_arrays;

/* A run of equal substeps: see dynamics/span.h. */
typedef struct pal_span {
    double start; /* into the step */
    double substep;
    uint32_t count, done;
    bool is_last;
} pal_span;

/* What spans that had to be taken again have taught. */
typedef struct pal_caution {
    double substep, count; /* the most to allow */
    double next_substep;   /* the same, once a span has got as far as the trouble; or 0 */
} pal_caution;

/* All that lasts of an active contact: see dynamics/held.h. */
typedef struct pal_held_contact {
    uint32_t body[2], tie, face[2],
        feature; /* its key: ranks, and faces counted within the bodies */
    float force[3];
    float weight[3]; /* of its face's corners, where the search of a field goes on from */
    load_history load;
} pal_held_contact;

typedef struct pal_held_list {
    pal_held_contact *items; /* rising by key */
    size_t count;
} pal_held_list;

/* Bodies that can touch each other. Nothing in one scene changes a bit of another. */
typedef struct pal_scene {
    palpa_body *first, *last;
    bool is_implicit;
    bool parted;    /* whether no bodies have been put in touch since the last check */
    double age;     /* s since then, at the step's start, and at most 1 */
    double substep; /* the longest that has proved stable, kept while it stays so */
    pal_caution caution;
    double time;        /* s that it has been stepped */
    pal_held_list held; /* its contacts, if it has no couples */
    pal_bonds bonds;
    palpa_jointed_body *jointed; /* the first of them */
    pal_troupe *troupe;          /* NULL until its layered bodies are stepped */
    bool has_shells;             /* that are awake */

    /* Of the step under way, or the last. */
    pal_caution caution_at_start;
    double substep_at_start;
    bool parted_at_start;
    bool is_stepping;
    bool is_wary; /* whether it is taken again, since something reached a sleeping shell */
    double until; /* s into the step, at which its integrator stops */
    pal_span span;
    bool is_planned, goes_back; /* its span, just now */
    palpa_status status;
    palpa_error failure;

    /* Since the last search. None of this changes a result. */
    bool is_found;       /* whether its balls and its pairs still hold; only others are searched */
    dvec drift, drifted; /* m/s and m */
    double horizon, since; /* s: how long the balls were meant to last, and have */
    double clock;          /* as in its scene_state */
    double widening;       /* of the balls' margins, after they have proved too tight */
    /* An implicit scene sets these before a search, in m: its drift from `from` to `to`, and at
     * least how far either of those is, less the drift, from the boxes of its bodies. */
    dvec way;
    double travel;
    uint32_t first_pair, end_pair, first_couple, end_couple;
} pal_scene;

typedef bool (*pal_scene_test)(const pal_scene *scene);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH_BODY(body, scene) for (palpa_body *body = (scene)->first; body; body = body->next)
#define FOR_EACH_SCENE(scene, world)                                                               \
    for (pal_scene *scene = (world)->scenes; scene < (world)->scenes + (world)->scene_count;       \
         scene++)
#define FOR_EACH_COUPLE(c, world, scene)                                                           \
    for (pal_couple *c = pal_first_couple(world, scene);                                           \
         c && c < (world)->pairs.couples + (scene)->end_couple; c++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* As a couple on the device. */
typedef struct pal_couple {
    palpa_body *sides[2];
    uint32_t first_pair, pair_count; /* padding included */
    uint32_t tie;
} pal_couple;

typedef struct pal_pairs {
    pal_couple *couples; /* by scene, and then by their sides */
    size_t couple_count;
    candidate *candidates; /* of the last search */
    size_t candidate_count;
    candidate *standing; /* those that the pairs were made of */
    size_t standing_count;
    exemption *exemptions; /* sorted */
    size_t exemption_count;
    bool has_exemptions, has_bonds; /* whether those are up to date with the scenes' links */
    bool found;                     /* whether the balls and the pairs hold for all scenes */
    bool fell_back;                 /* whether a spherical hash has, in the step under way */
    uint32_t pair_count;
    pal_buffer couple_records, pairs, contacts, old_pairs, old_contacts, words, sums, lists, claims;
    pal_buffer screens, old_screens;
    pal_buffer searches, shuns, exempt, counter, listed, boxes, masks, sifted, chosen, bonds;
    palpa_broad_phase broad;
} pal_pairs;

/* Host memory that a queued transfer uses, and so outlives the call that queues it. */
typedef struct pal_staging {
    void *bytes;
    size_t size;
} pal_staging;

enum {
    PAL_NOW,
    PAL_OTHER, /* explicit substeps go back and forth between this and the present state */
    PAL_AT_SPAN_START,
    PAL_AT_STEP_START,
    PAL_STATES
};

struct palpa_world {
    palpa_context *context;
    palpa_world_def def;
    palpa_body **bodies;
    size_t body_count, soft_count, drive_count, body_room;
    uint64_t added_count;
    size_t removed_size; /* bytes in the shared arrays, of bodies that are gone */
    pal_scene *scenes;
    size_t scene_count;
    size_t chunk_size;      /* see dynamics/chunks.h */
    uint32_t open_scene;    /* which new bodies join */
    double unit, mass_unit; /* m and kg in a 1 on the device; 0 until a body has mass */

    pal_shared_arrays shared;
    pal_buffer states[PAL_STATES];                   /* state_slice */
    pal_buffer tracks, facts, scene_states, reports; /* as in scene_layout.h */
    pal_buffer shares;         /* a float4 for each, and then another for each */
    pal_buffer body_spans;     /* body_span */
    pal_buffer drives;         /* drive */
    pal_buffer copies, packed; /* see dynamics/copies.h */
    pal_buffer summaries, edits;
    pal_staging staged_spans, staged_scenes, staged_summaries, staged_reports, staged_sums,
        staged_aims, staged_drives;
    pal_pile ranked; /* see pal_rank_bodies() */
    pal_pairs pairs;
    pal_matrix matrix;
    pal_implicit implicit;
    struct palpa_collider *collider; /* for adaptive cloth; NULL if there has been none */

    bool keeps_meshes; /* see dynamics/adaptive/remesh.h */
    bool compiled;
    bool laid_out;   /* whether the facts, and the sizes of buffers, are for the present bodies */
    bool tracking;   /* whether anything can touch */
    bool summarised; /* whether each pal_soft_status describes the present state */
    bool levelled;   /* whether, while it is summarised, PAL_OTHER has its velocities level */
    palpa_world_stats stats;
};

palpa_status pal_reserve_staging(palpa_world *world, pal_staging *staging, size_t size);

palpa_status pal_make_room(palpa_context *context, pal_shared *array, size_t count,
                           size_t item_size);
palpa_status pal_append(palpa_context *context, pal_shared *array, const void *items, size_t count,
                        size_t item_size);

/* Makes a body of a definition, and appends it to the shared arrays. */
typedef palpa_status (*pal_body_maker)(palpa_world *world, const void *def, palpa_body **made);

/* The world takes the body that `make` made, or else is left as it was. `body` may be NULL. */
palpa_status pal_add_body(palpa_world *world, pal_body_maker make, const void *def,
                          palpa_body **body);

/* The world takes a body that has joined its scene, once it has made room for so many more. */
palpa_status pal_make_room_for_bodies(palpa_world *world, size_t count);
void pal_enrol(palpa_body *body);

/* Accepts NULL. */
void pal_free_body(palpa_body *body);

/* What messages call the next body that is added. `name` may be NULL. */
void pal_name_body(const palpa_world *world, const char *name, char shown[128]);

/* For makers: a body with nothing but what all kinds share. */
palpa_status pal_new_body(palpa_world *world, palpa_body_type type, const char *name,
                          double friction, double thickness, palpa_body **body);

/* For makers of bodies that have mass. The first such body fixes the world's units, as powers of
 * two near its size (m) and its mass (kg). A later one is refused if it is too far from them. */
palpa_status pal_choose_units(palpa_body *body, double size, double mass);

palpa_status pal_check_step(const palpa_world *world, double dt);

/* Refuses a setting of a body that is not finite or is below `least`. */
palpa_status pal_check_setting(const palpa_body *body, const char *setting, double value,
                               double least);

/* Checks the pose and the scale, and copies the vertices, scaled. */
palpa_status pal_take_vertices(palpa_body *body, palpa_array vertices, double scale,
                               palpa_pose pose, double **points);

/* Refuses a position for vertex v that is past the limit on coordinates. */
palpa_status pal_check_position(const palpa_body *body, size_t v, dvec position);

/* Refuses a body that is not of this type. Cloth counts as soft. */
palpa_status pal_require_type(const palpa_body *body, palpa_body_type type);

#define PAL_REFUSE_BODY(body, format, ...)                                                         \
    PAL_REFUSE((body)->world->context, "%s: " format, (body)->name, __VA_ARGS__)

static inline bool pal_has_elements(const palpa_body *body)
{
    return body->type == PALPA_SOFT || body->type == PALPA_CLOTH;
}

/* Whether its vertices have masses. */
static inline bool pal_is_soft(const palpa_body *body)
{
    return pal_has_elements(body) || body->type == PALPA_LAYERED;
}

static inline bool pal_is_posed(const palpa_body *body)
{
    return body->type == PALPA_STATIC || body->type == PALPA_KINEMATIC || body->type == PALPA_RIGID;
}

/* By forces. */
static inline bool pal_is_movable(const palpa_body *body)
{
    return (pal_is_soft(body) && !body->is_asleep) || body->type == PALPA_RIGID;
}

/* Whether it stands for a moving segment of a jointed body. */
static inline bool pal_is_proxy(const palpa_body *body)
{
    return body->rigid.jointed && body->rigid.drive;
}

static inline bool pal_are_kin(const palpa_body *body, const palpa_body *other)
{
    return body->rigid.jointed && body->rigid.jointed == other->rigid.jointed;
}

/* Whether the first is a proxy, and the linkage knows how the other moves. */
static inline bool pal_stops(const palpa_body *proxy, const palpa_body *other)
{
    return pal_is_proxy(proxy) && (other->type == PALPA_STATIC || other->type == PALPA_KINEMATIC ||
                                   pal_are_kin(proxy, other));
}

/* Whether a linkage finds the couple's forces, and the device only its contacts. */
static inline bool pal_is_linkages_own(const pal_couple *c)
{
    return (c->tie == 0 || c->tie == PAL_EASING_NUMBER) && pal_stops(c->sides[0], c->sides[1]);
}

/* As in body_facts. */
static inline uint32_t pal_kind_of(const palpa_body *body)
{
    return (pal_is_posed(body) ? BODY_POSED : 0) | (pal_is_movable(body) ? BODY_MOVABLE : 0) |
           (body->meets_self ? BODY_MEETS_SELF : 0) | (body->rigid.drive ? BODY_DRIVEN : 0);
}

static inline pal_scene *pal_scene_of(const palpa_body *body)
{
    return body->world->scenes + body->scene;
}

/* Has the scene searched again, before its pairs are next used. */
static inline void pal_outdate_pairs(palpa_world *world, pal_scene *scene)
{
    world->pairs.found = scene->is_found = false;
}

static inline pal_couple *pal_first_couple(const palpa_world *world, const pal_scene *scene)
{
    return scene->end_couple ? world->pairs.couples + scene->first_couple : NULL;
}

static inline uint32_t pal_body_count(const pal_scene *scene)
{
    return scene->last ? scene->last->rank + 1 : 0;
}

/* For a rank below that count. */
static inline palpa_body *pal_body_at(const pal_scene *scene, uint32_t rank)
{
    palpa_body *body = scene->first;
    while (body->rank < rank)
        body = body->next;
    return body;
}

/* The host's copy of the scene's scene_state. */
static inline scene_state *pal_state_of(const palpa_world *world, const pal_scene *scene)
{
    return (scene_state *)world->staged_scenes.bytes + (scene - world->scenes);
}

static inline size_t pal_slot_count(const palpa_world *world)
{
    return world->shared.vertices.count * SLICE;
}

static inline dvec pal_frame_origin(const pal_soft *soft)
{
    return dvec_add(soft->origin, soft->now.offset);
}

/* The shift on the device that puts vertex v at this position in the world. */
static inline dvec pal_shift_to(const pal_soft *soft, size_t v, dvec position)
{
    return dvec_scale(dvec_sub(dvec_sub(position, dvec_at(soft->rest, v)), soft->now.offset),
                      1 / soft->unit);
}

/* The kilograms in a mass of 1 on the device. */
static inline double pal_mass_unit(const pal_soft *soft)
{
    return soft->mass_unit;
}

/* Rounds to a float that no device takes for a denormal. */
static inline float pal_narrow(double number)
{
    return fabs(number) < 0x1p-100 ? 0.0F : (float)number;
}

static inline void pal_put_floats(float *to, size_t stride, dvec a)
{
    to[0] = pal_narrow(a.x);
    to[stride] = pal_narrow(a.y);
    to[2 * stride] = pal_narrow(a.z);
}

/* In two floats each, as add_fine() would leave them. */
static inline void pal_put_fine(float *high, float *low, size_t low_stride, dvec a)
{
    const double numbers[3] = {a.x, a.y, a.z};
    for (size_t k = 0; k < 3; k++) {
        high[k] = fabs(numbers[k]) < 0x1p-40 ? 0.0F : (float)numbers[k];
        low[k * low_stride] =
            fabs(numbers[k] - high[k]) < 0x1p-60 ? 0.0F : (float)(numbers[k] - high[k]);
    }
}

static inline dvec pal_get_floats(const float *from, size_t stride)
{
    return (dvec){from[0], from[stride], from[2 * stride]};
}

#endif
