"""Synthetic data in the real sets' layouts, for the demo and the tests. It says nothing about real accuracy."""
