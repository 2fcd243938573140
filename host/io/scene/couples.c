/* The keys that name two bodies: `ignore` and `attachments`. */
#include <stdlib.h>

#include "io/scene/read.h"
#include "palpa/tie.h"

palpa_status pal_read_body_name(const pal_value *name, const palpa_scene *scene, size_t *index)
{
    if (!json_is_string(name->json))
        return PAL_EXPECT(name, "the name of a body");
    pal_key *names = calloc(scene->body_count + 1, sizeof *names);
    if (!names)
        return PAL_NO_MEMORY(name->error);
    for (size_t b = 0; b < scene->body_count; b++)
        names[b].name = scene->bodies[b].name;
    const palpa_status status = pal_read_choice(name, "body", names, index);
    free(names);
    return status;
}

static palpa_status check_pair(const pal_value *second, const pal_scene_couple *couple)
{
    const uint32_t *links = couple->links;
    if (couple->bodies[0] != couple->bodies[1] ||
        (links[0] != links[1] && links[0] != PALPA_NO_LINK && links[1] != PALPA_NO_LINK))
        return PALPA_OK;
    return PAL_REFUSE(second, "the two bodies must differ; for one body's contact with itself, see "
                              "its \"self_contact\"");
}

static const palpa_robot *jointed_robot(const pal_scene_body *body)
{
    return body->type == PALPA_JOINTED ? body->robot : NULL;
}

/* A body's name, or one of its links. */
static palpa_status read_part(const pal_value *value, const palpa_scene *scene, size_t *body,
                              uint32_t *link)
{
    static const pal_key keys[] = {{"body", NULL}, {"link", NULL}, {0}};
    if (!json_is_object(value->json))
        return pal_read_body_name(value, scene, body);
    const pal_value name = pal_member(value, "body"), link_name = pal_member(value, "link");
    PAL_TRY(pal_check_keys(value, keys));
    PAL_TRY(pal_read_body_name(&name, scene, body));
    const palpa_robot *robot = jointed_robot(&scene->bodies[*body]);
    if (link_name.json && !robot)
        return PAL_REFUSE(&link_name, "the body is not articulated, and so has no links");
    return link_name.json ? pal_read_link_name(&link_name, robot, false, link) : PALPA_OK;
}

static palpa_status read_ignored(const pal_value *value, const palpa_scene *scene,
                                 pal_scene_couple *couple)
{
    if (json_array_size(value->json) != 2)
        return PAL_EXPECT(value, "a list of two bodies' names");
    const pal_value parts[2] = {pal_item(value, 0), pal_item(value, 1)};
    for (size_t k = 0; k < 2; k++)
        PAL_TRY(read_part(parts + k, scene, couple->bodies + k, couple->links + k));
    return check_pair(parts + 1, couple);
}

/* A skin merges the repeated points of its mesh, and drops the unused ones. */
static palpa_status find_node(const pal_value *item, const palpa_skin *skin, uint32_t *vertex)
{
    const palpa_skin_info *info = palpa_describe_skin(skin);
    if (*vertex >= info->vertex_count || info->nodes[*vertex] == PALPA_NO_NODE)
        return PAL_REFUSE(item, "the surface of the body's mesh has no vertex %u", *vertex);
    *vertex = info->nodes[*vertex];
    return PALPA_OK;
}

/* `skin` may be NULL. */
static palpa_status read_vertices(const pal_value *list, const palpa_skin *skin,
                                  palpa_array *vertices)
{
    const size_t count = json_array_size(list->json);
    if (count == 0)
        return PAL_EXPECT(list, "a list of at least one vertex's number");
    uint32_t *numbers = calloc(count, sizeof *numbers);
    if (!numbers)
        return PAL_NO_MEMORY(list->error);
    *vertices = (palpa_array){.data = numbers, .count = count, .type = PALPA_UINT32};
    for (size_t i = 0; i < count; i++) {
        const pal_value item = pal_item(list, i);
        const double v = json_number_value(item.json);
        if (!json_is_number(item.json) || !(v >= 0 && v < UINT32_MAX && v == floor(v)))
            return PAL_EXPECT(&item, "a vertex's number, from 0");
        numbers[i] = (uint32_t)v;
        PAL_TRY(skin ? find_node(&item, skin, numbers + i) : PALPA_OK);
    }
    return PALPA_OK;
}

static palpa_status read_link(const pal_value *owner, const palpa_scene *scene,
                              pal_scene_couple *couple)
{
    const pal_value name = pal_member(owner, "link");
    const palpa_robot *first = jointed_robot(&scene->bodies[couple->bodies[0]]),
                      *second = jointed_robot(&scene->bodies[couple->bodies[1]]);
    if (first && second)
        return PAL_REFUSE(owner, "only one of the two bodies may be articulated");
    if (!first && !second)
        return name.json
                   ? PAL_REFUSE(&name, "neither body is articulated, and so neither has links")
                   : PALPA_OK;
    PAL_TRY(pal_require(owner, "link"));
    return pal_read_link_name(&name, first ? first : second, false, &couple->links[first ? 0 : 1]);
}

static palpa_status read_attachment(const pal_value *value, const palpa_scene *scene,
                                    pal_scene_couple *couple)
{
    static const pal_key keys[] = {
        {"body", NULL}, {"to", NULL},     {"vertices", NULL}, {"min", NULL},
        {"max", NULL},  {"within", NULL}, {"link", NULL},     {0}};
    const pal_value vertices = pal_member(value, "vertices"),
                    names[2] = {pal_member(value, "body"), pal_member(value, "to")};
    couple->tie = palpa_default_tie_def();
    PAL_TRY(pal_check_keys(value, keys));
    for (size_t k = 0; k < 2; k++)
        PAL_TRY(pal_read_body_name(names + k, scene, couple->bodies + k));
    PAL_TRY(check_pair(names + 1, couple));
    PAL_TRY(read_link(value, scene, couple));
    PAL_TRY(pal_read_numbers(value, "min", 3, couple->tie.min));
    PAL_TRY(pal_read_numbers(value, "max", 3, couple->tie.max));
    PAL_TRY(pal_read_number(value, "within", PAL_NOT_NEGATIVE, &couple->tie.within));
    const palpa_skin *skin = scene->bodies[couple->bodies[0]].skin;
    return vertices.json ? read_vertices(&vertices, skin, &couple->tie.vertices) : PALPA_OK;
}

palpa_status pal_read_couples(const pal_value *root, palpa_scene *scene)
{
    const pal_value lists[2] = {pal_member(root, "attachments"), pal_member(root, "ignore")};
    scene->attachment_count = json_array_size(lists[0].json);
    scene->couples = calloc(scene->attachment_count + json_array_size(lists[1].json) + 1,
                            sizeof *scene->couples);
    if (!scene->couples)
        return PAL_NO_MEMORY(root->error);
    for (size_t k = 0; k < 2; k++) {
        if (lists[k].json && !json_is_array(lists[k].json))
            return PAL_EXPECT(lists + k, "a list, in [ ]");
        for (size_t i = 0; i < json_array_size(lists[k].json); i++) {
            const pal_value value = pal_item(lists + k, i);
            pal_scene_couple *couple = scene->couples + scene->couple_count++;
            couple->links[0] = couple->links[1] = PALPA_NO_LINK;
            PAL_TRY((k ? read_ignored : read_attachment)(&value, scene, couple));
        }
    }
    return PALPA_OK;
}

/* The body itself, or that of a link, which may be NULL. */
static palpa_body *part_of(const pal_running_body *running, size_t link)
{
    return running->jointed ? palpa_link_body(running->jointed, (uint32_t)link) : running->body;
}

static palpa_status ignore_all(const palpa_scene *scene, const pal_running_body *running,
                               const pal_scene_couple *couple)
{
    const size_t *bodies = couple->bodies;
    size_t firsts[2], counts[2];
    for (size_t k = 0; k < 2; k++) {
        const palpa_robot *robot = jointed_robot(&scene->bodies[bodies[k]]);
        const bool is_whole = couple->links[k] == PALPA_NO_LINK;
        firsts[k] = is_whole ? 0 : couple->links[k];
        counts[k] = robot && is_whole ? palpa_describe_robot(robot)->def.link_count : 1;
    }
    for (size_t i = 0; i < counts[0] * counts[1]; i++) {
        palpa_body *body = part_of(running + bodies[0], firsts[0] + i / counts[1]),
                   *other = part_of(running + bodies[1], firsts[1] + i % counts[1]);
        if (body && other && body != other)
            PAL_TRY(palpa_ignore_pair(body, other, true));
    }
    return PALPA_OK;
}

palpa_status pal_join_couples(const palpa_scene *scene, palpa_context *context,
                              const pal_running_body *running, palpa_error *error)
{
    for (size_t i = 0; i < scene->couple_count; i++) {
        const pal_scene_couple *couple = scene->couples + i;
        if (i >= scene->attachment_count) {
            PAL_TRY(pal_relay(context, ignore_all(scene, running, couple), error));
            continue;
        }
        palpa_body *body = part_of(running + couple->bodies[0], couple->links[0]),
                   *other = part_of(running + couple->bodies[1], couple->links[1]);
        if (!body || !other)
            return PAL_FAIL(
                error, PALPA_INVALID_ARGUMENT,
                "attachments[%zu]: the link has no surface, nor is it fixed to one that has", i);
        const palpa_status status = palpa_tie_bodies(body, other, &couple->tie, NULL);
        if (status != PALPA_OK)
            return PAL_FAIL(error, status, "attachments[%zu]: %s", i,
                            palpa_context_message(context));
    }
    return PALPA_OK;
}

void pal_free_couples(palpa_scene *scene)
{
    for (size_t i = 0; i < scene->couple_count; i++)
        free(scene->couples[i].tie.vertices.data);
    free(scene->couples);
}
