"""The one exception that is the user's to fix."""


class InputError(Exception):
    """A file or setting that calipers can't use. The message names it, the cause and the remedy."""
