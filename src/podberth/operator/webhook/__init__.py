"""The admission webhook, its certificate and its registration.

`server` reads an `admission_request`, which `admission` or `admit_daemons` answers. `certificates` rotates `key_pairs`.
On the leader, `registration` writes and probes the `configuration`, whose `selections` come from the policies.
"""
