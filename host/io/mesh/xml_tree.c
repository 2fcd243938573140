#include "io/mesh/xml_tree.h"

#include <stdlib.h>

/* One block holds the list of attributes, their text and the name. */
static bool copy_tag(pal_cursor *in, pal_element *element, const char *name,
                     const char **attributes)
{
    size_t count = 0, bytes = strlen(name) + 1;
    for (; attributes[count]; count++)
        bytes += strlen(attributes[count]) + 1;
    const char **copies = pal_allocate(in, (count + 1) * sizeof *copies + bytes, 1);
    if (!copies)
        return false;
    char *text = (char *)(copies + count + 1);
    for (size_t i = 0; i < count; i++) {
        copies[i] = text;
        text = stpcpy(text, attributes[i]) + 1;
    }
    element->attributes = copies;
    element->name = memcpy(text, name, strlen(name) + 1);
    element->id = pal_xml_attribute(copies, "id");
    return true;
}

static void XMLCALL open_element(void *user, const char *name, const char **attributes)
{
    pal_xml_tree *tree = user;
    pal_cursor *in = tree->xml.in;
    pal_element element = {.tag = pal_locate_xml(&tree->xml), .parent = tree->open};
    if (!copy_tag(in, &element, name, attributes))
        return;
    element.text = element.tag + XML_GetCurrentByteCount(tree->xml.expat);
    pal_element *added = pal_append(in, &tree->elements, sizeof *added);
    if (!added) {
        free(element.attributes);
        return;
    }
    *added = element;
    tree->open = tree->elements.count - 1;
}

static void XMLCALL close_element(void *user, const char *name)
{
    (void)name;
    pal_xml_tree *tree = user;
    if (!pal_ok(tree->xml.in))
        return;
    pal_element *element = (pal_element *)tree->elements.items + tree->open;
    const char *end = pal_locate_xml(&tree->xml);
    /* An element that comes from an entity has only the place of the reference. */
    element->text = end < element->text ? end : element->text;
    element->text_end = end;
    element->size = tree->elements.count - tree->open;
    tree->open = element->parent;
}

static int compare_names(const pal_element *element, const char *id, const char *name)
{
    const int order = strcmp(element->id, id);
    return order ? order : strcmp(element->name, name);
}

static int compare_elements(const void *first, const void *second)
{
    const pal_element *a = *(const pal_element *const *)first;
    const pal_element *b = *(const pal_element *const *)second;
    const int order = compare_names(a, b->id, b->name);
    return order ? order : (a > b) - (a < b);
}

const pal_element *pal_read_xml_tree(pal_xml_tree *tree, pal_cursor *in)
{
    *tree = (pal_xml_tree){.xml = {.in = in, .skim = !in->has_names}};
    pal_begin_text(in);
    if (!pal_find_word(in))
        pal_refuse_word(in, "XML");
    pal_parse_xml(&tree->xml, open_element, close_element, NULL);
    const pal_element *elements = tree->elements.items;
    for (size_t i = 0; i < tree->elements.count && pal_ok(in); i++) {
        const pal_element **slot =
            *elements[i].id ? pal_append(in, &tree->by_id, sizeof(pal_element *)) : NULL;
        if (slot)
            *slot = &elements[i];
    }
    if (tree->by_id.count > 0)
        qsort(tree->by_id.items, tree->by_id.count, sizeof(pal_element *), compare_elements);
    return pal_ok(in) ? elements : NULL;
}

void pal_free_xml_tree(pal_xml_tree *tree)
{
    pal_element *elements = tree->elements.items;
    for (size_t i = 0; i < tree->elements.count; i++)
        free(elements[i].attributes);
    free(elements);
    free(tree->by_id.items);
}

const pal_element *pal_next_child(const pal_element *parent, const pal_element *after,
                                  const char *name)
{
    if (!parent)
        return NULL;
    for (const pal_element *child = after ? after + after->size : parent + 1;
         child < parent + parent->size; child += child->size)
        if (!name || pal_element_is(child, name))
            return child;
    return NULL;
}

int pal_find_element(const pal_xml_tree *tree, const pal_element *scope, const char *id,
                     const char *name, const pal_element **found)
{
    const pal_element *const *sorted = tree->by_id.items;
    size_t low = 0;
    for (size_t high = tree->by_id.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const int order = compare_names(sorted[middle], id, name);
        if (order < 0 || (order == 0 && sorted[middle] < scope))
            low = middle + 1;
        else
            high = middle;
    }
    int count = 0;
    for (size_t i = low; count < 2 && i < tree->by_id.count; i++, count++) {
        if (compare_names(sorted[i], id, name) != 0 || sorted[i] >= scope + scope->size)
            break;
        *found = sorted[i];
    }
    return count;
}

void pal_enter_text(pal_xml_tree *tree, const pal_element *element)
{
    pal_cursor *in = tree->xml.in;
    if (!pal_ok(in))
        return;
    in->blame = NULL;
    in->at = element->text;
    in->end = element->text_end;
    while (pal_skip_past(in, "<!--")) {
        char *comment = in->file + (in->at - in->file) - strlen("<!--");
        pal_skip_past(in, "-->");
        for (; comment < in->at; comment++)
            *comment = (char)(pal_is_line_end(*comment) ? *comment : ' ');
    }
    in->at = element->text;
}
