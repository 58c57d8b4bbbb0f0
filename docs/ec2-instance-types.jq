# Turns the output of describe-instance-types and of describe-instance-type-offerings into a file for --instance-types.
# The reserves are the defaults of Karpenter's AWS provider: 7.5% of memory for the machine, 255Mi and 11Mi a pod for
# the kubelet, 100Mi for eviction, and a disk of 20Gi.
(.[1].InstanceTypeOfferings | group_by(.InstanceType) | map({(.[0].InstanceType): map(.Location)}) | add) as $zones
| [.[0].InstanceTypes[]
  | select($zones[.InstanceType])
  | .VCpuInfo.DefaultVCpus as $cpu
  | (.MemoryInfo.SizeInMiB * 0.925 | floor) as $memory
  | (.NetworkInfo | (.NetworkCards[0].MaximumNetworkInterfaces // .MaximumNetworkInterfaces) * (.Ipv4AddressesPerInterface - 1) + 2) as $pods
  | ([.GpuInfo.Gpus[]? | select(.Manufacturer == "NVIDIA")]) as $gpus
  | (60 + ([$cpu - 1, 1] | min) * 10 + ([([$cpu - 2, 0] | max), 2] | min) * 5 + ([$cpu - 4, 0] | max) * 2.5 | ceil) as $reserved
  | {
    name: .InstanceType,
    architecture: (.ProcessorInfo.SupportedArchitectures | last),
    resources: ({cpu: "\($cpu)", memory: "\($memory)Mi", pods: "\($pods)", "ephemeral-storage": "20Gi"}
      + if $gpus == [] then {} else {"nvidia.com/gpu": "\($gpus | map(.Count) | add)"} end),
    allocatable: {cpu: "\($cpu * 1000 - $reserved)m", memory: "\([$memory - 355 - 11 * $pods, 0] | max)Mi", "ephemeral-storage": "17Gi"},
    labels: ({"instance-memory": "\(.MemoryInfo.SizeInMiB)", "instance-hypervisor": .Hypervisor, "instance-gpu-name": $gpus[0].Name}
      | with_entries(select(.value) | {key: "karpenter.k8s.aws/\(.key)", value: (.value | ascii_downcase | gsub(" "; "-"))})),
    offerings: [{price: $cpu, requirements: [
      {key: "karpenter.sh/capacity-type", operator: "In", values: (.SupportedUsageClasses - ["capacity-block"])},
      {key: "topology.kubernetes.io/zone", operator: "In", values: $zones[.InstanceType]}
    ]}]
  }
  | select(.offerings[0].requirements[0].values != [])]
