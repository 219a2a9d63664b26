apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: imagetrack
  namespace: imagetrack-system
spec:
  groups:
    - name: imagetrack
      # Gauges are taken by max, since a standby replica reports them too.
      rules:
        - alert: ImageTrackOperatorDown
          expr: absent(up{job="imagetrack"} == 1)
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: No imagetrack operator answers.
            description: Tags are not followed, and rollouts stay where they are. Look at the operator's pod.
        - alert: ImageTrackPinMissing
          expr: max(imagetrack_missing_pins) > 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: A digest in use is gone from its registry.
            description: New pods may fail to pull it. Find the track with imagetrack status -A, push a new build, and set its retention.
        - alert: ImageTrackNotReady
          expr: max by (reason) (imagetrack_tracks_not_ready{reason!~"Progressing|Suspended"}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Tracks are not Ready, for the reason {{ $labels.reason }}.
            description: imagetrack status -A shows the cause and the remedy.
        - alert: ImageTrackRolloutFailed
          expr: sum(increase(imagetrack_rollouts_total{outcome="Failed"}[15m])) > 0
          labels:
            severity: warning
          annotations:
            summary: A rollout failed.
            description: It was paused or rolled back. imagetrack history shows the digest.
        - alert: ImageTrackRegistryFailing
          expr: |
            sum by (host) (rate(imagetrack_registry_poll_errors_total[15m]))
              / sum by (host) (rate(imagetrack_registry_polls_total[15m])) > 0.5
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Most look-ups at {{ $labels.host }} fail.
            description: Pins stay as they are meanwhile. imagetrack status -A shows the registry's answer.
        - alert: ImageTrackPushesFailing
          expr: |
            sum(increase(imagetrack_git_pushes_total{result!="succeeded"}[15m])) > 0
              unless sum(increase(imagetrack_git_pushes_total{result="succeeded"}[15m])) > 0
          for: 20m
          labels:
            severity: warning
          annotations:
            summary: Pushes to Git keep failing, and none succeeds.
            description: imagetrack status -A shows the server's answer.
