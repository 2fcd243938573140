/* A soft body that rides on the tools: it is free, and little else holds it. What the hand feels of
 * it is its mass, which gives out energy if it is rendered late. So the tick moves it as a loose
 * member, in a frame that goes with its mass, and only its change of shape comes late. */
#ifndef PAL_HAPTICS_CARRY_H
#define PAL_HAPTICS_CARRY_H

#include "haptics/sketch.h"

bool pal_is_carried(const palpa_haptics *haptics, const palpa_body *body);

/* Brings the frame of a partner that has been read up to this round, and gives the member its
 * stance, its motion and its inertia. */
void pal_weigh_carried(const palpa_haptics *haptics, pal_partner *partner, pal_member *member);

/* How far the vertex has come in the last step, apart from its frame. */
dvec pal_way_in_frame(const pal_partner *partner, size_t vertex);

/* Replaces the compliance among the nodes of carried bodies by how they give in their frames. */
void pal_give_in_frames(pal_sketch *sketch);

static inline bool pal_is_member(const pal_sketch *sketch, const palpa_body *body)
{
    return pal_find_hold(sketch, body).member != PAL_NO_MEMBER;
}

#endif
