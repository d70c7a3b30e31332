"""The words that the scanner knows, as a trie, and the tables that go with them."""

import numpy as np

from pimviz.core.isa.opcodes import FIELD_RANGES, OP_NAMES, Op

ALIASES = {alias: int(op) for op in Op for alias in op.row.aliases}
OP_CODES = {name: code for code, name in enumerate(OP_NAMES) if code != Op.VSOFTMAX} | ALIASES
"""Every spelling of an op, the aliases last."""

# A word's number. Fields come first, so that a field's number is its place in `RANGES`.
_WORDS = [*FIELD_RANGES, "op", "offset", "false", "true", "null", *OP_CODES]
RD, RS1, RS2, IMM, LEN, SIZE, OFFSET_SELECT, OFFSET_VALUE = range(8)
CORE, GROUP, MBIW, RELU, IBIW, OBIW, EVENT_REGISTER, WAIT_VALUE = range(8, 16)
OP, OFFSET, FALSE, TRUE, NULL, FIRST_OP = range(16, 22)
OTHER = len(_WORDS)
FIRST_ALIAS = OTHER - len(ALIASES)

RANGES = np.array(list(FIELD_RANGES.values()), np.int64)
CODE_OF_WORD = np.array([OP_CODES.get(word, 0) for word in _WORDS], np.uint8)

# What the scanner counts, for the reader to say.
IGNORED_KEY, FRACTION, RESPELLED = range(3)

STRAYED, ROOT = 0, 1
"""The trie's state once the text can be no known word, and its first state."""


def _trie() -> tuple[np.ndarray, np.ndarray]:
    prefixes = sorted({word[:end] for word in _WORDS for end in range(len(word) + 1)})
    states = {prefix: state for state, prefix in enumerate(prefixes, ROOT)}
    following = np.full((len(states) + 1, 256), STRAYED, np.uint16)
    for prefix in prefixes[1:]:
        following[states[prefix[:-1]], ord(prefix[-1])] = states[prefix]
    word_at = np.full(len(following), OTHER, np.int64)
    word_at[[states[word] for word in _WORDS]] = range(len(_WORDS))
    return following, word_at


FOLLOWING, WORD_AT = _trie()
"""The next state, by state and byte; and the word that ends at each state."""
