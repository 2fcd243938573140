#include "dynamics/snapshot/fingerprint.h"

#include <stdlib.h>
#include <xxhash.h>

#include "dynamics/codec.h"

static palpa_status digest(palpa_world *world, pal_codec *codec, uint64_t *fingerprint)
{
    if (!codec->lacks_memory)
        *fingerprint = XXH3_64bits(codec->bytes, codec->at);
    free(codec->bytes);
    return codec->lacks_memory ? PAL_NO_MEMORY(pal_error(world->context)) : PALPA_OK;
}

static void write_values(pal_codec *codec, double *values, size_t count, double whole)
{
    pal_code_flag(codec, &(bool){values != NULL});
    if (!values)
        return;
    pal_code_doubles(codec, &whole, 1);
    pal_code_doubles(codec, values, count);
}

static void write_elements(pal_codec *codec, const palpa_body *body)
{
    const pal_elements *elements = &body->soft.elements;
    const size_t count = elements->runs[0].count;
    pal_code_words(codec, (uint32_t[]){elements->runs[0].kind, elements->is_preloaded}, 2);
    pal_code_doubles(codec, (double[]){elements->sheet, elements->bending}, 2);
    pal_code_words(codec, body->soft.tets, 4 * body->tet_count);
    write_values(codec, elements->youngs, count, elements->given_young);
    write_values(codec, elements->poissons, count, 0);
    write_values(codec, elements->densities, count, elements->given_density);
}

palpa_status pal_fingerprint_body(palpa_body *body)
{
    if (body->fingerprint)
        return PALPA_OK;
    pal_codec codec = {0};
    uint64_t facts[] = {body->type, body->vertex_count, body->triangle_count, body->tet_count,
                        body->meets_self};
    pal_code_longs(&codec, facts, PAL_LENGTH(facts));
    pal_code_doubles(&codec, &body->thickness, 1);
    pal_code_doubles(&codec, pal_is_posed(body) ? body->rigid.points : body->soft.rest,
                     3 * body->vertex_count);
    pal_code_words(&codec, body->triangles, 3 * body->triangle_count);
    double rigid[] = {body->friction, body->soft.mass, body->soft.damping, body->rigid.cell};
    if (pal_has_elements(body))
        write_elements(&codec, body);
    else if (!body->layered)
        pal_code_doubles(&codec, rigid, PAL_LENGTH(rigid));
    return digest(body->world, &codec, &body->fingerprint);
}

palpa_status pal_fingerprint_settings(palpa_world *world, uint64_t *fingerprint)
{
    pal_codec codec = {0};
    pal_code_doubles(&codec, world->def.gravity, 3);
    pal_code_doubles(&codec, &world->def.min_substep, 1);
    pal_code_doubles(&codec, &world->def.max_substep, 1);
    pal_code_doubles(&codec, &world->def.tolerance, 1);
    pal_code_words(&codec, (uint32_t[]){world->def.integrator, world->def.budget}, 2);
    return digest(world, &codec, fingerprint);
}
