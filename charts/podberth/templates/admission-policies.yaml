{{- /* RBAC grants patch on a whole object. These policies cut it down to the fields that podberth needs. */ -}}
{{- $bookkeeping := "'generation', 'managedFields', 'resourceVersion'" }}
{{- if .Values.admissionPolicy.nodes }}
---
{{ include "podberth.confinement" (list . "podberth-nodes" "UPDATE" "" "nodes") }}
  validations:
    - message: podberth may change only the node labels under steer.podberth.dev/
      expression: {{ include "podberth.unchanged" (list "metadata.?labels" "k.startsWith('steer.podberth.dev/')") | indent 6 | trim }}
    - message: podberth may change no metadata of a node but its labels
      expression: {{ include "podberth.unchanged" (list "?metadata" (printf "k in ['labels', %s]" $bookkeeping)) | indent 6 | trim }}
    - message: podberth may not taint, cordon or otherwise change the spec of a node
      expression: object.spec == oldObject.spec
{{- end }}
{{- /* Only this policy can withhold the right to surge, so its rules on owners then stay even if it is switched off. */}}
{{- if or .Values.admissionPolicy.pods (not .Values.surge.enabled) }}
{{- $cost := "'controller.kubernetes.io/pod-deletion-cost'" }}
---
{{ include "podberth.confinement" (list . "podberth-pods" "UPDATE" "" "pods") }}
  variables:
    - name: gates
      expression: oldObject.spec.?schedulingGates.orValue([]).map(gate, gate.name)
    - name: oldOwners
      expression: oldObject.metadata.?ownerReferences.orValue([])
    - name: newOwners
      expression: object.metadata.?ownerReferences.orValue([])
    {{- range $side := list "old" "new" }}
    - name: {{ $side }}Controller
      expression: >-
        variables.{{ $side }}Owners.filter(owner, owner.?controller.orValue(false)).map(owner,
        owner.apiVersion + ' ' + owner.kind).join()
    {{- end }}
    - name: surging
      expression: "['apps/v1 Deployment', 'argoproj.io/v1alpha1 Rollout']"
    - name: handsOver
      expression: variables.oldController == 'apps/v1 ReplicaSet' && variables.newController in variables.surging
    - name: givesBack
      expression: variables.oldController in variables.surging && variables.newController == 'apps/v1 ReplicaSet'
    - name: marksForKarpenter
      expression: >-
        'podberth.dev/placement' in variables.gates || variables.handsOver ||
        (oldObject.metadata.?annotations[?'podberth.dev/handed-over'].hasValue() &&
        !object.metadata.?annotations[?'karpenter.sh/do-not-disrupt'].hasValue())
  validations:
    - message: podberth may change a pod's controller only from a ReplicaSet to a Deployment or an Argo Rollout, or back
      expression: variables.newOwners == variables.oldOwners || variables.handsOver || variables.givesBack
    - message: podberth may change no owner of a pod but its controller
      expression: >-
        variables.newOwners.filter(owner, !owner.?controller.orValue(false)) ==
        variables.oldOwners.filter(owner, !owner.?controller.orValue(false))
    {{- if not .Values.surge.enabled }}
    {{- /* Giving a pod back stays allowed, so that a move that is open when the right is withdrawn can be undone. */}}
    - message: podberth may not hand a pod to its workload, because the chart's surge.enabled is false
      expression: "!variables.handsOver"
    {{- end }}
    {{- if .Values.admissionPolicy.pods }}
    {{- /* Karpenter's do-not-disrupt comes with a pin or a hand-over, and goes with the note of that hand-over. */}}
    - message: podberth may change only the deletion cost of a pod and its annotations under podberth.dev/
      expression: {{ include "podberth.unchanged" (list "metadata.?annotations" (printf "k.startsWith('podberth.dev/') || k == %s || (k == 'karpenter.sh/do-not-disrupt' && variables.marksForKarpenter)" $cost)) | indent 6 | trim }}
    {{- /* A pod that is orphaned in the middle of a move has no controller, and still gets its own cost back. */}}
    - message: podberth may not set the deletion cost of a pod whose controller is no ReplicaSet, Deployment or Argo Rollout
      expression: >-
        variables.oldController in ['apps/v1 ReplicaSet', ''] || variables.oldController in variables.surging ||
        !object.metadata.?annotations[?{{ $cost }}].hasValue() ||
        object.metadata.?annotations[?{{ $cost }}] ==
        oldObject.metadata.?annotations[?{{ $cost }}]
    - message: podberth may change no metadata of a pod but its annotations and its controller
      expression: {{ include "podberth.unchanged" (list "?metadata" (printf "k in ['annotations', 'ownerReferences', %s]" $bookkeeping)) | indent 6 | trim }}
    - message: podberth may change the spec only of a pod that it holds
      expression: "'podberth.dev/placement' in variables.gates || object.spec == oldObject.spec"
    - message: podberth may change only the nodeSelector, affinity, tolerations and schedulingGates of a pod
      expression: {{ include "podberth.unchanged" (list "?spec" "k in ['nodeSelector', 'affinity', 'tolerations', 'schedulingGates']") | indent 6 | trim }}
    - message: podberth may remove only its own scheduling gate
      expression: >-
        variables.gates.all(name, name == 'podberth.dev/placement' ||
        object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == name))
    {{- end }}
{{- end }}
{{- if .Values.surge.ownerReferencesPermissionEnforcement }}
{{- /* An eviction is admitted as the CREATE of a subresource, so this policy does not see it. */}}
---
{{ include "podberth.confinement" (list . "podberth-pod-deletion" "DELETE" "" "pods") }}
  validations:
    - message: podberth may remove a pod only through the Eviction API
      expression: "false"
{{- end }}
{{- if .Values.admissionPolicy.pods }}
---
{{ include "podberth.confinement" (list . "podberth-pod-creation" "CREATE" "" "pods") }}
  validations:
    - message: podberth cannot create a pod, except in a dry run
      reason: Forbidden
      expression: request.?dryRun.orValue(false)
{{- end }}
{{- if .Values.admissionPolicy.daemonSets }}
---
{{ include "podberth.confinement" (list . "podberth-daemonsets" "UPDATE" "apps" "daemonsets") }}
  validations:
    {{- /* The API server itself counts template changes in the second annotation. */}}
    - message: podberth may change only the DaemonSet annotations under podberth.dev/
      expression: {{ include "podberth.unchanged" (list "metadata.?annotations" "k.startsWith('podberth.dev/') || k == 'deprecated.daemonset.template.generation'") | indent 6 | trim }}
    - message: podberth may change no metadata of a DaemonSet but its annotations
      expression: {{ include "podberth.unchanged" (list "?metadata" (printf "k in ['annotations', %s]" $bookkeeping)) | indent 6 | trim }}
    - message: podberth may change nothing in the spec of a DaemonSet but its template
      expression: {{ include "podberth.unchanged" (list "?spec" "k == 'template'") | indent 6 | trim }}
    - message: podberth may not change the metadata of a DaemonSet's template
      expression: object.spec.template.metadata == oldObject.spec.template.metadata
    - message: podberth may change only the nodeSelector and tolerations of a DaemonSet's template
      expression: {{ include "podberth.unchanged" (list "spec.template.?spec" "k in ['nodeSelector', 'tolerations']") | indent 6 | trim }}
{{- end }}
