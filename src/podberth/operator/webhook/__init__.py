"""The admission webhook, its certificate and its registration."""
