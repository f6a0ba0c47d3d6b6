"""Everything that runs on the station."""
