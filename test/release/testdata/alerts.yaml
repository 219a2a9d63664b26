# For promtool test rules.
rule_files: [rules.yaml]
tests:
  - name: ordinary waiting and the odd failure are quiet
    interval: 1m
    input_series:
      - {series: 'up{job="imagetrack", pod="a"}', values: 1x60}
      - {series: 'up{job="imagetrack", pod="b"}', values: 0x60}
      - {series: 'imagetrack_missing_pins', values: 0x60}
      - {series: 'imagetrack_tracks_not_ready{reason="Progressing"}', values: 3x60}
      - {series: 'imagetrack_rollouts_total{outcome="Failed"}', values: 2x60}
      - {series: 'imagetrack_rollouts_total{outcome="Healthy"}', values: 0+1x60}
      - {series: 'imagetrack_registry_polls_total{host="r"}', values: 0+10x60}
      - {series: 'imagetrack_registry_poll_errors_total{host="r"}', values: 0+1x60}
      - {series: 'imagetrack_git_pushes_total{result="raced"}', values: 0+1x60}
      - {series: 'imagetrack_git_pushes_total{result="succeeded"}', values: 0+1x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 50m, exp_samples: []}

  - name: each trouble fires its alert
    interval: 1m
    input_series:
      - {series: 'up{job="imagetrack"}', values: 0x60}
      - {series: 'imagetrack_missing_pins', values: 1x60}
      - {series: 'imagetrack_tracks_not_ready{reason="NoMatch"}', values: 1x60}
      - {series: 'imagetrack_rollouts_total{outcome="Failed"}', values: 0x45 1x15}
      - {series: 'imagetrack_registry_polls_total{host="r"}', values: 0+10x60}
      - {series: 'imagetrack_registry_poll_errors_total{host="r"}', values: 0+9x60}
      - {series: 'imagetrack_git_pushes_total{result="failed"}', values: 0+1x60}
      - {series: 'imagetrack_git_pushes_total{result="succeeded"}', values: 5x60}
    alert_rule_test:
      - alertname: ImageTrackOperatorDown
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No imagetrack operator answers.
              description: Tags are not followed, and rollouts stay where they are. Look at the operator's pod.
      - alertname: ImageTrackPinMissing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: A digest in use is gone from its registry.
              description: New pods may fail to pull it. Find the track with imagetrack status -A, push a new build, and set its retention.
      - alertname: ImageTrackNotReady
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, reason: NoMatch}
            exp_annotations:
              summary: Tracks are not Ready, for the reason NoMatch.
              description: imagetrack status -A shows the cause and the remedy.
      - alertname: ImageTrackRolloutFailed
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A rollout failed.
              description: It was paused or rolled back. imagetrack history shows the digest.
      - alertname: ImageTrackRegistryFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, host: r}
            exp_annotations:
              summary: Most look-ups at r fail.
              description: Pins stay as they are meanwhile. imagetrack status -A shows the registry's answer.
      - alertname: ImageTrackPushesFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Pushes to Git keep failing, and none succeeds.
              description: imagetrack status -A shows the server's answer.
