"""The commands, the files that they read, and their output.

`main` hands over to a command's flags in `inspect`, `status`, `pause`, `operate`, `try_out` or `uninstall`. A question
goes on to `answers` or `plan`, which read the cluster through `sources/`, ask `inspection`, and print with `render/`.
`move/` and `descheduler/` each hold a whole command.
"""
