/* The generated places to plan in: the shapes `room` and `course`. */
#include <stdlib.h>
#include <string.h>

#include "geometry/vector.h"
#include "io/scene/read.h"
#include "palpa/room.h"

palpa_status pal_read_room(const pal_value *value, pal_scene_body *body)
{
    static const pal_key keys[] = {{"size", NULL},      {"free_radius", NULL}, {"pieces", NULL},
                                   {"triangles", NULL}, {"seed", NULL},        {0}};
    palpa_room_def def = palpa_default_room_def();
    size_t seed = def.seed;
    PAL_TRY(pal_check_keys(value, keys));
    PAL_TRY(pal_read_numbers(value, "size", 3, def.extent));
    PAL_TRY(pal_read_number(value, "free_radius", PAL_NOT_NEGATIVE, &def.free_radius));
    PAL_TRY(pal_read_count(value, "pieces", 0, &def.piece_count));
    PAL_TRY(pal_read_count(value, "triangles", 1, &def.triangle_count));
    PAL_TRY(pal_read_count(value, "seed", 0, &seed));
    def.seed = seed;
    return pal_at_value(value, palpa_make_room(&def, &body->mesh, value->error));
}

static dvec placed(const pal_scene_body *body, dvec point)
{
    double at[3];
    dvec_put(at, 0, dvec_scale(point, body->scale));
    palpa_place_point(body->pose, at, at);
    return dvec_at(at, 0);
}

static void place_course(const pal_scene_body *body, palpa_course *course)
{
    const dvec low = dvec_at(course->min, 0), high = dvec_at(course->max, 0);
    dvec min = placed(body, low), max = min;
    for (int c = 1; c < 8; c++) {
        const dvec corner = placed(
            body, (dvec){c & 1 ? high.x : low.x, c & 2 ? high.y : low.y, c & 4 ? high.z : low.z});
        min = dvec_min(min, corner);
        max = dvec_max(max, corner);
    }
    dvec_put(course->min, 0, min);
    dvec_put(course->max, 0, max);
    dvec_put(course->start, 0, placed(body, dvec_at(course->start, 0)));
    dvec_put(course->goal, 0, placed(body, dvec_at(course->goal, 0)));
}

palpa_status pal_read_course(const pal_value *value, pal_scene_body *body)
{
    static const pal_key keys[] = {{"kind", NULL},      {"opening", NULL}, {"count", NULL},
                                   {"triangles", NULL}, {"seed", NULL},    {0}};
    static const pal_key kinds[] = {[PALPA_SERIAL_WALLS] = {"walls", NULL},
                                    [PALPA_TUNNEL] = {"tunnel", NULL},
                                    [PALPA_BRIDGE] = {"bridge", NULL},
                                    [PALPA_PIPES] = {"pipes", NULL},
                                    [PALPA_DEBRIS] = {"debris", NULL},
                                    [PALPA_ARTERY] = {"artery", NULL},
                                    {0}};
    const pal_value kind = pal_member(value, "kind");
    size_t index = 0;
    PAL_TRY(pal_check_keys(value, keys));
    PAL_TRY(pal_read_choice(&kind, "kind of course", kinds, &index));
    palpa_course_def def = palpa_default_course_def((palpa_course_kind)index);
    size_t seed = def.seed;
    PAL_TRY(pal_read_number(value, "opening", PAL_POSITIVE, &def.opening));
    PAL_TRY(pal_read_count(value, "count", 0, &def.count));
    PAL_TRY(pal_read_count(value, "triangles", 1, &def.triangle_count));
    PAL_TRY(pal_read_count(value, "seed", 0, &seed));
    def.seed = seed;
    body->course = calloc(1, sizeof *body->course);
    if (!body->course)
        return PAL_NO_MEMORY(value->error);
    PAL_TRY(pal_at_value(value, palpa_make_course(&def, body->course, value->error)));
    body->mesh = body->course->mesh;
    body->course->mesh = (palpa_mesh){0};
    place_course(body, body->course);
    return PALPA_OK;
}
