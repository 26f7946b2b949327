{{- define "millrace.networkPolicy" -}}
{{- $policy := .root.Values.networkPolicy -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "millrace.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "millrace.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  {{- /* A rule with no peers would let everyone in. */}}
  {{- $ingress := list }}
  {{- with $policy.metricsFrom }}
    {{- $ingress = append $ingress (dict "from" . "ports" (list (dict "port" 9464))) }}
  {{- end }}
  {{- if and .hasPage $policy.consoleFrom }}
    {{- $ingress = append $ingress (dict "from" $policy.consoleFrom "ports" (list (dict "port" 8470))) }}
  {{- end }}
  {{- with $ingress }}
  ingress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if $policy.egress }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- $servers := without (concat .traits.sections (keys .config)) "console" "probes" "sources" "sinks" "logLevel" "cacheDirectory" }}
    {{- if has "mysql" (.traits.sources | default list) }}{{ $servers = append $servers "mysql" }}{{ end }}
    {{- range $server := $servers | uniq | sortAlpha }}
      {{- with get $policy.egress $server }}
        {{- toYaml . | nindent 4 }}
      {{- else }}
        {{- if or (hasKey $.config $server) (eq $server "mysql") }}
          {{- fail (printf "%s could not reach %s. Add `networkPolicy.egress.%s`." $.name $server $server) }}
        {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end -}}
