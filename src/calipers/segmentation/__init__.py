"""Tumour segmentation with uncertainty."""
