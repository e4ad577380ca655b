"""The extension principle: carrying contours through a function."""
