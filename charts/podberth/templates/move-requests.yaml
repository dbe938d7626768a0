{{- /* Who may ask for a move. The edit role can evict pods already, so this gives it nothing that it could not do. */ -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "podberth.metadata" (list . "podberth-move") }}
    {{- if .Values.rbac.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- end }}
rules:
  - apiGroups: [podberth.dev]
    resources: [podmoves]
    verbs: [get, list, watch, create, delete, deletecollection]
---
{{ include "podberth.admissionPolicy" (list . "podberth-podmoves" "CREATE, UPDATE" "podberth.dev" "podmoves") }}
  matchConditions:
    - name: not-by-podberth
      expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:podberth'
    - name: changes-the-move
      expression: oldObject == null || object.?spec != oldObject.?spec || object.?status != oldObject.?status
  validations:
    - message: only someone who may evict a pod can ask for its move, which takes create on pods/eviction
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('pods').subresource('eviction').namespace(request.namespace).
        name(object.?spec.?pod.orValue('')).check('create').allowed()
    - messageExpression: "'spec.requestedBy can name only yourself, ' + request.userInfo.username + '; leave it out'"
      reason: Forbidden
      expression: >-
        oldObject != null || object.?spec.?requestedBy.orValue(request.userInfo.username) == request.userInfo.username
    - message: the spec of a PodMove cannot be changed; delete it to take the move back, and create one of another name
      reason: Forbidden
      expression: oldObject == null || object.?spec == oldObject.?spec
    {{- /* Back-off and the rate limit are read from the records, so a tenant must not make one up. */}}
    - message: a request has no spec.eviction or spec.startedAt, and no status but Pending; podberth fills in the rest
      reason: Forbidden
      expression: >-
        (object.?status.?phase.orValue('Pending') == 'Pending' && !object.?status.?finishedAt.hasValue() &&
        !object.?spec.?eviction.hasValue() && !object.?spec.?startedAt.hasValue()) ||
        authorizer.group('podberth.dev').resource('podmoves').check('update').allowed()
