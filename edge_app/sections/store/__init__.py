"""The SQL and pictures of trays and fruits."""
