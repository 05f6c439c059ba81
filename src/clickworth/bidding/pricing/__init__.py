"""What an impression is worth, and how much of that to bid."""
