"""The schedule and the capture job, which tie camera, vision, crop and store together."""
