apiVersion: apps/v1
kind: Deployment
metadata:
  name: sabot-worker
spec:
  replicas: 2
  # Two versions cannot share a store, so all old pods stop before a new one starts.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: sabot-worker}
  template:
    metadata:
      labels: {app: sabot-worker}
    spec:
      automountServiceAccountToken: false
      # Sabot is then not process 1, which would lose a SIGTERM that comes while it starts.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: sabot-worker}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        # The secrets file belongs to root, and Sabot reads it through this group.
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: sabot
          image: sabot:0.2.0
          command: [sabot-worker]
          envFrom:
            - configMapRef: {name: sabot}
            - secretRef: {name: sabot-environment}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /var/lib/sabot/secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: secrets, secret: {secretName: sabot-secrets, defaultMode: 0440}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sabot-worker
spec:
  maxUnavailable: 1
  # An outage of Redis must not block the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: sabot-worker}
