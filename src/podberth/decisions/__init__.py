"""Place, Steer and Enforce as pure functions: the index and the time in, verdicts with reasons out."""
