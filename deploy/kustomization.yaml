# Written by scripts/generate_manifests.py. Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- install.yaml
images:
- name: podberth
  newTag: 0.3.0
