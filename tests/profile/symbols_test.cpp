#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <random>

#include "agent/base/files.h"
#include "agent/process/demangle.h"
#include "agent/process/workload_files.h"
#include "agent/profile/arch/unwinder.h"
#include "tests/profile/own_process.h"
#include "tests/support/file_tree.h"

namespace memscout::profile {
namespace {

Result<RawFile> open_in_root(int root, const std::string& path) {
  return open_under(root, path).map([](Descriptor file) { return RawFile(std::move(file)); });
}

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

Descriptor open_folder(const std::filesystem::path& path) {
  return Descriptor(::open(path.c_str(), O_PATH | O_DIRECTORY));
}

std::shared_ptr<Module> open_app(const Descriptor& root) {
  const auto open_file = [&](const std::string& path) { return open_in_root(root.get(), path); };
  auto elf = open_file("/app").and_then(ElfFile::parse);
  if (!elf) return nullptr;
  const auto slot = ModuleCache(Allowance(kSessionsBudget)).open(std::move(*elf), "/app", open_file).value();
  return slot ? slot->module : nullptr;
}

std::string sample_program() { return read_file(MEMSCOUT_BUILD_DIR "/workloads/leak_and_churn").value(); }

std::uint64_t address_in(const ElfFile& elf, const std::string& name) {
  return find_symbols(elf, {&name, 1}).front().value();
}

TEST(OpenInRoot, LinksAndDotsStayInsideTheRoot) {
  const testing::FileTree tree{{"secret", "outside"}, {"root/secret", "inside"}};
  std::filesystem::create_symlink("../secret", tree / "root/up");
  std::filesystem::create_symlink("/secret", tree / "root/from_root");
  std::filesystem::create_symlink(tree / "secret", tree / "root/away");
  const auto root = open_folder(tree / "root");
  for (const auto* path : {"/up", "/from_root", "/../secret"}) {
    EXPECT_EQ(open_in_root(root.get(), path).value().read_name(0), "inside") << path;
  }
  EXPECT_FALSE(open_in_root(root.get(), "/away"));
}

TEST(OpenInRoot, RefusesAPipeWithoutBlocking) {
  const testing::FileTree tree;
  ASSERT_EQ(::mkfifo((tree / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(open_in_root(open_folder(tree.root()).get(), "/pipe").error().message, HasSubstr("not a regular file"));
}

TEST(Demangle, GivesShortNames) {
  EXPECT_EQ(demangle("_ZN4shop4Cart3addEiPKc"), "shop::Cart::add");
  EXPECT_EQ(demangle("_ZN4shop4cart3add17h0123456789abcdefE"), "shop::cart::add");
  EXPECT_EQ(demangle("_RNvNtCs1234_4shop4cart3add"), "shop::cart::add");
  EXPECT_EQ(demangle("_ZN4shop5CacheI600" + std::string(600, 'K') + "E3addEv"), "shop::Cache<…>::add");
  EXPECT_EQ(demangle("main.(*Cart).add"), "main.(*Cart).add");
}

TEST(Demangle, CutsANameThatDoublesAtEveryStep) {
  std::string name = "_Z1fI1PIiiE";
  for (const char earlier : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXY"))
    name += fmt::format("S0_IS{0}_S{0}_E", earlier);
  const auto text = demangle(name + "Evv");
  EXPECT_THAT(text, ::testing::StartsWith("f<P<int, int>, P<P<int, int>, P<int, int> >"));
  EXPECT_LT(text.size(), 600);
}

TEST(Modules, FindASeparateDebugFileByBuildId) {
  const auto whole = sample_program();
  auto stripped = whole;
  const testing::FileTree tree{{"whole", whole}};
  const auto root = open_folder(tree.root());
  const auto elf = ElfFile::parse(open_in_root(root.get(), "/whole").value()).value();
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(whole.data());
  const auto symbols = header.e_shoff + (elf.section(".symtab") - elf.sections().data()) * sizeof(Elf64_Shdr);
  stripped.replace(symbols, sizeof(Elf64_Shdr), sizeof(Elf64_Shdr), '\0');
  tree.write("app", stripped);
  const auto name_of_main = [&] {
    const auto module = open_app(root);
    return module->frames_at(address_in(elf, "main")).front().function;
  };

  EXPECT_EQ(name_of_main(), "");
  tree.write(fmt::format("usr/lib/debug/.build-id/{}/{}.debug", elf.build_id().substr(0, 2), elf.build_id().substr(2)),
             whole);
  EXPECT_EQ(name_of_main(), "main");
}

TEST(Modules, SurviveDamage) {
  const auto whole = sample_program();
  const testing::FileTree tree{{"whole", whole}};
  const auto root = open_folder(tree.root());
  const auto elf = ElfFile::parse(open_in_root(root.get(), "/whole").value()).value();
  const auto code = address_in(elf, "main");
  const auto section_headers = reinterpret_cast<const Elf64_Ehdr*>(whole.data())->e_shoff;
  const std::array<std::uint64_t, 5> places{0, section_headers, elf.section(".eh_frame")->sh_offset,
                                            elf.section(".eh_frame_hdr")->sh_offset, elf.section(".symtab")->sh_offset};
  std::mt19937_64 random(1);
  int intact = 0;
  constexpr int kRounds = 400;
  for (int round = 0; round < kRounds; ++round) {
    auto damaged = whole;
    for (int hit = 0; hit < 40; ++hit) {
      damaged[(places.at(round % places.size()) + random() % 2048) % damaged.size()] = static_cast<char>(random());
    }
    if (round % 7 == 0) damaged.resize(1 + random() % damaged.size());
    tree.write("app", damaged);
    const auto module = open_app(root);
    if (!module) continue;
    for (std::uint64_t offset = 0; offset < 4096; offset += 256) module->rule_at(code + offset - 2048);
    if (module->rule_at(code) && module->frames_at(code).front().function == "main") ++intact;
  }
  EXPECT_GT(intact, 0) << "no damaged file was read at all";
  EXPECT_LT(intact, kRounds) << "the damage reached nothing that is read";
}

TEST(Modules, OutliveTheirFileBeingCutShort) {
  const testing::FileTree tree{{"app", sample_program()}};
  const auto root = open_folder(tree.root());
  const auto module = open_app(root);
  const auto code = address_in(module->elf(), "main");
  std::filesystem::resize_file(tree / "app", 10);
  EXPECT_EQ(module->frames_at(code).front().function, "");
  EXPECT_FALSE(module->rule_at(code));
}

TEST(GoTable, SearchEndsWhereAddressesWrapAround) {
  const testing::FileTree tree{{"app", sample_program()}};
  const auto elf = ElfFile::parse(open_in_root(open_folder(tree.root()).get(), "/app").value()).value();
  for (const auto& segment : elf.segments()) {
    const auto bias = ~std::uint64_t{0} - segment.p_vaddr - segment.p_filesz;
    EXPECT_FALSE(GoTable::find(elf, elf.raw(), bias));
  }
}

TEST(Modules, LoadNothingBeyondTheirAllowance) {
  const testing::FileTree tree{{"app", sample_program()}};
  const auto elf = ElfFile::parse(open_in_root(open_folder(tree.root()).get(), "/app").value()).value();
  const auto code = address_in(elf, "main");
  EXPECT_TRUE(CallFrames(elf, Allowance(kMiB)).rule_at(code));
  EXPECT_FALSE(CallFrames(elf, Allowance(64)).rule_at(code));
}

TEST(PerfMap, NamesGeneratedCodeAsText) {
  const auto* code =
      static_cast<char*>(::mmap(nullptr, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto start = reinterpret_cast<std::uint64_t>(code);
  const auto path = fmt::format("/tmp/perf-{}.map", ::getpid());
  std::ofstream(path) << fmt::format("{0:x} 20 replaced\nnonsense\n0x{0:x} 0x20 JS:*add \x1b[2Jcart.js\n", start);
  const auto frames = OwnProcess().process->name(Trace{start + 4, start + 0x40});
  std::filesystem::remove(path);
  EXPECT_THAT(frames, ElementsAre(Field(&Frame::function, "JS:*add \\x1b[2Jcart.js"), Field(&Frame::function, "")));
}

StackCopy copied_stack;

int copy_own_stack(const void* /*unused*/, const void* /*unused*/) {
#ifdef __x86_64__
  asm volatile("lea (%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
               : "=r"(copied_stack.ip), "=r"(copied_stack.sp), "=r"(copied_stack.bp));
#else
  asm volatile("adr %0, .; mov %1, sp; mov %2, x29"
               : "=r"(copied_stack.ip), "=r"(copied_stack.sp), "=r"(copied_stack.bp));
#endif
  copied_stack.bottom = copied_stack.sp;
  copied_stack.words =
      RawFile(Descriptor(::open("/proc/self/mem", O_RDONLY))).read_some<std::uint64_t>(copied_stack.sp, 2048);
  return 0;
}

[[gnu::noinline]] void sort_two_numbers() {
  std::array numbers{1, 2};
  std::qsort(numbers.data(), numbers.size(), sizeof(int), copy_own_stack);
}

TEST(Unwind, CrossesTheCLibraryWhichHasNoFramePointers) {
  sort_two_numbers();
  const OwnProcess own;
  const auto frames = own.process->name(unwind(copied_stack, *own.process));
  EXPECT_THAT(frames.at(0).function, HasSubstr("copy_own_stack"));
  EXPECT_THAT(frames.at(1).module, HasSubstr("libc"));
  EXPECT_THAT(frames.at(1).build_id, ::testing::SizeIs(40));
  EXPECT_THAT(frames, Contains(Field(&Frame::function, HasSubstr("sort_two_numbers"))));
  EXPECT_EQ(frames.back().function, "_start");
}

TEST(Unwind, EndsOnAStackOfNonsense) {
  sort_two_numbers();
  std::ranges::fill(copied_stack.words, copied_stack.bp);
  const OwnProcess own;
  EXPECT_THAT(unwind(copied_stack, *own.process), ElementsAre(copied_stack.ip));
}

}  // namespace
}  // namespace memscout::profile
