"""What every layer needs: errors, files, units, progress and compiling."""
