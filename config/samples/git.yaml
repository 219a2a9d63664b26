# Commit the tag's digest wherever the repository names this image.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: dashboard
spec:
  image: registry.example.com/team/dashboard:development
  git:
    url: https://git.example.com/team/deploy.git
    secretRef:
      name: git-auth
