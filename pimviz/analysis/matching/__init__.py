"""Questions about the shape of IR: where a pattern occurs, what changed, and whether a loop nest is one instruction."""

from pimviz.analysis.matching.instructions import match_instructions
from pimviz.analysis.matching.intrinsics import MatchResult, match_intrinsic
from pimviz.analysis.matching.search import find
from pimviz.analysis.matching.signatures import Signature, signature

__all__ = ["MatchResult", "Signature", "find", "match_instructions", "match_intrinsic", "signature"]
