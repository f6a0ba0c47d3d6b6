"""What happens, in order: the schedule, a capture, a weighing, a harvest."""
