"""`explain`: where a pod or workload can run and why not elsewhere, with what `audit` finds about it."""
