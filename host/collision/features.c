/* Features in the caller's numbers, and the pairs of them that the caller wants left out. */
#include <stdlib.h>
#include <string.h>

#include "collision/collider.h"

struct pal_omissions {
    uint32_t *triangles;
    uint32_t *masks;      /* groups and ignores, for each vertex */
    pal_records excluded; /* keys from pal_identify_pair(), sorted */
};

static unsigned make_rising(pal_feature *f)
{
    if (f->count != 2 || f->vertices[0] <= f->vertices[1])
        return 0;
    const uint32_t higher = f->vertices[0];
    f->vertices[0] = f->vertices[1];
    f->vertices[1] = higher;
    return 1;
}

unsigned pal_name_features(const pal_search *s, const pal_found_features *found,
                           pal_feature features[2])
{
    const uint32_t kind = found->instances[0] >> PAL_KIND_SHIFT & 3;
    const bool edges = kind == PALPA_EDGE_EDGE;
    pal_feature first = {pal_object_of(s, found->instances[0]),
                         kind == PALPA_VERTEX_FACE ? 1 : 2,
                         {found->first[0], found->first[1]},
                         PALPA_NO_TRIANGLE};
    pal_feature second = {pal_object_of(s, found->instances[1]),
                          edges ? 2 : 3,
                          {found->second[0], found->second[1], found->second[2]},
                          edges ? PALPA_NO_TRIANGLE : found->name};
    for (int k = 0; k < 3; k++) {
        first.vertices[k] -= (uint32_t)pal_mesh_of(s, first.object)->first_vertex;
        second.vertices[k] -= (uint32_t)pal_mesh_of(s, second.object)->first_vertex;
    }
    const unsigned turned = make_rising(&first) | make_rising(&second) << 1;
    const bool swapped = edges && pal_compare_keys(&second, &first, 4) < 0;
    features[swapped] = first;
    features[!swapped] = second;
    return turned | (unsigned)swapped << 2;
}

void pal_identify_pair(const pal_search *s, const pal_feature features[2], uint32_t *key)
{
    const bool within_one = features[0].object == features[1].object;
    const uint32_t *twins = within_one ? s->objects[features->object].mesh->welds.twins : NULL;
    uint32_t names[2][3];
    for (int side = 0; side < 2; side++) {
        pal_feature f = features[side];
        for (uint32_t k = 0; twins && f.count < 3 && k < f.count; k++)
            f.vertices[k] = twins[f.vertices[k]];
        make_rising(&f);
        names[side][0] = f.object;
        names[side][1] = f.count == 3 ? PALPA_NO_TRIANGLE : f.vertices[0];
        names[side][2] = f.count == 3 ? f.triangle : f.vertices[f.count - 1];
    }
    const bool swapped = pal_compare_keys(names[1], names[0], 3) < 0;
    memcpy(key, names[swapped], sizeof names[0]);
    memcpy(key + 3, names[!swapped], sizeof names[0]);
}

static pal_feature feature_of(const pal_omissions *o, uint32_t object, uint32_t triangle, int code)
{
    const uint32_t *corners = o->triangles + 3 * (size_t)triangle;
    return (pal_feature){object,
                         1 + (uint32_t)code / 3,
                         {corners[code % 3], corners[(code + 1) % 3], corners[(code + 2) % 3]},
                         triangle};
}

static palpa_status exclude(const pal_search *s, pal_omissions *o, uint32_t object,
                            const uint32_t *triangles)
{
    const int first_code = s->kind->of_features ? 0 : PAL_FACE;
    for (int i = first_code; i <= PAL_FACE; i++)
        for (int j = first_code; j <= PAL_FACE; j++) {
            const pal_feature pair[2] = {feature_of(o, object, triangles[0], i),
                                         feature_of(o, object, triangles[1], j)};
            if (pair[0].count + pair[1].count < 4)
                continue;
            uint32_t key[PAL_PAIR_KEY_SIZE];
            pal_identify_pair(s, pair, key);
            PAL_TRY(pal_add_record(s->context, &o->excluded, key));
        }
    return PALPA_OK;
}

static palpa_status read_excluded(const pal_search *s, pal_omissions *o, uint32_t i)
{
    const palpa_object *object = s->objects + i;
    uint32_t *pairs = NULL;
    o->excluded = (pal_records){PAL_PAIR_KEY_SIZE * sizeof(uint32_t), PAL_PAIR_KEY_SIZE, SIZE_MAX,
                                .items = NULL};
    palpa_status status =
        pal_copy_numbers(s->context, object->excluded, 2, object->mesh->shape.count, "excluded",
                         "triangles", &pairs);
    for (size_t k = 0; k < object->excluded.count && status == PALPA_OK; k++)
        status = exclude(s, o, i, pairs + 2 * k);
    free(pairs);
    pal_sort_records(&o->excluded);
    return status;
}

static palpa_status read_omissions(const pal_search *s, pal_omissions *o, uint32_t i)
{
    const palpa_object *object = s->objects + i;
    if (object->masks.count && object->masks.count != object->mesh->info.vertex_count)
        return PAL_REFUSE(s->context, "masks: the array has %zu items, but there are %zu vertices",
                          object->masks.count, object->mesh->info.vertex_count);
    if (object->masks.count)
        PAL_TRY(pal_copy_bits(s->context, object->masks, 2, "masks", &o->masks));
    PAL_TRY(pal_find_welds(object->mesh));
    PAL_TRY(pal_read_triangles(object->mesh, &o->triangles));
    return read_excluded(s, o, i);
}

palpa_status pal_read_omissions(pal_search *s)
{
    for (uint32_t i = 0; i < s->object_count; i++) {
        if (!s->objects[i].masks.count && !s->objects[i].excluded.count)
            continue;
        if (!s->omissions)
            s->omissions = calloc(s->object_count, sizeof *s->omissions);
        if (!s->omissions)
            return PAL_NO_MEMORY(pal_error(s->context));
        PAL_TRY(pal_blame_object(s->context, i, read_omissions(s, s->omissions + i, i)));
    }
    return PALPA_OK;
}

void pal_free_omissions(pal_search *s)
{
    for (size_t i = 0; s->omissions && i < s->object_count; i++) {
        free(s->omissions[i].triangles);
        free(s->omissions[i].masks);
        free(s->omissions[i].excluded.items);
    }
    free(s->omissions);
}

static bool is_masked(const pal_omissions *o, const pal_feature features[2])
{
    uint32_t groups[2] = {UINT32_MAX, UINT32_MAX}, ignores[2] = {UINT32_MAX, UINT32_MAX};
    for (int side = 0; side < 2; side++) {
        const pal_feature *f = features + side;
        const uint32_t *vertices =
            f->count == 3 ? o->triangles + 3 * (size_t)f->triangle : f->vertices;
        for (uint32_t k = 0; k < f->count; k++) {
            groups[side] &= o->masks[2 * (size_t)vertices[k]];
            ignores[side] &= o->masks[2 * (size_t)vertices[k] + 1];
        }
    }
    return groups[0] & ignores[1] || groups[1] & ignores[0];
}

static int compare_excluded(const void *a, const void *b)
{
    return pal_compare_keys(a, b, PAL_PAIR_KEY_SIZE);
}

bool pal_is_omitted(const pal_search *s, const pal_feature features[2])
{
    if (!s->omissions || features[0].object != features[1].object)
        return false;
    const pal_omissions *o = s->omissions + features->object;
    if (o->masks && is_masked(o, features))
        return true;
    uint32_t key[PAL_PAIR_KEY_SIZE];
    pal_identify_pair(s, features, key);
    return o->excluded.count &&
           bsearch(key, o->excluded.items, o->excluded.count, sizeof key, compare_excluded);
}
