"""Where frames come from: a RealSense camera, files, or the simulated bench."""
