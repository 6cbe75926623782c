apiVersion: batch/v1
kind: CronJob
metadata:
  name: sabot-backup
spec:
  schedule: "0 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      backoffLimit: 2
      # A job that hangs would keep all later ones from starting.
      activeDeadlineSeconds: 21600
      template:
        spec:
          automountServiceAccountToken: false
          # Sabot is then not process 1, which would lose a SIGTERM that comes while it starts.
          shareProcessNamespace: true
          restartPolicy: Never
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
              command: [sabot, backup, "$(BACKUP_TO)"]
              envFrom:
                - configMapRef: {name: sabot}
                - secretRef: {name: sabot-environment}
                # Only this job may write to the backups' bucket.
                - secretRef: {name: sabot-backup}
              resources:
                requests: {cpu: 250m, memory: 512Mi}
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
