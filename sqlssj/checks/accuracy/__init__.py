"""Accuracy: a rule is parsed, given types, split into groups and searched."""
