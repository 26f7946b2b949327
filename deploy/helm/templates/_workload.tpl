{{- define "millrace.workload" -}}
apiVersion: apps/v1
kind: {{ .kind }}
metadata:
  {{- include "millrace.metadata" . | nindent 2 }}
spec:
  {{- if not (or .autoscales (eq .kind "DaemonSet")) }}
  replicas: {{ .values.replicas }}
  {{- end }}
  {{- if eq .kind "StatefulSet" }}
  serviceName: {{ .root.Release.Name }}-{{ .name }}
  {{- /* In order, a pod that a bad config keeps unready would block the upgrade that mends it. */}}
  podManagementPolicy: Parallel
  {{- end }}
  selector:
    matchLabels:
      {{- include "millrace.selector" . | nindent 6 }}
  template:
    {{- include "millrace.pod" . | nindent 4 }}
  {{- if dig "cache" "size" "" .values }}
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete, whenScaled: Retain }
  volumeClaimTemplates:
    - metadata: { name: cache }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .values.cache.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote .values.cache.size }} }
  {{- end }}
{{- end -}}

{{- define "millrace.pod" -}}
{{- $common := .root.Values.pods -}}
{{- $pod := mergeOverwrite (deepCopy $common) (deepCopy .values) -}}
{{- range list "env" "volumes" "volumeMounts" "tolerations" "topologySpreadConstraints" -}}
  {{- $_ := set $pod . (concat (get $common . | default list) (get $.values . | default list)) -}}
{{- end -}}
{{- $image := .root.Values.image -}}
{{- $reachesHive := has "hive" .traits.sections -}}
{{- $mounts := include "millrace.mounts" . | fromYamlArray -}}
metadata:
  labels:
    {{- include "millrace.selector" . | nindent 4 }}
    {{- with $pod.labels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations:
    checksum/config: {{ toJson .config | sha256sum | quote }}
    {{- with $pod.annotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- range list "serviceAccountName" "priorityClassName" "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "securityContext" }}
  {{- if get $pod . }}{{ pick $pod . | toYaml | nindent 2 }}{{ end }}
  {{- end }}
  {{- with $image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  automountServiceAccountToken: false
  enableServiceLinks: false
  {{- /* A service gives up its drain after 45 s. */}}
  terminationGracePeriodSeconds: 60
  containers:
    - name: {{ .name }}
      image: {{ printf "%s:%s" $image.repository ($image.tag | default .root.Chart.AppVersion) | quote }}
      imagePullPolicy: {{ $image.pullPolicy }}
      args: [run, {{ .name }}]
      env:
        - { name: MILLRACE_CONFIG, value: /etc/millrace/millrace.yaml }
        {{- if and $reachesHive .root.Values.hadoop.krb5ConfigMap }}
        - { name: KRB5_CONFIG, value: /etc/kerberos/krb5.conf }
        {{- end }}
        {{- if and $reachesHive .root.Values.hadoop.siteConfigMap }}
        - { name: HADOOP_CONF_DIR, value: /etc/hadoop }
        {{- end }}
        {{- include "millrace.variables" . | trim | nindent 8 }}
        {{- with $pod.env }}{{ toYaml . | nindent 8 }}{{ end }}
      ports:
        - { name: metrics, containerPort: 9464 }
        {{- if .hasPage }}
        - { name: console, containerPort: 8470 }
        {{- end }}
      startupProbe:
        httpGet: { path: /readyz, port: metrics }
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 150
      readinessProbe:
        httpGet: { path: /readyz, port: metrics }
        periodSeconds: 10
        timeoutSeconds: 10
      livenessProbe:
        httpGet: { path: /livez, port: metrics }
        periodSeconds: 20
        timeoutSeconds: 10
        failureThreshold: 6
      resources:
        {{- toYaml $pod.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        {{- range $mounts }}
        - { name: {{ .name }}, mountPath: {{ quote .path }}, readOnly: {{ not .writable }} }
        {{- end }}
        {{- with $pod.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    {{- range $mounts }}
    {{- if .volume }}
    - {{ set .volume "name" .name | toYaml | nindent 6 | trim }}
    {{- end }}
    {{- end }}
    {{- with $pod.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end -}}

{{/* A list of `name`, `path`, `writable`, and `volume` unless a claim template gives it. */}}
{{- define "millrace.mounts" -}}
- { name: config, path: /etc/millrace, volume: { configMap: { name: {{ .root.Release.Name }}-{{ .name }} } } }
- { name: tmp, path: /tmp, writable: true, volume: { emptyDir: {} } }
{{- with include "millrace.secretFiles" .config }}
- name: secrets
  path: /secrets
  volume:
    projected:
      defaultMode: 0440
      sources:
        {{- trim . | nindent 8 }}
{{- end }}
{{- if has "hive" .traits.sections }}
{{- with .root.Values.hadoop.krb5ConfigMap }}
- { name: kerberos, path: /etc/kerberos, volume: { configMap: { name: {{ quote . }} } } }
{{- end }}
{{- with .root.Values.hadoop.siteConfigMap }}
- { name: hadoop, path: /etc/hadoop, volume: { configMap: { name: {{ quote . }} } } }
{{- end }}
{{- end }}
{{- with .config.cacheDirectory }}
- { name: cache, path: {{ . }}, writable: true{{ if not $.values.cache.size }}, volume: { emptyDir: {} }{{ end }} }
{{- end }}
{{- if and (eq .name "log-source") (not (or .values.logs .values.volumeMounts)) }}
{{- fail "The log source would see no files. Name their volume in `services.log-source.logs`." }}
{{- end }}
{{- range $index, $logs := .values.logs }}
- name: logs-{{ $index }}
  path: {{ quote .mountPath }}
  volume:
    {{- if .claimName }}
    {{- /* Read-only, or Kubernetes would give the files to `fsGroup`. */}}
    persistentVolumeClaim: { claimName: {{ quote .claimName }}, readOnly: true }
    {{- else if $.values.daemonSet }}
    hostPath: { path: {{ quote .hostPath }} }
    {{- else }}
    {{- fail "A `hostPath` in `services.log-source.logs` needs `daemonSet: true`: a single pod may move to another node." }}
    {{- end }}
{{- end }}
{{- end -}}
