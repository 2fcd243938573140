/* What the commands share. A command is a file with one cli_command, and a row in main.c. */
#ifndef PAL_CLI_H
#define PAL_CLI_H

#include <jansson.h>
#include <popt.h>
#include <stdio.h>

#include "palpa/palpa.h"
#include "palpa/picture_file.h"

/* Exit codes. Every function here that returns one has already said what went wrong. */
typedef enum cli_code {
    CLI_DONE = 0,
    CLI_FAILED = 1,
    CLI_BAD_USAGE = 2
} cli_code;

/* Returns any code other than CLI_DONE. */
#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        const cli_code tried = (call);                                                             \
        if (tried != CLI_DONE)                                                                     \
            return tried;                                                                          \
    } while (0)

enum {
    CLI_MAX_OPERANDS = 2,
    CLI_MAX_SURFACES = 3,
    CLI_MAX_RUNS = 1001 /* the most that cli_run_count() gives */
};

/* Which options place a mesh: those that end in -a, or in -b. */
typedef enum cli_side {
    CLI_SIDE_A,
    CLI_SIDE_B
} cli_side;

typedef struct cli_surface {
    const char *path;
    palpa_mesh mesh;            /* placed; a solid's triangles are its boundary */
    palpa_hierarchy *hierarchy; /* NULL until cli_build_hierarchies() */
} cli_surface;

/* One run of a command. main.c fills it in, prints the result and frees all that it holds. */
typedef struct cli_call {
    const char *operands[CLI_MAX_OPERANDS]; /* NULL for one that was left out */
    int json;                               /* --json */
    char *device;                           /* --device, or NULL */
    int repeat;                             /* --repeat, or 0 */
    palpa_context *context;                 /* NULL until cli_open_context() */
    json_t *result;                         /* printed for --json if the command succeeds */
    cli_surface surfaces[CLI_MAX_SURFACES]; /* in the order of reading */
    size_t surface_count;
    palpa_robot *robot;          /* NULL until cli_open_robot() */
    double build_ms, prepare_ms; /* so far */
    bool skipped_warm_run;       /* so those and `ms` are right only in their sum */
} cli_call;

typedef struct cli_command {
    const char *name;
    const char *operands[CLI_MAX_OPERANDS]; /* their names, such as "MESH"; "[B]" may be left out */
    const char *summary, *example;
    struct poptOption *options; /* its own, into static variables; may be NULL */
    cli_code (*run)(cli_call *call);
    /* In place of all that but the summary and the example: commands such as "robot info", and then
     * NULL. */
    const struct cli_command *const *family;
} cli_command;

extern const cli_command cli_ccd, cli_closest, cli_collide, cli_convert, cli_depth, cli_devices,
    cli_distance, cli_haptics, cli_hausdorff, cli_info, cli_inside, cli_overlaps, cli_plan,
    cli_robot, cli_sdf, cli_simulate, cli_tetrahedralize, cli_tune;

/* Prints "palpa: ..." and a line end on standard error, and returns `code`. */
__attribute__((format(printf, 2, 3))) cli_code cli_report(cli_code code, const char *format, ...);

/* CLI_DONE for PALPA_OK; otherwise reports `message`. */
cli_code cli_check(palpa_status status, const char *message);

/* The same, for a call that leaves its message in call->context. */
cli_code cli_check_in(const cli_call *call, palpa_status status);

/* Prints part of the readable result, unless --json was given. */
__attribute__((format(printf, 2, 3))) void cli_print(const cli_call *call, const char *format, ...);

/* Adds a key to the result, and takes over `value`. */
void cli_set(cli_call *call, const char *key, json_t *value);

json_t *cli_json_vector(const double vector[3]);

/* Makes call->context on the chosen device, and names that in the result. */
cli_code cli_open_context(cli_call *call);

/* Draws a bar on standard error, if that is a terminal. A fraction of 1 erases it. */
void cli_show_progress(const char *label, double fraction);

double cli_now_ms(void);

/* How often to run the job: once, or for --repeat a warm-up and then that many times. */
int cli_run_count(const cli_call *call);

/* The median of the cli_run_count() times, less the warm-up. Reorders them. */
double cli_median(const cli_call *call, double *times);

typedef struct cli_job {
    /* Untimed, before each run, so that none reuses an earlier answer. May be NULL. */
    cli_code (*reset)(cli_call *call, void *data);
    cli_code (*run)(cli_call *call, void *data);
    void *data;
} cli_job;

/* Adds its time to call->prepare_ms. Does nothing unless the job will be timed on its own, by
 * --json or --repeat: a lone query is done sooner without it. */
cli_code cli_prepare_collider(cli_call *call, palpa_collider *collider, const palpa_object *objects,
                              size_t count, unsigned queries);

/* For a command's table to include: --method bvh|chromatic and --resolution. */
extern struct poptOption cli_culling_options[];

/* Puts those in `def`. */
cli_code cli_read_culling(const char *command, palpa_query_def *def);

/* What cli_prepare_collider() takes for a query with that culling. */
unsigned cli_with_culling(unsigned query, const palpa_query_def *def);

/* Adds the method to the result, and for chromatic the colours and the latest query's stages. */
void cli_report_culling(cli_call *call, const palpa_collider *collider, const palpa_query_def *def);

/* Runs a job on the device once to compile its kernels, and then once or --repeat times. Gives the
 * median of the later runs, and adds what the first took beyond that to call->prepare_ms. Without
 * --json or --repeat, a long first run is the only one. */
cli_code cli_time_job(cli_call *call, cli_job job, double *ms);

/* Puts `ms`, `build_ms` and `prepare_ms` in the result, and prints them and the device as the last
 * lines of the readable one. */
void cli_report_times(cli_call *call, double ms);

typedef enum cli_format {
    CLI_TSV,
    CLI_CSV,
    CLI_NPY,
    CLI_GRID, /* NPY or VTI */
    CLI_PNG,
    CLI_TETS /* VTU */
} cli_format;

typedef struct cli_output {
    const char *option; /* such as "--out"; NULL ends a list */
    const char *path;   /* NULL if it was not given */
    cli_format format;
} cli_output;

/* For a command to call before its work. Refuses an output that is an operand or another output,
 * whose extension is not that of its format, or that cannot be written. */
cli_code cli_check_outputs(const cli_call *call, const cli_output *outputs);

/* Fails if the two are one file, however they are spelt. Either may be NULL. */
cli_code cli_protect_input(const char *input, const char *output);

/* In any letter case. The extension has its dot. */
bool cli_has_extension(const char *path, const char *extension);

/* Writes the line `header` and then whatever `write_rows` prints. The file appears whole or not at
 * all. A NULL path writes nothing. */
cli_code cli_write_table(const char *path, const char *header,
                         void (*write_rows)(FILE *stream, const void *data), const void *data);

/* With tabs between them, and `end` after the last. */
void cli_write_indices(FILE *stream, const uint32_t *indices, size_t count, char end);

typedef struct cli_view {
    const palpa_marked_mesh *meshes;
    size_t count;
    const double *from; /* as for palpa_draw_marks() */
} cli_view;

/* Writes a PNG file of two views, side by side. */
cli_code cli_draw_views(const cli_call *call, const char *path, const cli_view views[2]);

/* Writes a PNG file of the first `count` surfaces from two sides. `mark` sets marked[s][t] for each
 * triangle t of surface s that is to stand out. A NULL path writes nothing. */
cli_code cli_draw_culprits(const cli_call *call, const char *path, size_t count,
                           void (*mark)(bool *const marked[], const void *data), const void *data);

/* For a command's table to include: --scale-a, --rotate-a and --move-a; and those with the -b ones.
 */
extern struct poptOption cli_placement_options[], cli_two_placements_options[];

/* For a mesh that is the second operand but the only surface: the -a and -b ones both place side A.
 */
extern struct poptOption cli_obstacle_placement_options[];

/* `count` finite numbers, with commas between. Leaves them alone if `text` is NULL. */
bool cli_parse_numbers(const char *text, int count, double *numbers);

/* Reads and places a mesh that must have triangles, as the next of call->surfaces. */
cli_code cli_read_surface(cli_call *call, const char *path, cli_side side);

/* The same for a file of which only the vertices matter: a mesh with or without faces, or NPY. */
cli_code cli_read_points(cli_call *call, const char *path, cli_side side);

/* cli_read_surface() for each operand that was given: the first as A, and the second as B. */
cli_code cli_read_operands(cli_call *call);

palpa_array cli_vertices(const cli_surface *surface);

/* What was subtracted from a command's inputs. It is 0 on an axis where they are not far away. */
typedef struct cli_origin {
    double at[3];
    int digits[3]; /* how many more a coordinate needs in print, once that is added back */
} cli_origin;

cli_origin cli_choose_origin(const double min[3], const double max[3]);

/* Chooses one origin for the surfaces, and subtracts it from their vertices, exactly. */
cli_origin cli_bring_near(cli_surface *surfaces, size_t count);

/* The same, for surfaces that reach farther from zero than so many of their diagonals. */
cli_origin cli_bring_within(cli_surface *surfaces, size_t count, double diagonals);

/* In place, from tightly packed floats or doubles on the host. */
void cli_subtract_origin(const cli_origin *origin, palpa_array points);

typedef struct cli_number_text {
    char digits[32];
} cli_number_text;

/* Adds the origin back, and keeps what `digits` would have shown without it. */
cli_number_text cli_spell_coordinate(const cli_origin *origin, int axis, double value, int digits);

/* These add the origin back too. The second prints a line for each point, with its triangle. */
json_t *cli_json_point(const cli_origin *origin, const double point[3]);
void cli_print_points(const cli_call *call, const cli_origin *origin, const double on_a[3],
                      const double on_b[3], const uint32_t triangles[2]);

/* Opens the context, builds the hierarchies of the first `count` surfaces, and sets call->build_ms.
 */
cli_code cli_build_hierarchies(cli_call *call, size_t count);

/* Reads the first operand, places it as those options say, counts it in the result, and hands it
 * to a job that runs on the host. Loads no driver, unless there is a --device to check. */
cli_code cli_run_on_mesh(cli_call *call, cli_code (*job)(cli_call *call, const palpa_mesh *mesh));

#endif
