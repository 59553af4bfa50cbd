"""Action recognition in video with dense trajectories, sequence kernels and SVMs."""
