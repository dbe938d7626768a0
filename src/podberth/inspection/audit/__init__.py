"""`audit`: `cluster_audit` collects the findings on pods, DaemonSets and policies, and `advice/` finds their fixes."""
