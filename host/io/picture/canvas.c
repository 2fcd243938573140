#include "io/picture/canvas.h"

#include <math.h>

static double clamp(double a, double low, double high)
{
    return a < low ? low : a > high ? high : a;
}

static void cover(pal_canvas *canvas, int x, int y, double fraction)
{
    uint8_t *stencil = &canvas->stencil[(size_t)y * canvas->picture.width + (size_t)x];
    const uint8_t covered = (uint8_t)(255 * clamp(fraction, 0, 1) + 0.5);
    if (covered <= *stencil)
        return;
    *stencil = covered;
    const bool first = canvas->right == 0;
    if (first || x < canvas->left)
        canvas->left = x;
    if (first || y < canvas->top)
        canvas->top = y;
    if (x >= canvas->right)
        canvas->right = x + 1;
    if (y >= canvas->bottom)
        canvas->bottom = y + 1;
}

void pal_trace_line(pal_canvas *canvas, pal_point from, pal_point to, double width)
{
    const double reach = width / 2 + 0.5, dx = to.x - from.x, dy = to.y - from.y;
    const double square = dx * dx + dy * dy, inverse = square > 1e-12 ? 1 / square : 0;
    const double columns = (double)canvas->picture.width, rows = (double)canvas->picture.height;
    const int bottom = (int)clamp(fmax(from.y, to.y) + reach + 0.5, 0, rows);
    for (int y = (int)clamp(fmin(from.y, to.y) - reach + 0.5, 0, rows); y < bottom; y++) {
        /* Only the part of the line within reach of this row can cover it. */
        const double down = y + 0.5 - from.y;
        const double a = from.x + dx * (dy != 0 ? clamp((down - reach) / dy, 0, 1) : 0);
        const double b = from.x + dx * (dy != 0 ? clamp((down + reach) / dy, 0, 1) : 1);
        const int right = (int)clamp(fmax(a, b) + reach + 0.5, 0, columns);
        for (int x = (int)clamp(fmin(a, b) - reach + 0.5, 0, columns); x < right; x++) {
            const double across = x + 0.5 - from.x;
            const double t = clamp((across * dx + down * dy) * inverse, 0, 1);
            const double u = across - t * dx, v = down - t * dy;
            cover(canvas, x, y, reach - sqrt(u * u + v * v));
        }
    }
}

void pal_ink(pal_canvas *canvas, uint32_t colour)
{
    for (int y = canvas->top; y < canvas->bottom; y++)
        for (int x = canvas->left; x < canvas->right; x++) {
            const size_t i = (size_t)y * canvas->picture.width + (size_t)x;
            const uint32_t covered = canvas->stencil[i];
            canvas->stencil[i] = 0;
            for (size_t k = 0; k < 3 && covered; k++) {
                uint8_t *channel = &canvas->picture.pixels[3 * i + k];
                const uint32_t ink = (colour >> (16 - 8 * k)) & 255;
                *channel = (uint8_t)((ink * covered + *channel * (255 - covered) + 127) / 255);
            }
        }
    canvas->left = canvas->top = canvas->right = canvas->bottom = 0;
}

void pal_trace_ring(pal_canvas *canvas, pal_point middle, double radius, double width)
{
    const int steps = 48;
    pal_point last = {middle.x + radius, middle.y};
    for (int i = 1; i <= steps; i++) {
        const double angle = 2 * M_PI * i / steps;
        const pal_point next = {middle.x + radius * cos(angle), middle.y + radius * sin(angle)};
        pal_trace_line(canvas, last, next, width);
        last = next;
    }
}
