# The settings that are not secret. docs/kubernetes.md says how to make the Secrets.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sabot
data:
  SABOT_SECRETS_FILE: /var/lib/sabot/secrets/secrets.json
  SABOT_ARCHIVE: https://s3.example/sabot-archive
  SABOT_PUBLIC_URL: https://baccarat.example
  BACKUP_TO: https://s3.example/sabot-backups
