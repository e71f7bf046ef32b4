# shellcheck shell=bash
# runs on: 5.10 6.12
# Network cards on node 1, held through uio, through VFIO, and as an interface in a namespace, by targets on node 0.

export TOPOLOGY=devices LIMIT_S=600
source "$ROOT/tests/lab/helpers/placement.sh"

# give_to_driver ADDRESS DRIVER
give_to_driver() {
  modprobe "$2"
  echo "$2" > "/sys/bus/pci/devices/$1/driver_override"
  echo "$1" > /sys/bus/pci/drivers_probe
}

# hold_open NAME FILE
hold_open() { place "$1" bash -c "exec '$WORKLOADS/placement' hold anon 4 -1 3<> '$2'"; }

main() {
  local name interface uio=0000:81:00.0 vfio=0000:82:00.0 card=0000:83:00.0
  give_to_driver $uio uio_pci_generic
  give_to_driver $vfio vfio-pci
  modprobe e1000e
  interface=$(ls /sys/bus/pci/devices/$card/net)
  ip netns add pod
  ip link set "$interface" netns pod

  start_agent --speedup 20 --probes.duty 0
  for name in uio vfio namespace bystander; do confine $name 0 0; done
  confine near 1 1
  hold_open uio /dev/uio0
  hold_open near /dev/uio0
  hold_open unpinned /dev/uio0
  hold_open vfio "/dev/vfio/$(basename "$(readlink /sys/bus/pci/devices/$vfio/iommu_group)")"
  place namespace nsenter --net=/run/netns/pod "$WORKLOADS/placement" hold anon 4 -1
  place bystander "$WORKLOADS/placement" hold anon 4 -1
  await_finding uio far_device "the network card $uio on node 1" 'pin it to node 1'
  await_finding vfio far_device "the network card $vfio on node 1"
  await_finding namespace far_device "the network card $card on node 1"
  for name in uio vfio namespace; do confine $name 1 1; done
  for name in uio vfio namespace; do await_cleared $name far_device; done
  expect_never_raised near unpinned bystander
  stop_agent
}
