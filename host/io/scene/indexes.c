/* The files that span all frames of a recording. */
#include "io/scene/recording.h"
#include "io/text.h"
#include "runtime/file.h"

static void print_collection(FILE *stream, const palpa_recording *recording, bool displays)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<VTKFile type=\"Collection\" version=\"0.1\">\n  <Collection>\n",
          stream);
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        for (size_t b = 0; b < recording->scene->body_count; b++) {
            fprintf(stream, "    <DataSet timestep=\"%.12g\" part=\"%zu\" name=\"",
                    recording->times[frame], b);
            pal_write_escaped(stream, recording->scene->bodies[b].name);
            fputs("\" file=\"", stream);
            if (displays && recording->scene->bodies[b].display)
                fputs(PAL_DISPLAY_FOLDER, stream);
            pal_write_escaped(stream, pal_mesh_frame_name(recording, b, frame).text);
            fputs("\"/>\n", stream);
        }
    }
    fputs("  </Collection>\n</VTKFile>\n", stream);
}

static void print_bodies(FILE *stream, const palpa_recording *recording)
{
    print_collection(stream, recording, false);
}

static void print_displays(FILE *stream, const palpa_recording *recording)
{
    print_collection(stream, recording, true);
}

static void print_forces(FILE *stream, const palpa_recording *recording)
{
    const size_t body_count = recording->scene->body_count;
    fputs("time", stream);
    for (size_t b = 0; b < body_count; b++)
        pal_write_wrench_headings(stream, recording->scene->bodies[b].name);
    const palpa_wrench *wrench = recording->wrenches;
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        fprintf(stream, "\n%.12g", recording->times[frame]);
        for (size_t b = 0; b < body_count; b++, wrench++)
            for (int k = 0; k < 6; k++)
                fprintf(stream, ",%.9g", k < 3 ? wrench->force[k] : wrench->torque[k - 3]);
    }
    fputc('\n', stream);
}

static palpa_status write_index(const palpa_recording *recording, const char *name,
                                void (*print)(FILE *stream, const palpa_recording *recording),
                                palpa_error *error)
{
    const pal_file_path path = pal_in_folder(recording, name);
    pal_output output;
    PAL_TRY(pal_begin_output(&output, path.text, error));
    print(output.stream, recording);
    return pal_end_output(&output, PALPA_OK, error);
}

palpa_status pal_write_indexes(const palpa_recording *recording, palpa_error *error)
{
    const locale_t callers = pal_enter_c_locale();
    if (!callers)
        return PAL_NO_MEMORY(error);
    palpa_status status = write_index(recording, "scene.pvd", print_bodies, error);
    if (status == PALPA_OK && pal_has_displays(recording->scene))
        status = write_index(recording, "display.pvd", print_displays, error);
    if (status == PALPA_OK && recording->wrenches)
        status = write_index(recording, "forces.csv", print_forces, error);
    pal_leave_c_locale(callers);
    return status;
}
