{{- include "millrace.check" . }}
{{- range $name, $traits := .Files.Get "services.yaml" | fromYaml }}
{{- $values := index $.Values.services $name }}
{{- $service := dict "root" $ "name" $name "traits" $traits "values" $values }}
{{- $config := include "millrace.config" $service | fromJson }}
{{- if and $values.enabled $config }}
{{- $_ := set $service "config" $config }}
{{- $_ := set $service "kind" (ternary "DaemonSet" $traits.kind (eq $values.daemonSet true)) }}
{{- $_ := set $service "autoscales" (dig "autoscaling" "enabled" false $values) }}
{{- $_ := set $service "hasPage" (and (eq $name "console") (ne (dig "console" "enabled" true $config | toString) "false")) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "millrace.metadata" $service | nindent 2 }}
data:
  millrace.yaml: |
    {{- toPrettyJson $config | nindent 4 }}
---
{{ include "millrace.workload" $service }}
{{- if $traits.scales }}
---
{{ include "millrace.disruptionBudget" $service }}
{{- end }}
{{- if $service.autoscales }}
---
{{ include "millrace.scaledObject" $service }}
{{- end }}
{{- if $.Values.networkPolicy.enabled }}
---
{{ include "millrace.networkPolicy" $service }}
{{- end }}
{{- if $service.hasPage }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "millrace.metadata" $service | nindent 2 }}
spec:
  selector:
    {{- include "millrace.selector" $service | nindent 4 }}
  ports:
    - { name: http, port: 8470, targetPort: console }
{{- end }}
{{- end }}
{{- end }}
