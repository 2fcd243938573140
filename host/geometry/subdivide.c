#include <stdlib.h>

#include "geometry/levels.h"
#include "geometry/mesh_check.h"
#include "runtime/float_mode.h"

static palpa_status subdivide(const palpa_mesh *mesh, uint32_t count, palpa_mesh *finest,
                              palpa_error *error)
{
    if (!finest || finest == mesh)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the mesh to fill in is NULL, or is the one to subdivide");
    *finest = (palpa_mesh){0};
    PAL_TRY(pal_check_mesh(mesh, error));
    pal_levels levels;
    PAL_TRY(pal_make_levels(mesh->vertices, mesh->vertex_count, mesh->triangles,
                            mesh->triangle_count, count, &levels, error));
    pal_level *level = levels.at + levels.finest;
    double *vertices = calloc(3 * level->vertex_count + 1, sizeof *vertices);
    if (vertices) {
        for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
            vertices[i] = mesh->vertices[i];
        pal_spread_over_levels(&levels, 0, vertices, 3);
        *finest = (palpa_mesh){.vertices = vertices,
                               .triangles = level->triangles,
                               .vertex_count = level->vertex_count,
                               .triangle_count = level->triangle_count};
        level->triangles = NULL;
    }
    pal_free_levels(&levels);
    return vertices ? PALPA_OK : PAL_NO_MEMORY(error);
}

palpa_status palpa_subdivide_mesh(const palpa_mesh *mesh, uint32_t levels, palpa_mesh *finest,
                                  palpa_error *error)
{
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, subdivide(mesh, levels, finest, error));
}
