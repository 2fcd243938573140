/* That PALPA_CHROMATIC gives the bytes that PALPA_BOXES does, and a report that adds up. */
#ifndef TESTS_SUPPORT_CULLINGS_H
#define TESTS_SUPPORT_CULLINGS_H

#include "support/support.h"

typedef struct question {
    palpa_collider *collider;
    const palpa_object *objects;
    size_t count;
    palpa_query_def def; /* its `culling` does not matter */
} question;

typedef struct agreement {
    size_t found;
    palpa_chromatic_report report; /* of the query that lists them all */
} agreement;

/* With the segments, and the yes or no. */
agreement compare_intersections_of(question q);

/* With the resting pairs, and the first hit. */
agreement compare_impacts_of(question q);

agreement compare_contacts_of(question q, double distance);

#endif
