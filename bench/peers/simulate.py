"""Runs a scene that a benchmark wrote with --save on another simulator, and prints a JSON object.

It runs in the environment `simulators` that `setup` makes.
"""

import argparse
import contextlib
import importlib
import json
import math
import sys
from pathlib import Path

from trial import Trial

DRIVERS = {"mujoco": "mujoco_flex", "newton": "newton_vbd"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=DRIVERS)
    parser.add_argument("scene", type=Path, help="what the benchmark was given as --save")
    parser.add_argument("reference", type=Path, help="and as --reference")
    parser.add_argument("settings", nargs="+", type=json.loads, help="a JSON object for each run")
    parser.add_argument("--limit", type=float, default=math.inf, help="give up above this error")
    arguments = parser.parse_args()
    trial = Trial(arguments.scene)
    with contextlib.redirect_stdout(sys.stderr):
        simulator = importlib.import_module(DRIVERS[arguments.peer]).Simulator(trial)
    for settings in arguments.settings:
        with contextlib.redirect_stdout(sys.stderr):
            report = trial.judge(simulator.run(**settings), arguments.reference, arguments.limit)
        print(json.dumps(report | settings), flush=True)


if __name__ == "__main__":
    main()
