"""The screens, as the widget and the report both serve them: queries that turn frames into plain data."""
