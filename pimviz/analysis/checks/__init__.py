"""Flat tables of rules, about dumps and about programs, and the findings that they give."""

from pimviz.analysis.checks.run import Verdict, check, unchecked, verdict

__all__ = ["Verdict", "check", "unchecked", "verdict"]
