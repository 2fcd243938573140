#include "planning/spline.h"

void pal_fit_spline(pal_spline_knot *knots, size_t count)
{
    static const double stencil[3] = {1, -2, 1};
    for (size_t i = 0; i < count + 2; i++)
        knots[i] = (pal_spline_knot){
            .place = knots[i].place, .weight = knots[i].weight, .band = {knots[i].weight}};
    for (size_t i = 0; i + 2 < count; i++) {
        const pal_spline_knot *s = knots + i;
        const dvec bend =
            dvec_sub(dvec_sub(s[2].place, s[1].place), dvec_sub(s[1].place, s[0].place));
        for (int j = 0; j < 3; j++) {
            knots[i + j].shift = dvec_sub(knots[i + j].shift, dvec_scale(bend, stencil[j]));
            for (int k = j; k < 3; k++)
                knots[i + j].band[k - j] += stencil[j] * stencil[k];
        }
    }
    for (pal_spline_knot *row = knots; row < knots + count; row++)
        for (int j = 1; j < 3; j++) {
            const double factor = row->band[j] / row->band[0];
            row[j].shift = dvec_sub(row[j].shift, dvec_scale(row->shift, factor));
            for (int k = j; k < 3; k++)
                row[j].band[k - j] -= factor * row->band[k];
        }
    for (size_t i = count; i-- > 0;) {
        pal_spline_knot *row = knots + i;
        const dvec later = dvec_add(dvec_scale(row[1].shift, row->band[1]),
                                    dvec_scale(row[2].shift, row->band[2]));
        row->shift = dvec_scale(dvec_sub(row->shift, later), 1 / row->band[0]);
    }
}
