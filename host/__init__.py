"""What runs on the user's computer: reading their files, and talking to a board."""
