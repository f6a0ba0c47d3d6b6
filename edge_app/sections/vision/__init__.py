"""From a tray's picture to each fruit's traits."""
