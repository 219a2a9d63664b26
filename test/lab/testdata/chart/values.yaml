# The image of both workloads.
image: ""
# Changes both workloads, but not their pods.
unrelated: ""
# Makes the StatefulSet declare partition: 0.
partition: false
