"""How devices reach the fleet."""
