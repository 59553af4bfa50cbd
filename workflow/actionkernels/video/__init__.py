"""File or frame folder -> frames."""
