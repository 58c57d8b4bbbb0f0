# A k9s plug-in: Shift-W explains the selected pod or workload, or simulates a drain of the selected node.
# Copy this file to $XDG_CONFIG_HOME/k9s/plugins/. podfit and less must be on the PATH.
#
# k9s replaces the $NAMES in args. They stay separate arguments, so the shell never parses their values.
# KUBECONFIG goes through the environment because it may be a list of files, which --kubeconfig does not take.
plugins:
  podfit-explain:
    shortCut: Shift-W
    description: Why Pending?
    scopes: [pods, deployments, statefulsets, daemonsets, replicasets, jobs, cronjobs]
    command: sh
    background: false
    args:
    - -c
    - '"$@" 2>&1 | less -+F'
    - sh
    - env
    - KUBECONFIG=$KUBECONFIG
    - podfit
    - explain
    - --live
    - --context=$CONTEXT
    - --namespace=$NAMESPACE
    - $RESOURCE_NAME/$NAME
  podfit-drain:
    shortCut: Shift-W
    description: Simulate drain
    scopes: [nodes]
    command: sh
    background: false
    args:
    - -c
    - '"$@" 2>&1 | less -+F'
    - sh
    - env
    - KUBECONFIG=$KUBECONFIG
    - podfit
    - explain
    - --live
    - --context=$CONTEXT
    - --drain=$NAME
