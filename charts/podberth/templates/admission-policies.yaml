{{- /* RBAC grants patch on a whole object. These policies cut it down to the fields that podberth needs. */ -}}
{{- $bookkeeping := "'generation', 'managedFields', 'resourceVersion'" }}
{{- if .Values.admissionPolicy.nodes }}
---
{{ include "podberth.confinement" (list . "" "nodes") }}
  validations:
    - message: podberth may change only the node labels under steer.podberth.dev/
      expression: {{ include "podberth.unchanged" (list "metadata.?labels" "k.startsWith('steer.podberth.dev/')") | indent 6 | trim }}
    - message: podberth may change no metadata of a node but its labels
      expression: {{ include "podberth.unchanged" (list "?metadata" (printf "k in ['labels', %s]" $bookkeeping)) | indent 6 | trim }}
    - message: podberth may not taint, cordon or otherwise change the spec of a node
      expression: object.spec == oldObject.spec
{{- end }}
{{- if .Values.admissionPolicy.pods }}
---
{{ include "podberth.confinement" (list . "" "pods") }}
  variables:
    - name: gates
      expression: oldObject.spec.?schedulingGates.orValue([]).map(gate, gate.name)
  validations:
    - message: podberth may change only the pod annotations under podberth.dev/
      expression: {{ include "podberth.unchanged" (list "metadata.?annotations" "k.startsWith('podberth.dev/')") | indent 6 | trim }}
    - message: podberth may change no metadata of a pod but its annotations
      expression: {{ include "podberth.unchanged" (list "?metadata" (printf "k in ['annotations', %s]" $bookkeeping)) | indent 6 | trim }}
    - message: podberth may change the spec only of a pod that it holds
      expression: "'podberth.dev/placement' in variables.gates || object.spec == oldObject.spec"
    - message: podberth may change only the nodeSelector, affinity, tolerations and schedulingGates of a pod
      expression: {{ include "podberth.unchanged" (list "?spec" "k in ['nodeSelector', 'affinity', 'tolerations', 'schedulingGates']") | indent 6 | trim }}
    - message: podberth may remove only its own scheduling gate
      expression: >-
        variables.gates.all(name, name == 'podberth.dev/placement' ||
        object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == name))
{{- end }}
{{- if .Values.admissionPolicy.daemonSets }}
---
{{ include "podberth.confinement" (list . "apps" "daemonsets") }}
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
