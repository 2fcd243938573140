"""A trial's solid as a flex of MuJoCo."""

import itertools
import warnings
from collections.abc import Iterator

import mujoco
import numpy as np
from trial import Array, Trial

BALL_MASS = 100  # kg; it is given its speed again at every step


def boundary_vertices(tets: Array) -> Array:
    faces = np.sort(tets[:, list(itertools.combinations(range(4), 3))].reshape(-1, 3), axis=1)
    faces, counts = np.unique(faces, axis=0, return_counts=True)
    return np.unique(faces[counts == 1])


class Simulator:
    def __init__(self, trial: Trial) -> None:
        mujoco.set_mju_user_warning(lambda message: None)  # or it writes a log file
        self.trial = trial
        self.models: dict[tuple[bool, bool], mujoco.MjModel] = {}

    def build(self, neo_hookean: bool, spheres: bool) -> mujoco.MjModel:
        """With `spheres`, one on each boundary vertex makes the contact, and the flex none."""
        trial = self.trial
        spec = mujoco.MjSpec()
        spec.memory = 2**31
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
        spec.option.solver = mujoco.mjtSolver.mjSOL_CG
        spec.option.jacobian = mujoco.mjtJacobian.mjJAC_SPARSE
        friction = [trial.friction, 0, 0]
        obstacle = {"contype": 0, "conaffinity": 1, "friction": friction}
        if trial.floor:
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], **obstacle)
        if trial.radius:
            ball = spec.worldbody.add_body(pos=trial.path[0], gravcomp=1)
            ball.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=[0, 0, 1])
            ball.add_geom(size=[trial.radius, 0, 0], mass=BALL_MASS, **obstacle)

        touches = trial.floor or trial.radius > 0
        outer = set(boundary_vertices(trial.cells)) if touches and spheres else set()
        names = [f"v{i}" for i in range(len(trial.vertices))]
        for i, (position, mass) in enumerate(zip(trial.vertices, trial.masses)):
            body = spec.worldbody.add_body(
                name=names[i], pos=position, mass=mass, inertia=[1e-9] * 3, explicitinertial=True
            )
            body.ipos = [0, 0, 0]
            for axis in [] if trial.pinned[i] else np.eye(3):
                body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
            if i in outer:
                size = [trial.contact_thickness, 0, 0]
                body.add_geom(size=size, mass=0, conaffinity=0, friction=friction)
        spec.add_flex(
            name="body",
            dim=3,
            vertbody=names,
            vert=np.zeros(trial.vertices.size),
            elem=trial.cells.ravel(),
            young=trial.young,
            poisson=trial.poisson,
            elastic3d=int(neo_hookean),
            radius=trial.contact_thickness,
            friction=friction,
            contype=int(touches and not spheres),
            conaffinity=0,
            selfcollide=mujoco.mjtFlexSelf.mjFLEXSELF_NONE,
        )
        with warnings.catch_warnings(action="ignore"):  # it takes an undamped flex for a limp one
            return spec.compile()

    def run(
        self,
        steps: int,
        integrator: str = "discrete",
        solver: str = "cg",
        iterations: int = 100,
        tolerance: float = 1e-8,
        cone: str = "pyramidal",
        impratio: float = 1,
        softness: float = 2,
        impedance: float = 0.95,
        neo_hookean: bool = True,
        spheres: bool = True,
    ) -> Iterator[Array]:
        """`steps` is for each frame, and `softness` the contacts' time constant in steps."""
        trial, kind = self.trial, (neo_hookean, spheres)
        if kind not in self.models:
            self.models[kind] = self.build(*kind)
        model = self.models[kind]
        model.opt.timestep = trial.frame / steps
        model.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator.upper()}")
        model.opt.solver = getattr(mujoco.mjtSolver, f"mjSOL_{solver.upper()}")
        model.opt.cone = getattr(mujoco.mjtCone, f"mjCONE_{cone.upper()}")
        model.opt.iterations = iterations
        model.opt.impratio = impratio
        model.opt.tolerance = tolerance
        model.stat.meaninertia = trial.masses.mean()  # the tolerance's scale, without the ball
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
        model.geom_solref[:, 0] = model.flex_solref[:, 0] = softness * model.opt.timestep
        model.geom_solimp[:, :2] = model.flex_solimp[:, :2] = impedance
        data = mujoco.MjData(model)
        free = ~trial.pinned
        first = model.nq - 3 * np.sum(free)
        drag = -trial.damping * np.repeat(trial.masses[free], 3)  # a flex's joints may have none
        positions = trial.vertices.copy()
        yield positions
        for rise in np.diff(trial.path[:, 2]):
            for _ in range(steps):
                data.qvel[:first] = rise / trial.frame
                np.multiply(drag, data.qvel[first:], out=data.qfrc_applied[first:])
                mujoco.mj_step(model, data)
            positions[free] = trial.vertices[free] + data.qpos[first:].reshape(-1, 3)
            yield positions
