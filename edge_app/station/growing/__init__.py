"""What happens to crops: set-up, weighings, harvests and corrections."""
