apiVersion: v2
name: podberth
description: Puts pods where they must run, and keeps them there
type: application
version: 0.3.0
appVersion: "0.3.0"
# The -0 admits the suffixed versions of managed clusters, such as 1.30.4-eks-a737599.
kubeVersion: ">=1.30.0-0"
keywords: [scheduling, placement, affinity, daemonset, eviction]
