# After a change: systemctl restart memscout
web:
  # Only this machine can connect. For a Prometheus elsewhere, use 0.0.0.0:9477: the reports, which show process
  # and function names, still answer only this machine.
  listen_address: 127.0.0.1:9477
