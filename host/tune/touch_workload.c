/* A rippled skin sinks askew into a copy of itself, while one side of it crumples. */
#include <stdlib.h>

#include "dynamics/layered/touch.h"
#include "tune/workload.h"

typedef struct job {
    pal_sheet sheet;
    float *places;
    pal_touch *touch;
    pal_touch_move move;
} job;

static palpa_status upload(palpa_context *context, job *j, uint32_t side, bool is_end)
{
    for (size_t v = 0; v < j->sheet.vertex_count; v++) {
        const float *rest = j->sheet.vertices + 3 * v;
        const float sink = rest[1] * 3 > (float)side * 2 ? 1.5F : 0.25F;
        const float crumple = rest[0] * 4 < (float)side ? 1.5F * pal_scattered(7 * v) : 0;
        j->places[4 * v] = rest[0] + (is_end ? crumple + 0.125F : 0);
        j->places[4 * v + 1] = rest[1];
        j->places[4 * v + 2] = rest[2] + 1 - (is_end ? sink : 0);
    }
    return pal_upload(context, is_end ? &j->move.end : &j->move.start,
                      4 * j->sheet.vertex_count * sizeof(float), j->places);
}

static palpa_status run_job(palpa_context *context, job *j, uint32_t side, uint64_t *hash)
{
    if (!j->sheet.vertices || !j->sheet.triangles || !j->places)
        return PAL_NO_MEMORY(pal_error(context));
    pal_touch_surface surfaces[2] = {{PAL_TOUCH_SKIN, j->sheet.vertices, j->sheet.triangles,
                                      j->sheet.vertex_count, j->sheet.triangle_count,
                                      .self = true}};
    surfaces[1] = surfaces[0];
    surfaces[1].role = PAL_TOUCH_OBSTACLE;
    PAL_TRY(pal_create_touch(context, surfaces, 2, &j->touch));
    PAL_TRY(upload(context, j, side, false));
    PAL_TRY(upload(context, j, side, true));
    pal_touch_contacts found;
    PAL_TRY(pal_find_touches(j->touch, j->move, 0.0625F, 0.125F, &found));
    pal_hash_bytes(hash, found.contacts, found.count * sizeof *found.contacts);
    PAL_TRY(pal_guard_touches(j->touch, j->move, 0.0625F, 0.0078125F, &found));
    pal_hash_bytes(hash, found.contacts, found.count * sizeof *found.contacts);
    return PALPA_OK;
}

static palpa_status run_touch(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    const uint32_t side = size == PAL_TINY ? 4 : 48;
    job j = {.sheet = pal_make_sheet(side)};
    j.places = calloc(4 * j.sheet.vertex_count, sizeof(float));
    const palpa_status status = run_job(context, &j, side, hash);
    pal_destroy_touch(j.touch);
    pal_release(context, &j.move.start);
    pal_release(context, &j.move.end);
    pal_free_sheet(&j.sheet);
    free(j.places);
    return status;
}

const pal_workload pal_touch_workload = {"touch", run_touch};
