"""Config, file layout, and the stage commands that rules call."""
