"""The analyses that explain a run. They need only a `Trace`, so they work on one that was saved and reopened."""
