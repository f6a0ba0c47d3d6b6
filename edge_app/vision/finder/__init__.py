"""From a picture to one mask a plant."""
