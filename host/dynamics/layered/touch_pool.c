/* Lays the surfaces out on the device, and keeps their poses and switches. */
#include "dynamics/layered/touch_pool.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/pose.h"

enum {
    WIDTH = PAL_TOUCH_WIDTH,
    GROUP_SLOTS = WIDTH * WIDTH,
    MOST_ITEMS = 1 << 23, /* vertices, triangles or bones in all, which floats then count exactly */
    PLACE_FLOATS = 8
};

/* What is uploaded once. */
typedef struct tables {
    size_t vertex_count, corner_count, orphan_count, kin_count;
    float *rests;
    uint32_t *slots, *wings, *first_in_fan, *fans, *orphans, *first_kin;
    pal_touch_kin *kin;
    pal_touch_proxies *patches, *groups;
} tables;

static size_t bones_of(const pal_touch_surface *s)
{
    return s->role == PAL_TOUCH_SKIN && s->bone_count ? s->bone_count : 1;
}

static palpa_status check_surface(palpa_context *context, const pal_touch_surface *s, size_t i)
{
    for (size_t k = 0; k < 3 * s->point_count; k++)
        if (!(fabsf(s->points[k]) <= PALPA_MAX_COORDINATE))
            return PAL_REFUSE(context, "surface %zu: vertex %zu is not finite, or is beyond %g", i,
                              k / 3, PALPA_MAX_COORDINATE);
    for (size_t k = 0; k < 3 * s->triangle_count; k++)
        if (s->triangles[k] >= s->point_count)
            return PAL_REFUSE(context,
                              "surface %zu: triangle %zu uses vertex %u, but there are %zu", i,
                              k / 3, s->triangles[k], s->point_count);
    for (size_t v = 0; s->role == PAL_TOUCH_SKIN && s->bones && v < s->point_count; v++)
        if (s->bones[v] >= bones_of(s))
            return PAL_REFUSE(context, "surface %zu: vertex %zu has bone %u, but there are %zu", i,
                              v, s->bones[v], bones_of(s));
    return PALPA_OK;
}

static palpa_status check_surfaces(palpa_context *context, const pal_touch_surface *surfaces,
                                   size_t count)
{
    size_t vertices = 0, triangles = 0, bones = 0;
    for (size_t i = 0; i < count; i++) {
        vertices += surfaces[i].point_count, triangles += surfaces[i].triangle_count;
        bones += bones_of(surfaces + i);
        if (vertices > MOST_ITEMS || triangles > MOST_ITEMS || bones > MOST_ITEMS / GROUP_SLOTS * 8)
            return PAL_REFUSE(context,
                              "layered bodies and their obstacles may have %d vertices, as many "
                              "triangles, and %d bones and obstacles in all",
                              MOST_ITEMS, MOST_ITEMS / GROUP_SLOTS * 8);
        PAL_TRY(check_surface(context, surfaces + i, i));
    }
    return PALPA_OK;
}

static pal_touch_span take(size_t *total, size_t count)
{
    *total += count;
    return (pal_touch_span){*total - count, count};
}

static void lay_out(pal_touch *touch, const pal_touch_surface *surfaces,
                    const pal_touch_mesh *meshes, tables *t)
{
    size_t rank = 0;
    for (int skins = 1; skins >= 0; skins--) {
        for (size_t i = 0; i < touch->count; i++) {
            const pal_touch_surface *s = surfaces + i;
            if ((s->role == PAL_TOUCH_SKIN) != skins)
                continue;
            pal_touch_member *m = touch->members + rank;
            touch->ranks[i] = rank++;
            *m = (pal_touch_member){.self = skins && s->self, .is_stale = true};
            m->vertices = take(&t->vertex_count, s->point_count);
            m->groups =
                take(&touch->group_count, (meshes[i].slot_count + GROUP_SLOTS - 1) / GROUP_SLOTS);
            m->bones = take(&touch->bone_count, bones_of(s));
            m->orphans = take(&t->orphan_count, meshes[i].orphan_count);
            t->kin_count += meshes[i].kin_count;
            t->corner_count += 3 * s->triangle_count;
            if (skins && s->first_node + s->point_count > touch->node_count)
                touch->node_count = s->first_node + s->point_count;
        }
        if (skins) {
            touch->skin_count = rank;
            touch->skin_vertices = t->vertex_count, touch->skin_groups = touch->group_count;
        }
    }
}

static void fill_vertices(const pal_touch_member *m, const pal_touch_surface *s, tables *t)
{
    const bool has_bones = s->role == PAL_TOUCH_SKIN && s->bones;
    for (size_t i = 0; i < s->point_count; i++) {
        const size_t v = m->vertices.first + i;
        memcpy(t->rests + 4 * v, s->points + 3 * i, 3 * sizeof(float));
        t->rests[4 * v + 3] = (float)(m->bones.first + (has_bones ? s->bones[i] : 0));
    }
}

/* Adds a vertex of a triangle to what a proxy knows. */
static void cover(pal_touch_proxies *all, size_t index, size_t rank, float bone, float clearance)
{
    pal_touch_proxies *p = all + index / WIDTH;
    const size_t k = index % WIDTH;
    const bool is_first = p->surface[k] < 0;
    p->surface[k] = (float)rank;
    p->bone[k] = is_first || p->bone[k] == bone ? bone : -1;
    p->clearance[k] = is_first ? clearance : fminf(p->clearance[k], clearance);
}

static void fill_slots(const pal_touch_member *m, size_t rank, const pal_touch_mesh *mesh,
                       tables *t)
{
    for (size_t i = 0; i < mesh->slot_count; i++) {
        const bool is_used = mesh->order[i] != PALPA_NO_TRIANGLE;
        const size_t slot = GROUP_SLOTS * m->groups.first + i;
        const size_t triangle = mesh->order[is_used ? i : i - i % WIDTH];
        for (size_t k = 0; k < 3; k++) {
            const size_t v = m->vertices.first + mesh->triangles[3 * triangle + k];
            const float bone = m->self ? t->rests[4 * v + 3] : -1;
            const float clearance = m->self ? mesh->clearances[triangle] : 0;
            t->slots[4 * slot + k] = (uint32_t)v;
            t->wings[4 * slot + k] = (uint32_t)m->vertices.first + mesh->across[3 * triangle + k];
            cover(t->patches, slot / WIDTH, rank, bone, clearance);
            cover(t->groups, slot / GROUP_SLOTS, rank, bone, clearance);
        }
        t->slots[4 * slot + 3] = is_used ? mesh->tags[triangle] : 0;
        t->wings[4 * slot + 3] = (uint32_t)triangle;
    }
}

/* Adds the slots round each vertex, the orphans, and the kin of each patch. */
static void fill_lists(const pal_touch_member *m, const pal_touch_mesh *mesh, tables *t)
{
    const uint32_t first_slot = (uint32_t)(GROUP_SLOTS * m->groups.first);
    uint32_t *first = t->first_in_fan + m->vertices.first;
    for (size_t v = 1; v <= mesh->point_count; v++)
        first[v] = first[0] + mesh->corners.first[v];
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        t->fans[first[0] + i] = first_slot + mesh->slots[mesh->corners.items[i] / 3];
    if (!mesh->kin_count)
        return;

    for (size_t i = 0; i < PAL_PAIR_WORDS * mesh->orphan_count; i++)
        t->orphans[PAL_PAIR_WORDS * m->orphans.first + i] =
            mesh->orphans[i] + (i % PAL_PAIR_WORDS < 2 ? first_slot : 0);
    first = t->first_kin + WIDTH * m->groups.first;
    const size_t patches = mesh->slot_count / WIDTH;
    for (size_t i = 1; i <= WIDTH * m->groups.count; i++)
        first[i] = first[0] + mesh->first_kin[i < patches ? i : patches];
    memcpy(t->kin + first[0], mesh->kin, mesh->kin_count * sizeof *t->kin);
}

static void put_frame(float columns[4][4], palpa_pose pose)
{
    const pal_transform by = pal_pose_transform(pose);
    const double shift[3] = {by.shift.x, by.shift.y, by.shift.z};
    for (int row = 0; row < 3; row++) {
        columns[0][row] = (float)by.rows[row].x, columns[1][row] = (float)by.rows[row].y;
        columns[2][row] = (float)by.rows[row].z, columns[3][row] = (float)shift[row];
    }
}

/* The cosine of half the turn, from the trace of its matrix, and a little less. */
static float shrink_of(const pal_touch_bone *bone)
{
    double trace = 0;
    for (int k = 0; k < 9; k++)
        trace += (double)bone->frames[0][k / 3][k % 3] * bone->frames[1][k / 3][k % 3];
    return (float)(sqrt(fmax(trace + 1, 0)) / 2 - 0x1p-9);
}

static palpa_status start_member(pal_touch *touch, const pal_touch_surface *surfaces, size_t i)
{
    const pal_touch_surface *s = surfaces + i;
    pal_touch_member *m = touch->members + touch->ranks[i];
    for (size_t k = 0; k < m->bones.count; k++) {
        pal_touch_bone *bone = touch->bones + m->bones.first + k;
        *bone = (pal_touch_bone){.surface = (uint32_t)i,
                                 .first_vertex = (uint32_t)m->vertices.first,
                                 .first_node = (uint32_t)s->first_node};
        put_frame(bone->frames[0], palpa_pose_at(0, 0, 0));
        put_frame(bone->frames[1], palpa_pose_at(0, 0, 0));
        bone->shrink = shrink_of(bone);
    }
    for (size_t j = 0; j < touch->count && s->role == PAL_TOUCH_SKIN; j++) {
        const bool ignored = s->groups & surfaces[j].ignores || s->ignores & surfaces[j].groups;
        pal_switch_touch(touch, i, j, i == j || !ignored);
    }
    if (s->role != PAL_TOUCH_DEFORMING)
        return PALPA_OK;
    m->places = calloc(PLACE_FLOATS * s->point_count + 1, sizeof *m->places);
    if (!m->places)
        return PAL_NO_MEMORY(pal_error(touch->context));
    pal_deform_touch(touch, i, s->points, s->points);
    return PALPA_OK;
}

static pal_touch_proxies *make_proxies(size_t count)
{
    pal_touch_proxies *all = calloc(count, sizeof *all);
    for (size_t i = 0; all && i < count * WIDTH; i++)
        all[i / WIDTH].surface[i % WIDTH] = all[i / WIDTH].bone[i % WIDTH] = -1;
    return all;
}

static palpa_status build(pal_touch *touch, const pal_touch_surface *surfaces,
                          pal_touch_mesh *meshes, tables *t)
{
    palpa_context *context = touch->context;
    for (size_t i = 0; i < touch->count; i++)
        PAL_TRY(pal_make_touch_mesh(context, surfaces + i, meshes + i));
    lay_out(touch, surfaces, meshes, t);

    /* Each has a spare item, so that none is empty. */
    const size_t vertices = t->vertex_count + 1, slots = GROUP_SLOTS * touch->group_count + 1;
    const size_t blocks = touch->group_count / WIDTH + 1, quad = 4 * sizeof(float);
    touch->bones = calloc(touch->bone_count + 1, sizeof *touch->bones);
    touch->tested = calloc(touch->skin_count * touch->count + 1, 1);
    t->rests = calloc(vertices, quad);
    t->slots = calloc(slots, quad);
    t->wings = calloc(slots, quad);
    t->first_in_fan = calloc(vertices, sizeof(uint32_t));
    t->fans = calloc(t->corner_count + 1, sizeof(uint32_t));
    t->orphans = calloc(t->orphan_count + 1, quad);
    t->first_kin = calloc(WIDTH * touch->skin_groups + 1, sizeof(uint32_t));
    t->kin = calloc(t->kin_count + 1, sizeof *t->kin);
    t->patches = make_proxies(touch->group_count + 1);
    t->groups = make_proxies(blocks);
    if (!touch->bones || !touch->tested || !t->rests || !t->slots || !t->wings ||
        !t->first_in_fan || !t->fans || !t->orphans || !t->first_kin || !t->kin || !t->patches ||
        !t->groups)
        return PAL_NO_MEMORY(pal_error(context));

    for (size_t i = 0; i < touch->count; i++)
        PAL_TRY(start_member(touch, surfaces, i));
    for (size_t rank = 0; rank < touch->count; rank++) {
        const size_t i = touch->bones[touch->members[rank].bones.first].surface;
        fill_vertices(touch->members + rank, surfaces + i, t);
        fill_slots(touch->members + rank, rank, meshes + i, t);
        fill_lists(touch->members + rank, meshes + i, t);
        touch->members[rank].tangled = meshes[i].tangled, meshes[i].tangled = NULL;
    }
    touch->bones_are_stale = touch->tested_is_stale = true;

    const struct {
        pal_buffer *to;
        size_t size;
        const void *from;
    } buffers[] = {
        {&touch->device.rests, vertices * quad, t->rests},
        {&touch->device.slots, slots * quad, t->slots},
        {&touch->device.wings, slots * quad, t->wings},
        {&touch->device.first_in_fan, vertices * sizeof(uint32_t), t->first_in_fan},
        {&touch->device.fans, (t->corner_count + 1) * sizeof(uint32_t), t->fans},
        {&touch->device.orphans, (t->orphan_count + 1) * quad, t->orphans},
        {&touch->device.first_kin, (WIDTH * touch->skin_groups + 1) * sizeof(uint32_t),
         t->first_kin},
        {&touch->device.kin, (t->kin_count + 1) * sizeof *t->kin, t->kin},
        {&touch->device.patches, (touch->group_count + 1) * sizeof *t->patches, t->patches},
        {&touch->device.groups, blocks * sizeof *t->groups, t->groups},
        {&touch->device.bones, (touch->bone_count + 1) * sizeof *touch->bones, NULL},
        {&touch->device.tested, touch->skin_count * touch->count + 1, NULL},
        {&touch->device.places, 2 * vertices * quad, NULL},
        {&touch->device.strays, 2 * (touch->skin_vertices + 1) * quad, NULL},
        {&touch->device.counts, sizeof touch->counts, NULL}};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        PAL_TRY(buffers[i].from
                    ? pal_upload(context, buffers[i].to, buffers[i].size, buffers[i].from)
                    : pal_reserve(context, buffers[i].to, buffers[i].size));
    return PALPA_OK;
}

palpa_status pal_create_touch(palpa_context *context, const pal_touch_surface *surfaces,
                              size_t count, pal_touch **touch)
{
    *touch = NULL;
    PAL_TRY(check_surfaces(context, surfaces, count));
    pal_touch *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    *made = (pal_touch){context, count, .members = calloc(count + 1, sizeof *made->members),
                        .ranks = calloc(count + 1, sizeof *made->ranks)};
    pal_touch_mesh *meshes = calloc(count + 1, sizeof *meshes);
    tables t = {0};
    const palpa_status status = made->members && made->ranks && meshes
                                    ? build(made, surfaces, meshes, &t)
                                    : PAL_NO_MEMORY(pal_error(context));
    for (size_t i = 0; meshes && i < count; i++)
        pal_free_touch_mesh(meshes + i);
    void *arrays[] = {meshes,    t.rests,   t.slots,  t.wings,     t.first_in_fan, t.fans,
                      t.orphans, t.patches, t.groups, t.first_kin, t.kin};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    if (status == PALPA_OK)
        *touch = made;
    else
        pal_destroy_touch(made);
    return status;
}

void pal_destroy_touch(pal_touch *touch)
{
    if (!touch)
        return;
    pal_buffer buffers[sizeof touch->device / sizeof(pal_buffer)];
    memcpy(buffers, &touch->device, sizeof buffers);
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(touch->context, buffers + i);
    for (size_t i = 0; touch->members && i < touch->count; i++)
        free(touch->members[i].places), free(touch->members[i].tangled);
    void *arrays[] = {touch->members,  touch->ranks,    touch->bones, touch->tested,
                      touch->findings, touch->contacts, touch};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
}

void pal_switch_touch(pal_touch *touch, size_t first, size_t second, bool on)
{
    const size_t a = touch->ranks[first], b = touch->ranks[second];
    const size_t low = a < b ? a : b, high = a < b ? b : a;
    if (low >= touch->skin_count || (low == high && !touch->members[low].self))
        return;
    touch->tested_is_stale |= touch->tested[low * touch->count + high] != on;
    touch->tested[low * touch->count + high] = on;
}

void pal_pose_touch(pal_touch *touch, size_t surface, const palpa_pose *start,
                    const palpa_pose *end)
{
    pal_touch_member *m = touch->members + touch->ranks[surface];
    for (size_t k = 0; k < m->bones.count; k++) {
        pal_touch_bone *bone = touch->bones + m->bones.first + k;
        uint32_t before[sizeof bone->frames / sizeof(uint32_t)], after[PAL_LENGTH(before)];
        memcpy(before, bone->frames, sizeof before);
        put_frame(bone->frames[0], start[k]);
        put_frame(bone->frames[1], end[k]);
        bone->shrink = shrink_of(bone);
        memcpy(after, bone->frames, sizeof after);
        if (memcmp(before, after, sizeof before) != 0)
            m->is_stale = touch->bones_are_stale = true;
    }
}

void pal_deform_touch(pal_touch *touch, size_t surface, const float *start, const float *end)
{
    pal_touch_member *m = touch->members + touch->ranks[surface];
    for (size_t v = 0; v < m->vertices.count; v++) {
        memcpy(m->places + PLACE_FLOATS * v, start + 3 * v, 3 * sizeof(float));
        memcpy(m->places + PLACE_FLOATS * v + 4, end + 3 * v, 3 * sizeof(float));
    }
    m->is_stale = true;
}
