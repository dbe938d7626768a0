"""Where objects come from: a live cluster, snapshots and manifests.

`survey` fills an inventory through `items`, from `live` or from the `saved` files that `bundles` lists. `manifests`
reads -f. For `status` and `pause`, `installation` finds the leader. `reader_role` says what to do about
a refusal. Reading files imports no HTTP client.
"""
