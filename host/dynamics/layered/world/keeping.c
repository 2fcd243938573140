/* Making, keeping, copying, hashing and saving the states of layered bodies. */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "dynamics/jointed/keeping.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/layered/world/troupe.h"
#include "dynamics/snapshot/record.h"
#include "dynamics/ties/store.h"
#include "runtime/float_mode.h"

enum {
    FORCE_SIZE = 28 /* bytes in a snapshot */
};

static size_t order_count(const pal_layered *layered)
{
    return layered->def.skeleton ? layered->def.skeleton->segment_count : 0;
}

static bool make_state(const pal_layered *layered, pal_layered_state *state)
{
    const pal_layer_info *info = pal_describe_layer(layered->layer);
    *state = (pal_layered_state){.bytes = calloc(pal_layer_state_size(layered->layer), 1),
                                 .orders = calloc(order_count(layered) + 1, sizeof(pal_order)),
                                 .moorings = calloc(info->node_count, sizeof(pal_mooring)),
                                 .debts = calloc(info->bone_count, sizeof(pal_debt))};
    return state->bytes && state->orders && state->moorings && state->debts;
}

static void free_state(pal_layered_state *state)
{
    free(state->bytes);
    free(state->orders);
    free(state->moorings);
    free(state->debts);
    free(state->forces.items);
}

/* NULL for NULL. */
static double *copy_of(const double *numbers, size_t count)
{
    double *copy = numbers ? malloc((count + 1) * sizeof *copy) : NULL;
    return copy ? memcpy(copy, numbers, count * sizeof *copy) : NULL;
}

/* Each node is taken to stand on a column of skin that cannot bulge. */
static void measure_skin(pal_layered *layered, const palpa_skin_info *skin)
{
    const pal_layer_def *def = &layered->def;
    const double *points = skin->layer.vertices;
    const double confined = (1 - def->poisson) / ((1 + def->poisson) * (1 - 2 * def->poisson));
    for (size_t t = 0; t < skin->triangle_count; t++) {
        const uint32_t *corners = skin->surface.triangles + 3 * t;
        const dvec first = dvec_at(points, corners[0]);
        const double area = dvec_length(dvec_cross(dvec_sub(dvec_at(points, corners[1]), first),
                                                   dvec_sub(dvec_at(points, corners[2]), first))) /
                            2;
        for (size_t k = 0; k < 3; k++)
            layered->stiffnesses[corners[k]] +=
                (def->youngs ? def->youngs[t] : def->young) * area / 3;
    }
    for (size_t v = 0; v < skin->node_count; v++) {
        const double depth =
            dvec_length(dvec_sub(dvec_at(points, v), dvec_at(points, skin->node_count + v)));
        layered->stiffnesses[v] *= confined / depth;
        layered->depth += depth / (double)skin->node_count;
        layered->skin_mass += pal_describe_layer(layered->layer)->masses[v];
    }
}

palpa_status pal_new_layered(palpa_context *context, const pal_layer_def *def, const double *q,
                             pal_layered **layered)
{
    pal_layered *made = *layered = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    PAL_TRY(pal_create_layer(context, def, &made->layer));
    const palpa_skin_info *skin = palpa_describe_skin(def->skin);
    const pal_layer_info *info = pal_describe_layer(made->layer);
    const palpa_robot_info *robot = def->skeleton ? &def->skeleton->info : &(palpa_robot_info){0};
    made->def = *def;
    made->def.youngs = copy_of(def->youngs, skin->triangle_count);
    made->start_q = copy_of(q, robot->coordinate_count);
    made->points = calloc(info->node_count, sizeof(double[3]));
    made->numbers = calloc(robot->coordinate_count + robot->speed_count + 1, sizeof(double));
    made->stiffnesses = calloc(info->node_count, sizeof(double));
    made->aims = calloc(info->node_count, sizeof *made->aims);
    made->ties = calloc(info->node_count, sizeof *made->ties);
    made->bones = calloc(info->bone_count, sizeof *made->bones);
    made->loads = calloc(info->bone_count, sizeof *made->loads);
    made->burdens = calloc(info->bone_count, sizeof *made->burdens);
    if (!made->def.youngs != !def->youngs || !made->start_q != !q || !made->points ||
        !made->numbers || !made->aims || !made->stiffnesses || !made->ties || !made->bones ||
        !made->loads || !made->burdens || !make_state(made, &made->now) ||
        !make_state(made, &made->kept))
        return PAL_NO_MEMORY(pal_error(context));
    measure_skin(made, skin);
    return PALPA_OK;
}

void pal_free_layered(pal_layered *layered)
{
    if (!layered)
        return;
    pal_destroy_layer(layered->layer);
    palpa_destroy_baker(layered->baker);
    free_state(&layered->now);
    free_state(&layered->kept);
    void *owned[] = {(void *)layered->def.youngs,
                     layered->start_q,
                     layered->points,
                     layered->numbers,
                     layered->aims,
                     layered->stiffnesses,
                     layered->ties,
                     layered->bones,
                     layered->loads,
                     layered->burdens,
                     layered};
    for (size_t i = 0; i < PAL_LENGTH(owned); i++)
        free(owned[i]);
}

static palpa_status copy_state(palpa_world *world, const pal_layered *from, pal_layered_state *to)
{
    const pal_layered_state *now = &from->now;
    const pal_layer_info *info = pal_describe_layer(from->layer);
    pal_save_layer(from->layer, to->bytes);
    memcpy(to->orders, now->orders, order_count(from) * sizeof *to->orders);
    if (now->is_awake) {
        memcpy(to->moorings, now->moorings, info->node_count * sizeof *to->moorings);
        memcpy(to->debts, now->debts, info->bone_count * sizeof *to->debts);
    }
    to->from = now->from, to->to = now->to;
    to->is_awake = now->is_awake;
    to->forces.count = 0;
    return pal_pile_up(world, &to->forces, now->forces.items, now->forces.count,
                       sizeof(pal_node_force));
}

palpa_status pal_keep_layered(const pal_scene *scene)
{
    FOR_EACH_LAYERED (body, scene)
        PAL_TRY(copy_state(body->world, body->layered, &body->layered->kept));
    return PALPA_OK;
}

void pal_note_sleep(pal_scene *scene)
{
    scene->has_shells = false;
    FOR_EACH_LAYERED (body, scene) {
        const bool is_awake = body->layered->now.is_awake;
        body->world->laid_out &= body->is_asleep != is_awake;
        body->is_asleep = !is_awake;
        scene->has_shells |= is_awake;
        if (!is_awake)
            body->soft.now.slowest = body->soft.now.fastest = (dvec){0};
    }
}

void pal_restore_layered(pal_scene *scene)
{
    FOR_EACH_LAYERED (body, scene) {
        pal_layered *layered = body->layered;
        const pal_layered_state given_up = layered->now;
        layered->now = layered->kept;
        layered->kept = given_up;
        pal_restore_layer(layered->layer, layered->now.bytes);
        pal_follow_layer(body);
    }
    pal_note_sleep(scene);
    if (scene->troupe)
        scene->troupe->has_report = scene->troupe->is_ahead = false;
}

bool pal_duplicate_layered(palpa_body *body)
{
    const pal_layered *original = body->layered;
    if (!original)
        return true;
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status =
        pal_new_layered(body->world->context, &original->def, original->start_q, &body->layered);
    if (status == PALPA_OK)
        status = copy_state(body->world, original, &body->layered->now);
    if (status == PALPA_OK)
        status = pal_restore_layer(body->layered->layer, body->layered->now.bytes);
    return pal_leave_default_mode(&callers, status) == PALPA_OK;
}

uint64_t pal_hash_layered(const palpa_body *body, uint64_t hash)
{
    double *points = body->layered->points;
    const size_t size = body->vertex_count * sizeof(double[3]),
                 bones = pal_bone_count(body->layered);
    pal_get_layered_positions(body, points);
    hash = XXH3_64bits_withSeed(points, size, hash);
    pal_get_layered_velocities(body, points);
    hash = XXH3_64bits_withSeed(points, size, hash);
    pal_read_layer_bones(body->layered->layer, body->layered->bones);
    return XXH3_64bits_withSeed(body->layered->bones, bones * sizeof(palpa_link_motion), hash);
}

/* Of all that the body's own fingerprint leaves out. */
static uint64_t fingerprint_of(const palpa_body *body)
{
    const pal_layer_def *def = &body->layered->def;
    const palpa_skin_info *skin = pal_skin_of(body);
    const double settings[] = {def->is_driven, def->core_density, def->young,
                               def->poisson,   def->density,      def->damping,
                               def->viscosity, def->friction,     def->self_contact};
    const struct {
        const void *bytes;
        size_t size;
    } parts[] = {{settings, sizeof settings},
                 {def->youngs, def->youngs ? skin->triangle_count * sizeof(double) : 0},
                 {skin->layer.vertices, skin->layer.vertex_count * sizeof(double[3])},
                 {skin->bones, skin->node_count * sizeof(uint32_t[PALPA_NODE_BONES])},
                 {skin->weights, skin->node_count * sizeof(double[PALPA_NODE_BONES])}};
    const palpa_linkage_def usual = palpa_default_linkage_def();
    uint64_t hash = def->skeleton ? pal_fingerprint_joints(def->skeleton, &usual) : 0;
    for (size_t i = 0; i < PAL_LENGTH(parts); i++)
        hash = XXH3_64bits_withSeed(parts[i].bytes, parts[i].size, hash);
    return hash;
}

static void code_layer(pal_codec *codec, pal_layered *layered, uint8_t *bytes)
{
    pal_save_layer(layered->layer, layered->now.bytes);
    pal_code_bytes(codec, bytes, pal_layer_state_size(layered->layer));
    if (codec->reads && !pal_has_failed(codec))
        pal_code_check(codec,
                       pal_restore_layer(layered->layer, bytes) == PALPA_OK &&
                           pal_restore_layer(layered->layer, layered->now.bytes) == PALPA_OK,
                       "a layered body's state is out of range");
}

static void code_forces(pal_codec *codec, const palpa_body *body, pal_pile *forces)
{
    size_t count = forces->count;
    pal_code_count(codec, &count, FORCE_SIZE);
    if (codec->reads) {
        forces->count = 0;
        codec->lacks_memory |=
            pal_widen_pile(body->world, forces, count, sizeof(pal_node_force)) != PALPA_OK;
        forces->count = pal_has_failed(codec) ? 0 : count;
    }
    FOR_EACH_ITEM (pal_node_force, applied, *forces) {
        pal_code_words(codec, &applied->node, 1);
        pal_code_doubles(codec, applied->force, 3);
        if (!pal_has_failed(codec))
            pal_code_check(codec, applied->node < body->vertex_count, "a force names no vertex");
    }
}

static void code_shell(pal_codec *codec, const palpa_body *body, pal_layered_state *state)
{
    for (pal_mooring *m = state->moorings; m < state->moorings + body->vertex_count; m++) {
        pal_code_vector(codec, &m->place);
        pal_code_vector(codec, &m->pace);
        pal_code_vector(codec, &m->slack);
        pal_code_vector(codec, &m->pull);
        pal_code_doubles(codec, &m->gear, 1);
        pal_code_check(codec, m->gear > 0 && dvec_largest(m->place) <= PALPA_MAX_COORDINATE,
                       "a layered body's surface is out of range");
    }
    for (size_t b = 0; b < pal_bone_count(body->layered); b++) {
        pal_code_vector(codec, &state->debts[b].impulse);
        pal_code_vector(codec, &state->debts[b].moment);
    }
}

void pal_code_layered(pal_codec *codec, const pal_scene *scene)
{
    FOR_EACH_LAYERED (body, scene) {
        pal_layered *layered = body->layered;
        pal_layered_state *state = codec->reads ? &layered->kept : &layered->now;
        const uint64_t own = fingerprint_of(body);
        uint64_t fingerprint = own;
        pal_code_longs(codec, &fingerprint, 1);
        pal_code_check(codec, fingerprint == own,
                       "a layered body has another skin, skeleton or material");
        code_layer(codec, layered, state->bytes);
        for (size_t s = 0; s < order_count(layered); s++)
            pal_code_order(codec, state->orders + s);
        code_forces(codec, body, &state->forces);
        pal_code_pose(codec, &state->from);
        pal_code_pose(codec, &state->to);
        pal_code_flag(codec, &state->is_awake);
        if (state->is_awake)
            code_shell(codec, body, state);
    }
}
