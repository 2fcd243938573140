/* Names, numbers and poses in a robot's XML. */
#include <stdlib.h>
#include <strings.h>

#include "geometry/quaternion.h"
#include "io/robot/urdf.h"
#include "io/text.h"
#include "runtime/error.h"

#define SPACES " \t\r\n"
#define EXPAND "this is xacro, not URDF; expand it first, with `xacro FILE > robot.urdf`"

/* The child of the root that holds it; or the root. */
static const pal_element *owner_of(const pal_robot_xml *xml, const pal_element *element)
{
    while (element->parent != 0)
        element = xml->root + element->parent;
    return element;
}

void pal_refuse_element(pal_robot_xml *xml, const pal_element *element, const char *format, ...)
{
    if (!pal_ok(&xml->in))
        return;
    palpa_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    const pal_element *owner = owner_of(xml, element);
    const char *name = pal_text_of(owner, "name");
    const pal_quote kind = pal_quote_name(owner->name), tag = pal_quote_name(element->name);
    xml->in.blame = element->tag;
    if (!pal_is_printable(name))
        pal_refuse(&xml->in, "<%s>: %s", tag.text, cause.message);
    else if (owner == element)
        pal_refuse(&xml->in, "%s \"%s\": %s", kind.text, name, cause.message);
    else
        pal_refuse(&xml->in, "%s \"%s\": <%s>: %s", kind.text, name, tag.text, cause.message);
}

/* Other programs' elements, such as <gazebo>, may have substitutions of their own. */
static void refuse_xacro(pal_robot_xml *xml)
{
    bool matters = false;
    for (const pal_element *at = xml->root + 1; at < xml->root + xml->root->size; at++) {
        if (at->parent == 0)
            matters = pal_element_is(at, "link") || pal_element_is(at, "joint");
        if (strncmp(at->name, "xacro:", strlen("xacro:")) == 0)
            pal_refuse_element(xml, at, EXPAND);
        for (const char **pair = at->attributes; matters && *pair; pair += 2)
            if (strstr(pair[1], "${") || strstr(pair[1], "$("))
                pal_refuse_element(xml, at, "%s is \"%s\": " EXPAND, pal_quote_name(pair[0]).text,
                                   pal_quote_name(pair[1]).text);
    }
}

void pal_open_robot_xml(pal_robot_xml *xml, const char *path, palpa_error *error)
{
    pal_open_cursor(&xml->in, path, error);
    xml->in.has_names = true;
    xml->root = pal_read_xml_tree(&xml->tree, &xml->in);
    if (xml->root && !pal_element_is(xml->root, "robot")) {
        xml->in.blame = xml->root->tag;
        pal_refuse(&xml->in, "the outermost element is <%s>, but that of URDF and SRDF is <robot>",
                   pal_quote_name(xml->root->name).text);
    }
    if (xml->root)
        refuse_xacro(xml);
    if (!pal_ok(&xml->in))
        xml->root = NULL;
}

void pal_close_robot_xml(pal_robot_xml *xml)
{
    pal_free_xml_tree(&xml->tree);
    pal_close_cursor(&xml->in);
}

const char *pal_text_of(const pal_element *element, const char *attribute)
{
    return element ? pal_xml_attribute(element->attributes, attribute) : "";
}

const char *pal_need_text(pal_robot_xml *xml, const pal_element *element, const char *attribute)
{
    const char *text = pal_text_of(element, attribute);
    if (!pal_is_printable(text))
        pal_refuse_element(xml, element, "%s %s", attribute,
                           *text ? "has a control character" : "is missing");
    return text;
}

/* A limit may be infinite. */
static const char *parse_number(const char *text, bool is_limit, double *number)
{
    const char *word = text + (*text == '-' || *text == '+');
    if (is_limit && strncasecmp(word, "inf", 3) == 0) {
        *number = *text == '-' ? -INFINITY : INFINITY;
        return word + 3;
    }
    const char *end = pal_parse_decimal(text, number);
    return end && (is_limit || fabs(*number) <= 1e30) ? end : NULL;
}

void pal_take_numbers(pal_robot_xml *xml, const pal_element *element, const char *attribute,
                      size_t count, double *numbers)
{
    const char *text = pal_text_of(element, attribute), *at = text + strspn(text, SPACES);
    if (!*at)
        return;
    size_t found = 0;
    for (; found < count; found++) {
        const char *end = parse_number(at, pal_element_is(element, "limit"), &numbers[found]);
        if (!end || !strchr(SPACES, *end))
            break;
        at = end + strspn(end, SPACES);
    }
    if (found < count || *at)
        pal_refuse_element(
            xml, element, "%s is \"%s\", but must be %s%s", attribute, pal_quote_name(text).text,
            count == 1 ? "a number" : "three numbers",
            strchr(text, ',') ? "; numbers take a decimal point, and spaces between them" : "");
}

palpa_pose pal_read_origin(pal_robot_xml *xml, const pal_element *element)
{
    const pal_element *origin = pal_first_child(element, "origin");
    double angles[3] = {0}, position[3] = {0};
    pal_take_numbers(xml, origin, "xyz", 3, position);
    pal_take_numbers(xml, origin, "rpy", 3, angles);
    dquat turn = {1, {0, 0, 0}};
    for (int k = 0; k < 3; k++)
        if (angles[k] != 0)
            turn = dquat_multiply(
                dquat_of(palpa_pose_turned((double[3]){k == 0, k == 1, k == 2}, angles[k])), turn);
    /* URDF 1.1 allows this in place of the angles. */
    if (*pal_text_of(origin, "quat_xyzw"))
        pal_refuse_element(xml, origin, "quat_xyzw is not supported; give the rotation as rpy");
    return dquat_pose(turn, dvec_at(position, 0));
}

void pal_add_entry(pal_robot_xml *xml, pal_list *entries, const pal_element *element,
                   const char *attribute)
{
    pal_entry *entry = pal_append(&xml->in, entries, sizeof *entry);
    if (entry)
        *entry =
            (pal_entry){pal_text_of(element, attribute), element, (uint32_t)entries->count - 1};
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const pal_entry *)a)->name, ((const pal_entry *)b)->name);
}

static int compare_entries(const void *first, const void *second)
{
    const pal_entry *a = first, *b = second;
    const int order = compare_names(a, b);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

void pal_sort_entries(pal_list *entries)
{
    if (entries->count)
        qsort(entries->items, entries->count, sizeof(pal_entry), compare_entries);
}

const pal_entry *pal_find_entry(const pal_list *entries, const char *name)
{
    const pal_entry key = {.name = name};
    return entries->count ? bsearch(&key, entries->items, entries->count, sizeof key, compare_names)
                          : NULL;
}
