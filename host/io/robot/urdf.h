/* What the parts of the URDF reader share. Failures go to the cursor. */
#ifndef PAL_IO_ROBOT_URDF_H
#define PAL_IO_ROBOT_URDF_H

#include <limits.h>

#include "io/mesh/xml_tree.h"
#include "palpa/robot_file.h"

/* An XML file whose root is <robot>: a URDF or an SRDF. */
typedef struct pal_robot_xml {
    pal_cursor in;
    pal_xml_tree tree;
    const pal_element *root; /* NULL after a failure */
} pal_robot_xml;

/* Either way, close it. */
void pal_open_robot_xml(pal_robot_xml *xml, const char *path, palpa_error *error);
void pal_close_robot_xml(pal_robot_xml *xml);

/* Names the line, and the link or joint that the element is part of. */
__attribute__((format(printf, 3, 4))) void
pal_refuse_element(pal_robot_xml *xml, const pal_element *element, const char *format, ...);

/* "" if there is no such attribute, or no element. */
const char *pal_text_of(const pal_element *element, const char *attribute);

/* The same, but it must be there. */
const char *pal_need_text(pal_robot_xml *xml, const pal_element *element, const char *attribute);

/* Leaves the numbers alone if there is no such attribute, or no element. */
void pal_take_numbers(pal_robot_xml *xml, const pal_element *element, const char *attribute,
                      size_t count, double *numbers);

/* Of the element's <origin>. */
palpa_pose pal_read_origin(pal_robot_xml *xml, const pal_element *element);

/* Elements by the value of one attribute. */
typedef struct pal_entry {
    const char *name;
    const pal_element *element;
    uint32_t number; /* in the file's order */
} pal_entry;

/* Adds to a list of them. */
void pal_add_entry(pal_robot_xml *xml, pal_list *entries, const pal_element *element,
                   const char *attribute);
void pal_sort_entries(pal_list *entries);

/* Always the same one of those with that name; or NULL. */
const pal_entry *pal_find_entry(const pal_list *entries, const char *name);

typedef enum pal_oddity {
    PAL_NO_MASS,
    PAL_NO_MOMENTS,
    PAL_UNREAL_MOMENTS,
    PAL_VISUAL_SHAPE,
    PAL_GUESSED_PATH,
    PAL_NO_LIMITS,
    PAL_NO_RANGE,
    PAL_UNKNOWN_EXCLUSION,
    PAL_ODDITY_COUNT
} pal_oddity;

typedef struct pal_urdf {
    pal_robot_xml xml;
    const palpa_robot_file_def *def;
    pal_list link_entries, joint_entries, mesh_entries;
    uint32_t *link_numbers; /* in the robot, for each <link>; PALPA_NO_LINK for a world */
    palpa_link_def *links;
    palpa_mesh *surfaces; /* for each link; empty where it shares an earlier one's */
    size_t link_count;
    palpa_mesh *meshes; /* as read, for each of mesh_entries */
    bool has_collisions;
    pal_list excluded; /* pairs of uint32_t */
    struct {
        size_t count;
        char first[256];
    } oddities[PAL_ODDITY_COUNT];
} pal_urdf;

/* Each kind is reported once, when the file has been read. */
void pal_note_oddity(pal_urdf *urdf, pal_oddity kind, const char *name);

/* Makes `links`, with all but their surfaces. `elements` gets the <link> of each. */
void pal_read_links(pal_urdf *urdf, const pal_element ***elements);

/* Into surfaces[link]. */
void pal_read_link_surface(pal_urdf *urdf, const pal_element *element, uint32_t link);

/* Finds the file that a <mesh> names, or fails. */
void pal_find_mesh_file(pal_urdf *urdf, const pal_element *mesh, char path[PATH_MAX]);

#endif
