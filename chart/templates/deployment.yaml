{{- if eq (include "collector.source" .) "kubernetes" }}
{{- $arguments := print "- --kubernetes" (include "collector.arguments" (dict "dcgm-pods" .Values.dcgm.pods "neuron-pods" .Values.dcgm.neuronPods)) }}
{{- if .Values.kubernetes.finishHour }}{{ $arguments = print $arguments "\n- --finish-hour" }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "collector.metadata" . | nindent 2 }}
spec:
  replicas: 1
  # Two collectors at once do no harm: each writes only whole hours, under the same keys.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  # A pod that lacks a permission exits at once, and must not replace one that works.
  minReadySeconds: 20
  selector:
    matchLabels:
      {{- include "collector.selectorLabels" . | nindent 6 }}
      app.kubernetes.io/component: watcher
  template: {{- include "collector.pod" (dict "root" . "component" "watcher" "arguments" $arguments) | nindent 4 }}
{{- end }}
