"""Snakemake's view of the graph in dvc.yaml. dvc.lock stays the one record of what is current."""
