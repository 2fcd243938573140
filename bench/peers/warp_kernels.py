"""An explicit mass-spring substep in Warp, and what a trial adds to Newton's step.

On the CPU, Warp runs a kernel on one thread.
"""

import warp as wp

wp.set_module_options({"enable_backward": False, "fast_math": True})

# Vertices have unit mass.
STIFFNESS = wp.constant(100.0)
DRAG = wp.constant(1e-3)  # share of the velocity lost in a substep
TIME_STEP = wp.constant(1e-3)


@wp.kernel
def add_spring_forces(
    edges: wp.array[wp.vec2i],
    rest: wp.array[float],
    x: wp.array[wp.vec3],
    force: wp.array[wp.vec3],
):
    spring = wp.tid()
    edge = edges[spring]
    i = edge[0]
    j = edge[1]
    offset = x[j] - x[i]
    pull = offset * (STIFFNESS * (1.0 - rest[spring] / wp.length(offset)))
    # No atomics: there is only one thread.
    force[i] = force[i] + pull
    force[j] = force[j] - pull


@wp.kernel
def integrate(x: wp.array[wp.vec3], v: wp.array[wp.vec3], force: wp.array[wp.vec3]):
    i = wp.tid()
    velocity = v[i] * (1.0 - DRAG) + force[i] * TIME_STEP
    v[i] = velocity
    x[i] = x[i] + velocity * TIME_STEP
    force[i] = wp.vec3()


@wp.kernel
def apply_drag(
    rate: float,
    masses: wp.array[float],
    velocities: wp.array[wp.vec3],
    forces: wp.array[wp.vec3],
):
    i = wp.tid()
    forces[i] = -rate * masses[i] * velocities[i]


@wp.kernel
def move_ball(
    velocity: wp.array[wp.vec3],
    dt: float,
    before: wp.array[wp.transform],
    after: wp.array[wp.transform],
    twist: wp.array[wp.spatial_vector],
):
    position = wp.transform_get_translation(before[0]) + dt * velocity[0]
    after[0] = wp.transform(position, wp.quat_identity())
    twist[0] = wp.spatial_vector(velocity[0], wp.vec3())
