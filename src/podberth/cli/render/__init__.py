"""Answers as text, JSON, YAML and HTML. Whatever came from a cluster or a file stays text in all of them.

`plan_answer` sums a plan up. `findings_text`, `text` and `status` print through `terminal`; `data`, `markdown` and
`page` write the other forms.
"""
