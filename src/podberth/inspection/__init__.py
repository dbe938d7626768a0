"""What `explain`, `audit` and `plan` answer. The decisions are the operator's own; these put them in words.

An `inventory` is read once, and builds the index. `pod_fit` and `enforcement` ask the decisions about one pod.
`plan/` plays a change, `audit/` tries its fixes there, and `explain/` adds what `audit/` finds.
"""
