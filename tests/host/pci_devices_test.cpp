#include "agent/host/node/pci_devices.h"

#include <gmock/gmock.h>

#include "tests/support/file_tree.h"

namespace memscout::host {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class PciDevices : public ::testing::Test {
 protected:
  void add_function(const std::string& address, const std::string& code, const std::string& node) const {
    tree.write("sys/bus/pci/devices/" + address + "/class", code + "\n");
    tree.write("sys/bus/pci/devices/" + address + "/numa_node", node + "\n");
  }
  void add_file(const std::string& number, const std::string& folder) const {
    std::filesystem::create_symlink("../../devices/" + folder, tree / ("sys/dev/char/" + number));
  }
  [[nodiscard]] std::vector<Device> behind(const HeldDevice& held) const {
    Roots roots;
    roots.sysfs = tree / "sys";
    roots.procfs = tree / "proc";
    return pci_devices_behind(roots, held);
  }

  testing::FileTree tree{{"sys/dev/char/", ""}};
};

TEST_F(PciDevices, AnRdmaFileLeadsToItsFunctionAndNotToTheBridge) {
  add_function("0000:80:01.0", "0x060400", "1");
  add_function("0000:81:00.0", "0x020700", "1");
  add_file("231:192", "pci0000:80/0000:80:01.0/0000:81:00.0/infiniband_verbs/uverbs0");
  EXPECT_THAT(behind({.major = 231, .minor = 192}), ElementsAre(Device{"0000:81:00.0", "network card", 1}));
}

TEST_F(PciDevices, AVfioGroupListsItsFunctions) {
  add_function("0000:3b:00.0", "0x030200", "0");
  add_function("0000:3b:00.1", "0x040300", "0");
  for (const auto* address : {"0000:3b:00.0/", "0000:3b:00.1/"})
    tree.write(std::string("sys/kernel/iommu_groups/7/devices/") + address, "");
  add_file("243:0", "virtual/vfio/7");
  EXPECT_THAT(behind({.major = 243}), ElementsAre(Device{"0000:3b:00.0", "GPU", 0}));
}

TEST_F(PciDevices, NvidiasFilesGoByTheirMinorNumbers) {
  add_function("0000:3b:00.0", "0x030200", "0");
  add_function("0000:af:00.0", "0x030200", "1");
  tree.write("proc/driver/nvidia/gpus/0000:3b:00.0/information",
             "Model: \t\t Tesla T4\nDevice Minor: \t 1\nGPU Excluded:\t No\n");
  tree.write("proc/driver/nvidia/gpus/0000:af:00.0/information",
             "Model: \t\t Tesla T4\nDevice Minor: \t 0\nGPU Excluded:\t No\n");
  EXPECT_THAT(behind({.major = 195, .minor = 0}), ElementsAre(Device{"0000:af:00.0", "GPU", 1}));
  EXPECT_THAT(behind({.major = 195, .minor = 255}), IsEmpty());
}

TEST_F(PciDevices, AnInterfaceGoesByItsParentsAndAnUnknownNodeIsLeftOut) {
  add_function("0000:00:03.0", "0x020000", "1");
  add_function("0000:00:04.0", "0x020000", "-1");
  EXPECT_THAT(behind({.parents = {"virtio0", "0000:00:03.0"}}), ElementsAre(Device{"0000:00:03.0", "network card", 1}));
  EXPECT_THAT(behind({.parents = {"0000:00:04.0"}}), IsEmpty());
}

}  // namespace
}  // namespace memscout::host
