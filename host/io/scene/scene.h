/* A scene as it was read, and as it runs. */
#ifndef PAL_IO_SCENE_SCENE_H
#define PAL_IO_SCENE_SCENE_H

#include <jansson.h>
#include <math.h>

#include "geometry/levels.h"
#include "io/relay.h"
#include "io/scene/gait.h"
#include "palpa/course.h"
#include "palpa/layered.h"
#include "palpa/mesh.h"
#include "palpa/render.h"
#include "palpa/scene.h"
#include "palpa/skin_shapes.h"
#include "palpa/tie.h"
#include "runtime/error.h"

/* Keys at rising times, the first at 0. With none, nothing moves. */
typedef struct pal_path {
    double *times;
    palpa_pose *poses; /* for pins, only the position counts, and is an offset */
    double *targets;   /* in their place, a robot's coordinates at each key, or else the vertices */
    size_t count;
} pal_path;

/* How far `time` is from the key before it, *key, to the next; 0 after the last. */
double pal_share_at(const pal_path *path, double time, size_t *key);

/* The vertices that start in a box, which are pinned or pushed. */
typedef struct pal_selection {
    uint32_t *vertices;
    size_t count;
    pal_path path;   /* of pins */
    double force[3]; /* on all of them together */
} pal_selection;

/* Of a cloth. With a count above 0, the body's own mesh is the finest. */
typedef struct pal_cloth_levels {
    uint32_t count;
    palpa_mesh coarsest;
    size_t vertex_counts[PAL_MAX_FINEST + 1];
    bool is_adaptive;
    double tolerance;
} pal_cloth_levels;

typedef struct pal_scene_body {
    const char *name;
    palpa_body_type type;
    char *mesh_path; /* NULL for a generated shape */
    char *robot_path, *weights_path;
    palpa_mesh mesh; /* in its own coordinates */
    double scale;
    palpa_pose pose;
    double *start; /* the vertices in the world at time 0 */
    double min[3], max[3];
    palpa_soft_body_def material; /* a rigid body takes its friction and contact thickness */
    double thickness, bending;    /* of a cloth or a skin, which take the rest from `material` */
    pal_cloth_levels levels;
    palpa_skin *skin; /* of a layered body, whose mesh is its surface */
    double core_density;
    double *region_values; /* what the arrays in `material` point to */
    size_t field_resolution;
    double mass, spin[3]; /* of a free rigid body; a layered one has the spin too */
    pal_path path;
    pal_selection *pins, *forces;
    size_t pin_count, force_count;
    double slack; /* m: by which the boxes of those are grown, if its tets were made here */
    struct pal_scene_body *display; /* only a placed mesh; NULL if it has none */
    palpa_tool_def tool;            /* for a hand that holds it; with no bodies */
    size_t jaws[2], jaw_count;
    bool has_device;
    palpa_course *course; /* its way in the world, with no mesh; NULL for any other shape */
    palpa_robot *robot;   /* of an articulated, animated or layered body, as is the rest */
    double *start_q;
    pal_gait gait;
    size_t active;
    bool has_motors;
    palpa_motor motor; /* what they all share */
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

static inline bool pal_is_elastic(const pal_scene_body *body)
{
    return pal_deforms(body) || body->type == PALPA_LAYERED;
}

/* By forces. */
static inline bool pal_is_free(const pal_scene_body *body)
{
    return pal_is_elastic(body) || body->type == PALPA_RIGID || body->type == PALPA_JOINTED;
}

/* The tets of a soft body, or the triangles of a cloth or a skin. */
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
