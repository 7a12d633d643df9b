"""How a device reaches its fleet."""
