"""Find cases, split them, and turn them into training planes."""
