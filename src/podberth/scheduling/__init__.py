"""Kubernetes' own placement rules, and the index that they are evaluated on."""
