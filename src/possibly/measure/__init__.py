"""What a contour is: its values and cuts, events, regions and accuracy."""
