#include "dynamics/jointed/keeping.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "articulation/linkage_state.h"
#include "dynamics/jointed/jointed.h"
#include "dynamics/ties/store.h"

enum {
    TOUCH_SIZE = 104 /* bytes in a snapshot */
};

static bool make_state(const palpa_robot *robot, pal_jointed_state *state)
{
    state->numbers = calloc(pal_linkage_state_count(robot) + 1, sizeof *state->numbers);
    state->mounts = calloc(robot->segment_count, sizeof *state->mounts);
    state->orders = calloc(robot->segment_count, sizeof *state->orders);
    return state->numbers && state->mounts && state->orders;
}

static void free_state(pal_jointed_state *state)
{
    free(state->numbers);
    free(state->mounts);
    free(state->orders);
    free(state->touches.items);
}

palpa_status pal_new_jointed(palpa_world *world, const palpa_robot *robot,
                             const palpa_linkage_def *def, palpa_jointed_body **jointed)
{
    palpa_error *error = pal_error(world->context);
    palpa_jointed_body *made = *jointed = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(error);
    *made = (palpa_jointed_body){
        .world = world,
        .robot = robot,
        .def = *def,
        .bodies = calloc(robot->segment_count, sizeof(palpa_body *)),
        .drives = calloc(robot->segment_count, sizeof(pal_drive)),
        .start = calloc(pal_linkage_state_count(robot) + 1, sizeof(double)),
        .before = calloc(robot->info.def.link_count, sizeof(palpa_link_motion)),
        .after = calloc(robot->info.def.link_count, sizeof(palpa_link_motion))};
    if (!made->bodies || !made->drives || !made->start || !made->before || !made->after ||
        !make_state(robot, &made->now) || !make_state(robot, &made->kept))
        return PAL_NO_MEMORY(error);
    return palpa_create_linkage(robot, def, &made->linkage, error);
}

void pal_free_jointed(palpa_jointed_body *jointed)
{
    if (!jointed)
        return;
    palpa_destroy_linkage(jointed->linkage);
    free_state(&jointed->now);
    free_state(&jointed->kept);
    free(jointed->bodies);
    free(jointed->drives);
    free(jointed->start);
    free(jointed->before);
    free(jointed->after);
    free(jointed->loads.items);
    free(jointed->contacts.items);
    free(jointed);
}

void pal_enlist_jointed(palpa_jointed_body *jointed)
{
    palpa_jointed_body **end = &pal_scene_of(jointed->first)->jointed;
    while (*end)
        end = &(*end)->next;
    *end = jointed;
}

void pal_free_all_jointed(pal_scene *scene)
{
    while (scene->jointed) {
        palpa_jointed_body *jointed = scene->jointed;
        scene->jointed = jointed->next;
        pal_free_jointed(jointed);
    }
}

static palpa_status copy_state(palpa_jointed_body *from, pal_jointed_state *to)
{
    const size_t count = from->robot->segment_count;
    pal_save_linkage(from->linkage, to->numbers);
    memcpy(to->mounts, from->now.mounts, count * sizeof *to->mounts);
    memcpy(to->orders, from->now.orders, count * sizeof *to->orders);
    to->touches.count = 0;
    return pal_pile_up(from->world, &to->touches, from->now.touches.items, from->now.touches.count,
                       sizeof(pal_link_touch));
}

palpa_status pal_keep_jointed(const pal_scene *scene)
{
    FOR_EACH_JOINTED (jointed, scene)
        PAL_TRY(copy_state(jointed, &jointed->kept));
    return PALPA_OK;
}

void pal_restore_jointed(const pal_scene *scene)
{
    palpa_error unused;
    FOR_EACH_JOINTED (jointed, scene) {
        const pal_jointed_state given_up = jointed->now;
        jointed->now = jointed->kept;
        jointed->kept = given_up;
        pal_restore_linkage(jointed->linkage, jointed->now.numbers, &unused);
    }
}

static void adopt_bodies(palpa_jointed_body *copy, const palpa_jointed_body *original,
                         palpa_body *body)
{
    copy->first = body;
    for (size_t s = 0; s < copy->robot->segment_count; s++) {
        if (!original->bodies[s])
            continue;
        copy->bodies[s] = body;
        copy->drives[s] = original->drives[s];
        body->rigid.jointed = copy;
        body->rigid.drive = body->rigid.drive ? copy->drives + s : NULL;
        body = body->next;
    }
}

palpa_status pal_copy_jointed(pal_scene *to, const pal_scene *from)
{
    FOR_EACH_JOINTED (original, from) {
        palpa_jointed_body *copy = NULL;
        palpa_status status =
            pal_new_jointed(original->world, original->robot, &original->def, &copy);
        if (status == PALPA_OK)
            status = copy_state(original, &copy->now);
        if (status == PALPA_OK)
            status = pal_restore_linkage(copy->linkage, copy->now.numbers,
                                         pal_error(original->world->context));
        if (status != PALPA_OK) {
            pal_free_jointed(copy);
            return status;
        }
        memcpy(copy->name, original->name, sizeof copy->name);
        copy->size = original->size;
        adopt_bodies(copy, original, pal_body_at(to, original->first->rank));
        pal_enlist_jointed(copy);
    }
    return PALPA_OK;
}

uint64_t pal_hash_jointed(const pal_scene *scene, uint64_t hash)
{
    FOR_EACH_JOINTED (jointed, scene) {
        const palpa_robot_info *info = &jointed->robot->info;
        double *numbers = jointed->start;
        palpa_read_linkage_state(jointed->linkage, numbers, numbers + info->coordinate_count);
        hash = XXH3_64bits_withSeed(
            numbers, (info->coordinate_count + info->speed_count) * sizeof *numbers, hash);
    }
    return hash;
}

void pal_drop_touches(const pal_scene *scene)
{
    FOR_EACH_JOINTED (jointed, scene)
        jointed->now.touches.count = 0;
}

static uint64_t mix(uint64_t hash, const double *numbers, size_t count)
{
    return XXH3_64bits_withSeed(numbers, count * sizeof *numbers, hash);
}

uint64_t pal_fingerprint_joints(const palpa_robot *model, const palpa_linkage_def *def)
{
    const palpa_robot_def *robot = &model->info.def;
    uint64_t hash = mix(0, (double[]){(double)def->active, def->tolerance, robot->frees_mimics}, 3);
    hash = mix(mix(hash, def->pose.position, 3), def->pose.rotation, 4);
    for (const palpa_link_def *link = robot->links; link < robot->links + robot->link_count;
         link++) {
        const palpa_joint_def *j = &link->joint;
        const double settings[] = {link->parent,  link->mass,   j->type,       j->lower, j->upper,
                                   j->max_effort, j->max_speed, j->stiffness,  j->rest,  j->damping,
                                   j->friction,   j->mimics,    j->multiplier, j->offset};
        hash = mix(mix(hash, settings, PAL_LENGTH(settings)), j->axis, 3);
        hash = mix(mix(hash, j->origin.position, 3), j->origin.rotation, 4);
        hash = mix(mix(hash, link->center, 3), link->inertia, 6);
    }
    return hash;
}

static void code_mount(pal_codec *codec, pal_mount *mount)
{
    for (size_t k = 0; k < 2; k++) {
        pal_code_vector(codec, mount->borne + k);
        pal_code_vector(codec, mount->owed + k);
        pal_code_vector(codec, mount->pace + k);
    }
    pal_code_doubles(codec, &mount->gear, 1);
    pal_code_bound(codec, &mount->age);
    pal_code_flag(codec, &mount->is_pushed);
    pal_code_check(codec, mount->gear >= 1, "a link's stiffness is out of range");
}

static bool is_touch_of(const palpa_jointed_body *jointed, const pal_scene *scene,
                        const pal_link_touch *touch)
{
    if (touch->ranks[0] >= pal_body_count(scene) || touch->ranks[1] >= pal_body_count(scene))
        return false;
    const palpa_body *link = pal_body_at(scene, touch->ranks[0]);
    return link->rigid.jointed == jointed && pal_stops(link, pal_body_at(scene, touch->ranks[1]));
}

static void code_touches(pal_codec *codec, const palpa_jointed_body *jointed,
                         const pal_scene *scene, pal_pile *touches)
{
    size_t count = touches->count;
    pal_code_count(codec, &count, TOUCH_SIZE);
    if (codec->reads) {
        touches->count = 0;
        codec->lacks_memory |=
            pal_widen_pile(jointed->world, touches, count, sizeof(pal_link_touch)) != PALPA_OK;
        touches->count = pal_has_failed(codec) ? 0 : count;
    }
    FOR_EACH_ITEM (pal_link_touch, touch, *touches) {
        pal_code_words(codec, touch->ranks, 2);
        dvec *vectors[] = {touch->points, touch->points + 1, &touch->normal, &touch->force};
        for (size_t k = 0; k < PAL_LENGTH(vectors); k++)
            pal_code_vector(codec, vectors[k]);
        if (codec->reads && !pal_has_failed(codec))
            pal_code_check(codec, is_touch_of(jointed, scene, touch), "a contact names no link");
    }
}

/* Tries the numbers, and leaves the linkage as it was. */
static bool are_sound(palpa_jointed_body *jointed, const double *numbers)
{
    palpa_error unused;
    pal_save_linkage(jointed->linkage, jointed->start);
    return pal_restore_linkage(jointed->linkage, numbers, &unused) == PALPA_OK &&
           pal_restore_linkage(jointed->linkage, jointed->start, &unused) == PALPA_OK;
}

void pal_code_jointed(pal_codec *codec, const pal_scene *scene)
{
    FOR_EACH_JOINTED (jointed, scene) {
        pal_jointed_state *state = codec->reads ? &jointed->kept : &jointed->now;
        const uint64_t own = pal_fingerprint_joints(jointed->robot, &jointed->def);
        uint64_t fingerprint = own;
        pal_code_longs(codec, &fingerprint, 1);
        pal_code_check(codec, fingerprint == own,
                       "a jointed body has other joints, masses or settings");
        if (!codec->reads)
            pal_save_linkage(jointed->linkage, state->numbers);
        pal_code_doubles(codec, state->numbers, pal_linkage_state_count(jointed->robot));
        if (codec->reads && !pal_has_failed(codec))
            pal_code_check(codec, are_sound(jointed, state->numbers), "joints are out of range");
        for (size_t s = 0; s < jointed->robot->segment_count; s++) {
            code_mount(codec, state->mounts + s);
            pal_code_order(codec, state->orders + s);
        }
        code_touches(codec, jointed, scene, &state->touches);
    }
}
