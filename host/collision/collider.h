/* A search for pairs among objects, which intersections, contacts and impacts all are.
 * kernels/collision/pass.h says how it goes on the device. */
#ifndef PAL_COLLISION_COLLIDER_H
#define PAL_COLLISION_COLLIDER_H

#include "collision/broad_phase.h"
#include "collision/chromatic.h"
#include "collision/internal.h"
#include "collision/pass.h"
#include "collision/records.h"
#include "geometry/pose.h"
#include "palpa/collider.h"

enum {
    PAL_MOST_PAIRED_BLINDLY = 64,      /* objects; more go through the broad phase first */
    PAL_MOST_ROOTS = 1 << 18,          /* pairs of objects that are searched together */
    PAL_MOST_TRIANGLE_PAIRS = 1 << 20, /* in their list at once */
    PAL_PAIR_KEY_SIZE = 6
};

/* One of the different meshes of a search. */
typedef struct pal_pooled {
    size_t first_vertex, first_slot, first_node;
    /* What the pool holds of it: the hierarchy's stamps when it was copied, or 0. */
    uint64_t order_stamp, place_stamp, end_stamp;
    bool welded, coloured;

    /* These hold only while the search lasts. */
    const palpa_object *user; /* the first object that has it */
    bool self;                /* some object tests it against itself */
    size_t first_patch;       /* or PAL_NO_PATCH */
    bool rounded;             /* at either end */
    double min[3], max[3];    /* over the whole motion */
} pal_pooled;

typedef struct pal_pool {
    pal_pooled *meshes;
    size_t count, room;
    pal_buffer corners, welds, vertices, nodes, ends, end_nodes;
    pal_buffer patches;                /* of the meshes that have levels */
    pal_buffer residues;               /* of the vertices, and then of the ends */
    pal_buffer one_end, one_end_nodes; /* where a mesh's end is fitted */
    bool deforms;                      /* if not, the ends are the vertices */
} pal_pool;

/* What one stage reads, and the stage before it writes. */
typedef struct pal_list {
    pal_buffer buffer;
    double yield; /* uints that each pair of it gave the next list, when last seen */
} pal_list;

struct palpa_collider {
    palpa_context *context;
    pal_pool pool;
    palpa_broad_phase broad; /* for many objects */
    pal_buffer instances, counts;
    pal_buffer fans, tables;
    pal_buffer wanted; /* a uint for each patch: whether it is a leaf that needs its table */
    pal_list lists[PAL_LISTS];
    double
        first_cost; /* of a pair in the first part of recent eager searches, before any finding */
    uint32_t *findings; /* the last list, on the host */
    size_t findings_room;
    pal_chromatic chromatic;
};

typedef struct pal_omissions pal_omissions;
typedef struct pal_search pal_search;

/* What a kind of query does its own way. */
typedef struct pal_query_kind {
    const pal_kernel *last; /* the last stage; without one, pairs of triangles are the findings */
    bool of_features;       /* which reads pairs of features, and not of triangles */
    bool moves;
    /* Deals with one finding, and says how many uints long it is. */
    palpa_status (*take)(pal_search *search, const uint32_t *finding, size_t *words);
} pal_query_kind;

extern const pal_query_kind pal_intersection_query, pal_contact_query, pal_impact_query;

struct pal_search {
    /* The query sets these. */
    const pal_query_kind *kind;
    palpa_collider *collider;
    const palpa_object *objects;
    size_t object_count;
    void *answer;
    pal_pass pass; /* its flags and distance */
    bool prepares; /* for later searches */
    bool eager;    /* an early finding may spare the rest of the work, so look for some soon */

    bool looks; /* it takes the chromatic stages; the definition may set this too */

    bool parted; /* the list of triangles holds what those have passed on */
    bool done;   /* set by `take`, to end the pass */
    palpa_context *context;
    palpa_query_def def;
    size_t *mesh_of;          /* each object's place in the pool */
    pal_omissions *omissions; /* for each object; NULL if none has any */
    pal_instance *instances;
    uint32_t *object_of; /* for each instance */
    unsigned slices;     /* of time; 0 in the pass for objects that do not turn */
    double latest;       /* the time after which nothing matters */
    pal_motion *motions; /* for each object, if a query that moves has set them */
    size_t tests;        /* pairs that the last stage has read */
    float tabled_until;  /* what `until` was when the tables were made; 0 if there are none */
    double progress;     /* as last reported */
    size_t first_strike; /* the first stage whose list may hold pairs of patches */
    size_t depth;        /* levels of nodes in the deepest tree */
};

/* The part of a whole search that some work is, for reports of progress. */
typedef struct pal_part {
    double start, length;
} pal_part;

/* That of `count` things from `first`, out of `total`. */
static inline pal_part pal_part_of(pal_part all, size_t first, size_t count, size_t total)
{
    return (pal_part){all.start + all.length * (double)first / (double)total,
                      all.length * (double)count / (double)total};
}

/* Tells the caller, who may cancel the search. */
palpa_status pal_report_progress(pal_search *search, double fraction);

/* Checks the input, fills the pool, calls `run` in the default floating-point mode, and waits. */
palpa_status pal_run_search(pal_search *search, const palpa_query_def *def,
                            palpa_status (*run)(pal_search *search));

/* Refuses a collider, or a place for the answer, that is NULL. */
static inline palpa_status pal_check_output(palpa_collider *collider, const void *output)
{
    if (!collider)
        return PALPA_INVALID_ARGUMENT;
    return output ? PALPA_OK : PAL_REFUSE(collider->context, "the place for the answer is NULL");
}

/* Names the object in the message of a refusal, and passes on the status. */
palpa_status pal_blame_object(palpa_context *context, size_t object, palpa_status status);

palpa_status pal_check_distance(palpa_context *context, double distance, const char *what,
                                float *rounded_up);

/* Brings the pool up to date with the objects. Refits meshes to their `start`. */
palpa_status pal_fill_pool(pal_search *search);
void pal_release_pool(palpa_context *context, pal_pool *pool);

static inline pal_pooled *pal_mesh_of(const pal_search *search, size_t object)
{
    return search->collider->pool.meshes + search->mesh_of[object];
}

/* From the first two uints of a finding. */
static inline uint32_t pal_object_of(const pal_search *search, uint32_t instance)
{
    return search->object_of[instance % PAL_MAX_INSTANCES];
}

pal_motion pal_motion_of(const pal_search *search, size_t object);

/* The instance for an object's test against itself. One that moves has a second, which stands
 * still. */
uint32_t pal_own_instance(const pal_search *search, size_t object);

/* Sets the first `count` instances, whose objects are chosen, and queues them for the device. */
palpa_status pal_place_instances(pal_search *search, size_t count);

/* Passes `latest` on to the device. */
void pal_limit_pass(pal_search *search);

/* Two float4, low and high, around all that the pass could take for a part of the object. */
void pal_box_object(const pal_search *search, size_t object, float *box);

/* Finds all that there is among objects that do not turn, and within each object. */
palpa_status pal_run_pass(pal_search *search, pal_part part);

/* How many slices of time make the paths of turning objects straight enough; 0 if none turns. */
unsigned pal_count_slices(const pal_search *search);

/* After that, finds all that there may be between an object that turns and another. */
palpa_status pal_search_turning(pal_search *search, unsigned slices, pal_part part);

/* Decides which instances get a table, and makes room. */
palpa_status pal_plan_tables(pal_search *search);

/* Queues the tables of the instances that have one, unless they are near enough up to date. */
palpa_status pal_queue_tables(pal_search *search);

/* Takes `count` pairs on the host through every stage from `stage` on. */
palpa_status pal_run_stages(pal_search *search, size_t stage, const uint32_t *pairs, size_t count,
                            pal_part part);

/* The same for the `total` pairs that are in that stage's list; and that with the chromatic stages.
 */
palpa_status pal_drain(pal_search *search, size_t stage, size_t total, pal_part part);
palpa_status pal_run_chromatic(pal_search *search, size_t stage, size_t total, pal_part part);

/* Hands what the boxes left in the list of triangles to the chromatic stages. */
palpa_status pal_part_triangles(pal_search *search, size_t total, pal_part part);

/* Those stages fill the list again, with up to PAL_MOST_TRIANGLE_PAIRS, and hand it back. */
palpa_status pal_reserve_triangles(pal_search *search, size_t count, pal_buffer *list);
palpa_status pal_test_triangles(pal_search *search, size_t count, pal_part part);

/* A vertex, an edge or a face of an object, in the caller's numbers. */
typedef struct pal_feature {
    uint32_t object;
    uint32_t count; /* of vertices, which a face may leave unknown */
    uint32_t vertices[3];
    uint32_t triangle; /* PALPA_NO_TRIANGLE unless it is a face */
} pal_feature;

/* The two features of a finding, with each edge rising, and two edges in order. Bit k of the result
 * tells that the finding's edge k was turned, and bit 2 that the two changed places. */
unsigned pal_name_features(const pal_search *search, const pal_found_features *found,
                           pal_feature features[2]);

/* Writes PAL_PAIR_KEY_SIZE uints that tell pairs apart. Within one object, twins count as one. */
void pal_identify_pair(const pal_search *search, const pal_feature features[2], uint32_t *key);

/* Checks and reads the objects' masks and excluded pairs. */
palpa_status pal_read_omissions(pal_search *search);
void pal_free_omissions(pal_search *search);
bool pal_is_omitted(const pal_search *search, const pal_feature features[2]);

#endif
