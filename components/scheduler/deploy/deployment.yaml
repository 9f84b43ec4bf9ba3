apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubewright-scheduler
  namespace: kubewright-system
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: kubewright-scheduler
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: kubewright-scheduler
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
        - name: scheduler
          # Replace this with the name under which you pushed the image.
          image: localhost/kubewright/scheduler
          args:
            - run
            - --bind-address=$(POD_IP)
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: health, containerPort: 8082}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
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
