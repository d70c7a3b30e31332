"""Compiled code that follows each core's registers, to find the bytes that each instruction touches."""
