"""Plants faults in a compiled network, and runs its notes in the plainest way, as a check on pimviz's own run."""

import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from tests.core.model.compiles import edited, read

NETWORKS = Path(__file__).parent / "networks"
REGISTERS = {"destination": 0, "source": 1, "source_1": 1, "source_2": 2}
_PLAIN = {
    "VVADD": np.add,
    "VVMUL": np.multiply,
    "VVMAX": np.maximum,
    "LMV": lambda a: a,
    "VRELU": lambda a: np.maximum(a, 0),
    "VTANH": np.tanh,
    "VSIGM": lambda a: 1 / (1 + np.exp(-a)),
    "VSIGMOID": lambda a: 1 / (1 + np.exp(-a)),
}


def copied(source, folder):
    return Path(shutil.copytree(source, folder / "copy", copy_function=shutil.copyfile, dirs_exist_ok=True))


def program_file(folder):
    return next(folder.rglob("SimulationInfo.gz"))


def notes_file(folder):
    return next(folder.rglob("VerificationInfo.json.gz"))


def instructions(folder):
    """Core, pc, position of the note, and the note, of each instruction that has one."""
    program, found = read(program_file(folder)), []
    for core, notes in enumerate(read(notes_file(folder))["instruction"]["core_list"]):
        pcs = (pc for pc, each in enumerate(program.get(f"core{core}", ())) if each["op"] not in ("sldi", "setbw"))
        found += [(core, next(pcs), at, note) for at, note in enumerate(notes or ()) if note["operation"] != "VER"]
    return found


def first(folder, operation, skip=0, **fields):
    wanted = {"operation": operation, **fields}.items()
    return [each for each in instructions(folder) if wanted <= each[3].items()][skip]


def shift(folder, instruction, operand, by, program=True, notes=True):
    """Moves one address of one instruction."""
    core, pc, at, note = instruction
    is_message = note["operation"] in ("SEND", "RECV")
    if notes:
        with edited(notes_file(folder)) as content:
            content["instruction"]["core_list"][core][at][f"{operand}_{'address' if is_message else 'offset'}"] += by
    if program:
        with edited(program_file(folder)) as content:
            before = reversed(content[f"core{core}"][:pc])
            next(each for each in before if each["rd"] == (0 if is_message else REGISTERS[operand]))["imm"] += by


def _matrix(node, constants, listed, reshape):
    weights = constants[node.input[1]]
    if node.op_type == "Gemm":
        if reshape and reshape["name"] == node.output[0]:
            return weights.reshape(-1, *reshape["input_dim"][1:]).transpose(2, 3, 1, 0).reshape(-1, len(weights))
        return weights.T
    groups, (outputs, inputs, *taps) = listed["param"]["group"], weights.shape
    whole = np.zeros((*taps, groups * inputs, outputs))
    for output in range(outputs):
        group = output // (outputs // groups)
        whole[:, :, group * inputs : (group + 1) * inputs, output] = weights[output].transpose(1, 2, 0)
    return whole.reshape(-1, outputs)


def plain_run(folder, data):
    """Each layer's values by (row, column, channel), from the notes alone. For the element pipeline."""
    content, graph = read(notes_file(folder)), onnx.load(folder / "model.onnx").graph
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    makers, nodes = {node.output[0]: node for node in graph.node}, content["node_list"]
    matrices = {
        node["name"]: _matrix(makers[node["name"]], constants, node, content["reshape_info"])
        for node in nodes
        if node["operation"] in ("OP_CONV", "OP_FC")
    }
    shown, messages, data = {}, defaultdict(list), data.transpose(0, 2, 3, 1).ravel()

    def run(notes):
        memory = np.zeros(1 << 16)
        for note in notes:
            operation, count = note["operation"], note.get("element_num", note.get("input_element_num"))
            at = {
                key: note[f"{key}_address"] + note.get(f"{key}_offset", 0)
                for key in REGISTERS
                if f"{key}_address" in note
            }
            operands = [memory[at[key] : at[key] + count].copy() for key in at if key != "destination"]
            if operation in ("VER", "ST"):
                node = nodes[note["node_index"]]
                start = note["destination_offset"] if operation == "ST" else note["input_cycle_index"] * count
                shown.setdefault(node["name"], np.zeros(np.prod(node["output_dim"])))[start : start + count] = operands[
                    0
                ]
                continue
            if operation == "SEND":
                messages[note["comm_index"]] += operands
                continue
            while operation == "RECV" and not messages[note["comm_index"]]:
                yield
            if operation == "RECV":
                result = messages[note["comm_index"]][0]
            elif operation == "LD":
                bias = note["stage"] == "BIAS" and makers[nodes[note["node_index"]]["name"]].input[2]
                result = (constants[bias] if bias else data)[note["source_offset"] :][:count]
            elif operation == "MVMUL":
                group = content["AG_info"][note["source"]]
                result = operands[0] @ matrices[group["node_name"]][group["height_start"] : group["height_end"] + 1]
            else:
                result = np.full(count, note["imm_value"]) if operation == "LLDI" else _PLAIN[operation](*operands)
            memory[at["destination"] : at["destination"] + len(result)] = result

    running = [run(notes or ()) for notes in content["instruction"]["core_list"]]
    while running:
        running = [core for core in running if next(core, "done") is None]
    return shown
