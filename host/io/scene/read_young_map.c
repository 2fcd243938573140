/* A skin's stiffness over its atlas, from an image or an array. */
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/scene/layered.h"
#include "palpa/array_file.h"

/* An image has its top row first, and a texture the row at v = 0. Alpha is passed over. */
static palpa_status decode_image(png_image *image, const double ends[2], palpa_shaped_array *map,
                                 palpa_error *error)
{
    const size_t width = image->width, height = image->height;
    image->format = PNG_FORMAT_GA;
    image->flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    uint8_t *pixels = calloc(width * height, 2);
    float *texels = calloc(width * height, sizeof *texels);
    *map = (palpa_shaped_array){texels, PALPA_FLOAT32, 2, {height, width}};
    const bool has_room = pixels && texels;
    if (has_room && png_image_finish_read(image, NULL, pixels, -2 * (png_int_32)width, NULL))
        for (size_t i = 0; i < width * height; i++)
            texels[i] = (float)(ends[0] + (ends[1] - ends[0]) * pixels[2 * i] / 255);
    free(pixels);
    return has_room ? PALPA_OK : PAL_NO_MEMORY(error);
}

static palpa_status read_image(const pal_value *value, const char *path, palpa_shaped_array *map)
{
    double ends[2] = {0, 0};
    PAL_TRY(pal_require(value, "black"));
    PAL_TRY(pal_require(value, "white"));
    PAL_TRY(pal_read_number(value, "black", PAL_POSITIVE, ends));
    PAL_TRY(pal_read_number(value, "white", PAL_POSITIVE, ends + 1));
    png_image image = {.version = PNG_IMAGE_VERSION};
    palpa_status status = PALPA_OK;
    if (png_image_begin_read_from_file(&image, path))
        status =
            image.width > PALPA_MAX_ATLAS_RESOLUTION || image.height > PALPA_MAX_ATLAS_RESOLUTION
                ? PAL_REFUSE(value, "%s is %u by %u, but the limit is %d on each side", path,
                             image.width, image.height, PALPA_MAX_ATLAS_RESOLUTION)
                : decode_image(&image, ends, map, value->error);
    if (image.warning_or_error & PNG_IMAGE_ERROR)
        status = PAL_REFUSE(value, "%s: cannot read as a PNG image: %s", path, image.message);
    png_image_free(&image);
    return status;
}

static palpa_status read_array(const pal_value *value, const char *path, palpa_shaped_array *map)
{
    if (json_object_size(value->json) > 1)
        return PAL_REFUSE(value, "an NPY file holds the moduli themselves, and so needs no "
                                 "\"black\" or \"white\"");
    PAL_TRY(pal_at_value(value, palpa_read_array(path, map, value->error)));
    if (map->dimensions != 2)
        return PAL_REFUSE(value, "%s has %zu dimensions, but must have 2: rows and columns", path,
                          map->dimensions);
    if (map->type == PALPA_FLOAT32 || map->type == PALPA_FLOAT64)
        return PALPA_OK;
    const size_t columns = map->shape[1];
    palpa_array rows;
    palpa_free_shaped_array(map); /* this other reader makes reals of integers */
    return pal_at_value(value, palpa_read_rows(path, columns, map, &rows, value->error));
}

static palpa_status sample_map(const pal_value *value, const char *path, palpa_shaped_array *map,
                               pal_scene_body *body)
{
    const char *dot = strrchr(path, '.');
    PAL_TRY((dot && strcasecmp(dot, ".npy") == 0 ? read_array : read_image)(value, path, map));
    const size_t count = body->mesh.triangle_count;
    PAL_TRY(pal_reserve_regions(body, value->error));
    const palpa_array texture =
        palpa_host_array(map->data, map->type, map->shape[0] * map->shape[1], 0);
    PAL_TRY(pal_at_value(value, palpa_sample_skin_texture(body->skin, texture, map->shape[1],
                                                          body->region_values, value->error)));
    for (size_t t = 0; t < count; t++)
        if (!(body->region_values[t] > 0))
            return PAL_REFUSE(value, "%s gives triangle %zu %g Pa, but a modulus must be above 0",
                              path, t, body->region_values[t]);
    body->material.youngs = palpa_doubles(body->region_values, count);
    return PALPA_OK;
}

palpa_status pal_read_young_map(const pal_value *value, const char *scene_path,
                                pal_scene_body *body)
{
    static const pal_key keys[] = {{"file", NULL}, {"black", NULL}, {"white", NULL}, {0}};
    const pal_value material = pal_member(value, "material"),
                    given = pal_member(&material, "young_map"), file = pal_member(&given, "file");
    if (!given.json)
        return PALPA_OK;
    if (pal_member(&material, "young").json)
        return PAL_REFUSE(&given, "it takes the place of \"young\"; give one or the other");
    char *path = NULL;
    palpa_shaped_array map = {0};
    PAL_TRY(pal_check_keys(&given, keys));
    PAL_TRY(pal_read_path(&file, scene_path, "the path of a PNG or NPY file, in quotes", &path));
    const palpa_status status = sample_map(&given, path, &map, body);
    palpa_free_shaped_array(&map);
    free(path);
    return status;
}
