"""Seeded task graphs of several kinds, as the JSON file holds them."""

import random


def _layered(count, rng):
    width = max(2, round(count**0.5 * rng.uniform(0.6, 1.5)))
    for task in range(width, count):
        above = range(max(0, (task // width - rng.choice([1, 1, 2])) * width), task // width * width)
        yield from ((parent, task) for parent in rng.sample(above, min(len(above), rng.randint(1, 4))))


def _sparse(count, rng):
    for task in range(1, count):
        yield from ((parent, task) for parent in rng.sample(range(task), min(task, rng.randint(0, 3))))


def _out_tree(count, rng):
    return ((rng.randrange(task // 4, task // 2 + 1) if task > 1 else 0, task) for task in range(1, count))


def _in_tree(count, rng):
    return ((count - 1 - task, count - 1 - parent) for parent, task in _out_tree(count, rng))


def _fork_join(count, rng):
    fork = 0
    while fork < count - 1:
        join = min(count - 1, fork + rng.randint(3, 9))
        for task in range(fork + 1, join):
            yield from ((fork, task), (task, join))
        fork = join


def _stencil(count, rng):
    width = max(2, round(count**0.5))
    for task in range(width, count):
        yield from ((task - width + step, task) for step in (-1, 0, 1) if 0 <= task % width + step < width)


def _butterfly(count, rng):
    bits = max(1, count.bit_length() * 3 // 5)
    for task in range(1 << bits, count):
        above = task - (1 << bits)
        yield from ((above, task), (above ^ (1 << (above >> bits) % bits), task))


KINDS = {kind.__name__[1:]: kind for kind in (_layered, _sparse, _out_tree, _in_tree, _fork_join, _stencil, _butterfly)}


def make_graph(kind, count, ratio=1.0, seed=0, lightest=1):
    """`ratio` is the mean edge weight over the mean task weight."""
    rng = random.Random(f"{kind} {count} {seed}")
    pairs = sorted(set(KINDS[kind](count, rng)))
    return {
        "tasks": [{"id": task, "weight": rng.randint(lightest, 40)} for task in range(count)],
        "edges": [{"source": a, "target": b, "weight": rng.randint(lightest, round(40 * ratio))} for a, b in pairs],
    }


def awkward_graph(seed, most=14):
    """Small, with ids as text and out of order, many ties, and weights of zero."""
    rng = random.Random(seed)
    content = make_graph(rng.choice(list(KINDS)), rng.randint(1, most), seed=seed)
    weights = rng.choice([(0, 0, 1, 2), (1, 2, 3), (0, 1, 5, 9, 30), range(1, 40)])
    rng.shuffle(content["tasks"])
    rng.shuffle(content["edges"])
    for entry in content["tasks"] + content["edges"]:
        entry.update({key: f"t{entry[key]}" for key in entry}, weight=rng.choice(weights))
    return content
