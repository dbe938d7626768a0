"""The controller of Steer: it labels nodes and changes DaemonSet templates."""
