"""Runs steps on one array of numbers, which holds every core's memory and all of global memory."""

from __future__ import annotations

import math

import numpy as np

from pimviz.support import compiling as jit

# What a step does. Loads, stores, messages and the showing of values are all copies.
COPY, FILL, MULTIPLY, MULTIPLY_RELU, ADD, SUBTRACT, TIMES, MAXIMUM, RELU, TANH, SIGMOID, AT_MOST, AT_LEAST = range(13)
# The columns of a step. `SECOND` is the second operand, a constant, or the start of a matrix in the weights.
ACTION, DESTINATION, FIRST, SECOND, READS, WRITES = range(6)
COLUMNS = 6

_PLAIN_SECONDS_A_PRODUCT, _PLAIN_SECONDS_AN_ELEMENT = 1e-7, 4e-7


@jit.stage
def _multiply(vector: np.ndarray, matrix: np.ndarray, result: np.ndarray, rows: np.ndarray) -> None:
    width, count = len(result), 0
    for row in range(len(vector)):  # After a ReLU about half are 0, and their weights need not be read.
        rows[count] = row
        count += int(vector[row] != 0)
    for column in range(width):
        result[column] = 0.0
    for at in range(0, count - 3, 4):  # Four at a time, to read and write the result less often.
        a, b, c, d = vector[rows[at]], vector[rows[at + 1]], vector[rows[at + 2]], vector[rows[at + 3]]
        of_a, of_b = matrix[rows[at] * width :], matrix[rows[at + 1] * width :]
        of_c, of_d = matrix[rows[at + 2] * width :], matrix[rows[at + 3] * width :]
        for column in range(width):
            result[column] += (a * of_a[column] + b * of_b[column]) + (c * of_c[column] + d * of_d[column])
    for row in rows[count - count % 4 : count]:
        factor, weights = vector[row], matrix[row * width :]
        for column in range(width):
            result[column] += factor * weights[column]


@jit.stage
def _element(action: int, first: float, second: float) -> float:
    if action == ADD:
        return first + second
    if action == SUBTRACT:
        return first - second
    if action == TIMES:
        return first * second
    if action == TANH:
        return math.tanh(first)
    if action == SIGMOID:
        return 0.5 + 0.5 * math.tanh(0.5 * first)
    if action == FILL:
        return second
    takes_second = second < first if action == AT_MOST else second > first
    return second if takes_second or second != second else first


def _plain_seconds(steps: np.ndarray, *_: np.ndarray) -> float:
    writes, multiplies = steps[:, WRITES].astype(float), np.isin(steps[:, ACTION], (MULTIPLY, MULTIPLY_RELU))
    return _PLAIN_SECONDS_AN_ELEMENT * writes.sum() + _PLAIN_SECONDS_A_PRODUCT * (writes * steps[:, READS] @ multiplies)


@jit.stage
def _run(step: np.ndarray, memory: np.ndarray, weights: np.ndarray, scratch: np.ndarray, rows: np.ndarray) -> None:
    action, count = int(step[ACTION]), int(step[WRITES])
    first, result = memory[step[FIRST] : step[FIRST] + step[READS]], scratch[:count]
    if action == COPY:
        for at in range(count):
            result[at] = first[at]
    elif MULTIPLY <= action <= MULTIPLY_RELU:
        _multiply(first, weights[step[SECOND] :], result, rows)
        for at in range(count if action == MULTIPLY_RELU else 0):
            result[at] = _element(RELU, result[at], 0.0)
    elif action == ADD:  # The most common, in a loop that the processor can run several elements at a time.
        second = memory[step[SECOND] :]
        for at in range(count):
            result[at] = first[at] + second[at]
    else:
        second, stride = memory[step[SECOND] :], 1 if SUBTRACT <= action <= MAXIMUM else 0
        for at in range(count):
            result[at] = _element(action, first[at] if action != FILL else 0.0, second[at * stride])
    destination = memory[step[DESTINATION] :]
    for at in range(count):
        destination[at] = result[at]


@jit.kernel(plain_seconds=_plain_seconds, patience=6)
def run_steps(
    steps: np.ndarray, memory: np.ndarray, weights: np.ndarray, scratch: np.ndarray, rows: np.ndarray
) -> None:
    """A step reads all of its operands before it writes. `scratch` and `rows` are as long as the longest operand."""
    for number in range(len(steps)):
        _run(steps[number], memory, weights, scratch, rows)
