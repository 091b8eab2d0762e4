add_library(tiny_codec STATIC codec.c)
target_include_directories(tiny_codec PUBLIC .)
set_target_properties(tiny_codec PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_executable(tiny_client client.c)
target_link_libraries(tiny_client PRIVATE tiny_codec)
