/* The start of a pass: where each object is, and which two of them may meet. */
#include <math.h>
#include <stdlib.h>

#include "collision/collider.h"
#include "geometry/pose.h"

enum {
    MOST_SLICES = 64,
    LARGEST_BATCH = 1 << 15 /* boxes */
};

static palpa_pose start_pose(const palpa_object *object)
{
    return object->pose ? *object->pose : palpa_pose_at(0, 0, 0);
}

static palpa_pose end_pose(const pal_search *s, const palpa_object *object)
{
    return s->kind->moves && object->end_pose ? *object->end_pose : start_pose(object);
}

pal_motion pal_motion_of(const pal_search *s, size_t object)
{
    const palpa_pose start = start_pose(s->objects + object),
                     end = end_pose(s, s->objects + object);
    const dvec turn = pal_turn_between(start, end);
    const double angle = dvec_length(turn);
    return (pal_motion){pal_pose_transform(start),
                        dvec_sub(dvec_at(end.position, 0), dvec_at(start.position, 0)),
                        angle > 0 ? dvec_scale(turn, 1 / angle) : turn, angle};
}

static double radius_of(const pal_pooled *mesh)
{
    return dvec_length(dvec_max(dvec_scale(dvec_at(mesh->min, 0), -1), dvec_at(mesh->max, 0)));
}

static double diagonal_of(const pal_pooled *mesh)
{
    return dvec_length(dvec_sub(dvec_at(mesh->max, 0), dvec_at(mesh->min, 0)));
}

/* The farthest that a vertex strays from a straight line over the whole motion. Over a part of it,
 * that shrinks with the square. */
static double bend_of(const pal_search *s, size_t object)
{
    const pal_pooled *mesh = pal_mesh_of(s, object);
    const double angle = s->motions[object].angle;
    const double deformation = mesh->user->end.count ? diagonal_of(mesh) : 0;
    return angle * (angle * radius_of(mesh) + 2 * deformation) / 8;
}

unsigned pal_count_slices(const pal_search *s)
{
    double bend = 0, finest = INFINITY;
    bool turns = false;
    for (size_t i = 0; i < s->object_count; i++) {
        const size_t triangles = s->objects[i].mesh->shape.count;
        turns |= s->motions[i].angle > 0;
        bend = fmax(bend, bend_of(s, i));
        if (triangles)
            finest = fmin(finest, diagonal_of(pal_mesh_of(s, i)) / sqrt((double)triangles));
    }
    unsigned slices = turns && s->object_count > 1;
    while (slices && slices < MOST_SLICES && bend > finest / 4 * slices * slices)
        slices *= 2;
    return slices;
}

static void set_frame(float (*frame)[4], palpa_pose pose)
{
    const pal_transform t = pal_pose_transform(pose);
    const dvec columns[4] = {{t.rows[0].x, t.rows[1].x, t.rows[2].x},
                             {t.rows[0].y, t.rows[1].y, t.rows[2].y},
                             {t.rows[0].z, t.rows[1].z, t.rows[2].z},
                             t.shift};
    for (int k = 0; k < 4; k++) {
        frame[k][0] = (float)columns[k].x;
        frame[k][1] = (float)columns[k].y;
        frame[k][2] = (float)columns[k].z;
    }
}

static pal_instance instance_between(const pal_search *s, size_t object, palpa_pose from,
                                     palpa_pose to)
{
    const pal_pooled *mesh = pal_mesh_of(s, object);
    pal_instance instance = {.first_node = (uint)mesh->first_node,
                             .first_slot = (uint)mesh->first_slot,
                             .shape = mesh->user->mesh->shape,
                             .table = PAL_NO_TABLE};
    set_frame(instance.frames[0], from);
    set_frame(instance.frames[1], to);
    return instance;
}

static bool is_placed(const pal_search *s, const palpa_object *object)
{
    return object->pose || (s->kind->moves && object->end_pose);
}

/* Returns the largest coordinate that it can have. */
static double place_instance(pal_search *s, size_t i)
{
    const palpa_object *object = s->objects + i;
    const palpa_pose start = start_pose(object), end = end_pose(s, object);
    const bool sliced = s->pass.flags & PAL_SLICED;
    s->instances[i] =
        instance_between(s, i, sliced ? palpa_blend_poses(start, end, s->pass.from) : start,
                         sliced ? palpa_blend_poses(start, end, s->pass.to) : end);
    const double radius = radius_of(pal_mesh_of(s, i)), span = s->pass.to - s->pass.from;
    const double shift =
        fmax(dvec_largest(dvec_at(start.position, 0)), dvec_largest(dvec_at(end.position, 0)));
    if (is_placed(s, object))
        s->pass.flags |= PAL_PLACED;
    if (s->kind->moves && (sliced || is_placed(s, object)))
        s->instances[i].pad = (float)(0x1p-19 * radius + 0x1p-20 * shift +
                                      (sliced ? 1.001 * bend_of(s, i) * span * span : 0));
    return radius + shift;
}

static uint32_t own_instance(const pal_search *s, size_t object)
{
    const bool apart = s->kind->moves && is_placed(s, s->objects + object);
    return (uint32_t)(apart ? s->object_count + object : object);
}

static size_t leaf_count(const pal_instance *instance)
{
    return pal_blocks(instance->shape.count, PAL_WIDTH);
}

/* Copies of a mesh get no more tables than the pool has slots for, so that memory follows the
 * geometry and not the number of objects. */
static palpa_status plan_tables(pal_search *s)
{
    const size_t rows = s->pass.flags & PAL_MOVING ? PAL_MOVING_ROWS : PAL_STILL_ROWS;
    size_t leaves = 0, most = 0;
    for (size_t i = 0; i < s->collider->pool.count; i++)
        most += pal_blocks(s->collider->pool.meshes[i].user->mesh->shape.count, PAL_WIDTH);
    for (size_t i = 0; i < s->object_count && !(s->pass.flags & PAL_SLICED); i++) {
        pal_instance *instance = s->instances + own_instance(s, i);
        if (!s->objects[i].self || !leaf_count(instance) || leaves + leaf_count(instance) > most)
            continue;
        instance->table = (uint)(leaves * rows);
        leaves += leaf_count(instance);
    }
    s->tabled_until = leaves ? INFINITY : 0;
    return pal_reserve(s->context, &s->collider->tables, leaves * rows * PAL_WIDTH * sizeof(float));
}

palpa_status pal_queue_tables(pal_search *s)
{
    /* Tighter tables pay only where leaves give several pairs of triangles each. */
    const bool dense = s->collider->lists[PAL_LEAF_STAGE].yield > 2 * PAL_PAIR_WORDS;
    if (s->tabled_until < INFINITY && (s->tabled_until <= 4 * s->pass.until || !dense))
        return PALPA_OK;
    s->tabled_until = s->pass.until;
    palpa_collider *c = s->collider;
    const pal_buffer ends = c->pool.deforms ? c->pool.ends : c->pool.vertices;
    for (size_t i = 0; i < s->object_count; i++) {
        const uint32_t own = own_instance(s, i);
        if (!s->objects[i].self || s->instances[own].table == PAL_NO_TABLE)
            continue;
        palpa_hierarchy *tree = s->objects[i].mesh;
        const size_t first_vertex = pal_mesh_of(s, i)->first_vertex;
        PAL_TRY(pal_find_rings(tree));
        PAL_TRY(pal_reserve(s->context, &c->fans, tree->welds.ring_lengths.size));
        PAL_TRY(PAL_LAUNCH(s->context, &pal_check_fans_kernel, tree->info.vertex_count,
                           PAL_STRUCT(s->pass), PAL_UINT(own), PAL_UINT(first_vertex),
                           PAL_BUFFER(c->instances), PAL_BUFFER(c->pool.vertices), PAL_BUFFER(ends),
                           PAL_BUFFER(tree->welds.rings), PAL_BUFFER(tree->welds.ring_lengths),
                           PAL_BUFFER(c->fans)));
        PAL_TRY(PAL_LAUNCH(s->context, &pal_table_leaves_kernel, leaf_count(s->instances + own),
                           PAL_STRUCT(s->pass), PAL_UINT(own), PAL_UINT(first_vertex),
                           PAL_BUFFER(c->instances), PAL_BUFFER(c->pool.corners),
                           PAL_BUFFER(c->pool.vertices), PAL_BUFFER(ends), PAL_BUFFER(c->fans),
                           PAL_BUFFER(c->tables)));
    }
    return PALPA_OK;
}

static palpa_status place_instances(pal_search *s)
{
    const palpa_pose still = palpa_pose_at(0, 0, 0);
    size_t count = s->object_count;
    double largest = 0;
    for (size_t i = 0; i < s->object_count; i++) {
        largest = fmax(largest, place_instance(s, i));
        if (s->objects[i].self && own_instance(s, i) != i) {
            count = own_instance(s, i) + 1;
            s->instances[count - 1] = instance_between(s, i, still, still);
        }
    }
    s->pass.least = (float)(0x1p-120 * (1 + 2 * largest) * (1 + 2 * largest));
    PAL_TRY(plan_tables(s));
    const size_t size = count * sizeof(pal_instance);
    PAL_TRY(pal_reserve(s->context, &s->collider->instances, size));
    return pal_queue_write(s->context, s->collider->instances, 0, size, s->instances);
}

/* Pairs of roots that wait to be searched. */
typedef struct roots {
    pal_search *search;
    uint32_t (*pairs)[PAL_PAIR_WORDS];
    size_t count, room;
    pal_part part; /* that is left */
} roots;

/* `upto` is how far through the pass this brings it. */
static palpa_status search_roots(roots *r, double upto)
{
    const pal_part own = {r->part.start, upto - r->part.start};
    const size_t count = r->count;
    r->part = (pal_part){upto, r->part.length - own.length};
    r->count = 0;
    return pal_run_stages(r->search, PAL_LEAF_STAGE - r->search->depth, (uint32_t *)r->pairs, count,
                          own);
}

static palpa_status add_roots(roots *r, uint32_t first, uint32_t second)
{
    if (r->count == r->room)
        PAL_TRY(search_roots(r, r->part.start));
    uint32_t *pair = r->pairs[r->count++];
    pair[0] = first, pair[1] = second, pair[2] = pair[3] = 0;
    return PALPA_OK;
}

static palpa_status propose(roots *r, uint32_t first, uint32_t second)
{
    const pal_search *s = r->search;
    const palpa_object *a = s->objects + first, *b = s->objects + second;
    if (first >= second || a->groups & b->ignores || b->groups & a->ignores)
        return PALPA_OK;
    const bool turns = s->motions && (s->motions[first].angle > 0 || s->motions[second].angle > 0);
    return turns == ((s->pass.flags & PAL_SLICED) != 0) ? add_roots(r, first, second) : PALPA_OK;
}

/* Two float4, low and high, around all that the stages could take for a part of the object. */
static void box_object(const pal_search *s, size_t object, float *box)
{
    const pal_instance *instance = s->instances + object;
    const pal_pooled *mesh = pal_mesh_of(s, object);
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY, size = 0;
        for (int when = 0; when < 2; when++) {
            const float(*frame)[4] = instance->frames[when];
            double least = frame[3][axis], most = least;
            for (int k = 0; k < 3; k++) {
                least += fmin(frame[k][axis] * mesh->min[k], frame[k][axis] * mesh->max[k]);
                most += fmax(frame[k][axis] * mesh->min[k], frame[k][axis] * mesh->max[k]);
            }
            low = fmin(low, least), high = fmax(high, most);
            size = fmax(size, dvec_largest((dvec){frame[3][0], frame[3][1], frame[3][2]}));
        }
        const double pad =
            instance->pad + 0.501 * s->pass.distance + 0x1p-15 * radius_of(mesh) + 0x1p-19 * size;
        box[axis] = (float)fmin(fmax(low - pad, -PALPA_MAX_COORDINATE), PALPA_MAX_COORDINATE);
        box[4 + axis] = (float)fmin(fmax(high + pad, -PALPA_MAX_COORDINATE), PALPA_MAX_COORDINATE);
    }
}

/* The objects' boxes in a hierarchy, each as a triangle from one corner to the other. */
typedef struct crowd {
    float *boxes;
    uint32_t *corners, *firsts, *seconds;
    palpa_hierarchy *tree;
    pal_buffer batch;
    pal_pair_list overlaps;
} crowd;

static palpa_status propose_overlaps(roots *r, crowd *c, size_t start)
{
    palpa_context *context = r->search->context;
    const size_t size = c->overlaps.count * sizeof(uint32_t);
    PAL_TRY(pal_read(context, c->overlaps.first, 0, size, c->firsts));
    PAL_TRY(pal_read(context, c->overlaps.second, 0, size, c->seconds));
    for (size_t i = 0; i < c->overlaps.count; i++)
        PAL_TRY(propose(r, (uint32_t)start + c->firsts[i], c->seconds[i]));
    return PALPA_OK;
}

static palpa_status search_crowd(roots *r, crowd *c, size_t most)
{
    pal_search *s = r->search;
    const size_t total = s->object_count, box_size = 8 * sizeof(float);
    const pal_part part = r->part;
    for (size_t i = 0; i < total; i++) {
        box_object(s, i, c->boxes + 8 * i);
        c->corners[3 * i] = (uint32_t)(2 * i);
        c->corners[3 * i + 1] = c->corners[3 * i + 2] = (uint32_t)(2 * i + 1);
    }
    PAL_TRY(palpa_create_hierarchy(
        s->context, palpa_host_array(c->boxes, PALPA_FLOAT32, 2 * total, box_size / 2),
        palpa_indices(c->corners, total), &c->tree));
    for (size_t start = 0, batch = LARGEST_BATCH; start < total && !s->done;) {
        const size_t count = total - start < batch ? total - start : batch;
        PAL_TRY(pal_upload(s->context, &c->batch, count * box_size, c->boxes + 8 * start));
        PAL_TRY(pal_overlap_up_to(c->tree, c->batch, count, most, &c->overlaps));
        if (c->overlaps.count <= most) {
            PAL_TRY(propose_overlaps(r, c, start));
            start += count;
            PAL_TRY(search_roots(r, part.start + part.length * (double)start / (double)total));
        } else if (count == 1)
            return PAL_REFUSE(s->context,
                              "object %zu is near more others than this device's driver can loop "
                              "over",
                              start);
        batch = (size_t)fmin((double)count * (double)most / 2 / (double)(c->overlaps.count + 1) + 1,
                             LARGEST_BATCH);
        batch = c->overlaps.count > most && batch >= count ? count / 2 : batch;
    }
    return PALPA_OK;
}

static palpa_status search_many(roots *r)
{
    const pal_search *s = r->search;
    const size_t total = s->object_count, most = total + PAL_MOST_ROOTS;
    crowd c = {.boxes = calloc(8 * total, sizeof(float)),
               .corners = calloc(3 * total, sizeof(uint32_t)),
               .firsts = malloc(most * sizeof(uint32_t)),
               .seconds = malloc(most * sizeof(uint32_t))};
    const palpa_status status = c.boxes && c.corners && c.firsts && c.seconds
                                    ? search_crowd(r, &c, most)
                                    : PAL_NO_MEMORY(pal_error(s->context));
    palpa_destroy_hierarchy(c.tree);
    pal_release(s->context, &c.batch);
    pal_release_pairs(s->context, &c.overlaps);
    free(c.boxes);
    free(c.corners);
    free(c.firsts);
    free(c.seconds);
    return status;
}

static palpa_status search_all(roots *r)
{
    pal_search *s = r->search;
    PAL_TRY(place_instances(s));
    for (size_t i = 0; i < s->object_count && !(s->pass.flags & PAL_SLICED); i++)
        if (s->objects[i].self)
            PAL_TRY(add_roots(r, own_instance(s, i), own_instance(s, i)));
    if (s->object_count > PAL_MOST_PAIRED_BLINDLY)
        return search_many(r);
    for (uint32_t first = 0; first < s->object_count; first++)
        for (uint32_t second = first + 1; second < s->object_count; second++)
            PAL_TRY(propose(r, first, second));
    return search_roots(r, r->part.start + r->part.length);
}

static palpa_status run_pass(pal_search *s, pal_part part)
{
    const size_t count = s->object_count;
    roots r = {s, .room = count <= PAL_MOST_PAIRED_BLINDLY ? count * count + 1 : PAL_MOST_ROOTS,
               .part = part};
    r.pairs = malloc(r.room * sizeof *r.pairs);
    const palpa_status status = r.pairs ? search_all(&r) : PAL_NO_MEMORY(pal_error(s->context));
    free(r.pairs);
    return pal_wait_after(s->context, status); /* the next pass changes the instances */
}

palpa_status pal_search_straight(pal_search *s, pal_part part)
{
    s->pass.flags &= ~(unsigned)PAL_SLICED;
    s->pass.from = 0, s->pass.to = 1;
    return run_pass(s, part);
}

palpa_status pal_search_slice(pal_search *s, unsigned slice, unsigned slices, pal_part part)
{
    s->pass.flags |= PAL_SLICED;
    s->pass.from = (float)slice / (float)slices;
    s->pass.to = (float)(slice + 1) / (float)slices;
    return run_pass(s, part);
}
