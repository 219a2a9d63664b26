# When Helm writes again the image that it declared last time, this keeps the pin
# in its place. It is evaluated once for each track of the workload's namespace.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: imagetrack-keep-pins
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  paramKind: {apiVersion: imagetrack.dev/v1alpha1, kind: ImageTrack}
  matchConstraints:
    objectSelector:
      matchLabels: {app.kubernetes.io/managed-by: Helm}
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [cronjobs]}
  matchConditions:
    - name: written-by-helm
      expression: request.options.?fieldManager.orValue('') == 'helm'
    - name: patched-by-this-track
      expression: |-
        !has(params.spec.git) && !has(params.metadata.deletionTimestamp) &&
        params.?status.?workloads.orValue([]).exists(w, has(w.digest) && w.?uid.orValue('') == oldObject.metadata.uid)
  variables:
    - name: digest
      expression: params.status.workloads.filter(w, w.?uid.orValue('') == oldObject.metadata.uid)[0].digest
    - name: notes
      expression: oldObject.metadata.?annotations.orValue({})
    - name: path
      expression: "has(object.spec.jobTemplate) ? '/spec/jobTemplate/spec/template/spec' : '/spec/template/spec'"
    - name: pod
      expression: object.spec.?jobTemplate.orValue(object).spec.template.spec
    - name: oldPod
      expression: oldObject.spec.?jobTemplate.orValue(oldObject).spec.template.spec
    # The places that hold the track's pin, by kind and name.
    - name: pinned
      expression: |-
        ((variables.oldPod.containers + variables.oldPod.?initContainers.orValue([])).map(c, {
          'kind': '', 'name': string(c.name), 'image': string(c.image), 'policy': string(c.imagePullPolicy)
        }) + variables.oldPod.?volumes.orValue([]).map(v, has(v.image), {
          'kind': 'volume.', 'name': string(v.name), 'image': string(v.image.reference), 'policy': string(v.image.pullPolicy)
        })).transformMapEntry(i, p, p.image.endsWith('@' + variables.digest), {p.kind + p.name: p})
    # The same places in what Helm writes.
    - name: written
      expression: |-
        (variables.pod.containers.transformList(i, c, {
          'kind': '', 'name': string(c.name), 'image': string(c.image),
          'at': '/containers/' + string(i) + '/image', 'policyAt': '/containers/' + string(i) + '/imagePullPolicy'
        }) + variables.pod.?initContainers.orValue([]).transformList(i, c, {
          'kind': '', 'name': string(c.name), 'image': string(c.image),
          'at': '/initContainers/' + string(i) + '/image', 'policyAt': '/initContainers/' + string(i) + '/imagePullPolicy'
        }) + variables.pod.?volumes.orValue([]).transformList(i, v, has(v.image), {
          'kind': 'volume.', 'name': string(v.name), 'image': string(v.image.reference),
          'at': '/volumes/' + string(i) + '/image/reference', 'policyAt': '/volumes/' + string(i) + '/image/pullPolicy'
        })).filter(p, p.kind + p.name in variables.pinned)
    # Those to which it gives what it declared before, or the pin without its digest.
    - name: kept
      expression: |-
        variables.written.filter(p, p.image != variables.pinned[p.kind + p.name].image && (
          p.image == variables.notes[?(p.kind + 'declared.imagetrack.dev/' + p.name)].orValue('') ||
          variables.pinned[p.kind + p.name].image in [p.image + '@' + variables.digest, p.image + ':latest@' + variables.digest]))
    # A chart that declares partition 0 would release the pods that a rollout holds back.
    - name: releasesPods
      expression: |-
        variables.notes[?'imagetrack.dev/saved-strategy'].orValue('').contains('"partition":0') &&
        object.spec.?updateStrategy.?rollingUpdate.?partition.orValue(-1) == 0 &&
        oldObject.spec.?updateStrategy.?rollingUpdate.?partition.orValue(0) > 0
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          variables.kept.map(p, JSONPatch{op: 'replace', path: variables.path + p.at, value: variables.pinned[p.kind + p.name].image}) +
          variables.kept.map(p, JSONPatch{
            op: 'add',
            path: '/metadata/annotations/' + jsonpatch.escapeKey(p.kind + 'kept.imagetrack.dev/' + p.name),
            value: variables.pinned[p.kind + p.name].image + ' for ' + p.image
          }) +
          variables.written.map(p, params.spec.?rollout.?pullPolicy.hasValue(),
            JSONPatch{op: 'add', path: variables.path + p.policyAt, value: variables.pinned[p.kind + p.name].policy}) +
          (variables.releasesPods ? [JSONPatch{
            op: 'replace',
            path: '/spec/updateStrategy/rollingUpdate/partition',
            value: oldObject.spec.updateStrategy.rollingUpdate.partition
          }] : [])
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: imagetrack-keep-pins
spec:
  policyName: imagetrack-keep-pins
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
