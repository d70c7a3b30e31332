"""Questions about the shape of IR: where a pattern occurs, what changed, and whether a loop nest is one instruction."""

from pimviz.matching.instructions import match_instructions
from pimviz.matching.intrinsics import MatchResult, match_intrinsic
from pimviz.matching.search import find
from pimviz.matching.signatures import Signature, signature

__all__ = ["MatchResult", "Signature", "find", "match_instructions", "match_intrinsic", "signature"]
