"""From a frame to measurements. Knows no database, clock or web."""
