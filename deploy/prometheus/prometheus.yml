# Scrapes a fleet; docs/fleet.md explains it. Tokens are each station's own, so each has a job.
global:
  scrape_interval: 1m
  scrape_timeout: 30s

rule_files:
  - rules.yml

scrape_configs:
  # The rules and the dashboard find stations by a job that starts with "rosette".
  - job_name: rosette-house-1
    static_configs:
      - targets: ["house-1.local:8000"]
    # From `rosette token create prometheus --read-only`.
    authorization:
      credentials_file: tokens/house-1
    # For a station with TLS:
    # scheme: https
    # tls_config: {ca_file: house-1.pem}
