image:
  # In a checkout this names no registry: build the image and push it to yours (docs/install.md).
  repository: podberth
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., used instead of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Decide and report, but change and evict nothing.
dryRun: false
# The cap for the whole cluster.
maxEvictionsPerMinute: 60
# How long the PodMove of a finished move is kept, such as 168h. Empty means 24h.
keepMoves: ""
surge:
  # Let podberth start a pod's replacement first, by handing the pod from its ReplicaSet to its Deployment or Rollout.
  # A stolen account could use that right to remove ReplicaSets' pods past their budgets (docs/security.md).
  enabled: true
  # Set this where the admission plugin OwnerReferencesPermissionEnforcement is on, as on OpenShift. It grants the
  # right to delete pods, which that plugin asks for, and adds an admission policy that denies every use of it.
  ownerReferencesPermissionEnforcement: false
steer:
  # Namespaces whose DaemonSets may be steered. Empty means all.
  namespaces: []
  # The most DaemonSets steered at once. Each puts one label on its nodes.
  max: 100
  # The most of one namespace, so that it cannot take every place.
  maxPerNamespace: 50
# What podberth may read to follow a pod's owners: API group to resources.
# Your groups are added to these; set a group to null to take it out.
ownerGroups:
  apps: [daemonsets, deployments, replicasets, statefulsets]
  batch: [cronjobs, jobs]
  k8up.io: [archives, backups, checks, prunes, restores, schedules]
  postgres-operator.crunchydata.com: [pgadmins, pgupgrades, postgresclusters]
log:
  level: info
  format: json
# More arguments for `podberth run`.
extraArgs: []

# Every replica serves admission; one of them writes.
replicas: 2
# Peak memory, measured: 240 MiB with 150,000 pods. Pods that each have labels of their own need more.
# A CPU limit would slow admission during a relist.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 512Mi
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# A constraint without a labelSelector gets the one of podberth's replicas.
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
priorityClassName: ""
podAnnotations: {}
podLabels: {}
priorityLevel:
  # Give podberth's webhooks and Lease about 4% of the API server's seats, so that they wait behind no one's list.
  enabled: true
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
# The image names a numeric user, so none is set here and OpenShift can assign its own.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

network:
  # "::" in an IPv6 cluster.
  listenHost: 0.0.0.0
  webhookPort: 9443
  metricsPort: 8080
  # For a control plane that cannot reach pod addresses. The restricted Pod Security profile forbids it.
  hostNetwork: false

certManager:
  # Mount a certificate from cert-manager. Otherwise podberth makes and rotates its own.
  enabled: false
  # An issuer that fills in ca.crt, as {kind: ClusterIssuer, name: internal-ca}. Empty makes a CA for podberth alone.
  issuerRef: {}

crds:
  # The CRDs are upgraded with the chart, and kept on uninstall.
  install: true
rbac:
  # Let the admin role write PlacementPolicies, and the view role read policies and PodMoves.
  aggregate: true
# ValidatingAdmissionPolicies that confine what podberth's account may change (docs/security.md).
admissionPolicy:
  nodes: true
  pods: true
  daemonSets: true
uninstallHook:
  # Run `podberth uninstall` before Helm deletes the release, or after Argo CD has deleted it.
  enabled: true
  timeoutSeconds: 280

# Both need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap with dashboard.json, for Grafana's sidecar to load.
grafanaDashboard:
  enabled: false
  # Where the sidecar looks. Empty means podberth's namespace.
  namespace: ""
  # What the sidecar selects. Set a label to null to take it out.
  labels:
    grafana_dashboard: "1"
  # Such as grafana_folder.
  annotations: {}
