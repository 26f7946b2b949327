{{/* Single writers have none: a budget that kept their one pod would stop every drain of its node. */}}
{{- define "millrace.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "millrace.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "millrace.selector" . | nindent 6 }}
{{- end -}}

{{- define "millrace.scaledObject" -}}
{{- $scaling := .values.autoscaling -}}
{{- $keda := .root.Values.keda -}}
{{- $brokers := $keda.metadata.bootstrapServers | default (dig "kafka" "brokers" "" .config | join ",") -}}
{{- if or (not $brokers) (contains "${" $brokers) -}}
  {{- fail "KEDA cannot read the brokers from the config. Name them in `keda.metadata.bootstrapServers`." -}}
{{- end -}}
{{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) -}}
  {{- fail (printf "services.%s.autoscaling.minReplicas is above its maxReplicas." .name) -}}
{{- end -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "millrace.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: { kind: {{ .kind }}, name: {{ .root.Release.Name }}-{{ .name }} }
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  pollingInterval: {{ $scaling.pollSeconds }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
  triggers:
    {{- range $sink, $_ := .config.sinks }}
    - type: kafka
      {{- /* Otherwise the autoscaler's own look, each 15 s, would decide which lag is persistent. */}}
      useCachedMetrics: true
      {{- with $keda.triggerAuthentication }}
      authenticationRef: { name: {{ quote . }} }
      {{- end }}
      metadata:
        {{- /* With no topic, KEDA counts all of the group's. A parked table's lag is persistent, and more pods would not help it. */}}
        {{- $own := dict "bootstrapServers" $brokers "consumerGroup" (printf "millrace.%s" $sink) "lagThreshold" (int64 $scaling.lag | toString) "offsetResetPolicy" "earliest" "excludePersistentLag" "true" }}
        {{- mergeOverwrite $own $keda.metadata | toYaml | nindent 8 }}
    {{- end }}
{{- end -}}
