"""One module for each pipeline stage: read files, call the library, write files."""
