# Written by scripts/generate_manifests.py. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podberth
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
rules:
- apiGroups:
  - ''
  resources:
  - namespaces
  - nodes
  - persistentvolumeclaims
  - persistentvolumes
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - scheduling.k8s.io
  resources:
  - priorityclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - csinodes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - podberth.dev
  resources:
  - clusterplacementpolicies
  - placementpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - limitranges
  - resourcequotas
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - node.k8s.io
  resources:
  - runtimeclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - deviceclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - csidrivers
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - get
- apiGroups:
  - batch
  resources:
  - cronjobs
  - jobs
  verbs:
  - get
- apiGroups:
  - k8up.io
  resources:
  - archives
  - backups
  - checks
  - prunes
  - restores
  - schedules
  verbs:
  - get
- apiGroups:
  - postgres-operator.crunchydata.com
  resources:
  - pgadmins
  - pgupgrades
  - postgresclusters
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - get
- apiGroups:
  - ''
  resources:
  - replicationcontrollers
  verbs:
  - get
- apiGroups:
  - podberth.dev
  resources:
  - podmoves
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - ''
  resources:
  - nodes
  - pods
  verbs:
  - patch
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - podberth.dev
  resources:
  - clusterplacementpolicies/status
  - placementpolicies/status
  verbs:
  - patch
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingwebhookconfigurations
  resourceNames:
  - podberth
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podberth-admin
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
rules:
- apiGroups:
  - podberth.dev
  resources:
  - placementpolicies
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
  - deletecollection
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podberth-view
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
rules:
- apiGroups:
  - podberth.dev
  resources:
  - clusterplacementpolicies
  - placementpolicies
  - podmoves
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podberth
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: podberth
subjects:
- kind: ServiceAccount
  name: podberth
  namespace: podberth-system
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterplacementpolicies.podberth.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: podberth.dev
  names:
    kind: ClusterPlacementPolicy
    listKind: ClusterPlacementPolicyList
    plural: clusterplacementpolicies
    singular: clusterplacementpolicy
    shortNames:
    - cplp
    categories:
    - podberth
  scope: Cluster
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Mode
      type: string
      jsonPath: .spec.mode
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Matched
      type: integer
      jsonPath: .status.matchedPods
    - name: Violations
      type: integer
      jsonPath: .status.violations
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Puts pods where they must run, and keeps them there, in every namespace but kube-system and kube-node-lease.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: podberth.dev/v1alpha1
          kind:
            type: string
            description: ClusterPlacementPolicy
          metadata:
            type: object
          spec:
            description: Which pods the policy is about, and what it does to them. It needs match, and place or enforce.
            type: object
            required:
            - match
            properties:
              match:
                description: The pods meant. Every field given must hold; {} is every pod in reach.
                type: object
                properties:
                  podSelector:
                    description: Labels that the pod must have.
                    type: object
                    properties:
                      matchLabels:
                        description: Labels that must all be present with these values.
                        type: object
                        maxProperties: 64
                        additionalProperties:
                          description: The label's value.
                          type: string
                          maxLength: 63
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                        x-kubernetes-validations:
                        - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                            && (k == '' || k.indexOf('/') <= 253))
                          message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                            a letter or digit at both ends'
                          messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                            or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                            && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                      matchExpressions:
                        description: Requirements on labels, all of which must hold.
                        type: array
                        maxItems: 32
                        items:
                          description: A requirement on one label.
                          type: object
                          required:
                          - key
                          - operator
                          properties:
                            key:
                              description: The label's key.
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                              - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                  && (self == '' || self.indexOf('/') <= 253)
                                message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                                  or digit at both ends'
                            operator:
                              description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                              type: string
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              maxLength: 63
                            values:
                              description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                              type: array
                              maxItems: 1000
                              items:
                                description: A label value.
                                type: string
                                maxLength: 63
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          x-kubernetes-validations:
                          - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                            message: needs at least one value when the operator is In or NotIn
                            fieldPath: .values
                          - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                            message: must be empty when the operator is Exists or DoesNotExist
                            fieldPath: .values
                  namespaceSelector:
                    description: Labels that the pod's namespace must have. kube-system and kube-node-lease are never reached.
                    type: object
                    properties:
                      matchLabels:
                        description: Labels that must all be present with these values.
                        type: object
                        maxProperties: 64
                        additionalProperties:
                          description: The label's value.
                          type: string
                          maxLength: 63
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                        x-kubernetes-validations:
                        - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                            && (k == '' || k.indexOf('/') <= 253))
                          message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                            a letter or digit at both ends'
                          messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                            or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                            && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                      matchExpressions:
                        description: Requirements on labels, all of which must hold.
                        type: array
                        maxItems: 32
                        items:
                          description: A requirement on one label.
                          type: object
                          required:
                          - key
                          - operator
                          properties:
                            key:
                              description: The label's key.
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                              - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                  && (self == '' || self.indexOf('/') <= 253)
                                message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                                  or digit at both ends'
                            operator:
                              description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                              type: string
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              maxLength: 63
                            values:
                              description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                              type: array
                              maxItems: 1000
                              items:
                                description: A label value.
                                type: string
                                maxLength: 63
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          x-kubernetes-validations:
                          - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                            message: needs at least one value when the operator is In or NotIn
                            fieldPath: .values
                          - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                            message: must be empty when the operator is Exists or DoesNotExist
                            fieldPath: .values
                  owners:
                    description: The pod needs one of these owners, anywhere up its chain of ownerReferences. A DaemonSet is reached only by an entry that gives its
                      kind and name.
                    type: array
                    maxItems: 32
                    minItems: 1
                    items:
                      description: An owner, at any version of its API group.
                      type: object
                      required:
                      - apiGroup
                      - kind
                      properties:
                        apiGroup:
                          description: The API group, such as apps, batch or k8up.io. The core group is "".
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?)$')
                            message: must be an API group without a version, such as apps or k8up.io, or empty for the core group
                        kind:
                          description: The kind, such as CronJob.
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                          - rule: self.matches('^([A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?)$')
                            message: must be a kind such as CronJob
                        name:
                          description: The owner's name. Left out, any owner of this kind will do.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                          - rule: self.matches('^([^/%* ]+)$')
                            message: must be an object's name, without wildcards, '/' or spaces
              exclude:
                description: A pod that meets one of these entries is left alone.
                type: array
                maxItems: 16
                items:
                  description: Pods to leave alone. Every field given must hold.
                  type: object
                  properties:
                    podSelector:
                      description: Labels that the pod must have.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present with these values.
                          type: object
                          maxProperties: 64
                          additionalProperties:
                            description: The label's value.
                            type: string
                            maxLength: 63
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          x-kubernetes-validations:
                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (k == '' || k.indexOf('/') <= 253))
                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                              or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                        matchExpressions:
                          description: Requirements on labels, all of which must hold.
                          type: array
                          maxItems: 32
                          items:
                            description: A requirement on one label.
                            type: object
                            required:
                            - key
                            - operator
                            properties:
                              key:
                                description: The label's key.
                                type: string
                                maxLength: 317
                                x-kubernetes-validations:
                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                    && (self == '' || self.indexOf('/') <= 253)
                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a
                                    letter or digit at both ends'
                              operator:
                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                type: string
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                maxLength: 63
                              values:
                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                type: array
                                maxItems: 1000
                                items:
                                  description: A label value.
                                  type: string
                                  maxLength: 63
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                    namespaceSelector:
                      description: Labels that the pod's namespace must have. kube-system and kube-node-lease are never reached.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present with these values.
                          type: object
                          maxProperties: 64
                          additionalProperties:
                            description: The label's value.
                            type: string
                            maxLength: 63
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          x-kubernetes-validations:
                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (k == '' || k.indexOf('/') <= 253))
                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                              or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                        matchExpressions:
                          description: Requirements on labels, all of which must hold.
                          type: array
                          maxItems: 32
                          items:
                            description: A requirement on one label.
                            type: object
                            required:
                            - key
                            - operator
                            properties:
                              key:
                                description: The label's key.
                                type: string
                                maxLength: 317
                                x-kubernetes-validations:
                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                    && (self == '' || self.indexOf('/') <= 253)
                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a
                                    letter or digit at both ends'
                              operator:
                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                type: string
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                maxLength: 63
                              values:
                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                type: array
                                maxItems: 1000
                                items:
                                  description: A label value.
                                  type: string
                                  maxLength: 63
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                    owners:
                      description: The pod needs one of these owners, anywhere up its chain of ownerReferences. A DaemonSet is reached only by an entry that gives
                        its kind and name.
                      type: array
                      maxItems: 32
                      minItems: 1
                      items:
                        description: An owner, at any version of its API group.
                        type: object
                        required:
                        - apiGroup
                        - kind
                        properties:
                          apiGroup:
                            description: The API group, such as apps, batch or k8up.io. The core group is "".
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?)$')
                              message: must be an API group without a version, such as apps or k8up.io, or empty for the core group
                          kind:
                            description: The kind, such as CronJob.
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                            - rule: self.matches('^([A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?)$')
                              message: must be a kind such as CronJob
                          name:
                            description: The owner's name. Left out, any owner of this kind will do.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                            - rule: self.matches('^([^/%* ]+)$')
                              message: must be an object's name, without wildcards, '/' or spaces
                  x-kubernetes-validations:
                  - rule: has(self.owners) || (has(self.podSelector) && (has(self.podSelector.matchLabels) && size(self.podSelector.matchLabels) > 0)) || (has(self.podSelector)
                      && (has(self.podSelector.matchExpressions) && size(self.podSelector.matchExpressions) > 0)) || (has(self.namespaceSelector) && (has(self.namespaceSelector.matchLabels)
                      && size(self.namespaceSelector.matchLabels) > 0)) || (has(self.namespaceSelector) && (has(self.namespaceSelector.matchExpressions) && size(self.namespaceSelector.matchExpressions)
                      > 0))
                    message: needs owners or a selector that is not empty, or it would exclude every pod
              priority:
                description: 'The order among policies: cluster policies first, then the higher priority, then by name.'
                type: integer
                format: int32
                minimum: -2147483648
                maximum: 2147483647
                default: 0
              mode:
                description: DryRun decides and reports, but changes nothing.
                type: string
                enum:
                - Active
                - DryRun
                maxLength: 63
                default: Active
              place:
                description: Rules added to a pod when it is created. They narrow what the pod asks for; running pods are not changed.
                type: object
                properties:
                  nodeSelector:
                    description: Labels that the node must have. On a key that the pod sets itself, the pod wins.
                    type: object
                    maxProperties: 64
                    additionalProperties:
                      description: The label's value.
                      type: string
                      maxLength: 63
                      pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                    x-kubernetes-validations:
                    - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                        && (k == '' || k.indexOf('/') <= 253))
                      message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                        or digit at both ends'
                      messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                        ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                        && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                  tolerations:
                    description: Tolerations to add. The pod keeps its own.
                    type: array
                    maxItems: 64
                    items:
                      description: Lets the pod onto nodes with a matching taint.
                      type: object
                      properties:
                        key:
                          description: The taint's key. Empty, with the operator Exists, means every key.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^((([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be empty or a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                        operator:
                          description: Equal, the default, compares the value; Exists takes any.
                          type: string
                          enum:
                          - Equal
                          - Exists
                          maxLength: 63
                        value:
                          description: The taint's value, for the operator Equal.
                          type: string
                          maxLength: 63
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                        effect:
                          description: The taint's effect. Empty means every effect.
                          type: string
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          - ''
                          maxLength: 63
                        tolerationSeconds:
                          description: How long the pod may stay once a NoExecute taint appears. Unset means for ever.
                          type: integer
                          format: int32
                          minimum: -2147483648
                          maximum: 2147483647
                      x-kubernetes-validations:
                      - rule: (has(self.key) && size(self.key) > 0) || (has(self.operator) && self.operator == 'Exists')
                        message: must be Exists when the key is empty
                        fieldPath: .operator
                      - rule: '!(has(self.value) && size(self.value) > 0) || !has(self.operator) || self.operator != ''Exists'''
                        message: must be empty when the operator is Exists
                        fieldPath: .value
                      - rule: '!has(self.tolerationSeconds) || (has(self.effect) && self.effect == ''NoExecute'')'
                        message: needs the effect NoExecute
                        fieldPath: .tolerationSeconds
                  affinity:
                    description: Affinity in Kubernetes' own shape. It narrows the pod's own affinity and never loosens it.
                    type: object
                    properties:
                      nodeAffinity:
                        description: Rules about the node's own labels and name.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Nodes that the pod may run on. The pod's own required node affinity must hold as well.
                            type: object
                            required:
                            - nodeSelectorTerms
                            properties:
                              nodeSelectorTerms:
                                description: 'Alternatives: a node must meet one.'
                                type: array
                                maxItems: 16
                                minItems: 1
                                items:
                                  description: 'A set of nodes: those that meet all of its requirements.'
                                  type: object
                                  properties:
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist. One whole number, in quotes, for Gt
                                              and Lt.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Gt'', ''Lt'']) || (has(self.values) && size(self.values) == 1 && self.values[0].matches(''^([0-9]{1,18})$''))'
                                          message: 'needs exactly one value when the operator is Gt or Lt: a whole number of at most 18 digits, without a sign'
                                          fieldPath: .values
                                    matchFields:
                                      description: Requirements on the node's name, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on the node's name.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        - values
                                        properties:
                                          key:
                                            description: The field to test; Kubernetes knows only one.
                                            type: string
                                            enum:
                                            - metadata.name
                                            maxLength: 63
                                          operator:
                                            description: In names the node to run on, NotIn one to avoid.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            maxLength: 63
                                          values:
                                            description: Exactly one node name.
                                            type: array
                                            maxItems: 1
                                            minItems: 1
                                            items:
                                              description: A node's name.
                                              type: string
                                              maxLength: 253
                                              x-kubernetes-validations:
                                              - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                                                message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                                  x-kubernetes-validations:
                                  - rule: (has(self.matchExpressions) && size(self.matchExpressions) > 0) || (has(self.matchFields) && size(self.matchFields) > 0)
                                    message: needs matchExpressions or matchFields, since an empty term matches no node
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Wishes that the scheduler weighs. They are added to the pod's own, and never cause an eviction.
                            type: array
                            maxItems: 16
                            items:
                              description: A term and its weight.
                              type: object
                              required:
                              - weight
                              - preference
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score, from 1 to 100.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                preference:
                                  description: 'A set of nodes: those that meet all of its requirements.'
                                  type: object
                                  properties:
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist. One whole number, in quotes, for Gt
                                              and Lt.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Gt'', ''Lt'']) || (has(self.values) && size(self.values) == 1 && self.values[0].matches(''^([0-9]{1,18})$''))'
                                          message: 'needs exactly one value when the operator is Gt or Lt: a whole number of at most 18 digits, without a sign'
                                          fieldPath: .values
                                    matchFields:
                                      description: Requirements on the node's name, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on the node's name.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        - values
                                        properties:
                                          key:
                                            description: The field to test; Kubernetes knows only one.
                                            type: string
                                            enum:
                                            - metadata.name
                                            maxLength: 63
                                          operator:
                                            description: In names the node to run on, NotIn one to avoid.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            maxLength: 63
                                          values:
                                            description: Exactly one node name.
                                            type: array
                                            maxItems: 1
                                            minItems: 1
                                            items:
                                              description: A node's name.
                                              type: string
                                              maxLength: 253
                                              x-kubernetes-validations:
                                              - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                                                message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                                  x-kubernetes-validations:
                                  - rule: (has(self.matchExpressions) && size(self.matchExpressions) > 0) || (has(self.matchFields) && size(self.matchFields) > 0)
                                    message: needs matchExpressions or matchFields, since an empty term matches no node
                      podAffinity:
                        description: Run in a domain where certain other pods run.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Terms that must all hold. They are added to the pod's own.
                            type: array
                            maxItems: 16
                            items:
                              description: A set of pods, and the domain within which another pod counts as beside them.
                              type: object
                              required:
                              - topologyKey
                              properties:
                                labelSelector:
                                  description: The pods meant. Empty means all pods; left out, it means none.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      maxProperties: 64
                                      additionalProperties:
                                        description: The label's value.
                                        type: string
                                        maxLength: 63
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      x-kubernetes-validations:
                                      - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (k == '' || k.indexOf('/') <= 253))
                                        message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                          ''.'', with a letter or digit at both ends'
                                        messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                          ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                          && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                namespaces:
                                  description: Namespaces to look in, besides those of namespaceSelector. With neither, the pod's own.
                                  type: array
                                  maxItems: 256
                                  items:
                                    description: A namespace's name.
                                    type: string
                                    maxLength: 63
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                namespaceSelector:
                                  description: Namespaces to look in, by their labels. Empty means all of them.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      maxProperties: 64
                                      additionalProperties:
                                        description: The label's value.
                                        type: string
                                        maxLength: 63
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      x-kubernetes-validations:
                                      - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (k == '' || k.indexOf('/') <= 253))
                                        message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                          ''.'', with a letter or digit at both ends'
                                        messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                          ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                          && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                topologyKey:
                                  description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                matchLabelKeys:
                                  description: Labels whose values the other pods must share. Needs Kubernetes 1.31.
                                  type: array
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                  items:
                                    description: A label key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                mismatchLabelKeys:
                                  description: Labels whose values the other pods must not share. Needs Kubernetes 1.31.
                                  type: array
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                  items:
                                    description: A label key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                              x-kubernetes-validations:
                              - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                                message: needs a labelSelector beside it
                                fieldPath: .matchLabelKeys
                              - rule: '!(has(self.mismatchLabelKeys) && size(self.mismatchLabelKeys) > 0) || has(self.labelSelector)'
                                message: needs a labelSelector beside it
                                fieldPath: .mismatchLabelKeys
                              - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels) &&
                                  k in self.labelSelector.matchLabels) && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e,
                                  e.key == k)))'
                                message: must not repeat a key of the labelSelector
                                fieldPath: .matchLabelKeys
                              - rule: '!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))'
                                message: must not repeat a key of matchLabelKeys
                                fieldPath: .mismatchLabelKeys
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Wishes that the scheduler weighs. They are added to the pod's own, and never cause an eviction.
                            type: array
                            maxItems: 16
                            items:
                              description: A term and its weight.
                              type: object
                              required:
                              - weight
                              - podAffinityTerm
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score, from 1 to 100.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                podAffinityTerm:
                                  description: A set of pods, and the domain within which another pod counts as beside them.
                                  type: object
                                  required:
                                  - topologyKey
                                  properties:
                                    labelSelector:
                                      description: The pods meant. Empty means all pods; left out, it means none.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          maxProperties: 64
                                          additionalProperties:
                                            description: The label's value.
                                            type: string
                                            maxLength: 63
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                          x-kubernetes-validations:
                                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                              && (k == '' || k.indexOf('/') <= 253))
                                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                              or ''.'', with a letter or digit at both ends'
                                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                              ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                        matchExpressions:
                                          description: Requirements on labels, all of which must hold.
                                          type: array
                                          maxItems: 32
                                          items:
                                            description: A requirement on one label.
                                            type: object
                                            required:
                                            - key
                                            - operator
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                                maxLength: 317
                                                x-kubernetes-validations:
                                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                    && (self == '' || self.indexOf('/') <= 253)
                                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                                    ''.'', with a letter or digit at both ends'
                                              operator:
                                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                                type: string
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                maxLength: 63
                                              values:
                                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                                type: array
                                                maxItems: 1000
                                                items:
                                                  description: A label value.
                                                  type: string
                                                  maxLength: 63
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                    namespaces:
                                      description: Namespaces to look in, besides those of namespaceSelector. With neither, the pod's own.
                                      type: array
                                      maxItems: 256
                                      items:
                                        description: A namespace's name.
                                        type: string
                                        maxLength: 63
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                    namespaceSelector:
                                      description: Namespaces to look in, by their labels. Empty means all of them.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          maxProperties: 64
                                          additionalProperties:
                                            description: The label's value.
                                            type: string
                                            maxLength: 63
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                          x-kubernetes-validations:
                                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                              && (k == '' || k.indexOf('/') <= 253))
                                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                              or ''.'', with a letter or digit at both ends'
                                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                              ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                        matchExpressions:
                                          description: Requirements on labels, all of which must hold.
                                          type: array
                                          maxItems: 32
                                          items:
                                            description: A requirement on one label.
                                            type: object
                                            required:
                                            - key
                                            - operator
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                                maxLength: 317
                                                x-kubernetes-validations:
                                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                    && (self == '' || self.indexOf('/') <= 253)
                                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                                    ''.'', with a letter or digit at both ends'
                                              operator:
                                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                                type: string
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                maxLength: 63
                                              values:
                                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                                type: array
                                                maxItems: 1000
                                                items:
                                                  description: A label value.
                                                  type: string
                                                  maxLength: 63
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                    topologyKey:
                                      description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                      type: string
                                      maxLength: 317
                                      x-kubernetes-validations:
                                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (self == '' || self.indexOf('/') <= 253)
                                        message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                          a letter or digit at both ends'
                                    matchLabelKeys:
                                      description: Labels whose values the other pods must share. Needs Kubernetes 1.31.
                                      type: array
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                      items:
                                        description: A label key.
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                    mismatchLabelKeys:
                                      description: Labels whose values the other pods must not share. Needs Kubernetes 1.31.
                                      type: array
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                      items:
                                        description: A label key.
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                  x-kubernetes-validations:
                                  - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                                    message: needs a labelSelector beside it
                                    fieldPath: .matchLabelKeys
                                  - rule: '!(has(self.mismatchLabelKeys) && size(self.mismatchLabelKeys) > 0) || has(self.labelSelector)'
                                    message: needs a labelSelector beside it
                                    fieldPath: .mismatchLabelKeys
                                  - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels)
                                      && k in self.labelSelector.matchLabels) && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e,
                                      e.key == k)))'
                                    message: must not repeat a key of the labelSelector
                                    fieldPath: .matchLabelKeys
                                  - rule: '!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))'
                                    message: must not repeat a key of matchLabelKeys
                                    fieldPath: .mismatchLabelKeys
                      podAntiAffinity:
                        description: Stay out of the domains where certain other pods run.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Terms that must all hold. They are added to the pod's own.
                            type: array
                            maxItems: 16
                            items:
                              description: A set of pods, and the domain within which another pod counts as beside them.
                              type: object
                              required:
                              - topologyKey
                              properties:
                                labelSelector:
                                  description: The pods meant. Empty means all pods; left out, it means none.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      maxProperties: 64
                                      additionalProperties:
                                        description: The label's value.
                                        type: string
                                        maxLength: 63
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      x-kubernetes-validations:
                                      - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (k == '' || k.indexOf('/') <= 253))
                                        message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                          ''.'', with a letter or digit at both ends'
                                        messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                          ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                          && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                namespaces:
                                  description: Namespaces to look in, besides those of namespaceSelector. With neither, the pod's own.
                                  type: array
                                  maxItems: 256
                                  items:
                                    description: A namespace's name.
                                    type: string
                                    maxLength: 63
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                namespaceSelector:
                                  description: Namespaces to look in, by their labels. Empty means all of them.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      maxProperties: 64
                                      additionalProperties:
                                        description: The label's value.
                                        type: string
                                        maxLength: 63
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      x-kubernetes-validations:
                                      - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (k == '' || k.indexOf('/') <= 253))
                                        message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                          ''.'', with a letter or digit at both ends'
                                        messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                          ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                          && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                topologyKey:
                                  description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                matchLabelKeys:
                                  description: Labels whose values the other pods must share. Needs Kubernetes 1.31.
                                  type: array
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                  items:
                                    description: A label key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                mismatchLabelKeys:
                                  description: Labels whose values the other pods must not share. Needs Kubernetes 1.31.
                                  type: array
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                  items:
                                    description: A label key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                              x-kubernetes-validations:
                              - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                                message: needs a labelSelector beside it
                                fieldPath: .matchLabelKeys
                              - rule: '!(has(self.mismatchLabelKeys) && size(self.mismatchLabelKeys) > 0) || has(self.labelSelector)'
                                message: needs a labelSelector beside it
                                fieldPath: .mismatchLabelKeys
                              - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels) &&
                                  k in self.labelSelector.matchLabels) && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e,
                                  e.key == k)))'
                                message: must not repeat a key of the labelSelector
                                fieldPath: .matchLabelKeys
                              - rule: '!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))'
                                message: must not repeat a key of matchLabelKeys
                                fieldPath: .mismatchLabelKeys
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Wishes that the scheduler weighs. They are added to the pod's own, and never cause an eviction.
                            type: array
                            maxItems: 16
                            items:
                              description: A term and its weight.
                              type: object
                              required:
                              - weight
                              - podAffinityTerm
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score, from 1 to 100.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                podAffinityTerm:
                                  description: A set of pods, and the domain within which another pod counts as beside them.
                                  type: object
                                  required:
                                  - topologyKey
                                  properties:
                                    labelSelector:
                                      description: The pods meant. Empty means all pods; left out, it means none.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          maxProperties: 64
                                          additionalProperties:
                                            description: The label's value.
                                            type: string
                                            maxLength: 63
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                          x-kubernetes-validations:
                                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                              && (k == '' || k.indexOf('/') <= 253))
                                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                              or ''.'', with a letter or digit at both ends'
                                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                              ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                        matchExpressions:
                                          description: Requirements on labels, all of which must hold.
                                          type: array
                                          maxItems: 32
                                          items:
                                            description: A requirement on one label.
                                            type: object
                                            required:
                                            - key
                                            - operator
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                                maxLength: 317
                                                x-kubernetes-validations:
                                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                    && (self == '' || self.indexOf('/') <= 253)
                                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                                    ''.'', with a letter or digit at both ends'
                                              operator:
                                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                                type: string
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                maxLength: 63
                                              values:
                                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                                type: array
                                                maxItems: 1000
                                                items:
                                                  description: A label value.
                                                  type: string
                                                  maxLength: 63
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                    namespaces:
                                      description: Namespaces to look in, besides those of namespaceSelector. With neither, the pod's own.
                                      type: array
                                      maxItems: 256
                                      items:
                                        description: A namespace's name.
                                        type: string
                                        maxLength: 63
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                    namespaceSelector:
                                      description: Namespaces to look in, by their labels. Empty means all of them.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          maxProperties: 64
                                          additionalProperties:
                                            description: The label's value.
                                            type: string
                                            maxLength: 63
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                          x-kubernetes-validations:
                                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                              && (k == '' || k.indexOf('/') <= 253))
                                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                              or ''.'', with a letter or digit at both ends'
                                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                              ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                        matchExpressions:
                                          description: Requirements on labels, all of which must hold.
                                          type: array
                                          maxItems: 32
                                          items:
                                            description: A requirement on one label.
                                            type: object
                                            required:
                                            - key
                                            - operator
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                                maxLength: 317
                                                x-kubernetes-validations:
                                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                    && (self == '' || self.indexOf('/') <= 253)
                                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                                    ''.'', with a letter or digit at both ends'
                                              operator:
                                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                                type: string
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                maxLength: 63
                                              values:
                                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                                type: array
                                                maxItems: 1000
                                                items:
                                                  description: A label value.
                                                  type: string
                                                  maxLength: 63
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                    topologyKey:
                                      description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                      type: string
                                      maxLength: 317
                                      x-kubernetes-validations:
                                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (self == '' || self.indexOf('/') <= 253)
                                        message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                          a letter or digit at both ends'
                                    matchLabelKeys:
                                      description: Labels whose values the other pods must share. Needs Kubernetes 1.31.
                                      type: array
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                      items:
                                        description: A label key.
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                    mismatchLabelKeys:
                                      description: Labels whose values the other pods must not share. Needs Kubernetes 1.31.
                                      type: array
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                      items:
                                        description: A label key.
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                  x-kubernetes-validations:
                                  - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                                    message: needs a labelSelector beside it
                                    fieldPath: .matchLabelKeys
                                  - rule: '!(has(self.mismatchLabelKeys) && size(self.mismatchLabelKeys) > 0) || has(self.labelSelector)'
                                    message: needs a labelSelector beside it
                                    fieldPath: .mismatchLabelKeys
                                  - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels)
                                      && k in self.labelSelector.matchLabels) && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e,
                                      e.key == k)))'
                                    message: must not repeat a key of the labelSelector
                                    fieldPath: .matchLabelKeys
                                  - rule: '!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))'
                                    message: must not repeat a key of matchLabelKeys
                                    fieldPath: .mismatchLabelKeys
                  topologySpreadConstraints:
                    description: 'Topology spread constraints to add: at most one for each pair of topologyKey and whenUnsatisfiable.'
                    type: array
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - topologyKey
                    - whenUnsatisfiable
                    items:
                      description: Keeps a group of pods even across the domains of one topology key.
                      type: object
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      properties:
                        maxSkew:
                          description: How many more of the pods a domain may hold than the emptiest one.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 2147483647
                        topologyKey:
                          description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                        whenUnsatisfiable:
                          description: DoNotSchedule makes the constraint a requirement, ScheduleAnyway a wish.
                          type: string
                          enum:
                          - DoNotSchedule
                          - ScheduleAnyway
                          maxLength: 63
                        labelSelector:
                          description: The pods to count, in the pod's namespace. Without one, none is counted.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that must all be present with these values.
                              type: object
                              maxProperties: 64
                              additionalProperties:
                                description: The label's value.
                                type: string
                                maxLength: 63
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              x-kubernetes-validations:
                              - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                  && (k == '' || k.indexOf('/') <= 253))
                                message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                  with a letter or digit at both ends'
                                messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'',
                                  ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                  && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                            matchExpressions:
                              description: Requirements on labels, all of which must hold.
                              type: array
                              maxItems: 32
                              items:
                                description: A requirement on one label.
                                type: object
                                required:
                                - key
                                - operator
                                properties:
                                  key:
                                    description: The label's key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  operator:
                                    description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                    type: string
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    maxLength: 63
                                  values:
                                    description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                    type: array
                                    maxItems: 1000
                                    items:
                                      description: A label value.
                                      type: string
                                      maxLength: 63
                                      pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                x-kubernetes-validations:
                                - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                  message: needs at least one value when the operator is In or NotIn
                                  fieldPath: .values
                                - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                  message: must be empty when the operator is Exists or DoesNotExist
                                  fieldPath: .values
                        matchLabelKeys:
                          description: Count only the pods that share this pod's values of these labels.
                          type: array
                          maxItems: 16
                          x-kubernetes-list-type: set
                          items:
                            description: A label key.
                            type: string
                            maxLength: 317
                            x-kubernetes-validations:
                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                && (self == '' || self.indexOf('/') <= 253)
                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                                or digit at both ends'
                        minDomains:
                          description: With fewer domains than this, the emptiest is taken to hold no pod.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 2147483647
                        nodeAffinityPolicy:
                          description: Honor, the default, counts only nodes that meet the pod's nodeSelector and node affinity.
                          type: string
                          enum:
                          - Honor
                          - Ignore
                          maxLength: 63
                        nodeTaintsPolicy:
                          description: Honor counts only nodes whose taints the pod tolerates. The default is Ignore.
                          type: string
                          enum:
                          - Honor
                          - Ignore
                          maxLength: 63
                      x-kubernetes-validations:
                      - rule: '!has(self.minDomains) || self.whenUnsatisfiable == ''DoNotSchedule'''
                        message: 'needs whenUnsatisfiable: DoNotSchedule'
                        fieldPath: .minDomains
                      - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                        message: needs a labelSelector beside it
                        fieldPath: .matchLabelKeys
                      - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels) && k in self.labelSelector.matchLabels)
                          && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e, e.key == k)))'
                        message: must not repeat a key of the labelSelector
                        fieldPath: .matchLabelKeys
                  priorityClassName:
                    description: The PriorityClass for a pod that names none, or has the global default. A class that does not exist is skipped.
                    type: string
                    maxLength: 253
                    x-kubernetes-validations:
                    - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                      message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                  followVolumes:
                    description: Run on the node where the pod's ReadWriteOnce claims are in use.
                    type: boolean
                    default: true
                  follow:
                    description: Run beside another pod of the same namespace. Among several, a Ready one is taken first, then the oldest.
                    type: object
                    required:
                    - podSelector
                    properties:
                      podSelector:
                        description: Labels that the other pod must have.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present with these values.
                            type: object
                            maxProperties: 64
                            additionalProperties:
                              description: The label's value.
                              type: string
                              maxLength: 63
                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            x-kubernetes-validations:
                            - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                && (k == '' || k.indexOf('/') <= 253))
                              message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                a letter or digit at both ends'
                              messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                          matchExpressions:
                            description: Requirements on labels, all of which must hold.
                            type: array
                            maxItems: 32
                            items:
                              description: A requirement on one label.
                              type: object
                              required:
                              - key
                              - operator
                              properties:
                                key:
                                  description: The label's key.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                operator:
                                  description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                  type: string
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  maxLength: 63
                                values:
                                  description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                  type: array
                                  maxItems: 1000
                                  items:
                                    description: A label value.
                                    type: string
                                    maxLength: 63
                                    pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              x-kubernetes-validations:
                              - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                message: needs at least one value when the operator is In or NotIn
                                fieldPath: .values
                              - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                message: must be empty when the operator is Exists or DoesNotExist
                                fieldPath: .values
                      matchLabelKeys:
                        description: Labels whose values both pods must share. A pod that lacks one of them matches nothing.
                        type: array
                        maxItems: 16
                        x-kubernetes-list-type: set
                        items:
                          description: A label key.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                      topologyKey:
                        description: The node label whose value both pods' nodes must share.
                        type: string
                        maxLength: 317
                        default: kubernetes.io/hostname
                        x-kubernetes-validations:
                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                            && (self == '' || self.indexOf('/') <= 253)
                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter or
                            digit at both ends'
                  inheritFrom:
                    description: Take the nodeSelector, node affinity and tolerations of another pod of the same namespace. Among several, a Ready one is taken first,
                      then the oldest.
                    type: object
                    required:
                    - podSelector
                    properties:
                      podSelector:
                        description: Labels that the other pod must have.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present with these values.
                            type: object
                            maxProperties: 64
                            additionalProperties:
                              description: The label's value.
                              type: string
                              maxLength: 63
                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            x-kubernetes-validations:
                            - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                && (k == '' || k.indexOf('/') <= 253))
                              message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                a letter or digit at both ends'
                              messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                          matchExpressions:
                            description: Requirements on labels, all of which must hold.
                            type: array
                            maxItems: 32
                            items:
                              description: A requirement on one label.
                              type: object
                              required:
                              - key
                              - operator
                              properties:
                                key:
                                  description: The label's key.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                operator:
                                  description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                  type: string
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  maxLength: 63
                                values:
                                  description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                  type: array
                                  maxItems: 1000
                                  items:
                                    description: A label value.
                                    type: string
                                    maxLength: 63
                                    pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              x-kubernetes-validations:
                              - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                message: needs at least one value when the operator is In or NotIn
                                fieldPath: .values
                              - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                message: must be empty when the operator is Exists or DoesNotExist
                                fieldPath: .values
                      matchLabelKeys:
                        description: Labels whose values both pods must share. A pod that lacks one of them matches nothing.
                        type: array
                        maxItems: 16
                        x-kubernetes-list-type: set
                        items:
                          description: A label key.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                  wait:
                    description: The longest that a pod is held, from its creation, for its volume or the other pod to settle. Then it is released unpinned. A duration
                      such as 90s or 2m.
                    type: string
                    maxLength: 32
                    default: 2m
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  onConflict:
                    description: For a pod tied to a node that fails this policy's node rules. Yield leaves those rules out, except kubernetes.io/os and kubernetes.io/arch.
                      Keep applies them, and the pod stays Pending.
                    type: string
                    enum:
                    - Yield
                    - Keep
                    maxLength: 63
                    default: Yield
              enforce:
                description: Move a running pod whose node no longer meets its rules. Disruption budgets are respected.
                type: object
                properties:
                  after:
                    description: How long a rule must stay broken. A duration such as 30s or 5m.
                    type: string
                    maxLength: 32
                    default: 30s
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  evict:
                    description: IfReplaceable evicts only a pod that a controller will replace and that fits another node. Always evicts regardless.
                    type: string
                    enum:
                    - IfReplaceable
                    - Always
                    maxLength: 63
                    default: IfReplaceable
                  rules:
                    description: The rules to enforce. Policy is what the policies would require of the pod today; Taints is an untolerated NoSchedule taint. Drain
                      (a cordoned node), TopologySpread (beyond maxSkew) and Preferences (preferred affinity) move a pod only by starting its replacement first.
                    type: array
                    maxItems: 9
                    minItems: 1
                    x-kubernetes-list-type: set
                    items:
                      description: A rule.
                      type: string
                      enum:
                      - NodeSelector
                      - NodeAffinity
                      - PodAffinity
                      - PodAntiAffinity
                      - Policy
                      - Taints
                      - Drain
                      - TopologySpread
                      - Preferences
                      maxLength: 63
                    default:
                    - NodeSelector
                    - NodeAffinity
                    - PodAffinity
                    - PodAntiAffinity
                    - Policy
                  method:
                    description: Surge starts the replacement first, and holds a pod for which that is not possible. Evict removes the pod first. Auto surges where
                      it can, and otherwise evicts.
                    type: string
                    enum:
                    - Auto
                    - Surge
                    - Evict
                    maxLength: 63
                    default: Auto
                  timeout:
                    description: How long a surge waits for its replacement to be Ready before it is undone.
                    type: string
                    maxLength: 32
                    default: 10m
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  scaleUp:
                    description: For a required rule or Drain, surge although no node has room, so that an autoscaler adds one.
                    type: boolean
                    default: false
                  protect:
                    description: 'Pods that stay, unless their own podberth.dev/enforce annotation says otherwise. DoNotDisrupt: marked against eviction for Karpenter,
                      the Cluster Autoscaler or the descheduler. LocalData: with a hostPath, or an emptyDir on disk. Claims: with a PersistentVolumeClaim. Critical:
                      of a system-*-critical class.'
                    type: array
                    maxItems: 4
                    x-kubernetes-list-type: set
                    items:
                      description: A protection.
                      type: string
                      enum:
                      - DoNotDisrupt
                      - LocalData
                      - Claims
                      - Critical
                      maxLength: 63
                    default:
                    - DoNotDisrupt
                  windows:
                    description: Moves start only inside one of these. Without any, at any time.
                    type: array
                    maxItems: 16
                    items:
                      description: 'A time of the week, by the wall clock: an hour that daylight saving skips or repeats is skipped or repeated.'
                      type: object
                      required:
                      - start
                      - end
                      properties:
                        days:
                          description: The days on which the window starts. Left out, every day.
                          type: array
                          maxItems: 7
                          minItems: 1
                          x-kubernetes-list-type: set
                          items:
                            description: A day of the week.
                            type: string
                            enum:
                            - Mon
                            - Tue
                            - Wed
                            - Thu
                            - Fri
                            - Sat
                            - Sun
                            maxLength: 63
                        start:
                          description: When the window opens.
                          type: string
                          maxLength: 5
                          x-kubernetes-validations:
                          - rule: self.matches('^(([01][0-9]|2[0-3]):[0-5][0-9])$')
                            message: must be a time of day from "00:00" to "23:59"
                        end:
                          description: When it closes. If this is not later than start, it closes on the next day.
                          type: string
                          maxLength: 5
                          x-kubernetes-validations:
                          - rule: self.matches('^(([01][0-9]|2[0-3]):[0-5][0-9])$')
                            message: must be a time of day from "00:00" to "23:59"
                        timeZone:
                          description: The time zone of days, start and end.
                          type: string
                          maxLength: 64
                          pattern: ^([A-Z][-+A-Za-z0-9_/]*)$
                          default: UTC
                          x-kubernetes-validations:
                          - rule: self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0
                            message: must be a time zone of the IANA database, such as Europe/Zurich or UTC
            x-kubernetes-validations:
            - rule: has(self.place) || has(self.enforce)
              message: needs place or enforce
          status:
            type: object
            description: What podberth last saw. Only the operator writes it.
            properties:
              observedGeneration:
                type: integer
                format: int64
                minimum: 0
                description: The metadata.generation that this status describes.
              matchedPods:
                type: integer
                format: int64
                minimum: 0
                description: How many pods the policy matches.
              violations:
                type: integer
                format: int64
                minimum: 0
                description: How many of those pods break a rule.
              conditions:
                type: array
                description: The policy's conditions. When Ready is False, its reason names the cause.
                items:
                  type: object
                  description: One aspect of the policy's state.
                  required:
                  - type
                  - status
                  properties:
                    type:
                      type: string
                      description: The aspect. Ready says whether the policy works as written.
                    status:
                      type: string
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                    reason:
                      type: string
                      description: The cause, as one CamelCase word.
                    message:
                      type: string
                      description: The cause and the way out, in a sentence.
                    observedGeneration:
                      type: integer
                      format: int64
                      minimum: 0
                      description: The metadata.generation that the condition describes.
                    lastTransitionTime:
                      type: string
                      description: When the status last flipped.
                      format: date-time
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: placementpolicies.podberth.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: podberth.dev
  names:
    kind: PlacementPolicy
    listKind: PlacementPolicyList
    plural: placementpolicies
    singular: placementpolicy
    shortNames:
    - plp
    categories:
    - podberth
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Mode
      type: string
      jsonPath: .spec.mode
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Matched
      type: integer
      jsonPath: .status.matchedPods
    - name: Violations
      type: integer
      jsonPath: .status.violations
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Puts pods of its own namespace where they must run, and keeps them there.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: podberth.dev/v1alpha1
          kind:
            type: string
            description: PlacementPolicy
          metadata:
            type: object
          spec:
            description: Which pods the policy is about, and what it does to them. It needs match, and place or enforce.
            type: object
            required:
            - match
            properties:
              match:
                description: The pods meant. Every field given must hold; {} is every pod in reach.
                type: object
                properties:
                  podSelector:
                    description: Labels that the pod must have.
                    type: object
                    properties:
                      matchLabels:
                        description: Labels that must all be present with these values.
                        type: object
                        maxProperties: 64
                        additionalProperties:
                          description: The label's value.
                          type: string
                          maxLength: 63
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                        x-kubernetes-validations:
                        - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                            && (k == '' || k.indexOf('/') <= 253))
                          message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                            a letter or digit at both ends'
                          messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                            or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                            && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                      matchExpressions:
                        description: Requirements on labels, all of which must hold.
                        type: array
                        maxItems: 32
                        items:
                          description: A requirement on one label.
                          type: object
                          required:
                          - key
                          - operator
                          properties:
                            key:
                              description: The label's key.
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                              - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                  && (self == '' || self.indexOf('/') <= 253)
                                message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                                  or digit at both ends'
                            operator:
                              description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                              type: string
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              maxLength: 63
                            values:
                              description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                              type: array
                              maxItems: 1000
                              items:
                                description: A label value.
                                type: string
                                maxLength: 63
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          x-kubernetes-validations:
                          - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                            message: needs at least one value when the operator is In or NotIn
                            fieldPath: .values
                          - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                            message: must be empty when the operator is Exists or DoesNotExist
                            fieldPath: .values
                  namespaceSelector:
                    description: 'Refused here: only a ClusterPlacementPolicy selects namespaces.'
                    type: object
                    properties:
                      matchLabels:
                        description: Labels that must all be present with these values.
                        type: object
                        maxProperties: 64
                        additionalProperties:
                          description: The label's value.
                          type: string
                          maxLength: 63
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                        x-kubernetes-validations:
                        - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                            && (k == '' || k.indexOf('/') <= 253))
                          message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                            a letter or digit at both ends'
                          messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                            or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                            && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                      matchExpressions:
                        description: Requirements on labels, all of which must hold.
                        type: array
                        maxItems: 32
                        items:
                          description: A requirement on one label.
                          type: object
                          required:
                          - key
                          - operator
                          properties:
                            key:
                              description: The label's key.
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                              - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                  && (self == '' || self.indexOf('/') <= 253)
                                message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                                  or digit at both ends'
                            operator:
                              description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                              type: string
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              maxLength: 63
                            values:
                              description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                              type: array
                              maxItems: 1000
                              items:
                                description: A label value.
                                type: string
                                maxLength: 63
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          x-kubernetes-validations:
                          - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                            message: needs at least one value when the operator is In or NotIn
                            fieldPath: .values
                          - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                            message: must be empty when the operator is Exists or DoesNotExist
                            fieldPath: .values
                  owners:
                    description: The pod needs one of these owners, anywhere up its chain of ownerReferences. A DaemonSet is reached only by an entry that gives its
                      kind and name.
                    type: array
                    maxItems: 32
                    minItems: 1
                    items:
                      description: An owner, at any version of its API group.
                      type: object
                      required:
                      - apiGroup
                      - kind
                      properties:
                        apiGroup:
                          description: The API group, such as apps, batch or k8up.io. The core group is "".
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?)$')
                            message: must be an API group without a version, such as apps or k8up.io, or empty for the core group
                        kind:
                          description: The kind, such as CronJob.
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                          - rule: self.matches('^([A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?)$')
                            message: must be a kind such as CronJob
                        name:
                          description: The owner's name. Left out, any owner of this kind will do.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                          - rule: self.matches('^([^/%* ]+)$')
                            message: must be an object's name, without wildcards, '/' or spaces
                x-kubernetes-validations:
                - rule: '!has(self.namespaceSelector)'
                  message: is only for a ClusterPlacementPolicy, since a PlacementPolicy reaches its own namespace alone
                  fieldPath: .namespaceSelector
              exclude:
                description: A pod that meets one of these entries is left alone.
                type: array
                maxItems: 16
                items:
                  description: Pods to leave alone. Every field given must hold.
                  type: object
                  properties:
                    podSelector:
                      description: Labels that the pod must have.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present with these values.
                          type: object
                          maxProperties: 64
                          additionalProperties:
                            description: The label's value.
                            type: string
                            maxLength: 63
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          x-kubernetes-validations:
                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (k == '' || k.indexOf('/') <= 253))
                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                              or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                        matchExpressions:
                          description: Requirements on labels, all of which must hold.
                          type: array
                          maxItems: 32
                          items:
                            description: A requirement on one label.
                            type: object
                            required:
                            - key
                            - operator
                            properties:
                              key:
                                description: The label's key.
                                type: string
                                maxLength: 317
                                x-kubernetes-validations:
                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                    && (self == '' || self.indexOf('/') <= 253)
                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a
                                    letter or digit at both ends'
                              operator:
                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                type: string
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                maxLength: 63
                              values:
                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                type: array
                                maxItems: 1000
                                items:
                                  description: A label value.
                                  type: string
                                  maxLength: 63
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                    namespaceSelector:
                      description: 'Refused here: only a ClusterPlacementPolicy selects namespaces.'
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present with these values.
                          type: object
                          maxProperties: 64
                          additionalProperties:
                            description: The label's value.
                            type: string
                            maxLength: 63
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          x-kubernetes-validations:
                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (k == '' || k.indexOf('/') <= 253))
                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                              or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                        matchExpressions:
                          description: Requirements on labels, all of which must hold.
                          type: array
                          maxItems: 32
                          items:
                            description: A requirement on one label.
                            type: object
                            required:
                            - key
                            - operator
                            properties:
                              key:
                                description: The label's key.
                                type: string
                                maxLength: 317
                                x-kubernetes-validations:
                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                    && (self == '' || self.indexOf('/') <= 253)
                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a
                                    letter or digit at both ends'
                              operator:
                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                type: string
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                maxLength: 63
                              values:
                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                type: array
                                maxItems: 1000
                                items:
                                  description: A label value.
                                  type: string
                                  maxLength: 63
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                    owners:
                      description: The pod needs one of these owners, anywhere up its chain of ownerReferences. A DaemonSet is reached only by an entry that gives
                        its kind and name.
                      type: array
                      maxItems: 32
                      minItems: 1
                      items:
                        description: An owner, at any version of its API group.
                        type: object
                        required:
                        - apiGroup
                        - kind
                        properties:
                          apiGroup:
                            description: The API group, such as apps, batch or k8up.io. The core group is "".
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?)$')
                              message: must be an API group without a version, such as apps or k8up.io, or empty for the core group
                          kind:
                            description: The kind, such as CronJob.
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                            - rule: self.matches('^([A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?)$')
                              message: must be a kind such as CronJob
                          name:
                            description: The owner's name. Left out, any owner of this kind will do.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                            - rule: self.matches('^([^/%* ]+)$')
                              message: must be an object's name, without wildcards, '/' or spaces
                  x-kubernetes-validations:
                  - rule: has(self.owners) || (has(self.podSelector) && (has(self.podSelector.matchLabels) && size(self.podSelector.matchLabels) > 0)) || (has(self.podSelector)
                      && (has(self.podSelector.matchExpressions) && size(self.podSelector.matchExpressions) > 0)) || (has(self.namespaceSelector) && (has(self.namespaceSelector.matchLabels)
                      && size(self.namespaceSelector.matchLabels) > 0)) || (has(self.namespaceSelector) && (has(self.namespaceSelector.matchExpressions) && size(self.namespaceSelector.matchExpressions)
                      > 0))
                    message: needs owners or a selector that is not empty, or it would exclude every pod
                  - rule: '!has(self.namespaceSelector)'
                    message: is only for a ClusterPlacementPolicy, since a PlacementPolicy reaches its own namespace alone
                    fieldPath: .namespaceSelector
              priority:
                description: 'The order among policies: cluster policies first, then the higher priority, then by name.'
                type: integer
                format: int32
                minimum: -2147483648
                maximum: 2147483647
                default: 0
              mode:
                description: DryRun decides and reports, but changes nothing.
                type: string
                enum:
                - Active
                - DryRun
                maxLength: 63
                default: Active
              place:
                description: Rules added to a pod when it is created. They narrow what the pod asks for; running pods are not changed.
                type: object
                properties:
                  nodeSelector:
                    description: Labels that the node must have. On a key that the pod sets itself, the pod wins.
                    type: object
                    maxProperties: 64
                    additionalProperties:
                      description: The label's value.
                      type: string
                      maxLength: 63
                      pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                    x-kubernetes-validations:
                    - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                        && (k == '' || k.indexOf('/') <= 253))
                      message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                        or digit at both ends'
                      messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                        ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                        && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                  tolerations:
                    description: Tolerations to add. The pod keeps its own.
                    type: array
                    maxItems: 64
                    items:
                      description: Lets the pod onto nodes with a matching taint.
                      type: object
                      properties:
                        key:
                          description: The taint's key. Empty, with the operator Exists, means every key.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^((([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be empty or a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                        operator:
                          description: Equal, the default, compares the value; Exists takes any.
                          type: string
                          enum:
                          - Equal
                          - Exists
                          maxLength: 63
                        value:
                          description: The taint's value, for the operator Equal.
                          type: string
                          maxLength: 63
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                        effect:
                          description: The taint's effect. Empty means every effect.
                          type: string
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          - ''
                          maxLength: 63
                        tolerationSeconds:
                          description: How long the pod may stay once a NoExecute taint appears. Unset means for ever.
                          type: integer
                          format: int32
                          minimum: -2147483648
                          maximum: 2147483647
                      x-kubernetes-validations:
                      - rule: (has(self.key) && size(self.key) > 0) || (has(self.operator) && self.operator == 'Exists')
                        message: must be Exists when the key is empty
                        fieldPath: .operator
                      - rule: '!(has(self.value) && size(self.value) > 0) || !has(self.operator) || self.operator != ''Exists'''
                        message: must be empty when the operator is Exists
                        fieldPath: .value
                      - rule: '!has(self.tolerationSeconds) || (has(self.effect) && self.effect == ''NoExecute'')'
                        message: needs the effect NoExecute
                        fieldPath: .tolerationSeconds
                  affinity:
                    description: Affinity in Kubernetes' own shape. It narrows the pod's own affinity and never loosens it.
                    type: object
                    properties:
                      nodeAffinity:
                        description: Rules about the node's own labels and name.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Nodes that the pod may run on. The pod's own required node affinity must hold as well.
                            type: object
                            required:
                            - nodeSelectorTerms
                            properties:
                              nodeSelectorTerms:
                                description: 'Alternatives: a node must meet one.'
                                type: array
                                maxItems: 16
                                minItems: 1
                                items:
                                  description: 'A set of nodes: those that meet all of its requirements.'
                                  type: object
                                  properties:
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist. One whole number, in quotes, for Gt
                                              and Lt.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Gt'', ''Lt'']) || (has(self.values) && size(self.values) == 1 && self.values[0].matches(''^([0-9]{1,18})$''))'
                                          message: 'needs exactly one value when the operator is Gt or Lt: a whole number of at most 18 digits, without a sign'
                                          fieldPath: .values
                                    matchFields:
                                      description: Requirements on the node's name, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on the node's name.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        - values
                                        properties:
                                          key:
                                            description: The field to test; Kubernetes knows only one.
                                            type: string
                                            enum:
                                            - metadata.name
                                            maxLength: 63
                                          operator:
                                            description: In names the node to run on, NotIn one to avoid.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            maxLength: 63
                                          values:
                                            description: Exactly one node name.
                                            type: array
                                            maxItems: 1
                                            minItems: 1
                                            items:
                                              description: A node's name.
                                              type: string
                                              maxLength: 253
                                              x-kubernetes-validations:
                                              - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                                                message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                                  x-kubernetes-validations:
                                  - rule: (has(self.matchExpressions) && size(self.matchExpressions) > 0) || (has(self.matchFields) && size(self.matchFields) > 0)
                                    message: needs matchExpressions or matchFields, since an empty term matches no node
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Wishes that the scheduler weighs. They are added to the pod's own, and never cause an eviction.
                            type: array
                            maxItems: 16
                            items:
                              description: A term and its weight.
                              type: object
                              required:
                              - weight
                              - preference
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score, from 1 to 100.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                preference:
                                  description: 'A set of nodes: those that meet all of its requirements.'
                                  type: object
                                  properties:
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist. One whole number, in quotes, for Gt
                                              and Lt.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Gt'', ''Lt'']) || (has(self.values) && size(self.values) == 1 && self.values[0].matches(''^([0-9]{1,18})$''))'
                                          message: 'needs exactly one value when the operator is Gt or Lt: a whole number of at most 18 digits, without a sign'
                                          fieldPath: .values
                                    matchFields:
                                      description: Requirements on the node's name, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on the node's name.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        - values
                                        properties:
                                          key:
                                            description: The field to test; Kubernetes knows only one.
                                            type: string
                                            enum:
                                            - metadata.name
                                            maxLength: 63
                                          operator:
                                            description: In names the node to run on, NotIn one to avoid.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            maxLength: 63
                                          values:
                                            description: Exactly one node name.
                                            type: array
                                            maxItems: 1
                                            minItems: 1
                                            items:
                                              description: A node's name.
                                              type: string
                                              maxLength: 253
                                              x-kubernetes-validations:
                                              - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                                                message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                                  x-kubernetes-validations:
                                  - rule: (has(self.matchExpressions) && size(self.matchExpressions) > 0) || (has(self.matchFields) && size(self.matchFields) > 0)
                                    message: needs matchExpressions or matchFields, since an empty term matches no node
                      podAffinity:
                        description: Run in a domain where certain other pods run.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Terms that must all hold. They are added to the pod's own.
                            type: array
                            maxItems: 16
                            items:
                              description: A set of pods, and the domain within which another pod counts as beside them.
                              type: object
                              required:
                              - topologyKey
                              properties:
                                labelSelector:
                                  description: The pods meant. Empty means all pods; left out, it means none.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      maxProperties: 64
                                      additionalProperties:
                                        description: The label's value.
                                        type: string
                                        maxLength: 63
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      x-kubernetes-validations:
                                      - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (k == '' || k.indexOf('/') <= 253))
                                        message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                          ''.'', with a letter or digit at both ends'
                                        messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                          ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                          && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                namespaces:
                                  description: Namespaces to look in, besides those of namespaceSelector. With neither, the pod's own.
                                  type: array
                                  maxItems: 256
                                  items:
                                    description: A namespace's name.
                                    type: string
                                    maxLength: 63
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                namespaceSelector:
                                  description: Namespaces to look in, by their labels. Empty means all of them.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      maxProperties: 64
                                      additionalProperties:
                                        description: The label's value.
                                        type: string
                                        maxLength: 63
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      x-kubernetes-validations:
                                      - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (k == '' || k.indexOf('/') <= 253))
                                        message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                          ''.'', with a letter or digit at both ends'
                                        messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                          ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                          && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                topologyKey:
                                  description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                matchLabelKeys:
                                  description: Labels whose values the other pods must share. Needs Kubernetes 1.31.
                                  type: array
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                  items:
                                    description: A label key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                mismatchLabelKeys:
                                  description: Labels whose values the other pods must not share. Needs Kubernetes 1.31.
                                  type: array
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                  items:
                                    description: A label key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                              x-kubernetes-validations:
                              - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                                message: needs a labelSelector beside it
                                fieldPath: .matchLabelKeys
                              - rule: '!(has(self.mismatchLabelKeys) && size(self.mismatchLabelKeys) > 0) || has(self.labelSelector)'
                                message: needs a labelSelector beside it
                                fieldPath: .mismatchLabelKeys
                              - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels) &&
                                  k in self.labelSelector.matchLabels) && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e,
                                  e.key == k)))'
                                message: must not repeat a key of the labelSelector
                                fieldPath: .matchLabelKeys
                              - rule: '!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))'
                                message: must not repeat a key of matchLabelKeys
                                fieldPath: .mismatchLabelKeys
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Wishes that the scheduler weighs. They are added to the pod's own, and never cause an eviction.
                            type: array
                            maxItems: 16
                            items:
                              description: A term and its weight.
                              type: object
                              required:
                              - weight
                              - podAffinityTerm
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score, from 1 to 100.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                podAffinityTerm:
                                  description: A set of pods, and the domain within which another pod counts as beside them.
                                  type: object
                                  required:
                                  - topologyKey
                                  properties:
                                    labelSelector:
                                      description: The pods meant. Empty means all pods; left out, it means none.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          maxProperties: 64
                                          additionalProperties:
                                            description: The label's value.
                                            type: string
                                            maxLength: 63
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                          x-kubernetes-validations:
                                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                              && (k == '' || k.indexOf('/') <= 253))
                                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                              or ''.'', with a letter or digit at both ends'
                                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                              ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                        matchExpressions:
                                          description: Requirements on labels, all of which must hold.
                                          type: array
                                          maxItems: 32
                                          items:
                                            description: A requirement on one label.
                                            type: object
                                            required:
                                            - key
                                            - operator
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                                maxLength: 317
                                                x-kubernetes-validations:
                                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                    && (self == '' || self.indexOf('/') <= 253)
                                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                                    ''.'', with a letter or digit at both ends'
                                              operator:
                                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                                type: string
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                maxLength: 63
                                              values:
                                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                                type: array
                                                maxItems: 1000
                                                items:
                                                  description: A label value.
                                                  type: string
                                                  maxLength: 63
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                    namespaces:
                                      description: Namespaces to look in, besides those of namespaceSelector. With neither, the pod's own.
                                      type: array
                                      maxItems: 256
                                      items:
                                        description: A namespace's name.
                                        type: string
                                        maxLength: 63
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                    namespaceSelector:
                                      description: Namespaces to look in, by their labels. Empty means all of them.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          maxProperties: 64
                                          additionalProperties:
                                            description: The label's value.
                                            type: string
                                            maxLength: 63
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                          x-kubernetes-validations:
                                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                              && (k == '' || k.indexOf('/') <= 253))
                                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                              or ''.'', with a letter or digit at both ends'
                                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                              ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                        matchExpressions:
                                          description: Requirements on labels, all of which must hold.
                                          type: array
                                          maxItems: 32
                                          items:
                                            description: A requirement on one label.
                                            type: object
                                            required:
                                            - key
                                            - operator
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                                maxLength: 317
                                                x-kubernetes-validations:
                                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                    && (self == '' || self.indexOf('/') <= 253)
                                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                                    ''.'', with a letter or digit at both ends'
                                              operator:
                                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                                type: string
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                maxLength: 63
                                              values:
                                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                                type: array
                                                maxItems: 1000
                                                items:
                                                  description: A label value.
                                                  type: string
                                                  maxLength: 63
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                    topologyKey:
                                      description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                      type: string
                                      maxLength: 317
                                      x-kubernetes-validations:
                                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (self == '' || self.indexOf('/') <= 253)
                                        message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                          a letter or digit at both ends'
                                    matchLabelKeys:
                                      description: Labels whose values the other pods must share. Needs Kubernetes 1.31.
                                      type: array
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                      items:
                                        description: A label key.
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                    mismatchLabelKeys:
                                      description: Labels whose values the other pods must not share. Needs Kubernetes 1.31.
                                      type: array
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                      items:
                                        description: A label key.
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                  x-kubernetes-validations:
                                  - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                                    message: needs a labelSelector beside it
                                    fieldPath: .matchLabelKeys
                                  - rule: '!(has(self.mismatchLabelKeys) && size(self.mismatchLabelKeys) > 0) || has(self.labelSelector)'
                                    message: needs a labelSelector beside it
                                    fieldPath: .mismatchLabelKeys
                                  - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels)
                                      && k in self.labelSelector.matchLabels) && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e,
                                      e.key == k)))'
                                    message: must not repeat a key of the labelSelector
                                    fieldPath: .matchLabelKeys
                                  - rule: '!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))'
                                    message: must not repeat a key of matchLabelKeys
                                    fieldPath: .mismatchLabelKeys
                      podAntiAffinity:
                        description: Stay out of the domains where certain other pods run.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Terms that must all hold. They are added to the pod's own.
                            type: array
                            maxItems: 16
                            items:
                              description: A set of pods, and the domain within which another pod counts as beside them.
                              type: object
                              required:
                              - topologyKey
                              properties:
                                labelSelector:
                                  description: The pods meant. Empty means all pods; left out, it means none.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      maxProperties: 64
                                      additionalProperties:
                                        description: The label's value.
                                        type: string
                                        maxLength: 63
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      x-kubernetes-validations:
                                      - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (k == '' || k.indexOf('/') <= 253))
                                        message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                          ''.'', with a letter or digit at both ends'
                                        messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                          ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                          && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                namespaces:
                                  description: Namespaces to look in, besides those of namespaceSelector. With neither, the pod's own.
                                  type: array
                                  maxItems: 256
                                  items:
                                    description: A namespace's name.
                                    type: string
                                    maxLength: 63
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                namespaceSelector:
                                  description: Namespaces to look in, by their labels. Empty means all of them.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      maxProperties: 64
                                      additionalProperties:
                                        description: The label's value.
                                        type: string
                                        maxLength: 63
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      x-kubernetes-validations:
                                      - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (k == '' || k.indexOf('/') <= 253))
                                        message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                          ''.'', with a letter or digit at both ends'
                                        messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                          ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                          && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
                                      maxItems: 32
                                      items:
                                        description: A requirement on one label.
                                        type: object
                                        required:
                                        - key
                                        - operator
                                        properties:
                                          key:
                                            description: The label's key.
                                            type: string
                                            maxLength: 317
                                            x-kubernetes-validations:
                                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                && (self == '' || self.indexOf('/') <= 253)
                                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                                with a letter or digit at both ends'
                                          operator:
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            maxLength: 63
                                          values:
                                            description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                            type: array
                                            maxItems: 1000
                                            items:
                                              description: A label value.
                                              type: string
                                              maxLength: 63
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                topologyKey:
                                  description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                matchLabelKeys:
                                  description: Labels whose values the other pods must share. Needs Kubernetes 1.31.
                                  type: array
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                  items:
                                    description: A label key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                mismatchLabelKeys:
                                  description: Labels whose values the other pods must not share. Needs Kubernetes 1.31.
                                  type: array
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                  items:
                                    description: A label key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                              x-kubernetes-validations:
                              - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                                message: needs a labelSelector beside it
                                fieldPath: .matchLabelKeys
                              - rule: '!(has(self.mismatchLabelKeys) && size(self.mismatchLabelKeys) > 0) || has(self.labelSelector)'
                                message: needs a labelSelector beside it
                                fieldPath: .mismatchLabelKeys
                              - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels) &&
                                  k in self.labelSelector.matchLabels) && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e,
                                  e.key == k)))'
                                message: must not repeat a key of the labelSelector
                                fieldPath: .matchLabelKeys
                              - rule: '!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))'
                                message: must not repeat a key of matchLabelKeys
                                fieldPath: .mismatchLabelKeys
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Wishes that the scheduler weighs. They are added to the pod's own, and never cause an eviction.
                            type: array
                            maxItems: 16
                            items:
                              description: A term and its weight.
                              type: object
                              required:
                              - weight
                              - podAffinityTerm
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score, from 1 to 100.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                podAffinityTerm:
                                  description: A set of pods, and the domain within which another pod counts as beside them.
                                  type: object
                                  required:
                                  - topologyKey
                                  properties:
                                    labelSelector:
                                      description: The pods meant. Empty means all pods; left out, it means none.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          maxProperties: 64
                                          additionalProperties:
                                            description: The label's value.
                                            type: string
                                            maxLength: 63
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                          x-kubernetes-validations:
                                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                              && (k == '' || k.indexOf('/') <= 253))
                                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                              or ''.'', with a letter or digit at both ends'
                                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                              ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                        matchExpressions:
                                          description: Requirements on labels, all of which must hold.
                                          type: array
                                          maxItems: 32
                                          items:
                                            description: A requirement on one label.
                                            type: object
                                            required:
                                            - key
                                            - operator
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                                maxLength: 317
                                                x-kubernetes-validations:
                                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                    && (self == '' || self.indexOf('/') <= 253)
                                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                                    ''.'', with a letter or digit at both ends'
                                              operator:
                                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                                type: string
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                maxLength: 63
                                              values:
                                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                                type: array
                                                maxItems: 1000
                                                items:
                                                  description: A label value.
                                                  type: string
                                                  maxLength: 63
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                    namespaces:
                                      description: Namespaces to look in, besides those of namespaceSelector. With neither, the pod's own.
                                      type: array
                                      maxItems: 256
                                      items:
                                        description: A namespace's name.
                                        type: string
                                        maxLength: 63
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                    namespaceSelector:
                                      description: Namespaces to look in, by their labels. Empty means all of them.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          maxProperties: 64
                                          additionalProperties:
                                            description: The label's value.
                                            type: string
                                            maxLength: 63
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                          x-kubernetes-validations:
                                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                              && (k == '' || k.indexOf('/') <= 253))
                                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                              or ''.'', with a letter or digit at both ends'
                                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits,
                                              ''-'', ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                                        matchExpressions:
                                          description: Requirements on labels, all of which must hold.
                                          type: array
                                          maxItems: 32
                                          items:
                                            description: A requirement on one label.
                                            type: object
                                            required:
                                            - key
                                            - operator
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                                maxLength: 317
                                                x-kubernetes-validations:
                                                - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                                    && (self == '' || self.indexOf('/') <= 253)
                                                  message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                                                    ''.'', with a letter or digit at both ends'
                                              operator:
                                                description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                                type: string
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                maxLength: 63
                                              values:
                                                description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                                type: array
                                                maxItems: 1000
                                                items:
                                                  description: A label value.
                                                  type: string
                                                  maxLength: 63
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                    topologyKey:
                                      description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                      type: string
                                      maxLength: 317
                                      x-kubernetes-validations:
                                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (self == '' || self.indexOf('/') <= 253)
                                        message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                          a letter or digit at both ends'
                                    matchLabelKeys:
                                      description: Labels whose values the other pods must share. Needs Kubernetes 1.31.
                                      type: array
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                      items:
                                        description: A label key.
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                    mismatchLabelKeys:
                                      description: Labels whose values the other pods must not share. Needs Kubernetes 1.31.
                                      type: array
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                      items:
                                        description: A label key.
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                  x-kubernetes-validations:
                                  - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                                    message: needs a labelSelector beside it
                                    fieldPath: .matchLabelKeys
                                  - rule: '!(has(self.mismatchLabelKeys) && size(self.mismatchLabelKeys) > 0) || has(self.labelSelector)'
                                    message: needs a labelSelector beside it
                                    fieldPath: .mismatchLabelKeys
                                  - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels)
                                      && k in self.labelSelector.matchLabels) && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e,
                                      e.key == k)))'
                                    message: must not repeat a key of the labelSelector
                                    fieldPath: .matchLabelKeys
                                  - rule: '!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))'
                                    message: must not repeat a key of matchLabelKeys
                                    fieldPath: .mismatchLabelKeys
                  topologySpreadConstraints:
                    description: 'Topology spread constraints to add: at most one for each pair of topologyKey and whenUnsatisfiable.'
                    type: array
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - topologyKey
                    - whenUnsatisfiable
                    items:
                      description: Keeps a group of pods even across the domains of one topology key.
                      type: object
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      properties:
                        maxSkew:
                          description: How many more of the pods a domain may hold than the emptiest one.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 2147483647
                        topologyKey:
                          description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                        whenUnsatisfiable:
                          description: DoNotSchedule makes the constraint a requirement, ScheduleAnyway a wish.
                          type: string
                          enum:
                          - DoNotSchedule
                          - ScheduleAnyway
                          maxLength: 63
                        labelSelector:
                          description: The pods to count, in the pod's namespace. Without one, none is counted.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that must all be present with these values.
                              type: object
                              maxProperties: 64
                              additionalProperties:
                                description: The label's value.
                                type: string
                                maxLength: 63
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              x-kubernetes-validations:
                              - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                  && (k == '' || k.indexOf('/') <= 253))
                                message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                  with a letter or digit at both ends'
                                messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'',
                                  ''_'' or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                  && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                            matchExpressions:
                              description: Requirements on labels, all of which must hold.
                              type: array
                              maxItems: 32
                              items:
                                description: A requirement on one label.
                                type: object
                                required:
                                - key
                                - operator
                                properties:
                                  key:
                                    description: The label's key.
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  operator:
                                    description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                    type: string
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    maxLength: 63
                                  values:
                                    description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                    type: array
                                    maxItems: 1000
                                    items:
                                      description: A label value.
                                      type: string
                                      maxLength: 63
                                      pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                x-kubernetes-validations:
                                - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                  message: needs at least one value when the operator is In or NotIn
                                  fieldPath: .values
                                - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                  message: must be empty when the operator is Exists or DoesNotExist
                                  fieldPath: .values
                        matchLabelKeys:
                          description: Count only the pods that share this pod's values of these labels.
                          type: array
                          maxItems: 16
                          x-kubernetes-list-type: set
                          items:
                            description: A label key.
                            type: string
                            maxLength: 317
                            x-kubernetes-validations:
                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                && (self == '' || self.indexOf('/') <= 253)
                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                                or digit at both ends'
                        minDomains:
                          description: With fewer domains than this, the emptiest is taken to hold no pod.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 2147483647
                        nodeAffinityPolicy:
                          description: Honor, the default, counts only nodes that meet the pod's nodeSelector and node affinity.
                          type: string
                          enum:
                          - Honor
                          - Ignore
                          maxLength: 63
                        nodeTaintsPolicy:
                          description: Honor counts only nodes whose taints the pod tolerates. The default is Ignore.
                          type: string
                          enum:
                          - Honor
                          - Ignore
                          maxLength: 63
                      x-kubernetes-validations:
                      - rule: '!has(self.minDomains) || self.whenUnsatisfiable == ''DoNotSchedule'''
                        message: 'needs whenUnsatisfiable: DoNotSchedule'
                        fieldPath: .minDomains
                      - rule: '!(has(self.matchLabelKeys) && size(self.matchLabelKeys) > 0) || has(self.labelSelector)'
                        message: needs a labelSelector beside it
                        fieldPath: .matchLabelKeys
                      - rule: '!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, !(has(self.labelSelector.matchLabels) && k in self.labelSelector.matchLabels)
                          && !(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e, e.key == k)))'
                        message: must not repeat a key of the labelSelector
                        fieldPath: .matchLabelKeys
                  priorityClassName:
                    description: The PriorityClass for a pod that names none, or has the global default. A class that does not exist is skipped. The system-* classes
                      are refused.
                    type: string
                    maxLength: 253
                    x-kubernetes-validations:
                    - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                      message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                    - rule: '!self.startsWith(''system-'')'
                      message: may name a system-* class only in a ClusterPlacementPolicy
                  followVolumes:
                    description: Run on the node where the pod's ReadWriteOnce claims are in use.
                    type: boolean
                    default: true
                  follow:
                    description: Run beside another pod of the same namespace. Among several, a Ready one is taken first, then the oldest.
                    type: object
                    required:
                    - podSelector
                    properties:
                      podSelector:
                        description: Labels that the other pod must have.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present with these values.
                            type: object
                            maxProperties: 64
                            additionalProperties:
                              description: The label's value.
                              type: string
                              maxLength: 63
                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            x-kubernetes-validations:
                            - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                && (k == '' || k.indexOf('/') <= 253))
                              message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                a letter or digit at both ends'
                              messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                          matchExpressions:
                            description: Requirements on labels, all of which must hold.
                            type: array
                            maxItems: 32
                            items:
                              description: A requirement on one label.
                              type: object
                              required:
                              - key
                              - operator
                              properties:
                                key:
                                  description: The label's key.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                operator:
                                  description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                  type: string
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  maxLength: 63
                                values:
                                  description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                  type: array
                                  maxItems: 1000
                                  items:
                                    description: A label value.
                                    type: string
                                    maxLength: 63
                                    pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              x-kubernetes-validations:
                              - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                message: needs at least one value when the operator is In or NotIn
                                fieldPath: .values
                              - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                message: must be empty when the operator is Exists or DoesNotExist
                                fieldPath: .values
                      matchLabelKeys:
                        description: Labels whose values both pods must share. A pod that lacks one of them matches nothing.
                        type: array
                        maxItems: 16
                        x-kubernetes-list-type: set
                        items:
                          description: A label key.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                      topologyKey:
                        description: The node label whose value both pods' nodes must share.
                        type: string
                        maxLength: 317
                        default: kubernetes.io/hostname
                        x-kubernetes-validations:
                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                            && (self == '' || self.indexOf('/') <= 253)
                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter or
                            digit at both ends'
                  inheritFrom:
                    description: Take the nodeSelector, node affinity and tolerations of another pod of the same namespace. Among several, a Ready one is taken first,
                      then the oldest.
                    type: object
                    required:
                    - podSelector
                    properties:
                      podSelector:
                        description: Labels that the other pod must have.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present with these values.
                            type: object
                            maxProperties: 64
                            additionalProperties:
                              description: The label's value.
                              type: string
                              maxLength: 63
                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            x-kubernetes-validations:
                            - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                && (k == '' || k.indexOf('/') <= 253))
                              message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                a letter or digit at both ends'
                              messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                                or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                                && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                          matchExpressions:
                            description: Requirements on labels, all of which must hold.
                            type: array
                            maxItems: 32
                            items:
                              description: A requirement on one label.
                              type: object
                              required:
                              - key
                              - operator
                              properties:
                                key:
                                  description: The label's key.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                operator:
                                  description: How the label is tested. NotIn and DoesNotExist hold for a missing label.
                                  type: string
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  maxLength: 63
                                values:
                                  description: At least one value for In and NotIn, none for Exists and DoesNotExist.
                                  type: array
                                  maxItems: 1000
                                  items:
                                    description: A label value.
                                    type: string
                                    maxLength: 63
                                    pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              x-kubernetes-validations:
                              - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                message: needs at least one value when the operator is In or NotIn
                                fieldPath: .values
                              - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                message: must be empty when the operator is Exists or DoesNotExist
                                fieldPath: .values
                      matchLabelKeys:
                        description: Labels whose values both pods must share. A pod that lacks one of them matches nothing.
                        type: array
                        maxItems: 16
                        x-kubernetes-list-type: set
                        items:
                          description: A label key.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                  wait:
                    description: The longest that a pod is held, from its creation, for its volume or the other pod to settle. Then it is released unpinned. A duration
                      such as 90s or 2m.
                    type: string
                    maxLength: 32
                    default: 2m
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  onConflict:
                    description: For a pod tied to a node that fails this policy's node rules. Yield leaves those rules out, except kubernetes.io/os and kubernetes.io/arch.
                      Keep applies them, and the pod stays Pending.
                    type: string
                    enum:
                    - Yield
                    - Keep
                    maxLength: 63
                    default: Yield
              enforce:
                description: Move a running pod whose node no longer meets its rules. Disruption budgets are respected.
                type: object
                properties:
                  after:
                    description: How long a rule must stay broken. A duration such as 30s or 5m.
                    type: string
                    maxLength: 32
                    default: 30s
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  evict:
                    description: IfReplaceable evicts only a pod that a controller will replace and that fits another node. Always evicts regardless.
                    type: string
                    enum:
                    - IfReplaceable
                    - Always
                    maxLength: 63
                    default: IfReplaceable
                  rules:
                    description: The rules to enforce. Policy is what the policies would require of the pod today; Taints is an untolerated NoSchedule taint. Drain
                      (a cordoned node), TopologySpread (beyond maxSkew) and Preferences (preferred affinity) move a pod only by starting its replacement first.
                    type: array
                    maxItems: 9
                    minItems: 1
                    x-kubernetes-list-type: set
                    items:
                      description: A rule.
                      type: string
                      enum:
                      - NodeSelector
                      - NodeAffinity
                      - PodAffinity
                      - PodAntiAffinity
                      - Policy
                      - Taints
                      - Drain
                      - TopologySpread
                      - Preferences
                      maxLength: 63
                    default:
                    - NodeSelector
                    - NodeAffinity
                    - PodAffinity
                    - PodAntiAffinity
                    - Policy
                  method:
                    description: Surge starts the replacement first, and holds a pod for which that is not possible. Evict removes the pod first. Auto surges where
                      it can, and otherwise evicts.
                    type: string
                    enum:
                    - Auto
                    - Surge
                    - Evict
                    maxLength: 63
                    default: Auto
                  timeout:
                    description: How long a surge waits for its replacement to be Ready before it is undone.
                    type: string
                    maxLength: 32
                    default: 10m
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  scaleUp:
                    description: For a required rule or Drain, surge although no node has room, so that an autoscaler adds one.
                    type: boolean
                    default: false
                  protect:
                    description: 'Pods that stay, unless their own podberth.dev/enforce annotation says otherwise. DoNotDisrupt: marked against eviction for Karpenter,
                      the Cluster Autoscaler or the descheduler. LocalData: with a hostPath, or an emptyDir on disk. Claims: with a PersistentVolumeClaim. Critical:
                      of a system-*-critical class.'
                    type: array
                    maxItems: 4
                    x-kubernetes-list-type: set
                    items:
                      description: A protection.
                      type: string
                      enum:
                      - DoNotDisrupt
                      - LocalData
                      - Claims
                      - Critical
                      maxLength: 63
                    default:
                    - DoNotDisrupt
                  windows:
                    description: Moves start only inside one of these. Without any, at any time.
                    type: array
                    maxItems: 16
                    items:
                      description: 'A time of the week, by the wall clock: an hour that daylight saving skips or repeats is skipped or repeated.'
                      type: object
                      required:
                      - start
                      - end
                      properties:
                        days:
                          description: The days on which the window starts. Left out, every day.
                          type: array
                          maxItems: 7
                          minItems: 1
                          x-kubernetes-list-type: set
                          items:
                            description: A day of the week.
                            type: string
                            enum:
                            - Mon
                            - Tue
                            - Wed
                            - Thu
                            - Fri
                            - Sat
                            - Sun
                            maxLength: 63
                        start:
                          description: When the window opens.
                          type: string
                          maxLength: 5
                          x-kubernetes-validations:
                          - rule: self.matches('^(([01][0-9]|2[0-3]):[0-5][0-9])$')
                            message: must be a time of day from "00:00" to "23:59"
                        end:
                          description: When it closes. If this is not later than start, it closes on the next day.
                          type: string
                          maxLength: 5
                          x-kubernetes-validations:
                          - rule: self.matches('^(([01][0-9]|2[0-3]):[0-5][0-9])$')
                            message: must be a time of day from "00:00" to "23:59"
                        timeZone:
                          description: The time zone of days, start and end.
                          type: string
                          maxLength: 64
                          pattern: ^([A-Z][-+A-Za-z0-9_/]*)$
                          default: UTC
                          x-kubernetes-validations:
                          - rule: self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0
                            message: must be a time zone of the IANA database, such as Europe/Zurich or UTC
            x-kubernetes-validations:
            - rule: has(self.place) || has(self.enforce)
              message: needs place or enforce
          status:
            type: object
            description: What podberth last saw. Only the operator writes it.
            properties:
              observedGeneration:
                type: integer
                format: int64
                minimum: 0
                description: The metadata.generation that this status describes.
              matchedPods:
                type: integer
                format: int64
                minimum: 0
                description: How many pods the policy matches.
              violations:
                type: integer
                format: int64
                minimum: 0
                description: How many of those pods break a rule.
              conditions:
                type: array
                description: The policy's conditions. When Ready is False, its reason names the cause.
                items:
                  type: object
                  description: One aspect of the policy's state.
                  required:
                  - type
                  - status
                  properties:
                    type:
                      type: string
                      description: The aspect. Ready says whether the policy works as written.
                    status:
                      type: string
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                    reason:
                      type: string
                      description: The cause, as one CamelCase word.
                    message:
                      type: string
                      description: The cause and the way out, in a sentence.
                    observedGeneration:
                      type: integer
                      format: int64
                      minimum: 0
                      description: The metadata.generation that the condition describes.
                    lastTransitionTime:
                      type: string
                      description: When the status last flipped.
                      format: date-time
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: podberth
  namespace: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: podberth
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: podberth
  namespace: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: podberth
      app.kubernetes.io/component: operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podberth
  namespace: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - podberth
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
- apiGroups:
  - ''
  resources:
  - secrets
  resourceNames:
  - podberth-webhook-tls
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podberth
  namespace: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: podberth
subjects:
- kind: ServiceAccount
  name: podberth
  namespace: podberth-system
---
apiVersion: v1
kind: Secret
metadata:
  name: podberth-webhook-tls
  namespace: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
type: Opaque
---
apiVersion: v1
kind: Service
metadata:
  name: podberth-metrics
  namespace: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/component: metrics
spec:
  selector:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/component: operator
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
    protocol: TCP
---
apiVersion: v1
kind: Service
metadata:
  name: podberth-webhook
  namespace: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/component: operator
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
    protocol: TCP
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podberth
  namespace: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
automountServiceAccountToken: false
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podberth-daemonsets
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - daemonsets
      scope: Namespaced
  matchConditions:
  - name: by-podberth
    expression: request.userInfo.username == 'system:serviceaccount:podberth-system:podberth'
  validations:
  - message: podberth may change only the DaemonSet annotations under podberth.dev/
    expression: '[dyn(object).metadata.?annotations.orValue({}), dyn(oldObject).metadata.?annotations.orValue({})].all(side, side.all(k, k.startsWith(''podberth.dev/'')
      || k == ''deprecated.daemonset.template.generation'' || dyn(object).metadata.?annotations.orValue({})[?k] == dyn(oldObject).metadata.?annotations.orValue({})[?k]))'
  - message: podberth may change no metadata of a DaemonSet but its annotations
    expression: '[dyn(object).?metadata.orValue({}), dyn(oldObject).?metadata.orValue({})].all(side, side.all(k, k in [''annotations'', ''generation'', ''managedFields'',
      ''resourceVersion''] || dyn(object).?metadata.orValue({})[?k] == dyn(oldObject).?metadata.orValue({})[?k]))'
  - message: podberth may change nothing in the spec of a DaemonSet but its template
    expression: '[dyn(object).?spec.orValue({}), dyn(oldObject).?spec.orValue({})].all(side, side.all(k, k == ''template'' || dyn(object).?spec.orValue({})[?k] ==
      dyn(oldObject).?spec.orValue({})[?k]))'
  - message: podberth may not change the metadata of a DaemonSet's template
    expression: object.spec.template.metadata == oldObject.spec.template.metadata
  - message: podberth may change only the nodeSelector and tolerations of a DaemonSet's template
    expression: '[dyn(object).spec.template.?spec.orValue({}), dyn(oldObject).spec.template.?spec.orValue({})].all(side, side.all(k, k in [''nodeSelector'', ''tolerations'']
      || dyn(object).spec.template.?spec.orValue({})[?k] == dyn(oldObject).spec.template.?spec.orValue({})[?k]))'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podberth-nodes
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ''
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - nodes
      scope: Cluster
  matchConditions:
  - name: by-podberth
    expression: request.userInfo.username == 'system:serviceaccount:podberth-system:podberth'
  validations:
  - message: podberth may change only the node labels under steer.podberth.dev/
    expression: '[dyn(object).metadata.?labels.orValue({}), dyn(oldObject).metadata.?labels.orValue({})].all(side, side.all(k, k.startsWith(''steer.podberth.dev/'')
      || dyn(object).metadata.?labels.orValue({})[?k] == dyn(oldObject).metadata.?labels.orValue({})[?k]))'
  - message: podberth may change no metadata of a node but its labels
    expression: '[dyn(object).?metadata.orValue({}), dyn(oldObject).?metadata.orValue({})].all(side, side.all(k, k in [''labels'', ''generation'', ''managedFields'',
      ''resourceVersion''] || dyn(object).?metadata.orValue({})[?k] == dyn(oldObject).?metadata.orValue({})[?k]))'
  - message: podberth may not taint, cordon or otherwise change the spec of a node
    expression: object.spec == oldObject.spec
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podberth-pods
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ''
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods
      scope: Namespaced
  matchConditions:
  - name: by-podberth
    expression: request.userInfo.username == 'system:serviceaccount:podberth-system:podberth'
  variables:
  - name: gates
    expression: oldObject.spec.?schedulingGates.orValue([]).map(gate, gate.name)
  - name: oldOwners
    expression: oldObject.metadata.?ownerReferences.orValue([])
  - name: newOwners
    expression: object.metadata.?ownerReferences.orValue([])
  - name: oldController
    expression: variables.oldOwners.filter(owner, owner.?controller.orValue(false)).map(owner, owner.apiVersion + ' ' + owner.kind).join()
  - name: newController
    expression: variables.newOwners.filter(owner, owner.?controller.orValue(false)).map(owner, owner.apiVersion + ' ' + owner.kind).join()
  - name: handsOver
    expression: variables.oldController == 'apps/v1 ReplicaSet' && variables.newController == 'apps/v1 Deployment'
  - name: givesBack
    expression: variables.oldController == 'apps/v1 Deployment' && variables.newController == 'apps/v1 ReplicaSet'
  validations:
  - message: podberth may change a pod's controller only from a ReplicaSet to a Deployment, or back
    expression: variables.newOwners == variables.oldOwners || variables.handsOver || variables.givesBack
  - message: podberth may change no owner of a pod but its controller
    expression: variables.newOwners.filter(owner, !owner.?controller.orValue(false)) == variables.oldOwners.filter(owner, !owner.?controller.orValue(false))
  - message: podberth may change only the deletion cost of a pod and its annotations under podberth.dev/
    expression: '[dyn(object).metadata.?annotations.orValue({}), dyn(oldObject).metadata.?annotations.orValue({})].all(side, side.all(k, k.startsWith(''podberth.dev/'')
      || k == ''controller.kubernetes.io/pod-deletion-cost'' || dyn(object).metadata.?annotations.orValue({})[?k] == dyn(oldObject).metadata.?annotations.orValue({})[?k]))'
  - message: podberth may not set the deletion cost of a pod whose controller is neither a ReplicaSet nor a Deployment
    expression: variables.oldController in ['apps/v1 ReplicaSet', 'apps/v1 Deployment', ''] || !object.metadata.?annotations[?'controller.kubernetes.io/pod-deletion-cost'].hasValue()
      || object.metadata.?annotations[?'controller.kubernetes.io/pod-deletion-cost'] == oldObject.metadata.?annotations[?'controller.kubernetes.io/pod-deletion-cost']
  - message: podberth may change no metadata of a pod but its annotations and its controller
    expression: '[dyn(object).?metadata.orValue({}), dyn(oldObject).?metadata.orValue({})].all(side, side.all(k, k in [''annotations'', ''ownerReferences'', ''generation'',
      ''managedFields'', ''resourceVersion''] || dyn(object).?metadata.orValue({})[?k] == dyn(oldObject).?metadata.orValue({})[?k]))'
  - message: podberth may change the spec only of a pod that it holds
    expression: '''podberth.dev/placement'' in variables.gates || object.spec == oldObject.spec'
  - message: podberth may change only the nodeSelector, affinity, tolerations and schedulingGates of a pod
    expression: '[dyn(object).?spec.orValue({}), dyn(oldObject).?spec.orValue({})].all(side, side.all(k, k in [''nodeSelector'', ''affinity'', ''tolerations'', ''schedulingGates'']
      || dyn(object).?spec.orValue({})[?k] == dyn(oldObject).?spec.orValue({})[?k]))'
  - message: podberth may remove only its own scheduling gate
    expression: variables.gates.all(name, name == 'podberth.dev/placement' || object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == name))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podberth-daemonsets
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: podberth-daemonsets
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podberth-nodes
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: podberth-nodes
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podberth-pods
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: podberth-pods
  validationActions:
  - Deny
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podberth
  namespace: podberth-system
  labels:
    app.kubernetes.io/name: podberth
    app.kubernetes.io/instance: podberth
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 2
  revisionHistoryLimit: 3
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: podberth
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/instance: podberth
        app.kubernetes.io/name: podberth
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: podberth
      automountServiceAccountToken: true
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: operator
            app.kubernetes.io/name: podberth
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      containers:
      - name: podberth
        image: podberth:0.1.0
        imagePullPolicy: IfNotPresent
        terminationMessagePolicy: FallbackToLogsOnError
        env:
        - name: TMPDIR
          value: /dev/shm
        - name: PODBERTH_OWN_DEPLOYMENT
          value: 'true'
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 100m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        args:
        - run
        - --namespace=podberth-system
        - --webhook-service=podberth-webhook
        - --webhook-address=0.0.0.0:9443
        - --metrics-address=0.0.0.0:8080
        - --max-evictions-per-minute=60
        - --max-steered=100
        - --owner-groups=apps,batch,k8up.io,postgres-operator.crunchydata.com
        - --log-level=info
        - --log-format=json
        ports:
        - name: webhook
          containerPort: 9443
          protocol: TCP
        - name: metrics
          containerPort: 8080
          protocol: TCP
        startupProbe:
          httpGet:
            path: /healthz
            port: metrics
          periodSeconds: 5
          timeoutSeconds: 5
          failureThreshold: 60
        livenessProbe:
          httpGet:
            path: /healthz
            port: metrics
          periodSeconds: 10
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet:
            path: /readyz
            port: metrics
          periodSeconds: 5
          timeoutSeconds: 5
