find_package(CLI11 REQUIRED)

memscout_library(cli memscout_daemon memscout_series CLI11::CLI11)

add_executable(memscout main.cpp)
target_link_libraries(memscout PRIVATE memscout_cli)
memscout_defaults(memscout)
set_target_properties(memscout PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
install(TARGETS memscout)

# Under this name it is `kubectl memscout`.
file(CREATE_LINK memscout "${PROJECT_BINARY_DIR}/kubectl-memscout" SYMBOLIC)
install(FILES "${PROJECT_BINARY_DIR}/kubectl-memscout" TYPE BIN)
