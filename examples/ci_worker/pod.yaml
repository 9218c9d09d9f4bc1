# One CI job. It meets the "restricted" Pod Security Standard.
apiVersion: v1
kind: Pod
metadata:
  generateName: ci-
spec:
  restartPolicy: Never
  activeDeadlineSeconds: 2400
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    seccompProfile: {type: RuntimeDefault}
  initContainers:
    # Outside Bailiff: it runs none of the repository's code. Mount a deploy key here only.
    - name: checkout
      image: registry.example.com/ci-worker:1
      command: [git, clone, --quiet, --, $(REPOSITORY), /work/checkout]
      env:
        - {name: REPOSITORY, value: "https://git.example.com/app.git"}
      securityContext: &unprivileged
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: work, mountPath: /work}
  containers:
    - name: job
      image: registry.example.com/ci-worker:1
      args: [make test]
      securityContext: *unprivileged
      # Bailiff cannot make a cgroup here, so these are what bounds the job as a whole.
      resources:
        limits: {cpu: "2", memory: 4Gi, ephemeral-storage: 10Gi}
      volumeMounts:
        - {name: work, mountPath: /work}
        - {name: state, mountPath: /state}
        - {name: tmp, mountPath: /tmp}
  volumes:
    - {name: work, emptyDir: {}}
    - {name: state, emptyDir: {}}
    - {name: tmp, emptyDir: {}}
