# The post-renderer for Helm 4: helm plugin install config/helm
apiVersion: v1
type: postrenderer/v1
name: imagetrack
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: ${HELM_PLUGIN_DIR}/post-render
