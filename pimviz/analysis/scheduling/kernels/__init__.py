"""The schedulers' compiled loops. They take a checked `Network`, and trust it."""
