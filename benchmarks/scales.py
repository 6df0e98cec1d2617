"""Whether a cross-fitted cells project's counts and intervals stand up to other magnifications. It reads no test case.

Up to 20 training and validation images of each site are resized, and go whole through the network that didn't see them.
Usage, in the project folder: python PATH/benchmarks/scales.py
"""

from functools import partial

from changed_images import compare_counts

from calipers.imaging.resizing import zoomed

changes = {zoom: partial(zoomed, zoom=zoom) for zoom in (0.3, 0.5, 0.75, 1, 1.5, 2, 3)}
print(compare_counts(changes, lambda recipe: recipe.model_copy(update={"scales": {}})))
