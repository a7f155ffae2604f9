"""What a robot is and how it moves: its profile, physics, limits and regulator."""
