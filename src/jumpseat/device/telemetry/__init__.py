"""Recording answers and sending them to the fleet. Only `recorder` imports the guide."""
