"""Read scans and micrographs, and move between their grids and the network's."""
