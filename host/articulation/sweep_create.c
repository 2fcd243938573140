/* Creating a sweeper. */
#include <stdlib.h>

#include "articulation/sweep.h"
#include "runtime/float_mode.h"

enum {
    /* Past this many joints, the bound on float32's error would hide what is near a link. */
    DEEPEST_ON_DEVICE = 64,
    MOST_MARCHES = 16384,    /* in a launch */
    MOST_SEGMENTS = 1 << 18, /* of all those marches */
    MOST_SLICES = 1 << 14    /* of one march in a launch, times its parts */
};

/* These are in the parts' mean half width: how far joints may slide, before rounding is as wide as
 * a part; and the bend of a slice. */
#define RANGE 0x1p17
#define BEND_SHARE 0.15

palpa_sweeper_def palpa_default_sweeper_def(void)
{
    return (palpa_sweeper_def){.size = sizeof(palpa_sweeper_def), .self = true};
}

static palpa_status check_object(palpa_context *context, const palpa_sweeper_def *def, size_t i)
{
    const palpa_object *o = def->objects + i;
    if (!o->mesh || o->mesh->context != context)
        return PAL_REFUSE(context, "its mesh %s",
                          o->mesh ? "belongs to another context" : "is NULL");
    if (o->groups || o->ignores || o->self || o->masks.count || o->excluded.count ||
        o->start.count || o->end.count || o->end_pose)
        return PAL_REFUSE(context, "a sweeper takes only its `mesh` and its `pose`; `allowed` "
                                   "leaves pairs out, and `holders` makes an object move");
    if (def->holders && def->holders[i] != PALPA_NO_LINK &&
        def->holders[i] >= def->robot->info.def.link_count)
        return PAL_REFUSE(context, "its holder is link %u, but there are %zu, numbered from 0",
                          def->holders[i], def->robot->info.def.link_count);
    pal_placement placement;
    double largest = 0;
    return pal_place_hierarchy(o->mesh, o->pose, "its pose", &placement, &largest);
}

static palpa_status check_def(palpa_context *context, const palpa_sweeper_def *def)
{
    PAL_TRY(pal_check_size(pal_error(context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_sweeper_def()"));
    if (!def->robot || (def->object_count && !def->objects))
        return PAL_REFUSE(context, "the sweeper's %s is NULL", def->robot ? "objects" : "robot");
    if (def->object_count > PALPA_MAX_OBJECTS)
        return PAL_REFUSE(context, "%zu objects are more than the limit of %u", def->object_count,
                          PALPA_MAX_OBJECTS);
    const double clearances[2] = {def->clearance, def->self_clearance};
    for (int i = 0; i < 2; i++)
        if (!(clearances[i] >= 0 && clearances[i] <= PALPA_MAX_COORDINATE))
            return PAL_REFUSE(context, "%sclearance is %g, but must be from 0 to %g",
                              i ? "self_" : "", clearances[i], PALPA_MAX_COORDINATE);
    for (size_t i = 0; i < def->object_count; i++) {
        const palpa_status status = check_object(context, def, i);
        if (status != PALPA_OK)
            return PAL_FAIL(pal_error(context), status, "object %zu: %s", i,
                            pal_error(context)->message);
    }
    return def->reference
               ? pal_check_coordinates(def->robot, def->reference, "reference", pal_error(context))
               : PALPA_OK;
}

/* Those that are held, or those that are not. Returns the new count of sources. */
static uint list_objects(palpa_sweeper *s, const palpa_sweeper_def *def, bool held, uint count)
{
    for (uint32_t i = 0; i < def->object_count; i++) {
        const palpa_object *o = def->objects + i;
        const uint32_t link = def->holders ? def->holders[i] : PALPA_NO_LINK;
        if (held != (link != PALPA_NO_LINK) || o->mesh->info.triangle_count == 0)
            continue;
        const palpa_pose none = palpa_pose_at(0, 0, 0);
        s->sources[count++] =
            (pal_sweep_source){link, i,
                               .pose = pal_compose_poses(held ? s->robot->seats[link].pose : none,
                                                         o->pose ? *o->pose : none)};
    }
    return count;
}

static pal_tree_shape tree_over(uint count)
{
    uint first_leaf = 1;
    while ((PAL_WIDTH - 1) * first_leaf + 1 < count)
        first_leaf = PAL_WIDTH * first_leaf + 1;
    return (pal_tree_shape){first_leaf,
                            (uint)pal_blocks(first_leaf + count - 1, PAL_WIDTH) + !count};
}

static void list_parts(palpa_sweeper *s, const palpa_sweeper_def *def)
{
    const palpa_robot *robot = s->robot;
    pal_sweep_plan *plan = &s->plan;
    for (uint32_t i = 0; i < robot->segment_count; i++) {
        const pal_segment *segment = robot->segments + i;
        s->joints[i] = (pal_sweep_joint){segment->parent, segment->end,
                                         1 + (i ? s->joints[segment->parent].depth : 0)};
        plan->is_posed |= s->joints[i].depth > DEEPEST_ON_DEVICE;
        for (uint32_t k = 0; k < segment->member_count; k++) {
            const uint32_t link = robot->members[segment->first_member + k];
            s->sources[plan->moving_count++] =
                (pal_sweep_source){link, PALPA_NO_OBJECT, .pose = robot->seats[link].pose};
        }
    }
    plan->moving_count = list_objects(s, def, true, plan->moving_count);
    plan->exposed_end = plan->moving_count;
    plan->still_count = list_objects(s, def, false, plan->moving_count) - plan->moving_count;
    plan->moving_tree = tree_over(def->self ? plan->moving_count : 0);
    plan->still_tree = tree_over(plan->still_count);
}

static void size_launches(palpa_sweeper *s)
{
    pal_sweep_plan *plan = &s->plan;
    double sizes = 0;
    for (const pal_sweep_part *part = s->parts; part < s->parts + plan->moving_count; part++) {
        s->reach = fmax(s->reach, part->reach);
        sizes += ((double)part->halves[0] + part->halves[1] + part->halves[2]) / 3;
    }
    /* Parts that are mere points have no size to go by. */
    plan->bend = sizes > 0 ? (float)(BEND_SHARE * sizes / plan->moving_count) : INFINITY;
    s->range = fmin(RANGE * (plan->bend / BEND_SHARE), PALPA_MAX_COORDINATE);
    plan->most_slices = plan->is_posed ? 1 : MOST_SLICES / (plan->moving_count + 1) + 1;
    const size_t room = MOST_SEGMENTS / ((size_t)plan->segment_count + plan->moving_count) + 1;
    s->most_room = room < MOST_MARCHES ? room : MOST_MARCHES;
}

static palpa_status fill_sweeper(palpa_sweeper *s, const palpa_sweeper_def *def)
{
    const size_t segments = def->robot->segment_count;
    const size_t parts = def->robot->info.def.link_count + def->object_count;
    s->robot = def->robot;
    s->clearance = def->clearance;
    s->self_clearance = def->self_clearance;
    s->plan = (pal_sweep_plan){.segment_count = (uint)segments,
                               .clearance = (float)def->clearance,
                               .self_clearance = (float)def->self_clearance,
                               .self = def->self};
    s->meshes = calloc(parts, sizeof *s->meshes);
    s->sources = calloc(parts, sizeof *s->sources);
    s->parts = calloc(parts, sizeof *s->parts);
    s->joints = calloc(segments, sizeof *s->joints);
    s->courses = calloc(segments, sizeof *s->courses);
    s->rounded = calloc(segments, sizeof *s->rounded);
    for (int when = 0; when < 2; when++)
        s->poses[when] = calloc(segments, sizeof(palpa_pose));
    if (!s->meshes || !s->sources || !s->parts || !s->joints || !s->courses || !s->rounded ||
        !s->poses[0] || !s->poses[1])
        return PAL_NO_MEMORY(pal_error(s->context));

    list_parts(s, def);
    PAL_TRY(pal_upload(s->context, &s->device.joints, segments * sizeof *s->joints, s->joints));
    PAL_TRY(pal_pool_sweep_meshes(s, def->objects));
    size_launches(s);
    PAL_TRY(pal_prepare_kernels(s->context, pal_robot_sweep_kernels));
    return pal_exclude_pairs(s, def);
}

static palpa_status create(palpa_context *context, const palpa_sweeper_def *def,
                           palpa_sweeper **sweeper)
{
    PAL_TRY(check_def(context, def));
    palpa_sweeper *s = calloc(1, sizeof *s);
    if (!s)
        return PAL_NO_MEMORY(pal_error(context));
    s->context = context;
    const palpa_status status = fill_sweeper(s, def);
    if (status == PALPA_OK)
        *sweeper = s;
    else
        palpa_destroy_sweeper(s);
    return status;
}

palpa_status palpa_create_sweeper(palpa_context *context, const palpa_sweeper_def *def,
                                  palpa_sweeper **sweeper)
{
    if (sweeper)
        *sweeper = NULL;
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!sweeper)
        return PAL_REFUSE(context, "the place for the new sweeper is NULL");
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, create(context, def, sweeper));
}

void palpa_destroy_sweeper(palpa_sweeper *s)
{
    if (!s)
        return;
    pal_buffer *buffers[] = {&s->device.parts,        &s->device.joints,      &s->device.excluded,
                             &s->device.still_boxes,  &s->device.nodes,       &s->device.boxes,
                             &s->device.corners,      &s->device.names,       &s->device.vertices,
                             &s->device.courses,      &s->device.given,       &s->device.stances,
                             &s->device.moving_boxes, &s->device.clear_until, &s->device.marches,
                             &s->device.suspects};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(s->context, buffers[i]);
    for (size_t i = 0; i < s->mesh_count; i++) {
        free(s->meshes[i].copies[0]);
        free(s->meshes[i].copies[1]);
        free(s->meshes[i].wholes);
    }
    void *arrays[] = {s->meshes,  s->sources,  s->parts,        s->joints,    s->touching,
                      s->courses, s->rounded,  s->poses[0],     s->poses[1],  s->jobs,
                      s->marches, s->suspects, s->sent_courses, s->sent_poses};
    for (size_t i = 0; i < PAL_LENGTH(arrays); i++)
        free(arrays[i]);
    free(s);
}
