"""What `demo` and `sandbox` do with a local control plane.

`session` starts it. `tour` plays `scenes` on a `stage`, which `picture` draws; `playground` leaves it up instead.
"""
