"""Model calls: checked, signed on the host, measured and recorded."""
