"""Methods by id, the studies that list them, and the trained model."""
