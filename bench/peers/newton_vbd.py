"""A trial under Newton's vertex block descent, on the CPU."""

from collections.abc import Iterator

import newton
import numpy as np
import warp as wp
from trial import Array, Trial
from warp_kernels import apply_drag, move_ball

# For self-contact, once a step is the least that it allows.
BASE = newton.solvers.SolverBase
SEARCH_ONCE = {BASE.CollisionSlot.SOFT_SELF_CONTACT: BASE.CollisionFrequencyType.PRE_INIT}


def add_solid(builder: newton.ModelBuilder, trial: Trial) -> None:
    """Tets alone: add_soft_mesh() adds surface elements too, which take time and do nothing."""
    mu = trial.young / (2 * (1 + trial.poisson))
    lame = mu * 2 * trial.poisson / (1 - 2 * trial.poisson)
    for position in trial.vertices:
        builder.add_particle(wp.vec3(position), wp.vec3(), 1.0, radius=trial.contact_thickness)
    for tet in trial.cells.tolist():
        builder.add_tetrahedron(*tet, k_mu=mu, k_lambda=lame, k_damp=0.0)


def add_cloth(builder: newton.ModelBuilder, trial: Trial) -> None:
    mu = trial.young * trial.thickness / (2 * (1 + trial.poisson))
    builder.add_cloth_mesh(
        pos=wp.vec3(),
        rot=wp.quat_identity(),
        scale=1.0,
        vel=wp.vec3(),
        vertices=[wp.vec3(position) for position in trial.vertices],
        indices=trial.cells.ravel().tolist(),
        density=1.0,
        tri_ke=mu,
        tri_ka=mu * 2 * trial.poisson / (1 - trial.poisson),
        tri_kd=0.0,
        particle_radius=trial.contact_thickness,
    )
    # A hinge's stiffness is edge_ke times its length. palpa's is D length^2 / area.
    plate = trial.young * trial.thickness**3 / (12 * (1 - trial.poisson**2))
    a, b, start, end = trial.vertices[np.array(builder.edge_indices).T]
    area = sum(np.linalg.norm(np.cross(end - start, tip - start), axis=1) for tip in (a, b)) / 2
    stiffness = plate * np.linalg.norm(end - start, axis=1) / area
    builder.edge_bending_properties[:] = [(k, 0.0) for k in stiffness.tolist()]


class Simulator:
    def __init__(self, trial: Trial) -> None:
        wp.config.enable_backward = False
        wp.set_device("cpu")
        self.trial = trial
        builder = newton.ModelBuilder()
        (add_cloth if trial.is_cloth else add_solid)(builder, trial)
        # Its positions are float32, which is finest near 0. Scenes with obstacles lie there.
        self.origin = trial.vertices.mean(axis=0) * (not trial.floor and not trial.radius)
        builder.particle_q[:] = [wp.vec3(position) for position in trial.vertices - self.origin]
        surface = newton.ModelBuilder.ShapeConfig(mu=trial.friction, kd=0.0)
        if trial.floor:
            builder.add_ground_plane(cfg=surface)
        self.moves = bool(np.ptp(trial.path, axis=0).any())
        if trial.radius:
            pose = wp.transform(wp.vec3(trial.path[0]), wp.quat_identity())
            if self.moves:
                ball = builder.add_link(xform=pose, is_kinematic=True)
                builder.add_shape_sphere(ball, radius=trial.radius, cfg=surface)
            else:
                builder.add_shape_sphere(-1, xform=pose, radius=trial.radius, cfg=surface)
        builder.color(include_bending=trial.is_cloth)
        self.model = builder.finalize()
        self.model.soft_contact_mu = trial.friction
        self.model.soft_contact_kd = 0.0

    def run(
        self,
        steps: int,
        iterations: int,
        stiffness: float = 1e4,
        slip: float = 1e-2,
        searches: int = 1,
        gap: float = 0.01,
        self_gap: float = 0.001,
        lumped: bool = False,
    ) -> Iterator[Array]:
        """`steps` and `searches`, for obstacles within `gap`, are for each frame.

        `stiffness` (N/m) is the contacts', and `slip` (m/s) smooths their friction.
        """
        trial, model, dt = self.trial, self.model, self.trial.frame / steps
        masses = trial.lumped_masses() if lumped else trial.masses
        model.particle_mass.assign(np.where(trial.pinned, 0, masses).astype(np.float32))
        model.particle_inv_mass.assign(np.where(trial.pinned, 0, 1 / masses).astype(np.float32))
        model.soft_contact_ke = stiffness
        pipeline = contacts = None
        if model.shape_count:
            model.shape_material_ke.fill_(stiffness)
            pipeline = newton.CollisionPipeline(model, soft_contact_gap=gap, verify_buffers=False)
            contacts = pipeline.contacts()
        solver = newton.solvers.SolverVBD(
            model,
            iterations=iterations,
            friction_epsilon=slip,
            integrate_with_external_rigid_solver=self.moves,
            particle_enable_self_contact=trial.is_cloth,
            particle_self_contact_margin=2 * trial.contact_thickness,
            particle_self_contact_gap=self_gap,
            collision_frequency_type=SEARCH_ONCE,
        )
        states, control = [model.state(), model.state()], model.control()
        ball_velocity = wp.zeros(1, dtype=wp.vec3)

        def frame() -> None:
            for i in range(steps):
                now, then = states[i % 2], states[1 - i % 2]
                if trial.damping:
                    drag = [trial.damping, model.particle_mass, now.particle_qd, now.particle_f]
                    wp.launch(apply_drag, model.particle_count, drag)
                if self.moves:
                    move = [ball_velocity, dt, now.body_q, then.body_q, then.body_qd]
                    wp.launch(move_ball, 1, move)
                if pipeline and i * searches % steps < searches:
                    pipeline.collide(now, contacts)
                solver.step(now, then, control, contacts, dt)
            if steps % 2:
                states[0].assign(states[1])

        # A recorded frame is replayed without Python. Recording compiles, and moves nothing.
        with wp.ScopedCapture() as capture:
            frame()
        yield trial.vertices
        for move in np.diff(trial.path, axis=0):
            ball_velocity.fill_(wp.vec3(move / trial.frame))
            wp.capture_launch(capture.graph)
            yield states[0].particle_q.numpy() + self.origin
