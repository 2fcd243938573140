"""Runs each benchmark beside its peers, and prints the ratios against the targets."""

import argparse
import csv
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
DATA = Path(os.environ.get("PALPA_DATA", HERE.parent.parent / "shared/data"))
COLUMNS = ("input", "measure", "palpa", "peer", "peer_value", "speedup", "target", "met")
LAYOUT = "{:30} {:26} {:>9} {:>7} {:>10} {:>8}  {:14} {}"

EQUAL_ERROR = 0.02
DIVERGED = 1  # the error at which a peer is stopped, and its time means nothing

Report = dict[str, Any]
Row = tuple[str, ...]


def row_beside(
    name: str, measure: str, ours: Report, peers: dict[str, Report], speedup: float | None = None
) -> Row:
    """For a time, against the fastest of the peers. `speedup` is the target."""
    if not peers:
        return row_alone(name, measure, ours)
    theirs, peer = min((report[measure], peer) for peer, report in peers.items())
    ratio = theirs / ours[measure]
    goal = ("", "") if speedup is None else (f"speedup >= {speedup}", verdict(ratio >= speedup))
    return (name, measure, f"{ours[measure]:.4g}", peer, f"{theirs:.4g}", f"{ratio:.2f}", *goal)


def row_alone(
    name: str, measure: str, ours: Report, least: float | None = None, below: float | None = None
) -> Row:
    value = ours[measure]
    goal = ("", "")
    if least is not None:
        goal = (f">= {least}", verdict(value >= least))
    if below is not None:
        goal = (f"< {below}", verdict(value < below))
    return (name, measure, f"{value:.4g}", "", "", "", *goal)


def verdict(met: bool) -> str:
    return "yes" if met else "NO"


def run_json(*command: str | Path) -> Report:
    # Idle BLAS threads spin, which would take a core from the peer being timed.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    report: Report = json.loads(subprocess.check_output(command, env=environment))
    return report


def medians(reports: list[Report]) -> Report:
    numeric = (key for key, value in reports[0].items() if isinstance(value, (int, float)))
    return {key: statistics.median(report[key] for report in reports) for key in numeric}


def check_agreement(ours: Report, peers: dict[str, Report], key: str, tolerance: float = 0) -> None:
    for peer, theirs in peers.items():
        if not math.isclose(ours[key], theirs[key], rel_tol=tolerance):
            sys.exit(f"{key} is {ours[key]} from palpa, but {theirs[key]} from {peer}")


def real_or_generated(*files: str) -> list[tuple[str, list[str]]]:
    """Names and arguments for the real meshes, or without them for a benchmark's own."""
    if all((DATA / file).exists() for file in files):
        return [(Path(file).name, [str(DATA / file)]) for file in files]
    return [("generated", [])]


@dataclass
class Runner:
    build: Path
    peers: Path | None
    rounds: int
    scratch: Path
    dropped: Path | None

    def peer(self, name: str, mesh: Path) -> list[str | Path]:
        python = f"{self.peers}/env/bin/python"
        return [python, "-B", "-E", "-s", HERE / "peers/peer.py", name, mesh]

    def race(
        self, benchmark: str, arguments: list[str], peers: tuple[str, ...] = ()
    ) -> tuple[Report, dict[str, Report]]:
        """The sides take turns on the same mesh. Each figure is the median over the rounds."""
        commands: dict[str, list[str | Path]] = {
            "palpa": [self.build / "bench" / f"bench_{benchmark}", *arguments]
        }
        if self.peers and peers:
            mesh = Path(tempfile.mkdtemp(dir=self.scratch), "mesh.vtu")
            commands["palpa"] += ["--save", mesh]
            commands |= {peer: self.peer(peer, mesh) for peer in peers}
        rounds = [
            {side: run_json(*command) for side, command in commands.items()}
            for _ in range(self.rounds)
        ]
        reports = {side: medians([each[side] for each in rounds]) for side in commands}
        return reports.pop("palpa"), reports


def springs(runner: Runner) -> Iterator[Row]:
    meshes = real_or_generated("volumes/bunny.msh", "volumes/liver_184k.node")
    for (name, mesh), speedup in zip(meshes, (2, 3)):
        ours, peers = runner.race("springs", mesh, ("bullet", "warp"))
        check_agreement(ours, peers, "springs")
        yield row_beside(name, "ns_per_spring", ours, peers, speedup)


def hierarchy(runner: Runner) -> Iterator[Row]:
    [(source, mesh)] = real_or_generated("surfaces/bunny_70k.obj")
    for subdivisions in ("0", "2"):
        ours, peers = runner.race("hierarchy", [*mesh, "--subdivide", subdivisions], ("embree",))
        check_agreement(ours, peers, "triangles")
        check_agreement({"disputed": 0}, peers, "disputed")
        name = f"{source} at {ours['triangles']:.0f}"
        yield row_beside(name, "refit_ms", ours, peers, 3)
        yield row_beside(name, "build_ms", ours, peers, 2)
        yield row_beside(name, "closest_ms", ours, peers, 3)
        yield row_alone(name, "bytes_per_triangle", ours, below=64)


def closest(runner: Runner) -> Iterator[Row]:
    for name, mesh in real_or_generated("surfaces/bunny_70k.obj", "surfaces/cad_tray.stl"):
        ours, peers = runner.race("closest", mesh, ("embree_closest",))
        check_agreement({"disputed": 0}, peers, "disputed")
        for points in ("near", "in_box", "far"):
            yield row_beside(name, f"{points}_ms", ours, peers, 3)
        for points in ("near_10k", "far_10k"):
            yield row_beside(name, f"{points}_ms", ours, peers)


def inside(runner: Runner) -> Iterator[Row]:
    """libigl cannot refit, so our refit and queries stand beside its queries alone."""
    for name, mesh in real_or_generated("surfaces/bunny_70k.obj", "surfaces/cad_featuretype.stl"):
        ours, peers = runner.race("inside", mesh, ("libigl",))
        check_agreement({"disputed": 0}, peers, "disputed")
        for shape in ("whole", "cracked"):
            for measure in ("few", "many", "refitted"):
                yield row_beside(name, f"{shape}_{measure}_ms", ours, peers, 2)


def spherical(runner: Runner) -> Iterator[Row]:
    """The peer is our own refit and query. The benchmark itself compares every answer."""
    organs = ("liver_smooth.obj", "gallbladder.stl", "liver_openhelp.stl", "bunny_70k.obj")
    for name, mesh in real_or_generated(*(f"surfaces/{organ}" for organ in organs)):
        ours = runner.race("spherical", mesh)[0]
        for scene in (key.removesuffix("_refit_ms") for key in ours if key.endswith("_refit_ms")):
            refit = {"refit": {f"{scene}_ms": ours[f"{scene}_refit_ms"]}}
            target = 2 if scene == "flags" else None
            yield row_beside(f"hash of {name}", f"{scene}_ms", ours, refit, target)


def collide(runner: Runner) -> Iterator[Row]:
    """Embree skips triangles that share a vertex, so only the other pairs are compared."""
    meshes = real_or_generated("surfaces/bunny_70k.obj", "frames/cloth-ball/cloth_ball92.ply")
    for (name, mesh), two_speedup in zip(meshes, (2, None)):
        ours, reports = runner.race("collide", mesh, ("embree_collide",))
        peers = {"embree": report for report in reports.values()}
        check_agreement(ours, peers, "self_strangers")
        check_agreement(ours, peers, "two_pairs")
        yield row_beside(f"collide {name}", "self_ms", ours, peers, 2)
        yield row_beside(f"collide {name}", "two_ms", ours, peers, two_speedup)
        for kind in ("self", "two"):
            # The tiles lie elsewhere, and so round differently.
            tile = {f"{kind}_pairs": ours[f"{kind}_tenfold_pairs"] / 10}
            check_agreement(ours, {"a tenth of ten tiles": tile}, f"{kind}_pairs", 0.01)
            for cost in ("ms", "bytes"):
                measure = f"{kind}_tenfold_{cost}_ratio"
                ratio = ours[f"{kind}_tenfold_{cost}"] / ours[f"{kind}_{cost}"]
                yield row_alone(f"collide {name}", measure, {measure: ratio}, below=12)


def frame_pairs() -> list[tuple[str, list[str]]]:
    """As real_or_generated(), for the scenes that have two frames."""
    scenes = {scene.name: sorted(scene.glob("*.ply")) for scene in sorted(DATA.glob("frames/*/"))}
    real = [(name, [str(start), "--end", str(end)]) for name, (start, end) in scenes.items()]
    return real or [("generated", [])]


def check_first_time(ours: Report, peers: dict[str, Report]) -> None:
    """Each may be early: ours by 1e-4 of the step, and theirs by a share of the time."""
    for peer, report in peers.items():
        first, theirs = ours["first_time"], report["first_time"]
        if not theirs - 1e-4 <= first <= theirs * 1.001:
            sys.exit(f"first_time is {first} from palpa, but {theirs} from {peer}")


def ccd(runner: Runner) -> Iterator[Row]:
    for name, frames in frame_pairs():
        ours, peers = runner.race("ccd", frames, ("embree_ccd", "ipctk"))
        check_agreement(ours, peers, "triangles")
        if peers:
            embree, ipctk = {"embree": peers["embree_ccd"]}, {"ipctk": peers["ipctk"]}
            check_first_time(ours, ipctk)
            yield row_beside(f"{name} (ipctk)", "impacts_ms", ours, ipctk, 10)
        else:
            embree, ipctk = {}, {}
        yield row_beside(name, "impacts_ms", ours, embree, 1)
        yield row_beside(name, "float64_ms", ours, embree, 1)
        yield row_beside(name, "first_ms", ours, ipctk, 10)
        for measure in ("tenfold_time", "tenfold_memory"):
            yield row_alone(name, measure, ours, below=12)
        for measure in ("thick_ms", "contacts_ms", "device_mb"):
            yield row_alone(name, measure, ours)


def chromatic(runner: Runner) -> Iterator[Row]:
    """The program itself fails unless both methods give the same bytes."""
    real = {scene: frames for scene, frames in frame_pairs() if frames}
    for scene in ("drape", *real):
        frames = real.get(scene, [])
        ours, peers = runner.race("chromatic", frames, ("ipctk",))
        check_agreement(ours, peers, "triangles")
        check_first_time(ours, peers)
        name, drape = f"chromatic {scene}", not frames
        yield row_alone(name, "colors", ours, below=21 if drape else None)
        for query in ("intersections", "impacts"):
            for stage in ("boxes", "visibility", "strangers", "neighbors"):
                for measure in ("tests", "ms"):
                    yield row_alone(name, f"{query}_{stage}_{measure}", ours)
            yield row_alone(name, f"{query}_culling", ours, least=20 if drape else None)
            bvh = {"bvh": {f"{query}_ms": ours[f"{query}_bvh_ms"]}}
            yield row_beside(name, f"{query}_ms", ours, bvh)
        if peers:
            speedup = 5 if scene == "cloth-ball" else None
            yield row_beside(f"{name} (ipctk)", "impacts_ms", ours, peers, speedup)


def levels(runner: Runner) -> Iterator[Row]:
    """The program itself fails unless both hierarchies give the same bytes."""
    ours = runner.race("levels", [])[0]
    for key in ours:
        if key.endswith("_bvh_ms"):
            measure = key.replace("_bvh", "")
            yield row_beside("levels", measure, ours, {"bvh": {measure: ours[key]}})


def visibility(runner: Runner) -> Iterator[Row]:
    ours = runner.race("visibility", [])[0]
    for measure in ours:
        yield row_alone("visibility", measure, ours)


def touch(runner: Runner) -> Iterator[Row]:
    """The peer is our own collider, whose impacts must be the guard's."""
    for floor, cuts in (("2 triangles", "0"), ("131K triangles", "8")):
        ours = runner.race("touch", ["--subdivide", cuts])[0]
        for skin in ("tyre", "head", "snake", "runner"):
            hits = f"{skin}_hits"
            check_agreement(ours, {"collider": {hits: ours[f"{skin}_collider_hits"]}}, hits)
            for query, theirs in (("find", "contacts"), ("guard", "impacts")):
                measure = f"{skin}_{query}_ms"
                collider = {"collider": {measure: ours[f"{skin}_collider_{theirs}_ms"]}}
                yield row_beside(f"skin on {floor}", measure, ours, collider)


def objects(runner: Runner) -> Iterator[Row]:
    [(name, mesh)] = real_or_generated("surfaces/bunny_70k.obj")
    ours = runner.race("objects", mesh)[0]
    for measure in ours:
        if measure.endswith("_ms"):
            yield row_alone("boxes" if measure[0].isdigit() else f"two of {name}", measure, ours)


def overlaps(runner: Runner) -> Iterator[Row]:
    ours, reports = runner.race("overlaps", [], ("embree_overlaps",))
    peers = {"embree": report for report in reports.values()}
    check_agreement({"disputed": 0}, peers, "disputed")
    for scene in (key.removesuffix("_ms") for key in ours if key.endswith("_ms")):
        yield row_beside("moving boxes", f"{scene}_ms", ours, peers, None if scene == "1k" else 2)
    for scene in ("100k", "1m"):
        yield row_alone("moving boxes", f"{scene}_bytes_per_box", ours, below=200)


def separation(runner: Runner) -> Iterator[Row]:
    [(name, mesh)] = real_or_generated("surfaces/bunny_70k.obj")
    ours, peers = runner.race("separation", mesh, ("coal",))
    check_agreement(ours, peers, "distance", 1e-5)
    check_agreement(ours, peers, "mean_distance", 1e-5)
    for measure in ("cold_ms", "warm_ms", "cold_path_ms", "warm_path_ms"):
        yield row_beside(f"separation of {name}", measure, ours, peers, 2)
    yield row_alone(f"separation of {name}", "deforming_ms", ours)


def real_pairs(*pairs: tuple[str, str]) -> list[tuple[str, list[str]]]:
    """As real_or_generated(), for a benchmark that takes a second surface."""
    paths = [[DATA / "surfaces" / file for file in pair] for pair in pairs]
    if all(path.exists() for pair in paths for path in pair):
        return [(f"{a.name} and {b.name}", [str(a), "--end", str(b)]) for a, b in paths]
    return [("generated", [])]


def hausdorff(runner: Runner) -> Iterator[Row]:
    """CGAL's value is a lower bound within the tolerance, and so may lie that far below ours."""
    for name, meshes in real_pairs(
        ("bunny_70k.obj", "dragon.obj"),
        ("armadillo.obj", "torus_knot.ply"),
        ("cad_tray.stl", "cup.obj"),
    ):
        ours, peers = runner.race("hausdorff", meshes, ("cgal",))
        for case in ("shifted", "turned", "other"):
            lower, upper = ours[f"{case}_lower"], ours[f"{case}_upper"]
            for value in (theirs[f"{case}_distance"] for theirs in peers.values()):
                if not lower - ours["tolerance"] <= value <= upper:
                    sys.exit(f"{case}: palpa has {lower} to {upper}, but cgal has {value}")
            yield row_beside(name, f"{case}_ms", ours, peers, 10)
        for case in ("identical", "subdivided"):
            yield row_alone(name, f"{case}_ms", ours)


def passages() -> list[tuple[str, list[str]]]:
    return real_pairs(
        ("dragon.obj", "bunny_70k_closed.obj"),
        ("cup.obj", "spoon.obj"),
        ("torus_knot.ply", "torus_knot.ply"),
        ("liver_openhelp.stl", "gallbladder.stl"),
        ("armadillo.obj", "cad_fandisk.obj"),
    )


def row_beside_listing(name: str, ours: Report, reports: dict[str, Report], is_target: bool) -> Row:
    """FCL only lists the pairs of triangles that intersect."""
    peers = {peer: {"tracked_ms": theirs["query_ms"]} for peer, theirs in reports.items()}
    return row_beside(name, "tracked_ms", ours, peers, 2 if is_target else None)


def pointwise(runner: Runner) -> Iterator[Row]:
    for index, (name, meshes) in enumerate(passages()):
        ours, reports = runner.race("pointwise", meshes, ("fcl",))
        yield row_beside_listing(f"pointwise {name}", ours, reports, index == 0)
        for measure in ("cold_ms", "deforming_ms"):
            yield row_alone(f"pointwise {name}", measure, ours)


def depth(runner: Runner) -> Iterator[Row]:
    for index, (pair, meshes) in enumerate(passages()):
        ours, reports = runner.race("depth", meshes, ("fcl",))
        name, tracked = f"depth {pair}", ours["tracked_ms"]
        yield row_beside_listing(name, ours, reports, index == 0)
        yield row_alone(name, "tracked_slowest_ms", ours, below=1 if index == 1 else None)
        for kind, most in (("cold", 10), ("generalized", 3)):
            yield row_alone(name, f"{kind}_ms", ours)
            ratio = {f"{kind}_over_tracked": ours[f"{kind}_ms"] / tracked}
            yield row_alone(name, f"{kind}_over_tracked", ratio, below=most)
        yield row_alone(name, "generalized_cold_ms", ours)


def robot_depth(runner: Runner) -> Iterator[Row]:
    robots = real_or_generated(
        "robots/panda_description/urdf/panda.urdf",
        "robots/ur_description/urdf/ur5_robot.urdf",
        "robots/talos_data/robots/talos_reduced.urdf",
    )
    bunny = ["--end", str(DATA / "surfaces/bunny_70k_closed.obj")]
    for robot, file in robots:
        ours, _ = runner.race("robot_depth", file + bunny if file else [])
        for measure in (key for key in ours if key.endswith("_ms")):
            yield row_alone(f"robot_depth {robot}", measure, ours)


def arms() -> list[tuple[str, list[str]]]:
    return real_or_generated(
        "robots/puma560_description/urdf/puma560_robot.urdf",
        "robots/panda_description/urdf/panda.urdf",
        "robots/ur_description/urdf/ur5_robot.urdf",
    )


def sweep(runner: Runner) -> Iterator[Row]:
    """The Puma in the room; then the others in a crowded room, and beside a real mesh."""
    phantom = str(DATA / "surfaces/vessel_phantom.obj")
    places: tuple[list[str], ...] = ([], ["--large"], ["--end", phantom])
    for (robot, file), place in zip(arms(), places):
        ours, reports = runner.race("sweep", file + place, ("fcl_sweep", "coal_sweep"))
        peers = {peer.removesuffix("_sweep"): report for peer, report in reports.items()}
        check_agreement({"missed": 0}, peers, "missed")
        name = f"sweep {robot}"
        yield row_beside(name, "sweep_ms", ours, peers, None if place else 5)
        yield row_beside(name, "check_ms", ours, peers)
        for measure in ("hits", "with_self_ms", "states_ms", "lone_ms"):
            yield row_alone(name, measure, ours)
        if peers:
            yield row_alone(name, "grazes", peers["fcl"], below=ours["hits"] // 20)
        for measure in () if place else ("chain_250_ms", "chain_2500_ms"):
            yield row_alone("sweep of a chain", measure, ours)


def plan(runner: Runner) -> Iterator[Row]:
    """The first three scenes have a target. Then come easy queries, and a real mesh.

    OMPL tries ten settings, so the gap has a short time limit. If that cuts off half its queries,
    the ratio is a lower bound.
    """
    puma, panda, ur5 = (arms() * 3)[:3]
    gap = ("gap", "part", ["--seconds", "0.25"])
    scenes = [("clutter", *panda), ("room", *puma), gap, ("easy", *panda)]
    if ur5[1]:
        phantom = ["--end", str(DATA / "surfaces/vessel_phantom.obj")]
        scenes.append(("room", "ur5 by the phantom", ur5[1] + phantom))
    for i, (scene, robot, arguments) in enumerate(scenes):
        ours, peers = runner.race("plan", [*arguments, "--scene", scene], ("ompl",))
        name = f"plan {scene} {robot}"
        sides = {"ompl" if of["solved"] > 10 else "ompl cut off": of for of in peers.values()}
        yield row_beside(name, "plan_ms", ours, sides, 3 if i < 3 else None)
        yield row_alone(name, "solved", ours, least=peers["ompl"]["solved"] if peers else None)
        for measure in ("shortened_ms", "roadmap_ms", "unslid_ms"):
            yield row_alone(name, measure, ours)
        for theirs in peers.values():
            yield row_alone(name, "ompl_colliding_paths", theirs)


def slide(runner: Runner) -> Iterator[Row]:
    """One round. Runs that do not slide are cut off, or left out where that would take minutes.

    If half are unsolved, the ratio is a lower bound.
    """
    runner = replace(runner, rounds=1)
    part: tuple[str, list[str]] = ("part", [])
    robots = {"slot": part, "hole": part, "peg": arms()[0]}
    compared = {"slot": (100, 50), "hole": (), "peg": (100, 50, 20, 10)}
    for scene, (robot, file) in robots.items():
        for play in (100, 50, 20, 10, 4):
            alone = [] if play in compared[scene] else ["--only-slides"]
            ours = runner.race("plan", [*file, "--scene", scene, "--play", str(play), *alone])[0]
            name = f"slide {scene} {play}% {robot}"
            side = "unslid" if ours.get("unslid_solved", 0) > 10 else "cut off"
            plain = {} if alone else {side: {"plan_ms": ours["unslid_ms"]}}
            yield row_beside(name, "plan_ms", ours, plain, 100 if play <= 20 else None)
            yield row_alone(name, "solved", ours, least=20)


def catheter(runner: Runner) -> Iterator[Row]:
    """Gaps are between the tips with a tenth of the joints active and with all, in diameters."""
    ours = runner.race("catheter", [])[0]
    everything = {"all active": {"plan_ms": ours["all_active_ms"]}}
    yield row_beside("catheter", "plan_ms", ours, everything, 7)
    for measure in ("end_gap", "mean_gap"):
        yield row_alone("catheter", measure, ours, below=1)
    for measure in ("worst_gap", "choosing_ms", "wall_force_error", "base_force_error", "arrived"):
        yield row_alone("catheter", measure, ours)


def snake(runner: Runner) -> Iterator[Row]:
    for course in ("bridge", "pipes", "debris"):
        ours = runner.race("snake", ["--scene", course])[0]
        everything = {"all active": {f"{course}_s": ours[f"{course}_all_s"]}}
        yield row_beside("snake", f"{course}_s", ours, everything)
        yield row_alone("snake", f"{course}_waypoints", ours)


def meetings(runner: Runner) -> Iterator[Row]:
    ours = runner.race("layered_meetings", [])[0]
    for scene in ("alone", "far_box", "rug", "plank"):
        yield row_alone("layered meetings", f"{scene}_ms", ours)


def layered(runner: Runner) -> Iterator[Row]:
    """The full body is the faster of the integrators; errors are against its forces."""
    ours = runner.race("layered", ["--scene", "tyre"])[0]
    full = {"full body": {"tyre_frame_ms": ours["full_frame_ms"]}}
    yield row_beside("layered", "tyre_frame_ms", ours, full, 10)
    yield row_alone("layered", "tyre_force_error", ours, below=0.1)
    yield row_alone("layered", "tyre_slip", ours, below=0.02)
    for animal in ("snake", "runner"):
        ours = runner.race("layered", ["--scene", animal])[0]
        yield row_alone("layered", f"{animal}_frames_a_second", ours, least=60)
        yield row_alone("layered", f"{animal}_worst_ms", ours)
    ours = runner.race("layered", ["--scene", "doubling"])[0]
    for measure in sorted(key for key in ours if key.endswith("_growth")):
        yield row_alone("layered", measure, ours, below=2.3)


def field_meshes() -> list[tuple[str, list[str]]]:
    """Closed ones, since OpenVDB loses the inside of the others."""
    return real_or_generated("surfaces/bunny_70k_closed.obj", "surfaces/liver_openhelp.stl")


def exact_field_rows(name: str, ours: Report, reports: dict[str, Report]) -> Iterator[Row]:
    """OpenVDB's values are up to a few cells off in places, so only their mean is held to ours."""
    peers = {"openvdb": reports["openvdb"]} if reports else {}
    for scene in (key.removesuffix("_bytes") for key in ours if key.endswith("_bytes")):
        for theirs in peers.values():
            error, wrong = theirs[f"{scene}_mean_error"], theirs[f"{scene}_wrong_share"]
            if not (error < 0.05 and wrong < 1e-4):
                sys.exit(f"{scene}: openvdb is {error} cells off, with {wrong:%} of signs wrong")
        yield row_beside(name, f"{scene}_ms", ours, peers, 5)
        yield row_beside(name, f"{scene}_bytes", ours, peers)


def field(runner: Runner) -> Iterator[Row]:
    for name, mesh in field_meshes():
        ours, reports = runner.race("field", mesh, ("openvdb", "sweeping", "skfmm"))
        yield from exact_field_rows(name, ours, reports)
        # Twice the resolution is 4 times the area, and 8 times the volume.
        growth = {"band_bytes_growth": ours["band_256_bytes"] / ours["band_128_bytes"]}
        yield row_alone(name, "band_bytes_growth", growth, below=5)
        yield row_alone(name, "cracked_256_ms", ours)
        skfmm = {"skfmm": reports["skfmm"]} if reports else {}
        for scene in ("marching", "redistance"):
            yield row_beside(name, f"{scene}_ms", ours, skfmm, 10)
            for error in ("mean_error", "worst_error"):
                yield row_beside(name, f"{scene}_{error}", ours, skfmm, 1)
        if reports:
            label, openvdb = f"{name} (sweep)", {"openvdb": reports["sweeping"]}
            yield row_beside(label, "marching_ms", ours, openvdb, 4)
            yield row_beside(label, "marching_mean_error", ours, openvdb)


def field_large(runner: Runner) -> Iterator[Row]:
    for name, mesh in field_meshes():
        yield from exact_field_rows(name, *runner.race("field", [*mesh, "--large"], ("openvdb",)))


def field_open(runner: Runner) -> Iterator[Row]:
    """OpenVDB loses the inside of these, so only the times are compared."""
    for name, mesh in real_or_generated("surfaces/bunny_70k.obj", "surfaces/teapot.stl"):
        ours, peers = runner.race("field", mesh, ("openvdb",))
        for scene in ("band_128_ms", "band_256_ms"):
            yield row_beside(name, scene, ours, peers, 5)


def field_update(runner: Runner) -> Iterator[Row]:
    """The program itself fails unless an exact update gives the bits of a rebuild."""
    for name, mesh in field_meshes():
        ours = runner.race("field_update", mesh)[0]
        for scene in (key.removesuffix("_share") for key in ours if key.endswith("_share")):
            rebuild = {"rebuild": {f"{scene}_ms": ours[f"{scene}_rebuild_ms"]}}
            yield row_beside(f"dent in {name}", f"{scene}_ms", ours, rebuild, 6)
            if scene.startswith("marched"):
                yield row_alone(f"dent in {name}", f"{scene}_error", ours, below=0.25)


def adaptive_field(runner: Runner) -> Iterator[Row]:
    """The program fails unless the adaptive field's worst error is within the dense one's."""
    targets = {"bytes": 10, "worst_error": 1}
    for name, mesh in field_meshes():
        both = runner.race("adaptive_field", mesh)[0]
        for measure in ("bytes", "worst_error", "mean_error", "build_ms", "sample_ms"):
            key = f"adaptive_{measure}"
            dense = {"dense": {key: both[f"dense_{measure}"]}}
            yield row_beside(name, key, both, dense, targets.get(measure))


def field_accuracy(runner: Runner) -> Iterator[Row]:
    """The command's values and signs for every real surface, against libigl's."""
    palpa, mesh = runner.build / "palpa", runner.scratch / "surface.vtu"
    surfaces = [path for path in sorted(DATA.glob("surfaces/*")) if path.suffix != ".tsv"]
    for path in surfaces if runner.peers else []:
        run_json(palpa, "convert", path, mesh, "--json")
        grid = run_json(palpa, "sdf", path, "--resolution", "40", "--out", f"{mesh}.npy", "--json")
        Path(f"{mesh}.json").write_text(json.dumps(grid))
        report = run_json(*runner.peer("libigl_field", mesh))
        yield row_alone(f"field of {path.name}", "worst_error", report, below=0.001)
        yield row_alone(f"field of {path.name}", "wrong_signs", report, below=1)


def press(runner: Runner) -> Iterator[Row]:
    [(name, mesh)] = real_or_generated("volumes/bunny.msh")
    ours = runner.race("press", mesh)[0]
    yield row_alone(name, "real_time_factor", ours, least=1)
    yield row_alone(name, "spherical_real_time_factor", ours, least=1)
    yield row_alone(name, "spherical_fallback_share", ours, below=0.05)


def haptics(runner: Runner) -> Iterator[Row]:
    [(name, mesh)] = real_or_generated("volumes/bunny.msh")
    ours = runner.race("haptics", [*mesh, "--seconds", "60"])[0]
    for part, label in (("rigid", "brush"), ("soft", "brush"), ("press", name)):
        yield row_alone(label, f"{part}_contacts", ours)
        yield row_alone(label, f"{part}_tick_median_us", ours)
        yield row_alone(label, f"{part}_tick_p999_us", ours, below=50)
        yield row_alone(label, f"{part}_late_ticks", ours)
        yield row_alone(label, f"{part}_late_ratio", ours, below=2)
        yield row_alone(label, f"{part}_model_share", ours, below=0.25)
    yield row_alone(name, "press_real_time_factor", ours, least=1)


def trial_rows(name: str, ours: Report, peers: dict[str, Report]) -> Iterator[Row]:
    yield row_alone(name, "error", ours, below=EQUAL_ERROR)
    if not peers:
        yield row_alone(name, "seconds_per_second", ours)
    for peer, report in peers.items():
        label, speedup = f"{name} ({peer})", {"mujoco": 10, "newton": 3}[peer]
        for measure, target in (("seconds_per_second", speedup), ("cpu_per_second", None)):
            if report["error"] <= DIVERGED:
                yield row_beside(label, measure, ours, {peer: report}, target)
            else:
                yield (label, measure, f"{ours[measure]:.4g}", peer, "diverged", "", "", "")
        yield row_beside(label, "error", ours, {peer: report})


def trial(runner: Runner, scene: str, source: str, mesh: list[str]) -> Iterator[Row]:
    """Each side has its fastest known settings that keep the error, from trials.json.

    The peers take minutes, so they run once. The converged run is kept in the build folder.
    """
    sides = json.loads((HERE / "trials.json").read_text())[scene]
    saved, reference = runner.scratch / f"{scene}.vtu", runner.build / f"{scene}-{source}.frames"
    files = ["--save", str(saved), "--reference", str(reference)]
    ours = runner.race(scene, [*mesh, *sides.pop("palpa"), *files])[0]
    simulate = (f"{runner.peers}/simulators/bin/python", "-B", "-E", HERE / "peers/simulate.py")
    peers = {
        peer: run_json(
            *simulate, peer, saved, reference, json.dumps(settings), f"--limit={DIVERGED}"
        )
        for peer, settings in sides.items()
        if runner.peers
    }
    return trial_rows(f"{scene} {source}", ours, peers)


def drop(runner: Runner) -> Iterator[Row]:
    if runner.dropped:
        return trial(runner, "drop", runner.dropped.name, [str(runner.dropped)])
    return trial(runner, "drop", *real_or_generated("volumes/bunny.msh")[0])


def cantilever(runner: Runner) -> Iterator[Row]:
    return trial(runner, "cantilever", *real_or_generated("volumes/bar.msh")[0])


def cloth(runner: Runner) -> Iterator[Row]:
    return trial(runner, "cloth", "generated", [])


def adaptive_cloth(runner: Runner) -> Iterator[Row]:
    """The peer is palpa's uniform cloth, under the explicit integrator, which is its faster one."""
    examples = HERE.parent / "examples"
    for file in (examples / "curtains.json", examples / "veil.json", HERE / "towel.json"):
        scene = file.stem
        report = runner.race("adaptive_cloth", [str(file), "--explicit", "--large"])[0]
        measure = "seconds_per_second"
        ours, uniform = ({measure: report[f"{side}_{measure}"]} for side in ("adaptive", "uniform"))
        yield row_beside(f"adaptive {scene}", measure, ours, {"uniform": uniform}, 7)
        for key in report:
            if key.endswith(("_distance", "_triangles")):
                yield row_alone(f"adaptive {scene}", key, report)


def scaling(runner: Runner) -> Iterator[Row]:
    ours = runner.race("scaling", [])[0]
    for measure in ours:
        limit = 300 if measure.startswith("explicit") else 1000
        below = limit if measure.endswith("k_bytes_per_tet") else None
        yield row_alone("generated", measure, ours, below=below)


def batch(runner: Runner) -> Iterator[Row]:
    """The peer is palpa itself, with a world for each scene. The program compares their hashes."""
    report = runner.race("batch", [])[0]
    for part in ("drop", "press"):
        name = f"256 scenes: {part}"
        ours, singly = ({"run_ms": report[f"{part}_{side}_ms"]} for side in ("batch", "singly"))
        yield row_beside(name, "run_ms", ours, {"singly": singly}, 4)
        for measure in ("clone_ms", "save_ms", "restore_ms"):
            yield row_alone(name, measure, {measure: report[f"{part}_{measure}"]})


def dynamics(runner: Runner) -> Iterator[Row]:
    """Every acceleration is compared with Pinocchio's."""
    targets = {"panda.urdf": 3, "talos_reduced.urdf": 3, "ur5_robot.urdf": None, "psm.urdf": None}
    files = [(name, [str(file)]) for name in targets for file in DATA.glob(f"robots/**/{name}")]
    files.append(("", []))
    for source, urdf in files:
        report, reports = runner.race("robot_dynamics", urdf, ("pinocchio",))
        for robot in (key.removesuffix("_single_us") for key in report if "_single_us" in key):

            def part(of: Report, prefix: str = f"{robot}_") -> Report:
                return {key.removeprefix(prefix): of[key] for key in of if key.startswith(prefix)}

            name, ours = f"dynamics {source or robot}", part(report)
            peers = {peer: part(theirs) for peer, theirs in reports.items()}
            yield row_beside(name, "single_us", ours, peers, 1)
            for measure in (key for key in ours if key.startswith("batch_")):
                target = targets.get(source) if measure == "batch_4096_ms" else None
                yield row_beside(name, measure, ours, peers, target)
            if "share_in_doubles" in ours:
                yield row_alone(name, "share_in_doubles", ours)
            for theirs in peers.values():
                for measure, limit in (("single_error", 1e-8), ("batch_error", 1e-3)):
                    if measure in theirs:
                        yield row_alone(name, measure, theirs, below=limit)


def linkage(runner: Runner) -> Iterator[Row]:
    """A whole step with few joints active, beside one exact call."""
    report = runner.race("linkage", [])[0]
    peers = runner.race("robot_dynamics", [], ("pinocchio",))[1]
    for part, target in (("chain_300", 7), ("chain_2500", 7), ("millipede", None), ("avatars", 20)):
        name, ours = f"adaptive {part}", {"step_us": report[f"{part}_step_us"]}
        for rival, goal in (("divide", target), ("articulated", None), ("full_step", None)):
            theirs = {rival: {"step_us": report[f"{part}_{rival}_us"]}}
            yield row_beside(f"{name}: {rival}", "step_us", ours, theirs, goal)
        if part == "chain_300":
            theirs = {peer: {"step_us": of["chain_300_single_us"]} for peer, of in peers.items()}
            yield row_beside(name, "step_us", ours, theirs, 2)
        for measure in ("opening_us", "error_m"):
            yield row_alone(name, measure, {measure: report[f"{part}_{measure}"]})


def start_ms(command: list[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1e3


def start(runner: Runner) -> Iterator[Row]:
    """Whole runs of commands that have next to nothing to do."""
    palpa, mesh = runner.build / "palpa", runner.scratch / "triangle.obj"
    mesh.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    scene = json.loads((HERE.parent / "ci/portable/small_scene.json").read_text())
    one_step = runner.scratch / "one_step.json"
    one_step.write_text(json.dumps(scene | {"duration": scene["step"]}))
    for command, *arguments in (["devices"], ["info", str(mesh)], ["simulate", str(one_step)]):
        times = [
            (start_ms([palpa, command, *arguments]), start_ms(["clinfo"]))
            for _ in range(1 + 5 * runner.rounds)
        ]
        ours, theirs = ({"start_ms": statistics.median(side[1:])} for side in zip(*times))
        yield row_beside(f"palpa {command}", "start_ms", ours, {"clinfo": theirs}, 0.5)


PARTS: dict[str, Callable[[Runner], Iterator[Row]]] = {
    part.__name__: part
    for part in (
        *(springs, hierarchy, closest, inside, spherical, separation, collide, ccd, objects),
        meetings,
        *(chromatic, levels, visibility, touch, overlaps),
        dynamics,
        linkage,
        layered,
        *(hausdorff, pointwise, depth, robot_depth, sweep, plan, slide, snake, catheter),
        *(field, field_large, field_open, field_update, adaptive_field, field_accuracy),
        *(press, haptics, drop, cantilever, cloth, adaptive_cloth, batch, scaling, start),
    )
}


def save(rows: list[Row], device: str) -> Path:
    """Rows of an earlier run stay, unless this one measured the same thing."""
    machine = re.sub("[^a-z0-9]+", "-", f"{device} {len(os.sched_getaffinity(0))} cores".lower())
    path = HERE / "results" / f"{machine}.csv"
    earlier = list(csv.reader(path.read_text().splitlines()))[1:] if path.exists() else []
    latest = {(row[0], row[1]): row for row in [*earlier, *rows]}
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *latest.values()])
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side (default 3)")
    parser.add_argument("--drop-mesh", type=Path, metavar="FILE", help="other tets for drop, y up")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.rounds < 1 or not set(arguments.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}, and there is at least 1 round")

    device = run_json(arguments.build / "palpa", "devices", "--json")["device"]
    print(f"palpa runs on {device}, and the peers on the CPU.\n{LAYOUT.format(*COLUMNS)}")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(
            arguments.build, arguments.peers, arguments.rounds, Path(scratch), arguments.drop_mesh
        )
        for part in arguments.parts or PARTS:
            for row in PARTS[part](runner):
                print(LAYOUT.format(*row), flush=True)
                rows.append(row)
    print(f"Wrote {save(rows, device)}")


if __name__ == "__main__":
    main()
