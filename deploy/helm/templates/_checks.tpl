{{/* What the schema cannot refuse, or not without showing a secret in its message. */}}
{{- define "millrace.check" -}}
  {{- if gt (len .Release.Name) 37 -}}
    {{- fail "Give the release a name of at most 37 characters, so that the names of its pods fit in a label." -}}
  {{- end -}}
  {{- if not (or .Values.config.sources .Values.config.sinks) -}}
    {{- fail "`config` has no sources and no sinks. Put your millrace.yaml under that key." -}}
  {{- end -}}
  {{- if and .Values.monitoring.rules (not .Values.services.console.enabled) -}}
    {{- fail "`monitoring.rules` needs the console's metrics. To hide only its page, set `config.console.enabled: false`." -}}
  {{- end -}}
  {{- range $name, $source := .Values.config.sources -}}
    {{- if eq $source.type "log" }}{{ include "millrace.checkColumns" (dict "name" $name "source" $source) }}{{ end -}}
  {{- end -}}
  {{- include "millrace.checkSecrets" (dict "path" "config" "value" .Values.config) -}}
{{- end -}}

{{/* Helm sorts the keys of a map, and reads the keys y, n, on and off as true and false. */}}
{{- define "millrace.checkColumns" -}}
  {{- $columns := .source.columns | default list -}}
  {{- if kindIs "map" $columns -}}
    {{- fail (printf "Helm would sort config.sources.%s.columns by name. Write them as a list: [id: bigint, model: string]." .name) -}}
  {{- end -}}
  {{- range append $columns (.source.timestamps | default dict) -}}
    {{- if or (hasKey . "true") (hasKey . "false") -}}
      {{- fail (printf "Helm took a column name of config.sources.%s for true or false. Put names such as y, n, on and off in quotes." $.name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* The config goes into ConfigMaps, so it may only refer to secrets. Takes `path` and `value`. */}}
{{- define "millrace.checkSecrets" -}}
  {{- if kindIs "map" .value -}}
    {{- range $key, $inner := .value -}}
      {{- include "millrace.checkSecrets" (dict "path" (printf "%s.%s" $.path $key) "value" $inner) -}}
    {{- end -}}
  {{- else if kindIs "string" .value -}}
    {{- $reference := `\$\{(\w+|file:[^}]+)\}` -}}
    {{- $written := regexReplaceAll $reference .value "" -}}
    {{- $isSecret := regexMatch `(?i)(password|secret|secretKey|hashKey|token|tls\.key|\.azure\..*\.key)$` .path -}}
    {{- $hasLogin := and (regexMatch `\.(url|server)$` .path) (regexMatch `(?i)://[^/@:]*:[^@]+@|[?&;]\w*(password|pwd)=[^&;]` $written) -}}
    {{- if or $hasLogin (and $isSecret $written (not (contains ".timestamps." .path))) -}}
      {{- fail (printf "%s holds a secret. Put it in a Secret, and write ${file:/secrets/SECRET/KEY} in its place." .path) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
