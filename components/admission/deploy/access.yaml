apiVersion: v1
kind: Namespace
metadata:
  name: kubewright-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubewright-admission
  namespace: kubewright-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubewright-admission
rules:
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
  - {apiGroups: [settings.kubewright.dev], resources: [podpresets], verbs: [list, watch]}
  # Take these two out if you run with --disable-admission-plugins=ServiceAccount.
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubewright-admission
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubewright-admission}
subjects:
  - {kind: ServiceAccount, name: kubewright-admission, namespace: kubewright-system}
