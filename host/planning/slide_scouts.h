/* Slides that look for a narrow passage, and work their way into it.
 *
 * A part that is pulled by a point near its front lines up behind that point, as on a string. Where
 * it stalls between walls that face each other, it may be at the mouth of a passage. Such places
 * are kept, and tried again with a twist, as one would wiggle a key. */
#ifndef PAL_PLANNING_SLIDE_SCOUTS_H
#define PAL_PLANNING_SLIDE_SCOUTS_H

#include "planning/slide.h"

enum {
    PAL_MOST_MOUTHS = 64
};

typedef struct pal_mouth {
    uint32_t tags[2]; /* by which the caller knows the place */
    pal_wedge wedge;
    dvec origin; /* of the wedged part */
    dvec heading;
    double promise; /* falls with each try */
    pal_slide_contacts contacts;
} pal_mouth;

typedef struct pal_scouts {
    pal_slides slides;
    pal_mouth mouths[PAL_MOST_MOUTHS];
    size_t mouth_count;
} pal_scouts;

/* NULL if there is no memory. */
pal_scouts *pal_make_scouts(pal_query *query);

/* Accepts NULL. */
void pal_free_scouts(pal_scouts *scouts);

/* Starts a slide, which as a rule pulls a point towards its place at `aim`. */
void pal_aim_slide(pal_scouts *scouts, size_t slide, const uint32_t tags[2], const double *start,
                   const double *aim);

/* The most promising, or NULL if none is worth another try. */
pal_mouth *pal_choose_mouth(pal_scouts *scouts);

/* Starts a slide, with the mouth's tags, from its coordinates q. */
void pal_try_mouth(pal_scouts *scouts, size_t slide, pal_mouth *mouth, const double *q);

/* For a slide that has stopped, once its tags are those of its end. */
void pal_note_mouth(pal_scouts *scouts, size_t slide);

#endif
