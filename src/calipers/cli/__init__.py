"""The `calipers` command: arguments, messages and exit codes."""
