#include "articulation/robot_kit.h"

#include <string.h>

#include "geometry/quaternion.h"
#include "palpa/shapes.h"
#include "runtime/error.h"

uint32_t pal_add_hinged(pal_kit *kit, uint32_t parent, pal_hinge hinge, const char *name, ...)
{
    char(*names)[PAL_KIT_NAME_SIZE] = kit->names[kit->count];
    va_list arguments;
    va_start(arguments, name);
    vsnprintf(names[0], PAL_KIT_NAME_SIZE, name, arguments);
    va_end(arguments);
    memcpy(names[1], names[0], PAL_KIT_NAME_SIZE);

    palpa_link_def *link = &kit->links[kit->count];
    *link = palpa_default_link_def();
    link->name = names[0];
    link->parent = parent;
    palpa_joint_def *joint = &link->joint;
    joint->name = names[1];
    dvec_put(joint->origin.position, 0, hinge.at);
    if (parent == PALPA_NO_LINK) {
        joint->type = kit->def->floats ? PALPA_FLOATING_JOINT : PALPA_FIXED_JOINT;
        return kit->count++;
    }
    joint->type = PALPA_REVOLUTE_JOINT;
    dvec_put(joint->axis, 0, hinge.axis);
    joint->lower = hinge.lower;
    joint->upper = hinge.upper;
    joint->max_effort = kit->max_effort;
    joint->max_speed = kit->max_speed;
    joint->stiffness = kit->def->stiffness;
    joint->damping = kit->def->damping;
    return kit->count++;
}

static palpa_status make_piece(pal_piece piece, palpa_mesh *mesh, palpa_error *error)
{
    const dvec along = dvec_sub(piece.to, piece.from);
    palpa_shape_def def = palpa_default_shape_def(piece.radius > 0 ? PALPA_CAPSULE : PALPA_BOX);
    dquat turn = {1, {0, 0, 0}};
    if (piece.radius > 0) {
        def.radius = piece.radius;
        def.length = dvec_length(along);
        def.cells[0] = 12;
        def.cells[1] = 1;
        /* From z to whichever end is higher, by the half-way vector. */
        const dvec up = dvec_scale(along, (along.z < 0 ? -1 : 1) / def.length);
        turn = (dquat){1 + up.z, {-up.y, up.x, 0}};
    } else {
        dvec_put(def.extent, 0, dvec_max(along, dvec_scale(along, -1)));
    }
    PAL_TRY(palpa_make_shape(&def, mesh, error));
    const dvec middle = dvec_scale(dvec_add(piece.from, piece.to), 0.5);
    return palpa_place_mesh(mesh, 1, dquat_pose(turn, middle), error);
}

static bool is_same_piece(pal_piece a, pal_piece b)
{
    return dvec_largest(dvec_sub(a.from, b.from)) == 0 && dvec_largest(dvec_sub(a.to, b.to)) == 0 &&
           a.radius == b.radius;
}

void pal_add_piece(pal_kit *kit, pal_piece piece)
{
    if (kit->status != PALPA_OK)
        return;
    size_t i = 0;
    while (i < kit->piece_count && !is_same_piece(kit->pieces[i], piece))
        i++;
    palpa_mesh *mesh = &kit->meshes[i];
    if (i == kit->piece_count) {
        kit->pieces[kit->piece_count++] = piece;
        kit->status = make_piece(piece, mesh, kit->error);
    }
    palpa_link_def *link = &kit->links[kit->count - 1];
    link->vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    link->triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
}
