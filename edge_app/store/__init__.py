"""All that a station keeps: its tables, its pictures, and their upkeep."""
