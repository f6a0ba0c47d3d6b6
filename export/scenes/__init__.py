"""Scenes to train on: real and simulated plants, pasted together and made hard."""
