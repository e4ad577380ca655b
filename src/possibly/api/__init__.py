"""What users hold and call: thin layers that check input and pass it to the engines."""
