#include "io/mesh/vtk_writer.h"

#include "io/mesh/base64.h"
#include "io/text.h"
#include "runtime/error.h"

void pal_begin_vtk(pal_vtk_writer *out, FILE *stream, const char *type)
{
    *out = (pal_vtk_writer){.stream = stream};
    for (size_t bits = 0; bits < PAL_LENGTH(out->pairs); bits++) {
        out->pairs[bits][0] = pal_base64_digits[bits >> 6];
        out->pairs[bits][1] = pal_base64_digits[bits & 63];
    }
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<VTKFile type=\"%s\" version=\"1.0\" byte_order=\"%sEndian\" "
            "header_type=\"UInt64\">\n",
            type, pal_host_is_big_endian() ? "Big" : "Little");
}

static void flush(pal_vtk_writer *out)
{
    char text[4 * PAL_VTK_GROUPS];
    const size_t padding = (3 - out->count % 3) % 3;
    memset(out->bytes + out->count, 0, padding);
    char *at = text;
    for (const uint8_t *group = out->bytes; group < out->bytes + out->count; group += 3, at += 4) {
        const uint32_t bits = (uint32_t)group[0] << 16 | (uint32_t)group[1] << 8 | group[2];
        memcpy(at, out->pairs[bits >> 12], 2);
        memcpy(at + 2, out->pairs[bits & 0xfff], 2);
    }
    memset(at - padding, '=', padding);
    fwrite(text, 1, (size_t)(at - text), out->stream);
    out->count = 0;
}

void pal_write_vtk_data(pal_vtk_writer *out, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const size_t room = sizeof out->bytes - out->count;
        const size_t taken = size - done < room ? size - done : room;
        memcpy(out->bytes + out->count, (const char *)data + done, taken);
        out->count += taken;
        done += taken;
        if (out->count == sizeof out->bytes)
            flush(out);
    }
}

void pal_begin_vtk_array(pal_vtk_writer *out, const char *type, const char *name, size_t components,
                         uint64_t size)
{
    fprintf(out->stream, "<DataArray type=\"%s\" Name=\"", type);
    pal_write_escaped(out->stream, name);
    if (components > 1)
        fprintf(out->stream, "\" NumberOfComponents=\"%zu", components);
    fputs("\" format=\"binary\">\n", out->stream);
    pal_write_vtk_data(out, &size, sizeof size);
}

void pal_end_vtk_array(pal_vtk_writer *out)
{
    flush(out);
    fputs("\n</DataArray>\n", out->stream);
}
