"""Questions asked of what `core` reads and simulates."""
