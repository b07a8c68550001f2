"""Running unattended: status, backup, services and the tunnel."""
