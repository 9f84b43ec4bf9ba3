apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubewright-admission
  namespace: kubewright-system
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: kubewright-admission
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: kubewright-admission
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *labels}
      containers:
        - name: admission
          # Replace this with the name under which you pushed the image.
          image: localhost/kubewright/admission
          args:
            - run
            - --bind-address=$(POD_IP)
            - --tls-cert-file=/etc/kubewright/tls/tls.crt
            - --tls-private-key-file=/etc/kubewright/tls/tls.key
            - --client-ca-file=/etc/kubewright/callers/ca.crt
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: health, containerPort: 8083}
            - {name: reviews, containerPort: 8443}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          # Keeps answering until the API server has stopped sending reviews here.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            - {name: tls, mountPath: /etc/kubewright/tls, readOnly: true}
            - {name: callers, mountPath: /etc/kubewright/callers, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        # Written out, since no webhook of ours acts in this namespace and the API server's own plugin may be off.
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
              - downwardAPI:
                  items:
                    - {path: namespace, fieldRef: {fieldPath: metadata.namespace}}
        - name: tls
          secret: {secretName: kubewright-admission-tls}
        - name: callers
          configMap: {name: kubewright-admission-callers}
        # Certificates written inline in the image policy's kubeconfig pass through a temporary file.
        - name: scratch
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: kubewright-admission
  namespace: kubewright-system
spec:
  selector:
    app.kubernetes.io/name: kubewright-admission
  ports:
    - {name: reviews, port: 443, targetPort: reviews}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kubewright-admission
  namespace: kubewright-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: kubewright-admission
