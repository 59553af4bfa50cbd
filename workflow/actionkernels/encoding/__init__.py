"""Trajectories -> vectors."""
