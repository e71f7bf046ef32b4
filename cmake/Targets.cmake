# Gives a target the project's warnings and its unity setting.
function(memscout_defaults target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                                           -Wno-missing-field-initializers $<$<BOOL:${MEMSCOUT_WERROR}>:-Werror>)
  # GCC 12 sees an overlap in any "literal" + std::string that it inlines.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MEMSCOUT_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# memscout_library(NAME [LIBRARY...]): the sources of this folder as memscout_NAME, linked to only what it may touch.
function(memscout_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(memscout_${name} STATIC ${sources})
  target_link_libraries(memscout_${name} PUBLIC memscout_types ${ARGN})
  memscout_defaults(memscout_${name})
endfunction()
