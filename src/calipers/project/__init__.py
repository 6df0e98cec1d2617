"""Make a project folder."""
