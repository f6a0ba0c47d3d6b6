"""The station's own health, backups, hardware and certificate."""
