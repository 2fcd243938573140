/* Which of many objects may collide, from depth buffers.
 *
 * Each triangle is looked at along several directions: in a forward pass against each triangle near
 * it in the objects before its own, and in a reverse pass against each in those after. An object
 * touches no other if, in each such pair, one triangle is fully visible against the other. */
#ifndef PALPA_VISIBILITY_H
#define PALPA_VISIBILITY_H

#include "palpa/collider.h"

/* `flags` gets an integer for each object. It is 0 only if the object's surface stays more than the
 * definition's `thickness` from that of every other, and otherwise 1. Objects may move, as for
 * palpa/impact.h, and that then holds throughout. Objects that ignore each other do not count, and
 * `self` has no effect. A higher `resolution` clears more objects. Waits. */
PALPA_API palpa_status palpa_cull_objects(palpa_collider *collider, const palpa_object *objects,
                                          size_t object_count, const palpa_query_def *def,
                                          palpa_array flags);

#endif
