"""The one training loop, and the U-Net's targets and losses."""
