"""Opening a saved plan, changing it, and comparing it with an account."""
