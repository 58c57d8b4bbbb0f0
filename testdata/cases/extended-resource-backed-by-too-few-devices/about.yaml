situation: Three replicas each ask for example.com/gpu, which no node lists as allocatable. Two run all the same.
cause: A DeviceClass serves that resource name from ResourceSlices, which hold two devices.
fix: Run two replicas, or add a device.
