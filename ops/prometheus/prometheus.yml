global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: sabot
    # Long enough to wait out a server of the store that has gone silent.
    scrape_timeout: 14s
    authorization:
      # Holds SABOT_METRICS_TOKEN.
      credentials_file: sabot-metrics-token
    static_configs:
      # Each `sabot serve`, not the load balancer in front of them.
      - targets: ["127.0.0.1:8416"]
