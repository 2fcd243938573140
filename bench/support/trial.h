/* A scene that other simulators can run too: one soft body or cloth, with a floor, a ball or a
 * clamp. It is timed, and its frames are held against those of a converged run. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "support/bench.h"

#define BENCH_FRAME 0.01 /* s */

typedef struct bench_trial {
    palpa_mesh mesh; /* a cloth if it has no tets */
    double young, poisson, density, damping, friction;
    double thickness;         /* m, of a cloth, which alone meets itself */
    double contact_thickness; /* m */
    bool clamped;             /* the vertices at x = 0 are pinned */
    bool floor;               /* at z = 0 */
    double radius, center[3]; /* of the ball, if it has a radius */
    /* The ball sinks by `stroke` at a constant speed, from this frame to the last. */
    double stroke;
    size_t stroke_frame;
    size_t frames;
    double converged_step; /* s */
} bench_trial;

/* Frees the mesh. With --save FILE, leaves the scene in FILE.json and its frames in FILE.frames, as
 * float32, which is also the form of --reference. The error is the RMS distance over all vertices
 * and frames, as a share of the converged run's largest displacement. */
void bench_run_trial(bench *b, bench_trial *trial);

/* Moves the mesh so that this is the least corner of its box. */
void bench_place(palpa_mesh *mesh, const palpa_mesh_measures *box, const double corner[3]);

#endif
