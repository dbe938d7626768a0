"""`import`: from the descheduler's settings to podberth's policies.

`sources` finds the policy in a file, `releases` finds the chart's values, and `chart` works out what the chart makes of
them. `running` reads the descheduler's flags. `profiles` reads either version of a policy into plugins. For each,
`limits` says which pods it may touch, and `rules` what podberth does in its place. `policies` puts those together. All
of them read through `settings`, which names whatever none of them took.
"""
