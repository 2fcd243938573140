#include "io/mesh/xml.h"

enum {
    CHUNK_SIZE = 1 << 16 /* expat copies what it is given */
};

const char *pal_locate_xml(pal_xml *xml)
{
    const XML_Index index = XML_GetCurrentByteIndex(xml->expat);
    if (pal_ok(xml->in) && index >= 0)
        xml->in->at = xml->start + index;
    return xml->in->at;
}

void pal_stop_xml(pal_xml *xml)
{
    xml->stopped = true;
    XML_StopParser(xml->expat, XML_FALSE);
}

void pal_parse_xml(pal_xml *xml, XML_StartElementHandler open, XML_EndElementHandler close,
                   XML_CharacterDataHandler text)
{
    pal_cursor *in = xml->in;
    /* Where names are not needed, Latin-1 serves: in it no byte of one is wrong. */
    xml->expat = XML_ParserCreate(in->has_names ? NULL : "ISO-8859-1");
    if (!xml->expat) {
        pal_run_out_of_memory(in);
        return;
    }
    XML_SetUserData(xml->expat, xml);
    XML_SetElementHandler(xml->expat, open, close);
    XML_SetCharacterDataHandler(xml->expat, text);
    xml->start = in->at;
    bool in_long_text = false;
    for (const char *at = xml->start; at < in->end && pal_ok(in) && !xml->stopped;) {
        const int size = in->end - at < CHUNK_SIZE ? (int)(in->end - at) : CHUNK_SIZE;
        const bool plain = xml->skim && at + size < in->end && !memchr(at, '<', (size_t)size) &&
                           !memchr(at, '>', (size_t)size);
        if (plain && in_long_text) {
            xml->start += size;
        } else if (XML_Parse(xml->expat, at, size, at + size == in->end) != XML_STATUS_OK &&
                   !xml->stopped) {
            pal_locate_xml(xml);
            pal_refuse(in, "the XML is damaged or cut short: %s",
                       XML_ErrorString(XML_GetErrorCode(xml->expat)));
        }
        in_long_text = plain;
        at += size;
    }
    XML_ParserFree(xml->expat);
}

const char *pal_xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

int64_t pal_xml_count(pal_xml *xml, const char **attributes, const char *name)
{
    const char *text = pal_xml_attribute(attributes, name);
    int64_t count = 0;
    const char *after = pal_parse_integer(text + strspn(text, " "), &count);
    if (after && after[strspn(after, " ")] == '\0' && count >= 0)
        return count;
    pal_refuse(xml->in, "%s is missing, or is not a whole number of at least 0", name);
    return 0;
}
