/* Clears a skin that starts a little within another surface. It is drawn in to half its depth, and
 * then each node comes out again as far as it is free. */
#include "dynamics/layered/stage.h"

#define MOST_ROUNDS 32
#define DRAWN_IN 0.5

typedef struct seating {
    pal_stage *stage;
    float *shares; /* of the way back out, for each node */
} seating;

/* How a node is drawn in, in the skin's axes. */
static vec3 retreat_of(const pal_layer *layer, size_t node)
{
    if (layer->is_seated)
        return zero3();
    const vec3 fibre = pal_fibre_of(layer, node);
    const double sunk =
        dot3(pal_float_point(layer->displacements + 3 * node), fibre) / dot3(fibre, fibre);
    return scale3(fibre, greater(DRAWN_IN - sunk, 0));
}

static palpa_status try_shares(const seating *s, pal_touch_contacts *hits)
{
    pal_stage *stage = s->stage;
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
        for (size_t i = 0; i < a->layer->info.node_count; i++) {
            const pal_node_frame f = pal_frame_node(a->layer, i);
            const vec3 own = pal_float_point(a->layer->displacements + 3 * i);
            const size_t node = a->first_node + i;
            for (int end = 0; end < 2; end++) {
                const vec3 lift =
                    along3(own, retreat_of(a->layer, i), end ? 1 - s->shares[node] : 1);
                pal_put_float_point(stage->quads[end] + 4 * node,
                                    pal_on_stage(stage, add3(f.point, turn_vector(f.turn, lift))));
            }
        }
    const size_t size = 4 * sizeof(float) * stage->node_count;
    PAL_TRY(pal_write(stage->context, stage->on.starts, 0, size, stage->quads[0]));
    PAL_TRY(pal_write(stage->context, stage->on.ends, 0, size, stage->quads[1]));
    return pal_guard_touches(stage->touch, (pal_touch_move){stage->on.starts, stage->on.ends},
                             (float)(stage->most_thickness / stage->unit),
                             (float)(2 * pal_clearance(stage)), hits);
}

/* Holds each node back to its earliest hit. Returns whether any was. */
static bool hold_back(const seating *s, pal_touch_contacts hits)
{
    pal_stage *stage = s->stage;
    float *times = stage->quads[0];
    bool has_held = false;
    for (size_t i = 0; i < stage->node_count; i++)
        times[i] = 1;
    for (const pal_touch_contact *hit = hits.contacts; hit < hits.contacts + hits.count; hit++)
        for (int k = 0; k < 4 && hit->time > 0; k++) {
            const uint32_t surface = hit->surfaces[k >= (hit->kind == PALPA_VERTEX_FACE ? 1 : 2)];
            if (surface >= stage->actor_count || stage->actors[surface].layer->is_seated)
                continue;
            float *time = times + stage->actors[surface].first_node + hit->vertices[k];
            *time = fminf(*time, 0.99f * hit->time);
            has_held = true;
        }
    for (size_t i = 0; i < stage->node_count; i++)
        s->shares[i] *= times[i];
    return has_held;
}

static palpa_status seat(const seating *s)
{
    pal_stage *stage = s->stage;
    pal_set_scene(stage, 0, 0);
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        pal_carry_bones(a->layer);
        for (uint32_t b = 0; b < a->layer->bone_count; b++)
            stage->bones[a->first_bone + b].start = a->layer->bones[b].carriage;
        pal_pose_bones(stage, a);
    }
    for (size_t i = 0; i < stage->node_count; i++)
        s->shares[i] = 1;
    pal_touch_contacts hits;
    int round = 0;
    do
        PAL_TRY(try_shares(s, &hits));
    while (hold_back(s, hits) && ++round < MOST_ROUNDS);
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        pal_layer *layer = a->layer;
        for (size_t i = 0; i < layer->info.node_count; i++) {
            float *displacement = layer->displacements + 3 * i;
            pal_put_float_point(displacement,
                                along3(pal_float_point(displacement), retreat_of(layer, i),
                                       1 - s->shares[a->first_node + i]));
        }
        layer->is_seated = true;
    }
    return PALPA_OK;
}

palpa_status pal_seat_layers(pal_stage *stage)
{
    bool are_seated = true;
    for (uint32_t a = 0; a < stage->actor_count; a++)
        are_seated &= stage->actors[a].layer->is_seated;
    if (are_seated)
        return PALPA_OK;
    const seating s = {stage, calloc(stage->node_count + 1, sizeof(float))};
    const palpa_status status = s.shares ? seat(&s) : PAL_NO_MEMORY(pal_error(stage->context));
    free(s.shares);
    return status;
}
