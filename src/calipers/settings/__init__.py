"""Everything in params.yaml, as frozen and validated blocks."""
