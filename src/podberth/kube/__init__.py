"""Talking to an API server. Knows nothing about placement.

`flags` and `kubeconfig` choose a target, `credentials` and `transport` open the way, and `config` keeps it open for
`client`. On that, `informer` fills a store from `listing` and `watch`, `lease` elects a leader, and `events` reports.
`key_pairs` makes the certificates by which the API server and podberth know each other.
"""
