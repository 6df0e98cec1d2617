"""Run methods over labelled cases, and turn what they measured into figures."""
