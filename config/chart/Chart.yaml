apiVersion: v2
name: imagetrack
description: Follows image tags, pins their digests in Git or in workloads, and rolls them out safely
type: application
version: 0.1.0
appVersion: dev
