/* The key `plan` of a scene file: finding its path, writing that, and playing it back. In
 * libpalpa_io. docs/scenes.md describes the format. */
#ifndef PALPA_SCENE_PLAN_H
#define PALPA_SCENE_PLAN_H

#include "palpa/catheter.h"
#include "palpa/render.h"
#include "palpa/scene.h"
#include "palpa/soft_plan.h"

/* A scene's planner, and its latest answer. */
typedef struct palpa_scene_plan palpa_scene_plan;

/* What moves, and so what a waypoint holds. */
typedef enum palpa_mover {
    PALPA_PART_MOVER,    /* the body's position and rotation */
    PALPA_ROBOT_MOVER,   /* coordinates; the frame of a robot that floats is the world */
    PALPA_SNAKE_MOVER,   /* the same */
    PALPA_SOFT_MOVER,    /* every vertex */
    PALPA_CATHETER_MOVER /* each point of its axis */
} palpa_mover;

typedef struct palpa_scene_plan_info {
    palpa_mover mover;
    const char *body;           /* its name; or "catheter" */
    const char *link;           /* that the goal is for; NULL if it is for none */
    const double *course_start; /* of the scene's one course; NULL if it has none */
    palpa_search search;        /* the file's seed and time limit */
    double build_ms;            /* the part of creating it that went into hierarchies */
    /* Of the latest search. The last two are NULL for any other mover. */
    const palpa_path *path;
    const palpa_soft_plan_report *soft;
    const palpa_catheter_plan *catheter;
} palpa_scene_plan_info;

/* The scene needs no start. It and the context must outlive the plan. On failure *plan is NULL. */
PALPA_API palpa_status palpa_create_scene_plan(palpa_scene *scene, palpa_context *context,
                                               palpa_scene_plan **plan, palpa_error *error);

/* Accepts NULL. */
PALPA_API void palpa_destroy_scene_plan(palpa_scene_plan *plan);

/* Lives as long as the plan, and follows its searches. */
PALPA_API const palpa_scene_plan_info *palpa_describe_scene_plan(const palpa_scene_plan *plan);

/* Replaces the answer; finding no path is one. `search` may be NULL for the file's. A roadmap is
 * kept from one search to the next. After a failure there is no answer. */
PALPA_API palpa_status palpa_search_scene_plan(palpa_scene_plan *plan, const palpa_search *search,
                                               palpa_error *error);

/* Writes path.csv, each body's frame at each waypoint, scene.pvd, playback.json, and with pictures
 * path.png. Removes what is left of an earlier path, and so with no path writes nothing. */
PALPA_API palpa_status palpa_write_scene_plan(const palpa_scene_plan *plan,
                                              const palpa_recording_def *def, palpa_error *error);

/* Fills in a picture of the path that was found: its track, and the body at places along it. */
PALPA_API palpa_status palpa_draw_scene_plan(const palpa_scene_plan *plan, palpa_picture picture,
                                             palpa_error *error);

/* A new scene, yet to be started, in which the body follows the path that was found. That of a soft
 * body or a catheter is made of its frames, so write those and read their playback.json. On failure
 * *playback is NULL. */
PALPA_API palpa_status palpa_play_scene_plan(const palpa_scene_plan *plan, palpa_scene **playback,
                                             palpa_error *error);

#endif
