/* The bodies of a world. Every index and array is in the caller's order, and every position in
 * world coordinates. */
#ifndef PALPA_BODY_H
#define PALPA_BODY_H

#include "palpa/array.h"
#include "palpa/meshing.h"
#include "palpa/pose.h"
#include "palpa/world.h"

/* Owned by its world. */
typedef struct palpa_body palpa_body;

typedef enum palpa_body_type {
    PALPA_SOFT,
    PALPA_STATIC,    /* rigid, and never moves */
    PALPA_KINEMATIC, /* rigid, and goes where palpa_move_body() says, whatever it meets */
    PALPA_CLOTH,     /* a sheet of triangles; every call for a soft body takes it too */
    PALPA_RIGID,     /* rigid, and free */
    PALPA_ANIMATED,  /* its vertices go where palpa_move_vertices() says, whatever they meet */
    PALPA_JOINTED,   /* a robot as a whole, of which each link is rigid: see palpa/jointed.h */
    PALPA_LAYERED    /* bones or a rigid core, under an elastic skin: see palpa/layered.h */
} palpa_body_type;

typedef enum palpa_material_model {
    PALPA_SPRINGS,    /* a spring on each edge and a volume term in each tet */
    PALPA_COROTATED,  /* linear elasticity that turns with each tet */
    PALPA_NEO_HOOKEAN /* like rubber: softer when stretched far, and harder when pressed */
} palpa_material_model;

/* How the faces of a soft body that are near a rigid one are found. The result is the same. */
typedef enum palpa_contact_method {
    PALPA_BVH,      /* all go through a hierarchy of boxes */
    PALPA_SPHERICAL /* only those in the bins that a rigid face reaches: see palpa/spherical.h */
} palpa_contact_method;

typedef struct palpa_soft_body_def {
    size_t size;
    const char *name;     /* for messages; may be NULL */
    palpa_array vertices; /* the rest shape; 3 numbers each */
    palpa_array tets;     /* 4 indices each, in any order */
    /* Used if there are no tets: a surface, 3 indices each, that is filled as in palpa/meshing.h
     * and kept as the body's display mesh. The body's vertices are then those of the new tets. */
    palpa_array triangles;
    double tet_size; /* m; 0, the default, has it chosen, and refuses holes or a lost part */
    double scale;    /* applied to the vertices before the pose; default 1 */
    palpa_pose pose;
    double velocity[3];         /* m/s */
    palpa_material_model model; /* default PALPA_COROTATED */
    double young;               /* Pa; default 1e4 */
    double poisson;             /* from 0, or 0.25 for springs, and below 0.5; default 0.45 */
    double density;             /* kg/m^3; default 1000 */
    double damping;   /* 1/s: drag, under which a lone body's speed decays as e^(-damping t) */
    double viscosity; /* s: damps deformation in proportion to stiffness, and keeps momentum */
    double friction;  /* Coulomb's; two bodies' combine as the geometric mean; default 0.3 */
    double contact_thickness; /* m; 0, the default, scales it to the body */
    bool self_contact;        /* default true */
    palpa_contact_method contact_method;
    uint32_t contact_bins; /* of the spherical hash; 0, the default, suits the surface */
    /* Each may have one number for each tet, in place of young, poisson or density. */
    palpa_array youngs, poissons, densities;
    /* Whether the given shape already bears its weight, on the pins and the rigid bodies that hold
     * it when the world is next prepared or stepped. If none do, it is taken to lie on a table. */
    bool preloaded;
} palpa_soft_body_def;

typedef struct palpa_cloth_def {
    size_t size;
    const char *name;      /* for messages; may be NULL */
    palpa_array vertices;  /* the rest shape, flat or curved; 3 numbers each */
    palpa_array triangles; /* 3 indices each, in any order; any number may share an edge */
    double scale;          /* applied to the vertices before the pose, and not to the thickness */
    palpa_pose pose;
    double velocity[3]; /* m/s */
    double thickness;   /* m; default 5e-4 */
    double young;       /* Pa; default 1e6 */
    double poisson;     /* from 0, and below 0.5; default 0.3 */
    double density;     /* kg/m^3; default 400 */
    double bending;     /* N m; the default, -1, means young thickness^3 / (12 (1 - poisson^2)) */
    double damping, viscosity, friction; /* as for a soft body */
    double contact_thickness; /* m; 0, the default, follows from its thickness and its edges */
    bool self_contact;        /* default true */
    /* Each may have one number for each triangle, in place of young, poisson or density. */
    palpa_array youngs, poissons, densities;
    /* Splits each triangle in four so many times; default 0. Every other call then sees that finest
     * mesh. The given vertices keep their indices, and triangle t becomes those from t * 4^levels.
     */
    uint32_t levels;
    bool adaptive; /* whether finer levels are simulated only where needed; default true */
    double
        tolerance; /* m: the detail that it may leave out; 0, the default, scales it to the cloth */
} palpa_cloth_def;

typedef struct palpa_rigid_body_def {
    size_t size;
    const char *name;      /* for messages; may be NULL */
    palpa_body_type type;  /* PALPA_STATIC, the default, PALPA_KINEMATIC, _RIGID or _ANIMATED */
    palpa_array vertices;  /* 3 numbers each */
    palpa_array triangles; /* 3 indices each; any soup, concave or open; both sides make contact */
    double scale;          /* applied to the vertices before the pose; default 1 */
    palpa_pose pose;
    double friction; /* default 0.3 */
    /* m; 0, the default, scales it to a free body, and is just above rounding error for others. */
    double contact_thickness;
    /* Of a free body. It is the solid that its mesh encloses; or, if that is no solid, a shell. */
    double density;     /* kg/m^3; default 1000 */
    double mass;        /* kg; used in place of the density unless it is 0. A shell needs it */
    double damping;     /* 1/s: drag, on its motion and its spin */
    double velocity[3]; /* m/s, of its centre of mass */
    double spin[3];     /* rad/s, about the world's axes */
    /* Above 0, the body makes contact as the solid within its signed distance field, which has so
     * many cells across, as in palpa/field.h. The default, 0, uses its triangles. */
    size_t field_resolution;
} palpa_rigid_body_def;

PALPA_API palpa_soft_body_def palpa_default_soft_body_def(void);
PALPA_API palpa_cloth_def palpa_default_cloth_def(void);
PALPA_API palpa_rigid_body_def palpa_default_rigid_body_def(void);

/* These copy the arrays. On failure *body is NULL and the world is unchanged. */
PALPA_API palpa_status palpa_add_soft_body(palpa_world *world, const palpa_soft_body_def *def,
                                           palpa_body **body);
PALPA_API palpa_status palpa_add_cloth(palpa_world *world, const palpa_cloth_def *def,
                                       palpa_body **body);
PALPA_API palpa_status palpa_add_rigid_body(palpa_world *world, const palpa_rigid_body_def *def,
                                            palpa_body **body);

/* Frees the body, with its ties and its contacts. The others go on as they were. */
PALPA_API palpa_status palpa_remove_body(palpa_body *body);

/* What may change of a soft body's or a cloth's material, as in its definition. */
typedef struct palpa_material {
    size_t size;
    double young, poisson, density, damping, viscosity, friction;
} palpa_material;

/* Set material->size to sizeof *material first. */
PALPA_API palpa_status palpa_read_material(const palpa_body *body, palpa_material *material);

/* Positions, velocities and pins stay. Moduli and densities that were given for each element change
 * in proportion to the body's, and such Poisson's ratios stay. On failure nothing changes. */
PALPA_API palpa_status palpa_set_material(palpa_body *body, const palpa_material *material);

/* A kinematic body reaches `pose` at the end of the next step, at constant speed and by the
 * shorter turn, and then stays there. */
PALPA_API palpa_status palpa_move_body(palpa_body *body, palpa_pose pose);

/* An animated body's vertices reach `positions` at the end of the next step, at constant speed, and
 * then stay there. */
PALPA_API palpa_status palpa_move_vertices(palpa_body *body, palpa_array positions);

/* Puts a free, static or kinematic body at a pose at once, with these velocities as in its
 * definition. Only a free one takes those, and either may be NULL for none. */
PALPA_API palpa_status palpa_place_body(palpa_body *body, palpa_pose pose, const double velocity[3],
                                        const double spin[3]);

/* Holds vertices of a soft body where they are now. */
PALPA_API palpa_status palpa_pin_vertices(palpa_body *body, palpa_array indices);

/* Pins the vertices that are in a box now. A box that holds none is an error. For a body that was
 * given as a surface, the box is grown by PALPA_PIN_SLACK cells. */
PALPA_API palpa_status palpa_pin_box(palpa_body *body, const double min[3], const double max[3]);

PALPA_API palpa_status palpa_unpin_vertices(palpa_body *body, palpa_array indices);

/* Pinned vertices reach `positions` (one for each index) at the end of the next step, at
 * constant speed, and then stay there. */
PALPA_API palpa_status palpa_move_pins(palpa_body *body, palpa_array indices,
                                       palpa_array positions);

/* Replaces all of a soft body's applied forces (N, one for each index; those on one vertex add
 * up). They act until they are replaced. Empty arrays remove them. */
PALPA_API palpa_status palpa_set_forces(palpa_body *body, palpa_array indices, palpa_array forces);

/* Put each vertex of a soft body at a position, or give it a velocity, at once. The rest shape
 * stays. Pinned vertices take the position and not the velocity. */
PALPA_API palpa_status palpa_set_positions(palpa_body *body, palpa_array positions);
PALPA_API palpa_status palpa_set_velocities(palpa_body *body, palpa_array velocities);

/* Each fills an array with one item for each vertex, or for each triangle of the surface. A
 * vertex that no tet uses has no mass, and stays where it is. */
PALPA_API palpa_status palpa_read_positions(palpa_body *body, palpa_array positions);
PALPA_API palpa_status palpa_read_velocities(palpa_body *body, palpa_array velocities);
PALPA_API palpa_status palpa_read_masses(palpa_body *body, palpa_array masses);
PALPA_API palpa_status palpa_read_triangles(palpa_body *body, palpa_array triangles);

/* The triangles that are simulated now, of which palpa_body_state has the count. They are fewer
 * than the others only in an adaptive cloth, and are the same surface. */
PALPA_API palpa_status palpa_read_active_triangles(palpa_body *body, palpa_array triangles);

/* One item for each tet, as they were given or made. */
PALPA_API palpa_status palpa_read_tets(palpa_body *body, palpa_array tets);

/* How well the tets follow the surface that a body was given as, once scaled and before its pose.
 * NULL for any other body. Lives as long as the body. */
PALPA_API const palpa_meshing_report *palpa_body_meshing(const palpa_body *body);

/* Each array may be empty, or has one item for each tet, or for each triangle of a cloth: Cauchy's
 * elastic stress (Pa) in the world's axes, Green's strain in those of the rest shape, and von
 * Mises' stress (Pa). A tensor is six numbers: xx, yy, zz, xy, yz, xz. A preload is in all. */
PALPA_API palpa_status palpa_read_stresses(palpa_body *body, palpa_array stresses,
                                           palpa_array strains, palpa_array von_mises);

/* The mean contact force (N) and torque (N m) on the body over the last step. The torque is
 * about the position of a rigid body's pose, and about a soft body's centre of mass. */
typedef struct palpa_wrench {
    double force[3], torque[3];
} palpa_wrench;

PALPA_API palpa_wrench palpa_body_wrench(const palpa_body *body);

typedef struct palpa_body_state {
    size_t size;
    palpa_body_type type;
    size_t vertex_count, triangle_count, tet_count, pinned_count;
    size_t active_triangle_count, inverted_tets;
    double min[3], max[3];       /* m */
    double center[3];            /* m: of mass; for a body without any, the position of its pose */
    double mass;                 /* kg; 0 unless forces can move it */
    double volume;               /* m^3; for a rigid body, what it encloses, or 0 if it is open */
    double max_speed;            /* m/s */
    double contact_thickness;    /* m */
    palpa_pose pose;             /* of a rigid body now; of a soft one when it was added */
    double velocity[3], spin[3]; /* of a rigid body, at `center`; m/s and rad/s */
    double inertia[3][3];        /* kg m^2: of a free body about `center`, in its own axes */
} palpa_body_state;

/* Measures the body as it is now. Set state->size to sizeof *state first. */
PALPA_API palpa_status palpa_read_body_state(palpa_body *body, palpa_body_state *state);

#endif
