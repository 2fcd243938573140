/* Keeps implicit substeps short enough to follow a swing. For a motion at one frequency w,
 * -v . v'' is w^2 v . v at every instant. For several, the quotient weighs each by its energy, so
 * it passes over the faint, fast ones that an estimate of the local error would chase. */
#include "dynamics/implicit/attempt.h"
#include "dynamics/scenes.h"

#define TURN 0.14     /* radians of a swing in a substep */
#define MEMORY 0.85   /* of the sums, from one substep to the next */
#define GROWTH 1.9    /* of a substep, which BDF2 can go on from */
#define SHORTEST 0.1  /* of max_substep */
#define FAINTEST 1e-4 /* amplitude that is followed, as a share of a body's size */

/* A light body passes a crushing weight on only in long substeps: in short ones it would rattle. */
static bool follows_swings(const palpa_world *world, const pal_scene *scene)
{
    bool has_soft = false;
    FOR_EACH_BODY (body, scene)
        has_soft |= pal_has_elements(body);
    return has_soft && world->def.budget == 0 && !world->implicit.settles &&
           !pal_has_crushing_weight(scene);
}

static double shortest(const palpa_world *world)
{
    return fmax(SHORTEST * world->def.max_substep, world->def.min_substep);
}

double pal_longest_for_swing(const palpa_world *world, const pal_scene *scene)
{
    return follows_swings(world, scene)
               ? fmax(scene->first->soft.now.history.swing.longest, shortest(world))
               : INFINITY;
}

pal_swing pal_swing_after(const palpa_world *world, const pal_scene *scene)
{
    if (!follows_swings(world, scene))
        return (pal_swing){0};
    const pal_substep *substep = &pal_attempt_of(world, scene)->substep;
    const newton_state *newton = pal_newton_of(world, scene);
    pal_swing swing = scene->first->soft.now.history.swing;
    /* An impact that a substep swallows is no swing, and its gain is still the last one after. */
    if (substep->scheme == PAL_BDF2 && isfinite(newton->speed + newton->bend)) {
        const double h = substep->length, between = (h + h / substep->ratio) / 2;
        swing.speed += (1 - MEMORY) * (newton->speed - swing.speed);
        swing.bend += (1 - MEMORY) * (newton->bend / (h * between) - swing.bend);
    }
    const double faintest = FAINTEST * substep->size;
    const bool swings =
        swing.bend > 0 && swing.speed * swing.speed > swing.bend * faintest * faintest;
    swing.longest =
        fmin(swings ? TURN * sqrt(swing.speed / swing.bend) : INFINITY,
             fmin(GROWTH * pal_longest_for_swing(world, scene), world->def.max_substep));
    return swing;
}
