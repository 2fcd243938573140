#include "planning/crawl_track.h"

#include "meshing/room.h"
#include "runtime/error.h"

palpa_status pal_extend_track(pal_track *track, vec3 point, palpa_error *error)
{
    if (track->count) {
        const double step = norm3(sub3(point, track->stakes[track->count - 1].point));
        if (step <= 1e-9 * track->length)
            return PALPA_OK;
        track->length += step;
    }
    if (!PAL_FIND_ROOM(track->stakes, track->room, track->count + 1))
        return PAL_NO_MEMORY(error);
    track->stakes[track->count++] = (pal_stake){point, track->length};
    return PALPA_OK;
}

const pal_stake *pal_stake_before(const pal_track *track, double arc)
{
    const pal_stake *stake = track->stakes;
    for (size_t count = track->count - 1; count > 1; count -= count / 2)
        stake += stake[count / 2].arc <= arc ? count / 2 : 0;
    return stake;
}

static vec3 heading_of(const pal_stake *stake)
{
    return scale3(sub3(stake[1].point, stake->point), 1 / (stake[1].arc - stake->arc));
}

vec3 pal_track_point(const pal_track *track, double arc)
{
    const pal_stake *stake = pal_stake_before(track, arc);
    return along3(stake->point, heading_of(stake), arc - stake->arc);
}

double pal_find_on_track(const pal_track *track, vec3 point, double arc, double range)
{
    const pal_stake *last = track->stakes + track->count - 2;
    const double end = arc + range;
    double least = INFINITY, from = arc - range;
    for (const pal_stake *stake = pal_stake_before(track, from); from < end; stake++) {
        const double to = stake == last ? end : lesser(stake[1].arc, end);
        const vec3 heading = heading_of(stake), arm = sub3(point, stake->point);
        const double here = greater(from, lesser(stake->arc + dot3(arm, heading), to));
        const vec3 off = along3(arm, heading, stake->arc - here);
        if (dot3(off, off) < least) {
            least = dot3(off, off);
            arc = here;
        }
        from = to;
    }
    return arc;
}
