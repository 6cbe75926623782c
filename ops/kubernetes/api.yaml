apiVersion: apps/v1
kind: Deployment
metadata:
  name: sabot-api
spec:
  replicas: 2
  # Two versions cannot share a store, so all old pods stop before a new one starts.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: sabot-api}
  template:
    metadata:
      labels: {app: sabot-api}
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
            matchLabels: {app: sabot-api}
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
          command: [sabot, serve]
          envFrom:
            - configMapRef: {name: sabot}
            - secretRef: {name: sabot-environment}
          env:
            - {name: SABOT_HOST, value: 0.0.0.0}
          ports:
            - {name: http, containerPort: 8416}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          # Not /readyz: restarting the API does not mend Redis.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # The API stops taking requests at SIGTERM, so the Service must drop the pod first.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 1, memory: 512Mi}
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
  name: sabot-api
spec:
  maxUnavailable: 1
  # An outage of Redis must not block the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: sabot-api}
---
apiVersion: v1
kind: Service
metadata:
  name: sabot
spec:
  selector: {app: sabot-api}
  ports:
    - {name: http, port: 80, targetPort: http}
