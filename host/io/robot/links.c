/* A URDF's tree, its joints and its masses. */
#include <stdlib.h>

#include "geometry/quaternion.h"
#include "geometry/sets.h"
#include "io/robot/urdf.h"
#include "runtime/error.h"

static void list_named(pal_robot_xml *xml, const char *kind, pal_list *entries)
{
    for (const pal_element *at = NULL; (at = pal_next_child(xml->root, at, kind));) {
        pal_need_text(xml, at, "name");
        pal_add_entry(xml, entries, at, "name");
    }
    pal_sort_entries(entries);
    const pal_entry *sorted = entries->items;
    for (size_t i = 1; i < entries->count; i++)
        if (strcmp(sorted[i - 1].name, sorted[i].name) == 0)
            pal_refuse_element(xml, sorted[i].element, "an earlier %s has the same name", kind);
}

/* The link that a joint's <parent> or <child> names; or NULL after a failure. */
static const pal_entry *find_end(pal_urdf *urdf, const pal_element *joint, const char *end)
{
    const pal_element *element = pal_first_child(joint, end);
    if (!element) {
        pal_refuse_element(&urdf->xml, joint, "it needs a <%s link=\"...\"/>", end);
        return NULL;
    }
    const char *name = pal_need_text(&urdf->xml, element, "link");
    const pal_entry *link = pal_find_entry(&urdf->link_entries, name);
    if (!link)
        pal_refuse_element(&urdf->xml, element, "there is no link \"%s\"", name);
    return link;
}

/* Joint j makes its child link j + 1. `sets` tells which links are joined so far. */
static void join_links(pal_urdf *urdf, const pal_element **elements, uint32_t *sets)
{
    pal_robot_xml *xml = &urdf->xml;
    for (uint32_t i = 0; i < urdf->link_entries.count; i++)
        sets[i] = i;
    uint32_t number = 0;
    for (const pal_element *at = NULL; (at = pal_next_child(xml->root, at, "joint"));) {
        const pal_entry *parent = find_end(urdf, at, "parent"),
                        *child = find_end(urdf, at, "child");
        if (!parent || !child)
            return;
        if (pal_set_of(sets, parent->number) == pal_set_of(sets, child->number))
            pal_refuse_element(xml, at,
                               "it closes a loop of links, from \"%s\" to \"%s\"; they must form a "
                               "tree, so cut the loop",
                               parent->name, child->name);
        if (urdf->link_numbers[child->number])
            pal_refuse_element(xml, at, "link \"%s\" is already the child of another joint",
                               child->name);
        if (!pal_ok(&xml->in))
            return;
        pal_join_sets(sets, parent->number, child->number);
        urdf->link_numbers[child->number] = ++number;
        elements[number] = child->element;
    }
    for (const pal_element *at = NULL; (at = pal_next_child(xml->root, at, "link"));) {
        if (urdf->link_numbers[pal_find_entry(&urdf->link_entries, pal_text_of(at, "name"))
                                   ->number])
            continue;
        if (elements[0])
            pal_refuse_element(xml, at,
                               "no joint leads to it, nor to \"%s\", but there is only one root; "
                               "join them",
                               pal_text_of(elements[0], "name"));
        elements[0] = at;
    }
}

static palpa_joint_type read_type(pal_robot_xml *xml, const pal_element *joint)
{
    static const char *const names[] = {"fixed",     "revolute",  "continuous",
                                        "prismatic", "spherical", "floating"};
    const char *name = pal_need_text(xml, joint, "type");
    for (size_t type = 0; type < PAL_LENGTH(names); type++)
        if (strcmp(name, names[type]) == 0)
            return (palpa_joint_type)type;
    if (strcmp(name, "ball") == 0)
        return PALPA_BALL_JOINT;
    if (strcmp(name, "planar") == 0)
        pal_refuse_element(xml, joint,
                           "planar joints are not supported; use two prismatic joints and a "
                           "continuous one, with bare links between");
    else
        pal_refuse_element(xml, joint,
                           "the type is \"%s\", but must be fixed, revolute, continuous, "
                           "prismatic, spherical or floating",
                           name);
    return PALPA_FIXED_JOINT;
}

static void read_limits(pal_urdf *urdf, const pal_element *element, palpa_joint_def *joint)
{
    const pal_element *limit = pal_first_child(element, "limit");
    double effort = 0, speed = 0;
    pal_take_numbers(&urdf->xml, limit, "effort", 1, &effort);
    pal_take_numbers(&urdf->xml, limit, "velocity", 1, &speed);
    /* Exporters write 0 or -1 for what they were not told. */
    joint->max_effort = effort > 0 ? effort : INFINITY;
    joint->max_speed = speed > 0 ? speed : INFINITY;
    if (joint->type != PALPA_REVOLUTE_JOINT && joint->type != PALPA_PRISMATIC_JOINT)
        return;
    if (!limit) {
        pal_note_oddity(urdf, PAL_NO_LIMITS, joint->name);
        return;
    }
    joint->lower = joint->upper = 0;
    pal_take_numbers(&urdf->xml, limit, "lower", 1, &joint->lower);
    pal_take_numbers(&urdf->xml, limit, "upper", 1, &joint->upper);
    if (joint->lower == joint->upper)
        pal_note_oddity(urdf, PAL_NO_RANGE, joint->name);
}

static void read_mimic(pal_urdf *urdf, const pal_element *mimic, palpa_joint_def *joint)
{
    const char *name = pal_need_text(&urdf->xml, mimic, "joint");
    const pal_entry *leader = pal_find_entry(&urdf->joint_entries, name);
    if (leader)
        joint->mimics = leader->number + 1;
    else if (joint->type != PALPA_FIXED_JOINT)
        pal_refuse_element(&urdf->xml, mimic, "there is no joint \"%s\"", name);
    pal_take_numbers(&urdf->xml, mimic, "multiplier", 1, &joint->multiplier);
    pal_take_numbers(&urdf->xml, mimic, "offset", 1, &joint->offset);
}

static void read_joint(pal_urdf *urdf, const pal_element *element, palpa_link_def *link)
{
    pal_robot_xml *xml = &urdf->xml;
    palpa_joint_def *joint = &link->joint;
    link->parent = urdf->link_numbers[find_end(urdf, element, "parent")->number];
    joint->name = pal_text_of(element, "name");
    joint->type = read_type(xml, element);
    joint->origin = pal_read_origin(xml, element);
    pal_take_numbers(xml, pal_first_child(element, "axis"), "xyz", 3, joint->axis);
    read_limits(urdf, element, joint);
    const pal_element *dynamics = pal_first_child(element, "dynamics");
    pal_take_numbers(xml, dynamics, "damping", 1, &joint->damping);
    pal_take_numbers(xml, dynamics, "friction", 1, &joint->friction);
    if (pal_first_child(element, "mimic"))
        read_mimic(urdf, pal_first_child(element, "mimic"), joint);
}

static void read_mass(pal_urdf *urdf, const pal_element *element, palpa_link_def *link)
{
    static const char *const names[6] = {"ixx", "iyy", "izz", "ixy", "iyz", "ixz"};
    static const int row[6] = {0, 1, 2, 0, 1, 0}, column[6] = {0, 1, 2, 1, 2, 2};
    pal_robot_xml *xml = &urdf->xml;
    const pal_element *inertial = pal_first_child(element, "inertial");
    const pal_element *mass = pal_first_child(inertial, "mass");
    if (mass)
        pal_need_text(xml, mass, "value");
    pal_take_numbers(xml, mass, "value", 1, &link->mass);
    double own[3][3] = {{0}};
    for (int k = 0; k < 6; k++) {
        pal_take_numbers(xml, pal_first_child(inertial, "inertia"), names[k], 1,
                         &own[row[k]][column[k]]);
        own[column[k]][row[k]] = own[row[k]][column[k]];
    }
    const palpa_pose frame = pal_read_origin(xml, inertial);
    memcpy(link->center, frame.position, sizeof link->center);
    dvec axes[3]; /* the link's, in that frame */
    for (int k = 0; k < 3; k++)
        axes[k] = dquat_apply(dquat_invert(dquat_of(frame)), (dvec){k == 0, k == 1, k == 2});
    for (int k = 0; k < 6; k++) {
        const dvec a = axes[row[k]], b = axes[column[k]];
        link->inertia[k] = a.x * dvec_dot(dvec_at(own[0], 0), b) +
                           a.y * dvec_dot(dvec_at(own[1], 0), b) +
                           a.z * dvec_dot(dvec_at(own[2], 0), b);
    }
    const double trace = own[0][0] + own[1][1] + own[2][2];
    if (link->mass > 0 && trace == 0 && link->joint.type != PALPA_FIXED_JOINT)
        pal_note_oddity(urdf, PAL_NO_MOMENTS, link->name);
    if (fmax(own[0][0], fmax(own[1][1], own[2][2])) > 0.505 * trace)
        pal_note_oddity(urdf, PAL_UNREAL_MOMENTS, link->name);
}

/* A floating joint is written as the only one from a bare link, the world, which is left out. */
static void float_root(pal_urdf *urdf, const pal_element **elements)
{
    palpa_link_def *links = urdf->links;
    uint32_t base = 0, children = 0;
    for (uint32_t i = 1; i < urdf->link_count; i++)
        children += links[i].parent == 0;
    for (uint32_t i = 1; i < urdf->link_count; i++) {
        if (links[i].joint.type != PALPA_FLOATING_JOINT)
            continue;
        base = i;
        if (links[i].parent != 0 || children > 1 || pal_first_child(elements[0], "collision"))
            pal_refuse_element(&urdf->xml,
                               pal_find_entry(&urdf->joint_entries, links[i].joint.name)->element,
                               "a floating joint must be the only joint of a root link with no "
                               "<collision>; make what floats a robot of its own");
    }
    if (base == 0) {
        links[0].joint.type = urdf->def->floats ? PALPA_FLOATING_JOINT : PALPA_FIXED_JOINT;
        return;
    }
    links[0] = links[base];
    links[0].parent = PALPA_NO_LINK;
    elements[0] = elements[base];
    const size_t later = --urdf->link_count - base;
    memmove(links + base, links + base + 1, later * sizeof *links);
    memmove(elements + base, elements + base + 1, later * sizeof(pal_element *));
    for (size_t i = 0; i <= urdf->link_count; i++) {
        uint32_t *numbers[] = {&urdf->link_numbers[i], &links[i].parent, &links[i].joint.mimics};
        for (size_t k = 0; k < PAL_LENGTH(numbers); k++) {
            const uint32_t old = *numbers[k];
            *numbers[k] = old == 0 || old == PALPA_NO_LINK ? PALPA_NO_LINK
                          : old == base                    ? 0
                                                           : old - (old > base);
        }
    }
}

void pal_read_links(pal_urdf *urdf, const pal_element ***elements)
{
    pal_robot_xml *xml = &urdf->xml;
    list_named(xml, "link", &urdf->link_entries);
    list_named(xml, "joint", &urdf->joint_entries);
    const size_t count = urdf->link_entries.count;
    if (count == 0)
        pal_refuse_element(xml, xml->root, "it has no <link>");
    if (count > PALPA_MAX_LINKS)
        pal_refuse_element(xml, xml->root, "it has %zu links, but the limit is %d", count,
                           PALPA_MAX_LINKS);
    urdf->link_numbers = pal_allocate(&xml->in, 2 * count, sizeof(uint32_t));
    urdf->links = pal_allocate(&xml->in, count, sizeof *urdf->links);
    *elements = pal_allocate(&xml->in, count, sizeof(pal_element *));
    if (pal_ok(&xml->in))
        join_links(urdf, *elements, urdf->link_numbers + count);
    if (!pal_ok(&xml->in))
        return;
    urdf->link_count = count;
    const pal_element *joint = NULL;
    for (size_t i = 0; i < count; i++) {
        palpa_link_def *link = &urdf->links[i];
        *link = palpa_default_link_def();
        link->name = pal_text_of((*elements)[i], "name");
        if (i > 0)
            read_joint(urdf, joint = pal_next_child(xml->root, joint, "joint"), link);
        read_mass(urdf, (*elements)[i], link);
    }
    float_root(urdf, *elements);
}
