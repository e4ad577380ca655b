"""From probability to possibility."""
