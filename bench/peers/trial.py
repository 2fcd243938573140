"""A scene that bench/support/trial.c left with --save, and the judging of a peer's run of it."""

import json
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

Array = Any  # of NumPy
Settings = dict[str, Any]


class Trial:
    def __init__(self, path: Path) -> None:
        scene = json.loads(Path(f"{path}.json").read_text())
        self.young: float = scene["young"]
        self.poisson: float = scene["poisson"]
        self.damping: float = scene["damping"]
        self.friction: float = scene["friction"]
        self.thickness: float = scene["thickness"]
        self.contact_thickness: float = scene["contact_thickness"]
        self.floor: bool = scene["floor"]
        self.radius: float = scene["radius"]
        self.frame: float = scene["frame"]
        self.path = np.array(scene["path"])  # of the ball's centre, at the start and at each frame
        self.frames = len(self.path) - 1
        self.is_cloth = self.thickness > 0
        self.vertices = np.fromfile(f"{path}.vertices").reshape(-1, 3)
        self.pinned = self.vertices[:, 0] <= scene["clamp"]

        self.masses = np.fromfile(f"{path}.masses")
        self.cells = np.fromfile(f"{path}.cells", np.int32).reshape(-1, 3 if self.is_cloth else 4)
        if not self.is_cloth:
            sides = self.vertices[self.cells[:, 1:]] - self.vertices[self.cells[:, :1]]
            mirrored = np.linalg.det(sides) < 0
            self.cells[mirrored] = self.cells[mirrored][:, [1, 0, 2, 3]]

    def lumped_masses(self) -> Array:
        """A solid's, without the mass that palpa moves to slivers."""
        volumes = np.linalg.det(self.vertices[self.cells[:, 1:]] - self.vertices[self.cells[:, :1]])
        shares = np.bincount(self.cells.ravel(), np.repeat(volumes, 4), len(self.vertices))
        return shares * self.masses.sum() / shares.sum()

    def judge(self, run: Iterator[Array], reference: Path, limit: float) -> dict[str, float]:
        """Times a run, which yields its positions once it is ready, and then after each frame.

        The error is as in trial.h. A run stops once it cannot end with an error under the limit.
        """
        converged = np.fromfile(reference, np.float32).reshape(self.frames, -1, 3)
        largest = np.linalg.norm(converged - self.vertices, axis=2).max()
        next(run)
        wall = cpu = squares = error = 0.0
        frames = 0
        while frames < self.frames and error <= limit:
            began, cpu_began = time.perf_counter(), time.process_time()
            positions = next(run)
            wall += time.perf_counter() - began
            cpu += time.process_time() - cpu_began
            squares += float(np.sum(np.square(positions - converged[frames], dtype=np.float64)))
            error = math.sqrt(squares / self.frames / len(self.vertices)) / float(largest)
            frames += 1
        return {
            "seconds_per_second": wall / (frames * self.frame),
            "cpu_per_second": cpu / (frames * self.frame),
            "error": error if math.isfinite(error) else math.inf,
            "frames": frames,
        }
