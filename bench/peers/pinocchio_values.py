"""Prints Pinocchio's accelerations, as the header that the suite data_real_accelerations reads.

usage: build-ci/peers/env/bin/python bench/peers/pinocchio_values.py DATA \\
           | clang-format-14 --assume-filename=a.h >tests/data/pinocchio_values.h
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio

ROBOTS = {
    "panda": "panda_description/urdf/panda.urdf",
    "ur5": "ur_description/urdf/ur5_robot.urdf",
    "talos": "talos_data/robots/talos_reduced.urdf",
    "dvrk": "dvrk_psm/psm.urdf",
}


def chain(count: int) -> str:
    """What `palpa robot dynamics --chain` takes."""
    parts = (
        f"<link name='link{i}'><inertial><origin xyz='0 0 -0.05'/><mass value='1'/>"
        "<inertia ixx='1e-3' iyy='1e-3' izz='2e-4' ixy='0' iyz='0' ixz='0'/></inertial></link>"
        f"<joint name='joint{i}' type='revolute'><parent link='link{i - 1}'/>"
        f"<child link='link{i}'/><origin xyz='0 0 -0.1'/><axis xyz='{i % 2} {1 - i % 2} 0'/>"
        "<limit effort='1' velocity='1'/></joint>"
        for i in range(1, count + 1)
    )
    return f"<robot name='chain'><link name='link0'/>{''.join(parts)}</robot>"


def print_accelerations(name: str, urdf: str) -> None:
    """In the file's order of moving joints, which also numbers them for the state."""
    model = pinocchio.buildModelFromXML(urdf)
    joints = ElementTree.fromstring(urdf).findall("joint")
    moving = [joint.attrib["name"] for joint in joints if joint.attrib["type"] != "fixed"]
    places = [model.joints[model.getJointId(joint)].idx_v for joint in moving]
    state = np.zeros((3, model.nv))
    state[:, places] = (np.arange(state.size).reshape(state.shape) * 37 % 101 - 50) / 64
    q = pinocchio.integrate(model, pinocchio.neutral(model), state[0])
    qdd = pinocchio.aba(model, model.createData(), q, state[1], state[2])[places]
    print(f"static const double {name}_qdd[] = {{{', '.join(f'{a:.14g}' for a in qdd)}}};\n")


def main() -> None:
    print(f"/* From Pinocchio {pinocchio.__version__}, by bench/peers/pinocchio_values.py. */")
    print("#ifndef TESTS_DATA_PINOCCHIO_VALUES_H\n#define TESTS_DATA_PINOCCHIO_VALUES_H\n")
    for name, file in ROBOTS.items():
        print_accelerations(name, Path(sys.argv[1], "robots", file).read_text())
    print_accelerations("chain", chain(300))
    print("#endif")


if __name__ == "__main__":
    main()
