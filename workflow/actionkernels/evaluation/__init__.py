"""Gram matrices -> predictions, scores and intervals."""
