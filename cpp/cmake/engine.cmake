# Sets TICKWOOD_ENGINE to the Rust library, and adds the target tickwood_engine that builds it.
get_filename_component(TICKWOOD_ROOT ${CMAKE_CURRENT_SOURCE_DIR} REALPATH)
get_filename_component(TICKWOOD_ROOT ${TICKWOOD_ROOT} DIRECTORY)

if(TICKWOOD_C_LIBRARY)
  get_filename_component(TICKWOOD_ENGINE ${TICKWOOD_C_LIBRARY} ABSOLUTE)
  add_custom_target(tickwood_engine)
  return()
endif()

find_program(CARGO cargo HINTS $ENV{HOME}/.cargo/bin)
if(NOT CARGO)
  message(FATAL_ERROR "cargo is not found. Install Rust, or set TICKWOOD_C_LIBRARY.")
endif()

if(CMAKE_BUILD_TYPE STREQUAL "Debug")
  set(profile dev)
  set(folder debug)
else()
  set(profile release)
  set(folder release)
endif()

set(TICKWOOD_ENGINE ${CMAKE_CURRENT_BINARY_DIR}/cargo/${folder}/libtickwood_c.so)
add_custom_target(tickwood_engine
  COMMAND ${CARGO} build --locked --package tickwood-c --profile ${profile}
          --target-dir ${CMAKE_CURRENT_BINARY_DIR}/cargo
  WORKING_DIRECTORY ${TICKWOOD_ROOT}
  BYPRODUCTS ${TICKWOOD_ENGINE}
  USES_TERMINAL)
