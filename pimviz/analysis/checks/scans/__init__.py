"""Compiled passes over one core's real addresses, for the rules about programs."""
