/* The rows of a substep, in islands that share no node. */
#include "dynamics/layered/stage.h"
#include "geometry/sets.h"

static void add_contact(pal_stage *stage, const pal_touch_contact *touch)
{
    skin_row row = {.kind = SKIN_CONTACT,
                    .friction = (float)pal_pair_friction(stage, touch->surfaces)};
    const int second = touch->kind == PALPA_VERTEX_FACE ? 1 : 2;
    for (int k = 0; k < 4; k++) {
        const uint32_t surface = touch->surfaces[k >= second];
        if (surface >= stage->actor_count || !(fabsf(touch->weights[k]) > 0x1p-16f))
            continue;
        row.nodes[row.count] = stage->actors[surface].first_node + touch->vertices[k];
        row.weights[row.count++] = touch->weights[k];
    }
    if (!row.count)
        return;
    const double thickness =
        touch->thickness * pal_pair_thickness(stage, touch->surfaces) / stage->most_thickness;
    const double eased = touch->gap + pal_easing(stage) * (thickness - touch->gap);
    const double least = fmin(thickness, 2 * pal_clearance(stage));
    const double wanted = touch->gap < thickness ? fmax(eased, least) : thickness;
    const vec3 normal = pal_float_point(touch->normal);
    const double side = touch->surfaces[0] < stage->actor_count ? 1 : -1;
    row.breadth = touch->kind == PALPA_VERTEX_FACE ? stage->breadths[touch->surfaces[1]] : 0;
    pal_put_float_point(row.normal, normal);
    pal_put_float_point(row.target, along3(scale3(pal_float_point(touch->carried), side), normal,
                                           wanted - touch->gap));
    stage->loose_rows.items[stage->loose_rows.count] = row;
    stage->loose_sources.items[stage->loose_rows.count++] =
        (pal_row_source){*touch, NULL, {touch->surfaces[0], touch->surfaces[1]}, 0};
}

static void add_tie(pal_stage *stage, uint32_t a, pal_node_tie *tie)
{
    const double compliance = stage->mass_unit / (tie->stiffness * stage->h * stage->h);
    skin_row row = {.kind = SKIN_TIE,
                    .count = 1,
                    .compliance = (float)fmin(compliance, 1e30),
                    .nodes = {stage->actors[a].first_node + tie->node},
                    .weights = {1},
                    .normal = {1}};
    const vec3 anchor =
        along3(vec3_at(tie->anchor), vec3_at(tie->velocity), (stage->to - 1) * stage->advance->dt);
    pal_put_float_point(row.target, pal_on_stage(stage, anchor));
    for (int k = 0; k < 2; k++) {
        stage->loose_rows.items[stage->loose_rows.count] = row;
        stage->loose_sources.items[stage->loose_rows.count++] =
            (pal_row_source){.tie = tie, .surfaces = {a, a}};
        row.kind = SKIN_STOP;
        row.compliance = 0;
    }
}

/* Islands come in the order of their first rows, and each keeps the order of its own. It leaves
 * each node leading to itself again. */
static void sort_into_islands(pal_stage *stage)
{
    const skin_row *rows = stage->loose_rows.items;
    pal_row_source *sources = stage->loose_sources.items;
    const size_t count = stage->loose_rows.count;
    uint32_t *leads = stage->leads, *islands = stage->islands.items, island_count = 0;
    for (size_t r = 0; r < count; r++)
        for (uint32_t k = 1; k < rows[r].count; k++)
            pal_join_sets(leads, rows[r].nodes[0], rows[r].nodes[k]);
    for (size_t r = 0; r < count; r++)
        sources[r].island = pal_set_of(leads, rows[r].nodes[0]);
    /* A lead now holds its island's number, beyond those of the nodes. */
    for (size_t r = 0; r < count; r++) {
        uint32_t *lead = leads + sources[r].island;
        if (*lead < stage->node_count) {
            *lead = stage->node_count + island_count++;
            islands[island_count] = 0;
        }
        sources[r].island = *lead - stage->node_count;
        islands[sources[r].island + 1]++;
    }
    islands[0] = 0;
    for (uint32_t i = 1, total = 0; i <= island_count; i++) {
        const uint32_t size = islands[i];
        islands[i] = total;
        total += size;
    }
    for (size_t r = 0; r < count; r++) {
        const uint32_t place = islands[sources[r].island + 1]++;
        stage->rows.items[place] = rows[r];
        stage->sources.items[place] = sources[r];
        for (uint32_t k = 0; k < rows[r].count; k++)
            leads[rows[r].nodes[k]] = rows[r].nodes[k];
    }
    stage->rows.count = count;
    stage->islands.count = island_count + 1;
}

static palpa_status upload(pal_stage *stage)
{
    palpa_context *context = stage->context;
    pal_stage_buffers *on = &stage->on;
    const size_t room = stage->rows.room;
    PAL_TRY(pal_reserve(context, &on->rows, room * sizeof(skin_row)));
    PAL_TRY(pal_reserve(context, &on->grips, room * sizeof(skin_grip)));
    PAL_TRY(pal_reserve(context, &on->loads, room * sizeof(skin_load)));
    PAL_TRY(pal_reserve(context, &on->islands, (room + 1) * sizeof(uint32_t)));
    PAL_TRY(pal_queue_write(context, on->rows, 0, stage->rows.count * sizeof(skin_row),
                            stage->rows.items));
    return pal_queue_write(context, on->islands, 0, stage->islands.count * sizeof(uint32_t),
                           stage->islands.items);
}

palpa_status pal_make_skin_rows(pal_stage *stage)
{
    const pal_layer_input *inputs = stage->advance->inputs;
    size_t most = stage->touches.count;
    for (uint32_t a = 0; inputs && a < stage->actor_count; a++)
        most += 2 * inputs[a].tie_count;
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->loose_rows, most));
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->loose_sources, most));
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->rows, most));
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->sources, most));
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->loads, most));
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->islands, most + 1));
    stage->loose_rows.count = 0;
    /* Ties come first, so that contacts have the last word. */
    for (uint32_t a = 0; inputs && a < stage->actor_count; a++)
        for (size_t t = 0; t < inputs[a].tie_count; t++)
            add_tie(stage, a, inputs[a].ties + t);
    for (size_t t = 0; t < stage->touches.count; t++)
        add_contact(stage, stage->touches.items + t);
    sort_into_islands(stage);
    return stage->rows.count ? upload(stage) : PALPA_OK;
}
