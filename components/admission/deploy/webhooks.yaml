# The webhook fails closed. It is not asked about kube-system or its own namespace, so that both can always start.
# Apply this last: until the API server presents its client certificate to the webhook, every other pod is refused.
# Without cert-manager, set each clientConfig.caBundle yourself.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: kubewright-admission
  annotations:
    cert-manager.io/inject-ca-from: kubewright-system/kubewright-admission
webhooks:
  - name: mutate.kubewright.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: kubewright-admission, namespace: kubewright-system, path: /mutate}
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 15
    # A sidecar that a later webhook adds gets its token and presets too.
    reinvocationPolicy: IfNeeded
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kubewright-system]}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kubewright-admission
  annotations:
    cert-manager.io/inject-ca-from: kubewright-system/kubewright-admission
webhooks:
  - name: validate.kubewright.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: kubewright-admission, namespace: kubewright-system, path: /validate}
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 15
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kubewright-system]}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/ephemeralcontainers]}
      - {apiGroups: [scheduling.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [priorityclasses]}
