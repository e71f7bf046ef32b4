#include "agent/runtimes/hotspot/layout.h"

#include <algorithm>
#include <bit>

namespace memscout::runtimes::hotspot {
namespace {

constexpr unsigned kBitsOfShift = 63;
constexpr std::uint64_t kMostRegions = 1 << 16;  // G1 and Shenandoah aim at 2,048

class LayoutReader {
 public:
  LayoutReader(Memory& memory, VmStructs& tables)
      : memory_(memory), tables_(tables), heap_(memory.pointer(tables.need({"Universe::_collectedHeap"}))) {}

  [[nodiscard]] bool is_on(std::string_view flag) const { return read_switch(memory_, tables_, flag).value_or(false); }

  ObjectLayout objects() {
    const auto reserved = heap_ + need({"CollectedHeap::_reserved"});
    const auto start = memory_.pointer(reserved + need({"MemRegion::_start"}));
    ObjectLayout layout{.heap = {start, start + memory_.pointer(reserved + need({"MemRegion::_word_size"})) * 8},
                        .alignment = int_at(need({"-XX:ObjectAlignmentInBytes"})),
                        .mirrored_class = int_at(need({"java_lang_Class::_klass_offset"})),
                        .mirror_words = int_at(need({"java_lang_Class::_oop_size_offset"}))};
    if (is_on("-XX:UseCompressedOops")) layout.references = compression("CompressedOops", "_narrow_oop");
    if (read_switch(memory_, tables_, "-XX:UseCompressedClassPointers").value_or(true)) {
      layout.classes = compression("CompressedKlassPointers", "_narrow_klass");
    }
    if (layout.classes && is_on("-XX:UseCompactObjectHeaders")) {
      layout.class_in_mark = static_cast<unsigned>(need({"markWord::klass_shift"}) & kBitsOfShift);
    }
    return layout;
  }

  ClassLayout classes() {
    ClassLayout layout{
        .first_loader = need({"ClassLoaderDataGraph::_head"}),
        .loader_next = need({"ClassLoaderData::_next"}),
        .loader_classes = need({"ClassLoaderData::_klasses"}),
        .loader_is_hidden = need({"ClassLoaderData::_has_class_mirror_holder", "ClassLoaderData::_is_anonymous",
                                  "ClassLoaderData::_is_unsafe_anonymous"}),
        .loader_object = root_field("ClassLoaderData::_class_loader"),
        .mirror = root_field("Klass::_java_mirror"),
        .next = need({"Klass::_next_link"}),
        .name = need({"Klass::_name"}),
        .super = need({"Klass::_super"}),
        .layout_helper = need({"Klass::_layout_helper"}),
        .static_references = need({"InstanceKlass::_static_oop_field_count"}),
        .constants = need({"InstanceKlass::_constants"}),
        .first_constant = need({"ConstantPool"}),
        .symbol_length = need({"Symbol::_length"}),
        .symbol_text = need({"Symbol::_body"}),
        .fields = need({"InstanceKlass::_fieldinfo_stream", "InstanceKlass::_fields"}),
        .field_count = tables_.find({"InstanceKlass::_java_fields_count"})};
    if (layout.field_count) return layout;
    for (const char* part : {"initialized", "generic", "contended"}) {
      layout.optional_field_parts |= 1U << need({fmt::format("FieldInfo::FieldFlags::_ff_{}", part)}) % 32;
    }
    return layout;
  }

  HeapLayout g1() {
    const auto table = heap_ + need({"G1CollectedHeap::_hrm"}) +
                       need({"G1HeapRegionManager::_regions", "HeapRegionManager::_regions"});
    const auto count = memory_.pointer(table + need({"G1HeapRegionTable::_length"}));
    const auto young_mask = need({"G1HeapRegionType::YoungMask", "HeapRegionType::YoungMask"});
    const auto bytes = memory_.pointer(need({"G1HeapRegion::GrainBytes", "HeapRegion::GrainBytes"}));
    return {.space = {need({"G1HeapRegion::_bottom", "HeapRegion::_bottom", "Space::_bottom"}),
                      need({"G1HeapRegion::_top", "HeapRegion::_top", "G1ContiguousSpace::_top"})},
            .regions = RegionLayout{.table = memory_.pointer(table + need({"G1HeapRegionTable::_base"})),
                                    .count = count <= kMostRegions ? count : 0,
                                    .type = need({"G1HeapRegion::_type", "HeapRegion::_type"}),
                                    .young_mask = static_cast<std::uint32_t>(young_mask)},
            .large_objects = {bytes / 2, bytes}};
  }

  /// Its tables do not say which regions are young, so all count as old.
  HeapLayout shenandoah() {
    const auto count = memory_.pointer(heap_ + need({"ShenandoahHeap::_num_regions"}));
    const auto bytes = memory_.pointer(need({"ShenandoahHeapRegion::RegionSizeBytes"}));
    const auto generation = tables_.find({"ShenandoahHeap::_global_generation"});
    return {.space = {need({"ShenandoahHeapRegion::_bottom"}), need({"ShenandoahHeapRegion::_top"})},
            .regions = RegionLayout{.table = memory_.pointer(heap_ + need({"ShenandoahHeap::_regions"})),
                                    .count = count <= kMostRegions ? count : 0,
                                    .type = need({"ShenandoahHeapRegion::_state"})},
            .large_objects = {bytes, bytes},
            .used = {generation ? memory_.pointer(heap_ + *generation) + need({"ShenandoahGeneration::_used"})
                                : heap_ + need({"ShenandoahHeap::_used"})}};
  }

  HeapLayout zgc() {
    // A medium page takes objects of up to an eighth of its size. It is a 32nd of the heap, within these bounds.
    constexpr Bytes kSmallPage = 2 * kMiB, kLargestMediumPage = 32 * kMiB, kPagesInHeap = 32, kObjectsInPage = 8;
    const auto layout = read_zgc_layout(memory_, tables_, heap_);
    if (!layout) return {};
    const auto page = std::clamp(layout->max_capacity / kPagesInHeap, kSmallPage, kLargestMediumPage);
    return {.zgc = layout, .large_objects = {std::bit_floor(page) / kObjectsInPage, kSmallPage}, .used = layout->used};
  }

  HeapLayout serial() {
    const auto old = memory_.pointer(heap_ + need({"SerialHeap::_old_gen", "GenCollectedHeap::_old_gen"}));
    return {.space = {need({"ContiguousSpace::_bottom", "Space::_bottom"}), need({"ContiguousSpace::_top"})},
            .old_space = memory_.pointer(old + need({"TenuredGeneration::_the_space"}))};
  }

  HeapLayout parallel() {
    // A static field in some versions, whose address is larger than any offset.
    const auto place = need({"ParallelScavengeHeap::_old_gen"});
    const auto old = memory_.pointer(place < Memory::kPage ? heap_ + place : place);
    return {.space = {need({"MutableSpace::_bottom", "ImmutableSpace::_bottom"}), need({"MutableSpace::_top"})},
            .old_space = memory_.pointer(old + need({"PSOldGen::_object_space"}))};
  }

  Address collections() { return heap_ + need({"CollectedHeap::_total_collections"}); }
  Address is_collecting() { return heap_ + need({"CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active"}); }

  ThreadLayout threads() {
    ThreadLayout layout{.list = tables_.find({"ThreadsSMRSupport::_java_thread_list"}),
                        .object = root_field("JavaThread::_threadObj"),
                        .stack_base = need({"JavaThread::_stack_base", "Thread::_stack_base"}),
                        .stack_pointer = need({"JavaThread::_anchor"}) + need({"JavaFrameAnchor::_last_Java_sp"})};
    if (layout.list) {
      layout.list_length = need({"ThreadsList::_length"});
      layout.list_threads = need({"ThreadsList::_threads"});
    } else {
      layout.first = need({"Threads::_thread_list"});
      layout.next = need({"JavaThread::_next"});
    }
    return layout;
  }

  FrameLayout frames() {
    const auto low = need({"VirtualSpace::_low"});
    const auto memory = need({"CodeHeap::_memory"});
    FrameLayout layout{
        .code_heaps = need({"CodeCache::_heaps"}),
        .array_data = need({"GrowableArray<int>::_data"}),
        .heap_low = memory + low,
        .heap_high = memory + need({"VirtualSpace::_high"}),
        .heap_segmap = need({"CodeHeap::_segmap"}) + low,
        .log2_segment_size = need({"CodeHeap::_log2_segment_size"}),
        .heap_block_bytes = need({"HeapBlock"}),
        .blob_name = need({"CodeBlob::_name"}),
        .blob_frame_size = need({"CodeBlob::_frame_size"}),
        .const_method = need({"Method::_constMethod"}),
        .const_method_bytes = need({"ConstMethod"}),
        .constants = need({"ConstMethod::_constants"}),
        .flags = need({"ConstMethod::_flags._flags"}),
        .code_size = need({"ConstMethod::_code_size"}),
        .name_index = need({"ConstMethod::_name_index"}),
        .has_linenumber_table = static_cast<std::uint32_t>(need({"ConstMethodFlags::_misc_has_linenumber_table"})),
        .pool_holder = need({"ConstantPool::_pool_holder"}),
        .source_file_name_index = need({"ConstantPool::_source_file_name_index"})};
    add_code_parts(layout);
    return layout;
  }

 private:
  /// JDK 23 moved the scopes out of the code cache, and JDK 25 the metadata.
  void add_code_parts(FrameLayout& layout) {
    const auto field = [this](std::string_view name) { return CodePart::Addend{need({name})}; };
    const auto immutable = tables_.find({"nmethod::_immutable_data"});
    layout.scopes_pcs = {immutable, {field("nmethod::_scopes_pcs_offset")}};
    if (!immutable) {
      layout.code = {need({"CodeBlob::_code_begin"})};
      layout.scopes_data = {need({"CompiledMethod::_scopes_data_begin"})};
      layout.scopes_pcs_end = {.addends = {field("nmethod::_dependencies_offset")}};
      layout.metadata = {.addends = {field("nmethod::_metadata_offset")}};
      return;
    }
    layout.code = {.addends = {field("CodeBlob::_code_offset")}};
    layout.scopes_data = layout.scopes_pcs_end = {immutable, {field("nmethod::_scopes_data_offset")}};
    if (const auto outside = tables_.find({"CodeBlob::_mutable_data"})) {
      layout.metadata = {outside, {field("CodeBlob::_relocation_size")}};
    } else {
      layout.metadata = {.addends = {field("CodeBlob::_data_offset"), {need({"nmethod::_metadata_offset"}), true}}};
    }
  }

  std::uint64_t need(VmStructs::Names names) { return tables_.need(names); }
  std::uint32_t int_at(Address address) { return memory_.read<std::uint32_t>(address).value_or(0); }
  RootField root_field(std::string_view name) { return {need({name}), tables_.is_handle(name)}; }

  Compression compression(std::string_view type, std::string_view member) {
    const auto part = [&](std::string_view name) {
      return need({fmt::format("{}::{}", type, name), fmt::format("{}::{}.{}", type, member, name),
                   fmt::format("Universe::{}.{}", member, name)});
    };
    return {memory_.pointer(part("_base")), int_at(part("_shift")) & kBitsOfShift};
  }

  Memory& memory_;
  VmStructs& tables_;
  Address heap_;
};

}  // namespace

std::optional<bool> read_switch(Memory& memory, const VmStructs& tables, std::string_view flag) {
  const auto address = tables.find({flag});
  return address ? std::optional(memory.read<std::uint8_t>(*address) == 1) : std::nullopt;
}

Result<Layout> read_layout(Memory& memory, VmStructs& tables) {
  LayoutReader reader(memory, tables);
  Layout layout;
  if (reader.is_on("-XX:UseG1GC")) {
    layout.heap = reader.g1();
  } else if (reader.is_on("-XX:UseSerialGC")) {
    layout.heap = reader.serial();
  } else if (reader.is_on("-XX:UseParallelGC")) {
    layout.heap = reader.parallel();
  } else if (reader.is_on("-XX:UseShenandoahGC")) {
    layout.heap = reader.shenandoah();
  } else if (reader.is_on("-XX:UseZGC")) {
    layout.heap = reader.zgc();
  } else if (tables.missing().empty()) {
    return fail("objects can be read only under the G1, Serial, Parallel, Shenandoah and Z collectors");
  }
  layout.heap.collections = reader.collections();
  layout.heap.is_collecting = reader.is_collecting();
  layout.objects = reader.objects();
  layout.classes = reader.classes();
  layout.threads = reader.threads();
  if (!tables.missing().empty()) return fail("this version of HotSpot is unknown: it has no {}", tables.missing());
  if (!std::has_single_bit(layout.objects.alignment) || layout.objects.mirrored_class == 0) {
    return tl::unexpected(Error{"the JVM has not finished starting", EAGAIN});
  }
  if (const auto& zgc = layout.heap.zgc) {
    layout.objects.heap = {zgc->colors.base, 2 * zgc->colors.base};
  } else if (reader.is_on("-XX:UseZGC")) {
    return fail("this version of ZGC is unknown: its heap is not laid out as in JDK 17 to 25");
  }
  // All else can be read without it, so what it lacks is not held against `tables`.
  auto spare = tables;
  const auto frames = LayoutReader(memory, spare).frames();
  if (spare.missing().empty()) layout.frames = frames;
  return layout;
}

}  // namespace memscout::runtimes::hotspot
