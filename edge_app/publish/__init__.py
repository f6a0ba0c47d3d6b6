"""Telling other systems: MQTT, Prometheus and notifications."""
