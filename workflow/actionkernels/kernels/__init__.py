"""Vectors -> Gram matrices."""
