# How pipespec's own code is compiled. All of it ends with this folder, so none reaches a project that fetches us.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Without this, a change to unrelated code moves a loop across a cache line, and its benchmark by up to a third.
add_compile_options(-falign-functions=64 -falign-loops=64)

if(PROJECT_IS_TOP_LEVEL)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
  # Clang 19 warns about the inside of libstdc++ 12's std::stable_sort. GCC still reports our own deprecated calls.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
else()
  # The other project builds only what it uses, soon, and its own warnings do not apply to our code or headers.
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON SYSTEM ON)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
  add_compile_options(-w)
endif()

if(PIPESPEC_STATIC)
  add_link_options(-static)
endif()
