"""Place: what policies make of a new pod."""
