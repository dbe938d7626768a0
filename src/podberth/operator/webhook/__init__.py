"""The admission webhook, its certificate and its registration.

`server` reads an `admission_request` that came to a `secret_path`, and `admission`, `admit_daemons` or
`admit_evictions` answers it. `certificates` rotates its keys. On the leader, `registration` writes and probes the
`configuration`, whose `selections` come from the policies.
"""
