find_program(CLANG clang REQUIRED)
find_program(BPFTOOL bpftool HINTS /usr/sbin REQUIRED)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(bpf_arch arm64)
else()
  set(bpf_arch x86)
endif()
set(bpf_flags -target bpf -mcpu=v2 -O2 -g -Wall -Wextra -Wno-unused-parameter -D__TARGET_ARCH_${bpf_arch}
              "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}" -idirafter
              "${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}")
if(MEMSCOUT_WERROR)
  list(APPEND bpf_flags -Werror)
endif()
list(JOIN bpf_flags "\n" bpf_flag_lines)
file(WRITE "${PROJECT_BINARY_DIR}/bpf_flags.txt" "${bpf_flag_lines}\n") # for scripts/lint

# memscout_skeletons(TARGET PROGRAM...): embeds bpf/PROGRAM.bpf.c in TARGET as <PROGRAM.skel.h>, struct PROGRAM_bpf.
# `bpftool gen object` drops the DWARF and keeps the BTF that CO-RE needs.
function(memscout_skeletons target)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/skeletons")
  file(MAKE_DIRECTORY "${folder}")
  foreach(program ${ARGN})
    set(stem "${folder}/${program}")
    add_custom_command(
      OUTPUT "${stem}.skel.h"
      COMMAND ${CLANG} ${bpf_flags} -MD -MF "${stem}.d" -MT "${stem}.skel.h" -c
              "${PROJECT_SOURCE_DIR}/bpf/${program}.bpf.c" -o "${stem}.full.o"
      COMMAND ${BPFTOOL} gen object "${stem}.o" "${stem}.full.o"
      COMMAND ${BPFTOOL} gen skeleton "${stem}.o" name ${program}_bpf > "${stem}.skel.h"
      DEPENDS "${PROJECT_SOURCE_DIR}/bpf/${program}.bpf.c"
      DEPFILE "${stem}.d"
      COMMENT "Building BPF program ${program}")
    target_sources(${target} PRIVATE "${stem}.skel.h")
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE "${folder}")
  target_compile_definitions(${target} PRIVATE _Bool=bool) # skeletons use C's name, which clang lacks in strict C++
endfunction()
