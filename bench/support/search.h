/* Searches for impacts and contacts, as work for bench_median_ms(). */
#ifndef BENCH_SEARCH_H
#define BENCH_SEARCH_H

#include "bench.h"
#include "palpa/contact.h"
#include "palpa/impact.h"

typedef struct bench_search {
    palpa_collider *collider;
    const palpa_object *objects;
    size_t count;
    palpa_query_def def;
    double distance; /* for contacts */
    palpa_impacts impacts;
    palpa_impact first;
    palpa_contacts contacts;
} bench_search;

palpa_hierarchy *bench_hierarchy(const bench *b, const palpa_mesh *mesh);

/* Borrows the objects. */
bench_search bench_open_search(const bench *b, const palpa_object *objects, size_t count);
void bench_close_search(bench_search *search);

palpa_status bench_find_impacts(void *search);
palpa_status bench_find_contacts(void *search);

/* Fails unless it is the first of the impacts that were found last. */
double bench_time_first_impact(bench *b, bench_search *search);

#endif
