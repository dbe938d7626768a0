"""The simulation behind `plan`: it plays a change forward on the index, and then takes it back.

    steps         plays the changes, and then the drains and outages, with the parts below
    upgrade       plays drains in batches instead, and names its own parts
    world         the index, with changes that can be undone; census keeps its counts of replicas
    scheduler     admits and binds new pods; scoring picks among the nodes that fit, and preemption makes room
    play          one run's record of the pods that went and came, and the one collector of its verdicts
    disruptions   what Kubernetes does: outages and NoExecute taints
    drain         what kubectl does; webhook holds its evictions, and surge_risks doubts that they all surge
    rollouts      what controllers do with manifests; templates says which of them change a workload's pods
    future_drains the budgets that manifests leave in the way of every later drain
    operator      what podberth does; daemons is its steering
    risks         why the real cluster might differ; any_order and room_bound rule out a worse order of scheduling
    bystanders    workloads whose pods stay for now, and whose next pod would fare otherwise; next_pods words that
    verdicts      turns the record into an outcome for each workload

Delays have passed, and a new pod that fits somewhere becomes Ready at once. Only a move has a clock of its own.
"""
