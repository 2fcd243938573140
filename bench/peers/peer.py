"""Times one task on a peer library, each driven as fast as we know how, and prints a JSON object.

It runs in the environment that `setup` makes, on a mesh that a benchmark wrote with --save.
"""

import argparse
import contextlib
import functools
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import meshio
import numpy as np

Array = Any  # of NumPy
Report = dict[str, float]

HOME = Path(sys.prefix).parent
SUBSTEPS = 10
FEW_POINTS = 1000  # as in bench/inside.c


def median_ms(work: Callable[[], object], least_runs: int = 3) -> float:
    """By the rule of bench_median_ms(). Work that takes seconds may ask for fewer runs."""

    def sample(least_count: int, least_ms: float) -> list[float]:
        times: list[float] = []
        total = 0.0
        while len(times) < least_count or total < least_ms:
            start = time.perf_counter()
            work()
            times.append((time.perf_counter() - start) * 1e3)
            total += times[-1]
        return times

    sample(1, 200)
    return statistics.median(sample(least_runs, 1000))


def run_driver_in(folder: str, driver: str, task: str, arrays: dict[str, Array]) -> Report:
    for name, array in arrays.items():
        array.tofile(Path(folder, name))
    report: Report = json.loads(subprocess.check_output([str(HOME / driver), task, folder]))
    return report


def run_driver(driver: str, task: str, **arrays: Array) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        return run_driver_in(folder, driver, task, arrays)


def surface_of(path: Path) -> tuple[Array, Array]:
    mesh = meshio.read(path)
    return mesh.points.astype(np.float32), mesh.get_cells_type("triangle").astype(np.uint32)


def embree_collide(path: Path) -> Report:
    """The copy's vertices are those that bench_collide left beside the mesh."""
    vertices, faces = surface_of(path)
    copy = np.fromfile(f"{path}.copy", np.float32)
    return run_driver("embree", "collide", vertices=vertices, faces=faces, copy=copy)


def closest_points(path: Path, vertices: Array, faces: Array) -> Report:
    """For PATH.points, and against palpa's PATH.distances.

    On slivers the driver's own distances are off by up to about 1e-4 of the diagonal.
    """
    arrays = {name: np.fromfile(f"{path}.{name}", np.float32) for name in ("points", "distances")}
    report = run_driver("embree", "closest", vertices=vertices, faces=faces, **arrays)
    diagonal = float(np.linalg.norm(np.ptp(vertices, axis=0)))
    worst, mean = (report[f"{key}_difference"] / diagonal for key in ("worst", "mean"))
    return report | {"disputed": int(not (worst < 1e-3 and mean < 1e-7))}


def embree(path: Path) -> Report:
    """The points are those that bench_hierarchy left beside the mesh."""
    vertices, faces = surface_of(path)
    return (
        {"triangles": len(faces)}
        | run_driver("embree", "bvh", vertices=vertices, faces=faces)
        | closest_points(path, vertices, faces)
    )


def embree_closest(path: Path) -> Report:
    """For each set of points that bench_closest left beside the mesh."""
    surface = surface_of(path)
    report: Report = {"disputed": 0}
    for points in path.parent.glob(f"{path.name}.*.points"):
        theirs = closest_points(points.with_suffix(""), *surface)
        report[f"{points.suffixes[-2][1:]}_ms"] = theirs["closest_ms"]
        report["disputed"] += theirs["disputed"]
    return report


def embree_overlaps(path: Path) -> Report:
    """For each scene that bench_overlaps left. A frame is disputed if any of its pairs differs."""
    report: Report = {"disputed": 0}
    for boxes in path.parent.glob(f"{path.name}.*.boxes"):
        files = path.parent.glob(f"{boxes.stem}.*")
        arrays = {file.suffix[1:]: np.fromfile(file, np.uint8) for file in files}
        theirs = run_driver("embree", "overlaps", **arrays)
        report[f"{boxes.suffixes[-2][1:]}_ms"] = theirs["ms"]
        report["disputed"] += theirs["disputed"]
    return report


def libigl(path: Path) -> Report:
    """Its tree and its queries, which Python gets only together, on what bench_inside left.

    A flag of palpa's is disputed if libigl's approximate number is 0.05 or more on the other side.
    """
    import igl

    mesh = meshio.read(path)
    corners = np.fromfile(f"{path}.corners").reshape(-1, 3)
    points = np.fromfile(f"{path}.points", np.float32).reshape(-1, 3).astype(np.float64)
    shapes = {
        "whole": (mesh.points, mesh.get_cells_type("triangle").astype(np.int64)),
        "cracked": (corners, np.arange(len(corners)).reshape(-1, 3)),
    }
    report = {"disputed": 0.0}
    for name, shape in shapes.items():
        wind = functools.partial(igl.fast_winding_number, *shape)
        for measure, some in (("few", points[:FEW_POINTS]), ("many", points)):
            report[f"{name}_{measure}_ms"] = median_ms(functools.partial(wind, some))
        set_up_ms = median_ms(functools.partial(wind, points[:1]))
        report[f"{name}_refitted_ms"] = report[f"{name}_many_ms"] - set_up_ms
        beyond_half = np.abs(wind(points)) - 0.5
        inside = np.fromfile(f"{path}.{name}", np.uint32)
        report["disputed"] += int(np.sum(np.where(inside, -beyond_half, beyond_half) >= 0.05))
    return report


def frames_of(path: Path) -> tuple[Array, Array, Array]:
    """The triangles, and the two frames that bench_ccd left beside them."""
    start, end = (np.fromfile(f"{path}.{frame}").reshape(-1, 3) for frame in ("start", "end"))
    return meshio.read(path).get_cells_type("triangle"), start, end


def embree_ccd(path: Path) -> Report:
    """The broad phase alone."""
    faces, start, end = frames_of(path)
    frames = {"vertices": start.astype(np.float32), "end": end.astype(np.float32)}
    ms = run_driver("embree", "ccd", faces=faces.astype(np.uint32), **frames)["broad_ms"]
    return {"triangles": len(faces), "impacts_ms": ms, "float64_ms": ms}


def ipctk(path: Path) -> Report:
    """The earliest time, from the two frames, on all cores.

    It has no call for all hits, and a loop in Python over its millions of candidates would time
    Python. So its time for the earliest hit also stands against ours for all of them.
    """
    import ipctk as ipc

    ipc.set_logger_level(ipc.LoggerLevel.off)
    faces, *frames = frames_of(path)
    faces = faces.astype(np.int32)
    start, end = (np.asfortranarray(frame) for frame in frames)
    mesh = ipc.CollisionMesh(start, ipc.edges(faces), faces)
    # HashGrid, SpatialHash and SweepAndPrune take several times as long on each scene.
    broad = ipc.LBVH()

    def first_time(narrow: Any) -> float:
        return float(ipc.compute_collision_free_stepsize(mesh, start, end, 0, broad, narrow))

    def time_ms(narrow: Any) -> float:
        return median_ms(lambda: first_time(narrow))

    ms = min(time_ms(ipc.AdditiveCCD()), time_ms(ipc.TightInclusionCCD()))
    # By default it stops a tenth of the way short. For the answer it goes nearly all the way.
    answer = first_time(ipc.AdditiveCCD(conservative_rescaling=0.9999))
    return {"triangles": len(faces), "impacts_ms": ms, "first_ms": ms, "first_time": answer}


def springs_of(path: Path) -> tuple[Array, Array]:
    """Vertices, centred and with a mean edge length of 1, and each edge once, sorted."""
    mesh = meshio.read(path)
    used, tets = np.unique(mesh.get_cells_type("tetra"), return_inverse=True)
    ends = tets.reshape(-1, 4)[:, list(itertools.combinations(range(4), 2))].reshape(-1, 2)
    edges = np.unique(np.sort(ends, axis=1), axis=0).astype(np.int32)
    vertices = mesh.points[used].astype(np.float64)
    mean_length = np.linalg.norm(np.diff(vertices[edges], axis=1), axis=-1).mean()
    return (vertices - vertices.mean(axis=0)) / mean_length, edges


def per_spring(ms: float, edges: Array) -> Report:
    return {"ns_per_spring": ms * 1e6 / len(edges), "springs": len(edges)}


def bullet(path: Path) -> Report:
    vertices, edges = springs_of(path)
    return per_spring(run_driver("bullet", "springs", vertices=vertices, edges=edges)["ms"], edges)


def warp(path: Path) -> Report:
    """One substep (forces, then integration), starting from a stretched body."""
    import warp as wp

    wp.config.log_level = wp.LOG_WARNING
    wp.config.kernel_cache_dir = str(HOME / "warp-cache")
    from warp_kernels import add_spring_forces, integrate

    vertices, edges = springs_of(path)
    with wp.ScopedDevice("cpu"):
        lengths = np.linalg.norm(vertices[edges[:, 1]] - vertices[edges[:, 0]], axis=1)
        springs = [wp.array(edges, dtype=wp.vec2i), wp.array(lengths, dtype=float)]
        x = wp.array(vertices * (1, 1, 1.1), dtype=wp.vec3)
        v, force = wp.zeros_like(x), wp.zeros_like(x)
        # Recorded launches skip the packing of arguments in Python.
        launches = [
            wp.launch(add_spring_forces, len(edges), [*springs, x, force], record_cmd=True),
            wp.launch(integrate, len(vertices), [x, v, force], record_cmd=True),
        ]

        def run() -> None:
            for launch in launches * SUBSTEPS:
                launch.launch()

        ms = median_ms(run) / SUBSTEPS
    if not np.isfinite(x.numpy()).all():
        sys.exit("warp: the simulation diverged")
    return per_spring(ms, edges)


def coal(path: Path) -> Report:
    """Its OBBRSS tree, under the poses that bench_separation left beside the mesh. A warm query
    starts from the true distance as its bound, which is the best case for coherent motion."""
    import coal

    mesh = meshio.read(path)
    faces = mesh.get_cells_type("triangle").astype(np.int64)
    model = coal.BVHModelOBBRSS()
    model.beginModel(len(faces), len(mesh.points))
    model.addVertices(mesh.points.astype(np.float64))
    model.addTriangles(faces)
    model.endModel()
    compute = coal.ComputeDistance(model, model)
    still, request, result = coal.Transform3s(), coal.DistanceRequest(), coal.DistanceResult()
    request.enable_signed_distance = False

    def follow(poses: list[Any], bounds: list[float]) -> list[float]:
        found = []
        for pose, bound in zip(poses, bounds):
            result.min_distance = bound
            found.append(compute(still, pose, request, result))
        return found

    def race(extension: str) -> tuple[float, float, float]:
        rows = np.fromfile(f"{path}.{extension}").reshape(-1, 7)
        poses = [coal.Transform3s(coal.Quaternion(*row[3:]), row[:3]) for row in rows]
        unknown = [sys.float_info.max] * len(poses)
        known = follow(poses, unknown)
        cold = median_ms(lambda: follow(poses, unknown)) / len(poses)
        warm = median_ms(lambda: follow(poses, known)) / len(poses)
        return cold, warm, statistics.mean(max(distance, 0) for distance in known)

    keys = ("cold_ms", "warm_ms", "distance", "cold_path_ms", "warm_path_ms", "mean_distance")
    return dict(zip(keys, race("beside") + race("path")))


def two_surfaces(path: Path, second: str) -> dict[str, Array]:
    """The second is the one that a benchmark left beside the first, under that name."""
    arrays = (*surface_of(path), *surface_of(Path(f"{path}.{second}.ply")))
    return dict(zip(("first_vertices", "first_faces", "second_vertices", "second_faces"), arrays))


def cgal(path: Path) -> Report:
    """On three of the meshes that bench_hausdorff left. It is too slow on those that coincide."""
    report: Report = {}
    tolerance = np.fromfile(f"{path}.tolerance")
    for name in ("shifted", "turned", "other"):
        found = run_driver("cgal", "hausdorff", tolerance=tolerance, **two_surfaces(path, name))
        report |= {f"{name}_{key}": value for key, value in found.items()}
    return report


def fcl(path: Path) -> Report:
    """Along the poses that a benchmark left in PATH.path."""
    poses = np.fromfile(f"{path}.path")
    return run_driver("fcl", "path", path=poses, **two_surfaces(path, "second"))


def run_in_room(driver: str, task: str, path: Path) -> Report:
    """For the robot and the motions or queries that a benchmark left beside the room."""
    vertices, faces = surface_of(path)
    left = {file.suffix[1:]: np.fromfile(file, np.uint8) for file in path.parent.glob("*.vtu.*")}
    return run_driver(driver, task, vertices=vertices, faces=faces, **left)


def fcl_sweep(path: Path) -> Report:
    return run_in_room("fcl_sweep", "sample", path)


def coal_sweep(path: Path) -> Report:
    return run_in_room("coal_sweep", "sample", path)


def ompl(path: Path) -> Report:
    return run_in_room("ompl", "plan", path)


def field_of(stem: Path) -> dict[str, Array]:
    """One of the exact fields that bench_field left, laid out as openvdb.cpp says."""
    values = np.fromfile(f"{stem}.values", np.float32)
    return {"layout": np.fromfile(f"{stem}.layout"), "values": values}


def openvdb_field(path: Path, task: str, stem: Path, name: str) -> Report:
    vertices, faces = surface_of(path)
    report = run_driver("openvdb", task, vertices=vertices, faces=faces, **field_of(stem))
    return {f"{name}_{key}": value for key, value in report.items()}


def openvdb(path: Path) -> Report:
    """For each of those fields."""
    report: Report = {}
    for layout in path.parent.glob(f"{path.name}.*.layout"):
        report |= openvdb_field(path, "exact", layout.with_suffix(""), layout.suffixes[-2][1:])
    return report


def sweeping(path: Path) -> Report:
    return openvdb_field(path, "sweep", Path(f"{path}.dense_128"), "marching")


def skfmm(path: Path) -> Report:
    """Of the first order, on its one thread. It takes no mesh, so it starts from the exact field,
    and its one run stands beside both our marching from the mesh and our redistancing."""
    import skfmm

    field = field_of(Path(f"{path}.dense_128"))
    shape, spacing = field["layout"][:3].astype(int), field["layout"][6]
    exact = field["values"].reshape(shape) / spacing
    march = functools.partial(skfmm.distance, exact, order=1)
    errors = np.abs(march() - exact)
    report = {"ms": median_ms(march, 1), "mean_error": errors.mean(), "worst_error": errors.max()}
    return {f"{name}_{key}": report[key] for name in ("marching", "redistance") for key in report}


def libigl_field(path: Path) -> Report:
    """Checks what `palpa sdf` left in PATH.npy and PATH.json, in double precision and in cells.

    A sign counts unless its point is on the surface, or its exact winding number within 0.05 of a
    half. Each repeated face counts once.
    """
    import igl

    mesh, grid = meshio.read(path), json.loads(Path(f"{path}.json").read_text())
    vertices, same = np.unique(mesh.points.astype(np.float64), axis=0, return_inverse=True)
    faces = same.ravel()[mesh.get_cells_type("triangle")].astype(np.int64)
    ours = np.load(f"{path}.npy").ravel() / grid["spacing"]
    points = grid["origin"] + grid["spacing"] * np.indices(grid["shape"]).reshape(3, -1).T
    points = np.ascontiguousarray(points)
    theirs = np.sqrt(igl.point_mesh_squared_distance(points, vertices, faces)[0]) / grid["spacing"]
    turned = np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    beyond_half = np.abs(igl.winding_number(vertices, np.unique(turned, axis=0), points)) - 0.5
    clear = (np.abs(beyond_half) > 0.05) & (theirs > 0.001)
    return {
        "worst_error": np.abs(np.abs(ours) - theirs).max(),
        "wrong_signs": int(np.sum(clear & ((ours < 0) != (beyond_half > 0)))),
    }


def pinocchio_robot(stem: str) -> Report:
    """An error is the worst over the states, as a share of the state's largest acceleration."""
    import pinocchio

    named = Path(f"{stem}.path")
    urdf = named.read_text() if named.exists() else f"{stem}.urdf"
    model = pinocchio.buildModelFromUrdf(urdf)
    joints = Path(f"{stem}.joints").read_text().splitlines()
    order = [joints.index(name) for name in list(model.names)[1:]]

    def rows(part: str, dtype: type = np.float64) -> Array:
        return np.fromfile(f"{stem}.{part}", dtype).reshape(-1, model.nv)[:, order]

    states = {part: rows(part) for part in ("q", "v", "tau")}
    # It keeps the angle of a continuous joint as a cosine and a sine.
    neutral = pinocchio.neutral(model)
    states["q"] = np.array([pinocchio.integrate(model, neutral, q) for q in states["q"]])

    def run(task: str, ours: Array) -> tuple[float, float]:
        arrays = {part: state[: len(ours)] for part, state in states.items()}
        arrays["path"] = np.frombuffer(urdf.encode(), np.uint8)
        with tempfile.TemporaryDirectory() as folder:
            ms = run_driver_in(folder, "pinocchio", task, arrays)["ms"]
            theirs = np.fromfile(Path(folder, "qdd")).reshape(ours.shape)
        return ms, (np.abs(ours - theirs).max(axis=1) / np.abs(theirs).max(axis=1)).max()

    ms, error = run("single", rows("qdd"))
    report = {"single_us": ms * 1e3, "single_error": error}
    if Path(f"{stem}.batch").exists():
        batch = rows("batch", np.float32)
        for count in (100, 4096, len(batch)):  # as in bench/robot_dynamics.c
            report[f"batch_{count}_ms"], report["batch_error"] = run("batch", batch[:count])
    return report


def pinocchio(path: Path) -> Report:
    """For each robot that bench_robot_dynamics left."""
    return {
        f"{joints.suffixes[-2][1:]}_{key}": value
        for joints in path.parent.glob(f"{path.name}.*.joints")
        for key, value in pinocchio_robot(str(joints.with_suffix(""))).items()
    }


def main() -> None:
    known = (
        *(embree, embree_collide, embree_ccd, embree_closest, embree_overlaps),
        *(libigl, ipctk, bullet, warp, coal, cgal, fcl, pinocchio),
        *(fcl_sweep, coal_sweep, ompl),
        *(openvdb, sweeping, skfmm, libigl_field),
    )
    peers = {peer.__name__: peer for peer in known}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("mesh", type=Path)
    arguments = parser.parse_args()
    with contextlib.redirect_stdout(sys.stderr):
        report = peers[arguments.peer](arguments.mesh)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
