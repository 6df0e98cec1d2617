"""Counting cells and lesions, with intervals."""
