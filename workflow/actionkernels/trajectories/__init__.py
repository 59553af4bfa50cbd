"""Frames -> trajectories."""
