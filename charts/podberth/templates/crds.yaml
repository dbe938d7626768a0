{{- if .Values.crds.install }}
# Written by scripts/generate_manifests.py. Do not edit.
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
        description: Puts pods of its own namespace where they must run, and keeps them there.
        type: object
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
                description: The pods that the policy is about. Every field given must hold, and {} is every pod in reach. No policy reaches mirror pods or podberth's
                  own.
                type: object
                properties:
                  podSelector:
                    description: Labels that the pod must have.
                    type: object
                    properties:
                      matchLabels:
                        description: Labels that must all be present with these values.
                        type: object
                        additionalProperties:
                          type: string
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          maxLength: 63
                        maxProperties: 64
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
                              description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                              type: array
                              items:
                                type: string
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                maxLength: 63
                              maxItems: 1000
                          x-kubernetes-validations:
                          - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                            message: needs at least one value when the operator is In or NotIn
                            fieldPath: .values
                          - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                            message: must be empty when the operator is Exists or DoesNotExist
                            fieldPath: .values
                        maxItems: 32
                  namespaceSelector:
                    description: Labels that the pod's namespace must have. Only a ClusterPlacementPolicy may give this, and it never reaches kube-system or kube-node-lease.
                    type: object
                    properties:
                      matchLabels:
                        description: Labels that must all be present with these values.
                        type: object
                        additionalProperties:
                          type: string
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          maxLength: 63
                        maxProperties: 64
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
                              description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                              type: array
                              items:
                                type: string
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                maxLength: 63
                              maxItems: 1000
                          x-kubernetes-validations:
                          - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                            message: needs at least one value when the operator is In or NotIn
                            fieldPath: .values
                          - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                            message: must be empty when the operator is Exists or DoesNotExist
                            fieldPath: .values
                        maxItems: 32
                  owners:
                    description: The pod needs one of these owners, up to five steps along its ownerReferences. podberth reads owners in the groups of the chart's
                      ownerGroups. Where the outcome depends on an owner that it cannot read, the policy is not applied to that pod, and its status says so. A DaemonSet
                      is reached only by an entry with its kind and name.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                      type: object
                      required:
                      - apiGroup
                      - kind
                      properties:
                        apiGroup:
                          description: The owner's API group, such as apps, batch or k8up.io; any version of it counts. The core group is "".
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?)$')
                            message: must be an API group without a version, such as apps or k8up.io, or empty for the core group
                        kind:
                          description: The owner's kind, such as CronJob.
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                          - rule: self.matches('^([A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?)$')
                            message: must be a kind such as CronJob
                        name:
                          description: The owner's exact name. Without it, any owner of this kind will do.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                          - rule: self.matches('^([^/%* ]+)$')
                            message: must be an object's name, without wildcards, '/' or spaces
                    minItems: 1
                    maxItems: 32
                x-kubernetes-validations:
                - rule: '!has(self.namespaceSelector)'
                  message: is only for a ClusterPlacementPolicy, since a PlacementPolicy reaches its own namespace alone
                  fieldPath: .namespaceSelector
              exclude:
                description: A pod that meets one of these entries is left alone. Every field of the entry must hold.
                type: array
                items:
                  description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                  type: object
                  properties:
                    podSelector:
                      description: Labels that the pod must have.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present with these values.
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            maxLength: 63
                          maxProperties: 64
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
                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                type: array
                                items:
                                  type: string
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                  maxLength: 63
                                maxItems: 1000
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                          maxItems: 32
                    namespaceSelector:
                      description: Labels that the pod's namespace must have. Only a ClusterPlacementPolicy may give this, and it never reaches kube-system or kube-node-lease.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present with these values.
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            maxLength: 63
                          maxProperties: 64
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
                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                type: array
                                items:
                                  type: string
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                  maxLength: 63
                                maxItems: 1000
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                          maxItems: 32
                    owners:
                      description: The pod needs one of these owners, up to five steps along its ownerReferences. podberth reads owners in the groups of the chart's
                        ownerGroups. Where the outcome depends on an owner that it cannot read, the policy is not applied to that pod, and its status says so. A DaemonSet
                        is reached only by an entry with its kind and name.
                      type: array
                      items:
                        description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                        type: object
                        required:
                        - apiGroup
                        - kind
                        properties:
                          apiGroup:
                            description: The owner's API group, such as apps, batch or k8up.io; any version of it counts. The core group is "".
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?)$')
                              message: must be an API group without a version, such as apps or k8up.io, or empty for the core group
                          kind:
                            description: The owner's kind, such as CronJob.
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                            - rule: self.matches('^([A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?)$')
                              message: must be a kind such as CronJob
                          name:
                            description: The owner's exact name. Without it, any owner of this kind will do.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                            - rule: self.matches('^([^/%* ]+)$')
                              message: must be an object's name, without wildcards, '/' or spaces
                      minItems: 1
                      maxItems: 32
                  x-kubernetes-validations:
                  - rule: '!has(self.namespaceSelector)'
                    message: is only for a ClusterPlacementPolicy, since a PlacementPolicy reaches its own namespace alone
                    fieldPath: .namespaceSelector
                  - rule: has(self.owners) || (has(self.podSelector) && (has(self.podSelector.matchLabels) && size(self.podSelector.matchLabels) > 0)) || (has(self.podSelector)
                      && (has(self.podSelector.matchExpressions) && size(self.podSelector.matchExpressions) > 0)) || (has(self.namespaceSelector) && (has(self.namespaceSelector.matchLabels)
                      && size(self.namespaceSelector.matchLabels) > 0)) || (has(self.namespaceSelector) && (has(self.namespaceSelector.matchExpressions) && size(self.namespaceSelector.matchExpressions)
                      > 0))
                    message: needs owners or a selector that is not empty, or it would exclude every pod
                maxItems: 16
              priority:
                description: The order among the policies that match a pod. Cluster policies come before namespaced ones; within each, the higher priority comes first,
                  and then the name decides.
                type: integer
                format: int32
                minimum: -2147483648
                maximum: 2147483647
                default: 0
              mode:
                description: DryRun changes nothing, and reports in Events what the policy would do.
                type: string
                enum:
                - Active
                - DryRun
                maxLength: 63
                default: Active
              place:
                description: Rules that are added to a pod when it is created, by every policy that matches. They are added even if no node meets them today, so a
                  pool can scale up from zero. Running pods are not changed.
                type: object
                properties:
                  nodeSelector:
                    description: Labels that the node must have. Where two give one key, the pod's own value wins, then the policies in order.
                    type: object
                    additionalProperties:
                      type: string
                      pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                      maxLength: 63
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                        && (k == '' || k.indexOf('/') <= 253))
                      message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                        or digit at both ends'
                      messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                        ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                        && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                  affinity:
                    description: 'Affinity in Kubernetes'' own shape. The pod''s own affinity must hold as well, so this never loosens it. Required node terms are
                      crossed: (a or b) under (c or d) becomes ac, ad, bc or bd. The rest is appended.'
                    type: object
                    properties:
                      nodeAffinity:
                        description: Rules about the node's own labels and name.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: 'The nodes that the pod may run on. Its own terms must hold too: (a or b) with (c or d) gives ac, ad, bc or bd.'
                            type: object
                            required:
                            - nodeSelectorTerms
                            properties:
                              nodeSelectorTerms:
                                description: Alternatives, of which a node must meet one.
                                type: array
                                items:
                                  description: All of its requirements must hold. An empty term matches no node.
                                  type: object
                                  properties:
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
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
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label. Gt and Lt take one quoted number.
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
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
                                      maxItems: 32
                                    matchFields:
                                      description: Requirements on the node's name, all of which must hold.
                                      type: array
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
                                            description: In names the node to run on, and NotIn one to avoid.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            maxLength: 63
                                          values:
                                            description: Exactly one node name.
                                            type: array
                                            items:
                                              type: string
                                              maxLength: 253
                                              x-kubernetes-validations:
                                              - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                                                message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                                            minItems: 1
                                            maxItems: 1
                                      maxItems: 32
                                  x-kubernetes-validations:
                                  - rule: (has(self.matchExpressions) && size(self.matchExpressions) > 0) || (has(self.matchFields) && size(self.matchFields) > 0)
                                    message: needs matchExpressions or matchFields, since an empty term matches no node
                                maxItems: 16
                                minItems: 1
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Preferences that the scheduler weighs. They are added to the pod's own.
                            type: array
                            items:
                              description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                              type: object
                              required:
                              - weight
                              - preference
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                preference:
                                  description: The nodes that are preferred.
                                  type: object
                                  properties:
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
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
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label. Gt and Lt take one quoted number.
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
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
                                      maxItems: 32
                                    matchFields:
                                      description: Requirements on the node's name, all of which must hold.
                                      type: array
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
                                            description: In names the node to run on, and NotIn one to avoid.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            maxLength: 63
                                          values:
                                            description: Exactly one node name.
                                            type: array
                                            items:
                                              type: string
                                              maxLength: 253
                                              x-kubernetes-validations:
                                              - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                                                message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                                            minItems: 1
                                            maxItems: 1
                                      maxItems: 32
                                  x-kubernetes-validations:
                                  - rule: (has(self.matchExpressions) && size(self.matchExpressions) > 0) || (has(self.matchFields) && size(self.matchFields) > 0)
                                    message: needs matchExpressions or matchFields, since an empty term matches no node
                            maxItems: 16
                      podAffinity:
                        description: Run in a domain where certain other pods run.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Terms that must all hold. They are added to the pod's own.
                            type: array
                            items:
                              description: A set of pods, and the domain within which another pod counts as beside them.
                              type: object
                              required:
                              - topologyKey
                              properties:
                                topologyKey:
                                  description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                labelSelector:
                                  description: The pods meant. An empty selector means all pods, and an absent one none.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      additionalProperties:
                                        type: string
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        maxLength: 63
                                      maxProperties: 64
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                      maxItems: 32
                                namespaces:
                                  description: Namespaces to look in, besides those of namespaceSelector. With neither, it is the pod's own.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                    maxLength: 63
                                  maxItems: 256
                                namespaceSelector:
                                  description: Namespaces to look in, by their labels. An empty selector means all of them.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      additionalProperties:
                                        type: string
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        maxLength: 63
                                      maxProperties: 64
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                      maxItems: 32
                                matchLabelKeys:
                                  description: Labels whose values the other pods must share. This needs Kubernetes 1.31.
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                mismatchLabelKeys:
                                  description: Labels whose values the other pods must not share. This needs Kubernetes 1.31.
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  maxItems: 16
                                  x-kubernetes-list-type: set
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
                            maxItems: 16
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Preferences that the scheduler weighs. They are added to the pod's own.
                            type: array
                            items:
                              description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                              type: object
                              required:
                              - weight
                              - podAffinityTerm
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                podAffinityTerm:
                                  description: The other pods, and the domain that they are looked for in.
                                  type: object
                                  required:
                                  - topologyKey
                                  properties:
                                    topologyKey:
                                      description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                      type: string
                                      maxLength: 317
                                      x-kubernetes-validations:
                                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (self == '' || self.indexOf('/') <= 253)
                                        message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                          a letter or digit at both ends'
                                    labelSelector:
                                      description: The pods meant. An empty selector means all pods, and an absent one none.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          additionalProperties:
                                            type: string
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            maxLength: 63
                                          maxProperties: 64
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
                                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                                type: array
                                                items:
                                                  type: string
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                                  maxLength: 63
                                                maxItems: 1000
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                          maxItems: 32
                                    namespaces:
                                      description: Namespaces to look in, besides those of namespaceSelector. With neither, it is the pod's own.
                                      type: array
                                      items:
                                        type: string
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                        maxLength: 63
                                      maxItems: 256
                                    namespaceSelector:
                                      description: Namespaces to look in, by their labels. An empty selector means all of them.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          additionalProperties:
                                            type: string
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            maxLength: 63
                                          maxProperties: 64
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
                                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                                type: array
                                                items:
                                                  type: string
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                                  maxLength: 63
                                                maxItems: 1000
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                          maxItems: 32
                                    matchLabelKeys:
                                      description: Labels whose values the other pods must share. This needs Kubernetes 1.31.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                    mismatchLabelKeys:
                                      description: Labels whose values the other pods must not share. This needs Kubernetes 1.31.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                      maxItems: 16
                                      x-kubernetes-list-type: set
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
                            maxItems: 16
                      podAntiAffinity:
                        description: Stay out of the domains where certain other pods run.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Terms that must all hold. They are added to the pod's own.
                            type: array
                            items:
                              description: A set of pods, and the domain within which another pod counts as beside them.
                              type: object
                              required:
                              - topologyKey
                              properties:
                                topologyKey:
                                  description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                labelSelector:
                                  description: The pods meant. An empty selector means all pods, and an absent one none.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      additionalProperties:
                                        type: string
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        maxLength: 63
                                      maxProperties: 64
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                      maxItems: 32
                                namespaces:
                                  description: Namespaces to look in, besides those of namespaceSelector. With neither, it is the pod's own.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                    maxLength: 63
                                  maxItems: 256
                                namespaceSelector:
                                  description: Namespaces to look in, by their labels. An empty selector means all of them.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      additionalProperties:
                                        type: string
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        maxLength: 63
                                      maxProperties: 64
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                      maxItems: 32
                                matchLabelKeys:
                                  description: Labels whose values the other pods must share. This needs Kubernetes 1.31.
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                mismatchLabelKeys:
                                  description: Labels whose values the other pods must not share. This needs Kubernetes 1.31.
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  maxItems: 16
                                  x-kubernetes-list-type: set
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
                            maxItems: 16
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Preferences that the scheduler weighs. They are added to the pod's own.
                            type: array
                            items:
                              description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                              type: object
                              required:
                              - weight
                              - podAffinityTerm
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                podAffinityTerm:
                                  description: The other pods, and the domain that they are looked for in.
                                  type: object
                                  required:
                                  - topologyKey
                                  properties:
                                    topologyKey:
                                      description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                      type: string
                                      maxLength: 317
                                      x-kubernetes-validations:
                                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (self == '' || self.indexOf('/') <= 253)
                                        message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                          a letter or digit at both ends'
                                    labelSelector:
                                      description: The pods meant. An empty selector means all pods, and an absent one none.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          additionalProperties:
                                            type: string
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            maxLength: 63
                                          maxProperties: 64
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
                                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                                type: array
                                                items:
                                                  type: string
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                                  maxLength: 63
                                                maxItems: 1000
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                          maxItems: 32
                                    namespaces:
                                      description: Namespaces to look in, besides those of namespaceSelector. With neither, it is the pod's own.
                                      type: array
                                      items:
                                        type: string
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                        maxLength: 63
                                      maxItems: 256
                                    namespaceSelector:
                                      description: Namespaces to look in, by their labels. An empty selector means all of them.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          additionalProperties:
                                            type: string
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            maxLength: 63
                                          maxProperties: 64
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
                                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                                type: array
                                                items:
                                                  type: string
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                                  maxLength: 63
                                                maxItems: 1000
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                          maxItems: 32
                                    matchLabelKeys:
                                      description: Labels whose values the other pods must share. This needs Kubernetes 1.31.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                    mismatchLabelKeys:
                                      description: Labels whose values the other pods must not share. This needs Kubernetes 1.31.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                      maxItems: 16
                                      x-kubernetes-list-type: set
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
                            maxItems: 16
                  tolerations:
                    description: Tolerations in Kubernetes' own shape. They are added to the pod's own. One that has tolerationSeconds, or names node.kubernetes.io/not-ready
                      or node.kubernetes.io/unreachable, replaces Kubernetes' default of 300 seconds for the taint. Any other time that the pod gives itself wins.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                      type: object
                      properties:
                        key:
                          description: The taint's key. An empty key, with the operator Exists, means every key.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^((([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be empty or a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                        operator:
                          description: Equal, the default, compares the value. Exists takes any.
                          type: string
                          enum:
                          - Equal
                          - Exists
                          maxLength: 63
                        value:
                          description: The taint's value, for the operator Equal.
                          type: string
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          maxLength: 63
                        effect:
                          description: The taint's effect. An empty one means every effect.
                          type: string
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          - ''
                          maxLength: 63
                        tolerationSeconds:
                          description: How long the pod may stay once a NoExecute taint appears. Without it, the pod stays for ever.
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
                    maxItems: 64
                  topologySpreadConstraints:
                    description: Constraints in Kubernetes' own shape. Each is added, unless the pod has one with the same topologyKey and whenUnsatisfiable.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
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
                          description: DoNotSchedule makes the constraint a requirement, and ScheduleAnyway a preference.
                          type: string
                          enum:
                          - DoNotSchedule
                          - ScheduleAnyway
                          maxLength: 63
                        labelSelector:
                          description: The pods to count, in the pod's namespace. Without a selector, none is counted.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that must all be present with these values.
                              type: object
                              additionalProperties:
                                type: string
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                maxLength: 63
                              maxProperties: 64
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
                                    description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                    type: array
                                    items:
                                      type: string
                                      pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      maxLength: 63
                                    maxItems: 1000
                                x-kubernetes-validations:
                                - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                  message: needs at least one value when the operator is In or NotIn
                                  fieldPath: .values
                                - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                  message: must be empty when the operator is Exists or DoesNotExist
                                  fieldPath: .values
                              maxItems: 32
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
                        matchLabelKeys:
                          description: Count only the pods that share this pod's values of these labels.
                          type: array
                          items:
                            type: string
                            maxLength: 317
                            x-kubernetes-validations:
                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                && (self == '' || self.indexOf('/') <= 253)
                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                                or digit at both ends'
                          maxItems: 16
                          x-kubernetes-list-type: set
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
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - topologyKey
                    - whenUnsatisfiable
                  priorityClassName:
                    description: The PriorityClass for a pod that names none, or has the global default. A class that does not exist is skipped. Only a ClusterPlacementPolicy
                      may name a system-* class.
                    type: string
                    maxLength: 253
                    x-kubernetes-validations:
                    - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                      message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                    - rule: '!self.startsWith(''system-'')'
                      message: may name a system-* class only in a ClusterPlacementPolicy
                  followVolumes:
                    description: Run on the node where the pod's ReadWriteOnce claims are in use. A claim is in use by a bound pod that has not finished, a Running
                      one before a terminating one, and that pod's generic ephemeral volumes count too. ReadWriteMany and ReadOnlyMany claims tie a pod to nothing.
                    type: boolean
                    default: true
                  follow:
                    description: Run beside another pod of the same namespace. Of several policies with follow, the first counts.
                    type: object
                    required:
                    - podSelector
                    properties:
                      podSelector:
                        description: Labels that the other pod must have. Among several, a Ready one comes first, then the oldest, then the name.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present with these values.
                            type: object
                            additionalProperties:
                              type: string
                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              maxLength: 63
                            maxProperties: 64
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
                                  description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                    maxLength: 63
                                  maxItems: 1000
                              x-kubernetes-validations:
                              - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                message: needs at least one value when the operator is In or NotIn
                                fieldPath: .values
                              - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                message: must be empty when the operator is Exists or DoesNotExist
                                fieldPath: .values
                            maxItems: 32
                      matchLabelKeys:
                        description: Labels whose values both pods must share. A pod that lacks one of them matches nothing.
                        type: array
                        items:
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                        maxItems: 16
                        x-kubernetes-list-type: set
                      topologyKey:
                        description: The node label whose value both pods' nodes must share. The default pins the pod to the other pod's node. Another key, such as
                          the zone, adds node affinity for that value beside the policy's other rules.
                        type: string
                        maxLength: 317
                        default: kubernetes.io/hostname
                        x-kubernetes-validations:
                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                            && (self == '' || self.indexOf('/') <= 253)
                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter or
                            digit at both ends'
                  inheritFrom:
                    description: 'Take the nodeSelector, node affinity and tolerations of another pod of the same namespace. Its pin is left out, and so is what Kubernetes
                      added: a daemon''s tolerations, and those for a RuntimeClass or a device. A daemon gives the node rules of its DaemonSet and of the policies
                      that steer it. If it tolerates every taint, the pod tolerates those that nodes have now, except for cordons, drains and node conditions.'
                    type: object
                    required:
                    - podSelector
                    properties:
                      podSelector:
                        description: Labels that the other pod must have. Among several, a Ready one comes first, then the oldest, then the name.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present with these values.
                            type: object
                            additionalProperties:
                              type: string
                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              maxLength: 63
                            maxProperties: 64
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
                                  description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                    maxLength: 63
                                  maxItems: 1000
                              x-kubernetes-validations:
                              - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                message: needs at least one value when the operator is In or NotIn
                                fieldPath: .values
                              - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                message: must be empty when the operator is Exists or DoesNotExist
                                fieldPath: .values
                            maxItems: 32
                      matchLabelKeys:
                        description: Labels whose values both pods must share. A pod that lacks one of them matches nothing.
                        type: array
                        items:
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                        maxItems: 16
                        x-kubernetes-list-type: set
                  wait:
                    description: The longest that a scheduling gate holds a new pod while its volume or the other pod settles, counted from its creation. More than
                      24h counts as 24h. The pod is then released with the policy's rules, and with no pin to what it waited for. A pod with a nodeName is never held,
                      and other gates are left alone. With pools, this is also how long a pod stays Pending in its pool before its replica falls back to another.
                    type: string
                    maxLength: 32
                    default: 2m
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  pools:
                    description: Split each workload over these pools of nodes, which are filled in order. Of several policies with pools, the first counts.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: The name by which messages and the pod's annotation podberth.dev/pool call it.
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                          - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                            message: must be a name of at most 63 lower-case letters, digits or '-'
                        replicas:
                          description: 'How many of a workload''s replicas run here: a number, or a percentage that is rounded up. The last pool takes the rest, whatever
                            this says.'
                          x-kubernetes-int-or-string: true
                          maxLength: 8
                          x-kubernetes-validations:
                          - rule: 'type(self) == int ? self >= 0 && self < 2147483648 : (self == ''100%'' || self.matches(''^[0-9]+%'') && self.endsWith(''%'') &&
                              (size(self) == 2 || size(self) == 3 && !self.startsWith(''0'') && !self.endsWith(''%%'')))'
                            message: must be a number of replicas, or a percentage from "0%" to "100%"
                        nodeSelector:
                          description: Labels that its nodes have.
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            maxLength: 63
                          maxProperties: 64
                          x-kubernetes-validations:
                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (k == '' || k.indexOf('/') <= 253))
                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                              or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                        matchExpressions:
                          description: Further requirements on its nodes' labels, such as that the label of spot nodes does not exist.
                          type: array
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
                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                type: array
                                items:
                                  type: string
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                  maxLength: 63
                                maxItems: 1000
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                          maxItems: 8
                        tolerations:
                          description: Tolerations that only the pods of this pool get.
                          type: array
                          items:
                            description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                            type: object
                            properties:
                              key:
                                description: The taint's key. An empty key, with the operator Exists, means every key.
                                type: string
                                maxLength: 317
                                x-kubernetes-validations:
                                - rule: self.matches('^((([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$')
                                    && (self == '' || self.indexOf('/') <= 253)
                                  message: 'must be empty or a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                    with a letter or digit at both ends'
                              operator:
                                description: Equal, the default, compares the value. Exists takes any.
                                type: string
                                enum:
                                - Equal
                                - Exists
                                maxLength: 63
                              value:
                                description: The taint's value, for the operator Equal.
                                type: string
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                maxLength: 63
                              effect:
                                description: The taint's effect. An empty one means every effect.
                                type: string
                                enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                                - ''
                                maxLength: 63
                              tolerationSeconds:
                                description: How long the pod may stay once a NoExecute taint appears. Without it, the pod stays for ever.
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
                          maxItems: 16
                        fallback:
                          description: Whether a replica runs in another pool once its pod has been Pending here for `wait`.
                          type: boolean
                          default: true
                    minItems: 2
                    maxItems: 8
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-validations:
                    - rule: 'self.map(p, has(p.replicas) && type(p.replicas) == string && (p.replicas == ''100%'' || p.replicas.matches(''^[0-9]+%'') && p.replicas.endsWith(''%'')
                        && (size(p.replicas) == 2 || size(p.replicas) == 3 && !p.replicas.startsWith(''0'') && !p.replicas.endsWith(''%%''))) ? int(p.replicas.substring(0,
                        size(p.replicas) - 1)) : 0).sum() <= 100'
                      message: has percentages that add up to more than 100%
                    - rule: size(self) == 0 || self.filter(p, !has(p.replicas)).all(p, p.name == self[size(self) - 1].name)
                      message: has a pool after the one that takes the rest; give replicas to every pool but the last
                  onConflict:
                    description: 'What happens to a pod that is tied to a node which fails this policy''s node rules. Yield leaves those rules out, except for kubernetes.io/os
                      and kubernetes.io/arch. Keep applies them: a pod that a volume ties then stays Pending, and one that follows another loses its pin. Node rules
                      that contradict the pod''s own or an earlier policy''s yield or stay in the same way, but of two values for one nodeSelector key the first always
                      counts.'
                    type: string
                    enum:
                    - Yield
                    - Keep
                    maxLength: 63
                    default: Yield
              enforce:
                description: Move a running pod whose node no longer meets its rules, within its disruption budgets. Each rule comes from the first Active policy
                  that matches and lists it, with that policy's settings.
                type: object
                properties:
                  after:
                    description: How long a pod waits before it moves, counted from when it first could. Keep it longer than relabelling a pool takes. The pod's podberth.dev/enforce-after
                      annotation overrides it, and Cordon and Drain do not wait.
                    type: string
                    maxLength: 32
                    default: 30s
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  evict:
                    description: 'IfReplaceable moves only a pod that a controller will replace and that fits another node. Always evicts a pod that breaks a required
                      rule even with nowhere to go, whatever method and protect say: a bare pod is lost, and a Job loses a retry. The pod''s podberth.dev/enforce
                      annotation overrides it.'
                    type: string
                    enum:
                    - IfReplaceable
                    - Always
                    maxLength: 63
                    default: IfReplaceable
                  rules:
                    description: 'The rules to enforce. The first four are the pod''s own required rules. Policy is what the policies would require of the pod today,
                      and Taints is an untolerated NoSchedule taint (see ignoreTaints). Drain holds anyone''s eviction of the pod until its replacement is Ready.
                      Cordon (a cordoned node) moves a pod only by a surge. So do these, unless method is Evict: Pools (the split of place.pools), TopologySpread
                      (beyond maxSkew), Preferences (preferred affinity), Duplicates (replicas that share a zone or node for no reason) and Load (a hot node).'
                    type: array
                    items:
                      type: string
                      enum:
                      - Drain
                      - NodeSelector
                      - NodeAffinity
                      - PodAffinity
                      - PodAntiAffinity
                      - Taints
                      - Policy
                      - Cordon
                      - Pools
                      - TopologySpread
                      - Preferences
                      - Duplicates
                      - Load
                      maxLength: 63
                    minItems: 1
                    maxItems: 13
                    default:
                    - NodeSelector
                    - NodeAffinity
                    - PodAffinity
                    - PodAntiAffinity
                    - Policy
                    x-kubernetes-validations:
                    - rule: self.all(each, self.exists_one(other, other == each))
                      message: must not have a duplicate
                  load:
                    description: When a node is hot, for the rule Load.
                    type: object
                    properties:
                      cpu:
                        description: A node is hot above this percentage of its allocatable CPU. A pod moves only to one that stays 10 below.
                        type: integer
                        format: int32
                        minimum: 11
                        maximum: 100
                        default: 80
                      memory:
                        description: The same for memory.
                        type: integer
                        format: int32
                        minimum: 11
                        maximum: 100
                        default: 80
                      by:
                        description: Requests adds up what the node's pods ask for. Usage reads the metrics API, and without it nothing moves.
                        type: string
                        enum:
                        - Requests
                        - Usage
                        maxLength: 63
                        default: Requests
                      window:
                        description: By Usage, a node is hot once it has been so for three quarters of this time. More than 1h counts as 1h.
                        type: string
                        maxLength: 32
                        default: 3m
                        x-kubernetes-validations:
                        - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                          message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  method:
                    description: Surge starts the replacement first, which only a Deployment or an Argo Rollout allows, and holds any other pod. Evict removes the
                      pod first. Auto surges where it can, and otherwise evicts for a required rule. Evict is refused if the only rules are Cordon and Drain.
                    type: string
                    enum:
                    - Auto
                    - Surge
                    - Evict
                    maxLength: 63
                    default: Auto
                  timeout:
                    description: How long a surge waits for its replacement to be Ready. The surge is then undone, and the old pod stays; a held eviction is carried
                      out instead. Zero is refused if pods can move only by a surge.
                    type: string
                    maxLength: 32
                    default: 10m
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  scaleUp:
                    description: For a required rule, Cordon or Pools, surge although no node has room, so that an autoscaler adds one. Drain always does.
                    type: boolean
                    default: false
                  protect:
                    description: 'Pods that stay, unless their own podberth.dev/enforce annotation says otherwise. A list replaces the default. DoNotDisrupt holds
                      a pod with karpenter.sh/do-not-disrupt, cluster-autoscaler.kubernetes.io/safe-to-evict: "false" or descheduler.alpha.kubernetes.io/prefer-no-eviction.
                      LocalData holds one with a writable hostPath, also behind a claim, or with an emptyDir on disk that is not scratch space. LastReplica holds
                      one with no Ready sibling that method Auto would evict first, Claims one with a PersistentVolumeClaim, and Critical one with a system-*-critical
                      priority class. LocalStorage holds one with any emptyDir or hostPath, as the descheduler does. Default: ["DoNotDisrupt", "LocalData", "LastReplica"]'
                    type: array
                    items:
                      type: string
                      enum:
                      - DoNotDisrupt
                      - LocalData
                      - LastReplica
                      - Claims
                      - Critical
                      - LocalStorage
                      maxLength: 63
                    maxItems: 6
                    x-kubernetes-validations:
                    - rule: self.all(each, self.exists_one(other, other == each))
                      message: must not have a duplicate
                  ignoreTaints:
                    description: 'Keys of taints that the rule Taints passes over; example.com/* stands for every key with that prefix. They add to the built-in ones:
                      those of Kubernetes, of autoscalers, and of network and storage agents that are starting.'
                    type: array
                    items:
                      type: string
                      maxLength: 317
                      x-kubernetes-validations:
                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?|[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/[*])$')
                          && (self == '' || self.indexOf('/') <= 253)
                        message: must be a taint's key without its value or effect, or a prefix such as example.com/*
                    maxItems: 32
                    x-kubernetes-list-type: set
                  windows:
                    description: Moves start only inside one of these maintenance windows. Without any, they start at any time.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                      type: object
                      required:
                      - start
                      - end
                      properties:
                        days:
                          description: The days on which the window opens. Without them, it opens every day.
                          type: array
                          items:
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
                          minItems: 1
                          maxItems: 7
                          x-kubernetes-list-type: set
                        start:
                          description: When the window opens. Put it in quotes, since YAML may read 22:00 as a number.
                          type: string
                          maxLength: 5
                          x-kubernetes-validations:
                          - rule: self.matches('^(([01][0-9]|2[0-3]):[0-5][0-9])$')
                            message: must be a time of day from "00:00" to "23:59"
                        end:
                          description: When the window closes. If this is not later than start, it closes on the next day.
                          type: string
                          maxLength: 5
                          x-kubernetes-validations:
                          - rule: self.matches('^(([01][0-9]|2[0-3]):[0-5][0-9])$')
                            message: must be a time of day from "00:00" to "23:59"
                        timeZone:
                          description: The IANA time zone of days, start and end, such as Europe/Zurich. The wall clock counts, so an hour that daylight saving skips
                            is skipped, and one that it repeats is open twice.
                          type: string
                          pattern: ^([A-Z][-+A-Za-z0-9_/]*)$
                          maxLength: 64
                          default: UTC
                          x-kubernetes-validations:
                          - rule: self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0
                            message: must be a time zone of the IANA database, such as Europe/Zurich or UTC
                    maxItems: 16
                x-kubernetes-validations:
                - rule: self.method != 'Evict' || !self.rules.all(r, r in ['Drain', 'Cordon']) || (oldSelf.hasValue() && self == oldSelf.value())
                  optionalOldSelf: true
                  message: must not be Evict when every rule moves pods only by a surge (Drain, Cordon), since nothing could move; use Auto
                  fieldPath: .method
                - rule: self.timeout.matches('[1-9]') || self.method == 'Evict' || ((self.method == 'Auto' || self.evict == 'Always') && self.rules.exists(r, r in
                    ['NodeAffinity', 'NodeSelector', 'PodAffinity', 'PodAntiAffinity', 'Policy', 'Taints'])) || (oldSelf.hasValue() && self == oldSelf.value())
                  optionalOldSelf: true
                  message: must be more than zero when pods can move only by a surge, since each would be undone at once; allow the time that a pod needs to become
                    Ready
                  fieldPath: .timeout
            x-kubernetes-validations:
            - rule: has(self.place) || has(self.enforce)
              message: needs place or enforce
          status:
            description: What podberth last saw. Only the operator writes it.
            type: object
            properties:
              observedGeneration:
                description: The metadata.generation that this status describes.
                type: integer
                format: int64
                minimum: 0
              matchedPods:
                description: How many existing pods the policy matches, finished ones included.
                type: integer
                format: int64
                minimum: 0
              violations:
                description: How many bound pods the policy would place elsewhere, or break a rule that it enforces.
                type: integer
                format: int64
                minimum: 0
              conditions:
                description: For an Active policy with place, Ready means that the API server was seen to call the webhook with the current configuration. Pods created
                  after `kubectl wait --for=condition=Ready` are therefore placed. LimitExceeded is present while a limit keeps some of the rules from a pod or DaemonSet,
                  and names one of them. RulesOverridden is present while another policy supplies one of its rules for some pod. SplitUnmet is present while a workload
                  cannot fill one of its pools, with the reason RulesConflict or NoRoom.
                type: array
                items:
                  description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                  type: object
                  required:
                  - type
                  - status
                  properties:
                    type:
                      description: The aspect. Ready says whether the policy works as written.
                      type: string
                    status:
                      description: Whether the condition holds.
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      maxLength: 63
                    reason:
                      description: The cause, as one CamelCase word. A policy that is Ready is Active or DryRun. One that is not has WebhookUnavailable (the API server
                        cannot call the webhook), OwnerUnreadable (add the owner's group and resource to the chart's ownerGroups), PriorityClassNotFound (the rest
                        applies), CannotMove (no move can succeed under its enforce, and the rest applies), MetricsUnavailable (Load by Usage moves nothing, and the
                        rest applies) or Invalid (it does nothing).
                      type: string
                    message:
                      description: The cause and the way out, in a sentence.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that the condition describes.
                      type: integer
                      format: int64
                      minimum: 0
                    lastTransitionTime:
                      description: When the status last flipped.
                      type: string
                      format: date-time
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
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
        description: Puts pods where they must run, and keeps them there, in every namespace but kube-system and kube-node-lease.
        type: object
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
                description: The pods that the policy is about. Every field given must hold, and {} is every pod in reach. No policy reaches mirror pods or podberth's
                  own.
                type: object
                properties:
                  podSelector:
                    description: Labels that the pod must have.
                    type: object
                    properties:
                      matchLabels:
                        description: Labels that must all be present with these values.
                        type: object
                        additionalProperties:
                          type: string
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          maxLength: 63
                        maxProperties: 64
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
                              description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                              type: array
                              items:
                                type: string
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                maxLength: 63
                              maxItems: 1000
                          x-kubernetes-validations:
                          - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                            message: needs at least one value when the operator is In or NotIn
                            fieldPath: .values
                          - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                            message: must be empty when the operator is Exists or DoesNotExist
                            fieldPath: .values
                        maxItems: 32
                  namespaceSelector:
                    description: Labels that the pod's namespace must have. Only a ClusterPlacementPolicy may give this, and it never reaches kube-system or kube-node-lease.
                    type: object
                    properties:
                      matchLabels:
                        description: Labels that must all be present with these values.
                        type: object
                        additionalProperties:
                          type: string
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          maxLength: 63
                        maxProperties: 64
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
                              description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                              type: array
                              items:
                                type: string
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                maxLength: 63
                              maxItems: 1000
                          x-kubernetes-validations:
                          - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                            message: needs at least one value when the operator is In or NotIn
                            fieldPath: .values
                          - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                            message: must be empty when the operator is Exists or DoesNotExist
                            fieldPath: .values
                        maxItems: 32
                  owners:
                    description: The pod needs one of these owners, up to five steps along its ownerReferences. podberth reads owners in the groups of the chart's
                      ownerGroups. Where the outcome depends on an owner that it cannot read, the policy is not applied to that pod, and its status says so. A DaemonSet
                      is reached only by an entry with its kind and name.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                      type: object
                      required:
                      - apiGroup
                      - kind
                      properties:
                        apiGroup:
                          description: The owner's API group, such as apps, batch or k8up.io; any version of it counts. The core group is "".
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?)$')
                            message: must be an API group without a version, such as apps or k8up.io, or empty for the core group
                        kind:
                          description: The owner's kind, such as CronJob.
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                          - rule: self.matches('^([A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?)$')
                            message: must be a kind such as CronJob
                        name:
                          description: The owner's exact name. Without it, any owner of this kind will do.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                          - rule: self.matches('^([^/%* ]+)$')
                            message: must be an object's name, without wildcards, '/' or spaces
                    minItems: 1
                    maxItems: 32
              exclude:
                description: A pod that meets one of these entries is left alone. Every field of the entry must hold.
                type: array
                items:
                  description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                  type: object
                  properties:
                    podSelector:
                      description: Labels that the pod must have.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present with these values.
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            maxLength: 63
                          maxProperties: 64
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
                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                type: array
                                items:
                                  type: string
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                  maxLength: 63
                                maxItems: 1000
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                          maxItems: 32
                    namespaceSelector:
                      description: Labels that the pod's namespace must have. Only a ClusterPlacementPolicy may give this, and it never reaches kube-system or kube-node-lease.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present with these values.
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            maxLength: 63
                          maxProperties: 64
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
                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                type: array
                                items:
                                  type: string
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                  maxLength: 63
                                maxItems: 1000
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                          maxItems: 32
                    owners:
                      description: The pod needs one of these owners, up to five steps along its ownerReferences. podberth reads owners in the groups of the chart's
                        ownerGroups. Where the outcome depends on an owner that it cannot read, the policy is not applied to that pod, and its status says so. A DaemonSet
                        is reached only by an entry with its kind and name.
                      type: array
                      items:
                        description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                        type: object
                        required:
                        - apiGroup
                        - kind
                        properties:
                          apiGroup:
                            description: The owner's API group, such as apps, batch or k8up.io; any version of it counts. The core group is "".
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?)$')
                              message: must be an API group without a version, such as apps or k8up.io, or empty for the core group
                          kind:
                            description: The owner's kind, such as CronJob.
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                            - rule: self.matches('^([A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?)$')
                              message: must be a kind such as CronJob
                          name:
                            description: The owner's exact name. Without it, any owner of this kind will do.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                            - rule: self.matches('^([^/%* ]+)$')
                              message: must be an object's name, without wildcards, '/' or spaces
                      minItems: 1
                      maxItems: 32
                  x-kubernetes-validations:
                  - rule: has(self.owners) || (has(self.podSelector) && (has(self.podSelector.matchLabels) && size(self.podSelector.matchLabels) > 0)) || (has(self.podSelector)
                      && (has(self.podSelector.matchExpressions) && size(self.podSelector.matchExpressions) > 0)) || (has(self.namespaceSelector) && (has(self.namespaceSelector.matchLabels)
                      && size(self.namespaceSelector.matchLabels) > 0)) || (has(self.namespaceSelector) && (has(self.namespaceSelector.matchExpressions) && size(self.namespaceSelector.matchExpressions)
                      > 0))
                    message: needs owners or a selector that is not empty, or it would exclude every pod
                maxItems: 16
              priority:
                description: The order among the policies that match a pod. Cluster policies come before namespaced ones; within each, the higher priority comes first,
                  and then the name decides.
                type: integer
                format: int32
                minimum: -2147483648
                maximum: 2147483647
                default: 0
              mode:
                description: DryRun changes nothing, and reports in Events what the policy would do.
                type: string
                enum:
                - Active
                - DryRun
                maxLength: 63
                default: Active
              place:
                description: Rules that are added to a pod when it is created, by every policy that matches. They are added even if no node meets them today, so a
                  pool can scale up from zero. Running pods are not changed.
                type: object
                properties:
                  nodeSelector:
                    description: Labels that the node must have. Where two give one key, the pod's own value wins, then the policies in order.
                    type: object
                    additionalProperties:
                      type: string
                      pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                      maxLength: 63
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                        && (k == '' || k.indexOf('/') <= 253))
                      message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                        or digit at both ends'
                      messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or
                        ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                        && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                  affinity:
                    description: 'Affinity in Kubernetes'' own shape. The pod''s own affinity must hold as well, so this never loosens it. Required node terms are
                      crossed: (a or b) under (c or d) becomes ac, ad, bc or bd. The rest is appended.'
                    type: object
                    properties:
                      nodeAffinity:
                        description: Rules about the node's own labels and name.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: 'The nodes that the pod may run on. Its own terms must hold too: (a or b) with (c or d) gives ac, ad, bc or bd.'
                            type: object
                            required:
                            - nodeSelectorTerms
                            properties:
                              nodeSelectorTerms:
                                description: Alternatives, of which a node must meet one.
                                type: array
                                items:
                                  description: All of its requirements must hold. An empty term matches no node.
                                  type: object
                                  properties:
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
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
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label. Gt and Lt take one quoted number.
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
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
                                      maxItems: 32
                                    matchFields:
                                      description: Requirements on the node's name, all of which must hold.
                                      type: array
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
                                            description: In names the node to run on, and NotIn one to avoid.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            maxLength: 63
                                          values:
                                            description: Exactly one node name.
                                            type: array
                                            items:
                                              type: string
                                              maxLength: 253
                                              x-kubernetes-validations:
                                              - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                                                message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                                            minItems: 1
                                            maxItems: 1
                                      maxItems: 32
                                  x-kubernetes-validations:
                                  - rule: (has(self.matchExpressions) && size(self.matchExpressions) > 0) || (has(self.matchFields) && size(self.matchFields) > 0)
                                    message: needs matchExpressions or matchFields, since an empty term matches no node
                                maxItems: 16
                                minItems: 1
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Preferences that the scheduler weighs. They are added to the pod's own.
                            type: array
                            items:
                              description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                              type: object
                              required:
                              - weight
                              - preference
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                preference:
                                  description: The nodes that are preferred.
                                  type: object
                                  properties:
                                    matchExpressions:
                                      description: Requirements on labels, all of which must hold.
                                      type: array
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
                                            description: How the label is tested. NotIn and DoesNotExist hold for a missing label. Gt and Lt take one quoted number.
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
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
                                      maxItems: 32
                                    matchFields:
                                      description: Requirements on the node's name, all of which must hold.
                                      type: array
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
                                            description: In names the node to run on, and NotIn one to avoid.
                                            type: string
                                            enum:
                                            - In
                                            - NotIn
                                            maxLength: 63
                                          values:
                                            description: Exactly one node name.
                                            type: array
                                            items:
                                              type: string
                                              maxLength: 253
                                              x-kubernetes-validations:
                                              - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                                                message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                                            minItems: 1
                                            maxItems: 1
                                      maxItems: 32
                                  x-kubernetes-validations:
                                  - rule: (has(self.matchExpressions) && size(self.matchExpressions) > 0) || (has(self.matchFields) && size(self.matchFields) > 0)
                                    message: needs matchExpressions or matchFields, since an empty term matches no node
                            maxItems: 16
                      podAffinity:
                        description: Run in a domain where certain other pods run.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Terms that must all hold. They are added to the pod's own.
                            type: array
                            items:
                              description: A set of pods, and the domain within which another pod counts as beside them.
                              type: object
                              required:
                              - topologyKey
                              properties:
                                topologyKey:
                                  description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                labelSelector:
                                  description: The pods meant. An empty selector means all pods, and an absent one none.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      additionalProperties:
                                        type: string
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        maxLength: 63
                                      maxProperties: 64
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                      maxItems: 32
                                namespaces:
                                  description: Namespaces to look in, besides those of namespaceSelector. With neither, it is the pod's own.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                    maxLength: 63
                                  maxItems: 256
                                namespaceSelector:
                                  description: Namespaces to look in, by their labels. An empty selector means all of them.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      additionalProperties:
                                        type: string
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        maxLength: 63
                                      maxProperties: 64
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                      maxItems: 32
                                matchLabelKeys:
                                  description: Labels whose values the other pods must share. This needs Kubernetes 1.31.
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                mismatchLabelKeys:
                                  description: Labels whose values the other pods must not share. This needs Kubernetes 1.31.
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  maxItems: 16
                                  x-kubernetes-list-type: set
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
                            maxItems: 16
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Preferences that the scheduler weighs. They are added to the pod's own.
                            type: array
                            items:
                              description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                              type: object
                              required:
                              - weight
                              - podAffinityTerm
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                podAffinityTerm:
                                  description: The other pods, and the domain that they are looked for in.
                                  type: object
                                  required:
                                  - topologyKey
                                  properties:
                                    topologyKey:
                                      description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                      type: string
                                      maxLength: 317
                                      x-kubernetes-validations:
                                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (self == '' || self.indexOf('/') <= 253)
                                        message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                          a letter or digit at both ends'
                                    labelSelector:
                                      description: The pods meant. An empty selector means all pods, and an absent one none.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          additionalProperties:
                                            type: string
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            maxLength: 63
                                          maxProperties: 64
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
                                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                                type: array
                                                items:
                                                  type: string
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                                  maxLength: 63
                                                maxItems: 1000
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                          maxItems: 32
                                    namespaces:
                                      description: Namespaces to look in, besides those of namespaceSelector. With neither, it is the pod's own.
                                      type: array
                                      items:
                                        type: string
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                        maxLength: 63
                                      maxItems: 256
                                    namespaceSelector:
                                      description: Namespaces to look in, by their labels. An empty selector means all of them.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          additionalProperties:
                                            type: string
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            maxLength: 63
                                          maxProperties: 64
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
                                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                                type: array
                                                items:
                                                  type: string
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                                  maxLength: 63
                                                maxItems: 1000
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                          maxItems: 32
                                    matchLabelKeys:
                                      description: Labels whose values the other pods must share. This needs Kubernetes 1.31.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                    mismatchLabelKeys:
                                      description: Labels whose values the other pods must not share. This needs Kubernetes 1.31.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                      maxItems: 16
                                      x-kubernetes-list-type: set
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
                            maxItems: 16
                      podAntiAffinity:
                        description: Stay out of the domains where certain other pods run.
                        type: object
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Terms that must all hold. They are added to the pod's own.
                            type: array
                            items:
                              description: A set of pods, and the domain within which another pod counts as beside them.
                              type: object
                              required:
                              - topologyKey
                              properties:
                                topologyKey:
                                  description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                  type: string
                                  maxLength: 317
                                  x-kubernetes-validations:
                                  - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                      && (self == '' || self.indexOf('/') <= 253)
                                    message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                      a letter or digit at both ends'
                                labelSelector:
                                  description: The pods meant. An empty selector means all pods, and an absent one none.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      additionalProperties:
                                        type: string
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        maxLength: 63
                                      maxProperties: 64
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                      maxItems: 32
                                namespaces:
                                  description: Namespaces to look in, besides those of namespaceSelector. With neither, it is the pod's own.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                    maxLength: 63
                                  maxItems: 256
                                namespaceSelector:
                                  description: Namespaces to look in, by their labels. An empty selector means all of them.
                                  type: object
                                  properties:
                                    matchLabels:
                                      description: Labels that must all be present with these values.
                                      type: object
                                      additionalProperties:
                                        type: string
                                        pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                        maxLength: 63
                                      maxProperties: 64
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
                                            description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                            type: array
                                            items:
                                              type: string
                                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                              maxLength: 63
                                            maxItems: 1000
                                        x-kubernetes-validations:
                                        - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                          message: needs at least one value when the operator is In or NotIn
                                          fieldPath: .values
                                        - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                          message: must be empty when the operator is Exists or DoesNotExist
                                          fieldPath: .values
                                      maxItems: 32
                                matchLabelKeys:
                                  description: Labels whose values the other pods must share. This needs Kubernetes 1.31.
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  maxItems: 16
                                  x-kubernetes-list-type: set
                                mismatchLabelKeys:
                                  description: Labels whose values the other pods must not share. This needs Kubernetes 1.31.
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                    - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                        && (self == '' || self.indexOf('/') <= 253)
                                      message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                        a letter or digit at both ends'
                                  maxItems: 16
                                  x-kubernetes-list-type: set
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
                            maxItems: 16
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Preferences that the scheduler weighs. They are added to the pod's own.
                            type: array
                            items:
                              description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                              type: object
                              required:
                              - weight
                              - podAffinityTerm
                              properties:
                                weight:
                                  description: How much the term counts in the scheduler's score.
                                  type: integer
                                  format: int32
                                  minimum: 1
                                  maximum: 100
                                podAffinityTerm:
                                  description: The other pods, and the domain that they are looked for in.
                                  type: object
                                  required:
                                  - topologyKey
                                  properties:
                                    topologyKey:
                                      description: The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.
                                      type: string
                                      maxLength: 317
                                      x-kubernetes-validations:
                                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                          && (self == '' || self.indexOf('/') <= 253)
                                        message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                                          a letter or digit at both ends'
                                    labelSelector:
                                      description: The pods meant. An empty selector means all pods, and an absent one none.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          additionalProperties:
                                            type: string
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            maxLength: 63
                                          maxProperties: 64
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
                                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                                type: array
                                                items:
                                                  type: string
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                                  maxLength: 63
                                                maxItems: 1000
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                          maxItems: 32
                                    namespaces:
                                      description: Namespaces to look in, besides those of namespaceSelector. With neither, it is the pod's own.
                                      type: array
                                      items:
                                        type: string
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                                        maxLength: 63
                                      maxItems: 256
                                    namespaceSelector:
                                      description: Namespaces to look in, by their labels. An empty selector means all of them.
                                      type: object
                                      properties:
                                        matchLabels:
                                          description: Labels that must all be present with these values.
                                          type: object
                                          additionalProperties:
                                            type: string
                                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                            maxLength: 63
                                          maxProperties: 64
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
                                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                                type: array
                                                items:
                                                  type: string
                                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                                  maxLength: 63
                                                maxItems: 1000
                                            x-kubernetes-validations:
                                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                              message: needs at least one value when the operator is In or NotIn
                                              fieldPath: .values
                                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                              message: must be empty when the operator is Exists or DoesNotExist
                                              fieldPath: .values
                                          maxItems: 32
                                    matchLabelKeys:
                                      description: Labels whose values the other pods must share. This needs Kubernetes 1.31.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                      maxItems: 16
                                      x-kubernetes-list-type: set
                                    mismatchLabelKeys:
                                      description: Labels whose values the other pods must not share. This needs Kubernetes 1.31.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 317
                                        x-kubernetes-validations:
                                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                            && (self == '' || self.indexOf('/') <= 253)
                                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                            with a letter or digit at both ends'
                                      maxItems: 16
                                      x-kubernetes-list-type: set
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
                            maxItems: 16
                  tolerations:
                    description: Tolerations in Kubernetes' own shape. They are added to the pod's own. One that has tolerationSeconds, or names node.kubernetes.io/not-ready
                      or node.kubernetes.io/unreachable, replaces Kubernetes' default of 300 seconds for the taint. Any other time that the pod gives itself wins.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                      type: object
                      properties:
                        key:
                          description: The taint's key. An empty key, with the operator Exists, means every key.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^((([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be empty or a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                        operator:
                          description: Equal, the default, compares the value. Exists takes any.
                          type: string
                          enum:
                          - Equal
                          - Exists
                          maxLength: 63
                        value:
                          description: The taint's value, for the operator Equal.
                          type: string
                          pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                          maxLength: 63
                        effect:
                          description: The taint's effect. An empty one means every effect.
                          type: string
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          - ''
                          maxLength: 63
                        tolerationSeconds:
                          description: How long the pod may stay once a NoExecute taint appears. Without it, the pod stays for ever.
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
                    maxItems: 64
                  topologySpreadConstraints:
                    description: Constraints in Kubernetes' own shape. Each is added, unless the pod has one with the same topologyKey and whenUnsatisfiable.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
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
                          description: DoNotSchedule makes the constraint a requirement, and ScheduleAnyway a preference.
                          type: string
                          enum:
                          - DoNotSchedule
                          - ScheduleAnyway
                          maxLength: 63
                        labelSelector:
                          description: The pods to count, in the pod's namespace. Without a selector, none is counted.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that must all be present with these values.
                              type: object
                              additionalProperties:
                                type: string
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                maxLength: 63
                              maxProperties: 64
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
                                    description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                    type: array
                                    items:
                                      type: string
                                      pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      maxLength: 63
                                    maxItems: 1000
                                x-kubernetes-validations:
                                - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                  message: needs at least one value when the operator is In or NotIn
                                  fieldPath: .values
                                - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                  message: must be empty when the operator is Exists or DoesNotExist
                                  fieldPath: .values
                              maxItems: 32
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
                        matchLabelKeys:
                          description: Count only the pods that share this pod's values of these labels.
                          type: array
                          items:
                            type: string
                            maxLength: 317
                            x-kubernetes-validations:
                            - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                                && (self == '' || self.indexOf('/') <= 253)
                              message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                                or digit at both ends'
                          maxItems: 16
                          x-kubernetes-list-type: set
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
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - topologyKey
                    - whenUnsatisfiable
                  priorityClassName:
                    description: The PriorityClass for a pod that names none, or has the global default. A class that does not exist is skipped. Only a ClusterPlacementPolicy
                      may name a system-* class.
                    type: string
                    maxLength: 253
                    x-kubernetes-validations:
                    - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                      message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                  followVolumes:
                    description: Run on the node where the pod's ReadWriteOnce claims are in use. A claim is in use by a bound pod that has not finished, a Running
                      one before a terminating one, and that pod's generic ephemeral volumes count too. ReadWriteMany and ReadOnlyMany claims tie a pod to nothing.
                    type: boolean
                    default: true
                  follow:
                    description: Run beside another pod of the same namespace. Of several policies with follow, the first counts.
                    type: object
                    required:
                    - podSelector
                    properties:
                      podSelector:
                        description: Labels that the other pod must have. Among several, a Ready one comes first, then the oldest, then the name.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present with these values.
                            type: object
                            additionalProperties:
                              type: string
                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              maxLength: 63
                            maxProperties: 64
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
                                  description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                    maxLength: 63
                                  maxItems: 1000
                              x-kubernetes-validations:
                              - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                message: needs at least one value when the operator is In or NotIn
                                fieldPath: .values
                              - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                message: must be empty when the operator is Exists or DoesNotExist
                                fieldPath: .values
                            maxItems: 32
                      matchLabelKeys:
                        description: Labels whose values both pods must share. A pod that lacks one of them matches nothing.
                        type: array
                        items:
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                        maxItems: 16
                        x-kubernetes-list-type: set
                      topologyKey:
                        description: The node label whose value both pods' nodes must share. The default pins the pod to the other pod's node. Another key, such as
                          the zone, adds node affinity for that value beside the policy's other rules.
                        type: string
                        maxLength: 317
                        default: kubernetes.io/hostname
                        x-kubernetes-validations:
                        - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                            && (self == '' || self.indexOf('/') <= 253)
                          message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter or
                            digit at both ends'
                  inheritFrom:
                    description: 'Take the nodeSelector, node affinity and tolerations of another pod of the same namespace. Its pin is left out, and so is what Kubernetes
                      added: a daemon''s tolerations, and those for a RuntimeClass or a device. A daemon gives the node rules of its DaemonSet and of the policies
                      that steer it. If it tolerates every taint, the pod tolerates those that nodes have now, except for cordons, drains and node conditions.'
                    type: object
                    required:
                    - podSelector
                    properties:
                      podSelector:
                        description: Labels that the other pod must have. Among several, a Ready one comes first, then the oldest, then the name.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present with these values.
                            type: object
                            additionalProperties:
                              type: string
                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              maxLength: 63
                            maxProperties: 64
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
                                  description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                    maxLength: 63
                                  maxItems: 1000
                              x-kubernetes-validations:
                              - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                message: needs at least one value when the operator is In or NotIn
                                fieldPath: .values
                              - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                message: must be empty when the operator is Exists or DoesNotExist
                                fieldPath: .values
                            maxItems: 32
                      matchLabelKeys:
                        description: Labels whose values both pods must share. A pod that lacks one of them matches nothing.
                        type: array
                        items:
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                          - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (self == '' || self.indexOf('/') <= 253)
                            message: 'must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with a letter
                              or digit at both ends'
                        maxItems: 16
                        x-kubernetes-list-type: set
                  wait:
                    description: The longest that a scheduling gate holds a new pod while its volume or the other pod settles, counted from its creation. More than
                      24h counts as 24h. The pod is then released with the policy's rules, and with no pin to what it waited for. A pod with a nodeName is never held,
                      and other gates are left alone. With pools, this is also how long a pod stays Pending in its pool before its replica falls back to another.
                    type: string
                    maxLength: 32
                    default: 2m
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  pools:
                    description: Split each workload over these pools of nodes, which are filled in order. Of several policies with pools, the first counts.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: The name by which messages and the pod's annotation podberth.dev/pool call it.
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                          - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                            message: must be a name of at most 63 lower-case letters, digits or '-'
                        replicas:
                          description: 'How many of a workload''s replicas run here: a number, or a percentage that is rounded up. The last pool takes the rest, whatever
                            this says.'
                          x-kubernetes-int-or-string: true
                          maxLength: 8
                          x-kubernetes-validations:
                          - rule: 'type(self) == int ? self >= 0 && self < 2147483648 : (self == ''100%'' || self.matches(''^[0-9]+%'') && self.endsWith(''%'') &&
                              (size(self) == 2 || size(self) == 3 && !self.startsWith(''0'') && !self.endsWith(''%%'')))'
                            message: must be a number of replicas, or a percentage from "0%" to "100%"
                        nodeSelector:
                          description: Labels that its nodes have.
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            maxLength: 63
                          maxProperties: 64
                          x-kubernetes-validations:
                          - rule: self.all(k, k.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$')
                              && (k == '' || k.indexOf('/') <= 253))
                            message: 'every key must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'', with
                              a letter or digit at both ends'
                            messageExpression: '"the key ''%s'' must be a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_''
                              or ''.'', with a letter or digit at both ends".format([self.filter(k, !(k.matches(''^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$'')
                              && (k == '''' || k.indexOf(''/'') <= 253)))[0]])'
                        matchExpressions:
                          description: Further requirements on its nodes' labels, such as that the label of spot nodes does not exist.
                          type: array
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
                                description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                type: array
                                items:
                                  type: string
                                  pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                  maxLength: 63
                                maxItems: 1000
                            x-kubernetes-validations:
                            - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                              message: needs at least one value when the operator is In or NotIn
                              fieldPath: .values
                            - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                              message: must be empty when the operator is Exists or DoesNotExist
                              fieldPath: .values
                          maxItems: 8
                        tolerations:
                          description: Tolerations that only the pods of this pool get.
                          type: array
                          items:
                            description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                            type: object
                            properties:
                              key:
                                description: The taint's key. An empty key, with the operator Exists, means every key.
                                type: string
                                maxLength: 317
                                x-kubernetes-validations:
                                - rule: self.matches('^((([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$')
                                    && (self == '' || self.indexOf('/') <= 253)
                                  message: 'must be empty or a label key: an optional DNS prefix and ''/'', then at most 63 letters, digits, ''-'', ''_'' or ''.'',
                                    with a letter or digit at both ends'
                              operator:
                                description: Equal, the default, compares the value. Exists takes any.
                                type: string
                                enum:
                                - Equal
                                - Exists
                                maxLength: 63
                              value:
                                description: The taint's value, for the operator Equal.
                                type: string
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                maxLength: 63
                              effect:
                                description: The taint's effect. An empty one means every effect.
                                type: string
                                enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                                - ''
                                maxLength: 63
                              tolerationSeconds:
                                description: How long the pod may stay once a NoExecute taint appears. Without it, the pod stays for ever.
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
                          maxItems: 16
                        fallback:
                          description: Whether a replica runs in another pool once its pod has been Pending here for `wait`.
                          type: boolean
                          default: true
                    minItems: 2
                    maxItems: 8
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-validations:
                    - rule: 'self.map(p, has(p.replicas) && type(p.replicas) == string && (p.replicas == ''100%'' || p.replicas.matches(''^[0-9]+%'') && p.replicas.endsWith(''%'')
                        && (size(p.replicas) == 2 || size(p.replicas) == 3 && !p.replicas.startsWith(''0'') && !p.replicas.endsWith(''%%''))) ? int(p.replicas.substring(0,
                        size(p.replicas) - 1)) : 0).sum() <= 100'
                      message: has percentages that add up to more than 100%
                    - rule: size(self) == 0 || self.filter(p, !has(p.replicas)).all(p, p.name == self[size(self) - 1].name)
                      message: has a pool after the one that takes the rest; give replicas to every pool but the last
                  onConflict:
                    description: 'What happens to a pod that is tied to a node which fails this policy''s node rules. Yield leaves those rules out, except for kubernetes.io/os
                      and kubernetes.io/arch. Keep applies them: a pod that a volume ties then stays Pending, and one that follows another loses its pin. Node rules
                      that contradict the pod''s own or an earlier policy''s yield or stay in the same way, but of two values for one nodeSelector key the first always
                      counts.'
                    type: string
                    enum:
                    - Yield
                    - Keep
                    maxLength: 63
                    default: Yield
              enforce:
                description: Move a running pod whose node no longer meets its rules, within its disruption budgets. Each rule comes from the first Active policy
                  that matches and lists it, with that policy's settings.
                type: object
                properties:
                  after:
                    description: How long a pod waits before it moves, counted from when it first could. Keep it longer than relabelling a pool takes. The pod's podberth.dev/enforce-after
                      annotation overrides it, and Cordon and Drain do not wait.
                    type: string
                    maxLength: 32
                    default: 30s
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  evict:
                    description: 'IfReplaceable moves only a pod that a controller will replace and that fits another node. Always evicts a pod that breaks a required
                      rule even with nowhere to go, whatever method and protect say: a bare pod is lost, and a Job loses a retry. The pod''s podberth.dev/enforce
                      annotation overrides it.'
                    type: string
                    enum:
                    - IfReplaceable
                    - Always
                    maxLength: 63
                    default: IfReplaceable
                  rules:
                    description: 'The rules to enforce. The first four are the pod''s own required rules. Policy is what the policies would require of the pod today,
                      and Taints is an untolerated NoSchedule taint (see ignoreTaints). Drain holds anyone''s eviction of the pod until its replacement is Ready.
                      Cordon (a cordoned node) moves a pod only by a surge. So do these, unless method is Evict: Pools (the split of place.pools), TopologySpread
                      (beyond maxSkew), Preferences (preferred affinity), Duplicates (replicas that share a zone or node for no reason) and Load (a hot node).'
                    type: array
                    items:
                      type: string
                      enum:
                      - Drain
                      - NodeSelector
                      - NodeAffinity
                      - PodAffinity
                      - PodAntiAffinity
                      - Taints
                      - Policy
                      - Cordon
                      - Pools
                      - TopologySpread
                      - Preferences
                      - Duplicates
                      - Load
                      maxLength: 63
                    minItems: 1
                    maxItems: 13
                    default:
                    - NodeSelector
                    - NodeAffinity
                    - PodAffinity
                    - PodAntiAffinity
                    - Policy
                    x-kubernetes-validations:
                    - rule: self.all(each, self.exists_one(other, other == each))
                      message: must not have a duplicate
                  load:
                    description: When a node is hot, for the rule Load.
                    type: object
                    properties:
                      cpu:
                        description: A node is hot above this percentage of its allocatable CPU. A pod moves only to one that stays 10 below.
                        type: integer
                        format: int32
                        minimum: 11
                        maximum: 100
                        default: 80
                      memory:
                        description: The same for memory.
                        type: integer
                        format: int32
                        minimum: 11
                        maximum: 100
                        default: 80
                      by:
                        description: Requests adds up what the node's pods ask for. Usage reads the metrics API, and without it nothing moves.
                        type: string
                        enum:
                        - Requests
                        - Usage
                        maxLength: 63
                        default: Requests
                      window:
                        description: By Usage, a node is hot once it has been so for three quarters of this time. More than 1h counts as 1h.
                        type: string
                        maxLength: 32
                        default: 3m
                        x-kubernetes-validations:
                        - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                          message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  method:
                    description: Surge starts the replacement first, which only a Deployment or an Argo Rollout allows, and holds any other pod. Evict removes the
                      pod first. Auto surges where it can, and otherwise evicts for a required rule. Evict is refused if the only rules are Cordon and Drain.
                    type: string
                    enum:
                    - Auto
                    - Surge
                    - Evict
                    maxLength: 63
                    default: Auto
                  timeout:
                    description: How long a surge waits for its replacement to be Ready. The surge is then undone, and the old pod stays; a held eviction is carried
                      out instead. Zero is refused if pods can move only by a surge.
                    type: string
                    maxLength: 32
                    default: 10m
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
                  scaleUp:
                    description: For a required rule, Cordon or Pools, surge although no node has room, so that an autoscaler adds one. Drain always does.
                    type: boolean
                    default: false
                  protect:
                    description: 'Pods that stay, unless their own podberth.dev/enforce annotation says otherwise. A list replaces the default. DoNotDisrupt holds
                      a pod with karpenter.sh/do-not-disrupt, cluster-autoscaler.kubernetes.io/safe-to-evict: "false" or descheduler.alpha.kubernetes.io/prefer-no-eviction.
                      LocalData holds one with a writable hostPath, also behind a claim, or with an emptyDir on disk that is not scratch space. LastReplica holds
                      one with no Ready sibling that method Auto would evict first, Claims one with a PersistentVolumeClaim, and Critical one with a system-*-critical
                      priority class. LocalStorage holds one with any emptyDir or hostPath, as the descheduler does. Default: ["DoNotDisrupt", "LocalData", "LastReplica"]'
                    type: array
                    items:
                      type: string
                      enum:
                      - DoNotDisrupt
                      - LocalData
                      - LastReplica
                      - Claims
                      - Critical
                      - LocalStorage
                      maxLength: 63
                    maxItems: 6
                    x-kubernetes-validations:
                    - rule: self.all(each, self.exists_one(other, other == each))
                      message: must not have a duplicate
                  ignoreTaints:
                    description: 'Keys of taints that the rule Taints passes over; example.com/* stands for every key with that prefix. They add to the built-in ones:
                      those of Kubernetes, of autoscalers, and of network and storage agents that are starting.'
                    type: array
                    items:
                      type: string
                      maxLength: 317
                      x-kubernetes-validations:
                      - rule: self.matches('^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?|[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/[*])$')
                          && (self == '' || self.indexOf('/') <= 253)
                        message: must be a taint's key without its value or effect, or a prefix such as example.com/*
                    maxItems: 32
                    x-kubernetes-list-type: set
                  windows:
                    description: Moves start only inside one of these maintenance windows. Without any, they start at any time.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                      type: object
                      required:
                      - start
                      - end
                      properties:
                        days:
                          description: The days on which the window opens. Without them, it opens every day.
                          type: array
                          items:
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
                          minItems: 1
                          maxItems: 7
                          x-kubernetes-list-type: set
                        start:
                          description: When the window opens. Put it in quotes, since YAML may read 22:00 as a number.
                          type: string
                          maxLength: 5
                          x-kubernetes-validations:
                          - rule: self.matches('^(([01][0-9]|2[0-3]):[0-5][0-9])$')
                            message: must be a time of day from "00:00" to "23:59"
                        end:
                          description: When the window closes. If this is not later than start, it closes on the next day.
                          type: string
                          maxLength: 5
                          x-kubernetes-validations:
                          - rule: self.matches('^(([01][0-9]|2[0-3]):[0-5][0-9])$')
                            message: must be a time of day from "00:00" to "23:59"
                        timeZone:
                          description: The IANA time zone of days, start and end, such as Europe/Zurich. The wall clock counts, so an hour that daylight saving skips
                            is skipped, and one that it repeats is open twice.
                          type: string
                          pattern: ^([A-Z][-+A-Za-z0-9_/]*)$
                          maxLength: 64
                          default: UTC
                          x-kubernetes-validations:
                          - rule: self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0
                            message: must be a time zone of the IANA database, such as Europe/Zurich or UTC
                    maxItems: 16
                x-kubernetes-validations:
                - rule: self.method != 'Evict' || !self.rules.all(r, r in ['Drain', 'Cordon']) || (oldSelf.hasValue() && self == oldSelf.value())
                  optionalOldSelf: true
                  message: must not be Evict when every rule moves pods only by a surge (Drain, Cordon), since nothing could move; use Auto
                  fieldPath: .method
                - rule: self.timeout.matches('[1-9]') || self.method == 'Evict' || ((self.method == 'Auto' || self.evict == 'Always') && self.rules.exists(r, r in
                    ['NodeAffinity', 'NodeSelector', 'PodAffinity', 'PodAntiAffinity', 'Policy', 'Taints'])) || (oldSelf.hasValue() && self == oldSelf.value())
                  optionalOldSelf: true
                  message: must be more than zero when pods can move only by a surge, since each would be undone at once; allow the time that a pod needs to become
                    Ready
                  fieldPath: .timeout
            x-kubernetes-validations:
            - rule: has(self.place) || has(self.enforce)
              message: needs place or enforce
          status:
            description: What podberth last saw. Only the operator writes it.
            type: object
            properties:
              observedGeneration:
                description: The metadata.generation that this status describes.
                type: integer
                format: int64
                minimum: 0
              matchedPods:
                description: How many existing pods the policy matches, finished ones included.
                type: integer
                format: int64
                minimum: 0
              violations:
                description: How many bound pods the policy would place elsewhere, or break a rule that it enforces.
                type: integer
                format: int64
                minimum: 0
              conditions:
                description: For an Active policy with place, Ready means that the API server was seen to call the webhook with the current configuration. Pods created
                  after `kubectl wait --for=condition=Ready` are therefore placed. LimitExceeded is present while a limit keeps some of the rules from a pod or DaemonSet,
                  and names one of them. RulesOverridden is present while another policy supplies one of its rules for some pod. SplitUnmet is present while a workload
                  cannot fill one of its pools, with the reason RulesConflict or NoRoom.
                type: array
                items:
                  description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                  type: object
                  required:
                  - type
                  - status
                  properties:
                    type:
                      description: The aspect. Ready says whether the policy works as written.
                      type: string
                    status:
                      description: Whether the condition holds.
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      maxLength: 63
                    reason:
                      description: The cause, as one CamelCase word. A policy that is Ready is Active or DryRun. One that is not has WebhookUnavailable (the API server
                        cannot call the webhook), OwnerUnreadable (add the owner's group and resource to the chart's ownerGroups), PriorityClassNotFound (the rest
                        applies), CannotMove (no move can succeed under its enforce, and the rest applies), MetricsUnavailable (Load by Usage moves nothing, and the
                        rest applies) or Invalid (it does nothing).
                      type: string
                    message:
                      description: The cause and the way out, in a sentence.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that the condition describes.
                      type: integer
                      format: int64
                      minimum: 0
                    lastTransitionTime:
                      description: When the status last flipped.
                      type: string
                      format: date-time
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podmoves.podberth.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: podberth.dev
  names:
    kind: PodMove
    listKind: PodMoveList
    plural: podmoves
    singular: podmove
    shortNames:
    - pmv
    categories:
    - podberth
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Workload
      type: string
      jsonPath: .spec.workload.name
    - name: Pod
      type: string
      jsonPath: .spec.pod
    - name: From
      type: string
      jsonPath: .spec.from
    - name: To
      type: string
      jsonPath: .status.to
    - name: Rule
      type: string
      jsonPath: .spec.rule
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Method
      type: string
      jsonPath: .spec.method
      priority: 1
    - name: Requested By
      type: string
      jsonPath: .spec.requestedBy
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    schema:
      openAPIV3Schema:
        description: The record of one move of one pod. Create one with spec.pod to ask for a move; podberth fills in the rest.
        type: object
        properties:
          apiVersion:
            type: string
            description: podberth.dev/v1alpha1
          kind:
            type: string
            description: PodMove
          metadata:
            type: object
          spec:
            description: What was asked for, and what podberth decided before it touched the pod.
            type: object
            properties:
              pod:
                description: The name of the pod that leaves. It is all that a request needs.
                type: string
              podUid:
                description: The uid of that pod. A request that gives it is not carried out on a later pod of the same name.
                type: string
              request:
                description: How a person wants the pod moved.
                type: object
                properties:
                  to:
                    description: Where the replacement must run. Without it, any node but the pod's own will do.
                    type: object
                    properties:
                      name:
                        description: The name of one node.
                        type: string
                      selector:
                        description: The labels of any number of nodes.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present with these values.
                            type: object
                            additionalProperties:
                              type: string
                              pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                              maxLength: 63
                            maxProperties: 64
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
                                  description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                    maxLength: 63
                                  maxItems: 1000
                              x-kubernetes-validations:
                              - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                message: needs at least one value when the operator is In or NotIn
                                fieldPath: .values
                              - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                message: must be empty when the operator is Exists or DoesNotExist
                                fieldPath: .values
                            maxItems: 32
                    x-kubernetes-validations:
                    - rule: has(self.name) != has(self.selector)
                      message: needs either a name or a selector
                  notTo:
                    description: Further nodes on which the replacement must not run.
                    type: array
                    items:
                      description: An immutable piece of an API object, which encodes back to the JSON that it came from.
                      type: object
                      properties:
                        name:
                          description: The name of one node.
                          type: string
                        selector:
                          description: The labels of any number of nodes.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that must all be present with these values.
                              type: object
                              additionalProperties:
                                type: string
                                pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                maxLength: 63
                              maxProperties: 64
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
                                    description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                                    type: array
                                    items:
                                      type: string
                                      pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                                      maxLength: 63
                                    maxItems: 1000
                                x-kubernetes-validations:
                                - rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values) && size(self.values) > 0)'
                                  message: needs at least one value when the operator is In or NotIn
                                  fieldPath: .values
                                - rule: '!(self.operator in [''Exists'', ''DoesNotExist'']) || !(has(self.values) && size(self.values) > 0)'
                                  message: must be empty when the operator is Exists or DoesNotExist
                                  fieldPath: .values
                              maxItems: 32
                      x-kubernetes-validations:
                      - rule: has(self.name) != has(self.selector)
                        message: needs either a name or a selector
                    maxItems: 64
                  evict:
                    description: 'Evict the pod first if its replacement cannot start first. Default: false'
                    type: boolean
                  force:
                    description: 'Move it although `protect` would hold it. Never, a pause and disruption budgets still hold it. Default: false'
                    type: boolean
                  timeout:
                    description: 'How long the move may wait to begin. The surge then has this long too, or its policy''s timeout if longer. Default: "10m"'
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      message: must be a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0
              controller:
                description: The controller that makes the replacement.
                type: object
                properties:
                  apiVersion:
                    description: The API group and version of the owner.
                    type: string
                  kind:
                    description: Its kind.
                    type: string
                  name:
                    description: Its name.
                    type: string
                  uid:
                    description: Its uid.
                    type: string
                  controller:
                    description: Whether it is the controller of what it owns.
                    type: boolean
                    default: false
              workload:
                description: The topmost controller of the pod.
                type: object
                properties:
                  apiVersion:
                    description: The API group and version of the owner.
                    type: string
                  kind:
                    description: Its kind.
                    type: string
                  name:
                    description: Its name.
                    type: string
                  uid:
                    description: Its uid.
                    type: string
                  controller:
                    description: Whether it is the controller of what it owns.
                    type: boolean
                    default: false
              from:
                description: The node that the pod leaves.
                type: string
              rule:
                description: The first rule that calls for the move, or Request.
                type: string
              reason:
                description: Why the pod moves, in words.
                type: string
              method:
                description: Surge starts the replacement first. Evict evicts first.
                type: string
                enum:
                - Surge
                - Evict
                maxLength: 63
              whyNotSurge:
                description: Why the pod is evicted first. It is absent under Always, which asks for that.
                type: string
              mode:
                description: IfReplaceable or Always.
                type: string
              policy:
                description: The policy that enforces the rule. It is absent if an annotation does.
                type: string
              startedAt:
                description: When the move began.
                type: string
                format: date-time
              deadline:
                description: When a surge that has not finished is undone, and a held eviction is let through.
                type: string
                format: date-time
              requestedBy:
                description: The user or service account that asked for the pod to leave. It is absent if only a rule calls for the move. Whoever writes a request
                  can name only themselves.
                type: string
              eviction:
                description: Someone else's eviction, which podberth holds and then carries out.
                type: object
                properties:
                  requestedAt:
                    description: When podberth first refused it.
                    type: string
                    format: date-time
                  gracePeriodSeconds:
                    description: The grace period that it asked for. It is absent if the pod's own applies.
                    type: integer
              readyPods:
                description: How many pods of the controller were Ready at the start.
                type: integer
                default: 0
              templateDigest:
                description: A digest of the pod template at the start. A surge is undone if the template changes.
                type: string
              direction:
                description: The nodes that the controller's new pods are made to prefer while the move is surging.
                type: object
                properties:
                  matchExpressions:
                    description: Requirements on labels, all of which must hold.
                    type: array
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
                          description: How the label is tested. NotIn and DoesNotExist hold for a missing label. Gt and Lt take one quoted number.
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
                          description: At least one value for In and NotIn, and none for Exists and DoesNotExist.
                          type: array
                          items:
                            type: string
                            pattern: ^(([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?)$
                            maxLength: 63
                          maxItems: 1000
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
                    maxItems: 32
                  matchFields:
                    description: Requirements on the node's name, all of which must hold.
                    type: array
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
                          description: In names the node to run on, and NotIn one to avoid.
                          type: string
                          enum:
                          - In
                          - NotIn
                          maxLength: 63
                        values:
                          description: Exactly one node name.
                          type: array
                          items:
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                            - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$')
                              message: must be a name of at most 253 lower-case letters, digits, '-' or '.'
                          minItems: 1
                          maxItems: 1
                    maxItems: 32
                x-kubernetes-validations:
                - rule: (has(self.matchExpressions) && size(self.matchExpressions) > 0) || (has(self.matchFields) && size(self.matchFields) > 0)
                  message: needs matchExpressions or matchFields, since an empty term matches no node
              wave:
                description: 'For an optional rule: the number of its wave. The moves of one wave run side by side.'
                type: integer
                default: 0
              repeats:
                description: How many moves in a row led to this pod. Back-off counts them.
                type: integer
                default: 0
              failures:
                description: How many moves of the workload in a row mended nothing before this one. Back-off counts them.
                type: integer
                default: 0
          status:
            description: How far the move has come.
            type: object
            required:
            - phase
            properties:
              phase:
                description: Pending, Surging, Evicting and Replacing are open. Succeeded, Undone, Cancelled and Failed are final.
                type: string
                enum:
                - Pending
                - Surging
                - Evicting
                - Replacing
                - Succeeded
                - Undone
                - Cancelled
                - Failed
                maxLength: 63
              to:
                description: The node that the replacement got.
                type: string
              replacement:
                description: The name of the replacement.
                type: string
              replacementUid:
                description: The uid of the replacement.
                type: string
              message:
                description: What the move waits for, or why it ended.
                type: string
              undoing:
                description: Whether the old pod is being given back to its ReplicaSet.
                type: boolean
                default: false
              releasedAt:
                description: When podberth stopped holding the eviction, if that was before a replacement was Ready.
                type: string
                format: date-time
              mended:
                description: Whether the move mended the breach. It is absent if the move was stopped, which causes no back-off.
                type: boolean
              finishedAt:
                description: When the move ended.
                type: string
                format: date-time
{{- end }}
