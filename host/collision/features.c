/* Features in the caller's numbers, and the pairs of them that the caller wants left out. */
#include <stdlib.h>
#include <string.h>

#include "collision/collider.h"

struct pal_omissions {
    uint32_t *triangles;
    uint32_t *masks;      /* groups and ignores, for each vertex */
    pal_records excluded; /* keys from pal_identify_pair(), sorted */
};

unsigned pal_name_features(const pal_search *s, const pal_found_features *found,
                           pal_feature features[2])
{
    const uint32_t kind = found->instances[0] >> PAL_KIND_SHIFT & 3;
    const uint32_t a = pal_object_of(s, found->instances[0]),
                   b = pal_object_of(s, found->instances[1]);
    const uint32_t of_a = (uint32_t)pal_mesh_of(s, a)->first_vertex;
    const uint32_t of_b = (uint32_t)pal_mesh_of(s, b)->first_vertex;
    const bool edges = kind == PALPA_EDGE_EDGE;
    const unsigned first_turned = (kind != PALPA_VERTEX_FACE) & (found->first[0] > found->first[1]);
    const unsigned second_turned = edges & (found->second[0] > found->second[1]);
    const uint32_t p = found->first[first_turned] - of_a, q = found->first[!first_turned] - of_a;
    const uint32_t u = found->second[second_turned] - of_b,
                   v = found->second[!second_turned] - of_b;
    /* Two edges of one object have no vertex in common. */
    const unsigned swapped = edges & ((b < a) | ((b == a) & (u < p)));
    features[swapped] =
        (pal_feature){a, kind == PALPA_VERTEX_FACE ? 1 : 2, {p, q}, PALPA_NO_TRIANGLE};
    features[!swapped] = (pal_feature){
        b, 3 - edges, {u, v, found->second[2] - of_b}, edges ? PALPA_NO_TRIANGLE : found->name};
    return first_turned | second_turned << 1 | swapped << 2;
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

        names[side][0] = f.object;
        const uint32_t a = f.vertices[0], b = f.vertices[f.count - 1];
        names[side][1] = f.count == 3 ? PALPA_NO_TRIANGLE : a < b ? a : b;
        names[side][2] = f.count == 3 ? f.triangle : a < b ? b : a;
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
