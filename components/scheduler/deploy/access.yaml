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
  name: kubewright-scheduler
  namespace: kubewright-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubewright-scheduler
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes, namespaces], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/binding, events], verbs: [create]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubewright-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubewright-scheduler}
subjects:
  - {kind: ServiceAccount, name: kubewright-scheduler, namespace: kubewright-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kubewright-scheduler
  namespace: kubewright-system
rules:
  # RBAC cannot limit `create` to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [kubewright-scheduler], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kubewright-scheduler
  namespace: kubewright-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubewright-scheduler}
subjects:
  - {kind: ServiceAccount, name: kubewright-scheduler, namespace: kubewright-system}
