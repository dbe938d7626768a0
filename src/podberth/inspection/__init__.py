"""What `explain`, `audit` and `plan` answer. The verdicts are the operator's own; these put them in words."""
