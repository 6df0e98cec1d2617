"""Trained networks and models on disk: JSON and safetensors, so that loading runs no code."""
