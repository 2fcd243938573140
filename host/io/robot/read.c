#include <stdlib.h>

#include "io/robot/urdf.h"
#include "io/text.h"
#include "runtime/error.h"
#include "runtime/float_mode.h"

palpa_robot_file_def palpa_default_robot_file_def(void)
{
    return (palpa_robot_file_def){.size = sizeof(palpa_robot_file_def)};
}

void pal_note_oddity(pal_urdf *urdf, pal_oddity kind, const char *name)
{
    if (urdf->oddities[kind].count++ == 0)
        snprintf(urdf->oddities[kind].first, sizeof urdf->oddities[kind].first, "%.255s", name);
}

static void report_oddities(const pal_urdf *urdf)
{
    static const char *const texts[PAL_ODDITY_COUNT][2] = {
        [PAL_NO_MASS] = {"link", "a shape but no mass; a density would give one, for dynamics"},
        [PAL_NO_MOMENTS] = {"link", "a mass but no rotational inertia"},
        [PAL_UNREAL_MOMENTS] = {"link", "one moment of inertia is more than the other two "
                                        "together, as in no real body; it is used as it is"},
        [PAL_VISUAL_SHAPE] = {"link", "no <collision>, so <visual> gives the shape"},
        [PAL_GUESSED_PATH] = {"mesh", "taken in place of a file that is not where the URDF says"},
        [PAL_NO_LIMITS] = {"joint", "no <limit>, so no bounds"},
        [PAL_NO_RANGE] = {"joint", "lower equals upper, which leaves no room to move"},
        [PAL_UNKNOWN_EXCLUSION] = {"link", "named in the SRDF but not here, and so ignored"}};
    const palpa_warnings to = urdf->def->warnings;
    for (size_t kind = 0; to.report && kind < PAL_ODDITY_COUNT; kind++) {
        const size_t count = urdf->oddities[kind].count;
        char more[48] = "";
        if (count == 0)
            continue;
        if (count > 1)
            snprintf(more, sizeof more, " and %zu more", count - 1);
        palpa_error warning;
        pal_set_message(&warning, "%s: %s \"%s\"%s: %s", urdf->xml.in.path, texts[kind][0],
                        urdf->oddities[kind].first, more, texts[kind][1]);
        to.report(to.user, warning.message);
    }
}

static void read_surfaces(pal_urdf *urdf, const pal_element **elements)
{
    pal_robot_xml *xml = &urdf->xml;
    for (const pal_element *at = xml->root; at < xml->root + xml->root->size; at++) {
        if (pal_element_is(at, "mesh"))
            pal_add_entry(xml, &urdf->mesh_entries, at, "filename");
        urdf->has_collisions |=
            pal_element_is(at, "collision") && pal_element_is(xml->root + at->parent, "link");
    }
    pal_sort_entries(&urdf->mesh_entries);
    urdf->meshes = pal_allocate(&xml->in, urdf->mesh_entries.count, sizeof(palpa_mesh));
    urdf->surfaces = pal_allocate(&xml->in, urdf->link_count, sizeof(palpa_mesh));
    const bool weighs = urdf->def->density > 0;
    for (uint32_t i = 0; i < urdf->link_count && pal_ok(&xml->in); i++) {
        const palpa_link_def *link = &urdf->links[i];
        if (!urdf->def->skips_surfaces || (weighs && link->mass == 0))
            pal_read_link_surface(urdf, elements[i], i);
        if (link->mass == 0 && link->triangles.count && link->joint.type != PALPA_FIXED_JOINT &&
            !weighs)
            pal_note_oddity(urdf, PAL_NO_MASS, link->name);
    }
}

static uint32_t find_excluded(pal_urdf *urdf, const char *name)
{
    const pal_entry *link = pal_find_entry(&urdf->link_entries, name);
    if (!link)
        pal_note_oddity(urdf, PAL_UNKNOWN_EXCLUSION, name);
    return link ? urdf->link_numbers[link->number] : PALPA_NO_LINK;
}

static palpa_status read_srdf(pal_urdf *urdf, palpa_error *error)
{
    pal_robot_xml srdf;
    pal_open_robot_xml(&srdf, urdf->def->srdf, error);
    if (pal_first_child(srdf.root, "link"))
        pal_refuse_element(&srdf, pal_first_child(srdf.root, "link"),
                           "this is a URDF, not an SRDF");
    for (const pal_element *at = NULL;
         (at = pal_next_child(srdf.root, at, "disable_collisions"));) {
        const uint32_t first = find_excluded(urdf, pal_need_text(&srdf, at, "link1"));
        const uint32_t second = find_excluded(urdf, pal_need_text(&srdf, at, "link2"));
        uint32_t *pair = first == PALPA_NO_LINK || second == PALPA_NO_LINK
                             ? NULL
                             : pal_append(&srdf.in, &urdf->excluded, 2 * sizeof *pair);
        if (pair) {
            pair[0] = first;
            pair[1] = second;
        }
    }
    pal_close_robot_xml(&srdf);
    return srdf.in.status;
}

static palpa_status make_robot(pal_urdf *urdf, palpa_robot **robot, palpa_error *error)
{
    const pal_element **elements = NULL;
    if (urdf->xml.root)
        pal_read_links(urdf, &elements);
    if (elements && pal_ok(&urdf->xml.in))
        read_surfaces(urdf, elements);
    free(elements);
    PAL_TRY(urdf->xml.in.status);
    if (urdf->def->srdf)
        PAL_TRY(read_srdf(urdf, error));
    palpa_robot_def def = palpa_default_robot_def();
    def.name = urdf->xml.in.path;
    def.links = urdf->links;
    def.link_count = urdf->link_count;
    def.excluded = palpa_indices(urdf->excluded.items, urdf->excluded.count);
    def.density = urdf->def->density;
    def.frees_mimics = urdf->def->frees_mimics;
    const palpa_status status = palpa_create_robot(&def, robot, error);
    return status == PALPA_INVALID_ARGUMENT ? PALPA_FILE_ERROR : status;
}

static void free_meshes(palpa_mesh *meshes, size_t count)
{
    for (size_t i = 0; meshes && i < count; i++)
        palpa_free_mesh(&meshes[i]);
    free(meshes);
}

static void free_urdf(pal_urdf *urdf)
{
    free_meshes(urdf->meshes, urdf->mesh_entries.count);
    free_meshes(urdf->surfaces, urdf->link_count);
    free(urdf->link_entries.items);
    free(urdf->joint_entries.items);
    free(urdf->mesh_entries.items);
    free(urdf->excluded.items);
    free(urdf->link_numbers);
    free(urdf->links);
    pal_close_robot_xml(&urdf->xml);
}

static palpa_status check_def(const palpa_robot_file_def *def, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, &def->size, sizeof *def,
                           "start from palpa_default_robot_file_def()"));
    for (size_t i = 0; i < def->folder_count; i++)
        if (!def->folders || !def->folders[i])
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "package folder %zu is NULL", i);
    if (!(def->density >= 0 && def->density < INFINITY))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the density is %g, but must be above 0 kg/m^3; or 0 for none",
                        def->density);
    return PALPA_OK;
}

palpa_status palpa_read_robot(const char *path, const palpa_robot_file_def *def,
                              palpa_robot **robot, palpa_error *error)
{
    if (robot)
        *robot = NULL;
    if (!path || !robot)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%s: path or robot is NULL", __func__);
    const palpa_robot_file_def usual = palpa_default_robot_file_def();
    pal_urdf urdf = {.def = def ? def : &usual};
    PAL_TRY(check_def(urdf.def, error));
    const locale_t callers_locale = pal_enter_c_locale();
    if (!callers_locale)
        return PAL_NO_MEMORY(error);
    const fenv_t callers_mode = pal_enter_default_mode();
    pal_open_robot_xml(&urdf.xml, path, error);
    const palpa_status status =
        pal_leave_default_mode(&callers_mode, make_robot(&urdf, robot, error));
    pal_leave_c_locale(callers_locale);
    if (status == PALPA_OK)
        report_oddities(&urdf);
    free_urdf(&urdf);
    return status;
}
