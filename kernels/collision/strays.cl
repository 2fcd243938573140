/* Updating a spherical hash for new vertices. */
#include "collision/strays.h"
#include "collision/tree.h"

/* One element for each vertex, and for each of the padding after them: widens its bin if it has
 * strayed, and takes it into the bounding sphere. */
__kernel IN_LANES void find_strays(range all, pal_bin_frame given, __global uint *words)
{
    const pal_bin_frame frame = given;
    __global const float *floats = (__global const float *)words;
    const float most = frame.slack * frame.slack;
    lane_array radii = {(real)0.0f};
    uint strays = 0;
    FOR_EACH (v, all) {
#define VERTEX_OF_TURN(k) load_vertex(floats, v + (k))
        const drift d = drift_of(&frame, FROM_LANES(VERTEX_OF_TURN),
                                 load_rows(floats + frame.at.headings + v, frame.stride));
        radii.all = greater(radii.all, d.squared);
        if (!any_lane(d.turn > most))
            continue;
        const lane_array turns = {d.turn};
        for (uint k = 0; k < LANES; k++)
            if (turns.lane[k] > most) {
                note_stray(&frame, words, v + k, turns.lane[k]);
                strays++;
            }
    }
    uint radius = 0;
    for (uint k = 0; k < LANES; k++)
        radius = max(radius, as_uint(radii.lane[k]));
    __global pal_bin_tally *tally = (__global pal_bin_tally *)(words + frame.at.tally);
    if (strays)
        atomic_add(&tally->strays, strays);
    if (radius)
        atomic_max(&tally->radius, radius);
}
