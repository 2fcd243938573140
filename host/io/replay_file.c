#include "palpa/replay_file.h"

#include <math.h>
#include <stdlib.h>

#include "io/mesh/cursor.h"
#include "io/text.h"
#include "runtime/file.h"
#include "runtime/float_mode.h"

enum {
    NEEDED = 8,
    COLUMNS = 9
};

static const char *const names[COLUMNS] = {"time", "x", "y", "z", "qw", "qx", "qy", "qz", "jaw"};

typedef struct header {
    char separator;
    size_t places[COLUMNS]; /* of each name among the fields, from 1; 0 if it is missing */
    size_t found, width;
    const char *twice; /* a name that two columns have */
    bool has_jaw_unit; /* as in "jaw (deg)" */
} header;

static bool is_padding(char c)
{
    return c == ' ' || c == '\t' || c == '"';
}

/* Without its spaces and quotes. Passes its separator, and returns whether there was one. */
static bool read_field(pal_cursor *in, char separator, pal_word *field)
{
    const char *start = in->at, *end = start;
    for (bool quoted = false;
         end < in->end && !pal_is_line_end(*end) && (quoted || *end != separator); end++)
        quoted ^= *end == '"';
    const bool more = end < in->end && *end == separator;
    in->at = end + more;
    while (start < end && is_padding(*start))
        start++;
    while (start < end && is_padding(end[-1]))
        end--;
    *field = (pal_word){start, (size_t)(end - start)};
    return more;
}

static header try_header(pal_cursor line, char separator)
{
    header tried = {.separator = separator};
    while (line.at < line.end && *line.at == '#') /* as NumPy writes it */
        line.at++;
    for (bool more = true; more;) {
        pal_word field;
        more = read_field(&line, separator, &field);
        tried.width++;
        tried.has_jaw_unit |= field.length > 3 && pal_word_is((pal_word){field.text, 3}, "jaw") &&
                              strchr(" ([", field.text[3]);
        for (size_t c = 0; c < COLUMNS; c++) {
            if (!pal_word_is(field, names[c]))
                continue;
            tried.twice = tried.places[c] ? names[c] : tried.twice;
            tried.found += c < NEEDED && !tried.places[c];
            tried.places[c] = tried.width;
        }
    }
    return tried;
}

/* The first line that has every name. Whatever is above it is a title. */
static header find_header(pal_cursor *in)
{
    header best = {0};
    const char *place = in->at;
    for (; in->at < in->end && best.found < NEEDED; pal_skip_line(in)) {
        for (const char *separator = ",;\t"; *separator; separator++) {
            const header tried = try_header(*in, *separator);
            if (tried.found > best.found) {
                best = tried;
                place = in->at;
            }
        }
    }
    size_t missing = 0;
    while (missing < NEEDED && best.places[missing])
        missing++;
    in->blame = place;
    if (missing < NEEDED)
        pal_refuse(in,
                   "there is no column \"%s\"; a replay begins with the line "
                   "time,x,y,z,qw,qx,qy,qz, and is in seconds and metres",
                   names[missing]);
    else if (best.twice)
        pal_refuse(in, "two columns are named \"%s\"", best.twice);
    else if (best.has_jaw_unit)
        pal_refuse(in, "the jaw's column must be named just \"jaw\", and be in radians");
    return best;
}

static double read_number(pal_cursor *in, pal_word field, size_t column, char separator)
{
    if (column > 0 && (pal_word_is(field, "nan") || pal_word_is(field, "-nan")))
        return NAN;
    char text[sizeof(pal_quote)] = {0}, digits[sizeof text];
    memcpy(text, field.text, field.length < sizeof text ? field.length : sizeof text - 1);
    char *comma = strchr(memcpy(digits, text, sizeof text), ',');
    if (comma && separator != ',')
        *comma = '.';
    double value = 0;
    const char *end = pal_parse_decimal(digits, &value);
    if (!end || (size_t)(end - digits) != field.length || !isfinite(value))
        pal_refuse(in, "%s is \"%s\", but must be a finite number", names[column],
                   pal_quote_name(text).text);
    return value;
}

/* Returns false for a line that is blank, or a comment. */
static bool read_row(pal_cursor *in, const header *head, palpa_waypoint *row)
{
    pal_word fields[COLUMNS] = {{0}};
    size_t place = 0, last_filled = 0;
    in->blame = in->at;
    /* A spreadsheet's "#N/A" is no comment. */
    const bool is_comment = in->at[0] == '#' && !(in->at[1] >= 'A' && in->at[1] <= 'Z');
    for (bool more = !is_comment; more;) {
        pal_word field;
        more = read_field(in, head->separator, &field);
        place++;
        last_filled = field.length ? place : last_filled;
        for (size_t c = 0; c < COLUMNS; c++)
            fields[c] = head->places[c] == place ? field : fields[c];
    }
    if (last_filled > head->width)
        pal_refuse(in, "the row has %zu values, but the header has %zu%s", last_filled, head->width,
                   head->separator == ',' ? "; numbers take a decimal point" : "");
    double v[COLUMNS] = {0};
    for (size_t c = 0; c < COLUMNS && last_filled > 0; c++) {
        if (fields[c].length > 0)
            v[c] = read_number(in, fields[c], c, head->separator);
        else if (head->places[c])
            pal_refuse(in, "the row has no %s; write nan for a reading that was lost", names[c]);
    }
    *row = (palpa_waypoint){v[0], {{{v[1], v[2], v[3]}, {v[4], v[5], v[6], v[7]}}, v[8]}};
    if (last_filled > 0 && v[4] == 0 && v[5] == 0 && v[6] == 0 && v[7] == 0)
        pal_refuse(in, "qw, qx, qy and qz are all 0; write 1, 0, 0, 0 for no rotation");
    return last_filled > 0;
}

static void read_rows(pal_cursor *in, palpa_replay_file *file)
{
    pal_begin_text(in);
    const header head = find_header(in);
    size_t lines = 0;
    for (pal_cursor ahead = *in; ahead.at < ahead.end; pal_skip_line(&ahead))
        lines++;
    file->has_jaw = head.places[NEEDED] != 0;
    file->rows = pal_allocate(in, lines, sizeof *file->rows);
    for (; file->rows && in->at < in->end; pal_skip_line(in)) {
        palpa_waypoint *row = file->rows + file->count;
        if (read_row(in, &head, row) && file->count++ > 0 && row->time < row[-1].time)
            pal_refuse(in, "the time is %.15g, but must not be before that of the row above, %.15g",
                       row->time, row[-1].time);
    }
    if (file->count == 0)
        pal_refuse_file(in, "there are no rows below the header");
}

palpa_status palpa_read_replay(const char *path, palpa_replay_file *file, palpa_error *error)
{
    if (file)
        *file = (palpa_replay_file){0};
    if (!path || !file)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the path or the replay to fill in is NULL");
    const locale_t locale = pal_enter_c_locale();
    if (!locale)
        return PAL_NO_MEMORY(error);
    const fenv_t callers = pal_enter_default_mode();
    pal_cursor in;
    pal_open_cursor(&in, path, error);
    read_rows(&in, file);
    pal_close_cursor(&in);
    pal_leave_c_locale(locale);
    if (!pal_ok(&in))
        palpa_free_replay_file(file);
    return pal_leave_default_mode(&callers, in.status);
}

void palpa_free_replay_file(palpa_replay_file *file)
{
    if (!file)
        return;
    free(file->rows);
    *file = (palpa_replay_file){0};
}

static void print_forces(FILE *stream, const palpa_named_record *hands, size_t count, double start)
{
    fputs(count == 1 ? "time,fx,fy,fz,tx,ty,tz" : "time", stream);
    for (size_t h = 0; h < count && count > 1; h++)
        pal_write_wrench_headings(stream, hands[h].name);
    for (size_t i = 0; i < hands->record.count; i++) {
        fprintf(stream, "\n%.15g", start + hands->record.rows[i].time);
        for (size_t h = 0; h < count; h++) {
            const palpa_feedback *felt = &hands[h].record.rows[i].feedback;
            for (int k = 0; k < 6; k++) /* adding 0 turns -0 into 0 */
                fprintf(stream, ",%.9g", 0.0 + (k < 3 ? felt->force[k] : felt->torque[k - 3]));
        }
    }
    fputc('\n', stream);
}

palpa_status palpa_write_felt_forces(const char *path, const palpa_named_record *hands,
                                     size_t count, double start, palpa_error *error)
{
    if (!path || !hands || count == 0 || !isfinite(start))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "a file of forces needs a path, at least one hand, and a finite start");
    for (size_t h = 0; h < count; h++)
        if (hands[h].record.count != hands->record.count || (count > 1 && !hands[h].name) ||
            (hands[h].record.count > 0 && !hands[h].record.rows))
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "%s: hand %zu must have a name, and %zu rows as the first has", path, h,
                            hands->record.count);
    const locale_t locale = pal_enter_c_locale();
    if (!locale)
        return PAL_NO_MEMORY(error);
    pal_output output;
    palpa_status status = pal_begin_output(&output, path, error);
    if (status == PALPA_OK) {
        print_forces(output.stream, hands, count, start);
        status = pal_end_output(&output, PALPA_OK, error);
    }
    pal_leave_c_locale(locale);
    return status;
}
