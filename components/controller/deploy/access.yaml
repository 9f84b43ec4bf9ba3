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
  name: kubewright-controller
  namespace: kubewright-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubewright-controller
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [apps], resources: [daemonsets, replicasets], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [daemonsets/status, replicasets/status], verbs: [patch]}
  - {apiGroups: [""], resources: [replicationcontrollers/status], verbs: [patch]}
  # Where OwnerReferencesPermissionEnforcement is on, setting blockOwnerDeletion takes these.
  - {apiGroups: [apps], resources: [daemonsets/finalizers, replicasets/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [replicationcontrollers/finalizers], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubewright-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubewright-controller}
subjects:
  - {kind: ServiceAccount, name: kubewright-controller, namespace: kubewright-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kubewright-controller
  namespace: kubewright-system
rules:
  # RBAC cannot limit `create` to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [kubewright-controller], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kubewright-controller
  namespace: kubewright-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubewright-controller}
subjects:
  - {kind: ServiceAccount, name: kubewright-controller, namespace: kubewright-system}
