"""What users call: a loaded model, and the result of one prediction."""
