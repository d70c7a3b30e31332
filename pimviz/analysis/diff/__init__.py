"""What differs between two dumps, or between two runs."""
