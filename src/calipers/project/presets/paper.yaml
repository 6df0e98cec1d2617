# The published sizes are the defaults, so this preset changes nothing.
