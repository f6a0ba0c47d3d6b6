# Scrapes a fleet; docs/integrations.md explains it. Tokens are each station's own, so each has a job.
global:
  scrape_interval: 1m
  scrape_timeout: 30s

rule_files:
  - rules.yml

scrape_configs:
  # The rules and the dashboard find stations by a job that starts with "rosette".
  - job_name: rosette-house-1
    static_configs:
      # Prometheus cannot resolve .local names. Give the station a fixed address, or a name in DNS.
      - targets: ["192.168.1.21:8000"]
        labels: {instance: house-1}
    scheme: https
    tls_config:
      # From `rosette certificate`.
      ca_file: authorities/house-1.pem
      # Its certificate holds this name, whatever address it is reached by.
      server_name: house-1.local
    # From `rosette token create prometheus --read-only`.
    authorization:
      credentials_file: tokens/house-1
