"""The screens, and their two front ends: the widget in JupyterLab and the report."""
