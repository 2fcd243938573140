/* A scene as it was read, and as it runs. */
#ifndef PAL_IO_SCENE_SCENE_H
#define PAL_IO_SCENE_SCENE_H

#include <jansson.h>
#include <math.h>

#include "io/relay.h"
#include "palpa/course.h"
#include "palpa/mesh.h"
#include "palpa/render.h"
#include "palpa/scene.h"
#include "palpa/tie.h"
#include "runtime/error.h"

/* Keys at rising times, the first at 0. With none, nothing moves. */
typedef struct pal_path {
    double *times;
    palpa_pose *poses; /* for pins, only the position counts, and is an offset */
    double *targets;   /* in their place, a robot's coordinates at each key, or else the vertices */
    size_t count;
} pal_path;

/* The vertices that start in a box, which are pinned or pushed. */
typedef struct pal_selection {
    uint32_t *vertices;
    size_t count;
    pal_path path;   /* of pins */
    double force[3]; /* on all of them together */
} pal_selection;

typedef struct pal_scene_body {
    const char *name;
    palpa_body_type type;
    char *mesh_path; /* NULL for a generated shape */
    palpa_mesh mesh; /* in its own coordinates */
    double scale;
    palpa_pose pose;
    double *start; /* the vertices in the world at time 0 */
    double min[3], max[3];
    palpa_soft_body_def material; /* a rigid body takes its friction and contact thickness */
    double thickness, bending;    /* of cloth, which takes the rest from `material` too */
    double *region_values;        /* what the arrays in `material` point to */
    size_t field_resolution;
    double mass, spin[3]; /* of a free rigid body */
    pal_path path;
    pal_selection *pins, *forces;
    size_t pin_count, force_count;
    double slack; /* m: by which the boxes of those are grown, if its tets were made here */
    struct pal_scene_body *display; /* only a placed mesh; NULL if it has none */
    palpa_tool_def tool;            /* for a hand that holds it; with no bodies */
    size_t jaws[2], jaw_count;
    bool has_device;
    palpa_course *course; /* its way in the world, with no mesh; NULL for any other shape */
    palpa_robot *robot;   /* of an articulated body, as are the next two; or of an animated one */
    size_t active;
    bool has_motors;
} pal_scene_body;

/* Whether it is a surface that will be filled when the scene starts. */
static inline bool pal_awaits_tets(const pal_scene_body *body)
{
    return body->type == PALPA_SOFT && body->mesh.tet_count == 0;
}

/* What pictures show of it. */
static inline const pal_scene_body *pal_shown(const pal_scene_body *body)
{
    return body->display ? body->display : body;
}

/* Two bodies that are tied, or that ignore each other. */
typedef struct pal_scene_couple {
    size_t bodies[2];
    uint32_t links[2]; /* PALPA_NO_LINK for a whole body */
    palpa_tie_def tie; /* owns its vertices */
} pal_scene_couple;

typedef struct pal_running_body {
    palpa_body *body;
    palpa_jointed_body *jointed; /* in its place, for an articulated one */
    palpa_wrench wrench;         /* over the last step */
    palpa_wrench part;           /* the share of it so far, in the step that is under way */
} pal_running_body;

struct palpa_scene {
    char *path;
    json_t *document; /* owns the names */
    json_t *indices;  /* of the bodies, by name */
    json_t *warnings;
    palpa_world_def world_def;
    double duration, step;
    size_t step_count;
    bool has_camera;
    palpa_camera camera;
    pal_scene_body *bodies;
    size_t body_count;
    pal_scene_couple *couples; /* the attachments come first */
    size_t couple_count, attachment_count;
    struct pal_question *question; /* NULL with no `plan` */

    palpa_context *context;
    palpa_world *world;
    pal_running_body *running; /* one for each body */
    palpa_progress progress;
    double build_ms;
    size_t frame;
    double now, next; /* the world's time, and the end of the world's step that is under way */
};

static inline bool pal_deforms(const pal_scene_body *body)
{
    return body->type == PALPA_SOFT || body->type == PALPA_CLOTH;
}

/* By forces. */
static inline bool pal_is_free(const pal_scene_body *body)
{
    return pal_deforms(body) || body->type == PALPA_RIGID || body->type == PALPA_JOINTED;
}

/* The tets of a soft body, or the triangles of a cloth. */
typedef struct pal_cells {
    const uint32_t *corners;
    size_t count, width;
} pal_cells;

static inline pal_cells pal_cells_of(const pal_scene_body *body)
{
    const palpa_mesh *mesh = &body->mesh;
    return mesh->tet_count ? (pal_cells){mesh->tets, mesh->tet_count, 4}
                           : (pal_cells){mesh->triangles, mesh->triangle_count, 3};
}

/* Keys nearer to each other or to a frame than this count as one time: a millionth of a step, but
 * more than the nanosecond that is a world's shortest. */
static inline double pal_same_time(const palpa_scene *scene)
{
    return fmax(1e-6 * fmin(scene->step, scene->duration), 2e-9);
}

#endif
