/* VTK's XML files, with arrays inline in base64, which unlike raw appended data is well-formed. */
#ifndef PAL_IO_MESH_VTK_WRITER_H
#define PAL_IO_MESH_VTK_WRITER_H

#include <stdint.h>
#include <stdio.h>

enum {
    PAL_VTK_GROUPS = 4096 /* in a batch; each is three bytes, which become four digits */
};

typedef struct pal_vtk_writer {
    FILE *stream;
    char pairs[1 << 12][2]; /* the two digits for each 12 bits */
    uint8_t bytes[3 * PAL_VTK_GROUPS];
    size_t count;
} pal_vtk_writer;

/* Opens the VTKFile element. Write errors are left in the stream. */
void pal_begin_vtk(pal_vtk_writer *out, FILE *stream, const char *type);

/* Between these two go `size` bytes of data, in any number of pieces. */
void pal_begin_vtk_array(pal_vtk_writer *out, const char *type, const char *name, size_t components,
                         uint64_t size);
void pal_end_vtk_array(pal_vtk_writer *out);

void pal_write_vtk_data(pal_vtk_writer *out, const void *data, size_t size);

#endif
