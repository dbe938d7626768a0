# A Prometheus rule file. The chart wraps it in a PrometheusRule when prometheusRule.enabled is set.
groups:
  - name: podberth
    rules:
      - alert: PodberthNoLeader
        expr: absent(podberth_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No podberth replica leads.
          description: Held pods stay held, and nothing is steered or enforced. Check the replicas and their logs.
      - alert: PodberthWebhookUnavailable
        expr: max(podberth_webhook_available) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The podberth webhook is unavailable.
          description: New pods start without their policies. Check the path from the API server to podberth-webhook.
      - alert: PodberthWatchLost
        expr: min by (pod, resource) (podberth_watch_live) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} has lost its watch on {{ $labels.resource }}."
          description: It evicts and unlabels nothing until the watch is back. Its log names the cause.
      - alert: PodberthAdmissionErrors
        expr: sum by (kind) (rate(podberth_admission_requests_total{result="error"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: podberth fails on admission requests for {{ $labels.kind }}.
          description: Those objects are admitted unchanged. The log names them and the cause.
      - alert: PodberthAdmissionSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(podberth_admission_duration_seconds_bucket[5m]))) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The slowest 1% of podberth's admission requests take over half a second.
          description: A request that times out leaves its pod unplaced. Check the replicas' CPU.
      - alert: PodberthCertificateExpiring
        expr: min(podberth_certificate_expiry_timestamp_seconds > 0) - time() < 3 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The podberth webhook's certificate expires within three days.
          description: It should have been renewed by now. Check podberth's log, or cert-manager if it issues it.
      - alert: PodberthReconcileErrors
        expr: sum by (controller) (rate(podberth_reconcile_errors_total[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: podberth's {{ $labels.controller }} controller keeps failing.
          description: The leader's log names the object and the cause.
      - alert: PodberthManyEvictions
        expr: sum(increase(podberth_evictions_total[15m])) > 100
        labels: {severity: warning}
        annotations:
          summary: podberth evicted over 100 pods in 15 minutes.
          description: Check that the change to node labels or policies behind it was meant.
      - alert: PodberthMoveOverdue
        expr: max by (namespace) (podberth_moves_overdue) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A move of podberth's in {{ $labels.namespace }} is still open after its timeout.
          description: A pod in a surge misses its Deployment's rollouts. kubectl get podmoves -A shows which it is.
      - alert: PodberthDrainUnprotected
        expr: >-
          sum by (namespace) (increase(podberth_drain_failures_total[15m])) > 0
          or sum(increase(podberth_drain_requests_total{result="unavailable"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: podberth let an eviction through although no replacement was Ready.
          description: The Events EvictionReleased and EvictionPassed name the pod and the cause.
      - alert: PodberthPauseForgotten
        # Looking back bridges a restart of every replica, which would start the six hours anew.
        expr: max(max_over_time(podberth_paused[5m])) == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: podberth's moves have been paused for six hours.
          description: No pod moves, and drains are unprotected. kubectl berth status says who paused them, and why.
      - alert: PodberthViolationsPersist
        expr: max(podberth_violations) > 0
        for: 6h
        labels: {severity: info}
        annotations:
          summary: Pods have been breaking their placement rules for six hours.
          description: kubectl berth audit -A lists them; podberth_moves_held says what holds them.
      - alert: PodberthPodsHeld
        expr: max(podberth_held_pods) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: podberth has been holding pods for an hour without a break.
          description: kubectl berth audit -A lists them, and what they wait for.
      - alert: PodberthDomainWithoutDaemon
        expr: max by (namespace, daemonset) (podberth_steered_domains_without_node) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: DaemonSet {{ $labels.namespace }}/{{ $labels.daemonset }} has domains with no node to run on.
          description: kubectl berth explain on the DaemonSet gives the reason for each node.
