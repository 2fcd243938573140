#include "search.h"

palpa_hierarchy *bench_hierarchy(const bench *b, const palpa_mesh *mesh)
{
    palpa_hierarchy *tree = NULL;
    bench_check(
        b, palpa_create_hierarchy(b->context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                  palpa_indices(mesh->triangles, mesh->triangle_count), &tree));
    return tree;
}

bench_search bench_open_search(const bench *b, const palpa_object *objects, size_t count)
{
    bench_search search = {.objects = objects, .count = count, .def = palpa_default_query_def()};
    bench_check(b, palpa_create_collider(b->context, &search.collider));
    bench_check(b, palpa_prepare_collider(search.collider, objects, count, PALPA_IMPACTS));
    return search;
}

void bench_close_search(bench_search *search)
{
    palpa_destroy_collider(search->collider);
    palpa_free_impacts(&search->impacts);
    palpa_free_contacts(&search->contacts);
}

palpa_status bench_find_impacts(void *search)
{
    bench_search *s = search;
    return palpa_find_impacts(s->collider, s->objects, s->count, &s->def, &s->impacts);
}

palpa_status bench_find_contacts(void *search)
{
    bench_search *s = search;
    return palpa_find_contacts(s->collider, s->objects, s->count, s->distance, &s->def,
                               &s->contacts);
}

static palpa_status find_first_impact(void *search)
{
    bench_search *s = search;
    return palpa_find_first_impact(s->collider, s->objects, s->count, &s->def, &s->first);
}

double bench_time_first_impact(bench *b, bench_search *search)
{
    const double ms = bench_median_ms(b, find_first_impact, search);
    if (search->first.time != search->impacts.first_time)
        bench_fail("the first impact is at %.9g, but the earliest of all at %.9g",
                   search->first.time, search->impacts.first_time);
    return ms;
}
