# Makes build/PRESET/lib/libpipespec-subject-NAME.so.
function(pipespec_subject name source)
  add_library(pipespec-subject-${name} MODULE ${source})
  target_include_directories(pipespec-subject-${name} PRIVATE ${PROJECT_SOURCE_DIR}/harness)
  target_link_libraries(pipespec-subject-${name} PRIVATE ${ARGN})
endfunction()

pipespec_subject(reference reference_subject.cpp pipespec_subject)

if(PIPESPEC_ARMNN_LIBRARY)
  pipespec_subject(armnn armnn_subject.cpp ${PIPESPEC_ARMNN_LIBRARY})
  target_compile_features(pipespec-subject-armnn PRIVATE cxx_std_23)
  # UBSan would compare our declarations of Arm NN's classes with the library's fuller ones.
  target_compile_options(pipespec-subject-armnn PRIVATE -fno-sanitize=vptr)
endif()
