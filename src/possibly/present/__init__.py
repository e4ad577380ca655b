"""Text, pictures, reports and saved files."""
