"""Crops in the store: edge_app.crop's methods applied to what the station has captured."""
