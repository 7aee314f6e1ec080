"""What every request passes through: access checks, limits, errors, ports and TLS."""
