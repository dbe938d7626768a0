"""The admission webhook, its certificate and its registration.

`server` reads an `admission_request`, which `admission` or `admit_daemons` answers. `certificates` rotates its keys.
On the leader, `registration` writes and probes the `configuration`, whose `selections` come from the policies.
"""
