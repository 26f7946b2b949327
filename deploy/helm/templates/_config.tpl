{{/* The entries of `sources` or `sinks` that have one of some types, as JSON. */}}
{{- define "millrace.ofTypes" -}}
  {{- $found := dict -}}
  {{- range $name, $entry := .entries -}}
    {{- if has $entry.type $.types }}{{ $_ := set $found $name $entry }}{{ end -}}
  {{- end -}}
  {{- toJson $found -}}
{{- end -}}

{{/* One service's config as JSON, or `{}` if it has no work. Takes `root`, `name` and `traits`. */}}
{{- define "millrace.config" -}}
  {{- $all := deepCopy .root.Values.config -}}
  {{- $config := pick $all "logLevel" -}}
  {{- range .traits.sections -}}
    {{- if hasKey $all . }}{{ $_ := set $config . (get $all .) }}{{ end -}}
  {{- end -}}
  {{- with $config.hive -}}
    {{- /* No service runs SQL. */ -}}
    {{- $_ := set $config "hive" (omit . "server" "password") -}}
    {{- if not (or .metastoreTls $.root.Values.hadoop.siteConfigMap) }}{{ $_ := unset $config.hive "tls" }}{{ end -}}
  {{- end -}}
  {{- $_ := set $config "probes" (dict "host" "${MILLRACE_POD_IP}" "port" 9464) -}}

  {{- $hasWork := true -}}
  {{- range $section := list "sources" "sinks" -}}
    {{- with get $.traits $section -}}
      {{- $entries := include "millrace.ofTypes" (dict "entries" (get $all $section | default dict) "types" .) | fromJson -}}
      {{- $_ := set $config $section $entries -}}
      {{- $hasWork = and $hasWork (not (empty $entries)) -}}
    {{- end -}}
  {{- end -}}

  {{- if eq .name "acid-ingester" -}}
    {{- $_ := set $config "cacheDirectory" "/var/cache/millrace" -}}
  {{- else if and (eq .name "log-source") (index .root.Values.services .name).daemonSet -}}
    {{- range $config.sources }}{{ $_ := set . "instance" "${MILLRACE_NODE_NAME}" }}{{ end -}}
  {{- else if eq .name "verifier" -}}
    {{- range $name, $source := $config.sources -}}
      {{- if eq (dig "verify" "every" "" $source) "never" }}{{ $_ := unset $config.sources $name }}{{ end -}}
    {{- end -}}
    {{- $hasWork = and $hasWork (not (empty $config.sources)) -}}
  {{- else if eq .name "console" -}}
    {{- include "millrace.completeConsole" (dict "root" .root "all" $all "config" $config) -}}
    {{- $hasWork = or $all.sources $all.sinks -}}
  {{- end -}}
  {{- if $hasWork }}{{ toJson $config }}{{ else }}{}{{ end -}}
{{- end -}}

{{/* The console shows every source and sink, and logs in to none of their servers. */}}
{{- define "millrace.completeConsole" -}}
  {{- $sources := dict -}}
  {{- range $name, $source := .all.sources -}}
    {{- if eq $source.type "mysql" -}}
      {{- $source = set (pick $source "type" "tables" "exclude" "mode" "routes" "start" "verify") "url" "mysql://withheld" -}}
    {{- end -}}
    {{- $_ := set $sources $name $source -}}
  {{- end -}}
  {{- $_ := set .config "sources" $sources -}}
  {{- $_ := set .config "sinks" (.all.sinks | default dict) -}}

  {{- $given := .all.console | default dict -}}
  {{- $host := printf "%s-console" .root.Release.Name -}}
  {{- $inNamespace := printf "%s.%s" $host .root.Release.Namespace -}}
  {{- $hosts := list $host $inNamespace (printf "%s.svc" $inNamespace) (printf "%s.svc.cluster.local" $inNamespace) -}}
  {{- with $given.allowedHosts }}{{ $hosts = concat $hosts (ternary (list .) . (kindIs "string" .)) }}{{ end -}}
  {{- /* On every address, since `kubectl port-forward` comes in on loopback. */ -}}
  {{- $console := mergeOverwrite (dict "host" "0.0.0.0") $given (dict "port" 8470 "allowedHosts" $hosts) -}}
  {{- $_ := set .config "console" $console -}}
{{- end -}}

{{/* The container's variables for the `${NAME}` in a config. Takes `root` and `config`. */}}
{{- define "millrace.variables" -}}
  {{- $ofThePod := dict "MILLRACE_POD_IP" "status.podIP" "MILLRACE_NODE_NAME" "spec.nodeName" -}}
  {{- range regexFindAll `\$?\$\{\w+\}` (toJson .config) -1 | uniq | sortAlpha -}}
    {{- if not (hasPrefix "$$" .) -}}
      {{- $name := trimAll "${}" . -}}
      {{- $given := get $.root.Values.variables $name }}
- name: {{ quote $name }}
      {{- if hasKey $ofThePod $name }}
  valueFrom:
    fieldRef: { fieldPath: {{ get $ofThePod $name }} }
      {{- else if not $given }}
        {{- fail (printf "The config reads ${%s}. Add `variables.%s: { secret: SECRET, key: KEY }`." $name $name) }}
      {{- else if $given.secret }}
  valueFrom:
    secretKeyRef: { name: {{ quote $given.secret }}, key: {{ quote $given.key }} }
      {{- else }}
  {{- /* Kubernetes would expand $(NAME), and halve $$. */}}
  value: {{ $given.value | replace "$" "$$" | toJson }}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* The sources of a projected volume, for the /secrets/SECRET/KEY in a config. */}}
{{- define "millrace.secretFiles" -}}
  {{- $paths := list -}}
  {{- range regexFindAll `("|\$\{file:)/secrets/[a-z0-9.-]+/[\w.-]+["}]` (toJson .) -1 -}}
    {{- $paths = append $paths (regexReplaceAll `^.*?/secrets/|["}]$` . "") -}}
  {{- end -}}
  {{- range $paths | uniq | sortAlpha }}
- secret:
    name: {{ dir . | quote }}
    items: [{ key: {{ base . | quote }}, path: {{ quote . }} }]
  {{- end -}}
{{- end -}}
