"""`move`.

command ──▶ selection ──▶ following ──▶ answer        With --dry-run: selection ──▶ dry_run
flags       the pods      a PodMove for each, until it has ended
"""
