{{/* Takes `root`, and the `name` of a service unless it is for all of them. */}}
{{- define "millrace.selector" -}}
app.kubernetes.io/name: millrace
app.kubernetes.io/instance: {{ quote .root.Release.Name }}
{{- with .name }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end -}}

{{/* Also takes more `labels`, and a `suffix` for an object that is no one service's. */}}
{{- define "millrace.metadata" -}}
name: {{ .root.Release.Name }}-{{ .suffix | default .name }}
namespace: {{ quote .root.Release.Namespace }}
labels:
  {{- include "millrace.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ quote .root.Chart.AppVersion }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}
