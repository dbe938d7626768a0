"""Where objects come from: a live cluster, snapshots and manifests. Only `live` imports an HTTP client."""
