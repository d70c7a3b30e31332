"""What pimsim-nn prints: writing it for our own run, and reading it from one of theirs."""
