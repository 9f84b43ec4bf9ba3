apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podpresets.settings.kubewright.dev
spec:
  group: settings.kubewright.dev
  scope: Namespaced
  names: {kind: PodPreset, plural: podpresets, singular: podpreset}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: Environment variables and volumes to add to the pods that are created in this namespace.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [selector]
              properties:
                selector:
                  description: The pods to change. An empty selector selects them all.
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties: {type: string}
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string}
                          operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                          values: {type: array, items: {type: string}}
                env:
                  description: Added to every container and init container.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, minLength: 1}
                      value: {type: string}
                      valueFrom: {type: object, x-kubernetes-preserve-unknown-fields: true}
                envFrom:
                  description: Added to every container and init container.
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                volumes:
                  description: Added to the pod.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [name]
                    properties:
                      name: {type: string, minLength: 1}
                volumeMounts:
                  description: Added to every container and init container.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [mountPath]
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [name, mountPath]
                    properties:
                      name: {type: string, minLength: 1}
                      mountPath: {type: string, minLength: 1}
