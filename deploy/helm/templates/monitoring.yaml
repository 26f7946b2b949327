{{- $labels := .Values.monitoring.labels }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "millrace.metadata" (dict "root" . "suffix" "metrics" "labels" $labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "millrace.selector" (dict "root" .) | nindent 6 }}
  podMetricsEndpoints:
    - { port: metrics, path: /metrics }
{{- end }}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "millrace.metadata" (dict "root" . "suffix" "alerts" "labels" $labels) | nindent 2 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "millrace.metadata" (dict "root" . "suffix" "dashboard" "labels" (merge (dict) $labels (dict "grafana_dashboard" "1"))) | nindent 2 }}
data:
  millrace.json: |
    {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
