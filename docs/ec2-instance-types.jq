# Turns the output of describe-instance-types and of describe-instance-type-offerings into a file for --instance-types.
# The reserves are the defaults of Karpenter's AWS provider: 7.5% of memory for the machine, 255Mi and 11Mi a pod for
# the kubelet, 100Mi for eviction, and a disk of 20Gi.
# EC2 does not give the number of pod ENIs. With --rawfile limits zz_generated.vpclimits.go, it comes from the provider's table.
def texts: with_entries(select(.value) | .value |= (tostring | ascii_downcase | gsub(" "; "-")));
def gpus($maker): [.GpuInfo.Gpus[]? | select(.Manufacturer == $maker) | .Count] | add;
def only: if length == 1 then .[0] else null end;

(.[1].InstanceTypeOfferings | group_by(.InstanceType) | map({(.[0].InstanceType): map(.Location)}) | add) as $zones
| ([$ARGS.named.limits // "" | split("\n\t\"")[]
  | capture("^(?<name>[^\"]+)\": \\{[^}]*IsTrunkingCompatible: +true,\\s+BranchInterface: +(?<count>\\d+)") | {(.name): (.count | tonumber)}] | add) as $podENIs
| [.[0].InstanceTypes[]
  | select($zones[.InstanceType])
  | .VCpuInfo.DefaultVCpus as $cpu
  | (.ProcessorInfo.SupportedArchitectures | last) as $architecture
  | ((.MemoryInfo.SizeInMiB - if $architecture == "arm64" then 64 else 0 end) * 0.925 | floor) as $memory
  | (.NetworkInfo | (.NetworkCards[.DefaultNetworkCardIndex // 0].MaximumNetworkInterfaces // .MaximumNetworkInterfaces) * (.Ipv4AddressesPerInterface - 1) + 2) as $pods
  | (60 + ([$cpu - 1, 1] | min) * 10 + ([([$cpu - 2, 0] | max), 2] | min) * 5 + ([$cpu - 4, 0] | max) * 2.5 | floor) as $reserved
  | (.GpuInfo.Gpus | only) as $gpu
  | (.NeuronInfo.NeuronDevices | only) as $neuron
  | (($neuron | select(.) | .Manufacturer = "aws") // (.InferenceAcceleratorInfo.Accelerators | only)) as $accelerator
  | {
    name: .InstanceType,
    architecture: $architecture,
    resources: ({cpu: "\($cpu)", memory: "\($memory)Mi", pods: "\($pods)", "ephemeral-storage": "20Gi"} + ({
      "nvidia.com/gpu": gpus("NVIDIA"),
      "amd.com/gpu": gpus("AMD"),
      "habana.ai/gaudi": gpus("Habana"),
      "aws.amazon.com/neuron": $neuron.Count,
      "aws.amazon.com/neuroncore": (($neuron.Count // 0) * ($neuron.CoreInfo.Count // 0)),
      "vpc.amazonaws.com/efa": .NetworkInfo.EfaInfo.MaximumEfaInterfaces,
      "vpc.amazonaws.com/pod-eni": $podENIs[.InstanceType]
    } | map_values(select(. > 0) // null) | texts)),
    allocatable: {cpu: "\($cpu * 1000 - $reserved)m", memory: "\([$memory - 355 - 11 * $pods, 0] | max)Mi", "ephemeral-storage": "17Gi"},
    labels: ({
      "memory": .MemoryInfo.SizeInMiB,
      "hypervisor": (.Hypervisor // ""),
      "cpu-manufacturer": .ProcessorInfo.Manufacturer,
      "cpu-sustained-clock-speed-mhz": ((.ProcessorInfo.SustainedClockSpeedInGhz // 0) * 1000 | round),
      "encryption-in-transit-supported": (.NetworkInfo.EncryptionInTransitSupported == true | tostring),
      "ebs-bandwidth": (.EbsInfo | if .EbsOptimizedSupport == "default" then .EbsOptimizedInfo.MaximumBandwidthInMbps else null end),
      "local-nvme": (.InstanceStorageInfo | if .NvmeSupport == "unsupported" then null else .TotalSizeInGB end),
      "gpu-name": $gpu.Name,
      "gpu-manufacturer": $gpu.Manufacturer,
      "gpu-count": $gpu.Count,
      "gpu-memory": $gpu.MemoryInfo.SizeInMiB,
      "accelerator-name": $accelerator.Name,
      "accelerator-manufacturer": $accelerator.Manufacturer,
      "accelerator-count": $accelerator.Count
    } | texts | with_entries(.key |= "karpenter.k8s.aws/instance-\(.)")),
    offerings: [{price: $cpu, requirements: [
      {key: "karpenter.sh/capacity-type", operator: "In", values: (.SupportedUsageClasses - ["capacity-block"])},
      {key: "topology.kubernetes.io/zone", operator: "In", values: $zones[.InstanceType]}
    ]}]
  }
  | select(.offerings[0].requirements[0].values != [])]
