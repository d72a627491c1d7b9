# Servers that answer reads from the backup. See "Deploying" in docs/operations.md.
apiVersion: v1
kind: Service
metadata:
  name: winnow-follower
spec:
  selector: {app: winnow, role: follower}
  ports:
    - {name: http, port: 7333, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: winnow-follower
spec:
  serviceName: winnow-follower
  replicas: 1 # As many as the searches need.
  selector:
    matchLabels: {app: winnow, role: follower}
  template:
    metadata:
      labels: {app: winnow, role: follower}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 7333
        runAsGroup: 7333
        fsGroup: 7333
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: winnow}
      containers:
        - name: winnow
          image: winnow # Built from docker/Dockerfile; name your copy.
          env:
            - name: WINNOW_FOLLOW
              valueFrom:
                secretKeyRef: {name: winnow-backup, key: URL}
            - {name: WINNOW_API_KEY_FILE, value: /etc/winnow/api-keys}
            - {name: WINNOW_READ_KEY_FILE, value: /etc/winnow/read-keys}
          envFrom:
            - secretRef: {name: winnow-backup}
          ports:
            - {name: http, containerPort: 7333}
          # The budgets follow the limit, which covers the page cache too. See docs/storage.md.
          resources:
            requests: {cpu: "4", memory: 16Gi}
            limits: {memory: 16Gi}
          # An empty volume is first filled from the backup, which may take hours.
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            failureThreshold: 4320
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: keys, mountPath: /etc/winnow, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: keys
          secret: {secretName: winnow-keys}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec: # Choose a storageClassName of local SSDs.
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 120Gi}
